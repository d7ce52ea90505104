package hdf5io

// #include <hdf5.h>
import "C"

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"unsafe"
)

// maxAttrBytes bounds what reading an attribute may allocate.
const maxAttrBytes = 64 << 20

// HasAttr reports whether the object exists and has the attribute.
func (f *File) HasAttr(object, name string) (found bool) {
	_ = withLibrary(func(c *call) { // records no failure
		found = C.H5Aexists_by_name(f.id, c.text(object), c.text(name), C.H5P_DEFAULT) > 0
	})
	return found
}

// setAttr creates an attribute, and its object as a group if there is none.
func (f *File) setAttr(c *call, object, name string, kind C.hid_t, dims []int, data unsafe.Pointer) {
	f.ensure(c, object)
	owner := c.temp(C.H5Oopen(f.id, c.text(object), C.H5P_DEFAULT))
	id := c.temp(C.H5Acreate2(owner, c.text(name), kind, c.space(dims), C.H5P_DEFAULT, C.H5P_DEFAULT))
	if product(dims) > 0 {
		c.ok(C.H5Awrite(id, kind, data))
	}
}

// SetAttr gives an object ("/" for the file) a new scalar attribute.
func SetAttr[T Number](f *File, object, name string, value T) error {
	return f.change(attrLabel(object, name), func(c *call) {
		f.setAttr(c, object, name, nativeType[T](), nil, unsafe.Pointer(&value))
	})
}

// SetAttrs gives an object a new attribute that is a vector.
func SetAttrs[T Number](f *File, object, name string, values []T) error {
	values = slices.Clone(values) // cgo refuses memory inside an object that has pointers
	return f.change(attrLabel(object, name), func(c *call) {
		f.setAttr(c, object, name, nativeType[T](), []int{len(values)}, unsafe.Pointer(unsafe.SliceData(values)))
	})
}

// SetText gives an object a new attribute that is a UTF-8 string.
func (f *File) SetText(object, name, value string) error {
	return f.change(attrLabel(object, name), func(c *call) {
		kind := c.temp(C.H5Tcopy(C.H5T_C_S1_g))
		c.ok(C.H5Tset_size(kind, C.H5T_VARIABLE))
		c.ok(C.H5Tset_cset(kind, C.H5T_CSET_UTF8))
		text := c.text(value)
		f.setAttr(c, object, name, kind, nil, unsafe.Pointer(&text))
	})
}

func attrLabel(object, name string) string { return "attribute " + name + " of " + object }

// openAttr returns an attribute, its stored type and its number of elements.
func (f *File) openAttr(c *call, object, name string) (id, stored C.hid_t, n int) {
	owner := c.temp(C.H5Oopen(f.id, c.text(object), C.H5P_DEFAULT))
	id = c.temp(C.H5Aopen(owner, c.text(name), C.H5P_DEFAULT))
	stored = c.temp(C.H5Aget_type(id))
	n = int(C.H5Sget_simple_extent_npoints(c.temp(C.H5Aget_space(id))))
	if n < 0 || float64(n)*float64(C.H5Tget_size(stored)) > maxAttrBytes {
		c.fail(errors.New("has an impossible size"))
	}
	return id, stored, n
}

// Attrs returns the elements of a numeric attribute, scalar or not.
func Attrs[T Number](f *File, object, name string) (values []T, err error) {
	err = f.inspect(attrLabel(object, name), func(c *call) {
		id, stored, n := f.openAttr(c, object, name)
		if C.H5Tget_class(stored) == C.H5T_STRING {
			c.fail(errors.New("is text, not a number"))
		}
		if c.err == nil && n > 0 {
			values = make([]T, n)
			c.ok(C.H5Aread(id, nativeType[T](), unsafe.Pointer(&values[0])))
		}
	})
	return values, err
}

// Attr returns a numeric attribute that has one element.
func Attr[T Number](f *File, object, name string) (T, error) {
	values, err := Attrs[T](f, object, name)
	if err != nil {
		return 0, err
	}
	if len(values) != 1 {
		return 0, fmt.Errorf("%s: %s: has %d values, not one", f.path, attrLabel(object, name), len(values))
	}
	return values[0], nil
}

// Text returns an attribute that is one string, of fixed or variable length.
func (f *File) Text(object, name string) (value string, err error) {
	err = f.inspect(attrLabel(object, name), func(c *call) {
		id, stored, n := f.openAttr(c, object, name)
		switch {
		case n != 1 || C.H5Tget_class(stored) != C.H5T_STRING:
			c.fail(errors.New("is not one string"))
		case c.err != nil:
		case C.H5Tis_variable_str(stored) > 0:
			var text *C.char
			if c.ok(C.H5Aread(id, stored, unsafe.Pointer(&text))) {
				value = C.GoString(text)
				C.H5free_memory(unsafe.Pointer(text))
			}
		default:
			buf := make([]byte, C.H5Tget_size(stored)+1)
			c.ok(C.H5Aread(id, stored, unsafe.Pointer(&buf[0])))
			value, _, _ = strings.Cut(string(buf), "\x00")
		}
	})
	return value, err
}
