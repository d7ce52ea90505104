package main

import (
	"cmp"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"path/filepath"
	"strconv"
	"strings"

	"weft/internal/cosmo"
	"weft/internal/survey"
)

//go:embed samplers.py
var samplersScript string

var (
	baoFiles     = command.Flags().StringSlice("bao", nil, "evidence: `MEAN,COV` of measured BAO distances (default: a mock like DESI's)")
	dynestyPath  = command.Flags().String("dynesty", "", "evidence: a Python `program` that can import dynesty")
	nautilusPath = command.Flags().String("nautilus", "", "evidence: a Python `program` that can import nautilus")
)

func init() {
	register(suite{name: "evidence", summary: "weft evidence, beside --dynesty and --nautilus if given", usual: true, run: timeEvidence})
	register(suite{name: "survey", summary: "weft survey forecast, bayes and optimize", usual: true, run: timeSurveys})
}

// bao returns the paths of the distances and their covariance.
func (b *bench) bao() (mean, covariance string, err error) {
	switch files := *baoFiles; len(files) {
	case 0:
	case 2:
		mean, err = filepath.Abs(files[0])
		covariance, errCovariance := filepath.Abs(files[1])
		return mean, covariance, cmp.Or(err, errCovariance)
	default:
		return "", "", errors.New("--bao takes two files: MEAN,COV")
	}
	// Distances in ΛCDM with h r_d = 100 Mpc, good to 1.2% and 1.8%.
	redshifts, c := []float64{0.3, 0.5, 0.7, 0.9, 1.3, 1.5, 2.3}, cosmo.Cosmology{OmegaM: 0.3, W0: -1}
	var rows, matrix strings.Builder
	for i, z := range redshifts {
		for j, d := range [2]float64{c.Distance(z) / 100, cosmo.HubbleDistance / c.E(1/(1+z)) / 100} {
			fmt.Fprintln(&rows, z, d, [2]string{"DM_over_rs", "DH_over_rs"}[j])
			sigma := d * [2]float64{0.012, 0.018}[j]
			fmt.Fprintf(&matrix, "%s%g%s\n", strings.Repeat("0 ", 2*i+j), sigma*sigma, strings.Repeat(" 0", 2*(len(redshifts)-i)-j-1))
		}
	}
	return "mean.txt", "cov.txt", cmp.Or(b.write("mean.txt", rows.String()), b.write("cov.txt", matrix.String()))
}

func timeEvidence(b *bench) error {
	mean, covariance, err := b.bao()
	if err := cmp.Or(err, b.write("samplers.py", samplersScript)); err != nil {
		return err
	}
	rows := [][]string{{"job", "seconds", "ln Z of w0wa", "times Weft's"}}
	weigh := func(job string, flags ...string) (seconds, sigma float64, err error) {
		var c survey.Comparison
		seconds, err = b.fastest(func() error {
			p, err := b.weft(append([]string{"evidence", "--json", "--bao", mean, covariance}, flags...)...)
			return cmp.Or(err, json.Unmarshal(p.stdout, &c))
		})
		if err != nil {
			return 0, 0, err
		}
		fit := &c.Models.W0WA
		rows = append(rows, []string{job, figure(seconds), fmt.Sprintf("%.4f ± %.4f", *fit.LnZ, *fit.Error), ""})
		return seconds, *fit.Error, nil
	}
	if _, _, err := weigh("quadrature"); err != nil {
		return err
	}
	live := 500
	for _, peer := range [][2]string{{"dynesty", *dynestyPath}, {"nautilus", *nautilusPath}} {
		ours, sigma, err := weigh(fmt.Sprintf("nested, %d live points", live), "--method", "nested", "--live", strconv.Itoa(live))
		if err != nil {
			return err
		}
		live = 1000 * int(math.Ceil(1.03*float64(live)*sigma*sigma/(0.01*0.01)/1000)) // for an error of 0.01
		if peer[1] == "" {
			continue
		}
		python, err := program(peer[1])
		if err != nil {
			return err
		}
		p, err := b.measure(b.command(python, "samplers.py", peer[0], mean, covariance, strconv.Itoa(b.threads)))
		if err != nil {
			return err
		}
		var seconds, lnZ float64
		if _, err := fmt.Sscan(string(p.stdout), &seconds, &lnZ, &sigma); err != nil {
			return fmt.Errorf("%s printed %q: %w", peer[0], p.stdout, err)
		}
		rows = append(rows, []string{peer[0], figure(seconds), fmt.Sprintf("%.4f ± %.4f", lnZ, sigma), figure(seconds / ours)})
	}
	b.table("Evidence of "+filepath.Base(mean), rows,
		"Weft's time is the whole command, for both models. A peer's is its sampling of the w0wa model alone, with a NumPy likelihood: "+
			"dynesty with 500 live points and bootstrap=0, nautilus to 10,000 effective samples.")
	return nil
}

func timeSurveys(b *bench) error {
	if err := b.write("survey.toml", `preset = "sumire"`); err != nil {
		return err
	}
	rows := [][]string{{"weft survey", "seconds"}}
	for _, line := range []string{"forecast", "bayes", "optimize --figure detf", "optimize --figure ln-b", "optimize --figure area"} {
		p, err := b.weft(append([]string{"survey"}, append(strings.Fields(line), "survey.toml")...)...)
		if err != nil {
			return err
		}
		rows = append(rows, []string{line, figure(p.seconds)})
	}
	b.table("Survey design, preset sumire", rows,
		"Whole commands, run once, with their reports. The grid is 20 × 20, ln B is by quadrature, and a search has 10,000 steps over ten variables.")
	return nil
}
