package main

import (
	"cmp"
	"fmt"
	"path/filepath"
	"strconv"
	"strings"

	"weft/internal/host"
)

var (
	overGRPC      = command.Flags().Bool("grpc", false, "strong, weak: make teams exchange over gRPC, as between hosts, and not through shared memory")
	strongSamples = command.Flags().Int("samples", 0, "strong: samples in the ensemble (default: two for each rank of the largest run)")
)

func init() {
	register(suite{
		name:    "strong",
		summary: "strong scaling: one ensemble on more ranks, a larger team or more threads",
		run:     func(b *bench) error { return b.scale("Strong", b.strongTrial, strongMethod) },
	})
	register(suite{
		name:    "weak",
		summary: "weak scaling: more samples for more ranks, and more particles for a larger team or more threads",
		run:     func(b *bench) error { return b.scale("Weak", b.weakTrial, weakMethod) },
	})
}

// An axis is a way to use more cores.
type axis string

const (
	overRanks   axis = "ranks" // each a team of its own
	overTeam    axis = "team"  // ranks in one team
	overThreads axis = "threads"
)

var axes = []axis{overRanks, overTeam, overThreads}

// mostRanks is the size of the largest run: a rank for each core here, or for each node of Slurm's.
func (b *bench) mostRanks() int { return cmp.Or(*slurmNodes, b.threads) }

// steps lists 1, 2, 4 and so on, as far as an axis goes.
func (b *bench) steps(a axis) (steps []int) {
	most := b.mostRanks()
	if a == overThreads {
		most = b.threads
	}
	for n := 1; n < most; n *= 2 {
		steps = append(steps, n)
	}
	return append(steps, most)
}

// layout is the trial of one sample at n steps along an axis.
func (b *bench) layout(a axis, n int) trial {
	t := trial{size: b.size, samples: 1, ranks: n, team: 1, threads: 1, grpc: *overGRPC}
	if *slurmNodes > 0 {
		t.threads = b.threads
	}
	switch a {
	case overTeam:
		t.team = n
	case overThreads:
		t.ranks, t.threads = 1, n
	}
	return t
}

const strongMethod = "The speed-up is that of the whole run, over the first row of its axis."

func (b *bench) strongTrial(a axis, n int) trial {
	t := b.layout(a, n)
	t.samples = cmp.Or(*strongSamples, 2*b.mostRanks())
	return t
}

const weakMethod = "The speed-up is in particles simulated a second by the whole run, over the first row of its axis."

func (b *bench) weakTrial(a axis, n int) trial {
	t := b.layout(a, n)
	if a == overRanks {
		t.samples = n
		return t
	}
	// Sides of 1, 5/4, 3/2, 2, … double the volume about as well as sizes with small factors can.
	for ; n >= 8; n /= 8 {
		t.size *= 2
	}
	t.size = t.size * (4 + min(n/2, 2)) / 4
	return t
}

// A point is one run of a sweep.
type point struct {
	axis axis
	step int
	trial
	outcome
	speedUp float64
}

// throughput is in particles a second.
func (p point) throughput() float64 { return float64(p.samples) * cube(p.size) / p.whole }

func cube(n int) float64 { return float64(n) * float64(n) * float64(n) }

// scale sweeps each axis, and writes the table and the plot.
func (b *bench) scale(kind string, choose func(axis, int) trial, method string) error {
	if b.size%16 != 0 {
		return fmt.Errorf("--size must be a multiple of 16, not %d", b.size)
	}
	var points []point
	measured := map[trial]outcome{} // the axes share their first point
	for _, a := range axes {
		first := len(points)
		for _, n := range b.steps(a) {
			t := choose(a, n)
			if _, done := measured[t]; !done {
				o, err := b.try(t)
				if err != nil {
					return err
				}
				measured[t] = o
			}
			points = append(points, point{axis: a, step: n, trial: t, outcome: measured[t]})
			last := &points[len(points)-1]
			last.speedUp = last.throughput() / points[first].throughput()
		}
	}

	rows := [][]string{{
		"axis", "ranks", "team", "threads", "samples", "particles", "whole (s)", "compute", "exchange", "I/O",
		"sent", "peak of a rank", "speed-up", "efficiency",
	}}
	for _, p := range points {
		rows = append(rows, []string{
			string(p.axis), strconv.Itoa(p.ranks), strconv.Itoa(p.team), strconv.Itoa(p.threads), strconv.Itoa(p.samples),
			fmt.Sprintf("%d³", p.size), figure(p.whole), figure(p.compute), figure(p.exchange), figure(p.io),
			host.Size(int64(p.sent)), host.Size(p.peak), figure(p.speedUp), percent(p.speedUp / float64(p.step)),
		})
	}
	picture := filepath.Join(b.output, strings.ToLower(kind)+".png")
	b.table(kind+" scaling", rows, method+" Compute, exchange (with the wait for other members) and I/O are seconds, the mean "+
		"over the ranks; the rest is start-up, idling, the result and the report.\n\n![]("+filepath.Base(picture)+")")
	b.compareTeamsWithThreads(points)
	return plotScaling(picture, kind+" scaling", points)
}

// compareTeamsWithThreads sets each team beside one rank that has the same cores and the same work.
func (b *bench) compareTeamsWithThreads(points []point) {
	rows := [][]string{{"cores", "time", "memory of a member"}}
	for _, team := range points {
		for _, solo := range points {
			if team.team > 1 && solo.axis == overThreads && team.cores() == solo.cores() {
				rows = append(rows, []string{
					strconv.Itoa(team.cores()), figure(team.whole/solo.whole) + "×", percent(float64(team.peak) / float64(solo.peak)),
				})
			}
		}
	}
	if len(rows) > 1 {
		b.table("A team of one-thread ranks, against one rank with as many threads", rows, "")
	}
}

func percent(fraction float64) string { return fmt.Sprintf("%.0f%%", 100*fraction) }
