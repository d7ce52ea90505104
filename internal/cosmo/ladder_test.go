package cosmo

import (
	"math"
	"testing"

	"gonum.org/v1/gonum/integrate/quad"
	"pgregory.net/rapid"
)

func plainE(b Background, a float64) float64 {
	dark := math.Pow(a, -3*(1+b.W0+b.WA)) * math.Exp(-3*b.WA*(1-a))
	return math.Sqrt(b.OmegaR/math.Pow(a, 4) + b.OmegaM/(a*a*a) + b.OmegaK/(a*a) + (1-b.OmegaM-b.OmegaK-b.OmegaR)*dark)
}

func TestLadderAndHorizonMatchPlainIntegrals(t *testing.T) {
	redshifts := []float64{2.33, 0.01, 0.51, 0.51, 4.9, Recombination}
	ladder, horizon := NewLadder(redshifts), NewHorizon() // reused, so that stale values would show
	rapid.Check(t, func(t *rapid.T) {
		draw := func(name string, lo, hi float64) float64 { return rapid.Float64Range(lo, hi).Draw(t, name) }
		matter, baryons := draw("matter", 0.1, 0.2), draw("baryons", 0.02, 0.025)
		b := Background{W0: draw("w0", -2, -0.33), WA: draw("wa", -1.33, 1.33), OmegaM: draw("m", 0.2, 0.6), OmegaK: draw("k", -0.05, 0.05)}
		b.OmegaR = RadiationDensity * b.OmegaM / matter
		transverse := func(z float64) float64 {
			chi := quad.Fixed(func(x float64) float64 { return math.Exp(x) / plainE(b, math.Exp(-x)) }, 0, math.Log1p(z), 200, nil, 0)
			return chi * (1 + b.OmegaK*chi*chi/6*(1+b.OmegaK*chi*chi/20*(1+b.OmegaK*chi*chi/42*(1+b.OmegaK*chi*chi/72))))
		}
		ladder.Climb(&b)
		for i, z := range redshifts {
			near(t, "D_M", ladder.Transverse(i), transverse(z), 1e-5)
			near(t, "D_H", ladder.Radial(i), 1/plainE(b, 1/(1+z)), 1e-12)
		}
		got := horizon.At(&b, matter, baryons)
		near(t, "D_M(z*)", ladder.TransverseNear(5, got.ZStar), transverse(got.ZStar), 1e-5)
		sound := quad.Fixed(func(u float64) float64 {
			a, e := u*u, plainE(b, u*u)
			h := math.Sqrt(e*e*matter/b.OmegaM - neutrinoDensity/(a*a*a))
			return 2 * u * HubbleDistance / (a * a * h * math.Sqrt(3*(1+0.75*baryons/photonDensity*a)))
		}, 0, 1/math.Sqrt(1+got.ZStar), 200, nil, 0)
		tolerance := 1e-5
		if b.W0+b.WA > 0 { // dark energy matters early, and is no power of the integration variable
			tolerance = 1e-3
		}
		near(t, "r*", got.Star, sound, tolerance)
	})
}
