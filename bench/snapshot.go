package main

import (
	"encoding/json"
	"fmt"
	"math"
	"path/filepath"
	"syscall"

	"weft/internal/input/inputtest"
	"weft/internal/pipeline"
	"weft/internal/slab"
)

func init() {
	register(suite{name: "snapshot", summary: "weft classify on a snapshot of --size³ particles in random order", run: timeSnapshot})
}

func timeSnapshot(b *bench) error {
	stages := []string{"read", "tweb", "diva", "origami", "write"}
	rows := [][]string{append([]string{"file", "seconds", "peak GB"}, stages...)}
	particles, err := b.shuffledParticles()
	if err != nil {
		return err
	}
	// The binary file is written whole from memory, so it is split.
	eighths := make([]int, 8)
	for i := range eighths {
		lo, hi := slab.Split(len(particles.IDs), len(eighths), i)
		eighths[i] = hi - lo
	}
	files := []struct {
		name   string
		layout inputtest.Layout
		path   string
	}{
		{name: "Gadget-4 HDF5", layout: inputtest.Layout{Format: inputtest.Gadget4, Kpc: true}},
		{name: "Gadget binary, 8 files, 64-bit IDs", layout: inputtest.Layout{Format: inputtest.Gadget2, LongIDs: true, Split: eighths}},
	}
	for i := range files {
		paths, err := inputtest.WriteSnapshot(filepath.Join(b.scratch, fmt.Sprint("snap", i)), particles, files[i].layout)
		if err != nil {
			return err
		}
		files[i].path = paths[0]
	}
	syscall.Sync() // or the disk would still be busy with them

	for _, file := range files {
		var best process
		for range b.repeats {
			p, err := b.weft("classify", file.path, "-o", "types.h5", "--json")
			if err != nil {
				return err
			}
			if best.stdout == nil || p.seconds < best.seconds {
				best = p
			}
		}
		var result pipeline.Classified
		if err := json.Unmarshal(best.stdout, &result); err != nil {
			return err
		}
		row := []string{file.name, figure(best.seconds), figure(float64(best.peak) / 1e9)}
		for _, stage := range stages {
			row = append(row, figure(result.Seconds[stage]))
		}
		rows = append(rows, row)
	}
	b.table(fmt.Sprintf("weft classify, %d³ particles in random order", b.size), rows,
		"The whole process, with the files in the page cache; the stages are in seconds. The particles are a simulation of half the side, repeated along each axis.")
	return nil
}

// shuffledParticles returns --size³ particles in random order. They are eight
// copies of a simulation at the usual resolution, and so cluster as real ones do.
func (b *bench) shuffledParticles() (inputtest.Particles, error) {
	half := *b
	half.size = b.size / 2
	l, _, err := half.evolve(b.size)
	if err != nil {
		return inputtest.Particles{}, err
	}
	defer l.Free()
	n, box := 2*l.N, 2*l.Box
	p := inputtest.Particles{Box: box, Pos: make([][3]float32, n*n*n), Vel: make([][3]float32, n*n*n), IDs: make([]uint64, n*n*n)}
	for i := range p.IDs {
		site := [3]int{i / (n * n), i / n % n, i % n}
		for axis, q := range site {
			x := float64(q)*box/float64(n) + float64(l.Disp[axis].Row(site[0]%l.N, site[1]%l.N)[site[2]%l.N])
			p.Pos[i][axis] = float32(x - box*math.Floor(x/box))
		}
		p.IDs[i] = uint64(i + 1)
	}
	p.Shuffle()
	return p, nil
}
