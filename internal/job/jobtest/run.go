// Package jobtest runs jobs in one process, and has a small job with a known
// answer, for tests.
package jobtest

import (
	"context"
	"fmt"
	"slices"
	"sync"

	"weft/internal/job"
	"weft/internal/slab"
)

// Run takes a job to its result with no ranks and no checkpoints. The tasks are
// dealt in turn to the given number of teams, which run one after another. The
// parts are reduced last to first, as a result must not depend on their order.
func Run(ctx context.Context, j job.Job, teams, size, threads int) error {
	sums, err := Accumulate(ctx, j, teams, size, threads)
	if err != nil {
		return err
	}
	result, err := j.NewResult(sums)
	if err != nil {
		return err
	}
	defer result.Discard()
	write := func(b job.Block) error {
		if len(b.Data) > job.MaxBlock {
			return fmt.Errorf("block %s has %d bytes, above job.MaxBlock", b.Name, len(b.Data))
		}
		return result.Write(b)
	}
	parts, ranks := j.Plan().Parts, teams*size
	for r := ranks - 1; r >= 0; r-- {
		if lo, hi := parts*r/ranks, parts*(r+1)/ranks; lo < hi {
			if err := j.Reduce(ctx, sums, lo, hi, threads, write); err != nil {
				return err
			}
		}
	}
	return result.Finish()
}

// Accumulate runs a job's tasks as Run does, and returns their totals.
func Accumulate(ctx context.Context, j job.Job, teams, size, threads int) (job.Totals, error) {
	plan := j.Plan()
	sums := &totals{arrays: plan.Arrays, records: make([][]byte, len(plan.Tasks))}
	for _, a := range plan.Arrays {
		sums.counts = append(sums.counts, make([]byte, a.Planes*a.Width*a.Bytes))
	}
	for team := range teams {
		err := slab.Run(size, threads, func(w *slab.Worker) error {
			counts := job.NewCounts(w, plan.Arrays)
			defer counts.Free()
			runner, err := j.Start(w, counts)
			if err != nil {
				return err
			}
			defer runner.Close()
			for task := team; task < len(plan.Tasks); task += teams {
				record, err := runner.Run(ctx, task, func(float64) {})
				if err != nil {
					return fmt.Errorf("%s: %w", plan.Tasks[task].ID, err)
				}
				if w.Rank() == 0 {
					sums.records[task] = slices.Clone(record)
				}
			}
			return sums.add(counts)
		})
		if err != nil {
			return nil, err
		}
	}
	return sums, nil
}

// totals holds whole arrays in memory.
type totals struct {
	arrays  []job.Array
	mu      sync.Mutex
	counts  [][]byte
	records [][]byte
}

func (t *totals) plane(array, plane int) []byte {
	size := t.arrays[array].Width * t.arrays[array].Bytes
	return t.counts[array][plane*size:][:size]
}

func (t *totals) add(counts job.Counts) error {
	t.mu.Lock()
	defer t.mu.Unlock()
	for i, share := range counts {
		for p := share.Lo; p < share.Hi; p++ {
			if err := share.Add(t.plane(i, p), share.Plane(p)); err != nil {
				return err
			}
		}
	}
	return nil
}

func (t *totals) Plane(dst []uint64, array string, plane int) error {
	i := slices.IndexFunc(t.arrays, func(a job.Array) bool { return a.Name == array })
	if i < 0 {
		return fmt.Errorf("the plan has no array %s", array)
	}
	t.arrays[i].Widen(dst, t.plane(i, plane))
	return nil
}

func (t *totals) Record(task int) []byte { return t.records[task] }
