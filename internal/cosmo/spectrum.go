package cosmo

import (
	"fmt"
	"math"

	"gonum.org/v1/gonum/integrate"
	"gonum.org/v1/gonum/interp"
)

// Spectrum is a linear matter power spectrum at a = 1.
type Spectrum struct {
	shape     func(k float64) float64
	amplitude float64
}

// Spectrum is the fit of Eisenstein & Hu (1998), with baryon wiggles, normalised to Sigma8.
func (c Cosmology) Spectrum() *Spectrum {
	return (&Spectrum{shape: c.eisensteinHu(), amplitude: 1}).Normalised(c.Sigma8)
}

// minTableRows is the fewest rows that can outline a spectrum.
const minTableRows = 4

// NewSpectrum interpolates a table of k (h/Mpc, increasing) and P ((Mpc/h)³) by a
// spline in the logarithms. Past either end it follows the shape of the SDSS
// model, joined to the last row: a slope taken from the table would run away if
// the table ended on a baryon wiggle.
func NewSpectrum(k, p []float64) (*Spectrum, error) {
	if len(k) != len(p) || len(k) < minTableRows {
		return nil, fmt.Errorf("a power spectrum needs at least %d pairs of k and P, but has %d k and %d P", minTableRows, len(k), len(p))
	}
	lnK, lnP := make([]float64, len(k)), make([]float64, len(k))
	for i := range k {
		lnK[i], lnP[i] = math.Log(k[i]), math.Log(p[i])
		if sum := lnK[i] + lnP[i]; math.IsNaN(sum) || math.IsInf(sum, 0) {
			return nil, fmt.Errorf("k and P must be positive and finite, but a row has k = %g and P = %g", k[i], p[i])
		}
		if i > 0 && lnK[i] <= lnK[i-1] {
			return nil, fmt.Errorf("k must increase, but %g follows %g", k[i], k[i-1])
		}
	}
	var spline interp.AkimaSpline
	if err := spline.Fit(lnK, lnP); err != nil {
		return nil, fmt.Errorf("interpolating the power spectrum: %w", err)
	}
	beyond, last := SDSS.eisensteinHu(), len(k)-1
	lo, hi := k[0], k[last]
	below, above := p[0]/beyond(lo), p[last]/beyond(hi)
	return &Spectrum{amplitude: 1, shape: func(k float64) float64 {
		switch {
		case k < lo:
			return below * beyond(k)
		case k > hi:
			return above * beyond(k)
		}
		return math.Exp(spline.Predict(math.Log(k)))
	}}, nil
}

// P is the power in (Mpc/h)³ at k in h/Mpc. It is zero at k = 0.
func (s *Spectrum) P(k float64) float64 {
	if k <= 0 {
		return 0
	}
	return s.amplitude * s.shape(k)
}

// Sigma8 is the rms of the density contrast in spheres of R = 8 Mpc/h:
// σ² = ∫ dln k k³ P(k) W²(kR) / 2π², with W(x) = 3 (sin x − x cos x)/x³.
func (s *Spectrum) Sigma8() float64 {
	const radius, kMin, kMax, points = 8, 1e-4, 100, 2049
	lnK, f := make([]float64, points), make([]float64, points)
	for i := range lnK {
		lnK[i] = math.Log(kMin) + math.Log(kMax/kMin)*float64(i)/(points-1)
		k := math.Exp(lnK[i])
		x := k * radius
		sin, cos := math.Sincos(x)
		w := 3 * (sin - x*cos) / (x * x * x)
		f[i] = k * k * k * s.P(k) * w * w
	}
	return math.Sqrt(integrate.Trapezoidal(lnK, f) / (2 * math.Pi * math.Pi))
}

// Normalised returns the spectrum of the same shape with the given σ8.
func (s *Spectrum) Normalised(sigma8 float64) *Spectrum {
	ratio := sigma8 / s.Sigma8()
	return &Spectrum{shape: s.shape, amplitude: s.amplitude * ratio * ratio}
}
