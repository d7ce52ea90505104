package mesh

import (
	"fmt"
	"math"
	"math/bits"
	"unsafe"

	"weft/internal/slab"
	"weft/internal/vec"
)

// Mass is assigned in 32-bit fixed point. Integer sums do not depend on their
// order, so the result is the same for any team and any number of threads.

// massUnit returns the mass of one particle: the largest power of two for
// which a cell can hold every particle, or else both 2²⁰ − 1 of them and 64
// times the mean.
func massUnit(particles, n int) int {
	room := min(particles, max(1<<20-1, 64*(particles/(n*n*n))))
	return 1 << min(20, max(0, 32-bits.Len(uint(room))))
}

// weights holds the cloud-in-cell masses of a vector of particles: for each of
// the four rows (x, y), the two cells along z, particle by particle.
type weights [4][2 * vec.Width]int32

func (l *lanes) weights() *weights { return (*weights)(unsafe.Pointer(&l.work)) }

// weigh splits a mass along x, then y, then z. Each split rounds one part and
// gives the rest to the other, so no mass is lost.
func (s *stencils) weigh(mass *[2]float32) {
	whole, big := vec.Splat(mass[0]), vec.Splat(mass[1])
	for i := range s.lanes {
		f, w := &s.lanes[i].fraction, s.lanes[i].weights()
		x1 := whole.MulAdd(f[0], big).Sub(big)
		x0 := whole.Sub(x1)
		m01, m11 := x0.MulAdd(f[1], big).Sub(big), x1.MulAdd(f[1], big).Sub(big)
		m00, m10 := x0.Sub(m01), x1.Sub(m11)
		z00, z01 := m00.MulAdd(f[2], big).Sub(big), m01.MulAdd(f[2], big).Sub(big)
		z10, z11 := m10.MulAdd(f[2], big).Sub(big), m11.MulAdd(f[2], big).Sub(big)
		vec.StorePairs(&w[0], m00.Sub(z00).ConvertToInt32(), z00.ConvertToInt32())
		vec.StorePairs(&w[1], m01.Sub(z01).ConvertToInt32(), z01.ConvertToInt32())
		vec.StorePairs(&w[2], m10.Sub(z10).ConvertToInt32(), z10.ConvertToInt32())
		vec.StorePairs(&w[3], m11.Sub(z11).ConvertToInt32(), z11.ConvertToInt32())
	}
}

// scatter adds a vector of particles to the mesh. One 64-bit sum serves two
// cells, since neither may overflow.
//
//go:noinline
func scatter(base unsafe.Pointer, row, plane int, masses *weights, places []int) {
	w := unsafe.Pointer(masses)
	for _, place := range places {
		m, p := (*[3*vec.Width + 1]uint64)(w), unsafe.Add(base, 4*place)
		q := unsafe.Add(p, plane)
		*(*uint64)(p) += m[0]
		*(*uint64)(unsafe.Add(p, row)) += m[vec.Width]
		*(*uint64)(q) += m[2*vec.Width]
		*(*uint64)(unsafe.Add(q, row)) += m[3*vec.Width]
		w = unsafe.Add(w, 8)
	}
}

// assignment is one pass of cloud-in-cell assignment to meshes shaped like a field.
type assignment struct {
	w           *slab.Worker
	shape       *Field
	tour        tour
	halo        *slab.Halo
	total, unit int // particles in the team; the mass of each
}

func newAssignment(w *slab.Worker, shape *Field, p Particles, t tour) (*assignment, error) {
	_, own := p.tally()
	total, err := slab.Sum(w, []int{own})
	if err != nil {
		return nil, err
	}
	halo, err := slab.NewHalo(w, shape.N, t.lo, t.hi+min(1, own))
	return &assignment{w, shape, t, halo, total, massUnit(total, shape.N)}, err
}

// each hands add the stencils and masses of every batch.
func (a *assignment) each(add func(b *batch, s *stencils)) {
	threads := make([]*stencils, a.w.Threads)
	for i := range threads {
		threads[i] = newStencils(a.shape, a.tour.length, 0)
	}
	mass := &[2]float32{float32(a.unit), 1 << 23} // adding 2²³ rounds to an integer
	a.tour.run(true, func(thread int, b *batch) {
		threads[thread].locate(b)
		threads[thread].weigh(mass)
		add(b, threads[thread])
	})
}

// deposit adds each particle to the layer that its label names. The layers must hold zeros.
// If labels is nil there is one layer.
func (a *assignment) deposit(layers []*Field, labels func(x, y int) []uint8) error {
	base, row, plane := unsafe.Pointer(&a.shape.data[0]), 4*a.shape.RowStride, 4*a.shape.PlaneStride
	var starts [Layers]int // in words from the first layer
	for i, f := range layers {
		starts[i] = (int(uintptr(unsafe.Pointer(&f.data[0]))) - int(uintptr(base))) / 4
	}
	around := &[4]int{0, row, plane, plane + row}
	a.each(func(b *batch, s *stencils) {
		if labels != nil {
			for k, label := range labels(b.x, b.y) {
				s.places[k] += starts[label%Layers]
			}
		}
		s.each(around, func(l *lanes, places []int) { scatter(base, row, plane, l.weights(), places) })
	})
	for _, f := range layers {
		if err := foldPlanes(a, slab.View[uint32](f.data)); err != nil {
			return err
		}
	}
	return nil
}

// foldPlanes adds the ghost planes of a cube to the planes that they stand for.
func foldPlanes[T uint32 | int64](a *assignment, cube []T) error {
	f := a.shape
	if a.halo.Holds(0) {
		for i, v := range cube[f.N*f.PlaneStride:][:f.PlaneStride] {
			cube[i] += v
		}
	}
	return slab.Fold(a.halo, cube, f.PlaneStride)
}

// foldEdges does the same for the ghost row and column of plane x.
func foldEdges[T uint32 | int64](f *Field, cube []T, x int) {
	plane := cube[x*f.PlaneStride:]
	for z, v := range plane[f.N*f.RowStride:][:f.N+1] {
		plane[z] += v
	}
	for y := range f.N {
		plane[y*f.RowStride] += plane[y*f.RowStride+f.N]
		plane[y*f.RowStride+f.N] = 0
	}
}

// toFloat replaces the fixed-point masses m of plane x by m·scale + offset, and returns their sum.
func (f *Field) toFloat(x int, scale, offset float32) (sum float64) {
	vec.Prefetch(f.Plane(x))
	foldEdges(f, slab.View[uint32](f.data), x)
	a, b, zero := vec.Splat(scale), vec.Splat(offset), vec.Splat(0)
	perWrap, wrap := vec.Splat(0x1p-32), vec.Splat(-0x1p32)
	total := zero
	for y := range f.N {
		row := vec.View(f.Row(x, y))
		part := zero
		for i := range row {
			m := (*(*vec.I)(unsafe.Pointer(&row[i]))).ConvertToFloat32()
			m = vec.Floor(m.Mul(perWrap)).MulAdd(wrap, m) // the conversion took the top bit for a sign
			row[i], part = m.MulAdd(a, b), part.Add(m)
		}
		total = total.Add(part)
	}
	var parts [vec.Width]float32
	vec.Store(&parts[0], total)
	vec.Done()
	for _, v := range parts {
		sum += float64(v)
	}
	return sum
}

// finish runs convert on this member's planes, and checks the masses that it
// returns: a cell that overflows loses 2³².
func (a *assignment) finish(convert func(thread, x int) float64) error {
	sums := make([]float64, a.shape.Hi-a.shape.Lo)
	a.w.Planes(a.shape.N, func(thread, x int) { sums[x-a.shape.Lo] = convert(thread, x) })
	sum, err := slab.Sum(a.w, sums)
	if err == nil && math.Abs(sum-float64(a.total)*float64(a.unit)) > 1<<31 {
		err = fmt.Errorf("a cell of the %d³ mesh holds more than %d particles, the most that it can count; use a finer one",
			a.shape.N, math.MaxUint32/a.unit)
	}
	return err
}

// perMean turns a fixed-point mass into a density over the mean.
func (a *assignment) perMean() float32 {
	return float32(math.Pow(float64(a.shape.N), 3) / float64(a.total) / float64(a.unit))
}
