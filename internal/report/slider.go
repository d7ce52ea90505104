package report

import (
	"fmt"
	"html/template"
	"image"
	"slices"
)

// The page shows each figure with empty panels, for its axes and colour bar, and lays the
// chosen plane over the panels. A figure's panels for one plane are stacked into
// one tall image, a strip, of which each panel shows its part.

// A slider holds the planes that the page can show.
type slider struct {
	Frames     []frame
	Home, Last int // indices into Frames
}

// Start is the frame that the page opens on. It is in the markup as well, for
// viewers that run no script.
func (s *slider) Start() *frame { return &s.Frames[s.Home] }

// A frame is one plane of every map.
type frame struct {
	Where    string         `json:"where"`
	Outline  string         `json:"outline"`
	Galaxies string         `json:"galaxies"`
	Strips   []template.URL `json:"strips"` // one for each map set
}

func (f *frame) bytes() int {
	n := len(f.Outline) + len(f.Galaxies)
	for _, strip := range f.Strips {
		n += len(strip)
	}
	return n
}

// moving says where a figure's panels are, in points from its top left. Lengths
// within a panel are in Units.
type moving struct {
	Top, Height               float64      // the part below the mark, which names one fixed plane
	Strip                     template.URL // the first to be shown
	Panels                    []window
	Units, StripHeight        int
	Outline                   string // a colour
	OutlineWidth, GalaxyWidth float64
}

type window struct {
	X, Y, Side float64
	StripY     int
}

func (m *mapSet) moving(f *figure, strip template.URL) *moving {
	g, ink := m.layout(), m.outlineColour()
	_, height := f.size()
	out := &moving{
		Top: markHeight.Points(), Height: f.height.Points(),
		Strip: strip, Units: svgUnits, StripHeight: svgUnits * g.panels,
		Outline:      fmt.Sprintf("#%02x%02x%02x", ink.R, ink.G, ink.B),
		OutlineWidth: float64(outlineWidth / g.panel.X * svgUnits),
	}
	if m.galaxies {
		out.GalaxyWidth = float64(2 * galaxyRadius / g.panel.X * svgUnits)
	}
	for i := range g.panels {
		cell := g.cell(i)
		out.Panels = append(out.Panels, window{cell.Min.X.Points(), (height - cell.Max.Y).Points(), g.panel.X.Points(), -i * svgUnits})
	}
	return out
}

// Limits that keep the page small enough to send by e-mail.
const (
	pageBudget   = 23e6 // bytes
	maxFrames    = 64
	maxStripSide = 256 // pixels: about what a panel covers on a screen
	coarseLevels = 4   // a strip keeps every fourth colour of a gradient
)

func (m *mapSet) strip(v *volume, at int) (template.URL, error) {
	images, err := m.images(v, at)
	if err != nil {
		return "", err
	}
	finest := slices.MaxFunc(images, func(a, b *image.Paletted) int { return a.Stride - b.Stride })
	side := min(finest.Stride, maxStripSide)
	strip := newImage(side, side*len(images), m.scale.palette)
	for i, img := range images {
		copy(strip.Pix[i*side*side:], resample(img, side).Pix)
	}
	if m.scale.categories == nil {
		for i, level := range strip.Pix {
			if level < levels {
				strip.Pix[i] = (level + coarseLevels/2) / coarseLevels * coarseLevels
			}
		}
	}
	png, err := encodePNG(strip)
	return dataURL(png), err
}

func (r *webResult) frame(at int) (frame, error) {
	over, err := r.overlay(at)
	if err != nil {
		return frame{}, err
	}
	f := frame{Where: r.where(at), Strips: make([]template.URL, len(r.sets))}
	f.Outline, f.Galaxies = over.svg(r.grid)
	for i := range r.sets {
		if f.Strips[i], err = r.sets[i].strip(r.volume, at); err != nil {
			return frame{}, err
		}
	}
	return f, nil
}

// slider takes as many evenly spaced planes as fit in budget bytes, the home
// plane among them.
func (r *webResult) slider(budget int) (*slider, error) {
	frames := make([]*frame, r.grid)
	load := func(planes []int) (bytes int, err error) {
		err = parallel(len(planes), func(i int) error {
			if frames[planes[i]] != nil {
				return nil
			}
			f, err := r.frame(planes[i])
			frames[planes[i]] = &f
			return err
		})
		if err != nil {
			return 0, err
		}
		for _, at := range planes {
			bytes += frames[at].bytes()
		}
		return bytes, nil
	}
	each, err := load([]int{r.home})
	if err != nil {
		return nil, err
	}
	budget -= each // for the copy in the markup
	count := min(max(budget/each, 1), maxFrames)
	for stride := (r.grid + count - 1) / count; ; stride *= 2 { // other planes may take more room
		var planes []int
		for at := r.home % stride; at < r.grid; at += stride {
			planes = append(planes, at)
		}
		bytes, err := load(planes)
		if err != nil {
			return nil, err
		}
		if bytes <= budget || len(planes) == 1 {
			s := &slider{Home: r.home / stride, Last: len(planes) - 1}
			for _, at := range planes {
				s.Frames = append(s.Frames, *frames[at])
			}
			return s, nil
		}
	}
}
