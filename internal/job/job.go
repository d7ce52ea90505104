// Package job defines the one kind of work that the coordinator and the ranks
// know: numbered tasks that add to integer counts, and a final reduction.
//
// A team runs one task at a time. A task adds to the counts that each member
// holds a slab of, and may return a small record. Counts and records are all
// that a checkpoint keeps; since counts are integers, their sum does not depend
// on which team ran which task. When every task is done the ranks turn the
// totals into blocks, which the coordinator streams into the result.
package job

import (
	"context"

	"weft/internal/slab"
)

// A Job is opened in the coordinator and in every rank, and must be the same in all.
type Job interface {
	// Plan describes the work. It is cheap, and the caller does not change it.
	Plan() *Plan

	// Memory is the peak number of bytes, the counts aside, that a member of
	// a team needs to run tasks or to reduce.
	Memory(team, threads int) int64

	// Start prepares one member of a team to run tasks that add to counts.
	// All members call it together, so it may exchange.
	Start(w *slab.Worker, counts Counts) (Runner, error)

	// Reduce turns parts lo to hi-1 of the totals into blocks of the result,
	// on one rank. It is done with a block's data when emit returns.
	Reduce(ctx context.Context, totals Totals, lo, hi, threads int, emit func(Block) error) error

	// NewResult starts the result in the coordinator, under temporary names.
	NewResult(totals Totals) (Result, error)
}

// An Opener rebuilds a job from its Plan.Spec, in a rank.
type Opener func(spec []byte) (Job, error)

// A Runner runs tasks on one member of a team.
type Runner interface {
	// Run adds one task to the counts. All members call it together, and the
	// record of member 0 is kept. It ends soon after ctx does, or after an
	// exchange fails. After an error the counts are thrown away.
	//
	// It calls progress, from any goroutine, with the fraction of the task that
	// is done. A team that neither does so nor exchanges for minutes is hung.
	Run(ctx context.Context, task int, progress func(fraction float64)) (record []byte, err error)

	// Close frees what the runner holds.
	Close()
}

// Totals are the counts and records of all the tasks. They are safe for concurrent use.
type Totals interface {
	// Plane fills dst, of the array's Width, with one plane of an array.
	Plane(dst []uint64, array string, plane int) error

	// Record is what a task returned. The caller does not change it.
	Record(task int) []byte
}

// MaxBlock is the most data in one block. It bounds the coordinator's memory.
const MaxBlock = 32 << 20

// A Block is a piece of the result, such as one plane of one map, or one
// plane's sums. Its meaning is the job's own.
type Block struct {
	Name string
	Part int
	Data []byte
}

// A Result collects blocks in the coordinator. Its methods are never called concurrently.
type Result interface {
	// Write takes a block, and does not keep its Data. Blocks come in any
	// order, and come again if a rank is lost: keep sums by part, and add
	// them up in Finish.
	Write(Block) error

	// Finish completes the result and renames it into place.
	Finish() error

	// Discard removes what an unfinished result has written. After a
	// successful Finish it does nothing.
	Discard()
}
