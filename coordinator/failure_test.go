package coordinator

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"syscall"
	"testing"
	"time"
)

func TestPoisonTaskStopsTheRunAndWorkIsKept(t *testing.T) {
	for name, fail := range map[string]func() error{
		"holds a NaN":        func() error { return errors.New("holds a NaN") },
		"index out of range": func() error { panic("index out of range") },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			plain := newToy(t, 6)
			for i := range plain.Tasks {
				plain.Files = append(plain.Files, write(t, filepath.Join(t.TempDir(), fmt.Sprintf("mcmc_%d.h5", i)), "field"))
			}
			toy, tracker := track(plain, func(_ context.Context, task, _ int) error {
				if task == 4 {
					return fail()
				}
				return nil
			})
			wantError(t, newHarness(t, toy, 2, 2).run(t.Context()), "sample 4", "mcmc_4.h5", name)
			if s := must(ReadStatus(toy.Dir)); s.State != Failed || s.Saved != 4 || tracker.begun[4] != 3 {
				t.Errorf("after %d attempts the status is %+v", tracker.begun[4], s)
			}
			toy, tracker = track(plain, nil)
			newHarness(t, toy, 1, 1).finish()
			if len(tracker.begun) != 2 {
				t.Errorf("the mended run did the tasks %v, want 4 and 5", tracker.begun)
			}
		})
	}
}

func TestTaskThatKillsItsRankIsNamed(t *testing.T) {
	t.Parallel()
	toy := newToy(t, 4)
	toy.Setting = "crash at 2"
	wantError(t, newHarness(t, toy, 1, 1).useProcesses().run(t.Context()), "sample 2 keeps failing", "died")
	if s := must(ReadStatus(toy.Dir)); s.Saved != 2 {
		t.Errorf("%d tasks are saved, want 2", s.Saved)
	}
}

func TestHungTeamIsDissolved(t *testing.T) {
	t.Parallel()
	toy, tracker := track(newToy(t, 4), func(ctx context.Context, task, attempt int) error {
		if task == 2 && attempt == 1 {
			<-ctx.Done()
		}
		return ctx.Err()
	})
	h := newHarness(t, toy, 2, 2)
	h.Patience = 200 * time.Millisecond
	h.finish()
	if tracker.begun[0] < 2 || tracker.begun[2] < 2 {
		t.Errorf("tasks were begun %v times, want the unsaved and the hung again", tracker.begun)
	}
}

func TestSurvivorsFormASmallerTeam(t *testing.T) {
	t.Parallel()
	mortal, kill := context.WithCancel(t.Context())
	defer kill()
	toy, _ := track(newToy(t, 6), func(_ context.Context, task, _ int) error {
		if task == 3 {
			kill()
		}
		return nil
	})
	h := newHarness(t, toy, 3, 3)
	h.addRank(mortal)
	h.started = 1
	h.finish()
	if s := must(ReadStatus(toy.Dir)); len(s.Ranks) != 2 {
		t.Errorf("%d ranks saw the end, want 2", len(s.Ranks))
	}
}

// A stopped rank keeps its connection open, so only the gossip can find it out
// in time. It wakes with counts that are no longer wanted.
func TestRankReturnsFromTheDead(t *testing.T) {
	t.Parallel()
	toy := newToy(t, 3000)
	h := newHarness(t, toy, 4, 2).useProcesses()
	h.Patience = time.Second
	var pid int
	var dropped time.Duration
	var stopped time.Time
	h.Progress = func(s *Status) {
		switch {
		case pid == 0 && s.Done > 0 && len(s.Ranks) == 4:
			pid, stopped = s.Ranks[0].PID, time.Now()
			_ = syscall.Kill(pid, syscall.SIGSTOP)
		case pid != 0 && dropped == 0 && len(s.Ranks) < 4:
			dropped = time.Since(stopped)
			_ = syscall.Kill(pid, syscall.SIGCONT)
		}
	}
	h.finish()
	if dropped == 0 {
		t.Error("the stopped rank was never dropped")
	}
}

func TestDamagedCheckpointIsDoneAgain(t *testing.T) {
	for name, damage := range map[string]func(path string, data []byte) error{
		"missing":   func(path string, _ []byte) error { return os.Remove(path) },
		"empty":     func(path string, _ []byte) error { return os.Truncate(path, 0) },
		"truncated": func(path string, data []byte) error { return os.Truncate(path, int64(len(data)/2)) },
		"corrupted": func(path string, data []byte) error {
			data[len(data)/2] ^= 1
			return os.WriteFile(path, data, 0o666)
		},
	} {
		// More tasks make a team load it; none leave it to the reduction.
		for _, more := range []int{0, 2} {
			t.Run(fmt.Sprint(name, more), func(t *testing.T) {
				t.Parallel()
				toy, tracker := track(newToy(t, 3), nil)
				toy.Width = 5000
				newHarness(t, toy, 2, 2).finish()
				path := must(filepath.Glob(filepath.Join(toy.Dir, "checkpoints", "*", "shard-1.h5")))[0]
				if err := damage(path, must(os.ReadFile(path))); err != nil {
					t.Fatal(err)
				}
				toy.Tasks += more
				newHarness(t, toy, 2, 1).finish()
				if tracker.begun[0] != 2 {
					t.Errorf("task 0 was begun %d times, want 2", tracker.begun[0])
				}
			})
		}
	}
}
