package info

import (
	"strings"
	"testing"
)

// With a short chain, U2 is as large outside the survey as inside it.
func TestNoiseDoesNotDecideTheDefaultRanking(t *testing.T) {
	for _, c := range []struct {
		weights Weights
		winner  string
		leftOut bool
	}{{nil, "steady", true}, {Weights{"u1": 1, "u2": 1}, "jumpy", false}} {
		s := NewSummary()
		*s.Add("jumpy") = Utilities{U1: new(0.4), U1Prime: new(50.0), U2: new(0.005), U2Prime: new(1 / 0.005)}
		*s.Add("steady") = Utilities{U1: new(0.5), U1Prime: new(50.0), U2: new(0.0002), U2Prime: new(1 / 0.0002)}
		s.Rank(c.weights)
		notes := strings.Join(s.Notes, "\n")
		if s.Ranking.Scores[0].Classifier != c.winner || !strings.HasPrefix(notes, "much of U2 is the noise") || strings.Contains(notes, "leaves it out") != c.leftOut {
			t.Errorf("weights %v: %+v, %q", c.weights, s.Ranking, notes)
		}
	}
}
