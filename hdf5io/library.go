package hdf5io

/*
#cgo pkg-config: hdf5
#include <hdf5.h>
#include <stdio.h>
#include <stdlib.h>

enum { causeSize = 1024 };

static herr_t keepInnermost(unsigned depth, const H5E_error2_t *e, void *cause) {
	if (depth == 0 && e->desc) snprintf(cause, causeSize, "%s", e->desc);
	return 0;
}

static void innermostError(char *cause) { H5Ewalk2(H5E_DEFAULT, H5E_WALK_UPWARD, keepInnermost, cause); }
static void silence(void) { H5Eset_auto2(H5E_DEFAULT, NULL, NULL); }
*/
import "C"

import (
	"errors"
	"fmt"
	"os"
	"regexp"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"unsafe"
)

// Number is the set of element types that datasets and attributes can have.
type Number interface {
	uint8 | uint16 | uint32 | uint64 | int8 | int16 | int32 | int64 | int | float32 | float64
}

var library sync.Mutex

var start = sync.OnceFunc(func() {
	// File locks fail on some cluster file systems, and Weft never writes to a
	// file that another process has open. This is the one switch that every
	// version obeys; Setenv cannot fail on a constant, valid name.
	_ = os.Setenv("HDF5_USE_FILE_LOCKING", "FALSE")
	// The library's exit handler crashes on a file that it could not flush.
	C.H5dont_atexit()
	C.H5open()
})

// call is one visit to the library. It keeps the first failure and the
// identifiers to release. A failed step returns a negative identifier, which
// later steps refuse in turn, so a sequence needs only one check at its end.
type call struct {
	err     error
	release []func()
}

// withLibrary runs do under the lock. It stays on one thread, since a
// thread-safe libhdf5 keeps its error stack and its printing switch per thread.
func withLibrary(do func(c *call)) error {
	library.Lock()
	defer library.Unlock()
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	start()
	C.silence()
	var c call
	do(&c)
	for _, release := range slices.Backward(c.release) {
		release()
	}
	return c.err
}

// fail records err unless an earlier failure is already kept.
func (c *call) fail(err error) {
	if c.err == nil {
		c.err = err
	}
}

// ok records the cause of a negative status, and reports whether all steps so
// far have succeeded.
func (c *call) ok(status C.int) bool {
	if status < 0 && c.err == nil {
		c.err = cause()
	}
	return c.err == nil
}

// kept checks an identifier that outlives the call.
func (c *call) kept(id C.hid_t) C.hid_t {
	if id < 0 {
		c.ok(-1)
	}
	return id
}

// temp checks an identifier and releases it when the call ends.
func (c *call) temp(id C.hid_t) C.hid_t {
	if c.kept(id) >= 0 {
		c.release = append(c.release, func() { C.H5Idec_ref(id) })
	}
	return id
}

// text returns a C copy of s that lasts until the call ends.
func (c *call) text(s string) *C.char {
	p := C.CString(s)
	c.release = append(c.release, func() { C.free(unsafe.Pointer(p)) })
	return p
}

var errnoPattern = regexp.MustCompile(`errno = ([1-9]\d*)`)

// cause returns the innermost entry of the library's error stack. That of a
// failed system call becomes its syscall.Errno, so that errors.Is finds ENOSPC.
func cause() error {
	var buf [C.causeSize]C.char
	C.innermostError(&buf[0])
	text := C.GoString(&buf[0])
	if m := errnoPattern.FindStringSubmatch(text); m != nil {
		if n, err := strconv.Atoi(m[1]); err == nil {
			return syscall.Errno(n)
		}
	}
	if strings.Contains(text, "signature not found") {
		return ErrNotHDF5
	}
	return errors.New(strings.Join(strings.Fields(text), " "))
}

// nativeType returns the library's type for T.
func nativeType[T Number]() C.hid_t {
	switch any(T(0)).(type) {
	case uint8:
		return C.H5T_NATIVE_UINT8_g
	case uint16:
		return C.H5T_NATIVE_UINT16_g
	case uint32:
		return C.H5T_NATIVE_UINT32_g
	case uint64:
		return C.H5T_NATIVE_UINT64_g
	case int8:
		return C.H5T_NATIVE_INT8_g
	case int16:
		return C.H5T_NATIVE_INT16_g
	case int32:
		return C.H5T_NATIVE_INT32_g
	case int64:
		return C.H5T_NATIVE_INT64_g
	case int:
		return C.H5T_NATIVE_LONG_g
	case float32:
		return C.H5T_NATIVE_FLOAT_g
	default:
		return C.H5T_NATIVE_DOUBLE_g
	}
}

// extents converts dimensions for the library; none give a nil pointer.
func extents(dims []int) *C.hsize_t {
	if len(dims) == 0 {
		return nil
	}
	out := make([]C.hsize_t, len(dims))
	for i, n := range dims {
		out[i] = C.hsize_t(n)
	}
	return &out[0]
}

// space returns a dataspace of the given shape; no dimensions give a scalar.
func (c *call) space(dims []int) C.hid_t {
	return c.temp(C.H5Screate_simple(C.int(len(dims)), extents(dims), nil))
}

// Version returns the version of the libhdf5 in use, such as "1.14.6".
func Version() string {
	var major, minor, patch C.uint
	_ = withLibrary(func(*call) { C.H5get_libversion(&major, &minor, &patch) }) // records no failure
	return fmt.Sprintf("%d.%d.%d", major, minor, patch)
}
