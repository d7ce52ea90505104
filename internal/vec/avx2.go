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

// Splat puts x in every lane.
func Splat(x float32) F { return Quad{}.SetElem(0, x).Broadcast1To8() }

// SplatI puts x in every lane.
func SplatI(x int32) I { return archsimd.BroadcastInt32x8(x) }

// Floor rounds each lane down.
func Floor(v F) F { return v.Floor() }

// MinUnsigned returns the smaller lanes, taken as unsigned.
func MinUnsigned(a, b I) I { return a.AsUint32x8().Min(b.AsUint32x8()).AsInt32x8() }

// Less returns a mask whose bit i says whether a < b in lane i.
func Less(a, b F) uint16 { return uint16(a.Less(b).ToBits()) }

// Columns reads Width quads and returns their first, second, third and fourth lanes.
func Columns(p *float32) (a, b, c, d F) { return columns8(unsafe.Pointer(p), 16) }

// StorePairs writes a[0], b[0], a[1], b[1] and so on.
func StorePairs(p *[2 * Width]int32, a, b I) {
	out := (*[2]I)(unsafe.Pointer(p))
	out[0], out[1] = interleave8(a, b)
}
