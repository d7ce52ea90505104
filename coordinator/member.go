package coordinator

import (
	"context"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"weft/hdf5io"
	"weft/proto"
)

// A member is a rank, for as long as its stream lasts. One that comes back is a
// new member with no counts, which is why nothing can be counted twice.
type member struct {
	*proto.Hello
	id     int
	orders chan *proto.Order
	ctx    context.Context // ends when the rank is gone
	drop   context.CancelCauseFunc

	busy      atomic.Bool // claimed from the roster
	releasing atomic.Bool // and about to be idle

	mu       sync.Mutex
	team     int // the last that it was in
	task     string
	serial   uint64      // of the last order
	answer   chan answer // for that order, until it is answered
	pulse    *proto.Pulse
	still    int // pulses since the work last advanced
	maxStill int
	heard    time.Time
	rumoured bool // the gossip has it dead
	usage    *proto.Usage
}

type answer struct {
	reply *proto.Reply
	err   error
}

// A failure is why an order was not carried out.
type failure struct {
	message string
	loss    bool // of a rank or a link, as opposed to an error that the work returned
}

func (f *failure) Error() string { return f.message }

func (m *member) String() string { return fmt.Sprintf("rank %d on %s", m.id, m.Host) }

// ask gives the rank an order and waits for its reply. The error is a *failure,
// a *hdf5io.DamagedError or that of ctx. A reply to an earlier order is ignored.
func (m *member) ask(ctx context.Context, order *proto.Order) (*proto.Reply, error) {
	reply := make(chan answer, 1)
	m.mu.Lock()
	m.serial++
	order.Serial, m.answer, m.still = m.serial, reply, 0
	m.mu.Unlock()
	for orders := m.orders; ; {
		select {
		case orders <- order:
			orders = nil
		case a := <-reply:
			return a.reply, a.err
		case <-m.ctx.Done():
			return nil, m.lost()
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}

func (m *member) lost() *failure {
	return &failure{message: fmt.Sprintf("%v %v", m, context.Cause(m.ctx)), loss: true}
}

// hear takes a report from the rank.
func (m *member) hear(report *proto.Report) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.heard, m.usage = time.Now(), report.Usage
	if m.answer == nil {
		return
	}
	if pulse := report.GetPulse(); pulse != nil {
		// Counting pulses, not seconds, forgives a run that was suspended as a whole.
		if m.still++; pulse.Beats != m.pulse.GetBeats() {
			m.still = 0
		}
		if m.pulse = pulse; m.still > m.maxStill {
			m.maxStill *= 2 // in case the work is only slow
			m.conclude(answer{err: &failure{message: fmt.Sprintf("%v is hung", m), loss: true}})
		}
	}
	if reply := report.GetReply(); reply != nil && reply.Serial == m.serial {
		a := answer{reply: reply}
		if f := reply.Failure; f != nil {
			a.err = &failure{message: f.Message, loss: f.Link}
			if f.Damaged != "" {
				a.err = &hdf5io.DamagedError{Checkpoint: f.Damaged, Cause: a.err}
			}
		}
		m.conclude(a)
	}
}

func (m *member) conclude(a answer) {
	m.answer <- a
	m.answer, m.pulse = nil, nil
}

// show sets what the status says of the member.
func (m *member) show(team int, task string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.team, m.task = team, task
}
