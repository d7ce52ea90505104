// Package posterior adds classified samples up into probabilities.
//
// Everything that it adds is an integer, so a sum is the same in any order,
// over any teams and after any restart.
package posterior

import (
	"math"

	"weft/internal/classify"
	"weft/internal/info"
	"weft/internal/job"
	"weft/internal/mesh"
	"weft/internal/slab"
)

const (
	// MaxSamples is the most maps that a tally can add up.
	MaxSamples = math.MaxUint16
	// whole is a share of 1 in fixed point. One map fits in 16 bits, and MaxSamples in 32.
	whole = math.MaxUint16
)

// A Tally is a sum of maps, indexed [x][type][y][z].
type Tally struct {
	job.Array
	unit float64 // what one map adds to a voxel, over all its types
}

func newTally(name string, side, bytes int, unit float64) Tally {
	return Tally{job.Array{Name: name, Planes: side, Width: info.Types * side * side, Bytes: bytes}, unit}
}

// Types returns a tally of maps that give each voxel, or particle, one type.
func Types(name string, side int) Tally { return newTally(name, side, 2, 1) }

// Shares returns a tally of maps that share each voxel among the types.
func Shares(name string, side int) Tally { return newTally(name, side, 4, whole) }

// SingleShares is Shares for one map alone, in half the memory.
func SingleShares(name string, side int) Tally { return newTally(name, side, 2, whole) }

// Mean sets dst to the probabilities in one plane of the sum of so many maps.
func (t *Tally) Mean(dst []float32, counts []uint64, maps int) {
	scale := 1 / (t.unit * float64(maps))
	for i, n := range counts {
		dst[i] = float32(float64(int64(n)) * scale)
	}
}

// AddTypes adds a map to a tally from Types.
func (t *Tally) AddTypes(w *slab.Worker, counts job.Counts, types *classify.Types) {
	own := job.Slab[uint16](counts, t.Name)
	w.Planes(types.N, func(_, x int) {
		plane, sums := types.Plane(x), own[(x-types.Lo)*t.Width:][:t.Width]
		for i, kind := range plane {
			sums[int(kind)*len(plane)+i]++
		}
	})
}

// AddLate adds a classifier's late-time map: its shares if it has any, else its types.
func (t *Tally) AddLate(w *slab.Worker, counts job.Counts, r classify.Result) {
	switch {
	case r.Shares[0] == nil:
		t.AddTypes(w, counts, r.Types)
	case t.Bytes == 2:
		addShares(w, job.Slab[uint16](counts, t.Name), r.Shares)
	default:
		addShares(w, job.Slab[uint32](counts, t.Name), r.Shares)
	}
}

func addShares[T uint16 | uint32](w *slab.Worker, own []T, shares [info.Types]*mesh.Field) {
	n, lo := shares[0].N, shares[0].Lo
	w.Planes(n, func(_, x int) {
		sums := own[(x-lo)*info.Types*n*n:]
		for y := range n {
			a, b, c := shares[0].Row(x, y), shares[1].Row(x, y), shares[2].Row(x, y)
			for z := range a {
				i := y*n + z
				void, sheet, filament, cluster := fixedShares(a[z], b[z], c[z])
				sums[i] += T(void)
				sums[i+n*n] += T(sheet)
				sums[i+2*n*n] += T(filament)
				sums[i+3*n*n] += T(cluster)
			}
		}
	})
}

// fixedShares rounds the running sum of the first three shares, so that the four add up to exactly whole.
func fixedShares(a, b, c float32) (void, sheet, filament, cluster int32) {
	round := func(sum float32) int32 { return min(int32(sum*whole+0.5), whole) }
	one, two, three := round(a), round(a+b), round(a+b+c)
	return one, two - one, three - two, whole - three
}
