package coordinator

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"sync"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"weft/internal/job/jobtest"
)

func TestEachTaskCountsOnce(t *testing.T) {
	for _, c := range []struct {
		ranks, team int
		checkpoint  time.Duration
	}{{1, 1, time.Hour}, {4, 1, 0}, {4, 2, 0}, {3, 3, time.Hour}, {7, 7, 0}, {5, 2, time.Hour}} {
		t.Run(fmt.Sprint(c), func(t *testing.T) {
			t.Parallel()
			toy, tracker := track(newToy(t, 9), nil)
			toy.Checkpoint = c.checkpoint
			newHarness(t, toy, c.ranks, c.team).finish()
			for task := range toy.Tasks {
				if tracker.begun[task] != 1 {
					t.Errorf("task %d was begun %d times", task, tracker.begun[task])
				}
			}
			s := must(ReadStatus(toy.Dir))
			if s.State != Finished || s.Saved != 9 || s.Team != c.team || len(s.Ranks) != c.ranks || s.Rate <= 0 {
				t.Errorf("the status is %+v", s)
			}
		})
	}
}

func TestStopResumeAndExtend(t *testing.T) {
	t.Parallel()
	stop, cancel := context.WithCancel(t.Context())
	defer cancel()
	toy, tracker := track(newToy(t, 20), func(_ context.Context, task, _ int) error {
		if task >= 6 && stop.Err() == nil {
			cancel()
		}
		if task >= 6 {
			time.Sleep(20 * time.Millisecond)
		}
		return nil
	})
	toy.Bytes = 2
	if err := newHarness(t, toy, 4, 2).run(stop); !errors.Is(err, ErrStopped) {
		t.Fatalf("got %v, want a stop", err)
	}
	if s := must(ReadStatus(toy.Dir)); s.State != Stopped || s.Saved != len(tracker.begun) || s.Saved == toy.Tasks {
		t.Fatalf("%d tasks were begun, and the status is %+v", len(tracker.begun), s)
	}
	newHarness(t, toy, 3, 3).finish()
	toy.Tasks, toy.Bytes = 25, 4
	newHarness(t, toy, 2, 1).finish()
	newHarness(t, toy, 1, 1).finish()
	for task := range toy.Tasks {
		if tracker.begun[task] != 1 {
			t.Errorf("task %d was begun %d times", task, tracker.begun[task])
		}
	}
}

// contents reads every file under a folder.
func contents(dir string) map[string]string {
	files := map[string]string{}
	_ = filepath.WalkDir(dir, func(path string, _ fs.DirEntry, _ error) error {
		text, _ := os.ReadFile(path) // a folder counts as empty
		files[path] = string(text)
		return nil
	})
	return files
}

func TestChangesAreRefusedByName(t *testing.T) {
	t.Parallel()
	toy, in := newToy(t, 2), t.TempDir()
	toy.Setting, toy.Shared = "750", write(t, filepath.Join(in, "pk.dat"), "spectrum")
	toy.Files = []string{write(t, filepath.Join(in, "a.npy"), "aaaa"), write(t, filepath.Join(in, "b.npy"), "bbbb")}
	newHarness(t, toy, 2, 2).finish()
	before := contents(toy.Dir)
	refused := func(toy jobtest.Toy, want string) {
		t.Helper()
		wantError(t, newHarness(t, toy, 0, 0).run(t.Context()), want)
		if diff := cmp.Diff(before, contents(toy.Dir)); diff != "" {
			t.Errorf("the folder has changed:\n%s", diff)
		}
	}
	rewrite := func(path, text string, later time.Duration) {
		if err := os.Chtimes(write(t, path, text), time.Time{}, time.Now().Add(later)); err != nil {
			t.Fatal(err)
		}
	}

	other := toy
	other.Setting = "500"
	refused(other, "toy.setting was 750 and is now 500")
	other = toy
	other.Tasks = 1
	refused(other, "sample 1 is done, but is no longer asked for")
	rewrite(toy.Shared, "Spectrum", time.Hour)
	refused(toy, "pk.dat, has changed")
	rewrite(toy.Shared, "spectrum", 2*time.Hour)
	rewrite(toy.Files[1], "bbbB", time.Hour)
	refused(toy, "b.npy has changed")

	// The same contents with a new time, as after a copy, are no change.
	rewrite(toy.Files[1], "bbbb", 2*time.Hour)
	newHarness(t, toy, 1, 1).finish()
}

func TestForeignFoldersAreRefused(t *testing.T) {
	for name, c := range map[string]struct{ text, want string }{
		jobtest.ToyResult: {"mine", "already has a toy.json"},
		ledgerFile:        {`{"format_version": 2}`, "from a newer Weft"},
		statusFile:        {"mine", "already has a status.json"},
	} {
		toy := newToy(t, 1)
		toy.Dir = t.TempDir()
		write(t, filepath.Join(toy.Dir, name), c.text)
		wantError(t, newHarness(t, toy, 0, 0).run(t.Context()), c.want)
		if files := contents(toy.Dir); len(files) != 2 || files[filepath.Join(toy.Dir, name)] != c.text {
			t.Errorf("the folder now holds %v", files)
		}
	}
}

func TestTwoCoordinatorsCannotShareAFolder(t *testing.T) {
	t.Parallel()
	plain := newToy(t, 1)
	var second error
	toy, _ := track(plain, func(ctx context.Context, _, _ int) error {
		second = newHarness(t, plain, 0, 0).run(ctx)
		return nil
	})
	newHarness(t, toy, 1, 1).finish()
	wantError(t, second, "in use by another run", fmt.Sprint(os.Getpid()))
}

func TestRankJoinsLate(t *testing.T) {
	t.Parallel()
	var h *harness
	var join sync.Once
	joined := make(chan struct{})
	toy, _ := track(newToy(t, 2), func(_ context.Context, task, _ int) error {
		if task == 1 {
			close(joined)
		}
		join.Do(func() { h.addRank(t.Context()) })
		<-joined // only another rank can begin task 1
		return nil
	})
	h = newHarness(t, toy, 1, 1)
	h.finish()
}

func TestTeamGrowsToFitInMemory(t *testing.T) {
	t.Parallel()
	toy := newToy(t, 8)
	toy.Heavy = 1500 << 20
	wantError(t, newHarness(t, toy, 4, 1).run(t.Context()), "of memory and has 1.0 GiB", "--team 2 would fit")
	newHarness(t, toy, 4, 0).finish()
	if s := must(ReadStatus(toy.Dir)); s.Team != 2 {
		t.Errorf("the team size is %d, want 2", s.Team)
	}
}
