package coordinator

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"weft/internal/job"
	"weft/internal/lease"
)

const (
	ledgerFile    = "ledger.json"
	formatVersion = 1
)

// The ledger says what a run folder holds. Each finished task is in exactly one of its checkpoints.
type ledger struct {
	FormatVersion int                  `json:"format_version"`
	Noun          string               `json:"noun"`
	Tasks         int                  `json:"tasks"`
	Settings      map[string]string    `json:"settings"`
	Files         map[string]job.Stamp `json:"files"`
	Platforms     []string             `json:"platforms"` // of the ranks that did the work
	Checkpoints   []*entry             `json:"checkpoints"`
}

// An entry is a checkpoint in the ledger.
type entry struct {
	Name   string `json:"name"`
	Shards int    `json:"shards"`
	// Tasks has the ID of each task in the checkpoint, with the stamps of its files.
	Tasks map[string][]job.Stamp `json:"tasks"`
}

func (l *ledger) saved() (tasks int) {
	for _, e := range l.Checkpoints {
		tasks += len(e.Tasks)
	}
	return tasks
}

// readJSON reads one of a run folder's own files.
func readJSON[T any](dir, name string) (*T, error) {
	path := filepath.Join(dir, name)
	text, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	var head struct {
		FormatVersion int `json:"format_version"`
	}
	value := new(T)
	if err = json.Unmarshal(text, &head); head.FormatVersion > formatVersion {
		return nil, fmt.Errorf("%s has format version %d, from a newer Weft; this one reads version %d", path, head.FormatVersion, formatVersion)
	}
	if err != nil || head.FormatVersion != formatVersion || json.Unmarshal(text, value) != nil {
		return nil, fmt.Errorf("%s is damaged, or is not Weft's", path)
	}
	return value, nil
}

// A Folder is a job that has been found to agree with its run folder.
type Folder struct {
	Left int // tasks that are still to do

	job    job.Job
	ledger *ledger
}

// Check returns an error if a job cannot run in its folder now. It writes nothing.
func Check(ctx context.Context, j job.Job) (Folder, error) {
	plan := j.Plan()
	l, err := openLedger(ctx, plan, nil)
	if err != nil {
		return Folder{}, err
	}
	return Folder{len(plan.Tasks) - l.saved(), j, l}, lease.Vacant(ctx, plan.Dir)
}

// openLedger returns the ledger with which a plan goes on in its folder, or says
// why it cannot. The stamps of an earlier result, if any, save reading files again.
func openLedger(ctx context.Context, plan *job.Plan, earlier *ledger) (*ledger, error) {
	stored, err := readJSON[ledger](plan.Dir, ledgerFile)
	if errors.Is(err, fs.ErrNotExist) {
		stored, err = new(ledger), checkUnused(plan.Dir, append(slices.Clip(plan.Outputs), statusFile))
	}
	if err != nil {
		return nil, err
	}
	l := &ledger{FormatVersion: formatVersion, Noun: plan.Noun, Tasks: len(plan.Tasks), Settings: plan.Settings, Files: map[string]job.Stamp{}}
	s := stamper{ctx, map[string]job.Stamp{}}
	s.remember(plan, stored)
	s.remember(plan, earlier)
	for name, path := range plan.Files {
		if l.Files[name], err = s.stamp(path); err != nil {
			return nil, err
		}
	}
	if len(stored.Checkpoints) == 0 && (stored.FormatVersion == 0 || checkUnused(plan.Dir, plan.Outputs) == nil) {
		return l, nil // there is no work to mix with, so the settings may change
	}

	l.Platforms, l.Checkpoints = stored.Platforms, stored.Checkpoints
	changes, err := l.verifyTasks(plan, s)
	if err != nil {
		return nil, err
	}
	if others := append(settingChanges(stored.Settings, l.Settings), fileChanges(stored.Files, l.Files, plan.Files)...); len(others) > 0 {
		changes = others // the tasks are likely to differ as a consequence
	}
	if len(changes) == 0 {
		return l, nil
	}
	if shown := 4; len(changes) > shown+1 {
		changes = append(changes[:shown], fmt.Sprintf("and %d more", len(changes)-shown))
	}
	return nil, fmt.Errorf("%s holds a run with other settings or inputs (%s): restore them, or choose another output folder",
		plan.Dir, strings.Join(changes, "; "))
}

// checkUnused refuses a folder in which a new run would overwrite something.
func checkUnused(dir string, names []string) error {
	for _, name := range names {
		if _, err := os.Lstat(filepath.Join(dir, name)); err == nil {
			return fmt.Errorf("%s already has a %s, and no %s to say where it came from: choose another output folder", dir, name, ledgerFile)
		}
	}
	return nil
}

// keys returns those of two maps, in order.
func keys[V any](a, b map[string]V) []string {
	all := slices.AppendSeq(slices.Collect(maps.Keys(a)), maps.Keys(b))
	slices.Sort(all)
	return slices.Compact(all)
}

func settingChanges(was, is map[string]string) (changes []string) {
	show := func(settings map[string]string, name string) string {
		value, set := settings[name]
		if !set {
			return "unset"
		} else if value == "" {
			return strconv.Quote(value)
		}
		return value
	}
	for _, name := range keys(was, is) {
		if before, now := show(was, name), show(is, name); before != now {
			changes = append(changes, fmt.Sprintf("%s was %s and is now %s", name, before, now))
		}
	}
	return changes
}

func fileChanges(was, is map[string]job.Stamp, paths map[string]string) (changes []string) {
	for _, name := range keys(was, is) {
		before, had := was[name]
		now, has := is[name]
		switch {
		case !had:
			changes = append(changes, name+" was not given")
		case !has:
			changes = append(changes, name+" is no longer given")
		case !before.Same(now):
			changes = append(changes, fmt.Sprintf("%s, the file %s, has changed", name, paths[name]))
		}
	}
	return changes
}

// verifyTasks lists the finished tasks that the plan lacks or whose files have
// changed, and renews the stamps of the others.
func (l *ledger) verifyTasks(plan *job.Plan, s stamper) (changes []string, err error) {
	files := make(map[string][]string, len(plan.Tasks))
	for _, task := range plan.Tasks {
		files[task.ID] = task.Files
	}
	seen := map[string]bool{}
	for _, e := range l.Checkpoints {
		_, valid := nameEpoch(e.Name)
		for _, id := range keys(e.Tasks, nil) {
			valid, seen[id] = valid && !seen[id], true
			paths, planned := files[id]
			if !planned || len(paths) != len(e.Tasks[id]) {
				changes = append(changes, id+" is done, but is no longer asked for")
				continue
			}
			for i, path := range paths {
				now, err := s.stamp(path)
				if err != nil {
					return nil, err
				}
				if !now.Same(e.Tasks[id][i]) {
					changes = append(changes, path+" has changed")
				}
				e.Tasks[id][i] = now
			}
		}
		if !valid || e.Shards < 1 {
			return nil, fmt.Errorf("%s is damaged at checkpoint %q", filepath.Join(plan.Dir, ledgerFile), e.Name)
		}
	}
	return changes, nil
}

// A stamper stamps files, and reads only those whose size or time it does not know.
type stamper struct {
	ctx   context.Context
	known map[string]job.Stamp // by path
}

func (s stamper) remember(plan *job.Plan, l *ledger) {
	if l == nil {
		return
	}
	for name, path := range plan.Files {
		s.known[path] = l.Files[name]
	}
	done := map[string][]job.Stamp{}
	for _, e := range l.Checkpoints {
		maps.Copy(done, e.Tasks)
	}
	for _, task := range plan.Tasks {
		if stamps := done[task.ID]; len(stamps) == len(task.Files) {
			for i, path := range task.Files {
				s.known[path] = stamps[i]
			}
		}
	}
}

func (s stamper) stamp(path string) (job.Stamp, error) {
	info, err := os.Stat(path)
	if known := s.known[path]; err != nil || known.Size == info.Size() && known.Modified == info.ModTime().UnixNano() {
		return known, err
	}
	s.known[path], err = job.NewStamp(path, s.ctx.Err)
	return s.known[path], err
}
