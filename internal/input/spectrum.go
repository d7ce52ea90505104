package input

import (
	"fmt"
	"regexp"
	"strings"

	"weft/internal/cosmo"
	"weft/internal/table"
)

// ReadSpectrum reads a linear matter power spectrum at z = 0 from a CLASS or CAMB text file, or
// any table of k in h/Mpc and P in (Mpc/h)³.
func ReadSpectrum(path string) (*cosmo.Spectrum, error) {
	t, err := table.Read(path, append(wavenumberNames, powerNames...)...)
	if err != nil {
		return nil, err
	}
	return spectrumFrom(t)
}

var (
	wavenumberNames = []string{"k", "k/h", "kh"}
	powerNames      = []string{"P", "Pk", "Plin", "power"}

	// statedRedshift finds the epoch in a comment such as CLASS's "P(k) at redshift z=0".
	statedRedshift = regexp.MustCompile(`(?i)\bat (?:redshift )?z ?= ?(\d+\.?\d*(?:e[+-]?\d+)?)`)
)

func spectrumFrom(t *table.Table) (*cosmo.Spectrum, error) {
	if m := statedRedshift.FindStringSubmatch(strings.Join(t.Preamble, "\n")); m != nil {
		if z, _ := table.ParseFloat(m[1]); z != 0 {
			return nil, fmt.Errorf("%s: the spectrum is at z = %s: give the one at z = 0", t.Path, m[1])
		}
	}
	kColumn, pColumn, err := spectrumColumns(t)
	if err != nil {
		return nil, err
	}
	k, err := t.Floats(kColumn)
	if err != nil {
		return nil, err
	}
	p, err := t.Floats(pColumn)
	if err != nil {
		return nil, err
	}
	for i, row := range t.Rows {
		if k[i] <= 0 || p[i] <= 0 {
			return nil, row.Errorf("k = %g and P = %g, but both must be positive", k[i], p[i])
		}
		if i > 0 && k[i] <= k[i-1] {
			return nil, row.Errorf("k = %g follows %g, but it must increase", k[i], k[i-1])
		}
	}
	spectrum, err := cosmo.NewSpectrum(k, p)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", t.Path, err)
	}
	// A bare table does not state its epoch, and one made for initial conditions is far too low.
	if sigma8 := spectrum.Sigma8(); !(sigma8 >= minSigma8 && sigma8 <= maxSigma8) {
		return nil, fmt.Errorf("%s: its sigma8 is %.3g, outside %g to %g: give P(k) in (Mpc/h)³ at z = 0", t.Path, sigma8, minSigma8, maxSigma8)
	}
	return spectrum, nil
}

// The amplitudes that a spectrum of today can have.
const minSigma8, maxSigma8 = 0.2, 2.0

// spectrumColumns finds k and P by name, or else by place in a table of two columns.
func spectrumColumns(t *table.Table) (k, p int, err error) {
	if k, err = t.Column(wavenumberNames...); err != nil {
		return 0, 0, err
	}
	if p, err = t.Column(powerNames...); err != nil {
		return 0, 0, err
	}
	switch {
	case k >= 0 && p >= 0:
	case t.Width != 2:
		return 0, 0, fmt.Errorf("%s: %d columns, and no two are named k and P: give the matter power spectrum, not a transfer function", t.Path, t.Width)
	case k == 1 || p == 0:
		k, p = 1, 0
	default:
		k, p = 0, 1
	}
	if unit := t.Unit(k); lacksH(unit) && !strings.Contains(t.Names[k], "/h") {
		return 0, 0, fmt.Errorf("%s: k is in %s: give it in h/Mpc, and P in (Mpc/h)³", t.Path, unit)
	}
	return k, p, nil
}

// lacksH reports a unit made of megaparsecs with no factor of h.
func lacksH(unit string) bool {
	return strings.Contains(unit, "mpc") && !strings.Contains(unit, "h")
}
