package report

import (
	"fmt"
	"image/color"
	"maps"
	"slices"
	"strings"

	"weft/internal/survey"
)

// binFigure gives each mega-bin its own axes, since their errors can differ a thousandfold.
func binFigure(bins []survey.Bin) figure {
	var charts []chart
	for _, name := range survey.MegaBins {
		part := slices.DeleteFunc(slices.Clone(bins), func(b survey.Bin) bool { return b.MegaBin != name })
		if len(part) == 0 {
			continue
		}
		z := column(part, func(b *survey.Bin) float64 { return (b.ZMin + b.ZMax) / 2 })
		charts = append(charts, chart{xLabel: "redshift", yLabel: "error [%]", fromZero: true, series: []series{
			{lineOf("transverse distance", seriesColour(0)), z, column(part, func(b *survey.Bin) float64 { return b.SigmaD }), 1.7},
			{lineOf("expansion rate H", seriesColour(1)), z, column(part, func(b *survey.Bin) float64 { return b.SigmaH }), 1.7},
		}}, chart{xLabel: "redshift", yLabel: "nP at k = 0.2 h/Mpc", fromZero: true, series: []series{
			{lineOf("", grey), z, column(part, func(b *survey.Bin) float64 { return b.NP }), 1.7},
		}})
	}
	return chartFigure("bins", "Errors in each redshift bin", "Shot noise dominates the errors where nP is below 1.", charts...)
}

// profile gives, for each value of one axis in order, the largest value among the rows.
func profile(rows []survey.ScanRow, axis int, value func(*survey.Figures) float64) (x, y []float64) {
	best := map[float64]float64{}
	for _, row := range rows {
		if row.Figures == nil {
			continue
		}
		v := value(row.Figures)
		if before, seen := best[row.Values[axis]]; finite(v) && (!seen || v > before) {
			best[row.Values[axis]] = v
		}
	}
	x = slices.Sorted(maps.Keys(best))
	return x, column(x, func(at *float64) float64 { return best[*at] })
}

// A family is the rows of a scan that make one line.
type family struct {
	name string
	rows []survey.ScanRow
}

// families gives a line for each value of the other variable, if there is just
// one and it has few values, and else one line through the best rows.
func families(scan *survey.Scan, axis int) (list []family) {
	if len(scan.Axes) == 1 {
		return []family{{"with the survey", scan.Rows}}
	}
	other := 1 - axis
	if len(scan.Axes) > 2 || len(scan.Axes[other].Values) > len(seriesColours) {
		return []family{{"the best over the other variables", scan.Rows}}
	}
	for _, value := range scan.Axes[other].Values {
		rows := slices.DeleteFunc(slices.Clone(scan.Rows), func(row survey.ScanRow) bool { return row.Values[other] != value })
		list = append(list, family{setting(scan.Axes[other], value), rows})
	}
	return list
}

func scanChart(s *survey.Summary, axis int, m merit) chart {
	ch := chart{xLabel: withUnit(s.Scan.Axes[axis].Name, s.Scan.Axes[axis].Unit), yLabel: m.name}
	if before := m.of(s.Earlier); finite(before) {
		ch.series = append(ch.series, series{key: lineOf("earlier data alone", grey, dotted...), y: []float64{before}})
	}
	lines := families(s.Scan, axis)
	for i, f := range lines {
		x, y := profile(f.rows, axis, m.value)
		ch.series = append(ch.series, series{lineOf(f.name, seriesColour(i)), x, y, 1.5})
	}
	if m.logarithm && len(lines) == 1 && s.Method != survey.SavageDickey {
		x, y := profile(s.Scan.Rows, axis, func(f *survey.Figures) float64 { return f.LnBGaussian })
		ch.series = append(ch.series, series{lineOf("by Gaussian Savage–Dickey", seriesColour(1), dashed...), x, y, 0})
	}
	return ch
}

func scanFigures(s *survey.Summary) (figures []figure) {
	defined := slices.DeleteFunc(slices.Clone(merits), func(m merit) bool { return m.best(s.Scan) < 0 })
	for axis, variable := range s.Scan.Axes {
		var charts []chart
		for _, m := range defined {
			charts = append(charts, scanChart(s, axis, m))
		}
		figures = append(figures, chartFigure(fmt.Sprintf("scan%d", axis+1), "Figures of merit against "+variable.Name, "More is better in each panel.", charts...))
	}

	// A few thousand points show the relation as well as all of a large scan's.
	var rows []survey.ScanRow
	for part := range slices.Chunk(s.Scan.Rows, 1+len(s.Scan.Rows)/3000) {
		rows = append(rows, part[0])
	}
	values := func(m merit) []float64 {
		return column(rows, func(row *survey.ScanRow) float64 { return m.of(row.Figures) })
	}
	var charts []chart
	for _, m := range defined[1:] {
		charts = append(charts, chart{xLabel: merits[0].name, yLabel: m.name, series: []series{{dotsOf("", seriesColour(0)), values(merits[0]), values(m), 1.5}}})
	}
	return append(figures, chartFigure("merits", "Model selection against parameter estimation",
		"Each point is a survey of the scan. If they lie on a rising curve, the figures of merit agree on which survey is best.", charts...))
}

// variableOf reads a variable such as "low.area" from a plan. It is NaN in a
// mega-bin that has no time.
func variableOf(p *survey.Plan, name string) float64 {
	bin, field, _ := strings.Cut(name, ".")
	s := p.Strategies()[max(0, slices.Index(survey.MegaBins[:], bin))]
	if s.Share == 0 && field != "share" {
		return orNaN(nil)
	}
	return map[string]float64{"share": s.Share, "area": s.Area, "exposure": s.Exposure, "z_min": s.ZMin, "z_max": s.ZMax, "repeats": s.Repeats}[field]
}

func chainFigures(o *survey.Optimum) []figure {
	name := meritOf(o).name
	height := func(s *survey.Step) float64 { return s.Figure }
	progress := chart{xLabel: "step", yLabel: name}
	for i, chain := range o.Chains {
		line := lineOf("", seriesColour(i))
		if len(o.Chains) <= len(seriesColours) {
			line.text = fmt.Sprintf("chain %d", i+1)
		}
		progress.series = append(progress.series, series{line, column(chain, func(s *survey.Step) float64 { return float64(s.Step) }), column(chain, height), 0})
	}
	figures := []figure{chartFigure("chain", "The optimiser’s chains",
		"The figure of merit, in the fast form that guides the search, as each chain cools. Chains that end level have found the same peak.", progress)}

	steps := slices.Concat(o.Chains...)
	var charts []chart
	for _, r := range o.Ranges {
		charts = append(charts, chart{xLabel: withUnit(r.Name, r.Unit), yLabel: name, band: &span{r.Lo, r.Hi}, series: []series{
			{dotsOf("visited", seriesColour(0)), column(steps, func(s *survey.Step) float64 { return variableOf(&s.Plan, r.Name) }), column(steps, height), 0.6},
			{dotsOf("best", color.Black), []float64{r.Best}, []float64{o.Finalists[0].Fast}, 2.2},
		}})
	}
	if len(charts) > 0 {
		figures = append(figures, chartFigure("variables", "The figure of merit against each variable",
			"The surveys that the chains visited. In the shaded range, the best survey stays within 10% of its figure of merit.", charts...))
	}
	return figures
}
