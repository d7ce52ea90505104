package hdf5io

// #include <hdf5.h>
import "C"

import (
	"errors"
	"fmt"
	"math"
	"path"
	"unsafe"
)

// Dataset is an array of numbers in a file. It stays open until the file closes.
type Dataset struct {
	Name     string // the path in the file
	Dims     []int  // empty for a scalar
	Float    bool   // floating-point numbers, not integers
	ElemSize int    // bytes in a stored number

	file *File
	id   C.hid_t
}

// Storage says how a dataset is laid out. The zero value is one plain block,
// which is the fastest to write and read.
type Storage struct {
	Chunk    []int // shape of a chunk; the next two fields need it
	Deflate  int   // gzip level from 1 to 9, after a byte shuffle; 0 for none
	Checksum bool  // Fletcher-32 on each chunk, verified on reading
}

// readCacheBytes bounds the chunks that a dataset keeps unpacked, so that
// reading plane by plane does not unpack each chunk many times.
const readCacheBytes = 128 << 20

// maxElements bounds the shapes that are accepted, so that sizes fit in an int.
const maxElements = 1 << 56

// Dataset opens a dataset of numbers.
func (f *File) Dataset(name string) (*Dataset, error) {
	d := &Dataset{Name: name, file: f}
	err := f.inspect(name, func(c *call) {
		access := c.temp(C.H5Pcreate(C.H5P_CLS_DATASET_ACCESS_ID_g))
		c.ok(C.H5Pset_chunk_cache(access, 12421, readCacheBytes, 1))
		if d.id = c.kept(C.H5Dopen2(f.id, c.text(name), access)); d.id >= 0 {
			f.datasets = append(f.datasets, d.id)
			d.describe(c)
		}
	})
	if err != nil {
		return nil, err
	}
	return d, nil
}

func (d *Dataset) describe(c *call) {
	stored := c.temp(C.H5Dget_type(d.id))
	class := C.H5Tget_class(stored)
	if class != C.H5T_FLOAT && class != C.H5T_INTEGER && class != C.H5T_ENUM {
		c.fail(errors.New("does not hold real numbers"))
	}
	d.Float, d.ElemSize = class == C.H5T_FLOAT, int(C.H5Tget_size(stored))

	var dims [C.H5S_MAX_RANK]C.hsize_t
	rank := C.H5Sget_simple_extent_dims(c.temp(C.H5Dget_space(d.id)), &dims[0], nil)
	if !c.ok(rank) {
		return
	}
	elements := 1.0
	for _, n := range dims[:rank] {
		d.Dims = append(d.Dims, int(n))
		elements *= math.Max(1, float64(n))
	}
	if elements > maxElements {
		c.fail(fmt.Errorf("has the impossible shape %v", dims[:rank]))
	}
}

// Len returns the number of elements.
func (d *Dataset) Len() int { return product(d.Dims) }

func product(dims []int) int {
	n := 1
	for _, d := range dims {
		n *= d
	}
	return n
}

// CreateDataset creates a dataset of T, with its parent groups. Elements that
// are never written read as zero.
func CreateDataset[T Number](f *File, name string, dims []int, s Storage) (*Dataset, error) {
	d := &Dataset{Name: name, file: f}
	err := f.change(name, func(c *call) {
		f.ensure(c, path.Dir(name))
		creation := c.timeless(C.H5P_CLS_DATASET_CREATE_ID_g)
		if len(s.Chunk) > 0 {
			c.ok(C.H5Pset_chunk(creation, C.int(len(s.Chunk)), extents(s.Chunk)))
		}
		if s.Deflate > 0 {
			c.ok(C.H5Pset_shuffle(creation))
			c.ok(C.H5Pset_deflate(creation, C.uint(s.Deflate)))
		}
		if s.Checksum {
			c.ok(C.H5Pset_fletcher32(creation))
		}
		d.id = c.kept(C.H5Dcreate2(f.id, c.text(name), nativeType[T](), c.space(dims), C.H5P_DEFAULT, creation, C.H5P_DEFAULT))
		if d.id >= 0 {
			f.datasets = append(f.datasets, d.id)
			d.describe(c)
		}
	})
	if err != nil {
		return nil, err
	}
	return d, nil
}

// block selects the box of shape count at start, which must hold n elements. It
// returns the dataspaces in memory and in the file, and whether to transfer.
func (d *Dataset) block(c *call, n int, start, count []int) (memory, stored C.hid_t, transfer bool) {
	fits := len(start) == len(d.Dims) && len(count) == len(d.Dims) && n == product(count)
	for i := 0; fits && i < len(start); i++ {
		fits = start[i] >= 0 && count[i] >= 0 && start[i]+count[i] <= d.Dims[i]
	}
	if !fits {
		c.fail(fmt.Errorf("%d values in a block of shape %v at %v do not fit the shape %v", n, count, start, d.Dims))
	}
	if !fits || n == 0 {
		return 0, 0, false
	}
	stored = c.temp(C.H5Dget_space(d.id))
	if len(count) > 0 {
		c.ok(C.H5Sselect_hyperslab(stored, C.H5S_SELECT_SET, extents(start), nil, extents(count), nil))
	}
	memory = c.space(count)
	return memory, stored, c.err == nil
}

// Read fills dst with the block of shape count whose first element is at start.
func Read[T Number](d *Dataset, dst []T, start, count []int) error {
	return d.file.inspect(d.Name, func(c *call) {
		memory, stored, transfer := d.block(c, len(dst), start, count)
		if transfer && !c.ok(C.H5Dread(d.id, nativeType[T](), memory, stored, C.H5P_DEFAULT, unsafe.Pointer(&dst[0]))) {
			if err := d.missingFilter(c); err != nil {
				c.err = err
			}
		}
	})
}

// missingFilter returns an error if the dataset was compressed by a plugin that
// is not installed. The library's own message is about its plugin folder.
func (d *Dataset) missingFilter(c *call) error {
	creation := c.temp(C.H5Dget_create_plist(d.id))
	for i := range C.H5Pget_nfilters(creation) {
		var name [64]C.char
		filter := C.H5Pget_filter2(creation, C.uint(i), nil, nil, nil, C.size_t(len(name)), &name[0], nil)
		if C.H5Zfilter_avail(filter) <= 0 {
			return fmt.Errorf("is compressed with HDF5 filter %d (%q): install that plugin and set HDF5_PLUGIN_PATH to its folder",
				filter, C.GoString(&name[0]))
		}
	}
	return nil
}

// Write stores src as the block of shape count whose first element is at start.
func Write[T Number](d *Dataset, src []T, start, count []int) error {
	return d.file.change(d.Name, func(c *call) {
		if memory, stored, transfer := d.block(c, len(src), start, count); transfer {
			if c.ok(C.H5Dwrite(d.id, nativeType[T](), memory, stored, C.H5P_DEFAULT, unsafe.Pointer(&src[0]))) {
				d.file.wrote(len(src) * d.ElemSize)
			}
		}
	})
}

// ReadAll returns a whole dataset. For a file that a user brings, check the
// shape with File.Dataset first.
func ReadAll[T Number](f *File, name string) ([]T, error) {
	d, err := f.Dataset(name)
	if err != nil {
		return nil, err
	}
	values := make([]T, d.Len())
	return values, Read(d, values, make([]int, len(d.Dims)), d.Dims)
}

// WriteAll stores values as a new, plain dataset of the given shape, or as a
// vector if none is given.
func WriteAll[T Number](f *File, name string, values []T, dims ...int) error {
	if len(dims) == 0 {
		dims = []int{len(values)}
	}
	d, err := CreateDataset[T](f, name, dims, Storage{})
	if err != nil {
		return err
	}
	return Write(d, values, make([]int, len(dims)), dims)
}

// Hollow reports whether the file holds fewer bytes than the dataset's shape
// needs, so that reading would make up the rest. No compression of measured
// numbers comes near the ratio allowed here.
func (d *Dataset) Hollow() (hollow bool) {
	const bestCompression = 1 << 12
	_ = withLibrary(func(c *call) { // a failure counts as no bytes
		creation := c.temp(C.H5Dget_create_plist(d.id))
		stored := float64(C.H5Dget_storage_size(d.id))
		if C.H5Pget_nfilters(creation) > 0 {
			stored *= bestCompression
		}
		hollow = C.H5Pget_layout(creation) != C.H5D_VIRTUAL && stored < float64(d.Len())*float64(d.ElemSize)
	})
	return hollow
}

// Member returns a numeric member of a dataset that holds one record, and
// whether there is such a member.
func (f *File) Member(dataset, member string) (value float64, found bool) {
	err := withLibrary(func(c *call) {
		id := c.temp(C.H5Dopen2(f.id, c.text(dataset), C.H5P_DEFAULT))
		found = C.H5Sget_simple_extent_npoints(c.temp(C.H5Dget_space(id))) == 1 &&
			C.H5Tget_member_index(c.temp(C.H5Dget_type(id)), c.text(member)) >= 0
		if found {
			record := c.temp(C.H5Tcreate(C.H5T_COMPOUND, C.size_t(unsafe.Sizeof(value))))
			c.ok(C.H5Tinsert(record, c.text(member), 0, nativeType[float64]()))
			c.ok(C.H5Dread(id, record, C.H5S_ALL, C.H5S_ALL, C.H5P_DEFAULT, unsafe.Pointer(&value)))
		}
	})
	return value, found && err == nil
}
