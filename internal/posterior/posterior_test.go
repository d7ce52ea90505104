package posterior

import (
	"math"
	"testing"

	"pgregory.net/rapid"

	"weft/internal/classify"
	"weft/internal/info"
	"weft/internal/job"
	"weft/internal/mesh"
	"weft/internal/slab"
)

func TestFixedSharesAddUpAndStayClose(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		mass := rapid.SliceOfN(rapid.Uint32(), 4, 4).Draw(t, "mass")
		mass[0] = max(mass[0], 1)
		var p [4]float32
		for i, m := range mass {
			p[i] = float32(m) / (float32(mass[0]) + float32(mass[1]) + float32(mass[2]) + float32(mass[3]))
		}
		a, b, c, d := fixedShares(p[0], p[1], p[2])
		for i, got := range []int32{a, b, c, d} {
			if got < 0 || (mass[i] == 0 && got != 0) || math.Abs(float64(got)-float64(p[i])*whole) > 1.05 || a+b+c+d != whole {
				t.Fatalf("shares %v became %v", p, []int32{a, b, c, d})
			}
		}
	})
}

func TestTheMostSamplesDoNotOverflow(t *testing.T) {
	const n = 2
	w := &slab.Worker{Team: slab.Solo(t.Context()), Threads: 1}
	var r classify.Result
	for i := range r.Shares {
		r.Shares[i] = mesh.NewField(w, n)
		defer r.Shares[i].Free()
	}
	r.Shares[0].Row(0, 0)[1], r.Shares[2].Row(0, 0)[1] = 0.2, 0.8 // all other voxels are clusters
	tally := Shares("late", n)
	counts := job.NewCounts(w, []job.Array{tally.Array})
	defer counts.Free()
	for range MaxSamples {
		tally.AddLate(w, counts, r)
	}
	wide, got := make([]uint64, tally.Width), make([]float32, tally.Width)
	tally.Widen(wide, counts[0].Plane(0))
	tally.Mean(got, wide, MaxSamples)
	if want := [16]float32{1: 0.2, 9: 0.8, 12: 1, 14: 1, 15: 1}; [16]float32(got) != want {
		t.Errorf("got %v, want %v", got, want)
	}
	if mean, err := LateFractions(w, r); err != nil || mean != (info.PMF{0.025, 0, 0.1, 0.875}) {
		t.Errorf("the fractions are %v (%v)", mean, err)
	}
}

func TestPriors(t *testing.T) {
	p := MeanPrior([]info.PMF{{0.25, 0.25, 0.5, 0}, {0.75, 0.25, 0, 0}})
	if s := math.Sqrt(0.125); p.Mean != (info.PMF{0.5, 0.25, 0.25, 0}) || *p.Scatter != (info.PMF{s, 0, s, 0}) {
		t.Errorf("mean %v, scatter %v", p.Mean, p.Scatter)
	}
	if MeanPrior([]info.PMF{{1}}).Scatter != nil {
		t.Error("one realisation has a scatter")
	}
	if got := StatedPrior(info.PMF{1, 1, 1, 1}).Mean; got != (info.PMF{0.25, 0.25, 0.25, 0.25}) {
		t.Errorf("normalised to %v", got)
	}
}
