package main

import (
	"errors"
	"fmt"
)

var (
	colaHaloPath = command.Flags().String("cola-halo", "", "peers: the cola_halo `program`, built with OpenMP")
	origamiPath  = command.Flags().String("origami", "", "peers: ORIGAMI's origamitag `program`, built with OpenMP")
	pyliansPath  = command.Flags().String("pylians", "", "peers: a Python `program` that can import Pylians and Numba")
)

func init() {
	register(suite{
		name:    "peers",
		summary: "other programs beside Weft, for each of --cola-halo, --origami and --pylians that is given",
		run:     comparePeers,
	})
}

// A race is one job, as a peer and Weft did it.
type race struct {
	job        string
	peer, weft float64 // seconds
	remark     string
}

func comparePeers(b *bench) error {
	given := false
	for _, peer := range []struct {
		name, path string
		compare    func(b *bench, path string) ([]race, error)
		method     string
	}{
		{"Pylians", *pyliansPath, comparePylians, pyliansMethod},
		{"ORIGAMI", *origamiPath, compareOrigami, origamiMethod},
		{"cola_halo", *colaHaloPath, compareColaHalo, colaHaloMethod},
	} {
		if peer.path == "" {
			continue
		}
		given = true
		path, err := program(peer.path)
		if err != nil {
			return err
		}
		races, err := peer.compare(b, path)
		if err != nil {
			return fmt.Errorf("%s: %w", peer.name, err)
		}
		rows := [][]string{{"job", peer.name + " (s)", "Weft (s)", "ratio", ""}}
		for _, r := range races {
			rows = append(rows, []string{r.job, figure(r.peer), figure(r.weft), figure(r.peer / r.weft), r.remark})
		}
		b.table(fmt.Sprintf("Beside %s, %d³ in %g Mpc/h", peer.name, b.size, b.box()), rows, peer.method)
	}
	if !given {
		return errors.New("give at least one of --cola-halo, --origami and --pylians")
	}
	return nil
}
