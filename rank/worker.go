package rank

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"runtime/debug"
	"slices"
	"strings"
	"time"

	"weft/hdf5io"
	"weft/internal/job"
	"weft/internal/slab"
	"weft/proto"
)

// A worker carries out orders, one at a time.
type worker struct {
	job         job.Job
	dir         string
	threads     int
	log         *slog.Logger
	door        *door
	coordinator proto.CoordinatorClient
	meter       meter

	// From Form until Release:
	team    *team
	counts  job.Counts
	records map[string][]byte // of the tasks in the counts; kept by member 0
	runner  job.Runner
}

func (w *worker) obey(ctx context.Context, order *proto.Order) *proto.Reply {
	defer w.meter.charge(&w.meter.busy, time.Now())
	w.meter.progress(0)
	reply := &proto.Reply{Serial: order.Serial}
	if err := w.dispatch(ctx, order, reply); err != nil {
		reply.Failure = &proto.Failure{Message: strings.ToValidUTF8(err.Error(), "?")}
		if damage, ok := errors.AsType[*hdf5io.DamagedError](err); ok {
			reply.Failure.Damaged = damage.Checkpoint
		} else if w.team != nil && w.team.broken() != nil {
			reply.Failure = &proto.Failure{Message: w.team.broken().Error(), Link: true}
		}
	}
	return reply
}

func (w *worker) dispatch(ctx context.Context, order *proto.Order, reply *proto.Reply) (err error) {
	// A task that panics is a task that fails: the coordinator can then name it.
	defer func() {
		if cause := recover(); cause != nil {
			w.log.Error("panic", "cause", cause, "stack", string(debug.Stack()))
			err = fmt.Errorf("internal error: %v", cause)
		}
	}()
	switch o := order.Kind.(type) {
	case *proto.Order_Form:
		return w.form(ctx, o.Form)
	case *proto.Order_Run:
		return w.run(ctx, int(o.Run.Task), reply)
	case *proto.Order_Save:
		return w.save(ctx, o.Save.Name)
	case *proto.Order_Merge:
		return w.merge(ctx, o.Merge)
	case *proto.Order_Reduce:
		return w.reduce(ctx, o.Reduce)
	default:
		w.release()
		return nil
	}
}

func (w *worker) checkpoint(c *proto.Checkpoint) hdf5io.Checkpoint {
	return hdf5io.Checkpoint{RunDir: w.dir, Name: c.Name, Shards: int(c.Shards)}
}

// beat returns a function that long loops call, to show progress and to learn of a Release.
func (w *worker) beat(ctx context.Context) func() error {
	return func() error {
		w.meter.beats.Add(1)
		return ctx.Err()
	}
}

func (w *worker) form(ctx context.Context, form *proto.Form) (err error) {
	if w.team, err = w.door.connect(ctx, form, &w.meter); err != nil {
		return err
	}
	member := &slab.Worker{Team: w.team, Threads: w.threads}
	w.counts, w.records = job.NewCounts(member, w.job.Plan().Arrays), map[string][]byte{}
	if form.Start != nil {
		if err := w.load(ctx, w.checkpoint(form.Start)); err != nil {
			return err
		}
	}
	runner, err := w.job.Start(member, w.counts)
	if err == nil {
		w.runner = runner
	}
	return err
}

// load starts the counts from a checkpoint, which a team of any size may have written.
func (w *worker) load(ctx context.Context, c hdf5io.Checkpoint) (err error) {
	defer w.meter.charge(&w.meter.io, time.Now())
	r, beat := c.Reader(), w.beat(ctx)
	defer r.Close()
	for _, share := range w.counts {
		for plane := share.Lo; plane < share.Hi; plane++ {
			if err := errors.Join(beat(), r.Plane(share.Plane(plane), share.Array, plane)); err != nil {
				return err
			}
		}
	}
	if w.team.Rank() == 0 {
		w.records, err = r.Records()
	}
	return err
}

func (w *worker) run(ctx context.Context, number int, reply *proto.Reply) error {
	task := w.job.Plan().Tasks[number]
	record, err := w.runner.Run(ctx, number, w.meter.progress)
	if err != nil {
		return err
	}
	if w.team.Rank() == 0 {
		w.records[task.ID] = slices.Clone(record)
	}

	// The files were just read, so their stamps come mostly from the page cache.
	defer w.meter.charge(&w.meter.io, time.Now())
	reply.Stamps = map[int64]*proto.Stamp{}
	for i := w.team.Rank(); i < len(task.Files); i += w.team.Size() {
		s, err := job.NewStamp(task.Files[i], w.beat(ctx))
		if err != nil {
			return err
		}
		reply.Stamps[int64(i)] = &proto.Stamp{Size: s.Size, Modified: s.Modified, Crc: s.CRC}
	}
	return nil
}

func (w *worker) save(ctx context.Context, name string) error {
	defer w.meter.charge(&w.meter.io, time.Now())
	c, beat := hdf5io.Checkpoint{RunDir: w.dir, Name: name, Shards: w.team.Size()}, w.beat(ctx)
	return c.WriteShard(w.team.Rank(), w.job.Plan().Arrays, func(array, plane int) ([]byte, error) {
		return w.counts[array].Plane(plane), beat()
	}, w.records)
}

// release leaves the team, and gives its memory back.
func (w *worker) release() {
	if w.team == nil {
		return
	}
	w.team.close()
	if w.runner != nil {
		w.runner.Close()
	}
	w.counts.Free()
	w.team, w.counts, w.records, w.runner = nil, nil, nil, nil
	debug.FreeOSMemory()
}
