package pipeline

import (
	"cmp"
	"math"
	"strings"

	"weft/hdf5io"
	"weft/internal/config"
	"weft/internal/info"
	"weft/internal/posterior"
)

// layOut creates every map of the result file, and writes all that is known
// before the reduction: the attributes and the priors.
func (r *webResult) layOut() error {
	g := r.box.Grid
	errs := append(r.describe(), hdf5io.AddMap[uint8](r.file, maskMap, g, g, g), layOutMeasures(r.file, r.setup(r.priors)))
	for i := range r.classifiers {
		errs = append(errs, r.layOutClassifier(i)...)
	}
	return cmp.Or(errs...)
}

func (r *webResult) describe() []error {
	f, fiducial := r.file.File, r.models[0].cosmology
	var w0, wa, sigma8 []float64
	for _, m := range r.models {
		w0, wa, sigma8 = append(w0, m.cosmology.W0), append(wa, m.cosmology.WA), append(sigma8, m.cosmology.Sigma8)
	}
	errs := []error{
		hdf5io.SetAttr(f, "/", "format_version", info.FormatVersion),
		f.SetText("/", "version", r.Version),
		f.SetText("/", "length_unit", "Mpc/h"),
		f.SetText("/", "information_unit", "bit"),
		f.SetText("/", "types", strings.Join(info.TypeNames[:], ",")),
		f.SetText("/", "source", cmp.Or(r.Settings.Samples.Kind, "mock")),
		f.SetText("/", "classifiers", strings.Join(r.classifierNames(), "\n")),
		f.SetText("/", "models", strings.Join(r.modelNames(), "\n")),
		f.SetText("/", "settings", config.Format(&r.Settings)),
		hdf5io.SetAttr(f, "/", "box_size", r.box.Size),
		hdf5io.SetAttr(f, "/", "grid", r.box.Grid),
		hdf5io.SetAttr(f, "/", "samples", r.count(sampleRole)),
		hdf5io.SetAttr(f, "/", "mock", r.count(truthRole)),
		hdf5io.SetAttr(f, "/", "omega_m", fiducial.OmegaM),
		hdf5io.SetAttr(f, "/", "omega_b", fiducial.OmegaB),
		hdf5io.SetAttr(f, "/", "h", fiducial.H),
		hdf5io.SetAttr(f, "/", "sigma8", fiducial.Sigma8),
		hdf5io.SetAttr(f, "/", "n_s", fiducial.NS),
		hdf5io.SetAttr(f, "/", "w0", fiducial.W0),
		hdf5io.SetAttr(f, "/", "wa", fiducial.WA),
		hdf5io.SetAttrs(f, "/", "model_w0", w0),
		hdf5io.SetAttrs(f, "/", "model_wa", wa),
		hdf5io.SetAttrs(f, "/", "model_sigma8", sigma8),
	}
	if r.box.Placed() {
		errs = append(errs, hdf5io.SetAttrs(f, "/", "corner", r.box.Corner[:]))
	}
	return errs
}

func (r *webResult) layOutClassifier(i int) []error {
	c, prior, f, g := r.classifiers[i], r.priors[i], r.file.File, r.box.Grid
	errs := []error{
		f.SetText(c.Name, "method", c.Method),
		f.SetText(c.Name, "prior_source", prior.source),
		hdf5io.SetAttr(f, c.Name, "threshold", c.Threshold),
		hdf5io.SetAttr(f, c.Name, "smoothing", c.Smoothing),
		writePrior(f, c.Name, prior.late),
	}
	for _, t := range c.late {
		errs = append(errs, hdf5io.AddMap[float32](r.file, t.Name, info.Types, g, g, g))
	}
	errs = append(errs, f.Link(c.late[0].Name, c.Name+"/posterior"))
	if t := c.primordial; t != nil {
		errs = append(errs, hdf5io.AddMap[uint16](r.file, t.Name, info.Types, t.Planes, t.Planes, t.Planes))
	}
	if prior.primordial != nil {
		errs = append(errs, writePrior(f, c.Name+"/primordial", *prior.primordial))
	}
	if c.truth != nil {
		errs = append(errs, hdf5io.AddMap[float32](r.file, c.truth.Name, info.Types, g, g, g))
	}
	return errs
}

func writePrior(f *hdf5io.File, group string, p posterior.Prior) error {
	scatter := cmp.Or(p.Scatter, &info.PMF{math.NaN(), math.NaN(), math.NaN(), math.NaN()})
	return cmp.Or(hdf5io.WriteAll(f, group+"/prior", p.Mean[:]), hdf5io.WriteAll(f, group+"/prior_scatter", scatter[:]))
}
