package mock

import (
	"math"

	"gonum.org/v1/gonum/stat/distuv"
)

// Colours names the labels of mock galaxies.
var Colours = []string{"blue", "red"}

// CountGalaxies draws the galaxies of plane x. A voxel holds a Poisson number
// with mean perVoxel·response·density, density being the evolved 1 + δ. Each
// is red with probability density/(density + 3), so more often where it is
// dense. The counts go to dst[colour·voxels + voxel].
func CountGalaxies(dst []uint32, seed int64, x int, perVoxel float64, response, density []float32) {
	random := key{seed, galaxyCounts, 0}.plane(x)
	for i, r := range response {
		rho := float64(density[i])
		mean, red := perVoxel*float64(r)*rho, rho/(rho+3)
		if mean <= 0 {
			continue
		}
		for colour, part := range [2]float64{1 - red, red} {
			dst[colour*len(response)+i] = uint32(math.Round(distuv.Poisson{Lambda: mean * part, Src: random}.Rand()))
		}
	}
}

// PlaceGalaxies calls visit for each galaxy that CountGalaxies drew in plane
// x. Its position, in voxels from the corner, is uniform in the cell round its
// node, cut at the box's lower faces.
func PlaceGalaxies(counts []uint64, seed int64, grid, x int, visit func(position [3]float64, colour int)) {
	const width = 0.998 // of the cell: rounding must not move a galaxy to the next node
	random := key{seed, galaxyPlaces, 0}.plane(x)
	near := func(node int) float64 { return math.Abs(float64(node) + width*(random.Float64()-0.5)) }
	for i, n := range counts {
		for range n {
			visit([3]float64{near(x), near(i / grid % grid), near(i % grid)}, i/(grid*grid))
		}
	}
}
