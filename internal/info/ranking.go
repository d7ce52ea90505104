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
// divided by its best value. One that is undefined for some classifier is left out for all.
func (s *Summary) Rank(weights Weights) {
	ranking := &Ranking{Weights: Weights{}}
	scores, sum := make([]float64, len(s.Order)), 0.0
	if len(weights) == 0 {
		weights = Weights{"u1": 1, "u2": 1, "u3": 1}
	}
	for _, u := range AllUtilities {
		weight := weights[u.Key]
		relative := s.relativeToBest(u)
		if weight == 0 || relative == nil {
			continue
		}
		ranking.Weights[u.Key] = weight
		sum += weight
		for i, v := range relative {
			scores[i] += weight * v
		}
	}
	if s.Ranking = nil; sum == 0 {
		s.Notes = append(s.Notes, "there is no ranking: no utility that has a weight is defined for every classifier")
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
