package coordinator

import (
	"testing"

	"weft/internal/job/jobtest"
)

const gib = 1 << 30

// campaign needs 10 GiB between the members of a team, of which 4 are counts.
var campaign = jobtest.Toy{Planes: 256, Width: 4 << 20, Heavy: 6 * gib}

func TestTeamSize(t *testing.T) {
	for _, c := range []struct {
		why               string
		left, ranks       int
		memory, diskSpace int64
		want              int
	}{
		{"it fits", 1000, 16, 11 * gib, 1000 * gib, 1},
		{"memory", 1000, 16, 4 * gib, 1000 * gib, 3},
		{"disk space", 1000, 16, 11 * gib, 40 * gib, 4},
		{"idle ranks", 2, 8, 11 * gib, 1000 * gib, 3},
		{"few tasks for each checkpoint", 1000, 1000, 11 * gib, 10000 * gib, 4},
	} {
		l, err := sizer{campaign, c.left, c.diskSpace}.arrange(Machine{c.ranks, 1, c.memory}, 0)
		if err != nil || l.Team != c.want {
			t.Errorf("%s: got %+v, %v; want teams of %d", c.why, l, err, c.want)
		}
	}
}

func TestRefusalSaysWhatWouldFit(t *testing.T) {
	for _, c := range []struct {
		ranks, team       int
		memory, diskSpace int64
		want              string
	}{
		{4, 1, 4 * gib, 100 * gib, "in teams of 1 each rank needs 10.0 GiB of memory and has 4.0 GiB; --team 3 would fit"},
		{2, 0, 3 * gib, 100 * gib, "--team 4 would fit, on 4 ranks with 3.0 GiB each"},
		{4, 1, 11 * gib, 20 * gib, "needs 32.0 GiB of disk space"},
		{4, 0, 11 * gib, gib, "no team size would fit"},
		{2, 3, 11 * gib, 100 * gib, "--team 3 needs at least 3 ranks"},
		{16, 9, 11 * gib, 100 * gib, "cannot be split over more than 8"},
	} {
		_, err := sizer{campaign, 100, c.diskSpace}.arrange(Machine{c.ranks, 1, c.memory}, c.team)
		wantError(t, err, c.want)
	}
}

func TestLocalRanksGiveWayToThreads(t *testing.T) {
	toy := jobtest.Toy{Dir: t.TempDir(), Planes: 8, Width: 8, Heavy: 10 * gib}
	for _, c := range []struct {
		left   int
		memory int64
		ask    Request
		want   [3]int // ranks, team, threads
	}{
		{100, 100 * gib, Request{}, [3]int{8, 1, 1}},
		{100, 24 * gib, Request{}, [3]int{2, 1, 4}},
		{1, 100 * gib, Request{}, [3]int{1, 1, 8}},
		{100, 100 * gib, Request{Threads: 4}, [3]int{2, 1, 4}},
		{100, 24 * gib, Request{Team: 2}, [3]int{4, 2, 2}},
		{100, 16 * gib, Request{Ranks: 2}, [3]int{2, 2, 4}},
	} {
		l, err := ArrangeLocal(toy, c.left, 8, c.memory, c.ask)
		if got := [3]int{l.Ranks, l.Team, l.Threads}; err != nil || got != c.want {
			t.Errorf("%+v: got %v, %v", c, got, err)
		}
	}
}
