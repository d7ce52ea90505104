package main

import (
	"runtime"

	"github.com/spf13/cobra"

	"weft/internal/vec"
)

// version is set by the Makefile, from git.
var version = "devel"

func init() {
	root.AddCommand(&cobra.Command{
		Use:     "version",
		Short:   "Print the version and the vector instructions in use",
		Example: "  weft version",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			build := struct {
				Version string `json:"version"`
				Vector  string `json:"vector"`
				Go      string `json:"go"`
			}{version, vec.Name, runtime.Version()}
			var l listing
			l.add("weft", build.Version)
			l.add("vector path", build.Vector)
			l.add("compiler", build.Go)
			return show(cmd, build, l)
		},
	})
}
