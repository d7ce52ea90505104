package vec

import (
	"math"
	"testing"
	"unsafe"
)

func count(n int) []float32 {
	s := Make[float32](n)
	for i := range s {
		s[i] = float32(i)
	}
	return s
}

func TestShuffles(t *testing.T) {
	const stride = Width + 3
	src, dst := count(Width*stride), Make[float32](Width*Width)
	Transpose(&dst[0], Width, &src[0], stride)
	for i, got := range dst {
		if want := src[i%Width*stride+i/Width]; got != want {
			t.Fatalf("Transpose: word %d is %g, want %g", i, got, want)
		}
	}
	columns := Make[float32](4 * Width)
	v := View(columns)
	v[0], v[1], v[2], v[3] = Columns(&src[0])
	for i, got := range columns {
		if want := src[i%Width*4+i/Width]; got != want {
			t.Fatalf("Columns: word %d is %g, want %g", i, got, want)
		}
	}
	var pairs [2 * Width]int32
	StorePairs(&pairs, Load(&src[0]).ConvertToInt32(), SplatI(-1))
	for lane := range Width {
		if pairs[2*lane] != int32(lane) || pairs[2*lane+1] != -1 {
			t.Fatalf("StorePairs gave %v", pairs)
		}
	}
}

func TestLaneOperations(t *testing.T) {
	lanes := count(Width)
	v := Load(&lanes[0])
	for limit := range Width + 1 {
		if got := Less(v, Splat(float32(limit))); int(got) != 1<<limit-1 {
			t.Errorf("the lanes below %d are %b", limit, got)
		}
	}
	if least, most := Range(v, v); least != 0 || most != Width-1 {
		t.Errorf("the range is %g to %g", least, most)
	}
	Store(&lanes[0], Floor(v.MulAdd(Splat(0.5), Splat(-1.5))))
	for i, got := range lanes {
		if want := math.Floor(float64(i)/2 - 1.5); float64(got) != want {
			t.Errorf("lane %d rounds down to %g, want %g", i, got, want)
		}
	}
	if uintptr(unsafe.Pointer(&lanes[0]))%64 != 0 {
		t.Error("Make did not start on a cache line")
	}
}
