package survey

import (
	"math"

	"weft/internal/evidence"
)

// patch is an area of sky observed in adjoining bins of redshift.
type patch struct {
	name   string
	area   float64 // deg²
	slices []slice

	// deepest is the centre of the last bin, taken at its nominal width so that
	// it does not jump when the number of bins changes.
	deepest place

	// A tracer's density in h³/Mpc³ is its weight times density; with perArea,
	// that product is its number in a square degree of the bin.
	density func(*truth) float64
	perArea bool

	held           bool // the density is that under ΛCDM, whatever the truth
	reconstruction bool
	redshiftError  float64 // σ(z)/(1+z)
}

type slice struct {
	lo, mid, hi place
	tracers     []tracer
}

type tracer struct {
	weight, bias float64
	passive      bool // the bias is today's, and grows into the past as 1/D
}

func (m *Model) newPatch(area, zMin, zMax, binWidth float64) patch {
	n := max(1, math.Round((zMax-zMin)/binWidth))
	p := patch{area: area, slices: make([]slice, int(n)), deepest: m.place(zMax - min(binWidth, zMax-zMin)/2)}
	at := func(i float64) place { return m.place(zMin + (zMax-zMin)*i/n) }
	for i := range p.slices {
		p.slices[i] = slice{lo: at(float64(i)), mid: at(float64(i) + 0.5), hi: at(float64(i) + 1)}
	}
	return p
}

// fillWith gives every bin one tracer, of the given bias today.
func (p *patch) fillWith(bias float64) {
	one := []tracer{{weight: 1, bias: bias, passive: true}}
	for i := range p.slices {
		p.slices[i].tracers = one
	}
}

// measurement is one bin under one truth.
type measurement struct {
	patch *patch
	slice *slice
	epoch
	clustering
	information
	volume, density, biasSum float64
}

// measure calls visit for each bin that holds galaxies.
func (m *Model) measure(patches []patch, t *truth, visit func(*measurement)) {
	var b measurement
	for i := range patches {
		p, counted := &patches[i], t
		if p.held {
			counted = m.lcdm
		}
		density := p.density(counted)
		for j := range p.slices {
			s := &p.slices[j]
			scale := density
			if p.perArea {
				scale /= counted.volume(&s.lo, &s.hi)
			}
			b.patch, b.slice, b.volume = p, s, p.area*t.volume(&s.lo, &s.hi)
			t.at(&b.epoch, &s.mid)
			b.cluster(scale, m.settings.Cosmology.Sigma8)
			if p.reconstruction {
				m.acoustics.reconstruct(&b.clustering)
			}
			// Below this the errors are beyond a million per cent, and their squares may underflow.
			const useless = 1e-8
			if b.information = m.acoustics.information(&b.clustering, b.volume); b.hh > useless {
				visit(&b)
			}
		}
	}
}

// cluster sums the bin's tracers, whose densities are scale times their weights.
func (b *measurement) cluster(scale, sigma8Today float64) {
	var n, nb, nbb float64
	for _, tr := range b.slice.tracers {
		bias := tr.bias
		if tr.passive {
			bias /= b.growth
		}
		n, nb, nbb = n+tr.weight, nb+tr.weight*bias, nbb+tr.weight*bias*bias
	}
	b.density, b.biasSum = scale*n, scale*nb
	sigma8, f := sigma8Today*b.growth, b.rate
	power := scale * powerAtPivot * sigma8 * sigma8
	across := 9.4 / 0.9 * sigma8 // Mpc/h
	blur := b.patch.redshiftError * (1 + b.slice.mid.z) * b.hubble
	b.clustering = clustering{
		np:     [3]float64{power * nbb, 2 * power * nb * f, power * n * f * f},
		across: across * across, along: across * across * (1 + f) * (1 + f), redshift: blur * blur,
	}
}

// data returns the patches' bins as measurements whose values are still to be set.
func (m *Model) data(patches []patch, t *truth) (d Data) {
	m.measure(patches, t, func(b *measurement) { d = append(d, b.data(b.slice.mid.z)...) })
	return d
}

// addTo adds the bin's information to the lower triangle of a Fisher matrix of n parameters.
func (b *measurement) addTo(fisher *evidence.Matrix, n int) {
	e := &b.epoch
	for i := range min(n, evidence.MaxDim) {
		d, h := b.dd*e.across[i]+b.dh*e.along[i], b.dh*e.across[i]+b.hh*e.along[i]
		for j := range i + 1 {
			fisher[i][j] += d*e.across[j] + h*e.along[j]
		}
	}
}
