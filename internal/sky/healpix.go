package sky

import (
	"fmt"
	"math"
)

// Healpix is the pixelisation of Górski et al. (2005): 12 diamond-shaped faces of NSide² pixels.
type Healpix struct {
	NSide  int
	Nested bool // the NESTED numbering, not RING
}

// MaxNSide is the finest pixelisation accepted; a map of it takes 768 MiB.
const MaxNSide = 4096

// Check refuses a resolution that does not exist or is too fine.
func (h Healpix) Check() error {
	switch {
	case h.NSide < 1 || h.NSide > MaxNSide:
		return fmt.Errorf("NSIDE is %d, outside 1 to %d", h.NSide, MaxNSide)
	case h.Nested && h.NSide&(h.NSide-1) != 0:
		return fmt.Errorf("NSIDE is %d, but a NESTED map needs a power of two", h.NSide)
	}
	return nil
}

// Pixels returns the number of pixels on the sphere.
func (h Healpix) Pixels() int { return 12 * h.NSide * h.NSide }

// Pixel returns the pixel that a non-zero vector points to.
func (h Healpix) Pixel(v [3]float64) int {
	n := h.NSide
	face, x, y := h.locate(v)
	row, column := face/4, face%4
	if h.Nested {
		return face*n*n + (spread(x) | spread(y)<<1)
	}
	// Rings count from 1 at the north pole. One in a polar cap has 4·quarter pixels.
	ring := (row+2)*n - x - y - 1
	quarter, before, shift := n, 2*n*(n-1)+4*n*(ring-n), (ring-n)&1
	if ring < n {
		quarter, before, shift = ring, 2*ring*(ring-1), 0
	} else if ring > 3*n {
		quarter = 4*n - ring
		before, shift = h.Pixels()-2*quarter*(quarter+1), 0
	}
	// A face's centre lies at longitude (2·column + 1)·45°, or 45° less on the equator.
	along := ((2*column+1-row%2)*quarter+x-y+1+shift)/2 - 1
	return before + (along+4*quarter)%(4*quarter)
}

// locate returns a vector's face, and its pixel there counted from the face's southern corner,
// x to the north-east and y to the north-west.
func (h Healpix) locate(v [3]float64) (face, x, y int) {
	n, side := h.NSide, float64(h.NSide)
	rho2 := v[0]*v[0] + v[1]*v[1]
	r := math.Sqrt(rho2 + v[2]*v[2])
	z := v[2] / r
	t := math.Atan2(v[1], v[0]) * (2 / math.Pi) // longitude in quarter turns
	if t < 0 {
		t = math.Mod(t+4, 4)
	}
	if math.Abs(z) <= 2.0/3 {
		// In the equatorial belt the pixel edges are straight lines in (t, z).
		rising, falling := int(side*(t+0.5-0.75*z)), int(side*(t+0.5+0.75*z))
		a, b := rising/n, falling/n
		switch {
		case a < b:
			face = a % 4
		case a == b:
			face = 4 + a%4
		default:
			face = 8 + b%4
		}
		return face, falling % n, n - 1 - rising%n
	}
	// In a cap they are straight in (t·s, s), with s² = 3(1 − |z|), here without the cancellation.
	column := int(t)
	s := side * math.Sqrt(3*rho2/(r*(r+math.Abs(v[2]))))
	east, west := min(int((t-float64(column))*s), n-1), min(int((float64(column+1)-t)*s), n-1)
	if z > 0 {
		return column, n - 1 - west, n - 1 - east
	}
	return 8 + column, east, west
}

// spread moves bit i of a 16-bit number to bit 2i.
func spread(v int) int {
	v = (v | v<<8) & 0x00ff00ff
	v = (v | v<<4) & 0x0f0f0f0f
	v = (v | v<<2) & 0x33333333
	return (v | v<<1) & 0x55555555
}
