package mesh

import (
	"math"
	"slices"
	"strings"
	"testing"

	"weft/internal/slab"
)

const testBox = 50.0

// sample is particles that started on a lattice of side n, as whole cubes.
type sample struct {
	n    int
	disp [3][]float32
}

func newSample(n int, scatter float32) sample {
	s := sample{n: n}
	for axis := range s.disp {
		s.disp[axis] = noise(n, uint64(axis))
		for i := range s.disp[axis] {
			s.disp[axis][i] *= scatter
		}
	}
	return s
}

func (s sample) lattice(w *slab.Worker) *Lattice {
	l := NewLattice(w, s.n, testBox, false)
	l.Free()
	l.Origin = [3]float64{0.5, 0.25, 0}
	for axis, cube := range s.disp {
		l.Disp[axis] = fieldOf(w, s.n, cube)
	}
	return l
}

func (s sample) position(axis, i int) float64 {
	node := [3]int{i / s.n / s.n, i / s.n % s.n, i % s.n}[axis]
	return [3]float64{0.5, 0.25, 0}[axis] + float64(node)*testBox/float64(s.n) + float64(s.disp[axis][i])
}

// cloud visits the eight cells of particle i on a mesh of side m.
func (s sample) cloud(i, m int, visit func(cell int, weight float64)) {
	for corner := range 8 {
		cell, weight := 0, 1.0
		for axis := range 3 {
			u := s.position(axis, i) * float64(m) / testBox
			node := math.Floor(u) + float64(corner>>axis&1)
			cell, weight = cell*m+slab.Wrap(int(node), m), weight*(1-math.Abs(u-node))
		}
		visit(cell, weight)
	}
}

// mass is the cloud-in-cell mass of the particles that keep accepts.
func (s sample) mass(m int, keep func(i int) bool) []float64 {
	mass := make([]float64, m*m*m)
	for i := range s.disp[0] {
		if keep(i) {
			s.cloud(i, m, func(cell int, weight float64) { mass[cell] += weight })
		}
	}
	return mass
}

func (s sample) contrast(m int) []float64 {
	delta := s.mass(m, func(int) bool { return true })
	for i := range delta {
		delta[i] = delta[i]*math.Pow(float64(m)/float64(s.n), 3) - 1
	}
	return delta
}

// assigned runs assign in a team, and returns the fields that it fills as whole cubes.
func assigned(m, count, members int, assign func(w *slab.Worker, dst []*Field) error) ([][]float32, error) {
	out := cubes(count, m)
	return out, slab.Run(members, 3, func(w *slab.Worker) error {
		dst := make([]*Field, count)
		for i := range dst {
			dst[i] = NewField(w, m)
		}
		defer FreeAll(dst)
		err := assign(w, dst)
		for i, f := range dst {
			w.Planes(m, func(_, x int) { collect(m, out[i:])(x, [][]float32{f.Plane(x)}) })
		}
		return err
	})
}

func checkWithin(t *testing.T, name string, got []float32, want []float64, tolerance float64) {
	t.Helper()
	for i := range want {
		if !(math.Abs(float64(got[i])-want[i]) <= tolerance) {
			t.Fatalf("%s: value %d is %g, want %g", name, i, got[i], want[i])
		}
	}
}

func TestContrastIsCloudInCell(t *testing.T) {
	for _, c := range []struct {
		n, m, members int
		scatter       float32
	}{{20, 13, 1, 0.3}, {16, 32, 3, 1}, {11, 8, 4, 9}, {6, 4, 7, 3}} {
		s := newSample(c.n, c.scatter)
		got, err := assigned(c.m, 2, c.members, func(w *slab.Worker, dst []*Field) error {
			l, cloud := s.lattice(w), &Cloud{Box: testBox}
			defer l.Free()
			for i := w.Rank(); i < len(s.disp[0]); i += w.Size() {
				for axis := range 3 {
					cloud.Pos[axis] = append(cloud.Pos[axis], float32(s.position(axis, i)+testBox*float64(i%5-2)))
				}
			}
			if err := Contrast(w, dst[0], l); err != nil {
				return err
			}
			return Contrast(w, dst[1], cloud)
		})
		if err != nil {
			t.Fatal(err)
		}
		checkWithin(t, "lattice", got[0], s.contrast(c.m), 1e-4)
		checkWithin(t, "cloud", got[1], s.contrast(c.m), 1e-4)
	}
}

func TestSharesSplitEachCellsMass(t *testing.T) {
	const n, m = 10, 24 // a third of the cells get no mass
	s := newSample(n, 1)
	label := func(i int) uint8 { return uint8(i * i / 7 % Layers) }
	got, err := assigned(m, Layers, 2, func(w *slab.Worker, dst []*Field) error {
		l := s.lattice(w)
		defer l.Free()
		return Shares(w, [Layers]*Field(dst), l, func(x, y int) (row []uint8) {
			for z := range n {
				row = append(row, label((x*n+y)*n+z))
			}
			return row
		})
	})
	if err != nil {
		t.Fatal(err)
	}
	total := s.mass(m, func(int) bool { return true })
	if empty := slices.Index(total, 0); got[0][empty] != 1 {
		t.Errorf("an empty cell's first share is %g", got[0][empty])
	}
	for layer, shares := range got {
		for i := range shares {
			shares[i] *= float32(total[i])
		}
		checkWithin(t, "mass", shares, s.mass(m, func(i int) bool { return int(label(i)) == layer }), 1e-5)
	}
}

func TestACellHoldsAMillionParticlesAndRefusesToOverflow(t *testing.T) {
	const m, total = 8, 1_200_000
	heap := func(count int) ([][]float32, error) {
		return assigned(m*4, 1, 1, func(w *slab.Worker, dst []*Field) error {
			pos := slices.Concat(make([]float32, count), slices.Repeat([]float32{testBox / 2}, total-count))
			return Contrast(w, dst[0], &Cloud{Box: testBox, Pos: [3][]float32{pos, pos, pos}})
		})
	}
	got, err := heap(1_000_000)
	if want := 1e6/total*64*m*m*m - 1; err != nil || math.Abs(float64(got[0][0])/want-1) > 1e-6 {
		t.Errorf("δ = %g with error %v, want %g", got[0][0], err, want)
	}
	if _, err := heap(1_100_000); err == nil || !strings.Contains(err.Error(), "more than 1048575 particles") {
		t.Errorf("an overflow gave the error %v", err)
	}
}

func TestGravityMatchesADirectCalculation(t *testing.T) {
	const n, m = 13, 20
	s := newSample(n, 4)
	delta := make([]float32, m*m*m)
	for i, v := range s.contrast(m) {
		delta[i] = float32(v)
	}
	phi := reference(delta, m, testBox, func(k float64) float64 { return -min(k, 1e-9) / 1e-9 / max(k*k, 1e-9) }, Order{})
	got := cubes(3, n)
	err := slab.Run(3, 2, func(w *slab.Worker) error {
		l, g := s.lattice(w), NewGravity(w, m, testBox)
		defer l.Free()
		defer g.Free()
		if err := g.Assign(measure(w, l)); err != nil {
			return err
		}
		err := g.Solve()
		g.Read(func(_, x, y int, gradient *[3][]float32) {
			for axis, row := range gradient {
				copy(got[axis][(x*n+y)*n:], row)
			}
		})
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	for axis, stride := range [3]int{m * m, m, 1} {
		want := make([]float64, n*n*n)
		for i := range want {
			s.cloud(i, m, func(cell int, weight float64) {
				j := cell / stride % m
				want[i] += weight * (phi[cell+((j+1)%m-j)*stride] - phi[cell+((j+m-1)%m-j)*stride]) * m / (2 * testBox)
			})
		}
		checkWithin(t, "gradient", got[axis], want, 2e-5)
	}
}

func TestStencilsAddressAMeshOfMoreThan32Bits(t *testing.T) {
	const n = 8192
	shape := &Field{N: n}
	shape.RowStride, shape.PlaneStride = strides(n)
	zeros := make([]float32, piece)
	b := batch{node: [3]*float32{&zeros[0], &zeros[0], &zeros[0]}, scale: 1}
	for axis := range b.shift {
		for k := range piece {
			b.shift[axis] = append(b.shift[axis], float32(k*(2*axis+31)%n)+0.5)
		}
	}
	s := newStencils(1)[0]
	s.locate(shape, &b, 0)
	for k, got := range s.place {
		if want := 31*k*shape.PlaneStride + 33*k%n*shape.RowStride + 35*k%n; got != want {
			t.Fatalf("particle %d is placed at %d, want %d", k, got, want)
		}
	}
}
