package pipeline

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"math/bits"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"weft/hdf5io"
	"weft/internal/classify"
	"weft/internal/info"
	"weft/internal/mesh"
)

// create begins the output, once neither it nor the picture can replace an input.
func (j *classification) create(inputs []string) (err error) {
	if j.Plot != "" {
		if filepath.Clean(j.Plot) == filepath.Clean(j.Output) {
			return fmt.Errorf("the picture and the output are both %s", j.Plot)
		}
		if err := refuseToReplace(j.Plot, append(inputs, j.Output)...); err != nil {
			return err
		}
		if _, err := os.Stat(filepath.Dir(j.Plot)); err != nil {
			return fmt.Errorf("cannot write %s: %w", j.Plot, err)
		}
	}
	j.out, err = createOutput(j.Output, "classify", j.Version, inputs...)
	return err
}

// store counts and writes one classifier's types.
func (j *classification) store(spec classify.Spec, r classify.Result) error {
	name, n := string(spec.Method), r.Types.N
	count := TypeCount{Of: "cells", Counts: countTypes(r.Types.Slab())}
	if spec.Method.Lagrangian() {
		count.Of = "particles"
	}
	for t, c := range count.Counts {
		count.Fractions[t] = float64(c) / float64(n*n*n)
	}
	j.result.Order, j.result.Classifiers[name] = append(j.result.Order, name), count
	j.clock.lap(name)
	defer j.clock.lap("write")

	err := cmp.Or(
		j.out.SetText(name, "method", name),
		hdf5io.SetAttr(j.out, name, "threshold", spec.Threshold),
		hdf5io.SetAttr(j.out, name, "smoothing", spec.Smoothing),
		hdf5io.WriteAll(j.out, name+"/type", r.Types.Slab(), n, n, n))
	if err != nil || !spec.Method.Lagrangian() {
		return err
	}
	return writeCubes(j.out, name+"/share", r.Shares[:])
}

// countTypes counts the bytes that are 0, 1, 2 and 3, eight at a time.
func countTypes(types []uint8) (counts [4]int) {
	const lowBits = 0x0101010101010101
	whole := len(types) &^ 7
	var odd, high, both int
	for word := range slices.Chunk(types[:whole], 8) {
		v := binary.LittleEndian.Uint64(word)
		odd, high, both = odd+bits.OnesCount64(v&lowBits), high+bits.OnesCount64(v>>1&lowBits), both+bits.OnesCount64(v&(v>>1)&lowBits)
	}
	counts = [4]int{whole - odd - high + both, odd - both, high - both, both}
	for _, t := range types[whole:] {
		counts[t]++
	}
	return counts
}

// writeCubes stores fields as one dataset of the shape [len(fields), N, N, N].
func writeCubes(f *hdf5io.File, name string, fields []*mesh.Field) error {
	n := fields[0].N
	d, err := hdf5io.CreateDataset[float32](f, name, []int{len(fields), n, n, n}, hdf5io.Storage{})
	plane := make([]float32, n*n)
	for i := 0; i < len(fields)*n && err == nil; i++ {
		for y := range n {
			copy(plane[y*n:], fields[i/n].Row(i%n, y))
		}
		err = hdf5io.Write(d, plane, []int{i / n, i % n, 0, 0}, []int{1, 1, n, n})
	}
	return err
}

// commit describes the whole file, and puts it in place.
func (j *classification) commit(corner [3]float64) error {
	defer j.clock.lap("write")
	f, r := j.out, &j.result
	return cmp.Or(
		f.SetText("/", "input", r.Input),
		f.SetText("/", "length_unit", r.LengthUnit),
		f.SetText("/", "types", strings.Join(info.TypeNames[:], ",")),
		f.SetText("/", "classifiers", strings.Join(r.Order, "\n")),
		hdf5io.SetAttr(f, "/", "box_size", r.Box),
		hdf5io.SetAttrs(f, "/", "corner", corner[:]),
		hdf5io.SetAttr(f, "/", "grid", r.Grid),
		f.Commit())
}
