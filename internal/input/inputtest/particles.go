// Package inputtest writes fields and snapshots in the formats of other
// programs, for tests and benchmarks. It shares no code with the readers.
package inputtest

import (
	"math"
	"math/rand/v2"
)

// Particles is dark matter in a periodic box.
type Particles struct {
	Box float64      // Mpc/h
	Pos [][3]float32 // Mpc/h
	Vel [][3]float32 // peculiar, km/s
	IDs []uint64
}

// Waves returns n³ particles, z fastest with IDs from 1, displaced by a few
// plane waves along each axis. Each axis has the rms displacement given in
// Mpc/h, and a velocity of 50 km/s for each Mpc/h.
func Waves(n int, box, rms float64) Particles {
	const waves = 6
	random := rand.New(rand.NewPCG(2, 3))
	sine := make([]float32, n)
	for i := range sine {
		sine[i] = float32(rms * math.Sqrt(2.0/waves) * math.Sin(2*math.Pi*(float64(i)+0.37)/float64(n)))
	}
	count := n * n * n
	p := Particles{box, make([][3]float32, count), make([][3]float32, count), make([]uint64, count)}
	for axis := range 3 {
		for wave := range waves {
			k, phase := [3]int{random.IntN(3), random.IntN(3), random.IntN(3)}, random.IntN(n)
			k[axis] = 1 + wave%3
			for row := range n * n {
				at := (phase + k[0]*(row/n) + k[1]*(row%n)) % n
				for z := range n {
					p.Vel[row*n+z][axis] += sine[at]
					for at += k[2]; at >= n; {
						at -= n
					}
				}
			}
		}
	}
	for i := range count {
		for axis, q := range [3]int{i / (n * n), i / n % n, i % n} {
			x := float64(q)*box/float64(n) + float64(p.Vel[i][axis])
			p.Pos[i][axis] = float32(x - box*math.Floor(x/box))
			p.Vel[i][axis] *= 50
		}
		p.IDs[i] = uint64(i + 1)
	}
	return p
}

// Shuffle puts the particles in a random order, each with its ID.
func (p Particles) Shuffle() {
	rand.New(rand.NewPCG(5, 7)).Shuffle(len(p.IDs), func(i, j int) {
		p.Pos[i], p.Pos[j] = p.Pos[j], p.Pos[i]
		p.Vel[i], p.Vel[j] = p.Vel[j], p.Vel[i]
		p.IDs[i], p.IDs[j] = p.IDs[j], p.IDs[i]
	})
}
