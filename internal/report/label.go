package report

import (
	"image/color"
	"math"
	"sync"

	"codeberg.org/go-fonts/liberation/liberationsansregular"
	"golang.org/x/image/font"
	"golang.org/x/image/font/sfnt"
	"golang.org/x/image/math/fixed"
	"gonum.org/v1/plot/vg"
)

// Sizes of text, in points.
const (
	smallText vg.Length = 7
	bodyText  vg.Length = 8.5
)

// Which part of a label sits on its anchor, as a fraction of its width from the middle.
const (
	alignLeft  = -0.5
	alignRight = 0.5
)

// A label is one line of text. It is drawn as outlines, since the text of
// gonum's PDF canvas has no Greek letters and would garble users' names.
type label struct {
	text    string
	size    vg.Length
	align   vg.Length   // centred unless set
	upright bool        // reads from bottom to top
	colour  color.Color // black unless set
	fit     vg.Length   // if set, a longer text is shrunk a little and then loses its middle
}

var typeface = sync.OnceValue(func() *sfnt.Font {
	face, err := sfnt.Parse(liberationsansregular.TTF)
	if err != nil {
		panic(err) // the font is part of the program
	}
	return face
})

// outline gives the text's shape, starting at the origin and centred on its
// capitals' height, and its width. A letter that the font lacks becomes a box.
func (l label) outline() (path vg.Path, width vg.Length) {
	const em, capHeight = fixed.Int26_6(2048), 0.69
	face, scale := typeface(), l.size/vg.Length(em)
	var buffer sfnt.Buffer
	var last vg.Point
	for _, r := range l.text {
		// These fail only for a damaged font or an index that it did not give.
		glyph, _ := face.GlyphIndex(&buffer, r)
		advance, _ := face.GlyphAdvance(&buffer, glyph, em, font.HintingNone)
		segments, _ := face.LoadGlyph(&buffer, glyph, em, nil)
		for _, s := range segments {
			at := func(i int) vg.Point {
				return vg.Point{X: width + scale*vg.Length(s.Args[i].X), Y: -scale*vg.Length(s.Args[i].Y) - l.size*capHeight/2}
			}
			switch s.Op {
			case sfnt.SegmentOpMoveTo:
				path.Move(at(0))
			case sfnt.SegmentOpLineTo:
				path.Line(at(0))
			default: // TrueType's curves are quadratic, and PDF's cubic
				pull := at(0).Scale(2)
				path.CubeTo(last.Add(pull).Scale(1./3), at(1).Add(pull).Scale(1./3), at(1))
			}
			last = path[len(path)-1].Pos
		}
		width += scale * vg.Length(advance)
	}
	return path, width
}

func (l label) width() vg.Length {
	_, width := l.outline()
	return width
}

// fitted returns the label as it is drawn within l.fit.
func (l label) fitted() label {
	width := l.width()
	if l.fit == 0 || width <= l.fit {
		return l
	}
	l.size *= max(l.fit/width*0.999, 0.75)
	letters := []rune(l.text)
	for n := min(len(letters), 200); n > 0 && l.width() > l.fit; n-- {
		l.text = string(letters[:(n-1)/2]) + "…" + string(letters[len(letters)-n/2:])
	}
	return l
}

func (l label) draw(c canvas, anchor vg.Point) {
	path, width := l.fitted().outline()
	c.Push()
	defer c.Pop()
	c.Translate(anchor)
	if l.upright {
		c.Rotate(math.Pi / 2)
	}
	c.Translate(vg.Point{X: -width * (0.5 + l.align)})
	if l.colour == nil {
		l.colour = color.Black
	}
	c.fill(l.colour, path)
}
