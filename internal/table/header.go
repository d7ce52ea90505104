package table

import (
	"fmt"
	"regexp"
	"strings"
)

// Header is what precedes the rows of a table.
type Header struct {
	Path     string   // the file, for messages
	Preamble []string // the comments, titles and header above the rows, without their #
	Names    []string // the column names as written; nil if no line has one for each column
	Units    []string // the row of units below the names, if there is one
	Width    int      // the number of columns
}

// Column returns the index of the first of names that the table has, or -1. Letter case, blanks,
// hyphens, underscores, a unit in brackets and a column number such as "2:" do not count. If several
// columns then match, the one spelt exactly so is taken; without one it is an error.
func (h *Header) Column(names ...string) (int, error) {
	for _, name := range names {
		var loose, exact []int
		for i, have := range h.Names {
			if key(have) == key(name) {
				loose = append(loose, i)
			}
			if have == name {
				exact = append(exact, i)
			}
		}
		switch {
		case len(exact) == 1:
			return exact[0], nil
		case len(loose) == 1:
			return loose[0], nil
		case len(loose) > 1:
			return -1, fmt.Errorf("%s: columns %d and %d are both called %q: rename one", h.Path, loose[0]+1, loose[1]+1, name)
		}
	}
	return -1, nil
}

// Require is Column for a column that must be there.
func (h *Header) Require(names ...string) (int, error) {
	col, err := h.Column(names...)
	switch {
	case col >= 0 || err != nil:
		return col, err
	case h.Names == nil:
		return -1, fmt.Errorf("%s: no column %q: no line above the rows has a name for each of the %d columns", h.Path, names[0], h.Width)
	}
	return -1, fmt.Errorf("%s: no column %q among %.300q", h.Path, names[0], strings.Join(h.Names, ", "))
}

// Unit returns a column's unit in lower case, from brackets after its name or from the row of
// units, or "" if none is stated.
func (h *Header) Unit(col int) string {
	var unit string
	if col < len(h.Units) {
		unit = h.Units[col]
	}
	if col < len(h.Names) {
		if i := strings.IndexAny(h.Names[col], "(["); i > 0 {
			unit = h.Names[col][i:]
		}
	}
	return strings.ToLower(strings.Trim(unit, "()[] -"))
}

var (
	decoration  = regexp.MustCompile(`^\d+:|\b\s*[(\[].*$`)
	punctuation = strings.NewReplacer(" ", "", "\u00a0", "", "_", "", "-", "", "[", "", "]", "", "'", "")
)

// key reduces a column name to what identifies it.
func key(name string) string {
	return punctuation.Replace(strings.ToLower(decoration.ReplaceAllString(name, "")))
}

// SameName reports whether Column takes two names for the same.
func SameName(a, b string) bool { return key(a) == key(b) }
