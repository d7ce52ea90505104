package slurm

import (
	"strings"
	"testing"
)

func TestLocate(t *testing.T) {
	const gib = 1 << 30
	for _, c := range []struct {
		name           string
		env            string
		bound, offered int
		want           Place
	}{
		{"by hand", "", 8, 8, Place{Rank: -1}},
		{
			"by hand in a batch script, where SLURM_PROCID is the script's",
			"SLURMD_NODENAME=n1 SLURM_PROCID=0 SLURM_CPUS_PER_TASK=4 SLURM_MEM_PER_NODE=8192",
			8, 8, Place{Node: "n1", Rank: -1},
		},
		{
			"srun with memory by the node",
			"SLURMD_NODENAME=n3 SLURM_STEP_ID=0 SLURM_PROCID=9 SLURM_NODEID=2 SLURM_STEP_TASKS_PER_NODE=4(x3),1 " +
				"SLURM_CPUS_PER_TASK=16 SLURM_CPUS_ON_NODE=64 SLURM_MEM_PER_NODE=65536",
			16, 64, Place{"n3", 9, 16, 16 * gib},
		},
		{
			"srun on the last, emptier node, with no count of CPUs",
			"SLURM_STEP_ID=0 SLURM_PROCID=12 SLURM_NODEID=3 SLURM_STEP_TASKS_PER_NODE=4(x3),2 " +
				"SLURM_CPUS_ON_NODE=64 SLURM_MEM_PER_NODE=65536",
			64, 64, Place{"", 12, 32, 32 * gib},
		},
		{
			"srun with memory by the CPU",
			"SLURM_STEP_ID=1 SLURM_PROCID=0 SLURM_NODEID=0 SLURM_STEP_TASKS_PER_NODE=2 SLURM_CPUS_PER_TASK=4 SLURM_MEM_PER_CPU=2048",
			8, 8, Place{"", 0, 4, 8 * gib},
		},
		{
			"srun with all of the node's memory",
			"SLURM_STEP_ID=0 SLURM_PROCID=1 SLURM_NODEID=1 SLURM_STEP_TASKS_PER_NODE=1(x2) SLURM_CPUS_PER_TASK=8 SLURM_MEM_PER_NODE=0",
			8, 8, Place{"", 1, 8, 0},
		},
		{"Open MPI, bound to a core", "OMPI_COMM_WORLD_RANK=1 OMPI_COMM_WORLD_LOCAL_SIZE=2", 1, 32, Place{"", 1, 1, 0}},
		{"Open MPI, bound to a socket that it shares", "OMPI_COMM_WORLD_RANK=3 OMPI_COMM_WORLD_LOCAL_SIZE=4", 16, 32, Place{"", 3, 8, 0}},
		{"MPICH, more ranks than CPUs", "PMI_RANK=5 MPI_LOCALNRANKS=8", 2, 2, Place{"", 5, 1, 0}},
		{
			"mpirun in a job, under its daemons' step",
			"OMPI_COMM_WORLD_RANK=6 OMPI_COMM_WORLD_LOCAL_SIZE=4 SLURMD_NODENAME=n2 SLURM_STEP_ID=0 SLURM_PROCID=0 " +
				"SLURM_STEP_TASKS_PER_NODE=1 SLURM_NODEID=0 SLURM_CPUS_ON_NODE=16 SLURM_MEM_PER_NODE=32768",
			16, 16, Place{"n2", 6, 4, 8 * gib},
		},
	} {
		env := map[string]string{}
		for pair := range strings.FieldsSeq(c.env) {
			name, value, _ := strings.Cut(pair, "=")
			env[name] = value
		}
		if got := locate(func(name string) string { return env[name] }, c.bound, c.offered); got != c.want {
			t.Errorf("%s: got %+v, want %+v", c.name, got, c.want)
		}
	}
}
