package hdf5io

// #include <hdf5.h>
import "C"

import (
	"path"
	"strings"
)

// kindOf returns the kind of the named object, or H5I_BADID if there is none.
func (f *File) kindOf(c *call, name string) C.H5I_type_t {
	id := C.H5Oopen(f.id, c.text(name), C.H5P_DEFAULT)
	if id < 0 {
		return C.H5I_BADID
	}
	return C.H5Iget_type(c.temp(id))
}

func (f *File) is(kind C.H5I_type_t, name string) (found bool) {
	_ = withLibrary(func(c *call) { found = f.kindOf(c, name) == kind }) // records no failure
	return found
}

// HasGroup reports whether name is a group that can be opened.
func (f *File) HasGroup(name string) bool { return f.is(C.H5I_GROUP, name) }

// HasDataset reports whether name is a dataset that can be opened.
func (f *File) HasDataset(name string) bool { return f.is(C.H5I_DATASET, name) }

// List returns the names in a group, in alphabetical order.
func (f *File) List(group string) (names []string, err error) {
	err = f.inspect(group, func(c *call) {
		id := c.temp(C.H5Gopen2(f.id, c.text(group), C.H5P_DEFAULT))
		var info C.H5G_info_t
		c.ok(C.H5Gget_info(id, &info))
		here := c.text(".")
		var name [1024]C.char
		for i := range info.nlinks {
			n := C.H5Lget_name_by_idx(id, here, C.H5_INDEX_NAME, C.H5_ITER_INC, i, &name[0], C.size_t(len(name)), C.H5P_DEFAULT)
			if !c.ok(C.int(n)) {
				return
			}
			names = append(names, C.GoString(&name[0]))
		}
	})
	return names, err
}

// CreateGroup creates a group and its parents, unless they exist. Datasets,
// links and attributes create their own, so only an empty group needs it.
func (f *File) CreateGroup(name string) error {
	return f.change(name, func(c *call) { f.ensure(c, name) })
}

// ensure creates as groups those parts of name that do not exist. The library
// could do so itself, but would give them timestamps.
func (f *File) ensure(c *call, name string) {
	prefix := "/"
	for part := range strings.SplitSeq(name, "/") {
		prefix = path.Join(prefix, part)
		if f.kindOf(c, prefix) == C.H5I_BADID {
			c.temp(C.H5Gcreate2(f.id, c.text(prefix), C.H5P_DEFAULT, c.timeless(C.H5P_CLS_GROUP_CREATE_ID_g), C.H5P_DEFAULT))
		}
	}
}

// Link gives the existing object target a second name.
func (f *File) Link(target, name string) error {
	return f.change(name, func(c *call) {
		f.ensure(c, path.Dir(name))
		c.ok(C.H5Lcreate_hard(f.id, c.text(target), f.id, c.text(name), C.H5P_DEFAULT, C.H5P_DEFAULT))
	})
}
