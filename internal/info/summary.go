package info

import "math"

// FormatVersion is the version of summary.json that this program writes, and the newest it reads.
const FormatVersion = 1

// Summary is the content of summary.json, and the JSON output of the commands that compute
// utilities. A nil value, null in JSON, is undefined.
type Summary struct {
	FormatVersion int                   `json:"format_version"`
	Samples       *int                  `json:"samples"`
	Mock          bool                  `json:"mock"`             // the samples come from the built-in mock
	Models        []string              `json:"models,omitempty"` // the fiducial first
	Voxels        *Voxels               `json:"voxels,omitempty"`
	Galaxies      *Galaxies             `json:"galaxies,omitempty"`
	Order         []string              `json:"classifier_order"` // the keys of Classifiers, as the user listed them
	Classifiers   map[string]*Utilities `json:"classifiers"`
	Ranking       *Ranking              `json:"ranking,omitempty"`
	Notes         []string              `json:"notes,omitempty"`
}

// Voxels counts the voxels inside and outside the survey.
type Voxels struct {
	Observed   int `json:"observed"`
	Unobserved int `json:"unobserved"`
}

// Galaxies accounts for the rows of a catalogue: Rows is NotGalaxies plus Total, and Total is the
// sum of the counts after it.
type Galaxies struct {
	Rows        int64    `json:"rows"`
	NotGalaxies int64    `json:"not_galaxies"` // stars and quasars, by the catalogue's class column
	Total       int64    `json:"total"`
	NoPosition  int64    `json:"no_position"`
	OutsideBox  int64    `json:"outside_box"`
	Unobserved  int64    `json:"unobserved"`
	Unlabelled  int64    `json:"unlabelled"`
	Used        int64    `json:"used"`
	Label       string   `json:"label"`  // where the labels come from; empty if there are none
	Labels      []string `json:"labels"` // the columns of each count table
	Alpha       *float64 `json:"alpha"`  // undefined if the types came with the catalogue
}

// Utilities holds one classifier's figures, in shannons (U1′ and U2′ in their inverse).
// The errors of U1 to U2′ come from a jackknife over spatial blocks.
type Utilities struct {
	Prior                  *PMF   `json:"prior"`
	PriorScatter           *PMF   `json:"prior_scatter,omitempty"`
	PriorSource            string `json:"prior_source,omitempty"`
	PrimordialPrior        *PMF   `json:"primordial_prior"`
	PrimordialPriorScatter *PMF   `json:"primordial_prior_scatter,omitempty"`

	Entropy *float64            `json:"entropy"`      // mean over observed voxels
	JS      map[string]*float64 `json:"js,omitempty"` // the same, against each other classifier

	U1           *float64 `json:"u1"`
	U1Error      *float64 `json:"u1_spatial_error"`
	U1Prime      *float64 `json:"u1_prime"`
	U1PrimeError *float64 `json:"u1_prime_spatial_error"`
	U2           *float64 `json:"u2"`
	U2Error      *float64 `json:"u2_spatial_error"`
	U2Prime      *float64 `json:"u2_prime"`
	U2PrimeError *float64 `json:"u2_prime_spatial_error"`
	U3           *float64 `json:"u3"`
	U3Error      *float64 `json:"u3_error"`
	U3ErrorKind  string   `json:"u3_error_kind,omitempty"` // OverBlocks or OverGalaxies

	EffectiveSamples *float64 `json:"effective_samples"`
	KLFloor          *float64 `json:"kl_floor"` // to compare with 1/U1′

	Counts    *CountTable `json:"counts,omitempty"`
	Undecided int64       `json:"undecided,omitempty"` // galaxies in use that have no type, and are not in Counts
}

// NewSummary returns a summary with no classifiers.
func NewSummary() *Summary {
	return &Summary{FormatVersion: FormatVersion, Classifiers: map[string]*Utilities{}}
}

// Add returns the named classifier's figures, adding it at the end if it is new.
func (s *Summary) Add(name string) *Utilities {
	if s.Classifiers[name] == nil {
		s.Order = append(s.Order, name)
		s.Classifiers[name] = &Utilities{JS: map[string]*float64{}}
	}
	return s.Classifiers[name]
}

// Finite returns v, or nil if it is NaN or infinite.
func Finite(v float64) *float64 {
	if math.IsNaN(v) || math.IsInf(v, 0) {
		return nil
	}
	return &v
}

// Utility describes one of the five utilities. More is better for each.
type Utility struct {
	Key    string // in JSON and in the weights
	Symbol string
	Unit   string
	Aim    string
	// Of returns a classifier's value and its error.
	Of func(*Utilities) (value, spread *float64)
}

// AllUtilities lists the utilities in the paper's order.
var AllUtilities = []Utility{
	{"u1", "U1", "Sh", "mapping the cosmic web", func(c *Utilities) (_, _ *float64) { return c.U1, c.U1Error }},
	{"u1_prime", "U1′", "1/Sh", "avoiding artefacts in the map", func(c *Utilities) (_, _ *float64) { return c.U1Prime, c.U1PrimeError }},
	{"u2", "U2", "Sh", "telling dark-energy models apart", func(c *Utilities) (_, _ *float64) { return c.U2, c.U2Error }},
	{"u2_prime", "U2′", "1/Sh", "avoiding false differences between models", func(c *Utilities) (_, _ *float64) { return c.U2Prime, c.U2PrimeError }},
	{"u3", "U3", "Sh", "predicting galaxy properties", func(c *Utilities) (_, _ *float64) { return c.U3, c.U3Error }},
}
