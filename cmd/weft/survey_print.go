package main

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"weft/internal/survey"
)

func surveyListings(s *survey.Summary) (all []listing) {
	if s.Optimum != nil {
		all = append(all, finalistListing(s.Optimum))
	}
	if s.Plan != nil {
		all = append(all, planListing(s.Plan))
	}
	switch {
	case s.Optimum != nil:
		all = append(all, rangeListing(s.Optimum))
	case s.Command == "bayes":
		all = append(all, mapListing(s.Map))
	case s.Scan != nil:
		return []listing{scanListing(s)}
	default:
		all = append(all, binListing(s.Bins))
	}
	return append(all, figureListing(s))
}

// digits formats x to four significant digits, or more where it is a large whole number.
func digits(x float64) string {
	if math.Abs(x) >= 1000 && math.Abs(x) < 1e9 {
		return number(x, 0)
	}
	return strconv.FormatFloat(x, 'g', 4, 64)
}

// orDash formats scale times a value that may be undefined.
func orDash(x *float64, scale float64, decimals int) string {
	if x == nil {
		return "-"
	}
	return number(*x*scale, decimals)
}

func planListing(p *survey.Plan) listing {
	l := listing{
		Title:  fmt.Sprintf("Survey of %s hours", digits(p.Time)),
		Header: []string{"mega-bin", "share", "area (deg²)", "exposure (min)", "z_min", "z_max", "repeats"},
	}
	for i, s := range p.Strategies() {
		if s.Share > 0 {
			l.add(survey.MegaBins[i], digits(s.Share), digits(s.Area), digits(s.Exposure), digits(s.ZMin), digits(s.ZMax), digits(s.Repeats))
		}
	}
	return l
}

func binListing(bins []survey.Bin) listing {
	l := listing{
		Title:  "Distance errors",
		Header: []string{"z", "V (Gpc/h)³", "n (h/Mpc)³", "bias", "nP", "σ(D) %", "σ(H) %", "correlation"},
	}
	for _, b := range bins {
		l.add(number(b.ZMin, 2)+"-"+number(b.ZMax, 2), number(b.Volume, 3), fmt.Sprintf("%.2e", b.Density),
			number(b.Bias, 2), number(b.NP, 2), number(b.SigmaD, 2), number(b.SigmaH, 2), number(b.Correlation, 2))
	}
	return l
}

var figureHeader = []string{"σ(w0)", "σ(wa)", "DETF", "ln B(-1,0)", "Savage-Dickey", "area %", "area⁻¹", "verdict"}

func figureCells(f *survey.Figures) []string {
	lnB := number(f.LnB, 3)
	if f.LnBError > 0 {
		lnB += " ± " + number(math.Ceil(1000*f.LnBError)/1000, 3)
	}
	return []string{number(f.SigmaW0, 3), number(f.SigmaWA, 3), number(f.DETF, 2), lnB, number(f.LnBGaussian, 3),
		orDash(f.AreaFraction, 100, 1), orDash(f.InverseArea, 1, 3), f.Verdict}
}

func figureNote(s *survey.Summary) string {
	return fmt.Sprintf("Prior: %s. ln B is by %s.\nThe area is the part of the prior with ln B > %g, by %s, with %s density.",
		s.Prior, s.Method, s.Threshold, s.AreaMethod, s.Density)
}

func figureListing(s *survey.Summary) listing {
	l := listing{Title: "Figures of merit", Header: append([]string{"data"}, figureHeader...), Note: figureNote(s)}
	if s.Earlier != nil {
		l.add(append([]string{"earlier"}, figureCells(s.Earlier)...)...)
	}
	l.add(append([]string{"with survey"}, figureCells(s.Figures)...)...)
	return l
}

func scanListing(s *survey.Summary) listing {
	const mostRows = 200
	l := listing{Note: figureNote(s)}
	for _, axis := range s.Scan.Axes {
		l.Header = append(l.Header, axis.Name)
	}
	l.Header = append(l.Header, figureHeader...)
	if s.Earlier != nil {
		l.add(slices.Concat([]string{"earlier"}, make([]string, len(s.Scan.Axes)-1), figureCells(s.Earlier))...)
	}
	for _, row := range s.Scan.Rows[:min(len(s.Scan.Rows), mostRows)] {
		var cells []string
		for _, v := range row.Values {
			cells = append(cells, digits(v))
		}
		if row.Figures != nil {
			l.add(append(cells, figureCells(row.Figures)...)...)
		} else {
			l.add(slices.Concat(cells, slices.Repeat([]string{"-"}, len(figureHeader)-1), []string{row.Problem})...)
		}
	}
	if n := len(s.Scan.Rows); n > mostRows {
		l.Note = fmt.Sprintf("These are the first %d of %d surveys; scan.csv has them all.\n%s", mostRows, n, l.Note)
	}
	return l
}

// mapListing draws the map in characters, one for each of Jeffreys' bands.
func mapListing(m *survey.Map) listing {
	l := listing{
		Title: fmt.Sprintf("ln B for each truth: wa upwards, w0 from %g (left) to %g", m.W0[0], m.W0[len(m.W0)-1]),
		Note:  "#  above 5    @  2.5 to 5    O  1 to 2.5    o  -1 to 1    +  -2.5 to -1    :  -5 to -2.5    .  below -5",
	}
	for j, wa := range slices.Backward(m.WA) {
		var line []string
		for i := range m.W0 {
			band := len(survey.JeffreysSteps)
			for _, step := range survey.JeffreysSteps {
				if lnB := m.LnB[i][j]; math.Abs(lnB) >= step {
					band += int(math.Copysign(1, lnB))
				}
			}
			line = append(line, ".:+oO@#"[band:band+1])
		}
		l.add(fmt.Sprintf("%5.2f", wa), strings.Join(line, " "))
	}
	return l
}

func finalistListing(o *survey.Optimum) listing {
	l := listing{
		Title:  fmt.Sprintf("Finalists for %s, after %d steps", o.Figure, o.Steps),
		Header: []string{"rank", "in the search", "final", "low", "high"},
	}
	for i, f := range o.Finalists {
		cells := []string{strconv.Itoa(i + 1), number(f.Fast, 4), number(f.Score, 4)}
		for _, s := range f.Plan.Strategies() {
			text := "-"
			if s.Share > 0 {
				text = fmt.Sprintf("%.0f deg², z %.2f-%.2f", s.Area, s.ZMin, s.ZMax)
			}
			cells = append(cells, text)
		}
		l.add(cells...)
	}
	return l
}

func rangeListing(o *survey.Optimum) listing {
	l := listing{Title: "Within 10% of the best, moving one variable at a time", Header: []string{"variable", "best", "from", "to"}}
	for _, r := range o.Ranges {
		name := r.Name
		if r.Unit != "" {
			name += " (" + r.Unit + ")"
		}
		l.add(name, digits(r.Best), digits(r.Lo), digits(r.Hi))
	}
	return l
}
