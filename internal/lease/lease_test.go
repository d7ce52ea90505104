package lease

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"
)

func acquire(t *testing.T, dir string) (*Lease, error) {
	l, err := Acquire(t.Context(), dir, Holder{Secret: NewSecret(), Patience: time.Second}, func(error) {})
	if err == nil {
		t.Cleanup(l.Release)
	}
	return l, err
}

func TestOneOfManyWins(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	var winners atomic.Int64
	var group sync.WaitGroup
	for range 16 {
		group.Go(func() {
			if _, err := acquire(t, dir); err == nil {
				winners.Add(1)
			} else if !errors.Is(err, ErrLost) && !strings.Contains(err.Error(), "in use") {
				t.Error(err)
			}
		})
	}
	group.Wait()
	if winners.Load() != 1 {
		t.Errorf("%d hold the lease", winners.Load())
	}
}

func TestSleeperCannotWriteOnceReplaced(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	sleeper, err := acquire(t, dir)
	if err != nil {
		t.Fatal(err)
	}
	sleeper.stop()
	next, err := acquire(t, dir)
	if err != nil || next.Epoch != sleeper.Epoch+1 {
		t.Fatalf("got %+v, %v", next, err)
	}
	if err := next.Replace("ledger", []byte("new"), true); err != nil {
		t.Fatal(err)
	}
	if err := sleeper.Replace("ledger", []byte("old"), true); !errors.Is(err, ErrLost) {
		t.Errorf("the sleeper's write gave %v", err)
	}
	sleeper.Release()
	if text, _ := os.ReadFile(filepath.Join(dir, "ledger")); string(text) != "new" || next.Held() != nil {
		t.Errorf("the ledger says %q, and the lease %v", text, next.Held())
	}
}

func TestSecretIsPrivateAndGoesWithTheLease(t *testing.T) {
	dir := t.TempDir()
	l, err := acquire(t, dir)
	if err != nil {
		t.Fatal(err)
	}
	if h, err := Find(dir); err != nil || len(h.Secret) < 32 || h.PID != os.Getpid() {
		t.Fatalf("found %+v, %v", h, err)
	}
	for path, want := range map[string]fs.FileMode{epochDir(dir, 1): 0o700, filepath.Join(epochDir(dir, 1), holderFile): 0o600} {
		if info, err := os.Stat(path); err != nil || info.Mode().Perm() != want {
			t.Errorf("%s: got %v, %v; want mode %v", path, info, err, want)
		}
	}
	l.Release()
	if h, err := Find(dir); h != nil || err != nil {
		t.Errorf("after the release, found %+v, %v", h, err)
	}
}
