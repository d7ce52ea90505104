package config

import (
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"
)

// Format writes settings as a TOML file, each under its help text. A setting
// or table with no value appears as a comment.
func Format[T any](settings *T) string {
	var b strings.Builder
	formatTable(&b, reflect.ValueOf(settings).Elem(), "", "", true)
	return b.String()
}

// formatTable begins each line of TOML with mark, which is "" or "# ".
func formatTable(b *strings.Builder, table reflect.Value, prefix, mark string, help bool) {
	all := settingsOf(table)
	for _, s := range all {
		if s.tableType() != nil || (s.unset() && !help) {
			continue
		}
		if help {
			comment(b, s.tag.Get("help"))
		}
		if s.unset() {
			fmt.Fprintf(b, "# %s = %s\n", s.key, s.example())
		} else {
			fmt.Fprintf(b, "%s%s = %s\n", mark, s.key, literal(s.value))
		}
	}
	for _, s := range all {
		if s.tableType() == nil {
			continue
		}
		name, tables, mark := join(prefix, s.key), s.tables(), mark
		if len(tables) == 0 {
			tables, mark = []reflect.Value{fresh(s.tableType()).Elem()}, "# "
		}
		for i, sub := range tables {
			b.WriteByte('\n')
			if help && i == 0 {
				comment(b, s.tag.Get("help"))
			}
			fmt.Fprintf(b, "%s%s\n", mark, s.heading(name))
			formatTable(b, sub, name, mark, help && i == 0)
		}
	}
}

// example is a value to show for an unset setting: its example tag, or zero.
func (s setting) example() string {
	if text := s.tag.Get("example"); text != "" {
		return text
	}
	if s.value.Kind() == reflect.Pointer {
		return literal(reflect.Zero(s.value.Type().Elem()))
	}
	return literal(s.value)
}

func (s setting) heading(name string) string {
	if s.value.Kind() == reflect.Slice {
		return "[[" + name + "]]"
	}
	return "[" + name + "]"
}

// comment writes text as comment lines of about 90 columns.
func comment(b *strings.Builder, text string) {
	line := "#"
	for word := range strings.FieldsSeq(text) {
		if len(line)+len(word) >= 90 {
			b.WriteString(line + "\n")
			line = "#"
		}
		line += " " + word
	}
	if line != "#" {
		b.WriteString(line + "\n")
	}
}

// literal writes a value in TOML.
func literal(v reflect.Value) string {
	if v.Type() == reflect.TypeFor[Duration]() {
		text := time.Duration(v.Int()).String()
		if strings.HasSuffix(text, "m0s") {
			text = strings.TrimSuffix(text, "0s")
		}
		return quote(text)
	}
	var items []string
	switch v.Kind() {
	case reflect.Pointer:
		return literal(v.Elem())
	case reflect.String:
		return quote(v.String())
	case reflect.Float64:
		text := strconv.FormatFloat(v.Float(), 'g', -1, 64)
		if !strings.ContainsAny(text, ".e") {
			text += ".0"
		}
		return text
	case reflect.Slice, reflect.Array:
		for i := range v.Len() {
			items = append(items, literal(v.Index(i)))
		}
		return "[" + strings.Join(items, ", ") + "]"
	case reflect.Map:
		for _, key := range v.MapKeys() {
			items = append(items, quote(key.String())+" = "+literal(v.MapIndex(key)))
		}
		slices.Sort(items)
		return "{" + strings.Join(items, ", ") + "}"
	default:
		return fmt.Sprint(v.Interface())
	}
}

// quote writes a TOML basic string, whose escapes are fewer than Go's.
func quote(text string) string {
	var b strings.Builder
	for _, r := range text {
		switch {
		case r == '"' || r == '\\':
			b.WriteString(`\` + string(r))
		case unicode.IsControl(r):
			fmt.Fprintf(&b, `\u%04X`, r)
		default:
			b.WriteRune(r)
		}
	}
	return `"` + b.String() + `"`
}

// Identity returns, by dotted name, every setting that a result depends on:
// all that have a value and are not tagged resume:"free".
func Identity[T any](settings *T) map[string]string {
	identity := map[string]string{}
	walk(reflect.ValueOf(settings).Elem(), "", func(name string, s setting) {
		if !s.unset() && s.tag.Get("resume") != "free" {
			identity[name] = literal(s.value)
		}
	})
	return identity
}

// Reference describes the settings in Markdown, with the given values as the
// defaults: one table for the top level, then a section for each TOML table.
func Reference[T any](defaults *T) string {
	var b strings.Builder
	referenceTable(&b, reflect.ValueOf(defaults).Elem(), "")
	return b.String()
}

func referenceTable(b *strings.Builder, table reflect.Value, prefix string) {
	all := settingsOf(table)
	header := "| setting | default | allowed | meaning |\n|---|---|---|---|\n"
	for _, s := range all {
		if s.tableType() != nil {
			continue
		}
		value := ""
		if !s.unset() {
			value = "`" + literal(s.value) + "`"
		}
		help := strings.ReplaceAll(s.tag.Get("help"), "|", `\|`)
		fmt.Fprintf(b, "%s| `%s` | %s | %s | %s |\n", header, s.key, value, s.limits(), help)
		header = ""
	}
	for _, s := range all {
		if s.tableType() == nil {
			continue
		}
		name, sub := join(prefix, s.key), s.value
		if sub.Kind() != reflect.Struct {
			sub = fresh(s.tableType()).Elem()
		}
		fmt.Fprintf(b, "\n## `%s`\n\n%s\n\n", s.heading(name), s.tag.Get("help"))
		referenceTable(b, sub, name)
	}
}
