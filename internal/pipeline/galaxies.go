package pipeline

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"weft/internal/cosmo"
	"weft/internal/info"
	"weft/internal/input"
	"weft/internal/sky"
	"weft/internal/table"
)

// GalaxyMaps holds what gives a galaxy its types. Cubes are indexed [x][y][z].
type GalaxyMaps struct {
	Box       sky.Box
	Cosmology cosmo.Cosmology // turns redshifts into distances
	Alpha     float64         // the stake that the decisions were made with
	Names     []string        // of the classifiers
	Decisions [][]uint8       // by classifier
	Mask      []uint8         // nil if every voxel is observed
}

// GalaxySpec says which catalogue to read and what to do with it.
type GalaxySpec struct {
	Catalogue string
	Label     string   // the column to predict; "" for the colour
	Columns   []string // names for all the columns, if the file has none
	Types     []string // without maps, the columns of types; by default those named after a method
	Output    string   // a CSV file for the catalogue with its types, or ""
	// Visit, if set, is called in row order for each galaxy inside the box, with its index in the
	// summary's labels or input.NoLabel.
	Visit func(position [3]float64, label int)
}

// A fate says whether a row counts towards U3, or why not.
type fate int

const (
	used fate = iota
	notGalaxy
	noPosition
	outsideBox
	unobserved
	unlabelled
	fates
)

// statusColumn holds each row's fate in a catalogue that is written back.
const statusColumn = "weft_status"

var fateNames = [fates]string{"used", "not_galaxy", "no_position", "outside_box", "unobserved", "unlabelled"}

// galaxy is what is found out about one row.
type galaxy struct {
	fate     fate
	position [3]float64
	block    int
	label    int
	types    []uint8 // by classifier; set unless the fate leaves the row without a voxel
}

func (g *galaxy) hasTypes() bool { return g.fate == used || g.fate >= unobserved }

// typer gives types to the rows of a catalogue, from maps or from its own columns.
type typer struct {
	*input.Catalogue
	maps    *GalaxyMaps
	names   []string
	columns []int // of types, if there are no maps
	status  int   // the column of fates that an earlier pass wrote, or −1
}

func openTyper(spec GalaxySpec, maps *GalaxyMaps) (*typer, error) {
	if maps != nil && !maps.Box.Placed() {
		return nil, fmt.Errorf("the galaxies of %s cannot be placed: the box has no corner", spec.Catalogue)
	}
	wanted := spec.Types
	if len(wanted) == 0 {
		wanted = []string{"tweb", "diva", "origami", "vweb"}
	}
	c, err := input.OpenCatalogue(spec.Catalogue, input.CatalogueOptions{Label: spec.Label, Columns: spec.Columns, Types: wanted})
	if err != nil {
		return nil, err
	}
	t := &typer{Catalogue: c, maps: maps}
	if maps != nil {
		t.names, err = maps.Names, c.FindPositions(maps.Cosmology)
	} else {
		err = t.findTypeColumns(wanted, len(spec.Types) > 0)
	}
	if err != nil {
		c.Close()
		return nil, err
	}
	return t, nil
}

func (t *typer) findTypeColumns(names []string, required bool) (err error) {
	if t.status, err = t.Column(statusColumn); err != nil {
		return err
	}
	find := t.Column
	if required {
		find = t.Require
	}
	for _, name := range names {
		col, err := find(name)
		if err != nil {
			return err
		}
		if col >= 0 && !slices.Contains(t.columns, col) {
			t.names, t.columns = append(t.names, name), append(t.columns, col)
		}
	}
	if len(t.names) == 0 {
		return fmt.Errorf("%s has no column of web types (%s): give --maps, or name the columns with --types", t.Path, strings.Join(names, ", "))
	}
	return nil
}

// read fills g from the current row.
func (t *typer) read(g *galaxy) (err error) {
	g.fate, g.label = notGalaxy, input.NoLabel
	if !t.IsGalaxy() {
		return nil
	}
	if t.maps != nil {
		err = t.lookUpTypes(g)
	} else {
		err = t.readTypes(g)
	}
	if err == nil && g.hasTypes() && t.Label != nil {
		g.label, err = t.Label.Of()
	}
	if g.fate == used && g.label == input.NoLabel && t.Label != nil {
		g.fate = unlabelled
	}
	return err
}

func (t *typer) lookUpTypes(g *galaxy) error {
	position, known, err := t.Position()
	if g.fate = noPosition; !known {
		return err
	}
	node, inside := t.maps.Box.Nearest(position)
	if g.fate = outsideBox; !inside {
		return nil
	}
	n := t.maps.Box.Grid
	voxel := (node[0]*n+node[1])*n + node[2]
	g.fate, g.position, g.block = used, position, info.Block(n, node[0], node[1], node[2])
	if t.maps.Mask != nil && t.maps.Mask[voxel] == 0 {
		g.fate = unobserved
	}
	for c, decisions := range t.maps.Decisions {
		g.types[c] = decisions[voxel]
	}
	return nil
}

func (t *typer) readTypes(g *galaxy) (err error) {
	g.fate = used
	if t.status >= 0 {
		// Whether a row has a label is found anew, since the label may be another column now.
		if earlier := fate(slices.Index(fateNames[:unlabelled], t.Text(t.status))); earlier > used {
			g.fate = earlier
		}
	}
	for c := 0; c < len(t.columns) && err == nil; c++ {
		g.types[c], err = t.Type(t.columns[c])
	}
	return err
}

// CheckCatalogue reads a catalogue through, as TypeGalaxies will once there are maps of the box.
func CheckCatalogue(ctx context.Context, spec GalaxySpec, box sky.Box, model cosmo.Cosmology) error {
	spec.Output, spec.Visit = "", nil
	return TypeGalaxies(ctx, spec, &GalaxyMaps{Box: box, Cosmology: model}, info.NewSummary())
}

// TypeGalaxies gives each galaxy its types, and adds the count tables and U3 to the summary.
// With nil maps the types are the catalogue's own. Memory does not grow with the catalogue,
// unless spec.Visit is set.
func TypeGalaxies(ctx context.Context, spec GalaxySpec, maps *GalaxyMaps, summary *info.Summary) error {
	t, err := openTyper(spec, maps)
	if err != nil {
		return err
	}
	defer t.Close()
	var out *typedCatalogue
	if spec.Output != "" {
		if out, err = createTypedCatalogue(spec.Output, t); err != nil {
			return err
		}
		defer out.discard()
	}
	census := newCensus(len(t.names))
	g := galaxy{types: make([]uint8, len(t.names))}
	for row := 0; t.Next(); row++ {
		if row%4096 == 0 && ctx.Err() != nil {
			return ctx.Err()
		}
		if err := t.read(&g); err != nil {
			return err
		}
		census.add(&g, spec.Visit != nil)
		if out != nil {
			out.write(&g)
		}
	}
	if err := t.Err(); err != nil {
		return err
	}
	if maps != nil && census.fates[used]+census.fates[unobserved]+census.fates[unlabelled] == 0 {
		return fmt.Errorf("%s: no galaxy lies inside the box (%v): check the box's corner, and that columns %s are degrees and a redshift, or Mpc/h",
			t.Path, maps.Box, t.PositionColumns())
	}
	census.report(t, summary, spec.Visit)
	if out != nil {
		return out.commit()
	}
	return nil
}

// census counts galaxies, with labels numbered as the catalogue first met them.
type census struct {
	fates     [fates]int64
	counts    [][info.Blocks][info.Types][input.MaxLabels]int64 // by classifier
	undecided []int64
	inside    []visit
}

type visit struct {
	position [3]float64
	label    int
}

func newCensus(classifiers int) *census {
	return &census{counts: make([][info.Blocks][info.Types][input.MaxLabels]int64, classifiers), undecided: make([]int64, classifiers)}
}

func (s *census) add(g *galaxy, remember bool) {
	s.fates[g.fate]++
	if remember && g.hasTypes() {
		s.inside = append(s.inside, visit{g.position, g.label})
	}
	if g.fate != used {
		return
	}
	for c, t := range g.types {
		if t >= info.Types {
			s.undecided[c]++
		} else {
			s.counts[c][g.block][t][max(g.label, 0)]++ // without labels, all share the first
		}
	}
}

// report sorts the labels, so that the order of the rows does not matter, and fills the summary.
func (s *census) report(t *typer, summary *info.Summary, visitor func([3]float64, int)) {
	n := s.fates
	tally := &info.Galaxies{
		NotGalaxies: n[notGalaxy], NoPosition: n[noPosition], OutsideBox: n[outsideBox],
		Unobserved: n[unobserved], Unlabelled: n[unlabelled], Used: n[used],
	}
	for _, count := range n {
		tally.Rows += count
	}
	tally.Total = tally.Rows - tally.NotGalaxies
	if t.maps != nil {
		tally.Alpha = &t.maps.Alpha
	}
	met := []string{"all"}
	if t.Label != nil {
		tally.Label, met = t.Label.Source(), t.Label.Names()
	} else {
		summary.Notes = append(summary.Notes, "U3 is undefined: the catalogue has no colours (is_red, or Mr with grModelColor or g and r), and no label column was named")
	}
	tally.Labels = slices.SortedFunc(slices.Values(met), compareLabels)
	sorted := make([]int, len(met))
	for i, name := range met {
		sorted[i] = slices.Index(tally.Labels, name)
	}
	summary.Galaxies = tally
	for c, name := range t.names {
		blocks := make([]info.CountTable, info.Blocks)
		for b := range blocks {
			blocks[b] = info.NewCountTable(len(met))
			for ty := range info.Types {
				for i, label := range sorted {
					blocks[b][ty][label] = s.counts[c][b][ty][i]
				}
			}
		}
		u := summary.Add(name)
		u.SetU3(blocks)
		if u.Undecided = s.undecided[c]; t.Label == nil {
			u.U3, u.U3Error, u.U3ErrorKind = nil, nil, ""
		}
	}
	for _, v := range s.inside {
		if v.label != input.NoLabel {
			v.label = sorted[v.label]
		}
		visitor(v.position, v.label)
	}
}

// compareLabels puts words first, in alphabetical order, and then numbers by value.
func compareLabels(a, b string) int {
	x, aIsNumber := table.ParseFloat(a)
	y, bIsNumber := table.ParseFloat(b)
	switch {
	case aIsNumber && bIsNumber:
		return cmp.Compare(x, y)
	case aIsNumber:
		return 1
	case bIsNumber:
		return -1
	}
	return cmp.Compare(strings.ToLower(a), strings.ToLower(b))
}
