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
	// A particle on a node sheds mass only to the side that it moves to. On a
	// mesh no finer than the lattice that is an error of first order in the
	// force, so there the nodes go between the particles.
	offset := 0.0
	if f.N <= e.lattice.N {
		offset = 0.5
	}
	g.tour = e.tour(g.w, f.N, offset)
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
	weight [4]vec.F                 // of the rows (x, y) = 00, 01, 10, 11
	along  [3][vec.Width][4]float32 // ∂φ/∂x, ∂φ/∂y and φ, at four cells along z
}

func (l *lanes) gathered() *gathered { return (*gathered)(unsafe.Pointer(&l.work)) }

// Read hands use ∇φ, in Mpc/h, at the particles of each row of the lattice. use may move that row.
func (g *Gravity) Read(use func(thread, x, y int, gradient *[3][]float32)) {
	n := g.tour.length
	threads, gradients := make([]*stencils, g.w.Threads), make([][3][]float32, g.w.Threads)
	for i := range threads {
		threads[i] = newStencils(g.mesh, n, 1)
		gradients[i] = [3][]float32{vec.Make[float32](n), vec.Make[float32](n), vec.Make[float32](n)}
	}
	base, row, plane := unsafe.Pointer(&g.mesh.data[0]), 4*g.mesh.RowStride, 4*g.mesh.PlaneStride
	// The rows that the particles before this one, in x and in y, are least likely to have read.
	around := &[4]int{3*plane + row + 8, 3*plane + 2*row + 8, 2*plane + 3*row + 8, 2*plane + 2*row + 8}
	g.tour.run(false, func(thread int, b *batch) {
		s, gradient := threads[thread], &gradients[thread]
		s.locate(b)
		s.weighRows()
		vec.Done() // a spilt Quad is an SSE instruction
		s.each(around, func(l *lanes, places []int) { gather(l.gathered(), base, row, plane, places) })
		s.interpolate(gradient)
		for _, row := range gradient {
			clear(row[n:vec.Pad(n)])
		}
		use(thread, b.x, b.y, gradient)
	})
}

func (s *stencils) weighRows() {
	one := vec.SplatI(1).ConvertToFloat32()
	for i := range s.lanes {
		l := &s.lanes[i]
		x1, y1, w := l.fraction[0], l.fraction[1], &l.gathered().weight
		x0, y0 := one.Sub(x1), one.Sub(y1)
		w[0], w[1], w[2], w[3] = x0.Mul(y0), x0.Mul(y1), x1.Mul(y0), x1.Mul(y1)
	}
}

// gather interpolates along x and y. A particle's stencil is a cross of
// twelve rows, and the four cells that it needs of each are one load.
func gather(dst *gathered, base unsafe.Pointer, row, plane int, places []int) {
	type quad = vec.Quad
	weights, along := unsafe.Pointer(&dst.weight), unsafe.Pointer(&dst.along)
	for _, place := range places {
		w, out := (*[3*vec.Width + 1]float32)(weights), (*[2*vec.Width + 1]quad)(along)
		p0 := unsafe.Add(base, 4*place+row) // x − 1, y
		p1 := unsafe.Add(p0, plane)
		p2 := unsafe.Add(p1, plane)
		p3 := unsafe.Add(p2, plane)
		r00, r01, r10, r11 := *(*quad)(p1), *(*quad)(unsafe.Add(p1, row)), *(*quad)(p2), *(*quad)(unsafe.Add(p2, row))
		w00, w01, w10, w11 := vec.SplatQuad(w[0]), vec.SplatQuad(w[vec.Width]), vec.SplatQuad(w[2*vec.Width]), vec.SplatQuad(w[3*vec.Width])
		out[2*vec.Width] = r11.MulAdd(w11, r10.MulAdd(w10, r01.MulAdd(w01, r00.Mul(w00))))

		a, b := r10.Sub(*(*quad)(p0)), r11.Sub(*(*quad)(unsafe.Add(p0, row)))
		c, d := (*(*quad)(p3)).Sub(r00), (*(*quad)(unsafe.Add(p3, row))).Sub(r01)
		out[0] = d.MulAdd(w11, c.MulAdd(w10, b.MulAdd(w01, a.Mul(w00))))

		a, b = r01.Sub(*(*quad)(unsafe.Add(p1, -row))), (*(*quad)(unsafe.Add(p1, 2*row))).Sub(r00)
		c, d = r11.Sub(*(*quad)(unsafe.Add(p2, -row))), (*(*quad)(unsafe.Add(p2, 2*row))).Sub(r10)
		out[vec.Width] = d.MulAdd(w11, c.MulAdd(w10, b.MulAdd(w01, a.Mul(w00))))
		weights, along = unsafe.Add(weights, 4), unsafe.Add(along, 16)
	}
}

// interpolate finishes the read-out along z.
func (s *stencils) interpolate(dst *[3][]float32) {
	gx, gy, gz := vec.View(dst[0]), vec.View(dst[1]), vec.View(dst[2])
	for i := range s.lanes {
		f, along := s.lanes[i].fraction[2], &s.lanes[i].gathered().along
		_, x0, x1, _ := vec.Columns(&along[0][0][0])
		gx[i] = x1.Sub(x0).MulAdd(f, x0)
		_, y0, y1, _ := vec.Columns(&along[1][0][0])
		gy[i] = y1.Sub(y0).MulAdd(f, y0)
		a, b, c, d := vec.Columns(&along[2][0][0])
		gz[i] = d.Sub(b).Sub(c.Sub(a)).MulAdd(f, c.Sub(a))
	}
}
