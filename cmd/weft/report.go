package main

import (
	"strings"

	"github.com/spf13/cobra"

	"weft/internal/report"
)

func init() {
	root.AddCommand(&cobra.Command{
		Use:   "report DIR",
		Short: "Draw the report of a finished run or survey job again",
		Long: `Draw the report of a finished run or survey job again, from the files in its
folder: report.html, which works offline, and each figure as PNG and PDF in
figures/. For a run it also writes result.xdmf, which opens the maps in ParaView.
For a survey's output folder it draws the report of each command's subfolder.`,
		Example: "  weft report out",
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			var pages []string
			for _, dir := range report.Results(args[0]) {
				page, err := report.Write(dir)
				if err != nil {
					return err
				}
				pages = append(pages, page)
			}
			return show(cmd, map[string][]string{"reports": pages}, listing{Title: strings.Join(pages, "\n")})
		},
	})
}
