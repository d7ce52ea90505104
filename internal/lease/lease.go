// Package lease lets one coordinator at a time hold a run folder, with no file
// locks, and tells ranks where to find it.
//
// A lease is the private folder .weft/epoch-N, which its holder keeps touching.
// The next holder creates epoch N+1 and removes the older folders. Since a
// holder stages each write in its own folder and then renames it into place, one
// that was only asleep can change nothing once it has been replaced.
package lease

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"net/netip"
	"os"
	"path/filepath"
	"syscall"
	"time"

	"weft/internal/host"
)

const (
	folder       = ".weft"
	epochFormat  = "epoch-%d"
	holderFile   = "holder.json"
	releasedFile = "released"
)

// ErrLost says that another coordinator has taken the folder.
var ErrLost = errors.New("another coordinator has taken over the run folder")

// A Holder is the coordinator that holds a lease, as ranks find it.
type Holder struct {
	Epoch     int           `json:"epoch"`
	Host      string        `json:"host"`
	PID       int           `json:"pid"`
	Namespace string        `json:"namespace"` // of the process ID
	Address   string        `json:"address"`   // of gRPC
	Gossip    string        `json:"gossip"`
	Secret    []byte        `json:"secret"`
	Patience  time.Duration `json:"patience"` // a lease that is untouched for so long has lapsed

	touched time.Time
}

func epochDir(dir string, epoch int) string {
	return filepath.Join(dir, folder, fmt.Sprintf(epochFormat, epoch))
}

// newest returns the highest epoch in a run folder, or 0.
func newest(dir string) (int, error) {
	entries, err := os.ReadDir(filepath.Join(dir, folder))
	if errors.Is(err, fs.ErrNotExist) {
		return 0, nil
	}
	highest := 0
	for _, entry := range entries {
		var epoch int
		if _, err := fmt.Sscanf(entry.Name(), epochFormat, &epoch); err == nil {
			highest = max(highest, epoch)
		}
	}
	return highest, err
}

// Find returns the holder of a run folder, who may have died unnoticed, or nil if there is none.
func Find(dir string) (*Holder, error) {
	epoch, err := newest(dir)
	if err != nil {
		return nil, err
	}
	return read(dir, epoch)
}

func read(dir string, epoch int) (*Holder, error) {
	// Opening the file, unlike a stat, makes NFS fetch its attributes anew.
	f, err := os.Open(filepath.Join(epochDir(dir, epoch), holderFile))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	defer f.Close()
	info, err := f.Stat()
	if err != nil {
		return nil, err
	}
	h := &Holder{touched: info.ModTime()}
	if err := json.NewDecoder(f).Decode(h); err != nil {
		return nil, fmt.Errorf("%s: %w", f.Name(), err)
	}
	if h.Namespace != "" && h.Namespace == host.Namespace("pid") && errors.Is(syscall.Kill(h.PID, 0), syscall.ESRCH) {
		return nil, nil
	}
	return h, nil
}

// Alive watches the lease until it is renewed, or has lapsed.
func (h *Holder) Alive(ctx context.Context, dir string) (bool, error) {
	return h.watch(ctx, dir, 1)
}

// watch reports whether the lease is renewed within a part of its term. It
// compares no clocks, since those of different hosts may disagree.
func (h *Holder) watch(ctx context.Context, dir string, part float64) (bool, error) {
	const looks = 100
	var first *Holder
	for range int(part * looks) {
		now, err := read(dir, h.Epoch)
		if err != nil || now == nil {
			return false, err
		}
		if first == nil {
			first = now
		} else if !now.touched.Equal(first.touched) {
			return true, nil
		}
		select {
		case <-ctx.Done():
			return false, ctx.Err()
		case <-time.After(max(h.Patience, minimumWatch) / looks):
		}
	}
	return false, nil
}

// minimumWatch outlasts the timestamps of file systems that keep whole seconds.
const minimumWatch = 2 * time.Second

// Vacant returns an error if a live coordinator holds the folder. It waits for
// only a few renewals, so Acquire has the last word.
func Vacant(ctx context.Context, dir string) error {
	_, err := vacantAfter(ctx, dir, 0.1)
	return err
}

// vacantAfter returns the last epoch, if it is not renewed within a part of its term.
func vacantAfter(ctx context.Context, dir string, part float64) (int, error) {
	epoch, err := newest(dir)
	if err != nil {
		return 0, err
	}
	h, err := read(dir, epoch)
	if err != nil || h == nil {
		return epoch, err
	}
	alive, err := h.watch(ctx, dir, part)
	if alive {
		err = fmt.Errorf("%s is in use by another run (process %d on %s)", dir, h.PID, h.Host)
	}
	return epoch, err
}

// NewSecret returns a fresh secret for a holder.
func NewSecret() []byte { return []byte(rand.Text() + rand.Text()) }

// A Lease is the hold of this process on a run folder.
type Lease struct {
	Epoch int

	dir  string
	stop context.CancelFunc
}

// Acquire takes a run folder, for a holder with the given addresses, secret and
// patience. It waits for the lease of a dead holder to lapse, and refuses a live
// one's. It calls lost if another takes the folder later.
func Acquire(ctx context.Context, dir string, h Holder, lost func(error)) (*Lease, error) {
	last, err := vacantAfter(ctx, dir, 1)
	if err != nil {
		return nil, err
	}
	h.Epoch, h.Host, h.PID, h.Namespace = last+1, host.Name(), os.Getpid(), host.Namespace("pid")
	if err := publish(dir, h); err != nil {
		return nil, err
	}
	l := &Lease{Epoch: h.Epoch, dir: dir}
	if err := l.fence(); err != nil {
		return nil, err
	}
	ctx, l.stop = context.WithCancel(context.WithoutCancel(ctx))
	go l.renew(ctx, h.Patience/30, lost)
	return l, nil
}

// publish creates the folder of an epoch, whole. Only one rename to it can succeed.
func publish(dir string, h Holder) error {
	if err := os.MkdirAll(filepath.Join(dir, folder), 0o777); err != nil {
		return err
	}
	staged, err := os.MkdirTemp(filepath.Join(dir, folder), "new-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(staged)
	info, err := os.Stat(staged)
	if err != nil {
		return err
	}
	if address, _ := netip.ParseAddrPort(h.Address); info.Mode().Perm()&0o077 != 0 && !address.Addr().IsLoopback() {
		return fmt.Errorf("the file system of %s ignores permissions, so others could read the run's secret", dir)
	}
	text, err := json.Marshal(h)
	if err != nil {
		return err
	}
	if err := write(filepath.Join(staged, holderFile), text, 0o600, true); err != nil {
		return err
	}
	err = os.Rename(staged, epochDir(dir, h.Epoch))
	if errors.Is(err, fs.ErrExist) || errors.Is(err, fs.ErrNotExist) {
		return ErrLost
	}
	return err
}

// fence removes the folders of earlier holders.
func (l *Lease) fence() error {
	if err := l.Held(); err != nil {
		return err
	}
	for epoch := l.Epoch - 1; epoch > 0; epoch-- {
		// The rename fences at one stroke, where a removal could race with a write.
		old := filepath.Join(epochDir(l.dir, l.Epoch), fmt.Sprint("old-", epoch))
		if err := os.Rename(epochDir(l.dir, epoch), old); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		_ = os.RemoveAll(old) // what stays goes with this epoch's folder
	}
	return nil
}

// Held returns ErrLost if a later epoch has begun.
func (l *Lease) Held() error {
	epoch, err := newest(l.dir)
	if err == nil && epoch != l.Epoch {
		return ErrLost
	}
	return err
}

func (l *Lease) renew(ctx context.Context, every time.Duration, lost func(error)) {
	for {
		select {
		case <-ctx.Done():
			return
		case now := <-time.After(every):
			// This needs no free space. Any other fault may pass.
			err := os.Chtimes(filepath.Join(epochDir(l.dir, l.Epoch), holderFile), now, now)
			if errors.Is(err, fs.ErrNotExist) && ctx.Err() == nil {
				lost(ErrLost)
				return
			}
		}
	}
}

// Replace puts a file in the run folder at one stroke, unless the lease is
// lost. A durable file is on the disk when it returns.
func (l *Lease) Replace(name string, data []byte, durable bool) error {
	staged, path := filepath.Join(epochDir(l.dir, l.Epoch), name), filepath.Join(l.dir, name)
	err := write(staged, data, 0o666, durable)
	if err == nil {
		err = os.Rename(staged, path)
	}
	if err == nil && durable {
		err = SyncDir(l.dir)
	}
	if errors.Is(err, fs.ErrNotExist) {
		return ErrLost
	}
	if cause, ok := errors.AsType[syscall.Errno](err); ok {
		return fmt.Errorf("cannot write %s: %w", path, cause)
	}
	return err
}

// Release gives the folder up. If that fails, the lease lapses.
func (l *Lease) Release() {
	l.stop()
	own := epochDir(l.dir, l.Epoch)
	_ = os.Rename(filepath.Join(own, holderFile), filepath.Join(own, releasedFile))
}

func write(path string, data []byte, mode fs.FileMode, durable bool) error {
	f, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, mode)
	if err != nil {
		return err
	}
	if _, err = f.Write(data); err == nil && durable {
		err = f.Sync()
	}
	return errors.Join(err, f.Close())
}

// SyncDir waits until a folder's entries are on the disk.
func SyncDir(dir string) error {
	f, err := os.Open(dir)
	if err != nil {
		return err
	}
	return errors.Join(f.Sync(), f.Close())
}
