package evidence

import (
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

// maxTerms counts the monomials, up to the third degree, in all but one parameter.
const maxTerms = MaxDim * (MaxDim + 1) * (MaxDim + 2) / 6

// basis lists, for each z[j], the earlier monomials that it multiplies to give
// new ones. So those that u[j] depends on come first: 1, z0, z0², …, z1, z0 z1, ….
type basis [MaxDim][]int

func newBasis(degree int) (b basis) {
	degrees := []int{0}
	for j := range MaxDim - 1 {
		for k := 0; k < len(degrees); k++ {
			if degrees[k] < degree {
				b[j], degrees = append(b[j], k), append(degrees, degrees[k]+1)
			}
		}
	}
	return b
}

// bases are those of degree 3, 2 and 1.
var bases = [...]basis{newBasis(3), newBasis(2), newBasis(1)}

// size is the number of monomials that the last of dim parameters depends on.
func (b *basis) size(dim int) int {
	n := 1
	for _, parents := range b[:dim-1] {
		n += len(parents)
	}
	return n
}

// bound is a bent ellipsoid around the live points: the image of a ball under
//
//	u[j] = scale[j] y[j] + (a polynomial in u[0], …, u[j−1]).
//
// The map is triangular with a constant Jacobian, so a uniform draw from the
// ball is a uniform draw from the bound. The polynomials follow curved
// degeneracies that a plain ellipsoid would wrap in empty space. To keep their
// fit well conditioned, they are written in the uncorrelated coordinates z.
type bound struct {
	dim    int
	basis  *basis
	curve  [MaxDim][]float64
	scale  Vector
	radius float64

	mean   Vector
	whiten Matrix // z = whiten (u − mean); lower triangular

	terms [maxTerms]float64 // scratch: the monomials at one point
}

// white is z[j], which depends on u up to u[j].
func (b *bound) white(u *Vector, j int) (z float64) {
	for k := range j + 1 {
		z += b.whiten[j][k] * (u[k] - b.mean[k])
	}
	return z
}

// centre is the polynomial of u[j]. It is called for each j in turn.
func (b *bound) centre(u *Vector, j int) float64 {
	if j > 0 {
		z, added := b.white(u, j-1), b.terms[len(b.curve[j-1]):]
		for k, parent := range b.basis[j-1] {
			added[k] = b.terms[parent] * z
		}
	}
	return floats.Dot(b.curve[j], b.terms[:len(b.curve[j])])
}

// decorrelate sets mean and whiten.
func (b *bound) decorrelate(points []point) {
	for i := range points {
		floats.AddScaled(b.mean[:], 1/float64(len(points)), points[i].u[:])
	}
	var covariance Matrix
	for i := range points {
		u := &points[i].u
		for j := range b.dim {
			for k := range j + 1 {
				covariance[j][k] += (u[j] - b.mean[j]) * (u[k] - b.mean[k]) / float64(len(points))
			}
		}
	}
	var chol factor
	chol.factorise(&covariance, 1<<b.dim-1)
	for j := range b.dim {
		var unit Vector
		unit[j] = 1
		b.whiten[j] = chol.colour(unit)
	}
}

// enclose fits a bound to the points, by least squares for one parameter after
// another. It returns nil if they are too few or too degenerate.
func enclose(points []point, dim int) *bound {
	const pointsPerTerm = 10
	n := len(points)
	degree := slices.IndexFunc(bases[:], func(b basis) bool { return n >= pointsPerTerm*b.size(dim) })
	if degree < 0 {
		return nil
	}
	b := &bound{dim: dim, basis: &bases[degree], terms: [maxTerms]float64{1}}
	b.decorrelate(points)
	radii2, rest := make([]float64, n), make([]float64, n)
	columns := [][]float64{slices.Repeat([]float64{1}, n)} // of each term, over the points
	gram := mat.NewSymDense(b.basis.size(dim), nil)
	for j, known := 0, 0; j < dim; j++ {
		if j > 0 {
			for i := range points {
				rest[i] = b.white(&points[i].u, j-1)
			}
			for _, parent := range b.basis[j-1] {
				columns = append(columns, floats.MulTo(make([]float64, n), rest, columns[parent]))
			}
		}
		for ; known < len(columns); known++ {
			for k := range known + 1 {
				gram.SetSym(known, k, floats.Dot(columns[known], columns[k]))
			}
		}
		for i := range points {
			rest[i] = points[i].u[j]
		}
		if b.curve[j] = regress(rest, columns, gram.SliceSym(0, known)); b.curve[j] == nil {
			return nil
		}
		if b.scale[j] = math.Sqrt(floats.Dot(rest, rest) / float64(n)); !(b.scale[j] > 0) {
			return nil
		}
		floats.Mul(rest, rest)
		floats.AddScaled(radii2, 1/(b.scale[j]*b.scale[j]), rest)
	}
	// Whatever the bound misses of the true contour biases ln Z upwards. The
	// margin in volume grows as the points get fewer and the fit less sure.
	margin := 1.3 + 300/float64(n)
	b.radius = math.Sqrt(floats.Max(radii2)) * math.Pow(margin, 1/float64(dim))
	return b
}

// regress takes from values their best fit by the columns, and returns its coefficients.
func regress(values []float64, columns [][]float64, gram mat.Symmetric) []float64 {
	fit := mat.NewVecDense(len(columns), nil)
	for k, column := range columns {
		fit.SetVec(k, floats.Dot(column, values))
	}
	var chol mat.Cholesky
	if !chol.Factorize(gram) || chol.SolveVecTo(fit, fit) != nil {
		return nil
	}
	for k, column := range columns {
		floats.AddScaled(values, -fit.AtVec(k), column)
	}
	return fit.RawVector().Data
}

// place maps y to the cube. It stops at the first coordinate that is outside.
func (b *bound) place(y *Vector) (u Vector) {
	for j := range b.dim {
		if u[j] = b.centre(&u, j) + b.scale[j]*y[j]; u[j] < 0 || u[j] > 1 {
			break
		}
	}
	return u
}

// locate is the inverse of place.
func (b *bound) locate(u *Vector) (y Vector) {
	for j := range b.dim {
		y[j] = (u[j] - b.centre(u, j)) / b.scale[j]
	}
	return y
}

// inBall draws uniformly from the ball, as the first coordinates of a point on
// a sphere with two dimensions more.
func (b *bound) inBall(rng *rand.Rand) (y Vector) {
	square := 2 * rng.ExpFloat64()
	for j := range b.dim {
		y[j] = rng.NormFloat64()
		square += y[j] * y[j]
	}
	scale := b.radius / math.Sqrt(square)
	for j := range y {
		y[j] *= scale
	}
	return y
}
