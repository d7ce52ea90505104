package main

import (
	"errors"
	"fmt"
	"math"
	"path/filepath"
	"strconv"

	"weft/internal/config"
	"weft/internal/host"
	"weft/internal/job"
	"weft/internal/pipeline"
)

// The cluster that the campaign is modelled on.
var (
	nodeCores   = command.Flags().Int("node-cores", 128, "campaign: cores of a node")
	nodeRanks   = command.Flags().Int("node-ranks", 8, "campaign: ranks on a node")
	nodeMemory  = command.Flags().Float64("node-memory", 256, "campaign: `GiB` of a node")
	networkRate = command.Flags().Float64("network", 10, "campaign: `GB/s` that a node can send")
	storageRate = command.Flags().Float64("storage", 50, "campaign: `GB/s` of the file system")
)

func init() {
	register(suite{
		name:    "campaign",
		summary: "a model of the whole sdss campaign on 8 to 512 nodes, from times and bytes measured here",
		run:     modelCampaign,
	})
}

// costs are those of one simulation with its classification.
type costs struct {
	coreSeconds float64
	transposed  float64 // bytes of the FFTs' transposes, of which a team of K sends (K−1)/K
	halo        float64 // bytes of ghost planes that each member sends
	linkRate    float64 // bytes a second that a rank exchanges over gRPC
}

// sent is the bytes that one member of a team sends.
func (c costs) sent(team int) float64 {
	if team == 1 {
		return 0
	}
	k := float64(team)
	return c.transposed*(k-1)/(k*k) + c.halo
}

// splitTraffic solves team·sent(team) for the two kinds of bytes, from what teams of 2 and of 4 sent in all.
func splitTraffic(two, four float64) (transposed, halo float64) {
	halo = four - 1.5*two
	return 2*two - 4*halo, halo
}

// enlarged gives the costs of a lattice of side to in place of from, at the
// same resolution. Time grows as an FFT's does, and ghost planes by their area.
func (c costs) enlarged(from, to int) costs {
	ratio := float64(to) / float64(from)
	c.coreSeconds *= cube(to) / cube(from) * math.Log(2*float64(to)) / math.Log(2*float64(from))
	c.transposed *= cube(to) / cube(from)
	c.halo *= ratio * ratio
	return c
}

// A campaign is the work to be modelled.
type campaign struct {
	costs
	tasks, models int
	counts        float64 // bytes of a team's checkpoint
	checkpoint    float64 // seconds between checkpoints
}

// A forecast is the model's answer for one count of nodes. Times are in seconds.
type forecast struct {
	team, teams             int
	compute, exchange, disk float64
}

func (f forecast) total() float64 { return f.compute + f.exchange + f.disk }

// forecast models the campaign in teams of one size. The teams work in step, so
// the last round costs a whole one; each writes its counts at every checkpoint,
// and at the end all are read back and merged into one.
func (c campaign) forecast(nodes, team int) forecast {
	f := forecast{team: team, teams: min(nodes**nodeRanks/team, c.tasks)}
	simulations := math.Ceil(float64(c.tasks)/float64(f.teams)) * float64(c.models)
	f.compute = simulations * c.coreSeconds / float64(team**nodeCores / *nodeRanks)
	f.exchange = simulations * c.sent(team) / min(c.linkRate, *networkRate*1e9/float64(*nodeRanks))
	checkpoints := math.Ceil((f.compute + f.exchange) / c.checkpoint)
	f.disk = (float64(f.teams)*(checkpoints+1) + 2) * c.counts / (*storageRate * 1e9)
	return f
}

// quickest tries the team sizes that are powers of two and fit in memory.
func (c campaign) quickest(nodes int, j job.Job) (best forecast, err error) {
	for team := 1; team <= min(j.Plan().MaxTeam, nodes**nodeRanks); team *= 2 {
		need := j.Memory(team, *nodeCores / *nodeRanks) + j.Plan().CountBytes(team)
		if float64(need)*float64(*nodeRanks) > *nodeMemory*(1<<30) {
			continue
		}
		if f := c.forecast(nodes, team); best.team == 0 || f.total() < best.total() {
			best = f
		}
	}
	if best.team == 0 {
		return best, fmt.Errorf("no team fits on %d nodes of %g GiB", nodes, *nodeMemory)
	}
	return best, nil
}

// measureCosts runs one sample on one rank, and in teams of 2 and of 4. The last
// is only for its bytes, so it does not need four cores.
func (b *bench) measureCosts() (costs, error) {
	var outcomes []outcome
	for _, team := range []int{1, 2, 4} {
		o, err := b.try(trial{size: b.size, samples: 1, ranks: team, team: team, threads: max(1, b.threads/team), grpc: true})
		if err != nil {
			return costs{}, err
		}
		outcomes = append(outcomes, o)
	}
	solo, two, four := outcomes[0], outcomes[1], outcomes[2]
	c := costs{coreSeconds: solo.compute * float64(b.threads), linkRate: two.sent / 2 / two.exchange}
	c.transposed, c.halo = splitTraffic(two.sent, four.sent)
	if c.transposed <= 0 || c.halo <= 0 {
		return c, fmt.Errorf("at --size %d padding swamps the bytes that a team sends: use a larger size", b.size)
	}
	return c, nil
}

func modelCampaign(b *bench) error {
	if *nodeRanks < 1 || *nodeCores < *nodeRanks || !(*networkRate > 0 && *storageRate > 0) {
		return errors.New("a node needs a rank, a rank needs a core, and the rates must be positive")
	}
	settings := config.SDSS()
	if err := b.write("sdss.toml", config.Format(settings)); err != nil {
		return err
	}
	web, err := pipeline.LoadWeb(b.ctx, filepath.Join(b.scratch, "sdss.toml"), "")
	if err != nil {
		return err
	}
	measured, err := b.measureCosts()
	if err != nil {
		return err
	}
	plan, size := web.Plan(), *web.Settings.Simulation.Particles
	c := campaign{
		costs: measured.enlarged(b.size, size), tasks: len(plan.Tasks), models: len(settings.Models),
		counts: float64(plan.CountBytes(1)), checkpoint: plan.Checkpoint.Seconds(),
	}

	rows := [][]string{{"", "core-seconds", "transposes", "ghost planes of a member", "exchange rate of a rank"}}
	for i, costs := range []costs{measured, c.costs} {
		rows = append(rows, []string{
			[]string{fmt.Sprintf("measured, %d³", b.size), fmt.Sprintf("scaled to %d³", size)}[i], figure(costs.coreSeconds),
			host.Size(int64(costs.transposed)), host.Size(int64(costs.halo)), figure(costs.linkRate/1e9) + " GB/s",
		})
	}
	b.table("One simulation with its classification", rows, "")

	rows = [][]string{{"nodes", "team", "teams", "minutes", "compute", "exchange", "checkpoints", "node-hours", "peak disk space"}}
	for nodes := 8; nodes <= 512; nodes *= 2 {
		f, err := c.quickest(nodes, web)
		if err != nil {
			return err
		}
		total := f.total()
		rows = append(rows, []string{
			strconv.Itoa(nodes), strconv.Itoa(f.team), strconv.Itoa(f.teams), figure(total / 60),
			percent(f.compute / total), percent(f.exchange / total), percent(f.disk / total),
			figure(total / 3600 * float64(nodes)), host.Size(2 * int64(f.teams) * plan.CountBytes(1)),
		})
	}
	b.table("A model, not a measurement: the sdss campaign", rows, fmt.Sprintf(
		"%d tasks under %d models, on nodes of %d cores, %g GiB and %g GB/s with %d ranks each, and a file system of %g GB/s. "+
			"The model takes each core to be as fast as one here, which flatters a node whose cores share their memory bandwidth. "+
			"It leaves out the queue, start-up, latency, encryption and the report.",
		c.tasks, c.models, *nodeCores, *nodeMemory, *networkRate, *nodeRanks, *storageRate))
	return nil
}
