package survey

import (
	"errors"
	"math"
	"reflect"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/integrate/quad"
	"pgregory.net/rapid"

	"weft/internal/config"
	"weft/internal/cosmo"
	"weft/internal/evidence"
)

func within(t rapid.TB, what string, got, want, tolerance float64) {
	t.Helper()
	if !(math.Abs(got-want) <= tolerance) {
		t.Errorf("%s = %.7g, want %.7g within %.2g", what, got, want, tolerance)
	}
}

func figures(t *testing.T, o *Outlook, method string) *Figures {
	t.Helper()
	f, err := o.Figures(t.Context(), Methods{method, method}, 2, func() {})
	if err != nil {
		t.Fatal(err)
	}
	return f
}

func TestPlanckBestFit(t *testing.T) {
	s := config.SurveyPreset("wfmos")
	planck, err := PlanckData(s.Planck)
	if err != nil {
		t.Fatal(err)
	}
	space, values := physicalSpace(&s.Cosmology), make([]float64, 3)
	x := space.fiducial
	rd := cosmo.HubbleDistance * math.Sqrt(x[atOmegaM]/x[atMatter]) / space.predictor(planck).predict(values, &x)
	t.Logf("r_d = %.2f Mpc, R = %.4f, l_A = %.3f", rd, values[0], values[1])
	within(t, "r_d", rd, 147.1, 0.3)
	within(t, "R", values[0], s.Planck.Mean[0], s.Planck.Sigma[0])
	within(t, "l_A", values[1], s.Planck.Mean[1], s.Planck.Sigma[1])
}

// With no smearing and no shot noise the integrals over μ are 8/15, 2/15 and 1/5.
func TestErrorsInTheSampleVarianceLimit(t *testing.T) {
	d, h, r := sharedAcoustics().information(&clustering{np: [3]float64{1e6}}, 1e9).errors()
	within(t, "correlation", r, 1/math.Sqrt(6), 1e-9)
	within(t, "σ(H)/σ(D)", h/d, math.Sqrt(8./3), 1e-9)
	within(t, "σ(D), against the authors' program", d, 0.757, 0.015*0.757)
}

func TestTabulatedErrorsMatchTheSum(t *testing.T) {
	a := sharedAcoustics()
	rapid.Check(t, func(t *rapid.T) {
		np, beta := math.Pow(10, rapid.Float64Range(-3, 3).Draw(t, "log nP")), rapid.Float64Range(0, 1.2).Draw(t, "β")
		across := rapid.Float64Range(0, 100).Draw(t, "Σ⊥²")
		c := clustering{np: [3]float64{np, 2 * np * beta, np * beta * beta}, across: across, along: 3.5 * across}
		got := a.information(&c, 1e9)
		c.redshift = 1e-12 // too small to matter, but not in the table
		want := a.information(&c, 1e9)
		within(t, "F_DD", got.dd/want.dd, 1, 1e-3)
		within(t, "F_HH", got.hh/want.hh, 1, 1e-3)
	})
}

func TestSchechterMatchesItsIntegral(t *testing.T) {
	for _, alpha := range []float64{-1.9, -1.46, -1, -0.5} {
		for _, x := range []float64{0.01, 1, 12} {
			want := quad.Fixed(func(u float64) float64 { return math.Exp((alpha+1)*u - math.Exp(u)) }, math.Log(x), 5, 200, nil, 0)
			within(t, "galaxies", schechter(alpha)(x)/want, 1, 1e-5)
		}
	}
}

// The densities are worked out here from plain distances and the published functions.
func TestGalaxyDensities(t *testing.T) {
	_, o := preset(t, "sumire", func(s *config.Survey) {
		s.Instrument.Fibres, s.Instrument.FibreDiameter, s.Instrument.Mirror = 1e6, 1, 8
		s.Low.Share, s.Low.ZMin, s.Low.ZMax, s.Low.Exposure = 0.5, 0.775, 1.075, new(60.0)
		s.High.Share, s.High.ZMin, s.High.ZMax, s.High.Exposure = 0.5, 2.925, 3.075, new(60.0)
	})
	h := math.Sqrt(0.1430 / 0.3153)
	distance := func(z float64) float64 { return (1 + z) * cosmo.Cosmology{OmegaM: 0.3153, W0: -1}.Distance(z) / h }
	luminosity := 4 * math.Pi * math.Pow(distance(1)*3.0857e24, 2) * 5.5e-17 / 2 * 8.2 / 8 / 1.2
	low := math.Pow(10, -2.4) * math.Pow(2, -0.73) * schechter(-1.46)(luminosity/math.Pow(10, 41.1)/math.Pow(2, 2.33)) / (h * h * h)
	magnitude := 23.5 - 5*math.Log10(distance(3)*1e5) + 2.5*math.Log10(4)
	high := 5.04e-3 * schechter(-1.78)(math.Pow(10, -0.4*(magnitude+20.86)))
	bins := o.Bins()
	for i, want := range []float64{low, low, high} {
		within(t, "density", bins[i].Density/want, 1, 3e-3)
	}
	within(t, "Lyman-break bias", bins[2].Bias, 1.58*4-0.01*16, 1e-9)
}

func TestFibresCapTheGalaxies(t *testing.T) {
	_, o := preset(t, "sumire", func(s *config.Survey) { s.Low.Exposure, s.Low.Repeats = new(300.0), 2 })
	galaxies := 0.0
	for _, b := range o.Bins() {
		galaxies += b.Density * b.Volume * 1e9
	}
	within(t, "galaxies a pointing", galaxies/(1500*60./310), 3000, 1e-6)
}

// The figures are those of an independent NumPy prototype, to about 1%.
func TestReferenceSurvey(t *testing.T) {
	m, o := preset(t, "sumire", func(s *config.Survey) {
		s.Time, s.Low.Area, s.Low.ZMin = 471.6, new(2000.0), 0.6
	})
	within(t, "exposure", o.Plan.Low.Exposure, 15, 0.01)
	o.patches[0].density = func(*truth) float64 { return 6e-4 }
	for i, f := range []*Figures{figures(t, m.Earlier(), SavageDickey), figures(t, o, SavageDickey)} {
		t.Logf("DETF %.2f, ln B %.3f, area %.1f%%", f.DETF, f.LnB, 100**f.AreaFraction)
		within(t, "DETF", f.DETF, []float64{14.7, 18.9}[i], 0.2)
		within(t, "ln B", f.LnB, []float64{2.34, 2.59}[i], 0.01)
		within(t, "area", *f.AreaFraction, []float64{0.27, 0.24}[i], 0.01)
	}
}

func TestFisherMatrixIsThatOfTheLikelihood(t *testing.T) {
	for _, change := range []func(*config.Survey){
		func(s *config.Survey) { s.Low.Share, s.High.Share, s.High.Exposure = 0.5, 0.5, new(90.0) },
		func(s *config.Survey) { s.Cosmology.Curvature, s.Instrument.Reconstruction = true, true },
		func(s *config.Survey) { s.Cosmology.Curvature, s.Earlier.Planck = true, false },
	} {
		m, o := preset(t, "wfmos", change)
		for _, truth := range []*truth{m.lcdm, m.grid[25](), m.grid[310]()} {
			got, err := o.precision(truth)
			centre, want, errWant := evidence.Gaussian(o.likelihood(truth))
			if err := errors.Join(err, errWant); err != nil {
				t.Fatal(err)
			}
			within(t, "DETF", got.Merit()/want.Merit(), 1, 1e-3)
			within(t, "best-fitting w0", centre[atW0], truth.x[atW0], 1e-6)
		}
	}
}

func TestQuadratureAgreesWithNestedSampling(t *testing.T) {
	_, o := preset(t, "sumire", func(s *config.Survey) { s.Bayes.Grid, s.Bayes.Live = 4, 1000 })
	for _, point := range []int{0, 6, 9, 11, 13, 15} { // corners, edges, and dark energy that dominates early
		exact, err := o.Point(t.Context(), point, Quadrature)
		sampled, errSampled := o.Point(t.Context(), point, Nested)
		if err := errors.Join(err, errSampled); err != nil {
			t.Fatal(err)
		}
		within(t, "ln B", sampled.LnB, exact.LnB, 3.5*sampled.Error+exact.Error)
	}
}

// A very strong survey is Gaussian, and its whole contour lies inside a few cells.
func TestStrongSurveyHasTheAreaOfAnEllipse(t *testing.T) {
	m, o := preset(t, "sumire", asItIs)
	o.patches[0].area *= 3000
	f := figures(t, o, SavageDickey)
	ellipse := 2 * math.Pi * (f.LnB + 2.5) / f.DETF
	within(t, "area", *f.AreaFraction*m.prior.Area()/ellipse, 1, 0.03)
	exact, err := o.factor(t.Context(), m.lcdm, m.method(Quadrature, 0, 1))
	if err != nil {
		t.Fatal(err)
	}
	within(t, "ln B", exact.LnB, f.LnB, 0.005)
}

func TestAreaMatchesACountOfPoints(t *testing.T) {
	_, coarse := preset(t, "sumire", asItIs)
	m, fine := preset(t, "sumire", func(s *config.Survey) { s.Bayes.Grid = 70 })
	points, err := fine.gaussianPoints(t.Context(), 2)
	if err != nil {
		t.Fatal(err)
	}
	inside := 0.0
	for i, p := range points {
		if weight := 1.0; p.LnB > -2.5 {
			if i%70 == 0 || i%70 == 69 {
				weight = 0.5
			}
			inside += weight / (69 * 69)
		}
	}
	within(t, "area", *figures(t, coarse, SavageDickey).AreaFraction, inside, 0.002)
	s := &Summary{Figures: figures(t, fine, SavageDickey), Map: m.newMap(SavageDickey, points)}
	within(t, "the surface at a point", s.Surface()(s.Map.W0[30], s.Map.WA[41]), s.Map.LnB[30][41], 1e-9)
}

func TestAreaNeedsQuadratureOnlyAlongTheContour(t *testing.T) {
	m, o := preset(t, "wfmos", func(s *config.Survey) { s.Bayes.Grid, s.Bayes.Tolerance = 8, 0.05 })
	points := make([]Factor, m.Points())
	if err := forEach(2, len(points), func(i int) (err error) {
		points[i], err = o.Point(t.Context(), i, Quadrature)
		return err
	}); err != nil {
		t.Fatal(err)
	}
	whole, err := o.Bayes(t.Context(), points, 1)
	if err != nil {
		t.Fatal(err)
	}
	within(t, "area", *figures(t, o, Quadrature).AreaFraction, *whole.Figures.AreaFraction, 1e-9)
}

// Its Fisher matrix is singular to rounding where dark energy dominates early.
func TestWeakSurveyHasAWholeMap(t *testing.T) {
	_, o := preset(t, "wfmos", func(s *config.Survey) { s.Low.ZMax, s.Low.Exposure = 0.4, new(120.0) })
	points, err := o.gaussianPoints(t.Context(), 2)
	if err != nil {
		t.Fatal(err)
	}
	if i := slices.IndexFunc(points, func(p Factor) bool { return !(p.LnB < 1) }); i >= 0 {
		t.Errorf("ln B = %g at point %d, though ΛCDM itself gives only 0.6", points[i].LnB, i)
	}
}

func TestFixedDensityIsThatOfLCDM(t *testing.T) {
	for mode, same := range map[string]bool{"fixed": true, "exact": false} {
		m, o := preset(t, "sumire", func(s *config.Survey) { s.Bayes.Density = mode })
		var density float64
		m.measure(o.patches, m.grid[0](), func(b *measurement) { density = b.density })
		if (density == o.Bins()[0].Density) != same {
			t.Errorf("%s: density %g, and %g under ΛCDM", mode, density, o.Bins()[0].Density)
		}
	}
}

func TestImpossibleSurveysNameTheCause(t *testing.T) {
	for cause, change := range map[string]func(*config.Survey){
		"need time = 2358 hours": func(s *config.Survey) { s.Low.Area = new(10000.0) },
		"max_exposure":           func(s *config.Survey) { s.Low.Area = new(100.0) },
		"max_area":               func(s *config.Survey) { s.Time = 1e5 },
		"less than one field":    func(s *config.Survey) { s.Time = 0.1 },
		"add up to 1.5":          func(s *config.Survey) { s.High.Share = 0.5 },
		"cover only 0.1 to 1.6":  func(s *config.Survey) { s.Low.ZMax = 1.8 },
		"must be below":          func(s *config.Survey) { s.Low.ZMin = 1.6 },
		"max_repeats":            func(s *config.Survey) { s.Low.Repeats = 11 },
	} {
		s := config.SurveyPreset("wfmos")
		change(&s)
		m, err := New(&s)
		if err == nil {
			_, err = m.Forecast(t.Context(), 1)
		}
		if !errors.Is(err, ErrImpossible) || !strings.Contains(err.Error(), cause) {
			t.Errorf("%s: got %v", cause, err)
		}
	}
	_, o := preset(t, "wfmos", func(s *config.Survey) { s.Earlier, s.Low.ZMax = config.Earlier{}, 0.25 })
	if err := o.Check(); !errors.Is(err, evidence.ErrSingular) {
		t.Errorf("one bin and nothing else: %v", err)
	}
}

func TestOptimiserBeatsAGridOnAnyThreads(t *testing.T) {
	m, _ := preset(t, "sumire", func(s *config.Survey) {
		s.Optimize.Figure, s.Optimize.Steps, s.Bayes.Grid = figureDETF, 4000, 4
	})
	one, _, err := m.Optimize(t.Context(), 1, func() {})
	if three, _, _ := m.Optimize(t.Context(), 3, func() {}); err != nil || !reflect.DeepEqual(one, three) {
		t.Fatalf("the result depends on the threads (%v)", err)
	}
	s := m.newSearch()
	detf := func(p Plan) float64 {
		d := m.Design()
		d.Plan, d.Low.Area, d.High.Area = p, 0, 0
		figure, _, _ := s.fast(t.Context(), d)
		return figure
	}
	for i := range 3 * 4 * 4 * 13 {
		share, exposure, zMin, zMax := 1-0.25*float64(i%3), 15*float64(1+i/3%4), 0.1*float64(1+i/12%4), 1.6-0.05*float64(i/48)
		p := Plan{1500, Strategy{share, 0, exposure, zMin, zMax, 1}, Strategy{1 - share, 0, 60, 2, 3, 1}}
		if detf(p) > one.Figures.DETF*(1+1e-4) {
			t.Fatalf("%+v has DETF %g, above the optimum's %g", p, detf(p), one.Figures.DETF)
		}
	}
	for _, r := range one.Optimum.Ranges {
		if p := *one.Plan; r.Name == "low.exposure" {
			p.Low.Exposure = r.Hi
			within(t, "DETF at the end of a range", detf(p)/one.Figures.DETF, 0.9, 1e-3)
			return
		}
	}
	t.Error("no range for low.exposure")
}

func TestVerdicts(t *testing.T) {
	for lnB, want := range map[float64]string{
		-0.99: "inconclusive", 1: "weak evidence for ΛCDM", 4.9: "moderate evidence for ΛCDM", -5: "strong evidence for evolving dark energy",
	} {
		if got := Verdict(lnB); got != want {
			t.Errorf("ln B = %g is %q", lnB, got)
		}
	}
}
