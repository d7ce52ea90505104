package report

import (
	"bytes"
	"encoding/xml"
	"image"
	"image/color"
	"image/png"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"gonum.org/v1/plot/vg"
	"pgregory.net/rapid"

	"weft/hdf5io"
	"weft/internal/info"
)

func readFile(t *testing.T, path ...string) []byte {
	t.Helper()
	content, err := os.ReadFile(filepath.Join(path...))
	must(t, err)
	return content
}

func readPNG(t *testing.T, path ...string) image.Image {
	t.Helper()
	img, err := png.Decode(bytes.NewReader(readFile(t, path...)))
	must(t, err)
	return img
}

// colourAt is a figure's colour at fractions u and z across one of its panels.
func colourAt(img image.Image, cell vg.Rectangle, u, z float64) color.Color {
	p := (&axes{Rectangle: cell, x: span{0, 1}, y: span{0, 1}}).point(u, z)
	return color.RGBAModel.Convert(img.At(int(p.X.Dots(dpi)), img.Bounds().Dy()-int(p.Y.Dots(dpi))))
}

func TestWebReport(t *testing.T) {
	dir := syntheticWeb(t, markupName, shellName)
	path, err := Write(dir)
	must(t, err)
	page := string(readFile(t, path))

	t.Run("opens with the answer", func(t *testing.T) {
		const shell = "$(id) &amp; &#39;λ&#39; &lt;!--"
		for _, want := range []string{"For mapping the cosmic web, " + shell + " is best: 25% above &lt;img", "3.0 times " + shell, "Mock data.", "y = 0.0 Mpc/h"} {
			if !strings.Contains(page, want) {
				t.Errorf("the page lacks %q", want)
			}
		}
		if strings.Contains(page, markupName) || strings.Contains(page, scriptName) || strings.Contains(page, "ZgotmplZ") {
			t.Error("the page has a name as markup, or a value that the template refused")
		}
	})

	t.Run("saves every figure", func(t *testing.T) {
		for _, name := range []string{"posterior", "primordial", "decision", "truth", "kl", "entropy", "js_classifiers", "js_models", "utilities", "labels"} {
			readPNG(t, dir, figuresDir, name+".png")
			if !bytes.HasPrefix(readFile(t, dir, figuresDir, name+".pdf"), []byte("%PDF-")) {
				t.Errorf("%s.pdf is not a PDF", name)
			}
		}
	})

	t.Run("draws x rightwards and z upwards", func(t *testing.T) {
		probabilities := (&mapSet{panels: make([]panel, 8)}).layout()
		types := (&mapSet{panels: make([]panel, 2), scale: typeScale}).layout()
		late, early, truth := readPNG(t, dir, figuresDir, "posterior.png"), readPNG(t, dir, figuresDir, "primordial.png"), readPNG(t, dir, figuresDir, "truth.png")
		for web := range 4 {
			u, z := 0.3+0.5*float64(web%2), 0.3+0.5*float64(web/2)
			got := []color.Color{
				colourAt(late, probabilities.cell(web), u, z), colourAt(late, probabilities.cell(3-web), u, z),
				colourAt(early, probabilities.cell(4+web), u, z), colourAt(truth, types.cell(1), u, z),
			}
			if diff := cmp.Diff([]color.Color{viridis[levels-1], viridis[0], viridis[levels/2], typeScale.palette[web]}, got); diff != "" {
				t.Errorf("%s:\n%s", typeNames[web], diff)
			}
		}
	})

	t.Run("describes the maps in XDMF", func(t *testing.T) {
		var doc xdmf
		must(t, xml.Unmarshal(readFile(t, dir, xdmfFile), &doc))
		i := slices.IndexFunc(doc.Grid.Attribute, func(a xdmfAttribute) bool { return a.Name == markupName+"/posterior/filament" })
		if i < 0 {
			t.Fatal("no filaments")
		}
		file, dataset, _ := strings.Cut(doc.Grid.Attribute[i].DataItem.Location, ":")
		nodes, err := hdf5io.Open(filepath.Join(dir, file))
		must(t, err)
		defer nodes.Close()
		filaments, err := hdf5io.ReadAll[float32](nodes, dataset)
		must(t, err)
		if want := certain(testGrid, 1)[2*len(filaments):][:len(filaments)]; !slices.Equal(filaments, want) {
			t.Error("the view does not show the filaments")
		}
		positions, err := hdf5io.ReadAll[float32](nodes, nodesPath)
		must(t, err)
		if got := positions[3*((1*testGrid+2)*testGrid+3):][:3]; !slices.Equal(got, []float32{-90, -30, 50}) {
			t.Errorf("node (1, 2, 3) is at %v", got)
		}
	})
}

func openSynthetic(t *testing.T) *webResult {
	t.Helper()
	dir := syntheticWeb(t, "tweb")
	v, err := openVolume(filepath.Join(dir, resultFile))
	must(t, err)
	t.Cleanup(v.file.Close)
	r := &webResult{volume: v}
	must(t, decodeSummary(dir, readFile(t, dir, summaryFile), &r.summary), r.load())
	return r
}

func TestOverlayOfTheHomePlane(t *testing.T) {
	r := openSynthetic(t)
	if r.normal != 1 || r.home != 5 {
		t.Fatalf("cut along axis %d at %d, want y at 5", r.normal, r.home)
	}
	got, err := r.overlay(r.home)
	must(t, err)
	want := overlay{
		outline:  [][2]spot{{{2, 1}, {2, 7}}, {{12, 1}, {12, 7}}, {{2, 1}, {12, 1}}, {{2, 7}, {12, 7}}},
		galaxies: []spot{{3.5, 4.5}, {8.5, 2.5}},
	}
	if diff := cmp.Diff(want, got, cmp.AllowUnexported(overlay{}, spot{})); diff != "" {
		t.Error(diff)
	}
}

func TestSliderKeepsToItsBudget(t *testing.T) {
	r := openSynthetic(t)
	for budget, frames := range map[int]span{0: {1, 1}, 40e3: {2, 8}, 1e7: {testGrid, testGrid}} {
		s, err := r.slider(budget)
		must(t, err)
		bytes := 0
		for _, f := range s.Frames {
			bytes += f.bytes()
		}
		if n := float64(len(s.Frames)); n < frames.lo || n > frames.hi || n > 1 && bytes > budget || s.Frames[s.Home].Where != r.where(r.home) {
			t.Errorf("budget %d: %v frames of %d bytes, starting at %s", budget, n, bytes, s.Frames[s.Home].Where)
		}
	}
}

func TestAnswerRespectsTheErrors(t *testing.T) {
	s := info.NewSummary()
	s.Add("a").U1, s.Add("a").U1Error = new(0.50), new(0.03)
	if got, want := webAnswer(s)[0], "For mapping the cosmic web, a reaches U1 = 0.500 Sh."; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
	s.Add("b").U1, s.Add("b").U1Error = new(0.54), new(0.03)
	if got, want := webAnswer(s)[0], "For mapping the cosmic web, b and a are level."; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
	if got, want := aimTable(s).Rows[0][3], "8.0% above a, within the errors"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
	s.Add("b").U1Prime = new(1 / 0.4)
	if got := webAnswer(s)[0]; !strings.Contains(got, "b reaches U1 = 0.540 Sh, but much of that is noise") {
		t.Errorf("got %q", got)
	}
}

func TestBadFoldersAreRefused(t *testing.T) {
	for summary, cause := range map[string]string{
		"":                           "no finished result",
		"{":                          "not a summary",
		`{"format_version": 2}`:      "newer Weft",
		`{"command": "scan"}`:        "lacks parts",
		`{"format_version": 1}`:      "lists no classifiers",
		`{"classifier_order":["a"]}`: "no figures",
		`{"classifier_order":["a"],"classifiers":{"a":{"counts":[[1],[1],[1],[1]]}}}`: "do not match",
		`{"classifier_order":["a"],"classifiers":{"a":{}}}`:                           resultFile,
	} {
		dir := t.TempDir()
		if summary != "" {
			must(t, os.WriteFile(filepath.Join(dir, summaryFile), []byte(summary), 0o600))
		}
		if _, err := Write(dir); err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("%s: got %v, want %q", summary, err, cause)
		}
	}
}

func TestSlice(t *testing.T) {
	const n = 6
	dir := t.TempDir()
	f, err := hdf5io.Create(filepath.Join(dir, "types.h5"))
	must(t, err)
	defer f.Close()
	must(t, hdf5io.SetAttr(f, "/", "box_size", testBox), hdf5io.SetAttrs(f, "/", "corner", testCorner),
		hdf5io.WriteAll(f, "/tweb/type", cubes(1, n, func(_, x, y, z int) uint8 { return uint8(quadrant(x, y, z, n)) }), n, n, n),
		f.SetText("/", "length_unit", "cell"), f.Commit(), Slice(f.Path(), filepath.Join(dir, "slice.png")))
	img, cell := readPNG(t, dir, "slice.png"), (&mapSet{panels: make([]panel, 1), scale: typeScale}).layout().cell(0)
	for web, at := range [][2]float64{{0.75, 0.75}, {0.25, 0.25}, {0.75, 0.25}, {0.25, 0.75}} {
		if got := colourAt(img, cell, at[0], at[1]); got != typeScale.palette[web] {
			t.Errorf("%s is drawn as %v", typeNames[web], got)
		}
	}
}

func TestTicksAreRoundAndDistinct(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		unit := math.Pow(10, rapid.Float64Range(-8, 8).Draw(t, "decades"))
		lo := rapid.Float64Range(-20, 20).Draw(t, "lo")
		s := span{lo * unit, (lo + 1) * unit}
		ticks := s.ticks(vg.Length(rapid.IntRange(0, 12).Draw(t, "parts")))
		if len(ticks) < 2 || len(ticks) > 9 {
			t.Fatalf("%v has ticks %v", s, ticks)
		}
		for i, tick := range ticks {
			if f := s.fraction(tick.value); f < -1e-6 || f > 1+1e-6 || i > 0 && tick.text == ticks[i-1].text {
				t.Fatalf("%v has ticks %v", s, ticks)
			}
		}
	})
}
