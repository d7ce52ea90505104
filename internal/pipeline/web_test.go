package pipeline

import (
	"math"
	"os"
	"path"
	"path/filepath"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"

	"weft/hdf5io"
	"weft/internal/info"
	"weft/internal/job/jobtest"
)

// loadWebText opens the run whose settings file, in dir, has the given text.
func loadWebText(t *testing.T, dir, settings string) (*Web, error) {
	t.Helper()
	file := filepath.Join(dir, "run.toml")
	if err := os.WriteFile(file, []byte(settings), 0o644); err != nil {
		t.Fatal(err)
	}
	return LoadWeb(t.Context(), file, "test")
}

// A webOutcome is a finished run: its summary, and every dataset by its path.
type webOutcome struct {
	*info.Summary
	maps map[string][]float32
}

// finishWeb runs the job that a rank would rebuild from the settings.
func finishWeb(t *testing.T, dir, settings string, teams, size, threads int) webOutcome {
	t.Helper()
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	web, err := loadWebText(t, dir, settings)
	must(err)
	rebuilt, err := Open(web.Plan().Spec)
	must(err)
	if diff := cmp.Diff(web.Plan(), rebuilt.Plan()); diff != "" {
		t.Fatalf("a rank has another plan: %s", diff)
	}
	must(os.MkdirAll(web.Plan().Dir, 0o755))
	must(jobtest.Run(t.Context(), rebuilt, teams, size, threads))
	out := webOutcome{maps: map[string][]float32{}}
	out.Summary, err = web.Summary()
	must(err)
	f, err := hdf5io.Open(web.path(resultFile))
	must(err)
	defer f.Close()
	for todo := []string{"/"}; len(todo) > 0; todo = todo[1:] {
		if f.HasDataset(todo[0]) {
			out.maps[todo[0]], err = hdf5io.ReadAll[float32](f, todo[0])
			must(err)
			continue
		}
		names, err := f.List(todo[0])
		must(err)
		for _, name := range names {
			todo = append(todo, path.Join(todo[0], name))
		}
	}
	return out
}

func (o webOutcome) get(t *testing.T, name string) []float32 {
	t.Helper()
	if o.maps[name] == nil {
		t.Fatalf("the result has no %s", name)
	}
	return o.maps[name]
}

// meanWhere averages the values at which the mask is in.
func meanWhere(values, mask []float32, in float32) float64 {
	var sum, n float64
	for i, v := range values {
		if mask[i] == in {
			sum, n = sum+float64(v), n+1
		}
	}
	return sum / n
}

const variantSettings = `
box = {size = 160, grid = 16}
simulation.steps = 4
samples.mock = 5
prior.samples = 2
models = [{w0 = -1}, {w0 = -0.9, wa = 0.2, name = "<b> $(x)"}]
classifiers = [
	{name = "tweb"}, {name = "diva"}, {name = "origami"}, {name = "vweb", threshold = 0.1},
	{name = "twin", method = "tweb"}, {name = "strict", method = "tweb", threshold = 0.3},
	{name = "smooth", method = "diva", smoothing = 12},
]
[weights]
u1 = 3
u3 = 1
`

func TestWebResultDoesNotDependOnTheTeams(t *testing.T) {
	want := finishWeb(t, t.TempDir(), variantSettings, 1, 1, 1)
	for _, layout := range [][3]int{{4, 1, 2}, {2, 2, 1}, {1, 3, 3}} {
		got := finishWeb(t, t.TempDir(), variantSettings, layout[0], layout[1], layout[2])
		if diff := cmp.Diff(want.Summary, got.Summary); diff != "" {
			t.Errorf("teams, size and threads %v: %s", layout, diff)
		}
		for name, values := range want.maps {
			if !slices.Equal(values, got.get(t, name)) {
				t.Errorf("teams, size and threads %v: %s differs", layout, name)
			}
		}
	}
}

func TestWebVariantsWeightsAndErrors(t *testing.T) {
	out := finishWeb(t, t.TempDir(), variantSettings, 1, 1, 2)
	of, mask := out.Classifiers, out.get(t, "/mask")
	if most := slices.Max(out.get(t, "/twin/js/tweb")); most != 0 {
		t.Errorf("a classifier diverges from its twin by %v", most)
	}
	if of["strict"].Prior[0] <= of["tweb"].Prior[0] || of["smooth"].JS["diva"] == nil || *of["smooth"].JS["diva"] < 0.01 {
		t.Errorf("a threshold or smoothing has no effect: %+v, %+v", of["strict"], of["smooth"])
	}
	if of["vweb"].PrimordialPrior != nil || out.maps["/vweb/primordial/counts"] != nil {
		t.Error("V-web has a primordial map")
	}
	var bestU1, bestU3 float64
	for name, u := range of {
		bestU1, bestU3 = max(bestU1, *u.U1), max(bestU3, *u.U3)
		kl, js := out.get(t, "/"+name+"/kl"), out.get(t, "/"+name+"/js_models")
		want := []float64{meanWhere(kl, mask, 1), 1 / meanWhere(kl, mask, 0), meanWhere(js, mask, 1), 1 / meanWhere(js, mask, 0)}
		for i, utility := range info.AllUtilities {
			value, spread := utility.Of(u)
			if spread == nil || *spread <= 0 || (i < len(want) && math.Abs(*value/want[i]-1) > 1e-9) {
				t.Errorf("%s: %s is %v ± %v, and its map gives %v", name, utility.Key, *value, spread, want)
			}
		}
		p := out.get(t, "/"+name+"/posterior")
		for i, n := 0, len(mask); i < n; i++ {
			if sum := p[i] + p[n+i] + p[2*n+i] + p[3*n+i]; math.Abs(float64(sum)-1) > 1e-6 {
				t.Fatalf("%s: the probabilities of voxel %d add up to %v", name, i, sum)
			}
		}
	}
	for _, s := range out.Ranking.Scores {
		u := of[s.Classifier]
		if want := 0.75**u.U1/bestU1 + 0.25**u.U3/bestU3; math.Abs(s.Score-want) > 1e-12 {
			t.Errorf("%s scores %v, want %v", s.Classifier, s.Score, want)
		}
	}
	alone := finishWeb(t, t.TempDir(), "box = {size = 160, grid = 16}\nsimulation.steps = 4\nsamples.mock = 5\nprior.samples = 2", 1, 1, 2)
	for _, name := range []string{"/tweb/kl", "/diva/posterior", "/origami/primordial/counts"} {
		if !slices.Equal(alone.get(t, name), out.get(t, name)) {
			t.Errorf("%s depends on the other classifiers and models", name)
		}
	}
	if alone.Classifiers["tweb"].U2 != nil {
		t.Error("U2 is defined with one model")
	}
}

// CAMB gives these σ8 for one primordial amplitude; it has radiation and dark-energy perturbations.
func TestWebModelsShareTheirEarlyAmplitude(t *testing.T) {
	web, err := loadWebText(t, t.TempDir(), `box = {size = 160, grid = 16}
samples.mock = 1
models = [{w0 = -1}, {w0 = -0.9}, {w0 = -1.1}, {w0 = -0.8, sigma8 = 0.9}]`)
	if err != nil {
		t.Fatal(err)
	}
	for i, want := range []float64{0.807, 0.781882, 0.828056, 0.9} {
		if got := web.models[i].spectrum.Sigma8(); math.Abs(got/want-1) > 2e-3 {
			t.Errorf("%s has σ8 = %.5f, want %v", web.models[i].name, got, want)
		}
	}
}

// The truth is a draw from the posterior, so where the map gives a type the
// probability p, the truth must have that type in a fraction p of the volume.
func TestWebMockIsCalibrated(t *testing.T) {
	out := finishWeb(t, t.TempDir(), `box = {size = 200, grid = 32}
simulation = {particles = 32, mesh = 64, steps = 5}
samples.mock = 100
prior.samples = 4`, 1, 1, 2)
	for name, u := range out.Classifiers {
		const bins = 5
		var claimed, found, voxels [bins]float64
		truth := out.get(t, "/truth/"+name)
		for i, p := range out.get(t, "/"+name+"/posterior") {
			b := min(int(p*bins), bins-1)
			claimed[b], found[b], voxels[b] = claimed[b]+float64(p), found[b]+float64(truth[i]), voxels[b]+1
		}
		for b, n := range voxels {
			t.Logf("%s: claimed %.3f, found %.3f, in %.0f", name, claimed[b]/n, found[b]/n, n)
			// Three binomial errors, and 0.02 for the noise of 100 samples and the correlation of neighbours.
			if math.Abs(claimed[b]-found[b]) > 0.02*n+1.5*math.Sqrt(n) {
				t.Errorf("%s is not calibrated in bin %d", name, b)
			}
		}
		inside, outside := *u.U1, 1 / *u.U1Prime
		t.Logf("%s: KL %.3f inside and %.3f outside; %.0f effective samples, floor %.3f", name, inside, outside, *u.EffectiveSamples, *u.KLFloor)
		if inside < 2*outside || *u.EffectiveSamples < 90 {
			t.Errorf("%s: the survey adds too little, or the samples are not independent", name)
		}
	}
}

// The paper's Tables 2 and 3 are for 750 Mpc/h. The second figures are those of
// an independent NumPy program in this box, which has the same resolution.
func TestWebPriorsMatchThePaper(t *testing.T) {
	if testing.Short() {
		t.Skip("five simulations of 128³ particles")
	}
	out := finishWeb(t, t.TempDir(), "box = {size = 187.5, grid = 64}\nsamples.mock = 1\nprior.samples = 3", 1, 1, 2)
	for name, want := range map[string][2]info.PMF{
		"/tweb/primordial/prior":    {{.0798, .4202, .4202, .0798}, {.080, .420, .420, .080}},
		"/tweb/prior":               {{.1426, .5956, .2498, .0120}, {.142, .579, .263, .016}},
		"/diva/primordial/prior":    {{.0629, .3823, .4272, .1277}, {.065, .391, .420, .124}},
		"/diva/prior":               {{.2022, .5485, .2259, .0235}, {.223, .547, .210, .021}},
		"/origami/primordial/prior": {{.5908, .1649, .0978, .1466}, {.608, .158, .098, .135}},
		"/origami/prior":            {{.8946, .0673, .0225, .0157}, {.899, .064, .023, .015}},
	} {
		t.Logf("%s: %.4f ± %.4f", name, out.get(t, name), out.get(t, name+"_scatter"))
		for i, got := range out.get(t, name) {
			if math.Abs(float64(got)-want[0][i]) > 0.03 || math.Abs(float64(got)/want[1][i]-1) > 0.2 {
				t.Errorf("%s: %s has %.4f; the paper has %v and the prototype %v", name, info.TypeNames[i], got, want[0][i], want[1][i])
			}
		}
	}
}
