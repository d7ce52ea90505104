package main

import (
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"weft/coordinator"
	"weft/internal/pipeline"
)

func init() {
	var spec pipeline.SimulateSpec
	var field fieldFlags
	cmd := &cobra.Command{
		Use:   "simulate FIELD -o SNAP.hdf5",
		Short: "Evolve one linear field to the present, and write its particles",
		Long: `Evolves a linear density field, or its white noise, with 2LPT and COLA, and writes
a Gadget HDF5 snapshot in Mpc/h with IDs in lattice order.

FIELD is an npy cube, an HDF5 dataset (FILE or FILE:/path), a BORG sample or a
Simbelmynë field. A linear field is taken as that of the chosen cosmology.`,
		Example: `  weft simulate delta.npy --box 187.5 -o snap.hdf5
  weft simulate chain/mcmc_500.h5 --kind white-noise --w0 -0.9 -o snap.hdf5`,
		Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := field.parse(cmd); err != nil {
				return err
			}
			spec.Input, spec.Field, spec.Threads, spec.Version = args[0], field.FieldSpec, field.threads, version
			d := newDisplay(cmd.ErrOrStderr())
			spec.Progress = showSteps(d, spec.Steps)
			s, err := pipeline.Simulate(cmd.Context(), spec)
			d.close()
			if err != nil {
				return err
			}
			return show(cmd, s, simulationListing(s))
		},
	}
	flags := cmd.Flags()
	addOutputFlag(cmd, &spec.Output, "the snapshot `file` to write")
	flags.IntVar(&spec.Particles, "particles", 0, "particles along a side (default: twice the field's cells)")
	flags.IntVar(&spec.Mesh, "mesh", 0, "cells of the force mesh along a side (default: twice the particles)")
	flags.IntVar(&spec.Steps, "steps", 30, "time steps from z = 69, uniform in the scale factor")
	flags.StringVar((*string)(&field.Kind), "kind", "linear", "what the field holds: linear or white-noise")
	field.add(cmd)
	root.AddCommand(cmd)
}

// showSteps returns a function that shows what part of the steps is done.
func showSteps(d *display, steps int) func(fraction float64) {
	start := time.Now()
	return func(fraction float64) {
		done := fraction * float64(steps)
		d.update(&coordinator.Status{
			State: coordinator.Running, Noun: "steps", Total: steps, Done: int(done), Progress: done,
			SecondsLeft: new(time.Since(start).Seconds() * (1 - fraction) / fraction),
		})
	}
}

func simulationListing(s *pipeline.Simulated) (l listing) {
	c, t := s.Cosmology, s.Seconds
	l.add("field", fmt.Sprintf("%s, %d³ cells in %g Mpc/h", s.Input, s.Grid, s.Box))
	l.add("cosmology", fmt.Sprintf("omega_m = %g, h = %g, w0 = %g, wa = %g", c.OmegaM, c.H, c.W0, c.WA))
	l.add("simulation", fmt.Sprintf("%d³ particles, %d³ mesh, %d steps", s.Particles, s.Mesh, s.Steps))
	l.add("time", fmt.Sprintf("%s (read %s, 2LPT %s, steps %s, write %s)",
		seconds(t["total"]), seconds(t["read"]), seconds(t["start"]), seconds(t["steps"]), seconds(t["write"])))
	l.add("snapshot", s.Output)
	return l
}
