package mesh

import (
	"math"
	"unsafe"

	"weft/internal/vec"
)

// Radial is a filter g(|k|). The zero value is g = 1.
type Radial struct {
	table   []float32 // by n_x² + n_y² + n_z², where k = 2πn/box
	poisson bool
}

// Radial tabulates g at every |k| of the cube, in h/Mpc, zero included.
func (f *FFT) Radial(g func(k float64) float64) Radial {
	table := make([]float32, 3*(f.n/2)*(f.n/2)+1)
	for i := range table {
		table[i] = float32(g(f.unit * math.Sqrt(float64(i))))
	}
	return Radial{table: table}
}

// Gaussian is exp(−k²R²/2), for a radius R in Mpc/h.
func (f *FFT) Gaussian(radius float64) Radial {
	if radius == 0 {
		return Radial{}
	}
	return f.Radial(func(k float64) float64 { return math.Exp(-k * k * radius * radius / 2) })
}

// Poisson returns −g/k², and zero at k = 0: the filter that solves ∇²φ = g∗δ.
func (g Radial) Poisson() Radial {
	g.poisson = true
	return g
}

// gains sets gain[i] to scale·g at n_x = ±i, for one column of the spectrum.
func (f *FFT) gains(gain []float32, g Radial, scale *float32, column int) {
	first, nz := column/f.n*vec.Width, min(column%f.n, f.n-column%f.n)
	count := f.n/2 + 1
	minusK2, out := f.factor[2], vec.View(gain)[:count]
	top, across := vec.Splat(*scale), vec.Load(&minusK2[first]).Add(vec.Splat(minusK2[nz]))
	for i := range out {
		if out[i] = top; g.poisson {
			out[i] = top.Div(across.Add(vec.Splat(minusK2[i])))
		}
	}
	if g.poisson && column == 0 {
		gain[0] = 0
	}
	if g.table == nil {
		return
	}
	vec.Done()
	for lane := range vec.Width {
		ny := min(first+lane, f.n/2)
		table := g.table[ny*ny+nz*nz:]
		for i := range count {
			gain[i*vec.Width+lane] *= table[i*i]
		}
	}
}

// reflect prepares an inverse transform: dst_{−k} = i^turns · factor_k · gain_{|k|} · src_k.
// The gains lie gainStride words apart, so 0 means one gain for every k.
func reflect(dst, src *float32, factor []float32, gain *float32, gainStride, turns int) {
	n := len(factor)
	x, y, g := unsafe.Pointer(src), unsafe.Pointer(dst), unsafe.Pointer(gain)
	end := unsafe.Add(y, n*size)
	sign := vec.SplatI(-1).ConvertToFloat32()
	for k, c := range factor {
		a, b := (*complexes)(x), (*complexes)(y)
		scale := (*vec.F)(g).Mul(vec.Splat(c))
		switch re, im := a.re.Mul(scale), a.im.Mul(scale); turns {
		case 0:
			b.re, b.im = re, im
		case 1:
			b.re, b.im = im.Mul(sign), re
		default:
			b.re, b.im = re.Mul(sign), im.Mul(sign)
		}
		if 2*k == n {
			gainStride = -gainStride
		}
		if 2*k+1 == n {
			gainStride = -gainStride
		} else {
			g = unsafe.Add(g, 4*gainStride)
		}
		x, end = unsafe.Add(x, size), unsafe.Add(end, -size)
		y = end
	}
}
