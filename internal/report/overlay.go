package report

import (
	"fmt"
	"math"
	"strings"

	"weft/hdf5io"
)

// A spot is a place in a plane, in voxels from its bottom left corner.
type spot struct{ u, z float32 }

// An overlay is what is drawn over one plane of the maps.
type overlay struct {
	outline  [][2]spot // the edges between observed and unobserved voxels
	galaxies []spot
}

// outlineOf traces the edge of the positive values, joining steps that lie in line.
func outlineOf(mask plane) (edges [][2]spot) {
	n := mask.side
	trace := func(across, along int, place func(i, j int) spot) {
		for i := 1; i < n; i++ {
			start := 0
			for j := range n + 1 {
				if j < n && (mask.values[i*across+j*along] > 0) != (mask.values[(i-1)*across+j*along] > 0) {
					continue
				}
				if j > start {
					edges = append(edges, [2]spot{place(i, start), place(i, j)})
				}
				start = j + 1
			}
		}
	}
	trace(n, 1, func(i, j int) spot { return spot{float32(i), float32(j)} })
	trace(1, n, func(i, j int) spot { return spot{float32(j), float32(i)} })
	return edges
}

// maxGalaxies is the most that one plane shows: more would hide the map.
const maxGalaxies = 2500

// galaxiesByPlane sorts the galaxies into the planes of their nearest nodes. A
// crowded plane keeps every second, fourth … of them.
func (v *volume) galaxiesByPlane() ([][]spot, error) {
	const name, batch = "/galaxies/position", 1 << 16
	planes := make([][]spot, v.grid)
	if !v.file.HasDataset(name) {
		return planes, nil
	}
	data, err := v.file.Dataset(name)
	if err != nil {
		return nil, err
	}
	seen, halvings := make([]int, v.grid), make([]int, v.grid)
	buffer := make([]float32, 3*batch)
	for first, total := 0, data.Len()/3; first < total; first += batch {
		count := min(batch, total-first)
		if err := hdf5io.Read(data, buffer[:3*count], []int{first, 0}, []int{count, 3}); err != nil {
			return nil, err
		}
		for i := range count {
			var p [3]float32
			inside := true
			for axis := range p {
				p[axis] = float32(v.extent(axis).fraction(float64(buffer[3*i+axis]))) * float32(v.grid)
				inside = inside && p[axis] >= 0 && p[axis] < float32(v.grid)
			}
			if !inside {
				continue
			}
			at := int(p[v.normal])
			if seen[at]%(1<<halvings[at]) == 0 {
				planes[at] = append(planes[at], spot{p[1-v.normal], p[2]})
			}
			seen[at]++
			if len(planes[at]) > maxGalaxies {
				planes[at] = everySecond(planes[at])
				halvings[at]++
			}
		}
	}
	return planes, nil
}

func everySecond(spots []spot) []spot {
	kept := spots[:0]
	for i := 0; i < len(spots); i += 2 {
		kept = append(kept, spots[i])
	}
	return kept
}

// svgUnits is the side of a panel in the coordinates of the page's paths.
const svgUnits = 4096

// svg gives the outline and the galaxies as SVG paths; a galaxy is a line of no length.
func (o overlay) svg(grid int) (outline, galaxies string) {
	place := func(s spot) string {
		unit := svgUnits / float64(grid)
		return fmt.Sprintf("%g %g", math.Round(float64(s.u)*unit), svgUnits-math.Round(float64(s.z)*unit))
	}
	var edges, dots strings.Builder
	for _, e := range o.outline {
		edges.WriteString("M" + place(e[0]) + "L" + place(e[1]))
	}
	for _, s := range o.galaxies {
		dots.WriteString("M" + place(s) + "h0")
	}
	return edges.String(), dots.String()
}
