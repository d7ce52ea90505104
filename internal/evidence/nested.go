package evidence

import (
	"cmp"
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"

	"weft/internal/slab"
)

// Sampler holds the settings of nested sampling (Skilling 2006).
type Sampler struct {
	Live    int       // live points; the error of ln Z falls as their square root
	Seed    [2]uint64 // the estimate depends on it, and not on Threads
	Threads int
	Samples bool // keep posterior samples
}

// runSize is the most live points in one run. More are shared among
// independent runs, which stay in cache and run side by side.
const runSize = 2000

// Run estimates the evidence.
func (s Sampler) Run(ctx context.Context, m *Model) (Estimate, error) {
	count := (s.Live + runSize - 1) / runSize
	results, errs := make([]runResult, count), make([]error, count)
	worker := slab.Worker{Threads: s.Threads}
	worker.Parallel(count, func(_, i int) {
		seeds := rand.NewPCG(s.Seed[0], s.Seed[1]<<20+uint64(i))
		r := run{cube: newCube(m), rng: rand.New(rand.NewPCG(seeds.Uint64(), seeds.Uint64()))}
		if errs[i] = r.descend(ctx, (s.Live+i)/count); errs[i] == nil {
			results[i] = r.integrate(s.Samples)
		}
	})
	if err := cmp.Or(errs...); err != nil {
		return Estimate{}, err
	}
	var e Estimate
	var posterior moments
	for i := range results {
		r := &results[i]
		e.LnZ += r.lnZ / float64(count)
		e.Error += r.variance
		e.Calls += r.calls
		e.Samples = append(e.Samples, r.samples...)
		posterior.add(1, &r.posterior)
	}
	e.Error = math.Sqrt(e.Error) / float64(count)
	newCube(m).describe(&e, &posterior)
	return e, nil
}

type point struct {
	u    Vector
	chi2 float64
}

// deadPoint was the worst of live points.
type deadPoint struct {
	point
	live int
}

// run is one sequence of nested contours.
type run struct {
	*cube
	rng   *rand.Rand
	live  []point // a heap, with the largest χ² first
	dead  []deadPoint
	bound *bound // nil is the whole cube
}

// descend replaces the worst of n live points by better ones, until those left
// can hold at most half of the evidence. They then measure it as well as further
// contours would.
//
// Points that tie, on a plateau or where the likelihood is zero, all die before
// any is replaced. Their number then measures the plateau's volume (Fowlie,
// Handley & Su 2021).
func (r *run) descend(ctx context.Context, n int) error {
	best := math.Inf(1)
	for len(r.live) < n {
		if u := r.inCube(); r.contains(&u) {
			p := point{u, r.chi2(&u)}
			best = min(best, p.chi2)
			r.push(p)
		}
	}
	if math.IsInf(best, 1) {
		return errNoLikelihood
	}
	r.dead = make([]deadPoint, 0, 16*n)
	lnX, lnXBefore, lnZ := 0.0, 0.0, math.Inf(-1) // for the stopping rule alone
	for refit := n / 4; r.live[0].chi2 > best; {
		worst := r.live[0].chi2
		for r.live[0].chi2 == worst {
			lnX -= 1 / float64(len(r.live))
			r.kill()
		}
		if len(r.dead) >= refit {
			typical := r.dead[len(r.dead)-max(1, n/8)].chi2 // of the points that died since the last fit
			shell := math.Log(-math.Expm1(lnX-lnXBefore)) + lnXBefore - typical/2
			if lnZ, lnXBefore = floats.LogSumExp([]float64{lnZ, shell}), lnX; lnX-best/2 < lnZ {
				break
			}
			if err := ctx.Err(); err != nil {
				return err
			}
			refit = len(r.dead) + n/4
			r.bound = cmp.Or(enclose(r.live, r.dim), r.bound)
		}
		for len(r.live) < n {
			p, err := r.draw(worst)
			if err != nil {
				return err
			}
			best = min(best, p.chi2)
			r.push(p)
		}
	}
	for len(r.live) > 0 {
		r.kill()
	}
	return nil
}

func (r *run) inCube() (u Vector) {
	for i := range r.dim {
		u[i] = r.rng.Float64()
	}
	return u
}

// inside evaluates u, and reports whether it is in the prior with χ² below limit.
func (r *run) inside(u Vector, limit float64) (point, bool) {
	if !r.contains(&u) {
		return point{}, false
	}
	chi2 := r.chi2(&u)
	return point{u, chi2}, chi2 < limit
}

// draw returns a point of the prior with χ² below limit: by rejection from the
// bound or, when that would cost more, by slice sampling.
func (r *run) draw(limit float64) (point, error) {
	if r.bound == nil {
		for range 1 << 24 {
			if p, ok := r.inside(r.inCube(), limit); ok {
				return p, nil
			}
		}
		return point{}, errors.New("nested sampling found no better point: use more live points")
	}
	for range 60 * r.dim {
		y := r.bound.inBall(r.rng)
		if p, ok := r.inside(r.bound.place(&y), limit); ok {
			return p, nil
		}
	}
	return r.slide(limit), nil
}

// slide walks away from a live point by slice sampling (Neal 2003), along
// random lines in the bound's coordinates.
func (r *run) slide(limit float64) point {
	p := r.live[r.rng.IntN(len(r.live))]
	y := r.bound.locate(&p.u)
	for range 8 * r.dim {
		direction := r.bound.inBall(r.rng)
		lo := -2 * r.rng.Float64()
		for hi := lo + 2; hi-lo > 1e-9; {
			t, trial := lo+(hi-lo)*r.rng.Float64(), y
			for j := range trial {
				trial[j] += t * direction[j]
			}
			if next, ok := r.inside(r.bound.place(&trial), limit); ok {
				p, y = next, trial
				break
			}
			if t < 0 {
				lo = t
			} else {
				hi = t
			}
		}
	}
	return p
}

func (r *run) push(p point) {
	i := len(r.live)
	r.live = append(r.live, p)
	for ; i > 0 && r.live[(i-1)/2].chi2 < p.chi2; i = (i - 1) / 2 {
		r.live[i] = r.live[(i-1)/2]
	}
	r.live[i] = p
}

// kill moves the worst live point to the dead.
func (r *run) kill() {
	n := len(r.live) - 1
	r.dead = append(r.dead, deadPoint{r.live[0], n + 1})
	last, i := r.live[n], 0
	for child := 1; child < n; child = 2*i + 1 {
		if child+1 < n && r.live[child+1].chi2 > r.live[child].chi2 {
			child++
		}
		if r.live[child].chi2 <= last.chi2 {
			break
		}
		r.live[i], i = r.live[child], child
	}
	r.live[i] = last
	r.live = r.live[:n]
}

type runResult struct {
	lnZ, variance float64
	calls         int
	posterior     moments // of mass 1
	samples       []Vector
}

// integrate sums the dead points. Each shrinks the prior volume X by a factor t
// with ln t = (−1 ± 1)/live, and the variance of ln Z follows to first order from
// ∂Z/∂ln t = (the evidence of the later points) − L X.
func (r *run) integrate(keepSamples bool) runResult {
	weights := make([]float64, len(r.dead)) // first ln(L X) before the point's death
	lnX, scale := 0.0, math.Inf(-1)
	for i := range r.dead {
		weights[i] = lnX - r.dead[i].chi2/2
		scale = max(scale, weights[i])
		lnX -= 1 / float64(r.dead[i].live)
	}
	z, variance := 0.0, 0.0
	for i := range slices.Backward(r.dead) {
		before, n := math.Exp(weights[i]-scale), float64(r.dead[i].live)
		after := before * math.Exp(-1/n)
		if i == len(r.dead)-1 {
			after = 0 // the last point stands for all that is left
		}
		variance += (z - after) * (z - after) / (n * n)
		weights[i] = before - after
		z += weights[i]
	}
	result := runResult{lnZ: scale + math.Log(z), variance: variance / (z * z), calls: r.calls}
	for i := range r.dead {
		result.posterior.addPoint(weights[i]/z, &r.dead[i].u)
	}
	if keepSamples {
		// Systematic resampling, at a spacing that repeats only the last few points.
		spacing := slices.Max(weights[:max(1, len(weights)-r.dead[0].live/10)])
		spacing = max(spacing, z/float64(len(weights)))
		next := spacing * r.rng.Float64()
		for i, w := range weights {
			for next -= w; next < 0; next += spacing {
				result.samples = append(result.samples, r.physical(&r.dead[i].u))
			}
		}
		r.rng.Shuffle(len(result.samples), func(i, j int) {
			result.samples[i], result.samples[j] = result.samples[j], result.samples[i]
		})
	}
	return result
}
