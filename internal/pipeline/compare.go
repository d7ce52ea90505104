package pipeline

import (
	"cmp"
	"context"

	"weft/hdf5io"
	"weft/internal/info"
)

// CompareSpec describes a comparison of finished maps.
type CompareSpec struct {
	MapSpec
	Weights  info.Weights
	Galaxies GalaxySpec // for U3, if Catalogue is set
	Output   string     // an HDF5 file for the derived maps, or ""
}

// Compare computes the information maps and the utilities of finished posteriors, and ranks them.
func Compare(ctx context.Context, spec CompareSpec) (*info.Summary, error) {
	if err := spec.Weights.Check(); err != nil {
		return nil, err
	}
	f, err := openFinishedMaps(ctx, spec.MapSpec)
	if err != nil {
		return nil, err
	}
	defer f.close()
	setup := info.Setup{Grid: f.Box.Grid, Alpha: f.alpha}
	for _, c := range f.classifiers {
		setup.Classifiers = append(setup.Classifiers, info.Classifier{
			Name: c.Name, Prior: *c.Prior, Models: c.Models(), GivenJS: c.Models() == 1 && f.jsModels[c.Name] != nil,
		})
	}
	var out *hdf5io.Maps
	if spec.Output != "" {
		if err := replaceOnlyOwn(spec.Output, "compare", append(f.inputs, spec.Galaxies.Catalogue)...); err != nil {
			return nil, err
		}
		if out, err = f.createComparisonFile(spec.Output, setup); err != nil {
			return nil, err
		}
		defer out.Close()
		_ = out.SetText("/", commandAttr, "compare") // Commit reports a failure
	}
	summary, err := f.measure(ctx, setup, out)
	if err != nil {
		return nil, err
	}
	f.describe(summary)
	if spec.Galaxies.Catalogue != "" {
		maps, err := f.galaxyMaps(ctx)
		if err == nil {
			err = TypeGalaxies(ctx, spec.Galaxies, maps, summary)
		}
		if err != nil {
			return nil, err
		}
	}
	summary.Rank(spec.Weights)
	if out != nil {
		return summary, out.Commit()
	}
	return summary, nil
}

// measure streams the planes through the information measures, and into out unless it is nil.
func (f *finishedMaps) measure(ctx context.Context, setup info.Setup, out *hdf5io.Maps) (*info.Summary, error) {
	totals := info.NewTotals(setup)
	err := f.eachPlane(ctx, func() func(x int) error {
		mapper, planes := info.NewMapper(setup), make([][]info.Plane, len(f.classifiers))
		for i, c := range f.classifiers {
			for range c.Models() {
				planes[i] = append(planes[i], newPlane(setup.Grid))
			}
		}
		return func(x int) error {
			for i, c := range f.classifiers {
				for model, plane := range planes[i] {
					if err := c.Posterior(model, x, plane); err != nil {
						return err
					}
				}
				if setup.Classifiers[i].GivenJS {
					if err := f.jsModels[c.Name](x, mapper.JSModels[i]); err != nil {
						return err
					}
				}
			}
			totals.Add(x, mapper.Plane(planes, f.planeOf(f.mask, x)))
			var err error
			if out != nil {
				eachMeasure(setup, &mapper.Maps, func(name string, plane []byte) { err = cmp.Or(err, out.WritePlane(name, x, plane)) })
			}
			return err
		}
	})
	if err != nil {
		return nil, err
	}
	return totals.Summary()
}
