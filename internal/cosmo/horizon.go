package cosmo

import (
	"math"

	"gonum.org/v1/gonum/integrate/quad"
)

// Physical densities Ω h², for a microwave background at 2.7255 K.
const (
	photonDensity = 2.4728e-5

	// RadiationDensity is that of photons and relativistic neutrinos, from
	// z_eq = 2.5e4 Ωm h² (T/2.7 K)⁻⁴. The Planck distance priors were derived with
	// this value, 0.7% below that for 3.046 species, which would put l_A 6σ off.
	RadiationDensity = temperature2 * temperature2 / 2.5e4
	temperature2     = 2.7255 / 2.7 * 2.7255 / 2.7

	// neutrinoDensity is that of 0.06 eV of neutrinos: matter today, but still
	// radiation at recombination.
	neutrinoDensity = 0.00064
)

// Recombination is a redshift within a few per cent of both last scattering
// and the drag epoch, for any likely densities.
const Recombination = 1075

// Horizon gives sound horizons, for one background after another. It keeps what
// it can from the call before, and serves one goroutine.
type Horizon struct {
	// The nodes of the integral up to Recombination, then one on either side of it.
	nodes [horizonNodes + 2]struct{ a, lnA, weight, dark float64 }

	w0, wa, matter, baryons float64
	zStar, zDrag            float64
}

const (
	horizonNodes = 8
	horizonEnd   = 1.0 / (1 + Recombination)
	horizonStep  = 0.01 * horizonEnd
)

// Horizons are the comoving distances, in Mpc, that sound has covered.
type Horizons struct {
	ZStar float64 // the redshift of last scattering
	Star  float64 // by last scattering
	Drag  float64 // by the drag epoch
}

// NewHorizon returns a Horizon.
func NewHorizon() *Horizon {
	h := &Horizon{w0: math.NaN()}
	var t, w [horizonNodes]float64
	quad.Legendre{}.FixedLocations(t[:], w[:], 0, 1)
	for i := range t {
		h.nodes[i].a, h.nodes[i].weight = horizonEnd*t[i]*t[i], 2*horizonEnd*t[i]*w[i]
	}
	h.nodes[horizonNodes].a, h.nodes[horizonNodes+1].a = horizonEnd-horizonStep, horizonEnd+horizonStep
	for i := range h.nodes {
		h.nodes[i].lnA = math.Log(h.nodes[i].a)
	}
	return h
}

// At integrates r = ∫ c da/(a² H √(3 (1 + 3ρ_b/4ρ_γ))) over the full H(a), so dark
// energy that matters early needs no special case. Matter and baryons are Ω h².
func (h *Horizon) At(b *Background, matter, baryons float64) Horizons {
	if b.W0 != h.w0 || b.WA != h.wa {
		h.w0, h.wa = b.W0, b.WA
		for i := range h.nodes {
			n := &h.nodes[i]
			n.dark = n.a * n.a * n.a * n.a * darkEnergyDensity(b.W0, b.WA, n.a, n.lnA)
		}
	}
	if matter != h.matter || baryons != h.baryons {
		h.matter, h.baryons = matter, baryons
		h.zStar, h.zDrag = decoupling(matter, baryons)
	}
	h2 := matter / b.OmegaM
	cold, curvature, dark := matter-neutrinoDensity, h2*b.OmegaK, h2*b.omegaDE()
	load := baryons * (9 / (4 * photonDensity))
	var sum, before, after float64
	for i := range h.nodes {
		n := &h.nodes[i]
		before, after = after, 1/math.Sqrt((3+load*n.a)*(RadiationDensity+n.a*(cold+n.a*curvature)+dark*n.dark))
		sum += n.weight * after
	}
	upTo := func(z float64) float64 {
		da := 1/(1+z) - horizonEnd
		return HubbleDistance * (sum + da*((before+after)/2+da*(after-before)*(1/(4*horizonStep))))
	}
	return Horizons{ZStar: h.zStar, Star: upTo(h.zStar), Drag: upTo(h.zDrag)}
}

// decoupling gives the redshifts of last scattering and of the drag epoch, by
// the fits of Hu & Sugiyama (1996).
func decoupling(matter, baryons float64) (zStar, zDrag float64) {
	lnM, lnB := math.Log(matter), math.Log(baryons)
	m := func(power float64) float64 { return math.Exp(power * lnM) }
	b := func(power float64) float64 { return math.Exp(power * lnB) }
	g1 := 0.0783 * b(-0.238) / (1 + 39.5*b(0.763))
	g2 := 0.560 / (1 + 21.1*b(1.81))
	b1 := 0.313 * m(-0.419) * (1 + 0.607*m(0.674))
	b2 := 0.238 * m(0.223)
	return 1048 * (1 + 0.00124*b(-0.738)) * (1 + g1*m(g2)), 1345 * m(0.251) / (1 + 0.659*m(0.828)) * (1 + b1*b(b2))
}
