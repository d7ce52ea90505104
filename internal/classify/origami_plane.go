package classify

import (
	"math/bits"
	"slices"
	"unsafe"

	"weft/internal/slab"
	"weft/internal/vec"
)

// planeScan is one thread's means to finish ORIGAMI's planes.
type planeScan struct {
	*folds
	front         front
	inPlane       []uint16 // [direction][y][vector], and a spare row
	ahead, behind []float32
	apart         [3][]int32 // in spacings, from the furthest displacement in the box
	lanes         [2][vec.Width]uint32
}

func (f *folds) newPlaneScan() *planeScan {
	return &planeScan{
		folds:   f,
		inPlane: make([]uint16, ((len(directions)-acrossPlanes)*f.n+1)*f.vectors),
		ahead:   vec.Make[float32](2*f.n + 4*vec.Width), behind: vec.Make[float32](2*f.n + 4*vec.Width),
		apart: [3][]int32{vec.Make[int32](f.n), vec.Make[int32](f.n), vec.Make[int32](f.n)},
	}
}

// marks returns the bits of any direction, for one row of the plane in hand.
func (p *planeScan) marks(d, x, y int) []uint16 {
	if d < acrossPlanes {
		return p.flags(d, x, y)
	}
	return p.inPlane[((d-acrossPlanes)*p.n+y)*p.vectors:][:p.vectors]
}

// finish sweeps the directions that lie in plane x, and writes its types.
func (p *planeScan) finish(x int) {
	clear(p.inPlane)
	for d := acrossPlanes; d < alongZ; d++ {
		for _, sign := range [2]int{1, -1} {
			p.front.reset(p.n, p.n+p.reach, -sign*directions[d][2])
			p.sweep(0, p.n, sign, func(y int, inside bool) {
				flags := p.inPlane[len(p.inPlane)-p.vectors:]
				if inside {
					flags = p.marks(d, x, y)
				}
				p.advance(&p.front, flags, d, sign, x, slab.Wrap(y, p.n))
			})
		}
	}
	for y := range p.n {
		p.scanRow(p.marks(alongZ, x, y), p.psi[2].Row(x, y))
		var m [len(directions)][]uint16
		for d := range m {
			m[d] = p.marks(d, x, y)
		}
		if p.reach == max(p.n/4-1, 0) {
			p.rescanRow(&m, x, y)
		}
		out := p.types.Row(x, y)
		for i := range p.vectors {
			var one, two, three uint16
			for _, t := range &triads {
				a, b, c := m[t[0]][i], m[t[1]][i], m[t[2]][i]
				one, two, three = one|a|b|c, two|a&b|c&(a|b), three|a&b&c
			}
			put(out[i*vec.Width:], one, two, three)
		}
	}
}

// scanRow marks the crossings along z, where a running minimum would run along
// the lanes. It doubles a window instead: after the pass for width w, ahead[k]
// is the least s[k+h] + hc and behind[k] the greatest s[k−h] − hc, for h up to 2w.
func (p *planeScan) scanRow(flags []uint16, s []float32) {
	if p.reach == 0 {
		return
	}
	window := 1 << bits.Len(uint(p.reach-1))
	copy(p.ahead[copy(p.ahead, s[1:]):], s[:window])
	copy(p.behind[copy(p.behind, s[p.n-window:]):], s)
	step := vec.Splat(p.spacing)
	for w := 1; w < window; w, step = 2*w, step.Add(step) {
		near := vec.View(p.ahead[:p.n+window-2*w])
		far, early, late := vec.View(p.ahead[w:])[:len(near)], vec.View(p.behind)[:len(near)], vec.View(p.behind[w:])[:len(near)]
		for i := range near {
			near[i], early[i] = near[i].Min(far[i].Add(step)), late[i].Max(early[i].Sub(step))
		}
	}
	step, depth := vec.Splat(p.spacing), vec.Splat(p.ways[alongZ][0].depth)
	ahead, behind := vec.View(p.ahead), vec.View(p.behind)
	for i, own := range vec.View(s) {
		flags[i] = vec.Less(depth, own.Sub(ahead[i]).Max(behind[i].Sub(own)).Sub(step))
	}
}

// rescanRow applies the definition itself to each vector of particles whose
// displacement is a quarter of the box from some other's.
func (p *planeScan) rescanRow(marks *[len(directions)][]uint16, x, y int) {
	for axis, psi := range p.psi {
		least, most, spacing := vec.Splat(p.least[axis]), vec.Splat(p.most[axis]), vec.Splat(p.spacing)
		for i, own := range vec.View(psi.Row(x, y)) {
			*(*vec.I)(unsafe.Pointer(&p.apart[axis][i*vec.Width])) = most.Sub(own).Max(own.Sub(least)).Div(spacing).ConvertToInt32()
		}
	}
	for i := range p.vectors {
		var apart [3]int
		for axis := range apart {
			apart[axis] = int(slices.Max(p.apart[axis][i*vec.Width:min((i+1)*vec.Width, p.n)])) + 1
		}
		for d := range directions {
			axes := &p.ways[d][0].axis
			if steps := max(apart[axes[0]], apart[axes[1]]); steps > p.reach {
				marks[d][i] = p.rescan(d, x, y, i*vec.Width, marks[d][i], p.n/2-steps-1)
			}
		}
	}
}

// rescan returns the lanes that are crossed along direction d. Below h = wraps
// no separation wraps, so there only the lanes that the sweeps found can be.
func (p *planeScan) rescan(d, x, y, z int, found uint16, wraps int) (crossed uint16) {
	e, all := &directions[d], uint16(1<<min(vec.Width, p.n-z)-1)
	a, b := p.psi[p.ways[d][0].axis[0]], p.psi[p.ways[d][0].axis[1]]
	for h := 1; crossed&all != all; h++ {
		if found&all&^crossed == 0 {
			h = max(h, wraps)
		}
		if h > p.reach {
			break
		}
		for side := range p.ways[d] {
			w, step := &p.ways[d][side], h*(1-2*side)
			x1, y1, z1 := p.wrap(x+step*e[0]), p.wrap(y+step*e[1]), p.wrap(z+step*e[2])
			first, second := p.window(0, a.Row(x1, y1), z1), p.window(1, b.Row(x1, y1), z1)
			start, half, box := vec.SplatI(int32(h)).ConvertToFloat32().Mul(vec.Splat(p.spacing)), vec.Splat(p.half), vec.Splat(p.box)
			wa, wb := vec.Splat(w.weight[0]), vec.Splat(w.weight[1])
			// The two components of the separation, along the way, by nearest image.
			u := vec.Load(first).Sub(vec.Load(&a.Row(x, y)[z])).MulAdd(wa, start)
			v := vec.Load(second).Sub(vec.Load(&b.Row(x, y)[z])).MulAdd(wb, start.Mul(wb.Mul(wb)))
			u, v = vec.Floor(u.Add(half).Div(box)).Mul(box).Sub(u), vec.Floor(v.Add(half).Div(box)).Mul(box).Sub(v)
			crossed |= vec.Less(vec.Splat(w.depth), u.Add(v))
		}
	}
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
