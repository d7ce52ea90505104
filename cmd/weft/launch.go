package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"runtime"
	"strconv"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"weft/coordinator"
	"weft/internal/host"
	"weft/internal/job"
	"weft/slurm"
)

// A launcher runs a job on ranks, for each command that has one.
type launcher struct {
	ranks, expect, team, threads int
	memory                       float64 // GiB
	card                         string
	patience                     time.Duration
	dryRun                       bool
}

func (l *launcher) addFlags(cmd *cobra.Command) {
	f := cmd.Flags()
	f.IntVar(&l.ranks, "ranks", 0, "ranks to start on this machine; 0 waits for others (default: one a core, as memory allows)")
	f.IntVar(&l.team, "team", 0, "ranks that share one task (default: the fewest that fit in memory)")
	f.IntVar(&l.threads, "threads", 0, "threads of each rank started here (default: its share of the cores)")
	f.Float64Var(&l.memory, "memory", 0, "`GiB` that each rank started here may use (default: its share of what is free)")
	f.IntVar(&l.expect, "expect", 0, "ranks to wait for, with those that srun, mpirun or you start")
	f.StringVar(&l.card, "interface", "", "network interface to listen on, such as ib0 (default: loopback for a local run)")
	f.DurationVar(&l.patience, "patience", 30*time.Second, "how long a silent rank or coordinator is waited for")
	f.BoolVar(&l.dryRun, "dry-run", false, "check the inputs, print the memory and disk space needed, and run nothing")
}

// A retryError asks for exit code 75, EX_TEMPFAIL: the same command can go on from here.
type retryError struct{ error }

func (retryError) ExitCode() int { return 75 }

// gibibytes converts the value of a --memory flag.
func gibibytes(value float64) (int64, error) {
	if !(value >= 0 && value < 1<<30) {
		return 0, fmt.Errorf("--memory %v is not a number of GiB", value)
	}
	return int64(value * (1 << 30)), nil
}

// maxLocal bounds the ranks and threads of one machine, to catch a slip of the finger.
const maxLocal = 4096

// run takes a job to its result. It has not finished after --dry-run.
func (l *launcher) run(cmd *cobra.Command, j job.Job) (finished bool, err error) {
	if min(l.ranks, l.expect, l.team, l.threads) < 0 || max(l.ranks, l.threads) > maxLocal {
		return false, fmt.Errorf("--ranks, --team, --threads and --expect cannot be negative, nor --ranks and --threads above %d", maxLocal)
	}
	if l.patience < 100*time.Millisecond {
		return false, errors.New("--patience must be at least 100ms")
	}
	ctx, restore := signal.NotifyContext(cmd.Context(), syscall.SIGUSR1)
	defer restore()
	defer func() {
		if errors.Is(err, context.Canceled) && ctx.Err() != nil {
			err = coordinator.ErrStopped
		}
		if errors.Is(err, coordinator.ErrStopped) {
			err = retryError{err}
		}
	}()

	folder, err := coordinator.Check(ctx, j)
	if err != nil {
		return false, err
	}
	layout, err := l.arrange(cmd, j, folder.Left)
	if err != nil {
		return false, err
	}
	if l.dryRun {
		return false, showLayout(cmd, j.Plan(), folder.Left, layout)
	}

	program, err := self()
	if err != nil {
		return false, err
	}
	display := newDisplay(cmd.ErrOrStderr())
	defer display.close()
	o := coordinator.Options{
		Team: l.team, Expect: l.expect, Interface: l.card, Patience: l.patience,
		Version: version, Log: display.log, Progress: display.update,
	}
	if l.startsRanks(cmd) {
		o.Ranks, o.Expect = layout.Ranks, max(l.expect, layout.Ranks)
		o.Command = func() *exec.Cmd {
			rank := exec.Command(program, "rank", j.Plan().Dir, "--threads", strconv.Itoa(layout.Threads),
				"--memory", fmt.Sprint(float64(layout.MemoryLimit)/(1<<30)))
			rank.Stderr = os.Stderr
			return rank
		}
	}
	err = folder.Run(ctx, o)
	return err == nil, err
}

// startsRanks is false when all the ranks come from elsewhere.
func (l *launcher) startsRanks(cmd *cobra.Command) bool {
	return l.ranks > 0 || l.expect == 0 && !cmd.Flags().Changed("ranks")
}

// arrange lays the job out on this machine. Ranks from elsewhere say what they
// have only when they join, so until then they are taken to be like these.
func (l *launcher) arrange(cmd *cobra.Command, j job.Job, left int) (coordinator.Layout, error) {
	each, err := gibibytes(l.memory)
	if err != nil {
		return coordinator.Layout{}, err
	}
	place := slurm.Here()
	cores, memory := cmp.Or(place.Threads, runtime.GOMAXPROCS(0)), cmp.Or(place.Memory, host.Memory())
	if l.startsRanks(cmd) && l.expect <= l.ranks {
		return coordinator.ArrangeLocal(j, left, cores, memory, coordinator.Request{Ranks: l.ranks, Team: l.team, Threads: l.threads, Memory: each})
	}
	here := max(1, l.ranks)
	machine := coordinator.Machine{Ranks: max(1, l.expect, l.team), Threads: cmp.Or(l.threads, max(1, cores/here)), Memory: cmp.Or(each, memory/int64(here))}
	if l.dryRun {
		return coordinator.Arrange(j, left, machine, l.team)
	}
	return coordinator.Layout{Ranks: l.ranks, Threads: machine.Threads, MemoryLimit: machine.Memory}, nil
}

func showLayout(cmd *cobra.Command, plan *job.Plan, left int, layout coordinator.Layout) error {
	var l listing
	l.add("output", plan.Dir)
	l.add(plan.Noun, fmt.Sprintf("%d to do, of %d", left, len(plan.Tasks)))
	l.add("ranks", strconv.Itoa(layout.Ranks))
	l.add("team size", strconv.Itoa(layout.Team))
	l.add("threads per rank", strconv.Itoa(layout.Threads))
	l.add("memory per rank", fmt.Sprintf("%s, of %s", host.Size(layout.Memory), host.Size(layout.MemoryLimit)))
	l.add("peak disk space", fmt.Sprintf("%s, of %s", host.Size(layout.Disk), host.Size(layout.DiskLimit)))
	return show(cmd, struct {
		Total int `json:"total"`
		Left  int `json:"left"`
		coordinator.Layout
	}{len(plan.Tasks), left, layout}, l)
}
