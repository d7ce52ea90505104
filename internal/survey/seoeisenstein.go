package survey

import (
	"math"
	"sync"

	"gonum.org/v1/gonum/integrate/quad"

	"weft/internal/cosmo"
)

// clustering is what the errors of Seo & Eisenstein (2007) depend on.
type clustering struct {
	// np is n P(k = 0.2 h/Mpc, μ) as a polynomial in μ². Each tracer adds
	// 2710 n σ8(z)² (b + f μ²)².
	np [3]float64

	across, along float64 // Σ⊥² and Σ∥², the smearing of the peak, in (Mpc/h)²
	redshift      float64 // Σz², from redshift errors
}

// powerAtPivot is P(k = 0.2 h/Mpc) for σ8 = 1, in (Mpc/h)³.
const powerAtPivot = 2710

func (c *clustering) npAt(mu2 float64) float64 { return c.np[0] + mu2*(c.np[1]+mu2*c.np[2]) }

// information is the Fisher matrix of (ln D_M/r_d, ln D_H/r_d) in one bin.
type information struct{ dd, dh, hh float64 }

// The sum over wavenumbers takes the centres of equal steps up to 0.5 h/Mpc.
const (
	waveCount = 50
	waveStep  = 0.01
)

// The sum is tabulated against u = 1/(1 + 2 nP) and v = Σ²/(Σ² + smearScale), in
// which it is smooth. Interpolation is good to 3e-4, and fifty times faster.
const (
	sumCells   = 128
	smearScale = 60
	mostSmear  = 0.9 // the largest v in the table
)

type wave struct{ k2, weight, shape float64 }

type direction struct{ mu2, weight float64 }

// acoustics holds what the errors of every survey share.
type acoustics struct {
	waves          [waveCount]wave
	few, many      []direction
	table          [sumCells + 2][sumCells + 2]float64 // the sum over (nP u)², by v and u
	reconstruction func(nP float64) float64
}

var sharedAcoustics = sync.OnceValue(func() *acoustics {
	a := &acoustics{few: directions(6), many: directions(48)}
	// The method was calibrated on this cosmology.
	const h = 0.73
	spectrum := cosmo.Cosmology{OmegaM: 0.24, OmegaB: 0.0223 / (h * h), H: h, Sigma8: 1, NS: 0.95, W0: -1}.Spectrum()
	shape := func(k float64) float64 { return spectrum.P(k) / spectrum.P(0.2) }
	for i := range a.waves {
		k := (float64(i) + 0.5) * waveStep
		a.waves[i] = wave{k * k, k * k * math.Exp(-2*math.Pow(8.38*k, 1.4)), shape(k)}
	}
	for i := range a.table {
		v := mostSmear * float64(i) / sumCells
		for _, w := range a.waves {
			damped := w.weight * math.Exp(-w.k2*smearScale*v/(1-v))
			for j := range a.table[i] {
				u := float64(j) / sumCells
				noisy := w.shape*(1-u)/2 + u
				a.table[i][j] += damped / (noisy * noisy)
			}
		}
	}
	// Font-Ribera et al. (2014) give the factor on both Σ against nP(k = 0.14, μ = 0.6)/0.1734.
	factor := newCurve([]float64{0.2, 0.3, 0.5, 1, 2, 3, 6, 10}, []float64{1, 0.9, 0.8, 0.7, 0.6, 0.55, 0.52, 0.5})
	scale := shape(0.14) / 0.1734
	a.reconstruction = func(nP float64) float64 { return factor.Predict(scale * nP) }
	return a
})

// directions is a Gauss–Legendre rule on 0 < μ < 1 for even functions.
func directions(n int) (rule []direction) {
	mu, weights := make([]float64, 2*n), make([]float64, 2*n)
	quad.Legendre{}.FixedLocations(mu, weights, -1, 1)
	for i := range mu {
		if mu[i] > 0 {
			rule = append(rule, direction{mu[i] * mu[i], weights[i]})
		}
	}
	return rule
}

// reconstruct shrinks the smearing, the more the denser the galaxies are.
func (a *acoustics) reconstruct(c *clustering) {
	f := a.reconstruction(c.npAt(0.6 * 0.6))
	c.across *= f * f
	c.along *= f * f
}

// sum is S = Σ_k k² exp(−2 (8.38 k)^1.4 − k² smear) / (p(k) + exp(k² blur)/nP)².
func (a *acoustics) sum(nP, smear, blur float64) (s float64) {
	for _, w := range a.waves {
		signal := nP / (w.shape*nP + math.Exp(w.k2*blur))
		s += w.weight * math.Exp(-w.k2*smear) * signal * signal
	}
	return s
}

// information integrates over the directions in a volume, in (Mpc/h)³.
func (a *acoustics) information(c *clustering, volume float64) (f information) {
	rule := a.few
	if c.redshift > 100 { // only directions near μ = 0 are left
		rule = a.many
	}
	for _, d := range rule {
		nP, smear := c.npAt(d.mu2), c.across+d.mu2*(c.along-c.across)
		var s float64
		if y := smear / (smear + smearScale) * (sumCells / mostSmear); c.redshift == 0 && y <= sumCells && nP >= 0 {
			u := 1 / (1 + 2*nP)
			i, j := int(y), int(u*sumCells)
			dy, dx := y-float64(i), u*sumCells-float64(j)
			near, far := &a.table[i], &a.table[i+1]
			lo, hi := near[j]+dx*(near[j+1]-near[j]), far[j]+dx*(far[j+1]-far[j])
			s = (lo + dy*(hi-lo)) * (nP * u) * (nP * u)
		} else {
			s = a.sum(nP, smear, c.redshift*d.mu2)
		}
		s *= d.weight
		f.dd += s * (1 - d.mu2) * (1 - d.mu2)
		f.dh += s * (1 - d.mu2) * d.mu2
		f.hh += s * d.mu2 * d.mu2
	}
	// The authors' amplitude gives errors in per cent.
	scale := 1e4 * 0.05169 * 0.05169 / (8 * math.Pi * math.Pi) * waveStep * volume
	return information{scale * f.dd, scale * f.dh, scale * f.hh}
}

// errors returns those of D_M/r_d and H r_d in per cent, and their correlation.
func (f information) errors() (sigmaD, sigmaH, correlation float64) {
	correlation = f.dh / (math.Sqrt(f.dd) * math.Sqrt(f.hh))
	free := 1 - correlation*correlation
	return 100 / math.Sqrt(f.dd*free), 100 / math.Sqrt(f.hh*free), correlation
}

// data returns the bin as two measurements, whose values are still to be set.
func (f information) data(z float64) Data {
	root := math.Sqrt(f.hh)
	return Data{
		{z: z, quantity: transverse, white: []float64{math.Sqrt(f.dd - f.dh*f.dh/f.hh)}},
		{z: z, quantity: radial, white: []float64{f.dh / root, root}},
	}
}
