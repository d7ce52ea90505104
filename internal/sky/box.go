// Package sky relates directions on the sky to a comoving box, and holds the HEALPix pixelisation.
//
// The observer is at the origin. The x axis points to right ascension 0 on the equator and the z
// axis to the north celestial pole (J2000). Lengths are in Mpc/h.
package sky

import (
	"fmt"
	"math"
)

// Direction returns the unit vector towards a right ascension and declination in degrees.
func Direction(ra, dec float64) [3]float64 {
	sinRA, cosRA := math.Sincos(ra * (math.Pi / 180))
	sinDec, cosDec := math.Sincos(dec * (math.Pi / 180))
	return [3]float64{cosRA * cosDec, sinRA * cosDec, sinDec}
}

// Box is a cube with a grid, whose node i lies at Corner + i·Size/Grid along each axis.
type Box struct {
	Size   float64
	Corner [3]float64 // NaN if it is not known
	Grid   int
}

// Placed reports whether the corner is known.
func (b Box) Placed() bool { return !math.IsNaN(b.Corner[0] + b.Corner[1] + b.Corner[2]) }

func (b Box) String() string {
	if !b.Placed() {
		return fmt.Sprintf("%d³ voxels in %g Mpc/h", b.Grid, b.Size)
	}
	return fmt.Sprintf("%d³ voxels in %g Mpc/h from (%.7g, %.7g, %.7g)", b.Grid, b.Size, b.Corner[0], b.Corner[1], b.Corner[2])
}

// Matches reports whether two boxes have the same nodes, within a thousandth of a voxel.
// A corner that is not known matches any.
func (b Box) Matches(other Box) bool {
	gap := math.Abs(b.Size - other.Size)
	for axis, c := range b.Corner {
		if b.Placed() && other.Placed() {
			gap = max(gap, math.Abs(c-other.Corner[axis]))
		}
	}
	return b.Grid == other.Grid && gap <= 1e-3*b.Size/float64(b.Grid)
}

// Node returns the position of a grid node.
func (b Box) Node(x, y, z int) [3]float64 {
	step := b.Size / float64(b.Grid)
	return [3]float64{b.Corner[0] + float64(x)*step, b.Corner[1] + float64(y)*step, b.Corner[2] + float64(z)*step}
}

// Nearest returns the node nearest to a position inside the box. The sky is not periodic, so
// nothing wraps: a position just below an upper face takes the last node.
func (b Box) Nearest(position [3]float64) (node [3]int, inside bool) {
	for axis, p := range position {
		u := (p - b.Corner[axis]) / b.Size
		if !(u >= 0 && u < 1) {
			return node, false
		}
		node[axis] = min(int(u*float64(b.Grid)+0.5), b.Grid-1)
	}
	return node, true
}

// Frame is a coordinate system on the sky: its three axes in equatorial coordinates.
type Frame [3][3]float64

// The frames that sky maps use, at J2000.
var (
	Equatorial = frame(Direction(0, 0), Direction(0, 90))
	Galactic   = frame(Direction(266.40499, -28.93617), Direction(192.85948, 27.12825))
	Ecliptic   = frame(Direction(0, 0), Direction(270, 90-23.4392794))
)

// frame returns the right-handed frame with the given origin of longitude and north pole.
func frame(x, z [3]float64) Frame {
	return Frame{x, {z[1]*x[2] - z[2]*x[1], z[2]*x[0] - z[0]*x[2], z[0]*x[1] - z[1]*x[0]}, z}
}

// From returns an equatorial vector in the frame.
func (f *Frame) From(v [3]float64) (turned [3]float64) {
	for i := range f {
		turned[i] = f[i][0]*v[0] + f[i][1]*v[1] + f[i][2]*v[2]
	}
	return turned
}
