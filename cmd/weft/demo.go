package main

import (
	"path/filepath"
	"runtime"

	"github.com/spf13/cobra"

	"weft/internal/config"
	"weft/internal/pipeline"
)

func init() {
	var l launcher
	var output string
	cmd := &cobra.Command{
		Use:   "demo",
		Short: "Run the whole pipeline on a small mock survey",
		Long: `Run three classifiers under three dark-energy models on a small mock survey,
with no input files, and print their utilities. "weft init demo" prints the settings.`,
		Example: "  weft demo -o weft-demo",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			dir, err := filepath.Abs(output)
			if err != nil {
				return err
			}
			settings := config.Demo()
			settings.Output = config.Path(dir)
			web, err := pipeline.NewWeb(cmd.Context(), *settings, nil, version)
			if err != nil {
				return err
			}
			if !cmd.Flags().Changed("ranks") {
				l.ranks = min(max(runtime.GOMAXPROCS(0), 2), 8)
			}
			return runWeb(cmd, &l, web)
		},
	}
	cmd.Flags().StringVarP(&output, "output", "o", "weft-demo", "the folder for the results")
	l.addFlags(cmd)
	root.AddCommand(cmd)
}
