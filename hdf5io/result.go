package hdf5io

import (
	"fmt"

	"weft/internal/slab"
)

// Maps fills the cubes of a new file one x-plane at a time, in any order, so
// that the writer never holds a whole map. The cubes are stored plain: they
// barely compress, and any plane of one can be read without the rest.
type Maps struct {
	*File
	writers map[string]func(x int, plane []byte) error
}

// CreateMaps begins a file of maps, as Create does.
func CreateMaps(path string) (*Maps, error) {
	f, err := Create(path)
	if err != nil {
		return nil, err
	}
	return &Maps{f, map[string]func(int, []byte) error{}}, nil
}

// AddMap creates a dataset whose last three dimensions are x, y and z.
func AddMap[T uint8 | uint16 | float32](m *Maps, name string, dims ...int) error {
	d, err := CreateDataset[T](m.File, name, dims, Storage{})
	m.writers[name] = func(x int, plane []byte) error {
		start, count := make([]int, len(dims)), append([]int(nil), dims...)
		start[len(dims)-3], count[len(dims)-3] = x, 1
		return Write(d, slab.View[T](plane), start, count)
	}
	return err
}

// WritePlane stores plane x of a map, given as the bytes of its numbers. For
// a stack of cubes it holds that plane of each in turn.
func (m *Maps) WritePlane(name string, x int, plane []byte) error {
	write, ok := m.writers[name]
	if !ok {
		return fmt.Errorf("%s has no map %s", m.Path(), name)
	}
	return write(x, plane)
}
