package main

import (
	"errors"
	"fmt"
	"math"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"weft/internal/config"
	"weft/internal/pipeline"
	"weft/internal/survey"
)

// weigher holds the flags of "weft evidence".
type weigher struct {
	means      []string
	fiducialRD float64
	cmb        bool
	prior      string
	method     survey.Method
	samples    string
}

func init() {
	var w weigher
	cmd := &cobra.Command{
		Use:   "evidence --bao MEAN COV",
		Short: "Weigh ΛCDM against evolving dark energy on measured BAO distances",
		Long: `Compute the Bayes factor of flat ΛCDM against w(a) = w0 + wa (1 − a). ln B > 0
favours ΛCDM. MEAN has rows of redshift, value and quantity, such as
"0.51 13.59 DM_over_rs", and COV is their covariance matrix.`,
		Example: `  weft evidence --bao desi_dr2_mean.txt desi_dr2_cov.txt
  weft evidence --bao desi_dr2_mean.txt desi_dr2_cov.txt --cmb --prior desi
  weft evidence --bao mean.txt cov.txt --prior 'w0=-2:0,wa=-3:2,w0+wa<0' --method nested --samples posterior.csv`,
		Args: func(_ *cobra.Command, covariances []string) error {
			if len(w.means) == 0 || len(w.means) != len(covariances) {
				return errors.New("--bao takes two files, the distances and their covariance")
			}
			return nil
		},
	}
	f := cmd.Flags()
	f.StringArrayVar(&w.means, "bao", nil, "`MEAN COV`: distances and their covariance; repeat it for independent sets")
	f.Float64Var(&w.fiducialRD, "fiducial-rd", 0, "the sound horizon, in `Mpc`, of files that give distances in Mpc")
	f.BoolVar(&w.cmb, "cmb", false, "add the Planck 2018 distance priors")
	f.StringVar(&w.prior, "prior", "paper", "paper (w0=-2:-0.33,wa=-1.33:1.33), desi (w0=-3:1,wa=-3:2,w0+wa<0), or such ranges")
	f.StringVar(&w.method.Name, "method", survey.Quadrature, "quadrature, nested or savage-dickey")
	f.Float64Var(&w.method.Tolerance, "tolerance", 1e-3, "the error that quadrature allows in each ln Z")
	f.IntVar(&w.method.Sampler.Live, "live", 8000, "live points of nested sampling")
	f.Uint64Var(&w.method.Sampler.Seed[0], "seed", 1, "seed of nested sampling")
	f.StringVar(&w.samples, "samples", "", "write nested sampling's posterior samples to this CSV `file`")
	threads := threadsFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, covariances []string) error {
		w.method.Sampler.Threads, w.method.Sampler.Samples = threads(), w.samples != ""
		return w.run(cmd, covariances)
	}
	root.AddCommand(cmd)
}

func (w *weigher) check() error {
	w.method.Name = strings.ToLower(w.method.Name)
	switch m := w.method; {
	case !slices.Contains([]string{survey.Quadrature, survey.Nested, survey.SavageDickey}, m.Name):
		return fmt.Errorf("--method is quadrature, nested or savage-dickey, not %q", m.Name)
	case !(m.Tolerance >= 1e-5 && m.Tolerance <= 0.1):
		return errors.New("--tolerance must be from 1e-5 to 0.1")
	case m.Sampler.Live < 100 || m.Sampler.Live > 10_000_000:
		return errors.New("--live must be from 100 to 10000000")
	case w.samples != "" && m.Name != survey.Nested:
		return errors.New("--samples needs --method nested")
	case w.fiducialRD != 0 && !(w.fiducialRD >= 50 && w.fiducialRD <= 300):
		return errors.New("--fiducial-rd must be from 50 to 300 Mpc")
	}
	return nil
}

func (w *weigher) read(covariances []string) (all survey.Data, err error) {
	same := func(a, b string) bool {
		first, errA := os.Stat(a)
		second, errB := os.Stat(b)
		return errA == nil && errB == nil && os.SameFile(first, second)
	}
	for i, mean := range w.means {
		if same(w.samples, mean) || same(w.samples, covariances[i]) {
			return nil, fmt.Errorf("--samples %s would overwrite an input", w.samples)
		}
		if slices.ContainsFunc(w.means[:i], func(earlier string) bool { return same(earlier, mean) }) {
			return nil, fmt.Errorf("%s is given twice", mean)
		}
		files := config.BAOFiles{Mean: config.Path(mean), Covariance: config.Path(covariances[i])}
		if w.fiducialRD != 0 {
			files.FiducialRD = &w.fiducialRD
		}
		data, err := survey.ReadBAO(files)
		if err != nil {
			return nil, err
		}
		all = append(all, data...)
	}
	return all, nil
}

func (w *weigher) run(cmd *cobra.Command, covariances []string) error {
	if err := w.check(); err != nil {
		return err
	}
	prior, err := survey.ParsePrior(w.prior)
	if err != nil {
		return err
	}
	data, err := w.read(covariances)
	if err != nil {
		return err
	}
	c, err := survey.Compare(cmd.Context(), data, w.cmb, prior, w.method)
	if err != nil {
		return err
	}
	if w.samples != "" {
		if err := pipeline.WritePosterior(w.samples, c); err != nil {
			return err
		}
	}
	return show(cmd, c, evidenceListings(c)...)
}

// plusMinus formats a value to the second digit of its error, and to at most the given decimals.
func plusMinus(value, sigma float64, most int) string {
	decimals := int(max(0, min(float64(most), 1-math.Floor(math.Log10(sigma)))))
	unit := math.Pow10(-decimals)
	return number(value, decimals) + " ± " + number(max(sigma, unit), decimals)
}

func evidenceListings(c *survey.Comparison) []listing {
	lnB := number(c.LnB, 2)
	if c.Error != nil {
		lnB = plusMinus(c.LnB, *c.Error, 4)
	}
	verdict := listing{Title: fmt.Sprintf("ln B = %s by %s: %s", lnB, c.Method, c.Verdict), Note: "Prior: " + c.Prior.String()}
	fits := listing{Header: []string{"", "prior", "lcdm", "w0wa"}}
	lcdm, w0wa := &c.Models.LCDM, &c.Models.W0WA
	if w0wa.LnZ != nil {
		fits.add("ln Z", "", plusMinus(*lcdm.LnZ, *lcdm.Error, 4), plusMinus(*w0wa.LnZ, *w0wa.Error, 4))
	}
	for i, p := range w0wa.Parameters {
		held := [2]string{"-1", "0"}[min(i, 1)]
		if i >= 2 {
			held = plusMinus(lcdm.Parameters[i-2].Mean, lcdm.Parameters[i-2].Sigma, 6)
		}
		fits.add(p.Name, fmt.Sprintf("[%g, %g]", p.Lo, p.Hi), held, plusMinus(p.Mean, p.Sigma, 6))
	}
	var notes []string
	for i, fit := range []*survey.Fit{lcdm, w0wa} {
		if len(fit.CutBy) > 0 {
			notes = append(notes, fmt.Sprintf("The %s posterior is cut by the prior's edge at %s; ln B depends on where that lies.",
				fits.Header[2+i], strings.Join(fit.CutBy, ", ")))
		}
	}
	if len(w0wa.CutBy) > 0 && c.Error == nil {
		notes = append(notes, "The Gaussian of savage-dickey ignores the cut; quadrature does not.")
	}
	fits.Note = strings.Join(notes, "\n")
	return []listing{verdict, fits}
}
