// Package cosmo describes a flat universe of matter and dark energy with the
// equation of state w(a) = w0 + wa (1 − a): its expansion, distances, growth
// factors and linear power spectrum. Radiation is left out, as in N-body codes.
//
// Lengths are in Mpc/h and wavenumbers in h/Mpc. Every value is read-only once
// made, and so is safe to share between goroutines.
package cosmo

import (
	"fmt"
	"math"
)

// HubbleDistance is c/H0 in Mpc/h.
const HubbleDistance = 2997.92458

// Cosmology holds the parameters of a flat model.
type Cosmology struct {
	OmegaM float64 `json:"omega_m"` // all matter today, over the critical density
	OmegaB float64 `json:"omega_b"` // the baryons' part of OmegaM
	H      float64 `json:"h"`       // H0 / (100 km/s/Mpc)
	Sigma8 float64 `json:"sigma8"`  // linear rms in spheres of 8 Mpc/h at a = 1
	NS     float64 `json:"n_s"`     // primordial spectral index
	W0     float64 `json:"w0"`
	WA     float64 `json:"wa"`
}

// SDSS is the ΛCDM model of the SDSS set-up.
var SDSS = Cosmology{OmegaM: 0.272, OmegaB: 0.045, H: 0.702, Sigma8: 0.807, NS: 0.961, W0: -1}

// Validate reports the first parameter that is out of range. The ranges are far
// wider than any measurement allows: they catch slips such as h = 70.
func (c Cosmology) Validate() error {
	for _, p := range []struct {
		name          string
		value, lo, hi float64
	}{
		{"omega_m", c.OmegaM, 0.01, 1},
		{"omega_b", c.OmegaB, 0, c.OmegaM},
		{"h (H0 over 100 km/s/Mpc)", c.H, 0.1, 2},
		{"sigma8", c.Sigma8, 1e-6, 5},
		{"n_s", c.NS, 0.1, 2},
		{"w0", c.W0, -5, 2},
		{"wa", c.WA, -5, 5},
	} {
		if !(p.value >= p.lo && p.value <= p.hi) { // written so that NaN fails
			return fmt.Errorf("%s is %g, but must lie between %g and %g", p.name, p.value, p.lo, p.hi)
		}
	}
	return nil
}

// W is the dark energy's equation of state at scale factor a.
func (c Cosmology) W(a float64) float64 { return c.W0 + c.WA*(1-a) }

// E is H(a)/H0.
func (c Cosmology) E(a float64) float64 {
	return math.Sqrt(c.OmegaM / (c.matterFraction(a, math.Log(a)) * a * a * a))
}

// OmegaMAt is matter's share of the total density at scale factor a.
func (c Cosmology) OmegaMAt(a float64) float64 { return c.matterFraction(a, math.Log(a)) }

// matterFraction is Ωm(a).
func (c Cosmology) matterFraction(a, lnA float64) float64 {
	ratio := a * a * a * darkEnergyDensity(c.W0, c.WA, a, lnA)
	return c.OmegaM / (c.OmegaM + (1-c.OmegaM)*ratio)
}

// WithDarkEnergy returns the model that has another equation of state and the
// same fluctuations in the matter era, so that its Sigma8 follows from its growth.
// There is a matter era only if w0 + wa < 0.
func (c Cosmology) WithDarkEnergy(w0, wa float64) Cosmology {
	other := c
	other.W0, other.WA = w0, wa
	other.Sigma8 *= other.Growth().Unnormalised(1) / c.Growth().Unnormalised(1)
	return other
}

// hermite is the cubic through y0 at t = 0 and y1 at t = 1 with slopes d0 and d1.
func hermite(t, y0, y1, d0, d1 float64) float64 {
	rise := y1 - y0
	return y0 + t*(d0+t*(3*rise-2*d0-d1+t*(d0+d1-2*rise)))
}
