package report

import (
	"fmt"
	"image/color"
	"math"
	"slices"

	"gonum.org/v1/plot/vg"

	"weft/internal/survey"
)

// The figures in this file lie in the w0–wa plane.

func planeGrid(keys []key) *grid {
	return &grid{panels: 1, columns: 1, panel: vg.Point{X: 270, Y: 230}, left: leftMargin, right: 14, keys: keys}
}

func planeAxes(cell vg.Rectangle, w0, wa span) axes {
	return axes{Rectangle: cell, x: w0, y: wa, xLabel: "w₀", yLabel: "wₐ"}
}

var lcdmKey = dotsOf("ΛCDM", color.Black)

// jeffreysColours run from strong evidence against ΛCDM to strong evidence for
// it (ColorBrewer's RdBu, by Cynthia Brewer). The last is for outside the prior.
var jeffreysColours = color.Palette{
	rgb(0xd6604d), rgb(0xf4a582), rgb(0xfddbc7), rgb(0xf7f7f7), rgb(0xb5d7e8), rgb(0x67a9cf), rgb(0x2166ac), rgb(0xbbbbbb),
}

func bayesFigure(s *survey.Summary) figure {
	const side = 1100 // pixels: one for each dot of the PNG
	steps := survey.JeffreysSteps
	edges := []float64{-steps[2], -steps[1], -steps[0], steps[0], steps[1], steps[2]}
	w0, wa := span{s.Prior.W0[0], s.Prior.W0[1]}, span{s.Prior.WA[0], s.Prior.WA[1]}
	img, lnB := newImage(side, side, jeffreysColours), s.Surface()
	for i := range img.Pix {
		x := w0.lo + (w0.hi-w0.lo)*(float64(i%side)+0.5)/side
		y := wa.hi - (wa.hi-wa.lo)*(float64(i/side)+0.5)/side
		band := len(jeffreysColours) - 1
		if !s.Prior.NegativeSum || x+y < 0 {
			band, _ = slices.BinarySearch(edges, lnB(x, y))
		}
		img.Pix[i] = uint8(band)
	}

	var keys []key
	for band, text := range []string{
		"strong against", "moderate against", "weak against", "inconclusive", "weak for", "moderate for", "strong for", "outside the prior",
	} {
		switch {
		case band == 0:
			text += " (< " + fixedPoint(edges[0], 1) + ")"
		case band < len(edges):
			text += " (" + fixedPoint(edges[band-1], 1) + " to " + fixedPoint(edges[band], 1) + ")"
		case band == len(edges):
			text += " (> " + fixedPoint(edges[band-1], 1) + ")"
		}
		if slices.Contains(img.Pix, uint8(band)) {
			keys = append(keys, key{text: text, colour: jeffreysColours[band]})
		}
	}
	caption := fmt.Sprintf("The Bayes factor that the survey would give if each point were the true dark energy, in the bands of Jeffreys’ scale. "+
		"It is interpolated between %d × %d forecasts by %s.", len(s.Map.W0), len(s.Map.WA), methodNames[s.Map.Method])
	return planeGrid(append(keys, lcdmKey)).figure("bayes", "Where ΛCDM would be ruled out", caption, func(c canvas, _ int, cell vg.Rectangle) {
		a := planeAxes(cell, w0, wa)
		a.title = "ln B: the evidence for or against ΛCDM"
		c.paste(cell, img)
		c.dots(color.Black, 1.8, a.point(-1, 0))
		a.frame(c)
	})
}

// ellipse gives the contour of a Gaussian about ΛCDM that holds the given
// probability: there χ² = −2 ln(1 − p). It is a circle times the Cholesky factor.
func ellipse(covariance [2][2]float64, probability float64) (w0, wa []float64) {
	const corners = 240
	radius := math.Sqrt(-2 * math.Log(1-probability))
	l00 := math.Sqrt(covariance[0][0])
	l10 := covariance[1][0] / l00
	l11 := math.Sqrt(covariance[1][1] - l10*l10)
	for i := range corners + 1 {
		sin, cos := math.Sincos(2 * math.Pi * float64(i) / corners)
		w0, wa = append(w0, -1+radius*l00*cos), append(wa, radius*(l10*cos+l11*sin))
	}
	return w0, wa
}

func ellipseFigure(s *survey.Summary, f *survey.Figures, name string) figure {
	const inner, outer = 0.683, 0.954
	blue, orange := seriesColours[0], seriesColours[1]
	white := rgb(0xffffff)
	keys := []key{{text: name, colour: blend(blue, white, 0.4)}}
	w0, wa := ellipse(f.Covariance, outer)
	if s.Earlier != nil {
		keys = append(keys, lineOf("earlier data alone", orange))
		// Weak earlier data are cut off, so that the survey's ellipse stays readable.
		zoom := min(1, 4*f.SigmaWA/s.Earlier.SigmaWA)
		x, y := ellipse(s.Earlier.Covariance, outer)
		for i := range x {
			w0, wa = append(w0, -1+zoom*(x[i]+1)), append(wa, zoom*y[i])
		}
	}
	keys = append(keys, lineOf("prior", grey, dashed...), lcdmKey)
	const caption = "The 68% and 95% contours of w₀ and wₐ from the Fisher matrix, if ΛCDM is true, with the other parameters marginalised."
	return planeGrid(keys).figure("ellipses", "Errors on dark energy", caption, func(c canvas, _ int, cell vg.Rectangle) {
		a := planeAxes(cell, spanOf(w0...), spanOf(wa...))
		inside := a.inside(c)
		c.FillPolygon(blend(blue, white, 0.75), a.points(ellipse(f.Covariance, outer)))
		c.FillPolygon(blend(blue, white, 0.4), a.points(ellipse(f.Covariance, inner)))
		for _, p := range []float64{inner, outer} {
			c.line(pen(blue, 0.7), a.points(ellipse(f.Covariance, p))...)
			if s.Earlier != nil {
				c.StrokeLines(pen(orange, 0.9), inside.ClipLinesXY(a.points(ellipse(s.Earlier.Covariance, p)))...)
			}
		}
		x, y := s.Prior.W0, s.Prior.WA
		edges := [][]vg.Point{a.points([]float64{x[0], x[1], x[1], x[0], x[0]}, []float64{y[0], y[0], y[1], y[1], y[0]})}
		if s.Prior.NegativeSum {
			edges = append(edges, a.points(x[:], []float64{-x[0], -x[1]}))
		}
		c.StrokeLines(pen(grey, 0.6, dashed...), inside.ClipLinesXY(edges...)...)
		c.dots(color.Black, 1.8, a.point(-1, 0))
		a.frame(c)
	})
}
