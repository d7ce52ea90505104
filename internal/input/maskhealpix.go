package input

import (
	"fmt"
	"strconv"
	"strings"

	"weft/internal/sky"
)

// skyMap is a HEALPix map, zero where the file has no value.
type skyMap struct {
	sky.Healpix
	frame  sky.Frame
	values []float32
}

// at returns the map's value in the direction of an equatorial vector.
func (m *skyMap) at(v [3]float64) float32 { return m.values[m.Pixel(m.frame.From(v))] }

// readSkyMap reads the first map of a HEALPix FITS file, whole or partial.
func readSkyMap(path string) (*skyMap, error) {
	t, err := openFITS(path)
	if err != nil {
		return nil, err
	}
	defer t.close()
	m, partial, err := describeSkyMap(t)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	m.values = make([]float32, m.Pixels())
	column := t.columns[0]
	if partial {
		column = t.columns[1]
	}
	batch := max(1<<16/column.repeat, 1)
	var values []float64
	var pixels []int64
	var missing []byte
	for row := 0; row < t.rows; row += batch {
		n := min(batch, t.rows-row) * column.repeat
		resize(&missing, n)
		if partial {
			err = readFITS(t, t.columns[0], row, resize(&pixels, n), missing)
		}
		if err == nil {
			err = readNumbers(t, column, row, resize(&values, n), missing)
		}
		if err != nil {
			return nil, err
		}
		for i, v := range values {
			pixel := row*column.repeat + i
			if partial {
				pixel = int(pixels[i])
			}
			if pixel < 0 || pixel >= len(m.values) {
				return nil, fmt.Errorf("%s: it lists pixel %d, but NSIDE %d has %d", path, pixel, m.NSide, len(m.values))
			}
			if v > 0 && missing[i] == 0 { // UNSEEN is negative
				m.values[pixel] = float32(v)
			}
		}
	}
	return m, nil
}

// readNumbers is readFITS for a column of any number type, or a logical one.
func readNumbers(t *fitsTable, c fitsColumn, row int, dst []float64, missing []byte) error {
	if c.kind != fitsLogical {
		return readFITS(t, c, row, dst, missing)
	}
	flags := make([]byte, len(dst))
	err := readFITS(t, c, row, flags, missing)
	for i, flag := range flags {
		dst[i] = float64(flag)
	}
	return err
}

// describeSkyMap reads the header. A partial map lists its pixels in the first column.
func describeSkyMap(t *fitsTable) (m *skyMap, partial bool, err error) {
	m = &skyMap{}
	if m.NSide, err = strconv.Atoi(t.keyword("NSIDE")); err != nil {
		return nil, false, fmt.Errorf("not a HEALPix map: its table has no whole number NSIDE")
	}
	switch ordering := strings.ToUpper(t.keyword("ORDERING")); ordering {
	case "RING":
	case "NESTED", "NEST":
		m.Nested = true
	default:
		return nil, false, fmt.Errorf("ORDERING is %q: it must be RING or NESTED", ordering)
	}
	if err := m.Check(); err != nil {
		return nil, false, err
	}
	switch system := strings.ToUpper(t.keyword("COORDSYS")); system {
	case "", "C", "Q", "CELESTIAL", "EQUATORIAL", "CEL", "EQU", "ICRS", "FK5", "UNKNOWN":
		m.frame = sky.Equatorial
	case "G", "GAL", "GALACTIC":
		m.frame = sky.Galactic
	case "E", "ECL", "ECLIPTIC":
		m.frame = sky.Ecliptic
	default:
		return nil, false, fmt.Errorf("COORDSYS is %q: it must be C, G or E", system)
	}
	c := t.columns
	switch partial = strings.EqualFold(t.keyword("INDXSCHM"), "EXPLICIT") || strings.EqualFold(t.keyword("OBJECT"), "PARTIAL"); {
	case len(c) == 0 || c[0].kind == fitsText:
		return nil, false, fmt.Errorf("its first column does not hold numbers")
	case partial && (len(c) < 2 || c[1].kind == fitsText || c[0].repeat != c[1].repeat):
		return nil, false, fmt.Errorf("a partial map needs a column of pixels and one of their values")
	case !partial && t.rows*c[0].repeat != m.Pixels():
		return nil, false, fmt.Errorf("it has %d pixels, but NSIDE %d has %d", t.rows*c[0].repeat, m.NSide, m.Pixels())
	}
	return m, partial, nil
}
