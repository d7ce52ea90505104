//go:build !amd64

package vec

// Prefetch is only advice, which this architecture does without.
func Prefetch([]float32) {}
