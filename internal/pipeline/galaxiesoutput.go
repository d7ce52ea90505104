package pipeline

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/google/renameio/v2"
	"golang.org/x/sync/errgroup"

	"weft/internal/input"
	"weft/internal/table"
)

// typedCatalogue writes a catalogue back as CSV: every row and column, then is_red if it came from
// the colour cut, a column of types for each map, and the row's fate.
type typedCatalogue struct {
	path    string
	source  *typer
	file    *renameio.PendingFile
	csv     *table.Writer
	colours bool

	// Rows are gathered in one batch while another core writes the one before.
	width, batches   int
	batch, handedOff []string
	writing          sync.WaitGroup
	syncing          errgroup.Group // keeps the disk busy meanwhile, so that commit has little to wait for
}

func createTypedCatalogue(path string, source *typer) (*typedCatalogue, error) {
	o := &typedCatalogue{path: path, source: source}
	var added []string
	if o.colours = source.Label != nil && source.Label.Source() == input.ColourCut; o.colours {
		added = append(added, "is_red")
	}
	if source.maps != nil {
		added = append(added, source.names...)
	}
	added = append(added, statusColumn)

	// A column that has a new one's name is kept under another.
	names := slices.Concat(source.Names, added)
	for i, name := range source.Names {
		if slices.ContainsFunc(added, func(other string) bool { return table.SameName(name, other) }) {
			for slices.Contains(names, name) {
				name = "old_" + name
			}
			names[i] = name
		}
	}
	var err error
	if o.file, err = renameio.NewPendingFile(path, renameio.WithTempDir(filepath.Dir(path)), renameio.WithPermissions(0o666)); err != nil {
		return nil, o.explain(err)
	}
	o.syncing.SetLimit(1)
	o.csv, o.width = table.NewWriter(o.file), len(names)
	for col, unit := range source.Units[:min(len(source.Units), source.Width)] {
		if unit != "" && !strings.ContainsAny(names[col], "([") && source.ScalesByUnit(col) {
			names[col] += " [" + unit + "]"
		}
	}
	_ = o.csv.Write(names...) // commit reports a failure
	return o, nil
}

func (o *typedCatalogue) write(g *galaxy) {
	fields := o.batch
	for col := range o.source.Width {
		fields = append(fields, o.source.Text(col))
	}
	optional := func(v int, present bool) string {
		if !present {
			return ""
		}
		return strconv.Itoa(v)
	}
	if o.colours {
		fields = append(fields, optional(g.label, g.label != input.NoLabel))
	}
	if o.source.maps != nil {
		for _, t := range g.types {
			fields = append(fields, optional(int(t), g.hasTypes()))
		}
	}
	fields = append(fields, fateNames[g.fate])
	const batchFields = 1 << 16
	if o.batch = fields; len(fields) >= batchFields {
		o.handOff()
	}
}

func (o *typedCatalogue) handOff() {
	o.writing.Wait()
	o.batch, o.handedOff = o.handedOff[:0], o.batch
	o.writing.Go(func() {
		for row := range slices.Chunk(o.handedOff, o.width) {
			_ = o.csv.Write(row...) // commit reports a failure
		}
		const batchesPerSync = 64 // some tens of megabytes
		if o.batches++; o.batches%batchesPerSync == 0 {
			o.syncing.TryGo(o.file.Sync)
		}
	})
}

func (o *typedCatalogue) commit() error {
	o.handOff()
	o.writing.Wait()
	if err := cmp.Or(o.csv.Flush(), o.syncing.Wait()); err != nil {
		return o.explain(err)
	}
	return o.explain(o.file.CloseAtomicallyReplace())
}

// discard deletes the temporary file, unless it was committed.
func (o *typedCatalogue) discard() {
	o.writing.Wait()
	_ = o.syncing.Wait()
	_ = o.file.Cleanup()
}

// explain names the file that the user asked for, not the temporary one.
func (o *typedCatalogue) explain(err error) error {
	if err == nil {
		return nil
	}
	if failure, ok := errors.AsType[*fs.PathError](err); ok {
		err = failure.Err
	}
	return fmt.Errorf("cannot write %s: %w", o.path, err)
}
