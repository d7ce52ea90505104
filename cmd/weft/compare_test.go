package main

import (
	"slices"
	"strconv"

	"github.com/rogpeppe/go-internal/testscript"

	"weft/hdf5io"
)

func init() { scriptCommands["smallresult"] = writeSmallResult }

// writeSmallResult is "smallresult FILE BOX VERSION". It writes maps of 2³ voxels that are observed
// in the plane x = 0. There "sure" has certain voids at z = 0 and clusters at z = 1, and sheets
// under the second model; elsewhere it is half void, half sheet. "vague" equals its prior.
func writeSmallResult(ts *testscript.TestScript, _ bool, args []string) {
	f, err := hdf5io.Create(ts.MkAbs(args[0]))
	ts.Check(err)
	defer f.Close()
	for i, name := range []string{"box_size", "format_version"} {
		v, err := strconv.Atoi(args[1+i])
		ts.Check(err)
		ts.Check(hdf5io.SetAttr(f, "/", name, v))
	}
	ts.Check(hdf5io.SetAttrs(f, "/", "corner", []float64{0, 0, 0}))
	ts.Check(f.SetText("/", "classifiers", "vague\nsure"))
	ts.Check(f.SetText("/", "models", "lcdm\nother"))
	ts.Check(hdf5io.WriteAll(f, "/mask", []uint8{1, 1, 1, 1, 0, 0, 0, 0}, 2, 2, 2))
	const h = 0.5
	even := slices.Repeat([]float32{0.25}, 32)
	for name, values := range map[string][]float32{
		"/sure/posterior":               {1, 0, 1, 0, h, h, h, h, 0, 0, 0, 0, h, h, h, h, 24: 0, 1, 0, 1, 0, 0, 0, 0},
		"/sure/models/other/posterior":  {0, 0, 0, 0, h, h, h, h, 1, 1, 1, 1, h, h, h, h, 31: 0},
		"/vague/posterior":              even,
		"/vague/models/other/posterior": even,
	} {
		ts.Check(hdf5io.WriteAll(f, name, values, 4, 2, 2, 2))
	}
	for _, name := range []string{"/sure/prior", "/vague/prior"} {
		ts.Check(hdf5io.WriteAll(f, name, even[:4]))
	}
	ts.Check(f.Commit())
}
