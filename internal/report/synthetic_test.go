package report

import (
	"encoding/json"
	"math"
	"os"
	"path/filepath"
	"testing"

	"weft/hdf5io"
	"weft/internal/info"
)

// Names that would be markup, script or a shell command if they were not kept as text.
const (
	markupName = `<img src=x onerror="window.hit=1">: 5%b`
	shellName  = `$(id) & 'λ' <!--`
	scriptName = `</script><script>window.hit=1</script>`
)

// The synthetic box has 16 voxels of 10 Mpc/h a side.
const testGrid, testBox = 16, 160.0

var testCorner = []float64{-100, -50, 20}

func must(t *testing.T, errs ...error) {
	t.Helper()
	for _, err := range errs {
		if err != nil {
			t.Fatal(err)
		}
	}
}

// cubes fills parts cubes of side n.
func cubes[T hdf5io.Number](parts, n int, value func(part, x, y, z int) T) []T {
	values := make([]T, parts*n*n*n)
	for i := range values {
		values[i] = value(i/(n*n*n), i/(n*n)%n, i/n%n, i%n)
	}
	return values
}

// quadrant is the synthetic web's type: it tells every axis from the others and from its reverse.
func quadrant(x, y, z, n int) int {
	t := 2*(2*z/n) + 2*x/n
	if y >= n/2 {
		return 3 - t
	}
	return t
}

// certain gives four cubes that hold one in each type's quadrant.
func certain(side int, one float32) []float32 {
	return cubes(4, side, func(part, x, y, z int) float32 {
		if part == quadrant(x, y, z, side) {
			return one
		}
		return 0
	})
}

// syntheticWeb writes the result of a run in which every voxel is certain of its
// quadrant. The survey is a thin block, widest in the planes y = 3 to 5.
func syntheticWeb(t *testing.T, names ...string) string {
	t.Helper()
	const n, samples = testGrid, 10
	dir := t.TempDir()
	f, err := hdf5io.Create(filepath.Join(dir, resultFile))
	must(t, err)
	defer f.Close()
	ramp := cubes(1, n, func(_, x, y, z int) float32 { return float32(x+2*y+4*z) / 200 })
	ramp[0], ramp[5*n] = float32(math.NaN()), float32(math.Inf(1))
	must(t, hdf5io.SetAttr(f, "/", "box_size", testBox), hdf5io.SetAttrs(f, "/", "corner", testCorner),
		f.SetText("/", "length_unit", "Mpc/h"), f.SetText("/", "settings", "output = '"+scriptName+"'"),
		hdf5io.WriteAll(f, "/mask", cubes(1, n, func(_, x, y, z int) uint8 {
			if x >= 2 && x < 12 && y >= 3 && y < 6 && z >= 1 && z < 7 {
				return 1
			}
			return 0
		}), n, n, n),
		hdf5io.WriteAll(f, "/galaxies/position", []float32{-70, 0, 60, -20, 4, 40, -20, 6, 40, 999, 0, 0}, 4, 3))

	s := info.NewSummary()
	s.Samples, s.Mock, s.Models = new(samples), true, []string{"lcdm", scriptName}
	s.Galaxies = &info.Galaxies{Rows: 40, Used: 36, OutsideBox: 4, Labels: []string{"blue", scriptName}}
	for i, name := range names {
		group, lattice := "/"+name+"/", n*(1+i)
		must(t, hdf5io.WriteAll(f, group+"posterior", certain(n, 1), 4, n, n, n),
			hdf5io.WriteAll(f, "/truth/"+name, certain(n, 1), 4, n, n, n),
			hdf5io.WriteAll(f, group+"primordial/counts", certain(lattice, samples/2), 4, lattice, lattice, lattice),
			hdf5io.WriteAll(f, group+"decision", cubes(1, n, func(_, x, y, z int) uint8 { return uint8(quadrant(x, y, z, n)) }), n, n, n))
		for _, dataset := range []string{"kl", "entropy", "js_models"} {
			must(t, hdf5io.WriteAll(f, group+dataset, ramp, n, n, n))
		}
		for _, other := range names[i+1:] {
			must(t, hdf5io.WriteAll(f, group+"js/"+other, ramp, n, n, n))
		}
		c := s.Add(name)
		c.Prior, c.Counts = &info.PMF{0.1, 0.2, 0.3, 0.4}, &info.CountTable{{1, 2}, {3, 4}, {5, 6}, {7, 8}}
		c.U1, c.U1Error, c.U2 = new(0.4+0.1*float64(i)), new(0.01), new(0.003/float64(1+2*i))
	}
	s.Rank(nil)
	must(t, f.Commit())
	writeSummary(t, dir, s)
	return dir
}

func writeSummary[T any](t *testing.T, dir string, summary T) {
	t.Helper()
	text, err := json.Marshal(summary)
	must(t, err, os.WriteFile(filepath.Join(dir, summaryFile), text, 0o600))
}
