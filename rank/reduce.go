package rank

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"time"

	"weft/hdf5io"
	"weft/internal/job"
	"weft/proto"
)

// merge writes one shard of the sum of several checkpoints, a plane at a time.
func (w *worker) merge(ctx context.Context, order *proto.Merge) error {
	defer w.meter.charge(&w.meter.io, time.Now())
	beat, records := w.beat(ctx), map[string][]byte{}
	var sources []*hdf5io.CheckpointReader
	for _, c := range order.Sources {
		r := w.checkpoint(c).Reader()
		defer r.Close()
		sources = append(sources, r)
		if order.Shard == 0 {
			own, err := r.Records()
			if err := errors.Join(err, beat()); err != nil {
				return err
			}
			maps.Copy(records, own)
		}
	}

	arrays, largest := w.job.Plan().Arrays, 0
	for _, a := range arrays {
		largest = max(largest, a.Width*a.Bytes)
	}
	sum, term := make([]byte, largest), make([]byte, largest)
	return w.checkpoint(order.Target).WriteShard(int(order.Shard), arrays, func(array, plane int) ([]byte, error) {
		a := arrays[array]
		sum, term := sum[:a.Width*a.Bytes], term[:a.Width*a.Bytes]
		clear(sum)
		for _, r := range sources {
			if err := errors.Join(r.Plane(term, a, plane), beat()); err != nil {
				return nil, err
			}
			if err := a.Add(sum, term); err != nil {
				return nil, err
			}
		}
		return sum, nil
	}, records)
}

func (w *worker) reduce(ctx context.Context, order *proto.Reduce) error {
	r := w.checkpoint(order.Totals).Reader()
	defer r.Close()
	// A job may read and emit from all its threads, which then share the wall time.
	var clock overlap
	timed := func(do func() error) error {
		clock.enter()
		defer clock.leave(&w.meter)
		return do()
	}
	totals, err := r.Totals(w.job.Plan(), timed)
	if err != nil {
		return err
	}
	return r.Explain(w.job.Reduce(ctx, totals, int(order.Lo), int(order.Hi), w.threads, func(b job.Block) error {
		return timed(func() error { return w.deliver(ctx, b) })
	}))
}

// deliver returns once the coordinator has written the block.
func (w *worker) deliver(ctx context.Context, b job.Block) error {
	if len(b.Data) > job.MaxBlock {
		return fmt.Errorf("block %s of the result has %d bytes, above the limit of %d", b.Name, len(b.Data), job.MaxBlock)
	}
	stream, err := w.coordinator.Deliver(ctx)
	if err != nil {
		return err
	}
	if err = stream.SendMsg(&proto.BlockHeader{Name: b.Name, Part: int64(b.Part), Size: int64(len(b.Data))}); err == nil {
		err = proto.SendBytes(stream, b.Data)
	}
	if err == nil || errors.Is(err, io.EOF) { // after EOF the cause is in the answer
		_, err = stream.CloseAndRecv()
	}
	return err
}
