package coordinator

import (
	"cmp"
	"fmt"
	"io/fs"
	"path/filepath"

	"weft/hdf5io"
	"weft/internal/host"
	"weft/internal/job"
)

// A Machine is what a run has to work with.
type Machine struct {
	Ranks   int
	Threads int   // of a rank
	Memory  int64 // bytes that a rank may use
}

// A Layout is how a job sits on a machine.
type Layout struct {
	Ranks       int   `json:"ranks"`
	Threads     int   `json:"threads"`
	Team        int   `json:"team"`
	Memory      int64 `json:"memory_per_rank"` // bytes needed
	MemoryLimit int64 `json:"memory_limit"`
	Disk        int64 `json:"peak_disk"` // bytes needed
	DiskLimit   int64 `json:"disk_limit"`
}

// processBytes is a rank's memory apart from its job: code, libraries and network buffers.
const processBytes = 40 << 20

// need is the bytes that a member of a team needs.
func need(j job.Job, team, threads int) int64 {
	return j.Memory(team, threads) + j.Plan().CountBytes(team) + processBytes + int64(team-1)*linkBytes
}

// linkBytes is the memory of a link to another member.
const linkBytes = 4 << 20

// sizer lays a job out in different ways.
type sizer struct {
	job      job.Job
	left     int   // tasks
	freeDisk int64 // with the run's own checkpoints, which are replaced as it goes
}

func newSizer(j job.Job, left int) (sizer, error) {
	free, err := host.FreeDisk(j.Plan().Dir)
	_ = filepath.WalkDir(filepath.Join(j.Plan().Dir, hdf5io.CheckpointDir), func(_ string, d fs.DirEntry, err error) error {
		if err != nil {
			return err // a new run has none
		}
		if info, err := d.Info(); err == nil {
			free += info.Size()
		}
		return nil
	})
	return sizer{j, left, free}, err
}

func (s sizer) layout(m Machine, team int) Layout {
	// Each team may be writing a checkpoint beside its last one. The result is
	// written once they have all been merged.
	plan := s.job.Plan()
	teams, checkpoint := int64(min((m.Ranks+team-1)/team, s.left)), plan.CountBytes(1)
	return Layout{
		Ranks: m.Ranks, Threads: m.Threads, Team: team,
		Memory: need(s.job, team, m.Threads), MemoryLimit: m.Memory,
		Disk: max(2*teams*checkpoint, checkpoint+plan.ResultBytes), DiskLimit: s.freeDisk,
	}
}

func (l Layout) fits() bool { return l.Memory <= l.MemoryLimit && l.Disk <= l.DiskLimit }

// crowded reports whether there are so many teams that some would have no task,
// or that each would write a large checkpoint for only a few.
func (s sizer) crowded(teams int) bool {
	const fewTeams, fewTasks, large = 8, 4, 256 << 20
	return teams > max(1, s.left) || teams > fewTeams && s.left < fewTasks*teams && s.job.Plan().CountBytes(1) >= large
}

// Arrange lays out the tasks that are left of a job in teams of the given size.
// For a size of 0 it takes the smallest that fits, since teams that work side
// by side exchange nothing, or a larger one if those would be crowded. If the
// job does not fit, the error says what would.
func Arrange(j job.Job, left int, m Machine, team int) (Layout, error) {
	s, err := newSizer(j, left)
	if err != nil {
		return Layout{}, err
	}
	return s.arrange(m, team)
}

func (s sizer) arrange(m Machine, team int) (Layout, error) {
	maxTeam := max(1, s.job.Plan().MaxTeam)
	switch {
	case team > maxTeam:
		return Layout{}, fmt.Errorf("--team %d is too large: this job cannot be split over more than %d", team, maxTeam)
	case team > m.Ranks:
		return Layout{}, fmt.Errorf("--team %d needs at least %d ranks, not %d", team, team, m.Ranks)
	case team > 0:
		return s.verify(m, team)
	}
	var best Layout
	for team := 1; team <= min(maxTeam, m.Ranks); team++ {
		if l := s.layout(m, team); l.fits() {
			if best = l; !s.crowded(m.Ranks / team) {
				break
			}
		}
	}
	if best.Team == 0 {
		return s.verify(m, min(maxTeam, m.Ranks))
	}
	return best, nil
}

// verify returns a layout, and why it does not fit if it does not.
func (s sizer) verify(m Machine, team int) (Layout, error) {
	l := s.layout(m, team)
	if l.fits() {
		return l, nil
	}
	problem := fmt.Sprintf("in teams of %d each rank needs %s of memory and has %s", team, host.Size(l.Memory), host.Size(l.MemoryLimit))
	if l.Memory <= l.MemoryLimit {
		problem = fmt.Sprintf("in teams of %d the run needs %s of disk space in %s and has %s", team, host.Size(l.Disk), s.job.Plan().Dir, host.Size(l.DiskLimit))
	}
	for team := 1; team <= s.job.Plan().MaxTeam; team++ {
		more := Machine{Ranks: max(m.Ranks, team), Threads: m.Threads, Memory: m.Memory}
		switch {
		case !s.layout(more, team).fits():
		case team <= m.Ranks:
			return l, fmt.Errorf("%s; --team %d would fit", problem, team)
		default:
			return l, fmt.Errorf("%s; --team %d would fit, on %d ranks with %s each", problem, team, team, host.Size(m.Memory))
		}
	}
	return l, fmt.Errorf("%s; no team size would fit", problem)
}

// A Request is what a user has asked of one machine. A zero is left to choose.
type Request struct {
	Ranks, Team, Threads int
	Memory               int64 // bytes for each rank
}

// ArrangeLocal is Arrange for ranks that share one machine's cores and bytes of
// memory. It prefers as many ranks as fit, each a team of its own, with the
// other cores as their threads: threads share a task at less cost than ranks do.
func ArrangeLocal(j job.Job, left, cores int, memory int64, want Request) (Layout, error) {
	s, err := newSizer(j, left)
	if err != nil {
		return Layout{}, err
	}
	machine := func(ranks int) Machine {
		return Machine{Ranks: ranks, Threads: cmp.Or(want.Threads, max(1, cores/ranks)), Memory: cmp.Or(want.Memory, memory/int64(ranks))}
	}
	if want.Ranks > 0 {
		return s.arrange(machine(want.Ranks), want.Team)
	}
	team := max(1, want.Team)
	teams := max(1, cores/max(1, want.Threads)/team)
	for teams > 1 && (s.crowded(teams) || !s.layout(machine(teams*team), team).fits()) {
		teams--
	}
	return s.arrange(machine(teams*team), team)
}
