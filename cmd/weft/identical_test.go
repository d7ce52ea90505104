package main

import (
	"crypto/sha256"
	"fmt"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"weft/hdf5io"
	"weft/internal/slab"
)

// smallRun has every classifier, two models, and slabs that three members cannot split evenly.
const smallRun = `
checkpoint = %q
[box]
size = 60.0
corner = [-30.0, -30.0, -30.0]
grid = 16
[simulation]
particles = 16
mesh = 32
steps = 3
%s
[prior]
samples = 2
[[models]]
name = "lcdm"
[[models]]
name = "w09"
w0 = -0.9
[[classifiers]]
method = "tweb"
[[classifiers]]
method = "diva"
[[classifiers]]
method = "origami"
[[classifiers]]
method = "vweb"
smoothing = 8.0
`

func writeSmallRun(t *testing.T, dir, checkpoint, samples string) {
	t.Helper()
	if err := os.WriteFile(filepath.Join(dir, "run.toml"), fmt.Appendf(nil, smallRun, checkpoint, samples), 0o666); err != nil {
		t.Fatal(err)
	}
}

// mockSamples is the settings of a number of mock samples. A thin survey makes them quick to draw.
func mockSamples(n int) string {
	return fmt.Sprintf("[samples]\nmock = %d\n[mock]\ndensity = 0.002", n)
}

// finishRun runs the settings in a folder to the end, and returns the digests of the result.
func finishRun(t *testing.T, dir, flags string) map[string]string {
	t.Helper()
	cmd := exec.Command("weft", append([]string{"run", "run.toml"}, strings.Fields(flags)...)...)
	cmd.Dir = dir
	if output, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("weft run %s: %v\n%s", flags, err, output)
	}
	return resultDigests(t, filepath.Join(dir, "out"))
}

// resultDigests hashes the summary of a run, and the bits of each dataset of its result.
func resultDigests(t *testing.T, out string) map[string]string {
	t.Helper()
	digest := func(data []byte, err error) string {
		if err != nil {
			t.Fatal(err)
		}
		return fmt.Sprintf("%.8x", sha256.Sum256(data))
	}
	digests := map[string]string{"summary.json": digest(os.ReadFile(filepath.Join(out, "summary.json")))}
	f, err := hdf5io.Open(filepath.Join(out, "result.h5"))
	if err != nil {
		t.Fatal(err)
	}
	defer f.Close()
	var visit func(name string)
	visit = func(name string) {
		if f.HasDataset(name) {
			values, err := hdf5io.ReadAll[float64](f, name) // exact for every stored type
			digests[name] = digest(slab.Bytes(values), err)
			return
		}
		children, err := f.List(name)
		if err != nil {
			t.Fatal(err)
		}
		for _, child := range children {
			visit(path.Join(name, child))
		}
	}
	visit("/")
	if digests["/origami/models/w09/posterior"] == "" {
		t.Fatalf("the result has only %v", digests)
	}
	return digests
}

func TestResultIsTheSameOnAnyRanks(t *testing.T) {
	const samples = 5
	dir := t.TempDir()
	writeSmallRun(t, dir, "15m", mockSamples(samples))
	want := finishRun(t, dir, "--ranks 1 --threads 1")
	for _, flags := range []string{
		"--ranks 1 --threads 3",
		"--ranks 4 --team 1",
		"--ranks 4 --team 2 --threads 2",
		"--ranks 3 --team 3",
	} {
		t.Run(flags, func(t *testing.T) {
			dir := t.TempDir()
			writeSmallRun(t, dir, "15m", mockSamples(samples))
			if diff := cmp.Diff(want, finishRun(t, dir, flags)); diff != "" {
				t.Error(diff)
			}
		})
	}
	t.Run("extended", func(t *testing.T) {
		dir := t.TempDir()
		writeSmallRun(t, dir, "15m", mockSamples(samples-2))
		if cmp.Equal(want, finishRun(t, dir, "--ranks 3 --team 3")) {
			t.Error("fewer samples gave the same result")
		}
		writeSmallRun(t, dir, "15m", mockSamples(samples))
		if diff := cmp.Diff(want, finishRun(t, dir, "--ranks 2 --team 1")); diff != "" {
			t.Error(diff)
		}
	})
}
