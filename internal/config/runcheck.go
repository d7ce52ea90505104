package config

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"unicode"
)

// The sizes of grid that a run takes, whether box.grid or a file sets it.
const (
	MinGrid = 8
	MaxGrid = 1024
)

// Limits on the lists of a run. Time and memory grow with their product, and
// the JS maps with the square of the classifiers.
const (
	MaxModels      = 16
	MaxClassifiers = 32
)

// Validate fills in the defaults that depend on other settings, and reports
// the first contradiction. What depends on the input files is checked when
// they are opened.
func (r *Run) Validate() error {
	for _, check := range []func() error{r.checkSamples, r.checkModels, r.checkClassifiers, r.checkPrior, r.Weights.Check} {
		if err := check(); err != nil {
			return err
		}
	}
	switch d := r.Mask.Distance; {
	case r.Output == "":
		return errors.New("output must name a folder")
	case d != nil && r.Mask.File == "":
		return errors.New("mask.distance needs a HEALPix map in mask.file")
	case d != nil && d[0] >= d[1]:
		return errors.New("mask.distance must be [nearest, farthest]")
	case r.Galaxies.Label != "" && r.Galaxies.File == "":
		return errors.New("galaxies.label needs a catalogue in galaxies.file")
	}
	return nil
}

func (r *Run) checkSamples() error {
	s := r.Samples
	switch {
	case s.Mock == nil && s.Files == "":
		return errors.New("[samples] needs either mock (a number) or files (a pattern)")
	case s.Mock != nil && s.Files != "":
		return errors.New("[samples] takes mock or files, and not both: delete mock to use your files")
	case s.Mock != nil && (s != Samples{Mock: s.Mock, Thin: 1}):
		return errors.New("the other settings of [samples] are for files, and mock is set")
	case s.Mock != nil && (r.Box.Size == nil || r.Box.Grid == nil):
		return errors.New("a mock needs box.size and box.grid")
	case s.Mock != nil && r.Prior.Files != "":
		return errors.New("prior.files is for samples from files: a mock's prior must come from Weft's own realisations")
	case s.Mock != nil:
		return nil
	case s.Kind == "":
		return errors.New(`samples.kind must say what the files hold: "linear", "white-noise", "density" or "snapshot"`)
	case s.Sign != nil && *s.Sign == 0:
		return errors.New("samples.sign must be 1 or -1")
	case s.Sign != nil && s.Evolved():
		return errors.New("samples.sign is for linear and white-noise fields only")
	case s.ScaleFactor != nil && s.Kind != Linear:
		return errors.New("samples.scale_factor is for linear fields only")
	case (s.Unit != "" || s.InitialConditions != "") && s.Kind != Snapshot:
		return errors.New("samples.unit and samples.initial_conditions are for snapshots only")
	case s.Kind == Snapshot && r.Box.Grid == nil:
		return errors.New("snapshots need box.grid, the size of the maps")
	}
	return nil
}

func (r *Run) checkModels() error {
	switch n := len(r.Models); {
	case n == 0:
		r.Models = []Model{Defaults[Model]()}
	case n > MaxModels:
		return fmt.Errorf("there are %d [[models]], and the limit is %d", n, MaxModels)
	case n > 1 && r.Samples.Evolved():
		return fmt.Errorf("samples of kind %q are already evolved, so they cannot be run under other [[models]]", r.Samples.Kind)
	}
	var names []string
	for i := range r.Models {
		m := &r.Models[i]
		m.Name = cmp.Or(m.Name, m.defaultName())
		if err := checkName(m.Name, names); err != nil {
			return fmt.Errorf("%s.name: %w", element("models", i), err)
		}
		names = append(names, m.Name)
		c := r.Cosmology.Under(*m)
		if m.Sigma8 != nil {
			c.Sigma8 = *m.Sigma8
		}
		if err := c.Validate(); err != nil {
			return fmt.Errorf("the cosmology of model %q: %w", m.Name, err)
		}
		if m.Spectrum != "" && r.Models[0].Spectrum == "" {
			return fmt.Errorf("model %q has a spectrum table and the fiducial has none: the models would differ by the error of the fitting formula", m.Name)
		}
		if m.W0+m.WA >= 0 {
			return fmt.Errorf("model %q has w0 + wa >= 0, and so no matter era in which to start", m.Name)
		}
	}
	return nil
}

func (m Model) defaultName() string {
	switch {
	case m.WA != 0:
		return fmt.Sprintf("w%g_wa%g", m.W0, m.WA)
	case m.W0 != -1:
		return fmt.Sprintf("w%g", m.W0)
	default:
		return "lcdm"
	}
}

func (r *Run) checkClassifiers() error {
	switch n := len(r.Classifiers); {
	case n == 0 && r.Samples.Kind == Density:
		r.Classifiers = []Classifier{{Name: "tweb"}}
	case n == 0:
		r.Classifiers = []Classifier{{Name: "tweb"}, {Name: "diva"}, {Name: "origami"}}
	case n > MaxClassifiers:
		return fmt.Errorf("there are %d [[classifiers]], and the limit is %d", n, MaxClassifiers)
	}
	names := []string{"mask", "galaxies", "truth"} // the result file's other groups
	for i := range r.Classifiers {
		c := &r.Classifiers[i]
		c.Name, c.Method = cmp.Or(c.Name, c.Method), cmp.Or(c.Method, strings.ToLower(c.Name))
		if !slices.Contains([]string{"tweb", "diva", "origami", "vweb"}, c.Method) {
			return fmt.Errorf(`%s needs a method: "tweb", "diva", "origami" or "vweb"`, element("classifiers", i))
		}
		if err := checkName(c.Name, names); err != nil {
			return fmt.Errorf("%s.name: %w", element("classifiers", i), err)
		}
		names = append(names, c.Name)
		if r.Samples.Kind == Density && c.Method != "tweb" {
			return fmt.Errorf("an evolved density allows T-web alone: classifier %q needs particles", c.Name)
		}
	}
	return nil
}

// checkName keeps a name usable as an HDF5 group and as a line of a list.
func checkName(name string, taken []string) error {
	switch {
	case slices.Contains(taken, name):
		return fmt.Errorf("%q is taken; give each its own name", name)
	case name == "." || len(name) > 64 || strings.Contains(name, "/") || strings.ContainsFunc(name, unicode.IsControl):
		return fmt.Errorf(`%q must be at most 64 bytes of plain text, without "/"`, name)
	}
	return nil
}

func (r *Run) checkPrior() error {
	values := r.Prior.Values
	if len(values) == 0 {
		return nil
	}
	if r.Prior.Files != "" {
		return errors.New("[prior] takes files or values, not both")
	}
	for _, name := range slices.Sorted(maps.Keys(values)) {
		if !slices.ContainsFunc(r.Classifiers, func(c Classifier) bool { return c.Name == name }) {
			return fmt.Errorf("prior.values names %q, which is not one of the classifiers", name)
		}
	}
	for _, c := range r.Classifiers {
		p, ok := values[c.Name]
		if !ok {
			return fmt.Errorf("prior.values lacks classifier %q", c.Name)
		}
		// Four fractions rounded to two decimals can miss 1 by 0.02.
		if sum := p[0] + p[1] + p[2] + p[3]; math.Abs(sum-1) > 0.0201 {
			return fmt.Errorf("prior.values.%s adds up to %.4g, not to 1", c.Name, sum)
		}
	}
	return nil
}
