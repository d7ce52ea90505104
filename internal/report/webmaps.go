package report

import (
	"slices"
)

// A collector gathers the panels of the map sets, and keeps the first error.
type collector struct {
	*webResult
	err error
}

// one gives a panel for a dataset that holds one cube.
func (c *collector) one(title, dataset string, part ...int) panel {
	found, err := c.cube(dataset, part...)
	if c.err == nil {
		c.err = err
	}
	return panel{title, []cube{found}}
}

// each gives a panel for every classifier that has the dataset.
func (c *collector) each(dataset string) (panels []panel) {
	for _, name := range c.summary.Order {
		if path := "/" + name + "/" + dataset; c.file.HasDataset(path) {
			panels = append(panels, c.one(name, path))
		}
	}
	return panels
}

// types gives a panel for each of the four cubes of a dataset.
func (c *collector) types(name, dataset string, factor float32) (panels []panel) {
	for t, typeName := range typeNames {
		p := c.one(name+": "+typeName, dataset, t)
		p.cubes[0].factor = factor
		panels = append(panels, p)
	}
	return panels
}

// mapSets lists the figures of slices, leaving out those that the run has no maps for.
func (r *webResult) mapSets() ([]mapSet, error) {
	c := &collector{webResult: r}
	var late, primordial, pairs, truth []panel
	for i, name := range r.summary.Order {
		late = append(late, c.types(name, "/"+name+"/posterior", 1)...)
		if counts := "/" + name + "/primordial/counts"; r.file.HasDataset(counts) {
			primordial = append(primordial, c.types(name, counts, 1/float32(r.samples()))...)
		}
		for _, other := range r.summary.Order[i+1:] {
			pairs = append(pairs, c.one(name+" and "+other, "/"+name+"/js/"+other))
		}
		if path := "/truth/" + name; r.file.HasDataset(path) {
			likeliest := panel{title: name}
			for _, p := range c.types(name, path, 1) {
				likeliest.cubes = append(likeliest.cubes, p.cubes...)
			}
			truth = append(truth, likeliest)
		}
	}
	if c.err != nil {
		return nil, c.err
	}

	const outline = " The line is the edge of the survey."
	probability := scale{palette: viridis, label: "posterior probability", top: 1}
	divergence := func(label string) scale { return scale{palette: magma, label: label, open: true} }
	decision := typeScale
	decision.categories = slices.Concat(typeNames, []string{"undecided"})
	sets := []mapSet{
		{
			name: "posterior", title: "Web types today", scale: probability, panels: late,
			caption: "The probability of each web type at a = 1, under the fiducial model. The four of a row sum to one." + outline,
		}, {
			name: "primordial", title: "Primordial web types", scale: probability, panels: primordial,
			caption: "The same in the initial conditions, at each particle’s starting place for a Lagrangian classifier.",
		}, {
			name: "decision", title: "Decision maps", scale: decision, panels: c.each("decision"),
			galaxies: r.file.HasGroup("/galaxies"),
			caption:  "The type whose posterior most exceeds its prior; a voxel is undecided if that ratio is below α. Dots, if the run has a catalogue, are the galaxies in the slice.",
		}, {
			name: "truth", title: "The mock’s true web", scale: typeScale, panels: truth,
			caption: "The largest type in each voxel of the universe that the mock survey observed. The maps above can recover it only inside the survey.",
		}, {
			name: "kl", title: "Information gained from the data", scale: divergence("KL divergence [Sh]"), panels: c.each("kl"),
			caption: "The Kullback–Leibler divergence of the posterior from the prior. Its mean inside the survey is U1, and outside 1/U1′.",
		}, {
			name: "entropy", title: "Uncertainty that remains", scale: scale{palette: magma, label: "entropy [Sh]", top: 2}, panels: c.each("entropy"),
			caption: "The entropy of the posterior: 0 where the type is certain, 2 Sh where all four are equally likely.",
		}, {
			name: "js_classifiers", title: "Where classifiers disagree", scale: divergence("JS divergence [Sh]"), panels: pairs,
			caption: "The Jensen–Shannon divergence between two classifiers’ posteriors: 0 where they agree, and at most 1 Sh.",
		}, {
			name: "js_models", title: "Where dark-energy models differ", scale: divergence("JS divergence [Sh]"), panels: c.each("js_models"),
			caption: "The Jensen–Shannon divergence among the models’ posteriors. Its mean inside the survey is U2, and outside 1/U2′.",
		},
	}
	sets = slices.DeleteFunc(sets, func(m mapSet) bool { return len(m.panels) == 0 })
	for i := range sets {
		if m := &sets[i]; m.scale.open && c.err == nil {
			c.err = m.fitScale(r.volume, r.home)
		}
	}
	return sets, c.err
}
