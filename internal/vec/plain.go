//go:build !(goexperiment.simd && amd64.v3)

package vec

import (
	"math"
	"unsafe"
)

// Name names the vector path and Width counts its lanes.
const (
	Name  = "plain Go"
	Width = 1
)

// The vector types of this path.
type (
	F    float32
	I    int32
	Quad struct{ a, b, c, d float32 }
)

// Splat puts x in every lane.
func Splat(x float32) F { return F(x) }

// SplatI puts x in every lane.
func SplatI(x int32) I { return I(x) }

// Floor rounds each lane down.
func Floor(v F) F { return F(math.Floor(float64(v))) }

// MinUnsigned returns the smaller lanes, taken as unsigned.
func MinUnsigned(a, b I) I { return I(min(uint32(a), uint32(b))) }

// Less returns a mask whose bit i says whether a < b in lane i.
func Less(a, b F) uint16 {
	if a < b {
		return 1
	}
	return 0
}

// Columns reads Width quads and returns their first, second, third and fourth lanes.
func Columns(p *float32) (a, b, c, d F) {
	q := (*Quad)(unsafe.Pointer(p))
	return F(q.a), F(q.b), F(q.c), F(q.d)
}

// Transpose copies a Width × Width tile, turning its rows into columns. The strides are in words.
func Transpose(dst *float32, _ int, src *float32, _ int) { *dst = *src }

// StorePairs writes a[0], b[0], a[1], b[1] and so on.
func StorePairs(p *[2 * Width]int32, a, b I) { p[0], p[1] = int32(a), int32(b) }

// SplatQuad puts x in all four lanes.
func SplatQuad(x float32) Quad { return Quad{x, x, x, x} }

// Middles returns the two middle lanes of a, then those of b.
func Middles(a, b Quad) Quad { return Quad{a.b, a.c, b.b, b.c} }

// PrefetchLines is only advice, which this path does without.
func PrefetchLines(uintptr, int, int) {}

// PrefetchAround is the same.
func PrefetchAround(unsafe.Pointer, []int, *[4]int) {}

// Done ends a run of vector code; this path has no state to clear.
func Done() {}

// Add returns x + y.
func (x F) Add(y F) F { return x + y }

// Sub returns x − y.
func (x F) Sub(y F) F { return x - y }

// Mul returns x·y.
func (x F) Mul(y F) F { return x * y }

// Div returns x/y.
func (x F) Div(y F) F { return x / y }

// MulAdd returns x·y + z.
func (x F) MulAdd(y, z F) F { return x*y + z }

// Min returns the smaller of x and y.
func (x F) Min(y F) F { return min(x, y) }

// Max returns the larger of x and y.
func (x F) Max(y F) F { return max(x, y) }

// ConvertToInt32 rounds towards zero.
func (x F) ConvertToInt32() I { return I(x) }

// ConvertToFloat32 returns the nearest float.
func (x I) ConvertToFloat32() F { return F(x) }

// Add returns x + y.
func (x I) Add(y I) I { return x + y }

// Sub returns x − y.
func (x I) Sub(y I) I { return x - y }

// Mul returns x·y.
func (x I) Mul(y I) I { return x * y }

// Min returns the smaller of x and y.
func (x I) Min(y I) I { return min(x, y) }

// Add returns x + y.
func (x Quad) Add(y Quad) Quad { return Quad{x.a + y.a, x.b + y.b, x.c + y.c, x.d + y.d} }

// Sub returns x − y.
func (x Quad) Sub(y Quad) Quad { return Quad{x.a - y.a, x.b - y.b, x.c - y.c, x.d - y.d} }

// Mul returns x·y.
func (x Quad) Mul(y Quad) Quad { return Quad{x.a * y.a, x.b * y.b, x.c * y.c, x.d * y.d} }

// MulAdd returns x·y + z.
func (x Quad) MulAdd(y, z Quad) Quad {
	return Quad{x.a*y.a + z.a, x.b*y.b + z.b, x.c*y.c + z.c, x.d*y.d + z.d}
}
