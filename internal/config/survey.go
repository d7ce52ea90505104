package config

// Survey holds the settings of the "weft survey" commands. Its defaults are the preset wfmos.
type Survey struct {
	Preset     string   `toml:"preset" default:"wfmos" oneof:"wfmos|sumire" help:"The preset that supplies every setting left out of this file."`
	Output     Path     `toml:"output" default:"out" resume:"free" help:"Each command writes to a folder of its own inside this one. Paths are relative to this file."`
	Seed       uint64   `toml:"seed" default:"1" help:"Seeds nested sampling and the optimiser."`
	Checkpoint Duration `toml:"checkpoint" default:"1m" resume:"free" help:"The longest that finished work of bayes or scan stays unsaved."`
	Time       float64  `toml:"time" default:"1500" above:"0" max:"1e7" help:"Total observing time, in hours."`

	Instrument Instrument  `toml:"instrument" help:"The telescope and its spectrograph."`
	Low        MegaBin     `toml:"low" help:"The low-redshift mega-bin: [OII] emitters between z = 0.1 and 1.6, or your own table."`
	High       MegaBin     `toml:"high" help:"The high-redshift mega-bin: Lyman-break galaxies between z = 2 and 4.9, or your own table."`
	Earlier    Earlier     `toml:"earlier" help:"What is known before the survey. A forecast centres all of it on the assumed truth."`
	Bayes      Bayes       `toml:"bayes" help:"The Bayes factor of ΛCDM against w(a) = w0 + wa (1 − a)."`
	Scan       []ScanAxis  `toml:"scan" help:"One axis of the grid that \"weft survey scan\" covers. Give values, or from, to and steps."`
	Optimize   Optimize    `toml:"optimize" help:"The search of \"weft survey optimize\"."`
	Cosmology  Fiducial    `toml:"cosmology" help:"The fiducial values, which stay fixed as the true w0 and wa move, and their uniform priors."`
	Planck     Planck      `toml:"planck" help:"The Planck 2018 distance priors (Chen, Huang & Wang 2019) on R, l_A and Ωb h²."`
	Emitters   Emitters    `toml:"emitters" help:"The low bin's galaxies: a Schechter function of [OII] luminosity (Comparat et al. 2016)."`
	LymanBreak LymanBreaks `toml:"lyman_break" help:"The high bin's galaxies: a Schechter function of UV magnitude (Wilson & White 2019)."`
}

// Instrument describes a fibre spectrograph.
type Instrument struct {
	Mirror         float64 `toml:"mirror" default:"8.0" above:"0" max:"100" help:"Diameter of the mirror, in metres."`
	Fibres         int     `toml:"fibres" default:"3000" min:"1" help:"Number of fibres."`
	FibreDiameter  float64 `toml:"fibre_diameter" default:"1.0" above:"0" max:"100" help:"In arcseconds."`
	Field          float64 `toml:"field" default:"1.5" above:"0" max:"30" help:"Diameter of the field of view, in degrees."`
	Throughput     float64 `toml:"throughput" default:"1.0" above:"0" max:"100" help:"Relative to that behind the galaxy models' limits."`
	SignalToNoise  float64 `toml:"signal_to_noise" default:"8.5" above:"0" help:"What a line needs to give a redshift."`
	Overhead       float64 `toml:"overhead" default:"10" min:"0" help:"Minutes lost at each pointing."`
	MinExposure    float64 `toml:"min_exposure" default:"15" above:"0" help:"In minutes."`
	MaxExposure    float64 `toml:"max_exposure" default:"600" above:"0" help:"In minutes."`
	MaxArea        float64 `toml:"max_area" default:"41253" above:"0" max:"41253" help:"The sky that the telescope can reach, in square degrees."`
	MaxRepeats     int     `toml:"max_repeats" default:"10" min:"1" max:"1000" help:"The most pointings at one field."`
	RedshiftError  float64 `toml:"redshift_error" default:"0.0" min:"0" max:"0.2" help:"σ(z)/(1+z)."`
	Reconstruction bool    `toml:"reconstruction" default:"false" help:"Whether reconstruction sharpens the survey's acoustic peak."`
}

// MegaBin is a range of redshift observed with one strategy.
type MegaBin struct {
	Share    float64  `toml:"share" min:"0" max:"1" help:"Share of the time; 0 leaves the bin out."`
	Area     *float64 `toml:"area" above:"0" example:"2000.0" help:"In square degrees. Give this or exposure: the time decides the other."`
	Exposure *float64 `toml:"exposure" above:"0" example:"15.0" help:"Minutes at each pointing. With neither this nor area, it is the shortest allowed."`
	ZMin     float64  `toml:"z_min" min:"0" max:"10" help:"Lowest redshift."`
	ZMax     float64  `toml:"z_max" min:"0" max:"10" help:"Highest redshift."`
	Repeats  int      `toml:"repeats" default:"1" min:"1" help:"Pointings at each field, each on other galaxies."`
	BinWidth float64  `toml:"bin_width" default:"0.15" min:"0.02" max:"1" help:"The mega-bin is cut into equal bins of about this width in redshift."`
	Table    Path     `toml:"table" example:"\"dndz.csv\"" help:"Your own galaxies: a column z, dN/dz per square degree for each tracer, and optionally a column exposure in minutes."`
	Tracers  []Tracer `toml:"tracers" help:"A tracer in the table. With none, there is one, in the columns dndz and bias."`
}

// Tracer names the columns of one kind of galaxy.
type Tracer struct {
	Column     string   `toml:"column" example:"\"ELG\"" help:"The column of dN/dz."`
	BiasColumn string   `toml:"bias_column" example:"\"bias_ELG\"" help:"The column of the bias. Give this or bias."`
	Bias       *float64 `toml:"bias" above:"0" max:"100" example:"0.84" help:"The bias today; at redshift z it is this over the growth factor."`
}

// Earlier lists the data that precede a survey.
type Earlier struct {
	Planck  bool            `toml:"planck" default:"true" help:"Whether to use the Planck distance priors."`
	Surveys []string        `toml:"surveys" default:"[\"sdss\"]" oneof:"sdss|boss|wigglez" help:"Built-in BAO surveys: sdss, boss, wigglez."`
	Custom  []EarlierSurvey `toml:"custom" help:"Another survey, forecast in the same way."`
	BAO     []BAOFiles      `toml:"bao" help:"Measured BAO distances, of which a forecast takes the fractional errors."`
}

// EarlierSurvey is a survey of constant density.
type EarlierSurvey struct {
	Area           float64 `toml:"area" default:"10000" above:"0" max:"41253" help:"In square degrees."`
	ZMin           float64 `toml:"z_min" default:"0.2" min:"0" max:"10" help:"Lowest redshift."`
	ZMax           float64 `toml:"z_max" default:"0.7" min:"0" max:"10" help:"Highest redshift."`
	Density        float64 `toml:"density" default:"3e-4" above:"0" max:"100" help:"In h³/Mpc³."`
	Bias           float64 `toml:"bias" default:"1.7" above:"0" max:"100" help:"The bias today; at redshift z it is this over the growth factor."`
	Reconstruction bool    `toml:"reconstruction" default:"false" help:"Whether reconstruction sharpens its acoustic peak."`
}

// BAOFiles names a set of measured distances.
type BAOFiles struct {
	Mean       Path     `toml:"mean" example:"\"mean.txt\"" help:"Rows of redshift, value and quantity."`
	Covariance Path     `toml:"covariance" example:"\"cov.txt\"" help:"Their covariance matrix."`
	FiducialRD *float64 `toml:"fiducial_rd" min:"50" max:"300" example:"147.78" help:"In Mpc; for files that give distances in Mpc, scaled to this sound horizon."`
}

// Bayes sets the dark-energy prior and how ln B is computed.
type Bayes struct {
	W0         [2]float64 `toml:"w0" default:"[-2.0, -0.33]" min:"-5" max:"2" help:"Range of the uniform prior on w0."`
	WA         [2]float64 `toml:"wa" default:"[-1.33, 1.33]" min:"-5" max:"5" help:"Range of the uniform prior on wa."`
	Method     string     `toml:"method" default:"quadrature" oneof:"quadrature|nested|savage-dickey" help:"How to compute ln B: quadrature, nested or savage-dickey."`
	AreaMethod string     `toml:"area_method" oneof:"quadrature|nested|savage-dickey" example:"\"savage-dickey\"" help:"Another method for the area figure of forecast and scan, which needs ln B at many points."`
	Density    string     `toml:"density" default:"exact" oneof:"exact|fixed" help:"Whether the galaxy density is recomputed at each (w0, wa), or fixed at that of ΛCDM."`
	Grid       int        `toml:"grid" default:"20" min:"4" max:"100" help:"Points along each side of the w0-wa grid."`
	Threshold  float64    `toml:"threshold" default:"-2.5" min:"-20" max:"0" help:"The area figure measures where ln B is above this."`
	Tolerance  float64    `toml:"tolerance" default:"0.005" min:"1e-5" max:"0.1" help:"The error that quadrature aims at in each ln Z. It grows in proportion where ln B is below about -20."`
	Live       int        `toml:"live" default:"2000" min:"100" max:"1000000" help:"Live points of nested sampling."`
}

// ScanAxis is one variable of a scan.
type ScanAxis struct {
	Variable string    `toml:"variable" example:"\"low.z_max\"" help:"time; share, area, exposure, z_min, z_max or repeats after \"low.\" or \"high.\"; mirror, fibres, fibre_diameter, field, throughput or overhead after \"instrument.\"."`
	Values   []float64 `toml:"values" example:"[0.8, 1.2, 1.6]" help:"The values to try."`
	From     *float64  `toml:"from" example:"0.4" help:"The first of evenly spaced values."`
	To       *float64  `toml:"to" example:"1.6" help:"The last of them."`
	Steps    *int      `toml:"steps" min:"2" max:"100000" example:"13" help:"How many there are."`
}

// Optimize sets the search for the best survey.
type Optimize struct {
	Figure string `toml:"figure" default:"ln-b" oneof:"detf|ln-b|area" help:"The figure to maximise: detf, ln-b (ln B at ΛCDM) or area (the inverse area)."`
	Vary   string `toml:"vary" default:"all" oneof:"all|low|high" help:"all for the ten variables; low or high for one mega-bin's, with all the time."`
	Steps  int    `toml:"steps" default:"10000" min:"100" max:"1000000" help:"Steps in all."`
	Chains int    `toml:"chains" default:"4" min:"1" max:"64" help:"Independent chains that share the steps. Each yields a finalist."`
}

// Fiducial is the assumed cosmology, apart from dark energy.
type Fiducial struct {
	OmegaM        float64    `toml:"omega_m" default:"0.3153" min:"0.05" max:"0.95" help:"Ωm."`
	OmegaMH2      float64    `toml:"omega_m_h2" default:"0.1430" min:"0.05" max:"0.4" help:"Ωm h²."`
	OmegaBH2      float64    `toml:"omega_b_h2" default:"0.02236" min:"0.015" max:"0.03" help:"Ωb h²."`
	Sigma8        float64    `toml:"sigma8" default:"0.811" min:"0.1" max:"2" help:"σ8 today."`
	Curvature     bool       `toml:"curvature" default:"false" help:"Whether Ωk is a parameter of both models. Its fiducial value is 0."`
	OmegaMRange   [2]float64 `toml:"omega_m_range" default:"[0.1, 0.6]" min:"0.05" max:"0.95" help:"Prior on Ωm."`
	OmegaMH2Range [2]float64 `toml:"omega_m_h2_range" default:"[0.1, 0.2]" min:"0.05" max:"0.4" help:"Prior on Ωm h²."`
	OmegaBH2Range [2]float64 `toml:"omega_b_h2_range" default:"[0.02, 0.025]" min:"0.015" max:"0.03" help:"Prior on Ωb h²."`
	OmegaKRange   [2]float64 `toml:"omega_k_range" default:"[-0.1, 0.1]" min:"-0.3" max:"0.3" help:"Prior on Ωk."`
}

// Planck is a Gaussian in the CMB's shift parameter, acoustic scale and baryon density.
type Planck struct {
	Mean        [3]float64 `toml:"mean" default:"[1.7502, 301.471, 0.02236]" above:"0" help:"R, l_A and Ωb h²."`
	Sigma       [3]float64 `toml:"sigma" default:"[0.0046, 0.090, 0.00015]" above:"0" help:"Their errors."`
	Correlation [3]float64 `toml:"correlation" default:"[0.46, -0.66, -0.33]" min:"-1" max:"1" help:"Of R with l_A, R with Ωb h², and l_A with Ωb h²."`
}

// Emitters is the model of [OII] emitters.
type Emitters struct {
	LogLStar      float64    `toml:"log_l_star" default:"41.1" min:"35" max:"50" help:"log10 of L* at z = 0, in erg/s."`
	LStarPower    float64    `toml:"l_star_power" default:"2.33" min:"-10" max:"10" help:"L* grows as this power of 1+z."`
	LogPhiStar    float64    `toml:"log_phi_star" default:"-2.4" min:"-10" max:"2" help:"log10 of φ* at z = 0, in Mpc⁻³."`
	PhiStarPower  float64    `toml:"phi_star_power" default:"-0.73" min:"-10" max:"10" help:"φ* grows as this power of 1+z."`
	Alpha         float64    `toml:"alpha" default:"-1.46" min:"-1.99" max:"2" help:"The faint-end slope."`
	Bias          float64    `toml:"bias" default:"0.84" above:"0" max:"100" help:"The bias today; at redshift z it is this over the growth factor."`
	Z             []float64  `toml:"z" default:"[0.15, 0.25, 0.35, 1.45, 1.55]" min:"0" help:"Redshifts of the flux limits."`
	FluxLimit     []float64  `toml:"flux_limit" default:"[10.0, 7.2, 5.5, 5.5, 8.9]" above:"0" help:"In 1e-17 erg/s/cm², at S/N 8.5 in 15 minutes on 8.2 m with fibres of 1.2 arcseconds."`
	RedshiftRange [2]float64 `toml:"z_range" default:"[0.1, 1.6]" min:"0" max:"10" help:"Where the line can be seen."`
}

// LymanBreaks is the model of Lyman-break galaxies.
type LymanBreaks struct {
	Z             []float64  `toml:"z" default:"[2.0, 3.0, 3.8, 4.9]" min:"0" help:"Redshifts of the next three lists."`
	MStar         []float64  `toml:"m_star" default:"[-20.60, -20.86, -20.63, -20.96]" min:"-30" max:"-10" help:"M*."`
	PhiStar       []float64  `toml:"phi_star" default:"[9.70e-3, 5.04e-3, 9.25e-3, 3.22e-3]" above:"0" help:"φ*, in h³/Mpc³."`
	Alpha         []float64  `toml:"alpha" default:"[-1.60, -1.78, -1.57, -1.60]" min:"-1.99" max:"2" help:"The faint-end slope."`
	Limit         float64    `toml:"limit" default:"23.5" min:"15" max:"35" help:"The magnitude reached in an hour on 8 m with fibres of 1 arcsecond."`
	BiasA         [2]float64 `toml:"bias_a" default:"[0.11, -0.98]" help:"The bias is A (1+z) + B (1+z)². These are A at magnitude 25, and its slope with magnitude."`
	BiasB         [2]float64 `toml:"bias_b" default:"[0.17, 0.12]" help:"The same for B."`
	RedshiftRange [2]float64 `toml:"z_range" default:"[2.0, 4.9]" min:"0" max:"10" help:"Where the break can be seen."`
}
