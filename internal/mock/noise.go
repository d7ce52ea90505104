// Package mock makes up a galaxy survey and draws exact posterior samples of
// the linear density field from it, for users who have no chain of their own.
//
// The truth is a Gaussian field. The data are the truth plus Gaussian noise of
// variance 1/(n̄·response·voxel volume). Every field is a function of the seed
// and its index alone, whatever the team and the threads.
package mock

import (
	"encoding/binary"
	"math"
	"math/rand/v2"

	"weft/internal/mesh"
	"weft/internal/slab"
)

// A stream keeps the random numbers for different purposes apart.
type stream uint64

const (
	truthField stream = iota
	dataNoise
	sampleField
	sampleNoise
	priorField
	galaxyCounts
	galaxyPlaces
)

// A key names one cube of random numbers.
type key struct {
	seed   int64
	stream stream
	index  int
}

// plane returns the random numbers of plane x. ChaCha8 is a counter-mode
// cipher, so any two keys give independent numbers, with no state to hand on.
func (k key) plane(x int) *rand.Rand {
	var bytes [32]byte
	for i, word := range []uint64{uint64(k.seed), uint64(k.stream), uint64(k.index), uint64(x)} {
		binary.LittleEndian.PutUint64(bytes[8*i:], word)
	}
	return rand.New(rand.NewChaCha8(bytes))
}

// Generator draws Gaussian fields with a given power spectrum.
type Generator struct {
	w     *slab.Worker
	fft   *mesh.FFT
	grid  int
	box   float64
	seed  int64
	power func(k float64) float64
	root  mesh.Radial // √(P(k)/voxel volume): it turns unit white noise into the field
}

// NewGenerator returns a generator of grid³ fields in a box of the given side
// in Mpc/h, with the spectrum power(k) in (Mpc/h)³, which is zero at k = 0.
func NewGenerator(w *slab.Worker, fft *mesh.FFT, grid int, box float64, seed int64, power func(k float64) float64) *Generator {
	g := &Generator{w: w, fft: fft, grid: grid, box: box, seed: seed, power: power}
	g.root = fft.Radial(func(k float64) float64 { return math.Sqrt(g.variance(k)) })
	return g
}

// voxelVolume is in (Mpc/h)³.
func (g *Generator) voxelVolume() float64 { return math.Pow(g.box/float64(g.grid), 3) }

// variance is the eigenvalue at k of the field's covariance between voxels.
func (g *Generator) variance(k float64) float64 { return g.power(k) / g.voxelVolume() }

// Colour turns white noise of unit variance into a field with the spectrum, in place.
func (g *Generator) Colour(field *mesh.Field) error { return g.fft.Filter(field, field, g.root) }

// Unconstrained sets dst to the index-th realisation of the prior.
func (g *Generator) Unconstrained(dst *mesh.Field, index int) error {
	return g.draw(dst, priorField, index)
}

// Truth sets dst to the field that the mock survey observes.
func (g *Generator) Truth(dst *mesh.Field) error { return g.draw(dst, truthField, 0) }

func (g *Generator) draw(dst *mesh.Field, s stream, index int) error {
	g.w.Planes(g.grid, func(_, x int) {
		random := key{g.seed, s, index}.plane(x)
		for y := range g.grid {
			row := dst.Row(x, y)
			for z := range row {
				row[z] = float32(random.NormFloat64())
			}
		}
	})
	return g.Colour(dst)
}
