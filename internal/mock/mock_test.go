package mock

import (
	"math"
	"runtime"
	"slices"
	"testing"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"weft/internal/cosmo"
	"weft/internal/mesh"
	"weft/internal/slab"
)

var spectrum = cosmo.SDSS.Spectrum()

// withSurvey runs do on each member of a team, with a survey and a spare field.
func withSurvey(t testing.TB, team, threads, n int, box float64, response func(dst []float32, n, x int), do func(s *Survey, f *mesh.Field) error) {
	t.Helper()
	err := slab.Run(team, threads, func(w *slab.Worker) error {
		f := mesh.NewField(w, n)
		defer f.Free()
		own := make([]float32, (f.Hi-f.Lo)*n*n)
		for x := f.Lo; x < f.Hi; x++ {
			response(own[(x-f.Lo)*n*n:][:n*n], n, x)
		}
		s, err := NewGenerator(w, mesh.NewFFT(w, n, box), n, box, 7, spectrum.P).Observe(own, 0.02)
		if err != nil {
			return err
		}
		defer s.Free()
		return do(s, f)
	})
	if err != nil {
		t.Fatal(err)
	}
}

func values(f *mesh.Field) []float64 {
	var all []float64
	for x := f.Lo; x < f.Hi; x++ {
		for y := range f.N {
			for _, v := range f.Row(x, y) {
				all = append(all, float64(v))
			}
		}
	}
	return all
}

// covariance is the prior's, summed directly over the modes.
func covariance(n int, box float64) *mat.Dense {
	cells := n * n * n
	xi := make([]float64, cells)
	signed := func(i int) float64 { return float64((i+n/2)%n - n/2) }
	for k := range cells {
		kx, ky, kz := signed(k/n/n), signed(k/n%n), signed(k%n)
		p := spectrum.P(2*math.Pi/box*math.Sqrt(kx*kx+ky*ky+kz*kz)) / (box * box * box)
		for r := range cells {
			xi[r] += p * math.Cos(2*math.Pi/float64(n)*(kx*float64(r/n/n)+ky*float64(r/n%n)+kz*float64(r%n)))
		}
	}
	c := mat.NewDense(cells, cells, nil)
	c.Apply(func(i, j int, _ float64) float64 {
		return xi[(slab.Wrap(i/n/n-j/n/n, n)*n+slab.Wrap(i/n-j/n, n))*n+slab.Wrap(i-j, n)]
	}, c)
	return c
}

// The posterior from dense linear algebra has covariance C = (1 + S N⁻¹)⁻¹ S and mean C N⁻¹ d.
func TestSamplesHaveTheWienerMeanAndVariance(t *testing.T) {
	const n, box, draws = 8, 60, 600
	withSurvey(t, 1, 1, n, box, Wedge, func(s *Survey, f *mesh.Field) error {
		precision, weighted := mat.NewDiagDense(n*n*n, nil), mat.NewVecDense(n*n*n, nil)
		for x, plane := range s.planes {
			for _, v := range plane {
				i := (x*n+int(v.at)/f.RowStride)*n + int(v.at)%f.RowStride
				precision.SetDiag(i, float64(v.weight*v.weight))
				weighted.SetVec(i, float64(v.weight*v.data))
			}
		}
		prior := covariance(n, box)
		var a, posterior mat.Dense
		var mean mat.VecDense
		a.Mul(prior, precision)
		for i := range n * n * n {
			a.Set(i, i, a.At(i, i)+1)
		}
		if err := posterior.Solve(&a, prior); err != nil {
			return err
		}
		mean.MulVec(&posterior, weighted)

		pulls := make([][]float64, n*n*n)
		for index := range draws {
			if err := s.Sample(f, index); err != nil {
				return err
			}
			for i, v := range values(f) {
				pulls[i] = append(pulls[i], (v-mean.AtVec(i))/math.Sqrt(posterior.At(i, i)))
			}
		}
		for i, p := range pulls { // five standard errors each
			if m, v := stat.MeanVariance(p, nil); math.Abs(m) > 5/math.Sqrt(draws) || math.Abs(v-1) > 5*math.Sqrt(2.0/draws) {
				t.Errorf("voxel %d: the pull has mean %.3f and variance %.3f", i, m, v)
			}
		}
		if v := stat.Variance(slices.Concat(pulls...), nil); math.Abs(v-1) > 0.02 {
			t.Errorf("all pulls have variance %.4f", v)
		}
		return nil
	})
}

func TestSamplesDoNotDependOnTheTeam(t *testing.T) {
	draw := func(team, threads, index int) (all []float64) {
		withSurvey(t, team, threads, 20, 100, Wedge, func(s *Survey, f *mesh.Field) error {
			if err := s.Sample(f, index); err != nil {
				return err
			}
			got, err := slab.Gather(s.w, values(f))
			if s.w.Rank() == 0 {
				all = got
			}
			return err
		})
		return all
	}
	want := draw(1, 1, 3)
	if !slices.Equal(want, draw(3, 2, 3)) {
		t.Error("a team of three draws another sample")
	}
	if slices.Equal(want, draw(1, 1, 4)) {
		t.Error("two indices give one sample")
	}
}

func TestSolverSteps(t *testing.T) {
	uniform := func(dst []float32, _, _ int) { copy(dst, slices.Repeat([]float32{1}, len(dst))) }
	for name, c := range map[string]struct {
		response func([]float32, int, int)
		most     int
	}{"uniform": {uniform, 1}, "wedge": {Wedge, 20}} {
		withSurvey(t, 1, 2, 64, 187.5, c.response, func(s *Survey, f *mesh.Field) error {
			err := s.Sample(f, 0)
			if t.Logf("%s: %d steps", name, s.Iterations); s.Iterations > c.most {
				t.Errorf("want at most %d", c.most)
			}
			return err
		})
	}
}

func TestWedgeCoversNineteenPercent(t *testing.T) {
	const n = 128
	plane, observed := make([]float32, n*n), 0.0
	for x := range n {
		Wedge(plane, n, x)
		for _, r := range plane {
			observed += math.Ceil(float64(r))
		}
	}
	if got := observed / (n * n * n); math.Abs(got-0.19) > 0.005 {
		t.Errorf("the wedge covers %.4f", got)
	}
	if got := Corner(750); got != [3]float64{-700, -375, -50} {
		t.Errorf("corner %v", got)
	}
}

func TestGalaxiesFollowTheDensity(t *testing.T) {
	const n, x, perVoxel = 64, 5, 10
	response, density := slices.Repeat([]float32{0.5}, n*n), slices.Repeat([]float32{1, 9}, n*n/2)
	counts, wide := make([]uint32, 2*n*n), make([]uint64, 2*n*n)
	CountGalaxies(counts, 1, x, perVoxel, response, density)
	for i, c := range counts {
		wide[i] = uint64(c)
	}
	var got [2][2]float64 // [dense][red]
	PlaceGalaxies(wide, 1, n, x, func(p [3]float64, colour int) {
		if math.Round(p[0]) != x || min(p[1], p[2]) < 0 {
			t.Fatalf("a galaxy at %v", p)
		}
		got[int(math.Round(p[2]))%2][colour]++
	})
	for dense, row := range [2][2]float64{{0.75, 0.25}, {9 * 0.25, 9 * 0.75}} {
		for colour, part := range row {
			if want := part * perVoxel * 0.5 * n * n / 2; math.Abs(got[dense][colour]-want) > 4*math.Sqrt(want) {
				t.Errorf("dense %d, colour %d: %v galaxies, want about %v", dense, colour, got[dense][colour], want)
			}
		}
	}
}

func BenchmarkSample256(b *testing.B) {
	withSurvey(b, 1, runtime.GOMAXPROCS(0), 256, 750, Wedge, func(s *Survey, f *mesh.Field) error {
		for index := 0; b.Loop(); index++ {
			if err := s.Sample(f, index); err != nil {
				return err
			}
		}
		b.ReportMetric(float64(s.Iterations), "steps")
		return nil
	})
}
