package info

import (
	"math"
	"math/rand/v2"
	"slices"
)

// trackedVoxels is how many voxels are followed from sample to sample.
const trackedVoxels = 512

// TrackedVoxels returns the voxels, as rising indices (x·grid + y)·grid + z, whose types a run
// records for each sample. They depend on the grid alone.
func TrackedVoxels(grid int) []int {
	random := rand.NewPCG(uint64(grid), trackedVoxels)
	voxels := make([]int, trackedVoxels)
	for i := range voxels {
		voxels[i] = int(random.Uint64() % uint64(grid*grid*grid))
	}
	slices.Sort(voxels)
	return slices.Compact(voxels)
}

// SetEffectiveSamples estimates how many independent samples a chain is worth, and the mean KL
// that so few would show where the data say nothing: (K−1)/(2 N ln 2) for K possible types.
//
// Chain holds the types of the tracked voxels, indexed [sample][voxel] in the chain's order, and
// mask is the survey mask at those voxels, or nil. U1′ concerns the unobserved voxels, so only they
// are used, unless they are too few. Both values stay undefined for fewer than four samples.
func (c *Utilities) SetEffectiveSamples(chain [][]uint8, mask []uint8) {
	const minSamples, minVoxels = 4, 32
	if len(chain) < minSamples {
		return
	}
	var all, outside [][]uint8 // [voxel][sample]
	for v := range chain[0] {
		series := make([]uint8, len(chain))
		for s := range chain {
			series[s] = chain[s][v]
		}
		all = append(all, series)
		if mask != nil && mask[v] == 0 {
			outside = append(outside, series)
		}
	}
	if len(outside) >= minVoxels {
		all = outside
	}
	effective := float64(len(chain)) / autocorrelationTime(all, len(chain))
	possible := Types
	if c.Prior != nil {
		possible = len(slices.DeleteFunc(slices.Clone(c.Prior[:]), func(q float64) bool { return q == 0 }))
	}
	c.EffectiveSamples, c.KLFloor = Finite(effective), Finite(float64(possible-1)/(2*effective*math.Ln2))
}

// autocorrelationTime returns τ = 1 + 2 Σ (1 − t/n) ρ_t for series of n types, pooled over voxels,
// or NaN if no voxel ever changes. The autocorrelation of the type indicators is ρ_t = 1 − D_t/D_∞,
// where D_t is the chance that a voxel's type differs t samples later. D_∞ compares the first third
// of the chain with the last; unlike a variance about each voxel's own mean, it is not biased low
// by the correlation. The sum stops at the first ρ_t ≤ 0.
func autocorrelationTime(voxels [][]uint8, n int) float64 {
	third := n / 3
	far := 0.0
	for _, series := range voxels {
		var early, late [256]int
		for i := range third {
			early[series[i]]++
			late[series[n-1-i]]++
		}
		same := 0
		for t := range early {
			same += early[t] * late[t]
		}
		far += 1 - float64(same)/float64(third*third)
	}
	if far == 0 {
		return math.NaN()
	}
	tau := 1.0
	for lag := 1; lag < n-third; lag++ {
		changes := 0
		for _, series := range voxels {
			for i, later := range series[lag:] {
				changes += int(min(later^series[i], 1))
			}
		}
		rho := 1 - float64(changes)/float64(n-lag)/far
		if rho <= 0 {
			break
		}
		tau += 2 * (1 - float64(lag)/float64(n)) * rho
	}
	return tau
}
