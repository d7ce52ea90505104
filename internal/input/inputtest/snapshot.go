package inputtest

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"fmt"
	"math"
	"os"

	"weft/hdf5io"
)

// The cosmology of every snapshot.
const (
	OmegaM      = 0.3
	H           = 0.7
	ScaleFactor = 0.25
)

// Format is a program's snapshot format.
type Format string

// The formats.
const (
	Gadget1     Format = "gadget1"
	Gadget2     Format = "gadget2"
	Gadget2HDF5 Format = "gadget2-hdf5" // also Quijote's
	Arepo       Format = "arepo"
	Gadget4     Format = "gadget4"
	Swift       Format = "swift"
)

// Layout says how a snapshot is stored.
type Layout struct {
	Format    Format
	BigEndian bool   // binary formats only
	Double    bool   // 64-bit positions and velocities
	LongIDs   bool   // 64-bit IDs
	Kpc       bool   // lengths in kpc, not Mpc
	Split     []int  // dark-matter particles in each file; nil for a single file
	Gas       int    // gas particles in each file
	HighWord  uint32 // of the total count
	Storage   hdf5io.Storage
}

// file is one file's share of a snapshot, in stored units.
type file struct {
	Layout
	Particles
	total, files  int
	length, speed float64 // stored units per Mpc/h and per km/s
}

// WriteSnapshot writes the files of a snapshot and returns their names.
func WriteSnapshot(stem string, p Particles, l Layout) (names []string, err error) {
	f := file{Layout: l, total: len(p.IDs), files: max(1, len(l.Split)), length: 1, speed: 1 / math.Sqrt(ScaleFactor)}
	if l.Kpc {
		f.length = 1000
	}
	if l.Format == Swift {
		f.length, f.speed = f.length/H, 1
	}
	lo := 0
	for k := range f.files {
		name, hi := stem, f.total
		if l.Split != nil {
			name, hi = fmt.Sprintf("%s.%d", stem, k), lo+l.Split[k]
		}
		f.Particles = Particles{p.Box, p.Pos[lo:hi], p.Vel[lo:hi], p.IDs[lo:hi]}
		if l.Format == Gadget1 || l.Format == Gadget2 {
			err = cmp.Or(err, f.writeBinary(name))
		} else {
			name += ".hdf5"
			err = cmp.Or(err, f.writeHDF5(name))
		}
		names, lo = append(names, name), hi
	}
	return names, err
}

func (f file) mass() float64 { return 27.7537 * OmegaM * f.Box * f.Box * f.Box / float64(f.total) }

// scaled flattens vectors, after so many leading zero vectors.
func scaled[T float32 | float64](lead int, vectors [][3]float32, factor float64) []T {
	out := make([]T, 3*lead, 3*(lead+len(vectors)))
	for _, v := range vectors {
		out = append(out, T(float64(v[0])*factor), T(float64(v[1])*factor), T(float64(v[2])*factor))
	}
	return out
}

func narrowed(ids []uint64) []uint32 {
	out := make([]uint32, len(ids))
	for i, id := range ids {
		out[i] = uint32(id)
	}
	return out
}

func (f file) writeBinary(name string) (err error) {
	var order binary.ByteOrder = binary.LittleEndian
	if f.BigEndian {
		order = binary.BigEndian
	}
	var out bytes.Buffer
	put := func(values ...any) {
		for _, v := range values {
			err = cmp.Or(err, binary.Write(&out, order, v))
		}
	}
	record := func(label string, data any) {
		size := uint32(binary.Size(data))
		if f.Format == Gadget2 {
			put(uint32(8), []byte(label), size+8, uint32(8))
		}
		put(size, data, size)
	}
	header := make([]byte, 256)
	for offset, v := range map[int]any{
		0: []int32{int32(f.Gas), int32(len(f.IDs))}, 32: f.mass(), 72: ScaleFactor, 80: 1/ScaleFactor - 1,
		96: []uint32{uint32(f.Gas * f.files), uint32(f.total)}, 124: int32(f.files),
		128: []float64{f.Box * f.length, OmegaM, 1 - OmegaM, H}, 172: f.HighWord,
	} {
		_, encodeErr := binary.Encode(header[offset:], order, v)
		err = cmp.Or(err, encodeErr)
	}
	record("HEAD", header)
	if f.Double {
		record("POS ", scaled[float64](f.Gas, f.Pos, f.length))
		record("VEL ", scaled[float64](f.Gas, f.Vel, f.speed))
	} else {
		record("POS ", scaled[float32](f.Gas, f.Pos, f.length))
		record("VEL ", scaled[float32](f.Gas, f.Vel, f.speed))
	}
	if ids := append(make([]uint64, f.Gas, f.Gas+len(f.IDs)), f.IDs...); f.LongIDs {
		record("ID  ", ids)
	} else {
		record("ID  ", narrowed(ids))
	}
	return cmp.Or(err, os.WriteFile(name, out.Bytes(), 0o600))
}

// writeHDF5 leaves the errors of single steps to Commit, which returns the first.
func (f file) writeHDF5(name string) error {
	out, err := hdf5io.Create(name)
	if err != nil {
		return err
	}
	defer out.Close()
	f.writeHeader(out)
	if n := len(f.IDs); n > 0 {
		vectors := writeVectors[float32]
		if f.Double {
			vectors = writeVectors[float64]
		}
		err = cmp.Or(vectors(out, "/PartType1/Coordinates", f.Pos, f.length, f.Storage),
			vectors(out, "/PartType1/Velocities", f.Vel, f.speed, f.Storage))
		if f.LongIDs {
			err = cmp.Or(err, hdf5io.WriteAll(out, "/PartType1/ParticleIDs", f.IDs))
		} else {
			err = cmp.Or(err, hdf5io.WriteAll(out, "/PartType1/ParticleIDs", narrowed(f.IDs)))
		}
	}
	return cmp.Or(err, out.Commit())
}

func writeVectors[T float32 | float64](f *hdf5io.File, name string, vectors [][3]float32, factor float64, s hdf5io.Storage) error {
	const piece = 1 << 20
	d, err := hdf5io.CreateDataset[T](f, name, []int{len(vectors), 3}, s)
	for lo := 0; lo < len(vectors) && err == nil; lo += piece {
		some := vectors[lo:min(lo+piece, len(vectors))]
		err = hdf5io.Write(d, scaled[T](0, some, factor), []int{lo, 0}, []int{len(some), 3})
	}
	return err
}

func (f file) writeHeader(out *hdf5io.File) {
	set := func(group string, values map[string]float64) {
		for name, v := range values {
			_ = hdf5io.SetAttr(out, group, name, v)
		}
	}
	types := map[Format]int{Gadget2HDF5: 6, Arepo: 6, Gadget4: 2, Swift: 7}[f.Format]
	perType := func(dark uint64) []uint64 { return append([]uint64{0, dark}, make([]uint64, types-2)...) }
	_ = hdf5io.SetAttrs(out, "/Header", "NumPart_ThisFile", narrowed(perType(uint64(len(f.IDs)))))
	_ = hdf5io.SetAttr(out, "/Header", "NumFilesPerSnapshot", int32(f.files))
	if f.Format == Gadget4 {
		_ = hdf5io.SetAttrs(out, "/Header", "NumPart_Total", perType(uint64(f.HighWord)<<32|uint64(f.total)))
	} else {
		_ = hdf5io.SetAttrs(out, "/Header", "NumPart_Total", narrowed(perType(uint64(f.total))))
		_ = hdf5io.SetAttrs(out, "/Header", "NumPart_Total_HighWord", narrowed(perType(uint64(f.HighWord))))
	}
	box, unit := f.Box*f.length, 3.085678e24
	if f.Kpc {
		unit /= 1000
	}
	if f.Format == Swift {
		_ = hdf5io.SetAttrs(out, "/Header", "BoxSize", []float64{box, box, box})
		set("/Header", map[string]float64{"Scale-factor": ScaleFactor, "Time": 0.002})
		set("/Cosmology", map[string]float64{"Omega_cdm": OmegaM - 0.05, "Omega_b": 0.05, "h": H, "w_0": -1})
		set("/Units", map[string]float64{"Unit length in cgs (U_L)": unit, "Unit time in cgs (U_t)": unit / 1e5})
		return
	}
	_ = hdf5io.SetAttrs(out, "/Header", "MassTable", append([]float64{0, f.mass()}, make([]float64, types-2)...))
	set("/Header", map[string]float64{"BoxSize": box, "Time": ScaleFactor})
	group := "/Header"
	if f.Format == Gadget4 {
		group = "/Parameters"
	}
	set(group, map[string]float64{"Omega0": OmegaM, "HubbleParam": H})
	if f.Format != Gadget2HDF5 {
		set(group, map[string]float64{"UnitLength_in_cm": unit, "UnitVelocity_in_cm_per_s": 1e5})
	}
}
