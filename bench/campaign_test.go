package main

import (
	"slices"
	"testing"
)

func TestSplitTrafficInvertsTheModel(t *testing.T) {
	c := costs{transposed: 8000, halo: 300}
	if transposed, halo := splitTraffic(2*c.sent(2), 4*c.sent(4)); transposed != c.transposed || halo != c.halo {
		t.Errorf("got %v and %v, want %+v", transposed, halo, c)
	}
}

func TestForecastByHand(t *testing.T) {
	c := campaign{
		costs: costs{coreSeconds: 320, transposed: 8e9, halo: 5e8, linkRate: 2e9},
		tasks: 100, models: 3, counts: 5e9, checkpoint: 100,
	}
	// 64 ranks of 16 cores make 32 teams of 2, which need 4 rounds of 3
	// simulations. Each takes 10 s, and sends 2.5 GB at an eighth of 10 GB/s.
	// 144 s hold 2 checkpoints, so 32·3 + 2 sets of 5 GB move at 50 GB/s.
	if got, want := c.forecast(8, 2), (forecast{2, 32, 120, 24, 9.8}); got != want {
		t.Errorf("got %+v, want %+v", got, want)
	}
}

func TestWeakScalingKeepsTheLoad(t *testing.T) {
	b := &bench{size: 256, threads: 16}
	var sizes []int
	for _, n := range b.steps(overTeam) {
		sizes = append(sizes, b.weakTrial(overTeam, n).size)
	}
	if want := []int{256, 320, 384, 512, 640}; !slices.Equal(sizes, want) {
		t.Errorf("got sides %v, want %v", sizes, want)
	}
}
