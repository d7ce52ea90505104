package pipeline

import (
	"context"
	"fmt"
	"math"
	"slices"

	"weft/internal/config"
	"weft/internal/input"
	"weft/internal/posterior"
	"weft/internal/sky"
)

// valueOf returns what p points to, or zero, which package input reads as "not given".
func valueOf[T int | float64](p *T) (value T) {
	if p != nil {
		value = *p
	}
	return value
}

// openField opens a field in a box of the given side; 0 leaves it to the file.
func (s *webSpec) openField(name string, box float64) (*input.Field, error) {
	from := s.Settings.Samples
	return input.OpenField(name, input.FieldOptions{
		Kind: input.Kind(from.Kind), Sign: valueOf(from.Sign), ScaleFactor: valueOf(from.ScaleFactor), Box: box,
	})
}

func (s *webSpec) openSnapshot(name string) (*input.Snapshot, error) {
	from := s.Settings.Samples
	return input.OpenSnapshot(name, input.SnapshotOptions{
		Unit: from.Unit, Box: valueOf(s.Settings.Box.Size), InitialConditions: string(from.InitialConditions),
	})
}

// A header is what a sample's files say about it.
type header struct {
	box       sky.Box // with zeros and NaN for what they leave out
	particles int
	epoch     float64 // a snapshot's scale factor
	cosmology input.Parameters
	files     []string
}

func (s *webSpec) readHeader(name string) (header, error) {
	h := header{box: sky.Box{Corner: unknownCorner}}
	if s.Settings.Samples.Kind == config.Snapshot {
		snap, err := s.openSnapshot(name)
		if err != nil {
			return h, err
		}
		h.box.Size, h.box.Grid = snap.Box, *s.Settings.Box.Grid
		h.particles, h.epoch, h.cosmology, h.files = snap.Count, snap.ScaleFactor, snap.Cosmology, snap.Files
		return h, nil
	}
	f, err := s.openField(name, 0)
	if err != nil {
		return h, err
	}
	h.box.Size, h.box.Grid, h.cosmology, h.files = f.Box, f.N, f.Cosmology, f.Files
	if f.Corner != nil {
		h.box.Corner = *f.Corner
	}
	return h, nil
}

// differsFrom says how two realisations come from different set-ups, or
// returns "". What only one of them states is no difference.
func (h header) differsFrom(first header, base config.Cosmology) string {
	if h.box.Size == 0 || first.box.Size == 0 {
		h.box.Size, first.box.Size = 1, 1
		h.box.Corner = unknownCorner
	}
	want := first.cosmology.Over(base.Under(config.Defaults[config.Model]()))
	switch got := h.cosmology.Over(want); {
	case h.box.Grid != first.box.Grid:
		return fmt.Sprintf("%d³ voxels against %d³", h.box.Grid, first.box.Grid)
	case !h.box.Matches(first.box):
		return fmt.Sprintf("%v against %v", h.box, first.box)
	case h.particles != first.particles:
		return fmt.Sprintf("%d particles against %d", h.particles, first.particles)
	case math.Abs(h.epoch-first.epoch) > 1e-3*first.epoch:
		return fmt.Sprintf("scale factor %.4g against %.4g", h.epoch, first.epoch)
	case !agree(got.OmegaM, want.OmegaM) || !agree(got.H, want.H) || !agree(got.W0, want.W0):
		return fmt.Sprintf("omega_m, h, w0 = %g, %g, %g against %g, %g, %g", got.OmegaM, got.H, got.W0, want.OmegaM, want.H, want.W0)
	}
	return ""
}

// agree reports whether two numbers are the same but for a file's rounding.
func agree(a, b float64) bool { return math.Abs(a-b) <= 1e-5*max(math.Abs(a), math.Abs(b)) }

// findFiles lists the samples and the prior's realisations, checks that they
// share one set-up, and takes it over. It returns the files behind each name.
func (s *webSpec) findFiles(ctx context.Context, given config.Given) (parts map[string][]string, err error) {
	from, list := s.Settings.Samples, input.List
	if from.Kind == config.Snapshot {
		list = input.ListSnapshots
	}
	if s.Samples, err = list(string(from.Files), from.BurnIn, from.Thin); err != nil {
		return nil, fmt.Errorf("samples.files: %w", err)
	}
	if len(s.Samples) > posterior.MaxSamples {
		return nil, fmt.Errorf("samples.files matches %d samples, and the limit is %d: set samples.thin", len(s.Samples), posterior.MaxSamples)
	}
	if pattern := s.Settings.Prior.Files; pattern != "" {
		if s.Priors, err = list(string(pattern), 0, 1); err != nil {
			return nil, fmt.Errorf("prior.files: %w", err)
		}
	}
	var first header
	parts = map[string][]string{}
	for i, name := range slices.Concat(s.Samples, s.Priors) {
		if parts[name] != nil {
			return nil, fmt.Errorf("%s matches both samples.files and prior.files", name)
		}
		if name == string(s.Settings.Mask.File) {
			return nil, fmt.Errorf("%s is the mask, but the pattern of the samples matches it too", name)
		}
		h, err := s.readHeader(name)
		if err != nil {
			return nil, err
		}
		if i == 0 {
			first = h
		}
		if i >= len(s.Samples) {
			h.box.Corner = unknownCorner // the prior is the same everywhere
		}
		if how := h.differsFrom(first, s.Settings.Cosmology); how != "" {
			return nil, fmt.Errorf("%s does not match %s: %s", name, s.Samples[0], how)
		}
		parts[name] = h.files
		if ctx.Err() != nil {
			return nil, ctx.Err()
		}
	}
	return parts, s.adopt(first, given)
}

// adopt puts what the files state into the settings, with a note for each
// stated setting that they overrule.
func (s *webSpec) adopt(h header, given config.Given) error {
	settings := &s.Settings
	take := func(name string, dst *float64, value float64) {
		if given[name] && !agree(*dst, value) {
			s.Notes = append(s.Notes, fmt.Sprintf("%s is %g in the sample files, which overrules %g in the settings", name, value, *dst))
		}
		*dst = value
	}
	box := &settings.Box
	if h.box.Size != 0 {
		box.Size = new(valueOf(box.Size))
		take("box.size", box.Size, h.box.Size)
	} else if box.Size == nil {
		return fmt.Errorf("%s does not state the side of its box: set box.size", s.Samples[0])
	}
	take("box.grid", new(float64(valueOf(box.Grid))), float64(h.box.Grid))
	if box.Grid = &h.box.Grid; *box.Grid < config.MinGrid || *box.Grid > config.MaxGrid {
		return fmt.Errorf("%s has %d³ voxels, and a run takes from %d³ to %d³", s.Samples[0], *box.Grid, config.MinGrid, config.MaxGrid)
	}
	if h.box.Placed() {
		if box.Corner != nil && !h.box.Matches(sky.Box{Size: h.box.Size, Corner: *box.Corner, Grid: h.box.Grid}) {
			s.Notes = append(s.Notes, fmt.Sprintf("box.corner is %g in the sample files, which overrules %g in the settings", h.box.Corner, *box.Corner))
		}
		box.Corner = &h.box.Corner
	}

	own, fiducial := &settings.Cosmology, &settings.Models[0]
	stated := h.cosmology.Over(own.Under(*fiducial))
	take("cosmology.omega_m", &own.OmegaM, stated.OmegaM)
	take("cosmology.omega_b", &own.OmegaB, stated.OmegaB)
	take("cosmology.h", &own.H, stated.H)
	take("cosmology.sigma8", &own.Sigma8, stated.Sigma8)
	take("cosmology.n_s", &own.NS, stated.NS)
	switch {
	case agree(stated.W0, fiducial.W0) && agree(stated.WA, fiducial.WA):
	case given["models"]:
		return fmt.Errorf("%s has w0 = %g and wa = %g: the first of the [[models]] must be that one", s.Samples[0], stated.W0, stated.WA)
	default:
		*fiducial = config.Model{Name: "fiducial", W0: stated.W0, WA: stated.WA}
	}
	return nil
}
