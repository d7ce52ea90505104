package coordinator

import (
	"context"
	"fmt"
	"log/slog"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"weft/internal/job"
	"weft/internal/job/jobtest"
	"weft/rank"
)

// rankVariable makes the test binary a rank of the toy job in the folder that it names.
const rankVariable = "WEFT_TEST_RANK"

func TestMain(m *testing.M) {
	dir := os.Getenv(rankVariable)
	if dir == "" {
		os.Exit(m.Run())
	}
	open := func(spec []byte) (job.Job, error) {
		j, err := jobtest.OpenToy(spec)
		toy := j.(jobtest.Toy)
		toy.Before = func(_ context.Context, _, task int) error {
			if toy.Setting == fmt.Sprint("crash at ", task) {
				os.Exit(2)
			}
			return nil
		}
		return toy, err
	}
	if err := rank.Run(context.Background(), rank.Options{Dir: dir, Open: open, Threads: 1, Memory: 1 << 30, Wait: time.Minute, Log: slog.Default()}); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func newToy(t *testing.T, tasks int) jobtest.Toy {
	return jobtest.Toy{Dir: filepath.Join(t.TempDir(), "out"), Tasks: tasks, Planes: 5, Width: 7, Checkpoint: time.Hour}
}

// A harness is one start of a run, with its ranks as goroutines.
type harness struct {
	Options
	t     *testing.T
	toy   jobtest.Toy
	ranks sync.WaitGroup

	started int // of the expected ranks, by the test itself
}

func newHarness(t *testing.T, toy jobtest.Toy, ranks, team int) *harness {
	return &harness{t: t, toy: toy, Options: Options{
		Expect: ranks, Team: team, Interface: "lo", Patience: 5 * time.Second,
		Log: slog.New(slog.NewTextHandler(t.Output(), nil)), Progress: func(*Status) {},
	}}
}

// addRank starts a rank, which dies when ctx ends.
func (h *harness) addRank(ctx context.Context) {
	h.ranks.Go(func() {
		_ = rank.Run(ctx, rank.Options{ // the coordinator's verdict is what counts
			Dir: h.toy.Dir, Open: func([]byte) (job.Job, error) { return h.toy, nil },
			Threads: 1, Memory: 1 << 30, Wait: time.Minute, Log: slog.New(slog.DiscardHandler),
		})
	})
}

// run starts the expected ranks and the coordinator.
func (h *harness) run(stop context.Context) error {
	ctx, cancel := context.WithCancel(h.t.Context())
	defer h.ranks.Wait()
	defer cancel()
	folder, err := Check(stop, h.toy)
	if err != nil {
		return err
	}
	for range h.Expect - h.Ranks - h.started {
		h.addRank(ctx)
	}
	return folder.Run(stop, h.Options)
}

// useProcesses makes the expected ranks local processes.
func (h *harness) useProcesses() *harness {
	h.Ranks, h.Interface = h.Expect, ""
	h.Command = func() *exec.Cmd {
		cmd := exec.Command(os.Args[0])
		cmd.Env, cmd.Stderr = append(os.Environ(), rankVariable+"="+h.toy.Dir), os.Stderr
		return cmd
	}
	return h
}

// finish runs to the end, and checks the result and that one checkpoint is left.
func (h *harness) finish() {
	h.t.Helper()
	if err := h.run(h.t.Context()); err != nil {
		h.t.Fatal(err)
	}
	if err := h.toy.Verify(); err != nil {
		h.t.Fatal(err)
	}
	if kept, _ := os.ReadDir(filepath.Join(h.toy.Dir, "checkpoints")); len(kept) != 1 {
		h.t.Errorf("%d checkpoints are left, want 1", len(kept))
	}
}

// A tracker counts how often each task is begun.
type tracker struct {
	mu    sync.Mutex
	begun map[int]int
}

// track returns a toy whose tasks are counted, and then call do, if given, with their attempt from 1.
func track(toy jobtest.Toy, do func(ctx context.Context, task, attempt int) error) (jobtest.Toy, *tracker) {
	k := &tracker{begun: map[int]int{}}
	toy.Before = func(ctx context.Context, member, task int) error {
		if member != 0 {
			return nil
		}
		k.mu.Lock()
		k.begun[task]++
		attempt := k.begun[task]
		k.mu.Unlock()
		if do == nil {
			return nil
		}
		return do(ctx, task, attempt)
	}
	return toy, k
}

func wantError(t *testing.T, err error, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) {
			t.Fatalf("got the error %v, want one with %q", err, part)
		}
	}
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func write(t *testing.T, path, text string) string {
	t.Helper()
	if err := os.WriteFile(path, []byte(text), 0o666); err != nil {
		t.Fatal(err)
	}
	return path
}
