// Package host tells a process about the Linux machine that it runs on: its
// memory, disks, processor and network addresses.
package host

import (
	"errors"
	"fmt"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

// field returns what follows key on the first line of a file that starts with it, or "".
func field(path, key string) string {
	text, _ := os.ReadFile(path) // a missing file has no such line
	for line := range strings.Lines(string(text)) {
		if rest, ok := strings.CutPrefix(line, key); ok {
			return strings.Trim(rest, " \t\n:")
		}
	}
	return ""
}

// kibibytes reads a line such as "MemAvailable: 123 kB", in bytes.
func kibibytes(path, key string) (int64, bool) {
	n, err := strconv.ParseInt(strings.TrimSuffix(field(path, key), " kB"), 10, 64)
	return n << 10, err == nil
}

// Memory is the number of bytes that new processes can take without swapping,
// or the limit of this one's control group if that is less.
func Memory() int64 {
	available, ok := kibibytes("/proc/meminfo", "MemAvailable")
	if !ok {
		available = math.MaxInt64
	}
	groups, _ := os.ReadFile("/proc/self/cgroup") // no file, no limit
	return min(available, groupLimit("/sys/fs/cgroup", string(groups)))
}

// groupLimit is the lowest memory limit on the listed control groups or their parents.
func groupLimit(mount, groups string) int64 {
	lowest := int64(math.MaxInt64)
	for line := range strings.Lines(groups) {
		_, line, _ = strings.Cut(strings.TrimSpace(line), ":")
		controller, group, _ := strings.Cut(line, ":")
		file, limits := map[string]string{"": "memory.max", "memory": "memory.limit_in_bytes"}[controller]
		for ; limits; group = filepath.Dir(group) {
			if n, err := strconv.ParseInt(field(filepath.Join(mount, controller, group, file), ""), 10, 64); err == nil {
				lowest = min(lowest, n)
			}
			limits = group != filepath.Dir(group)
		}
	}
	return lowest
}

// PeakMemory is the most bytes that this process has had resident.
func PeakMemory() int64 {
	n, _ := kibibytes("/proc/self/status", "VmHWM")
	return n
}

// FreeDisk is the number of bytes that can be written in a folder, which need not exist yet.
func FreeDisk(dir string) (int64, error) {
	var stat unix.Statfs_t
	err := unix.Statfs(dir, &stat)
	if parent := filepath.Dir(dir); errors.Is(err, fs.ErrNotExist) && parent != dir {
		return FreeDisk(parent)
	}
	if err != nil {
		return 0, fmt.Errorf("%s: %w", dir, err)
	}
	return int64(stat.Bavail) * stat.Bsize, nil
}

// Processor is the model of the CPU, or "" if the kernel does not say.
func Processor() string { return field("/proc/cpuinfo", "model name") }

// Name is the machine's host name.
func Name() string {
	name, _ := os.Hostname() // it only labels messages
	return name
}

// Namespace names this process's namespace of a kind, "net" or "pid", uniquely
// among all machines. It is "" if the kernel does not say.
func Namespace(kind string) string {
	boot := field("/proc/sys/kernel/random/boot_id", "")
	link, err := os.Readlink("/proc/self/ns/" + kind)
	if err != nil || boot == "" {
		return ""
	}
	return boot + " " + link
}

// Size formats a number of bytes.
func Size(bytes int64) string {
	value, unit := float64(bytes)/1024, 0
	for ; value >= 1000 && unit < 4; unit++ {
		value /= 1024
	}
	return fmt.Sprintf("%.1f %ciB", value, "KMGTP"[unit])
}
