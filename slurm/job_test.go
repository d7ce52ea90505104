package slurm

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"
)

func sampleJob(dir string) *Job {
	return &Job{
		Name: "weft", Weft: filepath.Join(dir, "weft"), Dir: filepath.Join(dir, "out"),
		Coordinator: []string{"run", filepath.Join(dir, "run.toml")}, Nodes: 4, RanksPerNode: 2,
	}
}

func TestParseTime(t *testing.T) {
	const m, h = time.Minute, time.Hour
	for text, want := range map[string]time.Duration{
		"90": 90 * m, "90:30": 90*m + 30*time.Second, "12:30:00": 12*h + 30*m, "2-12": 60 * h, "2-12:30": 60*h + 30*m,
		"1-00:00:05": 24*h + 5*time.Second, "1h30m": 90 * m,
		"": 0, "0": 0, "-1h": 0, "1:2:3:4": 0, "12 h": 0, "1-": 0, "99999999999999999999": 0,
	} {
		if got, err := ParseTime(text); got != want || (err != nil) != (want == 0) {
			t.Errorf("ParseTime(%q) = %v, %v; want %v", text, got, err, want)
		}
	}
}

func TestParseMemory(t *testing.T) {
	for text, want := range map[string]int64{
		"500": 500 << 20, "64G": 64 << 30, "64gb": 64 << 30, "1.5 GiB": 3 << 29, "2T": 2 << 40,
		"": 0, "0": 0, "-1G": 0, "64X": 0, "999999999T": 0,
	} {
		if got, err := ParseMemory(text); got != want || (err != nil) != (want == 0) {
			t.Errorf("ParseMemory(%q) = %v, %v; want %v", text, got, err, want)
		}
	}
}

func TestShellKeepsWords(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		words := rapid.SliceOfN(rapid.StringOf(rapid.RuneFrom([]rune("a '\"\\$(`*;#\n!é"))), 1, 4).Draw(t, "words")
		out, err := exec.Command("bash", "-c", `printf '%s\0' `+shell(words...)).Output()
		if got := strings.Split(strings.TrimSuffix(string(out), "\x00"), "\x00"); err != nil || !slices.Equal(got, words) {
			t.Fatalf("bash read %q (%v)", got, err)
		}
	})
}

func TestDirectives(t *testing.T) {
	j := sampleJob("/data/100%")
	j.Threads, j.Memory, j.Time, j.Account = 16, 64<<30, 36*time.Hour, `a "b" #c`
	j.Extra = []string{"-C", "zen4&ib", "--qos=long"}
	script, err := j.Script()
	if err != nil {
		t.Fatal(err)
	}
	for _, line := range []string{
		`--nodes="4"`, `--ntasks-per-node="2"`, `--cpus-per-task="16"`, `--mem="65536M"`, `--time="36:00:00"`,
		`--account="a \"b\" #c"`, `--output="/data/100%%/out/slurm/job.log"`, `--signal="B:USR1@600"`, `--requeue`,
		`-C "zen4&ib" --qos="long"`,
	} {
		if !strings.Contains(script, "\n#SBATCH "+line+"\n") {
			t.Errorf("no directive %s in\n%s", line, script)
		}
	}
}

func TestRefusals(t *testing.T) {
	for cause, spoil := range map[string]func(*Job){
		"one node":        func(j *Job) { j.Nodes = 0 },
		"line break":      func(j *Job) { j.Partition = "a\nb" },
		"control":         func(j *Job) { j.Extra = []string{"--comment=a\rb"} },
		"backslash":       func(j *Job) { j.Dir = `/a\b` },
		"no time to work": func(j *Job) { j.Time, j.Warning = time.Hour, time.Hour },
	} {
		j := sampleJob("/data")
		spoil(j)
		if _, err := j.Script(); err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("got %v, want an error with %q", err, cause)
		}
	}
}

// standIns let the script run without Slurm. The coordinator does $COORDINATE,
// and the count of saved tasks is kept in a file.
var standIns = map[string]string{
	"srun":     `while [[ $1 == --* ]]; do shift; done; exec "$@"`,
	"squeue":   `echo "$QUEUE"`,
	"scontrol": `echo "scontrol $*"`,
	"weft": `case $1 in
		status) echo "  \"checkpointed\": $(cat saved 2>/dev/null || echo 0)," ;;
		rank) eval "$RANK" ;;
		run) eval "$COORDINATE" ;;
		esac`,
}

func TestScriptRequeues(t *testing.T) {
	const (
		save = "echo 3 >saved; "
		// The time limit's warning comes while the coordinator works.
		warn = "sleep 0.3; kill -USR1 $PPID; while :; do sleep 0.05; done"
	)
	for _, c := range []struct {
		name, coordinator, rank, queue string
		exit                           int
		requeued                       bool
	}{
		{"finished", save + "exit 0", "", "RUNNING N/A", 0, false},
		{"failed", save + "exit 1", "", "RUNNING N/A", 1, false},
		{"time limit", "trap '" + save + "exit 75' USR1; " + warn, "", "RUNNING N/A", 0, true},
		{"time limit, too slow to stop", save + "trap '' USR1; " + warn, "", "RUNNING N/A", 0, true},
		{"time limit, nothing saved", "trap 'exit 75' USR1; " + warn, "", "RUNNING N/A", 1, false},
		{"pre-empted, nothing saved", "exit 75", "", "RUNNING 2027-01-02T08:00:00", 0, true},
		{"cancelled", save + "exit 75", "", "COMPLETING N/A", 75, false},
		{"coordinator killed", save + "kill -KILL $$", "", "RUNNING N/A", 0, true},
		{"no rank left", "trap 'exit 75' USR1; while :; do sleep 0.05; done", "sleep 0.3; exit 1", "RUNNING N/A", 1, false},
	} {
		t.Run(c.name, func(t *testing.T) {
			dir := filepath.Join(t.TempDir(), `it's "$(here)"`)
			j := sampleJob(dir)
			j.Warning = 2 * time.Second
			script, err := j.Script()
			if err != nil {
				t.Fatal(err)
			}
			if err := installStandIns(dir); err != nil {
				t.Fatal(err)
			}
			bash := exec.CommandContext(t.Context(), "bash", "-c", script)
			bash.Dir = dir
			bash.Env = append(os.Environ(), "PATH="+dir+":"+os.Getenv("PATH"), "SLURM_JOB_ID=7", "SLURM_CPUS_ON_NODE=8",
				"COORDINATE="+c.coordinator, "RANK="+c.rank, "QUEUE="+c.queue)
			out, _ := bash.CombinedOutput()
			exit, requeued := bash.ProcessState.ExitCode(), strings.Contains(string(out), "scontrol requeue 7")
			if exit != c.exit || requeued != c.requeued {
				t.Errorf("exit %d, requeued %v; want %d, %v\n%s", exit, requeued, c.exit, c.requeued, out)
			}
		})
	}
}

func installStandIns(dir string) error {
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return err
	}
	for name, text := range standIns {
		if err := os.WriteFile(filepath.Join(dir, name), []byte("#!/bin/bash\n"+text+"\n"), 0o777); err != nil {
			return err
		}
	}
	return nil
}
