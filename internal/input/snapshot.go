package input

import (
	"errors"
	"fmt"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"weft/hdf5io"
	"weft/internal/mesh"
)

// SnapshotOptions is what the user says about a snapshot. Zero means "not given".
type SnapshotOptions struct {
	Unit              string  // of length in the file: "kpc/h" or "Mpc/h"
	Box               float64 // Mpc/h; it must agree with the file's
	InitialConditions string  // a snapshot that shows where each ID began
}

// Snapshot is the dark-matter particles of a simulation, in files whose
// headers have been checked.
type Snapshot struct {
	Name        string
	Format      string
	Files       []string // all that it reads, those of the initial conditions last
	Count       int
	Side        int     // the cube root of Count, or 0 if that is not whole
	Box         float64 // Mpc/h
	ScaleFactor float64
	Cosmology   Parameters

	header
	parts   []part
	initial *Snapshot
}

// header is what one file says about its whole snapshot, in the file's units.
type header struct {
	format    string
	files     int
	total     uint64
	box       float64
	mass      float64 // of one particle in 1e10 M_sun/h; 0 if unknown
	zoom      bool    // there are heavier dark-matter particles too
	time      float64 // the scale factor
	length    float64 // Mpc/h per stored length; 0 if unknown
	speed     float64 // km/s of peculiar velocity per stored velocity
	cosmology Parameters
}

// part is one file of a snapshot.
type part struct {
	header
	path  string
	count int
	open  func() (columns, error)
}

// columns are the open arrays of a part. Any but pos may be nil.
type columns struct{ pos, vel, id *Array }

func (c columns) close() {
	c.pos.Close()
	c.vel.Close()
	c.id.Close()
}

// ErrNotSnapshot is the cause of a failure to open, as a snapshot, a file that
// holds something else.
var ErrNotSnapshot = errors.New("is not a Gadget, AREPO or SWIFT snapshot, nor an array of positions")

// OpenSnapshot reads the headers of a snapshot. The name is any file of the
// set, the set's stem, its folder, or an array of positions in lattice order.
func OpenSnapshot(name string, o SnapshotOptions) (*Snapshot, error) {
	s := &Snapshot{Name: name}
	if err := s.readHeaders(); err != nil {
		return nil, err
	}
	if err := s.settleUnits(o); err != nil {
		return nil, err
	}
	s.Format, s.ScaleFactor, s.Cosmology = s.format, s.time, s.cosmology
	if side := int(math.Round(math.Cbrt(float64(s.Count)))); side*side*side == s.Count {
		s.Side = side
	}
	if o.InitialConditions != "" {
		var err error
		if s.initial, err = OpenSnapshot(o.InitialConditions, SnapshotOptions{Box: s.Box}); err != nil {
			return nil, err
		}
		if s.initial.Count != s.Count {
			return nil, fmt.Errorf("%s: has %d dark-matter particles, and %s has %d", o.InitialConditions, s.initial.Count, name, s.Count)
		}
		s.Files = append(s.Files, s.initial.Files...)
	}
	return s, nil
}

func (s *Snapshot) readHeaders() (err error) {
	file, dataset := SplitName(s.Name)
	s.Files = []string{file}
	if dataset == "" || strings.HasPrefix(dataset, darkGroup) {
		dataset = "" // the header, and the IDs, go with the dark matter
		if s.Files, err = snapshotFiles(file); err != nil {
			return err
		}
	}
	for i, path := range s.Files {
		p, err := readPart(joinName(path, dataset))
		if err != nil {
			return err
		}
		if i == 0 {
			s.header = p.header
		}
		if p.box != s.box || p.time != s.time || p.files != s.files {
			return fmt.Errorf("%s: its box, time or number of files differs from that of %s: they are not of one snapshot", path, s.Files[0])
		}
		if p.count > 0 {
			s.Count += p.count
			s.parts = append(s.parts, p)
		}
	}
	switch {
	case uint64(s.Count) != s.total && (s.total != 0 || s.files > 1):
		return fmt.Errorf("%s: the header counts %d dark-matter particles, but the %d file(s) hold %d", s.Name, s.total, len(s.Files), s.Count)
	case s.Count == 0:
		return fmt.Errorf("%s: has no dark-matter (type 1) particles", s.Name)
	case float64(s.Count) > cubed(MaxSide):
		return fmt.Errorf("%s: has %d particles, above the limit of %d³", s.Name, s.Count, MaxSide)
	case s.zoom:
		return fmt.Errorf("%s: has heavier dark-matter particles of type 2, as a zoom simulation does: Weft needs a box of equal masses", s.Name)
	}
	return nil
}

// readPart reads the header of one file, of whichever format.
func readPart(name string) (part, error) {
	file, dataset := SplitName(name)
	if dataset != "" {
		return readPositions(name)
	}
	raw, size, err := openRegular(file)
	if err != nil {
		return part{}, err
	}
	defer raw.Close()
	if _, err := readNpyHeader(raw, size); !errors.Is(err, errNotNpy) {
		return readPositions(name)
	}
	if p, err := readGadget(file, raw, size); !errors.Is(err, ErrNotSnapshot) {
		return p, err
	}
	f, err := hdf5io.Open(file)
	if errors.Is(err, hdf5io.ErrNotHDF5) {
		return part{}, fmt.Errorf("%s: %w", file, ErrNotSnapshot)
	}
	if err != nil {
		return part{}, err
	}
	defer f.Close()
	return readHDF5Part(f)
}

// readPositions takes an array of shape [n, 3] as particles whose ID is their row.
func readPositions(name string) (part, error) {
	a, err := OpenArray(name)
	if err != nil {
		return part{}, err
	}
	defer a.Close()
	if len(a.Dims) != 2 || a.Dims[1] != 3 {
		return part{}, fmt.Errorf("%s: %w", name, ErrNotSnapshot)
	}
	if a.fortran {
		return part{}, fmt.Errorf("%s: positions in Fortran order cannot be read: save them with numpy.ascontiguousarray", name)
	}
	m, err := a.metadata()
	p := part{path: name, count: a.Dims[0], open: func() (columns, error) {
		pos, err := OpenArray(name)
		return columns{pos: pos}, err
	}}
	p.header = header{format: "positions", total: uint64(p.count), box: m.Box, time: firstPositive(m.time, 1), length: 1, cosmology: m.cosmology}
	return p, errors.Join(err, a.checkWritten())
}

// firstPositive returns the first value that is a positive, finite number, or 0.
func firstPositive(values ...float64) float64 {
	for _, v := range values {
		if v > 0 && finite(v) {
			return v
		}
	}
	return 0
}

// setMember matches base.K and base.K.hdf5.
var setMember = regexp.MustCompile(`^(.*)\.(\d+)(\.hdf5|\.h5|\.hdf)?$`)

// snapshotFiles returns all the files of the set that a file, stem or folder names.
func snapshotFiles(name string) ([]string, error) {
	first, err := anyFileOf(name)
	if err != nil {
		return nil, err
	}
	p, err := readPart(first)
	if err != nil {
		return nil, err
	}
	m := setMember.FindStringSubmatch(first)
	if p.files <= 1 || m == nil && uint64(p.count) == p.total {
		return []string{first}, nil
	}
	if m == nil {
		return nil, fmt.Errorf("%s: is one of a set of %d files, but is not named base.K or base.K.hdf5, so the others cannot be found", first, p.files)
	}
	var files []string
	for k := range p.files {
		file := fmt.Sprintf("%s.%d%s", m[1], k, m[3])
		if !exists(file) {
			return nil, fmt.Errorf("%s: is missing from a set of %d files", file, p.files)
		}
		files = append(files, file)
	}
	if !slices.Contains(files, first) {
		return nil, fmt.Errorf("%s: its number lies outside its set of %d files", first, p.files)
	}
	return files, nil
}

func anyFileOf(name string) (string, error) {
	info, err := os.Stat(name)
	if errors.Is(err, fs.ErrNotExist) {
		for _, suffix := range []string{".0", ".0.hdf5", ".0.h5", ".hdf5"} {
			if exists(name + suffix) {
				return name + suffix, nil
			}
		}
	}
	if err != nil || !info.IsDir() {
		return name, nil // opening it reports any fault
	}
	entries, err := os.ReadDir(name)
	if err != nil {
		return "", err
	}
	var firsts []string
	for _, entry := range entries {
		m := setMember.FindStringSubmatch(entry.Name())
		if !strings.HasPrefix(entry.Name(), ".") && (m != nil && m[2] == "0" || len(entries) == 1) {
			firsts = append(firsts, entry.Name())
		}
	}
	if len(firsts) != 1 {
		return "", fmt.Errorf("%s: the folder holds %d sets of files named base.0 or base.0.hdf5, not one: name a file", name, len(firsts))
	}
	return filepath.Join(name, firsts[0]), nil
}

// settleUnits sets the unit of length and the box.
func (s *Snapshot) settleUnits(o SnapshotOptions) (err error) {
	switch given := map[string]float64{"kpc/h": 1e-3, "mpc/h": 1}[strings.ToLower(o.Unit)]; {
	case given != 0 && s.length != 0 && given != s.length && s.format != "positions":
		return fmt.Errorf("%s: states a unit of %g Mpc/h, not %s", s.Name, s.length, o.Unit)
	case given != 0:
		s.length = given
	case o.Unit != "":
		return fmt.Errorf("the unit %q is neither kpc/h nor Mpc/h", o.Unit)
	case s.length == 0:
		if s.length = s.inferLength(o.Box); s.length == 0 {
			return fmt.Errorf("%s: does not say whether its box of %g is in kpc/h or Mpc/h: set the unit", s.Name, s.box)
		}
	}
	if s.Box, err = settleBox(s.Name, s.box*s.length, o.Box); err != nil {
		return err
	}
	if s.Box == 0 {
		return fmt.Errorf("%s: does not state its box: give the size in Mpc/h", s.Name)
	}
	if s.box == 0 {
		s.box = s.Box / s.length
	}
	return nil
}

// inferLength chooses between kpc/h and Mpc/h, or returns 0. It goes by the
// box that the user gave, else by the particles' mass, which must make up the
// mean density, else by the sizes that simulations have.
func (s *Snapshot) inferLength(givenBox float64) float64 {
	weighed := math.Cbrt(s.mass * float64(s.Count) / (hdf5io.CriticalDensity * s.cosmology["omega_m"]))
	for _, box := range []float64{givenBox, weighed} {
		for _, length := range []float64{1e-3, 1} {
			if ratio := s.box * length / box; ratio > 0.7 && ratio < 1.4 {
				return length
			}
		}
	}
	switch {
	case s.box >= 10000:
		return 1e-3
	case s.box <= 4000:
		return 1
	}
	return 0
}

// Memory returns the most bytes that a member of a team needs to read the
// snapshot, the particles included.
func (s *Snapshot) Memory(team int, withVelocity bool) int64 {
	fields := int64(3)
	if withVelocity {
		fields = 6
	}
	share := int64(s.Count/team + 1)
	if s.Side == 0 {
		return 4 * fields * share * 3 / 2 // slabs of space hold unequal numbers
	}
	bytes := fields*mesh.FieldBytes(s.Side, team, 0) + 4*share
	if s.initial != nil {
		bytes += siteTableBytes * share
	}
	return bytes
}
