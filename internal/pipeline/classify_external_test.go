//go:build external

package pipeline

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func outsideFile(name string) string { return filepath.Join(os.Getenv("WEFT_DATA"), name) }

func TestExternalOrigamiTagsAreTheOriginalProgramsOwn(t *testing.T) {
	gadget4, err := os.ReadFile(outsideFile("snapshots/gadget4_lcdm_gas_004.origami.u8"))
	if err != nil {
		t.Fatal(err)
	}
	for name, want := range map[string][]uint8{
		"snapshots/gadget4_lcdm_gas_004.hdf5": gadget4,
		"nbody/lcdm_64.h5:/positions":         storedValues[uint8](t, outsideFile("nbody/lcdm_64.h5"), "origami_type"),
		"nbody/w-0.9_64.h5:/positions":        storedValues[uint8](t, outsideFile("nbody/w-0.9_64.h5"), "origami_type"),
	} {
		differ := 0
		for i, tag := range storedValues[uint8](t, classified(t, ClassifySpec{Input: outsideFile(name)}).Output, "origami/type") {
			if tag != want[i] {
				differ++
			}
		}
		t.Logf("%s: %d of %d tags differ", name, differ, len(want))
		if differ > len(want)/100000 {
			t.Fail()
		}
	}
}

func TestExternalGadgetSetOpensByAnyName(t *testing.T) {
	for _, suffix := range []string{"", ".0", ".1"} {
		c := classified(t, ClassifySpec{Input: outsideFile("snapshots/test_g2_snap" + suffix)})
		if c.Particles != 4096 || c.Box != 3 || len(c.Order) != 3 {
			t.Errorf("%+v", c)
		}
	}
}

func TestExternalRepeatedIDsAllowTheTWebAlone(t *testing.T) {
	name := outsideFile("snapshots/disperse_simu_32_id.gad")
	if c := classified(t, ClassifySpec{Input: name}); !slices.Equal(c.Order, []string{"tweb"}) || c.Box != 50 {
		t.Errorf("%+v", c)
	}
	for _, method := range []string{"diva", "origami"} {
		_, err := Classify(t.Context(), ClassifySpec{Input: name, Output: filepath.Join(t.TempDir(), "x.h5"), Methods: []string{method}, Threads: 1})
		if err == nil || !strings.Contains(err.Error(), "IDs are not distinct") {
			t.Errorf("%s: %v", method, err)
		}
	}
}
