package input

import (
	"bytes"
	"compress/gzip"
	"encoding/binary"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"weft/internal/sky"
)

// fitsFile lays out a binary table by the FITS standard, without cfitsio. Cards are "KEY = value",
// forms are "name:TFORM", and data is anything that encoding/binary writes.
func fitsFile[T any](rows int, forms, cards []string, data T) []byte {
	var body, file bytes.Buffer
	_ = binary.Write(&body, binary.BigEndian, data)
	header := func(cards ...string) {
		for _, card := range cards {
			key, value, _ := strings.Cut(card, " = ")
			if value[0] != '\'' {
				value = fmt.Sprintf("%20s", value)
			}
			fmt.Fprintf(&file, "%-8s= %-70s", key, value)
		}
		fmt.Fprintf(&file, "%-*s", 2880-file.Len()%2880, "END")
	}
	header("SIMPLE = T", "BITPIX = 8", "NAXIS = 0", "EXTEND = T")
	all := []string{
		"XTENSION = 'BINTABLE'", "BITPIX = 8", "NAXIS = 2", fmt.Sprint("NAXIS1 = ", body.Len()/rows),
		fmt.Sprint("NAXIS2 = ", rows), "PCOUNT = 0", "GCOUNT = 1", fmt.Sprint("TFIELDS = ", len(forms)),
	}
	for i, form := range forms {
		name, code, _ := strings.Cut(form, ":")
		all = append(all, fmt.Sprintf("TTYPE%d = '%-8s'", i+1, name), fmt.Sprintf("TFORM%d = '%-8s'", i+1, code))
	}
	header(append(all, cards...)...)
	file.Write(body.Bytes())
	file.Write(make([]byte, (2880-body.Len()%2880)%2880))
	return file.Bytes()
}

func saved[T string | []byte](t testing.TB, name string, content T) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func wantCause(t *testing.T, err error, cause string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), cause) {
		t.Errorf("got %v, want an error with %q", err, cause)
	}
}

type fitsGalaxy struct {
	ID       int64
	RA       float64
	Dec, Z   float32
	Red      byte
	Class    [6]byte
	Flux     [2]float32
	Plate    int16
	Unsigned int64
}

func fitsCatalogue(rows int) []byte {
	galaxies := make([]fitsGalaxy, rows)
	for i := range galaxies {
		galaxies[i] = fitsGalaxy{1237648704577142822 + int64(i), math.Pi / 2, 0, 0.1, 'T', [6]byte([]byte("GALAXY")), [2]float32{1.5, float32(i)}, 7, math.MaxInt64}
	}
	galaxies[1] = fitsGalaxy{-1, 0, 0, float32(math.NaN()), 'F', [6]byte([]byte("QSO   ")), [2]float32{}, -99, math.MinInt64}
	return fitsFile(rows, []string{"OBJID:K", "RA:D", "DEC:E", "Z:E", "IS_RED:L", "CLASS:6A", "FLUX:2E", "PLATE:I", "SPECOBJID:K"},
		[]string{"TUNIT2 = 'rad'", "TNULL8 = -99", "TZERO9 = 9223372036854775808"}, galaxies)
}

func TestFITSValuesKeepEveryDigit(t *testing.T) {
	const rows = 5000 // several batches
	var zipped bytes.Buffer
	w := gzip.NewWriter(&zipped)
	if _, err := w.Write(fitsCatalogue(rows)); err != nil || w.Close() != nil {
		t.Fatal("cannot compress")
	}
	// cfitsio would take the brackets for a filter.
	for name, content := range map[string][]byte{"a[1].fits": fitsCatalogue(rows), "a.fits.gz": zipped.Bytes()} {
		c, err := OpenCatalogue(saved(t, name, content), CatalogueOptions{})
		if err != nil {
			t.Fatal(err)
		}
		got := []string{strings.Join(c.Names, ",")}
		for c.Next() {
			fields := make([]string, c.Width)
			for col := range fields {
				fields[col] = c.Text(col)
			}
			got = append(got, strings.Join(fields, ","))
		}
		c.Close()
		want := []string{
			"OBJID,RA,DEC,Z,IS_RED,CLASS,FLUX_1,FLUX_2,PLATE,SPECOBJID",
			"-1,0,0,,0,QSO,0,0,,0",
			"1237648704577147821,1.5707963267948966,0,0.1,1,GALAXY,1.5,4999,7,18446744073709551615",
		}
		if diff := cmp.Diff(want, []string{got[0], got[2], got[len(got)-1]}); diff != "" || c.Err() != nil || len(got) != rows+1 {
			t.Errorf("%s: %d lines, %v\n%s", name, len(got), c.Err(), diff)
		}
	}
}

func TestDamagedFITSIsRefusedOnOpening(t *testing.T) {
	whole := fitsCatalogue(500)
	claim := func(rows string) []byte {
		return bytes.Replace(whole, fmt.Appendf(nil, "NAXIS2  = %20d", 500), fmt.Appendf(nil, "NAXIS2  = %20s", rows), 1)
	}
	for cause, content := range map[string][]byte{
		"ends before the last of its 500 rows":        whole[:len(whole)-2880],
		"ends before the last of its 4000000000 rows": claim("4000000000"),
		"header claims":    claim("90000000000000000"),
		"has no table":     whole[:2880],
		"cannot be opened": whole[:100],
	} {
		_, err := OpenCatalogue(saved(t, "a.fits", content), CatalogueOptions{})
		wantCause(t, err, cause)
	}
}

// northernMap is a HEALPix map of NSIDE 2 that is 0.5 on the four faces around the pole, NESTED.
func northernMap(cards ...string) []byte {
	values := make([]float32, 48)
	for pixel := range values {
		if values[pixel] = -1.6375e30; pixel < 16 {
			values[pixel] = 0.5
		}
	}
	return fitsFile(3, []string{"T:16E"}, cards, values)
}

func TestSkyMaps(t *testing.T) {
	type listed struct {
		Pixel int32
		Value float64
	}
	galacticPole, nested := sky.Direction(192.9, 27.1), []string{"NSIDE = 2", "ORDERING = 'NESTED'"}
	for name, c := range map[string]struct {
		file         []byte
		seen, unseen [3]float64
	}{
		// RING pixels 0 to 15 end half-way round the third ring; NESTED ones fill whole faces.
		"nested":   {northernMap(nested...), sky.Direction(225, 15), sky.Direction(0, 20)},
		"ring":     {northernMap("NSIDE = 2", "ORDERING = 'RING'"), sky.Direction(0, 20), sky.Direction(225, 15)},
		"galactic": {northernMap(append(nested, "COORDSYS = 'G'")...), galacticPole, sky.Direction(45, 50)},
		"partial": {
			fitsFile(2, []string{"PIXEL:J", "SIGNAL:D"}, append(nested, "INDXSCHM = 'EXPLICIT'"), []listed{{3, 0.5}, {7, math.NaN()}}),
			sky.Direction(45, 80), sky.Direction(135, 80),
		},
	} {
		m, err := readSkyMap(saved(t, "map.fits", c.file))
		if err != nil {
			t.Fatal(err)
		}
		if m.at(c.seen) != 0.5 || m.at(c.unseen) != 0 {
			t.Errorf("%s: %g where seen, %g where not", name, m.at(c.seen), m.at(c.unseen))
		}
	}
	for cause, content := range map[string][]byte{
		"not a HEALPix map":       fitsCatalogue(2),
		"must be RING or NESTED":  northernMap("NSIDE = 2"),
		"48 pixels, but NSIDE 64": northernMap("NSIDE = 64", "ORDERING = 'RING'"),
		"outside 1 to 4096":       northernMap("NSIDE = 1048576", "ORDERING = 'RING'"),
		"lists pixel 48":          fitsFile(1, []string{"PIXEL:J", "SIGNAL:D"}, append(nested, "OBJECT = 'PARTIAL'"), listed{48, 1}),
	} {
		_, err := readSkyMap(saved(t, "map.fits", content))
		wantCause(t, err, cause)
	}
}

func FuzzSkyMap(f *testing.F) {
	f.Add(northernMap("NSIDE = 2", "ORDERING = 'RING'", "COORDSYS = 'G'"))
	f.Add(fitsFile(1, []string{"PIXEL:J", "SIGNAL:J"}, []string{"NSIDE = 2", "ORDERING = 'NESTED'", "OBJECT = 'PARTIAL'"}, []int32{3, 1}))
	f.Fuzz(func(t *testing.T, content []byte) {
		if m, err := readSkyMap(saved(t, "map.fits", content)); err == nil && !(m.at(sky.Direction(10, 20)) >= 0) {
			t.Error("the map is negative or NaN")
		}
	})
}
