package input

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"

	"weft/hdf5io"
)

// A BORG or ARES run on K ranks leaves restart.h5_0 to restart.h5_K−1. Each holds the next x-slab
// of every subcatalogue's selection window. The survey's response is the largest of them.

// windowStems are the windows' names before their number, in new and in old files.
var windowStems = []string{"/scalars/galaxy_sel_window_", "/info/scalars/galaxy_sel_window_"}

var rankSuffix = regexp.MustCompile(`_\d+$`)

// windowNames lists the selection windows in a file.
func windowNames(f *hdf5io.File) []string {
	var names []string
	for _, stem := range windowStems {
		for i := 0; f.HasDataset(stem + strconv.Itoa(i)); i++ {
			names = append(names, stem+strconv.Itoa(i))
		}
	}
	return names
}

func isRestart(path string) bool {
	f, err := hdf5io.Open(path)
	if err != nil {
		return false
	}
	defer f.Close()
	return len(windowNames(f)) > 0
}

// windowPlane is where one x-plane of the windows lies.
type windowPlane struct {
	windows []*hdf5io.Dataset
	x       int // within the file's slab
}

// openRestartSet opens the whole set that path belongs to.
func (m *Mask) openRestartSet(path string) error {
	stem, n := rankSuffix.ReplaceAllString(path, ""), m.grid
	var names []string
	var planes []windowPlane
	for rank := 0; len(planes) < n; rank++ {
		file := stem + "_" + strconv.Itoa(rank)
		if stem == path && rank == 0 {
			file = path // a set merged into one file
		}
		f, err := hdf5io.Open(file)
		if err != nil {
			return fmt.Errorf("the restart set ends after %d of the mask's %d planes: %w", len(planes), n, err)
		}
		m.Files, m.closers = append(m.Files, file), append(m.closers, f.Close)
		if rank == 0 {
			if names = windowNames(f); len(names) == 0 {
				return fmt.Errorf("%s has no selection window", file)
			}
		}
		windows, err := openWindows(f, names, n, n-len(planes))
		if err != nil {
			return err
		}
		for x := range windows[0].Dims[0] {
			planes = append(planes, windowPlane{windows, x})
		}
	}
	m.plane = func(x int, dst []float32) error {
		clear(dst)
		values := make([]float32, len(dst))
		for _, d := range planes[x].windows {
			rank := len(d.Dims)
			if err := hdf5io.Read(d, values, []int{planes[x].x, 0, 0, 0}[:rank], []int{1, n, n, 1}[:rank]); err != nil {
				return err
			}
			for i, v := range values {
				dst[i] = max(dst[i], v)
			}
		}
		return nil
	}
	return nil
}

// openWindows opens one file's slabs, which must share a shape of at most room planes of n × n.
// Old files give them a fourth axis of length 1.
func openWindows(f *hdf5io.File, names []string, n, room int) ([]*hdf5io.Dataset, error) {
	var windows []*hdf5io.Dataset
	for _, name := range names {
		d, err := f.Dataset(name)
		if err != nil {
			return nil, err
		}
		windows = append(windows, d)
		if len(d.Dims) < 3 || len(d.Dims) > 4 || d.Dims[0] > room || !slices.Equal(d.Dims, windows[0].Dims) ||
			!slices.Equal(d.Dims[1:], []int{n, n, 1}[:len(d.Dims)-1]) {
			return nil, fmt.Errorf("%s: %s has shape %v, which is not the next slab of a mask of %d³ voxels", f.Path(), name, d.Dims, n)
		}
	}
	return windows, nil
}
