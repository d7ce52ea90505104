package posterior

import (
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"weft/internal/info"
)

// Prior is the probability of each type without data.
type Prior struct {
	Mean info.PMF
	// Scatter is the standard deviation of one realisation's volume fractions.
	// It is nil unless there are at least two.
	Scatter *info.PMF
}

// MeanPrior averages the volume fractions of one or more realisations.
func MeanPrior(fractions []info.PMF) Prior {
	var p Prior
	var scatter info.PMF
	column := make([]float64, len(fractions))
	for t := range info.Types {
		for i, f := range fractions {
			column[i] = f[t]
		}
		p.Mean[t], scatter[t] = stat.MeanStdDev(column, nil)
	}
	if len(fractions) > 1 {
		p.Scatter = &scatter
	}
	return p
}

// StatedPrior takes a user's fractions, which rounding may keep from adding up to 1.
func StatedPrior(fractions info.PMF) Prior {
	floats.Scale(1/floats.Sum(fractions[:]), fractions[:])
	return Prior{Mean: fractions}
}
