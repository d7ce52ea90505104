// Package hdf5io is Weft's only contact with HDF5: a thin binding to the
// system's libhdf5 (1.10.2 to 2.x), and the layouts of the files that Weft
// writes.
//
// Objects are named by their path in the file, such as "/tweb/prior". Arrays
// are flat slices in C order, and libhdf5 converts between the stored number
// type and the slice's. One lock guards the library, so any goroutine may call
// any function.
//
// A new file is written under a temporary name and appears whole, or not at
// all:
//
//	f, err := hdf5io.Create(path)
//	...
//	defer f.Close()
//	err = hdf5io.WriteAll(f, "/tweb/prior", prior)
//	...
//	return f.Commit()
//
// Files carry no timestamps, so equal contents give equal bytes.
package hdf5io
