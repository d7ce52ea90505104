// Package table reads text tables as people save them, and writes CSV.
//
// The separator (comma, semicolon, tab, bar or blanks), the header (which may follow a #), title
// lines and the decimal mark are found from the first lines of the file. Blank lines, rulers and
// comments are skipped anywhere. What cannot be settled is an error with the line and the cause.
//
// Open streams a table of any length; Read loads a small one whole.
package table

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"os"
	"regexp"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// maxRecord is the longest row accepted, in bytes.
const maxRecord = 1 << 20

// Reader streams the rows of a table.
type Reader struct {
	Header
	// Row is the current row. Next reuses its Fields slice, but not the strings in it.
	Row

	file    io.Closer
	scanner *bufio.Scanner
	scanned int    // lines taken from scanner
	pending []line // lines read ahead to find the layout
	sep     byte
	err     error
}

// line is one line of the file, without its ending, and its number from 1.
type line struct {
	text   string
	number int
}

// Open starts reading the table at path, unzipping it if that ends in .gz. Known lists column
// names that the caller looks for; they tell the header from a title or a row of units.
func Open(path string, known ...string) (*Reader, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	var src io.Reader = f
	if strings.HasSuffix(path, ".gz") {
		if src, err = gzip.NewReader(f); err != nil {
			return nil, errors.Join(fmt.Errorf("%s: %w", path, err), f.Close())
		}
	}
	r, err := NewReader(src, path, known...)
	if err != nil {
		return nil, errors.Join(err, f.Close())
	}
	r.file = f
	return r, nil
}

// NewReader is Open for a stream, which messages call by the given name.
func NewReader(src io.Reader, name string, known ...string) (*Reader, error) {
	r := &Reader{Row: Row{source: &source{}}}
	r.Path = name
	r.scanner = bufio.NewScanner(transform.NewReader(src, unicode.BOMOverride(transform.Nop)))
	r.scanner.Buffer(make([]byte, 1<<16), maxRecord)
	r.scanner.Split(scanLines)
	if err := r.findLayout(known); err != nil {
		return nil, err
	}
	r.source.header = &r.Header
	return r, nil
}

// Close releases the file that Open opened.
func (r *Reader) Close() {
	if r.file != nil {
		_ = r.file.Close() // nothing was written, so nothing can be lost
	}
}

// Err returns the error that stopped Next, or nil at the end of the table.
func (r *Reader) Err() error { return r.err }

// Next moves to the next row, which then has exactly Width fields.
func (r *Reader) Next() bool {
	for r.err == nil {
		l, ok := r.nextLine()
		if !ok {
			return false
		}
		if isFiller(l.text) || isComment(l.text) {
			continue
		}
		r.Line = l.number
		if !r.splitRecord(l.text) {
			return false
		}
		if len(r.Fields) < r.Width || filled(r.Fields) > r.Width {
			r.err = r.Errorf("%d fields where the table has %d, separated by %s", len(r.Fields), r.Width, separatorName(r.sep))
			return false
		}
		r.Fields = r.Fields[:r.Width]
		return true
	}
	return false
}

// splitRecord fills Fields from text, and from further lines while a quotation is open.
func (r *Reader) splitRecord(text string) bool {
	for {
		var closed bool
		if r.Fields, closed = split(r.Fields[:0], text, r.sep); closed {
			return true
		}
		// A quoted field may hold a few line breaks; more than that is a stray quote.
		const maxLines = 100
		more, ok := r.nextLine()
		if !ok || more.number-r.Line > maxLines || len(text) > maxRecord {
			if r.err == nil {
				r.err = r.Errorf("a quotation mark is opened and never closed")
			}
			return false
		}
		text += "\n" + more.text
	}
}

func (r *Reader) nextLine() (line, bool) {
	if len(r.pending) > 0 {
		l := r.pending[0]
		r.pending = r.pending[1:]
		return l, true
	}
	if r.scanner.Scan() {
		r.scanned++
		return line{r.scanner.Text(), r.scanned}, true
	}
	if err := r.scanner.Err(); errors.Is(err, bufio.ErrTooLong) {
		r.err = fmt.Errorf("%s: line %d is longer than 1 MiB: not a text table", r.Path, r.scanned+1)
	} else if err != nil {
		r.err = fmt.Errorf("%s: %w", r.Path, err)
	}
	return line{}, false
}

// scanLines is a bufio.SplitFunc for lines that end in LF, CRLF or CR.
func scanLines(data []byte, atEOF bool) (advance int, token []byte, err error) {
	const window = 512 // bounds the search for an ending that the file does not use
	for lo := 0; lo < len(data); lo += window {
		part := data[lo:min(lo+window, len(data))]
		lf := bytes.IndexByte(part, '\n')
		if lf >= 0 {
			part = part[:lf]
		}
		cr := bytes.IndexByte(part, '\r')
		switch end := lo + cr; {
		case cr < 0 && lf < 0:
		case cr < 0:
			return lo + lf + 1, data[:lo+lf], nil
		case end+1 == len(data) && !atEOF:
			return 0, nil, nil
		case end+1 < len(data) && data[end+1] == '\n':
			return end + 2, data[:end], nil
		default:
			return end + 1, data[:end], nil
		}
	}
	if atEOF && len(data) > 0 {
		return len(data), data, nil
	}
	return 0, nil, nil
}

// Table is a whole table in memory.
type Table struct {
	Header
	Rows []Row
}

// Read loads the table at path, which has at least one row. Known is as for Open.
func Read(path string, known ...string) (*Table, error) {
	r, err := Open(path, known...)
	if err != nil {
		return nil, err
	}
	defer r.Close()
	return r.All()
}

// All loads the remaining rows.
func (r *Reader) All() (*Table, error) {
	t := &Table{Header: r.Header}
	for r.Next() {
		row := r.Row
		row.Fields = append([]string(nil), row.Fields...)
		t.Rows = append(t.Rows, row)
	}
	if r.err != nil {
		return nil, r.err
	}
	if len(t.Rows) == 0 {
		return nil, fmt.Errorf("%s: the table has no rows", r.Path)
	}
	return t, nil
}

// Floats returns a column of finite numbers.
func (t *Table) Floats(col int) ([]float64, error) {
	values := make([]float64, len(t.Rows))
	for i := range t.Rows {
		var err error
		if values[i], err = t.Rows[i].Float(col); err != nil {
			return nil, err
		}
	}
	return values, nil
}

// failedCell matches what a spreadsheet writes for a formula that failed.
var failedCell = regexp.MustCompile(`^#(N/A|(DIV/0|VALUE|REF|NUM|NULL)!|NAME\?)`)

func isComment(text string) bool {
	text = trimBlanks(text)
	return strings.HasPrefix(text, "#") && !failedCell.MatchString(text)
}

// isFiller reports a line with no content: blank, a spreadsheet's row of empty cells, or a ruler.
func isFiller(text string) bool {
	for i := range len(text) {
		switch text[i] {
		case ' ', '\t', ',', ';', '|', '"', '-', '=', '+', '\f', '\x1a':
		default:
			return false
		}
	}
	return true
}
