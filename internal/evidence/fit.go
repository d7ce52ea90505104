package evidence

import (
	"math"

	"gonum.org/v1/gonum/floats"
)

// peak is the best fit over some of the parameters, with the rest held.
type peak struct {
	u    Vector
	chi2 float64

	// precision is JᵀJ, plus 1 on the diagonal for the width of the cube. A
	// parameter pressed against an edge with slope g has the variance of an
	// exponential, and so gains g² too.
	precision Matrix
}

// fitter finds peaks by Gauss–Newton steps inside the cube.
type fitter struct {
	*cube
	base     []float64 // the residuals at the current point
	jacobian [MaxDim][]float64
}

func newFitter(m *Model) *fitter {
	f := &fitter{cube: newCube(m), base: make([]float64, m.Size)}
	for i := range f.dim {
		f.jacobian[i] = make([]float64, m.Size)
	}
	return f
}

// top is the upper limit of parameter i. The cut on the sum of the first two
// applies once the first is held.
func (f *fitter) top(i int, u *Vector, free set) float64 {
	if i == 1 && !free.has(0) {
		return f.ceiling(u[0])
	}
	return 1
}

func (f *fitter) clamp(u *Vector, free set) {
	for s := free; s != 0; s &= s - 1 {
		i := s.first()
		u[i] = max(0, min(u[i], f.top(i, u, free)))
	}
}

// best is the peak over all the parameters: the best of the fits from the
// model's own start and from points across the curved parameters.
func (f *fitter) best() peak {
	var start Vector
	for i := range f.dim {
		start[i] = (f.Start[i] - f.lo[i]) / f.width[i]
	}
	all := set(1<<f.dim - 1)
	best := f.fit(start, all, math.Inf(1))
	for corner := 0; corner < 1<<f.Curved && best.chi2 > 1; corner++ {
		for i := range f.dim {
			start[i] = 0.5
			if i < f.Curved {
				start[i] = 0.25 + 0.5*float64(corner>>i&1)
			}
		}
		if p := f.fit(start, all, math.Inf(1)); p.chi2 < best.chi2 {
			best = p
		}
	}
	return best
}

// fit minimises χ² over the free parameters, from u. It gives up early once χ²
// is clearly going to stay above hopeless.
func (f *fitter) fit(u Vector, free set, hopeless float64) peak {
	const (
		maxSteps = 200
		settled  = 0.05 // a fall in χ² too small to be worth another step
	)
	f.clamp(&u, free)
	p := peak{u: u, chi2: f.chi2(&u)}
	if math.IsInf(p.chi2, 1) {
		return p
	}
	var slope Vector
	for range maxSteps {
		copy(f.base, f.r)
		gradient := f.linearise(&p, free)
		step, loose := f.boxStep(&p, free, &gradient)
		slope = p.precision.timesPlus(&step, gradient)
		fall := -floats.Dot(step[:], gradient[:]) - floats.Dot(step[:], slope[:])
		if fall < settled {
			floats.Add(p.u[:], step[:])
			f.clamp(&p.u, free)
			p.chi2 -= fall
			break
		}
		if p.chi2-4*fall > hopeless || !f.advance(&p, free, loose, step) {
			break
		}
	}
	for i, g := range slope {
		p.precision[i][i] += g * g
	}
	return p
}

// linearise sets the Jacobian and the precision at p, and returns Jᵀr.
func (f *fitter) linearise(p *peak, free set) (gradient Vector) {
	const h = 1e-7
	p.precision = Matrix{}
	for s := free; s != 0; s &= s - 1 {
		i, u := s.first(), p.u
		u[i] += h
		f.chi2(&u)
		column := f.jacobian[i]
		for k, r := range f.r {
			column[k] = (r - f.base[k]) * (1 / h)
		}
		gradient[i] = floats.Dot(column, f.base)
		for t := free & (2<<i - 1); t != 0; t &= t - 1 {
			j := t.first()
			p.precision[i][j] = floats.Dot(column, f.jacobian[j])
			p.precision[j][i] = p.precision[i][j]
		}
		p.precision[i][i]++
	}
	return gradient
}

// lineariseAt is linearise for a point whose residuals are not at hand.
func (f *fitter) lineariseAt(p *peak, free set) Vector {
	f.chi2(&p.u)
	copy(f.base, f.r)
	return f.linearise(p, free)
}

// boxStep minimises the quadratic model inside the cube, by the active-set
// method. It also returns the parameters that no edge holds.
func (f *fitter) boxStep(p *peak, free set, gradient *Vector) (step Vector, loose set) {
	var chol factor
	var outward Vector // +1 at the upper edge, −1 at the lower
	loose = free
	slope := *gradient
	for range 4 * MaxDim {
		chol.factorise(&p.precision, loose)
		up := chol.solve(&slope)
		length, blocked := 1.0, -1
		for _, i := range chol.index[:chol.n] {
			room := p.u[i] + step[i]
			if up[i] < 0 {
				room = f.top(i, &p.u, free) - room
			}
			if room = max(room, 0); room < length*math.Abs(up[i]) {
				length, blocked = room/math.Abs(up[i]), i
			}
		}
		floats.AddScaled(step[:], -length, up[:])
		if blocked < 0 && loose == free {
			break
		}
		slope = p.precision.timesPlus(&step, *gradient)
		if blocked >= 0 {
			loose, outward[blocked] = loose.without(blocked), math.Copysign(1, -up[blocked])
			continue
		}
		held := free &^ loose
		for held != 0 && slope[held.first()]*outward[held.first()] <= 0 {
			held &= held - 1
		}
		if held == 0 {
			break
		}
		loose |= 1 << held.first()
	}
	return step, loose
}

// advance moves p along step, shortened until χ² falls. A straight step leaves
// a thin curved valley, so one that fails is first pulled back by the part of
// the residuals that the linear model did not foresee.
func (f *fitter) advance(p *peak, free, loose set, step Vector) bool {
	try := func(u *Vector) bool {
		f.clamp(u, free)
		chi2 := f.chi2(u)
		if chi2 >= p.chi2 {
			return false
		}
		p.u, p.chi2 = *u, chi2
		return true
	}
	for range 20 {
		u := p.u
		floats.Add(u[:], step[:])
		if try(&u) {
			return true
		}
		floats.Sub(f.r, f.base)
		for s := free; s != 0; s &= s - 1 {
			floats.AddScaled(f.r, -step[s.first()], f.jacobian[s.first()])
		}
		var chol factor
		var surprise Vector
		chol.factorise(&p.precision, loose)
		for _, i := range chol.index[:chol.n] {
			surprise[i] = floats.Dot(f.jacobian[i], f.r)
		}
		back := chol.solve(&surprise)
		floats.Sub(u[:], back[:])
		if try(&u) {
			return true
		}
		floats.Scale(0.4, step[:])
	}
	return false
}
