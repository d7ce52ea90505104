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
	side int // of the lattice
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
	g.tour, g.side = e.tour(g.w, f.N, offset), e.lattice.N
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

// Read hands use ∇φ, in Mpc/h, at the particles of each row of the lattice. use may move that row.
func (g *Gravity) Read(use func(thread, x, y int, gradient *[3][]float32)) {
	n := g.side
	threads, gradients := newStencils(g.w.Threads), make([][3][]float32, g.w.Threads)
	for i := range gradients {
		gradients[i] = [3][]float32{vec.Make[float32](n), vec.Make[float32](n), vec.Make[float32](n)}
	}
	base, row, plane := unsafe.Pointer(&g.mesh.data[0]), 4*g.mesh.RowStride, 4*g.mesh.PlaneStride
	// The rows that the particles before this one, in x and in y, are least likely to have read.
	around := &[4]int{3*plane + row + 8, 3*plane + 2*row + 8, 2*plane + 3*row + 8, 2*plane + 2*row + 8}
	g.tour.run(false, func(thread int, b *batch) {
		s, gradient := threads[thread], &gradients[thread]
		s.locate(g.mesh, b, 1)
		s.weighRows()
		vec.Done() // the compiler copies a Quad with an SSE instruction
		for k := 0; k < s.count; k += group {
			gather(base, row, plane, unsafe.Pointer(&s.gathered().weight[0][k]), unsafe.Pointer(&s.gathered().along[0][k]), s.next(k, base, around, b.soon[:]))
		}
		s.interpolate(gradient, b.z)
		if b.z+s.count == n {
			for axis := range gradient {
				clear(gradient[axis][n:vec.Pad(n)])
			}
			use(thread, b.x, b.y, gradient)
		}
	})
}

// gathered holds a batch on its way through the read-out.
type gathered struct {
	weight [4][piece]float32    // of the rows (x, y) = 00, 01, 10, 11
	along  [2][piece][4]float32 // ∂φ/∂x and ∂φ/∂y at two cells along z; φ at four
}

func (s *stencils) gathered() *gathered { return (*gathered)(unsafe.Pointer(&s.work)) }

func (s *stencils) weighRows() {
	one, w := vec.SplatI(1).ConvertToFloat32(), (*[4][vectors]vec.F)(unsafe.Pointer(&s.gathered().weight))
	for i := range s.vectors() {
		x1, y1 := s.fraction[0][i], s.fraction[1][i]
		x0, y0 := one.Sub(x1), one.Sub(y1)
		w[0][i], w[1][i], w[2][i], w[3][i] = x0.Mul(y0), x0.Mul(y1), x1.Mul(y0), x1.Mul(y1)
	}
}

// gather interpolates along x and y. A particle's stencil is a cross of
// twelve rows, and the four cells that it needs of each are one load.
func gather(base unsafe.Pointer, row, plane int, weights, along unsafe.Pointer, places []int) {
	type quad = vec.Quad
	for _, place := range places {
		w, out := (*[3*piece + 1]float32)(weights), (*[piece + 1]quad)(along)
		w00, w01, w10, w11 := vec.SplatQuad(w[0]), vec.SplatQuad(w[piece]), vec.SplatQuad(w[2*piece]), vec.SplatQuad(w[3*piece])
		p := unsafe.Add(base, 4*place+row) // x − 1, y
		west0, west1 := *(*quad)(p), *(*quad)(unsafe.Add(p, row))
		p = unsafe.Add(p, plane)
		q := unsafe.Add(p, plane)
		r00, r01, r10, r11 := *(*quad)(p), *(*quad)(unsafe.Add(p, row)), *(*quad)(q), *(*quad)(unsafe.Add(q, row))
		a, b := r10.Sub(west0), r11.Sub(west1)
		c, d := (*quad)(unsafe.Add(q, plane)).Sub(r00), (*quad)(unsafe.Add(unsafe.Add(q, plane), row)).Sub(r01)
		dx := b.MulAdd(w01, a.Mul(w00)).Add(d.MulAdd(w11, c.Mul(w10)))

		a, b = r01.Sub(*(*quad)(unsafe.Add(p, -row))), (*quad)(unsafe.Add(p, 2*row)).Sub(r00)
		c, d = r11.Sub(*(*quad)(unsafe.Add(q, -row))), (*quad)(unsafe.Add(q, 2*row)).Sub(r10)
		out[0] = vec.Middles(dx, b.MulAdd(w01, a.Mul(w00)).Add(d.MulAdd(w11, c.Mul(w10))))
		out[piece] = r01.MulAdd(w01, r00.Mul(w00)).Add(r11.MulAdd(w11, r10.Mul(w10)))
		weights, along = unsafe.Add(weights, 4), unsafe.Add(along, 16)
	}
}

// interpolate finishes the read-out along z, into the rows of dst from index first.
func (s *stencils) interpolate(dst *[3][]float32, first int) {
	along := (*[2][vectors][4 * vec.Width]float32)(unsafe.Pointer(&s.gathered().along))
	type row = *[vectors]vec.F
	gx, gy, gz := row(unsafe.Pointer(&dst[0][first])), row(unsafe.Pointer(&dst[1][first])), row(unsafe.Pointer(&dst[2][first]))
	for i := range s.vectors() {
		f := s.fraction[2][i]
		x0, x1, y0, y1 := vec.Columns(&along[0][i][0])
		gx[i], gy[i] = x1.Sub(x0).MulAdd(f, x0), y1.Sub(y0).MulAdd(f, y0)
		a, b, c, d := vec.Columns(&along[1][i][0])
		gz[i] = d.Sub(b).Sub(c.Sub(a)).MulAdd(f, c.Sub(a))
	}
}
