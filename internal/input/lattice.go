package input

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"sync/atomic"

	"weft/internal/mesh"
	"weft/internal/slab"
)

// ErrNoLattice is the cause of a failure to place particles by their IDs. They
// can still be read as a Cloud.
var ErrNoLattice = errors.New("has no usable lattice")

const giveLattice = "a glass has none, and for other IDs give the initial conditions as the lattice"

func (s *Snapshot) noLattice(format string, args ...any) error {
	return fmt.Errorf("%s: %w: %s", s.Name, ErrNoLattice, fmt.Sprintf(format, args...))
}

// placement says how particles get to their sites.
type placement struct {
	lookup []hop                        // that come before locate
	locate func(batch []particle) error // makes each key a site
	offset [3]float64                   // of the lattice in boxes, roughly
	tile   int                          // neighbours are compared within tiles of this side
	order  string
}

// Lattice reads the particles into their Lagrangian slabs, and describes the
// order of the IDs. That order is found and verified: without one under which
// the displacements are small and smooth, the error is ErrNoLattice.
func (s *Snapshot) Lattice(w *slab.Worker, withVelocity bool) (*mesh.Lattice, string, error) {
	if s.Side < 2 {
		return nil, "", s.noLattice("its count of %d particles is not a cube", s.Count)
	}
	l := mesh.NewLattice(w, s.Side, s.Box, withVelocity)
	order, err := s.fill(w, l)
	// A member that only heard of the fault has its text, but not its cause.
	var missing int
	if errors.Is(err, ErrNoLattice) {
		missing = 1
	}
	if missing, teamErr := slab.Sum(w, []int{missing}); teamErr == nil && missing > 0 && !errors.Is(err, ErrNoLattice) {
		err = heardError{err, ErrNoLattice}
	}
	if err != nil {
		l.Free()
		return nil, "", err
	}
	return l, order, nil
}

// heardError gives another member's error its cause back.
type heardError struct {
	error
	cause error
}

func (e heardError) Unwrap() error { return e.cause }

func (s *Snapshot) fill(w *slab.Worker, l *mesh.Lattice) (order string, err error) {
	var how placement
	if s.initial == nil {
		how, err = s.placeByOrder(w)
	} else {
		table := newSiteTable(s.Count, w.Size())
		defer table.free()
		how, err = s.placeByTable(w, table)
	}
	if err != nil {
		return "", err
	}
	for axis, offset := range how.offset {
		l.Origin[axis] = offset * s.Box
	}
	p := newPlacer(w, s, l)
	defer p.free()
	owners := make([]int, l.N)
	for x := range owners {
		owners[x] = slab.Owner(l.N, w.Size(), x)
	}
	toPlane := hop{how.locate, func(p *particle) int { return owners[siteIndex(p.key, 0)] }}
	if err := s.deliver(w, wanted{pos: true, vel: l.Vel[0] != nil, id: true}, append(how.lookup, toPlane), p.add); err != nil {
		return "", err
	}
	errs := make([]error, l.N)
	w.Planes(l.N, func(thread, x int) { errs[x] = p.arrange(thread, x) })
	if err := slab.Agree(w, cmp.Or(errs...)); err != nil {
		return "", err
	}
	if err := s.checkSmooth(w, l, how.tile); err != nil {
		return "", err
	}
	centred, err := p.centre(w)
	if centred {
		how.order += ", at cell centres"
	}
	return how.order, err
}

func (s *Snapshot) placeByOrder(w *slab.Worker) (placement, error) {
	ids, err := s.scanIDs(w)
	if err != nil {
		return placement{}, err
	}
	m, offset, err := s.findNumbering(ids)
	locate := func(batch []particle) error {
		for i := range batch {
			serial, ok := ids.serial(batch[i].key)
			if !ok || serial >= uint64(s.Count) {
				return s.noLattice("its particle IDs are not evenly spaced; %s", giveLattice)
			}
			batch[i].key = serial
		}
		m.locate(batch)
		return nil
	}
	return placement{locate: locate, offset: offset, tile: m.tile, order: m.String()}, slab.Agree(w, err)
}

// placer puts particles on a member's planes in two steps, so that shuffled
// IDs cost no cache miss each. Every plane is due exactly N² particles: add
// piles them up in the plane's own memory, and arrange sorts the pile in cache.
type placer struct {
	s       *Snapshot
	l       *mesh.Lattice
	piled   []atomic.Int64 // by plane
	cells   []uint32       // y<<16 | z of each piled particle
	sums    []float64      // of each plane's displacements along each axis
	threads []placerScratch
}

type placerScratch struct {
	ends, order []int32
	values      []float32
	seen        []bool
}

func newPlacer(w *slab.Worker, s *Snapshot, l *mesh.Lattice) *placer {
	return &placer{
		s: s, l: l,
		piled:   make([]atomic.Int64, l.N),
		cells:   slab.Alloc[uint32](s.Count),
		sums:    make([]float64, 3*l.N),
		threads: make([]placerScratch, w.Threads),
	}
}

func (p *placer) free() { slab.Free(p.cells) }

func (p *placer) repeated() error {
	if p.s.initial != nil {
		return p.s.noLattice("some of its particle IDs occur twice, or two particles of %s lie nearest to one site", p.s.initial.Name)
	}
	return p.s.noLattice("some of its particle IDs occur twice")
}

// add sorts a batch by plane, and appends each plane's run to its pile.
func (p *placer) add(thread int, batch []particle) error {
	t, n := &p.threads[thread], p.l.N
	t.ends, t.order = resized(t.ends, n), resized(t.order, len(batch))
	ends, order := t.ends, t.order
	clear(ends)
	for i := range batch {
		ends[siteIndex(batch[i].key, 0)]++
	}
	var start int32
	for x, count := range ends {
		ends[x], start = start, start+count
	}
	for i := range batch {
		end := &ends[siteIndex(batch[i].key, 0)]
		order[*end] = int32(i)
		*end++
	}
	start = 0
	for x, end := range ends {
		if end > start && !p.pile(x, batch, order[start:end]) {
			return p.repeated()
		}
		start = end
	}
	return nil
}

// pile appends the chosen particles to plane x, if it has room.
func (p *placer) pile(x int, batch []particle, chosen []int32) bool {
	l, count := p.l, len(chosen)
	at := int(p.piled[x].Add(int64(count))) - count
	if at+count > l.N*l.N {
		return false
	}
	cells := p.cells[x*l.N*l.N+at:][:count]
	xs, ys, zs := l.Disp[0].Plane(x)[at:][:count], l.Disp[1].Plane(x)[at:][:count], l.Disp[2].Plane(x)[at:][:count]
	for i, k := range chosen {
		q := &batch[k]
		cells[i], xs[i], ys[i], zs[i] = uint32(q.key), q.pos[0], q.pos[1], q.pos[2]
	}
	for axis, vel := range l.Vel {
		if vel != nil {
			vs := vel.Plane(x)[at:][:count]
			for i, k := range chosen {
				vs[i] = float32(float64(batch[k].vel[axis]) * p.s.speed)
			}
		}
	}
	return true
}

// arrange moves the pile of plane x to its cells, and turns positions into displacements.
func (p *placer) arrange(thread, x int) error {
	t, l := &p.threads[thread], p.l
	n, stride := l.N, l.Disp[0].RowStride
	t.values, t.seen = resized(t.values, n*stride), resized(t.seen, n*stride)
	cells, values, seen := p.cells[x*n*n:][:n*n], t.values, t.seen
	clear(seen)
	for i, cell := range cells {
		at := int(cell>>siteBits)*stride + int(uint16(cell))
		if seen[at] {
			return p.repeated()
		}
		cells[i], seen[at] = uint32(at), true
	}
	for i, field := range slices.Concat(l.Disp[:], l.Vel[:]) {
		if field == nil {
			continue
		}
		plane := field.Plane(x)
		for k, v := range plane[:len(cells)] {
			values[cells[k]] = v
		}
		if i < len(l.Disp) {
			p.sums[3*x+i] = p.displace(values, x, i)
		}
		copy(plane, values) // whose padding is zero
	}
	return nil
}

// displace turns one coordinate of plane x, from the file's unit, into the
// displacement to the nearest image of the site. It returns their sum.
func (p *placer) displace(plane []float32, x, axis int) (sum float64) {
	l, length := p.l, p.s.length
	var step [3]float64
	step[axis] = l.Box / float64(l.N)
	box, perBox, alongZ := l.Box, 1/l.Box, step[2]
	for y := range l.N {
		site := l.Origin[axis] + float64(x)*step[0] + float64(y)*step[1]
		row := plane[y*l.Disp[0].RowStride:][:l.N]
		for z, v := range row {
			d := float64(v)*length - (site + float64(z)*alongZ)
			d -= box * math.RoundToEven(d*perBox)
			row[z] = float32(d)
			sum += d
		}
	}
	return sum
}

// centre moves the origin to the cell centres if the mean displacement, which
// conservation of momentum keeps at zero, is half a spacing along every axis.
func (p *placer) centre(w *slab.Worker) (centred bool, err error) {
	l := p.l
	sums, err := slab.Gather(w, p.sums[3*l.Lo:3*l.Hi])
	if err != nil {
		return false, err
	}
	half := l.Box / float64(l.N) / 2
	var mean [3]float64
	for i, sum := range sums {
		mean[i%3] += sum / cubed(l.N)
	}
	if slices.ContainsFunc(mean[:], func(m float64) bool { return math.Abs(m-half) > half/4 }) {
		return false, nil
	}
	for axis, field := range l.Disp {
		l.Origin[axis] += half
		w.Planes(l.N, func(_, x int) {
			for y := range l.N {
				row := field.Row(x, y)
				for z := range row {
					row[z] -= float32(half)
				}
			}
		})
	}
	return true, nil
}

// checkSmooth refuses particles whose lattice neighbours lie in random
// directions. On the true lattice, the next particle along an axis is further
// along it unless the two have crossed, and even deep in haloes that leaves a
// clear majority. A tiled glass has small displacements, but no such majority
// within its tiles.
func (s *Snapshot) checkSmooth(w *slab.Worker, l *mesh.Lattice, tile int) error {
	const probesPerSide, leastMajority = 32, 0.55
	n := l.N
	var probes []int // indices that have a successor in their tile
	for i := range n - 1 {
		if (i+1)%tile != 0 {
			probes = append(probes, i)
		}
	}
	across := make([]int, min(probesPerSide, len(probes)))
	for i := range across {
		across[i] = probes[i*len(probes)/len(across)]
	}
	// For each probe: its displacement along x, and the steps to its neighbours along y and z.
	var own []float32
	for x := l.Lo; x < l.Hi; x++ {
		for _, y := range across {
			for _, z := range across {
				own = append(own, l.Disp[0].Row(x, y)[z],
					l.Disp[1].Row(x, y+1)[z]-l.Disp[1].Row(x, y)[z], l.Disp[2].Row(x, y)[z+1]-l.Disp[2].Row(x, y)[z])
			}
		}
	}
	all, err := slab.Gather(w, own)
	if err != nil {
		return err
	}
	perPlane := len(across) * len(across)
	var inOrder [3]int
	for _, x := range probes {
		for i := 3 * x * perPlane; i < 3*(x+1)*perPlane; i += 3 {
			for axis, step := range [3]float32{all[i+3*perPlane] - all[i], all[i+1], all[i+2]} {
				if math.Remainder(float64(step)+l.Box/float64(n), l.Box) > 0 {
					inOrder[axis]++
				}
			}
		}
	}
	pairs := float64(len(probes) * perPlane)
	if share := float64(slices.Min(inOrder[:])) / pairs; share < max(leastMajority, min(0.5+1.5/math.Sqrt(pairs), 1)) {
		return s.noLattice("the displacements are not smooth, as only %.0f%% of neighbours keep their order; %s", 100*share, giveLattice)
	}
	return nil
}
