package cosmo

import (
	"cmp"
	"math"
	"slices"
)

// Background is an expansion history that, unlike Cosmology's, may hold
// radiation and curvature. Dark energy makes up the rest.
type Background struct {
	W0, WA                 float64
	OmegaM, OmegaK, OmegaR float64
}

func (b *Background) omegaDE() float64 { return 1 - b.OmegaM - b.OmegaK - b.OmegaR }

// darkEnergyDensity is the dark energy's density at a, over today's.
func darkEnergyDensity(w0, wa, a, lnA float64) float64 {
	return math.Exp(-3 * ((1+w0+wa)*lnA + wa*(1-a)))
}

// Ladder gives distances to a fixed list of redshifts, for one background after
// another, to about 1e-6. A likelihood calls it millions of times, so the
// redshifts themselves are the nodes of the integral, and the exponentials are
// kept while w0 and wa stay the same. It serves one goroutine.
type Ladder struct {
	rungs  []rung
	index  []int // the rung of each redshift
	w0, wa float64
	omegaK float64
}

type rung struct {
	x, a, inverse float64    // ln(1+z), 1/(1+z) and 1+z
	weights       [3]float64 // of the step from the rung before
	dark          [3]float64 // a² ρ_DE/ρ_DE(1), and its first two derivatives in x

	rate, slope, chi float64 // dχ/dx = 1/(aE), its derivative, and χ
}

// NewLadder prepares for the given redshifts, which are not negative.
func NewLadder(redshifts []float64) *Ladder {
	l := &Ladder{rungs: []rung{{a: 1, inverse: 1}}, index: make([]int, len(redshifts)), w0: math.NaN()}
	order := make([]int, len(redshifts))
	for i := range order {
		order[i] = i
	}
	slices.SortFunc(order, func(i, j int) int { return cmp.Compare(redshifts[i], redshifts[j]) })
	for _, i := range order {
		for x, target := l.rungs[len(l.rungs)-1].x, math.Log1p(redshifts[i]); x < target; {
			// Steps may lengthen once the change from dark energy to matter is past.
			steps := math.Ceil((target - x) / min(0.9, max(0.2, 0.4*x)))
			h := (target - x) / steps
			if x += h; steps == 1 {
				x = target
			}
			l.rungs = append(l.rungs, rung{
				x: x, a: math.Exp(-x), inverse: math.Exp(x),
				weights: [3]float64{h / 2, h * h / 10, h * h * h / 120},
			})
		}
		l.index[i] = len(l.rungs) - 1
	}
	return l
}

// Climb integrates χ = ∫ dx/√g, with g = (aE)², by the sixth-order Hermite rule,
// which uses the integrand and two of its derivatives at both ends of a step.
func (l *Ladder) Climb(b *Background) {
	if b.W0 != l.w0 || b.WA != l.wa {
		l.w0, l.wa = b.W0, b.WA
		for i := range l.rungs {
			r := &l.rungs[i]
			density := r.a * r.a * darkEnergyDensity(b.W0, b.WA, r.a, -r.x)
			power := 1 + 3*(b.W0+b.WA*(1-r.a))
			r.dark = [3]float64{density, power * density, (power*power + 3*b.WA*r.a) * density}
		}
	}
	l.omegaK = b.OmegaK
	omegaM, omegaK, omegaR, omegaDE := b.OmegaM, b.OmegaK, b.OmegaR, b.omegaDE()
	var chi, rate, slope, bend float64
	for i := range l.rungs {
		r := &l.rungs[i]
		matter, radiation := omegaM*r.inverse, omegaR*r.inverse*r.inverse
		over := 1 / (radiation + matter + omegaK + omegaDE*r.dark[0])
		g1 := (2*radiation + matter + omegaDE*r.dark[1]) * over
		g2 := (4*radiation + matter + omegaDE*r.dark[2]) * over
		f := math.Sqrt(over)
		f1, f2 := -0.5*g1*f, (0.75*g1*g1-0.5*g2)*f
		chi += r.weights[0]*(rate+f) + r.weights[1]*(slope-f1) + r.weights[2]*(bend+f2)
		rate, slope, bend = f, f1, f2
		r.rate, r.slope, r.chi = f, f1, chi
	}
}

// Transverse is the comoving angular-diameter distance D_M of the ith redshift, in units of c/H0.
func (l *Ladder) Transverse(i int) float64 { return l.curve(l.rungs[l.index[i]].chi) }

// Radial is D_H = c/H at the ith redshift, in units of c/H0.
func (l *Ladder) Radial(i int) float64 {
	r := &l.rungs[l.index[i]]
	return r.a * r.rate
}

// TransverseNear is Transverse at a redshift z within a few per cent of the ith.
func (l *Ladder) TransverseNear(i int, z float64) float64 {
	r := &l.rungs[l.index[i]]
	dx := 2 * (1 + z - r.inverse) / (1 + z + r.inverse) // the logarithm of their ratio
	return l.curve(r.chi + dx*(r.rate+dx*r.slope/2))
}

func (l *Ladder) curve(chi float64) float64 {
	if l.omegaK == 0 {
		return chi
	}
	return curved(chi, l.omegaK)
}

func curved(chi, omegaK float64) float64 {
	k := math.Sqrt(math.Abs(omegaK))
	if omegaK > 0 {
		return math.Sinh(k*chi) / k
	}
	return math.Sin(k*chi) / k
}
