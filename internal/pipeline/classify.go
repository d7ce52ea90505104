package pipeline

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"weft/hdf5io"
	"weft/internal/classify"
	"weft/internal/config"
	"weft/internal/input"
	"weft/internal/mesh"
	"weft/internal/slab"
)

// ClassifySpec says what to classify, and how.
type ClassifySpec struct {
	Input, Output string
	Plot          string   // a picture that the caller will write; it is only checked here
	Methods       []string // nil for all of T-web, DIVA and ORIGAMI that the input allows
	Threshold     float64
	Smoothing     float64 // Mpc/h
	Grid          int     // 0 for a field's own, or half a snapshot's particles along a side
	Kind          string  // "snapshot", a kind of field, or "" to go by the file
	Field         FieldSpec
	Snapshot      input.SnapshotOptions
	Threads       int
	Version       string
}

// Classified describes a finished classification.
type Classified struct {
	Input       string               `json:"input"`
	Output      string               `json:"output"`
	Source      string               `json:"source"` // the format of a snapshot, or the kind of a field
	Box         float64              `json:"box"`
	LengthUnit  string               `json:"length_unit"` // "cell" for a field with no box
	Grid        int                  `json:"grid"`
	Particles   int                  `json:"particles,omitempty"`
	IDOrder     string               `json:"id_order,omitempty"`
	Order       []string             `json:"order"`
	Classifiers map[string]TypeCount `json:"classifiers"`
	Notes       []string             `json:"notes,omitempty"`
	// Seconds has read, write and each classifier.
	Seconds Seconds `json:"seconds"`
}

// TypeCount is how many cells or particles are void, sheet, filament and cluster.
type TypeCount struct {
	Of        string     `json:"of"` // "cells" or "particles"
	Counts    [4]int     `json:"counts"`
	Fractions [4]float64 `json:"fractions"`
}

// Classify sorts the cells of a field, or the particles and cells of a
// snapshot, into web types, and writes them to an HDF5 file.
func Classify(ctx context.Context, spec ClassifySpec) (*Classified, error) {
	job := &classification{
		ClassifySpec: spec, clock: newStopwatch(),
		w:      &slab.Worker{Team: slab.Solo(ctx), Threads: spec.Threads},
		result: Classified{Input: spec.Input, Output: spec.Output, LengthUnit: "Mpc/h", Classifiers: map[string]TypeCount{}},
	}
	if err := job.run(); err != nil {
		return nil, err
	}
	job.result.Seconds = job.clock.seconds
	return &job.result, nil
}

type classification struct {
	ClassifySpec
	w      *slab.Worker
	clock  *stopwatch
	out    *hdf5io.File
	result Classified
}

func (j *classification) run() error {
	if j.Grid != 0 && (j.Grid < 2 || j.Grid > input.MaxSide) {
		return fmt.Errorf("the grid must have from 2 to %d cells a side, not %d", input.MaxSide, j.Grid)
	}
	if !slices.Contains([]string{"", config.Linear, config.WhiteNoise, config.Density, config.Snapshot}, j.Kind) {
		return fmt.Errorf("the kind %q is none of linear, white-noise, density and snapshot", j.Kind)
	}
	j.Snapshot.Box, j.Field.Kind = j.Field.Box, input.Kind(j.Kind)
	if j.Kind != "" && j.Kind != config.Snapshot {
		return j.classifyField()
	}
	snapshot, err := input.OpenSnapshot(j.Input, j.Snapshot)
	if errors.Is(err, input.ErrNotSnapshot) && j.Kind == "" {
		return j.classifyField()
	}
	if err != nil {
		return err
	}
	return j.classifySnapshot(snapshot)
}

// specs returns the classifiers that the user named, or else the given ones.
func (j *classification) specs(usual ...classify.Method) (specs []classify.Spec, err error) {
	if j.Methods != nil {
		usual = nil
	}
	for _, name := range j.Methods {
		usual = append(usual, classify.Method(strings.ReplaceAll(strings.ToLower(strings.TrimSpace(name)), "-", "")))
	}
	for _, method := range usual {
		if s := (classify.Spec{Method: method, Threshold: j.Threshold, Smoothing: j.Smoothing}); !slices.Contains(specs, s) {
			specs, err = append(specs, s), cmp.Or(err, s.Validate())
		}
	}
	if len(specs) == 0 {
		return nil, errors.New("no classifier is named")
	}
	return specs, err
}

func (j *classification) classifyField() error {
	field, err := input.OpenField(j.Input, j.Field.FieldOptions)
	if err != nil {
		return err
	}
	specs, err := j.specs(classify.TWeb)
	if err != nil {
		return err
	}
	if err := j.checkField(field, specs); err != nil {
		return err
	}
	r := &j.result
	r.Input, r.Source, r.Box, r.Grid = field.Name, string(cmp.Or(field.Kind, input.Density)), field.Box, field.N
	if field.Box == 0 {
		r.Box, r.LengthUnit = float64(field.N), "cell"
	}
	c, err := j.Field.cosmologyOf(field)
	if err != nil && field.Kind.Initial() {
		return err
	}
	if err := fitMemory(mesh.FieldBytes(r.Grid, 1, 0)+classify.Memory(specs, r.Box, r.Grid, 0, 1, j.Threads), "use weft run with a team of nodes"); err != nil {
		return err
	}
	if err := j.create(append(field.Files, field.Restart, j.Field.Spectrum)); err != nil {
		return err
	}
	defer j.out.Close()
	delta, err := j.Field.read(j.w, field, c)
	if err != nil {
		return err
	}
	defer delta.Free()
	j.clock.lap("read")
	types, err := classify.New(j.w, r.Box, r.Grid).Field(specs[0], delta)
	if err != nil {
		return err
	}
	defer types.Free()
	if err := j.store(specs[0], classify.Result{Types: types}); err != nil {
		return err
	}
	return j.commit(*cmp.Or(field.Corner, &[3]float64{}))
}

// checkField refuses what cannot be done with a field.
func (j *classification) checkField(field *input.Field, specs []classify.Spec) error {
	for _, s := range specs {
		switch {
		case s.Method == classify.TWeb:
		case field.Kind.Initial():
			return fmt.Errorf("%s: a field allows the T-web alone: for %s, evolve it into particles with weft simulate", field.Name, s.Method)
		default:
			return fmt.Errorf("%s: a density allows the T-web alone, since %s needs particles", field.Name, s.Method)
		}
	}
	switch {
	case j.Grid != 0 && j.Grid != field.N:
		return fmt.Errorf("%s: a field is classified on its own grid of %d, not %d", field.Name, field.N, j.Grid)
	case j.Snapshot.Unit != "" || j.Snapshot.InitialConditions != "":
		return fmt.Errorf("%s: is a field, and --unit and --initial-conditions are for snapshots", field.Name)
	case j.Field.ScaleFactor != 0 && field.Kind != input.Linear:
		return fmt.Errorf("%s: --scale-factor needs --kind linear", field.Name)
	case j.Smoothing > 0 || field.Kind.Initial():
		return needBox(field)
	}
	return nil
}

// leastGrid keeps the default grid of a tiny snapshot useful.
const leastGrid = 8

func (j *classification) classifySnapshot(s *input.Snapshot) error {
	specs, err := j.specs(classify.TWeb, classify.DIVA, classify.Origami)
	if err != nil {
		return err
	}
	if f := j.Field; f.Sign != 0 || f.ScaleFactor != 0 || f.Spectrum != "" || len(f.Cosmology) > 0 {
		return fmt.Errorf("%s: is a snapshot, and the sign, scale factor, spectrum and cosmology are options for fields", s.Name)
	}
	r := &j.result
	r.Source, r.Box, r.Particles = s.Format, s.Box, s.Count
	r.Grid = cmp.Or(j.Grid, max(leastGrid, int(math.Round(math.Cbrt(float64(s.Count))))/2))
	velocities := slices.ContainsFunc(specs, func(s classify.Spec) bool { return s.Method == classify.VWeb })
	need := s.Memory(1, velocities) + classify.Memory(specs, s.Box, r.Grid, s.Side, 1, j.Threads)
	if err := fitMemory(need, fmt.Sprintf("lower --grid (%d), or use weft run with a team of nodes", r.Grid)); err != nil {
		return err
	}
	if err := j.create(s.Files); err != nil {
		return err
	}
	defer j.out.Close()
	particles, specs, err := j.readParticles(s, specs, velocities)
	if err != nil {
		return err
	}
	defer particles.Free()
	j.clock.lap("read")
	err = classify.New(j.w, s.Box, r.Grid).Particles(specs, particles, func(i int, types classify.Result) error {
		return j.store(specs[i], types)
	})
	if err != nil {
		return err
	}
	return j.commit([3]float64{})
}

// readParticles returns the particles, and the specs that they allow. It takes
// the lattice even for the T-web alone, since mass is assigned faster in its order.
func (j *classification) readParticles(s *input.Snapshot, specs []classify.Spec, velocities bool) (mesh.Particles, []classify.Spec, error) {
	lattice, order, err := s.Lattice(j.w, velocities)
	if j.result.IDOrder = order; !errors.Is(err, input.ErrNoLattice) {
		return lattice, specs, err
	}
	lagrangian := func(s classify.Spec) bool { return s.Method.Lagrangian() }
	if slices.ContainsFunc(specs, lagrangian) {
		if j.Methods != nil || j.Snapshot.InitialConditions != "" {
			return nil, nil, fmt.Errorf("DIVA and ORIGAMI cannot run: %w", err)
		}
		j.result.Notes = append(j.result.Notes, fmt.Sprintf("DIVA and ORIGAMI are left out: %v", err))
	}
	cloud, err := s.Cloud(j.w, velocities)
	return cloud, slices.DeleteFunc(specs, lagrangian), err
}
