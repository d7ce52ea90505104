package report

import (
	"image/color"
	"slices"

	"gonum.org/v1/plot/vg"

	"weft/internal/info"
)

// utilityFigures draws the summary's numbers: the utilities, and the galaxies' labels.
func utilityFigures(s *info.Summary) []figure {
	return slices.Concat(utilityBars(s), labelBars(s))
}

// barPitch is the height of one row of a bar chart.
const barPitch vg.Length = 14

// barGrid lays out bar charts that share the names of their rows.
func barGrid(panels, rows int) *grid {
	g := &grid{panels: panels, columns: min(panels, 3), gap: vg.Point{X: 14, Y: bottomMargin + titleHeight + 4}, left: 58, right: 8}
	g.panel = vg.Point{X: (pageWidth - g.left - g.right - 2*g.gap.X) / 3, Y: barPitch*vg.Length(rows) + 4}
	return g
}

// barAxes has row r centred on y = r, from the top down.
func barAxes(cell vg.Rectangle, rows int, top float64) axes {
	return axes{Rectangle: cell, x: span{0, top}, y: span{float64(rows) - 0.35, -0.65}}
}

func (a *axes) bar(c canvas, colour color.Color, row int, from, to float64) {
	c.fill(colour, vg.Rectangle{Min: a.point(from, float64(row)+0.35), Max: a.point(to, float64(row)-0.35)}.Path())
}

// barFrame finishes chart i of a grid.
func (a *axes) barFrame(c canvas, g *grid, i int, names []string) {
	c.stroke(thin, a.Path())
	a.drawX(c)
	for row, name := range names {
		if i%g.columns == 0 {
			label{text: name, size: bodyText, align: alignRight, fit: g.left - 6}.draw(c, a.point(0, float64(row)).Sub(vg.Point{X: 4}))
		}
	}
}

func utilityBars(s *info.Summary) []figure {
	defined := slices.DeleteFunc(slices.Clone(info.AllUtilities), func(u info.Utility) bool { return len(standings(s, u)) == 0 })
	if len(defined) == 0 {
		return nil
	}
	g := barGrid(len(defined), len(s.Order))
	return []figure{g.figure("utilities", "The utilities side by side", "Longer is better; the best is dark. The lines span the errors.",
		func(c canvas, i int, cell vg.Rectangle) {
			u := defined[i]
			list, reach := standings(s, u), []float64{0}
			for _, entry := range list {
				reach = append(reach, entry.value, entry.value+entry.spread)
			}
			a := barAxes(cell, len(s.Order), spanOf(reach...).hi)
			a.title, a.xLabel = u.Aim, u.Symbol+" ["+u.Unit+"]"
			for _, entry := range list {
				row, colour := slices.Index(s.Order, entry.name), rgb(0xa9cbe3)
				if entry.value == list[0].value {
					colour = rgb(0x2b83ba)
				}
				a.bar(c, colour, row, 0, entry.value)
				y := float64(row)
				c.line(pen(color.Black, 0.8), a.points([]float64{max(entry.value-entry.spread, 0), entry.value + entry.spread}, []float64{y, y})...)
			}
			a.barFrame(c, g, i, s.Order)
		})}
}

// labelColours gives red and blue galaxies their own colours.
func labelColours(labels []string) []color.RGBA {
	if slices.Equal(labels, []string{"red", "blue"}) {
		return []color.RGBA{seriesColours[1], seriesColours[0]}
	}
	return seriesColours
}

func labelBars(s *info.Summary) []figure {
	counted := slices.DeleteFunc(slices.Clone(s.Order), func(name string) bool { return s.Classifiers[name].Counts == nil })
	if len(counted) == 0 || len(s.Galaxies.Labels) < 2 || len(s.Galaxies.Labels) > len(seriesColours) {
		return nil // with more labels than colours, the table serves better
	}
	g, colours := barGrid(len(counted), len(typeNames)), labelColours(s.Galaxies.Labels)
	for l, name := range s.Galaxies.Labels {
		g.keys = append(g.keys, key{text: name, colour: colours[l]})
	}
	return []figure{g.figure(labelsFigure, "Galaxies in each web type", "The more the types differ in their mix of galaxies, the larger U3.",
		func(c canvas, i int, cell vg.Rectangle) {
			a := barAxes(cell, len(typeNames), 1)
			a.title, a.xLabel = counted[i], "share of the galaxies"
			for row, counts := range s.Classifiers[counted[i]].Counts {
				var total, before float64
				for _, n := range counts {
					total += float64(n)
				}
				for l, n := range counts {
					if n > 0 {
						a.bar(c, colours[l], row, before/total, (before+float64(n))/total)
						before += float64(n)
					}
				}
			}
			a.barFrame(c, g, i, typeNames)
		})}
}

// labelsFigure is the one figure that a run can lose, when its catalogue changes.
const labelsFigure = "labels"
