package pipeline

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"slices"

	"github.com/google/renameio/v2"

	"weft/hdf5io"
	"weft/internal/info"
	"weft/internal/job"
	"weft/internal/slab"
)

// webResult streams the reduction's planes into the result file. It keeps only
// the sums, and the byte cubes that the galaxies are looked up in.
type webResult struct {
	*Web
	totals job.Totals
	priors []priorPair
	file   *hdf5io.Maps
	sums   *info.Totals

	tracked     []int
	trackedMask []uint8
	kept        map[string][]uint8 // by dataset; nil without galaxies
}

// NewResult begins result.h5, under a temporary name.
func (j *Web) NewResult(totals job.Totals) (job.Result, error) {
	priors, err := j.priors(totals)
	if err != nil {
		return nil, err
	}
	r := &webResult{Web: j, totals: totals, priors: priors, sums: info.NewTotals(j.setup(priors)), tracked: info.TrackedVoxels(j.box.Grid)}
	r.trackedMask = make([]uint8, len(r.tracked))
	if j.isMock() || j.Settings.Galaxies.File != "" {
		voxels := j.box.Grid * j.box.Grid * j.box.Grid
		r.kept = map[string][]uint8{maskMap: make([]uint8, voxels)}
		for _, c := range j.classifiers {
			r.kept[c.Name+"/decision"] = make([]uint8, voxels)
		}
	}
	if r.file, err = hdf5io.CreateMaps(j.path(resultFile)); err != nil {
		return nil, err
	}
	if err := r.layOut(); err != nil {
		r.Discard()
		return nil, err
	}
	return r, nil
}

func (r *webResult) Write(b job.Block) error {
	if b.Name == sumsBlock {
		sums := make(info.PlaneSums, len(b.Data)/8)
		copy(slab.Bytes(sums), b.Data)
		r.sums.Add(b.Part, sums)
		return nil
	}
	first := b.Part * r.box.Grid * r.box.Grid
	if cube := r.kept[b.Name]; cube != nil {
		copy(cube[first:], b.Data)
	}
	if b.Name == maskMap {
		for i, voxel := range r.tracked {
			if voxel >= first && voxel < first+len(b.Data) {
				r.trackedMask[i] = b.Data[voxel-first]
			}
		}
	}
	return r.file.WritePlane(b.Name, b.Part, b.Data)
}

func (r *webResult) Discard() { r.file.Close() }

func (r *webResult) Finish() error {
	summary, err := r.summary()
	if err != nil {
		return err
	}
	if r.kept != nil {
		if err := r.addGalaxies(context.Background(), summary); err != nil {
			return err
		}
	}
	summary.Rank(r.Settings.Weights)
	text, err := json.MarshalIndent(summary, "", "  ")
	if err != nil {
		return err
	}
	// What describes an earlier result must not be left beside a newer one.
	stale := []string{summaryFile}
	if summary.Galaxies == nil {
		stale = append(stale, galaxyTypesFile)
	}
	for _, name := range stale {
		if err := os.Remove(r.path(name)); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	if err := r.file.Commit(); err != nil {
		return err
	}
	return renameio.WriteFile(r.path(summaryFile), append(text, '\n'), 0o666, renameio.WithTempDir(r.plan.Dir))
}

func (r *webResult) summary() (*info.Summary, error) {
	summary, sumsErr := r.sums.Summary()
	samples, err := r.records(r.totals, sampleRole)
	if err := cmp.Or(sumsErr, err); err != nil {
		return nil, err
	}
	summary.Samples, summary.Mock, summary.Models = new(len(samples)), r.isMock(), r.modelNames()
	summary.Notes = slices.Concat(r.Notes, summary.Notes)
	for i, c := range r.classifiers {
		u, p := summary.Classifiers[c.Name], r.priors[i]
		u.PriorScatter, u.PriorSource = p.late.Scatter, p.source
		if p.primordial != nil {
			u.PrimordialPrior, u.PrimordialPriorScatter = &p.primordial.Mean, p.primordial.Scatter
		}
		chain := make([][]uint8, len(samples))
		for s, record := range samples {
			chain[s] = record[i].Tracked
		}
		u.SetEffectiveSamples(chain, r.trackedMask)
	}
	return summary, nil
}

func (j *Web) modelNames() (names []string) {
	for _, m := range j.models {
		names = append(names, m.name)
	}
	return names
}

func (j *Web) classifierNames() (names []string) {
	for _, c := range j.classifiers {
		names = append(names, c.Name)
	}
	return names
}
