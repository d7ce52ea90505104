package report

import (
	"image/color"

	"gonum.org/v1/plot/vg"
)

// A key is one entry of a legend: a patch of colour, a dot or a line.
type key struct {
	text   string
	colour color.Color
	shape  keyShape
	dashes []vg.Length
}

type keyShape int

const (
	patchKey keyShape = iota
	dotKey
	lineKey
)

func (s *scale) keys() []key {
	keys := make([]key, len(s.categories))
	for i, name := range s.categories {
		keys[i] = key{text: name, colour: s.palette[i]}
	}
	return keys
}

// A legend is rows of keys, each centred.
type legend struct {
	keys  []key
	width vg.Length
}

const keyHeight, keySample, keyGap vg.Length = 12, 15, 10

func (l legend) label(k key) label {
	return label{text: k.text, size: smallText + 0.5, align: alignLeft, fit: l.width - 2*keySample}.fitted()
}

// rows breaks the keys into rows that fit, and gives the width of each.
func (l legend) rows() (rows [][]key, widths []vg.Length) {
	for _, k := range l.keys {
		width := keySample + l.label(k).width() + keyGap
		if len(rows) == 0 || widths[len(rows)-1]+width > l.width {
			rows, widths = append(rows, nil), append(widths, -keyGap)
		}
		last := len(rows) - 1
		rows[last], widths[last] = append(rows[last], k), widths[last]+width
	}
	return rows, widths
}

func (l legend) height() vg.Length {
	rows, _ := l.rows()
	return keyHeight * vg.Length(len(rows))
}

// draw puts the legend along the bottom of the canvas.
func (l legend) draw(c canvas) {
	rows, widths := l.rows()
	for i, row := range rows {
		p := vg.Point{X: (l.width - widths[i]) / 2, Y: keyHeight*(vg.Length(len(rows)-i)-0.5) + 2}
		for _, k := range row {
			switch k.shape {
			case patchKey:
				patch := rectangle(p.X+2, p.Y-3.5, 10, 7).Path()
				c.fill(k.colour, patch)
				c.stroke(pen(grey, 0.3), patch)
			case dotKey:
				c.dots(k.colour, 1.8, p.Add(vg.Point{X: 9}))
			case lineKey:
				c.line(pen(k.colour, 1.2, k.dashes...), p, p.Add(vg.Point{X: 12}))
			}
			text := l.label(k)
			text.draw(c, p.Add(vg.Point{X: keySample}))
			p.X += keySample + text.width() + keyGap
		}
	}
}
