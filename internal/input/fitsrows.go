package input

import (
	"fmt"
	"math"
	"strconv"
	"sync"

	"weft/internal/table"
)

// fitsRows steps through a FITS table as table.Reader does through a text one. A column of n
// numbers a row appears as n columns, NAME_1 to NAME_n. Columns are read on demand, a batch of
// rows at a time.
type fitsRows struct {
	table.Header

	fits       *fitsTable
	cells      []fitsCell
	row        int // the current row, from 0
	start, end int // the rows of the current batch
	err        error
	formatted  []*fitsBatch // the columns of floats that have been asked for as text
}

// fitsCell is one element of a FITS column.
type fitsCell struct {
	batch   *fitsBatch
	element int
}

// fitsBatch holds a column's values in the rows up to end, in the slice that its kind calls for.
type fitsBatch struct {
	fitsColumn
	end      int
	missing  []byte
	floats   []float64
	signed   []int64
	unsigned []uint64
	logical  []byte
	text     []string // also the floats, in a formatted column
}

// maxFITSColumns bounds the columns after those with several numbers a row are spread out.
const maxFITSColumns = 1 << 16

func openFITSRows(path string) (*fitsRows, error) {
	t, err := openFITS(path)
	if err != nil {
		return nil, err
	}
	r := &fitsRows{Header: table.Header{Path: path, Names: []string{}}, fits: t, row: -1}
	for _, c := range t.columns {
		batch, elements := &fitsBatch{fitsColumn: c}, c.repeat
		if c.kind == fitsText {
			elements = 1
		}
		if r.Width += elements; r.Width > maxFITSColumns {
			t.close()
			return nil, fmt.Errorf("%s: a row holds more than %d values: not a catalogue", path, maxFITSColumns)
		}
		for i := range elements {
			name := c.name
			if elements > 1 {
				name += "_" + strconv.Itoa(i+1)
			}
			r.cells, r.Names, r.Units = append(r.cells, fitsCell{batch, i}), append(r.Names, name), append(r.Units, c.unit)
		}
	}
	return r, nil
}

func (r *fitsRows) Close()     { r.fits.close() }
func (r *fitsRows) Err() error { return r.err }

func (r *fitsRows) Errorf(format string, args ...any) error {
	return fmt.Errorf("%s: row %d: %w", r.Path, r.row+1, fmt.Errorf(format, args...))
}

func (r *fitsRows) Next() bool {
	if r.row++; r.row >= r.end {
		const batchBytes = 30 * 2880 // within cfitsio's 40 buffers, so that the file is read once
		r.start, r.end = r.row, min(r.row+max(batchBytes/r.fits.rowBytes, 1), r.fits.rows)
		// Formatting floats takes most of the time of writing a catalogue back, so cores share it.
		var formatting sync.WaitGroup
		for _, b := range r.formatted {
			if r.start < r.end {
				r.load(b)
				formatting.Go(b.format)
			}
		}
		formatting.Wait()
	}
	return r.err == nil && r.row < r.fits.rows
}

// cell returns the batch that holds a column of the current row, and the index in it.
func (r *fitsRows) cell(col int) (*fitsBatch, int) {
	b, element := r.cells[col].batch, r.cells[col].element
	if b.end != r.end {
		r.load(b)
	}
	if b.kind == fitsText {
		return b, r.row - r.start
	}
	return b, (r.row-r.start)*b.repeat + element
}

func (r *fitsRows) load(b *fitsBatch) {
	if err := b.load(r.fits, r.start, r.end); r.err == nil {
		r.err = err
	}
}

func (b *fitsBatch) load(t *fitsTable, start, end int) error {
	b.end = end
	if b.kind == fitsText {
		return t.readText(b.fitsColumn, start, resize(&b.text, end-start))
	}
	n := (end - start) * b.repeat
	missing := resize(&b.missing, n)
	switch b.kind {
	case fitsSigned:
		return readFITS(t, b.fitsColumn, start, resize(&b.signed, n), missing)
	case fitsUnsigned:
		return readFITS(t, b.fitsColumn, start, resize(&b.unsigned, n), missing)
	case fitsLogical:
		return readFITS(t, b.fitsColumn, start, resize(&b.logical, n), missing)
	}
	return readFITS(t, b.fitsColumn, start, resize(&b.floats, n), missing)
}

// resize gives *s the length n, with any contents, and returns it.
func resize[T any](s *[]T, n int) []T {
	*s = resized(*s, n)
	return *s
}

// Text returns a value with the fewest digits that keep it exact, or "" if it is null.
func (r *fitsRows) Text(col int) string {
	b, i := r.cell(col)
	switch {
	case b.kind == fitsText:
		return b.text[i]
	case b.missing[i] != 0:
		return ""
	case b.kind == fitsSigned:
		return strconv.FormatInt(b.signed[i], 10)
	case b.kind == fitsUnsigned:
		return strconv.FormatUint(b.unsigned[i], 10)
	case b.kind == fitsLogical:
		return strconv.Itoa(int(b.logical[i]))
	case b.text == nil:
		b.format()
		r.formatted = append(r.formatted, b)
	}
	return b.text[i]
}

// format fills text from floats, as parts of one string.
func (b *fitsBatch) format() {
	bits := 64
	if b.kind == fitsFloat32 {
		bits = 32
	}
	digits, ends := make([]byte, 0, len(b.floats)*bits/3), make([]int, len(b.floats))
	for i, v := range b.floats {
		digits = strconv.AppendFloat(digits, v, 'g', -1, bits)
		ends[i] = len(digits)
	}
	all, start := string(digits), 0
	resize(&b.text, len(ends))
	for i, end := range ends {
		b.text[i], start = all[start:end], end
	}
}

// Optional returns a number, or NaN if it is null.
func (r *fitsRows) Optional(col int) (float64, error) {
	if b, i := r.cell(col); (b.kind == fitsFloat32 || b.kind == fitsFloat64) && b.missing[i] == 0 {
		return b.floats[i], r.err
	}
	text := r.Text(col)
	if table.IsMissing(text) {
		return math.NaN(), r.err
	}
	if v, ok := table.ParseFloat(text); ok {
		return v, r.err
	}
	return 0, r.Errorf("column %s is %.40q, not a number", r.Names[col], text)
}
