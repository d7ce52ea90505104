package info

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
)

// Weights gives each utility's weight by its key; one that is absent weighs nothing.
type Weights map[string]float64

// Check refuses unknown keys, negative weights, and weights that are all zero. No weights at all
// is valid, and means equal ones for U1, U2 and U3.
func (w Weights) Check() error {
	sum := 0.0
	for _, key := range slices.Sorted(maps.Keys(w)) {
		if !slices.ContainsFunc(AllUtilities, func(u Utility) bool { return u.Key == key }) {
			return fmt.Errorf("no utility is called %q: the weights are u1, u1_prime, u2, u2_prime and u3", key)
		}
		if Finite(w[key]) == nil || w[key] < 0 {
			return fmt.Errorf("the weight of %s is %v: it must be zero or positive", key, w[key])
		}
		sum += w[key]
	}
	if len(w) > 0 && sum == 0 {
		return errors.New("every weight is zero")
	}
	return nil
}

// Ranking orders the classifiers by their weighted utilities.
type Ranking struct {
	Weights Weights `json:"weights"` // those that took part, scaled to sum to 1
	Scores  []Score `json:"scores"`  // the best first
}

// Score is a classifier's weighted mean of utility / best utility: 1 if it wins every aim.
type Score struct {
	Classifier string  `json:"classifier"`
	Score      float64 `json:"score"`
}

// Rank sets s.Ranking from checked weights. The utilities have different units, so each is
// divided by its best value. One that is undefined for some classifier is left out for all, and so
// is a noisy one that the user has not asked for: it would reward the noisiest classifier.
func (s *Summary) Rank(weights Weights) {
	ranking := &Ranking{Weights: Weights{}}
	scores, sum := make([]float64, len(s.Order)), 0.0
	chosen := len(weights) > 0
	if !chosen {
		weights = Weights{"u1": 1, "u2": 1, "u3": 1}
	}
	for _, u := range AllUtilities {
		weight := weights[u.Key]
		relative := s.relativeToBest(u)
		if weight == 0 || relative == nil {
			continue
		}
		if best := s.Order[slices.Index(relative, 1)]; s.Classifiers[best].Noisy(u) {
			note := fmt.Sprintf("much of %s is the noise of a short chain, since %s scores over half as much outside the survey", u.Symbol, best)
			if !chosen {
				s.Notes = append(s.Notes, note+": the ranking leaves it out")
				continue
			}
			s.Notes = append(s.Notes, note)
		}
		ranking.Weights[u.Key] = weight
		sum += weight
		for i, v := range relative {
			scores[i] += weight * v
		}
	}
	if s.Ranking = nil; sum == 0 {
		s.Notes = append(s.Notes, "there is no ranking: no utility that has a weight is usable for every classifier")
		return
	}
	for key := range ranking.Weights {
		ranking.Weights[key] /= sum
	}
	for i, name := range s.Order {
		ranking.Scores = append(ranking.Scores, Score{name, scores[i] / sum})
	}
	slices.SortStableFunc(ranking.Scores, func(a, b Score) int { return cmp.Compare(b.Score, a.Score) })
	s.Ranking = ranking
}

// Noisy reports whether U1 or U2 is less than twice the same divergence outside the survey, where
// it comes from the finite number of samples and not from data.
func (c *Utilities) Noisy(u Utility) bool {
	inside, _ := u.Of(c)
	inverseOutside := map[string]*float64{"u1": c.U1Prime, "u2": c.U2Prime}[u.Key]
	return inside != nil && inverseOutside != nil && *inside**inverseOutside < 2
}

// relativeToBest returns each classifier's utility over the best one's, or nil if that is undefined.
func (s *Summary) relativeToBest(u Utility) []float64 {
	values, best := make([]float64, len(s.Order)), 0.0
	for i, name := range s.Order {
		v, _ := u.Of(s.Classifiers[name])
		if v == nil {
			return nil
		}
		values[i], best = *v, max(best, *v)
	}
	if best == 0 {
		return nil
	}
	for i := range values {
		values[i] /= best
	}
	return values
}
