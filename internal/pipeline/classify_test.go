package pipeline

import (
	"math"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"testing"

	"weft/hdf5io"
	"weft/internal/input"
	"weft/internal/input/inputtest"
)

// storedValues returns a whole dataset of an HDF5 file.
func storedValues[T hdf5io.Number](t *testing.T, path, dataset string) []T {
	t.Helper()
	f, err := hdf5io.Open(path)
	if err != nil {
		t.Fatal(err)
	}
	defer f.Close()
	values, err := hdf5io.ReadAll[T](f, dataset)
	if err != nil {
		t.Fatal(err)
	}
	return values
}

func classified(t *testing.T, spec ClassifySpec) *Classified {
	t.Helper()
	spec.Output, spec.Threads = filepath.Join(t.TempDir(), "types.h5"), 2
	c, err := Classify(t.Context(), spec)
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func TestEveryFormatGivesTheSameTypes(t *testing.T) {
	const n = 14
	var first *Classified
	for i, l := range []inputtest.Layout{
		{Format: inputtest.Gadget1},
		{Format: inputtest.Gadget1, BigEndian: true, Double: true, Kpc: true, Gas: 5},
		{Format: inputtest.Gadget2, BigEndian: true, LongIDs: true, Split: []int{744, 0, 2000}},
		{Format: inputtest.Gadget2HDF5, Kpc: true, Storage: hdf5io.Storage{Chunk: []int{500, 3}, Deflate: 4}},
		{Format: inputtest.Arepo, LongIDs: true, Split: []int{0, 2744}},
		{Format: inputtest.Gadget4, Double: true, Kpc: true},
		{Format: inputtest.Swift, Double: true, LongIDs: true, Split: []int{2000, 744}},
	} {
		p := inputtest.Waves(n, 70, 5)
		for k := range p.IDs {
			if i%3 == 1 { // x fastest, from 0
				p.IDs[k] = uint64((k%n*n+k/n%n)*n + k/(n*n))
			}
		}
		if i%2 == 1 {
			p.Shuffle()
		}
		names, err := inputtest.WriteSnapshot(filepath.Join(t.TempDir(), "snap"), p, l)
		if err != nil {
			t.Fatal(err)
		}
		c := classified(t, ClassifySpec{Input: names[0], Methods: []string{"tweb", "diva", "origami", "vweb"}, Threshold: 0.05})
		if first == nil {
			first = c
		}
		for _, name := range first.Order {
			types := storedValues[uint8](t, c.Output, name+"/type")
			var counts [4]int
			for _, kind := range types {
				counts[kind]++
			}
			if !slices.Equal(types, storedValues[uint8](t, first.Output, name+"/type")) || counts != c.Classifiers[name].Counts || counts[1] == 0 {
				t.Errorf("%+v: %s has %v and reports %v, against %v", l, name, counts, c.Classifiers[name].Counts, first.Classifiers[name].Counts)
			}
		}
	}
	shares := storedValues[float32](t, first.Output, "diva/share")
	cells := len(shares) / 4
	for i := range cells {
		if sum := shares[i] + shares[cells+i] + shares[2*cells+i] + shares[3*cells+i]; math.Abs(float64(sum-1)) > 1e-5 {
			t.Fatalf("the shares of cell %d add up to %g", i, sum)
		}
	}
}

func simulated(t *testing.T, cube []float32, spec SimulateSpec) *Simulated {
	t.Helper()
	spec.Input, spec.Output = filepath.Join(t.TempDir(), "field.npy"), filepath.Join(t.TempDir(), "snap.hdf5")
	if err := inputtest.WriteCube(spec.Input, cube); err != nil {
		t.Fatal(err)
	}
	s, err := Simulate(t.Context(), spec)
	if err != nil {
		t.Fatal(err)
	}
	return s
}

// Until shell crossing, δ = A cos kq gives x = q − (A/k) sin kq and v = f H0 (x − q).
func TestSimulatedSnapshotHoldsAPlaneWave(t *testing.T) {
	const n, box, amplitude = 32, 100.0, 0.3
	k := 2 * math.Pi / box
	cube := make([]float32, n*n*n)
	for i := range cube {
		cube[i] = float32(amplitude * math.Cos(2*math.Pi*float64(i/n%n)/n))
	}
	s := simulated(t, cube, SimulateSpec{Field: FieldSpec{FieldOptions: input.FieldOptions{Box: box}}, Particles: n, Steps: 10, Threads: 2})
	pos, vel := storedValues[float64](t, s.Output, "PartType1/Coordinates"), storedValues[float64](t, s.Output, "PartType1/Velocities")
	perLength := 100 * s.Cosmology.Growth().At(1).F1
	var xError, vError, norm float64
	for i, id := range storedValues[int](t, s.Output, "PartType1/ParticleIDs") {
		for axis, site := range [3]int{i / (n * n), i / n % n, i % n} {
			q, psi := float64(site)*box/n, 0.0
			if axis == 1 {
				psi = -amplitude / k * math.Sin(k*q)
			}
			x, v := pos[3*i+axis], vel[3*i+axis]
			if id != i+1 || x < 0 || x >= box {
				t.Fatalf("particle %d has the ID %d and the coordinate %g", i, id, x)
			}
			dx, dv := math.Remainder(x-q-psi, box), v/perLength-psi
			xError, vError, norm = xError+dx*dx, vError+dv*dv, norm+psi*psi
		}
	}
	if xError, vError = math.Sqrt(xError/norm), math.Sqrt(vError/norm); xError > 0.03 || vError > 0.05 {
		t.Errorf("relative rms errors of %g in displacement and %g in velocity", xError, vError)
	}
}

func TestWhiteNoiseIsColouredAndSigned(t *testing.T) {
	const n = 32
	random := rand.New(rand.NewPCG(1, 1))
	noise, flipped := make([]float32, n*n*n), make([]float32, n*n*n)
	for i := range noise {
		noise[i] = float32(random.NormFloat64())
		flipped[i] = -noise[i]
	}
	spec := SimulateSpec{Field: FieldSpec{FieldOptions: input.FieldOptions{Kind: input.WhiteNoise, Box: 400}}, Particles: n, Steps: 3, Threads: 1}
	plain := simulated(t, noise, spec)
	spec.Field.Sign, spec.Threads = -1, 3
	if !slices.Equal(storedValues[float32](t, plain.Output, "PartType1/Coordinates"), storedValues[float32](t, simulated(t, flipped, spec).Output, "PartType1/Coordinates")) {
		t.Error("the sign or the threads change the particles")
	}
	// Linear theory gives displacements of about 6 Mpc/h along an axis, and velocities 49 times that.
	var squares float64
	for _, v := range storedValues[float64](t, plain.Output, "PartType1/Velocities") {
		squares += v * v / (3 * n * n * n)
	}
	if rms := math.Sqrt(squares); rms < 200 || rms > 350 {
		t.Errorf("rms velocity %g km/s", rms)
	}
	// A Gaussian field has 7.98% of voids and of clusters (Doroshkevich 1970).
	c := classified(t, ClassifySpec{Input: plain.Input, Kind: "white-noise", Field: spec.Field})
	if f := c.Classifiers["tweb"].Fractions; math.Abs(f[0]-0.0798) > 0.01 || math.Abs(f[3]-0.0798) > 0.01 {
		t.Errorf("fractions %v", f)
	}
}
