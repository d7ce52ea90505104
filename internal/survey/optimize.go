package survey

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/stat"
)

// The figures that a search can maximise.
const (
	figureDETF = "detf"
	figureLnB  = "ln-b"
	figureArea = "area"
)

var errTooWeak = errors.New("the errors on w0 and wa are wider than their prior, so the area figure has no meaning")

// search is the space of surveys that the optimiser explores.
//
// It moves each mega-bin's exposure in place of its area. The two determine each
// other, and the best survey tends to lie on the shortest exposure: a face of
// the box in exposure, but a curved ridge in area.
type search struct {
	model  *Model
	figure string
	base   Design
	knobs  []knob
}

// knob is a variable, and the range that the search gives it.
type knob struct {
	variable
	from, to    float64
	logarithmic bool
}

func (m *Model) newSearch() *search {
	settings, in := &m.settings.Optimize, &m.settings.Instrument
	s := &search{model: m, figure: settings.Figure, base: m.Design()}
	for bin, name := range MegaBins {
		v, z := binVariables(bin), m.megaBins[bin].galaxies.redshifts()
		switch settings.Vary {
		case name:
			v[shareVariable].set(&s.base, 1)
		case "all":
			if bin == 0 {
				s.knobs = append(s.knobs, knob{variable: v[shareVariable], to: 1})
			}
		default:
			continue
		}
		s.knobs = append(s.knobs,
			knob{v[exposureVariable], m.shortestExposure(bin), in.MaxExposure, true},
			knob{v[zMinVariable], z[0], z[1], false},
			knob{v[zMaxVariable], z[0], z[1], false},
			knob{v[repeatsVariable], 1, float64(in.MaxRepeats), true})
	}
	return s
}

// at is the knob's value at a position between 0 and 1.
func (k *knob) at(position float64) float64 {
	value := k.from + position*(k.to-k.from)
	if k.logarithmic {
		value = k.from * math.Pow(k.to/k.from, position)
	}
	if k.whole {
		return math.Round(value)
	}
	return min(value, k.to)
}

func (s *search) design(position []float64) Design {
	d := s.base
	for i := range s.knobs {
		s.knobs[i].set(&d, s.knobs[i].at(position[i]))
	}
	return d
}

// fast is the figure from Fisher matrices alone.
func (s *search) fast(ctx context.Context, d Design) (float64, *Outlook, error) {
	m := s.model
	o, err := m.Observe(d)
	if err != nil {
		return 0, nil, err
	}
	p, err := o.precision(m.lcdm)
	if err != nil || s.figure == figureDETF {
		return p.Merit(), o, err
	}
	lnB := p.SavageDickey(0, 0, m.prior.Area())
	if s.figure == figureLnB {
		return lnB, o, nil
	}
	fraction, err := o.areaFraction(ctx, p, lnB, SavageDickey, 1, nil)
	if err == nil && fraction == 0 {
		err = errTooWeak
	}
	return 1 / (fraction * m.prior.Area()), o, err
}

// state is a point of a chain.
type state struct {
	position []float64
	figure   float64
	outlook  *Outlook
}

func (s *search) try(ctx context.Context, position []float64) (state, error) {
	figure, o, err := s.fast(ctx, s.design(position))
	return state{position, figure, o}, err
}

// energy is what a chain climbs: the logarithm of the figure, which ln B already is.
func (s *search) energy(at state) float64 {
	if s.figure == figureLnB {
		return at.figure
	}
	return math.Log(at.figure)
}

// start returns the best of some random surveys, and the spread of their energies.
func (s *search) start(ctx context.Context, rng *rand.Rand) (best state, spread float64, err error) {
	const wanted, patience = 20, 20_000
	var energies []float64
	for tries := 0; tries < patience && len(energies) < wanted && ctx.Err() == nil; tries++ {
		position := make([]float64, len(s.knobs))
		for i := range position {
			position[i] = max(0, min(1, 1.2*rng.Float64()-0.1))
		}
		var at state
		if at, err = s.try(ctx, position); err == nil {
			if energies = append(energies, s.energy(at)); best.outlook == nil || at.figure > best.figure {
				best = at
			}
		}
	}
	if len(energies) < 2 {
		return best, 0, cmp.Or(ctx.Err(), fmt.Errorf("the search found no survey to start from; one that it tried: %w", err))
	}
	return best, max(stat.StdDev(energies, nil), 1e-9), nil
}

// anneal runs one Metropolis chain, cooling it from the spread of random surveys
// to a ten-thousandth of that. It returns the best state, and the state at every step.
func (s *search) anneal(ctx context.Context, chain, steps int, advance func()) (state, []Step, error) {
	rng := rand.New(rand.NewPCG(s.model.settings.Seed, uint64(chain)))
	now, hottest, err := s.start(ctx, rng)
	if err != nil {
		return now, nil, err
	}
	best, history := now, make([]Step, steps)
	for i := range history {
		if err := ctx.Err(); err != nil {
			return best, nil, err
		}
		if i == steps*3/4 {
			now = best // spend the cold end polishing the best peak
		}
		temperature := hottest * math.Pow(1e-4, float64(i)/float64(steps))
		next, err := s.try(ctx, propose(rng, now.position))
		if err == nil && s.energy(now)-s.energy(next) < temperature*rng.ExpFloat64() {
			now = next
		}
		if now.figure > best.figure {
			best = now
		}
		history[i] = Step{i + 1, now.figure, now.outlook.Plan}
		advance()
	}
	return best, history, nil
}

// propose moves a few knobs, by steps of any size from a three-hundredth of
// their range to all of it. A step past a limit stops on it, since that is
// where the best value often is.
func propose(rng *rand.Rand, position []float64) []float64 {
	next := slices.Clone(position)
	for range 1 + rng.IntN(3) {
		i := rng.IntN(len(next))
		next[i] = max(0, min(1, next[i]+math.Pow(300, -rng.Float64())*rng.NormFloat64()))
	}
	return next
}

// Optimize searches for the best survey. It also returns every step of every
// chain, and calls advance after each.
func (m *Model) Optimize(ctx context.Context, threads int, advance func()) (*Summary, [][]Step, error) {
	settings, s := &m.settings.Optimize, m.newSearch()
	peaks, chains := make([]state, settings.Chains), make([][]Step, settings.Chains)
	err := forEach(threads, settings.Chains, func(i int) (err error) {
		peaks[i], chains[i], err = s.anneal(ctx, i, (settings.Steps+i)/settings.Chains, advance)
		return err
	})
	if err != nil {
		return nil, nil, err
	}
	methods := Methods{Quadrature, SavageDickey}
	if s.figure == figureArea {
		methods.Area = Quadrature
	}
	optimum := &Optimum{Figure: s.figure, Vary: settings.Vary, Steps: settings.Steps}
	if optimum.Finalists, err = s.score(ctx, peaks, methods, threads); err != nil {
		return nil, nil, err
	}
	winner := &optimum.Finalists[0]
	best := peaks[slices.IndexFunc(peaks, func(p state) bool { return p.outlook.Plan == winner.Plan })]
	optimum.Ranges = s.ranges(ctx, best, threads)
	for _, chain := range chains {
		var thinned []Step
		for part := range slices.Chunk(chain, (len(chain)+499)/500) {
			thinned = append(thinned, part[len(part)-1])
		}
		optimum.Chains = append(optimum.Chains, thinned)
	}
	summary := m.Summary("optimize")
	summary.Method, summary.AreaMethod, summary.Optimum = methods.LnB, methods.Area, optimum
	summary.Figures = &winner.Figures
	return summary, chains, best.outlook.describe(ctx, summary, threads)
}

// score ranks the distinct peaks by their figure in its exact form.
func (s *search) score(ctx context.Context, peaks []state, methods Methods, threads int) (finalists []Finalist, err error) {
	for _, peak := range peaks {
		if slices.ContainsFunc(finalists, func(f Finalist) bool { return f.Plan == peak.outlook.Plan }) {
			continue
		}
		f, err := peak.outlook.Figures(ctx, methods, threads, func() {})
		if err != nil {
			return nil, err
		}
		score := f.DETF
		switch s.figure {
		case figureLnB:
			score = f.LnB
		case figureArea:
			if f.InverseArea == nil {
				return nil, errTooWeak
			}
			score = *f.InverseArea
		}
		finalists = append(finalists, Finalist{peak.outlook.Plan, peak.figure, score, *f})
	}
	slices.SortStableFunc(finalists, func(a, b Finalist) int { return cmp.Compare(b.Score, a.Score) })
	return finalists, nil
}

// ranges moves each variable of the best survey alone, as far as the fast figure
// stays within 10%. Exposure and area move together; the others hold the exposure.
func (s *search) ranges(ctx context.Context, best state, threads int) []Range {
	floor := best.figure - 0.1*math.Abs(best.figure)
	ends := make([][2]state, len(s.knobs))
	_ = forEach(threads, 2*len(s.knobs), func(i int) error { // reach cannot fail
		ends[i/2][i%2] = s.reach(ctx, best, i/2, float64(i%2), floor)
		return nil
	})
	var ranges []Range
	add := func(v *variable, ends [2]state) {
		value := func(at state) float64 { return *v.field(&Design{Plan: at.outlook.Plan}) }
		if a, b := value(ends[0]), value(ends[1]); max(a, b) > 0 || v.name == "low.share" { // else its mega-bin has no time
			ranges = append(ranges, Range{v.name, v.unit, value(best), min(a, b), max(a, b)})
		}
	}
	for i := range s.knobs {
		add(&s.knobs[i].variable, ends[i])
		for bin := range MegaBins {
			if v := binVariables(bin); s.knobs[i].name == v[exposureVariable].name {
				add(&v[areaVariable], ends[i])
			}
		}
	}
	return ranges
}

// reach walks one knob towards an end of its range, and returns the last state
// before the figure falls below floor or the survey becomes impossible.
func (s *search) reach(ctx context.Context, from state, knob int, end, floor float64) state {
	const strides, halvings = 25, 12
	good := func(to float64) bool {
		position := slices.Clone(from.position)
		position[knob] = to
		next, err := s.try(ctx, position)
		if err != nil || next.figure < floor {
			return false
		}
		from = next
		return true
	}
	start := from.position[knob]
	for i := strides - 1; i >= 0; i-- {
		if bad := end + (start-end)*float64(i)/strides; !good(bad) {
			for range halvings {
				if middle := (from.position[knob] + bad) / 2; !good(middle) {
					bad = middle
				}
			}
			break
		}
	}
	return from
}
