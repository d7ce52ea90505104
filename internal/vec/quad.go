//go:build goexperiment.simd && amd64.v3

package vec

import (
	"simd/archsimd"
	"unsafe"
)

// Quad is four lanes at any Width: a run of mesh cells around one particle.
type Quad = archsimd.Float32x4

// LoadQuad reads four words.
func LoadQuad(p *float32) Quad { return archsimd.LoadFloat32x4((*[4]float32)(unsafe.Pointer(p))) }

// StoreQuad writes four words.
func StoreQuad(p *float32, v Quad) { v.Store((*[4]float32)(unsafe.Pointer(p))) }

// SplatQuad puts x in all four lanes.
func SplatQuad(x float32) Quad { return Quad{}.SetElem(0, x).Broadcast1To4() }

// Done clears the registers' upper lanes. On Intel processors scalar code is
// slow after vector code until that is done.
func Done() { archsimd.ClearAVXUpperBits() }
