package main

import (
	"fmt"
	"math"
	"os/exec"
	"regexp"
	"strconv"
	"strings"

	"weft/internal/cosmo"
)

const colaHaloMethod = "Each is one run of 30 steps. As whole processes, both start from the same spectrum and write a snapshot; " +
	"cola_halo also draws its field and plans its FFTs, and Weft reads a field at half the lattice. " +
	"On several ranks, Weft's time is a whole `weft run` of one sample, with a T-web, the result file and the report in place of the snapshot."

func compareColaHalo(b *bench, path string) (races []race, err error) {
	if err := b.saveLinearField("linear.h5", b.size/2, b.box(), 0); err != nil {
		return nil, err
	}
	var table strings.Builder
	spectrum := cosmo.SDSS.Spectrum()
	for i := range 701 {
		k := math.Pow(10, -4+float64(i)/100)
		fmt.Fprintln(&table, k, spectrum.P(k))
	}
	if err := b.write("spectrum.dat", table.String()); err != nil {
		return nil, err
	}

	for _, factor := range []int{2, 1} {
		peer, peerSteps, err := b.colaHalo(b.command(path, "param.lua"), factor)
		if err != nil {
			return nil, err
		}
		forceMesh := factor * b.size
		ours, err := b.weft("simulate", "linear.h5", "-o", fmt.Sprintf("snapshot-%d.hdf5", factor), "--box", fmt.Sprint(b.box()),
			"--particles", fmt.Sprint(b.size), "--mesh", fmt.Sprint(forceMesh), "--steps", fmt.Sprint(colaSteps))
		if err != nil {
			return nil, err
		}
		particles, times, err := b.evolve(forceMesh)
		if err != nil {
			return nil, err
		}
		particles.Free()
		memory := fmt.Sprintf("%.0f and %.0f bytes a particle", float64(peer.peak)/cube(b.size), float64(ours.peak)/cube(b.size))
		races = append(races,
			race{fmt.Sprintf("mesh %d³, whole process", forceMesh), peer.seconds, ours.seconds, memory},
			race{fmt.Sprintf("mesh %d³, steps alone", forceMesh), peerSteps, times.Steps().Seconds(), ""})
	}

	mpirun := b.command("mpirun", "-n", strconv.Itoa(b.threads), path, "param.lua")
	mpirun.Env = append(mpirun.Env, "OMP_NUM_THREADS=1")
	peer, _, err := b.colaHalo(mpirun, 2)
	if err != nil {
		return nil, err
	}
	for _, way := range []string{"gRPC", "shared memory"} {
		ours, err := b.try(trial{size: b.size, samples: 1, ranks: b.threads, team: b.threads, threads: 1, grpc: way == "gRPC", twebOnly: true})
		if err != nil {
			return nil, err
		}
		races = append(races, race{
			fmt.Sprintf("mesh %d³, %d ranks of one thread", 2*b.size, b.threads), peer.seconds, ours.whole,
			fmt.Sprintf("Weft over %s, with %s s in exchange", way, figure(ours.exchange)),
		})
	}
	return races, nil
}

// colaTimer is the line of cola_halo's own timings that covers its steps.
var colaTimer = regexp.MustCompile(`(?m)^COLA +([0-9.]+) `)

// colaHalo runs cola_halo with a mesh of factor times the lattice, and also returns the seconds of its steps.
func (b *bench) colaHalo(cmd *exec.Cmd, factor int) (p process, steps float64, err error) {
	c := cosmo.SDSS
	err = b.write("param.lua", fmt.Sprintf(`nc = %d
boxsize = %v
pm_nc_factor = %d
ntimestep = %d
output_redshifts = {0.0}
omega_m = %v
h = %v
sigma8 = %v
powerspectrum = "spectrum.dat"
snapshot = "snp"
loglevel = 3
`, b.size, b.box(), factor, colaSteps, c.OmegaM, c.H, c.Sigma8))
	if err != nil {
		return p, 0, err
	}
	if p, err = b.measure(cmd); err != nil {
		return p, 0, err
	}
	timer := colaTimer.FindSubmatch(p.stdout)
	if timer == nil {
		return p, 0, fmt.Errorf("%s printed no timings", cmd)
	}
	steps, err = strconv.ParseFloat(string(timer[1]), 64)
	return p, steps, err
}
