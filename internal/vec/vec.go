// Package vec lets a kernel be written once for every vector width.
//
// F, I and Quad are the machine's own vector types under GOEXPERIMENT=simd
// with GOAMD64=v3 or v4, and plain Go values otherwise. They are aliases and
// not wrappers, since a wrapper uses up the inlining budget of every kernel.
// Kernels may call only the methods that plain.go defines.
//
// Go compiles scalar arithmetic to SSE instructions, and each change between
// those and vector ones costs about 100 cycles unless Done came between. So a
// short kernel takes its constants as vectors or from memory, and calls Done
// before any scalar work that follows.
//
// Loads and stores take a pointer to the first lane and check no bounds.
package vec

import "unsafe"

// Word is the type of one lane.
type Word interface{ ~float32 | ~int32 | ~uint32 }

// line is the number of words in a cache line.
const line = 16

// Off returns the address n words after p.
func Off(p *float32, n int) *float32 {
	return (*float32)(unsafe.Add(unsafe.Pointer(p), 4*n))
}

// Load reads a vector.
func Load(p *float32) F { return *(*F)(unsafe.Pointer(p)) }

// Store writes a vector.
func Store(p *float32, v F) { *(*F)(unsafe.Pointer(p)) = v }

// Pad rounds n up to a whole number of vectors.
func Pad(n int) int { return (n + Width - 1) / Width * Width }

// Make returns n zeros that start on a cache line. A vector may be read or
// written at any of them, the last included.
func Make[T Word](n int) []T {
	s := make([]T, n+3*line)
	skip := -int(uintptr(unsafe.Pointer(&s[0]))/4) & (line - 1)
	return s[skip : skip+n]
}

// View returns s as vectors. If Width does not divide its length, the last
// vector takes in the padding that must follow s.
func View(s []float32) []F {
	n := (len(s) + Width - 1) / Width
	return (*[1 << 24]F)(unsafe.Pointer(unsafe.SliceData(s)))[:n:n] // unsafe.Slice would check for overflow
}

// Prefetch asks for s to be brought into the cache.
func Prefetch(s []float32) {
	PrefetchLines(uintptr(unsafe.Pointer(unsafe.SliceData(s))), 4*line, (len(s)+line-1)/line)
}

// Range returns the smallest lane of lo and the largest lane of hi.
func Range(lo, hi F) (least, most float32) {
	var a, b [Width]float32
	Store(&a[0], lo)
	Store(&b[0], hi)
	Done()
	least, most = a[0], b[0]
	for i := range a {
		least, most = min(least, a[i]), max(most, b[i])
	}
	return least, most
}
