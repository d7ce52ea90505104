// Package rank is a worker process of a run. It finds the coordinator through
// the run folder, and carries out its orders: to form a team, run a task, write
// a shard of a checkpoint, or reduce a range of parts.
package rank

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/netip"
	"time"

	"google.golang.org/grpc/status"

	"weft/internal/host"
	"weft/internal/job"
	"weft/internal/lease"
	"weft/proto"
)

// Options are a rank's settings.
type Options struct {
	Dir     string
	Open    job.Opener
	Version string // must be the coordinator's

	Host      string // as shown in the status
	Interface string // to listen on; "" for the one that leads to the coordinator
	Threads   int
	Memory    int64           // bytes; 0 for an even share of the host's
	Wait      time.Duration   // for a coordinator to appear
	GiveUp    <-chan struct{} // ends that wait, but not a run that the rank is in
	Log       *slog.Logger
}

// ErrAdrift marks the end of a rank that did nothing wrong, and may be started
// again. A task may still be running, so the process should exit.
var ErrAdrift = errors.New("this rank has left the run")

// errUnfit marks a fault that another try would not mend.
var errUnfit = errors.New("this rank cannot join")

// Run serves a run until it ends. A rank that is cut off, or given up for dead,
// drops what it holds and joins again as a newcomer, for as long as its
// coordinator lives.
func Run(ctx context.Context, o Options) error {
	r := &process{Options: o}
	deadline := time.Now().Add(o.Wait)
	var joined *lease.Holder
	var trouble error
	for {
		holder, err := r.coordinator(ctx, joined)
		if err != nil {
			return err
		}
		if holder != nil {
			attended, err := r.attend(ctx, holder)
			if err == nil || errors.Is(err, errUnfit) || errors.Is(err, ErrAdrift) {
				return err
			}
			trouble = fmt.Errorf("cannot reach the coordinator at %s (try --interface): %s", holder.Address, status.Convert(err).Message())
			if attended {
				joined, deadline = holder, time.Now().Add(o.Wait)
			}
		}
		if time.Now().After(deadline) {
			if trouble == nil {
				trouble = fmt.Errorf("no run is in progress in %s", o.Dir)
			}
			return trouble
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-o.GiveUp:
			return context.Canceled
		case <-time.After(200 * time.Millisecond):
		}
	}
}

// process is what lasts from one session to the next.
type process struct {
	Options
	job  job.Job
	idle <-chan struct{} // closed when the last session's work has stopped
}

// coordinator returns the holder of the run folder, or nil. Once a rank has
// joined one, it is an error for that one to be gone.
func (r *process) coordinator(ctx context.Context, joined *lease.Holder) (*lease.Holder, error) {
	if joined == nil {
		return lease.Find(r.Dir)
	}
	alive, err := joined.Alive(ctx, r.Dir)
	if err == nil && !alive {
		err = fmt.Errorf("%w: its coordinator is gone", ErrAdrift)
	}
	return joined, err
}

// attend runs one session. It returns no error if the coordinator ended the run.
func (r *process) attend(ctx context.Context, holder *lease.Holder) (attended bool, err error) {
	if r.idle != nil {
		select {
		case <-r.idle:
		case <-time.After(stopPatience * holder.Patience):
			return false, errStuck
		}
	}
	network, err := proto.NewNetwork(holder.Secret, holder.Patience)
	if err != nil {
		return false, err
	}
	conn, err := network.Dial(holder.Address, proto.ControlWindow)
	if err != nil {
		return false, err
	}
	defer conn.Close()
	client := proto.NewCoordinatorClient(conn)
	if err := r.openJob(ctx, client, holder.Patience); err != nil {
		return false, err
	}
	ip, err := r.address(holder)
	if err != nil {
		return false, err
	}
	return r.serve(ctx, holder, network, client, ip)
}

func (r *process) address(holder *lease.Holder) (netip.Addr, error) {
	if r.Interface == "" {
		return host.AddressTowards(holder.Address)
	}
	ip, err := host.InterfaceAddress(r.Interface)
	if err != nil {
		err = fmt.Errorf("%w: %w", errUnfit, err)
	}
	return ip, err
}

// openJob rebuilds the coordinator's job, and checks that it is the same.
func (r *process) openJob(ctx context.Context, client proto.CoordinatorClient, patience time.Duration) error {
	ctx, cancel := context.WithTimeout(ctx, 3*patience)
	defer cancel()
	d, err := client.Describe(ctx, &proto.DescribeRequest{})
	if err != nil {
		return err
	}
	if d.Version != r.Version {
		return fmt.Errorf("%w: it is Weft %s and the coordinator is %s", errUnfit, r.Version, d.Version)
	}
	if r.job, err = r.Open(d.Spec); err != nil {
		return fmt.Errorf("%w: %w", errUnfit, err)
	}
	digest, err := r.job.Plan().Digest()
	if err == nil && !bytes.Equal(digest, d.Digest) {
		err = errors.New("the input files have changed since the run started, or differ on this host")
	}
	if err != nil {
		return fmt.Errorf("%w: %w", errUnfit, err)
	}
	return nil
}
