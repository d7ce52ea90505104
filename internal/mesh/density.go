package mesh

import (
	"errors"

	"weft/internal/slab"
	"weft/internal/vec"
)

// Layers is the number of labels that Shares tells apart.
const Layers = 4

// Contrast sets dst, which must hold zeros, to the cloud-in-cell density contrast ρ/ρ̄ − 1.
func Contrast(w *slab.Worker, dst *Field, p Particles) error {
	a, err := newAssignment(w, dst, p, p.tour(w, dst.N))
	if err != nil {
		return err
	}
	if err := a.deposit([]*Field{dst}, nil); err != nil {
		return err
	}
	return a.finish(func(_, x int) float64 { return dst.toFloat(x, a.perMean(), -1) })
}

// Shares sets dst[i], which must hold zeros, to the part of each cell's
// cloud-in-cell mass that comes from particles with label i. A cell with no
// mass goes wholly to label 0. labels returns those of one row of the lattice.
func Shares(w *slab.Worker, dst [Layers]*Field, l *Lattice, labels func(x, y int) []uint8) error {
	a, err := newAssignment(w, dst[0], l, l.tour(w, dst[0].N))
	if err != nil {
		return err
	}
	if err := a.deposit(dst[:], labels); err != nil {
		return err
	}
	return a.finish(func(_, x int) (sum float64) {
		for _, f := range dst {
			sum += f.toFloat(x, 1, 0)
		}
		one := vec.Splat(1)
		for y := range dst[0].N {
			m0, m1 := vec.View(dst[0].Row(x, y)), vec.View(dst[1].Row(x, y))
			m2, m3 := vec.View(dst[2].Row(x, y)), vec.View(dst[3].Row(x, y))
			for i := range m0 {
				mass := m0[i].Add(m1[i]).Add(m2[i]).Add(m3[i])
				total := mass.Max(one) // masses are whole numbers, so this changes only zero
				m0[i] = total.Sub(mass).Add(m0[i]).Div(total)
				m1[i], m2[i], m3[i] = m1[i].Div(total), m2[i].Div(total), m3[i].Div(total)
			}
		}
		return sum
	})
}

// velocityUnit is the fixed-point steps in 1 km/s. A full cell at the speed of light stays below 2⁶³.
const velocityUnit = 1024

// Velocity sets dst to the mass-weighted cloud-in-cell velocity in km/s, and to zero where there is no mass.
func Velocity(w *slab.Worker, dst [3]*Field, p Particles) error {
	if l, ok := p.(*Lattice); ok && l.Vel[0] == nil {
		return errNoVelocity
	}
	f := dst[0]
	a, err := newAssignment(w, f, p, p.tour(w, f.N))
	if err != nil {
		return err
	}
	var sums [4][]int64 // the momenta and the mass
	for i := range sums {
		sums[i] = slab.Alloc[int64](len(f.data))
		defer slab.Free(sums[i])
	}
	if c, ok := p.(*Cloud); ok && len(c.Vel[0]) < len(c.Pos[0]) {
		err = errNoVelocity
	}
	if err := slab.Agree(w, err); err != nil {
		return err
	}
	a.each(func(b *batch, s *stencils) { f.scatterMomenta(sums, b, s) })
	for _, cube := range sums {
		if err := foldPlanes(a, cube); err != nil {
			return err
		}
	}
	w.Planes(f.N, func(_, x int) {
		for _, cube := range sums {
			foldEdges(f, cube, x)
		}
		for y := range f.N {
			first := x*f.PlaneStride + y*f.RowStride
			for axis, v := range dst {
				for z, mass := range sums[3][first:][:f.N] {
					v.data[first+z] = float32(float64(sums[axis][first+z]) / float64(velocityUnit*max(mass, 1)))
				}
			}
		}
	})
	return nil
}

var errNoVelocity = errors.New("the particles have no velocities")

func (f *Field) scatterMomenta(sums [4][]int64, b *batch, s *stencils) {
	vec.Done()
	for i, cube := range sums {
		for k, place := range s.place[:s.count] {
			value := int64(1)
			if i < 3 {
				value = int64(b.velocity[i][k] * velocityUnit)
			}
			for corner := range s.masses() {
				cube[place+corner/4*f.PlaneStride+corner/2%2*f.RowStride+corner%2] += value * int64(s.masses()[corner][k])
			}
		}
	}
}
