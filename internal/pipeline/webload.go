package pipeline

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"runtime"
	"slices"

	"weft/internal/config"
	"weft/internal/mesh"
	"weft/internal/mock"
	"weft/internal/slab"
)

// LoadWeb reads a settings file and opens its run, as NewWeb does.
func LoadWeb(ctx context.Context, path, version string) (*Web, error) {
	if config.IsSurvey(path) {
		return nil, fmt.Errorf(`%s holds a survey's settings, which are for "weft survey"`, path)
	}
	settings := config.Defaults[config.Run]()
	given, err := config.Load(path, &settings)
	if err != nil {
		return nil, err
	}
	return NewWeb(ctx, settings, given, version)
}

// NewWeb opens a run from valid settings with absolute paths, of which the
// user stated those in given. It writes nothing. It checks the spectra, the mask
// and the catalogue, the header of each sample, and the numbers of the first few.
func NewWeb(ctx context.Context, settings config.Run, given config.Given, version string) (*Web, error) {
	spec := webSpec{Kind: webKind, Version: version, Settings: settings}
	s := &spec.Settings
	if s.Samples.Mock == nil {
		var err error
		if spec.Parts, err = spec.findFiles(ctx, given); err != nil {
			return nil, err
		}
	} else if s.Box.Corner == nil && s.Mask.File == "" {
		s.Box.Corner = new(mock.Corner(*s.Box.Size))
	}
	if !s.Samples.Evolved() {
		sim := &s.Simulation
		sim.Particles = cmp.Or(sim.Particles, new(2**s.Box.Grid))
		sim.Mesh = cmp.Or(sim.Mesh, new(2**sim.Particles))
	} else if given["prior.samples"] && s.Prior.Files == "" && len(s.Prior.Values) == 0 {
		spec.Notes = append(spec.Notes, "prior.samples is not used: Weft's own simulations are no prior for samples that another program evolved")
	}

	j, err := spec.open()
	if err != nil {
		return nil, err
	}
	if s.Mask.File != "" {
		if spec.MaskFiles, err = j.checkMask(); err != nil {
			return nil, err
		}
		if j, err = spec.open(); err != nil {
			return nil, err
		}
	}
	return j, j.check(ctx)
}

// open builds the job as a rank does, so that the two cannot differ.
func (s *webSpec) open() (*Web, error) {
	encoded, err := json.Marshal(s)
	if err != nil {
		return nil, err
	}
	return openWeb(encoded)
}

func (j *Web) check(ctx context.Context) error {
	if !j.Settings.Samples.Evolved() {
		if err := j.simulation().Validate(); err != nil {
			return err
		}
	}
	if j.Settings.Galaxies.File != "" {
		if !j.box.Placed() {
			return errors.New("[galaxies] needs box.corner, which says where the box lies")
		}
		if err := CheckCatalogue(ctx, j.galaxySpec(), j.box, j.models[0].cosmology); err != nil {
			return err
		}
	}
	if err := j.checkInputsAreSafe(); err != nil {
		return err
	}
	const quickly = 256 << 20 // bytes: a second or so, and within the coordinator's memory
	_, _, err := j.ReadFiles(ctx, quickly, quickly)
	return err
}

// ReadFiles reads the sample and prior files in turn, with every check of their
// numbers that a task makes. It stops short of a total of so many bytes, and
// reads none if one needs more than the given memory. It returns how many it
// has read, and how many there are.
func (j *Web) ReadFiles(ctx context.Context, memory, total int64) (read, all int, err error) {
	all = len(j.Samples) + len(j.Priors)
	each := 3 * mesh.FieldBytes(j.box.Grid, 1, 0) // the checks work on copies
	if j.snapshot != nil {
		each = j.snapshot.Memory(1, j.needsVelocities())
	}
	if all == 0 || each > memory {
		return 0, all, nil
	}
	r := j.newRunner(&slab.Worker{Team: slab.Solo(ctx), Threads: runtime.GOMAXPROCS(0)}, nil)
	for ; read < all && int64(read) < total/each && err == nil; read++ {
		if r.task = j.tasks[read]; j.snapshot == nil {
			delta := mesh.NewField(r.w, j.box.Grid)
			err = r.load(delta)
			delta.Free()
			continue
		}
		var particles mesh.Particles
		if particles, err = r.loadParticles(); err == nil {
			particles.Free()
		}
	}
	return read, all, err
}

// checkMask reads the user's mask through, and returns its files.
func (j *Web) checkMask() ([]string, error) {
	mask, err := j.openMask()
	if err != nil {
		return nil, err
	}
	defer mask.Close()
	plane, most := make([]float32, j.box.Grid*j.box.Grid), float32(0)
	for x := range j.box.Grid {
		if err := mask.Response(x, plane); err != nil {
			return nil, err
		}
		most = max(most, slices.Max(plane))
	}
	if most == 0 {
		return nil, fmt.Errorf("the mask %s leaves no voxel of the box observed (%v)", j.Settings.Mask.File, j.box)
	}
	return mask.Files, nil
}

// checkInputsAreSafe refuses a run that would write over one of its inputs.
func (j *Web) checkInputsAreSafe() error {
	inputs := slices.AppendSeq(slices.Concat(j.MaskFiles, []string{string(j.Settings.Galaxies.File)}), maps.Values(j.plan.Files))
	for _, t := range j.plan.Tasks {
		inputs = append(inputs, t.Files...)
	}
	for _, name := range j.plan.Outputs {
		if err := refuseToReplace(j.path(name), inputs...); err != nil {
			return err
		}
	}
	return nil
}

// path returns the path of a file in the run's folder.
func (j *Web) path(name string) string { return filepath.Join(string(j.Settings.Output), name) }
