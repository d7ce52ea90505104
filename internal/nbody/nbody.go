// Package nbody evolves a linear density field to a = 1: second-order
// Lagrangian perturbation theory to z = 69, then COLA (Tassev, Zaldarriaga &
// Eisenstein 2013) in steps uniform in a.
package nbody

import (
	"errors"
	"fmt"
	"time"

	"weft/internal/cosmo"
	"weft/internal/mesh"
	"weft/internal/slab"
	"weft/internal/vec"
)

// Settings fix a simulation's resolution.
type Settings struct {
	Box                   float64 // Mpc/h
	Grid, Particles, Mesh int     // along one side: of the linear field, the lattice and the force mesh
	Steps                 int
	Velocities            bool // keep them, at the cost of one more force
}

// The limits of the settings.
const (
	MinSide  = 4
	MaxSide  = 8192
	MaxSteps = 10000
)

// Validate reports the first setting that is out of range.
func (s Settings) Validate() error {
	if !(s.Box <= 1e6 && s.Box >= 1e-3) {
		return fmt.Errorf("the box must be from 0.001 to 1e6 Mpc/h, not %g", s.Box)
	}
	for i, side := range []int{s.Grid, s.Particles, s.Mesh} {
		if side < MinSide || side > MaxSide {
			return fmt.Errorf("%s must be from %d to %d a side, not %d", []string{"grid", "particles", "mesh"}[i], MinSide, MaxSide, side)
		}
	}
	// Any other lattice beats against the mesh, and the pattern grows as if it were structure.
	if 2*s.Mesh%s.Particles != 0 && s.Particles%s.Mesh != 0 {
		return fmt.Errorf("a mesh of %d puts false forces on a lattice of %d particles: make the mesh a multiple of half the particles (%d is usual), or a divisor of them",
			s.Mesh, s.Particles, 2*s.Particles)
	}
	if s.Steps < 1 || s.Steps > MaxSteps {
		return fmt.Errorf("steps must be from 1 to %d, not %d", MaxSteps, s.Steps)
	}
	return nil
}

// Memory is the most bytes that Evolve takes on one member of a team, its result included.
func Memory(s Settings, team, threads int) int64 {
	coarse := int64(min((s.Grid+team-1)/team+2, s.Grid))
	psi := 4 * coarse * int64(s.Grid*displacementRows*vec.Pad(s.Particles))
	start := 4*mesh.FieldBytes(s.Grid, team, 0) + mesh.ScratchBytes(s.Grid, team, threads, 9)
	steps := 6*mesh.FieldBytes(s.Particles, team, 0) +
		mesh.FieldBytes(s.Mesh, team, mesh.GhostPlanes(s.Mesh, s.Box)) + mesh.ScratchBytes(s.Mesh, team, threads, 0)
	return psi + max(start, steps)
}

// Times is where a simulation's time went.
type Times struct {
	Start  time.Duration // 2LPT
	Assign time.Duration // mass assignment and the forward transform of the planes
	Solve  time.Duration // the other transforms
	Move   time.Duration // read-out, kick and drift
}

// Steps is all but the start.
func (t Times) Steps() time.Duration { return t.Assign + t.Solve + t.Move }

// Simulation evolves fields at one resolution.
type Simulation struct {
	// Progress, if set, is told after each step what part of them is done.
	Progress func(fraction float64)
	// Times is that of the last Evolve.
	Times Times

	w *slab.Worker
	s Settings
}

// New returns a simulation, which holds memory only while it evolves a field.
func New(w *slab.Worker, s Settings) *Simulation { return &Simulation{w: w, s: s} }

// Evolve returns the particles at a = 1. delta is the linear density contrast
// on the grid, scaled to a = 1, and is not changed. The caller must Free the result.
func (sim *Simulation) Evolve(delta *mesh.Field, c cosmo.Cosmology) (*mesh.Lattice, error) {
	if err := errors.Join(sim.s.Validate(), c.Validate()); err != nil {
		return nil, err
	}
	if delta.N != sim.s.Grid {
		return nil, fmt.Errorf("the field has %d cells a side, and the grid %d", delta.N, sim.s.Grid)
	}
	if err := slab.Agree(sim.w, checkField(delta)); err != nil {
		return nil, err
	}
	l := mesh.NewLattice(sim.w, sim.s.Particles, sim.s.Box, true)
	if err := sim.evolve(l, delta, schedule(c, sim.s.Steps)); err != nil {
		l.Free()
		return nil, err
	}
	if !sim.s.Velocities {
		mesh.FreeAll(l.Vel[:])
		l.Vel = [3]*mesh.Field{}
	}
	return l, nil
}

var errTooStrong = errors.New("the field is far too strong for a linear density contrast in a box of this size")

// checkField makes sure that no later number can be infinite or NaN, which a vector minimum may hide.
func checkField(delta *mesh.Field) error {
	for row := delta.Lo * delta.N; row < delta.Hi*delta.N; row++ {
		for _, v := range delta.Row(row/delta.N, row%delta.N) {
			if !(-1e6 < v && v < 1e6) {
				return fmt.Errorf("a cell holds %g: %w", v, errTooStrong)
			}
		}
	}
	return nil
}

func (sim *Simulation) evolve(l *mesh.Lattice, delta *mesh.Field, updates []update) error {
	sim.Times = Times{}
	clock := time.Now()
	lap := func(d *time.Duration) { *d, clock = *d+time.Since(clock), time.Now() }

	psi, err := newDisplacements(sim.w, mesh.NewFFT(sim.w, delta.N, l.Box), delta, l.N)
	if err != nil {
		return err
	}
	defer slab.Free(psi.data)
	extent := mesh.NewExtent(sim.w, l)
	move := func(u *update, thread, x, y int, gradient *[3][]float32) {
		psi.add(gradient, x, y, &u.lpt)
		u.apply(l, x, y, gradient)
		extent.Measure(thread, x, y)
	}
	sim.w.Planes(l.N, func(thread, x int) {
		none := [3][]float32{vec.Make[float32](l.N), vec.Make[float32](l.N), vec.Make[float32](l.N)}
		for y := range l.N {
			move(&updates[0], thread, x, y, &none)
			for _, row := range none {
				clear(row)
			}
		}
	})
	lap(&sim.Times.Start)

	gravity := mesh.NewGravity(sim.w, sim.s.Mesh, l.Box)
	defer gravity.Free()
	if !sim.s.Velocities {
		updates = updates[:len(updates)-1]
	}
	for step := 1; step < len(updates); step++ {
		if err := gravity.Assign(extent); err != nil {
			return err
		}
		lap(&sim.Times.Assign)
		if err := gravity.Solve(); err != nil {
			return err
		}
		lap(&sim.Times.Solve)
		gravity.Read(func(thread, x, y int, gradient *[3][]float32) { move(&updates[step], thread, x, y, gradient) })
		lap(&sim.Times.Move)
		if !extent.Within(0.75 * l.Box) {
			err = fmt.Errorf("particles moved most of the way across the box: %w", errTooStrong)
		}
		if err := slab.Agree(sim.w, err); err != nil {
			return err
		}
		if sim.Progress != nil {
			sim.Progress(float64(step) / float64(len(updates)-1))
		}
	}
	return nil
}

// apply kicks and drifts one row; pull is the bracket in the kick.
func (u *update) apply(l *mesh.Lattice, x, y int, pull *[3][]float32) {
	keep, force, drift := vec.Splat(u.keep), vec.Splat(u.force), vec.Splat(u.drift)
	for axis := range pull {
		f := vec.View(pull[axis])
		next, psi := vec.View(l.Vel[axis].Row(x, y))[:len(f)], vec.View(l.Disp[axis].Row(x, y))[:len(f)]
		for i := range f {
			v := next[i].MulAdd(keep, f[i].Mul(force))
			next[i], psi[i] = v, v.MulAdd(drift, psi[i])
		}
	}
}
