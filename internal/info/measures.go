// Package info holds the information measures of Leclercq et al. (2016): entropy, Kullback-Leibler
// and Jensen-Shannon maps, decision maps, and the utilities of a classifier with their errors.
//
// Everything is in shannons (logarithms to base 2), and 0 log 0 = 0. Maps are made one x-plane at
// a time by a Mapper; Totals adds the planes' sums in plane order, so the utilities do not depend
// on how the planes were shared out.
package info

import "math"

// Types is the number of web types: 0 void, 1 sheet, 2 filament, 3 cluster.
const Types = 4

// Undecided marks a voxel where no type reaches the stake α.
const Undecided = 255

// TypeNames names the types.
var TypeNames = [Types]string{"void", "sheet", "filament", "cluster"}

// PMF is a probability for each type.
type PMF = [Types]float64

// Plane holds, for each type, its probability in each voxel of a plane.
type Plane = [Types][]float32

// negEntropy sets dst to Σ p log p, which is minus the entropy (equation 7).
func negEntropy(dst []float64, p Plane) {
	a, b, c, d := p[0][:len(dst)], p[1][:len(dst)], p[2][:len(dst)], p[3][:len(dst)]
	for i := range dst {
		dst[i] = xlog2x(float64(a[i])) + xlog2x(float64(b[i])) + xlog2x(float64(c[i])) + xlog2x(float64(d[i]))
	}
}

// kullbackLeibler sets dst to Σ p log(p/prior) (equation 8), given negH = Σ p log p.
// It is +Inf in a voxel that may hold a type whose prior is zero.
func kullbackLeibler(dst []float32, negH []float64, p Plane, prior PMF) {
	var surprise PMF
	for t, q := range prior {
		if q > 0 {
			surprise[t] = -math.Log2(q)
		}
	}
	a, b, c, d := p[0][:len(dst)], p[1][:len(dst)], p[2][:len(dst)], p[3][:len(dst)]
	for i := range dst {
		cross := float64(a[i])*surprise[0] + float64(b[i])*surprise[1] + float64(c[i])*surprise[2] + float64(d[i])*surprise[3]
		dst[i] = nonNegative(negH[i] + cross)
	}
	for t, q := range prior {
		if q > 0 {
			continue
		}
		for i := range dst {
			if p[t][i] > 0 {
				dst[i] = float32(math.Inf(1))
			}
		}
	}
}

// jensenShannon sets dst to the entropy of the mean of ps minus the mean of their entropies
// (equations 9 and 54), given each one's negEntropy. Mix and sum are scratch of dst's length.
func jensenShannon(dst []float32, ps []Plane, negH [][]float64, mix, sum []float64) {
	weight := 1 / float64(len(ps))
	sum, mix = sum[:len(dst)], mix[:len(dst)]
	clear(sum)
	for t := range Types {
		first, last := ps[0][t][:len(mix)], ps[len(ps)-1][t][:len(mix)]
		for i := range mix {
			mix[i] = float64(first[i]) + float64(last[i])
		}
		for _, p := range ps[1 : len(ps)-1] {
			for i, v := range p[t][:len(mix)] {
				mix[i] += float64(v)
			}
		}
		for i, v := range mix {
			sum[i] -= xlog2x(v * weight)
		}
	}
	for _, h := range negH {
		for i, v := range h[:len(sum)] {
			sum[i] += v * weight
		}
	}
	for i, v := range sum {
		dst[i] = nonNegative(v)
	}
}

// nonNegative removes the rounding noise about zero, so that equal maps diverge by exactly 0.
func nonNegative(v float64) float32 {
	if v < 1e-12 {
		return 0
	}
	return float32(v)
}

// Decide sets dst to the type with the largest posterior/prior, the lower type in a tie, or to
// Undecided where that ratio is below alpha. Some ratio always reaches 1, so alpha ≤ 1 decides
// everywhere, whatever the rounding. A type with prior zero wins wherever it may be, else never.
func Decide(dst []uint8, p Plane, prior PMF, alpha float64) {
	var odds PMF
	for t, q := range prior {
		odds[t] = min(1/q, 1e200) // finite, so that a posterior of zero scores zero
	}
	if alpha <= 1 {
		alpha = 0
	}
	// Scores are not negative, so their bits order as they do, and integers need no branches.
	score := func(v float32, t int) uint64 { return math.Float64bits(float64(v)*odds[t]) &^ (1 << 63) }
	stake := math.Float64bits(alpha)
	a, b, c, d := p[0][:len(dst)], p[1][:len(dst)], p[2][:len(dst)], p[3][:len(dst)]
	for i := range dst {
		s0, s1, s2, s3 := score(a[i], 0), score(b[i], 1), score(c[i], 2), score(d[i], 3)
		best, choice := max(s0, s1, s2, s3), 3
		if s2 == best {
			choice = 2
		}
		if s1 == best {
			choice = 1
		}
		if s0 == best {
			choice = 0
		}
		if best < stake {
			choice = Undecided
		}
		dst[i] = uint8(choice)
	}
}

// logBits is how many leading bits of the mantissa index logTable.
const logBits = 10

// logTable holds 1/m and log2 m − 1023 (the exponent's bias) for m = 1 + i/2^logBits.
var logTable = func() (table [1 << logBits]struct{ inverse, log float64 }) {
	for i := range table {
		m := 1 + float64(i)/(1<<logBits)
		table[i].inverse, table[i].log = 1/m, math.Log2(m)-1023
	}
	return table
}()

// xlog2x returns x log2 x for 0 ≤ x ≤ 1 within 1e-12, exactly 0 at both ends, and several times
// faster than math.Log2: x = 2^e · m · (1+r) with r < 2^−logBits, and three terms give log(1+r).
func xlog2x(x float64) float64 {
	bits := math.Float64bits(x)
	node := &logTable[bits>>(52-logBits)%(1<<logBits)]
	r := float64(int64(bits%(1<<(52-logBits)))) * 0x1p-52 * node.inverse
	return x * (float64(int64(bits>>52)) + node.log + r*(math.Log2E+r*(r*(math.Log2E/3)-math.Log2E/2)))
}
