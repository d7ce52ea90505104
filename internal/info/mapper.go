package info

// Setup describes a set of posterior maps on one grid.
type Setup struct {
	Grid        int
	Alpha       float64 // the stake of the decision maps
	Classifiers []Classifier
}

// Classifier describes one classifier's maps.
type Classifier struct {
	Name   string
	Prior  PMF
	Models int // how many posteriors it has, the fiducial one first
	// GivenJS is for one posterior that comes with a finished map of JS among models: the caller
	// fills Maps.JSModels before each plane.
	GivenJS bool
}

// ComparesModels reports whether the classifier has a map of JS among models.
func (c Classifier) ComparesModels() bool { return c.Models > 1 || c.GivenJS }

// Pairs lists the pairs of classifiers (a, b) with a < b, in the order of Maps.JSPairs.
func (s Setup) Pairs() [][2]int {
	var pairs [][2]int
	for a := range s.Classifiers {
		for b := a + 1; b < len(s.Classifiers); b++ {
			pairs = append(pairs, [2]int{a, b})
		}
	}
	return pairs
}

// Maps holds one x-plane, indexed [y·Grid + z], of every derived map.
type Maps struct {
	Entropy  [][]float32 // by classifier
	KL       [][]float32 // by classifier; +Inf where a type of prior zero is possible
	JSModels [][]float32 // by classifier; nil for one with a single model
	Decision [][]uint8   // by classifier
	JSPairs  [][]float32 // by pair of classifiers
}

// Mapper computes Maps. It reuses them from plane to plane, so each thread needs its own.
type Mapper struct {
	Maps

	setup Setup
	pairs [][2]int
	// Scratch for one row of voxels, which stays in cache through all the measures.
	rows     [][]Plane     // [classifier][model]
	negH     [][][]float64 // [classifier][model]
	mix, sum []float64
}

// NewMapper returns a Mapper for the maps of s.
func NewMapper(s Setup) *Mapper {
	g := s.Grid
	m := &Mapper{setup: s, pairs: s.Pairs(), mix: make([]float64, g), sum: make([]float64, g)}
	for _, c := range s.Classifiers {
		var js []float32
		if c.ComparesModels() {
			js = make([]float32, g*g)
		}
		m.JSModels = append(m.JSModels, js)
		m.Entropy = append(m.Entropy, make([]float32, g*g))
		m.KL = append(m.KL, make([]float32, g*g))
		m.Decision = append(m.Decision, make([]uint8, g*g))
		negH := make([][]float64, c.Models)
		for i := range negH {
			negH[i] = make([]float64, g)
		}
		m.negH = append(m.negH, negH)
		m.rows = append(m.rows, make([]Plane, c.Models))
	}
	for range m.pairs {
		m.JSPairs = append(m.JSPairs, make([]float32, g*g))
	}
	return m
}

// Plane fills m.Maps from one plane of the posteriors, indexed [classifier][model], and returns
// the plane's sums for Totals.Add. A voxel is observed where mask is not zero; with a nil mask,
// all are.
func (m *Mapper) Plane(posteriors [][]Plane, mask []uint8) PlaneSums {
	g := m.setup.Grid
	for lo := 0; lo < g*g; lo += g {
		m.row(posteriors, lo, lo+g)
	}
	return m.planeSums(mask)
}

func (m *Mapper) row(posteriors [][]Plane, lo, hi int) {
	for c, spec := range m.setup.Classifiers {
		rows, negH := m.rows[c], m.negH[c]
		for model := range rows {
			for t := range Types {
				rows[model][t] = posteriors[c][model][t][lo:hi]
			}
			negEntropy(negH[model], rows[model])
		}
		for i, v := range negH[0] {
			m.Entropy[c][lo+i] = nonNegative(-v)
		}
		kullbackLeibler(m.KL[c][lo:hi], negH[0], rows[0], spec.Prior)
		Decide(m.Decision[c][lo:hi], rows[0], spec.Prior, m.setup.Alpha)
		if spec.Models > 1 {
			jensenShannon(m.JSModels[c][lo:hi], rows, negH, m.mix, m.sum)
		}
	}
	for i, pair := range m.pairs {
		a, b := pair[0], pair[1]
		jensenShannon(m.JSPairs[i][lo:hi], []Plane{m.rows[a][0], m.rows[b][0]}, [][]float64{m.negH[a][0], m.negH[b][0]}, m.mix, m.sum)
	}
}
