package report

import (
	"fmt"
	"image"
	"image/color"
	"math"
	"slices"

	"weft/hdf5io"
)

// A plane is a square cut through a cube, indexed [x or y][z].
type plane struct {
	side   int
	values []float32
}

func newImage(width, height int, palette color.Palette) *image.Paletted {
	return image.NewPaletted(image.Rect(0, 0, width, height), palette)
}

// image colours the plane, with z upwards.
func (p plane) image(s *scale) *image.Paletted {
	img := newImage(p.side, p.side, s.palette)
	for i, v := range p.values {
		img.Pix[(p.side-1-i%p.side)*img.Stride+i/p.side] = s.index(v)
	}
	return img
}

// A volume is a file of cubes that cover one periodic box, and the direction in
// which they are cut. That is x or y: a plane of constant z has a value in every
// row of a file, so reading one would read the whole cube.
type volume struct {
	file   *hdf5io.File
	size   float64
	corner []float64
	unit   string // of length
	grid   int    // planes are numbered on a grid of this side
	normal int    // 0 to cut at constant x, 1 at constant y
}

// openVolume opens a file and reads its geometry. The caller closes the file.
func openVolume(path string) (*volume, error) {
	file, err := hdf5io.Open(path)
	if err != nil {
		return nil, err
	}
	v := &volume{file: file}
	if err := v.readGeometry(); err != nil {
		file.Close()
		return nil, err
	}
	return v, nil
}

func (v *volume) readGeometry() (err error) {
	if v.size, err = hdf5io.Attr[float64](v.file, "/", "box_size"); err != nil {
		return err
	}
	if !v.file.HasAttr("/", "corner") {
		v.corner = make([]float64, 3) // a box with no place on the sky
	} else if v.corner, err = hdf5io.Attrs[float64](v.file, "/", "corner"); err != nil {
		return err
	}
	if v.unit, err = v.file.Text("/", "length_unit"); err != nil {
		return err
	}
	if len(v.corner) != 3 || !(v.size > 0) || !finite(v.size+v.corner[0]+v.corner[1]+v.corner[2]) {
		return fmt.Errorf("%s: a box of size %g with its corner at %v cannot be drawn", v.file.Path(), v.size, v.corner)
	}
	return nil
}

// position is the coordinate of node i along an axis.
func (v *volume) position(axis int, i float64) float64 {
	return v.corner[axis] + i*v.size/float64(v.grid)
}

// extent is what the voxels cover along an axis: each is centred on its node.
func (v *volume) extent(axis int) span {
	return span{v.position(axis, -0.5), v.position(axis, float64(v.grid)-0.5)}
}

// where names a plane, as in "x = 12.5 Mpc/h".
func (v *volume) where(at int) string {
	return fmt.Sprintf("%c = %s %s", "xy"[v.normal], fixedPoint(v.position(v.normal, float64(at)), decimalsFor(v.size, 4)), v.unit)
}

// A cube is a dataset of shape [n,n,n], or one of the four in [4,n,n,n].
type cube struct {
	data   *hdf5io.Dataset
	lead   []int // the index before the last three, if there is one
	side   int
	factor float32 // multiplies the stored values
}

// cube opens a dataset; part is the web type for one that has four cubes.
func (v *volume) cube(name string, part ...int) (cube, error) {
	data, err := v.file.Dataset(name)
	if err != nil {
		return cube{}, err
	}
	dims := data.Dims
	if len(dims) != 3+len(part) || len(part) > 0 && dims[0] != len(typeNames) ||
		slices.Min(dims[len(part):]) != slices.Max(dims[len(part):]) || data.Len() == 0 {
		return cube{}, fmt.Errorf("%s: %s has shape %v, which is not that of a map", v.file.Path(), name, dims)
	}
	return cube{data: data, lead: part, side: dims[len(part)], factor: 1}, nil
}

// cut reads the plane of a cube that is nearest to plane at of the grid.
func (v *volume) cut(c cube, at int) (plane, error) {
	start, count := []int{0, 0, 0}, []int{c.side, c.side, c.side}
	start[v.normal] = int(math.Round(float64(at*c.side)/float64(v.grid))) % c.side
	count[v.normal] = 1
	if len(c.lead) > 0 {
		start, count = slices.Concat(c.lead, start), slices.Concat([]int{1}, count)
	}
	p := plane{c.side, make([]float32, c.side*c.side)}
	if err := hdf5io.Read(c.data, p.values, start, count); err != nil {
		return plane{}, err
	}
	for i := range p.values {
		p.values[i] *= c.factor
	}
	return p, nil
}

// face turns the volume to the cut that shows most of the survey, and returns
// that plane. Among equals it takes the one nearest the middle of the box.
func (v *volume) face(mask cube) (int, error) {
	v.grid, v.normal = mask.side, 0
	observed := [2][]int{make([]int, v.grid), make([]int, v.grid)}
	for x := range v.grid {
		p, err := v.cut(mask, x)
		if err != nil {
			return 0, err
		}
		for i, value := range p.values {
			if value > 0 {
				observed[0][x]++
				observed[1][i/v.grid]++
			}
		}
	}
	home, best := 0, math.Inf(-1)
	for normal, counts := range observed {
		for at, count := range counts {
			if score := float64(count) - math.Abs(float64(at-v.grid/2))/float64(v.grid); score > best {
				v.normal, home, best = normal, at, score
			}
		}
	}
	return home, nil
}
