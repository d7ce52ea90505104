// Package classify sorts cells and particles into voids, sheets, filaments
// and clusters, by the T-web, DIVA, ORIGAMI and the V-web.
package classify

import (
	"fmt"
	"math"
	"slices"

	"weft/internal/mesh"
	"weft/internal/slab"
)

// Method names a classifier.
type Method string

// The methods.
const (
	TWeb    Method = "tweb"
	DIVA    Method = "diva"
	Origami Method = "origami"
	VWeb    Method = "vweb"
)

// Methods lists them all.
var Methods = []Method{TWeb, DIVA, Origami, VWeb}

// Lagrangian reports whether the method types the particles of a lattice, and not the cells of the grid.
func (m Method) Lagrangian() bool { return m == DIVA || m == Origami }

// Spec is a method with its parameters.
type Spec struct {
	Method Method
	// Threshold is what an eigenvalue must exceed. For ORIGAMI it is how far,
	// in Mpc/h, two particles must have passed each other.
	Threshold float64
	// Smoothing is the radius in Mpc/h of a Gaussian applied to the density,
	// the displacement or the velocity.
	Smoothing float64
}

// Validate reports what is wrong with the spec, if anything.
func (s Spec) Validate() error {
	switch {
	case !slices.Contains(Methods, s.Method):
		return fmt.Errorf("unknown classifier %q: the choices are tweb, diva, origami and vweb", s.Method)
	case !(s.Smoothing >= 0) || math.IsInf(s.Smoothing, 0):
		return fmt.Errorf("the smoothing must be a length of zero or more, not %g", s.Smoothing)
	case !(math.Abs(s.Threshold) <= 1e9):
		return fmt.Errorf("the threshold must lie within ±1e9, not %g", s.Threshold)
	case s.Method == Origami && s.Threshold < 0:
		return fmt.Errorf("ORIGAMI's threshold is a depth of crossing in Mpc/h, and cannot be %g", s.Threshold)
	}
	return nil
}

// Result is one classification of particles.
type Result struct {
	// Types is on the lattice for a Lagrangian method, and on the grid for the others.
	Types *Types
	// Shares is each type's part of a grid cell's mass, for a Lagrangian
	// method alone. A cell with no mass is void.
	Shares [mesh.Layers]*mesh.Field
}

func (r *Result) free() {
	r.Types.Free()
	mesh.FreeAll(r.Shares[:])
}

// Classifier classifies fields and particles of one box.
type Classifier struct {
	w    *slab.Worker
	box  float64
	grid int
	ffts map[int]*mesh.FFT
}

// New returns a classifier for a box of that side in Mpc/h, whose maps have grid³ cells.
func New(w *slab.Worker, box float64, grid int) *Classifier {
	return &Classifier{w, box, grid, map[int]*mesh.FFT{}}
}

func (c *Classifier) fft(n int) *mesh.FFT {
	if c.ffts[n] == nil {
		c.ffts[n] = mesh.NewFFT(c.w, n, c.box)
	}
	return c.ffts[n]
}

// Field returns the T-web of a density contrast, which is not changed. The caller must Free it.
func (c *Classifier) Field(spec Spec, delta *mesh.Field) (*Types, error) {
	if err := spec.Validate(); err != nil {
		return nil, err
	}
	if spec.Method != TWeb {
		return nil, fmt.Errorf("%s needs particles: a density field allows the T-web alone", spec.Method)
	}
	types, fft := newTypes(c.w, delta.N), c.fft(delta.N)
	return types.unless(fft.Derivatives(delta, fft.Gaussian(spec.Smoothing).Poisson(), mesh.Hessian, func(x int, tensor [][]float32) {
		types.countEigenvalues(x, tensor, delta.RowStride, float32(spec.Threshold))
	}))
}

// Lattice returns the DIVA or ORIGAMI types of the particles. The caller must Free them.
func (c *Classifier) Lattice(spec Spec, l *mesh.Lattice) (*Types, error) {
	if err := spec.Validate(); err != nil {
		return nil, err
	}
	psi := l.Disp
	if spec.Smoothing > 0 {
		psi = c.vectorField(l.N)
		defer mesh.FreeAll(psi[:])
		if err := c.smooth(psi, l.Disp, spec.Smoothing); err != nil {
			return nil, err
		}
	}
	if spec.Method == Origami {
		return origami(c.w, psi, c.box, spec.Threshold)
	}
	return c.compression(psi, spec.Threshold)
}

func (c *Classifier) vectorField(n int) [3]*mesh.Field {
	return [3]*mesh.Field{mesh.NewField(c.w, n), mesh.NewField(c.w, n), mesh.NewField(c.w, n)}
}

// smooth sets dst, which may be src, to src under a Gaussian of that radius in Mpc/h.
func (c *Classifier) smooth(dst, src [3]*mesh.Field, radius float64) error {
	fft := c.fft(src[0].N)
	gaussian := fft.Gaussian(radius)
	for axis := range dst {
		if err := fft.Filter(dst[axis], src[axis], gaussian); err != nil {
			return err
		}
	}
	return nil
}

// compression counts the eigenvalues of −(∂v_i/∂x_j + ∂v_j/∂x_i)/2 above the threshold.
func (c *Classifier) compression(v [3]*mesh.Field, threshold float64) (*Types, error) {
	types := newTypes(c.w, v[0].N)
	return types.unless(c.fft(v[0].N).Jacobian(v, func(x int, jacobian [][]float32) {
		types.countEigenvalues(x, compressionOf(jacobian, v[0].N*v[0].RowStride), v[0].RowStride, float32(threshold))
	}))
}

// hubble is H0 in km/s per Mpc/h.
const hubble = 100

func (c *Classifier) vweb(spec Spec, p mesh.Particles) (*Types, error) {
	v := c.vectorField(c.grid)
	defer mesh.FreeAll(v[:])
	if err := mesh.Velocity(c.w, v, p); err != nil {
		return nil, err
	}
	if spec.Smoothing > 0 {
		if err := c.smooth(v, v, spec.Smoothing); err != nil {
			return nil, err
		}
	}
	return c.compression(v, hubble*spec.Threshold)
}

func (c *Classifier) lagrangian(spec Spec, p mesh.Particles) (r Result, err error) {
	l, ok := p.(*mesh.Lattice)
	if !ok {
		return r, fmt.Errorf("%s needs particles that started on a lattice", spec.Method)
	}
	if r.Types, err = c.Lattice(spec, l); err != nil {
		return r, err
	}
	for i := range r.Shares {
		r.Shares[i] = mesh.NewField(c.w, c.grid)
	}
	return r, mesh.Shares(c.w, r.Shares, l, r.Types.Row)
}

// Particles hands use the result of each spec in turn, which lasts only for that call.
func (c *Classifier) Particles(specs []Spec, p mesh.Particles, use func(i int, r Result) error) error {
	var delta *mesh.Field // shared by the variants of the T-web
	defer func() { delta.Free() }()
	for i, spec := range specs {
		var r Result
		err := spec.Validate()
		if err == nil && spec.Method == TWeb && delta == nil {
			delta = mesh.NewField(c.w, c.grid)
			err = mesh.Contrast(c.w, delta, p)
		}
		switch {
		case err != nil:
		case spec.Method == TWeb:
			r.Types, err = c.Field(spec, delta)
		case spec.Method == VWeb:
			r.Types, err = c.vweb(spec, p)
		default:
			r, err = c.lagrangian(spec, p)
		}
		if err == nil {
			err = use(i, r)
		}
		r.free()
		if err != nil {
			return err
		}
	}
	return nil
}

// Memory is the most bytes that a member needs, beside the field or the
// particles, to classify by all the specs. lattice is 0 if there is none.
func Memory(specs []Spec, box float64, grid, lattice, team, threads int) int64 {
	cells, ghosted := mesh.FieldBytes(grid, team, 0), mesh.FieldBytes(grid, team, mesh.GhostPlanes(grid, box))
	most := int64(0)
	for _, spec := range specs {
		need := 3 * cells
		switch {
		case spec.Method == VWeb:
			need = 3*cells + 8*ghosted
		case spec.Method.Lagrangian() && lattice > 0:
			own := mesh.FieldBytes(lattice, team, 0)
			work := 3 * own
			if spec.Method == Origami {
				work = 3*(mesh.FieldBytes(lattice, team, 2*mesh.GhostPlanes(lattice, box))-own) + origamiBytes(lattice, team, threads)
			}
			if spec.Smoothing > 0 {
				work += 3 * own
			}
			need = own/4 + max(work, mesh.Layers*ghosted)
		}
		most = max(most, need)
	}
	return most + ghosted + cells/4 + mesh.ScratchBytes(grid, team, threads, 6) + mesh.ScratchBytes(max(lattice, 1), team, threads, 6)
}
