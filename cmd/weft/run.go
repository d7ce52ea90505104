package main

import (
	"fmt"
	"math"

	"github.com/spf13/cobra"

	"weft/internal/host"
	"weft/internal/pipeline"
	"weft/internal/report"
)

func init() {
	var l launcher
	cmd := &cobra.Command{
		Use:   "run RUN.toml",
		Short: "Turn samples into cosmic-web maps and classifier utilities",
		Long: `Evolve and classify every sample under every model, and write result.h5,
summary.json and report.html to the output folder. The same command resumes an
interrupted run, and extends a finished one when samples have been added.`,
		Example: `  weft init demo > run.toml
  weft run run.toml --dry-run
  weft run run.toml --ranks 4 --team 2`,
		Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			web, err := pipeline.LoadWeb(cmd.Context(), args[0], version)
			if err != nil {
				return err
			}
			return runWeb(cmd, &l, web)
		},
	}
	l.addFlags(cmd)
	root.AddCommand(cmd)
}

// runWeb takes a run to its report, and prints its tables.
func runWeb(cmd *cobra.Command, l *launcher, web *pipeline.Web) error {
	if l.dryRun {
		read, all, err := web.ReadFiles(cmd.Context(), host.Memory()/2, math.MaxInt64)
		if err != nil {
			return err
		}
		inputs := listing{Rows: web.Describe()}
		if read < all {
			inputs.Note = "The samples are too large for this machine to read alone, so only their headers were checked."
		}
		if !*asJSON {
			fmt.Fprintln(cmd.OutOrStdout(), &inputs)
		}
	}
	for _, note := range web.Notes {
		fmt.Fprintf(cmd.ErrOrStderr(), "Note: %s.\n", note)
	}
	if finished, err := l.run(cmd, web); !finished {
		return err
	}
	summary, err := web.Summary()
	if err != nil {
		return err
	}
	if err := show(cmd, summary, utilityListings(summary)...); err != nil {
		return err
	}
	page, err := report.Write(web.Plan().Dir)
	if err != nil {
		return fmt.Errorf("the result is complete, but its report failed: %w", err)
	}
	fmt.Fprintln(cmd.ErrOrStderr(), "Report:", page)
	return nil
}
