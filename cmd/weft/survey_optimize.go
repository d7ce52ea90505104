package main

import (
	"cmp"
	"fmt"
	"path/filepath"
	"sync/atomic"
	"time"

	"github.com/spf13/cobra"

	"weft/internal/pipeline"
)

func optimizeCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "optimize SURVEY.toml",
		Short: "Search for the survey with the best figure of merit",
		Long: `Search the survey's variables by MCMC with annealing, using the Fisher matrix, then
score each chain's best survey by quadrature. Print the winner, and how far each
variable can move before the figure falls by 10%.`,
		Example: "  weft survey optimize survey.toml --figure detf\n  weft survey optimize survey.toml --figure area --vary low",
	}
	addSurveyFlags(cmd)
	settingFlag(cmd, "figure", "optimize.figure", "`detf|ln-b|area`")
	settingFlag(cmd, "vary", "optimize.vary", "the mega-bins to vary: `all|low|high`")
	settingFlag(cmd, "steps", "optimize.steps", "`number` of steps")
	threads := threadsFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		settings, model, err := loadSurveyModel(cmd, args[0])
		if err != nil {
			return err
		}
		search, start := &settings.Optimize, time.Now()
		var steps atomic.Int64
		summary, chains, err := model.Optimize(cmd.Context(), threads(), func() {
			done, all := steps.Add(1), int64(search.Steps)
			if spent := time.Since(start); done%(all/10) == 0 && spent > 2*time.Second {
				left := spent / time.Duration(done) * time.Duration(all-done)
				fmt.Fprintf(cmd.ErrOrStderr(), "Step %d of %d, about %s of search left\n", done, all, left.Round(time.Second))
			}
		})
		if err := cmp.Or(err, cmd.Context().Err()); err != nil {
			return err
		}
		name := "optimize-" + search.Figure
		if search.Vary != "all" {
			name += "-" + search.Vary
		}
		dir := filepath.Join(string(settings.Output), name)
		if err := pipeline.WriteSurvey(dir, summary, chains); err != nil {
			return err
		}
		return showSurvey(cmd, dir, summary)
	}
	return cmd
}
