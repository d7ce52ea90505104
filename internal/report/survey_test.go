package report

import (
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"
	"pgregory.net/rapid"

	"weft/internal/survey"
)

// gaussianFigures are those of a survey whose errors are (0.1, 0.5) over strength, uncorrelated.
func gaussianFigures(strength float64) *survey.Figures {
	w0, wa, lnB := 0.1/strength, 0.5/strength, 3+2*math.Log(strength)
	return &survey.Figures{
		SigmaW0: w0, SigmaWA: wa, Covariance: [2][2]float64{{w0 * w0, 0}, {0, wa * wa}}, DETF: 1 / (w0 * wa),
		LnB: lnB, LnBGaussian: lnB, Verdict: survey.Verdict(lnB), AreaFraction: new(0.2 / strength), InverseArea: new(strength),
	}
}

func syntheticSurvey(command string) *survey.Summary {
	return &survey.Summary{
		FormatVersion: survey.FormatVersion, Command: command, Method: survey.Quadrature, Threshold: -2.5,
		Prior:   survey.Prior{W0: [2]float64{-2, 0}, WA: [2]float64{-1, 3}, NegativeSum: true},
		Earlier: gaussianFigures(0.5), Settings: "name = '" + scriptName + "'",
	}
}

func syntheticOptimum() *survey.Summary {
	s := syntheticSurvey("optimize")
	s.Plan = &survey.Plan{Time: 1500, Low: survey.Strategy{Share: 1, Area: 6000, Exposure: 15, ZMin: 0.1, ZMax: 1.6, Repeats: 1}}
	s.Figures = gaussianFigures(1)
	s.Bins = []survey.Bin{{MegaBin: "low", ZMin: 0.1, ZMax: 1.6, SigmaD: 1, SigmaH: 2, NP: 1}}
	s.Map = &survey.Map{W0: floats.Span(make([]float64, 5), -2, 0), WA: floats.Span(make([]float64, 5), -1, 3)}
	for _, w0 := range s.Map.W0 {
		s.Map.LnB = append(s.Map.LnB, column(s.Map.WA, func(wa *float64) float64 { return 3 - 50*(w0+1)*(w0+1) - 2*(*wa)*(*wa) }))
	}
	s.Optimum = &survey.Optimum{
		Figure: "detf", Finalists: []survey.Finalist{{Plan: *s.Plan, Fast: 20, Figures: *s.Figures}},
		Ranges: []survey.Range{{Name: "low.area", Unit: shellName, Best: 6000, Lo: 5000, Hi: 6000}},
		Chains: [][]survey.Step{{{Step: 1, Figure: 9, Plan: *s.Plan}, {Step: 2, Figure: 20, Plan: *s.Plan}}},
	}
	return s
}

// syntheticScan peaks at (2, 20), and has one impossible survey.
func syntheticScan() *survey.Summary {
	s := syntheticSurvey("scan")
	s.Scan = &survey.Scan{Axes: []survey.Axis{{Name: markupName, Values: []float64{3, 1, 2}}, {Name: "time", Unit: "h", Values: []float64{10, 20}}}}
	for _, x := range s.Scan.Axes[0].Values {
		for _, time := range s.Scan.Axes[1].Values {
			s.Scan.Rows = append(s.Scan.Rows, survey.ScanRow{Values: []float64{x, time}, Figures: gaussianFigures(time / 10 / (1 + math.Abs(x-2)))})
		}
	}
	s.Scan.Rows[0].Figures, s.Scan.Rows[0].Problem = nil, shellName
	return s
}

func surveyFolder(t *testing.T, s *survey.Summary) string {
	t.Helper()
	dir := t.TempDir()
	writeSummary(t, dir, s)
	return dir
}

func checkSurveyReport(t *testing.T, s *survey.Summary, sentences, figures []string) string {
	t.Helper()
	dir := surveyFolder(t, s)
	path, err := Write(dir)
	must(t, err)
	page := string(readFile(t, path))
	for _, want := range sentences {
		if !strings.Contains(page, want) {
			t.Errorf("the page lacks %q", want)
		}
	}
	for _, name := range figures {
		readPNG(t, dir, figuresDir, name+".png")
		readFile(t, dir, figuresDir, name+".pdf")
	}
	return dir
}

func TestOptimumReport(t *testing.T) {
	dir := checkSurveyReport(t, syntheticOptimum(), []string{
		"The best survey for measuring w₀ and wₐ covers 6000 deg² at z = 0.10 to 1.60, in 15.0-minute exposures.",
		"DETF = 20.0, against 5.00 without it", "moderate evidence for ΛCDM", "ruled out over 80.0% of the prior, against 60.0%",
	}, []string{"bayes", "ellipses", "bins", "chain", "variables"})

	// ln B = 3 − χ²/2. The panel's top is a fixed way below the picture's.
	img := readPNG(t, dir, figuresDir, "bayes.png")
	panel := planeGrid(nil).panel
	cell := rectangle(leftMargin, bayesFigure(syntheticOptimum()).height-titleHeight-panel.Y, panel.X, panel.Y)
	for band, at := range map[int][2]float64{0: {-1.5, 0}, 1: {-1.36, 0}, 2: {-1.31, 0}, 3: {-0.75, 0}, 4: {-1, 0.8}, 5: {-1, 0.3}, 7: {-0.2, 2}} {
		if got := colourAt(img, cell, (at[0]+2)/2, (at[1]+1)/4); got != jeffreysColours[band] {
			t.Errorf("%v has the colour %v, want that of band %d", at, got, band)
		}
	}
}

func TestScanReport(t *testing.T) {
	s := syntheticScan()
	checkSurveyReport(t, s, []string{"5%b = 2, time = 20 h: DETF = 80.0, against 5.00 without it.", "× 16.00", "Some surveys have no figures."},
		[]string{"scan1", "scan2", "merits", "ellipses"})
	x, y := profile(s.Scan.Rows, 0, merits[2].value)
	if !slices.Equal(x, []float64{1, 2, 3}) || !slices.Equal(y, []float64{1, 2, 1}) {
		t.Errorf("the best 1/area at %v is %v", x, y)
	}
}

func TestEllipseHasConstantChiSquared(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		a, b := rapid.Float64Range(0.01, 3).Draw(t, "sigma w0"), rapid.Float64Range(0.01, 3).Draw(t, "sigma wa")
		r := rapid.Float64Range(-0.99, 0.99).Draw(t, "correlation")
		w0, wa := ellipse([2][2]float64{{a * a, r * a * b}, {r * a * b, b * b}}, 0.683)
		for i := range w0 {
			x, y := (w0[i]+1)/a, wa[i]/b
			if chi2 := (x*x - 2*r*x*y + y*y) / (1 - r*r); math.Abs(chi2-2.30) > 0.005 {
				t.Fatalf("χ² = %g, want 2.30", chi2)
			}
		}
	})
}

func TestResultsFindsTheJobsOfASurvey(t *testing.T) {
	dir := t.TempDir()
	if got := Results(dir); !slices.Equal(got, []string{dir}) {
		t.Errorf("an empty folder gives %v", got)
	}
	for _, name := range []string{"scan", "forecast"} {
		must(t, os.Mkdir(filepath.Join(dir, name), 0o700))
	}
	writeSummary(t, filepath.Join(dir, "scan"), syntheticScan())
	if got := Results(dir); !slices.Equal(got, []string{filepath.Join(dir, "scan")}) {
		t.Errorf("got %v", got)
	}
}
