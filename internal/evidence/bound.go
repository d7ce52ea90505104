package evidence

import (
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

// maxTerms counts the monomials, up to the second degree, in all but one parameter.
const maxTerms = MaxDim * (MaxDim + 1) / 2

// bound is a bent ellipsoid around the live points: the image of a ball under
//
//	u[j] = scale[j] y[j] + (a quadratic in y[0], …, y[j−1]).
//
// The map is triangular with a constant Jacobian, so a uniform draw from the
// ball is a uniform draw from the bound. The quadratics follow curved
// degeneracies that a plain ellipsoid would wrap in empty space.
type bound struct {
	dim    int
	curve  [MaxDim][maxTerms]float64
	scale  Vector
	radius float64
}

// terms are 1, y0, y0², y1, y0 y1, y1², …: those that u[j] depends on come first.
type terms [maxTerms]float64

func termCount(j int) int { return (j + 1) * (j + 2) / 2 }

// extend adds the terms that hold y[j].
func (t *terms) extend(y *Vector, j int) {
	at := termCount(j)
	t[at] = y[j]
	for k := range j + 1 {
		t[at+1+k] = y[k] * y[j]
	}
}

func (b *bound) centre(t *terms, j int) (sum float64) {
	for k, c := range b.curve[j][:termCount(j)] {
		sum += c * t[k]
	}
	return sum
}

// enclose fits a bound to the points, by least squares for one parameter after
// another. It returns nil if they are too few or too degenerate.
func enclose(points []point, dim int) *bound {
	n := len(points)
	if n < 3*termCount(dim-1)+10 {
		return nil
	}
	b := &bound{dim: dim}
	ys := make([]Vector, n)
	columns := make([][]float64, 1, termCount(dim-1)) // of each term, over the points
	columns[0] = make([]float64, n)
	floats.AddConst(1, columns[0])
	gram := mat.NewSymDense(cap(columns), nil)
	gram.SetSym(0, 0, float64(n))
	for j := range dim {
		rest := make([]float64, n)
		for i := range points {
			rest[i] = points[i].u[j]
		}
		count := len(columns)
		right := mat.NewVecDense(count, nil)
		for k, column := range columns {
			right.SetVec(k, floats.Dot(column, rest))
		}
		var chol mat.Cholesky
		if !chol.Factorize(gram.SliceSym(0, count)) || chol.SolveVecTo(mat.NewVecDense(count, b.curve[j][:count]), right) != nil {
			return nil
		}
		for k, column := range columns {
			floats.AddScaled(rest, -b.curve[j][k], column)
		}
		if b.scale[j] = math.Sqrt(floats.Dot(rest, rest) / float64(n)); !(b.scale[j] > 0) {
			return nil
		}
		floats.Scale(1/b.scale[j], rest)
		for i, y := range rest {
			ys[i][j] = y
		}
		if j == dim-1 {
			break
		}
		columns = append(columns, rest)
		for k := range j + 1 {
			columns = append(columns, floats.MulTo(make([]float64, n), rest, columns[termCount(k)]))
		}
		for k := count; k < len(columns); k++ {
			for l := range k + 1 {
				gram.SetSym(k, l, floats.Dot(columns[k], columns[l]))
			}
		}
	}
	for i := range ys {
		b.radius = max(b.radius, floats.Dot(ys[i][:], ys[i][:]))
	}
	// Whatever the bound misses of the true contour biases ln Z upwards. The
	// margin in volume grows as the points get fewer and the fit less sure.
	margin := 1.5 + 300/float64(n)
	b.radius = math.Sqrt(b.radius) * math.Pow(margin, 1/float64(dim))
	return b
}

// place maps y to the cube.
func (b *bound) place(y *Vector) (u Vector) {
	t := terms{1}
	for j := range b.dim {
		u[j] = b.centre(&t, j) + b.scale[j]*y[j]
		if j < b.dim-1 {
			t.extend(y, j)
		}
	}
	return u
}

// locate is the inverse of place.
func (b *bound) locate(u *Vector) (y Vector) {
	t := terms{1}
	for j := range b.dim {
		y[j] = (u[j] - b.centre(&t, j)) / b.scale[j]
		if j < b.dim-1 {
			t.extend(&y, j)
		}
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
