package main

import (
	"encoding/json"
	"fmt"
	"math"
	"strconv"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"
)

// asJSON is the --json flag, which every command inherits.
var asJSON = root.PersistentFlags().Bool("json", false, "print the result as JSON")

// A listing is one table of a command's result. Every part may be empty.
type listing struct {
	Title  string
	Header []string
	Rows   [][]string
	Note   string // printed below the rows
}

// add appends a row.
func (l *listing) add(cells ...string) { l.Rows = append(l.Rows, cells) }

// String lays the listing out in aligned columns.
func (l *listing) String() string {
	var text strings.Builder
	if l.Title != "" {
		fmt.Fprintln(&text, l.Title)
	}
	columns := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	for _, row := range append([][]string{l.Header}, l.Rows...) {
		if len(row) > 0 {
			fmt.Fprintln(columns, strings.Join(row, "\t"))
		}
	}
	_ = columns.Flush() // a strings.Builder cannot fail
	if l.Note != "" {
		fmt.Fprintln(&text, l.Note)
	}
	return text.String()
}

// show prints a command's result on standard output: the listings, or with
// --json the value that they were made from.
func show[T any](cmd *cobra.Command, value T, listings ...listing) error {
	out := cmd.OutOrStdout()
	if *asJSON {
		encoder := json.NewEncoder(out)
		encoder.SetIndent("", "  ")
		encoder.SetEscapeHTML(false)
		return encoder.Encode(value)
	}
	texts := make([]string, len(listings))
	for i := range listings {
		texts[i] = listings[i].String()
	}
	_, err := fmt.Fprint(out, strings.Join(texts, "\n"))
	return err
}

// number formats x with the given count of decimals, and NaN (an undefined
// value) as a dash.
func number(x float64, decimals int) string {
	if math.IsNaN(x) {
		return "-"
	}
	return strconv.FormatFloat(x, 'f', decimals, 64)
}
