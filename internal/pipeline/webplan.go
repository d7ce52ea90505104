package pipeline

import (
	"fmt"
	"maps"
	"path/filepath"
	"time"

	"weft/internal/classify"
	"weft/internal/config"
	"weft/internal/input"
	"weft/internal/job"
	"weft/internal/mock"
	"weft/internal/nbody"
	"weft/internal/posterior"
)

// A classifier is a named variant with the tallies that it adds to. Each tally
// has the name of the dataset that it becomes.
type classifier struct {
	config.Classifier
	spec       classify.Spec
	late       []posterior.Tally // by model
	primordial *posterior.Tally  // nil if the samples have no primordial map
	truth      *posterior.Tally  // nil unless the run is a mock
}

// galaxyArray counts a mock's galaxies, indexed [x][colour][y][z].
const galaxyArray = "galaxies"

func (j *Web) setClassifiers() error {
	for _, settings := range j.Settings.Classifiers {
		spec := classify.Spec{Method: classify.Method(settings.Method), Threshold: settings.Threshold, Smoothing: settings.Smoothing}
		if err := spec.Validate(); err != nil {
			return fmt.Errorf("classifier %q: %w", settings.Name, err)
		}
		c := classifier{Classifier: settings, spec: spec}
		late, truth := posterior.Types, posterior.Types
		switch {
		case spec.Method.Lagrangian() && j.lattice == 0:
			return fmt.Errorf("classifier %q needs particles that began on a lattice, and the number in %s is not a cube", c.Name, j.Samples[0])
		case spec.Method.Lagrangian():
			late, truth = posterior.Shares, posterior.SingleShares
			c.primordial = new(posterior.Types(c.Name+"/primordial/counts", j.lattice))
		case spec.Method == classify.TWeb && !j.Settings.Samples.Evolved():
			c.primordial = new(posterior.Types(c.Name+"/primordial/counts", j.box.Grid))
		}
		for _, m := range j.models {
			c.late = append(c.late, late(c.Name+"/models/"+m.name+"/posterior", j.box.Grid))
		}
		if j.isMock() {
			c.truth = new(truth("truth/"+c.Name, j.box.Grid))
		}
		j.classifiers = append(j.classifiers, c)
	}
	return nil
}

// Plan describes the run to the coordinator.
func (j *Web) Plan() *job.Plan { return &j.plan }

func (j *Web) setPlan(spec []byte) {
	grid := j.box.Grid
	j.plan = job.Plan{
		Dir: string(j.Settings.Output), Spec: spec, Noun: "realisations",
		Parts: grid, MaxTeam: grid, Checkpoint: time.Duration(j.Settings.Checkpoint),
		Outputs: []string{resultFile, summaryFile, galaxyTypesFile, mockCatalogueFile},
	}
	j.plan.Settings, j.plan.Files = j.identity()
	for _, t := range j.tasks {
		j.plan.Tasks = append(j.plan.Tasks, job.Task{ID: j.taskID(t), Files: j.Parts[t.file]})
	}
	voxels := int64(grid) * int64(grid) * int64(grid)
	add := func(t *posterior.Tally, resultBytes int64) {
		if t != nil {
			j.plan.Arrays = append(j.plan.Arrays, t.Array)
			j.plan.ResultBytes += int64(t.Planes) * int64(t.Width) * resultBytes
		}
	}
	for i, c := range j.classifiers {
		for _, t := range c.late {
			add(&t, 4)
		}
		add(c.truth, 4)
		add(c.primordial, 2)
		j.plan.ResultBytes += voxels * int64(4*(3+i)+1) // entropy, KL, JS, the pairs, decisions
	}
	if j.isMock() {
		j.plan.Arrays = append(j.plan.Arrays, job.Array{Name: galaxyArray, Planes: grid, Width: len(mock.Colours) * grid * grid, Bytes: 4})
	}
}

// taskID names a file from the run's folder, so that the two can move together.
func (j *Web) taskID(t webTask) string {
	switch relative, err := filepath.Rel(filepath.Dir(j.plan.Dir), t.file); {
	case t.role == truthRole:
		return "the mock's truth"
	case t.file == "":
		return fmt.Sprintf("%s %d", t.role, t.index+1)
	case err != nil:
		return fmt.Sprintf("%s %s", t.role, t.file)
	default:
		return fmt.Sprintf("%s %s", t.role, relative)
	}
}

// identity returns the settings and the files that every task depends on.
// A file counts by its content, and not by its path.
func (j *Web) identity() (settings, files map[string]string) {
	s := &j.Settings
	settings, files = config.Identity(s), map[string]string{}
	for i, m := range s.Models {
		files[fmt.Sprintf("models[%d].spectrum", i+1)] = string(m.Spectrum)
	}
	files["samples.initial_conditions"] = string(s.Samples.InitialConditions)
	maps.DeleteFunc(files, func(name, path string) bool {
		delete(settings, name)
		return path == ""
	})
	// A mask shapes a mock's data. For other samples only the reduction reads it.
	if _, dataset := input.SplitName(string(s.Mask.File)); j.isMock() && dataset != "" {
		settings["mask.file's dataset"] = dataset
	}
	if j.isMock() {
		for i, file := range j.MaskFiles {
			files[fmt.Sprintf("mask.file[%d]", i+1)] = file
		}
	}
	if j.isMock() && s.Mask.Distance != nil {
		settings["mask.distance"] = fmt.Sprint(*s.Mask.Distance)
	} else {
		delete(settings, "box.corner")
	}
	return settings, files
}

func (j *Web) simulation() nbody.Settings {
	s := j.Settings.Simulation
	return nbody.Settings{Box: j.box.Size, Grid: j.box.Grid, Particles: *s.Particles, Mesh: *s.Mesh, Steps: s.Steps, Velocities: j.needsVelocities()}
}
