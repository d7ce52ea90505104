package classify

import (
	"encoding/binary"

	"weft/internal/slab"
	"weft/internal/vec"
)

// Types is a member's planes [Lo, Hi) of a cube of web types: 0 void, 1 sheet, 2 filament, 3 cluster.
type Types struct {
	N, Lo, Hi int
	data      []uint8
}

func newTypes(w *slab.Worker, n int) *Types {
	t := &Types{N: n}
	t.Lo, t.Hi = w.Span(n)
	t.data = slab.Alloc[uint8]((t.Hi - t.Lo) * n * n)
	return t
}

// Plane returns the N² types at x, as [y][z].
func (t *Types) Plane(x int) []uint8 { return t.data[(x-t.Lo)*t.N*t.N:][:t.N*t.N] }

// Row returns the N types at (x, y).
func (t *Types) Row(x, y int) []uint8 { return t.data[((x-t.Lo)*t.N+y)*t.N:][:t.N] }

// Slab returns all this member's planes, one after another.
func (t *Types) Slab() []uint8 { return t.data }

// Free gives the memory back. It may be called twice, and on nil.
func (t *Types) Free() {
	if t != nil {
		slab.Free(t.data)
		t.data = nil
	}
}

// unless returns t if err is nil, and frees it otherwise.
func (t *Types) unless(err error) (*Types, error) {
	if err != nil {
		t.Free()
		return nil, err
	}
	return t, nil
}

// bytesOf spreads the bits of a byte over eight bytes.
var bytesOf = func() (table [256]uint64) {
	for i := range table {
		for bit := range 8 {
			table[i] |= uint64(i>>bit&1) << (8 * bit)
		}
	}
	return table
}()

// put writes the types of one vector at the start of row, from the masks of
// the lanes whose type is at least one, two and three.
func put(row []uint8, one, two, three uint16) {
	for lane := 0; lane < vec.Width; lane += 8 {
		types := bytesOf[uint8(one>>lane)] + bytesOf[uint8(two>>lane)] + bytesOf[uint8(three>>lane)]
		if len(row) >= lane+8 {
			binary.LittleEndian.PutUint64(row[lane:], types)
			continue
		}
		for i := lane; i < len(row); i++ {
			row[i], types = uint8(types), types>>8
		}
	}
}
