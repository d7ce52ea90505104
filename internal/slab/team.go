// Package slab splits cubes into x-slabs over the members of a team and the
// threads of a member, and holds the collective operations on them.
//
// A function that takes a Worker and returns an error is collective: every
// member must call it, in the same order.
package slab

import (
	"context"
	"sync"
	"sync/atomic"

	"weft/internal/vec"
)

// Team is the set of processes that share one sample.
type Team interface {
	// Rank is this member's place, from 0.
	Rank() int
	// Size counts the members.
	Size() int
	// Exchange sends send[p] to member p and fills recv[p] from member p.
	// Both sides know the length, which may be zero. A member's own entries
	// are ignored. The caller may reuse all the buffers once it returns.
	// It fails once the team is dissolved, even in a team of one.
	Exchange(send, recv [][]byte) error
}

// Worker is one member of a team, with its threads.
type Worker struct {
	Team
	Threads int
}

// Split returns the planes [lo, hi) of n that belong to part i of parts. The range may be empty.
func Split(n, parts, i int) (lo, hi int) { return i * n / parts, (i + 1) * n / parts }

// Owner returns the part that Split gives plane x to.
func Owner(n, parts, x int) int { return ((x+1)*parts - 1) / n }

// Span returns this member's planes [lo, hi) of n.
func (w *Worker) Span(n int) (lo, hi int) { return Split(n, w.Size(), w.Rank()) }

// Parallel calls do for each i in [0, n), on the member's threads. No two
// calls that overlap in time have the same thread, which is below w.Threads.
func (w *Worker) Parallel(n int, do func(thread, i int)) {
	var next atomic.Int64
	var wg sync.WaitGroup
	loop := func(thread int) {
		for i := int(next.Add(1)) - 1; i < n; i = int(next.Add(1)) - 1 {
			do(thread, i)
			vec.Done()
		}
	}
	for thread := 1; thread < min(w.Threads, n); thread++ {
		wg.Go(func() { loop(thread) })
	}
	loop(0)
	wg.Wait()
}

// Planes calls do in parallel for each of this member's planes x of n.
func (w *Worker) Planes(n int, do func(thread, x int)) {
	lo, hi := w.Span(n)
	w.Parallel(hi-lo, func(thread, i int) { do(thread, lo+i) })
}

// Solo returns a team of one, which is dissolved when ctx ends.
func Solo(ctx context.Context) Team { return solo(ctx.Err) }

type solo func() error

func (solo) Rank() int                      { return 0 }
func (solo) Size() int                      { return 1 }
func (s solo) Exchange(_, _ [][]byte) error { return s() }
