package input

import (
	"fmt"
	"math"
	"path/filepath"

	"weft/hdf5io"
	"weft/internal/cosmo"
)

// Parameters holds the cosmological parameters that a file states, by the
// names that settings give them: omega_m, omega_b, h, sigma8, n_s, w0 and wa.
type Parameters map[string]float64

// Over returns base with the stated parameters in place of its own.
func (p Parameters) Over(base cosmo.Cosmology) cosmo.Cosmology {
	for name, field := range map[string]*float64{
		"omega_m": &base.OmegaM, "omega_b": &base.OmegaB, "h": &base.H,
		"sigma8": &base.Sigma8, "n_s": &base.NS, "w0": &base.W0, "wa": &base.WA,
	} {
		if value, stated := p[name]; stated {
			*field = value
		}
	}
	return base
}

// set keeps a value unless it is NaN, or a zero that stands for "not set".
func (p Parameters) set(name string, value float64) {
	if value > 0 || name[0] == 'w' && !math.IsNaN(value) {
		p[name] = value
	}
}

// number returns the first of the attributes that exists on any of the objects
// and holds a number, or else NaN.
func number(f *hdf5io.File, objects []string, names ...string) float64 {
	for _, name := range names {
		for _, object := range objects {
			if value, err := hdf5io.Attr[float64](f, object, name); err == nil {
				return value
			}
		}
	}
	return math.NaN()
}

// attributeParameters reads the cosmology from attributes, under the names of
// Weft, Gadget and SWIFT.
func attributeParameters(f *hdf5io.File, objects ...string) Parameters {
	p := Parameters{}
	p.set("omega_m", number(f, objects, "Omega_cdm")+number(f, objects, "Omega_b"))
	p.set("omega_m", number(f, objects, "omega_m", "Omega0", "Omega_m"))
	p.set("omega_b", number(f, objects, "omega_b", "OmegaBaryon", "Omega_b"))
	p.set("h", number(f, objects, "h", "HubbleParam"))
	p.set("sigma8", number(f, objects, "sigma8", "Sigma8"))
	p.set("n_s", number(f, objects, "n_s"))
	p.set("w0", number(f, objects, "w0", "w_0"))
	p.set("wa", number(f, objects, "wa", "w_a"))
	return p
}

// Geometry is where a cube lies, as far as its file says.
type Geometry struct {
	Box    float64     // Mpc/h; 0 if unknown
	Corner *[3]float64 // Mpc/h; nil if unknown
}

// metadata is what a file says about its cubes.
type metadata struct {
	Geometry
	time      float64 // scale factor; NaN if unknown
	cosmology Parameters
	restart   string // the BORG restart file that was consulted, if any
}

// OpenGeometry returns the geometry that an npy or HDF5 file states.
func OpenGeometry(file string) (Geometry, error) {
	if a, err := openNpy(file); err == nil {
		a.Close()
		return Geometry{}, nil
	}
	f, err := hdf5io.Open(file)
	if err != nil {
		return Geometry{}, err
	}
	defer f.Close()
	m, err := fileMetadata(f, "/")
	return m.Geometry, err
}

func (a *Array) metadata() (metadata, error) {
	if a.file == nil {
		return metadata{time: math.NaN(), cosmology: Parameters{}}, nil
	}
	return fileMetadata(a.file, a.dataset.Name)
}

// fileMetadata reads the conventions of BORG and Simbelmynë, and failing those
// plain attributes of the dataset or the root.
func fileMetadata(f *hdf5io.File, dataset string) (metadata, error) {
	owners := []string{dataset, "/"}
	m := metadata{cosmology: attributeParameters(f, owners...), time: number(f, owners, "scale_factor")}
	if time := scalar(f, "time"); !math.IsNaN(time) {
		m.time = time
	}
	source := f
	if f.HasDataset(borgInitial) || f.HasDataset(borgFinal) {
		restart, err := openRestart(f.Path())
		if err != nil {
			return m, err
		}
		if restart != nil {
			defer restart.Close()
			m.restart = restart.Path()
			m.cosmology.readRecord(restart)
			if math.IsNaN(scalar(f, "L0")) {
				source = restart
			}
		}
	}
	m.cosmology.readRecord(f)

	sides := []float64{scalar(source, "L0"), scalar(source, "L1"), scalar(source, "L2")}
	corner := []float64{scalar(source, "corner0"), scalar(source, "corner1"), scalar(source, "corner2")}
	if math.IsNaN(sides[0]) {
		sides, corner = vector(f, owners, "box", "box_size", "BoxSize", "boxsize"), vector(f, owners, "corner")
	}
	if len(corner) == 3 && !math.IsNaN(corner[0]+corner[1]+corner[2]) {
		m.Corner = (*[3]float64)(corner)
	}
	if unit, err := f.Text("/", "length_unit"); len(sides) == 0 || err == nil && unit == "cell" {
		return m, nil
	}
	var err error
	if m.Box, err = cubicSide(sides); err != nil {
		err = fmt.Errorf("%s: %w", source.Path(), err)
	}
	return m, err
}

// cubicSide returns the side of a box given by one length or three.
func cubicSide(sides []float64) (float64, error) {
	for _, side := range sides {
		if side <= 0 || math.IsInf(side, 0) || math.IsNaN(sides[0]) {
			return 0, fmt.Errorf("has the impossible box size %g", side)
		}
		if math.Abs(side-sides[0]) > 1e-6*side {
			return 0, fmt.Errorf("its box has the sides %v, and is not a cube", sides)
		}
	}
	return sides[0], nil
}

// vector is number for an attribute of any length; it returns nil for none.
func vector(f *hdf5io.File, objects []string, names ...string) []float64 {
	for _, name := range names {
		for _, object := range objects {
			if values, err := hdf5io.Attrs[float64](f, object, name); err == nil {
				return values
			}
		}
	}
	return nil
}

// scalar returns a number from any of the places where BORG and Simbelmynë
// keep one, or else NaN.
func scalar(f *hdf5io.File, name string) float64 {
	for _, dataset := range []string{"/scalars/" + name, "/info/scalars/" + name} {
		var value [1]float64
		d, err := f.Dataset(dataset)
		if err == nil && hdf5io.Read(d, value[:], make([]int, len(d.Dims)), d.Dims) == nil {
			return value[0]
		}
	}
	if value := number(f, []string{"/info/scalars"}, name); !math.IsNaN(value) {
		return value
	}
	return number(f, []string{"/"}, "/info/scalars/"+name, "info/scalars/"+name)
}

// openRestart opens the restart file beside a BORG sample, or returns nil if there is none.
func openRestart(sample string) (*hdf5io.File, error) {
	for _, name := range []string{"restart.h5_0", "restart.h5"} {
		if path := filepath.Join(filepath.Dir(sample), name); exists(path) {
			return hdf5io.Open(path)
		}
	}
	return nil, nil
}

// readRecord adds what BORG's record of the cosmology holds.
func (p Parameters) readRecord(f *hdf5io.File) {
	for name, member := range map[string]string{
		"omega_m": "omega_m", "omega_b": "omega_b", "h": "h", "sigma8": "sigma8", "n_s": "n_s", "w0": "w", "wa": "wprime",
	} {
		if value, found := f.Member("/scalars/cosmology", member); found {
			p.set(name, value)
		}
	}
}

// settleBox joins the box that a file states and the one that the user gives,
// either of which may be 0 for none.
func settleBox(name string, stated, given float64) (float64, error) {
	switch {
	case !(given >= 0) || math.IsInf(given, 0):
		return 0, fmt.Errorf("the box must be a positive length, not %g", given)
	case stated == 0:
		return given, nil
	case given != 0 && math.Abs(given-stated) > 1e-4*stated:
		return 0, fmt.Errorf("%s: its box is %.8g Mpc/h, not the %g given", name, stated, given)
	}
	return stated, nil
}
