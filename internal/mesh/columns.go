package mesh

import (
	"weft/internal/slab"
)

const (
	// chunk is the columns that a thread takes at a time: a run of 2 KiB in each plane.
	chunk = 2048 / size
	// roundWords bounds what a member receives of one field in one exchange.
	roundWords = 1 << 20
)

// column is an x-line of complexes, stride words apart, with a place for each of its results.
type column struct {
	index, stride int
	src           *float32
	dst           [3]*float32
}

// alongX calls do for each of the first count columns of src. do fills the
// same column of each dst that is not nil; one of them may be src. A team
// gathers a few columns at a time, so it needs no second copy of the slab.
func (f *FFT) alongX(dst [3]*Field, src *Field, count int, do func(*scratch, column)) error {
	if f.w.Size() > 1 {
		return f.alongXShared(dst, src, count, do)
	}
	var out [3][]float32
	for i, d := range dst {
		if d != nil {
			out[i] = d.data
		}
	}
	f.eachColumn(out, src.data, src.PlaneStride, 0, count, do)
	return f.w.Exchange(make([][]byte, 1), make([][]byte, 1)) // learns whether to stop
}

// eachColumn runs do on count columns, of which the first has the given index.
func (f *FFT) eachColumn(dst [3][]float32, src []float32, stride, first, count int, do func(*scratch, column)) {
	f.w.Parallel((count+chunk-1)/chunk, func(thread, i int) {
		lo, hi := i*chunk, min((i+1)*chunk, count)
		for c := lo; c < hi; c++ {
			col := column{index: first + c, stride: stride, src: &src[c*pair]}
			for j, d := range dst {
				if d != nil {
					col.dst[j] = &d[c*pair]
				}
			}
			do(&f.scratch[thread], col)
		}
	})
}

// transposer moves columns between slabs and [x][share]complexes buffers.
type transposer struct {
	w             *slab.Worker
	n, count      int
	share, stride int       // columns of one member in one round; words in a buffer's row
	staged        []float32 // [member][own plane][stride]
}

// columns returns the words of a plane that go to member p in the round that starts at first.
func (t *transposer) columns(first, p int) (lo, hi int) {
	return min(first+p*t.share, t.count) * pair, min(first+(p+1)*t.share, t.count) * pair
}

// move copies one round's columns from the slabs of field to the buffers, or back.
func (t *transposer) move(buffer []float32, field *Field, first int, back bool) error {
	size := t.w.Size()
	staged, rows := make([][]float32, size), make([][]float32, size)
	own := (field.Hi - field.Lo) * t.stride
	for p := range size {
		lo, hi := slab.Split(t.n, size, p)
		staged[p], rows[p] = t.staged[p*own:][:own], buffer[lo*t.stride:hi*t.stride]
	}
	staged[t.w.Rank()] = rows[t.w.Rank()]
	if back {
		if err := slab.Swap(t.w, rows, staged); err != nil {
			return err
		}
	}
	t.w.Planes(t.n, func(_, x int) {
		for p := range size {
			lo, hi := t.columns(first, p)
			if cells, row := field.Plane(x)[lo:hi], staged[p][(x-field.Lo)*t.stride:]; back {
				copy(cells, row)
			} else {
				copy(row, cells)
			}
		}
	})
	if back {
		return nil
	}
	return slab.Swap(t.w, staged, rows)
}

func (f *FFT) alongXShared(dst [3]*Field, src *Field, count int, do func(*scratch, column)) error {
	size := f.w.Size()
	// The rounds are of one size, since each sends whole buffers. An odd share
	// keeps a column off a single set of the cache.
	each, most := (count+size-1)/size, max(roundWords/(f.n*pair), f.w.Threads*chunk)
	rounds := (each + most - 1) / most
	share := (each+rounds-1)/rounds | 1
	t := transposer{w: f.w, n: f.n, count: count, share: share, stride: share * pair}
	words := f.n * t.stride
	memory := slab.Alloc[float32](4*words + size*(src.Hi-src.Lo)*t.stride)
	defer slab.Free(memory)
	t.staged = memory[4*words:]
	in := memory[3*words:][:words]
	var out [3][]float32
	for i, d := range dst {
		if d == src {
			out[i] = in
		} else if d != nil {
			out[i] = memory[i*words:][:words]
		}
	}
	for first := 0; first < count; first += size * share {
		if err := t.move(in, src, first, false); err != nil {
			return err
		}
		lo, hi := t.columns(first, f.w.Rank())
		f.eachColumn(out, in, t.stride, lo/pair, (hi-lo)/pair, do)
		for i, d := range dst {
			if d == nil {
				continue
			}
			if err := t.move(out[i], d, first, true); err != nil {
				return err
			}
		}
	}
	return nil
}
