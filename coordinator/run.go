// Package coordinator plans a run, hands its tasks to teams of ranks, keeps the
// ledger that makes each task count exactly once, and collects the result.
//
// A run has three phases. Teams run tasks and save checkpoints; the ranks merge
// the checkpoints into one; and the ranks reduce that to the result. Nothing
// counts until the ledger names it, so a run can be killed at any moment and
// resumed with any ranks.
package coordinator

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"net/netip"
	"os"
	"os/exec"
	"path/filepath"
	"sync/atomic"
	"time"

	"weft/hdf5io"
	"weft/internal/host"
	"weft/internal/job"
	"weft/internal/lease"
	"weft/proto"
)

// Options are a run's settings that cannot change its result.
type Options struct {
	Ranks   int              // to start on this machine
	Command func() *exec.Cmd // of one such rank
	Expect  int              // ranks, in all, to wait for before the first team forms
	Team    int              // ranks in a team; 0 to choose

	// Interface is the network interface to listen on. The default is
	// loopback, unless ranks are expected from elsewhere.
	Interface string

	// Patience is about how long a silent process is waited for. The other
	// deadlines are multiples of it.
	Patience time.Duration

	Version  string // ranks must have the same
	Log      *slog.Logger
	Progress func(*Status) // called several times a second
}

// Deadlines, in units of Options.Patience.
const (
	hungPatience  = 20 // for work to advance
	ranksPatience = 10 // for ranks to come, when there are too few to go on
)

// ErrStopped says that a run was asked to stop, and can be resumed.
var ErrStopped = errors.New("stopped")

// run is the state of one coordinator.
type run struct {
	Options
	job    job.Job
	plan   *job.Plan
	lease  *lease.Lease
	book   *book
	roster *roster
	sink   *sink
	clock  clock

	abort    context.CancelCauseFunc // ends the run at once
	teamSize atomic.Int64            // 0 until it is chosen
	teams    atomic.Int64            // formed so far
}

// Run takes the job to its result, from wherever the folder has got to. When stop
// ends, the teams finish the tasks in hand and save them, and Run returns ErrStopped.
func (f Folder) Run(stop context.Context, o Options) error {
	ctx, abort := context.WithCancelCause(context.WithoutCancel(stop))
	defer abort(nil)
	r := &run{Options: o, job: f.job, plan: f.job.Plan(), roster: newRoster(o.Patience), sink: newSink(), abort: abort}
	r.clock.started = time.Now()

	holder, closeServers, err := r.listen()
	if err != nil {
		return err
	}
	defer closeServers()
	if last, _ := lease.Find(r.plan.Dir); last != nil { // Acquire reports any error
		r.Log.Info("waiting for the lease of the last coordinator to lapse", "host", last.Host, "within", last.Patience)
	}
	if r.lease, err = lease.Acquire(stop, r.plan.Dir, holder, abort); err != nil {
		return err
	}
	defer r.lease.Release()
	endLocalRanks := r.startLocalRanks()
	defer endLocalRanks()
	if err := r.takeOver(stop, f.ledger); err != nil {
		return err
	}

	defer every(r.Patience/proto.PulsesPerPatience, r.roster.dropDead)()
	endReports := r.startReports()
	err = r.work(ctx, stop)
	if err != nil && ctx.Err() != nil {
		err = context.Cause(ctx)
	}
	if errors.Is(err, ErrStopped) {
		err = fmt.Errorf("%w with %d of %d %s saved; the same command resumes", err, r.book.count().saved, len(r.plan.Tasks), r.plan.Noun)
	}
	endReports(err)
	r.roster.dismiss()
	return err
}

// takeOver reads the ledger, now that nobody else can write it, and clears away
// what earlier coordinators left unfinished.
func (r *run) takeOver(ctx context.Context, checked *ledger) error {
	l, err := openLedger(ctx, r.plan, checked)
	if err != nil {
		return err
	}
	r.book = newBook(r.plan, l, r.lease, r.Log)
	r.clock.resumed = r.book.count().saved
	partial, _ := fs.Glob(os.DirFS(r.plan.Dir), hdf5io.TempPattern) // the pattern is valid
	for _, name := range partial {
		_ = os.Remove(filepath.Join(r.plan.Dir, name)) // it only takes up space
	}
	return r.book.open()
}

func (r *run) work(ctx, stop context.Context) error {
	for {
		if err := r.accumulate(ctx, stop); err != nil {
			return err
		}
		// The last two phases are short, and are simply done again after a stop.
		finishing, cancel := context.WithCancelCause(ctx)
		unhook := context.AfterFunc(stop, func() { cancel(ErrStopped) })
		err := r.merge(finishing)
		if err == nil {
			err = r.reduce(finishing)
		}
		if err != nil && finishing.Err() != nil {
			err = context.Cause(finishing)
		}
		unhook()
		cancel(nil)
		damage, damaged := errors.AsType[*hdf5io.DamagedError](err)
		if !damaged {
			return err
		}
		if err := r.book.discard(damage); err != nil {
			return err
		}
	}
}

// listen starts the servers, and returns what ranks need to find them.
func (r *run) listen() (holder lease.Holder, closeServers func(), err error) {
	holder = lease.Holder{Secret: lease.NewSecret(), Patience: r.Patience}
	digest, err := r.plan.Digest()
	if err != nil {
		return holder, nil, err
	}
	ip, err := r.address()
	if err != nil {
		return holder, nil, err
	}
	network, err := proto.NewNetwork(holder.Secret, r.Patience)
	if err != nil {
		return holder, nil, err
	}
	gossip, err := network.Gossip("coordinator", ip, r.roster.hearGossip)
	if err != nil {
		return holder, nil, err
	}
	port, err := host.Listen(ip)
	if err != nil {
		gossip.Close()
		return holder, nil, err
	}
	server := network.Server(proto.ControlWindow)
	proto.RegisterCoordinatorServer(server, &service{
		description: &proto.Description{Spec: r.plan.Spec, Digest: digest, Version: r.Version},
		roster:      r.roster,
		sink:        r.sink,
	})
	go func() {
		if err := server.Serve(port); err != nil {
			r.abort(err)
		}
	}()
	holder.Address, holder.Gossip = port.Addr().String(), gossip.Address()
	return holder, func() { server.Stop(); gossip.Close() }, nil
}

func (r *run) address() (netip.Addr, error) {
	switch {
	case r.Interface != "":
		return host.InterfaceAddress(r.Interface)
	case r.Ranks > 0 && r.Expect <= r.Ranks:
		return host.Loopback, nil
	default:
		return host.ClusterAddress()
	}
}
