package survey

import (
	"math"

	"gonum.org/v1/gonum/interp"
	"gonum.org/v1/gonum/mathext"

	"weft/internal/config"
)

// A population is the galaxies that a mega-bin can target.
type population interface {
	redshifts() [2]float64
	shortestExposure() float64 // in minutes

	// observe gives a patch its tracers and its density.
	observe(p *patch, d *Design, s *Strategy) error
}

// newCurve interpolates linearly, and is constant beyond its ends. x increases.
func newCurve(x, y []float64) *interp.PiecewiseLinear {
	var curve interp.PiecewiseLinear
	_ = curve.Fit(x, y) // it returns no error
	return &curve
}

// schechter returns the function that counts, in units of φ*, the galaxies
// brighter than x L*. That is the incomplete gamma function Γ(α+1, x).
func schechter(alpha float64) func(x float64) float64 {
	s := alpha + 1
	if math.Abs(s) < 1e-6 {
		s = 1e-6
	}
	whole := math.Gamma(s + 1)
	return func(x float64) float64 {
		var upper float64
		if x < 1 { // the series of the lower function is then much the faster
			upper = 1 - mathext.GammaIncReg(s+1, x)
		} else {
			upper = mathext.GammaIncRegComp(s+1, x)
		}
		// Γ(s, x) = (Γ(s+1, x) − x^s e^−x)/s reaches down to s = −1.
		return max(0, (whole*upper-math.Exp(s*math.Log(x)-x))/s)
	}
}

// depth is how much fainter a sky-limited exposure reaches than a reference
// one. The signal grows as mirror² t, and the sky as mirror² fibre² t.
func (d *Design) depth(minutes, refMinutes, refMirror, refFibre float64) float64 {
	in := &d.instrument
	return in.Mirror / refMirror * refFibre / in.FibreDiameter * math.Sqrt(in.Throughput*minutes/refMinutes)
}

// limitedBy makes the patch's density uniform: that of the galaxies visible in its
// deepest bin, or as many as there are fibres for. visible takes the luminosity
// distance in Mpc and h, and returns h³/Mpc³.
func (p *patch) limitedBy(d *Design, s *Strategy, visible func(distance, h float64) float64) {
	first, last := &p.slices[0], &p.slices[len(p.slices)-1]
	most, deepest := d.targets(s), p.deepest
	p.density = func(t *truth) float64 {
		distance := (1 + deepest.z) * t.distance(&deepest) / t.h
		return min(visible(distance, t.h), most/t.volume(&first.lo, &last.hi))
	}
}

// targets is the most galaxies that the fibres can take in a square degree.
func (d *Design) targets(s *Strategy) float64 { return s.Repeats * d.fibres / d.fieldArea() }

// emitters are [OII] emitters above a limit in line flux.
type emitters struct{ *config.Emitters }

func (e emitters) redshifts() [2]float64     { return e.RedshiftRange }
func (e emitters) shortestExposure() float64 { return 0 }

func (e emitters) observe(p *patch, d *Design, s *Strategy) error {
	const centimetres = 3.0856775814913673e24 // in a Mpc
	z := p.deepest.z
	flux := 1e-17 * newCurve(e.Z, e.FluxLimit).Predict(z) * d.instrument.SignalToNoise / 8.5 / d.depth(s.Exposure, 15, 8.2, 1.2)
	faintest := 4 * math.Pi * centimetres * centimetres * flux / (math.Pow(10, e.LogLStar) * math.Pow(1+z, e.LStarPower))
	phi, brighter := math.Pow(10, e.LogPhiStar)*math.Pow(1+z, e.PhiStarPower), schechter(e.Alpha)
	p.limitedBy(d, s, func(distance, h float64) float64 {
		return phi / (h * h * h) * brighter(faintest*distance*distance)
	})
	p.fillWith(e.Bias)
	return nil
}

// lymanBreaks are Lyman-break galaxies above a limit in magnitude.
type lymanBreaks struct{ *config.LymanBreaks }

func (l lymanBreaks) redshifts() [2]float64     { return l.RedshiftRange }
func (l lymanBreaks) shortestExposure() float64 { return 0 }

func (l lymanBreaks) observe(p *patch, d *Design, s *Strategy) error {
	z := p.deepest.z
	at := func(values []float64) float64 { return newCurve(l.Z, values).Predict(z) }
	limit := l.Limit + 2.5*math.Log10(d.depth(s.Exposure, 60, 8, 1))
	// M = m − 5 log10(d_L/10 pc) + 2.5 log10(1+z), for a spectrum flat in frequency.
	faintest := 1e10 * math.Pow(10, -0.4*(limit-at(l.MStar))) / (1 + z)
	phi, brighter := at(l.PhiStar), schechter(at(l.Alpha))
	p.limitedBy(d, s, func(distance, _ float64) float64 { return phi * brighter(faintest*distance*distance) })

	a, b := l.BiasA[0]+l.BiasA[1]*(limit-25), l.BiasB[0]+l.BiasB[1]*(limit-25)
	tracers := make([]tracer, len(p.slices))
	for i := range p.slices {
		up := 1 + p.slices[i].mid.z
		tracers[i] = tracer{weight: 1, bias: up * (a + b*up)}
		if tracers[i].bias <= 0 {
			return impossible("the Lyman-break model gives no positive bias at magnitude %.1f", limit)
		}
		p.slices[i].tracers = tracers[i : i+1]
	}
	return nil
}
