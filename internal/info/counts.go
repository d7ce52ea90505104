package info

import "math"

// CountTable holds the number of galaxies of each type and label, indexed [type][label].
type CountTable [Types][]int64

// NewCountTable returns a table of zeros.
func NewCountTable(labels int) (table CountTable) {
	for t := range table {
		table[t] = make([]int64, labels)
	}
	return table
}

// add adds sign times other to the table.
func (table CountTable) add(other CountTable, sign int64) {
	for t := range table {
		for l, n := range other[t] {
			table[t][l] += sign * n
		}
	}
}

// Total returns the number of galaxies in the table.
func (table CountTable) Total() int64 {
	var sum int64
	for _, row := range table {
		for _, n := range row {
			sum += n
		}
	}
	return sum
}

// MutualInformation returns I[type : label] = Σ p(t,l) log(p(t,l) / p(t)p(l)), which is U3
// (equations 23 to 27). It is NaN for an empty table.
func (table CountTable) MutualInformation() float64 {
	var byType [Types]float64
	byLabel := make([]float64, len(table[0]))
	for t, row := range table {
		for l, n := range row {
			byType[t] += float64(n)
			byLabel[l] += float64(n)
		}
	}
	all, sum := total(byLabel), 0.0
	for t, row := range table {
		for l, n := range row {
			if n > 0 {
				sum += float64(n) * math.Log2(float64(n)*all/(byType[t]*byLabel[l]))
			}
		}
	}
	return max(sum/all, 0)
}

// What the jackknife of U3 leaves out in turn.
const (
	OverBlocks   = "spatial"
	OverGalaxies = "galaxies"
)

// SetU3 sets the count table, U3 and its error from the counts in each spatial block, of which
// there is at least one. If all the galaxies share a block, as when their places are unknown, the
// jackknife leaves out one galaxy at a time, and so ignores their clustering.
func (c *Utilities) SetU3(blocks []CountTable) {
	all := NewCountTable(len(blocks[0][0]))
	for _, b := range blocks {
		all.add(b, 1)
	}
	c.Counts, c.U3, c.U3ErrorKind = &all, Finite(all.MutualInformation()), OverBlocks
	var without, repeats []float64
	for _, b := range blocks {
		if b.Total() > 0 {
			all.add(b, -1)
			without, repeats = append(without, all.MutualInformation()), append(repeats, 1)
			all.add(b, 1)
		}
	}
	if len(without) < 2 {
		without, repeats, c.U3ErrorKind = nil, nil, OverGalaxies
		for _, row := range all {
			for l, n := range row {
				if n > 0 {
					row[l]--
					without, repeats = append(without, all.MutualInformation()), append(repeats, float64(n))
					row[l]++
				}
			}
		}
	}
	if c.U3Error = jackknife(without, repeats); c.U3Error == nil {
		c.U3ErrorKind = ""
	}
}
