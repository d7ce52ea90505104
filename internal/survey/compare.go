package survey

import (
	"context"
	"fmt"
	"math"
	"strconv"
	"strings"

	"weft/internal/config"
	"weft/internal/evidence"
)

// The ways to compute ln B.
const (
	Quadrature   = "quadrature"
	Nested       = "nested"
	SavageDickey = "savage-dickey"
)

// Method is a way to compute ln B, with its settings.
type Method struct {
	Name      string
	Tolerance float64 // of quadrature
	Sampler   evidence.Sampler

	noiseFree bool // the data are a forecast's
}

// integrate returns the evidences of ΛCDM and of the evolving model, by
// quadrature or nested sampling.
func (m Method) integrate(ctx context.Context, evolving *evidence.Model) (z [2]evidence.Estimate, err error) {
	for i, model := range [2]*evidence.Model{constant(evolving), evolving} {
		if m.Name == Nested {
			sampler := m.Sampler
			sampler.Seed[1] = 2*sampler.Seed[1] + uint64(i)
			z[i], err = sampler.Run(ctx, model)
		} else if err = ctx.Err(); err == nil {
			tolerance := m.Tolerance
			if m.noiseFree {
				// Without noise, such a ln Z means that ΛCDM is hopeless: three digits of ln B will do.
				tolerance = min(0.5, tolerance*max(1, (-z[0].LnZ-20)/10))
			}
			z[i], err = evidence.Quadrature(model, tolerance)
		}
		if err != nil {
			return z, err
		}
	}
	return z, nil
}

// Factor is a Bayes factor. Positive values favour ΛCDM.
type Factor struct{ LnB, Error float64 }

func (m Method) ratio(z *[2]evidence.Estimate) Factor {
	if m.Name == Nested {
		return Factor{z[0].LnZ - z[1].LnZ, math.Hypot(z[0].Error, z[1].Error)}
	}
	return Factor{z[0].LnZ - z[1].LnZ, z[0].Error + z[1].Error}
}

// lateSpace is the parameters for measured BAO alone: h r_d is between 80 and 120 Mpc.
func lateSpace() *space { return new(physicalSpace(new(config.Defaults[config.Fiducial]())).late(100)) }

// ParsePrior reads "paper", "desi", or ranges such as "w0=-3:1,wa=-3:2,w0+wa<0".
func ParsePrior(text string) (Prior, error) {
	paper := config.Defaults[config.Bayes]()
	p := Prior{W0: paper.W0, WA: paper.WA}
	spec := strings.ToLower(strings.ReplaceAll(text, " ", ""))
	switch spec {
	case "paper":
		return p, nil
	case "desi":
		spec = "w0=-3:1,wa=-3:2,w0+wa<0"
	}
	ranges := map[string]*[2]float64{"w0": &p.W0, "wa": &p.WA}
	for part := range strings.SplitSeq(spec, ",") {
		if part == "w0+wa<0" {
			p.NegativeSum = true
			continue
		}
		name, limits, _ := strings.Cut(part, "=")
		from, to, _ := strings.Cut(limits, ":")
		lo, errLo := strconv.ParseFloat(from, 64)
		hi, errHi := strconv.ParseFloat(to, 64)
		if ranges[name] == nil || errLo != nil || errHi != nil {
			return p, fmt.Errorf("the prior %q is not paper, desi, or ranges such as w0=-3:1,wa=-3:2,w0+wa<0", text)
		}
		if !(-10 <= lo && lo < hi && hi <= 10) {
			return p, fmt.Errorf("the prior on %s must run upwards, between -10 and 10", name)
		}
		*ranges[name] = [2]float64{lo, hi}
		delete(ranges, name)
	}
	if p.W0[0] > -1 || p.W0[1] < -1 || p.WA[0] > 0 || p.WA[1] < 0 {
		return p, fmt.Errorf("the prior %s must include ΛCDM: w0 = -1, wa = 0", p)
	}
	return p, nil
}

func (p Prior) String() string {
	text := fmt.Sprintf("w0 in [%g, %g], wa in [%g, %g]", p.W0[0], p.W0[1], p.WA[0], p.WA[1])
	if p.NegativeSum {
		text += ", w0 + wa < 0"
	}
	return text
}

// Comparison is the verdict of measured data on ΛCDM against evolving dark energy.
type Comparison struct {
	LnB     float64  `json:"ln_b"`
	Error   *float64 `json:"ln_b_error"` // nil for Savage–Dickey
	Verdict string   `json:"verdict"`
	Method  string   `json:"method"`
	Prior   Prior    `json:"prior"`
	CMB     bool     `json:"cmb"`
	Models  struct {
		LCDM Fit `json:"lcdm"`
		W0WA Fit `json:"w0wa"`
	} `json:"models"`
}

// Fit is one model's evidence and posterior. Savage–Dickey gives no evidence,
// and only the Gaussian in w0 and wa.
type Fit struct {
	LnZ        *float64   `json:"ln_z"`
	Error      *float64   `json:"error"`
	Calls      int        `json:"likelihood_calls"`
	Parameters []Marginal `json:"parameters"`
	CutBy      []string   `json:"cut_by"` // the edges of the prior that cut the posterior

	Samples []evidence.Vector `json:"-"`
}

// Marginal is a parameter's prior and posterior.
type Marginal struct {
	evidence.Parameter
	Mean  float64 `json:"mean"`
	Sigma float64 `json:"sigma"`
}

func newFit(m *evidence.Model, e *evidence.Estimate) Fit {
	f := Fit{Calls: e.Calls, CutBy: append([]string{}, m.Edges(e)...), Samples: e.Samples}
	for i, p := range m.Parameters {
		f.Parameters = append(f.Parameters, Marginal{p, e.Mean[i], e.Sigma[i]})
	}
	return f
}

// Compare weighs the two flat models on BAO data, and with cmb on Planck's distance priors too.
func Compare(ctx context.Context, data Data, cmb bool, prior Prior, method Method) (*Comparison, error) {
	s := lateSpace()
	if cmb {
		fiducial := config.Defaults[config.Fiducial]()
		planck, err := PlanckData(config.Defaults[config.Planck]())
		if err != nil {
			return nil, err
		}
		*s, data = physicalSpace(&fiducial), append(planck, data...)
	}
	model := s.evolving(data, prior, s.fiducial)
	c := &Comparison{Method: method.Name, Prior: prior, CMB: cmb}
	if method.Name == SavageDickey {
		centre, precision, err := evidence.Gaussian(model)
		if err != nil {
			return nil, fmt.Errorf("%w: %d distances do not measure both w0 and wa; quadrature needs no such matrix", err, len(data))
		}
		c.LnB = precision.SavageDickey(-1-centre[atW0], -centre[atWA], prior.Area())
		v := precision.Covariance()
		c.Models.LCDM = Fit{Parameters: []Marginal{}, CutBy: []string{}}
		c.Models.W0WA = newFit(&evidence.Model{Parameters: prior.parameters(), NegativeSum: prior.NegativeSum},
			&evidence.Estimate{Mean: centre, Sigma: evidence.Vector{math.Sqrt(v[0][0]), math.Sqrt(v[1][1])}, Cross: v[0][1]})
	} else {
		z, err := method.integrate(ctx, model)
		if err != nil {
			return nil, err
		}
		b := method.ratio(&z)
		c.LnB, c.Error = b.LnB, &b.Error
		c.Models.LCDM, c.Models.W0WA = newFit(constant(model), &z[0]), newFit(model, &z[1])
		for i, f := range [2]*Fit{&c.Models.LCDM, &c.Models.W0WA} {
			f.LnZ, f.Error = &z[i].LnZ, &z[i].Error
		}
	}
	c.Verdict = Verdict(c.LnB)
	return c, nil
}
