//go:build goexperiment.simd && amd64.v4

package vec

import (
	"simd/archsimd"
	"unsafe"
)

// Name names the vector path and Width counts its lanes.
const (
	Name  = "AVX-512"
	Width = 16
)

// The vector types of this path.
type (
	F = archsimd.Float32x16
	I = archsimd.Int32x16
)

// Splat puts x in every lane.
func Splat(x float32) F { return Quad{}.SetElem(0, x).Broadcast1To16() }

// SplatI puts x in every lane.
func SplatI(x int32) I { return archsimd.BroadcastInt32x16(x) }

// Floor rounds each lane down.
func Floor(v F) F { return v.FloorScaled(0) }

// MinUnsigned returns the smaller lanes, taken as unsigned.
func MinUnsigned(a, b I) I { return a.AsUint32x16().Min(b.AsUint32x16()).AsInt32x16() }

// Less returns a mask whose bit i says whether a < b in lane i.
func Less(a, b F) uint16 { return a.Less(b).ToBits() }

// Columns reads Width quads and returns their first, second, third and fourth lanes.
func Columns(p *float32) (a, b, c, d F) {
	a0, b0, c0, d0 := columns8(unsafe.Pointer(p), 16)
	a1, b1, c1, d1 := columns8(unsafe.Add(unsafe.Pointer(p), 128), 16)
	return a.SetLo(a0).SetHi(a1), b.SetLo(b0).SetHi(b1), c.SetLo(c0).SetHi(c1), d.SetLo(d0).SetHi(d1)
}

// StorePairs writes a[0], b[0], a[1], b[1] and so on.
func StorePairs(p *[2 * Width]int32, a, b I) {
	out := (*[4]archsimd.Int32x8)(unsafe.Pointer(p))
	out[0], out[1] = interleave8(a.GetLo(), b.GetLo())
	out[2], out[3] = interleave8(a.GetHi(), b.GetHi())
}
