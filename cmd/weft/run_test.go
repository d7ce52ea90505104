package main

import (
	"math"
	"math/rand/v2"
	"strconv"

	"github.com/rogpeppe/go-internal/testscript"

	"weft/internal/input/inputtest"
)

func init() { scriptCommands["whitenoise"] = writeWhiteNoise }

// writeWhiteNoise is "whitenoise FILE SEED [nan]": it writes a cube of 16³ as npy.
func writeWhiteNoise(ts *testscript.TestScript, _ bool, args []string) {
	seed, err := strconv.ParseUint(args[1], 10, 64)
	ts.Check(err)
	random, cube := rand.New(rand.NewPCG(seed, 1)), make([]float32, 16*16*16)
	for i := range cube {
		cube[i] = float32(random.NormFloat64())
	}
	if len(args) > 2 {
		cube[100] = float32(math.NaN())
	}
	ts.Check(inputtest.WriteCube(ts.MkAbs(args[0]), cube))
}
