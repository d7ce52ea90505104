package coordinator

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"weft/proto"
)

// Why a rank is gone, to follow its name.
var (
	errLeft   = errors.New("died, or lost its connection")
	errSilent = errors.New("stopped answering")
)

// A roster is the ranks that are in the run.
type roster struct {
	patience time.Duration
	wake     chan struct{} // signalled when a rank joins, leaves or falls idle
	over     chan struct{} // closed when the run ends

	mu      sync.Mutex
	members []*member
	joined  int
	changed time.Time // when a rank last joined or left
}

func newRoster(patience time.Duration) *roster {
	return &roster{patience: patience, wake: make(chan struct{}, 1), over: make(chan struct{}), changed: time.Now()}
}

func (r *roster) signal() {
	select {
	case r.wake <- struct{}{}:
	default:
	}
}

// wait returns when something may have changed.
func (r *roster) wait(ctx context.Context) error {
	select {
	case <-r.wake:
	case <-ctx.Done():
	case <-time.After(min(r.patience/proto.PulsesPerPatience, 200*time.Millisecond)):
	}
	return ctx.Err()
}

func (r *roster) join(hello *proto.Hello) *member {
	defer r.signal()
	r.mu.Lock()
	defer r.mu.Unlock()
	m := &member{Hello: hello, id: r.joined, orders: make(chan *proto.Order), heard: time.Now(), maxStill: hungPatience * proto.PulsesPerPatience}
	m.ctx, m.drop = context.WithCancelCause(context.Background())
	r.members, r.joined, r.changed = append(r.members, m), r.joined+1, time.Now()
	return m
}

func (r *roster) leave(m *member) {
	defer r.signal()
	r.mu.Lock()
	defer r.mu.Unlock()
	r.members, r.changed = slices.DeleteFunc(r.members, func(other *member) bool { return other == m }), time.Now()
}

// all returns the members, and for how long they have been the same.
func (r *roster) all() ([]*member, time.Duration) {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Clone(r.members), time.Since(r.changed)
}

// hearGossip takes the verdict of the gossip on a rank.
func (r *roster) hearGossip(name string, alive bool) {
	members, _ := r.all()
	if i := slices.IndexFunc(members, func(m *member) bool { return m.Name == name }); i >= 0 {
		members[i].mu.Lock()
		defer members[i].mu.Unlock()
		members[i].rumoured = !alive
	}
}

// dropDead drops the ranks that the gossip has found dead, if they are silent
// here too. A rank that was cut off believes that all the others died, and its
// word alone must not cost them their work.
func (r *roster) dropDead() {
	members, _ := r.all()
	for _, m := range members {
		m.mu.Lock()
		if m.rumoured && time.Since(m.heard) > r.patience/2 {
			m.drop(errSilent)
		}
		m.mu.Unlock()
	}
}

// idle returns the unclaimed members, those of a host side by side. Only the
// run's main goroutine claims members.
func (r *roster) idle() []*member {
	members, _ := r.all()
	members = slices.DeleteFunc(members, func(m *member) bool { return m.busy.Load() || m.ctx.Err() != nil })
	slices.SortStableFunc(members, func(a, b *member) int { return cmp.Compare(a.Host, b.Host) })
	return members
}

// release has a claimed member drop its work and its team. It is idle once it has.
func (r *roster) release(m *member) {
	go func() {
		defer r.signal()
		if _, err := m.ask(context.Background(), &proto.Order{Kind: &proto.Order_Release{Release: &proto.Release{}}}); err != nil {
			m.drop(errSilent)
			return
		}
		m.busy.Store(false)
		m.releasing.Store(false)
	}()
}

// memory returns the bytes that each member may use. Those with no limit of
// their own share what their host had free before any of them began to work.
func (r *roster) memory() map[*member]int64 {
	members, _ := r.all()
	free, sharers := map[string]int64{}, map[string]int64{}
	for _, m := range members {
		if m.Shared {
			free[m.Host] = max(free[m.Host], m.Memory)
			sharers[m.Host]++
		}
	}
	bytes := make(map[*member]int64, len(members))
	for _, m := range members {
		if bytes[m] = m.Memory; m.Shared {
			bytes[m] = free[m.Host] / sharers[m.Host]
		}
	}
	return bytes
}

// dismiss tells the ranks that the run has ended, and gives them a moment to hear it.
func (r *roster) dismiss() {
	close(r.over)
	ctx, cancel := context.WithTimeout(context.Background(), 2*time.Second)
	defer cancel()
	for members, _ := r.all(); len(members) > 0 && r.wait(ctx) == nil; {
		members, _ = r.all()
	}
}
