package pipeline

import (
	"fmt"
	"os"
	"time"

	"weft/hdf5io"
	"weft/internal/cosmo"
	"weft/internal/host"
	"weft/internal/info"
	"weft/internal/input"
	"weft/internal/mesh"
	"weft/internal/mock"
	"weft/internal/slab"
)

// This file holds what Classify and Simulate share. Each takes one sample
// through one stage, in one process.

// FieldSpec says how to read a field.
type FieldSpec struct {
	input.FieldOptions
	Cosmology input.Parameters // these win over the file's, and those over the SDSS values
	Spectrum  string           // a CLASS or CAMB table; "" for Eisenstein and Hu's
}

// cosmologyOf returns the model of a field. Unless the user states σ8, dark
// energy of the user's choosing keeps the amplitude at early times.
func (s FieldSpec) cosmologyOf(f *input.Field) (cosmo.Cosmology, error) {
	stated := f.Cosmology.Over(cosmo.SDSS)
	c := s.Cosmology.Over(stated)
	if err := c.Validate(); err != nil {
		return c, err
	}
	if _, given := s.Cosmology["sigma8"]; given || c.W0 == stated.W0 && c.WA == stated.WA {
		return c, nil
	}
	fiducial := c
	fiducial.W0, fiducial.WA = stated.W0, stated.WA
	c = fiducial.WithDarkEnergy(c.W0, c.WA)
	return c, c.Validate()
}

// read returns the density contrast of a field: for white noise, the linear
// one that it stands for. The caller must Free it.
func (s FieldSpec) read(w *slab.Worker, f *input.Field, c cosmo.Cosmology) (delta *mesh.Field, err error) {
	var spectrum *cosmo.Spectrum
	if s.Spectrum != "" {
		if spectrum, err = input.ReadSpectrum(s.Spectrum); err != nil {
			return nil, err
		}
	} else if f.Kind.Initial() {
		spectrum = c.Spectrum()
	}
	delta = mesh.NewField(w, f.N)
	if err = f.Read(w, delta, c, spectrum); err == nil && f.Kind == input.WhiteNoise {
		err = mock.NewGenerator(w, mesh.NewFFT(w, f.N, f.Box), f.N, f.Box, 0, spectrum.P).Colour(delta)
	}
	if err != nil {
		delta.Free()
		return nil, err
	}
	return delta, nil
}

// needBox refuses a field whose size in Mpc/h is unknown.
func needBox(f *input.Field) error {
	if f.Box == 0 {
		return fmt.Errorf("%s: does not state its box: give the side in Mpc/h with --box", f.Name)
	}
	return nil
}

// fitMemory refuses a job that would run this machine out of memory.
func fitMemory(need int64, remedy string) error {
	if have := host.Memory(); need > have {
		return fmt.Errorf("this needs %s of memory, and %s is free: %s", host.Size(need), host.Size(have), remedy)
	}
	return nil
}

// replaceOnlyOwn is refuseToReplace for an HDF5 output, which also must not
// take the place of anything but the same command's earlier output: in
// "-o snap_*" the shell would make the first snapshot the output.
func replaceOnlyOwn(path, command string, inputs ...string) error {
	if err := refuseToReplace(path, inputs...); err != nil {
		return err
	}
	if stat, _ := os.Stat(path); stat == nil || stat.Size() == 0 {
		return nil
	}
	if f, err := hdf5io.Open(path); err == nil {
		defer f.Close()
		if writer, _ := f.Text("/", commandAttr); writer == command {
			return nil
		}
	}
	return fmt.Errorf("the output %s exists, and weft %s did not write it: choose another name, or delete it", path, command)
}

// commandAttr is the root attribute that names the command which wrote a file.
const commandAttr = "command"

// createOutput begins a command's file, as far as replaceOnlyOwn allows.
func createOutput(path, command, version string, inputs ...string) (*hdf5io.File, error) {
	if err := replaceOnlyOwn(path, command, inputs...); err != nil {
		return nil, err
	}
	f, err := hdf5io.Create(path)
	if err != nil {
		return nil, err
	}
	// Commit reports a failure of any of these.
	_ = hdf5io.SetAttr(f, "/", "format_version", info.FormatVersion)
	_ = f.SetText("/", "version", version)
	_ = f.SetText("/", commandAttr, command)
	return f, nil
}

// Seconds is the wall time of each stage of a command, and their "total".
type Seconds map[string]float64

// stopwatch gives each stretch of time to a stage.
type stopwatch struct {
	seconds Seconds
	last    time.Time
}

func newStopwatch() *stopwatch { return &stopwatch{Seconds{}, time.Now()} }

// lap adds the time since the last lap to a stage.
func (s *stopwatch) lap(stage string) {
	now := time.Now()
	s.seconds[stage] += now.Sub(s.last).Seconds()
	s.seconds["total"] += now.Sub(s.last).Seconds()
	s.last = now
}
