package mesh

import (
	"unsafe"

	"weft/internal/vec"
)

// cell holds, for one vector of particles, the first cell of each one's
// stencil, and how far each lies past the node below it.
type cell struct {
	plane, offset [vec.Width]int32 // offset is in words, within the plane
	fraction      [3]vec.F
}

// makeLanes returns room for so many particles, in structures of vectors that start on a cache line.
func makeLanes[T cell | weights | gathered](particles int) []T {
	var one T
	count := vec.Pad(particles) / vec.Width
	return unsafe.Slice((*T)(unsafe.Pointer(&vec.Make[float32](count * int(unsafe.Sizeof(one)) / 4)[0])), count)
}

// locate fills cells for a batch, with stencils that start so many cells
// below the node under each particle. It returns the part of cells that it used.
func (f *Field) locate(cells []cell, b *batch, below float32) []cell {
	xs, ys, zs, z := vec.View(b.shift[0]), vec.View(b.shift[1]), vec.View(b.shift[2]), vec.View(b.z)
	cells, ys, zs, z = cells[:len(xs)], ys[:len(xs)], zs[:len(xs)], z[:len(xs)]
	scale, x0, y0 := vec.Splat(b.scale), vec.Splat(b.origin[0]), vec.Splat(b.origin[1])
	for i := range cells {
		c := &cells[i]
		c.fraction[0], c.fraction[1], c.fraction[2] = xs[i].MulAdd(scale, x0), ys[i].MulAdd(scale, y0), zs[i].MulAdd(scale, z[i])
	}
	// ⌊u⌋ − below, modulo n, is m − n⌊(m + ½)/n⌋. The clamp keeps even a NaN inside the mesh.
	minusN, perN := vec.Splat(-float32(f.N)), vec.Splat(1/float32(f.N))
	back, half := vec.Splat(below), vec.Splat(0.5/float32(f.N))
	first, last, stride := vec.SplatI(0), vec.SplatI(int32(f.N-1)), vec.SplatI(int32(f.RowStride))
	for i := range cells {
		c := &cells[i]
		x, y, z := vec.Floor(c.fraction[0]), vec.Floor(c.fraction[1]), vec.Floor(c.fraction[2])
		c.fraction[0], c.fraction[1], c.fraction[2] = c.fraction[0].Sub(x), c.fraction[1].Sub(y), c.fraction[2].Sub(z)
		x, y, z = x.Sub(back), y.Sub(back), z.Sub(back)
		ix := vec.Floor(x.MulAdd(perN, half)).MulAdd(minusN, x).ConvertToInt32().Max(first).Min(last)
		iy := vec.Floor(y.MulAdd(perN, half)).MulAdd(minusN, y).ConvertToInt32().Max(first).Min(last)
		iz := vec.Floor(z.MulAdd(perN, half)).MulAdd(minusN, z).ConvertToInt32().Max(first).Min(last)
		vec.StoreI(&c.plane[0], ix)
		vec.StoreI(&c.offset[0], iy.Mul(stride).Add(iz))
	}
	return cells
}
