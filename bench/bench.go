package main

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"runtime/debug"
	"strings"
	"syscall"
	"time"

	"weft/internal/vec"
)

// A bench is what a suite measures with.
type bench struct {
	ctx     context.Context
	size    int // particles along a side
	threads int
	repeats int
	binary  string // of weft
	output  string // the folder of the results
	scratch string // the suite's own folder, where programs run
	out     io.Writer
}

// fastest runs f --repeats times and returns its shortest time, in seconds.
func (b *bench) fastest(f func() error) (float64, error) {
	best := math.Inf(1)
	for range b.repeats {
		if err := b.ctx.Err(); err != nil {
			return 0, err
		}
		start := time.Now()
		if err := f(); err != nil {
			return 0, err
		}
		best = min(best, time.Since(start).Seconds())
	}
	return best, nil
}

// A process is what one run of a program took and printed.
type process struct {
	seconds float64
	peak    int64 // resident bytes of its largest process
	stdout  []byte
}

// weft times one weft command, as a user calls it.
func (b *bench) weft(args ...string) (process, error) {
	return b.measure(b.command(b.binary, args...))
}

// command prepares a program to run in the scratch folder on --threads cores.
func (b *bench) command(path string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(b.ctx, path, args...)
	cmd.Cancel = func() error { return cmd.Process.Signal(os.Interrupt) }
	cmd.Dir = b.scratch
	cmd.Env = append(os.Environ(), fmt.Sprint("GOMAXPROCS=", b.threads), fmt.Sprint("OMP_NUM_THREADS=", b.threads))
	return cmd
}

// measure runs a program from its start to its exit.
func (b *bench) measure(cmd *exec.Cmd) (process, error) {
	var stdout, stderr bytes.Buffer
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	// Linux starts a child's peak at this process's own, so bring that down first.
	debug.FreeOSMemory()
	if err := os.WriteFile("/proc/self/clear_refs", []byte("5"), 0); err != nil {
		return process{}, err
	}
	start := time.Now()
	if err := cmd.Run(); err != nil {
		said := append(stdout.Bytes(), stderr.Bytes()...)
		return process{}, fmt.Errorf("%s: %w\n%s", cmd, err, said[max(0, len(said)-2000):])
	}
	peak := cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss << 10
	return process{time.Since(start).Seconds(), peak, stdout.Bytes()}, nil
}

// write puts a file in the scratch folder.
func (b *bench) write(name, text string) error {
	return os.WriteFile(filepath.Join(b.scratch, name), []byte(text), 0o666)
}

// table prints a heading, a Markdown table whose first row is the header, and a note.
func (b *bench) table(title string, rows [][]string, note string) {
	widths := make([]int, len(rows[0]))
	for _, row := range rows {
		for i, cell := range row {
			widths[i] = max(widths[i], len([]rune(cell)))
		}
	}
	fmt.Fprintf(b.out, "## %s\n\n", title)
	for r, row := range rows {
		for i, cell := range row {
			fmt.Fprintf(b.out, "| %-*s ", widths[i], cell)
		}
		fmt.Fprintln(b.out, "|")
		if r == 0 {
			for _, width := range widths {
				fmt.Fprint(b.out, "|", strings.Repeat("-", width+2))
			}
			fmt.Fprintln(b.out, "|")
		}
	}
	if note != "" {
		fmt.Fprintf(b.out, "\n%s\n", note)
	}
	fmt.Fprintln(b.out)
}

// figure formats x to three significant digits, with no exponent.
func figure(x float64) string {
	if x == 0 || math.IsNaN(x) || math.IsInf(x, 0) {
		return fmt.Sprint(x)
	}
	return fmt.Sprintf("%.*f", max(0, 2-int(math.Floor(math.Log10(math.Abs(x))))), x)
}

// program finds a program by its path or on PATH, and makes the path absolute.
func program(name string) (string, error) {
	path, err := exec.LookPath(name)
	if err != nil {
		return "", err
	}
	return filepath.Abs(path)
}

// machine describes what the measurements run on.
func machine(threads int) string {
	cpu := runtime.GOARCH
	info, _ := os.ReadFile("/proc/cpuinfo")
	if name := regexp.MustCompile(`(?m)^model name\s*: (.*)$`).FindSubmatch(info); name != nil {
		cpu = string(name[1])
	}
	return fmt.Sprintf("%s, %d threads, %s path, %s, %s", cpu, threads, vec.Name, runtime.Version(), time.Now().Format(time.DateOnly))
}
