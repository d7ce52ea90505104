package input

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// folderOf makes empty files in a folder whose own name looks like a pattern.
func folderOf(t *testing.T, names string) string {
	t.Helper()
	dir := filepath.Join(t.TempDir(), "run [2]")
	if err := os.Mkdir(dir, 0o700); err != nil {
		t.Fatal(err)
	}
	for name := range strings.FieldsSeq(names) {
		if err := os.WriteFile(filepath.Join(dir, name), nil, 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

func TestListTakesSamples(t *testing.T) {
	for _, c := range []struct{ files, pattern, want string }{
		{"s_10.npy s_9.npy .s_11.npy.part", "", "s_9.npy s_10.npy"},
		{"s_10.npy s_9.npy mask.npy", "s_*.npy", "s_9.npy s_10.npy"},
		{"s_1.npy s_2.npy s_3.npy", "s_[23].npy", "s_2.npy s_3.npy"},
		{"a_1.h5 a_2.h5 b_1.h5 b_2.h5", "*.h5:/d", "a_1.h5:/d a_2.h5:/d b_1.h5:/d b_2.h5:/d"},
		{"east.npy north.npy west.npy", "*.npy", "east.npy north.npy west.npy"},
		{"1f.npy 2f.npy a3.npy bc.npy d4e.npy", "*", "1f.npy 2f.npy a3.npy bc.npy d4e.npy"},
	} {
		dir := folderOf(t, c.files)
		names, err := List(filepath.Join(dir, c.pattern), 0, 1)
		if got := strings.ReplaceAll(strings.Join(names, " "), dir+"/", ""); err != nil || got != c.want {
			t.Errorf("%q among %q: got %q, %v", c.pattern, c.files, got, err)
		}
	}
}

func TestListRefusesStrays(t *testing.T) {
	for files, cause := range map[string]string{
		"d0.npy d1.npy d2.npy mask_32.npy":                           "mask_32.npy is not one of the series d*.npy",
		"d0.npy d1.npy mean.npy truth.npy":                           "mean.npy is not one of the series d*.npy",
		"mcmc_0.h5 mcmc_1.h5 restart.h5_0 restart.h5_1 restart.h5_2": "restart.h5_0 is not one of the series mcmc_*.h5",
	} {
		_, err := List(filepath.Join(folderOf(t, files), "*"), 0, 2)
		wantCause(t, err, cause)
	}
}
