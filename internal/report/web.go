package report

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"weft/hdf5io"
	"weft/internal/info"
)

// A webResult is the open result of a cosmic-web run.
type webResult struct {
	*volume
	summary  info.Summary
	mask     cube
	home     int      // the plane in the figure files
	galaxies [][]spot // by plane
	sets     []mapSet
}

func writeWeb(dir string, summary []byte) (err error) {
	r := new(webResult)
	if err := decodeSummary(dir, summary, &r.summary); err != nil {
		return err
	}
	if err := r.checkSummary(); err != nil {
		return fmt.Errorf("%s %w", filepath.Join(dir, summaryFile), err)
	}
	if r.volume, err = openVolume(filepath.Join(dir, resultFile)); err != nil {
		return err
	}
	defer r.file.Close()
	if err := r.load(); err != nil {
		return err
	}
	p := r.page()
	if err := r.illustrate(dir, p); err != nil {
		return err
	}
	if err := r.writeXDMF(dir); err != nil {
		return err
	}
	return p.save(dir)
}

func (r *webResult) checkSummary() error {
	if len(r.summary.Order) == 0 {
		return errors.New("lists no classifiers: it is not from a run or a survey job")
	}
	for _, name := range r.summary.Order {
		c, g := r.summary.Classifiers[name], r.summary.Galaxies
		if c == nil {
			return fmt.Errorf("lists the classifier %q but has no figures for it", name)
		}
		if c.Counts != nil && slices.ContainsFunc(c.Counts[:], func(row []int64) bool { return g == nil || len(row) != len(g.Labels) }) {
			return fmt.Errorf("has galaxy counts for %q that do not match its labels", name)
		}
	}
	return nil
}

func (r *webResult) load() (err error) {
	if r.mask, err = r.cube("/mask"); err != nil {
		return err
	}
	if r.home, err = r.face(r.mask); err != nil {
		return err
	}
	if r.galaxies, err = r.galaxiesByPlane(); err != nil {
		return err
	}
	r.sets, err = r.mapSets()
	return err
}

func (r *webResult) overlay(at int) (overlay, error) {
	mask, err := r.cut(r.mask, at)
	return overlay{outlineOf(mask), r.galaxies[at]}, err
}

// illustrate saves the figures and gives them, with their slider, to the page.
func (r *webResult) illustrate(dir string, p *page) error {
	over, err := r.overlay(r.home)
	if err != nil {
		return err
	}
	figures := make([]figure, len(r.sets))
	for i := range r.sets {
		if figures[i], err = r.sets[i].figure(r.volume, r.home, over); err != nil {
			return err
		}
	}
	figures = slices.Concat(figures, utilityFigures(&r.summary))
	if r.summary.Mock {
		for i := range figures {
			figures[i].mark = strings.TrimSuffix("Mock data, "+figures[i].mark, ", ")
		}
	}
	for _, ext := range []string{".png", ".pdf"} {
		_ = os.Remove(filepath.Join(dir, figuresDir, labelsFigure+ext)) // there may be none
	}
	if p.Figures, err = saveFigures(dir, figures); err != nil {
		return err
	}
	budget := int(pageBudget)
	for i := range p.Figures {
		budget -= len(p.Figures[i].PNG)
	}
	if p.Slider, err = r.slider(budget); err != nil {
		return err
	}
	for i, strip := range p.Slider.Start().Strips {
		p.Figures[i].Moving = r.sets[i].moving(&figures[i], strip)
	}
	return nil
}

// page sets out the words and tables.
func (r *webResult) page() *page {
	s := &r.summary
	p := &page{
		Title: "The cosmic web",
		Subtitle: fmt.Sprintf("%s · %g Mpc/h box · %d³ voxels · %s", plural(r.samples(), "sample"), r.size, r.grid,
			plural(len(s.Order), "classifier")),
		Answer:   webAnswer(s),
		Opening:  []table{aimTable(s), utilityTable(s)},
		Notes:    s.Notes,
		Tables:   append(priorTables(s), galaxyTables(s)...),
		Settings: r.text("/", "settings"),
	}
	p.Tables = append(p.Tables, r.setupTable())
	if s.Mock {
		p.Warning = "Mock data. These samples come from Weft’s built-in mock survey: nothing here is a measurement of the real sky."
	}
	return p
}

func (r *webResult) samples() int {
	if r.summary.Samples == nil {
		return 0
	}
	return *r.summary.Samples
}

func plural(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprintf("%d %s", n, noun)
}

// text and numbers read attributes that only describe a run. One that a run does
// not have, such as the cosmology of finished densities, is left blank.
func (r *webResult) text(object, name string) string {
	value, _ := r.file.Text(object, name)
	return value
}

func (r *webResult) numbers(object, name string) []float64 {
	values, _ := hdf5io.Attrs[float64](r.file, object, name)
	return values
}

// describe lists entry i of each attribute in the pairs of name and symbol.
func (r *webResult) describe(object string, i int, attributes ...[2]string) string {
	var parts []string
	for _, a := range attributes {
		if values := r.numbers(object, a[0]); i < len(values) && finite(values[i]) {
			parts = append(parts, fmt.Sprintf("%s = %s", a[1], strings.Replace(fmt.Sprintf("%.4g", values[i]), "-", "−", 1)))
		}
	}
	return strings.Join(parts, ", ")
}

func (r *webResult) setupTable() table {
	t := table{Title: "Set-up", Prose: true}
	t.add("Samples", fmt.Sprintf("%d (%s)", r.samples(), r.text("/", "source")))
	t.add("Box", fmt.Sprintf("%g Mpc/h, with its corner at (%s, %s, %s) Mpc/h", r.size,
		fixedPoint(r.corner[0], 1), fixedPoint(r.corner[1], 1), fixedPoint(r.corner[2], 1)))
	if v := r.summary.Voxels; v != nil {
		t.add("Observed", fmt.Sprintf("%.1f%% of the voxels", 100*float64(v.Observed)/float64(v.Observed+v.Unobserved)))
	}
	t.add("Cosmology", r.describe("/", 0, [][2]string{{"omega_m", "Ωm"}, {"omega_b", "Ωb"}, {"h", "h"}, {"sigma8", "σ₈"}, {"n_s", "ns"}}...))
	for i, name := range r.summary.Models {
		t.add("Model "+name, r.describe("/", i, [][2]string{{"model_w0", "w₀"}, {"model_wa", "wₐ"}, {"model_sigma8", "σ₈"}}...))
	}
	for _, name := range r.summary.Order {
		t.add("Classifier "+name, r.text("/"+name, "method")+"; "+
			r.describe("/"+name, 0, [][2]string{{"threshold", "threshold"}, {"smoothing", "smoothing in Mpc/h"}}...))
	}
	t.add("Weft", r.text("/", "version"))
	return t
}
