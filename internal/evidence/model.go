// Package evidence computes the Bayesian evidence Z = ∫ L dπ of a model with a
// few parameters, a uniform prior and a likelihood ln L = −χ²/2. It has three
// methods: adaptive quadrature, nested sampling, and the Gaussian
// Savage–Dickey ratio. It knows nothing of cosmology.
package evidence

import (
	"fmt"
	"math"
)

// MaxDim is the largest number of parameters.
const MaxDim = 6

// Vector holds one value for each parameter.
type Vector = [MaxDim]float64

// Parameter is a named range, on which the prior is uniform.
type Parameter struct {
	Name string  `json:"name"`
	Lo   float64 `json:"min"`
	Hi   float64 `json:"max"`
}

// Residuals fills r with the whitened residuals at x, so that χ² = |r|².
// A residual that is not finite gives x zero likelihood.
type Residuals func(r []float64, x *Vector)

// Model is a prior and a likelihood.
type Model struct {
	Parameters []Parameter

	// NegativeSum restricts the prior to x[0] + x[1] < 0, and renormalises it.
	NegativeSum bool

	// Curved is the number of leading parameters whose posterior may be far
	// from Gaussian. It is at least 2 with NegativeSum.
	Curved int

	// Start is where the search for the best fit begins.
	Start Vector

	// Size is the number of residuals.
	Size int

	// New returns the likelihood, with scratch space for one goroutine.
	New func() Residuals
}

// Estimate is an evidence, and what its integral showed of the posterior.
type Estimate struct {
	LnZ   float64
	Error float64 // of LnZ: a cautious estimate for quadrature, a standard deviation for nested sampling
	Calls int     // of the likelihood

	Mean, Sigma Vector
	Cross       float64 // the covariance of the first two parameters

	Samples []Vector // of equal weight; nested sampling only
}

// edgeSigmas is how close an edge must be to the posterior's mean to count as
// cutting it. A Gaussian that has lost 1.5% to an edge is this close.
const edgeSigmas = 2.3

// Edges names the edges of the prior that cut the posterior.
func (m *Model) Edges(e *Estimate) []string {
	var edges []string
	for i, p := range m.Parameters {
		if e.Mean[i]-p.Lo < edgeSigmas*e.Sigma[i] {
			edges = append(edges, fmt.Sprintf("%s = %g", p.Name, p.Lo))
		}
		if p.Hi-e.Mean[i] < edgeSigmas*e.Sigma[i] {
			edges = append(edges, fmt.Sprintf("%s = %g", p.Name, p.Hi))
		}
	}
	if m.NegativeSum {
		sigma := math.Sqrt(e.Sigma[0]*e.Sigma[0] + e.Sigma[1]*e.Sigma[1] + 2*e.Cross)
		if -(e.Mean[0] + e.Mean[1]) < edgeSigmas*sigma {
			edges = append(edges, m.Parameters[0].Name+" + "+m.Parameters[1].Name+" = 0")
		}
	}
	return edges
}

// Area is the area of the prior of two parameters.
func Area(x, y Parameter, negativeSum bool) float64 {
	if !negativeSum {
		return (x.Hi - x.Lo) * (y.Hi - y.Lo)
	}
	// The triangle between a corner and the line x + y = 0, by inclusion and exclusion.
	triangle := func(sum float64) float64 { return min(sum, 0) * min(sum, 0) / 2 }
	return triangle(x.Lo+y.Lo) - triangle(x.Lo+y.Hi) - triangle(x.Hi+y.Lo) + triangle(x.Hi+y.Hi)
}

// cube is a model seen through coordinates in which its box is the unit cube.
// It serves one goroutine.
type cube struct {
	*Model
	dim       int
	lo, width Vector
	residuals Residuals
	x         Vector
	r         []float64 // the residuals of the last call
	calls     int
}

func newCube(m *Model) *cube {
	c := &cube{Model: m, dim: len(m.Parameters), residuals: m.New(), r: make([]float64, m.Size)}
	for i, p := range m.Parameters {
		c.lo[i], c.width[i] = p.Lo, p.Hi-p.Lo
	}
	return c
}

func (c *cube) physical(u *Vector) (x Vector) {
	for i := range x {
		x[i] = c.lo[i] + c.width[i]*u[i]
	}
	return x
}

// chi2 is χ² at u, or +Inf where the likelihood is zero.
func (c *cube) chi2(u *Vector) float64 {
	c.calls++
	c.x = c.physical(u)
	c.residuals(c.r, &c.x)
	sum := 0.0
	for _, r := range c.r {
		sum += r * r
	}
	if math.IsNaN(sum) {
		return math.Inf(1)
	}
	return sum
}

// ceiling is the largest u[1] that the prior allows beside u0.
func (c *cube) ceiling(u0 float64) float64 {
	if !c.NegativeSum {
		return 1
	}
	return min(1, -(c.lo[0]+c.width[0]*u0+c.lo[1])/c.width[1])
}

func (c *cube) contains(u *Vector) bool {
	for _, v := range u[:c.dim] {
		if !(v >= 0 && v <= 1) {
			return false
		}
	}
	return u[1] <= c.ceiling(u[0])
}

// volume is the share of the cube that the prior fills.
func (c *cube) volume() float64 {
	if !c.NegativeSum {
		return 1
	}
	return Area(c.Parameters[0], c.Parameters[1], true) / (c.width[0] * c.width[1])
}

// moments are integrals of the likelihood, alone and times powers of u.
type moments struct {
	mass, err   float64
	sum, square Vector
	cross       float64
}

func (m *moments) addPoint(weight float64, u *Vector) {
	m.mass += weight
	for i, v := range u {
		m.sum[i] += weight * v
		m.square[i] += weight * v * v
	}
	m.cross += weight * u[0] * u[1]
}

func (m *moments) add(weight float64, other *moments) {
	m.mass += weight * other.mass
	m.err += weight * other.err
	for i := range m.sum {
		m.sum[i] += weight * other.sum[i]
		m.square[i] += weight * other.square[i]
	}
	m.cross += weight * other.cross
}

// describe sets the posterior's means and deviations from its moments.
func (c *cube) describe(e *Estimate, m *moments) {
	var mean Vector
	for i := range c.dim {
		mean[i] = m.sum[i] / m.mass
		e.Sigma[i] = c.width[i] * math.Sqrt(max(0, m.square[i]/m.mass-mean[i]*mean[i]))
	}
	e.Mean = c.physical(&mean)
	e.Cross = c.width[0] * c.width[1] * (m.cross/m.mass - mean[0]*mean[1])
}
