package cosmo

import (
	"math"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/integrate/quad"
	"pgregory.net/rapid"
)

func near(t rapid.TB, what string, got, want, tolerance float64) {
	t.Helper()
	if !(math.Abs(got-want) <= tolerance*math.Abs(want)) {
		t.Errorf("%s = %.10g, want %.10g within %g", what, got, want, tolerance)
	}
}

func TestEinsteinDeSitter(t *testing.T) {
	c := Cosmology{OmegaM: 1, W0: -1}
	g, table := c.Growth(), c.Distances()
	for _, a := range []float64{1e-9, 1e-5, 0.0143, 0.37, 1} {
		f := g.At(a)
		near(t, "D1", f.D1, a, 1e-12)
		near(t, "F1", f.F1, 1, 1e-12)
		near(t, "D2", f.D2, -3./7*a*a, 1e-12)
		near(t, "F2", f.F2, 2, 1e-12)
		near(t, "E", c.E(a), math.Pow(a, -1.5), 1e-12)
		near(t, "distance", table.At(1/a-1), 2*HubbleDistance*(1-math.Sqrt(a)), 1e-12)
	}
}

// With a cosmological constant, D = 5/2 Ωm E ∫ da/(aE)³ (Heath 1977).
func TestGrowthMatchesHeathIntegral(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		c := Cosmology{OmegaM: rapid.Float64Range(0.1, 1).Draw(t, "omega_m"), W0: -1}
		a := rapid.Float64Range(1e-3, 1).Draw(t, "a")
		integral := quad.Fixed(func(u float64) float64 { return 2 * u / math.Pow(u*u*c.E(u*u), 3) }, 0, math.Sqrt(a), 60, nil, 0)
		near(t, "D", c.Growth().Unnormalised(a), 2.5*c.OmegaM*c.E(a)*integral, 3e-7)
	})
}

func TestRatesAreDerivativesAndTableMatchesIntegral(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		c := SDSS
		c.W0, c.WA = rapid.Float64Range(-2, -0.33).Draw(t, "w0"), rapid.Float64Range(-1.33, 1.33).Draw(t, "wa")
		a := rapid.Float64Range(0.01, 0.99).Draw(t, "a")
		const step = 1e-4
		g := c.Growth()
		before, now, after := g.At(a*math.Exp(-step)), g.At(a), g.At(a*math.Exp(step))
		near(t, "F1", now.F1, math.Log(after.D1/before.D1)/(2*step), 1e-4)
		near(t, "F2", now.F2, math.Log(after.D2/before.D2)/(2*step), 1e-4)
		z := 1/a - 1
		want := HubbleDistance * quad.Fixed(func(z float64) float64 { return 1 / c.E(1/(1+z)) }, 0, z, 300, nil, 0)
		near(t, "distance", c.Distances().At(z), want, 1e-7)
	})
}

func TestEveryValidModelIsFinite(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		c := SDSS
		c.OmegaM = rapid.Float64Range(0.01, 1).Draw(t, "omega_m")
		c.OmegaB = c.OmegaM * rapid.Float64Range(0, 1).Draw(t, "baryon fraction")
		c.W0, c.WA = rapid.Float64Range(-5, 2).Draw(t, "w0"), rapid.Float64Range(-5, 5).Draw(t, "wa")
		f := c.Growth().At(0.5)
		if sum := f.D1 + f.F1 + f.D2 + f.F2 + c.Distance(1) + c.Spectrum().P(0.1); math.IsNaN(sum) || math.IsInf(sum, 0) {
			t.Fatalf("%+v gives %+v", c, f)
		}
	})
}

func TestValidateNamesTheParameter(t *testing.T) {
	if err := SDSS.Validate(); err != nil {
		t.Fatal(err)
	}
	for name, spoil := range map[string]func(*Cosmology){
		"h (":     func(c *Cosmology) { c.H = 70 },
		"omega_b": func(c *Cosmology) { c.OmegaB = 0.3 },
		"wa":      func(c *Cosmology) { c.WA = math.NaN() },
	} {
		c := SDSS
		spoil(&c)
		if err := c.Validate(); err == nil || !strings.HasPrefix(err.Error(), name) {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

// CAMB gives these σ8 for one primordial amplitude.
func TestSharedEarlyAmplitude(t *testing.T) {
	near(t, "sigma8 at w = -0.9", SDSS.WithDarkEnergy(-0.9, 0).Sigma8, 0.781882, 2e-4)
	near(t, "sigma8 at w = -1.1", SDSS.WithDarkEnergy(-1.1, 0).Sigma8, 0.828056, 2e-4)
}

// White noise has σ² = P/V in a sphere of volume V.
func TestSigma8OfWhiteNoise(t *testing.T) {
	s, err := NewSpectrum([]float64{1e-5, 1e-2, 1, 1e3}, []float64{7, 7, 7, 7})
	if err != nil {
		t.Fatal(err)
	}
	near(t, "sigma8", s.Sigma8(), math.Sqrt(7/(4*math.Pi/3*512)), 1e-3)
	near(t, "normalised", s.Normalised(0.8).Sigma8(), 0.8, 1e-12)
}

func TestShortTableIsContinued(t *testing.T) {
	want := Cosmology{OmegaM: 0.315, OmegaB: 0.049, H: 0.674, Sigma8: 0.811, NS: 0.965, W0: -1}.Spectrum()
	k := floats.LogSpan(make([]float64, 300), 1e-3, 1)
	p := make([]float64, len(k))
	for i := range k {
		p[i] = want.P(k[i])
	}
	got, err := NewSpectrum(k, p)
	if err != nil {
		t.Fatal(err)
	}
	for k, tolerance := range map[float64]float64{1e-4: 0.02, 0.0777: 1e-4, 0.2: 1e-4, 3: 0.03} {
		near(t, "P", got.P(k), want.P(k), tolerance)
	}
	if got.P(0) != 0 {
		t.Errorf("P(0) = %g", got.P(0))
	}
}

func TestBadTablesAreRefused(t *testing.T) {
	for cause, table := range map[string][2][]float64{
		"at least": {{1, 2}, {1, 1}},
		"increase": {{1, 2, 2, 3}, {1, 1, 1, 1}},
		"positive": {{1, 2, 3, 4}, {1, 0, 1, 1}},
	} {
		if _, err := NewSpectrum(table[0], table[1]); err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("%s: got %v", cause, err)
		}
	}
}

func BenchmarkGrowth(b *testing.B) {
	for b.Loop() {
		SDSS.Growth()
	}
}

func BenchmarkDistance(b *testing.B) {
	for b.Loop() {
		SDSS.Distance(1)
	}
}
