package hdf5io_test

import (
	"bytes"
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"weft/hdf5io"
)

func succeed(t *testing.T, errs ...error) {
	t.Helper()
	if err := errors.Join(errs...); err != nil {
		t.Fatal(err)
	}
}

// writeExample writes one object of every kind.
func writeExample(path string, s hdf5io.Storage) error {
	f, err := hdf5io.Create(path)
	if err != nil {
		return err
	}
	defer f.Close()
	d, err := hdf5io.CreateDataset[uint16](f, "/a/b/cube", []int{2, 2, 3}, s)
	if err != nil {
		return err
	}
	mixed := struct {
		pointer *hdf5io.File
		corner  [3]int
		ids     [1]uint64
	}{f, [3]int{-7, 0, 7}, [1]uint64{1<<63 + 1}}
	return errors.Join(
		hdf5io.Write(d, []uint16{7, 8, 9, 10, 11, 12}, []int{1, 0, 0}, []int{1, 2, 3}),
		hdf5io.Write(d, []uint16{1, 2, 3, 4, 5, 6}, []int{0, 0, 0}, []int{1, 2, 3}),
		hdf5io.WriteAll(f, "ids", mixed.ids[:]),
		hdf5io.WriteAll(f, "empty", []int{}),
		f.Link("/a/b/cube", "/c/same"),
		hdf5io.SetAttr(f, "/", "box", 187.5),
		hdf5io.SetAttrs(f, "/a/b/cube", "corner", mixed.corner[:]),
		f.SetText("/new", "unit", "h⁻¹ Mpc"),
		f.Commit())
}

func TestWhatIsWrittenIsRead(t *testing.T) {
	for _, s := range []hdf5io.Storage{{}, {Chunk: []int{1, 2, 3}, Deflate: 1, Checksum: true}} {
		path := filepath.Join(t.TempDir(), "x.h5")
		succeed(t, writeExample(path, s))
		f, err := hdf5io.Open(path)
		succeed(t, err)
		d, err := f.Dataset("/c/same")
		succeed(t, err)
		block := make([]float32, 4)
		ids, err1 := hdf5io.ReadAll[uint64](f, "ids")
		box, err2 := hdf5io.Attr[float64](f, "/", "box")
		corner, err3 := hdf5io.Attrs[float64](f, "/c/same", "corner")
		unit, err4 := f.Text("/new", "unit")
		names, err5 := f.List("/")
		succeed(t, hdf5io.Read(d, block, []int{0, 1, 1}, []int{2, 1, 2}), err1, err2, err3, err4, err5)
		if !slices.Equal(block, []float32{5, 6, 11, 12}) || ids[0] != 1<<63+1 || box != 187.5 || unit != "h⁻¹ Mpc" ||
			!slices.Equal(corner, []float64{-7, 0, 7}) || !slices.Equal(names, []string{"a", "c", "empty", "ids", "new"}) {
			t.Errorf("read %v %v %v %v %q %v", block, ids, box, corner, unit, names)
		}
		if !f.HasGroup("/a/b") || f.HasGroup("/ids") || f.HasDataset("/x/y") || !f.HasAttr("/", "box") || f.HasAttr("/x", "box") {
			t.Error("wrong answer on what exists")
		}
		if hdf5io.Read(d, block, []int{1, 1, 1}, []int{2, 1, 2}) == nil {
			t.Error("read a block outside the dataset")
		}
		f.Close()
	}
}

func TestEqualContentsGiveEqualBytes(t *testing.T) {
	var contents [2][]byte
	for i := range contents {
		time.Sleep(time.Duration(i) * 1100 * time.Millisecond) // timestamps count seconds
		path := filepath.Join(t.TempDir(), "x.h5")
		succeed(t, writeExample(path, hdf5io.Storage{}))
		var err error
		contents[i], err = os.ReadFile(path)
		succeed(t, err)
	}
	if !bytes.Equal(contents[0], contents[1]) {
		t.Error("the files differ")
	}
}

func TestOpenNamesTheCause(t *testing.T) {
	path := filepath.Join(t.TempDir(), "x.h5")
	if _, err := hdf5io.Open(path); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("missing file: %v", err)
	}
	succeed(t, os.WriteFile(path, []byte("some text"), 0o600))
	if _, err := hdf5io.Open(path); !errors.Is(err, hdf5io.ErrNotHDF5) {
		t.Errorf("text file: %v", err)
	}
	succeed(t, writeExample(path, hdf5io.Storage{}), os.Truncate(path, 1000))
	if _, err := hdf5io.Open(path); err == nil || !strings.Contains(err.Error(), "truncated") {
		t.Errorf("truncated file: %v", err)
	}
}

// A limit on file size fails a write as a full disk does, at any byte we choose.
// The limit holds for a whole process, so the test runs in one of its own, which
// must also exit cleanly and print nothing from the library.
func TestFailedWriteKeepsTheOldFileAndTheLibrary(t *testing.T) {
	if os.Getenv("WEFT_TEST_CHILD") == "" {
		child := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
		child.Env = append(os.Environ(), "WEFT_TEST_CHILD=1")
		if out, err := child.CombinedOutput(); err != nil || bytes.Contains(out, []byte("HDF5-DIAG")) {
			t.Fatalf("%v\n%s", err, out)
		}
		return
	}
	dir := t.TempDir()
	path := filepath.Join(dir, "x.h5")
	var unlimited syscall.Rlimit
	succeed(t, syscall.Getrlimit(syscall.RLIMIT_FSIZE, &unlimited))
	for _, s := range []hdf5io.Storage{{}, {Chunk: []int{1, 2, 3}, Checksum: true}} {
		succeed(t, writeExample(path, s))
		old, err := os.ReadFile(path)
		succeed(t, err)
		for size := 0; size < len(old); size += 250 {
			succeed(t, syscall.Setrlimit(syscall.RLIMIT_FSIZE, &syscall.Rlimit{Cur: uint64(size), Max: unlimited.Max}))
			failure := writeExample(path, s)
			succeed(t, syscall.Setrlimit(syscall.RLIMIT_FSIZE, &unlimited))
			now, err1 := os.ReadFile(path)
			left, err2 := os.ReadDir(dir)
			succeed(t, err1, err2)
			if !errors.Is(failure, syscall.EFBIG) || !bytes.Equal(now, old) || len(left) != 1 {
				t.Fatalf("limit %d: error %v, folder %v", size, failure, left)
			}
		}
	}
}
