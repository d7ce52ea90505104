package config

import (
	"fmt"
	"math"
	"reflect"
	"regexp"
	"strings"
)

// unknownKey is a key that the schema lacks.
type unknownKey struct{ name, nearest string }

func (e *unknownKey) Error() string {
	return fmt.Sprintf("unknown setting %q; did you mean %q?", e.name, e.nearest)
}

var elementNumber = regexp.MustCompile(`\[\d+\]`)

// nearest returns the dotted name in the schema that is most like name. Being
// in another table costs a little more than one wrong letter, so a key that is
// spelt right but misplaced is found too.
func nearest(name string, schema reflect.Type) string {
	name = strings.ToLower(elementNumber.ReplaceAllString(name, ""))
	dot := strings.LastIndexByte(name, '.')
	table, key := name[:max(dot, 0)], name[dot+1:]

	best, least := "", math.MaxInt
	var search func(t reflect.Type, prefix string)
	search = func(t reflect.Type, prefix string) {
		for _, s := range settingsOf(reflect.New(t).Elem()) {
			cost := 2 * editDistance(key, strings.ToLower(s.key))
			if prefix != table {
				cost += 3
			}
			if cost < least {
				best, least = join(prefix, s.key), cost
			}
			if sub := s.tableType(); sub != nil {
				search(sub, join(prefix, s.key))
			}
		}
	}
	search(schema, "")
	return best
}

// editDistance is the Levenshtein distance between a and b, in bytes.
func editDistance(a, b string) int {
	row := make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := range len(a) {
		diagonal := row[0]
		row[0] = i + 1
		for j := range len(b) {
			if a[i] != b[j] {
				diagonal++
			}
			diagonal, row[j+1] = row[j+1], min(diagonal, row[j]+1, row[j+1]+1)
		}
	}
	return row[len(b)]
}
