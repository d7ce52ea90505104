package input

import (
	"archive/zip"
	"fmt"
	"io"
	"maps"
	"math"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"weft/internal/cosmo"
	"weft/internal/info"
	"weft/internal/sky"
)

// releaseTypes names the four cubes of a posterior in the BORG SDSS release.
var releaseTypes = []string{"voids", "sheets", "filaments", "clusters"}

// readRelease loads an npz file of the BORG SDSS release: one classifier's posterior, or a map of
// JS among models for each classifier. Its cubes are indexed [z][y][x].
func readRelease(path string, src io.ReaderAt, size int64) (*Maps, error) {
	archive, err := zip.NewReader(src, size)
	if err != nil {
		return nil, fmt.Errorf("%s is a truncated or damaged npz file (%w)", path, err)
	}
	arrays := map[string]*Array{}
	for _, member := range archive.File {
		name := strings.TrimSuffix(member.Name, ".npy")
		// Arrays of other types may lie beside ours, so only those that we need must open.
		a, err := openMember(path+":"+name, member, size)
		if err != nil && (name == "ranges" || slices.Contains(releaseTypes, name)) {
			return nil, err
		} else if err == nil {
			arrays[name] = a
		}
	}
	m := &Maps{Path: path, Cosmology: cosmo.SDSS}
	if m.Box, err = readRanges(path, arrays["ranges"]); err != nil {
		return nil, err
	}
	delete(arrays, "ranges")
	if slices.ContainsFunc(releaseTypes, func(name string) bool { return arrays[name] != nil }) {
		return m, m.loadPosterior(arrays)
	}
	return m, m.loadModelJS(arrays)
}

// zipStream lets an Array read a member of an archive, as long as it reads it in order.
type zipStream struct {
	io.ReadCloser
	offset int64
}

func (s *zipStream) ReadAt(dst []byte, offset int64) (int, error) {
	if offset != s.offset {
		return 0, fmt.Errorf("cannot seek from byte %d to %d in an archive", s.offset, offset)
	}
	s.offset += int64(len(dst))
	return io.ReadFull(s, dst)
}

func openMember(name string, member *zip.File, archiveSize int64) (*Array, error) {
	most := uint64(archiveSize)
	if member.Method != zip.Store {
		const bestDeflation = 1032
		most = min(most, member.CompressedSize64) * bestDeflation
	}
	if member.UncompressedSize64 > most {
		return nil, fmt.Errorf("%s claims %d bytes, more than the file can hold", name, member.UncompressedSize64)
	}
	stream, err := member.Open()
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	h, err := readNpyHeader(stream, int64(member.UncompressedSize64))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	// Reversing the axes of a cube only swaps C order for Fortran's.
	return &Array{Name: name, Dims: h.dims, raw: &zipStream{stream, h.offset}, offset: h.offset, element: h.element, fortran: !h.fortran}, nil
}

// finishMember reports a failure to read a member, or else reads it to its end, where the archive's
// checksum is verified.
func finishMember(a *Array, err error) error {
	if err == nil {
		_, err = io.Copy(io.Discard, a.raw.(*zipStream))
	}
	if err != nil {
		return fmt.Errorf("%s is damaged (%w)", a.Name, err)
	}
	return nil
}

// readRanges returns the box of xmin, xmax, ymin, ymax, zmin, zmax, without its grid.
func readRanges(path string, a *Array) (box sky.Box, err error) {
	if a == nil || !slices.Equal(a.Dims, []int{6}) {
		return box, fmt.Errorf("%s has no array ranges of xmin, xmax, ymin, ymax, zmin and zmax", path)
	}
	r := make([]float32, 6)
	if err := finishMember(a, readRows(a, r, 0, 6)); err != nil {
		return box, err
	}
	box.Size = float64(r[1] - r[0])
	for axis := range box.Corner {
		box.Corner[axis] = float64(r[2*axis])
		if !(math.Abs(float64(r[2*axis+1]-r[2*axis])-box.Size) < 1e-5*box.Size) {
			return box, fmt.Errorf("%s: the ranges %v are not those of a cube", path, r)
		}
	}
	return box, nil
}

// loadCubes sets the grid, and reads the named cubes into [x][y][z] order.
func (m *Maps) loadCubes(arrays map[string]*Array, names []string) ([]PlaneReader[float32], error) {
	for _, name := range names {
		if arrays[name] == nil {
			return nil, fmt.Errorf("%s has no array %s", m.Path, name)
		}
		n, err := arrays[name].Side()
		if err != nil {
			return nil, err
		}
		if m.Box.Grid != 0 && n != m.Box.Grid || n > maxMapGrid {
			return nil, fmt.Errorf("%s: %s has %d³ voxels: the cubes must be of one size, at most %d³", m.Path, name, n, maxMapGrid)
		}
		m.Box.Grid = n
	}
	readers := make([]PlaneReader[float32], len(names))
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for i, name := range names {
		group.Go(func() (err error) {
			readers[i], err = loadCube(arrays[name])
			return finishMember(arrays[name], err)
		})
	}
	return readers, group.Wait()
}

// loadCube reads a whole cube into memory.
func loadCube(a *Array) (PlaneReader[float32], error) {
	n := a.Dims[0]
	cube := make([]float32, n*n*n)
	err := a.ReadPlanes(0, n, func(x, y int) []float32 { return cube[(x*n+y)*n:][:n] })
	return func(x int, dst []float32) error {
		copy(dst, cube[x*n*n:][:n*n])
		return nil
	}, err
}

func (m *Maps) loadPosterior(arrays map[string]*Array) error {
	cubes, err := m.loadCubes(arrays, releaseTypes)
	name := strings.TrimPrefix(strings.TrimSuffix(filepath.Base(m.Path), filepath.Ext(m.Path)), "borg_sdss_")
	c := &ClassifierMaps{Name: name, path: m.Path, grid: m.Box.Grid}
	c.posteriors = append(c.posteriors, func(x int, dst info.Plane) (err error) {
		for t := 0; t < info.Types && err == nil; t++ {
			err = cubes[t](x, dst[t])
		}
		return err
	})
	m.Classifiers = append(m.Classifiers, c)
	return err
}

func (m *Maps) loadModelJS(arrays map[string]*Array) error {
	names := slices.DeleteFunc([]string{"tweb", "diva", "origami"}, func(name string) bool { return arrays[name] == nil })
	if len(names) == 0 {
		return fmt.Errorf("%s has the arrays %q, and not %s", m.Path, slices.Sorted(maps.Keys(arrays)), strings.Join(releaseTypes, ", "))
	}
	cubes, err := m.loadCubes(arrays, names)
	if err != nil {
		return err
	}
	m.JSModels = map[string]PlaneReader[float32]{}
	for i, name := range names {
		m.JSModels[name] = func(x int, dst []float32) error {
			err := cubes[i](x, dst)
			// Among four types JS is at most 2 Sh; another program's may round to just below 0.
			if at := slices.IndexFunc(dst, func(v float32) bool { return !(v > -1e-4 && v <= 2) }); at >= 0 {
				return fmt.Errorf("%s: %s holds %v, which is no JS divergence", m.Path, name, dst[at])
			}
			return err
		}
	}
	return nil
}
