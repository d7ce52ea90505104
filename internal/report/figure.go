package report

import (
	"bytes"
	"fmt"
	"image"
	"image/color"
	"image/png"
	"math"

	xdraw "golang.org/x/image/draw"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
	"gonum.org/v1/plot/vg/vgimg"
	"gonum.org/v1/plot/vg/vgpdf"
)

// Figures are laid out in points, at the size at which a journal prints them.
const pageWidth vg.Length = 510 // 180 mm: two columns

// dpi is the resolution of the PNG files.
const dpi = 300

// A figure is a drawing that can be rendered as PNG and as PDF.
type figure struct {
	name           string // of its files, without the extension
	title, caption string // on the page
	width, height  vg.Length
	mark           string // printed in a strip above the drawing, so that it travels with the files
	draw           func(c canvas)
	moving         bool // the page fills in the panels, from the slider
}

// markHeight is the height of the strip that holds a figure's mark.
const markHeight vg.Length = 13

// A canvas is what a figure draws on. The origin is at the bottom left.
type canvas struct {
	draw.Canvas
	bare bool // leave the panels of maps empty
	// paste fills a rectangle with an image, keeping the edges of its pixels sharp.
	paste func(r vg.Rectangle, img *image.Paletted)
}

func (f *figure) size() (width, height vg.Length) {
	if f.mark == "" {
		return f.width, f.height
	}
	return f.width, f.height + markHeight
}

func (f *figure) render(c canvas) {
	f.draw(c)
	label{text: f.mark, size: smallText, align: alignRight, colour: grey, fit: f.width - 8}.
		draw(c, vg.Point{X: f.width - 4, Y: f.height + markHeight/2})
}

func (f *figure) png() ([]byte, error) { return f.raster(false) }

func (f *figure) raster(bare bool) ([]byte, error) {
	width, height := f.size()
	surface := vgimg.NewWith(vgimg.UseWH(width, height), vgimg.UseDPI(dpi))
	pixels := surface.Image()
	dots := func(l vg.Length) int { return int(math.Round(l.Dots(dpi))) }
	f.render(canvas{draw.New(surface), bare, func(r vg.Rectangle, img *image.Paletted) {
		source := image.NewRGBA(img.Rect) // scaling is far quicker from RGBA
		xdraw.Draw(source, img.Rect, img, image.Point{}, xdraw.Src)
		target := image.Rect(dots(r.Min.X), dots(height-r.Max.Y), dots(r.Max.X), dots(height-r.Min.Y))
		xdraw.NearestNeighbor.Scale(pixels, target, source, img.Rect, xdraw.Src, nil)
	}})
	return encodePNG(pixels)
}

func encodePNG(img image.Image) ([]byte, error) {
	var out bytes.Buffer
	err := (&png.Encoder{CompressionLevel: png.BestSpeed}).Encode(&out, img)
	return out.Bytes(), err
}

func (f *figure) pdf() ([]byte, error) {
	surface := vgpdf.New(f.size())
	f.render(canvas{draw.New(surface), false, func(r vg.Rectangle, img *image.Paletted) {
		// Viewers blur an image as they enlarge it, so repeat the pixels of a small one.
		const sharp = 256
		side := img.Rect.Dx()
		if side < sharp && side == img.Rect.Dy() {
			img = resample(img, side*((sharp+side-1)/side))
		}
		// The PDF canvas puts an image's first row at the bottom.
		surface.Push()
		surface.Translate(vg.Point{Y: r.Min.Y + r.Max.Y})
		surface.Scale(1, -1)
		surface.DrawImage(r, img)
		surface.Pop()
	}})
	var out bytes.Buffer
	if _, err := surface.WriteTo(&out); err != nil {
		return nil, fmt.Errorf("drawing %s.pdf: %w", f.name, err)
	}
	return out.Bytes(), nil
}

// resample gives a square image another side, taking each pixel from the nearest.
func resample(img *image.Paletted, side int) *image.Paletted {
	out := image.NewPaletted(image.Rect(0, 0, side, side), img.Palette)
	from := make([]int, side)
	for i := range from {
		from[i] = (2*i + 1) * img.Rect.Dx() / (2 * side)
	}
	for y := range side {
		source, row := img.Pix[from[y]*img.Stride:], out.Pix[y*out.Stride:]
		for x, i := range from {
			row[x] = source[i]
		}
	}
	return out
}

func rectangle(x, y, width, height vg.Length) vg.Rectangle {
	return vg.Rectangle{Min: vg.Point{X: x, Y: y}, Max: vg.Point{X: x + width, Y: y + height}}
}

func (c canvas) fill(colour color.Color, path vg.Path) {
	if len(path) > 0 {
		c.SetColor(colour)
		c.Fill(path)
	}
}

func (c canvas) stroke(style draw.LineStyle, path vg.Path) {
	if len(path) > 0 {
		c.SetLineStyle(style)
		c.Stroke(path)
	}
}

func (c canvas) line(style draw.LineStyle, points ...vg.Point) {
	c.StrokeLines(style, points)
}

// dots draws a disc at each point.
func (c canvas) dots(colour color.Color, radius vg.Length, points ...vg.Point) {
	corners := 8 + int(6*radius)
	var path vg.Path
	for _, p := range points {
		path.Move(vg.Point{X: p.X + radius, Y: p.Y})
		for i := 1; i < corners; i++ {
			sin, cos := math.Sincos(2 * math.Pi * float64(i) / float64(corners))
			path.Line(vg.Point{X: p.X + radius*vg.Length(cos), Y: p.Y + radius*vg.Length(sin)})
		}
		path.Close()
	}
	c.fill(colour, path)
}

func pen(colour color.Color, width vg.Length, dashes ...vg.Length) draw.LineStyle {
	return draw.LineStyle{Color: colour, Width: width, Dashes: dashes}
}
