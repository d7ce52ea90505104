package input

import (
	"math"
	"strconv"
	"strings"

	"weft/internal/table"
)

// NoLabel is the label of a row that lacks one.
const NoLabel = -1

// MaxLabels is the most distinct labels that a catalogue may have.
const MaxLabels = 100

// Labeller gives the rows of a catalogue the property that web types are to predict.
type Labeller interface {
	// Of returns the current row's index in Names, or NoLabel.
	Of() (int, error)
	// Names lists the labels met so far.
	Names() []string
	// Source says where the labels come from.
	Source() string
}

const (
	isRedName = "is_red"
	blue, red = 0, 1
)

// ColourCut is the Source of colours that are worked out from magnitudes.
const ColourCut = "the cut in g−r and Mr"

// findColours returns the catalogue's own colours, else those of the cut, else nil.
func (c *Catalogue) findColours() (Labeller, error) {
	var col [6]int
	for i, names := range [][]string{{isRedName}, {"grModelColor", "g-r"}, {"g", "modelMag_g"}, {"r", "modelMag_r"}, {"Mr", "absMag_r", "rAbsMag"}, {"color", "colour"}} {
		var err error
		if col[i], err = c.Column(names...); err != nil {
			return nil, err
		}
		if col[0] >= 0 {
			return colourColumn{c, col[0]}, nil
		}
	}
	cut := colourCut{c, col[1], col[2], col[3], col[4]}
	if cut.absolute >= 0 && (cut.colour >= 0 || cut.g >= 0 && cut.r >= 0) {
		return cut, nil
	}
	if words := col[5]; words >= 0 && colourWord(c.Text(words)) != NoLabel {
		return colourColumn{c, words}, nil
	}
	return nil, nil
}

// colourColumn reads colours that the catalogue states.
type colourColumn struct {
	*Catalogue
	col int
}

func (colourColumn) Names() []string  { return []string{blue: "blue", red: "red"} }
func (c colourColumn) Source() string { return c.Catalogue.Names[c.col] }

func (c colourColumn) Of() (int, error) {
	text := c.Text(c.col)
	if text == "0" || text == "1" {
		return int(text[0] - '0'), nil
	}
	if colour := colourWord(text); colour != NoLabel || table.IsMissing(text) {
		return colour, nil
	}
	if v, ok := table.ParseFloat(text); ok && (v == blue || v == red) {
		return int(v), nil
	}
	return 0, c.rows.Errorf("column %s is %.40q, not a colour: 1 or red, 0 or blue", c.Source(), text)
}

// colourWord also knows the paper's numerals.
func colourWord(text string) int {
	switch strings.ToLower(text) {
	case "red", "ii", "true", "t", "yes", "y":
		return red
	case "blue", "i", "false", "f", "no", "n":
		return blue
	}
	return NoLabel
}

// colourCut calls a galaxy red if g − r ≥ −0.788 − 0.078 M_r (Li et al. 2006). Each field is a
// column, or −1; g and r serve only if there is no colour.
type colourCut struct {
	*Catalogue
	colour, g, r, absolute int
}

func (colourCut) Names() []string { return colourColumn{}.Names() }
func (colourCut) Source() string  { return ColourCut }

func (c colourCut) Of() (int, error) {
	var err error
	magnitude := func(col int) float64 {
		v, failure := c.rows.Optional(col)
		if failure != nil {
			err = failure
		}
		if math.Abs(v) >= -nullBelow {
			return math.NaN()
		}
		return v
	}
	var colour float64
	if c.colour >= 0 {
		colour = magnitude(c.colour)
	} else {
		colour = magnitude(c.g) - magnitude(c.r)
	}
	switch absolute := magnitude(c.absolute); {
	case err != nil || math.IsNaN(colour+absolute):
		return NoLabel, err
	case absolute > 10: // fainter than any galaxy
		return 0, c.rows.Errorf("column %s is %g, which is no galaxy's absolute magnitude", c.Catalogue.Names[c.absolute], absolute)
	case colour >= -0.788-0.078*absolute:
		return red, nil
	}
	return blue, nil
}

// columnLabels takes any column's values as labels. Letter case does not count, nor does the way
// in which a number is written.
type columnLabels struct {
	catalogue *Catalogue
	col       int
	names     []string
	index     map[string]int // by each spelling met
}

func newColumnLabels(c *Catalogue, col int) *columnLabels {
	return &columnLabels{catalogue: c, col: col, index: map[string]int{}}
}

func (l *columnLabels) Names() []string { return l.names }
func (l *columnLabels) Source() string  { return l.catalogue.Names[l.col] }

func (l *columnLabels) Of() (int, error) {
	text := l.catalogue.Text(l.col)
	if label, ok := l.index[text]; ok {
		return label, nil
	}
	if table.IsMissing(text) {
		return NoLabel, nil
	}
	name := strings.Join(strings.Fields(text), " ")
	if v, ok := table.ParseFloat(text); ok {
		name = strconv.FormatFloat(v, 'g', -1, 64)
	}
	label := 0
	for label < len(l.names) && !strings.EqualFold(l.names[label], name) {
		label++
	}
	if label == MaxLabels {
		return 0, l.catalogue.rows.Errorf("column %s has more than %d different values: a label must be a category, so bin it first", l.Source(), MaxLabels)
	}
	if label == len(l.names) {
		l.names = append(l.names, name)
	}
	l.index[text] = label
	return label, nil
}
