package config

import (
	"weft/internal/cosmo"
	"weft/internal/info"
)

// Run holds the settings of a cosmic-web run.
type Run struct {
	Output     Path     `toml:"output" default:"out" resume:"free" help:"The run's folder. Every path is relative to this file."`
	Seed       int64    `toml:"seed" default:"1" min:"0" help:"Seed of the mock and of the prior realisations."`
	Checkpoint Duration `toml:"checkpoint" default:"15m" resume:"free" help:"The longest time for which a team keeps finished samples unsaved."`

	Weights info.Weights `toml:"weights" resume:"free" example:"{u1 = 2, u3 = 1}" help:"How much u1, u1_prime, u2, u2_prime and u3 count in the ranking of the classifiers; also written as a [weights] table. One left out counts for nothing. By default u1, u2 and u3 count equally, unless one is mostly noise."`

	Box         Box          `toml:"box" help:"The periodic volume and the grid of the maps. Geometry that the sample files state wins."`
	Simulation  Simulation   `toml:"simulation" help:"The COLA simulation that evolves each linear sample to the present."`
	Cosmology   Cosmology    `toml:"cosmology" help:"The flat cosmology that all models share. Values that the sample files state win."`
	Samples     Samples      `toml:"samples" help:"The posterior samples: set either mock or files."`
	Mock        Mock         `toml:"mock" help:"The made-up survey behind mock samples."`
	Prior       Prior        `toml:"prior" help:"The volume fractions of the web types without data. Files or values take the place of Weft's own realisations."`
	Models      []Model      `toml:"models" help:"Dark-energy models, w(a) = w0 + wa (1 - a). The first is the fiducial, under which the samples were inferred. The default is w0 = -1 alone."`
	Classifiers []Classifier `toml:"classifiers" help:"Classifiers, all applied in one pass over the samples. The default is tweb, diva and origami, or tweb alone for densities."`
	Mask        Mask         `toml:"mask" help:"The survey response; a voxel is observed where it is positive. Without a file a mock has a wedge, and other samples are observed everywhere."`
	Galaxies    Galaxies     `toml:"galaxies" help:"Galaxies for U3. Without a file a mock draws its own."`
}

// Box is the [box] table.
type Box struct {
	Size   *float64    `toml:"size" min:"1" max:"100000" example:"750.0" help:"Side in Mpc/h. Needed unless the files state it."`
	Grid   *int        `toml:"grid" min:"8" max:"1024" example:"256" help:"Voxels along a side. Needed for mocks and snapshots; a field has its own."`
	Corner *[3]float64 `toml:"corner" example:"[-700.0, -375.0, -50.0]" help:"Position of grid node (0, 0, 0) in Mpc/h, with the observer at the origin. Needed for galaxies and sky masks unless the files state it."`
}

// Simulation is the [simulation] table.
type Simulation struct {
	Particles *int `toml:"particles" min:"8" max:"2048" example:"512" help:"Particles along a side. The default is twice the grid."`
	Mesh      *int `toml:"mesh" min:"8" max:"4096" example:"1024" help:"Cells of the force mesh along a side. The default is twice the particles."`
	Steps     int  `toml:"steps" default:"30" min:"1" max:"1000" help:"Time steps from z = 69, uniform in the scale factor."`
}

// Cosmology is the [cosmology] table.
type Cosmology struct {
	OmegaM float64 `toml:"omega_m" default:"0.272" above:"0" max:"1" help:"Density of all matter today."`
	OmegaB float64 `toml:"omega_b" default:"0.045" above:"0" max:"1" help:"Density of baryons today."`
	H      float64 `toml:"h" default:"0.702" above:"0" max:"2" help:"H0 in units of 100 km/s/Mpc."`
	Sigma8 float64 `toml:"sigma8" default:"0.807" above:"0" help:"Linear amplitude of the fiducial model today. A spectrum table has its own."`
	NS     float64 `toml:"n_s" default:"0.961" help:"Primordial spectral index."`
}

// Under returns the cosmology with a model's equation of state.
func (c Cosmology) Under(m Model) cosmo.Cosmology {
	return cosmo.Cosmology{OmegaM: c.OmegaM, OmegaB: c.OmegaB, H: c.H, Sigma8: c.Sigma8, NS: c.NS, W0: m.W0, WA: m.WA}
}

// The kinds of sample file.
const (
	Linear     = "linear"
	WhiteNoise = "white-noise"
	Density    = "density"
	Snapshot   = "snapshot"
)

// Samples is the [samples] table.
type Samples struct {
	Mock              *int     `toml:"mock" min:"1" max:"65535" resume:"free" example:"100" help:"Number of samples to draw from the built-in mock. Raise it to extend a finished run."`
	Files             Path     `toml:"files" resume:"free" example:"\"chain/mcmc_*.h5\"" help:"Pattern or folder of the sample files, taken in natural order. Add :/path to pick an HDF5 dataset."`
	Kind              string   `toml:"kind" oneof:"linear|white-noise|density|snapshot" example:"\"linear\"" help:"What the files hold: a linear density contrast, its white noise, an evolved density, or particles."`
	BurnIn            int      `toml:"burn_in" default:"0" min:"0" resume:"free" help:"Files to skip at the start."`
	Thin              int      `toml:"thin" default:"1" min:"1" resume:"free" help:"Take one file in this many."`
	Sign              *int     `toml:"sign" min:"-1" max:"1" example:"1" help:"-1 if a linear or white-noise field is stored with its sign flipped. A BORG sample needs it unless it holds its evolved density, which shows the sign. For other files the default is 1."`
	ScaleFactor       *float64 `toml:"scale_factor" above:"0" max:"1" example:"1.0" help:"The scale factor of a linear field. The default is the file's own, or 1."`
	Unit              string   `toml:"unit" oneof:"kpc/h|Mpc/h" example:"\"kpc/h\"" help:"The length unit of snapshots that do not state theirs."`
	InitialConditions Path     `toml:"initial_conditions" example:"\"ics.hdf5\"" help:"An initial-conditions snapshot that says where each particle ID began."`
}

// Evolved reports whether another program has evolved the samples, so that
// Weft can neither run them under other models nor simulate their prior.
func (s Samples) Evolved() bool { return s.Kind == Density || s.Kind == Snapshot }

// Mock is the [mock] table.
type Mock struct {
	Density float64 `toml:"density" default:"0.02" above:"0" max:"1" help:"Galaxies per cubic Mpc/h where the response is 1. It sets the noise."`
}

// Prior is the [prior] table.
type Prior struct {
	Samples int                   `toml:"samples" default:"8" min:"1" max:"65535" resume:"free" help:"Unconstrained realisations that Weft simulates. Not for densities or snapshots."`
	Files   Path                  `toml:"files" resume:"free" example:"\"prior/*.h5\"" help:"Pattern of unconstrained realisations of the same kind and set-up as the samples."`
	Values  map[string][4]float64 `toml:"values" above:"0" max:"1" resume:"free" example:"{tweb = [0.14, 0.60, 0.25, 0.01]}" help:"Each classifier's fractions of void, sheet, filament and cluster."`
}

// Model is one [[models]] table.
type Model struct {
	Name     string   `toml:"name" example:"\"lcdm\"" help:"Its name in the results. The default is lcdm, or is made from w0 and wa."`
	W0       float64  `toml:"w0" default:"-1" help:"Equation of state today."`
	WA       float64  `toml:"wa" default:"0" help:"Its slope."`
	Sigma8   *float64 `toml:"sigma8" above:"0" example:"0.807" help:"Its own amplitude today. By default the models share their amplitude at early times."`
	Spectrum Path     `toml:"spectrum" example:"\"matterpower.dat\"" help:"Its linear spectrum today, as a CLASS or CAMB table. The default is the fiducial's shape, which is Eisenstein and Hu's unless it has a table."`
}

// Classifier is one [[classifiers]] table.
type Classifier struct {
	Name      string  `toml:"name" example:"\"tweb\"" help:"Its name in the results. The default is the method."`
	Method    string  `toml:"method" oneof:"tweb|diva|origami|vweb" example:"\"tweb\"" help:"The algorithm. The default is the name."`
	Threshold float64 `toml:"threshold" default:"0" help:"Eigenvalues above this count as collapsing."`
	Smoothing float64 `toml:"smoothing" default:"0" min:"0" help:"Radius of Gaussian smoothing in Mpc/h."`
}

// Mask is the [mask] table.
type Mask struct {
	File     Path        `toml:"file" resume:"free" example:"\"restart.h5_0\"" help:"A cube on the grid, a BORG restart set or a HEALPix map."`
	Distance *[2]float64 `toml:"distance" min:"0" resume:"free" example:"[0.0, 600.0]" help:"Nearest and farthest observed distance in Mpc/h, for a HEALPix map."`
}

// Galaxies is the [galaxies] table.
type Galaxies struct {
	File  Path    `toml:"file" resume:"free" example:"\"galaxies.csv\"" help:"A catalogue with ra, dec and redshift: FITS, CSV or text."`
	Label string  `toml:"label" resume:"free" example:"\"morphology\"" help:"The column that the types should predict. The default is the colour, red or blue."`
	Alpha float64 `toml:"alpha" default:"1" min:"1" resume:"free" help:"Aversion to risk in the decision maps. At 1 every voxel is decided."`
}
