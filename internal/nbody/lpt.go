package nbody

import (
	"slices"

	"weft/internal/mesh"
	"weft/internal/slab"
	"weft/internal/vec"
)

// displacements holds Ψ1 and Ψ2 at a = 1, in Mpc/h. They are made on the grid
// and read at the lattice by cloud-in-cell. Only the reading along z is done
// ahead, which leaves whole vectors for the rest: [x][y][axis][order][z].
type displacements struct {
	grid, lattice int
	data          []float32
	taps          []tap // by lattice index
}

// displacementRows is the rows that one (x, y) of the grid has.
const displacementRows = 6

func (d *displacements) planeStride() int { return d.grid * displacementRows * vec.Pad(d.lattice) }

func (d *displacements) row(x, y, axis, order int) []float32 {
	return d.data[x*d.planeStride()+(y*displacementRows+2*axis+order)*vec.Pad(d.lattice):][:d.lattice]
}

// tap holds the grid nodes on either side of a lattice point, and their weights.
type tap struct {
	node   [2]int
	weight [2]float32
	count  int // 1 if the point lies on the first
}

func newTaps(grid, lattice int) []tap {
	taps := make([]tap, lattice)
	for i := range taps {
		below, past := i*grid/lattice, i*grid%lattice
		f := float32(past) / float32(lattice)
		taps[i] = tap{[2]int{below, (below + 1) % grid}, [2]float32{1 - f, f}, 1 + min(past, 1)}
	}
	return taps
}

// newDisplacements solves Ψ1 = −∇φ1 with ∇²φ1 = δ, and Ψ2 = ∇φ2 with
// ∇²φ2 = Σ_{i<j} (φ1,ii φ1,jj − φ1,ij²), so that x = q + D1 Ψ1 + D2 Ψ2.
func newDisplacements(w *slab.Worker, fft *mesh.FFT, delta *mesh.Field, lattice int) (*displacements, error) {
	d := &displacements{grid: delta.N, lattice: lattice, taps: newTaps(delta.N, lattice)}
	d.data = slab.Alloc[float32](d.grid * d.planeStride())
	source := mesh.NewField(w, d.grid)
	defer source.Free()
	first, second := d.keeper(source.RowStride, 0, -1), d.keeper(source.RowStride, 1, 1)
	err := fft.Derivatives(delta, mesh.Radial{}.Poisson(), slices.Concat(mesh.Gradient, mesh.Hessian), func(x int, p [][]float32) {
		first(x, p[:3])
		secondOrderSource(source.Plane(x)[:d.grid*source.RowStride], p[3:])
	})
	if err == nil {
		err = fft.Derivatives(source, mesh.Radial{}.Poisson(), mesh.Gradient, second)
	}
	if err == nil {
		err = d.fetch(w)
	}
	if err != nil {
		slab.Free(d.data)
		return nil, err
	}
	return d, nil
}

func secondOrderSource(dst []float32, hessian [][]float32) {
	xx, yy, zz := vec.View(hessian[0]), vec.View(hessian[1]), vec.View(hessian[2])
	xy, xz, yz := vec.View(hessian[3]), vec.View(hessian[4]), vec.View(hessian[5])
	out := vec.View(dst)
	for i := range out {
		shear := xy[i].MulAdd(xy[i], xz[i].MulAdd(xz[i], yz[i].Mul(yz[i])))
		out[i] = xx[i].MulAdd(yy[i].Add(zz[i]), yy[i].Mul(zz[i])).Sub(shear)
	}
}

// keeper returns a function that stores sign times a gradient as one order of Ψ.
func (d *displacements) keeper(rowStride, order int, sign float32) mesh.PlaneFunc {
	return func(x int, gradient [][]float32) {
		for y := range d.grid {
			for axis, plane := range gradient {
				src, dst := plane[y*rowStride:], d.row(x, y, axis, order)[:len(d.taps)]
				for k := range d.taps {
					t := &d.taps[k]
					dst[k] = sign * (t.weight[0]*src[t.node[0]] + t.weight[1]*src[t.node[1]])
				}
			}
		}
	}
}

// fetch gets the planes of the grid that this member's lattice planes lie between.
func (d *displacements) fetch(w *slab.Worker) error {
	lo, hi := w.Span(d.lattice)
	if lo < hi {
		lo, hi = lo*d.grid/d.lattice, (hi-1)*d.grid/d.lattice+2
	}
	halo, err := slab.NewHalo(w, d.grid, lo, hi)
	if err != nil {
		return err
	}
	return slab.Fetch(halo, d.data, d.planeStride())
}

// add adds c[0]·Ψ1 + c[1]·Ψ2 at one row of the lattice to dst.
func (d *displacements) add(dst *[3][]float32, x, y int, c *[2]float32) {
	tx, ty := &d.taps[x], &d.taps[y]
	for i := range tx.count {
		for j := range ty.count {
			weight := vec.Splat(tx.weight[i]).Mul(vec.Splat(ty.weight[j]))
			c1, c2 := weight.Mul(vec.Splat(c[0])), weight.Mul(vec.Splat(c[1]))
			for axis := range dst {
				sum := vec.View(dst[axis])
				psi1, psi2 := vec.View(d.row(tx.node[i], ty.node[j], axis, 0)), vec.View(d.row(tx.node[i], ty.node[j], axis, 1))
				psi1, psi2 = psi1[:len(sum)], psi2[:len(sum)]
				for k := range sum {
					sum[k] = psi1[k].MulAdd(c1, psi2[k].MulAdd(c2, sum[k]))
				}
			}
		}
	}
}
