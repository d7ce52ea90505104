package report

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"weft/internal/info"
)

// orNaN reads a value that may be undefined.
func orNaN(v *float64) float64 {
	if v == nil {
		return math.NaN()
	}
	return *v
}

// withError formats a value to the two significant digits of its error.
func withError(value, spread float64) string {
	if !finite(value) || !(spread > 0) {
		return significant(value)
	}
	decimals := min(decimalsFor(spread, 2), decimalsFor(value, 6))
	return fixedPoint(value, decimals) + " ± " + fixedPoint(spread, decimals)
}

// A standing is one classifier's value of a utility.
type standing struct {
	name          string
	value, spread float64
}

// standings lists the classifiers for which a utility is defined, the best first.
func standings(s *info.Summary, u info.Utility) (list []standing) {
	for _, name := range s.Order {
		if value, spread := u.Of(s.Classifiers[name]); value != nil {
			list = append(list, standing{name, *value, orNaN(spread)})
		}
	}
	slices.SortStableFunc(list, func(a, b standing) int { return cmp.Compare(b.value, a.value) })
	return list
}

// level reports whether the best two cannot be told apart. Their errors are added
// in quadrature, which is cautious, since both come from the same volume.
func level(best, next standing) bool {
	gap := best.value - next.value
	return gap == 0 || gap < math.Hypot(best.spread, next.spread)
}

// margin says by how much the best leads the next.
func margin(best, next standing) string {
	ratio := best.value / next.value
	var text string
	switch {
	case best.value == next.value:
		return "equal to " + next.name
	case !(next.value > 0):
		text = next.name + " scores nothing"
	case ratio >= 2:
		text = fmt.Sprintf("%s times %s", fixedPoint(ratio, decimalsFor(ratio, 2)), next.name)
	default:
		text = fmt.Sprintf("%s%% above %s", fixedPoint(100*(ratio-1), decimalsFor(100*(ratio-1), 2)), next.name)
	}
	if level(best, next) {
		text += ", within the errors"
	}
	return text
}

// webAnswer says which classifier wins which of the main aims.
func webAnswer(s *info.Summary) []string {
	var sentences []string
	for _, u := range info.AllUtilities {
		list := standings(s, u)
		switch {
		case len(list) == 0 || strings.HasSuffix(u.Key, "_prime"):
		case s.Classifiers[list[0].name].Noisy(u):
			sentences = append(sentences, fmt.Sprintf("For %s, %s reaches %s = %s %s, but much of that is noise: it scores over half as much outside the survey.",
				u.Aim, list[0].name, u.Symbol, significant(list[0].value), u.Unit))
		case len(list) == 1:
			sentences = append(sentences, fmt.Sprintf("For %s, %s reaches %s = %s %s.", u.Aim, list[0].name, u.Symbol, significant(list[0].value), u.Unit))
		case level(list[0], list[1]):
			sentences = append(sentences, fmt.Sprintf("For %s, %s and %s are level.", u.Aim, list[0].name, list[1].name))
		default:
			sentences = append(sentences, fmt.Sprintf("For %s, %s is best: %s.", u.Aim, list[0].name, margin(list[0], list[1])))
		}
	}
	if len(sentences) == 0 {
		return []string{"No utility is defined in this run."}
	}
	return sentences
}

func aimTable(s *info.Summary) table {
	t := table{Prose: true, Header: []string{"Aim", "Utility", "Best classifier", "By how much"}}
	add := func(aim, utility string, list []standing) {
		if len(list) > 1 {
			t.add(aim, utility, list[0].name, margin(list[0], list[1]))
		}
	}
	for _, u := range info.AllUtilities {
		add(u.Aim, u.Symbol, standings(s, u))
	}
	if s.Ranking != nil {
		var weights []string
		for _, u := range info.AllUtilities {
			if w := s.Ranking.Weights[u.Key]; w > 0 {
				weights = append(weights, fmt.Sprintf("%.2g %s", w, u.Symbol))
			}
		}
		var scores []standing
		for _, score := range s.Ranking.Scores {
			scores = append(scores, standing{score.Classifier, score.Score, math.NaN()})
		}
		add("all aims together", "score", scores)
		t.Note = "The score is " + strings.Join(weights, " + ") + ", with each utility divided by its best value."
	}
	return t
}

func utilityTable(s *info.Summary) table {
	t := table{
		Title: "Utilities", Header: []string{"Classifier"},
		Note: "More is better for each. Sh is the shannon, or bit. Errors are spatial: a jackknife over blocks of the box. " +
			"The floor is the KL divergence that this many effective samples give where the data say nothing: " +
			"if 1/U1′ is near it, U1′ measures the length of the chain and not the classifier. A dash is undefined in this run.",
	}
	for _, u := range info.AllUtilities {
		t.Header = append(t.Header, u.Symbol+" ["+u.Unit+"]")
	}
	t.Header = append(t.Header, "Effective samples", "1/U1′ [Sh]", "KL floor [Sh]")
	for _, name := range s.Order {
		c, row := s.Classifiers[name], []string{name}
		for _, u := range info.AllUtilities {
			value, spread := u.Of(c)
			row = append(row, withError(orNaN(value), orNaN(spread)))
		}
		t.add(append(row, significant(orNaN(c.EffectiveSamples)), significant(1/orNaN(c.U1Prime)), significant(orNaN(c.KLFloor)))...)
	}
	return t
}

func priorTables(s *info.Summary) []table {
	header := slices.Concat([]string{"Classifier"}, typeNames)
	late := table{Title: "Priors today", Header: append(slices.Clone(header), "From"),
		Note: "The volume fraction of each type, ± its scatter between realisations."}
	primordial := table{Title: "Primordial priors", Header: header}
	row := func(name string, prior, scatter *info.PMF) []string {
		cells := []string{name}
		for t, p := range prior {
			cell := fixedPoint(p, 4)
			if scatter != nil {
				cell += " ± " + fixedPoint(scatter[t], 4)
			}
			cells = append(cells, cell)
		}
		return cells
	}
	for _, name := range s.Order {
		c := s.Classifiers[name]
		if c.Prior != nil {
			late.add(append(row(name, c.Prior, c.PriorScatter), c.PriorSource)...)
		}
		if c.PrimordialPrior != nil {
			primordial.add(row(name, c.PrimordialPrior, c.PrimordialPriorScatter)...)
		}
	}
	return []table{late, primordial}
}

func galaxyTables(s *info.Summary) []table {
	g := s.Galaxies
	if g == nil {
		return nil
	}
	t := table{
		Title: "Galaxies by web type", Header: slices.Concat([]string{"Classifier", "Label"}, typeNames),
		Note: fmt.Sprintf("%d of the catalogue’s %d rows are used", g.Used, g.Rows),
	}
	for _, left := range []struct {
		count int64
		why   string
	}{
		{g.NotGalaxies, "are not galaxies"}, {g.NoPosition, "have no position"}, {g.OutsideBox, "lie outside the box"},
		{g.Unobserved, "lie in unobserved voxels"}, {g.Unlabelled, "have no label"},
	} {
		if left.count > 0 {
			t.Note += fmt.Sprintf("; %d %s", left.count, left.why)
		}
	}
	t.Note += "."
	for _, name := range s.Order {
		c := s.Classifiers[name]
		if c.Counts == nil {
			continue
		}
		for l, label := range g.Labels {
			row := []string{name, label}
			for _, counts := range c.Counts {
				row = append(row, strconv.FormatInt(counts[l], 10))
			}
			t.add(row...)
		}
		if c.Undecided > 0 {
			t.Note += fmt.Sprintf(" %s leaves %d undecided.", name, c.Undecided)
		}
	}
	return []table{t}
}
