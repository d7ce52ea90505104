package classify

import (
	"math/bits"

	"weft/internal/mesh"
	"weft/internal/slab"
	"weft/internal/vec"
)

// planeScan is one thread's means to finish ORIGAMI's planes.
type planeScan struct {
	*folds
	front         front
	inPlane       []uint16 // [direction][y][vector], and a spare row
	ahead, behind []float32
	lanes         []float32
}

func (f *folds) newPlaneScan() *planeScan {
	return &planeScan{
		folds:   f,
		inPlane: make([]uint16, ((len(directions)-acrossPlanes)*f.n+1)*f.vectors),
		ahead:   vec.Make[float32](2*f.n + 4*vec.Width), behind: vec.Make[float32](2*f.n + 4*vec.Width),
		lanes: vec.Make[float32](vec.Width),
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
	least, most := mesh.Bounds(s)
	need := p.reach
	if steps := (most-least)/p.spacing + 1; steps < float32(need) {
		need = int(steps)
	}
	if need == 0 {
		return
	}
	window := 1 << bits.Len(uint(need-1))
	copy(p.ahead[copy(p.ahead, s[1:]):], s[:window])
	copy(p.behind[copy(p.behind, s[p.n-window:]):], s)
	for w := 1; w < window; w *= 2 {
		step, length := vec.Splat(float32(w)*p.spacing), p.n+window-2*w
		near := vec.View(p.ahead[:length])
		far, early, late := vec.View(p.ahead[w:])[:len(near)], vec.View(p.behind)[:len(near)], vec.View(p.behind[w:])[:len(near)]
		for i := range near {
			near[i], early[i] = near[i].Min(far[i].Add(step)), late[i].Max(early[i].Sub(step))
		}
	}
	step, depth := vec.Splat(p.spacing), vec.Splat(p.depth[alongZ])
	ahead, behind := vec.View(p.ahead), vec.View(p.behind)
	for i, own := range vec.View(s) {
		flags[i] = vec.Less(depth, own.Sub(ahead[i]).Max(behind[i].Sub(own)).Sub(step))
	}
}

// rescanRow applies the definition itself to each vector of particles whose
// displacement is a quarter of the box from some other's.
func (p *planeScan) rescanRow(marks *[len(directions)][]uint16, x, y int) {
	for i := range p.vectors {
		var apart [3]float32
		for axis, psi := range p.psi {
			least, most := mesh.Bounds(psi.Row(x, y)[i*vec.Width : min((i+1)*vec.Width, p.n)])
			apart[axis] = max(p.most[axis]-least, most-p.least[axis]) / p.spacing
		}
		for d, e := range &directions {
			steps := float32(0)
			for axis := range e {
				steps = max(steps, apart[axis]*float32(e[axis]*e[axis]))
			}
			if !(steps < float32(p.reach)) {
				marks[d][i] = p.rescan(d, [3]int{x, y, i * vec.Width}, marks[d][i], p.n/2-int(min(steps, float32(p.n)))-2)
			}
		}
	}
}

// rescan returns the lanes that are crossed along direction d. Below h = wraps
// no separation wraps, so there only the lanes that the sweeps found can be.
func (p *planeScan) rescan(d int, at [3]int, found uint16, wraps int) (crossed uint16) {
	e, all := &directions[d], uint16(1<<min(vec.Width, p.n-at[2])-1)
	half, box, perBox := vec.Splat(0.5), vec.Splat(-p.box), vec.Splat(1/p.box)
	var own [3]*float32
	for axis, psi := range p.psi {
		own[axis] = &psi.Row(at[0], at[1])[at[2]]
	}
	for h := 1; h <= p.reach && crossed&all != all; h++ {
		if found&all&^crossed == 0 && h < wraps {
			h = wraps - 1
			continue
		}
		for sign := -1; sign <= 1; sign += 2 {
			x, y, z := p.wrap(at[0]+sign*h*e[0]), p.wrap(at[1]+sign*h*e[1]), p.wrap(at[2]+sign*h*e[2])
			passed := vec.Splat(0)
			for axis, psi := range p.psi {
				if e[axis] == 0 {
					continue
				}
				row := psi.Row(x, y)
				other := &row[z]
				if z+vec.Width > p.n {
					copy(p.lanes[copy(p.lanes, row[z:]):], row)
					other = &p.lanes[0]
				}
				gap := vec.Load(other).Sub(vec.Load(own[axis])).Add(vec.Splat(float32(sign*h*e[axis]) * p.spacing))
				gap = vec.Floor(gap.MulAdd(perBox, half)).MulAdd(box, gap)
				passed = gap.MulAdd(vec.Splat(float32(-sign*e[axis])), passed)
			}
			crossed |= vec.Less(vec.Splat(p.depth[d]), passed)
		}
	}
	return crossed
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
