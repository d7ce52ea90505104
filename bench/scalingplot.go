package main

import (
	"bytes"
	"fmt"
	"image/color"
	"math"
	"os"
	"slices"
	"strconv"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/plotutil"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
	"gonum.org/v1/plot/vg/vgimg"
)

// palette is four of Okabe and Ito's colour-blind-safe colours.
var palette = []color.Color{
	color.RGBA{0, 114, 178, 255}, color.RGBA{230, 159, 0, 255}, color.RGBA{0, 158, 115, 255}, color.Gray{170},
}

// plotScaling draws the speed-up along each axis, beside where the time went.
func plotScaling(path, title string, points []point) error {
	speed, err := plotSpeedUp(title, points)
	if err != nil {
		return err
	}
	split, err := plotTimeSplit(points)
	if err != nil {
		return err
	}
	picture := vgimg.New(26*vg.Centimeter, 11*vg.Centimeter)
	const pad = 4 * vg.Millimeter
	tiles := draw.Tiles{Rows: 1, Cols: 2, PadX: 2 * pad, PadTop: pad, PadBottom: pad, PadLeft: pad, PadRight: pad}
	for i, p := range []*plot.Plot{speed, split} {
		p.Draw(tiles.At(draw.New(picture), i, 0))
	}
	var png bytes.Buffer
	if _, err := (vgimg.PngCanvas{Canvas: picture}).WriteTo(&png); err != nil {
		return err
	}
	return os.WriteFile(path, png.Bytes(), 0o666)
}

func plotSpeedUp(title string, points []point) (*plot.Plot, error) {
	p := plot.New()
	p.Title.Text, p.X.Label.Text, p.Y.Label.Text = title, "ranks, team size or threads", "speed-up"
	p.Legend.Top, p.Legend.Left = true, true
	curves := map[axis]plotter.XYs{}
	var ticks plot.ConstantTicks
	most := 2.0
	for _, point := range points {
		step := float64(point.step)
		curves[point.axis] = append(curves[point.axis], plotter.XY{X: step, Y: point.speedUp})
		if tick := (plot.Tick{Value: step, Label: strconv.Itoa(point.step)}); !slices.Contains(ticks, tick) {
			ticks, most = append(ticks, tick), max(most, step)
		}
	}
	if most > 4 {
		p.X.Scale, p.Y.Scale, p.Y.Tick.Marker = plot.LogScale{}, plot.LogScale{}, ticks
	}
	p.X.Tick.Marker = ticks

	ideal, err := plotter.NewLine(plotter.XYs{{X: 1, Y: 1}, {X: most, Y: most}})
	if err != nil {
		return nil, err
	}
	ideal.Color, ideal.Dashes = palette[3], plotutil.Dashes(1)
	p.Add(ideal)
	p.Legend.Add("ideal", ideal)
	for i, a := range axes {
		line, marks, err := plotter.NewLinePoints(curves[a])
		if err != nil {
			return nil, err
		}
		line.Color, marks.Color, marks.Shape, marks.Radius = palette[i], palette[i], plotutil.Shape(i), 4
		p.Add(line, marks)
		p.Legend.Add(string(a), line, marks)
	}
	return p, nil
}

func plotTimeSplit(points []point) (*plot.Plot, error) {
	p := plot.New()
	p.Title.Text, p.Y.Label.Text = "Where a rank's time goes", "seconds"
	p.Legend.Top = true
	var names []string
	var parts [4]plotter.Values
	for _, point := range points {
		names = append(names, fmt.Sprintf("%s %d", point.axis, point.step))
		rest := max(0, point.whole-point.compute-point.exchange-point.io)
		for i, seconds := range []float64{point.compute, point.exchange, point.io, rest} {
			parts[i] = append(parts[i], seconds)
		}
	}
	var stack []*plotter.BarChart
	for i, values := range parts {
		bars, err := plotter.NewBarChart(values, 6*vg.Centimeter/vg.Length(len(points)))
		if err != nil {
			return nil, err
		}
		bars.Color, bars.LineStyle.Width = palette[i], 0
		if i > 0 {
			bars.StackOn(stack[i-1])
		}
		stack = append(stack, bars)
		p.Add(bars)
	}
	for i, name := range slices.Backward([]string{"compute", "exchange", "I/O", "the rest"}) {
		p.Legend.Add(name, stack[i])
	}
	p.NominalX(names...)
	p.X.Tick.Label.Rotation, p.X.Tick.Label.XAlign, p.X.Tick.Label.YAlign = math.Pi/4, draw.XRight, draw.YCenter
	p.Y.Max *= 1.3 // room for the legend
	return p, nil
}
