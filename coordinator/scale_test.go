package coordinator

import (
	"os"
	"testing"
	"time"

	"weft/internal/host"
	"weft/internal/job"
)

// All the ranks deliver a block at the same moment: 1 GiB in all.
func TestManyRanksAndLargeBlocks(t *testing.T) {
	const ranks = 128
	toy := newToy(t, 2*ranks)
	toy.Planes, toy.BlockBytes = ranks, job.MaxBlock/4
	h := newHarness(t, toy, ranks, 4).useProcesses()
	h.Patience = time.Minute
	// Resetting the peak leaves out the ranks that other tests ran in this process.
	if err := os.WriteFile("/proc/self/clear_refs", []byte("5"), 0); err != nil {
		t.Log(err)
	}
	h.finish()
	if s := must(ReadStatus(toy.Dir)); len(s.Ranks) != ranks {
		t.Errorf("%d ranks saw the end", len(s.Ranks))
	}
	peak := host.PeakMemory()
	t.Logf("the coordinator's peak is %s", host.Size(peak))
	if peak > 500e6 {
		t.Error("that is above 500 MB")
	}
}
