package input

/*
#cgo pkg-config: cfitsio
#include <stdlib.h>
#include <fitsio.h>

// read_text reads n strings into dst, each in width bytes.
static void read_text(fitsfile *f, int col, LONGLONG row, LONGLONG n, char *dst, long width, int *status) {
	char **rows = malloc(n * sizeof(char *));
	if (rows == NULL) {
		*status = MEMORY_ALLOCATION;
		return;
	}
	for (LONGLONG i = 0; i < n; i++) rows[i] = dst + i * width;
	int any;
	ffgcvs(f, col, row, 1, n, "", rows, &any, status);
	free(rows);
}
*/
import "C"

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"unsafe"
)

// fitsLock guards cfitsio, which not every system builds for threads.
var fitsLock sync.Mutex

// fitsTable is the first table of a FITS file.
type fitsTable struct {
	path     string
	file     *C.fitsfile
	rows     int
	rowBytes int
	columns  []fitsColumn
}

// fitsKind says how a column's values are read.
type fitsKind int

const (
	fitsFloat32 fitsKind = iota
	fitsFloat64
	fitsSigned
	fitsUnsigned
	fitsLogical
	fitsText
)

// fitsColumn describes a column of a table.
type fitsColumn struct {
	number     int // from 1
	name, unit string
	kind       fitsKind
	repeat     int // numbers in a row, or the length of its text
}

// isFITS reports whether a file starts as FITS does, perhaps under gzip.
func isFITS(path string) (bool, error) {
	f, err := os.Open(path)
	if err != nil {
		return false, err
	}
	defer func() { _ = f.Close() }()
	var src io.Reader = io.NewSectionReader(f, 0, 80)
	if unzipped, err := gzip.NewReader(io.NewSectionReader(f, 0, 1<<16)); err == nil {
		src = unzipped
	}
	start := make([]byte, 9)
	_, _ = io.ReadFull(src, start) // what is too short to read is not FITS
	return string(start) == "SIMPLE  =", nil
}

// openFITS opens a file's first table, and checks that its last row is there.
func openFITS(path string) (*fitsTable, error) {
	absolute, err := filepath.Abs(path) // so that cfitsio takes no name for a stream or a home folder
	if err != nil {
		return nil, err
	}
	name := C.CString(absolute)
	defer C.free(unsafe.Pointer(name))
	t := &fitsTable{path: path}
	var file *C.fitsfile
	if err := t.call("cannot be opened", func(status *C.int) { C.ffdkopn(&file, name, C.READONLY, status) }); err != nil {
		return nil, err
	}
	t.file = file
	if err := t.describe(); err != nil {
		t.close()
		return nil, err
	}
	return t, nil
}

func (t *fitsTable) close() {
	_ = t.call("", func(status *C.int) { C.ffclos(t.file, status) }) // nothing was written
}

// call runs cfitsio functions, each of which does nothing once the status is an error.
func (t *fitsTable) call(failure string, do func(status *C.int)) error {
	fitsLock.Lock()
	defer fitsLock.Unlock()
	var status C.int
	if do(&status); status == 0 {
		return nil
	}
	var text [C.FLEN_STATUS]C.char
	C.ffgerr(status, &text[0])
	C.ffcmsg()
	return fmt.Errorf("%s: the FITS file %s (%s)", t.path, failure, C.GoString(&text[0]))
}

func (t *fitsTable) describe() error {
	var rows C.LONGLONG
	var columns C.int
	err := t.call("has no table that can be read", func(status *C.int) {
		for kind := C.int(C.IMAGE_HDU); kind == C.IMAGE_HDU && *status == 0; {
			C.ffmrhd(t.file, 1, &kind, status)
		}
		C.ffgnrwll(t.file, &rows, status)
		C.ffgncl(t.file, &columns, status)
	})
	if err != nil {
		return err
	}
	t.rows = int(rows)
	t.rowBytes, _ = strconv.Atoi(t.keyword("NAXIS1"))
	if t.rows < 1 || t.rowBytes < 1 {
		return fmt.Errorf("%s: the table has no rows", t.path)
	}
	const maxBytes = 1 << 50 // beyond any disk, and far from overflow
	if t.rows > maxBytes/t.rowBytes {
		return fmt.Errorf("%s: the FITS header claims %d rows of %d bytes", t.path, t.rows, t.rowBytes)
	}
	err = t.call(fmt.Sprintf("is truncated: it ends before the last of its %d rows", t.rows), func(status *C.int) {
		var last C.uchar
		C.ffgtbb(t.file, rows, C.LONGLONG(t.rowBytes), 1, &last, status)
	})
	for number := 1; number <= int(columns) && err == nil; number++ {
		err = t.describeColumn(number)
	}
	return err
}

// describeColumn adds a column to t.columns, unless it holds bits, complex numbers or arrays
// of varying length.
func (t *fitsTable) describeColumn(number int) error {
	var code, shown C.int
	var repeat, width C.LONGLONG
	err := t.call("has a damaged column", func(status *C.int) {
		C.ffeqtyll(t.file, C.int(number), &code, &repeat, &width, status)
		if code == C.TSTRING {
			C.ffgcdw(t.file, C.int(number), &shown, status)
		}
	})
	if err != nil {
		return err
	}
	suffix := strconv.Itoa(number)
	c := fitsColumn{number: number, name: t.keyword("TTYPE" + suffix), unit: t.keyword("TUNIT" + suffix), repeat: int(repeat)}
	switch code {
	case C.TFLOAT:
		c.kind = fitsFloat32
	case C.TDOUBLE:
		c.kind = fitsFloat64
	case C.TBYTE, C.TSBYTE, C.TSHORT, C.TUSHORT, C.TINT, C.TUINT, C.TLONG, C.TULONG, C.TLONGLONG:
		c.kind = fitsSigned
	case C.TULONGLONG:
		c.kind = fitsUnsigned
	case C.TLOGICAL:
		c.kind = fitsLogical
	case C.TSTRING:
		if repeat > width {
			return nil // several strings in a cell
		}
		c.kind, c.repeat = fitsText, int(max(width, C.LONGLONG(shown)))
	default:
		return nil
	}
	if c.repeat > t.rowBytes+C.FLEN_CARD {
		return fmt.Errorf("%s: column %d claims more than a row holds", t.path, number)
	}
	if c.repeat > 0 {
		t.columns = append(t.columns, c)
	}
	return nil
}

// keyword returns a header value as text, or "" if there is none.
func (t *fitsTable) keyword(name string) string {
	key := C.CString(name)
	defer C.free(unsafe.Pointer(key))
	var value [C.FLEN_VALUE]C.char
	if t.call("", func(status *C.int) { C.ffgkys(t.file, key, &value[0], nil, status) }) != nil {
		return ""
	}
	return strings.TrimSpace(C.GoString(&value[0]))
}

// readFITS fills dst with a column's values from the start of a row (counted from 0) onwards, and
// sets missing to 1 where a value is null or NaN. Bytes are for logical columns.
func readFITS[T float32 | float64 | int64 | uint64 | byte](t *fitsTable, c fitsColumn, row int, dst []T, missing []byte) error {
	var code C.int
	switch any(dst).(type) {
	case []float32:
		code = C.TFLOAT
	case []float64:
		code = C.TDOUBLE
	case []int64:
		code = C.TLONGLONG
	case []uint64:
		code = C.TULONGLONG
	case []byte:
		code = C.TLOGICAL
	}
	return t.readValues(c, code, row, unsafe.Pointer(&dst[0]), missing[:len(dst)])
}

func (t *fitsTable) readValues(c fitsColumn, code C.int, row int, dst unsafe.Pointer, missing []byte) error {
	return t.call(fmt.Sprintf("has an unreadable column %q", c.name), func(status *C.int) {
		var anyMissing C.int
		C.ffgcf(t.file, code, C.int(c.number), C.LONGLONG(row+1), 1, C.LONGLONG(len(missing)),
			dst, (*C.char)(unsafe.Pointer(&missing[0])), &anyMissing, status)
	})
}

// readText fills dst with a text column's values from a row onwards.
func (t *fitsTable) readText(c fitsColumn, row int, dst []string) error {
	width := c.repeat + 2 // the terminator, and the blank that cfitsio keeps of an empty string
	raw := make([]byte, len(dst)*width)
	err := t.call(fmt.Sprintf("has an unreadable column %q", c.name), func(status *C.int) {
		C.read_text(t.file, C.int(c.number), C.LONGLONG(row+1), C.LONGLONG(len(dst)), (*C.char)(unsafe.Pointer(&raw[0])), C.long(width), status)
	})
	for i := range dst {
		text, _, _ := bytes.Cut(raw[i*width:(i+1)*width], []byte{0})
		dst[i] = string(bytes.TrimSpace(text))
	}
	return err
}
