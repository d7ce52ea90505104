//go:build goexperiment.simd && amd64.v3

package vec

import "unsafe"

// PrefetchLines asks for count cache lines, stride bytes apart, and does not
// wait for them. Any address will do. Go has no intrinsic for that instruction.
func PrefetchLines(first uintptr, stride, count int)

// PrefetchAround does the same for four lines at each of the places, which
// count words from base and must not be empty. around is in bytes.
//
//go:noescape
func PrefetchAround(base unsafe.Pointer, places []int, around *[4]int)
