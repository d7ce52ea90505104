package mock

import (
	"math"

	"weft/internal/mesh"
	"weft/internal/slab"
)

// A voxel is an observed voxel, with its part of every vector of the solver.
// Data live on these alone, usually a fifth of the box.
type voxel struct {
	at     int32   // its place in its plane of a Field
	weight float32 // W = 1/(the noise's standard deviation)
	data   float32 // W·d
	scale  float32 // the preconditioner's diagonal

	solution, residual, direction float32
}

const voxelBytes = 28

// Survey is a mock data set, from which posterior samples are drawn.
type Survey struct {
	*Generator
	planes   [][]voxel // by x; nil for other members' planes
	observed float64   // voxels in the whole box
	work     *mesh.Field

	covariance, preconditioner mesh.Radial

	// Iterations counts the steps that the latest sample took.
	Iterations int
}

// SurveyBytes is the most memory that a Survey takes on a member of a team.
func SurveyBytes(grid, team int) int64 {
	return mesh.FieldBytes(grid, team, 0) + voxelBytes*int64((grid+team-1)/team*grid*grid)
}

// Observe makes the data. Response holds the member's planes of the survey
// response, and density is n̄ in (h/Mpc)³. The caller must Free the survey.
func (g *Generator) Observe(response []float32, density float64) (*Survey, error) {
	s := &Survey{Generator: g, planes: make([][]voxel, g.grid), work: mesh.NewField(g.w, g.grid)}
	err := g.Truth(s.work)
	if err == nil {
		s.measure(response, density*g.voxelVolume())
		err = s.prepare()
	}
	if err != nil {
		s.Free()
		return nil, err
	}
	return s, nil
}

// Free gives the memory back.
func (s *Survey) Free() { s.work.Free() }

// measure adds noise to the truth, which is in s.work, where the response is positive.
func (s *Survey) measure(response []float32, perVoxel float64) {
	n := s.grid
	s.w.Planes(n, func(_, x int) {
		random, truth := key{s.seed, dataNoise, 0}.plane(x), s.work.Plane(x)
		plane, count := response[(x-s.work.Lo)*n*n:][:n*n], 0
		for _, r := range plane {
			if r > 0 {
				count++
			}
		}
		s.planes[x] = make([]voxel, 0, count)
		for i, r := range plane {
			if r > 0 {
				v := voxel{at: int32(i/n*s.work.RowStride + i%n), weight: float32(math.Sqrt(perVoxel * float64(r)))}
				v.data = v.weight*truth[v.at] + float32(random.NormFloat64())
				s.planes[x] = append(s.planes[x], v)
			}
		}
	})
}

// sum calls do on each of the member's planes, with that plane of s.work, and
// adds up what it returns over the whole box.
func (s *Survey) sum(do func(voxels []voxel, work []float32) float64) (float64, error) {
	sums := make([]float64, s.work.Hi-s.work.Lo)
	s.w.Planes(s.grid, func(_, x int) { sums[x-s.work.Lo] = do(s.planes[x], s.work.Plane(x)) })
	return slab.Sum(s.w, sums)
}

// prepare builds the preconditioner of A = 1 + W S W, with S the prior's
// covariance. It is D (1 + w²S)⁻¹ D, where w² is the mean of W², so it is exact
// for a uniform survey. Elsewhere a mode of variance S wants
// D² = (1 + w²S)/(1 + W²S); taking the geometric mean of that for the weakest
// and the strongest mode leaves a condition number of only about Wmax/Wmin.
func (s *Survey) prepare() (err error) {
	s.observed, err = s.sum(func(voxels []voxel, _ []float32) float64 { return float64(len(voxels)) })
	if err != nil {
		return err
	}
	squares, err := s.sum(func(voxels []voxel, _ []float32) (sum float64) {
		for _, v := range voxels {
			sum += float64(v.weight) * float64(v.weight)
		}
		return sum
	})
	mean := squares / max(s.observed, 1)
	weakest, strongest := math.Inf(1), 0.0
	for i := 1; i <= s.grid; i++ {
		v := s.variance(2 * math.Pi / s.box * float64(i))
		weakest, strongest = min(weakest, v), max(strongest, v)
	}
	s.w.Planes(s.grid, func(_, x int) {
		for i := range s.planes[x] {
			v := &s.planes[x][i]
			own := float64(v.weight) * float64(v.weight)
			v.scale = float32(math.Sqrt(math.Sqrt((1 + mean*weakest) / (1 + own*weakest) * (1 + mean*strongest) / (1 + own*strongest))))
		}
	})
	s.covariance = s.fft.Radial(s.variance)
	s.preconditioner = s.fft.Radial(func(k float64) float64 { return 1 / (1 + mean*s.variance(k)) })
	return err
}
