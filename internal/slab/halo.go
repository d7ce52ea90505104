package slab

// Halo is the set of planes that each member reaches in a periodic cube,
// beyond or among its own.
type Halo struct {
	w     *Worker
	n     int
	reach [][2]run // for each member; a range that wraps round is two runs
}

// run is the planes [lo, hi).
type run struct{ lo, hi int }

func (r run) cut(lo, hi int) run {
	lo = max(r.lo, lo)
	return run{lo, max(lo, min(r.hi, hi))}
}

// Wrap returns x modulo n, in [0, n).
func Wrap(x, n int) int { return (x%n + n) % n }

// NewHalo tells the team that this member reaches the planes [lo, hi) of n.
// They may lie outside [0, n), and may span any number of members.
func NewHalo(w *Worker, n, lo, hi int) (*Halo, error) {
	all, err := Share(w, []int{Wrap(lo, n), min(max(hi-lo, 0), n)})
	if err != nil {
		return nil, err
	}
	h := &Halo{w: w, n: n}
	for _, r := range all {
		end := r[0] + r[1]
		h.reach = append(h.reach, [2]run{{r[0], min(end, n)}, {0, max(end-n, 0)}})
	}
	return h, nil
}

// Holds reports whether this member owns or reaches plane x.
func (h *Halo) Holds(x int) bool {
	lo, hi := h.w.Span(h.n)
	r := h.reach[h.w.Rank()]
	return lo <= x && x < hi || r[0].lo <= x && x < r[0].hi || x < r[1].hi
}

// ghosts returns the planes of owner that lie in one run of reader's reach.
func (h *Halo) ghosts(reader, owner, side int) run {
	if reader == owner {
		return run{}
	}
	return h.reach[reader][side].cut(Split(h.n, h.w.Size(), owner))
}

func planes[T Number](cube []T, stride int, r run) []T {
	if r.lo >= r.hi {
		return nil
	}
	return cube[r.lo*stride : r.hi*stride]
}

// Fetch copies the reached planes from their owners into cube, whose planes are stride apart.
func Fetch[T Number](h *Halo, cube []T, stride int) error {
	me := h.w.Rank()
	send, recv := make([][]T, h.w.Size()), make([][]T, h.w.Size())
	for side := range 2 {
		for p := range send {
			send[p] = planes(cube, stride, h.ghosts(p, me, side))
			recv[p] = planes(cube, stride, h.ghosts(me, p, side))
		}
		if err := Swap(h.w, send, recv); err != nil {
			return err
		}
	}
	return nil
}

// foldWords bounds the part of one member's ghosts that Fold receives at a time.
const foldWords = 1 << 20

// Fold adds the reached planes of cube to their owners' planes.
func Fold[T Number](h *Halo, cube []T, stride int) error {
	me, size := h.w.Rank(), h.w.Size()
	batch := max(1, foldWords/stride)
	spare := Alloc[T](size * batch * stride)
	defer Free(spare)
	send, recv, own := make([][]T, size), make([][]T, size), make([][]T, size)
	for side := range 2 {
		for done, most := 0, h.longest(side); done < most; done += batch {
			next := func(r run) run { return r.cut(r.lo+done, r.lo+done+batch) }
			for p := range send {
				send[p] = planes(cube, stride, next(h.ghosts(me, p, side)))
				own[p] = planes(cube, stride, next(h.ghosts(p, me, side)))
				recv[p] = spare[p*batch*stride:][:len(own[p])]
			}
			if err := Swap(h.w, send, recv); err != nil {
				return err
			}
			for p := range recv {
				addTo(h.w, own[p], recv[p])
			}
		}
	}
	return nil
}

// longest returns the most ghost planes that any member has of any other.
func (h *Halo) longest(side int) int {
	most := 0
	for reader := range h.reach {
		for owner := range h.reach {
			r := h.ghosts(reader, owner, side)
			most = max(most, r.hi-r.lo)
		}
	}
	return most
}

// addTo adds src to dst.
func addTo[T Number](w *Worker, dst, src []T) {
	w.Parallel(min(w.Threads, len(src)), func(_, part int) {
		lo, hi := Split(len(src), min(w.Threads, len(src)), part)
		sum := dst[lo:hi]
		for i, v := range src[lo:hi] {
			sum[i] += v
		}
	})
}
