package hdf5io

import (
	"bytes"
	"errors"
	"maps"
	"os"
	"slices"
	"testing"

	"weft/internal/job"
)

var (
	testArrays  = []job.Array{{Name: "a", Planes: 2, Width: 8, Bytes: 2}, {Name: "a/late", Planes: 5, Width: 3, Bytes: 8}}
	testRecords = map[string][]byte{"sample 1": {1, 2, 3}, "sample\n2": {}}
)

func testPlane(array, plane int) ([]byte, error) {
	return bytes.Repeat([]byte{byte(1 + 10*array + plane)}, testArrays[array].Width*testArrays[array].Bytes), nil
}

func writeTestCheckpoint(t *testing.T, name string, shards int) Checkpoint {
	c := Checkpoint{t.TempDir(), name, shards}
	if err := os.MkdirAll(c.Dir(), 0o777); err != nil {
		t.Fatal(err)
	}
	for shard := range shards {
		if err := c.WriteShard(shard, testArrays, testPlane, testRecords); err != nil {
			t.Fatal(err)
		}
	}
	return c
}

// readTestCheckpoint fails the test if wrong data is read with no error.
func readTestCheckpoint(t *testing.T, c Checkpoint) error {
	r := c.Reader()
	defer r.Close()
	for i, a := range testArrays {
		for plane := range a.Planes {
			got := make([]byte, a.Width*a.Bytes)
			if err := r.Plane(got, a, plane); err != nil {
				return err
			}
			if want, _ := testPlane(i, plane); !slices.Equal(got, want) {
				t.Fatalf("plane %d of %s is %v", plane, a.Name, got)
			}
		}
	}
	records, err := r.Records()
	if err == nil && !maps.EqualFunc(records, testRecords, bytes.Equal) {
		t.Fatalf("the records are %q", records)
	}
	return err
}

func TestCheckpointRoundTrip(t *testing.T) {
	for _, shards := range []int{1, 2, 3, 7} {
		if err := readTestCheckpoint(t, writeTestCheckpoint(t, "1-1", shards)); err != nil {
			t.Errorf("%d shards: %v", shards, err)
		}
	}
}

func TestNoWrongByteInACheckpointPasses(t *testing.T) {
	c := writeTestCheckpoint(t, "1-1", 1)
	good, err := os.ReadFile(c.path(0))
	if err != nil {
		t.Fatal(err)
	}
	found := 0
	for at := 0; at < len(good); at += 3 {
		bad := slices.Clone(good)
		bad[at] ^= 1 << (at % 8)
		if err := os.WriteFile(c.path(0), bad, 0o666); err != nil {
			t.Fatal(err)
		}
		if err := readTestCheckpoint(t, c); err != nil {
			if damage, ok := errors.AsType[*DamagedError](err); !ok || damage.Checkpoint != c.Name {
				t.Fatalf("byte %d: %v is not reported as damage", at, err)
			}
			found++
		}
	}
	if found == 0 {
		t.Error("no damage was found")
	}
}

func TestShardOfAnotherCheckpointIsDamage(t *testing.T) {
	c, other := writeTestCheckpoint(t, "1-1", 2), writeTestCheckpoint(t, "1-2", 2)
	if err := os.Rename(other.path(1), c.path(1)); err != nil {
		t.Fatal(err)
	}
	if _, ok := errors.AsType[*DamagedError](readTestCheckpoint(t, c)); !ok {
		t.Error("it passed")
	}
}
