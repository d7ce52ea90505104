package mesh

import (
	"math"
	"unsafe"

	"weft/internal/vec"
)

const (
	// piece is the most particles in a batch. It is fixed so that the kernels
	// reach all their arrays from one pointer, and so that those stay in the L1 cache.
	piece = 256
	// vectors is the same in vectors.
	vectors = piece / vec.Width
	// group is the particles between two requests to the cache.
	group = 16
)

// stencils holds a batch of particles on its way to or from the mesh.
type stencils struct {
	fraction [3][vectors]vec.F // how far each lies past the node below it
	cell     [3][vectors]vec.I // the first of its stencil
	place    [piece]int        // the same, in words from the start of the mesh
	work     [13][vectors]vec.F
	count    int
}

// newStencils returns one for each thread, aligned for vectors.
func newStencils(threads int) []*stencils {
	all := make([]*stencils, threads)
	for i := range all {
		all[i] = (*stencils)(unsafe.Pointer(&vec.Make[float32](int(unsafe.Sizeof(stencils{})) / 4)[0]))
	}
	return all
}

func (s *stencils) vectors() int { return min((s.count+vec.Width-1)/vec.Width, vectors) }

// locate finds the stencils of a batch, which start so many cells back from the node under each particle.
func (s *stencils) locate(f *Field, b *batch, back int32) {
	s.count = len(b.shift[0])
	for axis := range s.cell {
		s.locateAlong(axis, b, int32(f.N), back)
	}
	// A mesh of more than 2³² cells has its planes multiplied out one by one.
	wide := (f.N+ghosts)*f.PlaneStride > math.MaxUint32
	row, plane, high := vec.SplatI(int32(f.RowStride)), vec.SplatI(int32(f.PlaneStride)), vec.SplatI(0)
	if wide {
		plane, high = high, vec.SplatI(math.MaxInt32)
	}
	halves := (*[vectors][2 * vec.Width]int32)(unsafe.Pointer(&s.place))
	for i := range s.vectors() {
		x := s.cell[0][i]
		vec.StorePairs(&halves[i], x.Mul(plane).Add(s.cell[1][i].Mul(row).Add(s.cell[2][i])), x.Min(high))
	}
	if wide {
		for k, place := range s.place[:s.count] {
			s.place[k] = place>>32*f.PlaneStride + place&math.MaxUint32
		}
	}
}

// locateAlong wraps a cell round once at most, either way. Compared as
// unsigned, the right one of c, c + n and c − n is the least, and the last
// bound keeps even a NaN inside the mesh.
func (s *stencils) locateAlong(axis int, b *batch, side, cellsBack int32) {
	scale, back, n, last := vec.Splat(b.scale), vec.SplatI(cellsBack), vec.SplatI(side), vec.SplatI(side-1)
	shift, node, step := unsafe.Pointer(&b.shift[axis][0]), unsafe.Pointer(b.node[axis]), axis/2*size/2
	fraction, cell := &s.fraction[axis], &s.cell[axis]
	for i := range s.vectors() {
		u := (*vec.F)(shift).MulAdd(scale, *(*vec.F)(node))
		below := vec.Floor(u)
		c := below.ConvertToInt32().Sub(back)
		fraction[i], cell[i] = u.Sub(below), vec.MinUnsigned(vec.MinUnsigned(c.Add(n), c.Sub(n)), vec.MinUnsigned(c, last))
		shift, node = unsafe.Add(shift, size/2), unsafe.Add(node, step)
	}
}

// next returns the places of the group that starts at particle k. Which cells
// a particle needs is too irregular for the processor to guess, so it also asks
// for those of the group after: the rows that lie around each place by so many
// bytes. It asks for a part of soon too, which then arrives while the kernels work.
func (s *stencils) next(k int, base unsafe.Pointer, around *[4]int, soon [][]float32) []int {
	if i := k / group; i/2 < len(soon) {
		half := len(soon[i/2]) / 2
		vec.Prefetch(soon[i/2][i%2*half:][:half])
	}
	from := k + group
	if k == 0 {
		from = 0
	}
	if to := min(k+2*group, s.count); from < to {
		vec.PrefetchAround(base, s.place[from:to], around)
	}
	return s.place[k:min(k+group, s.count)]
}
