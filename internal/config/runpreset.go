package config

func init() {
	Register(Preset{
		Name:    "demo",
		Summary: "A small mock survey under three dark-energy models, which runs in seconds.",
		Text:    func() string { return Format(Demo()) },
	})
	Register(Preset{
		Name:    "sdss",
		Summary: "The set-up of Leclercq et al. (2016), with mock samples in place of their SDSS chain.",
		Text:    func() string { return Format(SDSS()) },
	})
}

// Demo returns the settings of "weft demo".
func Demo() *Run {
	r := mockRun(187.5, 32, 12)
	r.Simulation.Steps = 10
	r.Prior.Samples = 4
	return r
}

// SDSS returns the paper's set-up, with mock samples.
func SDSS() *Run {
	r := mockRun(750, 256, 1097)
	r.Box.Corner = &[3]float64{-700, -375, -50}
	return r
}

// mockRun has the paper's three models and three classifiers. The lattice and
// the mesh keep their defaults, so that they follow the grid of a user's own samples.
func mockRun(size float64, grid, samples int) *Run {
	r := Defaults[Run]()
	r.Box = Box{Size: &size, Grid: &grid}
	r.Samples.Mock = &samples
	r.Models = []Model{{Name: "lcdm", W0: -1}, {Name: "w-0.9", W0: -0.9}, {Name: "w-1.1", W0: -1.1}}
	for _, method := range []string{"tweb", "diva", "origami"} {
		r.Classifiers = append(r.Classifiers, Classifier{Name: method, Method: method})
	}
	return &r
}
