package main

import (
	"flag"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"weft/coordinator"
	"weft/hdf5io"
	"weft/internal/input/inputtest"
)

var (
	faultRounds = flag.Int("fault.rounds", 3, "rounds of each fault test")
	faultSeed   = flag.Int("fault.seed", 1, "seed of the first round")
)

const (
	faultSamples   = 16
	faultPatience  = time.Second
	faultsPerRound = 3
)

// A fault strikes a run in progress.
type fault struct {
	name   string
	strike func(r *round)
	fatal  string // part of the message with which it may end the run, if it may
}

var faults = []fault{
	{name: "kill a rank", strike: func(r *round) { r.signalRank(syscall.SIGKILL) }},
	{name: "kill the coordinator", strike: func(r *round) { r.run.signal(syscall.SIGKILL) }},
	{name: "stop and continue a rank", strike: (*round).suspendRank},
	{name: "stop the coordinator, replace it and continue it", strike: (*round).usurp},
	{name: "ask the run to stop", strike: func(r *round) { r.run.signal(syscall.SIGUSR1) }},
	{name: "truncate a checkpoint", strike: func(r *round) {
		r.damage(func(f *os.File, at int64) { _ = f.Truncate(at) })
	}},
	{name: "corrupt a checkpoint", strike: func(r *round) {
		r.damage(func(f *os.File, at int64) { _, _ = f.WriteAt([]byte("corrupted"), at) })
	}},
}

func TestFaults(t *testing.T) {
	playRounds(t, faults, func(*round) {})
}

// playRounds checks that runs which are struck by faults, and started again
// until they finish, give the result of one that is left alone. The seed fixes
// the faults and the layouts; where exactly they strike is up to the scheduler.
func playRounds(t *testing.T, faults []fault, prepare func(*round)) {
	dir := t.TempDir()
	samples := writeNoise(t, dir)
	writeSmallRun(t, dir, "15m", samples)
	want := finishRun(t, dir, "--ranks 1")
	for seed := *faultSeed; seed < *faultSeed+*faultRounds; seed++ {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			r := &round{t: t, want: want, Rand: rand.New(rand.NewPCG(uint64(seed), 0)), dir: t.TempDir(), logs: t.TempDir()}
			prepare(r)
			writeSmallRun(t, r.dir, []string{"1ms", "1ms", "50ms", "15m"}[r.IntN(4)], samples)
			r.start()
			for i := range faultsPerRound {
				f := faults[(seed*faultsPerRound+i)%len(faults)] // a few rounds then have every kind
				if i == 1 && seed > len(faults) {
					f = faults[r.IntN(len(faults))]
				}
				moment := r.awaitMoment()
				t.Logf("%s, %s", f.name, moment)
				if f.fatal != "" {
					r.excuses = append(r.excuses, f.fatal)
				}
				f.strike(r)
			}
			for !r.finished() {
				r.start()
			}
			r.verify()
		})
	}
}

// writeNoise writes the samples of the rounds, and returns their settings.
func writeNoise(t *testing.T, dir string) string {
	random, cube := rand.New(rand.NewPCG(0, 0)), make([]float32, 16*16*16)
	for sample := range faultSamples {
		for i := range cube {
			cube[i] = float32(random.NormFloat64())
		}
		if err := inputtest.WriteCube(filepath.Join(dir, fmt.Sprintf("noise_%d.npy", sample)), cube); err != nil {
			t.Fatal(err)
		}
	}
	return fmt.Sprintf("[samples]\nfiles = %q\nkind = \"white-noise\"", filepath.Join(dir, "noise_*.npy"))
}

// A round is one run under faults.
type round struct {
	*rand.Rand
	t         *testing.T
	dir, logs string
	want      map[string]string // the digests of an undisturbed result
	excuses   []string          // causes for which the run may fail
	launch    func()            // starts the run, if not on local ranks
	run       *process
}

func (r *round) out() string { return filepath.Join(r.dir, "out") }

func (r *round) verify() {
	if diff := cmp.Diff(r.want, resultDigests(r.t, r.out())); diff != "" {
		r.t.Errorf("the result differs:\n%s", diff)
	}
}

// A process is one that the test has started.
type process struct {
	cmd       *exec.Cmd
	log       string
	started   time.Time
	exited    chan struct{}
	signalled bool
}

func (p *process) signal(s syscall.Signal) {
	p.signalled = true
	_ = p.cmd.Process.Signal(s) // it may have exited
}

func (p *process) running() bool {
	select {
	case <-p.exited:
		return false
	default:
		return true
	}
}

func (r *round) spawn(command string) *process {
	log, err := os.CreateTemp(r.logs, "")
	if err != nil {
		r.t.Fatal(err)
	}
	defer log.Close()
	words := strings.Fields(command)
	p := &process{cmd: exec.Command(words[0], words[1:]...), log: log.Name(), started: time.Now(), exited: make(chan struct{})}
	p.cmd.Dir, p.cmd.Stderr = r.dir, log
	if err := p.cmd.Start(); err != nil {
		r.t.Fatal(err)
	}
	go func() {
		_ = p.cmd.Wait() // ProcessState has the outcome
		close(p.exited)
	}()
	r.t.Cleanup(func() {
		p.signal(syscall.SIGKILL)
		<-p.exited
		text, _ := os.ReadFile(p.log)
		r.t.Logf("%s: %v\n%s", command, p.cmd.ProcessState, text)
	})
	return p
}

func (r *round) start() {
	if r.launch != nil {
		r.launch()
		return
	}
	ranks := 1 + r.IntN(4)
	r.run = r.spawn(fmt.Sprintf("weft run run.toml --ranks %d --team %d --threads %d --patience %v", ranks, 1+r.IntN(ranks), 1+r.IntN(2), faultPatience))
}

// finished waits for the run to exit, which it may do early only for a reason that the test gave it.
func (r *round) finished() bool {
	for deadline := time.Now().Add(3 * time.Minute); r.run.running(); time.Sleep(10 * time.Millisecond) {
		if s := r.status(); s != nil && s.State == coordinator.Finished {
			r.run.signal(syscall.SIGKILL) // it is only drawing the report
			<-r.run.exited
			return true
		}
		if time.Now().After(deadline) {
			r.run.signal(syscall.SIGQUIT) // for its stacks
			<-r.run.exited
			r.t.Fatal("the run is stuck")
		}
	}
	code := r.run.cmd.ProcessState.ExitCode()
	text, _ := os.ReadFile(r.run.log)
	excused := slices.ContainsFunc(r.excuses, func(cause string) bool { return strings.Contains(string(text), cause) })
	if expected := code == 0 || r.run.signalled && (code == -1 || code == 75) || code == 1 && excused; !expected {
		r.t.Fatalf("the run ended with %v", r.run.cmd.ProcessState)
	}
	return code == 0
}

// status is that of the current start of the run, or nil.
func (r *round) status() *coordinator.Status {
	s, err := coordinator.ReadStatus(r.out())
	if err != nil || s.Started.Before(r.run.started) {
		return nil
	}
	return s
}

func (r *round) glob(pattern ...string) []string {
	paths, _ := filepath.Glob(filepath.Join(r.out(), filepath.Join(pattern...))) // the patterns are valid
	return paths
}

// awaitMoment waits for a random moment of the run, which it starts again if it ends first.
func (r *round) awaitMoment() string {
	delay, done := time.Duration(r.IntN(200))*time.Millisecond, r.IntN(faultSamples)
	moments := []struct {
		name string
		come func() bool
	}{
		{"at a random time", func() bool { return time.Since(r.run.started) > delay }},
		{"among the samples", func() bool { s := r.status(); return s != nil && s.Done >= done && len(s.Ranks) > 0 }},
		{"in a checkpoint", func() bool { return r.glob(hdf5io.CheckpointDir, "*", hdf5io.TempPattern) != nil }},
		{"in the reduction", func() bool { return r.glob(hdf5io.TempPattern) != nil }},
	}
	moment := moments[[]int{0, 1, 1, 2, 2, 3}[r.IntN(6)]]
	for deadline := time.Now().Add(3 * time.Minute); time.Now().Before(deadline); time.Sleep(time.Millisecond) {
		if !r.run.running() || r.complete() {
			if r.finished() {
				// Too late: a finished run would be struck in vain, so begin anew.
				r.verify()
				r.forget()
				moment = moments[1]
				done /= 2
			}
			r.start()
		}
		if moment.come() {
			return moment.name
		}
	}
	r.t.Fatal("the run is stuck")
	return ""
}

// complete reports whether the run has ended, though its process may not have.
func (r *round) complete() bool {
	s := r.status()
	return s != nil && s.State.Ended()
}

// forget drops the checkpoints, so that the next start has to do every sample again.
func (r *round) forget() {
	if err := os.RemoveAll(filepath.Join(r.out(), hdf5io.CheckpointDir)); err != nil {
		r.t.Fatal(err)
	}
}

// signalRank signals one of the run's own child processes, and returns it, or nil if it has none.
func (r *round) signalRank(s syscall.Signal) *os.Process {
	for r.run.running() && !r.complete() {
		if status := r.status(); status != nil && len(status.Ranks) > 0 {
			pid := status.Ranks[r.IntN(len(status.Ranks))].PID
			rank, err := os.FindProcess(pid)
			about, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
			if err == nil && strings.Contains(string(about), fmt.Sprintf("\nPPid:\t%d\n", r.run.cmd.Process.Pid)) && rank.Signal(s) == nil {
				return rank
			}
		}
		time.Sleep(time.Millisecond)
	}
	return nil
}

// pause lasts long enough for a silent process to be given up, about half of the time.
func (r *round) pause() { time.Sleep(time.Duration(r.Float64() * 3 * float64(faultPatience))) }

func (r *round) suspendRank() {
	if rank := r.signalRank(syscall.SIGSTOP); rank != nil {
		r.pause()
		_ = rank.Signal(syscall.SIGCONT) // it may have ended with the run
	}
}

// usurp has a second coordinator take the folder from one that is only asleep.
func (r *round) usurp() {
	sleeper := r.run
	sleeper.signal(syscall.SIGSTOP)
	r.start()
	for r.run.running() && r.status() == nil {
		time.Sleep(time.Millisecond)
	}
	sleeper.signal(syscall.SIGCONT)
	<-sleeper.exited
}

// damage spoils a shard at a random place, once there is one.
func (r *round) damage(spoil func(f *os.File, at int64)) {
	for ; r.run.running(); time.Sleep(time.Millisecond) {
		shards := r.glob(hdf5io.CheckpointDir, "*", "shard-*.h5")
		if shards == nil {
			continue
		}
		// A team that lives on supersedes its damaged checkpoint without reading it.
		if r.IntN(2) == 0 {
			r.run.signal(syscall.SIGKILL)
			<-r.run.exited
			shards = append(r.glob(hdf5io.CheckpointDir, "*", "shard-*.h5"), shards[0])
		}
		if f, err := os.OpenFile(shards[r.IntN(len(shards))], os.O_WRONLY, 0); err == nil {
			defer f.Close()
			size, _ := f.Seek(0, io.SeekEnd)
			spoil(f, r.Int64N(max(1, size)))
			return
		}
	}
}

func TestRankExitsWhenItsCoordinatorIsKilled(t *testing.T) {
	r := &round{t: t, dir: t.TempDir(), logs: t.TempDir()}
	writeSmallRun(t, r.dir, "15m", mockSamples(10000))
	rank := r.spawn("weft rank out --threads 1")
	r.run = r.spawn("weft run run.toml --ranks 0 --interface lo")
	for s := r.status(); r.run.running() && (s == nil || s.Done == 0); s = r.status() {
		time.Sleep(10 * time.Millisecond)
	}
	r.run.signal(syscall.SIGKILL)
	<-r.run.exited
	<-rank.exited
	if code, s := rank.cmd.ProcessState.ExitCode(), r.status(); code != 75 || s == nil || s.State != coordinator.Interrupted {
		t.Errorf("the rank exited with %d, and the status is %+v", code, s)
	}
}
