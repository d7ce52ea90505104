package input

import (
	"fmt"
	"math"
	"math/bits"
	"math/cmplx"
	"math/rand/v2"
	"slices"

	"weft/internal/slab"
)

// A site is a point of the lattice, packed as x<<32 | y<<16 | z.
const siteBits = 16

func siteShift(axis int) int { return siteBits * (2 - axis) }

func siteIndex(site uint64, axis int) int { return int(uint16(site >> siteShift(axis))) }

// idRange is IDs that are evenly spaced. Counting them from the first gives serial numbers.
type idRange struct{ first, step uint64 }

// scanIDs finds the range of the IDs, which must have room for just the particles.
func (s *Snapshot) scanIDs(w *slab.Worker) (idRange, error) {
	c := s.share(w, wanted{id: true})
	defer c.close()
	least, most := slices.Repeat([]uint64{math.MaxUint64}, w.Threads), make([]uint64, w.Threads)
	err := c.each(w, func(thread int, b *batch) error {
		low, high := least[thread], most[thread]
		for _, id := range b.id {
			if id < low {
				low = id
			}
			if id > high {
				high = id
			}
		}
		least[thread], most[thread] = low, high
		return nil
	})
	if err == nil {
		least, err = slab.Gather(w, least)
	}
	if err == nil {
		most, err = slab.Gather(w, most)
	}
	if err != nil {
		return idRange{}, err
	}
	first, last, gaps := slices.Min(least), slices.Max(most), uint64(s.Count-1)
	switch {
	case last-first < gaps:
		return idRange{}, s.noLattice("its %d particle IDs are not distinct, since they run from %d to %d", s.Count, first, last)
	case (last-first)%gaps != 0:
		return idRange{}, s.noLattice("its %d particle IDs run from %d to %d with gaps; %s", s.Count, first, last, giveLattice)
	}
	return idRange{first, (last - first) / gaps}, nil
}

// serial returns the place of an ID in the range, and whether it is one of the range's.
func (r idRange) serial(id uint64) (uint64, bool) {
	if id -= r.first; r.step != 1 {
		return id / r.step, id%r.step == 0
	}
	return id, true
}

// numbering is one way to count through a lattice of side n: tile by tile, and
// within each tile site by site.
type numbering struct {
	n, tile      int
	tiles, sites [3]int // the axes, from the slowest to the fastest
}

var (
	zFastest = [3]int{0, 1, 2}
	xFastest = [3]int{2, 1, 0}
)

// numberings lists the ways in which programs count, the commonest first.
func numberings(n int) []numbering {
	var all []numbering
	for _, axes := range [][3]int{zFastest, xFastest, {0, 2, 1}, {1, 0, 2}, {1, 2, 0}, {2, 0, 1}} {
		all = append(all, numbering{n, n, zFastest, axes})
	}
	for tile := n / 2; tile >= 2; tile-- {
		if n%tile == 0 {
			all = append(all, numbering{n, tile, zFastest, zFastest}, numbering{n, tile, zFastest, xFastest},
				numbering{n, tile, xFastest, zFastest}, numbering{n, tile, xFastest, xFastest})
		}
	}
	return all
}

func (m numbering) String() string {
	text := fmt.Sprintf("%c fastest", "xyz"[m.sites[2]])
	if m.tile < m.n {
		text += fmt.Sprintf(" in tiles of %d³", m.tile)
	}
	return text
}

// divisor divides by a multiplication with ⌈2⁶⁴/by⌉, which is exact for
// numbers below 2⁶⁴/by and several times faster than the instruction.
type divisor struct{ by, inverse uint64 }

func newDivisor(by int) divisor { return divisor{uint64(by), math.MaxUint64/uint64(by) + 1} }

func (d divisor) split(v uint64) (quotient, remainder uint64) {
	quotient, _ = bits.Mul64(v, d.inverse)
	return quotient, v - quotient*d.by
}

// locate turns the key of each particle from a serial number into a site.
func (m numbering) locate(batch []particle) {
	steps := func(axes [3]int, stride uint64) (slow, middle, fast uint64) {
		return stride << siteShift(axes[0]), stride << siteShift(axes[1]), stride << siteShift(axes[2])
	}
	s0, s1, s2 := steps(m.sites, 1)
	t0, t1, t2 := steps(m.tiles, uint64(m.tile))
	perSite, perTile := newDivisor(m.tile), newDivisor(m.n/m.tile)
	for i := range batch {
		rest, c := perSite.split(batch[i].key)
		a, b := perSite.split(rest)
		site := b*s1 + c*s2
		if m.tile < m.n {
			rest, a = perSite.split(a)
			rest, c = perTile.split(rest)
			rest, b = perTile.split(rest)
			site += rest*t0 + b*t1 + c*t2
		}
		batch[i].key = site + a*s0
	}
}

// sample returns the same particles on every member: all of a small snapshot,
// or short runs from all over a large one.
func (s *Snapshot) sample() ([]particle, error) {
	const runs, length = 128, 128
	c := &cursor{s: s, want: wanted{pos: true, id: true}}
	defer c.close()
	jitter := rand.New(rand.NewPCG(1, 1)) // even spacing would fall in step with the lattice
	var sample []particle
	var b batch
	for run := range runs {
		lo, hi := slab.Split(s.Count, runs, run)
		c.at = lo + jitter.IntN(max(1, hi-lo-length))
		for c.end = min(c.at+length, hi); c.at < c.end; {
			if err := c.next(&b, length); err != nil {
				return nil, err
			}
			particles, err := c.unpack(&b)
			if err != nil {
				return nil, err
			}
			sample = append(sample, particles...)
		}
	}
	return sample, nil
}

// meanPhases returns, for each axis, the mean of exp(2πi (x − q)/L) over
// particles whose keys are sites q; phases holds their exp(2πi x/L). Its modulus
// is near 1 if the displacements are small and near 0 if they are random, and
// its argument is the offset of the lattice.
func meanPhases(n int, located []particle, phases [][3]complex128) (mean [3]complex128) {
	back := make([]complex128, n)
	for q := range back {
		back[q] = cmplx.Rect(1/float64(len(located)), -2*math.Pi*float64(q)/float64(n))
	}
	for i := range located {
		for axis := range mean {
			mean[axis] += phases[i][axis] * back[siteIndex(located[i].key, axis)]
		}
	}
	return mean
}

// leastCoherence is the modulus of the mean phase for displacements with an rms
// of a fifth of the box along one axis.
const leastCoherence = 0.45

// findNumbering returns the numbering under which the displacements are least,
// and the rough offset of its lattice in boxes.
func (s *Snapshot) findNumbering(ids idRange) (best numbering, offset [3]float64, err error) {
	sample, err := s.sample()
	if err != nil {
		return best, offset, err
	}
	phases := make([][3]complex128, len(sample))
	for i := range sample {
		sample[i].key, _ = ids.serial(sample[i].key) // placing refuses an ID outside the range
		for axis, x := range sample[i].pos {
			phases[i][axis] = cmplx.Rect(1, 2*math.Pi*float64(x)/s.box)
		}
	}
	var bestMean [3]complex128
	bestScore := -1.0
	located := make([]particle, len(sample))
	for _, m := range numberings(s.Side) {
		copy(located, sample)
		m.locate(located)
		mean := meanPhases(s.Side, located, phases)
		if score := cmplx.Abs(mean[0]) + cmplx.Abs(mean[1]) + cmplx.Abs(mean[2]); score > bestScore {
			best, bestMean, bestScore = m, mean, score
		}
	}
	for axis, mean := range bestMean {
		if cmplx.Abs(mean) < leastCoherence {
			return best, offset, s.noLattice("no known order of its IDs makes the displacements small; %s", giveLattice)
		}
		// Only a shift by a good part of the box, as for positions from −L/2 to L/2, matters here.
		offset[axis] = math.Round(4*cmplx.Phase(mean)/(2*math.Pi)) / 4
	}
	return best, offset, nil
}
