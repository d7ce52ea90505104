package pipeline

import (
	"bufio"
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/google/renameio/v2"

	"weft/hdf5io"
	"weft/internal/info"
	"weft/internal/mock"
)

func (j *Web) galaxySpec() GalaxySpec {
	g := j.Settings.Galaxies
	return GalaxySpec{Catalogue: cmp.Or(string(g.File), j.path(mockCatalogueFile)), Label: g.Label, Output: j.path(galaxyTypesFile)}
}

// addGalaxies types the catalogue, which adds U3 to the summary, and puts the
// galaxies that are inside the box into the result file.
func (r *webResult) addGalaxies(ctx context.Context, summary *info.Summary) error {
	maps := &GalaxyMaps{
		Box: r.box, Cosmology: r.models[0].cosmology, Alpha: r.Settings.Galaxies.Alpha,
		Names: r.classifierNames(), Mask: r.kept[maskMap],
	}
	for _, name := range maps.Names {
		maps.Decisions = append(maps.Decisions, r.kept[name+"/decision"])
	}
	if r.drawsGalaxies() {
		if !maps.Box.Placed() {
			maps.Box.Corner = [3]float64{} // these galaxies need no place on the sky
		}
		count, err := r.writeMockCatalogue(maps.Box.Corner)
		if err != nil {
			return err
		}
		if count == 0 {
			summary.Notes = append(summary.Notes, "U3 is undefined: the mock has no galaxies at this mock.density")
			return nil
		}
	}
	var positions []float32
	var labels []int32
	spec := r.galaxySpec()
	spec.Visit = func(p [3]float64, label int) {
		positions, labels = append(positions, float32(p[0]), float32(p[1]), float32(p[2])), append(labels, int32(label))
	}
	if err := TypeGalaxies(ctx, spec, maps, summary); err != nil {
		return err
	}
	return cmp.Or(
		hdf5io.WriteAll(r.file.File, "galaxies/position", positions, len(labels), 3),
		hdf5io.WriteAll(r.file.File, "galaxies/label", labels),
		r.file.SetText("galaxies", "labels", strings.Join(summary.Galaxies.Labels, "\n")),
	)
}

// writeMockCatalogue lists the galaxies that the truth's task counted, and returns their number.
func (r *webResult) writeMockCatalogue(corner [3]float64) (count int, err error) {
	file, err := renameio.NewPendingFile(r.path(mockCatalogueFile), renameio.WithTempDir(r.plan.Dir), renameio.WithPermissions(0o666))
	if err != nil {
		return 0, err
	}
	defer func() { _ = file.Cleanup() }() // the error that led here is the one to report
	out, grid := bufio.NewWriter(file), r.box.Grid
	fmt.Fprintln(out, "x,y,z,is_red") // Flush reports any error
	counts, step := make([]uint64, len(mock.Colours)*grid*grid), r.box.Size/float64(grid)
	for x := range grid {
		if err := r.totals.Plane(counts, galaxyArray, x); err != nil {
			return 0, err
		}
		mock.PlaceGalaxies(counts, r.Settings.Seed, grid, x, func(p [3]float64, colour int) {
			fmt.Fprintf(out, "%.9g,%.9g,%.9g,%d\n", corner[0]+p[0]*step, corner[1]+p[1]*step, corner[2]+p[2]*step, colour)
			count++
		})
	}
	if err := out.Flush(); err != nil {
		return 0, err
	}
	return count, file.CloseAtomicallyReplace()
}
