package mesh

import (
	"unsafe"

	"weft/internal/vec"
)

// lanes holds one vector of particles on its way to or from the mesh.
type lanes struct {
	fraction [3]vec.F // how far each lies past the node below it
	// The kernels that go particle by particle keep their vectors here, as
	// either weights or gathered.
	work [16]vec.F
	_    [3]vec.F // pointers step a little past the end
}

// stencils is one thread's means to find the cells of a batch of particles.
type stencils struct {
	mesh   *Field
	lanes  []lanes
	places []int // of each stencil's first cell, in words from the start of the mesh
	// Each constant of locate, ready to be loaded into a vector.
	back, minusN, perN, half, perWrap, planeWraps, nearest float32
}

// ahead is how many vectors before its turn a particle's cells are asked for.
const ahead = 2

// newStencils serves batches up to a length, with stencils that start so many
// cells back from the node under each particle.
func newStencils(f *Field, length, back int) *stencils {
	count, n := vec.Pad(length)/vec.Width, float32(f.N)
	memory := vec.Make[float32](count * int(unsafe.Sizeof(lanes{})) / 4)
	return &stencils{
		mesh: f, lanes: unsafe.Slice((*lanes)(unsafe.Pointer(&memory[0])), count),
		places: make([]int, count*vec.Width),
		back:   float32(back), minusN: -n, perN: 1 / n, half: 0.5 / n,
		perWrap: 0x1p-32, planeWraps: 0x1p-32 * float32(f.PlaneStride), nearest: 0.5,
	}
}

// locate finds the stencils of a batch.
func (s *stencils) locate(b *batch) {
	xs := vec.View(b.shift[0])
	ys, zs, z0 := vec.View(b.shift[1])[:len(xs)], vec.View(b.shift[2])[:len(xs)], vec.View(b.z)[:len(xs)]
	s.lanes, s.places = s.lanes[:len(xs)], s.places[:len(b.shift[0])]
	scale, x0, y0 := vec.Splat(b.scale), vec.Splat(*b.x0), vec.Splat(*b.y0)
	for i := range xs {
		f := &s.lanes[i].fraction
		f[0], f[1], f[2] = xs[i].MulAdd(scale, x0), ys[i].MulAdd(scale, y0), zs[i].MulAdd(scale, z0[i])
	}
	// m modulo n is m − n⌊(m + ½)/n⌋. The clamp keeps even a NaN inside the mesh.
	back, minusN, perN, half := vec.Splat(s.back), vec.Splat(s.minusN), vec.Splat(s.perN), vec.Splat(s.half)
	first, last := vec.SplatI(0), vec.SplatI(int32(s.mesh.N-1))
	row, plane := vec.SplatI(int32(s.mesh.RowStride)), vec.SplatI(int32(s.mesh.PlaneStride))
	perWrap, planeWraps, nearest := vec.Splat(s.perWrap), vec.Splat(s.planeWraps), vec.Splat(s.nearest)
	places := unsafe.Slice((*[2 * vec.Width]int32)(unsafe.Pointer(&s.places[0])), len(s.lanes))
	for i := range s.lanes {
		l := &s.lanes[i]
		x, y, z := vec.Floor(l.fraction[0]), vec.Floor(l.fraction[1]), vec.Floor(l.fraction[2])
		l.fraction[0], l.fraction[1], l.fraction[2] = l.fraction[0].Sub(x), l.fraction[1].Sub(y), l.fraction[2].Sub(z)
		x, y, z = x.Sub(back), y.Sub(back), z.Sub(back)
		ix := vec.Floor(x.MulAdd(perN, half)).MulAdd(minusN, x).ConvertToInt32().Max(first).Min(last)
		iy := vec.Floor(y.MulAdd(perN, half)).MulAdd(minusN, y).ConvertToInt32().Max(first).Min(last)
		iz := vec.Floor(z.MulAdd(perN, half)).MulAdd(minusN, z).ConvertToInt32().Max(first).Min(last)
		// A mesh may have more than 2³² cells. The low word of a place wraps
		// round, and a rough value of the whole then gives the high word.
		low := ix.Mul(plane).Add(iy.Mul(row)).Add(iz)
		signed := low.ConvertToFloat32().Mul(perWrap)
		high := vec.Floor(ix.ConvertToFloat32().MulAdd(planeWraps, nearest).Sub(signed)).Add(vec.Floor(signed))
		vec.StorePairs(&places[i], low, high.ConvertToInt32())
	}
}

// each calls do for every vector of the batch. Which cells a particle needs is
// too irregular for the processor to guess, so it asks for them ahead: the
// rows that lie around its place by so many bytes.
func (s *stencils) each(around *[4]int, do func(l *lanes, places []int)) {
	base, count := unsafe.Pointer(&s.mesh.data[0]), len(s.places)
	vec.PrefetchAround(base, s.places[:min(ahead*vec.Width, count)], around)
	for i := range s.lanes {
		if next := (i + ahead) * vec.Width; next < count {
			vec.PrefetchAround(base, s.places[next:min(next+vec.Width, count)], around)
		}
		do(&s.lanes[i], s.places[i*vec.Width:min((i+1)*vec.Width, count)])
	}
}
