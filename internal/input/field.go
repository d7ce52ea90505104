package input

import (
	"cmp"
	"fmt"
	"path"

	"weft/internal/cosmo"
	"weft/internal/mesh"
	"weft/internal/slab"
)

// Kind says what a field holds.
type Kind string

const (
	// Linear is the linear density contrast at some scale factor.
	Linear Kind = "linear"
	// WhiteNoise is the Gaussian noise of unit variance behind a linear field.
	WhiteNoise Kind = "white-noise"
	// Density is an evolved density, as δ, 1 + δ or ρ.
	Density Kind = "density"
	// AnyDensity is a linear or an evolved density, whose statistics are not checked.
	AnyDensity Kind = ""
)

// The datasets of BORG's samples and of Simbelmynë's fields.
const (
	borgInitial     = "/scalars/s_field"
	borgFinal       = "/scalars/BORG_final_density"
	simbelmyneField = "/scalars/field"
)

// FieldOptions is what the user says about a field. Zero means "not given".
type FieldOptions struct {
	Kind        Kind
	Sign        int     // -1 if the field is stored with its sign flipped
	ScaleFactor float64 // of a linear field; it overrides the file's
	Box         float64 // Mpc/h; it must agree with the file's

	// AllowDesigned exempts from the test of variance a plain cube that is far
	// smoother than any cosmological field, such as a plane wave.
	AllowDesigned bool
	// Unchecked skips every test of the statistics against Kind.
	Unchecked bool
}

// Field is a cube whose header has been checked.
type Field struct {
	Name  string   // FILE or FILE:/dataset
	Files []string // that hold its numbers
	// Restart is the BORG restart file that describes it, if any. It changes as a chain goes on.
	Restart string
	N       int
	Geometry
	Cosmology   Parameters
	Kind        Kind
	ScaleFactor float64 // at which it is stored

	options  FieldOptions
	final    string // the evolved density that shows the sign; "" if there is none
	inferred bool   // it comes from BORG or Simbelmynë, and so is no made-up test case
}

// OpenField reads the header of an npy cube, an HDF5 dataset, a BORG sample or
// a Simbelmynë field.
func OpenField(name string, o FieldOptions) (*Field, error) {
	if err := o.check(); err != nil {
		return nil, err
	}
	preferred := []string{borgInitial, simbelmyneField}
	if o.Kind == Density || o.Kind == AnyDensity {
		preferred = []string{borgFinal, borgInitial, simbelmyneField}
	}
	a, err := openArray(name, preferred)
	if err != nil {
		return nil, err
	}
	defer a.Close()
	file, _ := SplitName(name)
	f := &Field{Name: a.Name, Files: []string{file}, Kind: o.Kind, ScaleFactor: o.ScaleFactor, options: o}
	if f.N, err = a.Side(); err != nil {
		return nil, err
	}
	if err := a.checkWritten(); err != nil {
		return nil, err
	}
	m, err := a.metadata()
	if err != nil {
		return nil, err
	}
	f.Corner, f.Cosmology, f.Restart = m.Corner, m.cosmology, m.restart
	if f.Box, err = settleBox(a.Name, m.Box, o.Box); err != nil {
		return nil, err
	}
	if f.ScaleFactor == 0 {
		f.ScaleFactor = 1
		if m.time > 0 && m.time <= maxScaleFactor {
			f.ScaleFactor = m.time
		}
	}
	if a.dataset != nil {
		err = f.applyConventions(a)
	}
	return f, err
}

// maxScaleFactor leaves room for a present-day field whose time was rounded up.
const maxScaleFactor = 1.001

func (o FieldOptions) check() error {
	initial := o.Kind.Initial()
	switch {
	case !initial && o.Kind != Density && o.Kind != AnyDensity:
		return fmt.Errorf("the kind %q is none of linear, white-noise and density", o.Kind)
	case o.Sign < -1 || o.Sign > 1:
		return fmt.Errorf("the sign must be 1 or -1, not %d", o.Sign)
	case !(o.ScaleFactor >= 0 && o.ScaleFactor <= maxScaleFactor):
		return fmt.Errorf("the scale factor must lie between 0 and 1, not %g", o.ScaleFactor)
	case o.Sign < 0 && !initial:
		return fmt.Errorf("a sign of %d needs the kind linear or white-noise", o.Sign)
	}
	return nil
}

// applyConventions adds what the name of the dataset says.
func (f *Field) applyConventions(a *Array) error {
	dataset := path.Join("/", a.dataset.Name)
	if dataset == borgInitial || dataset == simbelmyneField {
		f.inferred = true
	}
	switch {
	case dataset == borgFinal && f.Kind.Initial():
		return fmt.Errorf("%s: is an evolved density, not of the kind %s", f.Name, f.Kind)
	case dataset == borgFinal:
		f.Kind = Density
	case dataset != borgInitial:
	case f.Kind == Density:
		return fmt.Errorf("%s: is an initial field, and the file has no %s for the kind density", f.Name, borgFinal)
	default:
		f.Kind = cmp.Or(f.Kind, Linear)
		if a.file.HasDataset(borgFinal) {
			f.final = joinName(f.Files[0], borgFinal)
		} else if f.options.Sign == 0 {
			return fmt.Errorf("%s: some BORG chains flip its sign, and the file has no BORG_final_density to tell by: set the sign to 1 or -1", f.Name)
		}
	}
	return nil
}

// Initial reports whether the kind is Gaussian initial conditions.
func (k Kind) Initial() bool { return k == Linear || k == WhiteNoise }

// Read fills dst, of side N, with the linear contrast at a = 1, the white noise
// or the density contrast, according to Kind. A linear field needs its box, and
// is checked against c and its spectrum p at a = 1; the other kinds use neither.
func (f *Field) Read(w *slab.Worker, dst *mesh.Field, c cosmo.Cosmology, p *cosmo.Spectrum) error {
	if f.Kind == Linear && f.Box == 0 {
		return fmt.Errorf("%s: does not state its box: give the size in Mpc/h", f.Name)
	}
	stored, err := readCube(w, f.Name, dst)
	if err != nil {
		return err
	}
	scale, shift := 1.0, 0.0
	if f.Kind != WhiteNoise && stored.isDensity() {
		scale, shift = 1/stored.mean, -1
	}
	if !f.options.Unchecked {
		if err := f.checkStatistics(stored.transformed(scale, shift), c, p); err != nil {
			return fmt.Errorf("%s: %w", f.Name, err)
		}
	}
	factor, err := f.sign(w, dst)
	if err != nil {
		return err
	}
	if f.Kind == Linear && f.ScaleFactor != 1 {
		factor /= c.Growth().At(f.ScaleFactor).D1
	}
	if scale *= factor; scale != 1 || shift != 0 {
		shift *= factor
		w.Planes(f.N, func(_, x int) {
			for y := range f.N {
				row := dst.Row(x, y)
				for z, v := range row {
					row[z] = float32(float64(v)*scale + shift)
				}
			}
		})
	}
	return nil
}

// readCube reads each member's planes as they are stored, and measures them.
func readCube(w *slab.Worker, name string, dst *mesh.Field) (statistics, error) {
	a, err := OpenArray(name)
	if err == nil {
		defer a.Close()
		var n int
		if n, err = a.Side(); err == nil && n != dst.N {
			err = fmt.Errorf("%s: has %d cells along a side, not %d", name, n, dst.N)
		}
	}
	if err == nil {
		err = a.ReadPlanes(dst.Lo, dst.Hi, dst.Row)
	}
	if err := slab.Agree(w, err); err != nil {
		return statistics{}, err
	}
	return measureField(w, name, dst)
}
