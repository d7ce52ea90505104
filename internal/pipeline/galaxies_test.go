package pipeline

import (
	"context"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"weft/internal/cosmo"
	"weft/internal/info"
	"weft/internal/sky"
)

func catalogueFile(t *testing.T, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "galaxies.txt")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func typed(t *testing.T, spec GalaxySpec, maps *GalaxyMaps) *info.Summary {
	t.Helper()
	s := info.NewSummary()
	if err := TypeGalaxies(t.Context(), spec, maps, s); err != nil {
		t.Fatal(err)
	}
	return s
}

func TestU3OfThePapersCatalogue(t *testing.T) {
	// Table 6 of Leclercq et al. (2016), by [colour][classifier][type].
	counts := [2][3][4]int{
		{{19150, 19290, 63318, 92745}, {26358, 27051, 67515, 73579}, {82805, 69583, 29748, 12367}},
		{{18456, 8370, 42678, 103150}, {22436, 15289, 51402, 83527}, {55362, 60775, 36589, 19928}},
	}
	var text strings.Builder
	text.WriteString("# is_red tweb diva origami\n")
	for colour, byClassifier := range counts {
		var types [3][]int
		for c, byType := range byClassifier {
			for ty, n := range byType {
				types[c] = append(types[c], slices.Repeat([]int{ty}, n)...)
			}
		}
		for i := range types[0] {
			fmt.Fprintln(&text, colour, types[0][i], types[1][i], types[2][i])
		}
	}
	s := typed(t, GalaxySpec{Catalogue: catalogueFile(t, text.String())}, nil)
	for name, want := range map[string]float64{"tweb": 0.0152075, "diva": 0.0101099, "origami": 0.0142937} {
		if got := *s.Classifiers[name].U3; math.Abs(got-want) > 5e-8 {
			t.Errorf("%s: U3 = %.8f, want %g", name, got, want)
		}
	}
	if s.Galaxies.Used != 367157 {
		t.Errorf("%d galaxies", s.Galaxies.Used)
	}
}

// smallMaps has 4³ nodes 100 Mpc/h apart. The type is the node's z index, and y = 0 is unobserved.
func smallMaps() *GalaxyMaps {
	m := &GalaxyMaps{
		Box:       sky.Box{Size: 400, Corner: [3]float64{-100, -100, 0}, Grid: 4},
		Cosmology: cosmo.SDSS, Alpha: 2, Names: []string{"tweb"}, Decisions: make([][]uint8, 1),
	}
	for voxel := range 64 {
		m.Decisions[0], m.Mask = append(m.Decisions[0], uint8(voxel%4)), append(m.Mask, uint8(voxel/4%4))
	}
	m.Decisions[0][(3*4+1)*4] = info.Undecided
	return m
}

func TestEveryRowIsAccountedForAndWrittenBack(t *testing.T) {
	spec := GalaxySpec{Catalogue: catalogueFile(t, `name;ra [rad];dec;z;g;r;Mr;class;TWEB
=1+cmd;0;90;0,1;18;17;-20;GALAXY;7
a, b;1,5708;0;0,03;17;17;-20;GALAXY;7
undecided;0;0;0,07;18;17;-20;GALAXY;7
unobserved;4,7;0;0,03;18;17;-20;GALAXY;7
beyond;0;90;0,15;18;17;-20;GALAXY;7
star;0;90;0,1;18;17;-20;STAR;7
no z;0;90;;18;17;-20;GALAXY;7
no Mr;0;90;0,03;18;17;;GALAXY;7
`), Output: filepath.Join(t.TempDir(), "typed.csv")}
	var labels []int
	spec.Visit = func(_ [3]float64, label int) { labels = append(labels, label) }
	s := typed(t, spec, smallMaps())

	written, err := os.ReadFile(spec.Output)
	if diff := cmp.Diff(`name,ra [rad],dec,z,g,r,Mr,class,old_TWEB,is_red,tweb,weft_status
'=1+cmd,0,90,0.1,18,17,-20,GALAXY,7,1,3,used
"a, b",1.5708,0,0.03,17,17,-20,GALAXY,7,0,0,used
undecided,0,0,0.07,18,17,-20,GALAXY,7,1,255,used
unobserved,4.7,0,0.03,18,17,-20,GALAXY,7,1,0,unobserved
beyond,0,90,0.15,18,17,-20,GALAXY,7,,,outside_box
star,0,90,0.1,18,17,-20,STAR,7,,,not_galaxy
no z,0,90,,18,17,-20,GALAXY,7,,,no_position
no Mr,0,90,0.03,18,17,,GALAXY,7,,1,unlabelled
`, string(written)); err != nil || diff != "" {
		t.Errorf("%v\n%s", err, diff)
	}
	if !slices.Equal(labels, []int{1, 0, 1, 1, -1}) {
		t.Errorf("visited labels %v", labels)
	}
	// The written catalogue gives the same answer with no maps.
	for _, s := range []*info.Summary{s, typed(t, GalaxySpec{Catalogue: spec.Output}, nil)} {
		g, c := *s.Galaxies, s.Classifiers["tweb"]
		g.Label, g.Alpha = "", nil
		want := info.Galaxies{Rows: 8, NotGalaxies: 1, Total: 7, NoPosition: 1, OutsideBox: 1, Unobserved: 1, Unlabelled: 1, Used: 3, Labels: []string{"blue", "red"}}
		if !cmp.Equal(g, want) || !cmp.Equal(*c.Counts, info.CountTable{{1, 0}, {0, 0}, {0, 0}, {0, 1}}) || *c.U3 != 1 || c.Undecided != 1 {
			t.Errorf("got %+v and %+v", g, c)
		}
	}
}

func TestLabelsAreSortedWhateverTheRowOrder(t *testing.T) {
	var visited []int
	s := typed(t, GalaxySpec{
		Catalogue: catalogueFile(t, "x y z kind\n0 0 0 10\n0 0 100 2\n0 0 200 Sa\n0 0 0 10\n"), Label: "kind",
		Visit: func(_ [3]float64, label int) { visited = append(visited, label) },
	}, smallMaps())
	if got := *s.Classifiers["tweb"].Counts; !slices.Equal(s.Galaxies.Labels, []string{"Sa", "2", "10"}) || !slices.Equal(visited, []int{2, 1, 0, 2}) ||
		!cmp.Equal(got, info.CountTable{{0, 0, 2}, {0, 1, 0}, {1, 0, 0}, {0, 0, 0}}) {
		t.Errorf("labels %q, visited %v, counts %v", s.Galaxies.Labels, visited, got)
	}
}

func TestAFailureLeavesTheOutputAlone(t *testing.T) {
	stopped, stop := context.WithCancel(t.Context())
	stop()
	long := "x y z\n" + strings.Repeat("0 0 1\n", 50000)
	for _, c := range []struct {
		ctx         context.Context
		text, cause string
	}{
		{t.Context(), long + "0 0 one\n" + long, "line 50002"},
		{t.Context(), "ra dec z\n10 20 15.2\n", "no galaxy lies inside the box"},
		{stopped, long, "canceled"},
	} {
		spec := GalaxySpec{Catalogue: catalogueFile(t, c.text), Output: catalogueFile(t, "earlier")}
		if err := TypeGalaxies(c.ctx, spec, smallMaps(), info.NewSummary()); err == nil || !strings.Contains(err.Error(), c.cause) {
			t.Errorf("got %v, want %q", err, c.cause)
		}
		kept, _ := os.ReadFile(spec.Output)
		if files, _ := os.ReadDir(filepath.Dir(spec.Output)); string(kept) != "earlier" || len(files) != 1 {
			t.Errorf("%s: the output is now %.20q, in a folder of %d files", c.cause, kept, len(files))
		}
	}
}
