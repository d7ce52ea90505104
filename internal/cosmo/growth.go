package cosmo

import "math"

// Factors are the growth factors of Lagrangian perturbation theory at one time.
type Factors struct {
	D1 float64 // first order; 1 at a = 1
	F1 float64 // dln D1 / dln a
	D2 float64 // second order, in the same normalisation; close to −3/7 D1²
	F2 float64 // dln D2 / dln a
}

const (
	growthStart = -5 * math.Ln10 // ln a at which the integration starts
	growthSteps = 320
	growthStep  = -growthStart / growthSteps
)

// growthState is (ln D1, F1, D2/D1², (dD2/dln a)/D1²). In the matter era the
// last three are constant, so the integrator makes no error there.
type growthState [4]float64

// Growth is a model's growth history, good to about 1e-7.
type Growth struct {
	state, slope [growthSteps + 1]growthState // uniform in ln a
}

// growthTerms are the coefficients of the growth equations. With ′ = d/dln a,
//
//	D1″ + drag D1′ = source D1
//	D2″ + drag D2′ = source (D2 − D1²)
//
// where source = 3/2 Ωm(a) and drag = 2 + dln H/dln a.
type growthTerms struct{ source, drag float64 }

func (c Cosmology) growthTerms(lnA float64) growthTerms {
	a := math.Exp(lnA)
	matter := c.matterFraction(a, lnA)
	return growthTerms{source: 1.5 * matter, drag: 0.5 - 1.5*c.W(a)*(1-matter)}
}

func (t growthTerms) slope(y growthState) growthState {
	f, q, p := y[1], y[2], y[3]
	return growthState{f, t.source - f*(f+t.drag), p - 2*f*q, t.source*(q-1) - p*(t.drag+2*f)}
}

// growingMode is the power-law solution for constant coefficients, with D1 = a.
func (t growthTerms) growingMode(lnA float64) growthState {
	root := math.Sqrt(t.drag*t.drag + 4*t.source)
	f := (root - t.drag) / 2
	if t.drag > 0 {
		f = 2 * t.source / (root + t.drag) // the same root, without cancellation
	}
	q := -t.source / (t.source + 2*f*f)
	return growthState{lnA, f, q, 2 * f * q}
}

func (y growthState) plus(h float64, d growthState) growthState {
	return growthState{y[0] + h*d[0], y[1] + h*d[1], y[2] + h*d[2], y[3] + h*d[3]}
}

// Growth integrates the growth equations by fourth-order Runge–Kutta. It takes
// some tens of microseconds.
func (c Cosmology) Growth() *Growth {
	const h = growthStep
	g := new(Growth)
	first := c.growthTerms(growthStart)
	g.state[0] = first.growingMode(growthStart)
	g.slope[0] = first.slope(g.state[0])
	for i := range growthSteps {
		lnA := growthStart + float64(i)*h
		mid, end := c.growthTerms(lnA+h/2), c.growthTerms(lnA+h)
		y, k1 := g.state[i], g.slope[i]
		k2 := mid.slope(y.plus(h/2, k1))
		k3 := mid.slope(y.plus(h/2, k2))
		k4 := end.slope(y.plus(h, k3))
		g.state[i+1] = y.plus(h/6, k1).plus(h/3, k2).plus(h/3, k3).plus(h/6, k4)
		g.slope[i+1] = end.slope(g.state[i+1])
	}
	return g
}

// At gives the growth factors at a scale factor in (0, 1].
func (g *Growth) At(a float64) Factors {
	y := g.interpolate(a)
	d1 := math.Exp(y[0] - g.state[growthSteps][0])
	return Factors{D1: d1, F1: y[1], D2: y[2] * d1 * d1, F2: y[3] / y[2]}
}

// Unnormalised is the first-order growth factor that equals a in the matter era.
// Its ratio between two models that share their early amplitude is that of their σ8.
func (g *Growth) Unnormalised(a float64) float64 { return math.Exp(g.interpolate(a)[0]) }

func (g *Growth) interpolate(a float64) growthState {
	const h = growthStep
	x := (math.Log(a) - growthStart) / h
	if !(x > 0) { // before the table the growing mode is a power law
		y := g.state[0]
		y[0] += x * h * y[1]
		return y
	}
	i := int(min(x, growthSteps-1))
	var y growthState
	for j := range y {
		y[j] = hermite(x-float64(i), g.state[i][j], g.state[i+1][j], h*g.slope[i][j], h*g.slope[i+1][j])
	}
	return y
}
