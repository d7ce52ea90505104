package input

import (
	"fmt"
	"math"
	"math/bits"
	"math/cmplx"
	"sync/atomic"

	"weft/internal/slab"
)

// siteTable maps the IDs that hash to one member to the sites where they began.
// It is a hash table with linear probing, which threads may fill together.
type siteTable struct {
	members uint64
	ids     []uint64 // the complement of each ID, so that zero is an empty slot
	sites   []uint64
}

// siteTableBytes is the table's memory for each particle.
const siteTableBytes = 24

func newSiteTable(particles, members int) *siteTable {
	slots := particles/members*siteTableBytes/16 + 1024
	return &siteTable{uint64(members), slab.Alloc[uint64](slots), slab.Alloc[uint64](slots)}
}

func (t *siteTable) free() {
	slab.Free(t.ids)
	slab.Free(t.sites)
}

// home returns the member and the first slot of an ID.
func (t *siteTable) home(id uint64) (member, slot int) {
	const odd = 0x9e3779b97f4a7c15
	hash := id * odd
	hash = (hash ^ hash>>32) * odd
	m, rest := bits.Mul64(hash, t.members)
	s, _ := bits.Mul64(rest, uint64(len(t.ids)))
	return int(m), int(s)
}

// find returns the slot that holds an ID, or else the empty one where it belongs.
func (t *siteTable) find(id uint64) (slot int, found bool) {
	_, slot = t.home(id)
	for range t.ids {
		if held := atomic.LoadUint64(&t.ids[slot]); held == 0 || held == ^id {
			return slot, held != 0
		}
		if slot++; slot == len(t.ids) {
			slot = 0
		}
	}
	return 0, true // a full table takes nothing more
}

// insert reports whether the ID is new.
func (t *siteTable) insert(id, site uint64) bool {
	for {
		slot, found := t.find(id)
		if found {
			return false
		}
		if atomic.CompareAndSwapUint64(&t.ids[slot], 0, ^id) {
			t.sites[slot] = site
			return true
		}
	}
}

// placeByTable fills the table with the nearest site of each particle of the
// initial conditions, and returns the placement that looks IDs up in it.
func (s *Snapshot) placeByTable(w *slab.Worker, t *siteTable) (placement, error) {
	ics := s.initial
	shift, err := ics.latticeShift()
	if err := slab.Agree(w, err); err != nil {
		return placement{}, err
	}
	toHome := hop{
		prepare: func([]particle) error { return nil },
		owner:   func(p *particle) int { member, _ := t.home(p.key); return member },
	}
	perCell := float64(s.Side) / ics.box
	err = ics.deliver(w, wanted{pos: true, id: true}, []hop{toHome}, func(_ int, batch []particle) error {
		for _, p := range batch {
			var site uint64
			for axis, x := range p.pos {
				site |= uint64(slab.Wrap(int(math.Round(float64(x)*perCell-shift[axis])), s.Side)) << siteShift(axis)
			}
			if !t.insert(p.key, site) {
				return ics.noLattice("the particle ID %d occurs twice", p.key)
			}
		}
		return nil
	})
	locate := func(batch []particle) error {
		for i := range batch {
			slot, found := t.find(batch[i].key)
			if !found {
				return fmt.Errorf("%s: the particle ID %d is not in %s", s.Name, batch[i].key, ics.Name)
			}
			batch[i].key = t.sites[slot]
		}
		return nil
	}
	return placement{lookup: []hop{toHome}, locate: locate, tile: s.Side, order: "from " + ics.Name}, err
}

// latticeShift returns where the sites of initial conditions lie within their
// cells, from −1/4 to 3/4. The mean of exp(2πi x/spacing) has that phase, and
// vanishes for a glass or for particles that have moved by much of a spacing.
func (s *Snapshot) latticeShift() (shift [3]float64, err error) {
	sample, err := s.sample()
	if err != nil {
		return shift, err
	}
	for axis := range shift {
		var mean complex128
		for _, p := range sample {
			mean += cmplx.Rect(1/float64(len(sample)), 2*math.Pi*(float64(p.pos[axis])*float64(s.Side)/s.box-0.25))
		}
		if cmplx.Abs(mean) < leastCoherence {
			return shift, s.noLattice("its particles do not lie near the sites of one: it is a glass, or too late a snapshot")
		}
		shift[axis] = cmplx.Phase(mean)/(2*math.Pi) + 0.25
	}
	return shift, nil
}
