package input

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"pgregory.net/rapid"

	"weft/hdf5io"
	"weft/internal/input/inputtest"
	"weft/internal/slab"
)

const (
	wavesSide = 12
	wavesBox  = 48.0
)

var snapshotFormats = []inputtest.Format{
	inputtest.Gadget1, inputtest.Gadget2, inputtest.Gadget2HDF5, inputtest.Arepo, inputtest.Gadget4, inputtest.Swift,
}

func waves() inputtest.Particles { return inputtest.Waves(wavesSide, wavesBox, 3) }

func savedSnapshot(t testing.TB, p inputtest.Particles, l inputtest.Layout) []string {
	t.Helper()
	names, err := inputtest.WriteSnapshot(filepath.Join(t.TempDir(), "snap"), p, l)
	if err != nil {
		t.Fatal(err)
	}
	return names
}

// checkLattice reads a snapshot in a team, and compares it with particles in lattice order.
func checkLattice(name string, o SnapshotOptions, team int, want inputtest.Particles, wantOrder string) error {
	s, err := OpenSnapshot(name, o)
	if err != nil {
		return err
	}
	return slab.Run(team, 2, func(w *slab.Worker) error {
		l, order, err := s.Lattice(w, true)
		if err != nil {
			return err
		}
		defer l.Free()
		if !strings.HasPrefix(order, wantOrder) || math.Abs(l.Box/want.Box-1) > 1e-9 {
			return fmt.Errorf("order %q and box %g, want %q and %g", order, l.Box, wantOrder, want.Box)
		}
		for i := l.Lo * l.N * l.N; i < l.Hi*l.N*l.N; i++ {
			q := [3]int{i / (l.N * l.N), i / l.N % l.N, i % l.N}
			for axis := range 3 {
				d, v := l.Disp[axis].Row(q[0], q[1])[q[2]], l.Vel[axis].Row(q[0], q[1])[q[2]]
				x := l.Origin[axis] + float64(q[axis])*l.Box/float64(l.N) + float64(d)
				if math.Abs(math.Remainder(x-float64(want.Pos[i][axis]), l.Box)) > 2e-5 ||
					math.Abs(float64(v-want.Vel[i][axis])) > 1e-3 || math.Abs(float64(d-v/50)) > 1e-4 {
					return fmt.Errorf("site %v, axis %d: x %g, Ψ %g, v %g; want %v, %v", q, axis, x, d, v, want.Pos[i], want.Vel[i])
				}
			}
		}
		return nil
	})
}

// idOrders give the serial number of site (x, y, z).
var idOrders = map[string]func(x, y, z int) int{
	"z fastest": func(x, y, z int) int { return (x*wavesSide+y)*wavesSide + z },
	"x fastest": func(x, y, z int) int { return (z*wavesSide+y)*wavesSide + x },
	"z fastest in tiles of 4³": func(x, y, z int) int {
		return ((x/4*3+y/4)*3+z/4)*64 + (x%4*4+y%4)*4 + z%4
	},
	"x fastest in tiles of 6³": func(x, y, z int) int {
		return ((x/6*2+y/6)*2+z/6)*216 + (z%6*6+y%6)*6 + x%6
	},
}

func TestOneSetOfParticlesInEveryLayout(t *testing.T) {
	rapid.Check(t, func(rt *rapid.T) {
		flag := func(name string) bool { return rapid.Bool().Draw(rt, name) }
		l := inputtest.Layout{
			Format:    rapid.SampledFrom(snapshotFormats).Draw(rt, "format"),
			BigEndian: flag("big-endian"), Double: flag("double"), LongIDs: flag("long IDs"), Kpc: flag("kpc"),
			Gas:   rapid.IntRange(0, 3).Draw(rt, "gas"),
			Split: rapid.SampledFrom([][]int{nil, {1728}, {0, 1000, 728}, {1, 1727, 0}}).Draw(rt, "split"),
		}
		first := rapid.SampledFrom([]uint64{0, 1, 1729, 1<<24 + 1}).Draw(rt, "first ID")
		if l.LongIDs && flag("IDs beyond float64") {
			first += 1 << 60
		}
		order := rapid.SampledFrom(slices.Sorted(maps.Keys(idOrders))).Draw(rt, "order")
		step := rapid.Uint64Range(1, 2).Draw(rt, "ID step")
		shift := rapid.SampledFrom([]float32{0, wavesBox / wavesSide / 2, -wavesBox / 2}).Draw(rt, "shift")
		want, p := waves(), waves()
		for i := range p.IDs {
			p.IDs[i] = first + step*uint64(idOrders[order](i/(wavesSide*wavesSide), i/wavesSide%wavesSide, i%wavesSide))
			for axis := range 3 {
				p.Pos[i][axis] += shift
			}
		}
		copy(want.Pos, p.Pos)
		if flag("shuffle") {
			p.Shuffle()
		}
		names := savedSnapshot(t, p, l)
		name := rapid.SampledFrom(append(names, filepath.Dir(names[0]), filepath.Join(filepath.Dir(names[0]), "snap"))).Draw(rt, "name")
		if err := checkLattice(name, SnapshotOptions{}, rapid.IntRange(1, 3).Draw(rt, "team"), want, order); err != nil {
			rt.Fatal(err)
		}
	})
}

func TestTeamReadsInSeveralRounds(t *testing.T) {
	const side = 104 // more than one round for each of two members
	p := inputtest.Waves(side, wavesBox, 1)
	p.Shuffle()
	name := savedSnapshot(t, p, inputtest.Layout{Format: inputtest.Gadget4})[0]
	if err := checkLattice(name, SnapshotOptions{}, 2, inputtest.Waves(side, wavesBox, 1), "z fastest"); err != nil {
		t.Error(err)
	}
}

func TestEveryFormatStatesItsCosmology(t *testing.T) {
	for _, format := range snapshotFormats {
		s, err := OpenSnapshot(savedSnapshot(t, waves(), inputtest.Layout{Format: format, Kpc: true})[0], SnapshotOptions{})
		if err != nil {
			t.Fatal(err)
		}
		if math.Abs(s.Cosmology["omega_m"]-inputtest.OmegaM) > 1e-12 || s.Cosmology["h"] != inputtest.H ||
			s.ScaleFactor != inputtest.ScaleFactor || math.Abs(s.Box-wavesBox) > 1e-9 {
			t.Errorf("%s: %v, a = %g, box %g", format, s.Cosmology, s.ScaleFactor, s.Box)
		}
	}
}

func TestBrokenSetsAreRefused(t *testing.T) {
	for _, format := range snapshotFormats {
		open := func(name string, o SnapshotOptions) error { _, err := OpenSnapshot(name, o); return err }
		names := savedSnapshot(t, waves(), inputtest.Layout{Format: format, HighWord: 1})
		wantCause(t, open(names[0], SnapshotOptions{}), "counts 4294969024 dark-matter particles")

		names = savedSnapshot(t, waves(), inputtest.Layout{Format: format, Split: []int{1000, 728}})
		wantCause(t, open(names[0], SnapshotOptions{Box: 50}), "its box is 48 Mpc/h")
		moved := filepath.Join(filepath.Dir(names[0]), "renamed")
		if err := os.Rename(names[0], moved); err != nil {
			t.Fatal(err)
		}
		wantCause(t, open(names[1], SnapshotOptions{}), "is missing from a set of 2")
		wantCause(t, open(moved, SnapshotOptions{}), "is one of a set of 2")
		if err := errors.Join(os.Rename(moved, names[0]), os.Truncate(names[1], 9000)); err != nil {
			t.Fatal(err)
		}
		wantCause(t, open(names[0], SnapshotOptions{}), "truncated")
	}
}

func TestHeaderThatClaimsMoreThanTheFileHolds(t *testing.T) {
	data, err := os.ReadFile(savedSnapshot(t, waves(), inputtest.Layout{Format: inputtest.Gadget1})[0])
	if err != nil {
		t.Fatal(err)
	}
	data[4+7] = 0x40 // 2³⁰ more particles, which leaves the lengths the same modulo 2³²
	_, err = OpenSnapshot(saved(t, "snap", data), SnapshotOptions{})
	wantCause(t, err, "truncated in its positions")

	path := filepath.Join(t.TempDir(), "hollow.h5")
	f, err := hdf5io.Create(path)
	if err != nil {
		t.Fatal(err)
	}
	_, err1 := hdf5io.CreateDataset[float32](f, "/PartType1/Coordinates", []int{1 << 33, 3}, hdf5io.Storage{})
	_, err2 := hdf5io.CreateDataset[float32](f, "/delta", []int{4096, 4096, 4096}, hdf5io.Storage{Chunk: []int{64, 64, 64}, Deflate: 1})
	if err := cmp.Or(err1, err2, hdf5io.SetAttr(f, "/Header", "BoxSize", 1.0), f.Commit()); err != nil {
		t.Fatal(err)
	}
	_, err = OpenSnapshot(path, SnapshotOptions{})
	wantCause(t, err, "not written in full")
	_, err = OpenField(path, FieldOptions{})
	wantCause(t, err, "not written in full")
}

func TestWrongLatticesNeverPass(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, c := range []struct {
		name, cause string
		spoil       func(p *inputtest.Particles)
	}{
		{"glass", "makes the displacements small", func(p *inputtest.Particles) { p.Shuffle(); slices.Sort(p.IDs) }},
		{"tiled glass", "not smooth", func(p *inputtest.Particles) {
			for i := range p.IDs {
				tile := [3]int{i / 27 / 16, i / 27 / 4 % 4, i / 27 % 4}
				for axis := range 3 {
					p.Pos[i][axis] = (float32(tile[axis]) + random.Float32()) * wavesBox / 4
				}
			}
		}},
		{"repeat in a plane", "occur twice", func(p *inputtest.Particles) { p.IDs[1500] = p.IDs[1501] }},
		{"repeat across planes", "occur twice", func(p *inputtest.Particles) { p.IDs[5] = p.IDs[1501] }},
		{"no IDs", "not distinct", func(p *inputtest.Particles) { clear(p.IDs) }},
		{"gap", "with gaps", func(p *inputtest.Particles) { p.IDs[7] = 5000 }},
		{"one lost", "not a cube", func(p *inputtest.Particles) { p.IDs = p.IDs[1:] }},
	} {
		p := waves()
		c.spoil(&p)
		s, err := OpenSnapshot(savedSnapshot(t, p, inputtest.Layout{Format: inputtest.Arepo})[0], SnapshotOptions{})
		if err != nil {
			t.Fatal(err)
		}
		for team := 1; team <= 3; team += 2 {
			var held atomic.Int64
			err = slab.Run(team, 2, func(w *slab.Worker) error {
				if _, _, err := s.Lattice(w, false); !errors.Is(err, ErrNoLattice) || !strings.Contains(err.Error(), c.cause) {
					return fmt.Errorf("member %d: %w", w.Rank(), cmp.Or(err, errors.New("accepted")))
				}
				cloud, err := s.Cloud(w, true)
				if err != nil {
					return err
				}
				held.Add(int64(len(cloud.Vel[2])))
				for _, x := range cloud.Pos[0] {
					if int(x/wavesBox*float32(team))%team != w.Rank() {
						return fmt.Errorf("member %d holds x = %g", w.Rank(), x)
					}
				}
				return nil
			})
			if err != nil || held.Load() != int64(len(p.IDs)) {
				t.Errorf("%s, team of %d: %v; the cloud has %d particles", c.name, team, err, held.Load())
			}
		}
	}
}

func TestLatticeFromInitialConditions(t *testing.T) {
	late, early := waves(), inputtest.Waves(wavesSide, wavesBox, 0.2)
	random := rand.New(rand.NewPCG(3, 4))
	for i := range late.IDs {
		late.IDs[i] = random.Uint64()
	}
	copy(early.IDs, late.IDs)
	late.Shuffle()
	name := savedSnapshot(t, late, inputtest.Layout{Format: inputtest.Swift, LongIDs: true})[0]
	ics := savedSnapshot(t, early, inputtest.Layout{Format: inputtest.Gadget1, LongIDs: true, Kpc: true, Split: []int{728, 1000}})[0]
	for team := 1; team <= 3; team++ {
		if err := checkLattice(name, SnapshotOptions{InitialConditions: ics}, team, waves(), "from "); err != nil {
			t.Error(err)
		}
	}
	wantCause(t, checkLattice(name, SnapshotOptions{InitialConditions: name}, 2, waves(), ""), "a glass, or too late")
	early.IDs[9]++
	ics = savedSnapshot(t, early, inputtest.Layout{Format: inputtest.Gadget4, LongIDs: true})[0]
	wantCause(t, checkLattice(name, SnapshotOptions{InitialConditions: ics}, 2, waves(), ""), "is not in")
}

func TestBadPositionsAreRefused(t *testing.T) {
	for cause, x := range map[string]float32{"NaN": float32(math.NaN()), "not in its box": 1000 * wavesBox} {
		p := waves()
		p.Pos[1700][1] = x
		name := savedSnapshot(t, p, inputtest.Layout{Format: inputtest.Gadget2})[0]
		wantCause(t, checkLattice(name, SnapshotOptions{}, 2, p, ""), cause)
	}
}

func TestUnitOfLength(t *testing.T) {
	for _, c := range []struct {
		box, mass float64
		given     SnapshotOptions
		want      float64 // 0 for a refusal
	}{
		{3000, 0.05, SnapshotOptions{}, 3},
		{3000, 5e7, SnapshotOptions{}, 3000},
		{1000, 0, SnapshotOptions{}, 1000},
		{50000, 0, SnapshotOptions{}, 50},
		{6000, 0, SnapshotOptions{}, 0},
		{6000, 0, SnapshotOptions{Unit: "kpc/h"}, 6},
		{6000, 0, SnapshotOptions{Box: 6000}, 6000},
	} {
		s := Snapshot{Count: 4096, header: header{box: c.box, mass: c.mass, cosmology: Parameters{"omega_m": 0.3}}}
		if err := s.settleUnits(c.given); s.Box != c.want || (err == nil) != (c.want != 0) {
			t.Errorf("%+v: box %g, error %v", c, s.Box, err)
		}
	}
}

func TestListsAreInNaturalOrder(t *testing.T) {
	dir := t.TempDir()
	for i := range 12 {
		stem := filepath.Join(dir, fmt.Sprint("snap_", i))
		if _, err := inputtest.WriteSnapshot(stem, inputtest.Waves(2, 1, 0), inputtest.Layout{Format: inputtest.Gadget1, Split: []int{3, 5}}); err != nil {
			t.Fatal(err)
		}
	}
	at := func(name string) string { return filepath.Join(dir, name) }
	if _, err := inputtest.WriteSnapshot(at("snap_1"), inputtest.Waves(2, 1, 0), inputtest.Layout{Format: inputtest.Gadget1}); err != nil {
		t.Fatal(err) // the whole of a set, in one file beside it
	}
	sets, err1 := ListSnapshots(at("snap_*"), 2, 4)
	fields, err2 := List(at("snap_*.1:/a/b"), 9, 1)
	if want := []string{at("snap_2.0"), at("snap_6.0"), at("snap_10.0"), at("snap_9.1:/a/b"), at("snap_10.1:/a/b"), at("snap_11.1:/a/b")}; !slices.Equal(append(sets, fields...), want) {
		t.Errorf("got %v and %v (%v, %v)", sets, fields, err1, err2)
	}
	_, err := List(at("snap_*.0"), 12, 1)
	wantCause(t, err, "leaves none of the 12")
	_, err = List(at("mcmc_*"), 0, 1)
	wantCause(t, err, "no file matches")
}

func FuzzGadget(f *testing.F) {
	for _, l := range []inputtest.Layout{
		{Format: inputtest.Gadget1, Gas: 1}, {Format: inputtest.Gadget2, BigEndian: true}, {Format: inputtest.Gadget2, Double: true, LongIDs: true},
	} {
		data, err := os.ReadFile(savedSnapshot(f, inputtest.Waves(3, 10, 0.1), l)[0])
		if err != nil {
			f.Fatal(err)
		}
		f.Add(data)
	}
	path := filepath.Join(f.TempDir(), "snap")
	f.Fuzz(func(t *testing.T, data []byte) {
		p, err := readGadget(path, bytes.NewReader(data), int64(len(data)))
		if err != nil {
			return
		}
		if 28*p.count > len(data) {
			t.Fatalf("%d particles in %d bytes", p.count, len(data))
		}
		if err := os.WriteFile(path, data, 0o600); err != nil {
			t.Fatal(err)
		}
		if s, err := OpenSnapshot(path, SnapshotOptions{}); err == nil {
			w := &slab.Worker{Team: slab.Solo(t.Context()), Threads: 1}
			if l, _, err := s.Lattice(w, true); err == nil {
				l.Free()
			}
			if cloud, err := s.Cloud(w, true); err == nil && len(cloud.Pos[0]) != s.Count {
				t.Fatalf("read %d of %d particles", len(cloud.Pos[0]), s.Count)
			}
		}
	})
}
