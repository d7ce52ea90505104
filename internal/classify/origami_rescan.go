package classify

import (
	"slices"
	"unsafe"

	"weft/internal/slab"
	"weft/internal/vec"
)

// In a small box the sweeps are not enough: they may find a crossing beyond
// N/4, and they miss a separation that wraps round. There ORIGAMI's definition
// is applied directly, but only to the stretches of a line in which bounds on
// the displacement allow either. All the bounds are whole numbers of spacings.

// bounds holds, for each axis, a number below some displacements and one above.
type bounds [3]struct{ lo, hi int32 }

// blocks bounds Ψ near each block of the lattice: over twice the block's side
// from its corner, and one vector more along z.
type blocks struct {
	side, count int
	of          []int    // the block of each lattice index
	near        []bounds // [x][y][z]
	whole       bounds
}

// blocksPerSide fixes the stretches in a window, so their tests cost O(N³).
const blocksPerSide = 32

func (f *folds) spacings(least, most float32) (lo, hi int32) {
	const limit = 1 << 24 // far past any lattice, and safe to add up
	return int32(max(least/f.spacing, -limit)) - 1, int32(min(most/f.spacing, limit)) + 1
}

func (f *folds) newBlocks(w *slab.Worker) *blocks {
	b := &blocks{side: (f.n + blocksPerSide - 1) / blocksPerSide, of: make([]int, f.n)}
	for i := range b.of {
		b.of[i] = i / b.side
	}
	b.count = b.of[f.n-1] + 1
	b.near = make([]bounds, b.count*b.count*b.count)
	for axis := range b.whole {
		b.whole[axis].lo, b.whole[axis].hi = f.spacings(f.least[axis], f.most[axis])
	}
	w.Parallel(b.count*b.count, func(_, column int) {
		least, most := vec.Make[float32](f.n), vec.Make[float32](f.n)
		for axis := range f.psi {
			if !f.columnExtremes(least, most, axis, column/b.count*b.side, column%b.count*b.side, 2*b.side) {
				return
			}
			for block := range b.count {
				lo, hi := least[block*b.side], most[block*b.side]
				for z := range 2*b.side + vec.Width {
					lo, hi = min(lo, least[(block*b.side+z)%f.n]), max(hi, most[(block*b.side+z)%f.n])
				}
				near := &b.near[column*b.count+block][axis]
				near.lo, near.hi = f.spacings(lo, hi)
			}
		}
	})
	return b
}

// columnExtremes finds the range at each z of the side² rows from (x0, y0) on,
// and reports whether this member holds any of them.
func (f *folds) columnExtremes(least, most []float32, axis, x0, y0, side int) (held bool) {
	defer vec.Done()
	lo, hi := vec.View(least), vec.View(most)
	for i := range side * side {
		x := (x0 + i/side) % f.n
		if !f.halo.Holds(x) {
			continue
		}
		row := f.psi[axis].Row(x, (y0+i%side)%f.n)
		if !held {
			copy(least, row)
			copy(most, row)
			held = true
		}
		for k, v := range vec.View(row) {
			lo[k], hi[k] = lo[k].Min(v), hi[k].Max(v)
		}
	}
	return held
}

// rescanRow corrects the marks of each vector of particles whose displacement
// is a quarter of the box from some other's.
func (p *planeScan) rescanRow(marks *[len(directions)][]uint16, x, y int) {
	for axis := range p.psi {
		spacing := vec.Splat(p.spacing)
		for i, own := range vec.View(p.psi[axis].Row(x, y)) {
			*(*vec.I)(unsafe.Pointer(&p.moved[axis][i*vec.Width])) = own.Div(spacing).ConvertToInt32()
		}
	}
	vec.Done()
	for i := range p.vectors {
		var own bounds
		var far [3]bool
		for axis := range own {
			moved, whole := p.moved[axis][i*vec.Width:min((i+1)*vec.Width, p.n)], &p.blocks.whole[axis]
			own[axis].lo, own[axis].hi = slices.Min(moved)-1, slices.Max(moved)+1
			far[axis] = int(max(whole.hi-own[axis].lo, own[axis].hi-whole.lo)) > p.reach
		}
		for d := range directions {
			if axes := &p.ways[d][0].axis; far[axes[0]] || far[axes[1]] {
				marks[d][i] = p.rescan(d, x, y, i*vec.Width, &own, marks[d][i])
			}
		}
	}
}

// rescan returns the lanes that are crossed along direction d. Where no
// separation wraps, only the lanes that the sweeps found can be.
func (p *planeScan) rescan(d, x, y, z int, own *bounds, found uint16) (crossed uint16) {
	b, e, all := p.blocks, &directions[d], uint16(1<<min(vec.Width, p.n-z)-1)
	for first := 1; first <= p.reach && crossed&all != all; first += b.side {
		last := min(first+b.side-1, p.reach)
		for sign := 1; sign >= -1; sign -= 2 {
			h0, h1 := sign*first, sign*last
			bx, by := b.of[p.wrap(x+min(h0*e[0], h1*e[0]))], b.of[p.wrap(y+min(h0*e[1], h1*e[1]))]
			near := &b.near[(bx*b.count+by)*b.count+b.of[p.wrap(z+min(h0*e[2], h1*e[2]))]]
			least, widest := 0, 0 // of the separation along the way, and of its components
			for axis := range e {
				lo, hi := int(near[axis].lo-own[axis].hi), int(near[axis].hi-own[axis].lo)
				if sign*e[axis] < 0 {
					lo, hi = -hi, -lo
				}
				if e[axis] != 0 {
					least, widest = least+first+lo, max(widest, last+hi, -first-lo)
				}
			}
			if 2*widest+1 >= p.n || least <= 0 && found&all&^crossed != 0 {
				crossed |= p.scanStretch(d, sign, x, y, z, first, last)
			}
		}
	}
	return crossed
}

// scanStretch applies the definition to one vector of particles, for first ≤ sign·h ≤ last.
func (p *planeScan) scanStretch(d, sign, x, y, z, first, last int) (crossed uint16) {
	e, w := &directions[d], &p.ways[d][(1-sign)/2]
	a, b := p.psi[w.axis[0]], p.psi[w.axis[1]]
	ownA, ownB := &a.Row(x, y)[z], &b.Row(x, y)[z]
	for h := first; h <= last; h++ {
		x1, y1, z1 := p.wrap(x+sign*h*e[0]), p.wrap(y+sign*h*e[1]), p.wrap(z+sign*h*e[2])
		otherA, otherB := p.window(0, a.Row(x1, y1), z1), p.window(1, b.Row(x1, y1), z1)
		start, half, box := vec.SplatI(int32(h)).ConvertToFloat32().Mul(vec.Splat(p.spacing)), vec.Splat(p.half), vec.Splat(p.box)
		wa, wb := vec.Splat(w.weight[0]), vec.Splat(w.weight[1])
		// The two components of the separation, along the way, by nearest image.
		u := vec.Load(otherA).Sub(vec.Load(ownA)).MulAdd(wa, start)
		v := vec.Load(otherB).Sub(vec.Load(ownB)).MulAdd(wb, start.Mul(wb.Mul(wb)))
		u, v = vec.Floor(u.Add(half).Div(box)).Mul(box).Sub(u), vec.Floor(v.Add(half).Div(box)).Mul(box).Sub(v)
		crossed |= vec.Less(vec.Splat(w.depth), u.Add(v))
	}
	vec.Done()
	return crossed
}

// window returns a vector of row from z on, by way of a spare one if it wraps round.
func (p *planeScan) window(spare int, row []float32, z int) *float32 {
	if z+vec.Width <= len(row) {
		return &row[z]
	}
	words := slab.View[uint32](row) // copied one by one, since memmove is SSE code
	for i := range p.lanes[spare] {
		p.lanes[spare][i] = words[min(p.wrap(z+i), p.n-1)]
	}
	return (*float32)(unsafe.Pointer(&p.lanes[spare]))
}

// wrap brings an index that is less than a side away into the lattice.
func (p *planeScan) wrap(i int) int {
	if i < 0 {
		return i + p.n
	}
	if i >= p.n {
		return i - p.n
	}
	return i
}
