package config

import (
	"fmt"
	"reflect"
	"strings"
	"time"

	"github.com/pelletier/go-toml/v2"
)

// Path is a file name or pattern. Load makes it absolute, taking the settings
// file's folder as the starting point.
type Path string

// Duration is a length of time, written as text such as "15m" or "1h30m".
type Duration time.Duration

// setting is one tagged field of a settings struct, with its value.
type setting struct {
	key   string
	tag   reflect.StructTag
	value reflect.Value
}

// settingsOf lists the tagged fields of a struct, in order.
func settingsOf(table reflect.Value) []setting {
	var all []setting
	for i := range table.NumField() {
		tag := table.Type().Field(i).Tag
		if key := tag.Get("toml"); key != "" {
			all = append(all, setting{key, tag, table.Field(i)})
		}
	}
	return all
}

// tableType returns the struct type behind a table, an optional table or an
// array of tables, and nil for a plain setting.
func (s setting) tableType() reflect.Type {
	t := s.value.Type()
	if t.Kind() == reflect.Pointer || t.Kind() == reflect.Slice {
		t = t.Elem()
	}
	if t.Kind() != reflect.Struct {
		return nil
	}
	return t
}

// tables returns the structs that a table setting holds at present.
func (s setting) tables() []reflect.Value {
	switch v := s.value; v.Kind() {
	case reflect.Slice:
		all := make([]reflect.Value, v.Len())
		for i := range all {
			all[i] = v.Index(i)
		}
		return all
	case reflect.Pointer:
		if v.IsNil() {
			return nil
		}
		return []reflect.Value{v.Elem()}
	default:
		return []reflect.Value{v}
	}
}

// unset reports whether an optional setting has no value.
func (s setting) unset() bool {
	switch s.value.Kind() {
	case reflect.Pointer:
		return s.value.IsNil()
	case reflect.Slice, reflect.Map, reflect.String:
		return s.value.Len() == 0
	default:
		return false
	}
}

// limits describes the allowed values in words, or returns "".
func (s setting) limits() string {
	if words := s.tag.Get("oneof"); words != "" {
		return `one of "` + strings.ReplaceAll(words, "|", `", "`) + `"`
	}
	low, above, high := s.tag.Get("min"), s.tag.Get("above"), s.tag.Get("max")
	var parts []string
	switch {
	case low != "" && high != "":
		return "from " + low + " to " + high
	case low != "":
		parts = append(parts, "at least "+low)
	case above != "":
		parts = append(parts, "above "+above)
	}
	if high != "" {
		parts = append(parts, "at most "+high)
	}
	return strings.Join(parts, " and ")
}

// walk calls visit for every plain setting under table, with its dotted name.
// Members of an array of tables are numbered from 1, as in "models[2].w0".
func walk(table reflect.Value, prefix string, visit func(name string, s setting)) {
	for _, s := range settingsOf(table) {
		name := join(prefix, s.key)
		if s.tableType() == nil {
			visit(name, s)
			continue
		}
		for i, sub := range s.tables() {
			if s.value.Kind() == reflect.Slice {
				walk(sub, element(name, i), visit)
			} else {
				walk(sub, name, visit)
			}
		}
	}
}

func join(prefix, key string) string {
	if prefix == "" {
		return key
	}
	return prefix + "." + key
}

func element(name string, i int) string { return fmt.Sprintf("%s[%d]", name, i+1) }

// Defaults returns the settings T with every default filled in.
func Defaults[T any]() T {
	var settings T
	setDefaults(reflect.ValueOf(&settings).Elem())
	return settings
}

// setDefaults panics on a malformed tag, which is a mistake in the program.
func setDefaults(table reflect.Value) {
	for _, s := range settingsOf(table) {
		if s.value.Kind() == reflect.Struct {
			setDefaults(s.value)
		}
		text, ok := s.tag.Lookup("default")
		if !ok {
			continue
		}
		var parsed tomlTable
		if err := toml.Unmarshal([]byte("v = "+text), &parsed); err != nil {
			parsed = tomlTable{"v": text} // a string needs no quotes in a tag
		}
		if err := (Given{}).assign(s.value, parsed["v"], s.key, s); err != nil {
			panic("config: bad default: " + err.Error())
		}
	}
}
