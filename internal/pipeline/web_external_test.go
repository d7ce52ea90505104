//go:build external

package pipeline

import (
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// withData puts the path of the outside data in place of DATA.
func withData(t *testing.T, settings string) string {
	t.Helper()
	data, err := filepath.Abs(os.Getenv("WEFT_DATA"))
	if err != nil {
		t.Fatal(err)
	}
	return strings.ReplaceAll(settings, "DATA", data)
}

func TestExternalWebRunOnASnapshotKeepsTheOrigamiTags(t *testing.T) {
	out := finishWeb(t, t.TempDir(), withData(t, `box.grid = 16
samples = {files = 'DATA/snapshots/gadget4_lcdm_gas_004.hdf5', kind = 'snapshot'}`), 1, 2, 1)
	tags, err := os.ReadFile(withData(t, "DATA/snapshots/gadget4_lcdm_gas_004.origami.u8"))
	if err != nil {
		t.Fatal(err)
	}
	counts := out.get(t, "/origami/primordial/counts")
	for i, tag := range tags {
		if counts[int(tag)*len(tags)+i] != 1 {
			t.Fatalf("particle %d does not have type %d", i, tag)
		}
	}
}

func TestExternalWebRunWithSpectraSkyMaskAndCatalogue(t *testing.T) {
	settings := withData(t, `box = {size = 750, grid = 24, corner = [-700, -375, -50]}
simulation.steps = 5
samples.mock = 2
prior.samples = 1
mask = {file = 'DATA/sky/DR12v5_CMASS_North_mask.fits', distance = [0, 500]}
galaxies.file = 'DATA/sky/vollim_dr7_cbp_102709.fits'
models = [
	{w0 = -1, spectrum = 'DATA/spectra/camb_w-1.0_matterpower.dat'},
	{w0 = -0.9, spectrum = 'DATA/spectra/camb_w-0.9_matterpower.dat'},
	{w0 = -1.1},
]`)
	dir := t.TempDir()
	web, err := loadWebText(t, dir, settings)
	if err != nil {
		t.Fatal(err)
	}
	for i, want := range []float64{0.807, 0.781882, 0.828056} {
		if got := web.models[i].cosmology.Sigma8; math.Abs(got/want-1) > 1e-3 {
			t.Errorf("%s has σ8 = %.5f, want %v", web.models[i].name, got, want)
		}
	}
	out := finishWeb(t, dir, settings, 1, 1, 2)
	if g := out.Galaxies; g.Rows != 120606 || g.OutsideBox != 0 || g.Used < g.Rows/2 || out.Classifiers["tweb"].U2Prime == nil {
		t.Errorf("galaxies %+v, T-web %+v", g, out.Classifiers["tweb"])
	}
}
