package config

import (
	"fmt"
	"slices"
	"strings"
)

// Preset is a ready-made settings file that "weft init" prints.
type Preset struct {
	Name    string
	Summary string        // one line, for the command's help and the head of the file
	Text    func() string // the file, usually from Format
}

var presets []Preset

// Register adds a preset. Call it from an init function.
func Register(p Preset) { presets = append(presets, p) }

// Presets lists the registered presets.
func Presets() []Preset { return slices.Clone(presets) }

// PresetFile returns the commented settings file of the named preset.
func PresetFile(name string) (string, error) {
	var names []string
	for _, p := range presets {
		if strings.EqualFold(p.Name, name) {
			var b strings.Builder
			comment(&b, p.Summary)
			return b.String() + "\n" + p.Text(), nil
		}
		names = append(names, p.Name)
	}
	return "", fmt.Errorf("no preset %q; there are %s", name, strings.Join(names, ", "))
}
