package pipeline

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"weft/internal/info"
)

// Galaxies gives a catalogue's galaxies their types from finished maps, or with no files of maps
// takes the catalogue's own, and returns the count tables and U3.
func Galaxies(ctx context.Context, spec GalaxySpec, from MapSpec) (*info.Summary, error) {
	if ext := strings.ToLower(filepath.Ext(spec.Output)); slices.Contains([]string{".fits", ".fit", ".gz", ".h5", ".hdf5", ".npz"}, ext) {
		return nil, fmt.Errorf("the output is CSV, so %s is a misleading name for it", spec.Output)
	}
	summary, inputs := info.NewSummary(), []string{spec.Catalogue}
	var maps *GalaxyMaps
	if len(from.Files) > 0 {
		f, err := openFinishedMaps(ctx, from)
		if err != nil {
			return nil, err
		}
		defer f.close()
		if maps, err = f.galaxyMaps(ctx); err != nil {
			return nil, err
		}
		f.describe(summary)
		inputs = append(inputs, f.inputs...)
	}
	if err := refuseToReplace(spec.Output, inputs...); err != nil {
		return nil, err
	}
	if err := TypeGalaxies(ctx, spec, maps, summary); err != nil {
		return nil, err
	}
	return summary, nil
}
