package posterior

import (
	"weft/internal/classify"
	"weft/internal/info"
	"weft/internal/slab"
)

// TypeFractions returns the part of a cube that each type fills.
func TypeFractions(w *slab.Worker, types *classify.Types) (info.PMF, error) {
	return fractions(w, types.N, func(x int) (sums [info.Types]int64) {
		// Counting bits is several times faster than a histogram, whose sums wait on each other.
		var odd, high, both int64
		plane := types.Plane(x)
		for _, kind := range plane {
			k := int64(kind)
			odd, high, both = odd+k&1, high+k>>1, both+k&(k>>1)
		}
		return [info.Types]int64{int64(len(plane)) - odd - high + both, odd - both, high - both, both}
	})
}

// LateFractions returns the volume mean of the map that AddLate adds.
func LateFractions(w *slab.Worker, r classify.Result) (info.PMF, error) {
	if r.Shares[0] == nil {
		return TypeFractions(w, r.Types)
	}
	n := r.Shares[0].N
	return fractions(w, n, func(x int) (sums [info.Types]int64) {
		for y := range n {
			a, b, c := r.Shares[0].Row(x, y), r.Shares[1].Row(x, y), r.Shares[2].Row(x, y)
			for z := range a {
				void, sheet, filament, cluster := fixedShares(a[z], b[z], c[z])
				sums[0] += int64(void)
				sums[1] += int64(sheet)
				sums[2] += int64(filament)
				sums[3] += int64(cluster)
			}
		}
		return sums
	})
}

// fractions adds up each type's count in the n planes, and normalises the sums.
func fractions(w *slab.Worker, n int, count func(x int) [info.Types]int64) (mean info.PMF, err error) {
	lo, hi := w.Span(n)
	own := make([]int64, (hi-lo)*info.Types)
	w.Planes(n, func(_, x int) {
		sums := count(x)
		copy(own[(x-lo)*info.Types:], sums[:])
	})
	all, err := slab.Gather(w, own)
	var total float64
	for i, sum := range all {
		mean[i%info.Types] += float64(sum)
		total += float64(sum)
	}
	for t := range mean {
		mean[t] /= total
	}
	return mean, err
}

// Track returns the late-time types of info.TrackedVoxels. That of a shared voxel is its largest share's.
func Track(w *slab.Worker, grid int, r classify.Result) ([]uint8, error) {
	var own []uint8
	lo, hi := w.Span(grid)
	for _, voxel := range info.TrackedVoxels(grid) {
		x, y, z := voxel/grid/grid, voxel/grid%grid, voxel%grid
		if x < lo || x >= hi {
			continue
		}
		if r.Shares[0] == nil {
			own = append(own, r.Types.Row(x, y)[z])
			continue
		}
		best := 0
		for t, share := range r.Shares {
			if share.Row(x, y)[z] > r.Shares[best].Row(x, y)[z] {
				best = t
			}
		}
		own = append(own, uint8(best))
	}
	return slab.Gather(w, own)
}
