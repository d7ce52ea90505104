package survey

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"gonum.org/v1/gonum/floats"

	"weft/internal/config"
	"weft/internal/evidence"
)

// maxSurveys is the most surveys in a scan.
const maxSurveys = 100_000

// Scanner numbers the surveys of a scan.
type Scanner struct {
	Axes      []Axis
	Size      int
	model     *Model
	variables []variable
}

// Scanner checks the scan of the settings, which must hold a survey that can be carried out.
func (m *Model) Scanner() (*Scanner, error) {
	if len(m.settings.Scan) == 0 {
		return nil, errors.New(`nothing to scan: add a [[scan]] table, such as variable = "low.z_max", values = [0.8, 1.2, 1.6]`)
	}
	s := &Scanner{model: m, Size: 1}
	for i, axis := range m.settings.Scan {
		if err := s.addAxis(axis); err != nil {
			return nil, fmt.Errorf("scan[%d]: %w", i+1, err)
		}
	}
	for bin, name := range MegaBins {
		unused := m.megaBins[bin].settings.Share == 0 && !s.scans("low.share") && !s.scans("high.share")
		if unused && slices.ContainsFunc(s.Axes, func(a Axis) bool { return strings.HasPrefix(a.Name, name+".") }) {
			return nil, fmt.Errorf("the scan varies the %[1]s mega-bin, but %[1]s.share is 0", name)
		}
		if s.scans(name+".area") && s.scans(name+".exposure") {
			return nil, fmt.Errorf("scan %[1]s.area or %[1]s.exposure, not both: the time decides the other", name)
		}
	}
	if s.scans("low.share") && s.scans("high.share") {
		return nil, errors.New("scan low.share or high.share, not both: the other gets the rest of the time")
	}
	var first error
	for i := range s.Size {
		o, _, err := s.observe(i)
		if err == nil {
			err = o.Check()
		}
		if err == nil {
			return s, nil
		}
		if i == 0 {
			first = err
		}
	}
	return nil, fmt.Errorf("no survey of the scan has figures; the first: %w", first)
}

func (s *Scanner) scans(name string) bool {
	return slices.ContainsFunc(s.Axes, func(a Axis) bool { return a.Name == name })
}

func (s *Scanner) addAxis(axis config.ScanAxis) error {
	v, err := findVariable(axis.Variable)
	if err != nil {
		return err
	}
	values := axis.Values
	switch {
	case s.scans(v.name):
		return fmt.Errorf("%s is scanned twice", v.name)
	case len(values) == 0 && axis.From != nil && axis.To != nil && axis.Steps != nil:
		values = floats.Span(make([]float64, *axis.Steps), *axis.From, *axis.To)
		for i, x := range values { // so that 0.6 is not written 0.6000000000000001
			values[i], _ = strconv.ParseFloat(strconv.FormatFloat(x, 'g', 12, 64), 64)
		}
	case len(values) == 0 || axis.From != nil || axis.To != nil || axis.Steps != nil:
		return errors.New("give either values, or from, to and steps")
	}
	for _, x := range values {
		if x < v.lo || x > v.hi || v.whole && x != math.Round(x) {
			return fmt.Errorf("%s cannot be %g", v.name, x)
		}
	}
	if len(slices.Compact(slices.Sorted(slices.Values(values)))) < len(values) {
		return fmt.Errorf("a value of %s is given twice", v.name)
	}
	if s.Size *= len(values); s.Size > maxSurveys {
		return fmt.Errorf("the scan has more than %d surveys", maxSurveys)
	}
	s.Axes, s.variables = append(s.Axes, Axis{v.name, v.unit, values}), append(s.variables, v)
	return nil
}

func (s *Scanner) values(survey int) []float64 {
	values := make([]float64, len(s.Axes))
	for i, axis := range slices.Backward(s.Axes) {
		values[i] = axis.Values[survey%len(axis.Values)]
		survey /= len(axis.Values)
	}
	return values
}

// Name identifies a survey by its values, whatever else the scan holds.
func (s *Scanner) Name(survey int) string {
	words := []string{"survey"}
	for i, value := range s.values(survey) {
		words = append(words, fmt.Sprintf("%s=%v", s.Axes[i].Name, value))
	}
	return strings.Join(words, " ")
}

func (s *Scanner) observe(survey int) (*Outlook, []float64, error) {
	d, values := s.model.Design(), s.values(survey)
	for i, value := range values {
		s.variables[i].set(&d, value)
	}
	o, err := s.model.Observe(d)
	return o, values, err
}

// Row scores one survey. One that is impossible, or whose Fisher matrix is
// singular, is a row that says so and not an error.
func (s *Scanner) Row(ctx context.Context, survey, threads int, alive func()) (ScanRow, error) {
	o, values, err := s.observe(survey)
	row := ScanRow{Values: values}
	if err == nil {
		row.Plan = &o.Plan
		row.Figures, err = o.Figures(ctx, s.model.Methods(), threads, alive)
	}
	if errors.Is(err, ErrImpossible) || errors.Is(err, evidence.ErrSingular) {
		return ScanRow{Values: values, Problem: err.Error()}, nil
	}
	return row, err
}

// Summary describes the scan from all its rows.
func (s *Scanner) Summary(ctx context.Context, rows []ScanRow, threads int) (summary *Summary, err error) {
	summary = s.model.Summary("scan")
	summary.Scan = &Scan{Axes: s.Axes, Rows: rows}
	summary.Earlier, err = s.model.earlierFigures(ctx, s.model.Methods(), threads)
	return summary, err
}
