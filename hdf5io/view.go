package hdf5io

// #include <hdf5.h>
import "C"

import (
	"path/filepath"
	"slices"
	"strings"
)

// View creates a virtual dataset at the root of f: one that takes no room, and
// shows source[lead...] from another file in the same folder.
func (f *File) View(name string, source *Dataset, lead ...int) error {
	dims := source.Dims[len(lead):]
	start := slices.Concat(lead, make([]int, len(dims)))
	count := slices.Concat(slices.Repeat([]int{1}, len(lead)), dims)
	literal := strings.NewReplacer("%", "%%") // libhdf5 reads both names as patterns
	return f.change(name, func(c *call) {
		_, selection, _ := source.block(c, product(count), start, count)
		space, creation := c.space(dims), c.timeless(C.H5P_CLS_DATASET_CREATE_ID_g)
		c.ok(C.H5Pset_virtual(creation, space, c.text(literal.Replace(filepath.Base(source.file.path))), c.text(literal.Replace(source.Name)), selection))
		c.temp(C.H5Dcreate2(f.id, c.text(name), c.temp(C.H5Dget_type(source.id)), space, C.H5P_DEFAULT, creation, C.H5P_DEFAULT))
	})
}
