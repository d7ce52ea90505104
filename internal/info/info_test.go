package info

import (
	"encoding/json"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/stat"
	"pgregory.net/rapid"
)

var twebPrior = PMF{0.14261, 0.59561, 0.24980, 0.01198}

func near(t *testing.T, what string, got *float64, want, tolerance float64) {
	t.Helper()
	if got == nil {
		t.Fatalf("%s is undefined, want %g", what, want)
	}
	if !(math.Abs(*got-want) <= tolerance) {
		t.Errorf("%s = %.9g, want %.9g ± %.2g", what, *got, want, tolerance)
	}
}

func planeOf(voxels int, pmf func(i int) PMF) (p Plane) {
	for i := range voxels {
		for t, v := range pmf(i) {
			p[t] = append(p[t], float32(v))
		}
	}
	return p
}

func uniformPlane(voxels int, pmf PMF) Plane { return planeOf(voxels, func(int) PMF { return pmf }) }

// frequencies returns the type frequencies of n draws from the T-web prior.
func frequencies(random *rand.Rand, n int) (p PMF) {
	for range n {
		p[draw(random)]++
	}
	for t := range p {
		p[t] /= float64(n)
	}
	return p
}

func draw(random *rand.Rand) uint8 {
	u := random.Float64()
	for t, q := range twebPrior {
		if u -= q; u < 0 {
			return uint8(t)
		}
	}
	return Types - 1
}

func summarise(t *testing.T, s Setup, plane func(x int) ([][]Plane, []uint8)) *Summary {
	t.Helper()
	m, totals := NewMapper(s), NewTotals(s)
	for x := range s.Grid {
		totals.Add(x, m.Plane(plane(x)))
	}
	summary, err := totals.Summary()
	if err != nil {
		t.Fatal(err)
	}
	if _, err := json.Marshal(summary); err != nil {
		t.Fatal(err)
	}
	return summary
}

func TestFastLogarithm(t *testing.T) {
	if xlog2x(0) != 0 || xlog2x(1) != 0 {
		t.Errorf("the ends give %g and %g", xlog2x(0), xlog2x(1))
	}
	rapid.Check(t, func(t *rapid.T) {
		x := rapid.Float64Range(1e-45, 1).Draw(t, "x")
		if got, want := xlog2x(x), x*math.Log2(x); math.Abs(got-want) > 1e-12 {
			t.Fatalf("got %g, want %g", got, want)
		}
	})
}

func TestMapsMatchGonum(t *testing.T) {
	const g = 7
	random := rand.New(rand.NewPCG(1, 2))
	var p [4]Plane
	for i := range p {
		p[i] = planeOf(g*g, func(int) PMF { return frequencies(random, 9) })
	}
	m := NewMapper(Setup{g, 1, []Classifier{{"a", twebPrior, 3, false}, {"b", twebPrior, 1, false}}})
	m.Plane([][]Plane{p[:3], p[3:]}, nil)
	for i := range g * g {
		var q [4][]float64
		mix := make([]float64, Types)
		for k := range q {
			for ty := range Types {
				q[k] = append(q[k], float64(p[k][ty][i]))
			}
		}
		for ty := range mix {
			mix[ty] = (q[0][ty] + q[1][ty] + q[2][ty]) / 3
		}
		check := func(what string, got float32, nats float64) { near(t, what, Finite(float64(got)), nats/math.Ln2, 3e-7) }
		check("entropy", m.Entropy[1][i], stat.Entropy(q[3]))
		check("KL", m.KL[0][i], stat.KullbackLeibler(q[0], twebPrior[:]))
		check("JS of a pair", m.JSPairs[0][i], stat.JensenShannon(q[0], q[3]))
		check("JS among models", m.JSModels[0][i], stat.Entropy(mix)-(stat.Entropy(q[0])+stat.Entropy(q[1])+stat.Entropy(q[2]))/3)
	}
}

func TestDecisions(t *testing.T) {
	even := PMF{0.25, 0.25, 0.25, 0.25}
	for _, c := range []struct {
		posterior, prior PMF
		alpha            float64
		want             uint8
	}{
		{PMF{0.1, 0.6, 0.25, 0.05}, twebPrior, 1, 3}, // the rare type that gained most, not the likeliest
		{PMF{0.1, 0.6, 0.25, 0.05}, twebPrior, 5, Undecided},
		{PMF{0, 0.5, 0.5, 0}, even, 2, 1},
		{PMF{0, 0.5, 0.5, 0}, even, 2.01, Undecided},
		{PMF{0.249, 0.249, 0.249, 0.249}, even, 1, 0},
		{PMF{0.2, 0.8, 0, 0}, PMF{0.5, 0.5, 0, 0}, 1, 1},
		{PMF{0.2, 0.7, 0, 0.1}, PMF{0.5, 0.5, 0, 0}, 9, 3},
	} {
		got := []uint8{9}
		if Decide(got, uniformPlane(1, c.posterior), c.prior, c.alpha); got[0] != c.want {
			t.Errorf("%+v: got %d", c, got[0])
		}
	}
}

func TestUtilitiesOfKnownMaps(t *testing.T) {
	const g = 6
	void, sheet, half := uniformPlane(g*g, PMF{1}), uniformPlane(g*g, PMF{0, 1}), uniformPlane(g*g, PMF{0.5, 0.5})
	setup := Setup{g, 1, []Classifier{{"origami", PMF{0.89459, 0.06727, 0.02249, 0.01565}, 2, false}, {"even", PMF{0.25, 0.25, 0.25, 0.25}, 3, false}}}
	s := summarise(t, setup, func(x int) ([][]Plane, []uint8) {
		if x < 2 {
			return [][]Plane{{void, sheet}, {sheet, sheet, sheet}}, slices.Repeat([]uint8{1}, g*g)
		}
		return [][]Plane{{void, void}, {half, half, half}}, make([]uint8, g*g)
	})
	origami, even := s.Classifiers["origami"], s.Classifiers["even"]
	near(t, "U1 of certain voids", origami.U1, -math.Log2(0.89459), 1e-7)
	near(t, "U2 of disjoint models", origami.U2, 1, 0)
	near(t, "JS of disjoint classifiers", even.JS["origami"], 1, 0)
	near(t, "U1", even.U1, 2, 0)
	near(t, "its error", even.U1Error, 0, 1e-12)
	near(t, "U1′", even.U1Prime, 1, 0)
	near(t, "U2 of equal models", even.U2, 0, 0)
	if even.U2Prime != nil || *s.Voxels != (Voxels{2 * g * g, 4 * g * g}) {
		t.Errorf("U2′ = %v, voxels %+v", even.U2Prime, s.Voxels)
	}
}

func TestUndefinedUtilities(t *testing.T) {
	p := uniformPlane(4, PMF{0.5, 0.5})
	s := summarise(t, Setup{2, 1, []Classifier{{"never", PMF{0.25, 0.75}, 1, false}, {"surprised", PMF{1}, 1, false}}},
		func(int) ([][]Plane, []uint8) { return [][]Plane{{p}, {p}}, nil })
	never := s.Classifiers["never"]
	near(t, "U1 with impossible types absent", never.U1, 1-math.Log2(3)/2, 1e-7)
	if never.U1Prime != nil || never.U2 != nil || s.Classifiers["surprised"].U1 != nil {
		t.Errorf("got %+v and %+v", never, s.Classifiers["surprised"])
	}
	if len(s.Notes) != 1 || !strings.HasPrefix(s.Notes[0], "surprised") {
		t.Errorf("notes: %q", s.Notes)
	}
	if _, err := NewTotals(Setup{Grid: 2}).Summary(); err == nil {
		t.Error("missing planes were accepted")
	}
}

// Over many independent maps, the jackknife error is the scatter of the utility.
func TestJackknifeMatchesScatter(t *testing.T) {
	const g, maps = 10, 200
	random := rand.New(rand.NewPCG(3, 4))
	mask := make([]uint8, g*g)
	for i := range 37 {
		mask[i] = 1
	}
	var u1, u1Error, prime, primeError []float64
	for range maps {
		c := summarise(t, Setup{g, 1, []Classifier{{"c", twebPrior, 1, false}}}, func(int) ([][]Plane, []uint8) {
			return [][]Plane{{planeOf(g*g, func(int) PMF { return frequencies(random, 8) })}}, mask
		}).Classifiers["c"]
		u1, u1Error = append(u1, *c.U1), append(u1Error, *c.U1Error)
		prime, primeError = append(prime, *c.U1Prime), append(primeError, *c.U1PrimeError)
	}
	tolerance := 3 / math.Sqrt(2*maps)
	near(t, "U1 error / scatter", Finite(stat.Mean(u1Error, nil)/stat.StdDev(u1, nil)), 1, tolerance)
	near(t, "U1′ error / scatter", Finite(stat.Mean(primeError, nil)/stat.StdDev(prime, nil)), 1, tolerance)
}

func TestU3OfThePapersTable6(t *testing.T) {
	for want, table := range map[float64]CountTable{
		0.0152075: {{19150, 18456}, {19290, 8370}, {63318, 42678}, {92745, 103150}},
		0.0101099: {{26358, 22436}, {27051, 15289}, {67515, 51402}, {73579, 83527}},
		0.0142937: {{82805, 55362}, {69583, 60775}, {29748, 36589}, {12367, 19928}},
	} {
		near(t, "U3", Finite(table.MutualInformation()), want, 5e-8)
	}
	var empty Utilities
	if empty.SetU3([]CountTable{NewCountTable(2)}); empty.U3 != nil || empty.U3Error != nil || empty.U3ErrorKind != "" {
		t.Errorf("an empty table gave %+v", empty)
	}
}

func TestU3ErrorMatchesScatter(t *testing.T) {
	const catalogues = 200
	random := rand.New(rand.NewPCG(5, 6))
	for kind, blocks := range map[string]int{OverGalaxies: 1, OverBlocks: 40} {
		var values, spreads []float64
		for range catalogues {
			tables := make([]CountTable, blocks)
			for b := range tables {
				tables[b] = NewCountTable(2)
			}
			for range 3000 {
				ty := draw(random)
				tables[random.IntN(blocks)][ty][int(random.Float64()+0.2*float64(ty+1))]++
			}
			var c Utilities
			if c.SetU3(tables); c.U3ErrorKind != kind {
				t.Fatalf("the error is over %s, want %s", c.U3ErrorKind, kind)
			}
			values, spreads = append(values, *c.U3), append(spreads, *c.U3Error)
		}
		near(t, kind, Finite(stat.Mean(spreads, nil)/stat.StdDev(values, nil)), 1, 3/math.Sqrt(2*catalogues))
	}
}

// A voxel that keeps its type with probability ρ and else draws anew has autocorrelation ρ^t.
func TestEffectiveSamplesOfAKnownChain(t *testing.T) {
	const n, voxels = 1097, 512
	for _, rho := range []float64{0, 0.5, 0.86} {
		random := rand.New(rand.NewPCG(7, 8))
		chain, mask := make([][]uint8, n), make([]uint8, voxels)
		var counts [voxels]PMF
		for s := range chain {
			chain[s] = make([]uint8, voxels)
			for v := range voxels {
				if chain[s][v] = draw(random); v < 100 {
					mask[v] = 1 // observed voxels mix at once here, and must not count
				} else if s > 0 && random.Float64() < rho {
					chain[s][v] = chain[s-1][v]
				}
				counts[v][chain[s][v]] += 1.0 / n
			}
		}
		c := Utilities{Prior: &twebPrior}
		c.SetEffectiveSamples(chain, mask)
		want := n / ((1+rho)/(1-rho) - 2*rho/(n*(1-rho)*(1-rho)))
		near(t, "effective samples", c.EffectiveSamples, want, 0.05*want)
		kl := 0.0
		for _, p := range counts[100:] {
			kl += stat.KullbackLeibler(p[:], twebPrior[:]) / math.Ln2 / (voxels - 100)
		}
		near(t, "KL floor", c.KLFloor, kl, 0.15*kl)
		t.Logf("ρ = %g: %.1f effective samples, exactly %.1f; floor %.5f, mean KL %.5f", rho, *c.EffectiveSamples, want, *c.KLFloor, kl)
	}
	var stuck Utilities
	if stuck.SetEffectiveSamples(slices.Repeat([][]uint8{{0, 1}}, 9), nil); stuck.EffectiveSamples != nil {
		t.Errorf("a chain that never moves has %g effective samples", *stuck.EffectiveSamples)
	}
}

func TestTrackedVoxelsLieOnTheGrid(t *testing.T) {
	if v := TrackedVoxels(64); len(v) < 500 || !slices.IsSorted(v) || v[len(v)-1] >= 64*64*64 {
		t.Errorf("got %v", v)
	}
}

func TestRankingOfThePapersTable4(t *testing.T) {
	s := NewSummary()
	for i, name := range []string{"tweb", "diva", "origami"} {
		c := s.Add(name)
		c.U1, c.U1Prime = Finite([]float64{0.4573, 0.2664, 0.1347}[i]), Finite([]float64{36.28, 55.09, 20.92}[i])
	}
	if s.Rank(nil); s.Ranking.Scores[0].Classifier != "tweb" || len(s.Notes) != 0 {
		t.Errorf("equal weights: %+v, %q", s.Ranking, s.Notes)
	}
	if s.Rank(Weights{"u1": 1, "u1_prime": 3, "u3": 1}); s.Ranking.Scores[0].Classifier != "diva" || s.Ranking.Weights["u1"] != 0.25 {
		t.Errorf("weight on U1′: %+v, %q", s.Ranking, s.Notes)
	}
	near(t, "DIVA's score", &s.Ranking.Scores[0].Score, (0.2664/0.4573+3)/4, 1e-15)
	if s.Rank(Weights{"u2": 1}); s.Ranking != nil || len(s.Notes) != 1 {
		t.Errorf("weight on U2 alone: %+v, %q", s.Ranking, s.Notes)
	}
	for _, bad := range []Weights{{"u4": 1}, {"u1": -1}, {"u1": 0}, {"u1": math.NaN()}} {
		if bad.Check() == nil {
			t.Errorf("%v was accepted", bad)
		}
	}
}

// BenchmarkPlane times one of the 256 planes of three classifiers under three models.
func BenchmarkPlane(b *testing.B) {
	const g = 256
	random := rand.New(rand.NewPCG(1, 2))
	setup, posteriors := Setup{Grid: g, Alpha: 1}, make([][]Plane, 3)
	for c := range posteriors {
		setup.Classifiers = append(setup.Classifiers, Classifier{Prior: twebPrior, Models: 3})
		for range 3 {
			posteriors[c] = append(posteriors[c], planeOf(g*g, func(int) PMF { return frequencies(random, 31) }))
		}
	}
	m := NewMapper(setup)
	for b.Loop() {
		m.Plane(posteriors, nil)
	}
}
