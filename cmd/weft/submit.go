package main

import (
	"errors"
	"fmt"
	"math"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"weft/coordinator"
	"weft/internal/config"
	"weft/internal/host"
	"weft/internal/job"
	"weft/internal/pipeline"
	"weft/slurm"
)

// A submitter holds the flags of "weft submit".
type submitter struct {
	job                    slurm.Job
	team                   int
	limit, warning, memory string
	card                   string
	patience               time.Duration
	dryRun, wait           bool
}

func init() {
	var s submitter
	cmd := &cobra.Command{
		Use:   "submit SETTINGS.toml --nodes N [flags] [-- sbatch flags]",
		Short: "Queue a run on a Slurm cluster",
		Long: `Submit checks the settings and their inputs, writes a batch script to slurm/ in
the output folder, and queues it. Ahead of the time limit, and on pre-emption,
the job checkpoints and requeues itself until the run is finished. scancel stops
it for good, and submitting again resumes it.

A survey's settings run as "weft survey scan" if they have a [[scan]] table, and
otherwise as "weft survey bayes".`,
		Example: `  weft submit run.toml --nodes 32 --time 12h
  weft submit run.toml --nodes 8 --ranks-per-node 8 --threads 16 --dry-run
  weft submit run.toml --nodes 4 --team 2 --wait -- --qos=debug`,
		Args: func(cmd *cobra.Command, args []string) error {
			if dash := cmd.ArgsLenAtDash(); dash >= 0 {
				args = args[:dash]
			}
			return cobra.ExactArgs(1)(cmd, args)
		},
		RunE: s.submit,
	}
	f := cmd.Flags()
	f.IntVar(&s.job.Nodes, "nodes", 0, "nodes to ask for")
	f.IntVar(&s.job.RanksPerNode, "ranks-per-node", 1, "ranks on each node")
	f.IntVar(&s.job.Threads, "threads", 0, "threads of each rank (default: take whole nodes, and share out their CPUs)")
	f.IntVar(&s.team, "team", 0, "ranks that share one task (default: the fewest that fit in memory)")
	f.StringVar(&s.memory, "mem", "", "memory of each node, a `size` such as 200G (default: all of a whole node, else the site's)")
	f.StringVar(&s.limit, "time", "", "time `limit`, such as 12h or 12:00:00 (default: the partition's)")
	f.StringVar(&s.warning, "warning", "", "`time` before the limit at which to checkpoint and requeue (default: 10m, or a quarter of the limit)")
	f.StringVar(&s.job.Partition, "partition", "", "Slurm partition")
	f.StringVar(&s.job.Account, "account", "", "Slurm account to charge")
	f.StringVar(&s.card, "interface", "", "network interface for the ranks, such as ib0")
	f.DurationVar(&s.patience, "patience", 0, "how long a silent rank or coordinator is waited for (default: as weft run)")
	f.BoolVar(&s.dryRun, "dry-run", false, "check the inputs and print the batch script, but queue nothing")
	f.BoolVar(&s.wait, "wait", false, "return only when the job has ended, with an error if the run is unfinished")
	_ = cmd.MarkFlagRequired("nodes") // the flag exists
	root.AddCommand(cmd)
}

func (s *submitter) submit(cmd *cobra.Command, args []string) error {
	settings, err := filepath.Abs(args[0])
	if err != nil {
		return err
	}
	if err := s.parseFlags(); err != nil {
		return err
	}
	work, command, err := loadJob(cmd, settings)
	if err != nil {
		return err
	}
	if s.job.Weft, err = self(); err != nil {
		return err
	}
	s.job.Name = "weft-" + strings.TrimSuffix(filepath.Base(settings), filepath.Ext(settings))
	s.job.Dir, s.job.Extra = work.Plan().Dir, args[1:]
	s.job.Coordinator = slices.Concat(command, s.coordinatorFlags())
	if s.card != "" {
		s.job.Rank = []string{"--interface", s.card}
	}
	script, err := s.job.Script()
	if err != nil {
		return err
	}
	if err := s.check(cmd, work); err != nil {
		return err
	}

	if s.dryRun {
		return show(cmd, map[string]string{"script": script}, listing{Title: strings.TrimSuffix(script, "\n")})
	}
	return s.job.Submit(cmd.Context(), s.wait, func(id string) error {
		var l listing
		l.add("job", id)
		l.add("script", s.job.ScriptPath())
		l.add("log", s.job.LogPath())
		l.add("output", s.job.Dir)
		return show(cmd, map[string]string{"job": id, "script": s.job.ScriptPath(), "log": s.job.LogPath(), "output": s.job.Dir}, l)
	})
}

func (s *submitter) parseFlags() (err error) {
	if s.team < 0 || s.patience != 0 && s.patience < time.Second {
		return errors.New("--patience must be at least 1s, and --team cannot be negative")
	}
	if s.limit != "" {
		if s.job.Time, err = slurm.ParseTime(s.limit); err != nil {
			return fmt.Errorf("--time: %w", err)
		}
	}
	if s.warning != "" {
		if s.job.Warning, err = slurm.ParseTime(s.warning); err != nil {
			return fmt.Errorf("--warning: %w", err)
		}
	}
	if s.memory != "" {
		if s.job.Memory, err = slurm.ParseMemory(s.memory); err != nil {
			return fmt.Errorf("--mem: %w", err)
		}
	}
	return nil
}

// loadJob opens the job that a settings file describes, and names the command that coordinates it.
func loadJob(cmd *cobra.Command, settings string) (work job.Job, command []string, err error) {
	if config.IsSurvey(settings) {
		return submittedSurvey(settings)
	}
	work, err = pipeline.LoadWeb(cmd.Context(), settings, version)
	return work, []string{"run", settings}, err
}

func (s *submitter) coordinatorFlags() (flags []string) {
	if s.team > 0 {
		flags = append(flags, "--team", strconv.Itoa(s.team))
	}
	if s.card != "" {
		flags = append(flags, "--interface", s.card)
	}
	if s.patience > 0 {
		flags = append(flags, "--patience", s.patience.String())
	}
	return flags
}

// check refuses now what the job would refuse after its wait in the queue.
// Without --mem the nodes' memory is not known until then.
func (s *submitter) check(cmd *cobra.Command, work job.Job) error {
	folder, err := coordinator.Check(cmd.Context(), work)
	if err != nil {
		return err
	}
	machine := coordinator.Machine{Ranks: s.job.Nodes * s.job.RanksPerNode, Threads: max(1, s.job.Threads), Memory: math.MaxInt64}
	if s.job.Memory > 0 {
		machine.Memory = s.job.Memory / int64(s.job.RanksPerNode)
	}
	layout, err := coordinator.Arrange(work, folder.Left, machine, s.team)
	if err == nil {
		fmt.Fprintf(cmd.ErrOrStderr(), "To do: %d %s. Ranks: %d, in teams of %d. Memory per rank: %s. Peak disk space: %s.\n",
			folder.Left, work.Plan().Noun, machine.Ranks, layout.Team, host.Size(layout.Memory), host.Size(layout.Disk))
	}
	return err
}
