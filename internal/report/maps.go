package report

import (
	"image"
	"image/color"
	"slices"

	"gonum.org/v1/plot/vg"
)

// A mapSet is a figure of slices that share a colour scale.
type mapSet struct {
	name, title, caption string
	scale                scale
	panels               []panel
	galaxies             bool
}

// A panel shows one cube or, given four of probabilities, the likeliest type.
type panel struct {
	title string
	cubes []cube
}

func (v *volume) read(p panel, at int) (plane, error) {
	best, err := v.cut(p.cubes[0], at)
	if err != nil || len(p.cubes) == 1 {
		return best, err
	}
	types := plane{best.side, make([]float32, len(best.values))}
	for t, c := range p.cubes[1:] {
		other, err := v.cut(c, at)
		if err != nil {
			return plane{}, err
		}
		for i, value := range other.values {
			if value > best.values[i] {
				best.values[i], types.values[i] = value, float32(t+1)
			}
		}
	}
	return types, nil
}

// images colours every panel's cut through one plane.
func (m *mapSet) images(v *volume, at int) ([]*image.Paletted, error) {
	images := make([]*image.Paletted, len(m.panels))
	for i, p := range m.panels {
		cut, err := v.read(p, at)
		if err != nil {
			return nil, err
		}
		images[i] = cut.image(&m.scale)
	}
	return images, nil
}

// fitScale ends an open scale above 99.5% of the values in one plane, so that a
// few outliers do not leave the rest dark.
func (m *mapSet) fitScale(v *volume, at int) error {
	var values []float32
	for _, p := range m.panels {
		cut, err := v.read(p, at)
		if err != nil {
			return err
		}
		values = append(values, cut.values...)
	}
	// A type that the prior never saw gives an infinite divergence. The zero keeps the list from being empty.
	values = append(slices.DeleteFunc(values, func(v float32) bool { return !finite(float64(v)) }), 0)
	slices.Sort(values)
	m.scale.top = roundUp(float64(values[len(values)*995/1000]))
	return nil
}

// The sizes of what is drawn over the maps, in points.
const outlineWidth, galaxyRadius vg.Length = 0.6, 0.5

// outlineColour stands out from the scale's commonest colours.
func (m *mapSet) outlineColour() color.RGBA {
	if m.scale.categories != nil {
		return rgb(0x000000)
	}
	return rgb(0xffffff)
}

// columnsFor gives rows of four panels where that fills them, as it does for the
// four web types, and else rows of up to three.
func columnsFor(panels int) int {
	if panels%4 == 0 || panels > 9 {
		return 4
	}
	return min(panels, 3)
}

func (m *mapSet) layout() *grid {
	g := &grid{
		panels: len(m.panels), columns: columnsFor(len(m.panels)),
		gap: vg.Point{X: 9, Y: titleHeight + 5}, left: leftMargin, right: barWidth,
	}
	if m.scale.categories != nil {
		g.right, g.keys = 8, m.scale.keys()
	}
	if m.galaxies {
		g.keys = append(g.keys, key{text: "galaxy", colour: color.Black, shape: dotKey})
	}
	n := vg.Length(g.columns)
	side := min((pageWidth-g.left-g.right-(n-1)*g.gap.X)/n, 260)
	g.panel = vg.Point{X: side, Y: side}
	return g
}

// figure draws the set at one plane.
func (m *mapSet) figure(v *volume, at int, over overlay) (figure, error) {
	images, err := m.images(v, at)
	if err != nil {
		return figure{}, err
	}
	g := m.layout()
	f := g.figure(m.name, m.title, m.caption, func(c canvas, i int, cell vg.Rectangle) {
		if !c.bare {
			c.paste(cell, images[i])
			m.drawOverlay(c, over, axes{Rectangle: cell, x: span{0, float64(v.grid)}, y: span{0, float64(v.grid)}})
		}
		a := axes{Rectangle: cell, x: v.extent(1 - v.normal), y: v.extent(2), title: m.panels[i].title}
		if i%g.columns == 0 {
			a.yLabel = "z [" + v.unit + "]"
		}
		if i+g.columns >= g.panels && (g.panels%g.columns == 0 || i/g.columns == g.rows()-1) {
			a.xLabel = string("yx"[v.normal]) + " [" + v.unit + "]"
		}
		a.frame(c)
		if i == 0 && m.scale.categories == nil {
			m.scale.drawBar(c, g.bounds())
		}
	})
	f.mark, f.moving = "slice at "+v.where(at), true
	return f, nil
}

func (m *mapSet) drawOverlay(c canvas, over overlay, voxels axes) {
	place := func(s spot) vg.Point { return voxels.point(float64(s.u), float64(s.z)) }
	var outline vg.Path
	for _, edge := range over.outline {
		outline.Move(place(edge[0]))
		outline.Line(place(edge[1]))
	}
	c.stroke(pen(m.outlineColour(), outlineWidth), outline)
	if m.galaxies {
		points := make([]vg.Point, len(over.galaxies))
		for i, s := range over.galaxies {
			points[i] = place(s)
		}
		c.dots(color.Black, galaxyRadius, points...)
	}
}
