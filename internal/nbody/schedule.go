package nbody

import (
	"math"

	"gonum.org/v1/gonum/integrate/quad"

	"weft/internal/cosmo"
)

const (
	// StartScaleFactor is where 2LPT hands over to COLA: z = 69.
	StartScaleFactor = 1.0 / 70
	// nLPT makes a step exact for a residual momentum that goes as a^nLPT (Tassev et al. 2013).
	nLPT = -2.5
)

// update is one kick and one drift:
//
//	u ← keep·u + force·(∇φ + lpt[0]·Ψ1 + lpt[1]·Ψ2),  Ψ ← Ψ + drift·u.
//
// u is the whole of a particle's next drift, in Mpc/h, its 2LPT part included,
// so a step reads Ψ1 and Ψ2 once and not twice.
type update struct {
	keep, force, drift float32
	lpt                [2]float32
}

// leg says how u is made of the residual momentum p = a² dx/dt / H0:
// u = momentum·p + lpt[0]·Ψ1 + lpt[1]·Ψ2.
type leg struct {
	momentum float64
	lpt      [2]float64
}

// schedule returns the update that lays down 2LPT, then one for each step,
// then the half kick that leaves the peculiar velocity at a = 1 in u, in km/s.
//
// With Q = a³E, the residual obeys Q dx/da = p and
// Q dp/da = −(3/2) Ωm a [∇φ + D1 Ψ1 + (D2 − D1²) Ψ2].
func schedule(c cosmo.Cosmology, steps int) []update {
	growth := c.Growth()
	q := func(a float64) float64 { return a * a * a * c.E(a) }
	time := func(step float64) float64 {
		return 1 - (1-StartScaleFactor)*(1-min(max(step/float64(steps), 0), 1))
	}
	start := growth.At(StartScaleFactor)
	updates := []update{{force: 1, drift: 1, lpt: [2]float32{float32(start.D1), float32(start.D2)}}}
	var last leg
	for s := range steps + 1 {
		before, a, middle, end := time(float64(s)-0.5), time(float64(s)), time(float64(s)+0.5), time(float64(s)+1)
		now, then := growth.At(a), growth.At(end)
		next, drift := leg{100, [2]float64{100 * now.F1 * now.D1, 100 * now.F2 * now.D2}}, 0.0
		if s < steps {
			span := quad.Fixed(func(a float64) float64 { return math.Pow(a/middle, nLPT) / q(a) }, a, end, 64, nil, 0)
			next, drift = leg{span, [2]float64{then.D1 - now.D1, then.D2 - now.D2}}, 1
		}
		kick := -1.5 * c.OmegaM * a / q(a) * (math.Pow(middle, nLPT) - math.Pow(before, nLPT)) / (nLPT * math.Pow(a, nLPT-1))
		keep, force := 0.0, next.momentum*kick
		if s > 0 {
			keep = next.momentum / last.momentum
		}
		u := update{keep: float32(keep), force: float32(force), drift: float32(drift)}
		for order, pull := range [2]float64{now.D1, now.D2 - now.D1*now.D1} {
			u.lpt[order] = float32(pull + (next.lpt[order]-keep*last.lpt[order])/force)
		}
		updates, last = append(updates, u), next
	}
	return updates
}
