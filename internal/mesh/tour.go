package mesh

import (
	"math"
	"slices"

	"weft/internal/slab"
	"weft/internal/vec"
)

// batch is a row of a lattice, or a piece of a cloud. In cells of the mesh,
// particle k lies at (*x0, *y0, z[k]) + scale·shift[·][k].
type batch struct {
	x, y     int // the row
	x0, y0   *float32
	z        []float32
	scale    float32
	shift    [3][]float32
	velocity [3][]float32
}

// tour is a way through a member's particles that suits one mesh.
type tour struct {
	lo, hi int // the planes of the cells that hold particles, unwrapped
	length int // of the longest batch
	// run visits every batch. If apart is set, batches that are visited at
	// the same time touch different cells.
	run func(apart bool, visit func(thread int, b *batch))
}

// Extent keeps the least and the greatest displacement along x and y, in each
// plane of a lattice, as each thread has seen them.
type Extent struct {
	lattice *Lattice
	threads [][]float32 // [plane][axis](least, greatest)[lane]
}

// extentWords is the length of a plane's entry.
const extentWords = 4 * vec.Width

// NewExtent returns an Extent of l, in which each row is still to be measured.
func NewExtent(w *slab.Worker, l *Lattice) *Extent {
	e := &Extent{l, make([][]float32, w.Threads)}
	for i := range e.threads {
		e.threads[i] = vec.Make[float32]((l.Hi - l.Lo) * extentWords)
	}
	return e
}

// Measure must be called for a row whenever it has moved. An extent only grows.
func (e *Extent) Measure(thread, x, y int) {
	bounds := vec.View(e.threads[thread][(x-e.lattice.Lo)*extentWords:][:extentWords])
	xs := vec.View(e.lattice.Disp[0].Row(x, y))
	ys := vec.View(e.lattice.Disp[1].Row(x, y))[:len(xs)]
	x0, x1, y0, y1 := bounds[0], bounds[1], bounds[2], bounds[3]
	for i := range xs {
		x0, x1, y0, y1 = x0.Min(xs[i]), x1.Max(xs[i]), y0.Min(ys[i]), y1.Max(ys[i])
	}
	bounds[0], bounds[1], bounds[2], bounds[3] = x0, x1, y0, y1
}

type span struct{ lo, hi float32 }

// span returns the range of one axis in the planes [lo, hi).
func (e *Extent) span(axis, lo, hi int) (s span) {
	for _, planes := range e.threads {
		for x := lo; x < hi; x++ {
			for _, v := range planes[(x-e.lattice.Lo)*extentWords+axis*pair:][:pair] {
				s = span{min(s.lo, v), max(s.hi, v)}
			}
		}
	}
	return s
}

// Within reports whether the measured displacements are numbers, and smaller than limit.
func (e *Extent) Within(limit float64) bool {
	x, y := e.span(0, e.lattice.Lo, e.lattice.Hi), e.span(1, e.lattice.Lo, e.lattice.Hi)
	return float64(max(-x.lo, x.hi, -y.lo, y.hi)) < limit
}

// usualReach is the largest displacement to expect, in Mpc/h.
const usualReach = 28

// GhostPlanes is how many planes of n a member may expect to need beyond its
// own, on both sides together. It serves estimates; halos follow the real displacements.
func GhostPlanes(n int, box float64) int {
	return 2*int(min(usualReach/box, 1)*float64(n)) + 2*ghosts
}

func (l *Lattice) tally() (float64, int) { return l.Box, (l.Hi - l.Lo) * l.N * l.N }

func (l *Lattice) tour(w *slab.Worker, n int) tour { return measure(w, l).tour(w, n, 0) }

func measure(w *slab.Worker, l *Lattice) *Extent {
	e := NewExtent(w, l)
	w.Planes(l.N, func(thread, x int) {
		for y := range l.N {
			e.Measure(thread, x, y)
		}
	})
	return e
}

// cellOf is ⌊u⌋, made safe for a position that is not finite.
func cellOf(u float64) int {
	if !(math.Abs(u) < 1<<30) {
		return -1 << 30
	}
	return int(math.Floor(u))
}

// margin covers the rounding of a position, in cells.
const margin = 0.01

// A tile of rows is visited together, so that the cells it touches stay in the cache.
const tileX, tileY = 32, 8

// tour moves the lattice by offset, in its own spacings, along each axis.
func (e *Extent) tour(w *slab.Worker, n int, offset float64) tour {
	l := e.lattice
	scale, spacing := float64(n)/l.Box, float64(n)/float64(l.N)
	node := func(axis, i int) float64 { return l.Origin[axis]*scale + (float64(i)+offset)*spacing }
	t := tour{length: l.N}
	for x := l.Lo; x < l.Hi; x++ {
		s := e.span(0, x, x+1)
		lo, hi := cellOf(node(0, x)+scale*float64(s.lo)-margin), cellOf(node(0, x)+scale*float64(s.hi)+margin)+1
		if x == l.Lo {
			t.lo, t.hi = lo, hi
		}
		t.lo, t.hi = min(t.lo, lo), max(t.hi, hi)
	}
	moved := [2]span{e.span(0, l.Lo, l.Hi), e.span(1, l.Lo, l.Hi)}
	var nodes [3][]float32
	for axis := range nodes {
		nodes[axis] = vec.Make[float32](l.N)
		for i := range l.N {
			nodes[axis][i] = float32(node(axis, i))
		}
	}
	block := func(thread, x0, x1, y0, y1 int, visit func(int, *batch)) {
		b := &batch{z: nodes[2], scale: float32(scale)}
		for ; x0 < x1; x0 += tileX {
			for strip := y0; strip < y1; strip += tileY {
				for b.x = x0; b.x < min(x0+tileX, x1); b.x++ {
					for b.y = strip; b.y < min(strip+tileY, y1); b.y++ {
						b.x0, b.y0 = &nodes[0][b.x], &nodes[1][b.y]
						l.fill(b)
						visit(thread, b)
					}
				}
			}
		}
	}
	t.run = func(apart bool, visit func(int, *batch)) {
		// Two blocks share no cell if the one between them is thicker than
		// the range of the displacements and a cloud. So the blocks take
		// turns like the squares of a chessboard with four colours.
		count, colours := [2]int{(l.Hi - l.Lo + tileX - 1) / tileX, min(2*w.Threads, l.N)}, [2]int{1, 1}
		if apart {
			for axis, planes := range [2]int{l.Hi - l.Lo, l.N} {
				thick := math.Ceil((scale*float64(moved[axis].hi-moved[axis].lo) + 2 + margin) / spacing)
				count[axis], colours[axis] = max(1, cellOf(float64(planes)/thick)&^1), 2
			}
			if count[1] >= 2*w.Threads {
				count = [2]int{1, 2 * w.Threads}
			}
		}
		for colour := range colours[0] * colours[1] {
			cx, cy := colour/colours[1], colour%colours[1]
			nx, ny := (count[0]-cx+colours[0]-1)/colours[0], (count[1]-cy+colours[1]-1)/colours[1]
			w.Parallel(nx*ny, func(thread, i int) {
				x0, x1 := slab.Split(l.Hi-l.Lo, count[0], i/ny*colours[0]+cx)
				y0, y1 := slab.Split(l.N, count[1], i%ny*colours[1]+cy)
				block(thread, l.Lo+x0, l.Lo+x1, y0, y1, visit)
			})
		}
	}
	return t
}

// fill points the batch at its row.
func (l *Lattice) fill(b *batch) {
	for axis := range 3 {
		b.shift[axis] = l.Disp[axis].Row(b.x, b.y)
		if l.Vel[axis] != nil {
			b.velocity[axis] = l.Vel[axis].Row(b.x, b.y)
		}
	}
}

func (c *Cloud) tally() (float64, int) { return c.Box, len(c.Pos[0]) }

// tour goes through a cloud on one thread, since any two particles may share a cell.
func (c *Cloud) tour(_ *slab.Worker, n int) tour {
	const length = 512
	scale, count := float64(n)/c.Box, len(c.Pos[0])
	t := tour{length: length}
	if count > 0 {
		lo, hi := slices.Min(c.Pos[0]), slices.Max(c.Pos[0])
		t.lo, t.hi = cellOf(scale*float64(lo)-margin), cellOf(scale*float64(hi)+margin)+1
	}
	t.run = func(_ bool, visit func(int, *batch)) {
		b := &batch{x0: new(float32), y0: new(float32), z: vec.Make[float32](length), scale: float32(scale)}
		for axis := range 3 {
			b.shift[axis] = vec.Make[float32](length) // a copy, for its padding
		}
		for first := 0; first < count; first += length {
			for axis := range 3 {
				b.shift[axis] = b.shift[axis][:copy(b.shift[axis], c.Pos[axis][first:])]
				if c.Vel[axis] != nil {
					b.velocity[axis] = c.Vel[axis][first:]
				}
			}
			visit(0, b)
		}
	}
	return t
}
