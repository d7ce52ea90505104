package classify

import "weft/internal/vec"

// countEigenvalues sets plane x to the number of eigenvalues above the
// threshold, for a symmetric tensor given as xx, yy, zz, xy, xz, yz.
//
// The roots of λ³ − I₁λ² + I₂λ − I₃ are all real, so Descartes' rule of signs
// counts the positive ones exactly, and no eigensolver is needed.
func (t *Types) countEigenvalues(x int, tensor [][]float32, rowStride int, threshold float32) {
	level, zero := vec.Splat(threshold), vec.SplatI(0).ConvertToFloat32()
	for y := range t.N {
		row := func(i int) []vec.F { return vec.View(tensor[i][y*rowStride:][:t.N]) }
		xxs := row(0)
		yys, zzs, xys, xzs, yzs := row(1)[:len(xxs)], row(2)[:len(xxs)], row(3)[:len(xxs)], row(4)[:len(xxs)], row(5)[:len(xxs)]
		out := t.Row(x, y)
		for i := range xxs {
			xx, yy, zz, xy, xz, yz := xxs[i].Sub(level), yys[i].Sub(level), zzs[i].Sub(level), xys[i], xzs[i], yzs[i]
			minor := yy.Mul(zz).Sub(yz.Mul(yz))
			i1 := xx.Add(yy.Add(zz))
			i2 := xx.MulAdd(yy.Add(zz), minor).Sub(xy.MulAdd(xy, xz.Mul(xz)))
			i3 := xx.MulAdd(minor, xy.MulAdd(xz.Mul(yz).Sub(xy.Mul(zz)), xz.Mul(xy.Mul(yz).Sub(xz.Mul(yy)))))
			trace, det := vec.Less(zero, i1), vec.Less(zero, i3)
			one, both := trace|det|vec.Less(i2, zero), trace&vec.Less(zero, i2)
			put(out[i*vec.Width:], one, both|one&vec.Less(i3, zero), both&det)
		}
	}
}

// compressionOf overwrites six planes of a Jacobian J with −(J + Jᵀ)/2, and returns them.
func compressionOf(jacobian [][]float32, words int) [][]float32 {
	tensor, minusHalf := make([][]float32, 6), vec.Splat(-0.5)
	for c, at := range [6][2]int{{0, 0}, {4, 4}, {8, 8}, {1, 3}, {2, 6}, {5, 7}} {
		tensor[c] = jacobian[at[0]]
		a := vec.View(tensor[c][:words])
		b := vec.View(jacobian[at[1]])[:len(a)]
		for i := range a {
			a[i] = a[i].Add(b[i]).Mul(minusHalf)
		}
	}
	return tensor
}
