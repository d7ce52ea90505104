package hdf5io

import (
	"cmp"
	"math"

	"weft/internal/cosmo"
	"weft/internal/mesh"
	"weft/internal/slab"
)

// CentimetresPerMpc is the megaparsec as Gadget rounds it.
const CentimetresPerMpc = 3.085678e24

// CriticalDensity is in 1e10 M_sun/h per (Mpc/h)³.
const CriticalDensity = 27.7537

// WriteSnapshot puts particles at a = 1 into f as a Gadget snapshot in Mpc/h.
// IDs count from 1 through the lattice, z fastest. The worker must be a team of one.
func WriteSnapshot(w *slab.Worker, f *File, l *mesh.Lattice, c cosmo.Cosmology) error {
	if err := writeSnapshotHeader(f, l, c); err != nil {
		return err
	}
	count, perPlane := l.N*l.N*l.N, l.N*l.N
	createIDs := CreateDataset[uint32]
	if count >= math.MaxUint32 {
		createIDs = CreateDataset[uint64]
	}
	pos, err1 := CreateDataset[float32](f, "/PartType1/Coordinates", []int{count, 3}, Storage{})
	vel, err2 := CreateDataset[float32](f, "/PartType1/Velocities", []int{count, 3}, Storage{})
	ids, err3 := createIDs(f, "/PartType1/ParticleIDs", []int{count}, Storage{})
	if err := cmp.Or(err1, err2, err3); err != nil {
		return err
	}
	// A dataset takes its place in the file at its first write, so plane 0 goes first.
	buffers := make([][]float32, w.Threads)
	errs := make([]error, l.N)
	writePlane := func(thread, x int) {
		if buffers[thread] == nil {
			buffers[thread] = make([]float32, 3*perPlane)
		}
		triples, start, shape := buffers[thread], []int{x * perPlane, 0}, []int{perPlane, 3}
		interleave(triples, l.Disp, x)
		addSites(triples, l, x)
		errs[x] = Write(pos, triples, start, shape)
		interleave(triples, l.Vel, x) // Gadget stores v/√a
		errs[x] = cmp.Or(errs[x], Write(vel, triples, start, shape))
		if ids.ElemSize == 4 {
			errs[x] = cmp.Or(errs[x], writeIDs(ids, slab.View[uint32](triples)[:perPlane], start[0]))
		} else {
			errs[x] = cmp.Or(errs[x], writeIDs(ids, slab.View[uint64](triples)[:perPlane], start[0]))
		}
	}
	writePlane(0, 0)
	w.Parallel(l.N-1, func(thread, i int) { writePlane(thread, i+1) })
	return cmp.Or(errs...)
}

func writeSnapshotHeader(f *File, l *mesh.Lattice, c cosmo.Cosmology) error {
	const header = "/Header"
	count := uint64(l.N * l.N * l.N)
	err := cmp.Or(
		SetAttrs(f, header, "NumPart_ThisFile", []uint64{0, count, 0, 0, 0, 0}),
		SetAttrs(f, header, "NumPart_Total", []uint32{0, uint32(count), 0, 0, 0, 0}),
		SetAttrs(f, header, "NumPart_Total_HighWord", []uint32{0, uint32(count >> 32), 0, 0, 0, 0}),
		SetAttrs(f, header, "MassTable", []float64{0, CriticalDensity * c.OmegaM * l.Box * l.Box * l.Box / float64(count), 0, 0, 0, 0}),
		SetAttr(f, header, "NumFilesPerSnapshot", int32(1)))
	for _, a := range []struct {
		name  string
		value float64
	}{
		{"BoxSize", l.Box}, {"Time", 1}, {"Redshift", 0},
		{"Omega0", c.OmegaM}, {"OmegaLambda", 1 - c.OmegaM}, {"OmegaBaryon", c.OmegaB}, {"HubbleParam", c.H},
		{"w0", c.W0}, {"wa", c.WA},
		{"UnitLength_in_cm", CentimetresPerMpc}, {"UnitMass_in_g", 1.989e43}, {"UnitVelocity_in_cm_per_s", 1e5},
	} {
		err = cmp.Or(err, SetAttr(f, header, a.name, a.value))
	}
	return err
}

// interleave copies plane x of three fields into rows of (x, y, z) triples.
func interleave(triples []float32, fields [3]*mesh.Field, x int) {
	n := fields[0].N
	for y := range n {
		xs, ys, zs := fields[0].Row(x, y), fields[1].Row(x, y)[:n], fields[2].Row(x, y)[:n]
		for z, v := range xs[:n] {
			t := (*[3]float32)(triples[3*(y*n+z):])
			t[0], t[1], t[2] = v, ys[z], zs[z]
		}
	}
}

// addSites turns the displacements of plane x into positions in [0, Box).
func addSites(triples []float32, l *mesh.Lattice, x int) {
	spacing, box := l.Box/float64(l.N), float32(l.Box)
	place := func(site float64, d float32) float32 {
		at := site + float64(d)
		if v := float32(at); v >= 0 && v < box {
			return v
		}
		if v := float32(at - l.Box*math.Floor(at/l.Box)); v < box {
			return v
		}
		return 0
	}
	qx := l.Origin[0] + float64(x)*spacing
	for y := range l.N {
		qy := l.Origin[1] + float64(y)*spacing
		for z := range l.N {
			t := (*[3]float32)(triples[3*(y*l.N+z):])
			t[0], t[1], t[2] = place(qx, t[0]), place(qy, t[1]), place(l.Origin[2]+float64(z)*spacing, t[2])
		}
	}
}

func writeIDs[T uint32 | uint64](d *Dataset, buffer []T, start int) error {
	for i := range buffer {
		buffer[i] = T(start + i + 1)
	}
	return Write(d, buffer, []int{start}, []int{len(buffer)})
}
