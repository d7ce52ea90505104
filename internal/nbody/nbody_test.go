package nbody

import (
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"weft/internal/cosmo"
	"weft/internal/mesh"
	"weft/internal/slab"
)

// evolve returns the displacements, then the velocities, as whole cubes.
func evolve(s Settings, c cosmo.Cosmology, members, threads int, delta func(x, y, z int) float64) (out [6][]float32, err error) {
	s.Velocities = true
	err = slab.Run(members, threads, func(w *slab.Worker) error {
		field := mesh.NewField(w, s.Grid)
		defer field.Free()
		for i := field.Lo * s.Grid; i < field.Hi*s.Grid; i++ {
			for z := range s.Grid {
				field.Row(i/s.Grid, i%s.Grid)[z] = float32(delta(i/s.Grid, i%s.Grid, z))
			}
		}
		l, err := New(w, s).Evolve(field, c)
		if err != nil {
			return err
		}
		defer l.Free()
		for c, f := range slices.Concat(l.Disp[:], l.Vel[:]) {
			var own []float32
			for i := l.Lo * l.N; i < l.Hi*l.N; i++ {
				own = append(own, f.Row(i/l.N, i%l.N)...)
			}
			all, err := slab.Gather(w, own)
			if err != nil {
				return err
			}
			if w.Rank() == 0 {
				out[c] = all
			}
		}
		return nil
	})
	return out, err
}

// Before shell crossing, δ = A cos(kq) moves by exactly Ψ = −D A sin(kq)/k.
func TestPlaneWaveFollowsTheExactSolution(t *testing.T) {
	const n, box, amplitude = 32, 200.0, 0.9
	const k = 2 * math.Pi / box
	for axis, c := range []cosmo.Cosmology{cosmo.SDSS, cosmo.SDSS.WithDarkEnergy(-0.8, 0.3), cosmo.SDSS.WithDarkEnergy(-1.2, 0)} {
		got, err := evolve(Settings{Box: box, Grid: n, Particles: n, Mesh: 2 * n, Steps: 30}, c, 1, 2, func(x, y, z int) float64 {
			return amplitude * math.Cos(k*box*float64([3]int{x, y, z}[axis])/n)
		})
		if err != nil {
			t.Fatal(err)
		}
		var worst [2]float64
		rate := 100 * c.Growth().At(1).F1
		for i := range n * n * n {
			want := -math.Sin(k * box * float64([3]int{i / n / n, i / n % n, i % n}[axis]) / n)
			worst[0] = max(worst[0], math.Abs(float64(got[axis][i])*k/amplitude-want))
			worst[1] = max(worst[1], math.Abs(float64(got[3+axis][i])*k/amplitude/rate-want))
		}
		sideways := slices.Max(got[(axis+1)%3])
		t.Logf("axis %d: errors over the amplitude: %.4f in position, %.4f in velocity", axis, worst[0], worst[1])
		if !(worst[0] < 0.01 && worst[1] < 0.02 && sideways < 0.01) {
			t.Errorf("axis %d: errors %v, sideways motion %g", axis, worst, sideways)
		}
	}
}

// For δ = A (cos kx + cos ky), ∇·Ψ2 = A² cos kx cos ky, so Ψ2x = A² sin kx cos ky / 2k.
func TestSecondOrderDisplacementOfTwoWaves(t *testing.T) {
	const grid, lattice, box = 16, 32, 2 * math.Pi
	err := slab.Run(1, 1, func(w *slab.Worker) error {
		delta := mesh.NewField(w, grid)
		defer delta.Free()
		for i := range grid * grid * grid {
			delta.Row(i/grid/grid, i/grid%grid)[i%grid] = float32(math.Cos(box*float64(i/grid/grid)/grid) + math.Cos(box*float64(i%grid)/grid))
		}
		psi, err := newDisplacements(w, mesh.NewFFT(w, grid, box), delta, lattice)
		if err != nil {
			return err
		}
		defer slab.Free(psi.data)
		row := [3][]float32{make([]float32, lattice), make([]float32, lattice), make([]float32, lattice)}
		psi.add(&row, 5, 3, &[2]float32{1, 10})
		between := func(f func(float64) float64, i int) float64 {
			return (f(box*float64(i/2)/grid) + f(box*float64((i+1)/2)/grid)) / 2
		}
		for z, got := range row[0] {
			if want := between(math.Sin, 5) * (10*between(math.Cos, z)/2 - 1); math.Abs(float64(got)-want) > 1e-5 {
				t.Errorf("Ψ1 + 10 Ψ2 at z = %d is %g, want %g", z, got, want)
			}
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
}

func whiteNoise(sigma float64) func(x, y, z int) float64 {
	return func(x, y, z int) float64 {
		return sigma * rand.New(rand.NewPCG(7, uint64(x<<20|y<<10|z))).NormFloat64()
	}
}

func TestParticlesDoNotDependOnTheTeam(t *testing.T) {
	for _, s := range []Settings{{Box: 100, Grid: 16, Particles: 32, Mesh: 64, Steps: 4}, {Box: 30, Grid: 12, Particles: 22, Mesh: 33, Steps: 3}, {Box: 30, Grid: 9, Particles: 5, Mesh: 5, Steps: 2}} {
		want, err := evolve(s, cosmo.SDSS, 1, 1, whiteNoise(2))
		if err != nil {
			t.Fatal(err)
		}
		for _, team := range [][2]int{{1, 5}, {2, 2}, {3, 1}, {11, 2}} {
			got, err := evolve(s, cosmo.SDSS, team[0], team[1], whiteNoise(2))
			if err != nil || !slices.EqualFunc(got[:], want[:], slices.Equal) {
				t.Errorf("%+v differs with %d members of %d threads (error: %v)", s, team[0], team[1], err)
			}
		}
	}
}

func TestAnAbsurdFieldIsAnError(t *testing.T) {
	for _, sigma := range []float64{1e3, 1e30, math.NaN()} {
		_, err := evolve(Settings{Box: 100, Grid: 8, Particles: 16, Mesh: 32, Steps: 3}, cosmo.SDSS, 2, 2, whiteNoise(sigma))
		if err == nil || !strings.Contains(err.Error(), "too strong") {
			t.Errorf("σ = %g gave the error %v", sigma, err)
		}
	}
}
