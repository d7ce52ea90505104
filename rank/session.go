package rank

import (
	"context"
	"crypto/rand"
	"fmt"
	"net/netip"
	"os"
	"time"

	"weft/hdf5io"
	"weft/internal/host"
	"weft/internal/lease"
	"weft/internal/vec"
	"weft/proto"
)

// stopPatience is how many times the run's patience a cancelled order has to stop.
const stopPatience = 4

var errStuck = fmt.Errorf("%w: its work is hung and cannot be stopped", ErrAdrift)

// serve joins the run under a new name, and follows orders until the stream ends.
func (r *process) serve(ctx context.Context, holder *lease.Holder, network *proto.Network, client proto.CoordinatorClient, ip netip.Addr) (attended bool, err error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()

	door, err := openDoor(network, ip)
	if err != nil {
		return false, err
	}
	defer door.close()
	hello := r.hello(door.contact)
	gossip, err := network.Gossip(hello.Name, ip, func(string, bool) {})
	if err != nil {
		return false, err
	}
	defer gossip.Close()
	if err := gossip.Join(holder.Gossip); err != nil {
		return false, err
	}
	stream, err := client.Attend(ctx)
	if err != nil {
		return false, err
	}
	if err := stream.Send(&proto.Report{Kind: &proto.Report_Hello{Hello: hello}}); err != nil {
		return false, err
	}

	w := &worker{job: r.job, dir: r.Dir, threads: r.Threads, log: r.Log, door: door, coordinator: client}
	s := session{stream: stream, worker: w, patience: holder.Patience}
	r.idle = s.start(ctx)
	return true, s.follow(ctx)
}

func (r *process) hello(contact *proto.Contact) *proto.Hello {
	h := &proto.Hello{
		Name:     rand.Text(),
		Host:     r.Host,
		Pid:      int64(os.Getpid()),
		Contact:  contact,
		Threads:  int64(r.Threads),
		Memory:   r.Memory,
		Platform: fmt.Sprintf("%s, Weft %s with %s, HDF5 %s", host.Processor(), r.Version, vec.Name, hdf5io.Version()),
	}
	if h.Memory == 0 {
		h.Memory, h.Shared = host.Memory(), true
	}
	return h
}

// A session passes orders to the worker, and its replies and pulses back. The
// worker has its own goroutine, so that a busy rank still answers.
type session struct {
	stream   proto.Coordinator_AttendClient
	worker   *worker
	patience time.Duration

	queue   chan errand
	replies chan *proto.Reply
}

// An errand is an order with a context that ends at the next Release.
type errand struct {
	ctx   context.Context
	order *proto.Order
}

// start sets the worker going. The channel is closed when it has stopped and freed its memory.
func (s *session) start(ctx context.Context) <-chan struct{} {
	// The coordinator has at most one order and one Release outstanding.
	s.queue, s.replies = make(chan errand, 2), make(chan *proto.Reply, 2)
	idle := make(chan struct{})
	go func() {
		defer close(idle)
		defer s.worker.release()
		for {
			select {
			case <-ctx.Done():
				return
			case e := <-s.queue:
				s.replies <- s.worker.obey(e.ctx, e.order)
			}
		}
	}()
	return idle
}

func (s *session) follow(ctx context.Context) error {
	orders, broken := make(chan *proto.Order), make(chan error, 1)
	go func() {
		for {
			order, err := s.stream.Recv()
			if err != nil {
				broken <- err
				return
			}
			select {
			case orders <- order:
			case <-ctx.Done():
			}
		}
	}()

	var work context.Context
	var release context.CancelFunc
	renew := func() { work, release = context.WithCancel(ctx) }
	renew()
	defer func() { release() }()
	var stuck <-chan time.Time
	pulse := time.NewTicker(s.patience / proto.PulsesPerPatience)
	defer pulse.Stop()
	for {
		select {
		case err := <-broken:
			return err
		case <-stuck:
			return errStuck
		case <-pulse.C:
			s.send(&proto.Report{Kind: &proto.Report_Pulse{Pulse: s.worker.meter.pulse()}})
		case reply := <-s.replies:
			stuck = nil
			s.send(&proto.Report{Kind: &proto.Report_Reply{Reply: reply}})
		case order := <-orders:
			if order.GetEnd() != nil {
				return nil
			}
			if order.GetRelease() != nil {
				release()
				renew()
				stuck = time.After(stopPatience * s.patience)
			}
			s.queue <- errand{work, order}
		}
	}
}

func (s *session) send(report *proto.Report) {
	report.Usage = s.worker.meter.usage()
	_ = s.stream.Send(report) // Recv gives the cause, after any order that came first
}
