package job

import (
	"fmt"
	"math"
	"unsafe"

	"weft/internal/slab"
)

// A Count is the type of an array's elements.
type Count interface{ uint16 | uint32 | uint64 }

// A Share is the planes Lo to Hi-1 of an array, as one member holds them.
type Share struct {
	Array
	Lo, Hi int
	data   []byte
}

// Counts are a member's shares of a plan's arrays, in the plan's order.
type Counts []Share

// NewCounts returns the zeroed counts of a member. They must be freed.
func NewCounts(w *slab.Worker, arrays []Array) Counts {
	counts := make(Counts, len(arrays))
	for i, a := range arrays {
		lo, hi := w.Span(a.Planes)
		counts[i] = Share{Array: a, Lo: lo, Hi: hi, data: slab.Alloc[byte]((hi - lo) * a.Width * a.Bytes)}
	}
	return counts
}

// Free returns the counts' memory to the system.
func (c Counts) Free() {
	for i := range c {
		slab.Free(c[i].data)
		c[i].data = nil
	}
}

// Slab returns the member's planes of an array, one after the other, for a task to add to.
// It panics if the plan has no such array of that type.
func Slab[T Count](c Counts, array string) []T {
	for _, s := range c {
		if s.Name == array && s.Bytes == int(unsafe.Sizeof(T(0))) {
			return slab.View[T](s.data)
		}
	}
	panic(fmt.Sprintf("job: the plan has no array %q of %T", array, T(0)))
}

// Plane returns the bytes of one of the share's planes.
func (s Share) Plane(plane int) []byte {
	size := s.Width * s.Bytes
	return s.data[(plane-s.Lo)*size:][:size]
}

// Add adds one plane of the array to another, both given as bytes.
// A sum that does not fit is an error.
func (a Array) Add(dst, src []byte) error {
	var overflow bool
	switch a.Bytes {
	case 2:
		overflow = add(slab.View[uint16](dst), slab.View[uint16](src))
	case 4:
		overflow = add(slab.View[uint32](dst), slab.View[uint32](src))
	default:
		overflow = add(slab.View[uint64](dst), slab.View[uint64](src))
	}
	if overflow {
		return fmt.Errorf("a count in %s is above %d", a.Name, uint64(math.MaxUint64)>>(64-8*a.Bytes))
	}
	return nil
}

// Widen converts one plane of the array from its bytes.
func (a Array) Widen(dst []uint64, src []byte) {
	switch a.Bytes {
	case 2:
		widen(dst, slab.View[uint16](src))
	case 4:
		widen(dst, slab.View[uint32](src))
	default:
		copy(dst, slab.View[uint64](src))
	}
}

func add[T Count](dst, src []T) (overflow bool) {
	var carries T
	for i, x := range src[:len(dst)] {
		sum := dst[i] + x
		carries |= dst[i]&x | (dst[i]|x)&^sum // the top bit is the carry out
		dst[i] = sum
	}
	return carries > ^T(0)>>1
}

func widen[T Count](dst []uint64, src []T) {
	for i, x := range src[:len(dst)] {
		dst[i] = uint64(x)
	}
}
