package input

import (
	"fmt"
	"math"
	"strings"
	"testing"

	"weft/internal/table"
)

// powerLawTable tabulates P = 100/k; format takes k and then P.
func powerLawTable(top, format string) string {
	var text strings.Builder
	text.WriteString(top)
	for k := 1e-4; k < 100; k *= 2 {
		fmt.Fprintf(&text, format, k, 100/k)
	}
	return text.String()
}

var spectrumTexts = map[string]string{
	"CAMB":     powerLawTable("#    k/h    P   \n", "   %.9E   %.9E\n"),
	"CLASS":    powerLawTable("# Matter power spectrum P(k) at redshift z=0\n# for k=1e-4 to 52 h/Mpc,\n#   1:k (h/Mpc)   2:P (Mpc/h)^3\n", " %.12e  %.12e \n"),
	"bare":     powerLawTable("", "%g\t%g\n"),
	"Excel":    powerLawTable("\ufeffMy spectrum;\r\n;\r\nK;P(k)\r\n", "%g;%g\r\n"),
	"Fortran":  strings.ReplaceAll(powerLawTable("", "%.9E %.9E\n\n"), "E", "D"),
	"reversed": powerLawTable("error,pk,k\n", "1,%[2]g,%[1]g\n"),
}

func TestSpectrumFormsAgree(t *testing.T) {
	for name, text := range spectrumTexts {
		s, err := ReadSpectrum(saved(t, "pk.dat", text))
		if err != nil {
			t.Fatalf("%s: %v", name, err)
		}
		if got := s.P(0.25); math.Abs(got/400-1) > 1e-8 {
			t.Errorf("%s: P(0.25) = %g, want 400", name, got)
		}
	}
}

func TestSpectrumErrors(t *testing.T) {
	for cause, text := range map[string]string{
		"is at z = 0.5":           powerLawTable("# Matter power spectrum P(k) at redshift z=0.5\n", "%g %g\n"),
		"not a transfer function": powerLawTable("# k/h CDM baryon\n", "%g %g 1\n"),
		"k is in 1/mpc":           powerLawTable("k [1/Mpc],P\n", "%g,%g\n"),
		"line 2: k = 0.0001 foll": powerLawTable("1 1\n", "%g %g\n"),
		"line 1: k = 0 and":       powerLawTable("0 0\n", "%g %g\n"),
		"outside 0.2 to 2":        powerLawTable("", "%g %.6fe-4\n"),
		"at least":                "0.1 1000\n",
	} {
		_, err := ReadSpectrum(saved(t, "pk.dat", text))
		wantCause(t, err, cause)
	}
}

func FuzzSpectrum(f *testing.F) {
	for _, text := range spectrumTexts {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		r, err := table.NewReader(strings.NewReader(text), "pk.dat")
		if err != nil {
			return
		}
		rows, err := r.All()
		if err != nil {
			return
		}
		if s, err := spectrumFrom(rows); err == nil && s.P(0.1) < 0 {
			t.Errorf("P(0.1) = %g", s.P(0.1))
		}
	})
}
