package pipeline

import (
	"context"
	"encoding/json"
	"math"

	"weft/internal/classify"
	"weft/internal/config"
	"weft/internal/job"
	"weft/internal/mesh"
	"weft/internal/mock"
	"weft/internal/nbody"
	"weft/internal/posterior"
	"weft/internal/slab"
)

// webRunner is one member of a team, running one task at a time.
type webRunner struct {
	*Web
	w        *slab.Worker
	counts   job.Counts
	fft      *mesh.FFT
	fields   *mock.Generator
	survey   *mock.Survey // made when the first mock sample needs it
	classify *classify.Classifier

	task   webTask
	record webRecord
}

// Start prepares one member of a team.
func (j *Web) Start(w *slab.Worker, counts job.Counts) (job.Runner, error) {
	return j.newRunner(w, counts), nil
}

func (j *Web) newRunner(w *slab.Worker, counts job.Counts) *webRunner {
	r := &webRunner{Web: j, w: w, counts: counts, fft: mesh.NewFFT(w, j.box.Grid, j.box.Size), classify: classify.New(w, j.box.Size, j.box.Grid)}
	r.fields = mock.NewGenerator(w, r.fft, j.box.Grid, j.box.Size, j.Settings.Seed, j.models[0].spectrum.P)
	return r
}

// Memory is the most that a member needs beside the counts: the simulation and
// the classifiers take turns, while the linear field stays.
func (j *Web) Memory(team, threads int) int64 {
	grid := j.box.Grid
	field := mesh.FieldBytes(grid, team, 0)
	classifying := classify.Memory(j.specs(), j.box.Size, grid, j.lattice, team, threads)
	var task int64
	switch j.Settings.Samples.Kind {
	case config.Snapshot:
		task = j.snapshot.Memory(team, j.needsVelocities()) + classifying
	case config.Density:
		task = field + classifying
	default:
		particles := 3 * mesh.FieldBytes(j.lattice, team, 0)
		if j.needsVelocities() {
			particles *= 2
		}
		task = 2*field + max(nbody.Memory(j.simulation(), team, threads), particles+classifying)
	}
	if j.isMock() {
		task += mock.SurveyBytes(grid, team)
	}
	return max(task, int64(threads)*j.reducerBytes())
}

func (r *webRunner) Close() {
	if r.survey != nil {
		r.survey.Free()
	}
}

// Run adds one realisation to the counts. It ends with the team, whose
// exchanges fail once the context has.
func (r *webRunner) Run(_ context.Context, task int, progress func(float64)) ([]byte, error) {
	r.task, r.record = r.tasks[task], make(webRecord, len(r.classifiers))
	var err error
	if r.Settings.Samples.Kind == config.Snapshot {
		err = r.runSnapshot(progress)
	} else {
		err = r.runField(progress)
	}
	if err != nil {
		return nil, err
	}
	return json.Marshal(r.record)
}

// loadParticles reads the task's snapshot, onto its lattice if a classifier needs that.
func (r *webRunner) loadParticles() (mesh.Particles, error) {
	snapshot, err := r.openSnapshot(r.task.file)
	if err := slab.Agree(r.w, err); err != nil {
		return nil, err
	}
	if !r.needsLattice() {
		return snapshot.Cloud(r.w, r.needsVelocities())
	}
	lattice, _, err := snapshot.Lattice(r.w, r.needsVelocities())
	return lattice, err
}

func (r *webRunner) runSnapshot(progress func(float64)) error {
	particles, err := r.loadParticles()
	if err != nil {
		return err
	}
	defer particles.Free()
	return r.addParticles(0, particles, func(part float64) { progress((1 + part) / 2) })
}

func (r *webRunner) runField(progress func(float64)) error {
	delta := mesh.NewField(r.w, r.box.Grid)
	defer delta.Free()
	if err := r.load(delta); err != nil {
		return err
	}
	if err := r.addField(delta); err != nil || r.Settings.Samples.Evolved() {
		return err
	}
	models := 1
	if r.task.role == sampleRole {
		models = len(r.models)
	}
	for m := range models {
		if err := r.simulate(m, delta, func(part float64) { progress((float64(m) + part) / float64(models)) }); err != nil {
			return err
		}
	}
	return nil
}

// load sets delta to the task's density contrast: the evolved one for
// densities, and otherwise the fiducial model's linear one at a = 1.
func (r *webRunner) load(delta *mesh.Field) error {
	switch {
	case r.task.file != "":
		field, err := r.openField(r.task.file, r.box.Size)
		if err := slab.Agree(r.w, err); err != nil {
			return err
		}
		if err := field.Read(r.w, delta, r.models[0].cosmology, r.models[0].spectrum); err != nil || r.Settings.Samples.Kind != config.WhiteNoise {
			return err
		}
		return r.fields.Colour(delta)
	case r.task.role == priorRole:
		return r.fields.Unconstrained(delta, r.task.index)
	case r.task.role == truthRole:
		return r.fields.Truth(delta)
	}
	if r.survey == nil {
		response, err := r.ownResponse()
		if err != nil {
			return err
		}
		if r.survey, err = r.fields.Observe(response, r.Settings.Mock.Density); err != nil {
			return err
		}
	}
	return r.survey.Sample(delta, r.task.index)
}

// ownResponse returns this member's planes of the survey response.
func (r *webRunner) ownResponse() ([]float32, error) {
	lo, hi := r.w.Span(r.box.Grid)
	area := r.box.Grid * r.box.Grid
	planes := make([]float32, (hi-lo)*area)
	survey, err := r.openResponse()
	if err == nil {
		defer survey.Close()
	}
	for x := lo; x < hi && err == nil; x++ {
		err = survey.Response(x, planes[(x-lo)*area:][:area])
	}
	return planes, slab.Agree(r.w, err)
}

// simulate evolves the fiducial field's phases under model m, and adds the result.
func (r *webRunner) simulate(m int, delta *mesh.Field, progress func(float64)) error {
	const stepsPart = 0.9 // of the time; classifying takes the rest
	if m > 0 {
		own, fiducial, scaled := r.models[m].spectrum, r.models[0].spectrum, mesh.NewField(r.w, delta.N)
		defer scaled.Free()
		ratio := r.fft.Radial(func(k float64) float64 {
			if k == 0 {
				return 0
			}
			return math.Sqrt(own.P(k) / fiducial.P(k))
		})
		if err := r.fft.Filter(scaled, delta, ratio); err != nil {
			return err
		}
		delta = scaled
	}
	simulation := nbody.New(r.w, r.simulation())
	simulation.Progress = func(part float64) { progress(stepsPart * part) }
	particles, err := simulation.Evolve(delta, r.models[m].cosmology)
	if err != nil {
		return err
	}
	defer particles.Free()
	if r.task.role == truthRole {
		if err := r.addMockGalaxies(particles); err != nil {
			return err
		}
	}
	return r.addParticles(m, particles, func(part float64) { progress(stepsPart + (1-stepsPart)*part) })
}

// addField adds the T-webs of a field: the late-time maps of an evolved one,
// and the primordial maps of a linear one.
func (r *webRunner) addField(delta *mesh.Field) error {
	for i, c := range r.classifiers {
		if c.spec.Method != classify.TWeb {
			continue
		}
		types, err := r.classify.Field(c.spec, delta)
		if err != nil {
			return err
		}
		if r.Settings.Samples.Evolved() {
			err = r.addLate(i, 0, classify.Result{Types: types})
		} else {
			err = r.addPrimordial(i, types)
		}
		types.Free()
		if err != nil {
			return err
		}
	}
	return nil
}

func (r *webRunner) addParticles(m int, particles mesh.Particles, progress func(float64)) error {
	return r.classify.Particles(r.specs(), particles, func(i int, result classify.Result) error {
		progress(float64(i+1) / float64(len(r.classifiers)))
		if m == 0 && r.classifiers[i].spec.Method.Lagrangian() {
			if err := r.addPrimordial(i, result.Types); err != nil {
				return err
			}
		}
		return r.addLate(i, m, result)
	})
}

func (r *webRunner) addPrimordial(i int, types *classify.Types) error {
	if r.task.role == sampleRole {
		r.classifiers[i].primordial.AddTypes(r.w, r.counts, types)
	}
	fractions, err := posterior.TypeFractions(r.w, types)
	r.record[i].Primordial = &fractions
	return err
}

// addLate takes classifier i's late-time map under model m.
func (r *webRunner) addLate(i, m int, result classify.Result) (err error) {
	switch c := r.classifiers[i]; r.task.role {
	case sampleRole:
		c.late[m].AddLate(r.w, r.counts, result)
	case truthRole:
		c.truth.AddLate(r.w, r.counts, result)
	case priorRole:
	}
	if m > 0 {
		return nil
	}
	if r.record[i].Late, err = posterior.LateFractions(r.w, result); err != nil {
		return err
	}
	r.record[i].Tracked, err = posterior.Track(r.w, r.box.Grid, result)
	return err
}

// addMockGalaxies draws galaxies from the evolved truth.
func (r *webRunner) addMockGalaxies(truth *mesh.Lattice) error {
	// A box observed all over would hold no more than this many: the wedge then has about a million.
	const mostGalaxies = 2e7
	response, err := r.ownResponse()
	if err != nil {
		return err
	}
	n := r.box.Grid
	delta := mesh.NewField(r.w, n)
	defer delta.Free()
	if err := mesh.Contrast(r.w, delta, truth); err != nil {
		return err
	}
	perVoxel := min(r.Settings.Mock.Density*r.box.Size*r.box.Size*r.box.Size, mostGalaxies) / float64(n*n*n)
	counts, width := job.Slab[uint32](r.counts, galaxyArray), len(mock.Colours)*n*n
	r.w.Planes(n, func(_, x int) {
		density := make([]float32, 0, n*n)
		for y := range n {
			for _, contrast := range delta.Row(x, y) {
				density = append(density, 1+contrast)
			}
		}
		own := x - delta.Lo
		mock.CountGalaxies(counts[own*width:][:width], r.Settings.Seed, x, perVoxel, response[own*n*n:][:n*n], density)
	})
	return nil
}
