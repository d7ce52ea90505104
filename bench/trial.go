package main

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"weft/coordinator"
)

var (
	slurmNodes  = command.Flags().Int("slurm", 0, "strong, weak: submit each run to Slurm, on up to this many `nodes`, with one rank of --threads threads on each")
	sbatchFlags = command.Flags().StringArray("sbatch", nil, "with --slurm: a further `flag` for sbatch, such as --sbatch=--partition=debug")
)

// A trial is one "weft run" on linear fields, at the resolution of the sdss
// preset. Its prior is given, so that its tasks are the samples and all alike.
type trial struct {
	size, samples        int // size is the particles along a side
	ranks, team, threads int
	grpc                 bool // between the ranks of a host too, in place of shared memory
	twebOnly             bool // and not all three classifiers
}

func (t trial) cores() int { return t.ranks * t.threads }

// An outcome is what a trial took. Times are in seconds.
type outcome struct {
	whole                 float64 // of the process; under Slurm, of the coordinator
	tasks                 float64 // from the first sample to the last checkpoint
	compute, exchange, io float64 // the mean over the ranks
	sent                  float64 // bytes, by all the ranks
	peak                  int64   // resident bytes of the largest rank
}

// try runs a trial, here or through Slurm.
func (b *bench) try(t trial) (o outcome, err error) {
	fmt.Fprintf(os.Stderr, "%d samples of %d³ on %d ranks of %d threads, in teams of %d\n", t.samples, t.size, t.ranks, t.threads, t.team)
	if err := b.prepare(t); err != nil {
		return o, err
	}
	layout := []string{"run.toml", "--team", strconv.Itoa(t.team), "--threads", strconv.Itoa(t.threads)}
	args := slices.Concat([]string{"run"}, layout, []string{"--ranks", strconv.Itoa(t.ranks)})
	if *slurmNodes > 0 {
		args = slices.Concat([]string{"submit"}, layout, []string{"--nodes", strconv.Itoa(t.ranks), "--wait", "--", "--exclusive", "--mem=0"}, *sbatchFlags)
	}
	cmd := b.command(b.binary, args...)
	if t.grpc {
		cmd.Env = append(cmd.Env, "WEFT_SHARED_MEMORY=0")
	}
	p, err := b.measure(cmd)
	if err != nil {
		return o, err
	}
	out := filepath.Join(b.scratch, "out")
	s, err := coordinator.ReadStatus(out)
	if err != nil {
		return o, err
	}
	if len(s.Ranks) != t.ranks {
		return o, fmt.Errorf("the run in %s ended with %d ranks, not %d", out, len(s.Ranks), t.ranks)
	}

	o = outcome{whole: p.seconds, tasks: s.TaskSeconds}
	if *slurmNodes > 0 {
		o.whole = s.Updated.Sub(s.Started).Seconds()
	}
	for _, r := range s.Ranks {
		o.compute += r.ComputeSeconds / float64(t.ranks)
		o.exchange += r.ExchangeSeconds / float64(t.ranks)
		o.io += r.IOSeconds / float64(t.ranks)
		o.sent += float64(r.BytesSent)
		o.peak = max(o.peak, r.PeakMemory)
	}
	return o, os.RemoveAll(out)
}

// prepare writes a trial's samples and its settings, run.toml.
func (b *bench) prepare(t trial) error {
	chain := fmt.Sprintf("chain-%d-%d", t.size, t.samples)
	if err := os.Mkdir(filepath.Join(b.scratch, chain), 0o777); err == nil {
		for i := range t.samples {
			if err := b.saveLinearField(filepath.Join(chain, fmt.Sprintf("%d.h5", i)), t.size/2, boxOf(t.size), i); err != nil {
				return err
			}
		}
	}
	settings := fmt.Sprintf(`[box]
size = %.6f
corner = [0.0, 0.0, 0.0]
[simulation]
particles = %d
mesh = %d
steps = %d
[samples]
files = "%s/*.h5"
kind = "linear"
`, boxOf(t.size), t.size, 2*t.size, colaSteps, chain)
	classifiers := "[prior.values]\ntweb = FLAT\ndiva = FLAT\norigami = FLAT\n"
	if t.twebOnly {
		classifiers = "[prior.values]\ntweb = FLAT\n[[classifiers]]\nmethod = 'tweb'\n"
	}
	return b.write("run.toml", settings+strings.ReplaceAll(classifiers, "FLAT", "[0.25, 0.25, 0.25, 0.25]"))
}
