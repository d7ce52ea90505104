package report

import (
	"image/color"
	"math"

	"gonum.org/v1/plot/vg"

	"weft/internal/info"
)

func rgb(hex uint32) color.RGBA {
	return color.RGBA{R: uint8(hex >> 16), G: uint8(hex >> 8), B: uint8(hex), A: 255}
}

var (
	grey      = rgb(0x555555)
	lightGrey = rgb(0xdddddd)

	// The palette of Okabe and Ito, whose colours stay apart in every common
	// kind of colour blindness.
	seriesColours = []color.RGBA{rgb(0x0072b2), rgb(0xd55e00), rgb(0x009e73), rgb(0xcc79a7), rgb(0xe69f00), rgb(0x56b4e9)}

	// Points along viridis and magma (van der Walt, Smith and Firing; CC0), which
	// brighten evenly and so also survive printing in grey.
	viridis = gradient(0x440154, 0x472d7b, 0x3b528b, 0x2c728e, 0x21918c, 0x28ae80, 0x5ec962, 0xaddc30, 0xfde725)
	magma   = gradient(0x000004, 0x1d1147, 0x51127c, 0x832681, 0xb73779, 0xe75263, 0xfc8961, 0xfec488, 0xfcfdbf)
)

func seriesColour(i int) color.RGBA { return seriesColours[i%len(seriesColours)] }

// levels is the number of colours in a gradient. One more follows, for no value.
const levels = 253

func gradient(stops ...uint32) color.Palette {
	palette := make(color.Palette, levels, levels+1)
	for i := range palette {
		x := float64(i*(len(stops)-1)) / (levels - 1)
		j := min(int(x), len(stops)-2)
		palette[i] = blend(rgb(stops[j]), rgb(stops[j+1]), x-float64(j))
	}
	return append(palette, lightGrey)
}

// blend goes from a at t = 0 to b at t = 1.
func blend(a, b color.RGBA, t float64) color.RGBA {
	mix := func(a, b uint8) uint8 { return uint8(math.Round(float64(a)*(1-t) + float64(b)*t)) }
	return color.RGBA{R: mix(a.R, b.R), G: mix(a.G, b.G), B: mix(a.B, b.B), A: 255}
}

// A scale turns values into colours: a gradient from 0 to top, or one colour for
// each category 0, 1, 2 … In both, the palette's last colour is for any other value.
type scale struct {
	palette    color.Palette
	label      string
	top        float64
	open       bool // values may pass top
	categories []string
}

var (
	typeNames = info.TypeNames[:]

	// The hues are the usual ones for web types. Their lightness differs too, so
	// that red and green need not be told apart.
	typeScale = scale{
		palette:    color.Palette{rgb(0x4a86c5), rgb(0x9bd8c4), rgb(0xfbe44d), rgb(0xb8260f), rgb(0xf4f4f4)},
		categories: typeNames,
	}
)

func (s *scale) index(value float32) uint8 {
	switch other := uint8(len(s.palette) - 1); {
	case math.IsNaN(float64(value)):
		return other
	case s.categories != nil:
		return uint8(min(max(value, 0), float32(other)))
	default:
		return uint8(min(max(float64(value)/s.top, 0), 1)*(levels-1) + 0.5)
	}
}

// barWidth is the room that a colour bar takes beside a plot.
const barWidth vg.Length = 52

// drawBar draws a gradient's colour bar to the right of a rectangle.
func (s *scale) drawBar(c canvas, beside vg.Rectangle) {
	height := min(beside.Size().Y, 200)
	bar := axes{
		Rectangle: rectangle(beside.Max.X+7, (beside.Min.Y+beside.Max.Y-height)/2, 8, height),
		x:         span{0, 1}, y: span{0, s.top},
	}
	strip := newImage(1, levels, s.palette)
	for i := range strip.Pix {
		strip.Pix[i] = uint8(levels - 1 - i)
	}
	c.paste(bar.Rectangle, strip)
	c.stroke(thin, bar.Path())
	widest := vg.Length(0)
	for _, t := range bar.y.ticks(height / 25) {
		if s.open && t.value > 0.999*s.top {
			t.text = "≥" + t.text
		}
		p := bar.point(1, t.value)
		c.line(thin, p, p.Add(vg.Point{X: tickLength}))
		number := label{text: t.text, size: smallText, align: alignLeft, fit: 20.5}.fitted()
		widest = max(widest, number.width())
		number.draw(c, p.Add(vg.Point{X: tickLength + 1.5}))
	}
	label{text: s.label, size: bodyText, upright: true, fit: beside.Size().Y + 20}.
		draw(c, vg.Point{X: bar.Max.X + widest + 11.5, Y: bar.Min.Y + height/2})
}

// roundUp gives the next round number that a colour bar can end on.
func roundUp(x float64) float64 {
	if !(x > 0) {
		return 1
	}
	step := roundStep(x / 5)
	return math.Ceil(x/step-1e-6) * step
}
