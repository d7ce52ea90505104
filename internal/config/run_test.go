package config

import (
	"flag"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"weft/internal/cosmo"
)

var rewritePage = flag.Bool("rewrite", false, "rewrite docs/settings.md from the schema")

const (
	smallMock = "[box]\nsize = 100\ngrid = 16\n[samples]\nmock = 2\n"
	densities = "[samples]\nfiles = '*.npy'\nkind = 'density'\n"
)

func parseRun(text string) (*Run, Given, error) {
	r := Defaults[Run]()
	given, err := Parse([]byte(text), "/runs", &r)
	return &r, given, err
}

func TestRunDefaults(t *testing.T) {
	r, given, err := parseRun("\ufeff" + strings.ReplaceAll(smallMock, "\n", "\r\n"))
	if err != nil {
		t.Fatal(err)
	}
	if r.Output != "/runs/out" || r.Checkpoint != Duration(15*time.Minute) || *r.Box.Size != 100 {
		t.Errorf("output %q, checkpoint %v, size %v", r.Output, r.Checkpoint, *r.Box.Size)
	}
	if got := r.Cosmology.Under(r.Models[0]); got != cosmo.SDSS || r.Models[0].Name != "lcdm" {
		t.Errorf("the default model is %q, %+v", r.Models[0].Name, got)
	}
	if len(r.Classifiers) != 3 || r.Classifiers[2].Method != "origami" {
		t.Errorf("classifiers %+v", r.Classifiers)
	}
	if !given["box.size"] || given["seed"] {
		t.Errorf("given %v", given)
	}
}

func TestRunRefusals(t *testing.T) {
	for text, want := range map[string]string{
		"sead = 1":                   `unknown setting "sead"; did you mean "seed"?`,
		"steps = 3":                  `did you mean "simulation.steps"?`,
		"[simulaton]":                `did you mean "simulation"?`,
		"[cosmology]\nOmega_M = 0.3": `did you mean "cosmology.omega_m"?`,
		"[[models]]\nw = -1":         `unknown setting "models[1].w"; did you mean "models.w0"?`,
		"[models]\nw0 = -1":          "begin each with [[models]]",
		"seed = 1\noutput = out":     "line 2",
		"checkpoint = 15":            `checkpoint must be a length of time`,
		"[box]\ngrid = 4":            "box.grid must be from 8 to 1024, not 4",
		"[box]\ngrid = 16.5":         "box.grid must be a whole number",
		"[box]\nsize = nan":          "box.size must be a number",
		"[box]\nsize = '750'":        `box.size must be a number, not "750"`,
		"[box]\ncorner = [1, 2]":     "box.corner must be a list of 3 values",
		"[samples]\nmock = 65536":    "from 1 to 65535",
		"[samples]\nkind = 'delta'":  `one of "linear", "white-noise"`,
		"":                           "either mock",
		"[samples]\nmock = 2":        "box.size and box.grid",
		"[samples]\nfiles = 'a.h5'":  "samples.kind",

		smallMock + "thin = 2":                                        "are for files",
		smallMock + "[cosmology]\nh = 70":                             "cosmology.h",
		smallMock + "[[models]]\n[[models]]":                          `"lcdm" is taken`,
		smallMock + "[[models]]\nw0 = -0.5\nwa = 0.6":                 "w0 + wa",
		smallMock + "[[classifiers]]\nname = 'smooth'":                "needs a method",
		smallMock + "[[classifiers]]\nname = 'a/b'\nmethod = 'tweb'":  "plain text",
		smallMock + "[[classifiers]]\nname = 'mask'\nmethod = 'tweb'": "taken",
		smallMock + "[prior.values]\ntweb = [0.1, 0.4, 0.4, 0.1]":     `lacks classifier "diva"`,
		densities + "[prior.values]\ntweb = [0.1, 0.4, 0.4, 0.4]":     "adds up to 1.3",
		densities + "[[classifiers]]\nmethod = 'DIVA'":                "T-web alone",
		densities + "[[models]]\n[[models]]\nw0 = -0.9":               "already evolved",
	} {
		if _, _, err := parseRun(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", text, err, want)
		}
	}
}

func TestFormatRoundTrips(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		want := SDSS()
		want.Output = "/" + Path(rapid.String().Draw(t, "output"))
		want.Seed = rapid.Int64Min(0).Draw(t, "seed")
		want.Checkpoint = Duration(rapid.Int64Range(0, 1e15).Draw(t, "checkpoint"))
		want.Classifiers[1].Threshold = rapid.Float64().Draw(t, "threshold")
		want.Prior.Values = map[string][4]float64{"tweb": {.1, .2, .3, .4}, "diva": {.25, .25, .25, .25}, "origami": {.7, .1, .1, .1}}
		got, _, err := parseRun(Format(want))
		if err != nil {
			t.Fatal(err)
		}
		if diff := cmp.Diff(want, got); diff != "" {
			t.Fatal(diff)
		}
	})
}

func TestIdentityLeavesOutWhatMayChange(t *testing.T) {
	a, b := SDSS(), SDSS()
	b.Samples.Mock, b.Output, b.Weights, b.Models[1].W0 = new(5), "elsewhere", map[string]float64{"u3": 2}, -0.8
	want := Identity(a)
	want["models[2].w0"] = "-0.8"
	if diff := cmp.Diff(want, Identity(b)); diff != "" {
		t.Error(diff)
	}
}

func TestSettingsPageMatchesTheSchema(t *testing.T) {
	const path, heading = "../../docs/settings.md", "## Top level\n\n"
	page, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	intro, got, _ := strings.Cut(string(page), heading)
	want := Reference(new(Defaults[Run]()))
	if *rewritePage {
		if err := os.WriteFile(path, []byte(intro+heading+want), 0o644); err != nil {
			t.Fatal(err)
		}
	} else if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("run go test ./internal/config -rewrite to update the page:\n%s", diff)
	}
}
