package evidence

import (
	"context"
	"errors"
	"math"
	"reflect"
	"slices"
	"testing"

	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"
	"pgregory.net/rapid"
)

// box is a model with the same range for each parameter.
func box(dim, curved int, lo, hi float64, residuals Residuals) *Model {
	m := &Model{Curved: curved, Size: dim, New: func() Residuals { return residuals }}
	for i := range dim {
		m.Parameters = append(m.Parameters, Parameter{string(rune('a' + i)), lo, hi})
	}
	return m
}

// banana is a thin curved valley. Shifts have unit Jacobian, so its integral is a Gaussian's.
func banana(width float64) (*Model, float64) {
	m := box(4, 2, -8, 8, func(r []float64, x *Vector) {
		r[0] = x[0] / 0.5
		r[1] = (x[1] - 0.5*x[0]*x[0]) / width
		r[2] = (x[2] - math.Sin(x[0]) - 0.3*x[1]) / width
		r[3] = (x[3] - 0.3*x[2]*x[2]) / 0.2
	})
	m.Start = Vector{1, 3, -2, 5}
	return m, math.Log(4 * math.Pi * math.Pi * 0.5 * width * width * 0.2 / math.Pow(16, 4))
}

func checkQuadrature(t rapid.TB, m *Model, want float64) Estimate {
	t.Helper()
	e, err := Quadrature(m, 1e-3)
	if err != nil || math.Abs(e.LnZ-want) > max(e.Error, 1e-9) || e.Error > 1.5e-3 {
		t.Fatalf("ln Z = %.6f ± %.2g (%v), want %.6f", e.LnZ, e.Error, err, want)
	}
	return e
}

func TestPattersonRulesAreExactToTheirDegree(t *testing.T) {
	for rule, degree := range []float64{4, 10, 22} {
		sum := 0.0
		for i, x := range pattersonNodes {
			sum += 2 * pattersonWeights[rule][i] * (math.Pow(x, degree) + 1)
		}
		if want := 2 + 2/(degree+1); math.Abs(sum-pattersonWeights[rule][0]-want) > 1e-14 {
			t.Errorf("rule %d gives %.16f, want %.16f", rule, sum-pattersonWeights[rule][0], want)
		}
	}
}

// The peak may lie inside the box, on its edge or beyond it.
func TestQuadratureOfCutGaussians(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		dim := rapid.IntRange(1, 3).Draw(t, "dim")
		var normals []distuv.Normal
		want := 0.0
		for range dim {
			sigma := math.Pow(10, rapid.Float64Range(-4, 0.5).Draw(t, "log sigma"))
			n := distuv.Normal{Mu: rapid.Float64Range(-6, 0.5/sigma).Draw(t, "sigmas inside") * sigma, Sigma: sigma}
			normals = append(normals, n)
			want += math.Log(math.Sqrt(2*math.Pi) * sigma * (n.CDF(2*n.Mu) - n.CDF(2*n.Mu-1)))
		}
		checkQuadrature(t, box(dim, rapid.IntRange(0, min(dim, 2)).Draw(t, "curved"), 0, 1, func(r []float64, x *Vector) {
			for i, n := range normals {
				r[i] = (x[i] - n.Mu) / n.Sigma
			}
		}), want)
	})
}

func TestQuadratureFollowsThinCurvedValleys(t *testing.T) {
	for _, width := range []float64{0.3, 0.01, 1e-4} {
		m, want := banana(width)
		e := checkQuadrature(t, m, want)
		if math.Abs(e.Mean[1]-0.125) > 2e-3 || math.Abs(e.Sigma[0]-0.5) > 2e-3 || m.Edges(&e) != nil {
			t.Errorf("width %g: mean %v, sigma %v, edges %v", width, e.Mean, e.Sigma, m.Edges(&e))
		}
	}
}

// A ridge that touches the box at one corner leaves a sliver far smaller than its Gaussian.
func TestQuadratureOfARidgeThroughACorner(t *testing.T) {
	const across = 1e-4
	m := box(2, 2, 0, 1, func(r []float64, x *Vector) { r[0], r[1] = (x[0]+x[1])/across, 0 })
	checkQuadrature(t, m, math.Log(across*across))
}

// halved is a Gaussian whose centre is the given number of σ beyond the line x + y = 0.
func halved(beyond float64) (*Model, float64) {
	const sigma = 0.1
	m := box(3, 2, -3, 2, func(r []float64, x *Vector) {
		r[0], r[1], r[2] = x[0]/sigma-beyond/math.Sqrt2, x[1]/sigma-beyond/math.Sqrt2, x[2]/sigma
	})
	m.NegativeSum = true
	return m, math.Log(math.Pow(2*math.Pi*sigma*sigma, 1.5) * distuv.UnitNormal.CDF(-beyond) / (17 * 5))
}

func TestQuadratureUnderACutPrior(t *testing.T) {
	for _, beyond := range []float64{0, 2, 8} {
		m, want := halved(beyond)
		e := checkQuadrature(t, m, want)
		if edges := m.Edges(&e); !slices.Equal(edges, []string{"a + b = 0"}) {
			t.Errorf("%g sigma beyond: edges %v", beyond, edges)
		}
	}
}

// steps has plateaus at χ² = 0 and 6, and no likelihood over 70% of the prior.
func steps() (*Model, float64) {
	return box(2, 0, 0, 1, func(r []float64, x *Vector) {
		switch {
		case x[0] > 0.3:
			r[0] = math.NaN()
		case x[1] < 0.1:
			r[0] = 0
		default:
			r[0] = math.Sqrt(6)
		}
	}), math.Log(0.03 + 0.27*math.Exp(-3))
}

// ring is too thin for rejection from one bound, so it takes slice sampling.
func ring() (*Model, float64) {
	const width = 1e-3
	return box(2, 0, -2, 2, func(r []float64, x *Vector) { r[0] = (math.Hypot(x[0], x[1]) - 1) / width }),
		math.Log(2 * math.Pi * math.Sqrt(2*math.Pi) * width / 16)
}

func TestNestedSamplingIsUnbiasedAndKnowsItsError(t *testing.T) {
	const seeds = 60
	for name, build := range map[string]func() (*Model, float64){
		"banana":   func() (*Model, float64) { return banana(0.1) },
		"cut":      func() (*Model, float64) { return halved(1) },
		"plateaus": steps,
		"ring":     ring,
	} {
		m, want := build()
		lnZ, reported := make([]float64, seeds), 0.0
		for seed := range lnZ {
			e, err := Sampler{Live: 250, Seed: [2]uint64{uint64(seed)}}.Run(t.Context(), m)
			if err != nil {
				t.Fatal(err)
			}
			lnZ[seed], reported = e.LnZ, reported+e.Error/seeds
		}
		mean, scatter := stat.MeanStdDev(lnZ, nil)
		if math.Abs(mean-want) > 3*scatter/math.Sqrt(seeds) || math.Abs(scatter/reported-1) > 0.3 {
			t.Errorf("%s: ln Z = %.3f with scatter %.3f and reported error %.3f, want %.3f", name, mean, scatter, reported, want)
		}
	}
}

func TestNestedSamplesArePosteriorDrawsOnAnyThreads(t *testing.T) {
	m, _ := banana(0.1)
	sampler := Sampler{Live: 4001, Seed: [2]uint64{7}, Threads: 1, Samples: true}
	one, err := sampler.Run(t.Context(), m)
	sampler.Threads = 3
	if three, _ := sampler.Run(t.Context(), m); err != nil || !reflect.DeepEqual(one, three) {
		t.Fatalf("one thread gives %v (%v), three give %v", one.LnZ, err, three.LnZ)
	}
	var first []float64
	for _, x := range one.Samples {
		first = append(first, x[0])
	}
	if mean, sigma := stat.MeanStdDev(first, nil); len(first) < 2000 || math.Abs(mean) > 0.04 || math.Abs(sigma-0.5) > 0.03 {
		t.Errorf("%d samples of %.3f ± %.3f, want 0 ± 0.5", len(first), mean, sigma)
	}
}

func TestFailuresAreErrors(t *testing.T) {
	nowhere := box(2, 0, 0, 1, func(r []float64, _ *Vector) { r[0] = math.Inf(1) })
	if _, err := (Sampler{Live: 100}).Run(t.Context(), nowhere); !errors.Is(err, errNoLikelihood) {
		t.Errorf("nested: %v", err)
	}
	if _, err := Quadrature(nowhere, 1e-3); !errors.Is(err, errNoLikelihood) {
		t.Errorf("quadrature: %v", err)
	}
	ridge := box(3, 2, -1, 1, func(r []float64, x *Vector) { r[0], r[1] = x[0]+2*x[1], x[2] })
	if _, _, err := Gaussian(ridge); !errors.Is(err, ErrSingular) {
		t.Errorf("Gaussian: %v", err)
	}
	stopped, stop := context.WithCancel(t.Context())
	stop()
	m, _ := banana(0.1)
	if _, err := (Sampler{Live: 100}).Run(stopped, m); !errors.Is(err, context.Canceled) {
		t.Errorf("cancelled: %v", err)
	}
}

// For a Gaussian well inside its prior the Savage–Dickey ratio is exact.
func TestSavageDickeyEqualsTheRatioOfEvidences(t *testing.T) {
	residuals := func(r []float64, x *Vector) {
		r[0], r[1], r[2] = 9*(x[0]-0.1)+4*x[2], 5*x[0]+7*(x[1]+0.2), 3*x[1]+11*x[2]
	}
	wide := box(3, 2, -3, 3, residuals)
	narrow := box(1, 0, -3, 3, func(r []float64, x *Vector) { residuals(r, &Vector{2: x[0]}) })
	narrow.Size = 3
	centre, precision, err := Gaussian(wide)
	z0, err0 := Quadrature(narrow, 1e-5)
	z1, err1 := Quadrature(wide, 1e-5)
	got := precision.SavageDickey(-centre[0], -centre[1], 36)
	if err := errors.Join(err, err0, err1); err != nil || math.Abs(got-(z0.LnZ-z1.LnZ)) > 2e-5 {
		t.Errorf("ln B = %.6f (%v), want %.6f", got, err, z0.LnZ-z1.LnZ)
	}
}
