package cosmo

import "math"

// eisensteinHu returns k^n_s T²(k) for k in h/Mpc, with the transfer function of
// Eisenstein & Hu (1998, ApJ 496, 605). Numbers in brackets are their equations;
// inside, lengths are in Mpc.
func (c Cosmology) eisensteinHu() func(k float64) float64 {
	const theta2 = (2.7255 / 2.7) * (2.7255 / 2.7) // (T_CMB / 2.7 K)²
	pow := math.Pow
	fb := max(c.OmegaB/c.OmegaM, 1e-9) // the fit divides by the baryon density
	fc := 1 - fb
	om := c.OmegaM * c.H * c.H
	ob := fb * om

	zEq := 2.5e4 * om / (theta2 * theta2) // (2)
	kEq := 7.46e-2 * om / theta2          // (3)
	b1 := 0.313 * pow(om, -0.419) * (1 + 0.607*pow(om, 0.674))
	b2 := 0.238 * pow(om, 0.223)
	zDrag := 1291 * pow(om, 0.251) / (1 + 0.659*pow(om, 0.828)) * (1 + b1*pow(ob, b2)) // (4)
	rDrag := 31.5e3 * ob / (theta2 * theta2 * (1 + zDrag))                             // (5)
	rEq := 31.5e3 * ob / (theta2 * theta2 * zEq)
	horizon := 2 / (3 * kEq) * math.Sqrt(6/rEq) *
		math.Log((math.Sqrt(1+rDrag)+math.Sqrt(rDrag+rEq))/(1+math.Sqrt(rEq))) // (6)
	kSilk := 1.6 * pow(ob, 0.52) * pow(om, 0.73) * (1 + pow(10.4*om, -0.95)) // (7)

	a1 := pow(46.9*om, 0.670) * (1 + pow(32.1*om, -0.532))
	a2 := pow(12*om, 0.424) * (1 + pow(45*om, -0.582))
	alphaC := pow(a1, -fb) * pow(a2, -fb*fb*fb)                                          // (11)
	betaC := 1 / (1 + 0.944/(1+pow(458*om, -0.708))*(pow(fc, pow(0.395*om, -0.0266))-1)) // (12)

	y := zEq / (1 + zDrag)
	root := math.Sqrt(1 + y)
	g := y * (-6*root + (2+3*y)*math.Log((root+1)/(root-1))) // (15)
	alphaB := 2.07 * kEq * horizon * pow(1+rDrag, -0.75) * g // (14)
	betaNode := 8.41 * pow(om, 0.435)                        // (23)
	betaB := 0.5 + fb + (3-2*fb)*math.Hypot(17.2*om, 1)      // (24)

	return func(kh float64) float64 {
		k := kh * c.H
		q, ks := k/(13.41*kEq), k*horizon // (10)
		tail := 386 / (1 + 69.9*pow(q, 1.08))
		pressureless := func(alpha, beta float64) float64 { // (19, 20)
			l := math.Log(math.E + 1.8*beta*q)
			return l / (l + (14.2/alpha+tail)*q*q)
		}
		f := 1 / (1 + pow(ks/5.4, 4))                                        // (18)
		cold := f*pressureless(1, betaC) + (1-f)*pressureless(alphaC, betaC) // (17)
		phase := ks / math.Cbrt(1+pow(betaNode/ks, 3))                       // (22)
		baryon := math.Sin(phase) / phase * (pressureless(1, 1)/(1+pow(ks/5.2, 2)) +
			alphaB/(1+pow(betaB/ks, 3))*math.Exp(-pow(k/kSilk, 1.4))) // (21)
		t := fb*baryon + fc*cold // (16)
		return pow(kh, c.NS) * t * t
	}
}
