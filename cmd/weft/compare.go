package main

import (
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"weft/internal/info"
	"weft/internal/input"
	"weft/internal/pipeline"
)

func init() {
	var spec pipeline.CompareSpec
	var maps mapFlags
	var weights map[string]string
	cmd := &cobra.Command{
		Use:   "compare MAP...",
		Short: "Compute entropy, KL, JS and the utilities from finished maps",
		Long: `Computes the information measures and utilities of finished posterior maps, and
ranks the classifiers. A MAP is a run's result.h5 or its folder, or an npz file
of the BORG SDSS release. All must share one grid.`,
		Example: `  weft compare out/result.h5 --weights u1=2,u1_prime=1
  weft compare borg_sdss_tweb.npz borg_sdss_diva.npz --mask sdss.fits --distance 0,600 \
      --prior tweb=0.14261,0.59561,0.24980,0.01198 --prior diva=0.20216,0.54845,0.22587,0.02352`,
		Args: cobra.MinimumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if spec.Galaxies.Catalogue == "" && (spec.Galaxies.Label != "" || spec.Galaxies.Columns != nil) {
				return errors.New("--label and --columns need --galaxies")
			}
			if err := maps.parse(); err != nil {
				return err
			}
			spec.MapSpec, spec.Weights = maps.MapSpec, info.Weights{}
			spec.Files = args
			for key, text := range weights {
				weight, err := strconv.ParseFloat(text, 64)
				if err != nil {
					return fmt.Errorf("--weights: %s is %q, not a number", key, text)
				}
				spec.Weights[key] = weight
			}
			summary, err := pipeline.Compare(cmd.Context(), spec)
			if err != nil {
				return err
			}
			return show(cmd, summary, append([]listing{measureListing(summary)}, utilityListings(summary)...)...)
		},
	}
	flags := cmd.Flags()
	flags.StringVarP(&spec.Output, "output", "o", "", "write the entropy, KL, JS and decision maps to this HDF5 `file`")
	flags.StringToStringVar(&weights, "weights", nil, "`weights` of u1, u1_prime, u2, u2_prime and u3 in the ranking")
	flags.Lookup("weights").DefValue = "u1=1,u2=1,u3=1"
	flags.StringVar(&spec.Galaxies.Catalogue, "galaxies", "", "a `catalogue`, for U3")
	addCatalogueFlags(cmd, &spec.Galaxies)
	maps.add(cmd)
	root.AddCommand(cmd)
}

// measureListing gives each classifier's mean entropy, and its mean JS from each other one.
func measureListing(s *info.Summary) listing {
	l := listing{
		Title:  fmt.Sprintf("Means over the %d observed voxels of %d [Sh]", s.Voxels.Observed, s.Voxels.Observed+s.Voxels.Unobserved),
		Header: []string{"classifier", "entropy"},
	}
	others := s.Order[:len(s.Order)-1]
	for _, name := range others {
		l.Header = append(l.Header, "JS from "+name)
	}
	for i, name := range s.Order {
		c := s.Classifiers[name]
		row := []string{name, measurement(c.Entropy, nil)}
		for j, other := range others {
			if row = append(row, ""); j < i {
				row[len(row)-1] = measurement(c.JS[other], nil)
			}
		}
		l.add(row...)
	}
	return l
}

// mapFlags are the flags that say how to read finished maps.
type mapFlags struct {
	pipeline.MapSpec
	distance []float64
	priors   []string
}

func (m *mapFlags) add(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringVar(&m.Mask.File, "mask", "", "the survey's `file`: a cube, a BORG restart set or a HEALPix map (default: the maps' own)")
	flags.Float64SliceVar(&m.distance, "distance", nil, "the observed range `near,far` in Mpc/h, for a HEALPix mask")
	flags.Lookup("distance").DefValue = ""
	flags.StringArrayVar(&m.priors, "prior", nil, "a classifier's `prior`, as name=void,sheet,filament,cluster (default: the file's, else the map's volume mean)")
	flags.Float64Var(&m.Alpha, "alpha", 1, "decide only where posterior/prior reaches this `ratio`")
}

// parse completes the MapSpec from the flags.
func (m *mapFlags) parse() error {
	if m.distance != nil {
		if len(m.distance) != 2 || m.Mask.File == "" {
			return errors.New("--distance takes two numbers, near,far, and needs --mask")
		}
		m.Mask.MinDistance, m.Mask.MaxDistance = m.distance[0], m.distance[1]
	}
	m.Priors = map[string]info.PMF{}
	for _, text := range m.priors {
		split := strings.LastIndex(text, "=")
		var values []float64
		for field := range strings.SplitSeq(text[split+1:], ",") {
			v, err := strconv.ParseFloat(strings.TrimSpace(field), 64)
			if err != nil || split < 1 {
				return fmt.Errorf("--prior %s: write it as name=void,sheet,filament,cluster", text)
			}
			values = append(values, v)
		}
		prior, err := input.NewPrior(values)
		if err != nil {
			return fmt.Errorf("--prior %s: %w", text[:split], err)
		}
		m.Priors[text[:split]] = *prior
	}
	return nil
}
