package main

import (
	"bufio"
	"bytes"
	_ "embed"
	"encoding/binary"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"weft/internal/classify"
	"weft/internal/mesh"
)

// timeTypes times a classification, and returns its types with z fastest.
func (b *bench) timeTypes(classification func() (*classify.Types, error)) (seconds float64, types []uint8, err error) {
	var last *classify.Types
	defer func() { last.Free() }()
	seconds, err = b.fastest(func() (err error) {
		last.Free()
		last, err = classification()
		return err
	})
	if err != nil {
		return 0, nil, err
	}
	return seconds, flatten(b.size, last.Row), nil
}

// differences counts the types that differ from those at the end of a peer's
// file, where index gives the place of each.
func (b *bench) differences(types []uint8, name string, index func(i int) int) (count int, err error) {
	theirs, err := os.ReadFile(filepath.Join(b.scratch, name))
	if err != nil {
		return 0, err
	}
	if len(theirs) < len(types) {
		return 0, fmt.Errorf("%s is too short", name)
	}
	theirs = theirs[len(theirs)-len(types):]
	for i, t := range types {
		if t != theirs[index(i)] {
			count++
		}
	}
	return count, nil
}

// writeBinary puts a header and then values in a file of the scratch folder.
func (b *bench) writeBinary(name string, header []int32, values []float32) error {
	var data bytes.Buffer
	_ = binary.Write(&data, binary.NativeEndian, header) // neither a buffer nor these types can fail
	_ = binary.Write(&data, binary.NativeEndian, values)
	return b.write(name, data.String())
}

//go:embed pylians.py
var pyliansScript string

const pyliansMethod = "Without file I/O; the fastest of --repeats runs. Pylians gives the tensor, and a Numba loop counts its signs. " +
	"Its Green function is the finite-difference one, so some types differ."

func comparePylians(b *bench, python string) ([]race, error) {
	delta, err := b.linearField(b.size, b.box(), 0)
	defer delta.Free()
	if err != nil {
		return nil, err
	}
	if err := b.writeBinary("delta.f32", nil, flatten(b.size, delta.Row)); err != nil {
		return nil, err
	}
	p, err := b.measure(b.command(python, "-c", pyliansScript, strconv.Itoa(b.size), strconv.Itoa(b.threads), strconv.Itoa(b.repeats)))
	if err != nil {
		return nil, err
	}
	peer, err := strconv.ParseFloat(strings.TrimSpace(string(p.stdout)), 64)
	if err != nil {
		return nil, err
	}
	ours, types, err := b.timeTypes(func() (*classify.Types, error) {
		return classify.New(b.worker(), b.box(), b.size).Field(classify.Spec{Method: classify.TWeb}, delta)
	})
	if err != nil {
		return nil, err
	}
	differ, err := b.differences(types, "pylians.u8", func(i int) int { return i })
	return []race{{"T-web", peer, ours, percent(1-float64(differ)/cube(b.size)) + " of the types agree"}}, err
}

const origamiMethod = "On particles that Weft has evolved, without file I/O. Weft's time is the fastest of --repeats runs."

func compareOrigami(b *bench, path string) ([]race, error) {
	particles, _, err := b.evolve(2 * b.size)
	if err != nil {
		return nil, err
	}
	defer particles.Free()
	if err := b.writeBinary("positions", []int32{int32(cube(b.size))}, origamiPositions(particles)); err != nil {
		return nil, err
	}
	peer, err := b.origamitag(path)
	if err != nil {
		return nil, err
	}
	ours, types, err := b.timeTypes(func() (*classify.Types, error) {
		return classify.New(b.worker(), b.box(), b.size/2).Lattice(classify.Spec{Method: classify.Origami}, particles)
	})
	if err != nil {
		return nil, err
	}
	differ, err := b.differences(types, "tag.dat", func(i int) int { return xFastest(i, b.size) })
	return []race{{"ORIGAMI", peer, ours, fmt.Sprintf("%d of %d types differ", differ, len(types))}}, err
}

// xFastest turns the index of a cell with z fastest into ORIGAMI's.
func xFastest(i, n int) int { return i/(n*n) + i/n%n*n + i%n*n*n }

// origamiPositions lists every x, then every y, then every z, in ORIGAMI's order.
func origamiPositions(l *mesh.Lattice) []float32 {
	n := l.N
	positions := make([]float32, 3*n*n*n)
	for axis, stride := range []int{n * n, n, 1} {
		for i, displacement := range flatten(n, l.Disp[axis].Row) {
			x := float64(i/stride%n)*l.Box/float64(n) + float64(displacement)
			positions[axis*n*n*n+xFastest(i, n)] = float32(x - l.Box*math.Floor(x/l.Box))
		}
	}
	return positions
}

// origamitag returns the seconds between the program's two messages that enclose its work.
func (b *bench) origamitag(path string) (float64, error) {
	split := 2 // its threads share out split³ blocks
	for split*split*split < 4*b.threads {
		split *= 2
	}
	if b.size%split != 0 {
		return 0, fmt.Errorf("--size must be a multiple of %d", split)
	}
	// The program reads these lines by their place, and needs them all.
	err := b.write("origami.txt", fmt.Sprintf("#\nposfile positions\noutdir .\ntaglabel /\nboxsize %v\nnp1d %d\nnsplit %d\nnumfiles 0\n"+
		"\n#\nbuffer 0.1\nndiv 2\n\n#\nvolcut 0.01\nnpmin 20\nhalolabel none\n", b.box(), b.size, split))
	if err != nil {
		return 0, err
	}
	cmd := b.command("stdbuf", "-oL", path, "origami.txt")
	stdout, err := cmd.StdoutPipe()
	if err != nil {
		return 0, err
	}
	if err := cmd.Start(); err != nil {
		return 0, err
	}
	heard, last := map[string]time.Time{}, ""
	for lines := bufio.NewScanner(stdout); lines.Scan(); {
		last = lines.Text()
		word, _, _ := strings.Cut(last, " ")
		heard[word] = time.Now()
	}
	_ = cmd.Wait() // it exits with 1 when it succeeds, and with 0 when it fails
	if heard["Writing"].IsZero() {
		return 0, fmt.Errorf("%s stopped after %q (%v)", path, last, cmd.ProcessState)
	}
	return heard["Writing"].Sub(heard["Calculating"]).Seconds(), nil
}
