package jobtest

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"time"

	"weft/internal/job"
	"weft/internal/slab"
)

// ToyResult is the file that a Toy writes: the sum of each plane's counts, then of the records.
const ToyResult = "toy.json"

// A Toy is a job whose answer is known. Task t adds t+1 to one count in each
// plane, by way of an exchange, and records t+1.
type Toy struct {
	Dir           string
	Tasks         int
	Planes, Width int
	Bytes         int // of a count; 4 by default
	Checkpoint    time.Duration
	Setting       string
	Shared        string   // a file that all tasks depend on
	Files         []string // one for each task
	Heavy         int64    // bytes that a team needs between its members
	BlockBytes    int      // of padding that each part delivers

	// Before is called by each member before it runs a task, in this process only.
	Before func(ctx context.Context, member, task int) error `json:"-"`
}

// OpenToy is the job.Opener of a Toy.
func OpenToy(spec []byte) (job.Job, error) {
	var t Toy
	err := json.Unmarshal(spec, &t)
	return t, err
}

// Plan implements job.Job.
func (t Toy) Plan() *job.Plan {
	spec, _ := json.Marshal(t) // it has only plain fields
	p := &job.Plan{
		Dir: t.Dir, Spec: spec, Noun: "samples", Settings: map[string]string{"toy.setting": t.Setting},
		Arrays: []job.Array{{Name: "toy/counts", Planes: t.Planes, Width: t.Width, Bytes: cmp.Or(t.Bytes, 4)}},
		Parts:  t.Planes, MaxTeam: 8, Checkpoint: t.Checkpoint, Outputs: []string{ToyResult},
	}
	if t.Shared != "" {
		p.Files = map[string]string{"toy.shared": t.Shared}
	}
	for i := range t.Tasks {
		task := job.Task{ID: "sample " + strconv.Itoa(i)}
		if t.Files != nil {
			task.Files = t.Files[i : i+1]
		}
		p.Tasks = append(p.Tasks, task)
	}
	return p
}

// Memory implements job.Job.
func (t Toy) Memory(team, _ int) int64 { return t.Heavy / int64(team) }

// Start implements job.Job.
func (t Toy) Start(w *slab.Worker, counts job.Counts) (job.Runner, error) {
	return toyRunner{t, w, counts}, nil
}

type toyRunner struct {
	Toy
	w      *slab.Worker
	counts job.Counts
}

func (r toyRunner) Run(ctx context.Context, task int, progress func(float64)) ([]byte, error) {
	if r.Before != nil {
		if err := r.Before(ctx, r.w.Rank(), task); err != nil {
			return nil, err
		}
	}
	// The members' parts add up to task+1 only if all run the same task.
	lo, hi := r.w.Span(task + 1)
	value, err := slab.Sum(r.w, []int{hi - lo})
	if err != nil {
		return nil, err
	}
	progress(0.5)
	share := r.counts[0]
	for plane := range share.Hi - share.Lo {
		if i := plane*r.Width + task%r.Width; share.Bytes == 2 {
			job.Slab[uint16](r.counts, share.Name)[i] += uint16(value)
		} else {
			job.Slab[uint32](r.counts, share.Name)[i] += uint32(value)
		}
	}
	return slab.Bytes([]int{value}), nil
}

func (toyRunner) Close() {}

// Reduce implements job.Job.
func (t Toy) Reduce(_ context.Context, totals job.Totals, lo, hi, _ int, emit func(job.Block) error) error {
	counts, block := make([]uint64, t.Width), make([]int, 1+t.BlockBytes/8)
	for plane := lo; plane < hi; plane++ {
		if err := totals.Plane(counts, "toy/counts", plane); err != nil {
			return errors.New(err.Error()) // a job need not keep the type of an error
		}
		block[0] = 0
		for _, n := range counts {
			block[0] += int(n)
		}
		if err := emit(job.Block{Name: "sum", Part: plane, Data: slab.Bytes(block)}); err != nil {
			return err
		}
	}
	return nil
}

// NewResult implements job.Job.
func (t Toy) NewResult(totals job.Totals) (job.Result, error) {
	r := toyResult{t.Dir, make([]int, t.Planes+1)}
	for task := range t.Tasks {
		r.sums[t.Planes] += slab.View[int](totals.Record(task))[0]
	}
	return r, nil
}

type toyResult struct {
	dir  string
	sums []int
}

func (r toyResult) Write(b job.Block) error {
	r.sums[b.Part] = slab.View[int](b.Data)[0]
	return nil
}

func (r toyResult) Finish() error {
	text, err := json.Marshal(r.sums)
	return errors.Join(err, os.WriteFile(filepath.Join(r.dir, ToyResult), text, 0o666))
}

func (toyResult) Discard() {}

// Verify returns an error unless the result counts each task exactly once.
func (t Toy) Verify() error {
	text, err := os.ReadFile(filepath.Join(t.Dir, ToyResult))
	if err != nil {
		return err
	}
	var got []int
	want := slices.Repeat([]int{t.Tasks * (t.Tasks + 1) / 2}, t.Planes+1)
	if err := json.Unmarshal(text, &got); err != nil || !slices.Equal(got, want) {
		return fmt.Errorf("the result is %s, want %v", text, want)
	}
	return nil
}
