package input

import (
	"fmt"
	"math"
	"os"
	"path/filepath"

	"weft/internal/cosmo"
	"weft/internal/info"
	"weft/internal/posterior"
	"weft/internal/sky"
)

// Maps is a file of finished maps: a run's result, or an npz file of the BORG SDSS release.
// Planes are indexed [y·grid + z], and any goroutine may read them.
type Maps struct {
	Path        string
	Box         sky.Box
	Cosmology   cosmo.Cosmology
	Samples     *int // nil if not stated
	Mock        bool
	Models      []string
	Classifiers []*ClassifierMaps
	// JSModels holds finished maps of JS among models, by classifier, from a file of those alone.
	JSModels map[string]PlaneReader[float32]
	Mask     PlaneReader[uint8] // nil if the file has none

	release func()
}

// PlaneReader fills dst with plane x of a cube.
type PlaneReader[T any] func(x int, dst []T) error

// ClassifierMaps is one classifier's part of a file.
type ClassifierMaps struct {
	Name            string
	Prior           *info.PMF // nil if not stated
	PriorSource     string
	PrimordialPrior *info.PMF
	Decision        PlaneReader[uint8] // the stored decision map, or nil
	Alpha           float64            // its stake

	path       string
	grid       int
	posteriors []func(x int, dst info.Plane) error // by model, the fiducial first
}

// maxMapGrid is the largest grid of finished maps.
const maxMapGrid = 1024

// OpenMaps opens result.h5, a run's folder or an npz file.
func OpenMaps(path string) (*Maps, error) {
	if stat, err := os.Stat(path); err == nil && stat.IsDir() {
		path = filepath.Join(path, "result.h5")
	}
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = f.Close() }()
	var magic [2]byte
	if _, err := f.ReadAt(magic[:], 0); err != nil || string(magic[:]) != "PK" {
		return openResult(path)
	}
	stat, err := f.Stat()
	if err != nil {
		return nil, err
	}
	return readRelease(path, f, stat.Size())
}

// Close releases the file.
func (m *Maps) Close() {
	if m.release != nil {
		m.release()
	}
}

// Models returns the number of posteriors.
func (c *ClassifierMaps) Models() int { return len(c.posteriors) }

// sumTolerance is how far from 1 a posterior may sum. KL is then off by as little, in nats.
const sumTolerance = 1e-3

// Posterior fills dst with plane x of a model's posterior, and checks that it holds probabilities.
func (c *ClassifierMaps) Posterior(model, x int, dst info.Plane) error {
	if err := c.posteriors[model](x, dst); err != nil {
		return err
	}
	p0 := dst[0]
	p1, p2, p3 := dst[1][:len(p0)], dst[2][:len(p0)], dst[3][:len(p0)]
	for i, a := range p0 {
		b, d, e := p1[i], p2[i], p3[i]
		if sum := a + b + d + e; !(sum > 1-sumTolerance && sum < 1+sumTolerance) || a < 0 || b < 0 || d < 0 || e < 0 {
			return fmt.Errorf("%s: %s has %v at voxel [%d, %d, %d]: these are not probabilities that sum to 1",
				c.path, c.Name, []float32{a, b, d, e}, x, i/c.grid, i%c.grid)
		}
	}
	return nil
}

// NewPrior checks that values are the probabilities of the four types, perhaps rounded to two
// decimals, and scales them to sum to 1.
func NewPrior(values []float64) (*info.PMF, error) {
	sum, least := 0.0, 0.0
	for _, v := range values {
		sum, least = sum+v, min(least, v)
	}
	if len(values) != info.Types || least < 0 || !(math.Abs(sum-1) < 0.021) {
		return nil, fmt.Errorf("a prior is four probabilities (void, sheet, filament, cluster) that sum to 1, not %v", values)
	}
	return new(posterior.StatedPrior(info.PMF(values)).Mean), nil
}
