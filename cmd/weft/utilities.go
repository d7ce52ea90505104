package main

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"weft/internal/info"
)

// utilityListings lays out a summary: priors, utilities, galaxy counts and ranking, as far as it
// has them.
func utilityListings(s *info.Summary) []listing {
	all := []listing{priorListing(s), galaxyListing(s), countListing(s), utilityListing(s), rankingListing(s)}
	all = slices.DeleteFunc(all, func(l listing) bool { return len(l.Rows) == 0 })
	for _, note := range s.Notes {
		all = append(all, listing{Note: "Note: " + note + "."})
	}
	return all
}

func priorListing(s *info.Summary) listing {
	l := listing{Title: "Priors", Header: slices.Concat([]string{"classifier"}, info.TypeNames[:], []string{"from"})}
	for _, name := range s.Order {
		if c := s.Classifiers[name]; c.Prior != nil {
			l.add(name, number(c.Prior[0], 4), number(c.Prior[1], 4), number(c.Prior[2], 4), number(c.Prior[3], 4), c.PriorSource)
		}
	}
	return l
}

func utilityListing(s *info.Summary) listing {
	l := listing{Title: "Utilities (more is better)", Header: []string{"classifier"}}
	if s.Mock {
		l.Title = "Utilities on a mock (more is better)"
	}
	for _, name := range s.Order {
		l.add(name)
	}
	// column adds one, unless it is undefined throughout.
	column := func(title string, of func(*info.Utilities) (value, spread *float64)) {
		cells := make([]string, len(s.Order))
		for i, name := range s.Order {
			cells[i] = measurement(of(s.Classifiers[name]))
		}
		if slices.ContainsFunc(cells, func(cell string) bool { return cell != "-" }) {
			l.Header = append(l.Header, title)
			for i, cell := range cells {
				l.Rows[i] = append(l.Rows[i], cell)
			}
		}
	}
	for _, u := range info.AllUtilities {
		column(u.Symbol+" ["+u.Unit+"]", u.Of)
	}
	if len(l.Header) == 1 {
		return listing{}
	}
	l.Note = "Errors: jackknife over spatial blocks."
	var chains, unplaced []string
	for _, name := range s.Order {
		c := s.Classifiers[name]
		if c.U3ErrorKind == info.OverGalaxies {
			unplaced = append(unplaced, name)
		}
		if c.EffectiveSamples != nil && c.KLFloor != nil {
			chains = append(chains, fmt.Sprintf("%s %.0f (%s)", name, *c.EffectiveSamples, measurement(info.Finite(1 / *c.KLFloor), nil)))
		}
	}
	if len(unplaced) > 0 {
		if s.Galaxies.Alpha == nil { // there were no maps
			l.Note = "Errors: jackknife over galaxies, which ignores their clustering."
		} else {
			l.Note += " For U3 of " + strings.Join(unplaced, ", ") + ", whose galaxies share one block, over galaxies."
		}
	}
	if len(chains) > 0 {
		l.Note += "\nEffective samples (and the U1′ that their noise alone would give, or more for DIVA and ORIGAMI): " + strings.Join(chains, ", ") + "."
	}
	return l
}

// measurement formats a value to four significant digits, and its error to as many decimals.
func measurement(value, spread *float64) string {
	if value == nil {
		return "-"
	}
	decimals := 0
	if *value != 0 {
		decimals = max(0, 3-int(math.Floor(math.Log10(math.Abs(*value)))))
	}
	if spread == nil {
		return number(*value, decimals)
	}
	return number(*value, decimals) + " ± " + number(*spread, decimals)
}

func galaxyListing(s *info.Summary) listing {
	g := s.Galaxies
	if g == nil {
		return listing{}
	}
	l := listing{Title: "Catalogue"}
	if g.NotGalaxies > 0 {
		l.add("stars and quasars", strconv.FormatInt(g.NotGalaxies, 10))
	}
	l.add("galaxies", strconv.FormatInt(g.Total, 10))
	for _, left := range []struct {
		why   string
		count int64
	}{
		{"without a position", g.NoPosition}, {"outside the box", g.OutsideBox},
		{"in unobserved voxels", g.Unobserved}, {"without a label", g.Unlabelled},
	} {
		if left.count > 0 {
			l.add("  "+left.why, strconv.FormatInt(left.count, 10))
		}
	}
	l.add("  used", strconv.FormatInt(g.Used, 10))
	return l
}

func countListing(s *info.Summary) listing {
	if s.Galaxies == nil {
		return listing{}
	}
	l := listing{Title: "Galaxies by type", Header: append([]string{"classifier", "label"}, info.TypeNames[:]...)}
	if s.Galaxies.Label != "" {
		l.Title += ", labelled by " + s.Galaxies.Label
	}
	var undecided []string
	for _, name := range s.Order {
		c := s.Classifiers[name]
		if c.Counts == nil {
			continue
		}
		for i, label := range s.Galaxies.Labels {
			row := []string{name, label}
			for _, counts := range c.Counts {
				row = append(row, strconv.FormatInt(counts[i], 10))
			}
			l.add(row...)
		}
		if c.Undecided > 0 {
			undecided = append(undecided, fmt.Sprintf("%s %d", name, c.Undecided))
		}
	}
	if len(undecided) > 0 {
		l.Note = "Undecided, and so left out: " + strings.Join(undecided, ", ") + "."
	}
	return l
}

func rankingListing(s *info.Summary) listing {
	if s.Ranking == nil || len(s.Order) < 2 {
		return listing{}
	}
	var terms []string
	for _, u := range info.AllUtilities {
		if weight := s.Ranking.Weights[u.Key]; weight > 0 {
			terms = append(terms, fmt.Sprintf("%.2g %s", weight, u.Symbol))
		}
	}
	l := listing{Title: "Ranking by " + strings.Join(terms, " + ") + ", each relative to its best"}
	for i, score := range s.Ranking.Scores {
		l.add(strconv.Itoa(i+1), score.Classifier, number(score.Score, 3))
	}
	return l
}
