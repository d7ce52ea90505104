package hdf5io

/*
#include <hdf5.h>

static hid_t openReadOnly(const char *name, hid_t access) { return H5Fopen(name, H5F_ACC_RDONLY, access); }
static hid_t createEmpty(const char *name, hid_t creation, hid_t access) { return H5Fcreate(name, H5F_ACC_TRUNC, creation, access); }
*/
import "C"

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"

	"golang.org/x/sys/unix"
)

// ErrNotHDF5 is the cause of a failure to open a file of another format.
var ErrNotHDF5 = errors.New("not an HDF5 file")

// TempPattern matches, within a folder, the files that Create has begun and
// that are not yet committed. A killed process leaves its own behind.
const TempPattern = ".*.weft-tmp"

// File is an HDF5 file, either open for reading or being created.
type File struct {
	path     string
	id       C.hid_t // negative once closed
	datasets []C.hid_t
	temp     *os.File // the file being created; nil when reading
	failure  error    // the first failed change, which rules out Commit
	unsent   int      // bytes written since the disk was last set to work
}

// Open opens a file for reading.
func Open(path string) (*File, error) {
	f := &File{path: path}
	err := withLibrary(func(c *call) {
		// A strided read fetches this many bytes for each row, however short.
		access := c.temp(C.H5Pcreate(C.H5P_CLS_FILE_ACCESS_ID_g))
		c.ok(C.H5Pset_sieve_buf_size(access, 4096))
		f.id = c.kept(C.openReadOnly(c.text(path), access))
	})
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return f, nil
}

// Create begins a file under a temporary name beside path. Commit puts it in
// place; Close without Commit discards it.
func Create(path string) (*File, error) {
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return nil, fmt.Errorf("cannot write %s: it is a folder or a device", path)
	}
	name := filepath.Join(filepath.Dir(path), "."+filepath.Base(path)+"."+rand.Text()[:8]+".weft-tmp")
	temp, err := os.OpenFile(name, os.O_RDWR|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return nil, writeError(path, err)
	}
	f := &File{path: path, temp: temp}
	err = withLibrary(func(c *call) {
		// The 1.10 format has checksums on all of its metadata.
		access := c.temp(C.H5Pcreate(C.H5P_CLS_FILE_ACCESS_ID_g))
		c.ok(C.H5Pset_libver_bounds(access, C.H5F_LIBVER_V110, C.H5F_LIBVER_V110))
		f.id = c.kept(C.createEmpty(c.text(name), c.timeless(C.H5P_CLS_FILE_CREATE_ID_g), access))
	})
	if err != nil {
		f.discard()
		return nil, writeError(path, err)
	}
	return f, nil
}

// timeless returns creation properties of the given class with no timestamps.
func (c *call) timeless(class C.hid_t) C.hid_t {
	properties := c.temp(C.H5Pcreate(class))
	c.ok(C.H5Pset_obj_track_times(properties, false))
	return properties
}

// writeError names the file that the user asked for, not the temporary one.
func writeError(path string, err error) error {
	var errno syscall.Errno
	if errors.As(err, &errno) {
		err = errno
	}
	return fmt.Errorf("cannot write %s: %w", path, err)
}

// Path returns the name given to Open or Create.
func (f *File) Path() string { return f.path }

// inspect runs a call that reads the named object.
func (f *File) inspect(object string, do func(c *call)) error {
	if err := withLibrary(do); err != nil {
		return fmt.Errorf("%s: %s: %w", f.path, object, err)
	}
	return nil
}

// change runs a call that writes the named object. After one failure, every
// later change and Commit return that failure.
func (f *File) change(object string, do func(c *call)) error {
	return withLibrary(func(c *call) {
		if f.failure == nil {
			if do(c); c.err != nil {
				f.failure = fmt.Errorf("cannot write %s: %s: %w", f.path, object, c.err)
			}
		}
		c.err = f.failure
	})
}

// wrote sets the disk to work every so many bytes, so that it writes while the
// caller computes and Commit has little left to wait for.
func (f *File) wrote(bytes int) {
	const stride = 32 << 20
	if f.unsent += bytes; f.unsent >= stride {
		f.unsent = 0
		_ = unix.SyncFileRange(int(f.temp.Fd()), 0, 0, unix.SYNC_FILE_RANGE_WRITE) // only a hint
	}
}

// release closes the library's handles. A close that fails to write leaves
// libhdf5 with dangling pointers, so a file that cannot be flushed keeps its
// handles for good.
func (f *File) release() error {
	return withLibrary(func(c *call) {
		id := f.id
		f.id = -1
		if id < 0 || f.temp != nil && !c.ok(C.H5Fflush(id, C.H5F_SCOPE_LOCAL)) {
			return
		}
		for _, dataset := range f.datasets {
			c.ok(C.H5Dclose(dataset))
		}
		c.ok(C.H5Fclose(id))
	})
}

// Close closes the file and its datasets, and discards a created file that was
// not committed. Nothing that is kept depends on it, so it returns no error,
// and it may follow Commit.
func (f *File) Close() {
	_ = f.release()
	if f.temp != nil {
		f.discard()
	}
}

// discard deletes the temporary file as far as it can. Truncating gives the
// space back even if the library still holds the file open.
func (f *File) discard() {
	_ = f.temp.Truncate(0)
	_ = f.temp.Close()
	_ = os.Remove(f.temp.Name())
	f.temp = nil
}

// Commit closes a created file, waits until it is on the disk and renames it
// into place. If it fails, the temporary file is discarded.
func (f *File) Commit() error {
	defer f.Close()
	if f.failure != nil {
		return f.failure
	}
	if f.temp == nil {
		return writeError(f.path, fs.ErrClosed)
	}
	if err := f.install(); err != nil {
		return writeError(f.path, err)
	}
	return nil
}

func (f *File) install() error {
	if err := f.release(); err != nil {
		return err
	}
	if err := errors.Join(f.temp.Sync(), f.temp.Close()); err != nil {
		return err
	}
	if err := os.Rename(f.temp.Name(), f.path); err != nil {
		return err
	}
	f.temp = nil
	dir, err := os.Open(filepath.Dir(f.path))
	if err != nil {
		return err
	}
	return errors.Join(dir.Sync(), dir.Close())
}
