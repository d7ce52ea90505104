package main

import (
	"cmp"
	"fmt"
	"runtime"
	"strings"

	"github.com/spf13/cobra"

	"weft/internal/cosmo"
	"weft/internal/input"
	"weft/internal/pipeline"
	"weft/slurm"
)

// fieldFlags are the flags that classify and simulate share.
type fieldFlags struct {
	pipeline.FieldSpec
	threads int
}

// cosmologyFlags are named as the settings are, with a hyphen for the underscore.
var cosmologyFlags = []struct {
	name, help string
	sdss       float64
}{
	{"omega-m", "density of all matter today", cosmo.SDSS.OmegaM},
	{"omega-b", "density of baryons today", cosmo.SDSS.OmegaB},
	{"h", "H0 in units of 100 km/s/Mpc", cosmo.SDSS.H},
	{"sigma8", "linear amplitude today", cosmo.SDSS.Sigma8},
	{"n-s", "primordial spectral index", cosmo.SDSS.NS},
	{"w0", "dark energy's equation of state today", cosmo.SDSS.W0},
	{"wa", "its slope, in w = w0 + wa (1 - a)", cosmo.SDSS.WA},
}

func (f *fieldFlags) add(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.Float64Var(&f.Box, "box", 0, "`side` of the box in Mpc/h, if the file does not state it")
	flags.IntVar(&f.threads, "threads", 0, "threads to use (default: one for each core)")
	flags.IntVar(&f.Sign, "sign", 0, "-1 if a field is stored with its sign flipped (default: from a BORG file's evolved density, else 1)")
	flags.Float64Var(&f.ScaleFactor, "scale-factor", 0, "scale factor at which a linear field is stored (default: the file's, else 1)")
	flags.BoolVar(&f.Unchecked, "no-check", false, "take a field as it is, though its statistics contradict its kind")
	flags.StringVar(&f.Spectrum, "spectrum", "", "CLASS or CAMB `table` of the linear spectrum today (default: Eisenstein and Hu's)")
	for _, p := range cosmologyFlags {
		flags.Float64(p.name, 0, fmt.Sprintf("%s (default: the file's, else %g)", p.help, p.sdss))
	}
}

// parse completes the values, once the command line has been read.
func (f *fieldFlags) parse(cmd *cobra.Command) (err error) {
	flags := cmd.Flags()
	// The library reads a zero as "not given".
	for _, name := range []string{"box", "sign", "scale-factor", "grid", "particles", "mesh"} {
		if flags.Changed(name) && flags.Lookup(name).Value.String() == "0" {
			return fmt.Errorf("--%s cannot be 0", name)
		}
	}
	if f.threads < 0 || f.threads > maxLocal {
		return fmt.Errorf("--threads must lie between 1 and %d, not %d", maxLocal, f.threads)
	}
	f.threads = cmp.Or(f.threads, slurm.Here().Threads, runtime.GOMAXPROCS(0))
	f.Cosmology = input.Parameters{}
	for _, p := range cosmologyFlags {
		if flags.Changed(p.name) && err == nil {
			f.Cosmology[strings.ReplaceAll(p.name, "-", "_")], err = flags.GetFloat64(p.name)
		}
	}
	return err
}

// addOutputFlag adds the required -o.
func addOutputFlag(cmd *cobra.Command, output *string, help string) {
	cmd.Flags().StringVarP(output, "output", "o", "", help)
	cmd.PreRunE = func(*cobra.Command, []string) error {
		if *output == "" {
			return fmt.Errorf("name the output with -o (usage: %s)", cmd.UseLine())
		}
		return nil
	}
}
