//go:build system

package main

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
)

func TestSystemFullDisk(t *testing.T) {
	full := fault{name: "fill the disk", strike: (*round).fillDisk, fatal: "space"}
	playRounds(t, slices.Concat([]fault{full, full, full}, faults[:2]), func(r *round) {
		if err := syscall.Mount("tmpfs", r.dir, "tmpfs", 0, "size=64m"); err != nil {
			r.t.Fatal(err)
		}
		r.t.Cleanup(func() {
			if err := syscall.Unmount(r.dir, syscall.MNT_DETACH); err != nil {
				r.t.Error(err)
			}
		})
	})
}

// fillDisk leaves little or no space on the round's own file system for a while.
func (r *round) fillDisk() {
	path := filepath.Join(r.dir, "ballast")
	_ = os.WriteFile(path, make([]byte, 64<<20), 0o666) // fails when the disk is full
	info, err := os.Stat(path)
	if err == nil {
		err = os.Truncate(path, max(0, info.Size()-r.Int64N(2)*r.Int64N(200<<10)))
	}
	r.pause()
	if err := errors.Join(err, os.Remove(path)); err != nil {
		r.t.Fatal(err)
	}
}

// The coordinator and one rank are in one network namespace, and three ranks in
// another, so teams of two or more may span the cable between them.
func TestSystemPartition(t *testing.T) {
	sides := [2]string{fmt.Sprint("weft-a-", os.Getpid()), fmt.Sprint("weft-b-", os.Getpid())}
	ip := func(t *testing.T, format string, args ...any) {
		t.Helper()
		if output, err := exec.Command("ip", strings.Fields(fmt.Sprintf(format, args...))...).CombinedOutput(); err != nil {
			t.Fatalf("ip %s: %v: %s", fmt.Sprintf(format, args...), err, output)
		}
	}
	for _, side := range sides {
		ip(t, "netns add %s", side)
		t.Cleanup(func() { ip(t, "netns delete %s", side) })
	}
	ip(t, "link add cable netns %s type veth peer name cable netns %s", sides[0], sides[1])
	for i, side := range sides {
		ip(t, "-n %s address add 192.0.2.%d/24 dev cable", side, i+1)
		ip(t, "-n %s link set cable up", side)
		ip(t, "-n %s link set lo up", side)
	}

	// Frames sent to a hardware address that nobody has vanish without an error.
	partition := fault{name: "cut the network", strike: func(r *round) {
		for i, side := range sides {
			ip(r.t, "-n %s neighbour replace 192.0.2.%d dev cable lladdr 02:00:00:00:00:99 nud permanent", side, 2-i)
		}
		r.pause()
		for i, side := range sides {
			ip(r.t, "-n %s neighbour delete 192.0.2.%d dev cable", side, 2-i)
		}
	}}
	playRounds(t, []fault{partition, partition, faults[0], partition, faults[1]}, func(r *round) {
		var remote []*process
		r.launch = func() {
			for _, rank := range remote {
				rank.signal(syscall.SIGKILL) // one that never met the last coordinator would join this one
			}
			r.run = r.spawn(fmt.Sprintf("ip netns exec %s weft run run.toml --ranks 1 --threads 1 --expect 4 --team %d --interface cable --patience %v",
				sides[0], []int{1, 2, 4}[r.IntN(3)], faultPatience))
			for range 3 {
				remote = append(remote, r.spawn(fmt.Sprintf("ip netns exec %s weft rank out --threads 1", sides[1])))
			}
		}
	})
}
