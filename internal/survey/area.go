package survey

import (
	"context"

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

// contour traces where ln B crosses the threshold.
//
// ln B falls by thousands between neighbouring points of the grid, and a strong
// survey's whole contour may fit between them, so ln B itself interpolates badly.
// What is interpolated is the ratio
//
//	(lift + χ²/2) / (lift + ln B(−1, 0) − ln B),
//
// with χ² from the Fisher matrix at ΛCDM. It is 1 wherever the likelihood is that
// Gaussian, and varies slowly where it is not.
type contour struct {
	model     *Model
	precision evidence.Precision
	peak      float64 // ln B(−1, 0)
}

// lift keeps the ratio's denominator away from zero.
const lift = 3

// meaningful is false for a Gaussian that is wider than the prior, whose ln B
// turns against ΛCDM even when ΛCDM is true.
func (c contour) meaningful(method string) bool { return method != SavageDickey || c.peak > 0 }

// fraction is the share of the prior with ln B above the threshold. It calls
// crossed with the lowest corner of each cell that the contour passes through.
func (c contour) fraction(lnB []float64, crossed func(point int)) float64 {
	w0, wa := c.model.axes()
	n := len(w0)
	fine := max(2, (160+n-2)/(n-1)) // steps across a cell
	gaussian := func(w0, wa float64) float64 { return lift + c.precision.Chi2(w0+1, wa)/2 }
	ratio := make([]float64, len(lnB))
	for i := range ratio {
		ratio[i] = gaussian(w0[i/n], wa[i%n]) / max(lift/2., lift+c.peak-lnB[i])
	}
	level, step := lift+c.peak-c.model.settings.Bayes.Threshold, 1/float64(fine)

	// Add up the lengths inside the contour of lines of constant wa.
	length := 0.0
	for line := range (n - 1) * fine {
		j, up := line/fine, (float64(line%fine)+0.5)*step
		y := wa[j] + up*(wa[1]-wa[0])
		bound := func(i int) float64 { return level * (ratio[i*n+j] + up*(ratio[i*n+j+1]-ratio[i*n+j])) }
		before := bound(0) - gaussian(w0[0], y) // positive inside
		for i := range n - 1 {
			left, right := bound(i), bound(i+1)
			for k := 1; k <= fine; k++ {
				t := float64(k) * step
				now := left + t*(right-left) - gaussian(w0[i]+t*(w0[1]-w0[0]), y)
				if now > 0 && before > 0 {
					length++
				} else if now > 0 || before > 0 {
					length += max(now, before) / (max(now, before) - min(now, before))
					crossed(i*n + j)
				}
				before = now
			}
		}
	}
	return length / float64((n-1)*(n-1)*fine*fine)
}

// areaFraction is the share of the prior in which ΛCDM would not be ruled out,
// or 0 if that has no meaning.
//
// Only the cells that the contour crosses affect it. So a costly method starts
// from the Savage–Dickey map, and replaces the corners of those cells until the
// contour runs through its own values alone.
func (o *Outlook) areaFraction(ctx context.Context, c contour, method string, threads int, alive func()) (float64, error) {
	m := o.model
	if !c.meaningful(method) {
		return 0, nil
	}
	lnB := make([]float64, m.Points())
	offset := c.peak - c.precision.SavageDickey(0, 0, m.prior.Area())
	err := forEach(threads, len(lnB), func(i int) error {
		b, err := o.Point(ctx, i, SavageDickey)
		lnB[i] = b.LnB + offset
		return err
	})
	if err != nil || method == SavageDickey {
		return c.fraction(lnB, func(int) {}), err
	}
	n := m.settings.Bayes.Grid
	exact := make([]bool, len(lnB))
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
		if lnB[corner] > 10*m.settings.Bayes.Threshold-lift {
			want(corner)
		}
	}
	for {
		fraction := c.fraction(lnB, func(i int) { want(i, i+1, i+n, i+n+1) })
		if len(wanted) == 0 {
			return fraction, nil
		}
		err := forEach(threads, len(wanted), func(k int) error {
			b, err := o.Point(ctx, wanted[k], method)
			lnB[wanted[k]] = b.LnB
			alive()
			return err
		})
		if err != nil {
			return 0, err
		}
		wanted = wanted[:0]
	}
}
