package evidence

import (
	"errors"
	"math"

	"gonum.org/v1/gonum/floats"
)

// ErrSingular says that the data leave a combination of the first two parameters free.
var ErrSingular = errors.New("the Fisher matrix is singular")

// Jacobian returns, for each parameter, the derivatives of the residuals at x,
// by central differences.
func Jacobian(m *Model, x Vector) [][]float64 {
	residuals, below := m.New(), make([]float64, m.Size)
	columns := make([][]float64, len(m.Parameters))
	for i, p := range m.Parameters {
		h, at := 1e-5*(p.Hi-p.Lo), x
		columns[i] = make([]float64, m.Size)
		at[i] = x[i] + h
		residuals(columns[i], &at)
		at[i] = x[i] - h
		residuals(below, &at)
		floats.Sub(columns[i], below)
		floats.Scale(0.5/h, columns[i])
	}
	return columns
}

// Fisher is JᵀJ.
func Fisher(jacobian [][]float64) (f Matrix) {
	for i, a := range jacobian {
		for j, b := range jacobian {
			f[i][j] = floats.Dot(a, b)
		}
	}
	return f
}

// Precision is the inverse covariance of two parameters.
type Precision struct{ XX, XY, YY float64 }

// Marginalise integrates the parameters from the third to the nth out of a
// Fisher matrix, of which it reads the lower triangle. A combination of them
// that the data do not measure is no obstacle: it drops out.
func Marginalise(f *Matrix, n int) (Precision, error) {
	const rounding = 1e-11 // what is left of a pivot that should be zero, over its first value
	a := *f
	for k := n - 1; k >= 2; k-- {
		if !(a[k][k] > rounding*f[k][k]) {
			continue
		}
		inverse := 1 / a[k][k]
		for i := range k {
			ratio := a[k][i] * inverse
			for j := range i + 1 {
				a[i][j] -= ratio * a[k][j]
			}
		}
	}
	p := Precision{a[0][0], a[1][0], a[1][1]}
	if !(p.XX > rounding*f[0][0] && p.YY-p.XY*p.XY/p.XX > rounding*f[1][1]) {
		return p, ErrSingular
	}
	return p, nil
}

// Merit is 1/√det C.
func (p Precision) Merit() float64 { return math.Sqrt(p.XX*p.YY - p.XY*p.XY) }

// Covariance is the inverse of p.
func (p Precision) Covariance() [2][2]float64 {
	det := p.XX*p.YY - p.XY*p.XY
	return [2][2]float64{{p.YY / det, -p.XY / det}, {-p.XY / det, p.XX / det}}
}

// Chi2 is the squared length of (dx, dy) in standard deviations.
func (p Precision) Chi2(dx, dy float64) float64 { return p.XX*dx*dx + 2*p.XY*dx*dy + p.YY*dy*dy }

// SavageDickey is ln B for the model that fixes the two parameters at (dx, dy)
// from the centre of their Gaussian posterior: the posterior's density there
// over the prior's. The Gaussian is not cut at the prior's edges.
func (p Precision) SavageDickey(dx, dy, priorArea float64) float64 {
	return math.Log(priorArea*p.Merit()/(2*math.Pi)) - p.Chi2(dx, dy)/2
}

// Gaussian approximates the likelihood about its best fit in the prior's box.
// It returns the centre, which is outside the box if an edge holds the fit, and
// the precision of the first two parameters.
func Gaussian(m *Model) (Vector, Precision, error) {
	f := newFitter(m)
	best := f.best()
	if math.IsInf(best.chi2, 1) {
		return Vector{}, Precision{}, errNoLikelihood
	}
	fisher := Fisher(Jacobian(m, f.physical(&best.u)))
	precision, err := Marginalise(&fisher, f.dim)

	all := set(1<<f.dim - 1)
	gradient := f.lineariseAt(&best, all)
	for i := range f.dim {
		best.precision[i][i] -= 1 - 1e-6 // the cube's width is no part of the likelihood
	}
	var chol factor
	chol.factorise(&best.precision, all)
	step := chol.solve(&gradient)
	floats.Sub(best.u[:], step[:])
	return f.physical(&best.u), precision, err
}
