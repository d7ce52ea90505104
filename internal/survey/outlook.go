package survey

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"

	"weft/internal/evidence"
)

// Outlook is a survey that can be carried out, together with the earlier data.
type Outlook struct {
	Plan    Plan
	model   *Model
	patches []patch
}

// Observe lays a design out. Its error wraps ErrImpossible.
func (m *Model) Observe(d Design) (*Outlook, error) {
	plan, err := m.schedule(&d)
	if err != nil {
		return nil, err
	}
	o := &Outlook{Plan: plan, model: m}
	for i, s := range plan.Strategies() {
		if s.Share == 0 {
			continue
		}
		p := m.newPatch(s.Area, s.ZMin, s.ZMax, m.megaBins[i].settings.BinWidth)
		p.name, p.held = MegaBins[i], m.settings.Bayes.Density == "fixed"
		p.reconstruction, p.redshiftError = d.instrument.Reconstruction, d.instrument.RedshiftError
		if err := m.megaBins[i].galaxies.observe(&p, &d, s); err != nil {
			return nil, err
		}
		o.patches = append(o.patches, p)
	}
	return o, nil
}

// Earlier is the outlook without any new survey.
func (m *Model) Earlier() *Outlook { return &Outlook{model: m} }

// Bins returns the survey's distance errors under ΛCDM.
func (o *Outlook) Bins() (bins []Bin) {
	o.model.measure(o.patches, o.model.lcdm, func(b *measurement) {
		bin := Bin{
			MegaBin: b.patch.name, ZMin: b.slice.lo.z, ZMax: b.slice.hi.z,
			Volume: b.volume / 1e9, Density: b.density, Bias: b.biasSum / b.density, NP: b.np[0],
		}
		bin.SigmaD, bin.SigmaH, bin.Correlation = b.errors()
		bins = append(bins, bin)
	})
	return bins
}

// precision is the inverse covariance of (w0, wa) under a truth, from the Fisher matrix.
func (o *Outlook) precision(t *truth) (evidence.Precision, error) {
	fisher, n := t.fisher, 2+len(o.model.space.parameters)
	o.model.measure(o.patches, t, func(b *measurement) { b.addTo(&fisher, n) })
	p, err := evidence.Marginalise(&fisher, n)
	if err != nil && t == o.model.lcdm {
		return p, fmt.Errorf("%w: the distances do not measure both w0 and wa; add redshift bins, Planck or an earlier survey", err)
	}
	if err != nil {
		// Where dark energy dominates early, the CMB pins w0 + wa so hard that the
		// other direction can drown in rounding. It then gets the prior's width.
		w0, wa := o.model.prior.W0, o.model.prior.WA
		p.XX += 1 / ((w0[1] - w0[0]) * (w0[1] - w0[0]))
		p.YY += 1 / ((wa[1] - wa[0]) * (wa[1] - wa[0]))
	}
	return p, nil
}

// Check reports a singular Fisher matrix under ΛCDM.
func (o *Outlook) Check() error {
	_, err := o.precision(o.model.lcdm)
	return err
}

// likelihood is that of noise-free data under a truth.
func (o *Outlook) likelihood(t *truth) *evidence.Model {
	m := o.model
	return m.space.evolving(m.space.centred(append(m.data(o.patches, t), t.earlier...), &t.x), m.prior, t.x)
}

// factor forecasts ln B under a truth.
func (o *Outlook) factor(ctx context.Context, t *truth, method Method) (Factor, error) {
	if method.Name == SavageDickey {
		p, err := o.precision(t)
		return Factor{LnB: p.SavageDickey(-1-t.x[atW0], -t.x[atWA], o.model.prior.Area())}, err
	}
	z, err := method.integrate(ctx, o.likelihood(t))
	return method.ratio(&z), err
}

// Point forecasts ln B with the truth at one point of the grid, counted with wa
// running fastest. Each point has its own random numbers.
func (o *Outlook) Point(ctx context.Context, point int, method string) (Factor, error) {
	return o.factor(ctx, o.model.grid[point](), o.model.method(method, uint64(1+point), 1))
}

// Methods names the methods for ln B(−1, 0) and for the area. An empty Area leaves the area out.
type Methods struct{ LnB, Area string }

// Methods returns those of the settings.
func (m *Model) Methods() Methods {
	b := &m.settings.Bayes
	return Methods{b.Method, cmp.Or(b.AreaMethod, b.Method)}
}

// Figures computes the figures of merit. It calls alive after each costly step.
func (o *Outlook) Figures(ctx context.Context, methods Methods, threads int, alive func()) (*Figures, error) {
	m := o.model
	p, err := o.precision(m.lcdm)
	if err != nil {
		return nil, err
	}
	b, err := o.factor(ctx, m.lcdm, m.method(methods.LnB, 0, threads))
	if err != nil {
		return nil, err
	}
	c := p.Covariance()
	f := &Figures{
		SigmaW0: math.Sqrt(c[0][0]), SigmaWA: math.Sqrt(c[1][1]), Covariance: c, DETF: p.Merit(),
		LnB: b.LnB, LnBError: b.Error, LnBGaussian: p.SavageDickey(0, 0, m.prior.Area()), Verdict: Verdict(b.LnB),
	}
	if methods.Area == "" {
		return f, nil
	}
	if methods.Area != methods.LnB {
		if b, err = o.factor(ctx, m.lcdm, m.method(methods.Area, 0, threads)); err != nil {
			return nil, err
		}
	}
	fraction, err := o.areaFraction(ctx, p, b.LnB, methods.Area, threads, alive)
	m.setArea(f, fraction)
	return f, err
}

func (m *Model) setArea(f *Figures, fraction float64) {
	if fraction > 0 {
		f.AreaFraction, f.InverseArea = &fraction, new(1/(fraction*m.prior.Area()))
	}
}

// Forecast describes the survey of the settings.
func (m *Model) Forecast(ctx context.Context, threads int) (*Summary, error) {
	o, err := m.Observe(m.Design())
	if err != nil {
		return nil, err
	}
	s := m.Summary("forecast")
	if s.Figures, err = o.Figures(ctx, m.Methods(), threads, func() {}); err != nil {
		return nil, err
	}
	return s, o.describe(ctx, s, threads)
}

// describe adds to a summary the survey's plan, bins and Gaussian map, and the
// figures without it.
func (o *Outlook) describe(ctx context.Context, s *Summary, threads int) error {
	points, err := o.gaussianPoints(ctx, threads)
	if err != nil {
		return err
	}
	s.Plan, s.Bins, s.Map = &o.Plan, o.Bins(), o.model.newMap(SavageDickey, points)
	s.Earlier, err = o.model.earlierFigures(ctx, Methods{s.Method, s.AreaMethod}, threads)
	return err
}

// earlierFigures returns nil if the earlier data alone do not measure w0 and wa.
func (m *Model) earlierFigures(ctx context.Context, methods Methods, threads int) (*Figures, error) {
	f, err := m.Earlier().Figures(ctx, methods, threads, func() {})
	if errors.Is(err, evidence.ErrSingular) {
		err = nil
	}
	return f, err
}

// Bayes describes the survey from its ln B at every point of the grid.
func (o *Outlook) Bayes(ctx context.Context, points []Factor, threads int) (s *Summary, err error) {
	m := o.model
	s = m.Summary("bayes")
	s.Plan, s.Bins, s.AreaMethod, s.Map = &o.Plan, o.Bins(), s.Method, m.newMap(s.Method, points)
	if s.Figures, err = o.Figures(ctx, Methods{LnB: s.Method}, threads, func() {}); err != nil {
		return nil, err
	}
	if hasArea(s.Method, s.Figures.LnB) {
		m.setArea(s.Figures, s.surface().fraction(s.Threshold, func(int) {}))
	}
	return s, nil
}
