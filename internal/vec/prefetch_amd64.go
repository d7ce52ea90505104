package vec

import "unsafe"

// Prefetch asks for s to be brought into the cache, and does not wait for it.
// Go has no intrinsic for that instruction.
//
//go:noescape
func Prefetch(s []float32)

// PrefetchAround does the same for four lines at each of the places, which
// count words from base and must not be empty. around is in bytes.
//
//go:noescape
func PrefetchAround(base unsafe.Pointer, places []int, around *[4]int)
