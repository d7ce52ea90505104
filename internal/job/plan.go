package job

import "time"

// A Plan is what the coordinator needs to know about a job.
type Plan struct {
	// Dir is the absolute path of the run folder.
	Dir string

	// Spec is all that an Opener needs to rebuild the job on another host with
	// the same file system. The coordinator sends it to each rank.
	Spec []byte

	// Noun is what users call the tasks, in the plural: "samples".
	Noun string

	// Settings holds every setting that changes what a task adds or returns,
	// under the name that users know: "box.size" is "750". A folder is resumed
	// only if they are the same. The number of tasks does not belong here, nor
	// does a setting that only the reduction reads, which is always done again.
	Settings map[string]string

	// Files holds the path of each input that every task depends on, under the
	// name of its setting. A folder is resumed only if their contents are the same.
	Files map[string]string

	Tasks  []Task
	Arrays []Array

	// Parts is the number of parts of the reduction. With none, the result
	// is made from the totals alone.
	Parts int

	// MaxTeam is the largest team that a task can be split over.
	MaxTeam int

	// Checkpoint is the longest time for which a team keeps finished tasks unsaved.
	Checkpoint time.Duration

	// Outputs names the files that the result puts in Dir. A folder that has
	// one of them and no ledger is refused.
	Outputs []string

	// ResultBytes is about the size of the result's files.
	ResultBytes int64
}

// A Task is one unit of work. Its number is its place in Plan.Tasks.
type Task struct {
	// ID names the task in messages and in the ledger: "sample 12",
	// "sample chain/mcmc_12.h5". It is unique, and means the same work
	// when other tasks are added, which is how a finished run is extended.
	ID string

	// Files are the paths of the inputs that only this task reads.
	Files []string
}

// An Array is a set of counts, split among a team's members by planes, as Worker.Span does.
type Array struct {
	Name   string // may hold slashes, like an HDF5 path
	Planes int
	Width  int // counts in a plane
	Bytes  int // of a count: 2, 4 or 8; wide enough for the sum over all tasks
}

// CountBytes is the size of the counts that the fullest member of a team holds.
// For a team of one it is also the size of a checkpoint.
func (p *Plan) CountBytes(team int) int64 {
	var sum int64
	for _, a := range p.Arrays {
		sum += int64((a.Planes+team-1)/team) * int64(a.Width) * int64(a.Bytes)
	}
	return sum
}
