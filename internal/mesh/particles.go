package mesh

import "weft/internal/slab"

// Particles is a member's share of equal-mass particles: a *Lattice or a *Cloud.
type Particles interface {
	// Free gives the memory back.
	Free()
	// tally returns the number of this member's particles.
	tally() int
	// tour prepares to visit the particles on a mesh of n³ cells.
	tour(w *slab.Worker, n int) tour
}

// Lattice is particles in Lagrangian order. Particle (i, j, k) lies at
// Origin + (i, j, k)·Box/N + Disp, modulo Box, and never leaves the member
// that owns plane i.
type Lattice struct {
	N, Lo, Hi int
	Box       float64    // Mpc/h
	Origin    [3]float64 // Mpc/h: zero, or half a spacing for a lattice at cell centres
	Disp      [3]*Field  // Mpc/h, at most three quarters of the box
	Vel       [3]*Field  // peculiar, km/s; nil if unknown
}

// NewLattice returns n³ particles at rest on their lattice. The caller must Free them.
func NewLattice(w *slab.Worker, n int, box float64, withVelocity bool) *Lattice {
	l := &Lattice{N: n, Box: box}
	l.Lo, l.Hi = w.Span(n)
	for axis := range 3 {
		l.Disp[axis] = NewField(w, n)
		if withVelocity {
			l.Vel[axis] = NewField(w, n)
		}
	}
	return l
}

// Free gives the memory back. It may be called twice.
func (l *Lattice) Free() {
	for axis := range 3 {
		l.Disp[axis].Free()
		l.Vel[axis].Free()
	}
}

// Cloud is particles with no lattice. A member may hold any of them, but
// needs ghost planes for all the range of x that its own cover.
type Cloud struct {
	Box float64      // Mpc/h
	Pos [3][]float32 // Mpc/h, taken modulo Box
	Vel [3][]float32 // peculiar, km/s; nil if unknown
}

// Free lets the garbage collector take the slices.
func (c *Cloud) Free() { c.Pos, c.Vel = [3][]float32{}, [3][]float32{} }
