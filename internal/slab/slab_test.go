package slab

import (
	"errors"
	"fmt"
	"testing"

	"go.uber.org/goleak"
	"pgregory.net/rapid"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func TestOwnerInvertsSplit(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		n, parts := rapid.IntRange(1, 200).Draw(t, "n"), rapid.IntRange(1, 300).Draw(t, "parts")
		x := rapid.IntRange(0, n-1).Draw(t, "x")
		if lo, hi := Split(n, parts, Owner(n, parts, x)); x < lo || x >= hi {
			t.Fatalf("the owner has [%d, %d)", lo, hi)
		}
	})
}

// Each member adds 1 << rank to the planes that it reaches, so a plane's sum names them all.
func TestHalosReachAnyPlanes(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		n, size := rapid.IntRange(1, 12).Draw(t, "n"), rapid.IntRange(1, 6).Draw(t, "size")
		stride := rapid.SampledFrom([]int{1, 3, foldWords / 2}).Draw(t, "stride")
		starts := rapid.SliceOfN(rapid.IntRange(-20, 20), size, size).Draw(t, "starts")
		lengths := rapid.SliceOfN(rapid.IntRange(0, 14), size, size).Draw(t, "lengths")
		if stride > 3 {
			n = min(n, 5)
		}
		want := make([]int32, n)
		for rank, start := range starts {
			for x := range lengths[rank] {
				want[Wrap(start+x, n)] |= 1 << rank
			}
		}
		err := Run(size, 2, func(w *Worker) error {
			cube := make([]int32, n*stride)
			for x := range n {
				cube[(x+1)*stride-1] = want[x] & (1 << w.Rank())
			}
			h, err := NewHalo(w, n, starts[w.Rank()], starts[w.Rank()]+lengths[w.Rank()])
			if err != nil {
				return err
			}
			err = errors.Join(Fold(h, cube, stride), Fetch(h, cube, stride))
			for x := range n {
				held := want[x]&(1<<w.Rank()) != 0 || Owner(n, size, x) == w.Rank()
				if got := cube[(x+1)*stride-1]; held != h.Holds(x) || held && got != want[x] {
					err = fmt.Errorf("member %d has %b in plane %d, want %b", w.Rank(), got, x, want[x])
				}
			}
			return err
		})
		if err != nil {
			t.Fatal(err)
		}
	})
}

func TestAgreeSpreadsOneMembersError(t *testing.T) {
	err := Run(3, 1, func(w *Worker) error {
		own := map[int]error{1: errors.New("no such file")}[w.Rank()]
		if err := Agree(w, own); err == nil || err.Error() != "no such file" {
			t.Errorf("member %d got %v", w.Rank(), err)
		}
		return Agree(w, nil)
	})
	if err != nil {
		t.Error(err)
	}
}
