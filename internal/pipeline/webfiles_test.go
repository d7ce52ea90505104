package pipeline

import (
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"weft/internal/cosmo"
	"weft/internal/info"
	"weft/internal/input/inputtest"
	"weft/internal/mesh"
	"weft/internal/mock"
	"weft/internal/slab"
)

// The box of the tests' fields, and the start of their settings.
const (
	chainGrid = 16
	chainBox  = 160
	chainHead = "box.size = 160\nsimulation.steps = 3\n"
)

// chainField returns the index-th Gaussian field with a spectrum, under the default seed.
func chainField(t *testing.T, index int, power func(float64) float64) (cube []float32) {
	t.Helper()
	w := &slab.Worker{Team: slab.Solo(t.Context()), Threads: 1}
	f := mesh.NewField(w, chainGrid)
	defer f.Free()
	if err := mock.NewGenerator(w, mesh.NewFFT(w, chainGrid, chainBox), chainGrid, chainBox, 1, power).Unconstrained(f, index); err != nil {
		t.Fatal(err)
	}
	for row := range chainGrid * chainGrid {
		cube = append(cube, f.Row(row/chainGrid, row%chainGrid)...)
	}
	return cube
}

var chainPower = cosmo.SDSS.Spectrum().P

func lognormal(cube []float32) []float32 {
	for i, v := range cube {
		cube[i] = float32(math.Exp(float64(v)))
	}
	return cube
}

// writeChain writes STEM_0.npy, STEM_1.npy and so on.
func writeChain(t *testing.T, stem string, count int, cube func(i int) []float32) {
	t.Helper()
	for i := range count {
		if err := inputtest.WriteCube(fmt.Sprintf("%s_%d.npy", stem, i), cube(i)); err != nil {
			t.Fatal(err)
		}
	}
}

func closePMF(a, b *info.PMF, within float64) bool {
	return slices.EqualFunc(a[:], b[:], func(x, y float64) bool { return math.Abs(x-y) <= within })
}

// Files that hold the prior's own realisations must have the prior as their volume mean.
func TestWebLinearFieldsAndTheirWhiteNoise(t *testing.T) {
	dir := t.TempDir()
	writeChain(t, dir+"/linear", 3, func(i int) []float32 { return chainField(t, i, chainPower) })
	writeChain(t, dir+"/white", 3, func(i int) []float32 {
		return chainField(t, i, func(float64) float64 { return chainBox * chainBox * chainBox / (chainGrid * chainGrid * chainGrid) })
	})
	for kind, stem := range map[string]string{"linear": "linear", "white-noise": "white"} {
		out := finishWeb(t, dir, chainHead+fmt.Sprintf("prior.samples = 3\nsamples = {files = '%s_*.npy', kind = '%s'}", stem, kind), 1, 2, 1)
		for name, u := range out.Classifiers {
			for dataset, want := range map[string]*info.PMF{"/posterior": u.Prior, "/primordial/counts": u.PrimordialPrior} {
				var mean info.PMF
				values, total := out.get(t, "/"+name+dataset), 0.0
				for i, v := range values {
					mean[i*info.Types/len(values)] += float64(v)
					total += float64(v)
				}
				for i := range mean {
					mean[i] /= total
				}
				if !closePMF(&mean, want, 2e-4) {
					t.Errorf("%s: %s%s has the mean %v, want %v", kind, name, dataset, mean, *want)
				}
			}
			if out.Mock || u.U1 == nil || u.U1Prime != nil || u.U3 != nil {
				t.Errorf("%s: with no mask and no galaxies, %s has %+v", kind, name, u)
			}
		}
	}
}

// A BORG chain at a = 0.001, with its sign flipped and its geometry in the restart file.
func TestWebBorgChainEqualsItsPlainFields(t *testing.T) {
	dir, growth := t.TempDir(), float32(cosmo.SDSS.Growth().At(1e-3).D1)
	writeChain(t, dir+"/plain", 2, func(i int) []float32 { return chainField(t, i, chainPower) })
	geometry := map[string]float64{}
	for _, axis := range []string{"0", "1", "2"} {
		geometry["scalars/L"+axis], geometry["scalars/N"+axis], geometry["scalars/corner"+axis] = chainBox, chainGrid, -20
	}
	err := inputtest.WriteHDF5(dir+"/restart.h5_0", nil, geometry, nil)
	for i := range 2 {
		initial, final := chainField(t, i, chainPower), lognormal(chainField(t, i, chainPower))
		for cell := range initial {
			initial[cell] *= -growth
		}
		cubes := map[string][]float32{"scalars/s_field": initial, "scalars/BORG_final_density": final}
		err = errors.Join(err, inputtest.WriteHDF5(fmt.Sprintf("%s/mcmc_%d.h5", dir, 9+i), cubes, nil, nil))
	}
	if err != nil {
		t.Fatal(err)
	}
	const rest = "simulation.steps = 3\nprior.samples = 1\n"
	want := finishWeb(t, dir, rest+"box.size = 160\nsamples = {files = 'plain_*.npy', kind = 'linear'}", 1, 1, 1)
	got := finishWeb(t, dir, rest+"box.size = 750\nsamples = {files = 'mcmc_*.h5', kind = 'linear', scale_factor = 0.001}", 1, 2, 1)
	for name, u := range got.Classifiers {
		if other := want.Classifiers[name]; *u.Prior != *other.Prior || math.Abs(*u.U1-*other.U1) > 1e-3 || !slices.Equal(got.get(t, "/tweb/primordial/counts"), want.get(t, "/tweb/primordial/counts")) {
			t.Errorf("%s: U1 is %v, want %v, or the prior or the primordial map differs", name, *u.U1, *other.U1)
		}
	}
	if len(got.Notes) != 1 || !strings.Contains(got.Notes[0], "box.size is 160 in the sample files") {
		t.Errorf("notes: %q", got.Notes)
	}
}

// A chain that stays on each field for five steps is worth a fifth of its length.
func TestWebEffectiveSamplesOfAStickyChain(t *testing.T) {
	dir := t.TempDir()
	writeChain(t, dir+"/mcmc", 110, func(i int) []float32 { return lognormal(chainField(t, i/5, chainPower)) })
	for thin, samples := range map[int]int{1: 100, 5: 20} {
		out := finishWeb(t, dir, chainHead+fmt.Sprintf("samples = {files = 'mcmc_*.npy', kind = 'density', burn_in = 10, thin = %d}", thin), 3, 1, 1)
		u := out.Classifiers["tweb"]
		t.Logf("%d samples count as %.1f, with a floor of %.4f", *out.Samples, *u.EffectiveSamples, *u.KLFloor)
		if *out.Samples != samples || math.Abs(*u.EffectiveSamples-20) > 2 {
			t.Errorf("want %d that count as 20", samples)
		}
		if math.Abs(*u.KLFloor / *u.U1 - 1) > 0.2 { // these samples know nothing, so all their KL is noise
			t.Errorf("the mean KL is %.4f", *u.U1)
		}
	}
}

func TestWebPriorsOfEvolvedSamples(t *testing.T) {
	dir := t.TempDir()
	for stem, first := range map[string]int{"sample": 0, "free": 2} {
		writeChain(t, dir+"/"+stem, 2, func(i int) []float32 { return lognormal(chainField(t, first+i, chainPower)) })
	}
	run := func(stem, prior string) *info.Utilities {
		return finishWeb(t, dir, chainHead+prior+fmt.Sprintf("\nsamples = {files = '%s_*.npy', kind = 'density'}", stem), 1, 1, 1).Classifiers["tweb"]
	}
	own, free := run("sample", "prior.samples = 8"), run("free", "")
	if !strings.Contains(own.PriorSource, "own volume mean") || own.PrimordialPrior != nil || *own.Prior == *free.Prior {
		t.Errorf("without a prior: %+v", own)
	}
	if u := run("sample", "prior.files = 'free_*.npy'"); *u.Prior != *free.Prior || *u.PriorScatter != *free.PriorScatter {
		t.Errorf("the prior from files is %v, want %v", *u.Prior, *free.Prior)
	}
	if u := run("sample", "prior.values.tweb = [0.1, 0.4, 0.3, 0.2]"); !closePMF(u.Prior, &info.PMF{0.1, 0.4, 0.3, 0.2}, 1e-15) {
		t.Errorf("the stated prior became %v", *u.Prior)
	}
}

func TestWebSnapshotsWithAMaskAndGalaxies(t *testing.T) {
	dir := t.TempDir()
	for i, format := range []inputtest.Format{inputtest.Gadget4, inputtest.Swift} {
		p := inputtest.Waves(24, 96, 3+float64(i))
		p.Shuffle()
		if _, err := inputtest.WriteSnapshot(fmt.Sprintf("%s/snap_%d", dir, i), p, inputtest.Layout{Format: format, Split: []int{5000, 24*24*24 - 5000}}); err != nil {
			t.Fatal(err)
		}
	}
	writeChain(t, dir+"/mask", 1, func(int) []float32 { return append(slices.Repeat([]float32{0.5}, 6*144), make([]float32, 6*144)...) })
	if err := os.WriteFile(dir+"/g.csv", []byte("x,y,z,is_red\n1,1,1,1\n9,40,7,0\n80,1,1,1\n-5,1,1,0\n"), 0o644); err != nil {
		t.Fatal(err)
	}
	const settings = `box = {grid = 12, corner = [0, 0, 0]}
cosmology.omega_m = 0.25
samples = {files = "snap_*", kind = "snapshot"}
classifiers = [{name = "tweb"}, {name = "diva"}, {name = "origami"}, {name = "vweb"}]
mask.file = "mask_0.npy"
galaxies.file = "g.csv"`
	out, split := finishWeb(t, dir, settings, 1, 1, 1), finishWeb(t, dir, settings, 1, 3, 1)
	for name, values := range out.maps {
		if !slices.Equal(values, split.get(t, name)) {
			t.Errorf("%s differs in a team", name)
		}
	}
	if g := out.Galaxies; *out.Samples != 2 || out.Voxels.Observed != 6*144 || g.Used != 2 || g.Unobserved != 1 || g.OutsideBox != 1 {
		t.Errorf("%d samples, %+v, %+v", *out.Samples, out.Voxels, g)
	}
	if len(out.get(t, "/diva/primordial/counts")) != 4*24*24*24 || out.maps["/tweb/primordial/counts"] != nil {
		t.Error("snapshots have a primordial map for the Lagrangian classifiers alone")
	}
	if !strings.Contains(strings.Join(out.Notes, "\n"), "cosmology.omega_m is 0.3 in the sample files") {
		t.Errorf("notes: %q", out.Notes)
	}
}

func TestWebRefusesBadInputBeforeWriting(t *testing.T) {
	dir := t.TempDir()
	good := func(i int) []float32 { return chainField(t, i, chainPower) }
	writeChain(t, dir+"/good", 2, good)
	writeChain(t, dir+"/nan", 2, func(i int) []float32 {
		cube := good(i)
		cube[100] *= float32(math.Sqrt(1 - 2*float64(i)))
		return cube
	})
	writeChain(t, dir+"/mixed", 2, func(i int) []float32 { return good(i)[:4096>>(3*i)] })
	writeChain(t, dir+"/empty", 1, func(int) []float32 { return make([]float32, 4096) })
	if err := os.WriteFile(dir+"/brick_0.npy", inputtest.Npy(good(0), [3]int{8, 16, 32}, "<f4", false), 0o644); err != nil {
		t.Fatal(err)
	}
	linear := func(stem string) string { return "samples = {files = '" + stem + "_*.npy', kind = 'linear'}\n" }
	for settings, want := range map[string]string{
		chainHead + linear("absent"):                                    "absent_*.npy",
		chainHead + linear("nan"):                                       "NaN",
		chainHead + linear("brick"):                                     "cub",
		chainHead + linear("mixed"):                                     "8³ voxels against 16³",
		linear("good"):                                                  "set box.size",
		chainHead + linear("good") + "prior.files = 'good_1.npy'":       "matches both",
		chainHead + linear("good") + "mask.file = 'empty_0.npy'":        "no voxel",
		chainHead + linear("good") + "galaxies.file = 'g.csv'":          "needs box.corner",
		chainHead + linear("good") + "models = [{spectrum = 'pk.dat'}]": "pk.dat",

		chainHead + "samples = {files = 'good_*.npy', kind = 'white-noise'}": "white",
	} {
		_, err := loadWebText(t, dir, settings)
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "\n") {
			t.Errorf("%s\ngot %v, want one line with %q", settings, err, want)
		}
	}
	if _, err := os.Stat(filepath.Join(dir, "out")); err == nil {
		t.Error("the output folder was made")
	}
}
