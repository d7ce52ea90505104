package table

import (
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
)

// Row is one row of a table.
type Row struct {
	Line   int      // its line in the file, from 1
	Fields []string // without surrounding blanks and quotes

	source *source
}

// source is what the rows of one file share.
type source struct {
	header       *Header
	decimalComma bool
}

// Errorf returns an error that starts with the row's file and line.
func (r *Row) Errorf(format string, args ...any) error {
	return fmt.Errorf("%s: line %d: %w", r.source.header.Path, r.Line, fmt.Errorf(format, args...))
}

// Float returns the finite number in a column.
func (r *Row) Float(col int) (float64, error) {
	v, err := r.Optional(col)
	if err == nil && math.IsNaN(v) {
		return 0, r.Errorf("column %s is %.40q, not a finite number", r.columnName(col), r.Fields[col])
	}
	return v, err
}

// Optional is Float for a column with gaps: a missing or infinite value gives NaN.
func (r *Row) Optional(col int) (float64, error) {
	text := r.Fields[col]
	if r.source.decimalComma {
		if strings.Contains(text, ".") {
			return 0, r.Errorf("column %s is %.40q, but other rows have decimal commas: use one decimal mark", r.columnName(col), text)
		}
		text = strings.Replace(text, ",", ".", 1)
	}
	v, ok := ParseFloat(text)
	switch {
	case ok && !math.IsInf(v, 0):
		return v, nil
	case ok || IsMissing(text):
		return math.NaN(), nil
	case isNumber(text):
		return 0, r.Errorf("column %s is %.40q, whose comma may be a decimal mark or group digits: write numbers as 1234.5", r.columnName(col), text)
	}
	return 0, r.Errorf("column %s is %.40q, not a number", r.columnName(col), r.Fields[col])
}

// Text returns a field for another program to read: as written, except that a decimal comma
// becomes a point.
func (r *Row) Text(col int) string {
	text := r.Fields[col]
	if r.source.decimalComma && isNumber(text) {
		return strings.Replace(text, ",", ".", 1)
	}
	return text
}

func (r *Row) columnName(col int) string {
	if col < len(r.source.header.Names) {
		return fmt.Sprintf("%d (%.40s)", col+1, r.source.header.Names[col])
	}
	return strconv.Itoa(col + 1)
}

// IsMissing reports whether a field is one of the usual ways to write "no value".
func IsMissing(text string) bool {
	if len(text) > len("null") {
		return false
	}
	switch strings.ToLower(text) {
	case "", "nan", "null", "na", "n/a", "#n/a", "-", "--":
		return true
	}
	return false
}

// fortran matches 1.5-103, where Fortran drops the exponent's letter to fit three digits.
var fortran = regexp.MustCompile(`^[+-]?\d*\.\d*([+-]\d{3})$`)

// ParseFloat reads a number in Go's, C's or Fortran's notation.
func ParseFloat(text string) (float64, bool) {
	v, err := strconv.ParseFloat(text, 64)
	if err == nil {
		return v, !strings.Contains(text, "_") // Go would read the name 1_2 as 12
	}
	text = strings.ReplaceAll(strings.TrimSpace(text), "\u2212", "-")
	if i := strings.IndexAny(text, "dD"); i >= 0 {
		text = text[:i] + "e" + text[i+1:]
	} else if m := fortran.FindStringSubmatchIndex(text); m != nil {
		text = text[:m[2]] + "e" + text[m[2]:]
	}
	v, err = strconv.ParseFloat(text, 64)
	return v, err == nil && !strings.Contains(text, "_")
}

// isNumber reports whether text is a number with either decimal mark.
func isNumber(text string) bool {
	_, ok := ParseFloat(strings.Replace(text, ",", ".", 1))
	return ok
}
