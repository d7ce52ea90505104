package table

import (
	"bufio"
	"io"
	"strings"
)

// Writer writes CSV in which text stays text: a field that a spreadsheet would run as a formula
// gets a leading apostrophe, and one that Reader would take for a comment is quoted.
type Writer struct {
	out *bufio.Writer
	row []byte
}

// NewWriter returns a Writer on dst. Call Flush at the end.
func NewWriter(dst io.Writer) *Writer {
	return &Writer{out: bufio.NewWriterSize(dst, 1<<18)}
}

// Write adds one row.
func (w *Writer) Write(fields ...string) error {
	row := w.row[:0]
	for i, f := range fields {
		if i > 0 {
			row = append(row, ',')
		}
		var kinds byte
		for j := range len(f) {
			kinds |= byteKinds[f[j]]
		}
		if kinds == 0 {
			row = append(row, f...)
			continue
		}
		if isFormula(f) {
			f = "'" + f
		}
		if kinds&needsQuotes != 0 {
			f = `"` + strings.ReplaceAll(f, `"`, `""`) + `"`
		}
		row = append(row, f...)
	}
	row = append(row, '\n')
	w.row = row
	_, err := w.out.Write(row)
	return err
}

// Flush writes what is buffered, and returns the first error of any write.
func (w *Writer) Flush() error { return w.out.Flush() }

const (
	wordlike    = 1 << iota // not part of a decimal or sexagesimal number
	needsQuotes             // a separator in some program, or a comment mark
)

var byteKinds = func() (kinds [256]byte) {
	for c := range kinds {
		if !strings.ContainsRune("0123456789+-.:eE ", rune(c)) {
			kinds[c] = wordlike
		}
		if strings.ContainsRune(",;|\t\"\r\n#", rune(c)) {
			kinds[c] |= needsQuotes
		}
	}
	return kinds
}()

func isFormula(field string) bool {
	field = strings.TrimLeft(field, " \t\r\n")
	if strings.IndexAny(field, "=+-@") != 0 {
		return false
	}
	_, number := ParseFloat(field)
	return !number
}
