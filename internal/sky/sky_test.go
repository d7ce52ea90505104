package sky

import (
	"math"
	"testing"

	"pgregory.net/rapid"
)

// The sums are those of healpy 1.16.1's ang2pix over the same spiral of directions.
func TestPixelsMatchHealpy(t *testing.T) {
	const n = 100000
	for h, want := range map[Healpix]int{
		{1, false}: 26942027, {1, true}: 26942027,
		{4, false}: 467782058, {4, true}: 467826024,
		{64, false}: 120382073197, {64, true}: 120388074584,
		{4096, false}: 493092297205708, {4096, true}: 493119598377890,
	} {
		sum := 0
		for i := range n {
			ra, dec := math.Mod(float64(i)*137.50776, 360), math.Asin(float64(2*i+1)/n-1)*180/math.Pi
			sum += h.Pixel(Direction(ra, dec)) * (i%97 + 1)
		}
		if sum != want {
			t.Errorf("%+v: sum %d, want %d", h, sum, want)
		}
	}
	if got := (Healpix{NSide: 12}).Pixel(Direction(77.7, 55.5)); got != 151 {
		t.Errorf("NSIDE 12: pixel %d, want 151", got)
	}
}

func TestEveryDirectionHasAPixel(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		h := Healpix{1 << rapid.IntRange(0, 12).Draw(t, "order"), rapid.Bool().Draw(t, "nested")}
		var v [3]float64
		for axis := range v {
			v[axis] = rapid.OneOf(rapid.Float64Range(-1e3, 1e3), rapid.SampledFrom([]float64{0, 1, -1, 2, -2, -1e-20})).Draw(t, "v")
		}
		if v[0]*v[0]+v[1]*v[1]+v[2]*v[2] < 1e-100 {
			return
		}
		if p := h.Pixel(v); p < 0 || p >= h.Pixels() {
			t.Fatalf("pixel %d of %d", p, h.Pixels())
		}
	})
}

// The Crab nebula's coordinates are astropy's.
func TestFrames(t *testing.T) {
	for frame, want := range map[*Frame][3]float64{
		&Equatorial: Direction(83.633, 22.0145),
		&Galactic:   Direction(184.55741631, -5.78442196),
		&Ecliptic:   Direction(84.0974287, -1.29441917),
	} {
		got := frame.From(Direction(83.633, 22.0145))
		if math.Hypot(math.Hypot(got[0]-want[0], got[1]-want[1]), got[2]-want[2]) > 1e-6 {
			t.Errorf("got %v, want %v", got, want)
		}
	}
}

func TestNearestNodeNeverWraps(t *testing.T) {
	box := Box{Size: 80, Corner: [3]float64{-40, 0, 10}, Grid: 8}
	for x, want := range map[float64]int{-40.001: -1, -40: 0, -35.1: 0, -34.9: 1, 34: 7, 39.99: 7, 40: -1, 120: -1, math.Inf(1): -1} {
		node, inside := box.Nearest([3]float64{x, 21, 39})
		if inside != (want >= 0) || inside && node != [3]int{want, 2, 3} {
			t.Errorf("x = %g: node %v, inside %v", x, node, inside)
		}
	}
	if got := box.Node(1, 2, 3); got != [3]float64{-30, 20, 40} {
		t.Errorf("node (1, 2, 3) is at %v", got)
	}
}
