package vec

// Prefetch asks for s to be brought into the cache, and does not wait for it.
// Go has no intrinsic for that instruction.
//
//go:noescape
func Prefetch(s []float32)
