package survey

import (
	"math"

	"weft/internal/evidence"
)

// FormatVersion is that of a Summary and of the files written beside it.
const FormatVersion = 1

// Summary is the result of a survey command, as its summary.json holds it.
type Summary struct {
	FormatVersion int     `json:"format_version"`
	Command       string  `json:"command"` // forecast, bayes, scan or optimize
	Method        string  `json:"method"`  // of ln B
	AreaMethod    string  `json:"area_method"`
	Density       string  `json:"density"`   // exact or fixed
	Threshold     float64 `json:"threshold"` // the ln B that bounds the area
	Prior         Prior   `json:"prior"`

	// The survey of the settings, or for optimize the best one. A scan has none.
	Plan    *Plan    `json:"survey,omitempty"`
	Bins    []Bin    `json:"bins,omitempty"`
	Figures *Figures `json:"figures,omitempty"`

	// Earlier is what the earlier data give alone, if they measure both w0 and wa.
	Earlier *Figures `json:"earlier,omitempty"`

	Map     *Map     `json:"map,omitempty"`
	Scan    *Scan    `json:"scan,omitempty"`
	Optimum *Optimum `json:"optimum,omitempty"`

	Settings string `json:"settings"` // in TOML
}

// Figures are a survey's figures of merit, if ΛCDM is true.
type Figures struct {
	SigmaW0    float64       `json:"sigma_w0"`
	SigmaWA    float64       `json:"sigma_wa"`
	Covariance [2][2]float64 `json:"covariance"` // of (w0, wa)
	DETF       float64       `json:"detf"`       // 1/√det of it

	LnB         float64 `json:"ln_b"`
	LnBError    float64 `json:"ln_b_error"`    // 0 for Savage–Dickey, which states none
	LnBGaussian float64 `json:"ln_b_gaussian"` // by Savage–Dickey, whatever the method
	Verdict     string  `json:"verdict"`

	// The part of the prior in which ΛCDM would not be ruled out. They are nil
	// if a Gaussian as wide as the prior makes them meaningless.
	AreaFraction *float64 `json:"area_fraction"`
	InverseArea  *float64 `json:"inverse_area"`
}

// Bin is one redshift bin of a forecast.
type Bin struct {
	MegaBin     string  `json:"mega_bin"`
	ZMin        float64 `json:"z_min"`
	ZMax        float64 `json:"z_max"`
	Volume      float64 `json:"volume"`  // (Gpc/h)³
	Density     float64 `json:"density"` // h³/Mpc³
	Bias        float64 `json:"bias"`    // the mean over the galaxies
	NP          float64 `json:"np"`      // n P at k = 0.2 h/Mpc, across the line of sight
	SigmaD      float64 `json:"sigma_d"` // of D_M/r_d, in per cent
	SigmaH      float64 `json:"sigma_h"` // of H r_d, in per cent
	Correlation float64 `json:"correlation"`
}

// Map is ln B over a grid of true models, indexed [w0][wa].
type Map struct {
	Method string      `json:"method"` // Savage–Dickey, except from bayes
	W0     []float64   `json:"w0"`
	WA     []float64   `json:"wa"`
	LnB    [][]float64 `json:"ln_b"`
	Error  [][]float64 `json:"error"`
}

// Scan is the figures over a grid of surveys. The last axis runs fastest in Rows.
type Scan struct {
	Axes []Axis    `json:"axes"`
	Rows []ScanRow `json:"rows"`
}

// Axis is a scanned variable.
type Axis struct {
	Name   string    `json:"name"`
	Unit   string    `json:"unit"`
	Values []float64 `json:"values"`
}

// ScanRow is one survey of a scan. It has figures, or the reason why not.
type ScanRow struct {
	Values  []float64 `json:"values"` // one for each axis
	Plan    *Plan     `json:"survey,omitempty"`
	Figures *Figures  `json:"figures,omitempty"`
	Problem string    `json:"problem,omitempty"`
}

// Optimum is the record of a search.
type Optimum struct {
	Figure    string     `json:"figure"` // detf, ln-b or area
	Vary      string     `json:"vary"`   // all, low or high
	Steps     int        `json:"steps"`
	Finalists []Finalist `json:"finalists"` // the best first
	Ranges    []Range    `json:"ranges"`

	// Chains holds, for each chain, up to 500 evenly spaced steps.
	Chains [][]Step `json:"chains"`
}

// Finalist is the best survey of one chain.
type Finalist struct {
	Plan    Plan    `json:"survey"`
	Fast    float64 `json:"fast"`  // the figure in the form that the search used
	Score   float64 `json:"score"` // the figure by quadrature
	Figures Figures `json:"figures"`
}

// Range is how far one variable can move from the best survey, alone, before
// the figure falls by 10%.
type Range struct {
	Name string  `json:"name"`
	Unit string  `json:"unit"`
	Best float64 `json:"best"`
	Lo   float64 `json:"min"`
	Hi   float64 `json:"max"`
}

// Step is the state of a chain.
type Step struct {
	Step   int     `json:"step"`
	Figure float64 `json:"figure"`
	Plan   Plan    `json:"survey"`
}

// Prior is the uniform prior on dark energy.
type Prior struct {
	W0          [2]float64 `json:"w0"`
	WA          [2]float64 `json:"wa"`
	NegativeSum bool       `json:"negative_sum"` // only w0 + wa < 0
}

func (p Prior) parameters() []evidence.Parameter {
	return []evidence.Parameter{{Name: "w0", Lo: p.W0[0], Hi: p.W0[1]}, {Name: "wa", Lo: p.WA[0], Hi: p.WA[1]}}
}

// Area is the prior's area in the w0–wa plane.
func (p Prior) Area() float64 {
	both := p.parameters()
	return evidence.Area(both[0], both[1], p.NegativeSum)
}

// JeffreysSteps are the values of |ln B| at which evidence becomes weak, moderate and strong.
var JeffreysSteps = [3]float64{1, 2.5, 5}

// Verdict puts ln B in words, on Jeffreys' scale.
func Verdict(lnB float64) string {
	side := " evidence for ΛCDM"
	if lnB < 0 {
		side = " evidence for evolving dark energy"
	}
	verdict := "inconclusive"
	for i, word := range [3]string{"weak", "moderate", "strong"} {
		if math.Abs(lnB) >= JeffreysSteps[i] {
			verdict = word + side
		}
	}
	return verdict
}
