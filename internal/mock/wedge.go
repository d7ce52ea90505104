package mock

import "math"

// observer is the wedge's apex, as a fraction of the box's side from its corner.
var observer = [3]float64{14.0 / 15, 1.0 / 2, 1.0 / 15}

// Corner returns the corner that puts the wedge's apex at the origin.
func Corner(box float64) [3]float64 {
	return [3]float64{-observer[0] * box, -observer[1] * box, -observer[2] * box}
}

// Wedge sets dst, indexed y·grid + z, to plane x of the built-in survey
// response, which covers 19% of the box: right ascension from 120° to 240°,
// declination from 0° to 60°, and a radial selection 1/(1 + 9 (r/depth)³) that
// falls from 1 to 0.1 at the survey's depth.
func Wedge(dst []float32, grid, x int) {
	const depth = 0.69 // of the box's side
	from := func(axis, i int) float64 { return float64(i)/float64(grid) - observer[axis] }
	for y := range grid {
		for z := range grid {
			dx, dy, dz := from(0, x), from(1, y), from(2, z)
			flat := dx*dx + dy*dy
			r := math.Sqrt(flat+dz*dz) / depth
			dst[y*grid+z] = 0
			if r < 1 && dx < 0 && dy*dy <= 3*dx*dx && dz >= 0 && dz*dz <= 3*flat { // tan² 60° = 3
				dst[y*grid+z] = float32(1 / (1 + 9*r*r*r))
			}
		}
	}
}
