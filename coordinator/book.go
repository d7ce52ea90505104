package coordinator

import (
	"encoding/json"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"weft/hdf5io"
	"weft/internal/job"
	"weft/internal/lease"
	"weft/proto"
)

// A book accounts for every task: it is in the queue, or with a team, or in a
// checkpoint of the ledger.
type book struct {
	plan  *job.Plan
	lease *lease.Lease
	log   *slog.Logger

	mu      sync.Mutex
	ledger  *ledger
	queue   []int
	unsaved int             // tasks that teams have finished and not yet saved
	adopted map[string]bool // checkpoints that teams are adding to
	named   int             // checkpoints begun in this epoch
	strikes map[string]int  // against each piece of work that has failed
	halt    error           // why no more tasks are handed out
}

func newBook(plan *job.Plan, l *ledger, hold *lease.Lease, log *slog.Logger) *book {
	b := &book{plan: plan, lease: hold, log: log, ledger: l, adopted: map[string]bool{}, strikes: map[string]int{}}
	done := map[string]bool{}
	for _, e := range l.Checkpoints {
		for id := range e.Tasks {
			done[id] = true
		}
	}
	for i, task := range plan.Tasks {
		if !done[task.ID] {
			b.queue = append(b.queue, i)
		}
	}
	return b
}

const nameFormat = "%d-%d" // of a checkpoint: its epoch, and its number in that

// nameEpoch returns the epoch of a checkpoint, if the name is one's.
func nameEpoch(name string) (epoch int, ok bool) {
	var number int
	_, err := fmt.Sscanf(name, nameFormat, &epoch, &number)
	return epoch, err == nil && name == fmt.Sprintf(nameFormat, epoch, number)
}

func (e *entry) message() *proto.Checkpoint {
	if e == nil {
		return nil
	}
	return &proto.Checkpoint{Name: e.Name, Shards: int64(e.Shards)}
}

func (b *book) files(e *entry) hdf5io.Checkpoint {
	return hdf5io.Checkpoint{RunDir: b.plan.Dir, Name: e.Name, Shards: e.Shards}
}

// open deletes the checkpoints that earlier epochs began and never entered, and writes the ledger.
func (b *book) open() error {
	root := filepath.Join(b.plan.Dir, hdf5io.CheckpointDir)
	if err := os.MkdirAll(root, 0o777); err != nil {
		return err
	}
	found, err := os.ReadDir(root)
	if err != nil {
		return err
	}
	// While the lease is held, what was listed is not a successor's.
	if err := b.lease.Held(); err != nil {
		return err
	}
	for _, f := range found {
		if _, ours := nameEpoch(f.Name()); ours && b.find(f.Name()) == nil {
			b.remove(&entry{Name: f.Name()})
		}
	}
	return b.write(b.ledger.Checkpoints)
}

func (b *book) find(name string) *entry {
	for _, e := range b.ledger.Checkpoints {
		if e.Name == name {
			return e
		}
	}
	return nil
}

// write makes the ledger name these checkpoints. After an error it is not known
// which ledger is on the disk, so the run must end and delete nothing.
func (b *book) write(checkpoints []*entry) error {
	next := *b.ledger
	next.Checkpoints = checkpoints
	text, err := json.MarshalIndent(next, "", " ")
	if err == nil {
		err = b.lease.Replace(ledgerFile, text, true)
	}
	if err == nil {
		b.ledger.Checkpoints = checkpoints
	}
	return err
}

func (b *book) without(gone ...*entry) []*entry {
	return slices.DeleteFunc(slices.Clone(b.ledger.Checkpoints), func(e *entry) bool { return slices.Contains(gone, e) })
}

// remove deletes a checkpoint that the ledger does not name. What a late rank
// keeps from being deleted, the next epoch deletes.
func (b *book) remove(e *entry) { _ = os.RemoveAll(b.files(e).Dir()) }

// begin makes the folder of a new checkpoint.
func (b *book) begin(shards int) (*entry, error) {
	b.mu.Lock()
	e := &entry{Shards: shards, Tasks: map[string][]job.Stamp{}}
	for e.Name == "" || b.find(e.Name) != nil { // epochs start again in a copy that lacks the leases
		b.named++
		e.Name = fmt.Sprintf(nameFormat, b.lease.Epoch, b.named)
	}
	b.mu.Unlock()
	dir := b.files(e).Dir()
	if err := os.Mkdir(dir, 0o777); err != nil {
		return nil, err
	}
	return e, lease.SyncDir(filepath.Dir(dir))
}

// commit enters a complete checkpoint in place of those that it includes. It
// also holds the given number of tasks that were unsaved.
func (b *book) commit(e *entry, fresh int, superseded ...*entry) error {
	b.mu.Lock()
	err := b.write(append(b.without(superseded...), e))
	if err == nil {
		b.unsaved -= fresh
		b.adopted[e.Name] = fresh > 0 // its team goes on adding to it
		for _, old := range superseded {
			delete(b.adopted, old.Name)
		}
	}
	b.mu.Unlock()
	if err != nil {
		return err
	}
	for _, old := range superseded {
		b.remove(old)
	}
	return nil
}

// discard strikes a damaged checkpoint from the ledger, and queues its tasks again.
func (b *book) discard(damage *hdf5io.DamagedError) error {
	b.mu.Lock()
	defer b.mu.Unlock()
	e := b.find(damage.Checkpoint)
	if e == nil {
		return nil
	}
	if epoch, _ := nameEpoch(e.Name); epoch == b.lease.Epoch {
		const work = "reading back new checkpoints"
		if b.strikes[work] += errorStrikes; b.strikes[work] >= maxStrikes {
			return fmt.Errorf("%s keeps failing: %w", work, damage)
		}
	}
	if err := b.write(b.without(e)); err != nil {
		return err
	}
	b.remove(e)
	for i, task := range b.plan.Tasks {
		if _, lost := e.Tasks[task.ID]; lost {
			b.queue = append(b.queue, i)
		}
	}
	b.log.Warn(fmt.Sprintf("a checkpoint is damaged, so its %d %s will be done again", len(e.Tasks), b.plan.Noun), "cause", damage.Error())
	return nil
}

// adopt returns a checkpoint that no team is adding to, or nil. A team that
// starts from one keeps the number of checkpoints from growing at each resume.
func (b *book) adopt() *entry {
	b.mu.Lock()
	defer b.mu.Unlock()
	for _, e := range b.ledger.Checkpoints {
		if !b.adopted[e.Name] {
			b.adopted[e.Name] = true
			return e
		}
	}
	return nil
}

// take hands out the next task, and says whether it has failed before.
func (b *book) take() (task int, suspect, ok bool) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.halt != nil || len(b.queue) == 0 {
		return 0, false, false
	}
	task, b.queue = b.queue[0], b.queue[1:]
	return task, b.strikes[b.plan.Tasks[task].ID] > 0, true
}

// finish counts a task that a team has added to its counts.
func (b *book) finish(task int) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.unsaved++
	delete(b.strikes, b.plan.Tasks[task].ID)
}

// giveBack takes from a dissolved team its checkpoint, its unsaved tasks and the
// one in hand. The unsaved ones go first, so they are done again before a
// task that always fails can halt the run.
func (b *book) giveBack(base *entry, unsaved, inHand []int) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if base != nil {
		delete(b.adopted, base.Name)
	}
	b.unsaved -= len(unsaved)
	b.queue = slices.Concat(unsaved, inHand, b.queue)
}

// Work is given up after three errors, or six losses of a rank, which it is
// less likely to have caused.
const (
	maxStrikes   = 6
	errorStrikes = 2
	lossStrikes  = 1
)

// strike records a failure of a piece of work, and reports whether to give it up.
func (b *book) strike(work string, f *failure) bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	if f.loss {
		b.strikes[work] += lossStrikes
	} else {
		b.strikes[work] += errorStrikes
	}
	return b.strikes[work] >= maxStrikes
}

// stop hands out no more tasks. The first reason is kept.
func (b *book) stop(reason error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.halt == nil {
		b.halt = reason
	}
}

// notePlatform records a kind of rank, for the next write of the ledger.
func (b *book) notePlatform(platform string) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if slices.Contains(b.ledger.Platforms, platform) {
		return
	}
	if b.ledger.Platforms = append(b.ledger.Platforms, platform); len(b.ledger.Platforms) > 1 {
		b.log.Info("ranks differ in processor or libraries, which may move the last bit of the result", "platforms", b.ledger.Platforms)
	}
}

// A tally is the book at one moment.
type tally struct {
	queued, unsaved, saved int
	checkpoints            []*entry
	halt                   error
}

func (b *book) count() tally {
	b.mu.Lock()
	defer b.mu.Unlock()
	return tally{len(b.queue), b.unsaved, b.ledger.saved(), b.ledger.Checkpoints, b.halt}
}
