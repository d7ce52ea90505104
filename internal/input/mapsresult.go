package input

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"weft/hdf5io"
	"weft/internal/cosmo"
	"weft/internal/info"
)

// openResult opens the result.h5 of a run.
func openResult(path string) (*Maps, error) {
	f, err := hdf5io.Open(path)
	if errors.Is(err, hdf5io.ErrNotHDF5) {
		return nil, fmt.Errorf("%s is neither a run's result.h5 nor an npz file of maps", path)
	} else if err != nil {
		return nil, err
	}
	m := &Maps{Path: path, Cosmology: cosmo.SDSS, release: f.Close}
	if err := m.describeResult(f); err != nil {
		f.Close()
		return nil, err
	}
	return m, nil
}

func (m *Maps) describeResult(f *hdf5io.File) error {
	if version, _ := hdf5io.Attr[int](f, "/", "format_version"); version > info.FormatVersion {
		return fmt.Errorf("%s has format version %d, and this Weft reads up to %d: update Weft", m.Path, version, info.FormatVersion)
	}
	groups, err := f.List("/")
	if err != nil {
		return err
	}
	groups = slices.DeleteFunc(groups, func(name string) bool { return !f.HasDataset("/" + name + "/posterior") })
	if len(groups) == 0 {
		return fmt.Errorf("%s has no /<classifier>/posterior: give the result.h5 of a finished run", m.Path)
	}
	order := lines(f, "classifiers")
	slices.SortStableFunc(groups, func(a, b string) int { return slices.Index(order, a) - slices.Index(order, b) })
	if err := m.readResultAttributes(f); err != nil {
		return err
	}
	for _, name := range groups {
		c, err := m.openClassifier(f, name)
		if err != nil {
			return err
		}
		m.Classifiers = append(m.Classifiers, c)
	}
	m.Mask, err = m.optionalCube(f, "/mask")
	return err
}

// lines returns the lines of a root attribute, if it is there.
func lines(f *hdf5io.File, attribute string) []string {
	text, err := f.Text("/", attribute)
	if err != nil {
		return nil
	}
	return strings.Split(text, "\n")
}

func (m *Maps) readResultAttributes(f *hdf5io.File) (err error) {
	if m.Box.Size, err = hdf5io.Attr[float64](f, "/", "box_size"); err != nil {
		return err
	}
	m.Box.Corner = [3]float64{math.NaN(), math.NaN(), math.NaN()}
	if corner, _ := hdf5io.Attrs[float64](f, "/", "corner"); len(corner) == 3 {
		m.Box.Corner = [3]float64(corner)
	}
	// These are all that distances depend on.
	for name, value := range map[string]*float64{"omega_m": &m.Cosmology.OmegaM, "w0": &m.Cosmology.W0, "wa": &m.Cosmology.WA} {
		if stated, err := hdf5io.Attr[float64](f, "/", name); err == nil {
			*value = stated
		}
	}
	if samples, err := hdf5io.Attr[int](f, "/", "samples"); err == nil {
		m.Samples = &samples
	}
	mock, _ := hdf5io.Attr[int](f, "/", "mock")
	m.Mock, m.Models = mock != 0, lines(f, "models")
	return nil
}

func (m *Maps) openClassifier(f *hdf5io.File, name string) (c *ClassifierMaps, err error) {
	group := "/" + name
	c = &ClassifierMaps{Name: name, path: m.Path}
	datasets := []string{group + "/posterior"}
	for _, model := range m.Models[min(1, len(m.Models)):] {
		datasets = append(datasets, group+"/models/"+model+"/posterior")
	}
	for _, dataset := range datasets {
		d, err := m.cube(f, dataset, info.Types)
		if err != nil {
			return nil, err
		}
		n := m.Box.Grid
		c.grid, c.posteriors = n, append(c.posteriors, func(x int, dst info.Plane) (err error) {
			for t := 0; t < info.Types && err == nil; t++ {
				err = hdf5io.Read(d, dst[t], []int{t, x, 0, 0}, []int{1, 1, n, n})
			}
			return err
		})
	}
	if c.Prior, err = optionalPrior(f, group+"/prior"); err != nil {
		return nil, err
	}
	if c.PrimordialPrior, err = optionalPrior(f, group+"/primordial/prior"); err != nil {
		return nil, err
	}
	c.PriorSource, _ = f.Text(group, "prior_source")
	if alpha, unstated := hdf5io.Attr[float64](f, group+"/decision", "alpha"); unstated == nil {
		c.Alpha = alpha
		c.Decision, err = m.optionalCube(f, group+"/decision")
	}
	return c, err
}

// cube opens a dataset whose axes are the given ones and then x, y and z. The first sets the grid.
func (m *Maps) cube(f *hdf5io.File, name string, leading ...int) (*hdf5io.Dataset, error) {
	d, err := f.Dataset(name)
	if err != nil {
		return nil, err
	}
	if m.Box.Grid == 0 && len(d.Dims) > 0 {
		m.Box.Grid = min(max(d.Dims[len(d.Dims)-1], 1), maxMapGrid)
	}
	n := m.Box.Grid
	if want := slices.Concat(leading, []int{n, n, n}); !slices.Equal(d.Dims, want) {
		return nil, fmt.Errorf("%s: %s has shape %v, not %v", m.Path, name, d.Dims, want)
	}
	return d, nil
}

func (m *Maps) optionalCube(f *hdf5io.File, name string) (PlaneReader[uint8], error) {
	if !f.HasDataset(name) {
		return nil, nil
	}
	d, err := m.cube(f, name)
	n := m.Box.Grid
	return func(x int, dst []uint8) error { return hdf5io.Read(d, dst, []int{x, 0, 0}, []int{1, n, n}) }, err
}

func optionalPrior(f *hdf5io.File, name string) (*info.PMF, error) {
	if !f.HasDataset(name) {
		return nil, nil
	}
	if d, err := f.Dataset(name); err != nil || d.Len() != info.Types {
		return nil, fmt.Errorf("%s: %s does not hold four numbers", f.Path(), name)
	}
	values, err := hdf5io.ReadAll[float64](f, name)
	if err != nil {
		return nil, err
	}
	prior, err := NewPrior(values)
	if err != nil {
		return nil, fmt.Errorf("%s: %s: %w", f.Path(), name, err)
	}
	return prior, nil
}
