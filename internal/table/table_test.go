package table

import (
	"bytes"
	"compress/gzip"
	"encoding/csv"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"
)

func parse(text string, known ...string) (*Table, error) {
	r, err := NewReader(strings.NewReader(text), "t.txt", known...)
	if err != nil {
		return nil, err
	}
	return r.All()
}

// sameTable holds one table as different programs and people save it.
var sameTable = map[string]string{
	"clean":            "ra,dec\n1.5,-2\n300,0.04\n",
	"no last newline":  "ra,dec\n1.5,-2\n300,0.04",
	"BOM and CRLF":     "\ufeffra,dec\r\n1.5,-2\r\n300,0.04\r\n",
	"CR":               "ra,dec\r1.5,-2\r300,0.04\r",
	"UTF-16":           "\xff\xfe" + strings.Join(strings.Split("ra,dec\n1.5,-2\n300,0.04\n", ""), "\x00") + "\x00",
	"semicolons":       "RA;DEC\n1.5;-2\n300;0.04\n",
	"decimal commas":   "RA;DEC\n1,5;-2\n300;0,04\n",
	"quoted commas":    "ra,dec\n\"1,5\",-2\n300,\"0,04\"\n",
	"tabs":             "Ra\tDec\n1.5\t-2\n300\t0.04\n",
	"aligning tabs":    "ra\tdec\n1.5\t\t-2\n300\t\t0.04\n",
	"bars":             "| ra | dec |\n|---|---|\n| 1.5 | -2 |\n| 300 | 0.04 |\n",
	"padded":           " ra , dec \n 1.5 , -2\n300,  0.04 \n",
	"quoted":           "\"ra\",\"dec\"\n\"1.5\",\"-2\"\n\"300\",\"0.04\"\n",
	"trailing commas":  "ra,dec,\n1.5,-2,\n300,0.04,\n",
	"blank lines":      "\n\nra,dec\n\n1.5,-2\n,\n  \n300,0.04\n\n",
	"comment header":   "# made today\n#  ra  dec\n# two words\n 1.5  -2 # first\n# between\n300 0.04\n",
	"comment over CSV": "# ra dec\n1.5,-2\n300,0.04\n",
	"title":            "My galaxies, version 2\nra,dec\n1.5,-2\n300,0.04\n",
	"padded title":     "Galaxies,\n,\nra,dec\n1.5,-2\n300,0.04\n",
	"numbered title":   "Table 1\nra dec\n1.5 -2\n300 0.04\n",
	"Excel's sep line": "sep=;\nra;dec\n1.5;-2\n300;0.04\n",
	"row of units":     "ra dec\ndeg deg\n--- ---\n1.5 -2\n300 0.04\n",
	"units in names":   "# 1:ra (deg)  2:dec [deg]\n1.5 -2\n300 0.04\n",
	"Fortran":          "ra dec\n0.15D+01 -2.d0\n0.3+003 4.0E-02\n",
	"minus sign":       "ra dec\n1.5 \u22122\n+300 .04\n",
	"other order":      "name\tdec\tra\nNGC 1\t-2\t1.5\nNGC 2\t0.04\t300\n",
	"line in a quote":  "ra,dec,note\n1.5,-2,\"a \"\"b\"\",\nc\"\n300,0.04,\n",
	"index column":     ",ra,dec\n0,1.5,-2\n1,300,0.04\n",
}

func TestSavedFormsGiveTheSameValues(t *testing.T) {
	for name, text := range sameTable {
		t.Run(name, func(t *testing.T) {
			tab, err := parse(text, "ra", "dec")
			if err != nil {
				t.Fatal(err)
			}
			for column, want := range map[string][]float64{"ra": {1.5, 300}, "dec": {-2, 0.04}} {
				col, err := tab.Require(column)
				if err != nil {
					t.Fatal(err)
				}
				if got, err := tab.Floats(col); err != nil || !cmp.Equal(got, want) {
					t.Errorf("%s = %v, %v; want %v", column, got, err, want)
				}
			}
		})
	}
}

func TestGzippedTable(t *testing.T) {
	var zipped bytes.Buffer
	w := gzip.NewWriter(&zipped)
	_, _ = w.Write([]byte(sameTable["clean"]))
	_ = w.Close()
	path := filepath.Join(t.TempDir(), "t.csv.gz")
	for cut, whole := range map[int]bool{0: true, 9: false} {
		if err := os.WriteFile(path, zipped.Bytes()[:zipped.Len()-cut], 0o600); err != nil {
			t.Fatal(err)
		}
		if tab, err := Read(path); (err == nil) != whole || whole && tab.Rows[1].Fields[1] != "0.04" {
			t.Errorf("%d bytes short: %v, %v", cut, tab, err)
		}
	}
}

func TestTablesWithoutHeaderOrNumbers(t *testing.T) {
	for text, want := range map[string][][]string{
		"Spectrum at z = 0\n1 2\n3 4\n":               {{"1", "2"}, {"3", "4"}},
		"# [z] [value at z] [quantity]\n0.3 7.9 DV\n": {{"0.3", "7.9", "DV"}},
		"0.25\n": {{"0.25"}},
		"1,2\n":  {{"1", "2"}},
		"Types,\ntweb,colour\nvoid,red\nsheet,light blue": {{"void", "red"}, {"sheet", "light blue"}},
	} {
		tab, err := parse(text)
		if err != nil {
			t.Fatalf("%q: %v", text, err)
		}
		var got [][]string
		for _, row := range tab.Rows {
			got = append(got, row.Fields)
		}
		if !cmp.Equal(got, want) {
			t.Errorf("%q gave %q", text, got)
		}
	}
}

func TestErrorsNameLineAndCause(t *testing.T) {
	for text, want := range map[string]string{
		"":                            "no rows",
		"a,b\n":                       "no rows",
		"a,b\n1,2\n\n3\n4,5\n":        "line 4: 1 fields where the table has 2, separated by commas",
		"a,b\n1,2\n3,4,5\n6,7\n":      "line 3: 3 fields",
		"a,b\n1,2\n#DIV/0!,#REF!\n":   `line 3: column 2 (b) is "#REF!"`,
		"a,b\n1,2\n3,x\n":             `line 3: column 2 (b) is "x", not a number`,
		"a,b\n1,2\n3,nan\n":           "line 3: column 2 (b) is \"nan\", not a finite",
		"1 ****\n3 4\n5 6\n":          "line 1: column 2",
		"7\n3 4\n5 6\n":               "line 1: 1 fields",
		"a;b\n1;1,234\n":              "line 2: column 2 (b) is \"1,234\", whose comma",
		"a;b\n0.5;1,25\n":             "whose comma",
		"a,b\n1,2\n1,2\n3,\"4\n5,6\n": "line 4: a quotation mark",
		"a,b\n1,\x002\n":              "line 2 holds binary data",
		strings.Repeat("1", 2<<20):    "longer than 1 MiB",
	} {
		tab, err := parse(text)
		if err == nil {
			_, err = tab.Floats(1)
		}
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.40q: got %v, want %q", text, err, want)
		}
	}
}

func TestColumnsThatDifferInCase(t *testing.T) {
	h := Header{Names: []string{"R", "r", "Dec", "DEC"}}
	if col, err := h.Column("r"); col != 1 || err != nil {
		t.Errorf("r is column %d, %v", col, err)
	}
	if _, err := h.Column("dec"); err == nil {
		t.Error("Dec and DEC were not called ambiguous")
	}
}

func TestWriterKeepsTextAsText(t *testing.T) {
	var out bytes.Buffer
	w := NewWriter(&out)
	if err := w.Write("#1", "=SUM(A1)", "@x", "-1.5D+3", "-00:49:21", `a,"b"`, "+cmd|x", ""); err != nil {
		t.Fatal(err)
	}
	if err := w.Flush(); err != nil {
		t.Fatal(err)
	}
	got, err := csv.NewReader(&out).Read()
	want := []string{"#1", "'=SUM(A1)", "'@x", "-1.5D+3", "-00:49:21", `a,"b"`, "'+cmd|x", ""}
	if err != nil || !cmp.Equal(got, want) {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestNumbersSurviveAnySeparator(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		sep := rapid.SampledFrom([]string{",", ", ", ";", "\t", "  ", "|"}).Draw(t, "separator")
		end := rapid.SampledFrom([]string{"\n", "\r\n", "\r", "\n\n"}).Draw(t, "ending")
		lines := rapid.SampledFrom([][]string{nil, {"A title"}, {"# k P"}}).Draw(t, "top")
		want := rapid.SliceOfN(rapid.Float64Range(-1e30, 1e30), 1, 500).Draw(t, "values")
		for i, v := range want {
			lines = append(lines, strconv.Itoa(i)+sep+strconv.FormatFloat(v, 'g', -1, 64))
		}
		tab, err := parse(strings.Join(lines, end))
		if err != nil {
			t.Fatal(err)
		}
		if got, err := tab.Floats(1); err != nil || !cmp.Equal(got, want) {
			t.Fatalf("got %v, %v", got, err)
		}
	})
}

func FuzzReader(f *testing.F) {
	for _, text := range sameTable {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		tab, err := parse(text, "ra")
		if err != nil {
			return
		}
		for _, row := range tab.Rows {
			if len(row.Fields) != tab.Width || tab.Names != nil && len(tab.Names) != tab.Width {
				t.Fatalf("line %d has %d fields and %d names, width %d", row.Line, len(row.Fields), len(tab.Names), tab.Width)
			}
			for col := range row.Fields {
				if v, err := row.Float(col); err == nil && v-v != 0 {
					t.Fatalf("Float gave %v", v)
				}
			}
		}
	})
}
