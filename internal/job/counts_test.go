package job

import (
	"math"
	"testing"

	"pgregory.net/rapid"

	"weft/internal/slab"
)

func TestAddIsExactOrRefused(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		x, y := rapid.Uint16().Draw(t, "x"), rapid.Uint16().Draw(t, "y")
		sum := []uint16{1, x}
		err := Array{Bytes: 2}.Add(slab.Bytes(sum), slab.Bytes([]uint16{2, y}))
		want := int(x) + int(y)
		if (err != nil) != (want > math.MaxUint16) || err == nil && (sum[0] != 3 || int(sum[1]) != want) {
			t.Fatalf("%d + %d gave %v, %v", x, y, sum, err)
		}
	})
}
