package pipeline

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strconv"

	"github.com/google/renameio/v2"

	"weft/hdf5io"
	"weft/internal/survey"
	"weft/internal/table"
)

const (
	surveySummaryFile = "summary.json"
	surveyResultFile  = "result.h5"
)

// sheet is a table of numbers, in which NaN is a gap. Each row may end in a word.
type sheet struct {
	names []string
	rows  [][]float64
	words []string
}

func (s *sheet) add(parts ...[]float64) { s.rows = append(s.rows, slices.Concat(parts...)) }

func (s *sheet) write(path string) error {
	var text bytes.Buffer
	csv := table.NewWriter(&text)
	_ = csv.Write(s.names...) // Flush reports a failure
	for i, row := range s.rows {
		fields := make([]string, len(s.names))
		for j, x := range row {
			if !math.IsNaN(x) {
				fields[j] = strconv.FormatFloat(x, 'g', -1, 64)
			}
		}
		if s.words != nil {
			fields[len(row)] = s.words[i]
		}
		_ = csv.Write(fields...)
	}
	if err := csv.Flush(); err != nil {
		return err
	}
	return renameio.WriteFile(path, text.Bytes(), 0o666)
}

var (
	planColumns = []string{"time",
		"low.share", "low.area", "low.exposure", "low.z_min", "low.z_max", "low.repeats",
		"high.share", "high.area", "high.exposure", "high.z_min", "high.z_max", "high.repeats"}
	figureColumns = []string{"sigma_w0", "sigma_wa", "detf", "ln_b", "ln_b_error", "ln_b_gaussian", "area_fraction", "inverse_area"}
)

func gaps(n int) []float64 { return slices.Repeat([]float64{math.NaN()}, n) }

func planValues(p *survey.Plan) []float64 {
	if p == nil {
		return gaps(len(planColumns))
	}
	values := []float64{p.Time}
	for _, s := range p.Strategies() {
		values = append(values, s.Share, s.Area, s.Exposure, s.ZMin, s.ZMax, s.Repeats)
	}
	return values
}

func figureValues(f *survey.Figures) []float64 {
	if f == nil {
		return gaps(len(figureColumns))
	}
	gap := new(math.NaN())
	return []float64{f.SigmaW0, f.SigmaWA, f.DETF, f.LnB, f.LnBError, f.LnBGaussian, *cmp.Or(f.AreaFraction, gap), *cmp.Or(f.InverseArea, gap)}
}

func binSheet(bins []survey.Bin) *sheet {
	s := &sheet{names: []string{"z_min", "z_max", "volume", "density", "bias", "np", "sigma_d", "sigma_h", "correlation", "mega_bin"}}
	for _, b := range bins {
		s.add([]float64{b.ZMin, b.ZMax, b.Volume, b.Density, b.Bias, b.NP, b.SigmaD, b.SigmaH, b.Correlation})
		s.words = append(s.words, b.MegaBin)
	}
	return s
}

func mapSheet(m *survey.Map) *sheet {
	s := &sheet{names: []string{"w0", "wa", "ln_b", "error"}}
	for i, w0 := range m.W0 {
		for j, wa := range m.WA {
			s.add([]float64{w0, wa, m.LnB[i][j], m.Error[i][j]})
		}
	}
	return s
}

// scanSheet has the axes, then the figures, then the rest of each plan.
func scanSheet(scan *survey.Scan) *sheet {
	s := new(sheet)
	for _, axis := range scan.Axes {
		s.names = append(s.names, axis.Name)
	}
	s.names = append(s.names, figureColumns...)
	var rest []int
	for i, name := range planColumns {
		if !slices.Contains(s.names, name) {
			s.names, rest = append(s.names, name), append(rest, i)
		}
	}
	s.names = append(s.names, "problem")
	for _, row := range scan.Rows {
		plan := planValues(row.Plan)
		for k, i := range rest {
			plan[k] = plan[i]
		}
		s.add(row.Values, figureValues(row.Figures), plan[:len(rest)])
		s.words = append(s.words, row.Problem)
	}
	return s
}

func chainSheet(chains [][]survey.Step) *sheet {
	s := &sheet{names: append([]string{"chain", "step", "figure"}, planColumns...)}
	for i, chain := range chains {
		for _, step := range chain {
			s.add([]float64{float64(i + 1), float64(step.Step), step.Figure}, planValues(&step.Plan))
		}
	}
	return s
}

// writeGrid writes each column of a sheet over the axes, which are its first columns, as an array.
func writeGrid(path, settings string, s *sheet, axes []survey.Axis) error {
	f, err := hdf5io.Create(path)
	if err != nil {
		return err
	}
	defer f.Close()
	var dims []int
	var errs []error
	for _, axis := range axes {
		dims = append(dims, len(axis.Values))
		errs = append(errs, hdf5io.WriteAll(f, "/axes/"+axis.Name, axis.Values),
			hdf5io.SetAttr(f, "/axes/"+axis.Name, "dimension", int64(len(dims)-1)), f.SetText("/axes/"+axis.Name, "unit", axis.Unit))
	}
	column := make([]float64, len(s.rows))
	for j := len(axes); j < len(s.rows[0]); j++ {
		for i, row := range s.rows {
			column[i] = row[j]
		}
		errs = append(errs, hdf5io.WriteAll(f, "/"+s.names[j], column, dims...))
	}
	errs = append(errs, hdf5io.SetAttr(f, "/", "format_version", int64(survey.FormatVersion)), f.SetText("/", "settings", settings))
	if err := cmp.Or(errs...); err != nil {
		return err
	}
	return f.Commit()
}

// WriteSurvey writes a survey command's files, with the summary last. Chains are those of optimize.
func WriteSurvey(dir string, s *survey.Summary, chains [][]survey.Step) error {
	text, err := json.MarshalIndent(s, "", "  ")
	if err != nil {
		return err
	}
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return err
	}
	sheets := map[string]*sheet{}
	var axes []survey.Axis
	if s.Plan != nil {
		sheets["bins"] = binSheet(s.Bins)
	}
	switch {
	case s.Command == "bayes":
		sheets[s.Command], axes = mapSheet(s.Map), []survey.Axis{{Name: "w0", Values: s.Map.W0}, {Name: "wa", Values: s.Map.WA}}
	case s.Scan != nil:
		sheets[s.Command], axes = scanSheet(s.Scan), s.Scan.Axes
	case s.Optimum != nil:
		sheets["chain"] = chainSheet(chains)
	}
	for name, sheet := range sheets {
		if err := sheet.write(filepath.Join(dir, name+".csv")); err != nil {
			return err
		}
	}
	if axes != nil {
		if err := writeGrid(filepath.Join(dir, surveyResultFile), s.Settings, sheets[s.Command], axes); err != nil {
			return err
		}
	}
	return renameio.WriteFile(filepath.Join(dir, surveySummaryFile), append(text, '\n'), 0o666)
}

// Summary reads the summary of the finished job.
func (s *Survey) Summary() (*survey.Summary, error) {
	text, err := os.ReadFile(filepath.Join(s.plan.Dir, surveySummaryFile))
	if err != nil {
		return nil, err
	}
	summary := new(survey.Summary)
	return summary, json.Unmarshal(text, summary)
}

// WritePosterior writes the posterior samples of both models as one CSV file.
// ΛCDM's have w0 = −1 and wa = 0.
func WritePosterior(path string, c *survey.Comparison) error {
	s := new(sheet)
	for _, p := range c.Models.W0WA.Parameters {
		s.names = append(s.names, p.Name)
	}
	n := len(s.names)
	s.names = append(s.names, "model")
	for _, x := range c.Models.W0WA.Samples {
		s.add(x[:n])
		s.words = append(s.words, "w0wa")
	}
	for _, x := range c.Models.LCDM.Samples {
		s.add([]float64{-1, 0}, x[:n-2])
		s.words = append(s.words, "lcdm")
	}
	if err := s.write(path); err != nil {
		return fmt.Errorf("writing %s: %w", path, err)
	}
	return nil
}
