package input

import (
	"math"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"weft/internal/cosmo"
)

type catalogueRow struct {
	Position [3]float64
	Label    string
}

// readCatalogue returns the galaxies that have a position.
func readCatalogue(path string, options CatalogueOptions) ([]catalogueRow, error) {
	c, err := OpenCatalogue(path, options)
	if err != nil {
		return nil, err
	}
	defer c.Close()
	if err := c.FindPositions(cosmo.SDSS); err != nil {
		return nil, err
	}
	var rows []catalogueRow
	for c.Next() {
		position, known, err := c.Position()
		label := NoLabel
		if err == nil && c.Label != nil {
			label, err = c.Label.Of()
		}
		if err != nil {
			return nil, err
		}
		for col := range c.Width {
			c.Text(col) // as when the catalogue is written back
		}
		row := catalogueRow{Position: position}
		if label != NoLabel {
			row.Label = c.Label.Names()[label]
		}
		if known && c.IsGalaxy() {
			rows = append(rows, row)
		}
	}
	return rows, c.Err()
}

// atTenth is the comoving distance to z = 0.1 in the SDSS cosmology, from SciPy's quadrature.
const atTenth = 293.533118

func TestCataloguesOfOneGalaxy(t *testing.T) {
	for text, label := range map[string]string{
		"ra,dec,z\n90,0,0.1\n":                                     "",
		"RAJ2000 DEJ2000 zspec is_red\n90 0 0.1 1.000e+00\n":       "red",
		"ra [rad];dec;z;Is_Red\n1.57079632679;0;0.1;False\n":       "blue",
		"ra dec z color\nhour deg - -\n6 0 0.1 II\n":               "red",
		"ra dec z color\n90 0 0.1 0.7\n":                           "",
		"x,y,z,colour\n0,293.533118,0,blue\n":                      "blue",
		"z,ra,dec,redshift,g,r,Mr\n15.2,90,0,0.1,17.78,17,-20\n":   "red", // the cut is at 0.772
		"z,ra,dec,redshift,g,r,Mr\n15.2,90,0,0.1,17.77,17,-20\n":   "blue",
		"ra,dec,z,g,r,grModelColor,M_r\n90,0,0.1,18,17,0.77,-20\n": "blue",
		"ra,dec,z,g,r,Mr,is_red\n90,0,0.1,18,17,-20,0\n":           "blue",
		"ra,dec,z,g,r,Mr\n90,0,0.1,-9999,17,-20\n":                 "",
		"ra,dec,z,g,r\n90,0,0.1,18,17\n":                           "", // Mr is never derived
		"ra,dec,z,class\n1,1,0.1,STAR\n90,0,0.1,GALAXY\n2,2,1,qso\n3,3,-0.01,GALAXY\n4,4,,GALAXY\n-9999,-9999,0.1,\n": "",
	} {
		got, err := readCatalogue(saved(t, "a.txt", text), CatalogueOptions{})
		if want := []catalogueRow{{[3]float64{0, atTenth, 0}, label}}; err != nil || !cmp.Equal(got, want, cmpopts.EquateApprox(0, 1e-5)) {
			t.Errorf("%q gave %v, %v; want %v", text, got, err, want)
		}
	}
	got, err := readCatalogue(saved(t, "a.fits", fitsCatalogue(2)), CatalogueOptions{})
	if err != nil || !cmp.Equal(got, []catalogueRow{{[3]float64{0, atTenth, 0}, "red"}}, cmpopts.EquateApprox(0, 1e-5)) {
		t.Errorf("FITS gave %v, %v", got, err)
	}
}

func TestLabelsIgnoreSpelling(t *testing.T) {
	path := saved(t, "a.csv", "0,0,1,Spiral\n0,0,1,SPIRAL\n0,0,1,1\n0,0,1,1.0\n0,0,1,\n")
	rows, err := readCatalogue(path, CatalogueOptions{Label: "kind", Columns: []string{"x", "y", "z", "Kind"}})
	var got []string
	for _, row := range rows {
		got = append(got, row.Label)
	}
	if err != nil || !cmp.Equal(got, []string{"Spiral", "Spiral", "1", "1", ""}) {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestCatalogueErrors(t *testing.T) {
	for text, cause := range map[string]string{
		"1 2 0.1\n":                            "use --columns",
		"ra,z\n1,0.1\n":                        `no column "dec" among "ra, z"`,
		"ra,dec,z\n1,2,0.1\n20,130,0.1\n":      "line 3: ra = 20 and dec = 130",
		"ra,dec,z\n12:30:00,2,0.1\n":           `line 2: column 1 (ra) is "12:30:00"`,
		"ra,dec,z,is_red\n1,2,0.1,2\n":         "line 2: column is_red is \"2\", not a colour",
		"ra,dec,z,g,r,m_r\n1,2,0.1,18,17,17\n": "no galaxy's absolute magnitude",
		"x[kpc/h],y,z\n1,2,3\n":                "give positions in Mpc/h",
	} {
		_, err := readCatalogue(saved(t, "a.txt", text), CatalogueOptions{})
		wantCause(t, err, cause)
	}
	_, err := readCatalogue(saved(t, "a.fits", fitsCatalogue(200)), CatalogueOptions{Label: "flux_2"})
	wantCause(t, err, "row 102: column FLUX_2 has more than 100 different values")
}

func FuzzCatalogue(f *testing.F) {
	f.Add([]byte("# ra dec redshift g r Mr class\n1 2 0.1 18 17 -20 GALAXY\n"), "")
	f.Add([]byte("x;y;z;kind\n1,5;2;3;a\n"), "kind")
	f.Add(fitsCatalogue(3), "plate")
	f.Fuzz(func(t *testing.T, content []byte, label string) {
		rows, _ := readCatalogue(saved(t, "a", content), CatalogueOptions{Label: label})
		if len(rows) > len(content) && content[0] != 0x1f {
			t.Errorf("%d rows from %d bytes", len(rows), len(content))
		}
		for _, row := range rows {
			if math.IsNaN(row.Position[0]) {
				t.Errorf("a known position is %v", row.Position)
			}
		}
	})
}
