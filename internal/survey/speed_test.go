package survey

import (
	"testing"

	"weft/internal/config"
)

func preset(tb testing.TB, name string, change func(*config.Survey)) (*Model, *Outlook) {
	tb.Helper()
	s := config.SurveyPreset(name)
	change(&s)
	m, err := New(&s)
	if err != nil {
		tb.Fatal(err)
	}
	o, err := m.Observe(m.Design())
	if err != nil {
		tb.Fatal(err)
	}
	return m, o
}

func asItIs(*config.Survey) {}

func BenchmarkMapByQuadrature(b *testing.B) {
	m, o := preset(b, "sumire", asItIs)
	for i := 0; b.Loop(); i++ {
		if _, err := o.Point(b.Context(), i*37%m.Points(), Quadrature); err != nil {
			b.Fatal(err)
		}
	}
}

func BenchmarkGaussianArea(b *testing.B) {
	m, _ := preset(b, "sumire", func(s *config.Survey) { s.Low.Share, s.High.Share, s.Optimize.Figure = 0.5, 0.5, figureArea })
	search := m.newSearch()
	for b.Loop() {
		if _, _, err := search.fast(b.Context(), m.Design()); err != nil {
			b.Fatal(err)
		}
	}
}
