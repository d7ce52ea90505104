package mock

import (
	"fmt"

	"weft/internal/mesh"
)

const (
	// tolerance is the rms residual at which the solver stops, in units of the
	// noise. It also bounds the sample's rms error, in posterior standard deviations.
	tolerance = 1e-3
	// maxIterations is far above what any response between 0 and 1 needs.
	maxIterations = 5000
)

// Sample sets dst to the index-th draw from the posterior: a constrained
// realisation (Hoffman & Ribak 1991). For an unconstrained field f and unit
// noise e, it is f + S W y, where (1 + W S W) y = W (d − f) − e.
func (s *Survey) Sample(dst *mesh.Field, index int) error {
	if err := s.draw(dst, sampleField, index); err != nil {
		return err
	}
	s.w.Planes(s.grid, func(_, x int) {
		random, free := key{s.seed, sampleNoise, index}.plane(x), dst.Plane(x)
		for i := range s.planes[x] {
			v := &s.planes[x][i]
			v.solution, v.direction = 0, 0
			v.residual = v.data - v.weight*free[v.at] - float32(random.NormFloat64())
		}
	})
	if err := s.solve(); err != nil {
		return err
	}
	err := s.filter(s.covariance, func(voxels []voxel, work []float32) {
		for i := range voxels {
			v := &voxels[i]
			work[v.at] = v.weight * v.solution
		}
	})
	s.w.Planes(s.grid, func(_, x int) {
		for y := range s.grid {
			row := dst.Row(x, y)
			for z, correction := range s.work.Row(x, y) {
				row[z] += correction
			}
		}
	})
	return err
}

// filter sets s.work to the filtered field that is zero but for what fill writes.
func (s *Survey) filter(g mesh.Radial, fill func(voxels []voxel, work []float32)) error {
	s.w.Planes(s.grid, func(_, x int) {
		work := s.work.Plane(x)
		clear(work)
		fill(s.planes[x], work)
	})
	return s.fft.Filter(s.work, s.work, g)
}

// solve runs preconditioned conjugate gradients, from the residuals in place.
func (s *Survey) solve() error {
	previous := 0.0
	for s.Iterations = 1; s.Iterations <= maxIterations; s.Iterations++ {
		rz, err := s.precondition()
		if err != nil || rz == 0 {
			return err
		}
		beta := 0.0
		if previous > 0 {
			beta = rz / previous
		}
		curvature, err := s.turn(float32(beta))
		if err != nil {
			return err
		}
		squares, err := s.advance(float32(rz / curvature))
		if err != nil || squares <= tolerance*tolerance*s.observed {
			return err
		}
		previous = rz
	}
	return fmt.Errorf("the mock's solver has not converged in %d steps: lower mock.density", maxIterations)
}

// precondition leaves z/D in s.work, z being the preconditioned residual, and returns r·z.
func (s *Survey) precondition() (float64, error) {
	err := s.filter(s.preconditioner, func(voxels []voxel, work []float32) {
		for i := range voxels {
			v := &voxels[i]
			work[v.at] = v.scale * v.residual
		}
	})
	if err != nil {
		return 0, err
	}
	return s.sum(func(voxels []voxel, work []float32) (sum float64) {
		for i := range voxels {
			v := &voxels[i]
			sum += float64(v.residual * v.scale * work[v.at])
		}
		return sum
	})
}

// turn sets the direction p to z + beta·p, leaves S W p in s.work, and returns p·Ap.
func (s *Survey) turn(beta float32) (float64, error) {
	s.w.Planes(s.grid, func(_, x int) {
		work := s.work.Plane(x)
		for i := range s.planes[x] {
			v := &s.planes[x][i]
			v.direction = v.scale*work[v.at] + beta*v.direction
		}
	})
	err := s.filter(s.covariance, func(voxels []voxel, work []float32) {
		for i := range voxels {
			v := &voxels[i]
			work[v.at] = v.weight * v.direction
		}
	})
	if err != nil {
		return 0, err
	}
	return s.sum(func(voxels []voxel, work []float32) (sum float64) {
		for i := range voxels {
			v := &voxels[i]
			sum += float64(v.direction * (v.direction + v.weight*work[v.at]))
		}
		return sum
	})
}

// advance steps along the direction, and returns the new r·r.
func (s *Survey) advance(alpha float32) (float64, error) {
	return s.sum(func(voxels []voxel, work []float32) (sum float64) {
		for i := range voxels {
			v := &voxels[i]
			v.solution += alpha * v.direction
			v.residual -= alpha * (v.direction + v.weight*work[v.at])
			sum += float64(v.residual * v.residual)
		}
		return sum
	})
}
