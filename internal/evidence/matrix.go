package evidence

import (
	"math"
	"math/bits"
)

// Matrix is a symmetric matrix over the parameters. Quadrature factorises tens
// of thousands of them for one evidence, so they are values that need no heap.
type Matrix [MaxDim]Vector

// set is a set of parameters, one bit each.
type set uint8

func (s set) has(i int) bool    { return s>>i&1 != 0 }
func (s set) without(i int) set { return s &^ (1 << i) }
func (s set) first() int        { return bits.TrailingZeros8(uint8(s)) }

// factor is the Cholesky factor L of some rows and columns of a matrix: L Lᵀ = A.
type factor struct {
	n     int
	index [MaxDim]int // the parameter of each row
	l     Matrix
}

// factorise needs a positive definite matrix. A pivot that rounding has eaten
// is raised to the size of that rounding.
func (f *factor) factorise(a *Matrix, rows set) {
	f.n = 0
	for s := rows; s != 0; s &= s - 1 {
		i, p := f.n, s.first()
		f.index[i] = p
		f.n++
		pivot := a[p][p]
		for j := range i {
			sum := a[p][f.index[j]]
			for k := range j {
				sum -= f.l[i][k] * f.l[j][k]
			}
			f.l[i][j] = sum / f.l[j][j]
			pivot -= f.l[i][j] * f.l[i][j]
		}
		f.l[i][i] = math.Sqrt(max(pivot, 1e-15*a[p][p]))
	}
}

// solve returns A⁻¹ b, which is zero outside the factor's rows.
func (f *factor) solve(b *Vector) Vector {
	var y Vector
	for i := range f.n {
		sum := b[f.index[i]]
		for k := range i {
			sum -= f.l[i][k] * y[k]
		}
		y[i] = sum / f.l[i][i]
	}
	return f.colour(y)
}

// colour returns L⁻ᵀ y, by parameter. It turns unit normals into draws whose precision is A.
func (f *factor) colour(y Vector) (x Vector) {
	for i := f.n - 1; i >= 0; i-- {
		for k := i + 1; k < f.n; k++ {
			y[i] -= f.l[k][i] * y[k]
		}
		y[i] /= f.l[i][i]
		x[f.index[i]] = y[i]
	}
	return x
}

// covariance returns one column of A⁻¹.
func (f *factor) covariance(parameter int) Vector {
	var unit Vector
	unit[parameter] = 1
	return f.solve(&unit)
}

// gaussianVolume is ∫ exp(−xᵀAx/2) dx.
func (f *factor) gaussianVolume() float64 {
	volume := 1.0
	for i := range f.n {
		volume *= math.Sqrt2 * math.SqrtPi / f.l[i][i]
	}
	return volume
}

// timesPlus returns a·x + b.
func (a *Matrix) timesPlus(x *Vector, b Vector) Vector {
	for j, v := range x {
		if v != 0 {
			for i := range b {
				b[i] += a[j][i] * v
			}
		}
	}
	return b
}
