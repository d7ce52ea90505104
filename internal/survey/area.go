package survey

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"weft/internal/evidence"
)

// axes returns the w0 and wa of the grid of truths, which reaches the prior's edges.
func (m *Model) axes() (w0, wa []float64) {
	n := m.settings.Bayes.Grid
	return floats.Span(make([]float64, n), m.prior.W0[0], m.prior.W0[1]), floats.Span(make([]float64, n), m.prior.WA[0], m.prior.WA[1])
}

// Points is the number of points in the grid of truths.
func (m *Model) Points() int { return len(m.grid) }

// surface is ln B between the points of a grid.
//
// ln B falls by thousands between neighbouring points, and a strong survey's whole
// contour may fit between them, so ln B itself interpolates badly. What is
// interpolated is the ratio
//
//	(lift + χ²/2) / (lift + ln B(−1, 0) − ln B),
//
// with χ² from the Fisher matrix at ΛCDM. It is 1 wherever the likelihood is that
// Gaussian, and varies slowly where it is not.
type surface struct {
	w0, wa    []float64
	precision evidence.Precision
	peak      float64   // ln B(−1, 0)
	ratio     []float64 // wa runs fastest
}

// lift keeps the ratio's denominator away from zero.
const lift = 3

func newSurface(w0, wa []float64, precision evidence.Precision, peak float64) *surface {
	return &surface{w0, wa, precision, peak, make([]float64, len(w0)*len(wa))}
}

func (s *surface) gaussian(w0, wa float64) float64 { return lift + s.precision.Chi2(w0+1, wa)/2 }

func (s *surface) set(point int, lnB float64) {
	n := len(s.wa)
	s.ratio[point] = s.gaussian(s.w0[point/n], s.wa[point%n]) / max(lift/2., lift+s.peak-lnB)
}

// between is the ratio at the ith w0, a part of the way from the jth wa to the next.
func (s *surface) between(i, j int, part float64) float64 {
	pair := s.ratio[i*len(s.wa)+j:]
	return pair[0] + part*(pair[1]-pair[0])
}

func (s *surface) at(w0, wa float64) float64 {
	locate := func(axis []float64, x float64) (int, float64) {
		x = (x - axis[0]) / (axis[1] - axis[0])
		cell := max(0, min(int(x), len(axis)-2))
		return cell, x - float64(cell)
	}
	i, along := locate(s.w0, w0)
	j, up := locate(s.wa, wa)
	return lift + s.peak - s.gaussian(w0, wa)/((1-along)*s.between(i, j, up)+along*s.between(i+1, j, up))
}

// fraction is the share of the grid's area with ln B above a threshold. It calls
// crossed with the lowest corner of each cell that the contour passes through.
func (s *surface) fraction(threshold float64, crossed func(point int)) float64 {
	n := len(s.w0)
	fine := max(2, (160+n-2)/(n-1)) // lines across a cell
	level, width := lift+s.peak-threshold, s.w0[1]-s.w0[0]

	// Add up the lengths inside the contour of lines of constant wa. Along one,
	// level × ratio − gaussian is a parabola in each cell, positive inside.
	length, bend := 0.0, s.precision.XX*width*width/2
	for line := range (n - 1) * fine {
		j, up := line/fine, (float64(line%fine)+0.5)/float64(fine)
		y := s.wa[j] + up*(s.wa[1]-s.wa[0])
		right := level*s.between(0, j, up) - s.gaussian(s.w0[0], y)
		for i := range n - 1 {
			left := right
			right = level*s.between(i+1, j, up) - s.gaussian(s.w0[i+1], y)
			if left > 0 && right > 0 {
				length++
				continue
			}
			top := 0.5 + (right-left)/(2*bend)
			if square := top*top + left/bend; square > 0 {
				if inside := min(1, top+math.Sqrt(square)) - max(0, top-math.Sqrt(square)); inside > 0 {
					length += inside
					crossed(i*n + j)
				}
			}
		}
	}
	return length / float64((n-1)*(n-1)*fine)
}

// Surface returns ln B anywhere in the prior, from the summary's Map, by the
// interpolation that the area figure uses.
func (s *Summary) Surface() func(w0, wa float64) float64 { return s.surface().at }

func (s *Summary) surface() *surface {
	peak := s.Figures.LnB
	if s.Map.Method == SavageDickey {
		peak = s.Figures.LnBGaussian
	}
	c, merit2 := &s.Figures.Covariance, s.Figures.DETF*s.Figures.DETF
	f := newSurface(s.Map.W0, s.Map.WA, evidence.Precision{XX: c[1][1] * merit2, XY: -c[0][1] * merit2, YY: c[0][0] * merit2}, peak)
	for i, lnB := range slices.Concat(s.Map.LnB...) {
		f.set(i, lnB)
	}
	return f
}

// newMap arranges the grid's factors.
func (m *Model) newMap(method string, points []Factor) *Map {
	lnB, errs := make([]float64, len(points)), make([]float64, len(points))
	for i, p := range points {
		lnB[i], errs[i] = p.LnB, p.Error
	}
	w0, wa := m.axes()
	return &Map{method, w0, wa, slices.Collect(slices.Chunk(lnB, len(wa))), slices.Collect(slices.Chunk(errs, len(wa)))}
}

// gaussianPoints returns the Savage–Dickey factor at every point of the grid.
func (o *Outlook) gaussianPoints(ctx context.Context, threads int) ([]Factor, error) {
	points := make([]Factor, o.model.Points())
	return points, forEach(threads, len(points), func(i int) (err error) {
		points[i], err = o.Point(ctx, i, SavageDickey)
		return err
	})
}

// hasArea is false for a Gaussian that is wider than the prior, whose ln B turns
// against ΛCDM even when ΛCDM is true.
func hasArea(method string, peak float64) bool { return method != SavageDickey || peak > 0 }

// areaFraction is the share of the prior in which ΛCDM would not be ruled out,
// or 0 if that has no meaning. The precision and peak are those under ΛCDM.
//
// Only the cells that the contour crosses affect it. So a costly method starts
// from the Savage–Dickey map, and replaces the corners of those cells until the
// contour runs through its own values alone.
func (o *Outlook) areaFraction(ctx context.Context, precision evidence.Precision, peak float64, method string, threads int, alive func()) (float64, error) {
	m := o.model
	if !hasArea(method, peak) {
		return 0, nil
	}
	points, err := o.gaussianPoints(ctx, threads)
	if err != nil {
		return 0, err
	}
	w0, wa := m.axes()
	s, threshold := newSurface(w0, wa, precision, peak), m.settings.Bayes.Threshold
	offset := peak - precision.SavageDickey(0, 0, m.prior.Area())
	for i, p := range points {
		s.set(i, p.LnB+offset)
	}
	if method == SavageDickey {
		return s.fraction(threshold, func(int) {}), nil
	}
	n, exact := len(wa), make([]bool, len(points))
	var wanted []int
	want := func(points ...int) {
		for _, i := range points {
			if !exact[i] {
				exact[i], wanted = true, append(wanted, i)
			}
		}
	}
	// The first guess may have no contour at all where the real map has one.
	for _, corner := range []int{0, n - 1, n * (n - 1), n*n - 1} {
		if points[corner].LnB+offset > threshold {
			want(corner)
		}
	}
	for {
		fraction := s.fraction(threshold, func(i int) { want(i, i+1, i+n, i+n+1) })
		if len(wanted) == 0 {
			return fraction, nil
		}
		err := forEach(threads, len(wanted), func(k int) error {
			b, err := o.Point(ctx, wanted[k], method)
			s.set(wanted[k], b.LnB)
			alive()
			return err
		})
		if err != nil {
			return 0, err
		}
		wanted = wanted[:0]
	}
}
