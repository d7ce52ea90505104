package pipeline

import (
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"strings"

	"weft/internal/info"
)

// Describe says what the run will do, as rows of a subject and its text.
func (j *Web) Describe() (rows [][]string) {
	add := func(subject, text string) { rows = append(rows, []string{subject, text}) }
	s, c := &j.Settings, j.models[0].cosmology
	add("box", j.box.String())
	if j.isMock() {
		add("samples", fmt.Sprintf("%d from the built-in mock", j.count(sampleRole)))
	} else {
		add("samples", fmt.Sprintf("%d of kind %s, from %s to %s", len(j.Samples), s.Samples.Kind, j.Samples[0], j.Samples[len(j.Samples)-1]))
	}
	_, source := j.priorSource()
	add("prior", source)
	add("cosmology", fmt.Sprintf("omega_m %g, omega_b %g, h %g, n_s %g", c.OmegaM, c.OmegaB, c.H, c.NS))
	if !s.Samples.Evolved() {
		runs := len(j.tasks) + j.count(sampleRole)*(len(j.models)-1)
		add("simulations", fmt.Sprintf("%d, of %d³ particles on a %d³ mesh in %d steps", runs, j.lattice, *s.Simulation.Mesh, s.Simulation.Steps))
		for _, m := range j.models {
			add("model "+m.name, fmt.Sprintf("w0 %g, wa %g, sigma8 %.4f", m.cosmology.W0, m.cosmology.WA, m.cosmology.Sigma8))
		}
	}
	add("classifiers", strings.Join(j.classifierNames(), ", "))
	mask, galaxies := "none: every voxel counts as observed", "none, so no U3"
	if j.isMock() {
		mask, galaxies = "the mock's wedge", "the mock's own"
	}
	add("mask", cmp.Or(string(s.Mask.File), mask))
	add("galaxies", cmp.Or(string(s.Galaxies.File), galaxies))
	return rows
}

// Summary reads the summary that the finished run has written.
func (j *Web) Summary() (*info.Summary, error) {
	text, err := os.ReadFile(j.path(summaryFile))
	if err != nil {
		return nil, err
	}
	summary := info.NewSummary()
	return summary, json.Unmarshal(text, summary)
}
