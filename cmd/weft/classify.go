package main

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"weft/internal/info"
	"weft/internal/pipeline"
	"weft/internal/report"
)

// besideOutput is the value of --plot with no file name.
const besideOutput = "OUT.png"

func init() {
	var spec pipeline.ClassifySpec
	var field fieldFlags
	cmd := &cobra.Command{
		Use:   "classify FILE -o OUT.h5",
		Short: "Sort one field or snapshot into voids, sheets, filaments and clusters",
		Long: `Classifies a snapshot by the T-web, DIVA and ORIGAMI, or a density field by the
T-web, and writes the types to an HDF5 file.

A snapshot is Gadget binary, or Gadget, AREPO or SWIFT HDF5: name any file of a
set, its stem or its folder. A field is an npy cube, an HDF5 dataset (FILE or
FILE:/path), a BORG sample or a Simbelmynë field. The options from --sign on are
for linear fields and white noise.`,
		Example: `  weft classify snapdir_004 -o types.h5 --plot
  weft classify density.npy --box 750 --smoothing 4 --threshold 0.2 -o types.h5`,
		Args: func(cmd *cobra.Command, args []string) error {
			// The flag's value is optional, so in "--plot slice.png" the name arrives as an argument.
			if len(args) == 2 && spec.Plot == besideOutput && slices.ContainsFunc(args, isPicture) {
				return nil
			}
			return cobra.ExactArgs(1)(cmd, args)
		},
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := field.parse(cmd); err != nil {
				return err
			}
			if i := slices.IndexFunc(args, isPicture); len(args) == 2 {
				spec.Plot, args[0] = args[i], args[1-i]
			} else if spec.Plot == besideOutput {
				spec.Plot = strings.TrimSuffix(spec.Output, filepath.Ext(spec.Output)) + ".png"
			} else if spec.Plot != "" && !isPicture(spec.Plot) {
				return fmt.Errorf("the picture's name, %s, must end in .png or .pdf", spec.Plot)
			}
			spec.Input, spec.Field, spec.Threads, spec.Version = args[0], field.FieldSpec, field.threads, version
			c, err := pipeline.Classify(cmd.Context(), spec)
			if err != nil {
				return err
			}
			for _, note := range c.Notes {
				fmt.Fprintln(cmd.ErrOrStderr(), "weft:", note)
			}
			if spec.Plot != "" {
				if err := report.Slice(spec.Output, spec.Plot); err != nil {
					return err
				}
			}
			return show(cmd, c, classifiedListings(c, spec.Plot)...)
		},
	}
	flags := cmd.Flags()
	addOutputFlag(cmd, &spec.Output, "the HDF5 `file` to write")
	flags.StringSliceVar(&spec.Methods, "classifier", nil, "`names` among tweb, diva, origami and vweb (default: those of the first three that the file allows)")
	flags.IntVar(&spec.Grid, "grid", 0, "cells along a side for a snapshot's maps (default: half its particles along a side)")
	flags.Float64Var(&spec.Threshold, "threshold", 0, "eigenvalues above this count as collapsing; for ORIGAMI, the depth of a crossing in Mpc/h")
	flags.Float64Var(&spec.Smoothing, "smoothing", 0, "`radius` of Gaussian smoothing in Mpc/h")
	flags.StringVar(&spec.Plot, "plot", "", "draw the middle slice into this PNG or PDF `file`, or with no name beside the output")
	flags.Lookup("plot").NoOptDefVal = besideOutput
	flags.StringVar(&spec.Kind, "kind", "", "what the file holds: snapshot, density, linear or white-noise (default: a snapshot or a density)")
	flags.StringVar(&spec.Snapshot.Unit, "unit", "", "a snapshot's unit of length, kpc/h or Mpc/h (default: from its header)")
	flags.StringVar(&spec.Snapshot.InitialConditions, "initial-conditions", "", "a `snapshot` that shows where on the lattice each particle ID began")
	field.add(cmd)
	root.AddCommand(cmd)
}

func isPicture(name string) bool {
	return slices.Contains([]string{".png", ".pdf"}, strings.ToLower(filepath.Ext(name)))
}

func classifiedListings(c *pipeline.Classified, picture string) []listing {
	var about listing
	about.add("input", fmt.Sprintf("%s (%s)", c.Input, c.Source))
	if c.LengthUnit != "cell" {
		about.add("box", fmt.Sprintf("%.7g %s", c.Box, c.LengthUnit))
	}
	if c.IDOrder != "" {
		about.add("particles", fmt.Sprintf("%d, IDs %s", c.Particles, c.IDOrder))
	} else if c.Particles > 0 {
		about.add("particles", fmt.Sprint(c.Particles))
	}
	about.add("grid", fmt.Sprintf("%d³", c.Grid))
	about.add("output", c.Output)
	if picture != "" {
		about.add("picture", picture)
	}
	types := listing{Header: append([]string{"classifier", "share of"}, info.TypeNames[:]...)}
	for _, name := range c.Order {
		count := c.Classifiers[name]
		row := []string{name, count.Of}
		for _, fraction := range count.Fractions {
			row = append(row, number(fraction, 4))
		}
		types.add(row...)
	}
	return []listing{about, types}
}
