package pipeline

import (
	"cmp"
	"context"
	"fmt"

	"weft/hdf5io"
	"weft/internal/cosmo"
	"weft/internal/input"
	"weft/internal/mesh"
	"weft/internal/nbody"
	"weft/internal/slab"
)

// SimulateSpec says what to evolve, and how finely.
type SimulateSpec struct {
	Input, Output string
	Field         FieldSpec // of the kind linear unless it says otherwise
	Particles     int       // along a side; 0 for twice the grid
	Mesh          int       // along a side; 0 for twice the particles
	Steps         int
	Threads       int
	Version       string
	Progress      func(fraction float64) // may be nil
}

// Simulated describes a finished simulation.
type Simulated struct {
	Input     string          `json:"input"`
	Output    string          `json:"output"`
	Box       float64         `json:"box"`
	Grid      int             `json:"grid"`
	Particles int             `json:"particles"`
	Mesh      int             `json:"mesh"`
	Steps     int             `json:"steps"`
	Cosmology cosmo.Cosmology `json:"cosmology"`
	// Seconds has read, start (2LPT), steps and write, and within the steps assign, solve and move.
	Seconds Seconds `json:"seconds"`
}

// Simulate evolves a linear field or white noise to a = 1, and writes a snapshot.
func Simulate(ctx context.Context, spec SimulateSpec) (*Simulated, error) {
	clock := newStopwatch()
	field, err := spec.openField()
	if err != nil {
		return nil, err
	}
	c, err := spec.Field.cosmologyOf(field)
	if err != nil {
		return nil, err
	}
	s := nbody.Settings{Box: field.Box, Grid: field.N, Particles: cmp.Or(spec.Particles, 2*field.N), Steps: spec.Steps, Velocities: true}
	s.Mesh = cmp.Or(spec.Mesh, 2*s.Particles)
	if err := s.Validate(); err != nil {
		return nil, err
	}
	remedy := fmt.Sprintf("lower --particles (%d) or --mesh (%d)", s.Particles, s.Mesh)
	if err := fitMemory(mesh.FieldBytes(s.Grid, 1, 0)+nbody.Memory(s, 1, spec.Threads), remedy); err != nil {
		return nil, err
	}
	out, err := createOutput(spec.Output, "simulate", spec.Version, append(field.Files, field.Restart, spec.Field.Spectrum)...)
	if err != nil {
		return nil, err
	}
	defer out.Close()

	w := &slab.Worker{Team: slab.Solo(ctx), Threads: spec.Threads}
	delta, err := spec.Field.read(w, field, c)
	if err != nil {
		return nil, err
	}
	defer delta.Free()
	clock.lap("read")

	sim := nbody.New(w, s)
	sim.Progress = spec.Progress
	particles, err := sim.Evolve(delta, c)
	if err != nil {
		return nil, err
	}
	defer particles.Free()
	clock.lap("steps")
	t, seconds := sim.Times, clock.seconds
	seconds["steps"] -= t.Start.Seconds()
	seconds["start"], seconds["assign"], seconds["solve"], seconds["move"] = t.Start.Seconds(), t.Assign.Seconds(), t.Solve.Seconds(), t.Move.Seconds()

	if err := hdf5io.WriteSnapshot(w, out, particles, c); err != nil {
		return nil, err
	}
	if err := out.Commit(); err != nil {
		return nil, err
	}
	clock.lap("write")
	return &Simulated{field.Name, spec.Output, s.Box, s.Grid, s.Particles, s.Mesh, s.Steps, c, seconds}, nil
}

func (spec SimulateSpec) openField() (*input.Field, error) {
	o := spec.Field.FieldOptions
	o.Kind, o.AllowDesigned = cmp.Or(o.Kind, input.Linear), true
	if o.Kind == input.Density {
		return nil, fmt.Errorf("%s: an evolved density cannot be evolved again: it allows the T-web alone, by weft classify", spec.Input)
	}
	field, err := input.OpenField(spec.Input, o)
	if err == nil {
		return field, needBox(field)
	}
	if _, notOne := input.OpenSnapshot(spec.Input, input.SnapshotOptions{}); notOne == nil {
		return nil, fmt.Errorf("%s: is a snapshot, and a simulation starts from a linear field or white noise", spec.Input)
	}
	return nil, err
}
