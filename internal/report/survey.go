package report

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"weft/internal/survey"
)

var methodNames = map[string]string{
	survey.Quadrature: "quadrature", survey.Nested: "nested sampling", survey.SavageDickey: "the Gaussian Savage–Dickey ratio",
}

func writeSurvey(dir string, summary []byte) (err error) {
	s := new(survey.Summary)
	if err := decodeSummary(dir, summary, s); err != nil {
		return err
	}
	if !complete(s) {
		return errors.New(filepath.Join(dir, summaryFile) + " lacks parts of a survey's result: run the job again")
	}
	p := &page{
		Title:    "Dark-energy survey",
		Subtitle: fmt.Sprintf("weft survey %s · ln B by %s · uniform prior %s", s.Command, methodNames[s.Method], s.Prior),
		Settings: s.Settings,
	}
	var figures []figure
	if s.Scan != nil {
		p.Answer, p.Opening, p.Tables = scanAnswer(s), []table{scanWinners(s)}, []table{scanTable(s.Scan)}
		best := s.Scan.Rows[merits[0].best(s.Scan)]
		figures = append(scanFigures(s), ellipseFigure(s, best.Figures, "with the best survey for DETF"))
	} else {
		p.Answer, p.Opening, p.Tables = surveyAnswer(s), []table{meritTable(s), planTable(s.Plan)}, []table{binTable(s.Bins)}
		if s.Map != nil {
			figures = append(figures, bayesFigure(s))
		}
		figures = append(figures, ellipseFigure(s, s.Figures, "with the survey"), binFigure(s.Bins))
	}
	if o := s.Optimum; o != nil {
		p.Opening, p.Tables = append(p.Opening, rangeTable(o)), append(p.Tables, finalistTable(o))
		figures = append(figures, chainFigures(o)...)
	}
	if p.Figures, err = saveFigures(dir, figures); err != nil {
		return err
	}
	return p.save(dir)
}

// complete reports whether a summary has every part that the report indexes.
func complete(s *survey.Summary) bool {
	if m := s.Map; m != nil && (min(len(m.W0), len(m.WA)) < 2 || len(m.LnB) != len(m.W0) ||
		slices.ContainsFunc(m.LnB, func(row []float64) bool { return len(row) != len(m.WA) })) {
		return false
	}
	if s.Optimum != nil && (meritOf(s.Optimum) == nil || len(s.Optimum.Finalists) == 0) {
		return false
	}
	if s.Scan == nil {
		return s.Plan != nil && s.Figures != nil && len(s.Bins) > 0
	}
	return merits[0].best(s.Scan) >= 0 &&
		!slices.ContainsFunc(s.Scan.Rows, func(row survey.ScanRow) bool { return len(row.Values) != len(s.Scan.Axes) })
}

// A merit is one of the three figures of merit. More is better for each.
type merit struct {
	key, name, aim string
	value          func(*survey.Figures) float64
	logarithm      bool // so gains are differences, not ratios
}

var merits = []merit{
	{"detf", "DETF", "measuring w₀ and wₐ", func(f *survey.Figures) float64 { return f.DETF }, false},
	{"ln-b", "ln B(−1, 0)", "confirming ΛCDM", func(f *survey.Figures) float64 { return f.LnB }, true},
	{"area", "1/area", "ruling out ΛCDM", func(f *survey.Figures) float64 { return orNaN(f.InverseArea) }, false},
}

func meritOf(o *survey.Optimum) *merit {
	if i := slices.IndexFunc(merits, func(m merit) bool { return m.key == o.Figure }); i >= 0 {
		return &merits[i]
	}
	return nil
}

// of is NaN for a survey that has no figures.
func (m *merit) of(f *survey.Figures) float64 {
	if f == nil {
		return orNaN(nil)
	}
	return m.value(f)
}

// gain says how far one value of the figure exceeds another.
func (m *merit) gain(value, over float64) string {
	switch {
	case !finite(value - over):
		return undefined
	case m.logarithm:
		return strings.Replace("+"+fixedPoint(value-over, 2), "+−", "−", 1)
	}
	return "× " + fixedPoint(value/over, 2)
}

// best is the index of a scan's best row, or −1 if no row has the figure.
func (m *merit) best(scan *survey.Scan) int {
	best := -1
	for i, row := range scan.Rows {
		if v := m.of(row.Figures); finite(v) && (best < 0 || v > m.of(scan.Rows[best].Figures)) {
			best = i
		}
	}
	return best
}

// against gives a figure's value, and what the earlier data reach alone.
func (m *merit) against(f, earlier *survey.Figures) string {
	text := m.name + " = " + significant(m.of(f))
	if before := m.of(earlier); finite(before) {
		text += ", against " + significant(before) + " without it"
	}
	return text
}

// describePlan puts a survey in words.
func describePlan(p *survey.Plan) string {
	var parts []string
	for _, s := range p.Strategies() {
		if s.Share > 0 {
			parts = append(parts, fmt.Sprintf("%.0f deg² at z = %.2f to %.2f, in %s-minute exposures", s.Area, s.ZMin, s.ZMax, significant(s.Exposure)))
		}
	}
	return strings.Join(parts, ", and ")
}

func surveyAnswer(s *survey.Summary) []string {
	f := s.Figures
	var sentences []string
	if s.Optimum != nil {
		sentences = append(sentences, fmt.Sprintf("The best survey for %s covers %s.", meritOf(s.Optimum).aim, describePlan(s.Plan)))
	}
	sentences = append(sentences,
		fmt.Sprintf("The survey measures w₀ to ±%s and wₐ to ±%s: %s.", significant(f.SigmaW0), significant(f.SigmaWA), merits[0].against(f, s.Earlier)),
		fmt.Sprintf("If ΛCDM is true, the verdict is “%s”: %s.", f.Verdict, merits[1].against(f, s.Earlier)))
	if f.AreaFraction != nil {
		text := fmt.Sprintf("If dark energy evolves, ΛCDM is ruled out over %s of the prior", percent(1-*f.AreaFraction))
		if s.Earlier != nil && s.Earlier.AreaFraction != nil {
			text += ", against " + percent(1-*s.Earlier.AreaFraction)
		}
		sentences = append(sentences, text+".")
	}
	return sentences
}

func percent(fraction float64) string { return fixedPoint(100*fraction, 1) + "%" }

// describeRow names a scan's survey by its variables.
func describeRow(scan *survey.Scan, row survey.ScanRow) string {
	parts := make([]string, len(scan.Axes))
	for i, axis := range scan.Axes {
		parts[i] = setting(axis, row.Values[i])
	}
	return strings.Join(parts, ", ")
}

func setting(axis survey.Axis, value float64) string {
	return strings.TrimSpace(fmt.Sprintf("%s = %.6g %s", axis.Name, value, axis.Unit))
}

func scanAnswer(s *survey.Summary) (sentences []string) {
	for _, m := range merits {
		if i := m.best(s.Scan); i >= 0 {
			row := s.Scan.Rows[i]
			sentences = append(sentences, fmt.Sprintf("For %s, the best survey has %s: %s.", m.aim, describeRow(s.Scan, row), m.against(row.Figures, s.Earlier)))
		}
	}
	return sentences
}
