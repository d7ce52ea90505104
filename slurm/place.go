// Package slurm writes and submits the batch script of a run, and reads what
// a launcher (srun or mpirun) tells a process about its place and its share of
// the node.
package slurm

import (
	"os"
	"runtime"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

// A Place is where a launcher has put this process, and what it may use there.
type Place struct {
	Node    string // Slurm's name for the node; empty outside Slurm
	Rank    int    // among the processes started together; -1 if unknown
	Threads int    // 0 if unknown
	Memory  int64  // bytes; 0 if unknown
}

// Here reads this process's place from the environment of srun, or of the
// mpirun of Open MPI, MPICH or Intel MPI.
func Here() Place {
	return locate(os.Getenv, runtime.NumCPU(), parentCPUs())
}

// parentCPUs counts the CPUs that the process which started this one may run on.
func parentCPUs() int {
	var set unix.CPUSet
	if unix.SchedGetaffinity(os.Getppid(), &set) != nil {
		return runtime.NumCPU()
	}
	return set.Count()
}

// locate finds the place of a process that may run on bound CPUs, of the
// offered ones that its launcher has on this node.
func locate(getenv func(string) string, bound, offered int) Place {
	// number is the first of the variables that holds one, or -1.
	number := func(names ...string) int {
		for _, name := range names {
			if n, err := strconv.Atoi(getenv(name)); err == nil && n >= 0 {
				return n
			}
		}
		return -1
	}
	place := Place{Node: getenv("SLURMD_NODENAME"), Rank: -1}

	// Inside a job, mpirun starts its daemons as a Slurm step, whose variables
	// the ranks inherit; so mpirun's own come first.
	neighbours := number("OMPI_COMM_WORLD_LOCAL_SIZE", "MPI_LOCALNRANKS")
	switch {
	case neighbours > 0:
		place.Rank = number("OMPI_COMM_WORLD_RANK", "PMI_RANK")
	case number("SLURM_STEP_ID") >= 0:
		place.Rank = number("SLURM_PROCID")
		place.Threads = number("SLURM_CPUS_PER_TASK")
		neighbours = max(1, countOnNode(getenv("SLURM_STEP_TASKS_PER_NODE"), number("SLURM_NODEID")))
	default:
		return place
	}

	cpus := number("SLURM_CPUS_ON_NODE")
	if cpus <= 0 {
		cpus = max(bound, offered)
	}
	if place.Threads <= 0 {
		place.Threads = max(1, cpus/neighbours)
	}

	// Slurm gives memory in MiB, and 0 for all of the node's.
	if perNode := number("SLURM_MEM_PER_NODE"); perNode > 0 {
		place.Memory = int64(perNode) << 20 / int64(neighbours)
	} else if perCPU := number("SLURM_MEM_PER_CPU"); perCPU > 0 {
		place.Memory = int64(perCPU) << 20 * int64(place.Threads)
	}
	place.Threads = min(place.Threads, bound)
	return place
}

// countOnNode picks one node's entry from a list in Slurm's short form, where
// "2(x3),1" stands for 2, 2, 2, 1. It returns 0 if there is none.
func countOnNode(list string, node int) int {
	for entry := range strings.SplitSeq(list, ",") {
		count, times, _ := strings.Cut(strings.TrimSuffix(entry, ")"), "(x")
		repeats, _ := strconv.Atoi(times)
		if node -= max(1, repeats); node < 0 {
			n, _ := strconv.Atoi(count)
			return n
		}
	}
	return 0
}
