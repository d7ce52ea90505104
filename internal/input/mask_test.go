package input

import (
	"archive/zip"
	"bytes"
	"encoding/binary"
	"fmt"
	"math"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"weft/hdf5io"
	"weft/internal/info"
	"weft/internal/sky"
)

var maskBox = sky.Box{Size: 50, Corner: [3]float64{-20, -20, -20}, Grid: 5}

// cubeOf returns f on a 5³ grid, with its last argument running fastest.
func cubeOf(f func(a, b, c int) float64) []float64 {
	cube := make([]float64, 125)
	for i := range cube {
		cube[i] = f(i/25, i/5%5, i%5)
	}
	return cube
}

// lopsided differs under any exchange of axes, and is zero in part.
func lopsided(x, y, z int) float64 { return float64(max(x+2*y-3*z, 0)) / 16 }

func numpyBytes(values []float64, shape, fortran string) []byte {
	header := fmt.Sprintf("{'descr': '<f8', 'fortran_order': %s, 'shape': (%s), }\n", fortran, shape)
	file := binary.LittleEndian.AppendUint16([]byte("\x93NUMPY\x01\x00"), uint16(len(header)))
	file, _ = binary.Append(append(file, header...), binary.LittleEndian, values)
	return file
}

// restartSet writes lopsided as two windows in slabs of the given thickness, and returns the stem.
func restartSet(t *testing.T, stem string, extra []int, slabs ...int) string {
	t.Helper()
	path, x := filepath.Join(t.TempDir(), "restart.h5"), 0
	for rank, planes := range slabs {
		f, err := hdf5io.Create(fmt.Sprint(path, "_", rank))
		if err != nil {
			t.Fatal(err)
		}
		for window := range 2 {
			cube := cubeOf(func(x, y, z int) float64 { return lopsided(x, y, z) * float64((y+window)%2) })
			_ = hdf5io.WriteAll(f, fmt.Sprint(stem, window), cube[25*x:25*(x+planes)], append([]int{planes, 5, 5}, extra...)...)
		}
		for axis := range 3 {
			_ = hdf5io.WriteAll(f, fmt.Sprint("/scalars/L", axis), []float64{50})
			_ = hdf5io.WriteAll(f, fmt.Sprint("/scalars/corner", axis), []float64{-20})
		}
		if err := f.Commit(); err != nil {
			t.Fatal(err)
		}
		x += planes
	}
	return path
}

func readMask(spec MaskSpec, box sky.Box) ([]float64, error) {
	m, err := OpenMask(spec, box)
	if err != nil {
		return nil, err
	}
	defer m.Close()
	var cube []float64
	plane := make([]float32, 25)
	for x := range 5 {
		if err := m.Response(x, plane); err != nil {
			return nil, err
		}
		for _, v := range plane {
			cube = append(cube, float64(v))
		}
	}
	return cube, nil
}

func TestMaskFormsAgree(t *testing.T) {
	want, set := cubeOf(lopsided), restartSet(t, windowStems[0], nil, 2, 0, 3)
	for name, file := range map[string]string{
		"npy":           saved(t, "m.npy", numpyBytes(want, "5, 5, 5", "False")),
		"Fortran order": saved(t, "m.npy", numpyBytes(cubeOf(func(z, y, x int) float64 { return lopsided(x, y, z) }), "5, 5, 5", "True")),
		"stem":          set,
		"last file":     set + "_2",
		"old ARES":      restartSet(t, windowStems[1], []int{1}, 5) + "_0",
	} {
		if got, err := readMask(MaskSpec{File: file}, maskBox); err != nil || !slices.Equal(got, want) {
			t.Errorf("%s: %v, %v", name, got, err)
		}
	}
}

func TestSkyMaskIsAShell(t *testing.T) {
	file := saved(t, "m.fits", northernMap("NSIDE = 2", "ORDERING = 'NESTED'"))
	cube, err := readMask(MaskSpec{file, 15, 30}, maskBox)
	if err != nil {
		t.Fatal(err)
	}
	// Node (2, 2, 2) is the observer, and nodes are 10 Mpc/h apart.
	for node, want := range map[[3]int]float64{{2, 2, 4}: 0.5, {3, 3, 3}: 0.5, {2, 2, 3}: 0, {4, 4, 4}: 0, {2, 2, 0}: 0, {4, 2, 2}: 0, {2, 2, 2}: 0} {
		if got := cube[node[0]*25+node[1]*5+node[2]]; got != want {
			t.Errorf("node %v: %g, want %g", node, got, want)
		}
	}
}

func TestMaskErrors(t *testing.T) {
	healpix := saved(t, "m.fits", northernMap("NSIDE = 2", "ORDERING = 'RING'"))
	cube := saved(t, "m.npy", numpyBytes(cubeOf(func(x, _, _ int) float64 { return math.Sqrt(float64(3 - x)) }), "5, 5, 5", "False"))
	moved, finer, nowhere := maskBox, maskBox, maskBox
	moved.Corner[1], finer.Grid, nowhere.Corner[0] = 0, 8, math.NaN()
	for _, c := range []struct {
		spec  MaskSpec
		box   sky.Box
		cause string
	}{
		{MaskSpec{File: healpix}, maskBox, "give the range of distance"},
		{MaskSpec{healpix, 0, 9}, nowhere, "no corner"},
		{MaskSpec{cube, 0, 9}, maskBox, "only to a HEALPix map"},
		{MaskSpec{File: cube}, finer, "a mask of 5³ voxels, but the maps have 8³"},
		{MaskSpec{File: cube}, maskBox, "NaN at voxel [4, 0, 0]"},
		{MaskSpec{File: restartSet(t, windowStems[0], nil, 2, 2)}, maskBox, "ends after 4 of the mask's 5 planes"},
		{MaskSpec{File: restartSet(t, windowStems[0], nil, 5)}, finer, "has shape [5 5 5]"},
		{MaskSpec{File: restartSet(t, windowStems[0], nil, 5)}, moved, "from (-20, -20, -20), but"},
		{MaskSpec{File: "absent.npy"}, maskBox, "absent.npy"},
	} {
		_, err := readMask(c.spec, c.box)
		wantCause(t, err, c.cause)
	}
}

// releaseFile returns an npz file whose voids are lopsided. Changed members replace its own; a nil
// one is left out.
func releaseFile(method uint16, changed map[string][]byte) []byte {
	cube := func(f func(void float64) float64) []byte {
		return numpyBytes(cubeOf(func(z, y, x int) float64 { return f(lopsided(x, y, z)) }), "5, 5, 5", "False")
	}
	rest := cube(func(void float64) float64 { return (1 - void) / 3 })
	members := map[string][]byte{
		"ranges": numpyBytes([]float64{-700, 50, -375, 375, -50, 700}, "6,", "False"),
		"voids":  cube(func(void float64) float64 { return void }), "sheets": rest, "filaments": rest, "clusters": rest,
	}
	var file bytes.Buffer
	archive := zip.NewWriter(&file)
	for _, name := range append([]string{"ranges", "tweb"}, releaseTypes...) {
		content, ok := changed[name]
		if !ok {
			content = members[name]
		}
		if content != nil {
			w, _ := archive.CreateHeader(&zip.FileHeader{Name: name + ".npy", Method: method})
			_, _ = w.Write(content)
		}
	}
	_ = archive.Close()
	return file.Bytes()
}

// releaseVoids returns the voids of an npz file, or its T-web JS among models.
func releaseVoids(content []byte) (*Maps, []float64, error) {
	m, err := readRelease("borg_sdss_diva.npz", bytes.NewReader(content), int64(len(content)))
	if err != nil {
		return nil, nil, err
	}
	var plane info.Plane
	for t := range plane {
		plane[t] = make([]float32, m.Box.Grid*m.Box.Grid)
	}
	var voids []float64
	for x := 0; x < m.Box.Grid && err == nil; x++ {
		if read := m.JSModels["tweb"]; read != nil {
			err = read(x, plane[0])
		} else if len(m.Classifiers) > 0 {
			err = m.Classifiers[0].Posterior(0, x, plane)
		}
		for _, v := range plane[0] {
			voids = append(voids, float64(v))
		}
	}
	return m, voids, err
}

func TestReleaseIsIndexedZYX(t *testing.T) {
	for _, method := range []uint16{zip.Store, zip.Deflate} {
		m, voids, err := releaseVoids(releaseFile(method, nil))
		if err != nil {
			t.Fatal(err)
		}
		if !slices.Equal(voids, cubeOf(lopsided)) || m.Classifiers[0].Name != "diva" || m.Box != (sky.Box{Size: 750, Corner: [3]float64{-700, -375, -50}, Grid: 5}) {
			t.Errorf("%s in %v: %v", m.Classifiers[0].Name, m.Box, voids)
		}
	}
	// The same bytes in Fortran order are indexed the other way round.
	only := map[string][]byte{"tweb": numpyBytes(cubeOf(lopsided), "5, 5, 5", "True"), "voids": nil, "sheets": nil, "filaments": nil, "clusters": nil}
	if _, js, err := releaseVoids(releaseFile(zip.Store, only)); err != nil || !slices.Equal(js, cubeOf(lopsided)) {
		t.Errorf("JS among models: %v, %v", js, err)
	}
}

func TestDamagedRelease(t *testing.T) {
	with := func(name string, content []byte) []byte {
		return releaseFile(zip.Store, map[string][]byte{name: content})
	}
	whole := releaseFile(zip.Store, nil)
	flipped, inflated := slices.Clone(whole), slices.Clone(whole)
	flipped[strings.Index(string(whole), "voids.npy")+200] ^= 1
	binary.LittleEndian.PutUint32(inflated[bytes.LastIndex(whole, []byte("PK\x01\x02"))+24:], 1<<31)
	for cause, content := range map[string][]byte{
		"truncated or damaged":        whole[:len(whole)/2],
		"checksum":                    flipped,
		"more than the file can hold": inflated,
		"is truncated: the shape":     with("voids", numpyBytes(nil, "1000, 1000, 1000", "False")),
		"no array sheets":             with("sheets", nil),
		"no array ranges":             with("ranges", nil),
		"not those of a cube":         with("ranges", numpyBytes([]float64{0, 1, 0, 1, 0, 2}, "6,", "False")),
		"must be of one size":         with("clusters", numpyBytes(make([]float64, 8), "2, 2, 2", "False")),
		"not probabilities":           with("clusters", numpyBytes(make([]float64, 125), "5, 5, 5", "False")),
	} {
		_, _, err := releaseVoids(content)
		wantCause(t, err, cause)
	}
}

func FuzzRelease(f *testing.F) {
	f.Add(releaseFile(zip.Store, nil))
	f.Add(releaseFile(zip.Deflate, nil))
	f.Fuzz(func(t *testing.T, content []byte) {
		if _, voids, err := releaseVoids(content); err == nil && slices.ContainsFunc(voids, math.IsNaN) {
			t.Error("a NaN was accepted")
		}
	})
}
