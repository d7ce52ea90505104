package inputtest

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"math"
	"os"
	"strings"

	"weft/hdf5io"
)

// Npy returns an npy file of a cube given in C order. The type is "<f4", ">f4",
// "<f8" or ">f8".
func Npy(values []float32, dims [3]int, dtype string, fortran bool) []byte {
	text := fmt.Sprintf("{'descr': '%s', 'fortran_order': %s, 'shape': (%d, %d, %d), }",
		dtype, map[bool]string{false: "False", true: "True"}[fortran], dims[0], dims[1], dims[2])
	text += strings.Repeat(" ", 63-(10+len(text))%64) + "\n"
	out := append(binary.LittleEndian.AppendUint16([]byte("\x93NUMPY\x01\x00"), uint16(len(text))), text...)
	var order binary.AppendByteOrder = binary.LittleEndian
	if dtype[0] == '>' {
		order = binary.BigEndian
	}
	for i, v := range values {
		if fortran {
			v = values[(i%dims[0]*dims[1]+i/dims[0]%dims[1])*dims[2]+i/(dims[0]*dims[1])]
		}
		if dtype[2] == '4' {
			out = order.AppendUint32(out, math.Float32bits(v))
		} else {
			out = order.AppendUint64(out, math.Float64bits(float64(v)))
		}
	}
	return out
}

// WriteCube writes a cube as NumPy saves one of float32.
func WriteCube(path string, values []float32) error {
	n := side(values)
	return os.WriteFile(path, Npy(values, [3]int{n, n, n}, "<f4", false), 0o600)
}

func side(cube []float32) int { return int(math.Round(math.Cbrt(float64(len(cube))))) }

// WriteHDF5 writes cubes, one-element datasets and attributes of the root.
func WriteHDF5(path string, cubes map[string][]float32, scalars, attributes map[string]float64) error {
	f, err := hdf5io.Create(path)
	if err != nil {
		return err
	}
	defer f.Close()
	for name, cube := range cubes {
		n := side(cube)
		err = cmp.Or(err, hdf5io.WriteAll(f, name, cube, n, n, n))
	}
	for name, value := range scalars {
		err = cmp.Or(err, hdf5io.WriteAll(f, name, []float64{value}))
	}
	for name, value := range attributes {
		err = cmp.Or(err, hdf5io.SetAttr(f, "/", name, value))
	}
	return cmp.Or(err, f.Commit())
}
