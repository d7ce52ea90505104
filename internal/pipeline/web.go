package pipeline

import (
	"encoding/json"
	"fmt"
	"math"
	"slices"

	"weft/internal/classify"
	"weft/internal/config"
	"weft/internal/cosmo"
	"weft/internal/input"
	"weft/internal/job"
	"weft/internal/mock"
	"weft/internal/sky"
)

const webKind = "web"

var unknownCorner = [3]float64{math.NaN(), math.NaN(), math.NaN()}

// The files that a cosmic-web run leaves in its folder.
const (
	resultFile        = "result.h5"
	summaryFile       = "summary.json"
	mockCatalogueFile = "mock_galaxies.csv"
	galaxyTypesFile   = "galaxy_types.csv"
)

// webSpec is a run with everything settled that its files had to be opened for.
type webSpec struct {
	Kind      string `json:"kind"`
	Version   string
	Settings  config.Run // with the box, the cosmology and the simulation's sizes filled in
	Samples   []string   // the names of the files, in the chain's order; none for a mock
	Priors    []string
	Parts     map[string][]string // the files behind each of those names
	MaskFiles []string
	Notes     []string
}

// Web is the cosmic-web job: samples in, probability maps and utilities out.
// A task is one sample under all the models, one realisation of the prior, or
// the truth of a mock.
type Web struct {
	webSpec
	box         sky.Box
	models      []model
	classifiers []classifier
	lattice     int             // particles along a side; 0 if there is no lattice
	snapshot    *input.Snapshot // the first sample, if they are snapshots
	tasks       []webTask
	plan        job.Plan
}

// A model is a dark-energy model with its linear spectrum today.
type model struct {
	name      string
	cosmology cosmo.Cosmology
	spectrum  *cosmo.Spectrum
}

// A role is what a task's realisation stands for.
type role string

const (
	sampleRole role = "sample"
	priorRole  role = "prior"
	truthRole  role = "truth"
)

type webTask struct {
	role  role
	index int    // among the tasks of its role
	file  string // "" if Weft draws the field
}

// openWeb is the rank's side of NewWeb, which has checked everything.
func openWeb(spec []byte) (*Web, error) {
	j := &Web{}
	if err := json.Unmarshal(spec, &j.webSpec); err != nil {
		return nil, fmt.Errorf("reading the job: %w", err)
	}
	s := &j.Settings
	j.box = sky.Box{Size: *s.Box.Size, Grid: *s.Box.Grid, Corner: unknownCorner}
	if s.Box.Corner != nil {
		j.box.Corner = *s.Box.Corner
	}
	if s.Samples.Kind == config.Snapshot {
		var err error
		if j.snapshot, err = j.openSnapshot(j.Samples[0]); err != nil {
			return nil, err
		}
		j.lattice = j.snapshot.Side
	} else if !s.Samples.Evolved() {
		j.lattice = *s.Simulation.Particles
	}
	if err := j.setModels(); err != nil {
		return nil, err
	}
	if err := j.setClassifiers(); err != nil {
		return nil, err
	}
	j.setTasks()
	j.setPlan(spec)
	return j, nil
}

func (j *Web) isMock() bool { return j.Settings.Samples.Mock != nil }

// drawsGalaxies reports whether U3 comes from the mock's own galaxies.
func (j *Web) drawsGalaxies() bool { return j.isMock() && j.Settings.Galaxies.File == "" }

// setModels gives each model its table, or else the fiducial's shape at the
// amplitude that the same early fluctuations grow to.
func (j *Web) setModels() error {
	for i, m := range j.Settings.Models {
		c := j.Settings.Cosmology.Under(m)
		var spectrum *cosmo.Spectrum
		switch {
		case m.Spectrum != "":
			var err error
			if spectrum, err = input.ReadSpectrum(string(m.Spectrum)); err != nil {
				return err
			}
			c.Sigma8 = spectrum.Sigma8()
		case i == 0:
			spectrum = c.Spectrum()
		default:
			c = j.models[0].cosmology.WithDarkEnergy(m.W0, m.WA)
			spectrum = j.models[0].spectrum.Normalised(c.Sigma8)
		}
		if m.Sigma8 != nil {
			c.Sigma8, spectrum = *m.Sigma8, spectrum.Normalised(*m.Sigma8)
		}
		if err := c.Validate(); err != nil {
			return fmt.Errorf("model %q: %w", m.Name, err)
		}
		j.models = append(j.models, model{m.Name, c, spectrum})
	}
	return nil
}

// setTasks puts the long tasks first, so that the teams finish together.
func (j *Web) setTasks() {
	add := func(r role, files []string, drawn int) {
		for i, file := range append(files, make([]string, drawn)...) {
			j.tasks = append(j.tasks, webTask{r, i, file})
		}
	}
	s := &j.Settings
	samples, priors, truths := 0, 0, 0
	if j.isMock() {
		samples, truths = *s.Samples.Mock, 1
	}
	if !s.Samples.Evolved() && len(j.Priors) == 0 && len(s.Prior.Values) == 0 {
		priors = s.Prior.Samples
	}
	add(sampleRole, j.Samples, samples)
	add(priorRole, j.Priors, priors)
	add(truthRole, nil, truths)
}

// count returns the number of tasks in a role.
func (j *Web) count(r role) (n int) {
	for _, t := range j.tasks {
		if t.role == r {
			n++
		}
	}
	return n
}

func (j *Web) specs() []classify.Spec {
	specs := make([]classify.Spec, len(j.classifiers))
	for i, c := range j.classifiers {
		specs[i] = c.spec
	}
	return specs
}

func (j *Web) needsVelocities() bool {
	return slices.ContainsFunc(j.classifiers, func(c classifier) bool { return c.spec.Method == classify.VWeb })
}

func (j *Web) needsLattice() bool {
	return slices.ContainsFunc(j.classifiers, func(c classifier) bool { return c.spec.Method.Lagrangian() })
}

// A response is the survey's, one x-plane at a time; positive where it has looked.
type response interface {
	Response(x int, dst []float32) error
	Close()
}

// builtInResponse is the mock's wedge, or else 1 everywhere.
type builtInResponse struct {
	wedge bool
	grid  int
}

func (builtInResponse) Close() {}

func (r builtInResponse) Response(x int, dst []float32) error {
	if r.wedge {
		mock.Wedge(dst, r.grid, x)
		return nil
	}
	for i := range dst {
		dst[i] = 1
	}
	return nil
}

func (j *Web) openResponse() (response, error) {
	if j.Settings.Mask.File == "" {
		return builtInResponse{j.isMock(), j.box.Grid}, nil
	}
	return j.openMask()
}

func (j *Web) openMask() (*input.Mask, error) {
	spec := input.MaskSpec{File: string(j.Settings.Mask.File)}
	if d := j.Settings.Mask.Distance; d != nil {
		spec.MinDistance, spec.MaxDistance = d[0], d[1]
	}
	return input.OpenMask(spec, j.box)
}
