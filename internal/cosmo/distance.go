package cosmo

import (
	"math"

	"gonum.org/v1/gonum/integrate/quad"
)

// Distances are integrals over u = √a, in which the integrand is constant in the
// matter era: χ = c/H0 ∫ 2 du / (u³ E) from u(z) to 1.

// legendreNodes and legendreWeights are a Gauss–Legendre rule on [0, 1].
var legendreNodes, legendreWeights = func() (x, w [24]float64) {
	quad.Legendre{}.FixedLocations(x[:], w[:], 0, 1)
	return x, w
}()

// distanceSlope is −dχ/du in Mpc/h.
func (c Cosmology) distanceSlope(u float64) float64 {
	return 2 * HubbleDistance * math.Sqrt(c.OmegaMAt(u*u)/c.OmegaM)
}

// Distance is the comoving distance to redshift z in Mpc/h. It takes about a
// microsecond; for a catalogue use Distances.
func (c Cosmology) Distance(z float64) float64 {
	width := 1 - 1/math.Sqrt(1+z)
	sum := 0.0
	for i, x := range legendreNodes {
		sum += legendreWeights[i] * c.distanceSlope(1-width*x)
	}
	return width * sum
}

const (
	distanceSteps = 512
	distanceStep  = 0.9 / distanceSteps // in 1 − u; the table ends at z = 99
)

// Distances is a table of comoving distance, good to about 1e-9.
type Distances struct {
	model           Cosmology
	distance, slope [distanceSteps + 1]float64 // the slope is per step
}

// Distances tabulates Distance.
func (c Cosmology) Distances() *Distances {
	d := &Distances{model: c}
	for i := range d.distance {
		u := 1 - float64(i)*distanceStep
		d.distance[i] = c.Distance(1/(u*u) - 1)
		d.slope[i] = c.distanceSlope(u) * distanceStep
	}
	return d
}

// At is the comoving distance to redshift z in Mpc/h; negative for a blueshift.
func (d *Distances) At(z float64) float64 {
	x := (1 - 1/math.Sqrt(1+z)) / distanceStep
	if !(x >= 0 && x < distanceSteps) {
		return d.model.Distance(z)
	}
	i := int(x)
	return hermite(x-float64(i), d.distance[i], d.distance[i+1], d.slope[i], d.slope[i+1])
}
