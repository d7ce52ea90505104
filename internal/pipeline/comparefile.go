package pipeline

import (
	"cmp"
	"strings"

	"weft/hdf5io"
	"weft/internal/info"
	"weft/internal/slab"
)

// pairMeasure names the dataset of the JS divergence between two classifiers.
func pairMeasure(setup info.Setup, a, b int) string {
	return setup.Classifiers[a].Name + "/js/" + setup.Classifiers[b].Name
}

// layOutMeasures creates the datasets that eachMeasure fills.
func layOutMeasures(file *hdf5io.Maps, setup info.Setup) (err error) {
	n := setup.Grid
	floats := func(name string) error { return hdf5io.AddMap[float32](file, name, n, n, n) }
	for _, c := range setup.Classifiers {
		decision := c.Name + "/decision"
		err = cmp.Or(err, floats(c.Name+"/entropy"), floats(c.Name+"/kl"),
			hdf5io.AddMap[uint8](file, decision, n, n, n), hdf5io.SetAttr(file.File, decision, "alpha", setup.Alpha))
		if c.ComparesModels() {
			err = cmp.Or(err, floats(c.Name+"/js_models"))
		}
	}
	for _, pair := range setup.Pairs() {
		name := pairMeasure(setup, pair[0], pair[1])
		err = cmp.Or(err, floats(name), file.Link(name, pairMeasure(setup, pair[1], pair[0])))
	}
	return err
}

// eachMeasure calls send with each derived map's dataset and the bytes of its current plane.
func eachMeasure(setup info.Setup, maps *info.Maps, send func(name string, plane []byte)) {
	for i, c := range setup.Classifiers {
		send(c.Name+"/entropy", slab.Bytes(maps.Entropy[i]))
		send(c.Name+"/kl", slab.Bytes(maps.KL[i]))
		send(c.Name+"/decision", maps.Decision[i])
		if c.ComparesModels() {
			send(c.Name+"/js_models", slab.Bytes(maps.JSModels[i]))
		}
	}
	for i, pair := range setup.Pairs() {
		send(pairMeasure(setup, pair[0], pair[1]), slab.Bytes(maps.JSPairs[i]))
	}
}

// createComparisonFile begins the output of Compare: a result without the posteriors.
func (f *finishedMaps) createComparisonFile(path string, setup info.Setup) (*hdf5io.Maps, error) {
	out, err := hdf5io.CreateMaps(path)
	if err != nil {
		return nil, err
	}
	file, n := out.File, setup.Grid
	err = cmp.Or(
		hdf5io.SetAttr(file, "/", "format_version", info.FormatVersion),
		hdf5io.SetAttr(file, "/", "box_size", f.Box.Size),
		file.SetText("/", "length_unit", "Mpc/h"),
		file.SetText("/", "information_unit", "bit"),
		file.SetText("/", "classifiers", strings.Join(f.names(), "\n")),
		layOutMeasures(out, setup),
	)
	if f.Box.Placed() {
		err = cmp.Or(err, hdf5io.SetAttrs(file, "/", "corner", f.Box.Corner[:]))
	}
	if f.mask != nil {
		err = cmp.Or(err, hdf5io.WriteAll(file, "mask", f.mask, n, n, n))
	}
	for _, c := range f.classifiers {
		err = cmp.Or(err, hdf5io.WriteAll(file, c.Name+"/prior", c.Prior[:]), file.SetText(c.Name, "prior_source", c.PriorSource))
	}
	if err != nil {
		out.Close()
		return nil, err
	}
	return out, nil
}
