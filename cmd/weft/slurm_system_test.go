//go:build system

package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"weft/coordinator"
)

// TestSystemSlurm starts itself again on the login node of a real four-node Slurm.
func TestSystemSlurm(t *testing.T) {
	if os.Getenv("WEFT_TEST_CLUSTER") == "" {
		inside := exec.CommandContext(t.Context(), filepath.Join(checkout, "scripts", "with-slurm"),
			os.Args[0], "-test.v", "-test.run=^TestSystemSlurm$")
		inside.Env = append(os.Environ(), "WEFT_TEST_CLUSTER=1")
		out, err := inside.CombinedOutput()
		t.Logf("%s", out)
		if err != nil {
			t.Fatal(err)
		}
		return
	}
	t.Run("requeue and pre-emption", testRequeue)
	t.Run("time limit and scancel", testTimeLimit)
	t.Run("survey", testSubmitSurvey)
	t.Run("mpirun", testMPIRun)
}

// A batchUser works in a folder whose name a careless script would trip on.
type batchUser struct {
	*testing.T
	dir, out string
}

// mockSettings describes a small run.
func mockSettings(samples int) string {
	return fmt.Sprintf(`checkpoint = "1s"
box = {size = 200.0, grid = 24}
simulation = {steps = 8}
samples = {mock = %d}
prior = {samples = 2}
models = [{w0 = -1.0}, {w0 = -0.9}]
`, samples)
}

func newBatchUser(t *testing.T, settings string) batchUser {
	dir := filepath.Join(t.TempDir(), `it's "100%j" $(touch x) #1`)
	u := batchUser{t, dir, filepath.Join(dir, "out")}
	noError(t, os.Mkdir(dir, 0o777))
	noError(t, os.WriteFile(filepath.Join(dir, "run.toml"), []byte(settings), 0o666))
	t.Cleanup(func() {
		if t.Failed() {
			t.Logf("the job's log:\n%s", u.jobLog())
		}
	})
	return u
}

// do runs a command that must succeed, and returns its output.
func (u batchUser) do(name string, args ...string) string {
	u.Helper()
	cmd := exec.CommandContext(u.Context(), name, args...)
	var stderr bytes.Buffer
	cmd.Dir, cmd.Stderr = u.dir, &stderr
	out, err := cmd.Output()
	if err != nil {
		u.Fatalf("%s: %v\n%s%s", cmd, err, out, &stderr)
	}
	return strings.TrimSpace(string(out))
}

func (u batchUser) submit(flags ...string) (id string) {
	u.Helper()
	var queued struct{ Job string }
	noError(u.T, json.Unmarshal([]byte(u.do("weft", append([]string{"submit", "run.toml", "--json", "--patience", "5s"}, flags...)...)), &queued))
	return queued.Job
}

func (u batchUser) jobLog() string {
	text, _ := os.ReadFile(filepath.Join(u.out, "slurm", "job.log"))
	return string(text)
}

// jobField is one of squeue's fields, of a job in any state.
func (u batchUser) jobField(id, field string) string {
	return u.do("squeue", "--noheader", "--states=all", "--jobs", id, "--Format", field)
}

func (u batchUser) await(what string, happened func() bool) {
	u.Helper()
	for deadline := time.Now().Add(3 * time.Minute); !happened(); time.Sleep(100 * time.Millisecond) {
		if time.Now().After(deadline) {
			u.Fatalf("no %s", what)
		}
	}
}

// awaitWork waits until the job's nth start is at work, and returns the run's status.
func (u batchUser) awaitWork(start int) (s *coordinator.Status) {
	u.Helper()
	u.await(fmt.Sprint("work in start ", start), func() bool {
		if !strings.Contains(u.jobLog(), fmt.Sprintf(", start %d,", start)) {
			return false
		}
		s, _ = coordinator.ReadStatus(u.out)
		return s != nil && s.State == coordinator.Running && s.Rate > 0
	})
	return s
}

// runLocally returns the folder of an undisturbed run on one rank.
func (u batchUser) runLocally() string {
	u.do("weft", "run", "run.toml", "--ranks", "1")
	local := filepath.Join(u.dir, "local")
	noError(u.T, os.Rename(u.out, local))
	return local
}

// matches compares the results with HDF5's own tool, which allows no tolerance.
func (u batchUser) matches(local string) {
	u.Helper()
	if differences := u.do("h5diff", "--compare", filepath.Join(local, "result.h5"), filepath.Join(u.out, "result.h5")); differences != "" {
		u.Error(differences)
	}
	u.do("cmp", filepath.Join(local, "summary.json"), filepath.Join(u.out, "summary.json"))
}

func testRequeue(t *testing.T) {
	u := newBatchUser(t, mockSettings(60))
	local := u.runLocally()
	comment := `a "b" \c #d $(e)`
	id := u.submit("--nodes", "4", "--team", "2", "--threads", "1", "--mem", "1G", "--time", "1h")

	s := u.awaitWork(1)
	hosts := map[int]map[string]bool{}
	for _, r := range s.Ranks {
		if hosts[r.Team] == nil {
			hosts[r.Team] = map[string]bool{}
		}
		hosts[r.Team][r.Host] = true
		if r.Threads != 1 {
			t.Errorf("%s runs %d threads on its one CPU", r.Host, r.Threads)
		}
	}
	for _, team := range hosts {
		if len(hosts) != 2 || len(team) != 2 {
			t.Fatalf("want two teams of two nodes each, got %v", hosts)
		}
	}
	u.do("scancel", "--batch", "--signal=USR1", id) // as ahead of the time limit
	u.awaitWork(2)
	u.do("sbatch", "--partition=urgent", "--nodes=4", "--exclusive", "--output=/dev/null", "--wrap=true")
	u.await("end of the job", func() bool { return u.jobField(id, "State") == "COMPLETED" })

	if restarts := u.jobField(id, "RestartCnt"); restarts != "2" {
		t.Errorf("the job restarted %s times, not twice", restarts)
	}
	stops := regexp.MustCompile(`stopped with (\d+) of (\d+)`).FindAllStringSubmatch(u.jobLog(), -1)
	if len(stops) != 2 || stops[0][1] == "0" || stops[0][1] == stops[1][1] || stops[1][1] == stops[1][2] {
		t.Errorf("want two stops in the middle, each with new work saved; got %q", stops)
	}
	t.Logf("%q", stops)
	u.matches(local)

	// The saved script needs none of submit's arguments, and sbatch reads its quotes as meant.
	script := u.do("weft", "submit", "run.toml", "--nodes", "1", "--dry-run", "--", "--hold", "--comment", comment)
	noError(t, os.WriteFile(filepath.Join(u.dir, "by-hand"), []byte(script), 0o666))
	held := u.do("sbatch", "--parsable", "by-hand")
	if got := u.jobField(held, "Comment:100"); got != comment {
		t.Errorf("the comment %q became %q", comment, got)
	}
	u.do("scancel", held)
}

func testTimeLimit(t *testing.T) {
	u := newBatchUser(t, mockSettings(60000))
	id := u.submit("--nodes", "2", "--ranks-per-node", "2", "--time", "1h")
	if s := u.awaitWork(1); len(s.Ranks) != 4 || s.Ranks[0].Threads != 1 {
		t.Errorf("want four ranks that share out their nodes' two CPUs, got %+v", s.Ranks)
	}
	// The limit is now within the warning, which Slurm notices in half a minute.
	u.do("scontrol", "update", "JobId="+id, "TimeLimit=5")
	before := u.awaitWork(2)

	u.do("scancel", id)
	u.await("end of the job", func() bool { return u.jobField(id, "State") == "CANCELLED" })
	after, err := coordinator.ReadStatus(u.out)
	noError(t, err)
	if after.State != coordinator.Stopped || before.Saved == 0 || after.Saved <= before.Done {
		t.Errorf("the run is %s with %d saved; before scancel it had %d done and %d saved", after.State, after.Saved, before.Done, before.Saved)
	}
	if requeues := strings.Count(u.jobLog(), "requeueing"); requeues != 1 {
		t.Errorf("the job requeued itself %d times, not once", requeues)
	}
}

func testSubmitSurvey(t *testing.T) {
	u := newBatchUser(t, "bayes = {grid = 4, method = 'savage-dickey'}\nscan = [{variable = 'time', from = 500, to = 1500, steps = 6}]\n")
	u.do("weft", "survey", "scan", "run.toml", "--ranks", "1")
	noError(t, os.Rename(u.out, filepath.Join(u.dir, "local")))
	u.submit("--nodes", "3", "--wait")
	u.do("cmp", "local/scan/scan.csv", "out/scan/scan.csv")
}

func testMPIRun(t *testing.T) {
	u := newBatchUser(t, mockSettings(4))
	local := u.runLocally()
	u.do("bash", "-ec", `mpirun --allow-run-as-root --oversubscribe -n 2 weft rank out &
		weft run run.toml --ranks 0 --expect 2 --team 2
		wait $!`)
	u.matches(local)
}
