package main

import (
	"runtime"

	"github.com/spf13/cobra"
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
				Go      string `json:"go"`
			}{version, runtime.Version()}
			var l listing
			l.add("weft", build.Version)
			l.add("go", build.Go)
			return show(cmd, build, l)
		},
	})
}
