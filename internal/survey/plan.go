package survey

import (
	"errors"
	"fmt"
	"math"
	"strings"

	"weft/internal/config"
)

// Plan is how a survey spends its time.
type Plan struct {
	Time float64  `json:"time"` // hours
	Low  Strategy `json:"low"`
	High Strategy `json:"high"`
}

// Strategy is how a mega-bin is observed. With no share of the time, it is not.
type Strategy struct {
	Share    float64 `json:"share"`
	Area     float64 `json:"area"`     // deg²
	Exposure float64 `json:"exposure"` // minutes at each pointing
	ZMin     float64 `json:"z_min"`
	ZMax     float64 `json:"z_max"`
	Repeats  float64 `json:"repeats"` // a whole number
}

// MegaBins names the two mega-bins.
var MegaBins = [2]string{"low", "high"}

// Strategies returns those of the two mega-bins.
func (p *Plan) Strategies() [2]*Strategy { return [2]*Strategy{&p.Low, &p.High} }

// Design is a plan for an instrument. In each strategy, one of Area and
// Exposure is zero, and follows from the time.
type Design struct {
	Plan
	instrument config.Instrument
	fibres     float64
}

// Design returns the survey of the settings.
func (m *Model) Design() Design {
	s := m.settings
	d := Design{Plan: Plan{Time: s.Time}, instrument: s.Instrument, fibres: float64(s.Instrument.Fibres)}
	for i, to := range d.Strategies() {
		b := m.megaBins[i].settings
		*to = Strategy{Share: b.Share, ZMin: b.ZMin, ZMax: b.ZMax, Repeats: float64(b.Repeats)}
		switch {
		case b.Area != nil:
			to.Area = *b.Area
		case b.Exposure != nil:
			to.Exposure = *b.Exposure
		default:
			to.Exposure = m.shortestExposure(i)
		}
	}
	return d
}

func (m *Model) shortestExposure(bin int) float64 {
	return max(m.settings.Instrument.MinExposure, m.megaBins[bin].galaxies.shortestExposure())
}

// fieldArea is the area of one pointing, in deg².
func (d *Design) fieldArea() float64 { return math.Pi / 4 * d.instrument.Field * d.instrument.Field }

// ErrImpossible marks the error of a survey that cannot be carried out.
var ErrImpossible = errors.New("impossible survey")

func impossible(format string, values ...any) error {
	return fmt.Errorf("%w: "+format, append([]any{ErrImpossible}, values...)...)
}

// slack forgives the rounding of a value that was computed to lie on a limit.
const slack = 1e-9

// schedule completes a design's plan, or says why it cannot be carried out.
func (m *Model) schedule(d *Design) (Plan, error) {
	p := d.Plan
	if sum := p.Low.Share + p.High.Share; sum > 1+slack || sum <= 0 {
		return p, impossible("low.share and high.share add up to %.4g, but the sum must be above 0 and at most 1", sum)
	}
	for i, s := range p.Strategies() {
		if s.Share == 0 {
			*s = Strategy{}
			continue
		}
		name, in := MegaBins[i], &d.instrument
		// Each pointing takes its exposure and the overhead.
		budget := s.Share * p.Time * 60 * d.fieldArea() / s.Repeats // deg² minutes
		if s.Area == 0 {
			s.Area = budget / (s.Exposure + in.Overhead)
		} else {
			s.Exposure = budget/s.Area - in.Overhead
		}
		shortest, reach := m.shortestExposure(i), m.megaBins[i].galaxies.redshifts()
		switch {
		case s.ZMin >= s.ZMax:
			return p, impossible("%[1]s.z_min (%[2]g) must be below %[1]s.z_max (%[3]g)", name, s.ZMin, s.ZMax)
		case s.ZMin < reach[0]-slack || s.ZMax > reach[1]+slack:
			return p, impossible("the %s mega-bin runs from z = %g to %g, but its galaxies cover only %.4g to %.4g", name, s.ZMin, s.ZMax, reach[0], reach[1])
		case s.Repeats > float64(in.MaxRepeats):
			return p, impossible("%s.repeats (%g) is above instrument.max_repeats (%d)", name, s.Repeats, in.MaxRepeats)
		case s.Exposure < shortest*(1-slack):
			return p, impossible("the %s mega-bin's exposure is %.4g min, below the shortest of %g min; its %.0f deg² need time = %.0f hours",
				name, max(0, s.Exposure), shortest, s.Area, math.Ceil(p.Time*s.Area*(shortest+in.Overhead)/budget))
		case s.Exposure > in.MaxExposure*(1+slack):
			return p, impossible("the %s mega-bin's exposure is %.4g min, above instrument.max_exposure (%g)", name, s.Exposure, in.MaxExposure)
		case s.Area > in.MaxArea*(1+slack):
			return p, impossible("the %s mega-bin covers %.0f deg², above instrument.max_area (%g)", name, s.Area, in.MaxArea)
		case s.Area < d.fieldArea()*(1-slack):
			return p, impossible("the %s mega-bin covers %.3g deg², less than one field", name, s.Area)
		}
	}
	return p, nil
}

// variable is something in a design that a scan or a search can move.
type variable struct {
	name, unit string
	lo, hi     float64 // what any survey needs; schedule knows the rest
	whole      bool
	field      func(*Design) *float64
	then       func(*Design) // keeps the design consistent; may be nil
}

func (v *variable) set(d *Design, value float64) {
	*v.field(d) = value
	if v.then != nil {
		v.then(d)
	}
}

// The variables of a mega-bin, in the order of binVariables.
const (
	shareVariable = iota
	areaVariable
	exposureVariable
	zMinVariable
	zMaxVariable
	repeatsVariable
)

const tiny, huge = 1e-6, 1e9

func binVariables(bin int) []variable {
	of := func(d *Design) *Strategy { return d.Strategies()[bin] }
	name := MegaBins[bin] + "."
	return []variable{
		{name + "share", "", 0, 1, false, func(d *Design) *float64 { return &of(d).Share },
			func(d *Design) { d.Strategies()[1-bin].Share = 1 - of(d).Share }},
		{name + "area", "deg²", tiny, huge, false, func(d *Design) *float64 { return &of(d).Area },
			func(d *Design) { of(d).Exposure = 0 }},
		{name + "exposure", "min", tiny, huge, false, func(d *Design) *float64 { return &of(d).Exposure },
			func(d *Design) { of(d).Area = 0 }},
		{name + "z_min", "", 0, 10, false, func(d *Design) *float64 { return &of(d).ZMin }, nil},
		{name + "z_max", "", 0, 10, false, func(d *Design) *float64 { return &of(d).ZMax }, nil},
		{name + "repeats", "", 1, huge, true, func(d *Design) *float64 { return &of(d).Repeats }, nil},
	}
}

func findVariable(name string) (variable, error) {
	all := append(binVariables(0), binVariables(1)...)
	all = append(all, []variable{
		{"time", "h", tiny, huge, false, func(d *Design) *float64 { return &d.Time }, nil},
		{"instrument.mirror", "m", tiny, 100, false, func(d *Design) *float64 { return &d.instrument.Mirror }, nil},
		{"instrument.fibres", "", 1, huge, true, func(d *Design) *float64 { return &d.fibres }, nil},
		{"instrument.fibre_diameter", "arcsec", tiny, 100, false, func(d *Design) *float64 { return &d.instrument.FibreDiameter }, nil},
		{"instrument.field", "deg", tiny, 30, false, func(d *Design) *float64 { return &d.instrument.Field }, nil},
		{"instrument.throughput", "", tiny, 100, false, func(d *Design) *float64 { return &d.instrument.Throughput }, nil},
		{"instrument.overhead", "min", 0, huge, false, func(d *Design) *float64 { return &d.instrument.Overhead }, nil},
	}...)
	var names []string
	for _, v := range all {
		if strings.EqualFold(v.name, name) {
			return v, nil
		}
		names = append(names, v.name)
	}
	return variable{}, fmt.Errorf("no variable %q to scan; there are %s", name, strings.Join(names, ", "))
}
