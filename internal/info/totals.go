package info

import (
	"fmt"
	"math"
	"slices"
)

// The jackknife cuts the box into blocksPerSide³ = Blocks cubes.
const (
	blocksPerSide  = 5
	blocksPerPlane = blocksPerSide * blocksPerSide
	Blocks         = blocksPerSide * blocksPerPlane
)

// Block returns the jackknife block of a voxel.
func Block(grid, x, y, z int) int {
	return (x*blocksPerSide/grid*blocksPerSide+y*blocksPerSide/grid)*blocksPerSide + z*blocksPerSide/grid
}

// The two regions of the box.
const (
	unobserved = iota
	observed
	regions
)

// PlaneSums holds one plane's sums, indexed [quantity][block][region]. The quantities are the
// number of voxels; each classifier's entropy, KL and JS among models; and each pair's JS.
type PlaneSums []float64

const (
	sumsPerQuantity    = blocksPerPlane * regions
	sumsPerClassifier  = 3
	firstClassifierSum = 1
)

func (s Setup) quantities() int {
	return firstClassifierSum + sumsPerClassifier*len(s.Classifiers) + len(s.Pairs())
}

func (m *Mapper) planeSums(mask []uint8) PlaneSums {
	var maps [][]float32
	for c := range m.Entropy {
		maps = append(maps, m.Entropy[c], m.KL[c], m.JSModels[c])
	}
	maps = append(maps, m.JSPairs...)
	g := m.setup.Grid
	sums := make(PlaneSums, m.setup.quantities()*sumsPerQuantity)
	slot := func(y, z int) int {
		if mask != nil && mask[y*g+z] == 0 {
			return Block(g, 0, y, z)*regions + unobserved
		}
		return Block(g, 0, y, z)*regions + observed
	}
	for y := range g {
		for lo, hi := 0, 0; lo < g; lo = hi {
			// Voxels lo to hi share a block and a region.
			at := slot(y, lo)
			for hi < g && slot(y, hi) == at {
				hi++
			}
			sums[at] += float64(hi - lo)
			for q, values := range maps {
				if values == nil {
					continue
				}
				sum := 0.0
				for _, v := range values[y*g+lo : y*g+hi] {
					sum += float64(v)
				}
				sums[(firstClassifierSum+q)*sumsPerQuantity+at] += sum
			}
		}
	}
	return sums
}

// Totals collects the sums of all planes, in any order.
type Totals struct {
	setup  Setup
	planes []PlaneSums
}

// NewTotals returns empty totals for the maps of s.
func NewTotals(s Setup) *Totals {
	return &Totals{s, make([]PlaneSums, s.Grid)}
}

// Add records the sums of plane x. Threads may add different planes at once.
func (t *Totals) Add(x int, sums PlaneSums) { t.planes[x] = sums }

// Summary returns the priors, mean measures and utilities U1, U1′, U2 and U2′, once every plane
// has been added.
func (t *Totals) Summary() (*Summary, error) {
	for x, p := range t.planes {
		if len(p) != t.setup.quantities()*sumsPerQuantity {
			return nil, fmt.Errorf("the sums of plane %d are missing or incomplete", x)
		}
	}
	s := NewSummary()
	s.Voxels = &Voxels{Observed: int(total(t.byBlock(0, observed))), Unobserved: int(total(t.byBlock(0, unobserved)))}
	for i, spec := range t.setup.Classifiers {
		q := firstClassifierSum + sumsPerClassifier*i
		c := s.Add(spec.Name)
		c.Prior = &spec.Prior
		c.Entropy, _ = t.mean(q, observed, 1)
		c.U1, c.U1Error = t.mean(q+1, observed, 1)
		c.U1Prime, c.U1PrimeError = t.mean(q+1, unobserved, -1)
		if spec.ComparesModels() {
			c.U2, c.U2Error = t.mean(q+2, observed, 1)
			c.U2Prime, c.U2PrimeError = t.mean(q+2, unobserved, -1)
		}
		if math.IsInf(total(t.byBlock(q+1, observed))+total(t.byBlock(q+1, unobserved)), 1) {
			s.Notes = append(s.Notes, fmt.Sprintf("%s: the samples hold a type whose prior is zero, so KL is infinite there; "+
				"use more prior samples or a positive prior", spec.Name))
		}
	}
	for i, pair := range t.setup.Pairs() {
		js, _ := t.mean(firstClassifierSum+sumsPerClassifier*len(s.Order)+i, observed, 1)
		a, b := s.Order[pair[0]], s.Order[pair[1]]
		s.Classifiers[a].JS[b], s.Classifiers[b].JS[a] = js, js
	}
	return s, nil
}

// byBlock returns a quantity's sum over one region of each block.
func (t *Totals) byBlock(quantity, region int) []float64 {
	sums := make([]float64, Blocks)
	for x, p := range t.planes {
		first := Block(t.setup.Grid, x, 0, 0)
		for b := range blocksPerPlane {
			sums[first+b] += p[quantity*sumsPerQuantity+b*regions+region]
		}
	}
	return sums
}

// mean returns a quantity's mean over a region, raised to a power, and its jackknife error.
func (t *Totals) mean(quantity, region int, power float64) (value, spread *float64) {
	sums, counts := t.byBlock(quantity, region), t.byBlock(0, region)
	sum, count := total(sums), total(counts)
	if Finite(sum) == nil {
		return nil, nil
	}
	var without []float64
	for b, n := range counts {
		if n > 0 {
			without = append(without, math.Pow((sum-sums[b])/(count-n), power))
		}
	}
	return Finite(math.Pow(sum/count, power)), jackknife(without, slices.Repeat([]float64{1}, len(without)))
}

// jackknife returns √((n−1)/n · Σ(θ_i − θ̄)²) for the leave-one-out estimates θ, of which the
// i-th occurs repeats[i] times, or nil if n < 2.
func jackknife(estimates, repeats []float64) *float64 {
	n := total(repeats)
	if n < 2 {
		return nil
	}
	var mean, squares float64
	for i, v := range estimates {
		mean += repeats[i] * v / n
	}
	for i, v := range estimates {
		squares += repeats[i] * (v - mean) * (v - mean)
	}
	return Finite(math.Sqrt((n - 1) / n * squares))
}

func total(values []float64) float64 {
	sum := 0.0
	for _, v := range values {
		sum += v
	}
	return sum
}
