// Bench measures Weft's speed, memory and scaling, and times other programs
// beside it in the same run. "make bench" builds and runs it.
//
// Each suite is a file that registers itself. Results go to standard output,
// and to results.md in the output folder, as Markdown tables.
package main

import (
	"context"
	"fmt"
	"io"
	"os"
	"os/signal"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"syscall"

	"github.com/spf13/cobra"
)

// A suite is a set of measurements that is asked for by name.
type suite struct {
	name    string
	summary string
	usual   bool // runs when no suite is named
	run     func(b *bench) error
}

var (
	suites  []suite
	command = &cobra.Command{
		Use:          "weft-bench [SUITE...]",
		SilenceUsage: true,
	}
)

// register adds a suite. Its own flags go on command.
func register(s suite) { suites = append(suites, s) }

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop)

	b := &bench{ctx: ctx}
	flags := command.Flags()
	flags.IntVar(&b.size, "size", 256, "particles along a side")
	flags.IntVar(&b.threads, "threads", runtime.GOMAXPROCS(0), "cores to use")
	flags.IntVar(&b.repeats, "repeats", 3, "times to run a short measurement, of which the fastest counts")
	flags.StringVar(&b.binary, "weft", filepath.Join(filepath.Dir(os.Args[0]), "weft"), "the weft `program` to time")
	flags.StringVarP(&b.output, "output", "o", "weft-bench", "`folder` for the tables, the plots and scratch files")

	command.Long = "Measure Weft's speed, memory and scaling. With no suite named, those marked * run.\n"
	for _, s := range suites {
		mark := " "
		if s.usual {
			mark = "*"
		}
		command.Long += fmt.Sprintf("\n  %s %-10s %s", mark, s.name, s.summary)
		command.ValidArgs = append(command.ValidArgs, s.name)
	}
	command.Args = cobra.OnlyValidArgs
	command.RunE = func(_ *cobra.Command, names []string) error { return b.runSuites(names) }
	if command.Execute() != nil {
		os.Exit(1)
	}
}

// runSuites runs the named suites, or the usual ones.
func (b *bench) runSuites(names []string) (err error) {
	if min(b.size, b.threads, b.repeats) < 1 {
		return fmt.Errorf("--size, --threads and --repeats must be positive, not %d, %d and %d", b.size, b.threads, b.repeats)
	}
	if b.binary, err = program(b.binary); err != nil {
		return err
	}
	if b.output, err = filepath.Abs(b.output); err != nil {
		return err
	}
	if err := os.MkdirAll(b.output, 0o777); err != nil {
		return err
	}
	// Earlier results stay: they may have taken hours.
	results, err := os.OpenFile(filepath.Join(b.output, "results.md"), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o666)
	if err != nil {
		return err
	}
	defer results.Close()
	b.out = io.MultiWriter(os.Stdout, results)
	fmt.Fprintf(b.out, "# %s\n\n%s\n\n", strings.Join(append([]string{"weft-bench"}, os.Args[1:]...), " "), machine(b.threads))

	for _, s := range suites {
		if slices.Contains(names, s.name) || len(names) == 0 && s.usual {
			if err := b.runSuite(s); err != nil {
				return fmt.Errorf("%s: %w", s.name, err)
			}
		}
	}
	return nil
}

// runSuite gives a suite a scratch folder, which is kept only after a failure.
func (b *bench) runSuite(s suite) (err error) {
	if b.scratch, err = os.MkdirTemp(b.output, s.name+"-"); err != nil {
		return err
	}
	if err := s.run(b); err != nil {
		return err
	}
	return os.RemoveAll(b.scratch)
}
