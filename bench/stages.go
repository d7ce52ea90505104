package main

import (
	"fmt"
	"time"

	"weft/internal/classify"
	"weft/internal/mesh"
	"weft/internal/slab"
)

func init() {
	register(suite{
		name:    "stages",
		summary: "each stage of one sample, and its distance from the memory-bandwidth floor",
		usual:   true,
		run:     timeStages,
	})
}

// bandwidth returns the bytes a second that all threads read and write in a
// copy far larger than the cache.
func (b *bench) bandwidth() (float64, error) {
	const piece, pieces = 16 << 20, 32
	src, dst := slab.Alloc[uint8](piece*pieces), slab.Alloc[uint8](piece*pieces)
	defer slab.Free(src)
	defer slab.Free(dst)
	move := func() error {
		b.worker().Parallel(pieces, func(_, i int) { copy(dst[i*piece:][:piece], src[i*piece:]) })
		return nil
	}
	for range 2 { // so that both have pages of their own
		_ = move()
		src, dst = dst, src
	}
	seconds, err := b.fastest(move)
	return 2 * piece * pieces / seconds, err
}

// A stage is a timing, with the bytes a particle that its passes must read and write.
type stage struct {
	name           string
	seconds, bytes float64
}

func timeStages(b *bench) error {
	rate, err := b.bandwidth()
	if err != nil {
		return err
	}
	particles, times, err := b.evolve(2 * b.size)
	if err != nil {
		return err
	}
	defer particles.Free()
	step := func(d time.Duration) float64 { return d.Seconds() / colaSteps }
	// The mesh is 32 bytes a particle, displacement and velocity 12 each, and Ψ1 with Ψ2 6.
	stages := []stage{
		{"2LPT", times.Start.Seconds(), 14 + 2*6 + 24},
		{"step: clear, assign, forward y and z", step(times.Assign), 32 + (12 + 64) + 64},
		{"step: x and Green function, inverse z and y", step(times.Solve), 64 + 64},
		{"step: read out, kick, drift", step(times.Move), 32 + 6 + 48},
	}
	classifiers, err := b.timeClassifiers(particles)
	if err != nil {
		return err
	}
	rows := [][]string{{"stage", "seconds", "floor (s)", "over the floor"}}
	for _, s := range append(stages, classifiers...) {
		floor := s.bytes * float64(b.size*b.size*b.size) / rate
		rows = append(rows, []string{s.name, figure(s.seconds), figure(floor), figure(s.seconds / floor)})
	}
	rows = append(rows, []string{fmt.Sprintf("2LPT and %d steps", colaSteps), figure((times.Start + times.Steps()).Seconds()), "", ""})
	b.table(fmt.Sprintf("Stages, %d³ particles on a %d³ mesh in %g Mpc/h", b.size, 2*b.size, b.box()), rows,
		fmt.Sprintf("A step is the mean of %d. The floor is the stage's passes over memory at %.1f GB/s, the rate of a large copy.", colaSteps, rate/1e9))
	return nil
}

// timeClassifiers uses a grid as fine as the lattice, as the peers do.
func (b *bench) timeClassifiers(particles *mesh.Lattice) ([]stage, error) {
	w := b.worker()
	c := classify.New(w, b.box(), b.size)
	var delta *mesh.Field
	defer func() { delta.Free() }()
	discard := func(types *classify.Types, err error) error {
		types.Free()
		return err
	}
	var stages []stage
	for _, s := range []struct {
		name  string
		bytes float64
		run   func() error
	}{
		{"density on the grid", 8 + (12 + 8) + 8, func() error {
			delta.Free()
			delta = mesh.NewField(w, b.size)
			return mesh.Contrast(w, delta, particles)
		}},
		{"T-web", 8 + 16 + 13, func() error { return discard(c.Field(classify.Spec{Method: classify.TWeb}, delta)) }},
		{"DIVA", 24 + 25, func() error { return discard(c.Lattice(classify.Spec{Method: classify.DIVA}, particles)) }},
		{"ORIGAMI", 12 + 2*36 + 9, func() error { return discard(c.Lattice(classify.Spec{Method: classify.Origami}, particles)) }},
	} {
		seconds, err := b.fastest(s.run)
		if err != nil {
			return nil, err
		}
		stages = append(stages, stage{s.name, seconds, s.bytes})
	}
	return stages, nil
}
