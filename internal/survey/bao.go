package survey

import (
	"errors"
	"fmt"
	"math"
	"strings"

	"gonum.org/v1/gonum/mat"

	"weft/internal/config"
	"weft/internal/cosmo"
	"weft/internal/table"
)

// maxData is the most rows in a BAO file.
const maxData = 1000

const lightSpeed = 100 * cosmo.HubbleDistance // km/s

var errScaled = errors.New("is not a ratio to the sound horizon, but is scaled to a fiducial one: state that r_d in Mpc, with --fiducial-rd or the setting fiducial_rd")

// label is the meaning of a name in a BAO file.
type label struct {
	quantity quantity
	unit     func(z float64) float64 // multiplies the value to give the quantity
	length   float64                 // the power of r_d in the quantity, which a file may have scaled out
}

func plain(float64) float64 { return 1 }

// labels are keyed in lower case, without underscores, with "/" for "over" and "rd" for "rs".
var labels = map[string]label{
	"dm/rd": {transverse, plain, -1},
	"da/rd": {transverse, func(z float64) float64 { return 1 + z }, -1},
	"dh/rd": {radial, plain, -1},
	"dv/rd": {spherical, plain, -1},
	"rd/dv": {overSpherical, plain, 1},
	"hzrd":  {overRadial, func(float64) float64 { return 1 / lightSpeed }, 1},
	"dm/dh": {distortion, plain, 0},
	"fap":   {distortion, plain, 0},
}

var labelSpelling = strings.NewReplacer("bao", "", "over", "/", "rs", "rd", "rdrag", "rd")

// ReadBAO reads measured distances, as rows of redshift, value and quantity,
// and their covariance.
func ReadBAO(files config.BAOFiles) (Data, error) {
	t, err := table.Read(string(files.Mean), "z", "redshift", "value", "quantity")
	if err != nil {
		return nil, err
	}
	columns, err := baoColumns(t)
	if err != nil {
		return nil, err
	}
	if len(t.Rows) > maxData {
		return nil, fmt.Errorf("%s has %d rows, but at most %d distances are allowed", t.Path, len(t.Rows), maxData)
	}
	data, meanings := make(Data, len(t.Rows)), make([]label, len(t.Rows))
	for i := range t.Rows {
		if data[i], meanings[i], err = readDatum(&t.Rows[i], columns); err != nil {
			return nil, err
		}
	}
	covariance, err := readCovariance(string(files.Covariance), len(data))
	if err != nil {
		return nil, err
	}
	// Errors are kept as fractions, so a change of units touches only the values.
	if err := data.whiten(covariance); err != nil {
		return nil, fmt.Errorf("%s: %w", files.Covariance, err)
	}
	typical := lateSpace().centred(data, &lateSpace().fiducial)
	for i := range data {
		data[i].value *= meanings[i].unit(data[i].z)
		if err := data[i].unscale(typical[i].value, meanings[i].length, files.FiducialRD); err != nil {
			row := &t.Rows[i]
			return nil, row.Errorf("%s = %s %v", row.Fields[columns[2]], row.Fields[columns[1]], err)
		}
	}
	return data, nil
}

// baoColumns finds the columns of the redshift, the value and the quantity.
func baoColumns(t *table.Table) (columns [3]int, err error) {
	named := true
	for i, names := range [3][]string{{"z", "redshift", "zeff"}, {"value", "value at z", "mean"}, {"quantity", "observable", "type"}} {
		if columns[i], err = t.Column(names...); err != nil {
			return columns, err
		}
		named = named && columns[i] >= 0
	}
	if named {
		return columns, nil
	}
	unnamed := [3]int{0, 1, 2}
	for i, c := range columns {
		if t.Width != 3 || c >= 0 && c != unnamed[i] {
			return columns, fmt.Errorf("%s must have three columns: z, value and quantity, as in \"0.51 13.59 DM_over_rs\"", t.Path)
		}
	}
	return unnamed, nil
}

func readDatum(row *table.Row, columns [3]int) (d datum, meaning label, err error) {
	if d.z, err = row.Float(columns[0]); err != nil {
		return d, meaning, err
	}
	if d.value, err = row.Float(columns[1]); err != nil {
		return d, meaning, err
	}
	name := row.Fields[columns[2]]
	meaning, known := labels[labelSpelling.Replace(strings.ReplaceAll(strings.ToLower(name), "_", ""))]
	switch {
	case !known:
		err = row.Errorf("unknown quantity %q; there are DM_over_rs, DH_over_rs, DV_over_rs, DA_over_rs, rs_over_DV, Hz_rs and F_AP", name)
	case d.z <= 0 || d.z > 20:
		err = row.Errorf("the redshift %g is not between 0 and 20", d.z)
	case d.value <= 0:
		err = row.Errorf("%s must be positive, not %g", name, d.value)
	}
	d.quantity = meaning.quantity
	return d, meaning, err
}

// unscale makes the value a ratio to r_d. Some files give D r_fid/r_d in Mpc
// under the ratio's name; the two differ by a factor of 150, so the value of a
// typical universe tells them apart.
func (d *datum) unscale(typical, length float64, fiducialRD *float64) error {
	near := func(value float64) bool { return math.Abs(math.Log(value/typical)) < math.Ln2 }
	switch {
	case near(d.value):
		return nil
	case !near(d.value * math.Pow(147, length)):
		return fmt.Errorf("is %.3g times what is usual at z = %g: check the columns and units", d.value/typical, d.z)
	case fiducialRD == nil:
		return errScaled
	}
	d.value *= math.Pow(*fiducialRD, length)
	return nil
}

// readCovariance reads an n × n matrix, written as such or one number a line.
func readCovariance(path string, n int) (*mat.SymDense, error) {
	t, err := table.Read(path)
	if err != nil {
		return nil, err
	}
	if len(t.Rows)*t.Width != n*n || t.Width != n && t.Width != 1 && len(t.Rows) != 1 {
		return nil, fmt.Errorf("%s has %d rows of %d, but the covariance of %d distances is %[4]d × %[4]d", path, len(t.Rows), t.Width, n)
	}
	c := make([]float64, n*n)
	for i := range c {
		if c[i], err = t.Rows[i/t.Width].Float(i % t.Width); err != nil {
			return nil, err
		}
	}
	for i := range n {
		for j := range i {
			if math.Abs(c[i*n+j]-c[j*n+i]) > 1e-4*math.Sqrt(math.Abs(c[i*n+i]*c[j*n+j])) {
				return nil, fmt.Errorf("%s: the covariance is not symmetric: row %d, column %d differs from its mirror image", path, i+1, j+1)
			}
		}
	}
	return mat.NewSymDense(n, c), nil
}
