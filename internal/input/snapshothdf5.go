package input

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"

	"weft/hdf5io"
)

const (
	headerGroup = "/Header"
	darkGroup   = "/PartType1"
	swiftLength = "Unit length in cgs (U_L)"

	centimetresPerKilometre = 1e5
)

// readHDF5Part reads the header of a file of Gadget-2, Gadget-4, AREPO or SWIFT.
func readHDF5Part(f *hdf5io.File) (part, error) {
	path := f.Path()
	if !f.HasGroup(headerGroup) || !f.HasAttr(headerGroup, "NumPart_ThisFile") && !f.HasGroup(darkGroup) {
		return part{}, fmt.Errorf("%s: %w", path, ErrNotSnapshot)
	}
	h, err := readHDF5Header(f)
	if err != nil {
		return part{}, fmt.Errorf("%s: %w", path, err)
	}
	p := part{header: h, path: path, open: func() (columns, error) {
		f, err := hdf5io.Open(path)
		if err != nil {
			return columns{}, err
		}
		c, err := darkColumns(f)
		if err != nil {
			f.Close()
		}
		return c, err
	}}
	claimed := typeCount(f, "NumPart_ThisFile", darkMatter)
	if claimed == 0 && !f.HasDataset(darkGroup+"/Coordinates") {
		return p, nil
	}
	c, err := darkColumns(f)
	if err != nil {
		return p, err
	}
	p.count = c.pos.Dims[0]
	// SWIFT's virtual file holds the whole set, under the header of one part.
	if f.HasAttr(headerGroup, "NumPart_ThisFile") && claimed != uint64(p.count) && number(f, []string{headerGroup}, "Virtual") != 1 {
		return p, fmt.Errorf("%s: the header counts %d dark-matter particles in this file, but it holds %d", path, claimed, p.count)
	}
	return p, nil
}

// typeCount returns one particle type's entry in a count of the header, or 0.
func typeCount(f *hdf5io.File, name string, particleType int) uint64 {
	counts, err := hdf5io.Attrs[uint64](f, headerGroup, name)
	if err != nil || particleType >= len(counts) {
		return 0
	}
	return counts[particleType]
}

func readHDF5Header(f *hdf5io.File) (h header, err error) {
	own := []string{headerGroup}
	anywhere := []string{"/Cosmology", headerGroup, "/Parameters", "/Units"}
	if sides := vector(f, own, "BoxSize"); len(sides) > 0 && slices.Max(sides) != 0 {
		if h.box, err = cubicSide(sides); err != nil {
			return h, err
		}
	}
	h.files = int(min(firstPositive(number(f, own, "NumFilesPerSnapshot"), 1), math.MaxInt32))
	h.total = typeCount(f, "NumPart_Total", darkMatter) | typeCount(f, "NumPart_Total_HighWord", darkMatter)<<32
	h.cosmology = attributeParameters(f, anywhere...)
	masses := append(vector(f, own, "MassTable"), 0, 0, 0)
	h.mass = masses[darkMatter]
	h.zoom = typeCount(f, "NumPart_Total", 2) > 0 && !lighter(masses[2], h.mass)
	fromRedshift := 1 / (1 + number(f, own, "Redshift"))

	if f.HasAttr(headerGroup, "Scale-factor") || f.HasAttr("/Units", swiftLength) && f.HasGroup("/Cosmology") {
		// SWIFT's lengths have no h, and its velocities are peculiar.
		length := number(f, anywhere, swiftLength)
		h.format = "SWIFT"
		h.time = firstPositive(number(f, anywhere, "Scale-factor"), fromRedshift, 1)
		h.length = firstPositive(megaparsecs(length) * h.cosmology["h"])
		h.speed = length / number(f, anywhere, "Unit time in cgs (U_t)") / centimetresPerKilometre
		if h.length == 0 {
			err = errors.New("lacks the unit of length in /Units or the h in /Cosmology that SWIFT's lengths need")
		}
		return h, err
	}
	kms := firstPositive(number(f, anywhere, "UnitVelocity_in_cm_per_s")/centimetresPerKilometre, 1)
	h.format = "Gadget HDF5"
	h.time = firstPositive(number(f, own, "Time"), fromRedshift, 1)
	h.length = firstPositive(megaparsecs(number(f, anywhere, "UnitLength_in_cm", swiftLength)))
	h.speed = kms * math.Sqrt(h.time)
	// Gadget-4 can run in units without h: HubbleParam is then 1, and Hubble is H0.
	if hubble := firstPositive(number(f, []string{"/Parameters"}, "Hubble") * kms / h.length / 100); hubble != 0 && h.cosmology["h"] == 1 {
		h.length *= hubble
		h.cosmology["h"] = hubble
	}
	return h, nil
}

// megaparsecs converts a unit of length. Programs round the parsec differently,
// so a unit close to a power of ten is taken to be that power.
func megaparsecs(centimetres float64) float64 {
	length := centimetres / hdf5io.CentimetresPerMpc
	if round := math.Pow(10, math.Round(math.Log10(length))); math.Abs(length/round-1) < 3e-3 {
		return round
	}
	return length
}

// darkColumns opens the arrays of the dark matter, and checks their shapes.
func darkColumns(f *hdf5io.File) (c columns, err error) {
	if c.pos, err = datasetArray(f, darkGroup+"/Coordinates"); err != nil {
		return c, err
	}
	if len(c.pos.Dims) != 2 || c.pos.Dims[1] != 3 {
		return c, fmt.Errorf("%s: has the shape %v, not [n 3]", c.pos.Name, c.pos.Dims)
	}
	optional := func(name string, dims []int) *Array {
		if !f.HasDataset(name) || err != nil {
			return nil
		}
		var a *Array
		if a, err = datasetArray(f, name); err == nil && !slices.Equal(a.Dims, dims) {
			err = fmt.Errorf("%s: has the shape %v, not %v", a.Name, a.Dims, dims)
		}
		if err == nil {
			err = a.checkWritten()
		}
		return a
	}
	c.vel = optional(darkGroup+"/Velocities", c.pos.Dims)
	c.id = optional(darkGroup+"/ParticleIDs", c.pos.Dims[:1])
	return c, cmp.Or(err, c.pos.checkWritten())
}
