package coordinator

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"weft/hdf5io"
	"weft/internal/job"
	"weft/proto"
)

// A team is the coordinator's record of ranks that hold one set of counts.
type team struct {
	*run
	id      int
	members []*member

	base    *entry // the checkpoint that the counts include; nil for none
	unsaved []int  // the tasks that they include besides
	stamps  map[string][]job.Stamp
	inHand  []int // the task that is taken and not finished, if any
	savedAt time.Time
	doing   string // what a failure is held against
}

// lead runs tasks on a team, beginning with one that is already taken, until
// there are no more or the team fails. Either way the team is dissolved.
func (r *run) lead(ctx context.Context, members []*member, task int) {
	t := &team{run: r, id: int(r.teams.Add(1)), members: members, inHand: []int{task}, stamps: map[string][]job.Stamp{}, savedAt: time.Now()}
	err := t.serve(ctx)
	if damage, damaged := errors.AsType[*hdf5io.DamagedError](err); damaged {
		err = r.book.discard(damage)
	}
	if f, failed := errors.AsType[*failure](err); failed {
		t.blame(f)
	} else if err != nil {
		r.book.stop(err)
	}
	r.book.giveBack(t.base, t.unsaved, t.inHand)
	for _, m := range members {
		m.releasing.Store(true) // all of them, before any is idle
	}
	for _, m := range members {
		r.roster.release(m)
	}
}

func (t *team) serve(ctx context.Context) error {
	if err := t.form(ctx); err != nil {
		return err
	}
	for {
		if err := t.runTask(ctx, t.inHand[0]); err != nil {
			return err
		}
		if time.Since(t.savedAt) >= t.plan.Checkpoint {
			if err := t.save(ctx); err != nil {
				return err
			}
		}
		task, suspect, ok := t.book.take()
		if !ok {
			return t.save(ctx)
		}
		// A failure spoils the counts, so save them before a task that has failed.
		if t.inHand = []int{task}; suspect {
			if err := t.save(ctx); err != nil {
				return err
			}
		}
	}
}

// all gives each member an order. It returns at the first failure, since the
// other members may be waiting for the one that failed.
func (t *team) all(ctx context.Context, order func(member int) *proto.Order) ([]*proto.Reply, error) {
	group, ctx := errgroup.WithContext(ctx)
	replies := make([]*proto.Reply, len(t.members))
	for i, m := range t.members {
		group.Go(func() (err error) {
			replies[i], err = m.ask(ctx, order(i))
			return err
		})
	}
	return replies, group.Wait()
}

func (t *team) show(task string) {
	for _, m := range t.members {
		m.show(t.id, task)
	}
}

func (t *team) form(ctx context.Context) error {
	t.doing, t.base = "forming a team", t.book.adopt()
	t.show("")
	contacts := make([]*proto.Contact, len(t.members))
	for i, m := range t.members {
		contacts[i] = m.Contact
		t.book.notePlatform(m.Platform)
	}
	_, err := t.all(ctx, func(i int) *proto.Order {
		form := &proto.Form{Team: int64(t.id), Member: int64(i), Members: contacts, Start: t.base.message()}
		return &proto.Order{Kind: &proto.Order_Form{Form: form}}
	})
	return err
}

func (t *team) runTask(ctx context.Context, number int) error {
	task := t.plan.Tasks[number]
	t.doing = ""
	t.show(task.ID)
	defer t.show("")
	replies, err := t.all(ctx, func(int) *proto.Order {
		return &proto.Order{Kind: &proto.Order_Run{Run: &proto.Run{Task: int64(number)}}}
	})
	if err != nil {
		return err
	}
	stamps := make([]job.Stamp, len(task.Files))
	for _, reply := range replies {
		for i, s := range reply.Stamps {
			stamps[i] = job.Stamp{Size: s.Size, Modified: s.Modified, CRC: s.Crc}
		}
	}
	t.stamps[task.ID], t.unsaved, t.inHand = stamps, append(t.unsaved, number), nil
	t.book.finish(number)
	return nil
}

// saveAttempts is how often a checkpoint is tried. The counts are safe in
// memory meanwhile, and a full disk may be cleared.
const saveAttempts = 3

// save writes a checkpoint of the team's counts, if they have grown, and enters it in the ledger.
func (t *team) save(ctx context.Context) error {
	if len(t.unsaved) == 0 {
		return nil
	}
	t.doing = "saving a checkpoint"
	e, err := t.writeShards(ctx)
	for attempt := 1; err != nil; attempt++ {
		if f, failed := errors.AsType[*failure](err); failed && f.loss || ctx.Err() != nil {
			return err
		}
		if attempt == saveAttempts {
			return errors.New("cannot save a checkpoint: " + err.Error()) // no longer a failure to retry
		}
		t.Log.Warn("cannot save a checkpoint; trying again", "cause", err.Error())
		select {
		case <-ctx.Done():
		case <-time.After(t.Patience):
		}
		e, err = t.writeShards(ctx)
	}

	var superseded []*entry
	maps.Copy(e.Tasks, t.stamps)
	if t.base != nil {
		maps.Copy(e.Tasks, t.base.Tasks)
		superseded = []*entry{t.base}
	}
	if err := t.book.commit(e, len(t.unsaved), superseded...); err != nil {
		t.abort(err)
		return err
	}
	t.base, t.unsaved, t.savedAt = e, nil, time.Now()
	clear(t.stamps)
	return nil
}

func (t *team) writeShards(ctx context.Context) (*entry, error) {
	e, err := t.book.begin(len(t.members))
	if err != nil {
		return nil, err
	}
	// Members do not wait for each other here, so all can be heard out.
	var group errgroup.Group
	for _, m := range t.members {
		group.Go(func() error {
			_, err := m.ask(ctx, &proto.Order{Kind: &proto.Order_Save{Save: &proto.Save{Name: e.Name}}})
			return err
		})
	}
	if err = group.Wait(); err != nil {
		t.book.remove(e)
	}
	return e, err
}

// blame holds a failure against what the team was doing, and halts the run if that keeps failing.
func (t *team) blame(f *failure) {
	work, label := t.doing, t.doing
	if work == "" {
		task := t.plan.Tasks[t.inHand[0]]
		work, label = task.ID, task.ID
		if len(task.Files) > 0 && !strings.Contains(label+f.message, filepath.Base(task.Files[0])) {
			label += " (" + task.Files[0] + ")"
		}
	} else if f.loss {
		// One dead node fails many teams at once, which is no reason to give up.
		work = fmt.Sprint(work, t.members[0])
	}
	if t.book.strike(work, f) {
		t.book.stop(fmt.Errorf("%s keeps failing: %w", label, f))
	} else if f.loss {
		t.Log.Warn(fmt.Sprintf("team %d is dissolved", t.id), "cause", f.message, "requeued", len(t.unsaved)+len(t.inHand))
	}
}
