package coordinator

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"time"

	"weft/internal/slab"
	"weft/proto"
)

// minShard is the fewest bytes for which a merged checkpoint takes another file.
const minShard = 16 << 20

// merge leaves the ledger with a single checkpoint.
func (r *run) merge(ctx context.Context) error {
	sources := r.book.count().checkpoints
	if len(sources) == 1 {
		return nil
	}
	r.clock.enter(Merging)
	members, _ := r.roster.all()
	planes := 1
	for _, a := range r.plan.Arrays {
		planes = max(planes, a.Planes)
	}
	merged, err := r.book.begin(max(1, min(len(members), planes, int(r.plan.CountBytes(1)/minShard))))
	if err != nil {
		return err
	}
	var messages []*proto.Checkpoint
	for _, e := range sources {
		messages = append(messages, e.message())
		maps.Copy(merged.Tasks, e.Tasks)
	}
	err = r.deal(ctx, "merging the checkpoints", merged.Shards, func(shard int) *proto.Order {
		return &proto.Order{Kind: &proto.Order_Merge{Merge: &proto.Merge{Sources: messages, Target: merged.message(), Shard: int64(shard)}}}
	})
	if err != nil {
		r.book.remove(merged)
		return err
	}
	return r.book.commit(merged, 0, sources...)
}

// reduce makes the result from the single checkpoint.
func (r *run) reduce(ctx context.Context) error {
	r.clock.enter(Reducing)
	merged := r.book.count().checkpoints[0]
	reader := r.book.files(merged).Reader()
	defer reader.Close()
	totals, err := reader.Totals(r.plan, func(read func() error) error { return read() })
	if err != nil {
		return err
	}
	result, err := r.job.NewResult(totals)
	if err != nil {
		return reader.Explain(err)
	}
	defer result.Discard()

	members, _ := r.roster.all()
	ranges := min(r.plan.Parts, max(1, len(members)))
	_ = r.sink.replace(result) // it had none
	err = r.deal(ctx, "computing the result", ranges, func(i int) *proto.Order {
		lo, hi := slab.Split(r.plan.Parts, ranges, i)
		return &proto.Order{Kind: &proto.Order_Reduce{Reduce: &proto.Reduce{Totals: merged.message(), Lo: int64(lo), Hi: int64(hi)}}}
	})
	if err := cmp.Or(r.sink.replace(nil), err, r.lease.Held()); err != nil {
		return reader.Explain(err)
	}
	if err := result.Finish(); err != nil {
		return reader.Explain(err)
	}
	return nil
}

// deal has each of n orders carried out by some one rank. An order that fails goes to the next.
func (r *run) deal(ctx context.Context, work string, n int, order func(i int) *proto.Order) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	type outcome struct {
		i   int
		err error
	}
	outcomes := make(chan outcome, n)
	var queue []int
	for i := range n {
		queue = append(queue, i)
	}
	lastActive := time.Now()
	for left := n; left > 0; {
		for _, m := range r.roster.idle() {
			if len(queue) == 0 {
				break
			}
			i := queue[0]
			queue = queue[1:]
			m.busy.Store(true)
			go func() {
				defer r.roster.signal()
				defer r.roster.release(m)
				_, err := m.ask(ctx, order(i))
				outcomes <- outcome{i, err}
			}()
		}
		if len(queue) < left {
			lastActive = time.Now()
		} else if time.Since(lastActive) > ranksPatience*r.Patience {
			return r.tooFewRanks()
		}
		if err := r.roster.wait(ctx); err != nil {
			return err
		}
		for len(outcomes) > 0 {
			o := <-outcomes
			f, failed := errors.AsType[*failure](o.err)
			switch {
			case o.err == nil:
				left--
			case !failed:
				return o.err
			case r.book.strike(fmt.Sprint(work, o.i), f):
				return fmt.Errorf("%s: %w", work, f)
			default:
				queue = append(queue, o.i)
			}
		}
	}
	return nil
}
