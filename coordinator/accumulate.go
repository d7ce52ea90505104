package coordinator

import (
	"context"
	"fmt"
	"math"
	"slices"
	"sync/atomic"
	"time"

	"weft/internal/host"
)

// accumulate forms teams of the idle ranks until every task is in a checkpoint,
// or the run halts. It returns only when no team is left.
func (r *run) accumulate(ctx, stop context.Context) error {
	unhook := context.AfterFunc(stop, func() {
		r.book.stop(ErrStopped)
		r.Log.Info(fmt.Sprintf("stopping once the %s in hand are saved; a second interrupt stops at once", r.plan.Noun))
		r.roster.signal()
	})
	defer unhook()
	if err := r.chooseTeamSize(ctx); err != nil {
		return err
	}
	r.clock.enter(Running)

	var active atomic.Int64
	lastActive := time.Now()
	for {
		// A team settles with the book before it stops counting as active.
		idle := active.Load() == 0
		tally := r.book.count()
		switch {
		case !idle:
			lastActive = time.Now()
		case tally.halt != nil:
			return tally.halt
		case ctx.Err() != nil || tally.queued == 0:
			return ctx.Err()
		case time.Since(lastActive) > ranksPatience*r.Patience:
			return r.tooFewRanks()
		}
		for _, members := range r.nextTeams() {
			task, _, ok := r.book.take()
			if !ok {
				break
			}
			for _, m := range members {
				m.busy.Store(true)
			}
			active.Add(1)
			go func() {
				defer r.roster.signal()
				defer active.Add(-1)
				r.lead(ctx, members, task)
			}()
		}
		_ = r.roster.wait(context.WithoutCancel(ctx)) // after an abort, the teams end by themselves
	}
}

func (r *run) tooFewRanks() error {
	members, _ := r.roster.all()
	return fmt.Errorf("gave up after %v with too few ranks to go on (%d); the same command resumes", ranksPatience*r.Patience, len(members))
}

// chooseTeamSize waits for the expected ranks, or until no more seem to come,
// and fits the teams to their memory.
func (r *run) chooseTeamSize(ctx context.Context) error {
	for r.teamSize.Load() == 0 {
		members, settled := r.roster.all()
		tally := r.book.count()
		switch {
		case tally.halt != nil:
			return tally.halt
		case len(members) == 0 && settled > ranksPatience*r.Patience:
			return r.tooFewRanks()
		case len(members) >= max(1, r.Expect) || len(members) > 0 && settled > r.Patience:
			machine := Machine{Ranks: len(members), Threads: 1, Memory: math.MaxInt64}
			for m, memory := range r.roster.memory() {
				machine.Threads, machine.Memory = max(machine.Threads, int(m.Threads)), min(machine.Memory, memory)
			}
			layout, err := Arrange(r.job, tally.queued, machine, min(r.Team, len(members)))
			if err == nil {
				r.teamSize.Store(int64(layout.Team))
				r.Log.Info("started", "ranks", len(members), "team", layout.Team, "threads", machine.Threads,
					"memory", host.Size(layout.Memory), "left", tally.queued, "total", len(r.plan.Tasks))
				return nil
			}
			if len(members) >= r.Expect || settled > ranksPatience*r.Patience {
				return err
			}
		}
		if err := r.roster.wait(ctx); err != nil {
			return err
		}
	}
	return nil
}

// nextTeams groups the idle ranks into teams that fit in their memory.
func (r *run) nextTeams() (teams [][]*member) {
	members, settled := r.roster.all()
	releasing := slices.ContainsFunc(members, func(m *member) bool { return m.releasing.Load() })
	idle := r.roster.idle()
	if len(idle) == 0 || r.book.count().queued == 0 {
		return nil
	}
	memory := r.roster.memory()
	tooSmall := func(size int) func(*member) bool {
		return func(m *member) bool { return need(r.job, size, int(m.Threads)) > memory[m] }
	}

	// Ranks that joined late may outnumber those that the team size was chosen from.
	size := max(int(r.teamSize.Load()), min(r.Team, len(members), r.plan.MaxTeam))
	able := slices.DeleteFunc(slices.Clone(idle), tooSmall(size))
	for ; len(able) >= size; able = able[size:] {
		teams = append(teams, able[:size])
	}

	// Those left over form a smaller team, unless others are about to join
	// them: from a dissolved team, or in place of a rank that has just died.
	waiting := len(teams) > 0 || settled < r.Patience/10 || releasing
	if !waiting && len(able) > 0 && !slices.ContainsFunc(able, tooSmall(len(able))) {
		teams = append(teams, able)
	}
	return teams
}
