package input

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

	"weft/internal/cosmo"
	"weft/internal/mesh"
	"weft/internal/slab"
)

// statistics are the numbers that tell one kind of field from another.
type statistics struct {
	mean, variance, skewness, least float64
	correlation                     float64 // between a cell and the next along z
}

// isDensity reports whether the field is ρ or 1 + δ, since δ has zero mean.
func (s statistics) isDensity() bool { return s.mean > 0.5 || s.mean > 0 && s.least >= 0 }

// transformed returns the statistics of scale·field + shift, for scale > 0.
func (s statistics) transformed(scale, shift float64) statistics {
	s.mean, s.least, s.variance = scale*s.mean+shift, scale*s.least+shift, scale*scale*s.variance
	return s
}

// The sums that measureField takes over each plane.
const (
	sumFirst = iota
	sumSecond
	sumThird
	sumNeighbours
	leastValue
	planeSums
)

// measureField returns a field's statistics, or an error at its first cell
// that is not a finite number.
func measureField(w *slab.Worker, name string, f *mesh.Field) (statistics, error) {
	own := make([]float64, planeSums*(f.Hi-f.Lo))
	w.Planes(f.N, func(_, x int) {
		var first, second, third, neighbours float64
		least := f.Row(x, 0)[0]
		for y := range f.N {
			row := f.Row(x, y)
			previous := float64(row[f.N-1])
			for _, cell := range row {
				v := float64(cell)
				first, second, third, neighbours = first+v, second+v*v, third+v*v*v, neighbours+v*previous
				previous = v
				if cell < least {
					least = cell
				}
			}
		}
		copy(own[planeSums*(x-f.Lo):], []float64{first, second, third, neighbours, float64(least)})
	})
	var bad error
	if i := slices.IndexFunc(own, func(sum float64) bool { return !finite(sum) }); i >= 0 {
		bad = findNonFinite(name, f, f.Lo+i/planeSums)
	}
	if err := slab.Agree(w, bad); err != nil {
		return statistics{}, err
	}
	all, err := slab.Gather(w, own)
	var m [leastValue]float64
	s := statistics{least: math.Inf(1)}
	for plane := range slices.Chunk(all, planeSums) {
		for i := range m {
			m[i] += plane[i] / cubed(f.N)
		}
		s.least = min(s.least, plane[leastValue])
	}
	s.mean = m[sumFirst]
	s.variance, s.correlation = max(0, m[sumSecond]-s.mean*s.mean), 1
	if s.variance > 0 {
		s.skewness = (m[sumThird] - 3*s.mean*s.variance - s.mean*s.mean*s.mean) / math.Pow(s.variance, 1.5)
		s.correlation = (m[sumNeighbours] - s.mean*s.mean) / s.variance
	}
	return s, err
}

func finite(v float64) bool { return v-v == 0 }

func cubed(n int) float64 { return float64(n) * float64(n) * float64(n) }

func findNonFinite(name string, f *mesh.Field, x int) error {
	for y := range f.N {
		for z, v := range f.Row(x, y) {
			if !finite(float64(v)) {
				return fmt.Errorf("%s: cell [%d, %d, %d] is %v, not a finite single-precision number", name, x, y, z, v)
			}
		}
	}
	return nil
}

// expectedStatistics returns the variance Σ P(k)/V and the correlation
// Σ P(k) cos(k_z Δ) / Σ P(k) of a Gaussian field on the grid, and the relative
// scatter of one realisation's variance.
func expectedStatistics(n int, box float64, p *cosmo.Spectrum) (s statistics, scatter float64) {
	half := n / 2
	power := make([]float64, 3*half*half+1) // by squared wavenumber
	for i := range power {
		power[i] = p.P(2 * math.Pi / box * math.Sqrt(float64(i)))
	}
	copies := func(i int) float64 { // of the index i among ±i
		if i == 0 || 2*i == n {
			return 1
		}
		return 2
	}
	across := make([]float64, 2*half*half+1) // modes (kx, ky) by squared wavenumber
	for i := range half + 1 {
		for j := range half + 1 {
			across[i*i+j*j] += copies(i) * copies(j)
		}
	}
	var total, shifted, squares float64
	for k := range half + 1 {
		var sum, sumSquares float64
		for i, modes := range across {
			sum, sumSquares = sum+modes*power[i+k*k], sumSquares+modes*power[i+k*k]*power[i+k*k]
		}
		total, squares = total+copies(k)*sum, squares+copies(k)*sumSquares
		shifted += copies(k) * sum * math.Cos(2*math.Pi*float64(k)/float64(n))
	}
	return statistics{variance: total / (box * box * box), correlation: shifted / total}, math.Sqrt(2*squares) / total
}

const (
	// sigmas is how far chance may take a statistic before it counts against the kind.
	sigmas = 5
	// linearSlack is the factor in variance left for another cosmology or a cut spectrum.
	linearSlack = 1.5
	// whiteSlack is the departure from unit variance and from no correlation left for white noise.
	whiteSlack = 0.1
)

// checkStatistics refuses a field, as stored, that is not of its kind.
func (f *Field) checkStatistics(s statistics, c cosmo.Cosmology, p *cosmo.Spectrum) error {
	chance := sigmas / math.Sqrt(cubed(f.N))
	white := math.Abs(s.correlation) < whiteSlack+chance && math.Abs(s.variance-1) < whiteSlack+math.Sqrt2*chance
	evolved := s.skewness > 1.5+chance || s.skewness > 0.5+chance && s.least > -1.001
	switch {
	case f.Kind == Density && s.least < -1.05 && s.skewness < 0.5:
		return fmt.Errorf("is not an evolved density: it falls to %.3g, with a skewness of %.2g: is its kind linear or white-noise?", s.least, s.skewness)
	case f.Kind == AnyDensity && f.inferred && white && s.least < -1.05:
		return errors.New("looks like white noise, not a density: set the kind to white-noise")
	case f.Kind.Initial() && evolved:
		return fmt.Errorf("looks like an evolved density (skewness %.3g, least value %.3g), not a field of the kind %s", s.skewness, s.least, f.Kind)
	case f.Kind == WhiteNoise && !white:
		return fmt.Errorf("is not white noise: its variance is %.3g, not 1, and neighbouring cells have the correlation %.2f: is its kind linear?",
			s.variance, s.correlation)
	case f.Kind == Linear:
		return f.checkLinear(s, white, c, p)
	}
	return nil
}

func (f *Field) checkLinear(s statistics, white bool, c cosmo.Cosmology, p *cosmo.Spectrum) error {
	today, scatter := expectedStatistics(f.N, f.Box, p)
	growth := c.Growth()
	d := growth.At(f.ScaleFactor).D1
	want := today.variance * d * d
	matches := math.Abs(math.Log(s.variance/want)) < math.Log(linearSlack)+sigmas*scatter
	uncorrelated := s.correlation < today.correlation/2 && today.correlation-s.correlation > sigmas*scatter
	switch {
	case white && (uncorrelated || !matches):
		return fmt.Errorf("looks like white noise (variance %.3g, no correlation between cells), not a linear field: set the kind to white-noise", s.variance)
	case uncorrelated:
		return fmt.Errorf("is not a linear field: neighbouring cells have the correlation %.2f, where a box of %g Mpc/h gives %.2f",
			s.correlation, f.Box, today.correlation)
	case matches, f.options.AllowDesigned && !f.inferred && 1-s.correlation < (1-today.correlation)/3:
		return nil
	}
	text := fmt.Sprintf("its variance is %.3g, but a linear field at scale factor %g in a box of %g Mpc/h has %.3g", s.variance, f.ScaleFactor, f.Box, want)
	if a := scaleFactorAt(growth, math.Sqrt(s.variance/today.variance)); a > 0 {
		return fmt.Errorf("%s: if it is stored at about %.2g, set the scale factor", text, a)
	}
	return errors.New(text + ": check the box, the kind and the cosmology")
}

// scaleFactorAt returns the scale factor, to 2%, at which the growth factor is
// d, or 0 if that is not in the past.
func scaleFactorAt(growth *cosmo.Growth, d float64) float64 {
	for a := 1.0; a > 1e-4 && d < 1.2; a /= 1.02 {
		if growth.At(a).D1 <= d {
			return a
		}
	}
	return 0
}

// signBlocks is the side of the coarse grid on which initial and final fields
// are compared. Its cells are wider than matter moves.
const signBlocks = 8

// sign returns the factor that puts the stored field the right way up. Gravity
// keeps the sign of large-scale contrasts, so an evolved density shows it.
func (f *Field) sign(w *slab.Worker, stored *mesh.Field) (float64, error) {
	given := float64(f.options.Sign)
	if f.final == "" {
		return math.Copysign(1, given), nil
	}
	r, err := f.correlationWithFinal(w, stored)
	significant := math.Abs(r) > sigmas/math.Sqrt(cubed(signBlocks))
	switch {
	case err != nil:
		return 0, err
	case significant && r*given < 0:
		return 0, fmt.Errorf("%s: the sign is set to %g, but its correlation with BORG_final_density is %+.2f", f.Name, given, r)
	case significant:
		return math.Copysign(1, r), nil
	case given == 0:
		return 0, fmt.Errorf("%s: its correlation with BORG_final_density (%+.2f) is too weak to show its sign: set the sign to 1 or -1", f.Name, r)
	}
	return given, nil
}

func (f *Field) correlationWithFinal(w *slab.Worker, stored *mesh.Field) (float64, error) {
	header, err := OpenField(f.final, FieldOptions{})
	if err := slab.Agree(w, err); err != nil {
		return 0, err
	}
	final := mesh.NewField(w, header.N)
	defer final.Free()
	if _, err := readCube(w, f.final, final); err != nil {
		return 0, err
	}
	before, err := blockMeans(w, stored)
	if err != nil {
		return 0, err
	}
	after, err := blockMeans(w, final)
	return stat.Correlation(before, after, nil), err
}

// blockMeans averages a field over signBlocks³ blocks; empty ones are zero.
func blockMeans(w *slab.Worker, f *mesh.Field) ([]float64, error) {
	const m = signBlocks
	own := make([]float64, m*m*(f.Hi-f.Lo))
	w.Planes(f.N, func(_, x int) {
		for y := range f.N {
			for k := range m {
				var sum float64
				lo, hi := slab.Split(f.N, m, k)
				for _, v := range f.Row(x, y)[lo:hi] {
					sum += float64(v)
				}
				own[((x-f.Lo)*m+slab.Owner(f.N, m, y))*m+k] += sum
			}
		}
	})
	planes, err := slab.Gather(w, own)
	width := func(block int) float64 { lo, hi := slab.Split(f.N, m, block); return float64(max(1, hi-lo)) }
	means := make([]float64, m*m*m)
	for at, sum := range planes {
		i, j, k := slab.Owner(f.N, m, at/(m*m)), at/m%m, at%m
		means[(i*m+j)*m+k] += sum / (width(i) * width(j) * width(k))
	}
	return means, err
}
