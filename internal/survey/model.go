// Package survey forecasts and optimises baryon-acoustic-oscillation surveys by
// their power to tell ΛCDM from evolving dark energy, after Watkinson, Liddle,
// Mukherjee & Parkinson (2012), and weighs the same two models on measured data.
//
// A Model holds the settings. A Design is one survey; Model.Observe turns it into
// an Outlook, its bins of galaxies. Under a true (w0, wa) the bins give distance
// errors, and so a Fisher matrix and a likelihood, from which come the figures of merit.
package survey

import (
	"cmp"
	"math"
	"sync"

	"weft/internal/config"
	"weft/internal/cosmo"
	"weft/internal/evidence"
	"weft/internal/slab"
)

// Model is a survey's settings, with its input files read. It is safe for concurrent use.
type Model struct {
	settings  *config.Survey
	space     space
	prior     Prior
	acoustics *acoustics
	megaBins  [2]megaBin

	measured       Data // Planck and BAO files
	earlierPatches []patch

	step float64 // of the truths' tables, in ln(1+z)
	lcdm *truth
	grid []func() *truth // made when first needed; wa runs fastest
}

type megaBin struct {
	settings *config.MegaBin
	galaxies population
}

// earlierSurveys are round figures for the SDSS red galaxies, BOSS and WiggleZ.
var earlierSurveys = map[string]config.EarlierSurvey{
	"sdss":    {Area: 3816, ZMin: 0.16, ZMax: 0.47, Density: 1e-4, Bias: 1.7},
	"boss":    {Area: 10000, ZMin: 0.2, ZMax: 0.7, Density: 3e-4, Bias: 1.7},
	"wigglez": {Area: 800, ZMin: 0.2, ZMax: 1, Density: 2e-4, Bias: 0.84},
}

// New reads the files that the settings name.
func New(s *config.Survey) (*Model, error) {
	m := &Model{
		settings:  s,
		space:     physicalSpace(&s.Cosmology),
		prior:     Prior{W0: s.Bayes.W0, WA: s.Bayes.WA},
		acoustics: sharedAcoustics(),
		megaBins:  [2]megaBin{{&s.Low, emitters{&s.Emitters}}, {&s.High, lymanBreaks{&s.LymanBreak}}},
	}
	if !s.Earlier.Planck {
		m.space = m.space.late(cosmo.HubbleDistance / m.space.predictor(nil).predict(nil, &m.space.fiducial))
	}
	if err := m.readFiles(); err != nil {
		return nil, err
	}
	var earlier []config.EarlierSurvey
	for _, name := range s.Earlier.Surveys {
		earlier = append(earlier, earlierSurveys[name])
	}
	earlier = append(earlier, s.Earlier.Custom...)
	top := max(1, m.megaBins[0].galaxies.redshifts()[1], m.megaBins[1].galaxies.redshifts()[1])
	for _, e := range earlier {
		top = max(top, e.ZMax)
	}
	m.step = math.Log1p(top) / truthCells
	for _, e := range earlier {
		p := m.newPatch(e.Area, e.ZMin, e.ZMax, config.Defaults[config.MegaBin]().BinWidth)
		p.reconstruction, p.density = e.Reconstruction, func(*truth) float64 { return e.Density }
		p.fillWith(e.Bias)
		m.earlierPatches = append(m.earlierPatches, p)
	}
	m.lcdm = m.newTruth(-1, 0)
	w0s, was := m.axes()
	for _, w0 := range w0s {
		for _, wa := range was {
			m.grid = append(m.grid, sync.OnceValue(func() *truth { return m.newTruth(w0, wa) }))
		}
	}
	return m, nil
}

func (m *Model) readFiles() (err error) {
	for i := range m.megaBins {
		if b := &m.megaBins[i]; b.settings.Table != "" {
			if b.galaxies, err = readCounts(b.settings); err != nil {
				return err
			}
		}
	}
	if m.settings.Earlier.Planck {
		if m.measured, err = PlanckData(m.settings.Planck); err != nil {
			return err
		}
	}
	for _, files := range m.settings.Earlier.BAO {
		data, err := ReadBAO(files)
		if err != nil {
			return err
		}
		m.measured = append(m.measured, data...)
	}
	return nil
}

// Summary starts the result of a command.
func (m *Model) Summary(command string) *Summary {
	b := &m.settings.Bayes
	return &Summary{
		FormatVersion: FormatVersion, Command: command,
		Method: b.Method, AreaMethod: m.Methods().Area, Density: b.Density, Threshold: b.Threshold,
		Prior: m.prior, Settings: config.Format(m.settings),
	}
}

// method returns the named method, with the random numbers of one stream.
func (m *Model) method(name string, stream uint64, threads int) Method {
	s := m.settings
	return Method{name, s.Bayes.Tolerance, evidence.Sampler{Live: s.Bayes.Live, Seed: [2]uint64{s.Seed, stream}, Threads: threads}, true}
}

// forEach calls do for each i below n, in parallel, and returns the error of the lowest i.
func forEach(threads, n int, do func(i int) error) error {
	errs := make([]error, n)
	worker := slab.Worker{Threads: threads}
	worker.Parallel(n, func(_, i int) { errs[i] = do(i) })
	return cmp.Or(errs...)
}
