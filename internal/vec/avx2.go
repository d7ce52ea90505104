//go:build goexperiment.simd && amd64.v3 && !amd64.v4

package vec

import (
	"simd/archsimd"
	"unsafe"
)

// Name names the vector path and Width counts its lanes.
const (
	Name  = "AVX2"
	Width = 8
)

// The vector types of this path.
type (
	F = archsimd.Float32x8
	I = archsimd.Int32x8
)

// Load reads a vector.
func Load(p *float32) F { return archsimd.LoadFloat32x8((*[Width]float32)(unsafe.Pointer(p))) }

// Store writes a vector.
func Store(p *float32, v F) { v.Store((*[Width]float32)(unsafe.Pointer(p))) }

// Splat puts x in every lane.
func Splat(x float32) F { return Quad{}.SetElem(0, x).Broadcast1To8() }

// LoadI reads a vector of integers.
func LoadI(p *int32) I { return archsimd.LoadInt32x8((*[Width]int32)(unsafe.Pointer(p))) }

// StoreI writes a vector of integers.
func StoreI(p *int32, v I) { v.Store((*[Width]int32)(unsafe.Pointer(p))) }

// SplatI puts x in every lane.
func SplatI(x int32) I { return archsimd.BroadcastInt32x8(x) }

// Floor rounds each lane down.
func Floor(v F) F { return v.Floor() }

// Less returns a mask whose bit i says whether a < b in lane i.
func Less(a, b F) uint16 { return uint16(a.Less(b).ToBits()) }

// Columns reads Width quads and returns their first, second, third and fourth lanes.
func Columns(p *float32) (a, b, c, d F) {
	r0 := Load(p).SetHi(LoadQuad(Off(p, 16)))
	r1 := Load(Off(p, 4)).SetHi(LoadQuad(Off(p, 20)))
	r2 := Load(Off(p, 8)).SetHi(LoadQuad(Off(p, 24)))
	r3 := Load(Off(p, 12)).SetHi(LoadQuad(Off(p, 28)))
	t0, t1 := r0.SelectFromPairGrouped(0, 1, 4, 5, r1), r0.SelectFromPairGrouped(2, 3, 6, 7, r1)
	t2, t3 := r2.SelectFromPairGrouped(0, 1, 4, 5, r3), r2.SelectFromPairGrouped(2, 3, 6, 7, r3)
	return t0.SelectFromPairGrouped(0, 2, 4, 6, t2), t0.SelectFromPairGrouped(1, 3, 5, 7, t2),
		t1.SelectFromPairGrouped(0, 2, 4, 6, t3), t1.SelectFromPairGrouped(1, 3, 5, 7, t3)
}

// Transpose copies a Width × Width tile, turning its rows into columns. The strides are in words.
func Transpose(dst *float32, dstStride int, src *float32, srcStride int) {
	for range 2 {
		p, q := src, Off(src, 4*srcStride)
		r0 := Load(p).SetHi(LoadQuad(q))
		r1 := Load(Off(p, srcStride)).SetHi(LoadQuad(Off(q, srcStride)))
		r2 := Load(Off(p, 2*srcStride)).SetHi(LoadQuad(Off(q, 2*srcStride)))
		r3 := Load(Off(p, 3*srcStride)).SetHi(LoadQuad(Off(q, 3*srcStride)))
		t0, t1 := r0.SelectFromPairGrouped(0, 1, 4, 5, r1), r0.SelectFromPairGrouped(2, 3, 6, 7, r1)
		t2, t3 := r2.SelectFromPairGrouped(0, 1, 4, 5, r3), r2.SelectFromPairGrouped(2, 3, 6, 7, r3)
		Store(dst, t0.SelectFromPairGrouped(0, 2, 4, 6, t2))
		Store(Off(dst, dstStride), t0.SelectFromPairGrouped(1, 3, 5, 7, t2))
		Store(Off(dst, 2*dstStride), t1.SelectFromPairGrouped(0, 2, 4, 6, t3))
		Store(Off(dst, 3*dstStride), t1.SelectFromPairGrouped(1, 3, 5, 7, t3))
		src, dst = Off(src, 4), Off(dst, 4*dstStride)
	}
}

// StorePairs writes a[0], b[0], a[1], b[1] and so on.
func StorePairs(p *[2 * Width]int32, a, b I) {
	lo, hi := a.InterleaveLoGrouped(b), a.InterleaveHiGrouped(b)
	lo.Select128FromPair(0, 2, hi).Store((*[Width]int32)(p[:Width]))
	lo.Select128FromPair(1, 3, hi).Store((*[Width]int32)(p[Width:]))
}
