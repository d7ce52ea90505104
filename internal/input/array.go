package input

import (
	"errors"
	"fmt"
	"io"
	"path"
	"slices"
	"strings"

	"weft/hdf5io"
	"weft/internal/slab"
)

// MaxSide is the longest side of a cube or a lattice that Weft reads.
const MaxSide = 4096

// Array is an open array of numbers: an HDF5 dataset, an npy file, or a block
// of a Gadget binary file. It is not safe for concurrent use.
type Array struct {
	Name string // FILE or FILE:/dataset
	Dims []int

	file    *hdf5io.File // HDF5
	dataset *hdf5io.Dataset

	raw interface { // the other formats
		io.ReaderAt
		io.Closer
	}
	offset  int64
	element element
	fortran bool
	bytes   []byte
}

// OpenArray opens an npy file or an HDF5 dataset. An HDF5 file needs no dataset
// in its name if it has just one cube, or just one of floating-point numbers.
func OpenArray(name string) (*Array, error) { return openArray(name, nil) }

// openArray takes the first of the preferred datasets that exists, if the name has none.
func openArray(name string, preferred []string) (*Array, error) {
	file, dataset := SplitName(name)
	a, err := openNpy(file)
	if err == nil && dataset != "" {
		a.Close()
		return nil, fmt.Errorf("%s: an npy file has no dataset %s", file, dataset)
	}
	if !errors.Is(err, errNotNpy) {
		return a, err
	}
	f, err := hdf5io.Open(file)
	if errors.Is(err, hdf5io.ErrNotHDF5) {
		return nil, fmt.Errorf("%s: is neither an HDF5 nor an npy file: convert it, as with numpy.save", file)
	}
	if err != nil {
		return nil, err
	}
	if i := slices.IndexFunc(preferred, f.HasDataset); dataset == "" && i >= 0 {
		dataset = preferred[i]
	}
	if dataset == "" {
		dataset, err = onlyCube(f)
	}
	if err == nil {
		a, err = datasetArray(f, dataset)
	}
	if err != nil {
		f.Close()
	}
	return a, err
}

func openNpy(file string) (*Array, error) {
	raw, size, err := openRegular(file)
	if err != nil {
		return nil, err
	}
	h, err := readNpyHeader(raw, size)
	if err != nil {
		_ = raw.Close() // only read
		return nil, fmt.Errorf("%s: %w", file, err)
	}
	return &Array{Name: file, Dims: h.dims, raw: raw, offset: h.offset, element: h.element, fortran: h.fortran}, nil
}

// datasetArray returns a dataset as an Array, whose Close closes the file.
func datasetArray(f *hdf5io.File, name string) (*Array, error) {
	if !f.HasDataset(name) {
		return nil, fmt.Errorf("%s: has no dataset %s", f.Path(), name)
	}
	d, err := f.Dataset(name)
	if err != nil {
		return nil, err
	}
	return &Array{Name: joinName(f.Path(), name), Dims: d.Dims, file: f, dataset: d}, nil
}

// onlyCube finds the dataset that a bare file name can only mean.
func onlyCube(f *hdf5io.File) (string, error) {
	const mostGroups = 1000 // links can make a cycle
	var all, floats []string
	groups := []string{"/"}
	for i := 0; i < len(groups) && i < mostGroups; i++ {
		names, err := f.List(groups[i])
		if err != nil {
			return "", err
		}
		for _, name := range names {
			name = path.Join(groups[i], name)
			if f.HasGroup(name) {
				groups = append(groups, name)
			} else if d, err := f.Dataset(name); err == nil && len(d.Dims) == 3 {
				all = append(all, name)
				if d.Float {
					floats = append(floats, name)
				}
			}
		}
	}
	switch {
	case len(floats) == 1:
		return floats[0], nil
	case len(all) == 1:
		return all[0], nil
	case len(all) == 0:
		return "", fmt.Errorf("%s: has no three-dimensional dataset", f.Path())
	}
	return "", fmt.Errorf("%s: has %d cubes (%s): pick one, as in %s", f.Path(), len(all),
		strings.Join(all[:min(len(all), 6)], ", "), joinName(f.Path(), all[0]))
}

// Close closes the array's file. It may be called twice, and on nil.
func (a *Array) Close() {
	switch {
	case a == nil:
	case a.file != nil:
		a.file.Close()
	default:
		_ = a.raw.Close() // only read
	}
}

// Side returns the side of an array that is a cube.
func (a *Array) Side() (int, error) {
	if len(a.Dims) != 3 || a.Dims[0] != a.Dims[1] || a.Dims[0] != a.Dims[2] {
		return 0, fmt.Errorf("%s: has the shape %v, which is not a cube", a.Name, a.Dims)
	}
	if n := a.Dims[0]; n < 2 || n > MaxSide {
		return 0, fmt.Errorf("%s: has %d cells along a side, outside the limits of 2 and %d", a.Name, n, MaxSide)
	}
	return a.Dims[0], nil
}

// checkWritten refuses a dataset whose numbers are not all in the file.
func (a *Array) checkWritten() error {
	if a.dataset != nil && a.dataset.Hollow() {
		return fmt.Errorf("%s: the file holds fewer numbers than the shape %v needs: it was not written in full", a.Name, a.Dims)
	}
	return nil
}

// readRows fills dst with the rows [lo, hi) along the first stored axis.
func readRows[T float32 | uint64](a *Array, dst []T, lo, hi int) error {
	if a.dataset != nil {
		start, count := make([]int, len(a.Dims)), slices.Clone(a.Dims)
		start[0], count[0] = lo, hi-lo
		// The library converts these two common cases far more slowly than a loop does.
		switch wantBytes := len(slab.Bytes(dst)); {
		case a.dataset.Float && a.dataset.ElemSize == 8 && wantBytes == 4*len(dst):
			return readConverted[float64](a, dst, start, count)
		case !a.dataset.Float && a.dataset.ElemSize == 4 && wantBytes == 8*len(dst):
			return readConverted[uint32](a, dst, start, count)
		}
		return hdf5io.Read(a.dataset, dst, start, count)
	}
	if len(dst) == 0 {
		return nil
	}
	size := len(dst) * a.element.size
	_, wantFloats := any(dst).([]float32)
	direct := wantFloats && a.element == element{kind: 'f', size: 4}
	stored := slab.Bytes(dst)
	if !direct {
		a.bytes = resized(a.bytes, size)
		stored = a.bytes
	}
	_, err := a.raw.ReadAt(stored, a.offset+int64(lo)*int64(size/(hi-lo)))
	if errors.Is(err, io.EOF) {
		return fmt.Errorf("%s: is truncated", a.Name)
	}
	if err == nil && !direct {
		decodeElements(dst, stored, a.element)
	}
	return err
}

func readConverted[Stored float64 | uint32, T float32 | uint64](a *Array, dst []T, start, count []int) error {
	a.bytes = resized(a.bytes, len(dst)*a.dataset.ElemSize)
	stored := slab.View[Stored](a.bytes)
	err := hdf5io.Read(a.dataset, stored, start, count)
	convert(dst, stored)
	return err
}

// ReadPlanes reads the planes [lo, hi) of a three-dimensional array. It puts
// the numbers at [x][y] into the slice that row returns.
func (a *Array) ReadPlanes(lo, hi int, row func(x, y int) []float32) error {
	if len(a.Dims) != 3 || lo < 0 || hi > a.Dims[0] {
		return fmt.Errorf("%s: has the shape %v, with no planes %d to %d", a.Name, a.Dims, lo, hi-1)
	}
	if a.fortran && lo < hi {
		return a.readTransposed(lo, hi, row)
	}
	ny, nz := a.Dims[1], a.Dims[2]
	plane := make([]float32, ny*nz)
	for x := lo; x < hi; x++ {
		if err := readRows(a, plane, x, x+1); err != nil {
			return err
		}
		for y := range ny {
			copy(row(x, y), plane[y*nz:][:nz])
		}
	}
	return nil
}

// readTransposed reads an array stored as [z][y][x], a cache line of z at a time.
func (a *Array) readTransposed(lo, hi int, row func(x, y int) []float32) error {
	const depth = 16
	nx, ny, nz := a.Dims[0], a.Dims[1], a.Dims[2]
	stride := nx*ny + depth // not a power of two, so that the planes share no cache set
	planes := make([]float32, min(depth, nz)*stride)
	for z0 := 0; z0 < nz; z0 += depth {
		count := min(depth, nz-z0)
		for z := range count {
			if err := readRows(a, planes[z*stride:][:nx*ny], z0+z, z0+z+1); err != nil {
				return err
			}
		}
		for y := range ny {
			for x := lo; x < hi; x++ {
				dst := row(x, y)[z0:][:count]
				for z := range dst {
					dst[z] = planes[z*stride+y*nx+x]
				}
			}
		}
	}
	return nil
}
