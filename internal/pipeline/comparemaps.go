package pipeline

import (
	"context"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"weft/internal/info"
	"weft/internal/input"
	"weft/internal/slab"
)

// MapSpec names finished maps, and says how to read them.
type MapSpec struct {
	Files  []string
	Mask   input.MaskSpec      // in place of the files' own, if File is set
	Priors map[string]info.PMF // by classifier, in place of the files' own
	Alpha  float64
}

// finishedMaps is a set of files of maps on one grid.
type finishedMaps struct {
	*input.Maps // the first file, which gives the box and the cosmology

	files       []*input.Maps
	classifiers []*input.ClassifierMaps
	jsModels    map[string]input.PlaneReader[float32]
	mask        []uint8 // nil if there is none
	alpha       float64
	inputs      []string // every file that is read
}

// volumeMean is the source of a prior that nothing else gives.
const volumeMean = "the map's own volume mean"

func openFinishedMaps(ctx context.Context, spec MapSpec) (*finishedMaps, error) {
	if !(spec.Alpha >= 1) || info.Finite(spec.Alpha) == nil {
		return nil, fmt.Errorf("alpha is %g: it must be 1, which decides everywhere, or more", spec.Alpha)
	}
	f := &finishedMaps{alpha: spec.Alpha, jsModels: map[string]input.PlaneReader[float32]{}}
	err := f.openFiles(spec.Files)
	if err == nil {
		err = f.setPriors(ctx, spec.Priors)
	}
	if err == nil {
		err = f.readMask(ctx, spec.Mask)
	}
	if err != nil {
		f.close()
		return nil, err
	}
	return f, nil
}

func (f *finishedMaps) close() {
	for _, file := range f.files {
		file.Close()
	}
}

func (f *finishedMaps) openFiles(paths []string) error {
	uses := map[string]int{}
	for _, path := range paths {
		file, err := input.OpenMaps(path)
		if err != nil {
			return err
		}
		f.files, f.inputs = append(f.files, file), append(f.inputs, file.Path)
		if f.Maps = f.files[0]; !file.Box.Matches(f.Box) {
			return fmt.Errorf("%s has %v, but %s has %v", file.Path, file.Box, f.Path, f.Box)
		}
		for _, c := range file.Classifiers {
			uses[c.Name]++
		}
		maps.Copy(f.jsModels, file.JSModels)
	}
	for i, file := range f.files {
		for _, c := range file.Classifiers {
			if uses[c.Name] > 1 {
				c.Name += "@" + distinguish(f.inputs, i)
			}
			f.classifiers = append(f.classifiers, c)
		}
	}
	for i, c := range f.classifiers {
		if slices.Index(f.names(), c.Name) < i {
			return fmt.Errorf("two classifiers are called %s: rename a file", c.Name)
		}
	}
	if len(f.classifiers) == 0 {
		return fmt.Errorf("%s holds no posterior: give the files of the web-type maps as well", f.Path)
	}
	return nil
}

// distinguish returns a short name for one of several files: its own, its folder's, or its number.
func distinguish(paths []string, i int) string {
	stem := func(path string) string { return strings.TrimSuffix(filepath.Base(path), filepath.Ext(path)) }
	folder := func(path string) string { return filepath.Base(filepath.Dir(path)) }
	for _, name := range []func(string) string{stem, folder} {
		names := map[string]bool{}
		for _, path := range paths {
			names[name(path)] = true
		}
		if len(names) == len(paths) {
			return name(paths[i])
		}
	}
	return fmt.Sprint(i + 1)
}

func (f *finishedMaps) names() []string {
	names := make([]string, len(f.classifiers))
	for i, c := range f.classifiers {
		names[i] = c.Name
	}
	return names
}

// setPriors gives each classifier the user's prior, else its file's, else its own volume mean.
func (f *finishedMaps) setPriors(ctx context.Context, given map[string]info.PMF) error {
	names := f.names()
	for _, name := range slices.Sorted(maps.Keys(given)) {
		i := slices.Index(names, name)
		if i < 0 {
			return fmt.Errorf("there is a prior for %q, but the classifiers are %s", name, strings.Join(names, ", "))
		}
		c := f.classifiers[i]
		c.Prior, c.PriorSource, c.Decision = new(given[name]), "given values", nil
	}
	for _, c := range f.classifiers {
		if c.Prior != nil {
			continue
		}
		n := f.Box.Grid
		sums := make([]info.PMF, n)
		err := f.eachPlane(ctx, func() func(x int) error {
			plane := newPlane(n)
			return func(x int) error {
				err := c.Posterior(0, x, plane)
				for t, values := range plane {
					sum := 0.0
					for _, v := range values {
						sum += float64(v)
					}
					sums[x][t] = sum
				}
				return err
			}
		})
		if err != nil {
			return err
		}
		c.Prior, c.PriorSource, c.Decision = &info.PMF{}, volumeMean, nil
		for _, sum := range sums {
			for t, v := range sum {
				c.Prior[t] += v / float64(n*n*n)
			}
		}
	}
	return nil
}

// readMask loads the user's mask, or else the one that the files share.
func (f *finishedMaps) readMask(ctx context.Context, spec input.MaskSpec) (err error) {
	if spec.File != "" {
		mask, err := input.OpenMask(spec, f.Box)
		if err != nil {
			return err
		}
		defer mask.Close()
		f.inputs = append(f.inputs, mask.Files...)
		if f.mask, err = f.readCube(ctx, mask.Observed); err == nil && slices.Max(f.mask) == 0 {
			return fmt.Errorf("%s leaves no voxel of the box observed (%v)", spec.File, f.Box)
		}
		return err
	}
	for _, file := range f.files {
		if file.Mask == nil {
			continue
		}
		earlier := f.mask
		if f.mask, err = f.readCube(ctx, file.Mask); err != nil {
			return err
		}
		if earlier != nil && !slices.Equal(earlier, f.mask) {
			return fmt.Errorf("%s has another mask than the files before it: choose one with --mask", file.Path)
		}
	}
	return nil
}

func (f *finishedMaps) readCube(ctx context.Context, read input.PlaneReader[uint8]) ([]uint8, error) {
	cube := f.newCube()
	return cube, f.eachPlane(ctx, func() func(x int) error {
		return func(x int) error { return read(x, f.planeOf(cube, x)) }
	})
}

func (f *finishedMaps) newCube() []uint8 { return make([]uint8, f.Box.Grid*f.Box.Grid*f.Box.Grid) }

// planeOf returns plane x of a cube, or nil for a nil cube.
func (f *finishedMaps) planeOf(cube []uint8, x int) []uint8 {
	if cube == nil {
		return nil
	}
	area := f.Box.Grid * f.Box.Grid
	return cube[x*area : (x+1)*area]
}

func newPlane(grid int) (plane info.Plane) {
	for t := range plane {
		plane[t] = make([]float32, grid*grid)
	}
	return plane
}

// eachPlane shares the planes among threads. Each thread calls start once, to get a function with
// buffers of its own.
func (f *finishedMaps) eachPlane(ctx context.Context, start func() func(x int) error) error {
	group, ctx := errgroup.WithContext(ctx)
	threads := min(runtime.GOMAXPROCS(0), f.Box.Grid)
	for thread := range threads {
		group.Go(func() (err error) {
			do := start()
			lo, hi := slab.Split(f.Box.Grid, threads, thread)
			for x := lo; x < hi && err == nil; x++ {
				if err = ctx.Err(); err == nil {
					err = do(x)
				}
			}
			return err
		})
	}
	return group.Wait()
}

// galaxyMaps returns the decision maps: the stored ones where they apply, else new ones.
func (f *finishedMaps) galaxyMaps(ctx context.Context) (*GalaxyMaps, error) {
	g := &GalaxyMaps{Box: f.Box, Cosmology: f.Cosmology, Alpha: f.alpha, Names: f.names(), Mask: f.mask}
	for _, c := range f.classifiers {
		decisions := f.newCube()
		err := f.eachPlane(ctx, func() func(x int) error {
			if c.Decision != nil && c.Alpha == f.alpha {
				return func(x int) error { return c.Decision(x, f.planeOf(decisions, x)) }
			}
			plane := newPlane(f.Box.Grid)
			return func(x int) error {
				err := c.Posterior(0, x, plane)
				info.Decide(f.planeOf(decisions, x), plane, *c.Prior, f.alpha)
				return err
			}
		})
		if err != nil {
			return nil, err
		}
		g.Decisions = append(g.Decisions, decisions)
	}
	return g, nil
}

// describe adds what the files say of themselves to a summary.
func (f *finishedMaps) describe(s *info.Summary) {
	if len(f.files) == 1 {
		s.Samples, s.Models = f.Samples, f.Models
	}
	s.Mock = slices.ContainsFunc(f.files, func(file *input.Maps) bool { return file.Mock })
	for _, c := range f.classifiers {
		u := s.Add(c.Name)
		u.Prior, u.PriorSource, u.PrimordialPrior = c.Prior, c.PriorSource, c.PrimordialPrior
	}
	if f.mask == nil {
		s.Notes = append(s.Notes, "the maps have no mask, so every voxel counts as observed")
	}
}

// refuseToReplace returns an error if output is one of the inputs, under any name.
func refuseToReplace(output string, inputs ...string) error {
	target, err := os.Stat(output)
	if err != nil {
		return nil // nothing is there to lose
	}
	if !target.Mode().IsRegular() {
		return fmt.Errorf("the output %s exists and is not a file", output)
	}
	for _, path := range inputs {
		if stat, err := os.Stat(path); err == nil && os.SameFile(target, stat) {
			return fmt.Errorf("the output %s is also an input: choose another name", output)
		}
	}
	return nil
}
