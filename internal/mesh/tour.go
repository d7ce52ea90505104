package mesh

import (
	"math"

	"weft/internal/slab"
	"weft/internal/vec"
)

// batch is a row of a lattice, or a piece of a cloud. In cells of the mesh,
// particle k lies at (origin[0], origin[1], z[k]) + scale·shift[·][k].
type batch struct {
	x, y     int // the row
	origin   [2]float32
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

// Extent keeps the least and the greatest displacement along x and y in each row of a lattice.
type Extent struct {
	lattice *Lattice
	rows    [][2]span
}

type span struct{ lo, hi float32 }

// NewExtent returns an Extent of l, in which each row is still to be measured.
func NewExtent(l *Lattice) *Extent {
	return &Extent{l, make([][2]span, (l.Hi-l.Lo)*l.N)}
}

// Measure must be called for a row whenever it has moved.
func (e *Extent) Measure(x, y int) {
	l := e.lattice
	for axis := range 2 {
		lo, hi := Bounds(l.Disp[axis].Row(x, y))
		e.rows[(x-l.Lo)*l.N+y][axis] = span{lo, hi}
	}
}

// Within reports whether every measured displacement is a number, and smaller than limit.
func (e *Extent) Within(limit float64) bool {
	for _, row := range e.rows {
		if !(float64(max(-row[0].lo, row[0].hi, -row[1].lo, row[1].hi)) < limit) {
			return false
		}
	}
	return true
}

// usualReach is the largest displacement to expect, in Mpc/h.
const usualReach = 28

// GhostPlanes is how many planes of n a member may expect to need beyond its
// own, on both sides together. It serves estimates; halos follow the real displacements.
func GhostPlanes(n int, box float64) int {
	return 2*int(min(usualReach/box, 1)*float64(n)) + 2*ghosts
}

// Bounds returns the least and the greatest of values, which must not be empty.
func Bounds(values []float32) (least, most float32) {
	lo := vec.Splat(values[0])
	hi, whole := lo, len(values)/vec.Width*vec.Width
	for _, v := range vec.View(values[:whole]) {
		lo, hi = lo.Min(v), hi.Max(v)
	}
	least, most = vec.Range(lo, hi)
	for _, v := range values[whole:] {
		least, most = min(least, v), max(most, v)
	}
	return least, most
}

func (l *Lattice) tally() (float64, int) { return l.Box, (l.Hi - l.Lo) * l.N * l.N }

func (l *Lattice) tour(w *slab.Worker, n int) tour { return measure(w, l).tour(w, n) }

func measure(w *slab.Worker, l *Lattice) *Extent {
	e := NewExtent(l)
	w.Planes(l.N, func(_, x int) {
		for y := range l.N {
			e.Measure(x, y)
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
var tileX, tileY = 32, 8

func (e *Extent) tour(w *slab.Worker, n int) tour {
	l := e.lattice
	scale, spacing := float64(n)/l.Box, float64(n)/float64(l.N)
	node := func(axis, i int) float64 { return l.Origin[axis]*scale + float64(i)*spacing }
	t := tour{length: l.N}
	var moved [2]span
	for i, row := range e.rows {
		q := node(0, l.Lo+i/l.N)
		lo, hi := cellOf(q+scale*float64(row[0].lo)-margin), cellOf(q+scale*float64(row[0].hi)+margin)+1
		if i == 0 {
			t.lo, t.hi, moved = lo, hi, row
		}
		t.lo, t.hi = min(t.lo, lo), max(t.hi, hi)
		for axis, s := range row {
			moved[axis] = span{min(moved[axis].lo, s.lo), max(moved[axis].hi, s.hi)}
		}
	}
	z := vec.Make[float32](l.N)
	for k := range z {
		z[k] = float32(node(2, k))
	}
	block := func(thread, x0, x1, y0, y1 int, visit func(int, *batch)) {
		b := &batch{z: z, scale: float32(scale)}
		for ; x0 < x1; x0 += tileX {
			for strip := y0; strip < y1; strip += tileY {
				for b.x = x0; b.x < min(x0+tileX, x1); b.x++ {
					for b.y = strip; b.y < min(strip+tileY, y1); b.y++ {
						b.origin = [2]float32{float32(node(0, b.x)), float32(node(1, b.y))}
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
		lo, hi := Bounds(c.Pos[0])
		t.lo, t.hi = cellOf(scale*float64(lo)-margin), cellOf(scale*float64(hi)+margin)+1
	}
	t.run = func(_ bool, visit func(int, *batch)) {
		b := &batch{z: vec.Make[float32](length), scale: float32(scale)}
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
