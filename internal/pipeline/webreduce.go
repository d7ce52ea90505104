package pipeline

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"sync"

	"weft/internal/info"
	"weft/internal/job"
	"weft/internal/posterior"
	"weft/internal/slab"
)

// A webRecord is what a task reports for each classifier, under the fiducial model.
type webRecord []struct {
	Late       info.PMF  `json:"late"` // volume fractions
	Primordial *info.PMF `json:"primordial,omitempty"`
	Tracked    []uint8   `json:"tracked,omitempty"` // the types of info.TrackedVoxels
}

// Besides the planes of datasets, a reduction sends each plane's sums.
const (
	maskMap   = "mask"
	sumsBlock = "/sums" // no dataset's name begins with a slash
)

// records returns those of the tasks in a role, in their order.
func (j *Web) records(totals job.Totals, r role) ([]webRecord, error) {
	var all []webRecord
	for i, t := range j.tasks {
		if t.role != r {
			continue
		}
		var record webRecord
		if err := json.Unmarshal(totals.Record(i), &record); err != nil || len(record) != len(j.classifiers) {
			return nil, fmt.Errorf("the record of %s is damaged", j.plan.Tasks[i].ID)
		}
		all = append(all, record)
	}
	return all, nil
}

// A priorPair holds a classifier's priors. Primordial is nil if it is unknown.
type priorPair struct {
	late       posterior.Prior
	primordial *posterior.Prior
	source     string
}

// priorSource says where the priors come from: the user's values, or else the
// unconstrained realisations, or else the samples themselves.
func (j *Web) priorSource() (from role, text string) {
	switch n := j.count(priorRole); {
	case len(j.Settings.Prior.Values) > 0:
		return "", "prior.values"
	case len(j.Priors) > 0:
		return priorRole, fmt.Sprintf("prior.files (%d)", n)
	case n > 0:
		return priorRole, fmt.Sprintf("simulated realisations (%d)", n)
	default:
		return sampleRole, "the samples' own volume mean"
	}
}

func (j *Web) priors(totals job.Totals) ([]priorPair, error) {
	from, source := j.priorSource()
	records, err := j.records(totals, from)
	priors := make([]priorPair, len(j.classifiers))
	for i, c := range j.classifiers {
		if values, ok := j.Settings.Prior.Values[c.Name]; ok {
			priors[i] = priorPair{late: posterior.StatedPrior(values), source: source}
			continue
		}
		var late, primordial []info.PMF
		for _, r := range records {
			late = append(late, r[i].Late)
			if r[i].Primordial != nil {
				primordial = append(primordial, *r[i].Primordial)
			}
		}
		priors[i] = priorPair{late: posterior.MeanPrior(late), source: source}
		if primordial != nil {
			priors[i].primordial = new(posterior.MeanPrior(primordial))
		}
	}
	return priors, err
}

func (j *Web) setup(priors []priorPair) info.Setup {
	setup := info.Setup{Grid: j.box.Grid, Alpha: j.Settings.Galaxies.Alpha}
	for i, c := range j.classifiers {
		setup.Classifiers = append(setup.Classifiers, info.Classifier{Name: c.Name, Prior: priors[i].late.Mean, Models: len(j.models)})
	}
	return setup
}

// Reduce turns x-planes lo to hi-1 of the counts into those of every map.
func (j *Web) Reduce(ctx context.Context, totals job.Totals, lo, hi, threads int, emit func(job.Block) error) error {
	priors, err := j.priors(totals)
	if err != nil {
		return err
	}
	survey, err := j.openResponse()
	if err != nil {
		return err
	}
	defer survey.Close()
	var sending sync.Mutex
	send := func(name string, x int, data []byte) error {
		sending.Lock()
		defer sending.Unlock()
		return emit(job.Block{Name: name, Part: x, Data: data})
	}
	reducers := make([]*reducer, threads)
	w := slab.Worker{Team: slab.Solo(ctx), Threads: threads}
	w.Parallel(hi-lo, func(thread, i int) {
		if reducers[thread] == nil {
			reducers[thread] = j.newReducer(totals, j.setup(priors), survey, send)
		}
		if r := reducers[thread]; r.err == nil && ctx.Err() == nil {
			r.plane(lo + i)
		}
	})
	for _, r := range reducers {
		if r != nil && r.err != nil {
			return r.err
		}
	}
	return ctx.Err()
}

// A reducer is one thread's part of Reduce. After an error it does nothing.
type reducer struct {
	*Web
	totals job.Totals
	survey response
	emit   func(name string, x int, data []byte) error
	err    error

	mapper     *info.Mapper
	setup      info.Setup
	samples    int
	counts     []uint64
	narrow     []uint16
	posteriors [][]info.Plane // [classifier][model]
	scratch    []float32      // four planes
	mask       []uint8
}

// widest is the most counts in a plane of any array.
func (j *Web) widest() int {
	return slices.MaxFunc(j.plan.Arrays, func(a, b job.Array) int { return a.Width - b.Width }).Width
}

// reducerBytes is the memory of a reducer, with the planes that it has in transit.
func (j *Web) reducerBytes() int64 {
	n := len(j.classifiers)
	maps := n*(info.Types*len(j.models)+4) + n*n/2
	return int64(4*maps*j.box.Grid*j.box.Grid + 24*j.widest())
}

func (j *Web) newReducer(totals job.Totals, setup info.Setup, survey response, emit func(string, int, []byte) error) *reducer {
	area, widest := j.box.Grid*j.box.Grid, j.widest()
	r := &reducer{
		Web: j, totals: totals, survey: survey, emit: emit,
		mapper: info.NewMapper(setup), setup: setup, samples: j.count(sampleRole),
		counts: make([]uint64, widest), narrow: make([]uint16, widest),
		scratch: make([]float32, info.Types*area), mask: make([]uint8, area),
	}
	for range j.classifiers {
		planes := make([]info.Plane, len(j.models))
		for m := range planes {
			planes[m] = newPlane(j.box.Grid)
		}
		r.posteriors = append(r.posteriors, planes)
	}
	return r
}

func (r *reducer) send(name string, x int, data []byte) {
	if r.err == nil {
		r.err = r.emit(name, x, data)
	}
}

func (r *reducer) read(t *posterior.Tally, x int) []uint64 {
	if r.err == nil {
		r.err = r.totals.Plane(r.counts[:t.Width], t.Name, x)
	}
	return r.counts[:t.Width]
}

// mean sends plane x of a tally's mean over so many maps, and leaves it in r.scratch.
func (r *reducer) mean(t *posterior.Tally, x, maps int) {
	t.Mean(r.scratch, r.read(t, x), maps)
	r.send(t.Name, x, slab.Bytes(r.scratch))
}

func (r *reducer) plane(x int) {
	area := len(r.mask)
	r.err = r.survey.Response(x, r.scratch[:area])
	for i, v := range r.scratch[:area] {
		if r.mask[i] = 0; v > 0 {
			r.mask[i] = 1
		}
	}
	r.send(maskMap, x, r.mask)
	for i, c := range r.classifiers {
		for m := range c.late {
			r.mean(&c.late[m], x, r.samples)
			for t, plane := range r.posteriors[i][m] {
				copy(plane, r.scratch[t*area:])
			}
		}
		if c.truth != nil {
			r.mean(c.truth, x, 1)
		}
		if c.primordial != nil {
			r.primordial(c.primordial, x)
		}
	}
	sums := r.mapper.Plane(r.posteriors, r.mask)
	eachMeasure(r.setup, &r.mapper.Maps, func(name string, plane []byte) { r.send(name, x, plane) })
	r.send(sumsBlock, x, slab.Bytes(sums))
}

// primordial sends the planes of a lattice that go with a plane of the grid.
func (r *reducer) primordial(t *posterior.Tally, part int) {
	lo, hi := slab.Split(t.Planes, r.box.Grid, part)
	for x := lo; x < hi; x++ {
		for i, n := range r.read(t, x) {
			r.narrow[i] = uint16(n)
		}
		r.send(t.Name, x, slab.Bytes(r.narrow[:t.Width]))
	}
}
