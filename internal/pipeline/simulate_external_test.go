//go:build external

package pipeline

import (
	"math"
	"path/filepath"
	"testing"

	"weft/internal/input"
	"weft/internal/mesh"
	"weft/internal/slab"
)

// bandPower sums the power of the particles' density between each pair of edges, in h/Mpc.
func bandPower(t *testing.T, positions []float32, box float64, edges []float64) []float64 {
	t.Helper()
	const n = 128
	w, cloud := &slab.Worker{Team: slab.Solo(t.Context()), Threads: 1}, &mesh.Cloud{Box: box}
	for i, x := range positions {
		cloud.Pos[i%3] = append(cloud.Pos[i%3], x)
	}
	fft, delta, band := mesh.NewFFT(w, n, box), mesh.NewField(w, n), mesh.NewField(w, n)
	defer delta.Free()
	defer band.Free()
	if err := mesh.Contrast(w, delta, cloud); err != nil {
		t.Fatal(err)
	}
	power := make([]float64, len(edges)-1)
	for i := range power {
		inside := fft.Radial(func(k float64) float64 {
			if edges[i] <= k && k < edges[i+1] {
				return 1
			}
			return 0
		})
		if err := fft.Filter(band, delta, inside); err != nil {
			t.Fatal(err)
		}
		for row := range n * n {
			for _, v := range band.Row(row/n, row%n) {
				power[i] += float64(v) * float64(v)
			}
		}
	}
	return power
}

// FastPM's force is a little sharper than a two-point gradient, so it has more power on small scales.
func TestExternalSimulationAgreesWithFastPM(t *testing.T) {
	const box = 187.5
	edges, ratios := []float64{0.01, 0.1, 0.3, 0.6, 1}, []float64{0.99, 0.97, 0.93, 0.91}
	for name, w0 := range map[string]float64{"nbody/lcdm_64.h5": -1, "nbody/w-0.9_64.h5": -0.9} {
		spec := SimulateSpec{
			Input: outsideFile(name) + ":/linear_delta", Output: filepath.Join(t.TempDir(), "snapshot.hdf5"),
			Field:     FieldSpec{FieldOptions: input.FieldOptions{Box: box}, Cosmology: input.Parameters{"w0": w0}},
			Particles: 64, Mesh: 128, Steps: 30, Threads: 2,
		}
		if _, err := Simulate(t.Context(), spec); err != nil {
			t.Fatal(err)
		}
		got, want := storedValues[float32](t, spec.Output, "PartType1/Coordinates"), storedValues[float32](t, outsideFile(name), "positions")
		var square [3]float64
		for i := range want {
			square[i%3] += math.Pow(math.Remainder(float64(got[i]-want[i]), box), 2) * 3 / float64(len(want))
		}
		rms := math.Sqrt(max(square[0], square[1], square[2]))
		t.Logf("%s: %.3f Mpc/h rms along the worst axis", name, rms)
		if !(rms < 0.35) {
			t.Fail()
		}
		theirs := bandPower(t, want, box, edges)
		for i, ours := range bandPower(t, got, box, edges) {
			t.Logf("%s: power ratio %.3f up to k = %g", name, ours/theirs[i], edges[i+1])
			if !(math.Abs(ours/theirs[i]-ratios[i]) <= 0.02) {
				t.Fail()
			}
		}
	}
}
