package survey

import (
	"math"

	"weft/internal/cosmo"
	"weft/internal/evidence"
)

// truthCells is the number of steps in ln(1+z) of a truth's table. Linear
// interpolation in it is good to about 1e-4.
const truthCells = 128

// truth is one true model, with all that a forecast needs of it tabulated, so
// that trying another survey costs no integral.
type truth struct {
	x     evidence.Vector
	h     float64
	nodes [truthCells + 2]epoch

	earlier Data            // Planck and the earlier surveys, as they would be under this truth
	fisher  evidence.Matrix // of earlier
}

// epoch is the true model at one redshift.
type epoch struct {
	reach        float64 // comoving distance over ln(1+z), in Mpc/h
	hubble       float64 // c/H, in Mpc/h
	growth, rate float64 // D, which is 1 today, and f

	// The derivatives of ln D_M/r_d and ln D_H/r_d with the parameters.
	across, along evidence.Vector
}

// place is a redshift's position in the tables of all truths.
type place struct {
	z, lnZ float64 // z and ln(1+z)
	cell   int
	part   float64
}

func (m *Model) place(z float64) place {
	x := math.Log1p(z)
	cell, part := math.Modf(x / m.step)
	return place{z, x, int(cell), part}
}

// distance is the comoving distance, in Mpc/h.
func (t *truth) distance(p *place) float64 {
	a, b := t.nodes[p.cell].reach, t.nodes[p.cell+1].reach
	return p.lnZ * (a + p.part*(b-a))
}

func (t *truth) at(e *epoch, p *place) {
	a, b, s := &t.nodes[p.cell], &t.nodes[p.cell+1], p.part
	e.hubble = a.hubble + s*(b.hubble-a.hubble)
	e.growth = a.growth + s*(b.growth-a.growth)
	e.rate = a.rate + s*(b.rate-a.rate)
	for i := range e.across {
		e.across[i] = a.across[i] + s*(b.across[i]-a.across[i])
		e.along[i] = a.along[i] + s*(b.along[i]-a.along[i])
	}
}

// volume is the comoving volume of a square degree between two redshifts, in (Mpc/h)³.
func (t *truth) volume(lo, hi *place) float64 {
	const steradians = math.Pi / 180 * math.Pi / 180
	near, far := t.distance(lo), t.distance(hi)
	return steradians / 3 * (far*far*far - near*near*near)
}

// newTruth tabulates the model with the given dark energy.
func (m *Model) newTruth(w0, wa float64) *truth {
	t := &truth{x: m.space.fiducial}
	t.x[atW0], t.x[atWA] = w0, wa
	t.h = math.Sqrt(m.settings.Cosmology.OmegaMH2 / m.settings.Cosmology.OmegaM)

	// With unit errors, the residuals of distances are their fractional deviations.
	distances, unit := make(Data, 0, 2*len(t.nodes)), []float64{1}
	lnZ := func(i int) float64 { return max(float64(i)*m.step, 1e-6) }
	for i := range t.nodes {
		z := math.Expm1(lnZ(i))
		distances = append(distances, datum{z: z, quantity: transverse, white: unit}, datum{z: z, quantity: radial, white: unit})
	}
	values := make([]float64, len(distances))
	horizon := cosmo.HubbleDistance / m.space.predictor(distances).predict(values, &t.x) // r_d in Mpc/h
	for i, v := range values {
		distances[i].value = v
	}
	slopes := evidence.Jacobian(m.space.evolving(distances, m.prior, t.x), t.x)
	growth := cosmo.Cosmology{OmegaM: t.x[atOmegaM], W0: w0, WA: wa}.Growth()
	for i := range t.nodes {
		factors := growth.At(math.Exp(-lnZ(i)))
		e := &t.nodes[i]
		*e = epoch{reach: horizon * values[2*i] / lnZ(i), hubble: horizon * values[2*i+1], growth: factors.D1, rate: factors.F1}
		for k, slope := range slopes {
			e.across[k], e.along[k] = slope[2*i], slope[2*i+1]
		}
	}

	t.earlier = m.space.centred(append(m.data(m.earlierPatches, t), m.measured...), &t.x)
	t.fisher = evidence.Fisher(evidence.Jacobian(m.space.evolving(t.earlier, m.prior, t.x), t.x))
	return t
}
