package main

import (
	"strings"

	"github.com/spf13/cobra"

	"weft/internal/config"
)

func init() {
	presets := listing{Title: "Print a commented settings file to start from. The default is demo.\n"}
	var names []string
	for _, p := range config.Presets() {
		presets.add("  "+p.Name, p.Summary)
		names = append(names, p.Name)
	}
	root.AddCommand(&cobra.Command{
		Use:       "init [PRESET]",
		Short:     "Print a commented settings file",
		Long:      presets.String(),
		Example:   "  weft init sdss > run.toml",
		Args:      cobra.MaximumNArgs(1),
		ValidArgs: names,
		RunE: func(cmd *cobra.Command, args []string) error {
			text, err := config.PresetFile(append(args, "demo")[0])
			if err != nil {
				return err
			}
			return show(cmd, map[string]string{"settings": text}, listing{Title: strings.TrimSuffix(text, "\n")})
		},
	})
}
