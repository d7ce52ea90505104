package input

import (
	"errors"
	"fmt"
	"math"
	"os"
	"sync"

	"weft/internal/sky"
)

// MaskSpec names a survey response.
type MaskSpec struct {
	// File is a cube (FILE or FILE:/dataset), a BORG restart set, or a HEALPix map.
	File string
	// The observed range of comoving distance in Mpc/h, for a HEALPix map alone.
	MinDistance, MaxDistance float64
}

// Mask is a survey response on a grid, read one x-plane at a time from any goroutine.
type Mask struct {
	Files []string // all that it reads

	name    string
	grid    int
	plane   func(x int, dst []float32) error
	closers []func()
}

// OpenMask opens a survey response for the grid of a box.
func OpenMask(spec MaskSpec, box sky.Box) (*Mask, error) {
	m := &Mask{name: spec.File, grid: box.Grid}
	if err := m.open(spec, box); err != nil {
		m.Close()
		return nil, err
	}
	return m, nil
}

func (m *Mask) open(spec MaskSpec, box sky.Box) error {
	file, dataset := SplitName(spec.File)
	if _, err := os.Stat(file + "_0"); err == nil && dataset == "" {
		if _, err := os.Stat(file); errors.Is(err, os.ErrNotExist) {
			file += "_0" // the stem of a restart set
		}
	}
	fits, err := isFITS(file)
	switch {
	case err != nil:
		return err
	case fits:
		return m.openSkyMap(file, spec, box)
	case spec.MinDistance != 0 || spec.MaxDistance != 0:
		return fmt.Errorf("%s is a cube: a range of distance applies only to a HEALPix map", spec.File)
	}
	if dataset == "" && isRestart(file) {
		err = m.openRestartSet(file)
	} else {
		err = m.openCube(spec.File)
	}
	if err != nil {
		return err
	}
	return checkMaskGeometry(file, box)
}

// checkMaskGeometry refuses a mask whose file says that it belongs to another box.
func checkMaskGeometry(file string, box sky.Box) error {
	geometry, err := OpenGeometry(file)
	if err != nil {
		return err
	}
	stated := box
	if geometry.Box != 0 {
		stated.Size = geometry.Box
	}
	if geometry.Corner != nil {
		stated.Corner = *geometry.Corner
	}
	if !stated.Matches(box) {
		return fmt.Errorf("%s is a mask for %v, but the maps have %v", file, stated, box)
	}
	return nil
}

func (m *Mask) openCube(name string) error {
	a, err := openArray(name, []string{"/mask"})
	if err != nil {
		return err
	}
	file, _ := SplitName(name)
	m.Files, m.closers = []string{file}, []func(){a.Close}
	n, err := a.Side()
	if err != nil {
		return err
	}
	if err := a.checkWritten(); err != nil {
		return err
	}
	if n != m.grid {
		return fmt.Errorf("%s is a mask of %d³ voxels, but the maps have %d³", name, n, m.grid)
	}
	if a.fortran { // each x-plane is spread over the whole file
		m.plane, err = loadCube(a)
		return err
	}
	var reading sync.Mutex
	m.plane = func(x int, dst []float32) error {
		reading.Lock()
		defer reading.Unlock()
		return a.ReadPlanes(x, x+1, func(_, y int) []float32 { return dst[y*n : (y+1)*n] })
	}
	return nil
}

func (m *Mask) openSkyMap(file string, spec MaskSpec, box sky.Box) error {
	pixels, err := readSkyMap(file)
	if err != nil {
		return err
	}
	near, far := spec.MinDistance, spec.MaxDistance
	if !(near >= 0 && far > near) {
		return fmt.Errorf("%s is a map of the sky: give the range of distance that was observed, nearest then farthest, in Mpc/h", file)
	}
	if !box.Placed() {
		return fmt.Errorf("%s is a map of the sky, but the box has no corner to place it with", file)
	}
	m.Files = []string{file}
	m.plane = func(x int, dst []float32) error {
		clear(dst)
		for y := range m.grid {
			for z := range m.grid {
				p := box.Node(x, y, z)
				// The observer's own node has no direction.
				if r2 := p[0]*p[0] + p[1]*p[1] + p[2]*p[2]; r2 > 0 && r2 >= near*near && r2 <= far*far {
					dst[y*m.grid+z] = pixels.at(p)
				}
			}
		}
		return nil
	}
	return nil
}

// Close releases the files.
func (m *Mask) Close() {
	for _, release := range m.closers {
		release()
	}
}

// Response fills dst with plane x of the response, indexed [y·grid + z]. It is positive where the
// survey has looked, and zero elsewhere.
func (m *Mask) Response(x int, dst []float32) error {
	dst = dst[:m.grid*m.grid]
	if err := m.plane(x, dst); err != nil {
		return err
	}
	for i, v := range dst {
		if !(math.Abs(float64(v)) <= math.MaxFloat32) {
			return fmt.Errorf("%s: the mask is %v at voxel [%d, %d, %d]", m.name, v, x, i/m.grid, i%m.grid)
		}
		dst[i] = max(v, 0)
	}
	return nil
}

// Observed fills dst with 1 where the response in plane x is positive, and 0 elsewhere.
func (m *Mask) Observed(x int, dst []uint8) error {
	response := make([]float32, m.grid*m.grid)
	err := m.Response(x, response)
	for i, v := range response {
		if dst[i] = 0; v > 0 {
			dst[i] = 1
		}
	}
	return err
}
