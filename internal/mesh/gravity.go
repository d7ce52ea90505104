package mesh

import (
	"unsafe"

	"weft/internal/slab"
	"weft/internal/vec"
)

// Gravity is a particle-mesh solver of ∇²φ = δ: cloud-in-cell density, the
// Green function −1/k², a centred two-point gradient and cloud-in-cell
// read-out. One mesh holds the mass, its spectrum and the potential in turn.
type Gravity struct {
	w    *slab.Worker
	box  float64
	fft  *FFT
	mesh *Field
	tour tour
}

// NewGravity returns a solver on n³ cells. The caller must Free it.
func NewGravity(w *slab.Worker, n int, box float64) *Gravity {
	return &Gravity{w: w, box: box, fft: NewFFT(w, n, box), mesh: NewField(w, n)}
}

// Free gives the mesh back.
func (g *Gravity) Free() { g.mesh.Free() }

// Assign puts the mass of the lattice that e has measured on the mesh, and transforms its planes.
func (g *Gravity) Assign(e *Extent) error {
	f := g.mesh
	g.tour = e.tour(g.w, f.N)
	a, err := newAssignment(g.w, f, e.lattice, g.tour)
	if err != nil {
		return err
	}
	g.w.Parallel(f.N+1, func(_, x int) {
		if a.halo.Holds(x % f.N) {
			clear(f.Plane(x))
		}
	})
	if err := a.deposit([]*Field{f}, nil); err != nil {
		return err
	}
	return a.finish(func(thread, x int) float64 {
		sum := f.toFloat(x, a.perMean(), -1)
		g.fft.forward(&g.fft.scratch[thread], f.Plane(x), f.Plane(x))
		return sum
	})
}

// Solve turns the assigned mass into the potential, over twice the cell's side.
func (g *Gravity) Solve() error {
	f := g.mesh
	if err := g.fft.convolve([3]*Field{f}, f, Radial{}.Poisson(), float64(f.N)/(2*g.box)); err != nil {
		return err
	}
	g.w.Planes(f.N, func(thread, x int) {
		plane := f.Plane(x)
		g.fft.inverse(&g.fft.scratch[thread], plane, plane, 0, 0)
		for y := range f.N {
			row := plane[y*f.RowStride:]
			*(*[ghosts]float32)(row[f.N:]) = [ghosts]float32(row)
		}
		copy(plane[f.N*f.RowStride:][:ghosts*f.RowStride], plane)
	})
	lo, hi := g.tour.lo, g.tour.hi
	if lo < hi {
		lo, hi = lo-1, hi+2
	}
	halo, err := slab.NewHalo(g.w, f.N, lo, hi)
	if err != nil {
		return err
	}
	if err := f.Fetch(halo); err != nil {
		return err
	}
	g.w.Parallel(ghosts, func(_, x int) {
		if halo.Holds(x) {
			copy(f.Plane(f.N+x), f.Plane(x))
		}
	})
	return nil
}

// gathered holds a vector of particles on their way through the read-out.
type gathered struct {
	weight [4][vec.Width]float32    // of the rows (x, y) = 00, 01, 10, 11
	along  [3][vec.Width][4]float32 // ∂φ/∂x, ∂φ/∂y and φ, at four cells along z
}

// Read hands use ∇φ, in Mpc/h, at the particles of each row of the lattice. use may move that row.
func (g *Gravity) Read(use func(x, y int, gradient *[3][]float32)) {
	type buffers struct {
		cells    []cell
		rows     []gathered
		gradient [3][]float32
	}
	n := g.tour.length
	threads := make([]buffers, g.w.Threads)
	for i := range threads {
		threads[i] = buffers{makeLanes[cell](n), makeLanes[gathered](n),
			[3][]float32{vec.Make[float32](n), vec.Make[float32](n), vec.Make[float32](n)}}
	}
	g.tour.run(false, func(thread int, b *batch) {
		t := &threads[thread]
		cells := g.mesh.locate(t.cells, b, 1)
		g.mesh.gather(t.rows, cells, n)
		interpolate(&t.gradient, t.rows, cells)
		for _, row := range t.gradient {
			clear(row[n:vec.Pad(n)])
		}
		use(b.x, b.y, &t.gradient)
	})
}

// gather interpolates along x and y. A particle's stencil is a cross of
// twelve rows, and the four cells that it needs of each are one load.
func (f *Field) gather(dst []gathered, cells []cell, count int) {
	one := vec.Splat(1)
	dst = dst[:len(cells)]
	for i := range cells {
		x1, y1, w := cells[i].fraction[0], cells[i].fraction[1], (*[4]vec.F)(unsafe.Pointer(&dst[i].weight))
		x0, y0 := one.Sub(x1), one.Sub(y1)
		w[0], w[1], w[2], w[3] = x0.Mul(y0), x0.Mul(y1), x1.Mul(y0), x1.Mul(y1)
	}
	for i := range cells {
		gatherLanes(&dst[i], &cells[i], min(vec.Width, count-i*vec.Width), unsafe.Pointer(&f.data[0]), 4*f.RowStride, 4*f.PlaneStride)
	}
}

func gatherLanes(dst *gathered, c *cell, count int, base unsafe.Pointer, row, plane int) {
	for k := range c.plane[:count] {
		p0 := unsafe.Add(base, int(c.plane[k])*plane+4*int(c.offset[k])+row) // x − 1, y
		p1, p2 := unsafe.Add(p0, plane), unsafe.Add(p0, 2*plane)
		p3 := unsafe.Add(p2, plane)
		r00, r01 := *(*vec.Quad)(p1), *(*vec.Quad)(unsafe.Add(p1, row))
		r10, r11 := *(*vec.Quad)(p2), *(*vec.Quad)(unsafe.Add(p2, row))

		w := vec.SplatQuad(dst.weight[0][k])
		dx, dy, phi := r10.Sub(*(*vec.Quad)(p0)).Mul(w), r01.Sub(*(*vec.Quad)(unsafe.Add(p1, -row))).Mul(w), r00.Mul(w)
		w = vec.SplatQuad(dst.weight[1][k])
		dx, dy, phi = r11.Sub(*(*vec.Quad)(unsafe.Add(p0, row))).MulAdd(w, dx), (*(*vec.Quad)(unsafe.Add(p1, 2*row))).Sub(r00).MulAdd(w, dy), r01.MulAdd(w, phi)
		w = vec.SplatQuad(dst.weight[2][k])
		dx, dy, phi = (*(*vec.Quad)(p3)).Sub(r00).MulAdd(w, dx), r11.Sub(*(*vec.Quad)(unsafe.Add(p2, -row))).MulAdd(w, dy), r10.MulAdd(w, phi)
		w = vec.SplatQuad(dst.weight[3][k])
		dx, dy, phi = (*(*vec.Quad)(unsafe.Add(p3, row))).Sub(r01).MulAdd(w, dx), (*(*vec.Quad)(unsafe.Add(p2, 2*row))).Sub(r10).MulAdd(w, dy), r11.MulAdd(w, phi)

		out := (*[3][vec.Width]vec.Quad)(unsafe.Pointer(&dst.along))
		out[0][k], out[1][k], out[2][k] = dx, dy, phi
	}
}

// interpolate finishes the read-out along z.
func interpolate(dst *[3][]float32, rows []gathered, cells []cell) {
	gx, gy, gz := vec.View(dst[0]), vec.View(dst[1]), vec.View(dst[2])
	for i := range cells {
		f, along := cells[i].fraction[2], &rows[i].along
		_, x0, x1, _ := vec.Columns(&along[0][0][0])
		gx[i] = x1.Sub(x0).MulAdd(f, x0)
		_, y0, y1, _ := vec.Columns(&along[1][0][0])
		gy[i] = y1.Sub(y0).MulAdd(f, y0)
		a, b, c, d := vec.Columns(&along[2][0][0])
		gz[i] = d.Sub(b).Sub(c.Sub(a)).MulAdd(f, c.Sub(a))
	}
}
