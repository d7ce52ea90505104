package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"weft/internal/pipeline"
)

func init() {
	var spec pipeline.GalaxySpec
	var maps mapFlags
	cmd := &cobra.Command{
		Use:   "galaxies CATALOGUE",
		Short: "Give galaxies their web types, and measure what these say about colour",
		Long: `Gives each galaxy of a FITS, CSV or text catalogue the web type of its voxel, and
prints the count table and U3, the mutual information of type and label. The
label is the colour, red or blue, unless --label names a column.

With --maps the catalogue needs ra, dec and redshift, or x, y and z in Mpc/h.
Without, it needs columns of types.`,
		Example: `  weft galaxies sdss.fits --maps out/result.h5 -o typed.csv
  weft galaxies typed.csv --label morphology`,
		Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			for _, flag := range []string{"mask", "distance", "prior", "alpha"} {
				if cmd.Flags().Changed(flag) && len(maps.Files) == 0 {
					return fmt.Errorf("--%s needs --maps", flag)
				}
			}
			if err := maps.parse(); err != nil {
				return err
			}
			spec.Catalogue = args[0]
			summary, err := pipeline.Galaxies(cmd.Context(), spec, maps.MapSpec)
			if err != nil {
				return err
			}
			return show(cmd, summary, utilityListings(summary)...)
		},
	}
	flags := cmd.Flags()
	flags.StringArrayVar(&maps.Files, "maps", nil, "a run's result.h5, or an npz `file` of the BORG SDSS release (may be repeated)")
	flags.StringVarP(&spec.Output, "output", "o", "", "write the catalogue with its types to this CSV `file`")
	flags.StringSliceVar(&spec.Types, "types", nil, "without --maps, the `columns` of types (default: tweb, diva, origami, vweb)")
	addCatalogueFlags(cmd, &spec)
	maps.add(cmd)
	cmd.MarkFlagsMutuallyExclusive("maps", "types")
	root.AddCommand(cmd)
}

// addCatalogueFlags adds the flags that say how to read a catalogue.
func addCatalogueFlags(cmd *cobra.Command, spec *pipeline.GalaxySpec) {
	cmd.Flags().StringVar(&spec.Label, "label", "", "the catalogue's `column` that the types should predict (default: the colour)")
	cmd.Flags().StringSliceVar(&spec.Columns, "columns", nil, "`names` for all the catalogue's columns, in place of its header")
}
