package input

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
)

// gadgetHeader is the first record of a Gadget binary file.
type gadgetHeader struct {
	Count                [6]uint32
	Mass                 [6]float64
	Time, Redshift       float64
	_                    [2]int32
	Total                [6]uint32
	_                    int32
	Files                int32
	Box, OmegaM, OmegaDE float64
	H                    float64
	_                    [2]int32
	TotalHigh            [6]uint32
}

const (
	gadgetHeaderBytes = 256
	gadgetLabelBytes  = 8
	darkMatter        = 1 // Gadget's particle type
)

// gadgetFile walks the records of a file. Each is framed by its length, and in
// format 2 follows a short record with its label.
type gadgetFile struct {
	r        io.ReaderAt
	size, at int64
	order    binary.ByteOrder
	labelled bool
}

// word returns the 32 bits at an offset, or false if they lie outside the file.
func (g *gadgetFile) word(at int64) (uint32, bool) {
	var b [4]byte
	_, err := g.r.ReadAt(b[:], at)
	return g.order.Uint32(b[:]), err == nil
}

// record steps over the next record, whose length must be one of any given,
// and returns where its contents lie. A frame holds the length modulo 2³².
func (g *gadgetFile) record(what string, lengths ...int64) (offset, length int64, err error) {
	frame, ok := g.word(g.at)
	if !ok {
		return 0, 0, fmt.Errorf("is truncated before its %s", what)
	}
	if len(lengths) == 0 {
		lengths = []int64{int64(frame)}
	}
	for _, length := range lengths {
		if uint32(length) != frame {
			continue
		}
		offset = g.at + 4
		if g.at = offset + length + 4; g.at > g.size {
			return 0, 0, fmt.Errorf("is truncated in its %s", what)
		}
		if end, _ := g.word(g.at - 4); end != frame {
			return 0, 0, fmt.Errorf("is damaged: the two lengths around its %s differ", what)
		}
		return offset, length, nil
	}
	return 0, 0, fmt.Errorf("its record of %s has %d bytes, where the header calls for one of %v", what, frame, lengths)
}

// block returns the next record, or in format 2 the first with the label.
func (g *gadgetFile) block(label, what string, lengths ...int64) (offset, length int64, err error) {
	if g.labelled {
		g.at = 0
	}
	for g.labelled {
		at, _, err := g.record(what, gadgetLabelBytes)
		if err != nil {
			return 0, 0, err
		}
		var name [4]byte
		if _, err := g.r.ReadAt(name[:], at); err != nil {
			return 0, 0, err
		}
		if string(name[:]) == label {
			break
		}
		if _, _, err := g.record(what); err != nil {
			return 0, 0, err
		}
	}
	return g.record(what, lengths...)
}

// readGadget reads the header of a Gadget binary file of format 1 or 2, in
// either byte order, and finds the dark matter in its blocks.
func readGadget(path string, r io.ReaderAt, size int64) (part, error) {
	for _, order := range []binary.ByteOrder{binary.LittleEndian, binary.BigEndian} {
		g := &gadgetFile{r: r, size: size, order: order}
		if first, _ := g.word(0); first == gadgetHeaderBytes || first == gadgetLabelBytes {
			g.labelled = first == gadgetLabelBytes
			p, err := g.part(path)
			if err != nil {
				err = fmt.Errorf("%s: %w", path, err)
			}
			return p, err
		}
	}
	return part{}, ErrNotSnapshot
}

func (g *gadgetFile) part(path string) (part, error) {
	offset, _, err := g.block("HEAD", "header", gadgetHeaderBytes)
	if err != nil {
		return part{}, err
	}
	var h gadgetHeader
	if err := binary.Read(io.NewSectionReader(g.r, offset, gadgetHeaderBytes), g.order, &h); err != nil {
		return part{}, err
	}
	if !(h.Box >= 0 && finite(h.Box)) {
		return part{}, errors.New("its header has an impossible box size")
	}
	p := part{path: path, count: int(h.Count[darkMatter]), header: header{
		format:    "Gadget binary",
		files:     int(h.Files),
		total:     uint64(h.TotalHigh[darkMatter])<<32 | uint64(h.Total[darkMatter]),
		box:       h.Box,
		mass:      h.Mass[darkMatter],
		zoom:      h.Total[2] > 0 && !lighter(h.Mass[2], h.Mass[darkMatter]),
		time:      firstPositive(h.Time, 1/(1+h.Redshift), 1),
		cosmology: Parameters{},
	}}
	p.speed = math.Sqrt(p.time)
	p.cosmology.set("omega_m", h.OmegaM)
	p.cosmology.set("h", h.H)
	if p.count == 0 {
		return p, nil
	}
	var blocks [3]Array
	for i, b := range []struct {
		label, what string
		kind        byte
		width       int64
	}{{"POS ", "positions", 'f', 3}, {"VEL ", "velocities", 'f', 3}, {"ID  ", "IDs", 'u', 1}} {
		var numbers int64 // of all types, which follow one another
		for _, n := range h.Count {
			numbers += b.width * int64(n)
		}
		offset, length, err := g.block(b.label, b.what, 4*numbers, 8*numbers)
		if err != nil {
			return part{}, err
		}
		size := length / numbers
		blocks[i] = Array{
			Name: path, Dims: []int{p.count, int(b.width)},
			offset:  offset + size*b.width*int64(h.Count[0]),
			element: element{kind: b.kind, size: int(size), bigEndian: g.order == binary.BigEndian},
		}
	}
	p.open = func() (columns, error) {
		raw, _, err := openRegular(path)
		open := blocks
		for i := range open {
			open[i].raw = raw
		}
		return columns{&open[0], &open[1], &open[2]}, err
	}
	return p, nil
}

// lighter reports whether particles of one mass, such as neutrinos, are known
// to be no heavier than the dark matter.
func lighter(mass, darkMass float64) bool { return mass > 0 && mass <= darkMass }
