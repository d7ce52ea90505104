package main

import (
	"github.com/spf13/cobra"

	"weft/internal/report"
)

func init() {
	root.AddCommand(&cobra.Command{
		Use:   "report DIR",
		Short: "Draw the report of a finished run or survey job again",
		Long: `Draw the report of a finished run or survey job again, from the files in its
folder: report.html, which works offline, and each figure as PNG and PDF in
figures/. For a run it also writes result.xdmf, which opens the maps in ParaView.`,
		Example: "  weft report out",
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			page, err := report.Write(args[0])
			if err != nil {
				return err
			}
			return show(cmd, map[string]string{"report": page}, listing{Title: page})
		},
	})
}
