package input

import (
	"bytes"
	"cmp"
	"math"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"weft/internal/cosmo"
	"weft/internal/input/inputtest"
	"weft/internal/mesh"
	"weft/internal/mock"
	"weft/internal/slab"
)

const (
	fieldSide = 32
	fieldBox  = 100.0
)

var sdssSpectrum = cosmo.SDSS.Spectrum()

func copyOut(cube []float32, f *mesh.Field) {
	for row := f.Lo * f.N; row < f.Hi*f.N; row++ {
		copy(cube[row*f.N:], f.Row(row/f.N, row%f.N))
	}
}

// gaussianCube draws a field with the given spectrum; a seed fixes its phases.
func gaussianCube(t *testing.T, n int, box float64, seed int64, power func(k float64) float64) []float32 {
	t.Helper()
	w := &slab.Worker{Team: slab.Solo(t.Context()), Threads: 1}
	fft, f := mesh.NewFFT(w, n, box), mesh.NewField(w, n)
	defer f.Free()
	if err := mock.NewGenerator(w, fft, n, box, seed, power).Truth(f); err != nil {
		t.Fatal(err)
	}
	cube := make([]float32, n*n*n)
	copyOut(cube, f)
	return cube
}

// exampleFields returns white noise, its linear field, and a log-normal stand-in for its evolved one.
func exampleFields(t *testing.T) (white, linear, evolved []float32) {
	white = gaussianCube(t, fieldSide, fieldBox, 1, func(float64) float64 { return fieldBox * fieldBox * fieldBox / cubed(fieldSide) })
	linear = gaussianCube(t, fieldSide, fieldBox, 1, sdssSpectrum.P)
	var mean float64
	for _, v := range linear {
		evolved = append(evolved, float32(math.Exp(float64(v)/2)))
		mean += math.Exp(float64(v)/2) / float64(len(linear))
	}
	return white, linear, affine(evolved, 1/mean, -1)
}

func affine(cube []float32, scale, shift float64) []float32 {
	out := make([]float32, len(cube))
	for i, v := range cube {
		out[i] = float32(float64(v)*scale + shift)
	}
	return out
}

func readField(name string, o FieldOptions, team int) ([]float32, error) {
	f, err := OpenField(name, o)
	if err != nil {
		return nil, err
	}
	cube := make([]float32, f.N*f.N*f.N)
	return cube, slab.Run(team, 2, func(w *slab.Worker) error {
		dst := mesh.NewField(w, f.N)
		defer dst.Free()
		defer copyOut(cube, dst)
		return f.Read(w, dst, cosmo.SDSS, sdssSpectrum)
	})
}

// wantField checks that a field reads as want, with the same bits in a team as alone.
func wantField(t *testing.T, name string, o FieldOptions, want []float32) {
	t.Helper()
	alone, err1 := readField(name, o, 1)
	team, err2 := readField(name, o, 3)
	if err := cmp.Or(err1, err2); err != nil {
		t.Fatal(err)
	}
	if !slices.Equal(alone, team) || !slices.EqualFunc(alone, want, func(a, b float32) bool { return math.Abs(float64(a-b)) < 1e-4 }) {
		t.Errorf("%s, %+v: read %v alone and %v in a team, want %v", name, o, alone[:3], team[:3], want[:3])
	}
}

func wantRefusal(t *testing.T, name string, o FieldOptions, cause string) {
	t.Helper()
	_, err := readField(name, o, 2)
	wantCause(t, err, cause)
}

func savedCube(t *testing.T, cube []float32) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "cube.npy")
	if err := inputtest.WriteCube(path, cube); err != nil {
		t.Fatal(err)
	}
	return path
}

func savedHDF5(t *testing.T, cubes map[string][]float32, scalars, attributes map[string]float64) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "mcmc_0.h5")
	if err := inputtest.WriteHDF5(path, cubes, scalars, attributes); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestOneCubeInEveryLayout(t *testing.T) {
	_, linear, evolved := exampleFields(t)
	o := FieldOptions{Kind: Linear, Box: fieldBox}
	for _, dtype := range []string{"<f4", ">f4", "<f8", ">f8"} {
		for _, fortran := range []bool{false, true} {
			wantField(t, saved(t, "cube.dat", inputtest.Npy(linear, [3]int{fieldSide, fieldSide, fieldSide}, dtype, fortran)), o, linear)
		}
	}
	wantField(t, savedHDF5(t, map[string][]float32{"/deep/down": linear}, nil, map[string]float64{"box": fieldBox}), FieldOptions{Kind: Linear}, linear)
	two := savedHDF5(t, map[string][]float32{"/a": linear, "/b": evolved}, nil, nil)
	wantField(t, two+":/a", o, linear)
	wantRefusal(t, two, o, "has 2 cubes (/a, /b)")
	wantRefusal(t, two+":/c", o, "has no dataset /c")
	wantRefusal(t, two+":/a", FieldOptions{Kind: Linear}, "does not state its box")

	wantField(t, savedCube(t, affine(linear, 1, 1)), o, linear)
	for _, mean := range []float64{1, 8e10, 3e-30} {
		wantField(t, savedCube(t, affine(evolved, mean, mean)), FieldOptions{Kind: Density}, evolved)
	}
}

func TestBadCubesAreRefused(t *testing.T) {
	cube := make([]float32, 4*4*4)
	whole := inputtest.Npy(cube, [3]int{4, 4, 4}, "<f4", false)
	wantRefusal(t, saved(t, "x.npy", whole[:len(whole)-1]), FieldOptions{}, "is truncated")
	wantRefusal(t, saved(t, "x.npy", inputtest.Npy(cube, [3]int{1 << 21, 1 << 21, 1 << 22}, "<f4", false)), FieldOptions{}, "is truncated")
	wantRefusal(t, saved(t, "x.npy", inputtest.Npy(cube, [3]int{2, 4, 8}, "<f4", false)), FieldOptions{}, "[2 4 8], which is not a cube")
	wantRefusal(t, saved(t, "x.npy", inputtest.Npy(cube, [3]int{4, 4, 4}, "<c8", false)), FieldOptions{}, "does not hold float32")
	wantRefusal(t, saved(t, "x.npy", "1 2 3"), FieldOptions{}, "neither an HDF5 nor an npy")
	wantRefusal(t, filepath.Join(t.TempDir(), "x.npy"), FieldOptions{}, "no such file")
	cube[3*16+2*4+1] = float32(math.NaN())
	wantRefusal(t, savedCube(t, cube), FieldOptions{}, "cell [3, 2, 1] is NaN")
}

func TestKindsAreToldApart(t *testing.T) {
	white, linear, evolved := exampleFields(t)
	cubes := map[Kind][]float32{WhiteNoise: white, Linear: linear, Density: evolved}
	for is, cube := range cubes {
		for said := range cubes {
			_, err := readField(savedCube(t, cube), FieldOptions{Kind: said, Box: fieldBox}, 2)
			if (err == nil) != (is == said) {
				t.Errorf("%s read as %s: %v", is, said, err)
			}
		}
	}
	// With cells this wide, a linear field has unit variance too.
	const wideBox = 370
	if s, _ := expectedStatistics(fieldSide, wideBox, sdssSpectrum); math.Abs(s.variance-1) > whiteSlack {
		t.Fatalf("variance %g", s.variance)
	}
	wantRefusal(t, savedCube(t, white), FieldOptions{Kind: Linear, Box: wideBox}, "looks like white noise")
	wantRefusal(t, savedCube(t, gaussianCube(t, fieldSide, wideBox, 1, sdssSpectrum.P)), FieldOptions{Kind: WhiteNoise}, "is not white noise")
}

func TestTrueLinearFieldsPassAtAnySize(t *testing.T) {
	for _, n := range []int{8, 15, 32} {
		for _, box := range []float64{5, 100, 4000} {
			for seed := range int64(8) {
				if _, err := readField(savedCube(t, gaussianCube(t, n, box, seed, sdssSpectrum.P)), FieldOptions{Kind: Linear, Box: box}, 1); err != nil {
					t.Errorf("%d³ in %g Mpc/h: %v", n, box, err)
				}
			}
		}
	}
}

func TestPlaneWaveIsADesignedField(t *testing.T) {
	wave := make([]float32, 16*16*16)
	for i := range wave {
		wave[i] = float32(0.1 * math.Cos(2*math.Pi*float64(i)/16))
	}
	wantField(t, savedCube(t, wave), FieldOptions{Kind: Linear, Box: fieldBox, AllowDesigned: true}, wave)
	wantRefusal(t, savedCube(t, wave), FieldOptions{Kind: Linear, Box: fieldBox}, "its variance is 0.005")
}

func TestBORGSignAndEpoch(t *testing.T) {
	white, linear, evolved := exampleFields(t)
	restart, err := os.ReadFile("testdata/restart.h5_0")
	if err != nil {
		t.Fatal(err)
	}
	sample := func(cubes map[string][]float32) string {
		path := savedHDF5(t, cubes, nil, nil)
		if err := os.WriteFile(filepath.Join(filepath.Dir(path), "restart.h5_0"), restart, 0o600); err != nil {
			t.Fatal(err)
		}
		return path
	}
	for _, sign := range []int{1, -1} {
		name := sample(map[string][]float32{borgInitial: affine(linear, float64(sign), 0), borgFinal: evolved})
		wantField(t, name, FieldOptions{Kind: Linear}, linear)
		wantField(t, name, FieldOptions{Kind: Density}, evolved)
		wantRefusal(t, name, FieldOptions{Kind: Linear, Sign: -sign}, "its correlation with BORG_final_density")
		name = sample(map[string][]float32{borgInitial: affine(white, float64(sign), 0), borgFinal: evolved})
		wantField(t, name, FieldOptions{Kind: WhiteNoise}, white)
	}
	bare := sample(map[string][]float32{borgInitial: affine(linear, -1, 0)})
	wantRefusal(t, bare, FieldOptions{Kind: Linear}, "set the sign")
	wantField(t, bare, FieldOptions{Kind: Linear, Sign: -1}, linear)

	for _, a := range []float64{0.001, 0.5} {
		early := sample(map[string][]float32{borgInitial: affine(linear, cosmo.SDSS.Growth().At(a).D1, 0), borgFinal: evolved})
		wantRefusal(t, early, FieldOptions{Kind: Linear}, "set the scale factor")
		wantField(t, early, FieldOptions{Kind: Linear, ScaleFactor: a}, linear)
	}

	f, err := OpenField(bare, FieldOptions{Sign: 1})
	if err != nil {
		t.Fatal(err)
	}
	want := cosmo.SDSS
	want.Sigma8 = 0.81
	if got := f.Cosmology.Over(cosmo.Cosmology{}); f.Box != fieldBox || *f.Corner != [3]float64{-70, -37.5, -5} || got != want {
		t.Errorf("box %g, corner %v, cosmology %+v", f.Box, f.Corner, got)
	}
}

func TestSimbelmyneHeaders(t *testing.T) {
	white, linear, _ := exampleFields(t)
	wantRefusal(t, savedHDF5(t, map[string][]float32{simbelmyneField: white}, nil, nil), FieldOptions{}, "looks like white noise")
	cubes := map[string][]float32{simbelmyneField: affine(linear, cosmo.SDSS.Growth().At(0.05).D1, 0)}
	info := map[string]float64{"/info/scalars/L0": fieldBox, "/info/scalars/L1": fieldBox, "/info/scalars/L2": fieldBox, "/info/scalars/time": 0.05}
	wantField(t, savedHDF5(t, cubes, nil, info), FieldOptions{Kind: Linear}, linear)
	wantField(t, savedHDF5(t, cubes, info, nil), FieldOptions{Kind: Linear}, linear)
	wantRefusal(t, savedHDF5(t, cubes, nil, info), FieldOptions{Kind: Linear, Box: 90}, "its box is 100 Mpc/h")
	info["/info/scalars/L2"] = 50
	wantRefusal(t, savedHDF5(t, cubes, nil, info), FieldOptions{Kind: Linear}, "is not a cube")
}

func FuzzNpy(f *testing.F) {
	f.Add(inputtest.Npy(make([]float32, 8), [3]int{2, 2, 2}, "<f4", false))
	f.Add(inputtest.Npy(make([]float32, 27), [3]int{3, 3, 3}, ">f8", true))
	f.Add(inputtest.Npy(make([]float32, 6), [3]int{1, 2, 3}, "<i2", true))
	path := filepath.Join(f.TempDir(), "x.npy")
	f.Fuzz(func(t *testing.T, data []byte) {
		if _, err := readNpyHeader(bytes.NewReader(data), int64(len(data))); err != nil {
			return
		}
		if err := os.WriteFile(path, data, 0o600); err != nil {
			t.Fatal(err)
		}
		if cube, _ := readField(path, FieldOptions{}, 1); len(cube) > len(data) {
			t.Fatalf("%d cells in %d bytes", len(cube), len(data))
		}
	})
}
