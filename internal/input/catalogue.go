package input

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"weft/internal/cosmo"
	"weft/internal/info"
	"weft/internal/sky"
	"weft/internal/table"
)

// rows steps through a text or FITS table.
type rows interface {
	Next() bool
	Err() error
	Optional(col int) (float64, error)
	Text(col int) string
	Errorf(format string, args ...any) error
	Close()
}

// The names that the columns of a catalogue go by, the most specific first.
var (
	raNames       = []string{"ra", "raJ2000", "raICRS", "raDeg", "rightAscension", "alphaJ2000", "targetRA"}
	decNames      = []string{"dec", "decJ2000", "deJ2000", "deICRS", "decDeg", "deDeg", "declination", "deltaJ2000", "targetDec", "de"}
	redshiftNames = []string{"redshift", "zSpec", "specZ", "zObs", "z"} // z is a magnitude beside any other
	classNames    = []string{"class", "specType"}
)

// Catalogue streams the rows of a galaxy catalogue.
type Catalogue struct {
	*table.Header
	Label Labeller // nil if the catalogue has no colours, and no other column was asked for

	rows      rows
	ahead     bool // the first row has been read, and Next has not yet offered it
	class     int
	position  [3]int
	cartesian bool
	degrees   [2]float64 // in a unit of ra and of dec
	distances *cosmo.Distances
}

// CatalogueOptions says how to read a catalogue.
type CatalogueOptions struct {
	Label   string   // the column of labels; "" for the colour, red or blue
	Columns []string // the names of all columns, in place of the file's own
	Types   []string // columns that the caller will look for
}

// OpenCatalogue opens a FITS or text table, and finds its labels.
func OpenCatalogue(path string, options CatalogueOptions) (*Catalogue, error) {
	c := &Catalogue{}
	fits, err := isFITS(path)
	if err != nil {
		return nil, err
	}
	if fits {
		r, err := openFITSRows(path)
		if err != nil {
			return nil, err
		}
		c.Header, c.rows = &r.Header, r
	} else {
		r, err := table.Open(path, slices.Concat(raNames, decNames, redshiftNames, options.Types, []string{"x", "y", isRedName, options.Label})...)
		if err != nil {
			return nil, err
		}
		c.Header, c.rows = &r.Header, r
	}
	if err := c.start(options); err != nil {
		c.Close()
		return nil, err
	}
	return c, nil
}

func (c *Catalogue) start(options CatalogueOptions) (err error) {
	if len(options.Columns) > 0 {
		if len(options.Columns) != c.Width {
			return fmt.Errorf("%s has %d columns, but %d names are given", c.Path, c.Width, len(options.Columns))
		}
		c.Names = options.Columns
	}
	if c.Names == nil {
		return fmt.Errorf("%s: no line above the rows has a name for each of the %d columns: add one, or use --columns", c.Path, c.Width)
	}
	if c.ahead = c.rows.Next(); !c.ahead {
		return c.rows.Err()
	}
	if c.class, err = c.Column(classNames...); err != nil {
		return err
	}
	if options.Label == "" {
		c.Label, err = c.findColours()
		return err
	}
	col, err := c.Require(options.Label)
	if err != nil {
		return err
	}
	if col == c.class {
		c.class = -1 // the classes are what is to be predicted, so all of them stay
	}
	c.Label = newColumnLabels(c, col)
	return nil
}

// Close releases the file.
func (c *Catalogue) Close() { c.rows.Close() }

// Next moves to the next row.
func (c *Catalogue) Next() bool {
	if c.ahead {
		c.ahead = false
		return true
	}
	return c.rows.Next()
}

// Err returns the error that stopped Next, or nil at the end.
func (c *Catalogue) Err() error { return c.rows.Err() }

// Text returns a field of the current row.
func (c *Catalogue) Text(col int) string { return c.rows.Text(col) }

// IsGalaxy is false for a row that the catalogue classes as a star or a quasar.
func (c *Catalogue) IsGalaxy() bool {
	if c.class < 0 {
		return true
	}
	class := c.rows.Text(c.class)
	return !strings.EqualFold(class, "star") && !strings.EqualFold(class, "qso") && !strings.EqualFold(class, "quasar")
}

// FindPositions prepares Position. It takes ra, dec and redshift under the given cosmology, or in
// a catalogue without ra, x, y and z in Mpc/h.
func (c *Catalogue) FindPositions(model cosmo.Cosmology) error {
	ra, _ := c.Column(raNames...)
	x, _ := c.Column("x")
	c.cartesian, c.distances = ra < 0 && x >= 0, model.Distances()
	names := [3][]string{raNames, decNames, redshiftNames}
	if c.cartesian {
		names = [3][]string{{"x"}, {"y"}, {"z"}}
	}
	for i := range names {
		col, err := c.Require(names[i]...)
		if err != nil {
			return err
		}
		c.position[i] = col
		switch unit := c.Unit(col); {
		case c.cartesian && unit != "" && (lacksH(unit) || !strings.Contains(unit, "mpc")):
			return fmt.Errorf("%s: column %s is in %s: give positions in Mpc/h", c.Path, c.Names[col], unit)
		case c.cartesian || i == 2:
		case strings.HasPrefix(unit, "rad"):
			c.degrees[i] = 180 / math.Pi
		case unit == "h" || strings.HasPrefix(unit, "hr") || strings.HasPrefix(unit, "hour"):
			c.degrees[i] = 15
		default:
			c.degrees[i] = 1
		}
	}
	return nil
}

// PositionColumns names the columns that Position reads.
func (c *Catalogue) PositionColumns() string {
	return c.Names[c.position[0]] + ", " + c.Names[c.position[1]] + " and " + c.Names[c.position[2]]
}

// nullBelow is the limit below which catalogues write "no value": −99, −999, −9999.
const nullBelow = -99

// Position returns the current row's comoving position. It is unknown if a value is missing or the
// redshift is not positive.
func (c *Catalogue) Position() (p [3]float64, known bool, err error) {
	for i, col := range c.position {
		if p[i], err = c.rows.Optional(col); err != nil || math.IsNaN(p[i]) {
			return p, false, err
		}
	}
	if c.cartesian {
		return p, true, nil
	}
	ra, dec, z := p[0]*c.degrees[0], p[1]*c.degrees[1], p[2]
	if z <= 0 || ra == dec && dec <= nullBelow {
		return p, false, nil
	}
	const slack = 1e-4 // of a pole in single-precision radians
	if math.Abs(ra) > 360+slack || math.Abs(dec) > 90+slack {
		return p, false, c.rows.Errorf("ra = %g and dec = %g are not degrees on the sky", ra, dec)
	}
	p, r := sky.Direction(ra, dec), c.distances.At(z)
	return [3]float64{r * p[0], r * p[1], r * p[2]}, true, nil
}

// Type returns the web type in a column of the current row: 0 to 3 or the type's name, or
// info.Undecided for 255, −1 and no value.
func (c *Catalogue) Type(col int) (uint8, error) {
	text := c.rows.Text(col)
	if len(text) == 1 && text[0]-'0' < info.Types {
		return text[0] - '0', nil
	}
	v, number := table.ParseFloat(text)
	if table.IsMissing(text) || number && (v == info.Undecided || v == -1) || strings.EqualFold(text, "undecided") {
		return info.Undecided, nil
	}
	for t, name := range info.TypeNames {
		if number && v == float64(t) || strings.EqualFold(text, name) {
			return uint8(t), nil
		}
	}
	return 0, c.rows.Errorf("column %s is %.40q, not a web type: 0 void, 1 sheet, 2 filament, 3 cluster", c.Names[col], text)
}

// ScalesByUnit reports whether a column holds angles that are not in degrees, and so cannot be
// read again without its unit.
func (c *Catalogue) ScalesByUnit(col int) bool {
	i := slices.Index(c.position[:2], col)
	return i >= 0 && c.degrees[i] > 1
}
