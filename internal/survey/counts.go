package survey

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"weft/internal/config"
	"weft/internal/table"
)

// counts are a user's galaxies: dN/dz per square degree and bias, for each
// tracer, redshift and exposure. A row holds from halfway to the row before to
// halfway to the next.
type counts struct {
	tracers   []config.Tracer
	edges     []float64
	exposures []float64  // in minutes; one zero if the table has no such column
	rows      []countRow // by exposure, then by redshift
}

type countRow struct {
	source      *table.Row
	exposure, z float64
	dndz, bias  []float64 // of each tracer
}

func readCounts(b *config.MegaBin) (*counts, error) {
	c := &counts{tracers: b.Tracers}
	if len(c.tracers) == 0 {
		c.tracers = []config.Tracer{{Column: "dndz", BiasColumn: "bias"}}
	}
	known := []string{"z", "redshift", "exposure"}
	for _, tr := range c.tracers {
		known = append(known, tr.Column, cmp.Or(tr.BiasColumn, tr.Column))
	}
	t, err := table.Read(string(b.Table), known...)
	if err != nil {
		return nil, err
	}
	if err := c.readRows(t); err != nil {
		return nil, err
	}
	slices.SortStableFunc(c.rows, func(a, b countRow) int {
		return cmp.Or(cmp.Compare(a.exposure, b.exposure), cmp.Compare(a.z, b.z))
	})
	var z []float64
	for i, r := range c.rows {
		switch {
		case i == 0 || r.exposure != c.rows[i-1].exposure:
			c.exposures = append(c.exposures, r.exposure)
		case r.z == c.rows[i-1].z:
			return nil, r.source.Errorf("z = %g is given twice", r.z)
		}
		if len(c.exposures) == 1 {
			z = append(z, r.z)
		}
	}
	for i, r := range c.rows {
		if len(c.rows) != len(z)*len(c.exposures) || r.z != z[i%len(z)] {
			return nil, fmt.Errorf("%s must list the same redshifts for each exposure", t.Path)
		}
	}
	last := len(z) - 1
	if last < 1 || z[last] > 10 {
		return nil, fmt.Errorf("%s needs two or more redshifts, up to 10", t.Path)
	}
	c.edges = []float64{max(0, z[0]-(z[1]-z[0])/2)}
	for i := range last {
		c.edges = append(c.edges, (z[i]+z[i+1])/2)
	}
	c.edges = append(c.edges, z[last]+(z[last]-z[last-1])/2)
	return c, nil
}

func (c *counts) readRows(t *table.Table) error {
	var failure error
	column := func(names ...string) []float64 {
		if failure != nil {
			return nil
		}
		var at int
		var values []float64
		if at, failure = t.Require(names...); failure == nil {
			values, failure = t.Floats(at)
		}
		if i := slices.IndexFunc(values, func(v float64) bool { return v < 0 }); failure == nil && i >= 0 {
			failure = t.Rows[i].Errorf("%s is negative", t.Names[at])
		}
		return values
	}
	z, exposures := column("redshift", "z"), make([]float64, len(t.Rows))
	if at, err := t.Column("exposure"); at >= 0 || err != nil {
		if exposures = column("exposure"); failure == nil && slices.Min(exposures) == 0 {
			return fmt.Errorf("%s: an exposure is 0", t.Path)
		}
	}
	var dndz, bias [][]float64
	for _, tr := range c.tracers {
		names := []string{tr.Column}
		if tr.Column == "dndz" {
			names = append(names, "dN/dz")
		}
		dndz = append(dndz, column(names...))
		if tr.Bias != nil {
			bias = append(bias, slices.Repeat([]float64{*tr.Bias}, len(t.Rows)))
		} else {
			bias = append(bias, column(tr.BiasColumn))
		}
	}
	if failure != nil {
		return failure
	}
	for i := range t.Rows {
		r := countRow{source: &t.Rows[i], exposure: exposures[i], z: z[i]}
		for k := range c.tracers {
			r.dndz, r.bias = append(r.dndz, dndz[k][i]), append(r.bias, bias[k][i])
		}
		c.rows = append(c.rows, r)
	}
	return nil
}

func (c *counts) redshifts() [2]float64     { return [2]float64{c.edges[0], c.edges[len(c.edges)-1]} }
func (c *counts) shortestExposure() float64 { return c.exposures[0] }

// observe interpolates in the logarithm of the exposure. Beyond the longest one
// there are no more galaxies. If the fibres are too few, all tracers are thinned alike.
func (c *counts) observe(p *patch, d *Design, s *Strategy) error {
	above, _ := slices.BinarySearch(c.exposures, s.Exposure)
	below, above := max(above-1, 0), min(above, len(c.exposures)-1)
	part := 0.0
	if above > below {
		part = math.Log(s.Exposure/c.exposures[below]) / math.Log(c.exposures[above]/c.exposures[below])
	}
	n, total := len(c.edges)-1, 0.0
	for i := range p.slices {
		sl := &p.slices[i]
		sl.tracers = make([]tracer, len(c.tracers))
		first, _ := slices.BinarySearch(c.edges[1:], sl.lo.z)
		for j := first; j < n && c.edges[j] < sl.hi.z; j++ {
			width := min(sl.hi.z, c.edges[j+1]) - max(sl.lo.z, c.edges[j])
			if width > slack {
				sl.count(&c.rows[below*n+j], width*(1-part))
				sl.count(&c.rows[above*n+j], width*part)
			}
		}
		for k := range sl.tracers {
			if tr := &sl.tracers[k]; tr.weight > 0 {
				tr.bias /= tr.weight
				tr.passive = c.tracers[k].Bias != nil
				total += tr.weight
			}
		}
	}
	if total == 0 {
		return impossible("the table has no galaxies between z = %g and %g", s.ZMin, s.ZMax)
	}
	kept := min(1, d.targets(s)/total)
	p.perArea, p.density = true, func(*truth) float64 { return kept }
	return nil
}

// count adds a row's galaxies over a width in redshift, and their summed bias.
func (s *slice) count(r *countRow, width float64) {
	for k := range s.tracers {
		s.tracers[k].weight += width * r.dndz[k]
		s.tracers[k].bias += width * r.dndz[k] * r.bias[k]
	}
}
