package main

import (
	"fmt"
	"path/filepath"
	"runtime"
	"strconv"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"weft/internal/config"
	"weft/internal/pipeline"
	"weft/internal/report"
	"weft/internal/survey"
)

func init() {
	cmd := &cobra.Command{
		Use:   "survey",
		Short: "Design a dark-energy survey by its Bayes factor",
		Long: `Forecast, map, scan and optimise a BAO survey's power to tell ΛCDM from evolving
dark energy. Each command writes its tables and a report to a folder of its own
inside the output folder.`,
		Example: `  weft init sumire > survey.toml
  weft survey forecast survey.toml`,
	}
	cmd.AddCommand(forecastCommand(), optimizeCommand(),
		surveyJobCommand("bayes", "Map ln B over the prior on w0 and wa",
			`Forecast the Bayes factor for each true (w0, wa) on a grid over the prior. The
points are tasks for ranks, and the same command resumes an interrupted run.`,
			"  weft survey bayes survey.toml\n  weft survey bayes survey.toml --method savage-dickey --density fixed -o quick"),
		surveyJobCommand("scan", "Compute the figures of merit over a grid of surveys",
			`Score every survey on the grid that the [[scan]] tables describe. The surveys
are tasks for ranks, and the same command resumes an interrupted run.`,
			"  weft survey scan examples/sumire-z-min.toml --ranks 2"))
	root.AddCommand(cmd)
}

// settingNote marks a flag that stands for a setting.
const settingNote = "setting"

// settingFlag adds a flag that overrides the setting with the given dotted name.
func settingFlag(cmd *cobra.Command, flag, setting, help string) {
	cmd.Flags().String(flag, "", help+" (default: the setting "+setting+")")
	cmd.Flags().Lookup(flag).Annotations = map[string][]string{settingNote: {setting}}
}

func addSurveyFlags(cmd *cobra.Command) {
	cmd.Args = cobra.ExactArgs(1)
	cmd.Flags().StringP("output", "o", "", "output `folder` (default: the setting output)")
	settingFlag(cmd, "seed", "seed", "a whole `number`")
	settingFlag(cmd, "density", "bayes.density", "galaxy density at each (w0, wa): `exact|fixed`")
	settingFlag(cmd, "grid", "bayes.grid", "`points` along each side of the w0-wa grid")
	if cmd.Name() != "optimize" {
		settingFlag(cmd, "method", "bayes.method", "`quadrature|nested|savage-dickey`")
	}
}

// loadSurvey reads a settings file, and applies the command's flags to it.
func loadSurvey(cmd *cobra.Command, path string) (*config.Survey, error) {
	var overrides []string
	cmd.Flags().Visit(func(f *pflag.Flag) {
		for _, setting := range f.Annotations[settingNote] {
			value := f.Value.String()
			if _, err := strconv.Atoi(value); err != nil {
				value = strconv.Quote(value)
			}
			overrides = append(overrides, setting+" = "+value)
		}
	})
	settings, err := config.LoadSurvey(path, overrides...)
	if output, _ := cmd.Flags().GetString("output"); err == nil && output != "" {
		output, err = filepath.Abs(output)
		settings.Output = config.Path(output)
	}
	return settings, err
}

func loadSurveyModel(cmd *cobra.Command, path string) (*config.Survey, *survey.Model, error) {
	settings, err := loadSurvey(cmd, path)
	if err != nil {
		return nil, nil, err
	}
	model, err := survey.New(settings)
	return settings, model, err
}

// threadsFlag adds --threads to a command that runs in this process.
func threadsFlag(cmd *cobra.Command) (threads func() int) {
	n := cmd.Flags().Uint16("threads", 0, "threads to use (default: one a core)")
	return func() int {
		if *n == 0 {
			return runtime.GOMAXPROCS(0)
		}
		return int(*n)
	}
}

// showSurvey prints a result whose files are in dir, and draws its report.
func showSurvey(cmd *cobra.Command, dir string, s *survey.Summary) error {
	if err := show(cmd, s, surveyListings(s)...); err != nil {
		return err
	}
	page, err := report.Write(dir)
	if err != nil {
		return fmt.Errorf("the result is complete, but its report failed: %w", err)
	}
	fmt.Fprintln(cmd.ErrOrStderr(), "Report:", page)
	return nil
}

func forecastCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "forecast SURVEY.toml",
		Short: "Print a survey's distance errors and figures of merit",
		Long: `Forecast the distance errors in each redshift bin, the errors on w0 and wa, and
the three figures of merit, with and without the survey.`,
		Example: "  weft survey forecast survey.toml\n  weft survey forecast survey.toml --method savage-dickey --json",
	}
	addSurveyFlags(cmd)
	threads := threadsFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		settings, model, err := loadSurveyModel(cmd, args[0])
		if err != nil {
			return err
		}
		summary, err := model.Forecast(cmd.Context(), threads())
		if err != nil {
			return err
		}
		dir := filepath.Join(string(settings.Output), "forecast")
		if err := pipeline.WriteSurvey(dir, summary, nil); err != nil {
			return err
		}
		return showSurvey(cmd, dir, summary)
	}
	return cmd
}

func surveyJobCommand(name, short, long, example string) *cobra.Command {
	var l launcher
	cmd := &cobra.Command{Use: name + " SURVEY.toml", Short: short, Long: long, Example: example}
	addSurveyFlags(cmd)
	l.addFlags(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		settings, err := loadSurvey(cmd, args[0])
		if err != nil {
			return err
		}
		work, err := pipeline.NewSurvey(name, settings)
		if err != nil {
			return err
		}
		if finished, err := l.run(cmd, work); !finished {
			return err
		}
		summary, err := work.Summary()
		if err != nil {
			return err
		}
		return showSurvey(cmd, work.Plan().Dir, summary)
	}
	return cmd
}

// submittedSurvey is the job that "weft submit" makes of a survey's settings:
// the scan if they describe one, and otherwise the map of ln B.
func submittedSurvey(path string) (work *pipeline.Survey, command []string, err error) {
	settings, err := config.LoadSurvey(path)
	if err != nil {
		return nil, nil, err
	}
	name := "bayes"
	if len(settings.Scan) > 0 {
		name = "scan"
	}
	work, err = pipeline.NewSurvey(name, settings)
	return work, []string{"survey", name, path}, err
}
