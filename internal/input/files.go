package input

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// SplitName splits FILE:/dataset into its parts. Any other name, and any name
// that exists as it stands, is a file alone.
func SplitName(name string) (file, dataset string) {
	if exists(name) {
		return name, ""
	}
	if i := strings.LastIndex(name, ":/"); i > 0 {
		return name[:i], name[i+1:]
	}
	if i := strings.LastIndex(name, ":"); i > 0 && exists(name[:i]) {
		return name[:i], "/" + name[i+1:]
	}
	return name, ""
}

func joinName(file, dataset string) string {
	if dataset == "" {
		return file
	}
	return file + ":" + dataset
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

func isFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

// openRegular opens a plain file and returns its size.
func openRegular(path string) (*os.File, int64, error) {
	info, err := os.Stat(path)
	if err == nil && !info.Mode().IsRegular() {
		return nil, 0, fmt.Errorf("%s: is a folder or a device, not a file", path)
	}
	file, err := os.Open(path)
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		return nil, 0, fmt.Errorf("%s: %w", path, pathErr.Err)
	}
	if info == nil {
		return file, 0, err
	}
	return file, info.Size(), err
}

// List returns the names that match a pattern, which may end in :/dataset, in
// natural order (mcmc_9 before mcmc_10). It skips the first burnIn, and then
// takes one in thin. A folder stands for all the files in it.
func List(pattern string, burnIn, thin int) ([]string, error) {
	if folder, dataset := SplitName(pattern); isFolder(folder) {
		pattern = joinName(filepath.Join(folder, "*"), dataset)
	}
	names, err := matchNames(pattern)
	if err == nil {
		err = refuseStrays(names)
	}
	if err != nil {
		return nil, err
	}
	return thinNames(pattern, names, burnIn, thin)
}

// refuseStrays finds a file that a wide pattern has swept up with a numbered
// series: a mask, a mean field or BORG's restart set, any of which could pass
// for one more sample. Several series, as of several chains, are in order.
func refuseStrays(names []string) error {
	shapes, members := make([]string, len(names)), map[string]int{}
	for i, name := range names {
		file, _ := SplitName(name)
		shapes[i] = counter.ReplaceAllStringFunc(filepath.Base(file), func(match string) string {
			if match[0] == '.' {
				return match
			}
			return "*"
		})
		members[shapes[i]]++
	}
	var strays []string
	series := ""
	for i, shape := range shapes {
		if members[shape] == 1 || strings.HasPrefix(shape, "restart.h5") {
			strays = append(strays, names[i])
		} else {
			series = cmp.Or(series, shape)
		}
	}
	alone := slices.DeleteFunc(shapes, func(shape string) bool { return members[shape] > 1 })
	if series == "" || len(strays) == 0 || 2*len(alone) > len(names) {
		return nil
	}
	return fmt.Errorf("%s is not one of the series %s, and may be no sample: narrow the pattern, or rename the file", strays[0], series)
}

// counter matches a number in a file's name, or an extension whose 5 is none.
var counter = regexp.MustCompile(`\.h(df)?5|\d+`)

// ListSnapshots is List for snapshots: a set of several files counts once.
func ListSnapshots(pattern string, burnIn, thin int) ([]string, error) {
	matches, err := matchNames(pattern)
	if err != nil {
		return nil, err
	}
	var names []string
	seen := map[string]bool{}
	for _, name := range matches {
		file, dataset := SplitName(name)
		if seen[file] {
			continue
		}
		files := []string{file}
		if dataset == "" {
			if files, err = snapshotFiles(file); err != nil {
				return nil, err
			}
		}
		// SWIFT leaves base.hdf5, a view of the whole set, beside base.K.hdf5.
		whole := files[0]
		if len(files) > 1 {
			whole = setMember.ReplaceAllString(whole, "$1$3")
		}
		if !seen[whole] {
			names = append(names, joinName(files[0], dataset))
		}
		for _, file := range append(files, whole) {
			seen[file] = true
		}
	}
	return thinNames(pattern, names, burnIn, thin)
}

func matchNames(pattern string) ([]string, error) {
	glob, dataset := SplitName(pattern)
	if exists(glob) {
		return []string{pattern}, nil
	}
	// As in a shell, a wildcard passes over hidden files, such as half-copied ones.
	files, err := filepath.Glob(escapeFolders(glob))
	files = slices.DeleteFunc(files, func(file string) bool {
		return strings.HasPrefix(filepath.Base(file), ".") && !strings.HasPrefix(filepath.Base(glob), ".")
	})
	if err != nil {
		return nil, fmt.Errorf("%s: %w", glob, err)
	}
	if len(files) == 0 {
		return nil, fmt.Errorf("%s: no file matches", glob)
	}
	slices.SortFunc(files, naturalOrder)
	for i, file := range files {
		files[i] = joinName(file, dataset)
	}
	return files, nil
}

// escapeFolders makes the leading folders of a pattern that exist stand for
// themselves, even if they have a name such as "run [2]".
func escapeFolders(glob string) string {
	for end := len(glob) - 1; end > 0; end-- {
		if glob[end] == '/' && isFolder(glob[:end]) {
			return wildcard.ReplaceAllString(glob[:end], `\$0`) + glob[end:]
		}
	}
	return glob
}

var wildcard = regexp.MustCompile(`[*?[\\]`)

func thinNames(pattern string, names []string, burnIn, thin int) ([]string, error) {
	if burnIn >= len(names) {
		return nil, fmt.Errorf("%s: a burn_in of %d leaves none of the %d samples", pattern, burnIn, len(names))
	}
	var kept []string
	for group := range slices.Chunk(names[max(burnIn, 0):], max(thin, 1)) {
		kept = append(kept, group[0])
	}
	return kept, nil
}

var digitRun = regexp.MustCompile(`\d+`)

// naturalOrder compares names with their runs of digits taken as numbers.
func naturalOrder(a, b string) int {
	pad := func(digits string) string { return strings.Repeat("0", max(0, 20-len(digits))) + digits }
	return cmp.Or(strings.Compare(digitRun.ReplaceAllStringFunc(a, pad), digitRun.ReplaceAllStringFunc(b, pad)), strings.Compare(a, b))
}
