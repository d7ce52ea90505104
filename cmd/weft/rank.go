package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"runtime"
	"time"

	"github.com/spf13/cobra"

	"weft/internal/host"
	"weft/internal/pipeline"
	"weft/rank"
	"weft/slurm"
)

func init() {
	o := rank.Options{Open: pipeline.Open}
	var memory float64
	cmd := &cobra.Command{
		Use:   "rank DIR",
		Short: "Join a run as a worker",
		Long: `Rank joins the run whose output folder is DIR, at its start or in progress, and
exits when the run ends. The run must listen where this host can reach it: see
--expect and --interface of "weft run". Under srun or mpirun, a rank takes its
threads and memory from the launcher.

A signal to a whole job must not cost the work in hand, so a rank ignores
SIGUSR1, and after a SIGINT or SIGTERM it goes on until its coordinator stops
it. A second one ends it at once.`,
		Example: "  weft rank out\n  srun weft rank out --interface ib0",
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			if o.Threads < 0 || o.Threads > maxLocal {
				return fmt.Errorf("--threads must be from 1 to %d", maxLocal)
			}
			if o.Memory, err = gibibytes(memory); err != nil {
				return err
			}
			place := slurm.Here()
			o.Dir, o.Version, o.Host = args[0], version, cmp.Or(place.Node, host.Name())
			o.Threads, o.Memory = cmp.Or(o.Threads, place.Threads, runtime.GOMAXPROCS(0)), cmp.Or(o.Memory, place.Memory)
			o.Log = slog.New(slog.NewTextHandler(os.Stderr, nil))
			o.GiveUp = cmd.Context().Done()

			// One more than the busy threads, so that pulses and gossip need not queue behind them.
			runtime.GOMAXPROCS(o.Threads + 1)
			err = rank.Run(context.WithoutCancel(cmd.Context()), o)
			if errors.Is(err, rank.ErrAdrift) {
				return retryError{err}
			}
			return err
		},
	}
	f := cmd.Flags()
	f.IntVar(&o.Threads, "threads", 0, "threads (default: the launcher's number, or every core)")
	f.Float64Var(&memory, "memory", 0, "`GiB` that this rank may use (default: the launcher's limit, or a share of what is free)")
	f.StringVar(&o.Interface, "interface", "", "network interface to listen on, such as ib0 (default: the one that leads to the coordinator)")
	f.DurationVar(&o.Wait, "wait", 5*time.Minute, "how long to wait for the run to start")
	root.AddCommand(cmd)
}
