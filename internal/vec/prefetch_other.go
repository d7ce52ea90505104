//go:build !amd64

package vec

import "unsafe"

// Prefetch is only advice, which this architecture does without.
func Prefetch([]float32) {}

// PrefetchAround is the same.
func PrefetchAround(unsafe.Pointer, []int, *[4]int) {}
