//go:build external

package survey

import (
	"errors"
	"math"
	"os"
	"path/filepath"
	"testing"

	"gonum.org/v1/gonum/stat"

	"weft/internal/config"
	"weft/internal/evidence"
	"weft/internal/table"
)

func outside(name string) config.Path {
	return config.Path(filepath.Join(os.Getenv("WEFT_DATA"), name))
}

// columns returns a function that gives a table's column by name.
func columns(t *testing.T, name string) func(string) []float64 {
	t.Helper()
	file, err := table.Read(string(outside(name)))
	if err != nil {
		t.Fatal(err)
	}
	return func(name string) []float64 {
		at, err := file.Require(name)
		if err != nil {
			t.Fatal(err)
		}
		values, err := file.Floats(at)
		if err != nil {
			t.Fatal(err)
		}
		return values
	}
}

func TestExternalSeoEisensteinProgram(t *testing.T) {
	column, worst := columns(t, "forecast/seo_eisenstein_cases.tsv"), 0.0
	for i, n := range column("n") {
		square := func(name string) float64 { return column(name)[i] * column(name)[i] }
		np, beta := powerAtPivot*n*square("sigma8"), column("beta")[i]
		c := clustering{[3]float64{np, 2 * np * beta, np * beta * beta}, square("Sigma_perp"), square("Sigma_par"), square("Sigma_z")}
		d, h, r := sharedAcoustics().information(&c, 1e9*column("V")[i]).errors()
		for name, got := range map[string]float64{"sigma_D": d, "sigma_H": h, "r": r} {
			within(t, name, got/column(name)[i], 1, 0.015)
			worst = max(worst, math.Abs(got/column(name)[i]-1))
		}
	}
	t.Logf("largest difference: %.2f%%", 100*worst)
}

func TestExternalDESIForecast(t *testing.T) {
	const name = "forecast/desi_font_ribera.tsv"
	_, o := preset(t, "wfmos", func(s *config.Survey) {
		s.Cosmology.OmegaM, s.Cosmology.Sigma8 = 0.3156, 0.83
		s.Instrument.Fibres, s.Instrument.Field, s.Instrument.Reconstruction = 5000, 3.2, true
		s.Time, s.Low.Area, s.Low.ZMin, s.Low.ZMax, s.Low.BinWidth, s.Low.Repeats = 5000, new(14000.0), 0.1, 1.9, 0.1, 5
		s.Low.Table = outside(name)
		s.Low.Tracers = []config.Tracer{{Column: "ELG", Bias: new(0.84)}, {Column: "LRG", Bias: new(1.7)}, {Column: "QSO", Bias: new(1.2)}}
	})
	column, bins, worst := columns(t, name), o.Bins(), 0.0
	for i := range column("z") {
		for name, got := range map[string]float64{"sigma_DA": bins[i].SigmaD, "sigma_H": bins[i].SigmaH} {
			within(t, name, got/column(name)[i], 1, 0.03)
			worst = max(worst, math.Abs(got/column(name)[i]-1))
		}
	}
	t.Logf("largest difference: %.2f%%", 100*worst)
}

func weigh(t *testing.T, mean, covariance, priorName string, rd *float64, method Method) *Comparison {
	t.Helper()
	data, err := ReadBAO(config.BAOFiles{Mean: outside("bao/" + mean), Covariance: outside("bao/" + covariance), FiducialRD: rd})
	prior, errPrior := ParsePrior(priorName)
	if err := errors.Join(err, errPrior); err != nil {
		t.Fatal(err)
	}
	c, err := Compare(t.Context(), data, false, prior, method)
	if err != nil {
		t.Fatal(err)
	}
	return c
}

var byQuadrature = Method{Name: Quadrature, Tolerance: 1e-3}

func TestExternalDESIEvidence(t *testing.T) {
	c := weigh(t, "desi_dr2_mean.txt", "desi_dr2_cov.txt", "paper", nil, byQuadrature)
	within(t, "ln Z of ΛCDM", *c.Models.LCDM.LnZ, -12.3156, 0.001)
	within(t, "ln Z of w0wa", *c.Models.W0WA.LnZ, -13.5681, 0.001)
	for i, published := range [][2]float64{{0.2975, 0.0086}, {101.54, 0.73}} {
		p := c.Models.LCDM.Parameters[i]
		within(t, p.Name, p.Mean, published[0], 0.05*published[1])
		within(t, "the error of "+p.Name, p.Sigma, published[1], 0.02*published[1])
	}
	if len(c.Models.LCDM.CutBy) != 0 || len(c.Models.W0WA.CutBy) != 1 {
		t.Errorf("cut by %v and %v", c.Models.LCDM.CutBy, c.Models.W0WA.CutBy)
	}
	within(t, "ln B under DESI's prior", weigh(t, "desi_dr2_mean.txt", "desi_dr2_cov.txt", "desi", nil, byQuadrature).LnB, 1.41, 0.005)
}

func TestExternalNestedSamplingOverSeeds(t *testing.T) {
	for _, prior := range []string{"paper", "desi"} {
		exact := weigh(t, "desi_dr2_mean.txt", "desi_dr2_cov.txt", prior, nil, byQuadrature)
		var offsets [2][100]float64
		var reported [2]float64
		for seed := range offsets[0] {
			method := Method{Name: Nested, Sampler: evidence.Sampler{Live: 500, Seed: [2]uint64{uint64(seed)}}}
			c := weigh(t, "desi_dr2_mean.txt", "desi_dr2_cov.txt", prior, nil, method)
			offsets[0][seed], offsets[1][seed] = *c.Models.LCDM.LnZ-*exact.Models.LCDM.LnZ, *c.Models.W0WA.LnZ-*exact.Models.W0WA.LnZ
			reported[0], reported[1] = reported[0]+*c.Models.LCDM.Error/100, reported[1]+*c.Models.W0WA.Error/100
		}
		for i, model := range []string{"ΛCDM", "w0wa"} {
			bias, scatter := stat.MeanStdDev(offsets[i][:], nil)
			t.Logf("%s, %s: bias %.3f ± %.3f, scatter %.3f, reported %.3f", prior, model, bias, scatter/10, scatter, reported[i])
			within(t, "bias", bias, 0, 3*scatter/10)
			within(t, "scatter over reported error", scatter/reported[i], 1, 0.3)
		}
	}
}

func TestExternalOlderBAOFiles(t *testing.T) {
	dr1 := weigh(t, "desi_dr1_mean.txt", "desi_dr1_cov.txt", "paper", nil, byQuadrature).Models.LCDM.Parameters
	within(t, "DR1's published Ωm", dr1[0].Mean, 0.295, 0.002)
	within(t, "DR1's published h r_d", dr1[1].Mean, 101.8, 0.2)

	dr16 := weigh(t, "sdss_DR16_LRG_BAO_DMDH.dat", "sdss_DR16_LRG_BAO_DMDH_covtot.txt", "paper", nil, byQuadrature)
	within(t, "ln B from one redshift", dr16.LnB, 0, 1)

	const mean, covariance = "sdss_DR12Consensus_bao.dat", "BAO_consensus_covtot_dM_Hz.txt"
	if _, err := ReadBAO(config.BAOFiles{Mean: outside("bao/" + mean), Covariance: outside("bao/" + covariance)}); err == nil {
		t.Error("distances in Mpc were read as ratios")
	}
	hrd := weigh(t, mean, covariance, "paper", new(147.78), byQuadrature).Models.LCDM.Parameters[1]
	within(t, "DR12's h r_d against Planck's", hrd.Mean, 99.1, 2*hrd.Sigma)
}
