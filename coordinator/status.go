package coordinator

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"sync"
	"syscall"
	"time"

	"weft/internal/lease"
	"weft/proto"
)

const statusFile = "status.json"

// A State is where a run has got to.
type State string

// The states of a run in progress, then those of one that has ended.
const (
	Waiting  State = "waiting for ranks"
	Running  State = "running"
	Merging  State = "merging"
	Reducing State = "reducing"

	Finished    State = "finished"
	Stopped     State = "stopped"
	Failed      State = "failed"
	Interrupted State = "interrupted" // the coordinator was killed
)

// Ended reports whether no coordinator is at work.
func (s State) Ended() bool { return s == Finished || s == Stopped || s == Failed || s == Interrupted }

// Status is a run at one moment. Times and rates are those of its latest start.
type Status struct {
	FormatVersion int    `json:"format_version"`
	State         State  `json:"state"`
	Error         string `json:"error,omitempty"`

	Noun     string  `json:"noun"` // what the tasks are
	Total    int     `json:"total"`
	Done     int     `json:"done"`         // saved or not
	Saved    int     `json:"checkpointed"` // would outlive a crash
	Progress float64 `json:"progress"`     // Done, with the parts of the tasks in hand

	Started     time.Time `json:"started"`
	Updated     time.Time `json:"updated"`
	TaskSeconds float64   `json:"task_seconds"`  // wall time from the first team to the last checkpoint
	Rate        float64   `json:"rate_per_hour"` // of tasks; 0 if not known yet
	SecondsLeft *float64  `json:"seconds_left"`  // for the tasks, at that rate

	Team  int          `json:"team"` // the size of a full one
	Ranks []RankStatus `json:"ranks"`
}

// RankStatus is one rank, with what it has spent since it joined.
type RankStatus struct {
	ID      int    `json:"id"`
	Host    string `json:"host"`
	PID     int    `json:"pid"`
	Threads int    `json:"threads"`
	Team    int    `json:"team"` // the number of the last one that it was in; 0 for none
	Task    string `json:"task"`

	ComputeSeconds  float64 `json:"compute_seconds"`
	ExchangeSeconds float64 `json:"exchange_seconds"` // with the wait for slower members
	IOSeconds       float64 `json:"io_seconds"`       // on checkpoints and the result
	BytesSent       int64   `json:"bytes_sent"`       // to its teams
	PeakMemory      int64   `json:"peak_memory"`      // resident bytes

	fraction float64 // of the task
}

// ReadStatus returns the status of the run in a folder, whether or not it has ended.
func ReadStatus(dir string) (*Status, error) {
	l, err := readJSON[ledger](dir, ledgerFile)
	if errors.Is(err, syscall.ENOTDIR) {
		return nil, fmt.Errorf("%s is a file: name the output folder", dir)
	}
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("no run has started in %s: it has no %s", dir, ledgerFile)
	} else if err != nil {
		return nil, err
	}
	// Only the owner can see the lease; others judge by the age of the status.
	holder, errHolder := lease.Find(dir)
	s, err := readJSON[Status](dir, statusFile)
	if err != nil { // it is not written durably, so a crash can lose it
		s = &Status{FormatVersion: formatVersion, State: Waiting, Updated: time.Now()}
	}
	stale := 2 * time.Minute
	if holder != nil {
		stale = max(stale, 2*holder.Patience)
	}
	if !s.State.Ended() && (errHolder == nil && holder == nil || time.Since(s.Updated) > stale) {
		s.State = Interrupted
	}
	s.Noun, s.Total = l.Noun, l.Tasks
	if s.State.Ended() {
		s.Saved = l.saved()
		s.Done, s.Progress = s.Saved, float64(s.Saved)
	}
	s.estimate()
	return s, nil
}

func (s *Status) estimate() {
	if s.SecondsLeft = nil; s.Rate > 0 && s.State != Finished {
		s.SecondsLeft = new((float64(s.Total) - s.Progress) / s.Rate * 3600)
	}
}

func (m *member) status() RankStatus {
	m.mu.Lock()
	defer m.mu.Unlock()
	s := RankStatus{
		ID: m.id, Host: m.Host, PID: int(m.Pid), Threads: int(m.Threads), Team: m.team, Task: m.task,
		ComputeSeconds:  m.usage.GetComputeSeconds(),
		ExchangeSeconds: m.usage.GetExchangeSeconds(),
		IOSeconds:       m.usage.GetIoSeconds(),
		BytesSent:       m.usage.GetBytesSent(),
		PeakMemory:      m.usage.GetPeakMemory(),
	}
	if m.task != "" {
		s.fraction = m.pulse.GetFraction()
	}
	return s
}

// A clock keeps a run's state, and the time that it has spent on tasks.
type clock struct {
	started time.Time
	resumed int // tasks that were done before

	mu      sync.Mutex
	state   State
	since   time.Time
	onTasks time.Duration // before since
}

func (c *clock) enter(state State) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.state == Running {
		c.onTasks += time.Since(c.since)
	}
	c.state, c.since = state, time.Now()
}

func (c *clock) read() (state State, onTasks time.Duration) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.state == Running {
		return c.state, c.onTasks + time.Since(c.since)
	}
	return c.state, c.onTasks
}

func (r *run) status() *Status {
	state, onTasks := r.clock.read()
	tally := r.book.count()
	s := &Status{
		FormatVersion: formatVersion, State: state, Noun: r.plan.Noun,
		Total: len(r.plan.Tasks), Done: tally.saved + tally.unsaved, Saved: tally.saved,
		Started: r.clock.started, Updated: time.Now(), TaskSeconds: onTasks.Seconds(),
		Team: int(r.teamSize.Load()), Ranks: []RankStatus{},
	}
	members, _ := r.roster.all()
	inHand := map[string]float64{}
	for _, m := range members {
		rank := m.status()
		s.Ranks, inHand[rank.Task] = append(s.Ranks, rank), max(inHand[rank.Task], rank.fraction)
	}
	s.Progress = float64(s.Done)
	for _, fraction := range inHand {
		s.Progress = min(s.Progress+fraction, float64(s.Total))
	}
	r.clock.resumed = min(r.clock.resumed, s.Saved) // less after a damaged checkpoint
	if gained := s.Progress - float64(r.clock.resumed); gained > 0 && onTasks > 0 {
		s.Rate = gained / onTasks.Hours()
	}
	s.estimate()
	return s
}

// startReports keeps the status up to date, and returns a function that gives it its outcome.
func (r *run) startReports() (end func(outcome error)) {
	var written time.Time
	report := func(s *Status) {
		r.Progress(s)
		if s.State.Ended() || time.Since(written) >= r.Patience/proto.PulsesPerPatience {
			// The run does not depend on this file.
			if text, err := json.MarshalIndent(s, "", " "); err == nil {
				_ = r.lease.Replace(statusFile, text, false)
			}
			written = time.Now()
		}
	}
	r.clock.enter(Waiting)
	report(r.status())
	stop := every(min(r.Patience/proto.PulsesPerPatience, 200*time.Millisecond), func() { report(r.status()) })
	return func(outcome error) {
		stop()
		s := r.status()
		switch {
		case outcome == nil:
			s.State = Finished
		case errors.Is(outcome, ErrStopped):
			s.State = Stopped
		default:
			s.State, s.Error = Failed, outcome.Error()
		}
		s.estimate()
		report(s)
	}
}

// every calls do at intervals, until the returned function is called.
func every(interval time.Duration, do func()) (stop func()) {
	done := make(chan struct{})
	go func() {
		for {
			select {
			case <-done:
				return
			case <-time.After(interval):
				do()
			}
		}
	}()
	return func() { done <- struct{}{} }
}
