//go:build external

package input

import (
	"math"
	"os"
	"path/filepath"
	"testing"

	"weft/internal/sky"
)

var sdssBox = sky.Box{Size: 750, Corner: [3]float64{-700, -375, -50}, Grid: 40}

func skyData(name string) string { return filepath.Join(os.Getenv("WEFT_DATA"), "sky", name) }

// The tables hold a little more power than CAMB's own σ8: SciPy integrates the middle one to 0.807166.
func TestExternalSpectra(t *testing.T) {
	read := func(name string) float64 {
		s, err := ReadSpectrum(filepath.Join(os.Getenv("WEFT_DATA"), "spectra", name))
		if err != nil {
			t.Fatal(err)
		}
		t.Logf("%s: σ8 = %.6f", name, s.Sigma8())
		return s.Sigma8()
	}
	for w, want := range map[string]float64{"-0.9": 0.781882, "-1.0": 0.807, "-1.1": 0.828056} {
		if got := read("camb_w" + w + "_matterpower.dat"); math.Abs(got/want-1) > 5e-4 {
			t.Errorf("w = %s: σ8 = %g, but CAMB gives %g", w, got, want)
		}
	}
	if got := read("class_explanatory00_pk.dat"); got < 0.7 || got > 0.9 {
		t.Errorf("CLASS: σ8 = %g", got)
	}
}

func TestExternalVolumeLimitedSample(t *testing.T) {
	rows, err := readCatalogue(skyData("vollim_dr7_cbp_102709.fits"), CatalogueOptions{})
	if err != nil || len(rows) != 120606 {
		t.Fatalf("%d galaxies, %v", len(rows), err)
	}
	for i, row := range rows {
		if _, inside := sdssBox.Nearest(row.Position); !inside {
			t.Fatalf("galaxy %d is at %v, outside the box", i, row.Position)
		}
	}
}

func TestExternalSkyServerQuery(t *testing.T) {
	c, err := OpenCatalogue(skyData("sdss_skyserver_10k.csv"), CatalogueOptions{})
	if err != nil {
		t.Fatal(err)
	}
	defer c.Close()
	galaxies := 0
	for c.Next() {
		if c.IsGalaxy() {
			galaxies++
		}
	}
	if galaxies != 4998 || c.Err() != nil {
		t.Errorf("%d galaxies, %v", galaxies, c.Err())
	}
	// The third row is the first galaxy. Its z magnitude is 16.8 and its redshift 0.1231112.
	rows, err := readCatalogue(skyData("sdss_skyserver_10k.csv"), CatalogueOptions{})
	if err != nil || rows[0].Position[0] > -355 || rows[0].Position[0] < -365 {
		t.Errorf("the first galaxy is at %v, %v", rows[:min(len(rows), 1)], err)
	}
}

// Healpy 1.16.1 finds 3137 observed nodes on this grid.
func TestExternalCMASSMask(t *testing.T) {
	m, err := OpenMask(MaskSpec{skyData("DR12v5_CMASS_North_mask.fits"), 20, 300}, sdssBox)
	if err != nil {
		t.Fatal(err)
	}
	defer m.Close()
	observed, plane := 0, make([]uint8, 40*40)
	for x := range 40 {
		if err := m.Observed(x, plane); err != nil {
			t.Fatal(err)
		}
		for _, v := range plane {
			observed += int(v)
		}
	}
	if observed != 3137 {
		t.Errorf("%d observed nodes", observed)
	}
}
