package report

import (
	"fmt"
	"slices"
	"strconv"

	"weft/internal/survey"
)

// meritNote explains the three figures of merit.
func meritNote(s *survey.Summary) string {
	return fmt.Sprintf("DETF is 1/√det of the covariance of w₀ and wₐ. ln B(−1, 0) is the log Bayes factor for ΛCDM if it is true. "+
		"The area is the part of the prior in which ΛCDM would survive, with ln B above %s; it is found by %s.",
		fixedPoint(s.Threshold, 1), methodNames[s.AreaMethod])
}

func meritHeader() (names []string) {
	for _, m := range merits {
		names = append(names, m.name)
	}
	return names
}

func meritCells(f *survey.Figures) (cells []string) {
	for _, m := range merits {
		v := m.of(f)
		cells = append(cells, fixedPoint(v, decimalsFor(v, 4)))
	}
	return cells
}

func meritTable(s *survey.Summary) table {
	t := table{Header: slices.Concat([]string{"Data", "σ(w₀)", "σ(wₐ)"}, meritHeader(), []string{"Area of the prior"}), Note: meritNote(s)}
	row := func(name string, f *survey.Figures) {
		area := undefined
		if f.AreaFraction != nil {
			area = percent(*f.AreaFraction)
		}
		cells := meritCells(f)
		cells[1] = withError(f.LnB, f.LnBError)
		t.add(slices.Concat([]string{name, significant(f.SigmaW0), significant(f.SigmaWA)}, cells, []string{area})...)
	}
	if s.Earlier != nil {
		row("earlier data alone", s.Earlier)
	}
	row("with the survey", s.Figures)
	return t
}

func planTable(p *survey.Plan) table {
	t := table{Title: "The survey", Header: []string{"Mega-bin", "Time [h]", "Area [deg²]", "z from", "z to", "Exposure [min]", "Repeats"}}
	for i, s := range p.Strategies() {
		if s.Share > 0 {
			t.add(survey.MegaBins[i], significant(s.Share*p.Time), significant(s.Area), fixedPoint(s.ZMin, 2), fixedPoint(s.ZMax, 2),
				significant(s.Exposure), fixedPoint(s.Repeats, 0))
		}
	}
	return t
}

func binTable(bins []survey.Bin) table {
	t := table{
		Title:  "Redshift bins",
		Header: []string{"Redshift", "Volume [(Gpc/h)³]", "Density [h³/Mpc³]", "Bias", "nP", "σ(D) [%]", "σ(H) [%]", "Correlation"},
		Note:   "Errors are on the transverse distance over the sound horizon, and on H times the sound horizon. nP is at k = 0.2 h/Mpc.",
	}
	for _, b := range bins {
		t.add(fmt.Sprintf("%.2f to %.2f", b.ZMin, b.ZMax), significant(b.Volume), significant(b.Density), fixedPoint(b.Bias, 2),
			significant(b.NP), significant(b.SigmaD), significant(b.SigmaH), fixedPoint(b.Correlation, 2))
	}
	return t
}

// withUnit labels a variable.
func withUnit(name, unit string) string {
	if unit == "" {
		return name
	}
	return name + " [" + unit + "]"
}

func rangeTable(o *survey.Optimum) table {
	t := table{
		Title: "Room to move", Header: []string{"Variable", "Best", "From", "To"},
		Note: "How far each variable can move, alone, before " + meritOf(o).name + " falls by 10%. Area and exposure move together.",
	}
	for _, r := range o.Ranges {
		t.add(withUnit(r.Name, r.Unit), significant(r.Best), significant(r.Lo), significant(r.Hi))
	}
	return t
}

func finalistTable(o *survey.Optimum) table {
	t := table{Title: "The best survey of each chain", Header: slices.Concat([]string{"Survey"}, meritHeader())}
	for i := range o.Finalists {
		f := &o.Finalists[i]
		t.add(slices.Concat([]string{describePlan(&f.Plan)}, meritCells(&f.Figures))...)
	}
	return t
}

func scanWinners(s *survey.Summary) table {
	t := table{Prose: true, Header: []string{"Aim", "Figure", "Best survey", "Value", "Over the scan’s worst", "Over earlier data"}, Note: meritNote(s)}
	for _, m := range merits {
		i := m.best(s.Scan)
		if i < 0 {
			continue
		}
		best := m.of(s.Scan.Rows[i].Figures)
		worst := best
		for _, row := range s.Scan.Rows {
			if v := m.of(row.Figures); v < worst {
				worst = v
			}
		}
		t.add(m.aim, m.name, describeRow(s.Scan, s.Scan.Rows[i]), significant(best), m.gain(best, worst), m.gain(best, m.of(s.Earlier)))
	}
	return t
}

// maxScanRows is the most rows of a scan that the page lists.
const maxScanRows = 200

func scanTable(scan *survey.Scan) table {
	t := table{Title: "Every survey"}
	for _, axis := range scan.Axes {
		t.Header = append(t.Header, withUnit(axis.Name, axis.Unit))
	}
	t.Header = append(t.Header, meritHeader()...)
	for _, row := range scan.Rows[:min(len(scan.Rows), maxScanRows)] {
		var cells []string
		for _, v := range row.Values {
			cells = append(cells, strconv.FormatFloat(v, 'g', 6, 64))
		}
		t.add(append(cells, meritCells(row.Figures)...)...)
	}
	if len(scan.Rows) > maxScanRows {
		t.Title = fmt.Sprintf("The first %d of %d surveys", maxScanRows, len(scan.Rows))
	}
	if i := slices.IndexFunc(scan.Rows, func(row survey.ScanRow) bool { return row.Problem != "" }); i >= 0 {
		t.Note = fmt.Sprintf("Some surveys have no figures. For %s: %s.", describeRow(scan, scan.Rows[i]), scan.Rows[i].Problem)
	}
	return t
}
