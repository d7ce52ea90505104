package table

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// The layout is found from the first sampleRows lines that are not comments.
const (
	sampleRows   = 200
	maxHeadBytes = 4 << 20
)

// cells is a line of the sample, split by one candidate separator.
type cells struct {
	line
	comment bool
	fields  []string
	numbers int // how many fields are numbers
}

// layout is one reading of the sample.
type layout struct {
	sep     byte
	lines   []cells
	width   int // the commonest number of fields in a row
	used    int // the same without columns that are empty throughout at the right
	typical int // the median count of numbers in a row
	names   []string
	units   []string
	start   int // index in lines of the first row
	score   int // numbers found; the layout with the most wins
	texts   int // other fields; the fewest wins a tie
}

// findLayout reads the top of the file, sets the header and the separator, and leaves the rows
// that it read in r.pending.
func (r *Reader) findLayout(known []string) error {
	var head []line
	for rows, size := 0, 0; rows < sampleRows && size < maxHeadBytes; {
		l, ok := r.nextLine()
		if !ok {
			break
		}
		if strings.IndexByte(l.text, 0) >= 0 {
			return fmt.Errorf("%s: line %d holds binary data: not a text table; save it as CSV", r.Path, l.number)
		}
		head = append(head, l)
		size += len(l.text) + 1
		if !isFiller(l.text) && !isComment(l.text) {
			rows++
		}
	}
	if r.err != nil {
		return r.err
	}
	var best *layout
	for _, sep := range separators {
		l := tryLayout(head, sep, known)
		if l != nil && (best == nil || l.score > best.score || l.score == best.score && l.texts < best.texts) {
			best = l
		}
	}
	if best == nil || best.start == len(best.lines) {
		return fmt.Errorf("%s: the table has no rows", r.Path)
	}
	r.sep, r.Names, r.Units, r.Width = best.sep, best.names, best.units, max(best.used, len(best.names))
	for _, c := range best.lines[:best.start] {
		r.Preamble = append(r.Preamble, uncomment(c.text))
	}
	r.pending = head[best.lines[best.start].number-1:]
	r.source.decimalComma = best.usesDecimalComma()
	return nil
}

// tryLayout reads the sample with one separator. It returns nil if there are only comments.
func tryLayout(head []line, sep byte, known []string) *layout {
	l := &layout{sep: sep}
	for _, h := range head {
		if isFiller(h.text) {
			continue
		}
		c := cells{line: h, comment: isComment(h.text)}
		c.fields, _ = split(nil, uncomment(h.text), sep)
		c.numbers = countNumbers(c.fields)
		l.lines = append(l.lines, c)
	}
	rows := l.commonRows()
	if len(rows) == 0 {
		return nil
	}
	counts := make([]int, len(rows))
	for i, row := range rows {
		c := l.lines[row]
		counts[i] = c.numbers
		l.score += c.numbers
		l.texts += len(c.fields) - c.numbers
		l.used = max(l.used, filled(c.fields))
	}
	slices.Sort(counts)
	l.typical = counts[len(counts)/2]

	// The header lies above the first row that is surely data. In a table of words alone it is
	// the first full line.
	sure := rows[0] + 1
	if l.typical > 0 {
		sure = rows[slices.IndexFunc(rows, func(i int) bool { return l.lines[i].numbers >= l.typical })]
		l.score *= 4
	} else if l.width > 1 {
		l.score = len(rows)
		if i := slices.IndexFunc(rows, func(i int) bool { return filled(l.lines[i].fields) == l.used }); i >= 0 {
			sure = rows[i] + 1
		}
	}
	header := l.findHeader(sure, known)
	l.start = l.findStart(header, sure)
	if header >= 0 && header+1 < l.start && len(l.lines[header+1].fields) == l.width && !l.lines[header+1].comment {
		l.units = l.lines[header+1].fields
	}
	if l.names != nil && l.width > 1 {
		l.score *= 2
	}
	return l
}

// commonRows sets the width and returns the lines that have it. Lines without a number take part
// only if most lines are so.
func (l *layout) commonRows() []int {
	var numeric, all []int
	for i, c := range l.lines {
		if !c.comment {
			all = append(all, i)
			if c.numbers > 0 {
				numeric = append(numeric, i)
			}
		}
	}
	const preambleLines = 3 // a title, a header and its units may outnumber the rows
	if len(numeric) == 0 || len(all)-len(numeric) > 4*len(numeric)+preambleLines {
		numeric = all
	}
	votes := map[int]int{}
	for _, i := range numeric {
		n := len(l.lines[i].fields)
		if votes[n]++; votes[n] >= votes[l.width] {
			l.width = n
		}
	}
	return slices.DeleteFunc(numeric, func(i int) bool { return len(l.lines[i].fields) != l.width })
}

// findHeader sets the names from the best line before sure, and returns its index or -1. The best
// has the most known names; then it is no comment; then it is the nearest to the rows.
func (l *layout) findHeader(sure int, known []string) int {
	keys := map[string]bool{}
	for _, name := range known {
		keys[key(name)] = true
	}
	header, best := -1, 0
	for i, c := range l.lines[:sure] {
		names := l.asNames(c)
		if names == nil {
			continue
		}
		merit := 0
		if !c.comment {
			merit++
		}
		for _, name := range names {
			if keys[key(name)] {
				merit += 2
			}
		}
		if merit >= best {
			header, best, l.names = i, merit, names
		}
	}
	return header
}

// asNames returns the column names in a line, or nil if it cannot be the header.
func (l *layout) asNames(c cells) []string {
	words, _ := split(nil, uncomment(c.text), blanks)
	candidates := [][]string{c.fields}
	if c.comment || l.sep == blanks {
		candidates = append(candidates, words, attachUnits(words))
	}
	for _, names := range candidates {
		if n := filled(names); n > 0 && n >= l.used && n <= l.width && countNumbers(names) == 0 {
			return names[:n]
		}
	}
	return nil
}

// attachUnits joins each bracketed word to the one before: "k", "(h/Mpc)" becomes "k (h/Mpc)".
func attachUnits(words []string) []string {
	var names []string
	for _, w := range words {
		if len(names) > 0 && strings.IndexAny(w, "([") == 0 {
			names[len(names)-1] += " " + w
		} else {
			names = append(names, w)
		}
	}
	return names
}

// findStart returns the index of the first row. A line that could be a damaged row counts as a
// row, so that it is reported and not dropped as a title.
func (l *layout) findStart(header, sure int) int {
	underHeader := header >= 0 && !l.lines[header].comment
	for i := header + 1; i < sure; i++ {
		c := l.lines[i]
		if c.comment || c.numbers == 0 {
			continue
		}
		fullRow := len(c.fields) == l.width && 2*c.numbers >= l.typical
		mostlyNumbers := 2*c.numbers >= filled(c.fields) && countNumbers(c.fields[:1]) == 1
		if underHeader || fullRow || mostlyNumbers {
			return i
		}
	}
	if header != sure-1 && l.typical == 0 {
		return sure - 1
	}
	return sure
}

// thousands matches a number whose comma may group digits, such as 1,234.
var thousands = regexp.MustCompile(`^[+-]?[1-9]\d{0,2},\d{3}$`)

// usesDecimalComma reports whether the rows have commas that can only be decimal marks, and no
// decimal points.
func (l *layout) usesDecimalComma() bool {
	found := false
	for _, c := range l.lines[l.start:] {
		for _, f := range c.fields {
			if c.comment || !isNumber(f) {
				continue
			}
			if strings.Contains(f, ".") {
				return false
			}
			found = found || strings.Contains(f, ",") && !thousands.MatchString(f)
		}
	}
	return found
}

func uncomment(text string) string {
	if isComment(text) {
		return trimBlanks(strings.TrimLeft(trimBlanks(text), "#"))
	}
	return text
}

func countNumbers(fields []string) int {
	n := 0
	for _, f := range fields {
		if isNumber(f) {
			n++
		}
	}
	return n
}
