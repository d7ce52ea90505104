package input

import (
	"cmp"
	"fmt"
	"slices"
	"sync"
	"unsafe"

	"weft/internal/mesh"
	"weft/internal/slab"
)

// particle is a particle on its way to its owner, in the file's units.
type particle struct {
	key      uint64 // its ID, until a hop puts something else here
	pos, vel [3]float32
}

// batchSize is the particles handled at a time, few enough to stay in cache.
const batchSize = 1 << 16

// wanted says which arrays to read.
type wanted struct{ pos, vel, id bool }

// batch is consecutive particles as they are stored.
type batch struct {
	n         int
	pos, vel  []float32
	id        []uint64
	particles []particle
}

func resized[T any](s []T, n int) []T { return slices.Grow(s[:0], n)[:n] }

// cursor reads through a range of a snapshot's particles, with one file open
// at a time. Several threads may share it.
type cursor struct {
	s       *Snapshot
	want    wanted
	at, end int // counted through the whole set

	mutex       sync.Mutex
	part, first int // the current part, and the index of its first particle
	columns     columns
}

// close closes the current file.
func (c *cursor) close() {
	c.columns.close()
	c.columns = columns{}
}

// next reads up to most particles, and none at the end of the range or after an error.
func (c *cursor) next(b *batch, most int) (err error) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if b.n = 0; c.at >= c.end {
		return nil
	}
	for c.at >= c.first+c.s.parts[c.part].count {
		c.close()
		c.first += c.s.parts[c.part].count
		c.part++
	}
	n := min(most, c.end-c.at, c.first+c.s.parts[c.part].count-c.at)
	if err := c.read(b, c.at-c.first, n); err != nil {
		c.end = 0
		return err
	}
	b.n = n
	c.at += n
	return nil
}

// stop ends the range early.
func (c *cursor) stop() {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	c.end = 0
}

func (c *cursor) read(b *batch, lo, n int) (err error) {
	p := &c.s.parts[c.part]
	if c.columns.pos == nil {
		if c.columns, err = p.open(); err != nil {
			return err
		}
	}
	if c.want.pos {
		b.pos = resized(b.pos, 3*n)
		err = readRows(c.columns.pos, b.pos, lo, lo+n)
	}
	if c.want.vel && err == nil {
		if c.columns.vel == nil || !finite(p.speed) {
			return fmt.Errorf("%s: has no velocities, or no unit for them", p.path)
		}
		b.vel = resized(b.vel, 3*n)
		err = readRows(c.columns.vel, b.vel, lo, lo+n)
	}
	if !c.want.id || err != nil {
		return err
	}
	b.id = resized(b.id, n)
	if c.columns.id != nil {
		return readRows(c.columns.id, b.id, lo, lo+n)
	}
	for i := range b.id {
		b.id[i] = uint64(c.at + i)
	}
	return nil
}

// unpack turns a batch into particles, and refuses positions that are no
// numbers or are far outside the box.
func (c *cursor) unpack(b *batch) ([]particle, error) {
	b.particles = resized(b.particles, b.n)
	low, high := float32(-c.s.box), float32(2*c.s.box)
	unset := 0
	for i := range b.particles {
		p, at := &b.particles[i], (*[3]float32)(b.pos[3*i:])
		x, y, z := at[0], at[1], at[2]
		if !(x >= low && x <= high && y >= low && y <= high && z >= low && z <= high) {
			return nil, fmt.Errorf("%s: has a particle at %v, which is not in its box of side %g", c.s.Name, *at, c.s.box)
		}
		if x == 0 && y == 0 && z == 0 {
			unset++
		}
		p.pos[0], p.pos[1], p.pos[2] = x, y, z
		if c.want.id {
			p.key = b.id[i]
		}
		if c.want.vel {
			if p.vel = [3]float32(b.vel[3*i:]); !finite(float64(p.vel[0] + p.vel[1] + p.vel[2])) {
				return nil, fmt.Errorf("%s: has a particle with the velocity %v", c.s.Name, p.vel)
			}
		}
	}
	if unset > max(b.n/16, 8) {
		return nil, fmt.Errorf("%s: many positions are exactly zero: it was not written in full, or a file that it links to is missing", c.s.Name)
	}
	return b.particles, nil
}

// share returns a cursor over this member's share of the particles.
func (s *Snapshot) share(w *slab.Worker, want wanted) *cursor {
	lo, hi := w.Span(s.Count)
	return &cursor{s: s, want: want, at: lo, end: hi}
}

// each calls do for every batch of the cursor on the member's threads, so that
// one thread reads while the others compute.
func (c *cursor) each(w *slab.Worker, do func(thread int, b *batch) error) error {
	errs := make([]error, w.Threads)
	w.Parallel(w.Threads, func(thread, i int) {
		var b batch
		for errs[i] == nil {
			if errs[i] = c.next(&b, batchSize); b.n == 0 {
				return
			}
			errs[i] = do(thread, &b)
		}
		c.stop()
	})
	return slab.Agree(w, cmp.Or(errs...))
}

// A hop takes particles to other members: prepare may change them, and owner
// then says where each one goes.
type hop struct {
	prepare func(batch []particle) error
	owner   func(p *particle) int
}

// deliver reads each member's share of the particles, takes them over the hops
// and hands them to sink in batches. Functions run on any of the threads.
func (s *Snapshot) deliver(w *slab.Worker, want wanted, hops []hop, sink func(thread int, batch []particle) error) error {
	c := s.share(w, want)
	defer c.close()
	if w.Size() > 1 {
		return c.deliverInRounds(w, hops, sink)
	}
	return c.each(w, func(thread int, b *batch) error {
		particles, err := c.unpack(b)
		for _, h := range hops {
			if err == nil {
				err = h.prepare(particles)
			}
		}
		if err != nil {
			return err
		}
		return sink(thread, particles)
	})
}

// roundSize is the particles that a member reads between two exchanges.
const roundSize = 8 * batchSize

func (c *cursor) deliverInRounds(w *slab.Worker, hops []hop, sink func(thread int, batch []particle) error) error {
	var b batch
	outboxes := make([][]particle, w.Size())
	for {
		err := c.next(&b, roundSize)
		var particles []particle
		if err == nil {
			particles, err = c.unpack(&b)
		}
		held := [][]particle{particles}
		for _, h := range hops {
			if err == nil {
				err = inBatches(w, held, func(_ int, batch []particle) error { return h.prepare(batch) })
			}
			if err := slab.Agree(w, err); err != nil {
				return err
			}
			if held, err = exchangeParticles(w, held, outboxes, h.owner); err != nil {
				return err
			}
		}
		if err := slab.Agree(w, inBatches(w, held, sink)); err != nil {
			return err
		}
		if left, err := slab.Sum(w, []int{c.end - c.at}); err != nil || left == 0 {
			return err
		}
	}
}

// inBatches calls do in parallel on pieces of the lists.
func inBatches(w *slab.Worker, lists [][]particle, do func(thread int, batch []particle) error) error {
	var batches [][]particle
	for _, list := range lists {
		batches = slices.AppendSeq(batches, slices.Chunk(list, batchSize))
	}
	errs := make([]error, len(batches))
	w.Parallel(len(batches), func(thread, i int) { errs[i] = do(thread, batches[i]) })
	return cmp.Or(errs...)
}

// exchangeParticles sends each particle to its owner, and returns those that
// arrive. They share no memory with the outboxes, which it reuses.
func exchangeParticles(w *slab.Worker, held, outboxes [][]particle, owner func(p *particle) int) ([][]particle, error) {
	const words = int(unsafe.Sizeof(particle{})) / 8
	for member := range outboxes {
		outboxes[member] = outboxes[member][:0]
	}
	for _, list := range held {
		for i := range list {
			member := owner(&list[i])
			outboxes[member] = append(outboxes[member], list[i])
		}
	}
	send := make([][]uint64, len(outboxes))
	for member, box := range outboxes {
		send[member] = unsafe.Slice((*uint64)(unsafe.Pointer(unsafe.SliceData(box))), words*len(box))
	}
	send[w.Rank()] = slices.Clone(send[w.Rank()])
	received, err := slab.Route(w, send)
	arrived := make([][]particle, len(received))
	for member, r := range received {
		arrived[member] = unsafe.Slice((*particle)(unsafe.Pointer(unsafe.SliceData(r))), len(r)/words)
	}
	return arrived, err
}

// Cloud reads the particles without their IDs. Each member gets those in its
// x-slab of the box, in no fixed order.
func (s *Snapshot) Cloud(w *slab.Worker, withVelocity bool) (*mesh.Cloud, error) {
	cloud := &mesh.Cloud{Box: s.Box}
	for axis := range 3 {
		cloud.Pos[axis] = make([]float32, 0, s.Count/w.Size())
		if withVelocity {
			cloud.Vel[axis] = make([]float32, 0, s.Count/w.Size())
		}
	}
	members := float64(w.Size())
	toSlab := hop{
		prepare: func([]particle) error { return nil },
		owner:   func(p *particle) int { return int((float64(p.pos[0])/s.box+2)*members) % w.Size() },
	}
	var mutex sync.Mutex
	err := s.deliver(w, wanted{pos: true, vel: withVelocity}, []hop{toSlab}, func(_ int, batch []particle) error {
		mutex.Lock()
		defer mutex.Unlock()
		for axis := range 3 {
			pos, vel := cloud.Pos[axis], cloud.Vel[axis]
			for i := range batch {
				pos = append(pos, float32(float64(batch[i].pos[axis])*s.length))
				if withVelocity {
					vel = append(vel, float32(float64(batch[i].vel[axis])*s.speed))
				}
			}
			cloud.Pos[axis], cloud.Vel[axis] = pos, vel
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	return cloud, nil
}
