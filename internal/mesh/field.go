// Package mesh holds fields and particles in x-slabs, and the operations that
// join them: Fourier filters and derivatives, and cloud-in-cell assignment.
//
// Cubes are periodic and indexed [x][y][z]. Node i of n lies at i·box/n.
package mesh

import (
	"weft/internal/slab"
	"weft/internal/vec"
)

const (
	// pair is the words in one vector of complex numbers: the real lanes, then the imaginary ones.
	pair = 2 * vec.Width
	// ghosts is the periodic copies that follow each axis, so that a stencil of four cells never wraps.
	ghosts = 3
)

// Field is one member's slab of a real cube. Indices are those of the whole
// cube, but only the planes [Lo, Hi), and any that a halo has fetched, take memory.
type Field struct {
	N, Lo, Hi int
	// RowStride and PlaneStride are the words from one row, or plane, to the next.
	RowStride, PlaneStride int

	data []float32
}

// strides leaves room in a plane for its ghosts and for its spectrum. A plane
// is an odd number of cache lines, so that an x-line uses all the cache's sets.
func strides(n int) (row, plane int) {
	unit := max(pair, 16)
	row = (n + ghosts + unit - 1) / unit * unit
	plane = max((n+ghosts)*row, 2*n*vec.Pad(n/2+1))
	return row, ((plane+unit-1)/unit | 1) * unit
}

// NewField returns a cube of n³ zeros. The caller must Free it.
func NewField(w *slab.Worker, n int) *Field {
	f := &Field{N: n}
	f.Lo, f.Hi = w.Span(n)
	f.RowStride, f.PlaneStride = strides(n)
	f.data = slab.Alloc[float32]((n + ghosts) * f.PlaneStride)
	return f
}

// FieldBytes is the memory of a field of n³ cells on the fullest member of a
// team, with so many ghost planes.
func FieldBytes(n, team, ghostPlanes int) int64 {
	_, plane := strides(n)
	return 4 * int64(plane) * int64(min((n+team-1)/team+ghostPlanes, n+ghosts))
}

// Free gives the memory back. It may be called twice, and on nil.
func (f *Field) Free() {
	if f != nil {
		slab.Free(f.data)
		f.data = nil
	}
}

// Row returns the N cells along z at (x, y). Padding follows them, up to a
// whole number of vectors.
func (f *Field) Row(x, y int) []float32 {
	return f.data[x*f.PlaneStride+y*f.RowStride:][:f.N]
}

// Plane returns plane x with its padding: cell (y, z) is at y·RowStride + z.
func (f *Field) Plane(x int) []float32 {
	return f.data[x*f.PlaneStride:][:f.PlaneStride]
}

// Fetch copies the planes that the halo reaches from their owners.
func (f *Field) Fetch(h *slab.Halo) error { return slab.Fetch(h, f.data, f.PlaneStride) }

// FreeAll frees each of the fields.
func FreeAll(fields []*Field) {
	for _, f := range fields {
		f.Free()
	}
}
