package report

import (
	"image/color"
	"math"
	"strconv"
	"strings"

	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

const tickLength vg.Length = 2.5

var thin = pen(color.Black, 0.5)

// A span is the range of values along an axis.
type span struct{ lo, hi float64 }

// spanOf gives the range of the finite values with a margin on each side. It is never empty.
func spanOf(values ...float64) span {
	s := span{math.Inf(1), math.Inf(-1)}
	for _, v := range values {
		if finite(v) {
			s = span{min(s.lo, v), max(s.hi, v)}
		}
	}
	if s.lo > s.hi {
		return span{0, 1}
	}
	margin := max(0.06*(s.hi-s.lo), 1e-3*math.Abs(s.hi))
	if margin == 0 {
		margin = 1
	}
	return span{s.lo - margin, s.hi + margin}
}

func finite(v float64) bool { return !math.IsNaN(v) && !math.IsInf(v, 0) }

func (s span) fraction(v float64) vg.Length { return vg.Length((v - s.lo) / (s.hi - s.lo)) }

type tick struct {
	value float64
	text  string
}

// roundStep is the least of 1, 2 or 5 times a power of ten that reaches x.
func roundStep(x float64) float64 {
	power := math.Pow(10, math.Floor(math.Log10(x)))
	for _, m := range []float64{1, 2, 5} {
		if m*power >= x*(1-1e-9) {
			return m * power
		}
	}
	return 10 * power
}

// ticks gives round values that cut the span into at most the given number of parts.
func (s span) ticks(parts vg.Length) []tick {
	step := roundStep((s.hi - s.lo) / min(max(float64(parts), 5), 8))
	decimals := max(0, int(-math.Floor(math.Log10(step)+1e-9)))
	var ticks []tick
	for i := int(math.Ceil(s.lo/step - 1e-9)); float64(i) <= s.hi/step+1e-9; i++ {
		ticks = append(ticks, tick{float64(i) * step, fixedPoint(float64(i)*step, decimals)})
	}
	return ticks
}

// undefined stands for a value that does not exist.
const undefined = "–"

// fixedPoint formats a number with the given decimals and a true minus sign.
func fixedPoint(x float64, decimals int) string {
	if !finite(x) {
		return undefined
	}
	text := strconv.FormatFloat(math.Abs(x), 'f', decimals, 64)
	if x < 0 && strings.Trim(text, "0.") != "" {
		return "−" + text
	}
	return text
}

// decimalsFor is how many decimals give x the stated significant digits.
func decimalsFor(x float64, digits int) int {
	if x == 0 || !finite(x) {
		return 0
	}
	return min(max(0, digits-1-int(math.Floor(math.Log10(math.Abs(x))))), 12)
}

// significant formats a number to three significant digits, or as a whole number.
func significant(x float64) string { return fixedPoint(x, decimalsFor(x, 3)) }

// axes map values onto a rectangle of the canvas.
type axes struct {
	vg.Rectangle
	x, y           span
	title          string
	xLabel, yLabel string // an axis without a label has ticks but no numbers
}

// Room for the numbers and labels around axes.
const leftMargin, bottomMargin, titleHeight vg.Length = 40, 28, 14

func (a *axes) point(x, y float64) vg.Point {
	size := a.Size()
	return a.Min.Add(vg.Point{X: size.X * a.x.fraction(x), Y: size.Y * a.y.fraction(y)})
}

// points maps the pairs in which both values are finite.
func (a *axes) points(x, y []float64) []vg.Point {
	var points []vg.Point
	for i := range x {
		if finite(x[i]) && finite(y[i]) {
			points = append(points, a.point(x[i], y[i]))
		}
	}
	return points
}

// inside is the part of the canvas within the axes, for clipping.
func (a *axes) inside(c canvas) *draw.Canvas {
	return &draw.Canvas{Canvas: c.Canvas.Canvas, Rectangle: a.Rectangle}
}

// frame draws the border, the ticks and the labels.
func (a *axes) frame(c canvas) {
	size := a.Size()
	c.stroke(thin, a.Path())
	a.drawX(c)
	widest := vg.Length(0)
	for _, t := range a.y.ticks(size.Y / 28) {
		p := a.point(a.x.lo, t.value)
		c.line(thin, p, p.Sub(vg.Point{X: tickLength}))
		if a.yLabel != "" {
			number := label{text: t.text, size: smallText, align: alignRight, fit: leftMargin - 17}.fitted()
			number.draw(c, p.Sub(vg.Point{X: tickLength + 1.5}))
			widest = max(widest, number.width())
		}
	}
	label{text: a.yLabel, size: bodyText, upright: true, fit: size.Y + 10}.
		draw(c, vg.Point{X: a.Min.X - max(widest, 16) - 11, Y: a.Min.Y + size.Y/2})
}

// drawX draws the horizontal axis and the title.
func (a *axes) drawX(c canvas) {
	width := a.Size().X
	free := a.Min.X - 9 // numbers that would touch are left out
	for _, t := range a.x.ticks(width / 36) {
		p := a.point(t.value, a.y.lo)
		c.line(thin, p, p.Sub(vg.Point{Y: tickLength}))
		number := label{text: t.text, size: smallText}
		if half := number.width() / 2; a.xLabel != "" && p.X-half >= free && p.X+half <= a.Max.X+5 {
			number.draw(c, p.Sub(vg.Point{Y: tickLength + 5}))
			free = p.X + half + 3
		}
	}
	label{text: a.xLabel, size: bodyText, fit: width + 4}.draw(c, vg.Point{X: a.Min.X + width/2, Y: a.Min.Y - 19})
	label{text: a.title, size: bodyText, fit: width + 4}.draw(c, vg.Point{X: a.Min.X + width/2, Y: a.Max.Y + 6})
}

// A grid places equal panels in rows, from the top left.
type grid struct {
	panels, columns int
	panel, gap      vg.Point  // the size of a panel, and the room between two
	left, right     vg.Length // margins
	keys            []key     // for a legend below the panels
}

func (g *grid) rows() int { return (g.panels + g.columns - 1) / g.columns }

func (g *grid) legend() legend {
	n := vg.Length(g.columns)
	return legend{g.keys, g.left + n*g.panel.X + (n-1)*g.gap.X + g.right}
}

// bounds encloses the panels.
func (g *grid) bounds() vg.Rectangle {
	l, n := g.legend(), vg.Length(g.rows())
	return rectangle(g.left, bottomMargin+l.height(), l.width-g.left-g.right, n*g.panel.Y+(n-1)*g.gap.Y)
}

// cell is the place of panel i.
func (g *grid) cell(i int) vg.Rectangle {
	row, column := vg.Length(i/g.columns), vg.Length(i%g.columns)
	return rectangle(g.left+column*(g.panel.X+g.gap.X), g.bounds().Max.Y-g.panel.Y-row*(g.panel.Y+g.gap.Y), g.panel.X, g.panel.Y)
}

// figure makes a figure that just holds the grid, and draws each panel by a call.
func (g *grid) figure(name, title, caption string, panel func(c canvas, i int, cell vg.Rectangle)) figure {
	return figure{
		name: name, title: title, caption: caption,
		width: g.legend().width, height: g.bounds().Max.Y + titleHeight,
		draw: func(c canvas) {
			for i := range g.panels {
				panel(c, i, g.cell(i))
			}
			g.legend().draw(c)
		},
	}
}
