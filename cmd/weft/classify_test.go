package main

import (
	"math"
	"os"
	"strconv"

	"github.com/rogpeppe/go-internal/testscript"

	"weft/internal/input/inputtest"
)

func init() { scriptCommands["brokeninputs"] = writeBrokenInputs }

// writeBrokenInputs writes wave.npy, a plane wave of the amplitude given, and
// inputs with one fault each: nan.npy, slab.npy and glass.hdf5.
func writeBrokenInputs(ts *testscript.TestScript, _ bool, args []string) {
	const n = 16
	amplitude, err := strconv.ParseFloat(args[0], 64)
	ts.Check(err)
	cube := make([]float32, n*n*n)
	for i := range cube {
		cube[i] = float32(amplitude * math.Cos(2*math.Pi*float64(i/(n*n))/n))
	}
	ts.Check(inputtest.WriteCube(ts.MkAbs("wave.npy"), cube))
	ts.Check(os.WriteFile(ts.MkAbs("slab.npy"), inputtest.Npy(cube, [3]int{8, 16, 32}, "<f4", false), 0o600))
	cube[n+2] = float32(math.NaN())
	ts.Check(inputtest.WriteCube(ts.MkAbs("nan.npy"), cube))

	glass := inputtest.Waves(n, 50, 1)
	glass.Shuffle()
	for i := range glass.IDs {
		glass.IDs[i] = uint64(i)
	}
	_, err = inputtest.WriteSnapshot(ts.MkAbs("glass"), glass, inputtest.Layout{Format: inputtest.Arepo})
	ts.Check(err)
}
