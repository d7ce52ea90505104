package report

import (
	"fmt"
	"path/filepath"
	"strings"
)

// Slice draws the middle plane of each classifier's types in a file that classify
// wrote. The picture is a PDF if its name ends in .pdf, and else a PNG.
func Slice(classified, picture string) error {
	v, err := openVolume(classified)
	if err != nil {
		return err
	}
	defer v.file.Close()
	names, err := v.file.List("/")
	if err != nil {
		return err
	}
	set := mapSet{scale: typeScale}
	for _, name := range names {
		if !v.file.HasDataset("/" + name + "/type") {
			continue
		}
		types, err := v.cube("/" + name + "/type")
		if err != nil {
			return err
		}
		if v.file.HasDataset("/" + name + "/share") {
			name += " (initial positions)"
		}
		set.panels = append(set.panels, panel{name, []cube{types}})
		v.grid = max(v.grid, types.side)
	}
	if len(set.panels) == 0 {
		return fmt.Errorf("%s holds no web types to draw", classified)
	}
	f, err := set.figure(v, v.grid/2, overlay{})
	if err != nil {
		return err
	}
	render := f.png
	if strings.EqualFold(filepath.Ext(picture), ".pdf") {
		render = f.pdf
	}
	content, err := render()
	if err != nil {
		return err
	}
	return save(picture, content)
}
