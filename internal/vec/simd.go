//go:build goexperiment.simd && amd64.v3

package vec

import (
	"simd/archsimd"
	"unsafe"
)

// Quad is four lanes at any Width: a run of mesh cells around one particle.
type Quad = archsimd.Float32x4

// SplatQuad puts x in all four lanes.
func SplatQuad(x float32) Quad { return Quad{}.SetElem(0, x).Broadcast1To4() }

// Middles returns the two middle lanes of a, then those of b.
func Middles(a, b Quad) Quad { return a.SelectFromPair(1, 2, 5, 6, b) }

// Done clears the registers' upper lanes. Scalar code is slow until that is done.
func Done() { archsimd.ClearAVXUpperBits() }

// The shuffles are written once, for eight lanes; a wider path does them by halves.
type eight = archsimd.Float32x8

// quads returns the quad at p, followed by the one so many bytes on.
func quads(p unsafe.Pointer, apart int) eight {
	return (*eight)(p).SetHi(*(*Quad)(unsafe.Add(p, apart)))
}

// columns8 reads eight quads that lie stride bytes apart, and returns their
// first, second, third and fourth lanes. It reads a quad past each of the first four.
func columns8(p unsafe.Pointer, stride int) (a, b, c, d eight) {
	r0, r1 := quads(p, 4*stride), quads(unsafe.Add(p, stride), 4*stride)
	r2, r3 := quads(unsafe.Add(p, 2*stride), 4*stride), quads(unsafe.Add(p, 3*stride), 4*stride)
	t0, t1 := r0.SelectFromPairGrouped(0, 1, 4, 5, r1), r0.SelectFromPairGrouped(2, 3, 6, 7, r1)
	t2, t3 := r2.SelectFromPairGrouped(0, 1, 4, 5, r3), r2.SelectFromPairGrouped(2, 3, 6, 7, r3)
	return t0.SelectFromPairGrouped(0, 2, 4, 6, t2), t0.SelectFromPairGrouped(1, 3, 5, 7, t2),
		t1.SelectFromPairGrouped(0, 2, 4, 6, t3), t1.SelectFromPairGrouped(1, 3, 5, 7, t3)
}

// Transpose copies a Width × Width tile, turning its rows into columns. The strides are in words.
func Transpose(dst *float32, dstStride int, src *float32, srcStride int) {
	for row := 0; row < Width; row += 8 {
		from, to := unsafe.Add(unsafe.Pointer(src), 4*row*srcStride), unsafe.Add(unsafe.Pointer(dst), 4*row)
		for range Width / 4 {
			a, b, c, d := columns8(from, 4*srcStride)
			*(*eight)(to), *(*eight)(unsafe.Add(to, 4*dstStride)) = a, b
			*(*eight)(unsafe.Add(to, 8*dstStride)), *(*eight)(unsafe.Add(to, 12*dstStride)) = c, d
			from, to = unsafe.Add(from, 16), unsafe.Add(to, 16*dstStride)
		}
	}
}

// interleave8 returns a[0], b[0], a[1], b[1] and so on, in two halves.
func interleave8(a, b archsimd.Int32x8) (_, _ archsimd.Int32x8) {
	lo, hi := a.InterleaveLoGrouped(b), a.InterleaveHiGrouped(b)
	return lo.Select128FromPair(0, 2, hi), lo.Select128FromPair(1, 3, hi)
}
