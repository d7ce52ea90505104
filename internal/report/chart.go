package report

import (
	"image/color"
	"slices"

	"gonum.org/v1/plot/vg"
)

// A series is a set of points in a chart, joined by a line or not. Points that
// are not finite are left out.
type series struct {
	key            // it enters the legend if it has a text
	x, y []float64 // a series with no x is a level across the chart, at y[0]
	dot  vg.Length // the radius of the points; 0 for none
}

// A chart is one panel of series, with axes that fit them.
type chart struct {
	xLabel, yLabel string
	fromZero       bool  // for y
	band           *span // a range of x to shade
	series         []series
}

var dashed, dotted = []vg.Length{3, 2}, []vg.Length{1, 1.5}

func (ch *chart) draw(c canvas, cell vg.Rectangle) {
	var x, y []float64
	for _, s := range ch.series {
		x, y = append(x, s.x...), append(y, s.y...)
	}
	if ch.band != nil {
		x = append(x, ch.band.lo, ch.band.hi)
	}
	a := axes{Rectangle: cell, x: spanOf(x...), y: spanOf(y...), xLabel: ch.xLabel, yLabel: ch.yLabel}
	if ch.fromZero {
		a.y = span{0, spanOf(append(y, 0)...).hi}
	}
	if b := ch.band; b != nil {
		c.fill(rgb(0xfdf0c8), vg.Rectangle{Min: a.point(b.lo, a.y.lo), Max: a.point(b.hi, a.y.hi)}.Path())
	}
	for _, s := range ch.series {
		points := a.points(s.x, s.y)
		if s.x == nil && len(s.y) > 0 {
			points = a.points([]float64{a.x.lo, a.x.hi}, []float64{s.y[0], s.y[0]})
		}
		if s.shape == lineKey {
			c.line(pen(s.colour, 0.9, s.dashes...), points...)
		}
		if s.dot > 0 {
			c.dots(s.colour, s.dot, points...)
		}
	}
	a.frame(c)
}

// chartFigure sets charts side by side, up to three in a row, over one legend.
func chartFigure(name, title, caption string, charts ...chart) figure {
	g := &grid{
		panels: len(charts), columns: min(len(charts), 3),
		gap: vg.Point{X: leftMargin + 4, Y: bottomMargin + 8}, left: leftMargin, right: 8,
	}
	if len(charts) == 4 {
		g.columns = 2
	}
	n := vg.Length(g.columns)
	width := (pageWidth - g.left - g.right - (n-1)*g.gap.X) / n
	g.panel = vg.Point{X: width, Y: min(0.9*width, 150)}
	for _, ch := range charts {
		for _, s := range ch.series {
			if s.text != "" && !slices.ContainsFunc(g.keys, func(k key) bool { return k.text == s.text }) {
				g.keys = append(g.keys, s.key)
			}
		}
	}
	return g.figure(name, title, caption, func(c canvas, i int, cell vg.Rectangle) { charts[i].draw(c, cell) })
}

func lineOf(text string, colour color.Color, dashes ...vg.Length) key {
	return key{text: text, colour: colour, shape: lineKey, dashes: dashes}
}

func dotsOf(text string, colour color.Color) key {
	return key{text: text, colour: colour, shape: dotKey}
}

// column takes one number from each item.
func column[T any](items []T, value func(*T) float64) []float64 {
	values := make([]float64, len(items))
	for i := range items {
		values[i] = value(&items[i])
	}
	return values
}
