//go:build external

package cosmo

import (
	"math"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
)

// referenceRows reads a table of numbers from the spectra folder.
func referenceRows(t *testing.T, name string) [][]float64 {
	t.Helper()
	text, err := os.ReadFile(filepath.Join(os.Getenv("WEFT_DATA"), "spectra", name))
	if err != nil {
		t.Fatal(err)
	}
	var rows [][]float64
	for line := range strings.Lines(string(text)) {
		if strings.HasPrefix(line, "#") {
			continue
		}
		var row []float64
		for field := range strings.FieldsSeq(line) {
			v, err := strconv.ParseFloat(field, 64)
			if err != nil {
				t.Fatal(err)
			}
			row = append(row, v)
		}
		rows = append(rows, row)
	}
	return rows
}

func TestExternalGrowthAndDistances(t *testing.T) {
	worst := 0.0
	check := func(what string, got, want float64) {
		near(t, what, got, want, 1e-5)
		worst = max(worst, math.Abs(got/want-1))
	}
	for name, w := range map[string][2]float64{"w-0.9": {-0.9}, "w-1.0": {-1}, "w-1.1": {-1.1}, "w0-0.9_wa0.4": {-0.9, 0.4}} {
		c := SDSS.WithDarkEnergy(w[0], w[1])
		g, table := c.Growth(), c.Distances()
		for _, row := range referenceRows(t, "growth_"+name+".txt") {
			f := g.At(row[0])
			for i, got := range []float64{f.D1, f.F1, f.D2, f.F2, g.Unnormalised(row[0])} {
				check(name+" growth column "+strconv.Itoa(i+1), got, row[i+1])
			}
		}
		for _, row := range referenceRows(t, "background_"+name+".txt") {
			check(name+" distance", c.Distance(row[0]), row[1])
			check(name+" tabulated distance", table.At(row[0]), row[1])
			check(name+" H", 100*c.H*c.E(1/(1+row[0])), row[2])
		}
	}
	t.Logf("largest relative difference: %.2g", worst)
}

func TestExternalSpectraMatchCAMB(t *testing.T) {
	for name, want := range map[string][2]float64{"-0.9": {-0.9, 0.781882}, "-1.0": {-1, 0.807}, "-1.1": {-1.1, 0.828056}} {
		var k, p []float64
		for _, row := range referenceRows(t, "camb_w"+name+"_matterpower.dat") {
			k, p = append(k, row[0]), append(p, row[1])
		}
		table, err := NewSpectrum(k, p)
		if err != nil {
			t.Fatal(err)
		}
		near(t, "sigma8", table.Sigma8(), want[1], 3e-4)
		fit, worst := SDSS.WithDarkEnergy(want[0], 0).Spectrum(), 0.0
		for i := range k {
			if k[i] > 0.005 && k[i] < 5 {
				near(t, "Eisenstein-Hu", fit.P(k[i]), p[i], 0.05)
				worst = max(worst, math.Abs(fit.P(k[i])/p[i]-1))
			}
		}
		t.Logf("w = %s: sigma8 %.6f, Eisenstein-Hu within %.3f", name, table.Sigma8(), worst)
	}
}
