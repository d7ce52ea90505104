package evidence

import (
	"errors"
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/integrate/quad"
)

// errNoLikelihood is the failure of every method on a model that fits nowhere.
var errNoLikelihood = errors.New("the likelihood is zero at every point tried in the prior")

// maxCalls bounds the work of one quadrature, at some tens of seconds.
const maxCalls = 30_000_000

// Quadrature integrates the evidence, aiming at an error in ln Z of tolerance.
//
// The curved parameters, and any whose posterior reaches an edge, are
// integrated one inside another by adaptive Gauss–Patterson rules. The rest are
// nearly Gaussian once those are held, and get Gauss–Hermite rules of rising
// order about their best fit. The curved parameters are searched over their
// whole range. The others are followed from their peak until the likelihood
// has died, so it must be smooth, and have one mode in them.
func Quadrature(m *Model, tolerance float64) (Estimate, error) {
	q := &integrator{fitter: newFitter(m)}
	top := q.best()
	if math.IsInf(top.chi2, 1) {
		return Estimate{}, errNoLikelihood
	}
	// Where ln Z is in the millions, its third decimal means nothing.
	tolerance = max(tolerance, min(0.1, 1e-6*top.chi2))
	q.finest = tolerance / 100
	all := set(1<<q.dim - 1)
	var chol factor
	var total moments
	allowed := 0.0
	for range 5 {
		if allowed == 0 {
			chol.factorise(&top.precision, all)
			allowed = tolerance * min(1, chol.gaussianVolume())
		}
		q.reference, q.highest = top.chi2, peak{chi2: math.Inf(1)}
		total = q.about(&top, all, allowed)
		excluded := top.u[1] > q.ceiling(top.u[0]) && !math.IsInf(q.highest.chi2, 1)
		if gap := q.highest.chi2 - top.chi2; gap < -20 || gap > 20 && excluded {
			// The first fit missed the peak, or found one that the prior's cut excludes.
			top, allowed = q.highest, 0
			q.lineariseAt(&top, all)
			continue
		}
		if total.err <= tolerance*total.mass || q.calls > maxCalls/30 {
			break // a costly integral keeps the error that it has, and states it
		}
		tighter := min(1, tolerance*total.mass/allowed) / 2
		allowed, q.finest = tighter*allowed, tighter*q.finest
	}
	if q.calls > maxCalls || !(total.mass > 0) || math.IsInf(total.mass, 1) {
		return Estimate{}, errors.New("quadrature did not converge: try nested sampling")
	}
	e := Estimate{
		LnZ:   math.Log(total.mass/q.volume()) - q.reference/2,
		Error: total.err / total.mass,
		Calls: q.calls,
	}
	q.describe(&e, &total)
	return e, nil
}

// integrator integrates exp(−(χ² − reference)/2) over the cube.
type integrator struct {
	*fitter
	reference float64
	finest    float64 // no part is worth a smaller relative error
	highest   peak    // the best fit seen with the curved parameters held
	tracks    [MaxDim][]Vector
}

func (q *integrator) height(chi2 float64) float64 { return math.Exp((q.reference - chi2) / 2) }

// over integrates over the free parameters, with the others as in u, to an
// absolute error of allowed. It moves u to the peak.
func (q *integrator) over(u *Vector, free set, allowed float64) (m moments) {
	if q.calls > maxCalls {
		return m
	}
	if free == 0 {
		m.addPoint(q.height(q.chi2(u)), u)
		return m
	}
	p := q.fit(*u, free, q.reference-2*math.Log(allowed))
	if math.IsInf(p.chi2, 1) {
		return m
	}
	*u = p.u
	if free.first() > 0 && p.chi2 < q.highest.chi2 {
		q.highest = p
	}
	return q.about(&p, free, allowed)
}

// about is over, once the peak is known.
func (q *integrator) about(p *peak, free set, allowed float64) (m moments) {
	var chol factor
	chol.factorise(&p.precision, free)
	laplace := q.height(p.chi2) * min(1, chol.gaussianVolume())
	curved := free.first() < q.Curved
	if laplace < allowed/4 && (!curved || laplace < allowed/50) {
		m.addPoint(laplace, &p.u)
		m.err = laplace
		return m
	}
	along := free.first()
	allowed = max(allowed, q.finest*laplace)
	if !curved {
		outside, worst := 0.0, -1.0
		for _, i := range chol.index[:chol.n] {
			scale := math.Sqrt(2 * chol.covariance(i)[i])
			tail := 0.0
			for _, distance := range [2]float64{p.u[i] / scale, (1 - p.u[i]) / scale} {
				if distance < 5 {
					tail += math.Erfc(distance) / 2
				}
			}
			if outside += tail; tail > worst {
				along, worst = i, tail
			}
		}
		// The real tail may be heavier than the Gaussian's.
		if lost := 2 * outside * laplace; lost < allowed/2 {
			if m, ok := q.hermite(p, &chol, laplace, allowed-lost); ok {
				m.err += lost
				return m
			}
		}
	}
	return q.sweep(p, &chol, free, along, allowed)
}

// hermiteRule has nodes t and weights w with Σ w f(t) ≈ ∫ f dt/√(2π), for f
// close to a unit Gaussian.
type hermiteRule struct{ nodes, weights []float64 }

var hermiteRules = func() (rules []hermiteRule) {
	for _, n := range []int{2, 3, 4, 5, 7} {
		r := hermiteRule{make([]float64, n), make([]float64, n)}
		quad.Hermite{}.FixedLocations(r.nodes, r.weights, math.Inf(-1), math.Inf(1))
		for i, x := range r.nodes {
			r.nodes[i], r.weights[i] = math.Sqrt2*x, r.weights[i]*math.Exp(x*x)/math.SqrtPi
		}
		rules = append(rules, r)
	}
	return rules
}()

// hermite raises the order of a product rule until two orders agree.
func (q *integrator) hermite(p *peak, chol *factor, laplace, allowed float64) (moments, bool) {
	var axes [MaxDim]Vector
	for i := range chol.n {
		var unit Vector
		unit[i] = 1
		// The innermost loop moves the first parameter alone, so that a
		// likelihood can keep what it has worked out from the later ones.
		axes[chol.n-1-i] = chol.colour(unit)
	}
	previous := laplace
	for order, rule := range hermiteRules {
		var m moments
		q.product(&m, &rule, axes[:chol.n], &p.u, chol.gaussianVolume())
		m.err = 2 * math.Abs(m.mass-previous) // in a curved block, the orders converge slowly
		if order == 0 {
			// Two nodes an axis cannot tell skewness from kurtosis, and may
			// agree with Laplace's one by chance.
			m.err = max(m.err, m.mass/500)
		}
		if m.err <= allowed {
			return m, true
		}
		previous = m.mass
	}
	return moments{}, false
}

func (q *integrator) product(m *moments, rule *hermiteRule, axes []Vector, centre *Vector, weight float64) {
	for i, t := range rule.nodes {
		u := *centre
		for j, a := range &axes[0] {
			u[j] += t * a
		}
		if w := weight * rule.weights[i]; len(axes) > 1 {
			q.product(m, rule, axes[1:], &u, w)
		} else {
			m.addPoint(w*q.height(q.chi2(&u)), &u)
		}
	}
}

// line is an integral along one parameter, of the integral over the rest.
type line struct {
	*integrator
	along   int
	rest    set
	allowed float64 // the error of each inner integral
}

// sweep integrates along one parameter, in panels that double as they leave the peak.
func (q *integrator) sweep(p *peak, chol *factor, free set, along int, allowed float64) (total moments) {
	column := chol.covariance(along)
	sigma := math.Sqrt(column[along])
	top := q.top(along, &p.u, free)
	if along == 0 && q.NegativeSum {
		top = min(1, -(q.lo[0]+q.lo[1])/q.width[0])
	}
	l := line{q, along, free.without(along), 0.4 * allowed / min(top, 10*sigma)}

	// The track of the inner peak starts as the Gaussian's regression line.
	beside := p.u
	floats.AddScaled(beside[:], 0.01/sigma, column[:])
	q.tracks[along] = append(q.tracks[along][:0], p.u, beside)

	everywhere := along < q.Curved
	for _, end := range [2]float64{0, top} {
		from := min(p.u[along], top)
		for width := l.firstWidth(p, from, end, 5*sigma); from != end; width *= 2 {
			to := end
			if math.Abs(end-from) > 1.2*width {
				to = from + math.Copysign(width, end-from)
			}
			last := l.panel(&total, from, to, allowed/4, 0)
			from = to
			if tail := last * min(math.Abs(end-from), width/2); tail < allowed/10 && !everywhere {
				total.err += tail
				break
			}
		}
	}
	return total
}

// firstWidth narrows the panel beside the peak until its first node sees the
// peak. Edges that hem in the other parameters can make the integrand much
// narrower than the Gaussian.
func (l *line) firstWidth(p *peak, from, end, width float64) float64 {
	for width = min(width, math.Abs(end-from)); width > 1e-9; width /= 5 {
		if l.fit(l.guess(from+math.Copysign(width/50, end-from)), l.rest, p.chi2+1).chi2 < p.chi2+1 {
			break
		}
	}
	return width
}

// guess is where the inner peak at t should be: on the line through the two nearest so far.
func (l *line) guess(t float64) Vector {
	track := l.tracks[l.along]
	distance := func(i int) float64 { return math.Abs(track[i][l.along] - t) }
	near, next := 0, 1
	if distance(1) < distance(0) {
		near, next = 1, 0
	}
	for i := 2; i < len(track); i++ {
		if d := distance(i); d < distance(near) {
			near, next = i, near
		} else if d < distance(next) {
			next = i
		}
	}
	u := track[near]
	if gap := track[next][l.along] - u[l.along]; gap != 0 {
		share := (t - u[l.along]) / gap
		for i := range u {
			u[i] += share * (track[next][i] - u[i])
		}
	}
	u[l.along] = t
	return u
}

// at is the inner integral at t.
func (l *line) at(t float64) moments {
	u := l.guess(t)
	m := l.over(&u, l.rest, l.allowed)
	if l.rest != 0 {
		l.tracks[l.along] = append(l.tracks[l.along], u)
	}
	return m
}

// The Gauss–Patterson rules of 3, 7 and 15 points on [−1, 1], from the centre
// outwards. Each uses every second node of the next.
var (
	pattersonNodes = [8]float64{0, 0.2233866864289669, 0.4342437493468026, 0.6211029467372264,
		0.7745966692414834, 0.8884592328722570, 0.9604912687080203, 0.9938319632127550}
	pattersonWeights = [3][8]float64{
		{0: 8. / 9, 4: 5. / 9},
		{0: 0.4509165386584741, 2: 0.4013974147759622, 4: 0.2684880898683334, 6: 0.1046562260264673},
		{0.2255104997982067, 0.2191568584015875, 0.2006285293769890, 0.1715119091363914,
			0.1344152552437842, 0.09292719531512454, 0.05160328299707974, 0.01700171962994026},
	}
)

// panel adds the integral between from and to, halving it until two rules
// agree. It returns the integrand at the node nearest to.
func (l *line) panel(total *moments, from, to, allowed float64, depth int) float64 {
	const maxDepth = 12
	mid, half := (from+to)/2, (to-from)/2
	var values [15]moments
	sum := func(rule int) (m moments) {
		for i := range values {
			if w := pattersonWeights[rule][max(i-7, 7-i)]; w != 0 {
				m.add(w*math.Abs(half), &values[i])
			}
		}
		return m
	}
	for rule := 1; rule <= 2; rule++ {
		last := 0
		for i := 2 - rule; i < len(values); i += 2 {
			values[i] = l.at(mid + half*math.Copysign(1, float64(i-7))*pattersonNodes[max(i-7, 7-i)])
			last = i
		}
		fine, coarse := sum(rule), sum(rule-1)
		// Halving cannot cure a difference that comes from the inner integrals.
		gap := math.Abs(fine.mass - coarse.mass)
		if !(gap > allowed) || rule == 2 && (gap < fine.err/2 || gap < 1e-6*fine.mass || depth == maxDepth) {
			fine.err += gap
			total.add(1, &fine)
			return values[last].mass
		}
	}
	l.panel(total, from, mid, allowed*0.6, depth+1)
	return l.panel(total, mid, to, allowed*0.6, depth+1)
}
