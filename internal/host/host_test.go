package host

import (
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestGroupLimit(t *testing.T) {
	mount := t.TempDir()
	for path, text := range map[string]string{
		"job/memory.max":                   "1000\n",
		"job/step/memory.max":              "max\n",
		"memory/job/memory.limit_in_bytes": "500\n",
	} {
		path = filepath.Join(mount, path)
		if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(text), 0o666); err != nil {
			t.Fatal(err)
		}
	}
	for groups, want := range map[string]int64{
		"0::/job/step\n":                 1000,
		"5:cpu:/job\n4:memory:/job/step": 500,
		"0::/\n":                         math.MaxInt64,
		"":                               math.MaxInt64,
	} {
		if got := groupLimit(mount, groups); got != want {
			t.Errorf("%q: got %d, want %d", groups, got, want)
		}
	}
}

func TestInterfaceAddress(t *testing.T) {
	if ip, err := InterfaceAddress("lo"); ip != Loopback || err != nil {
		t.Errorf("lo: got %v, %v", ip, err)
	}
	if _, err := InterfaceAddress("ib99"); err == nil || !strings.Contains(err.Error(), "it has lo") {
		t.Errorf("ib99: got %v, want a list of the interfaces", err)
	}
}

func TestSize(t *testing.T) {
	for bytes, want := range map[int64]string{512: "0.5 KiB", 40 << 20: "40.0 MiB", 1023 << 20: "1.0 GiB", 3 << 40: "3.0 TiB"} {
		if got := Size(bytes); got != want {
			t.Errorf("%d: got %s, want %s", bytes, got, want)
		}
	}
}
