package slab

import (
	"context"
	"fmt"
	"slices"

	"golang.org/x/sync/errgroup"
)

// Run calls do for each member of a team of goroutines, and returns the first error.
func Run(size, threads int, do func(w *Worker) error) error {
	group, ctx := errgroup.WithContext(context.Background())
	mail := make([]chan []byte, size*size)
	for i := range mail {
		mail[i] = make(chan []byte, 2) // a member is at most one exchange ahead of another
	}
	for rank := range size {
		group.Go(func() error {
			return do(&Worker{Team: &local{rank, size, mail, ctx.Done()}, Threads: threads})
		})
	}
	return group.Wait()
}

// local is a member of a team inside one process.
type local struct {
	rank, size int
	mail       []chan []byte // [from*size + to]
	failed     <-chan struct{}
}

func (l *local) Rank() int { return l.rank }
func (l *local) Size() int { return l.size }

func (l *local) Exchange(send, recv [][]byte) error {
	for p := range l.size {
		if p != l.rank {
			l.mail[l.rank*l.size+p] <- slices.Clone(send[p])
		}
	}
	for p := range l.size {
		if p == l.rank {
			continue
		}
		select {
		case data := <-l.mail[p*l.size+l.rank]:
			if len(data) != len(recv[p]) {
				return fmt.Errorf("member %d sent %d bytes where %d were expected", p, len(data), len(recv[p]))
			}
			copy(recv[p], data)
		case <-l.failed:
			return context.Canceled
		}
	}
	return nil
}
