package input

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math/bits"
	"regexp"
	"strconv"
	"strings"

	"weft/internal/slab"
)

// element is the type of the numbers in a raw array, in NumPy's terms.
type element struct {
	kind      byte // 'f' float, 'i' signed, 'u' unsigned
	size      int  // bytes
	bigEndian bool
}

// decodeElements converts len(dst) stored numbers. It may reorder the bytes of src.
func decodeElements[T float32 | uint64](dst []T, src []byte, e element) {
	if e.bigEndian {
		reverseEach(src, e.size)
	}
	switch (element{kind: e.kind, size: e.size}) {
	case element{kind: 'f', size: 4}:
		convert(dst, slab.View[float32](src))
	case element{kind: 'f', size: 8}:
		convert(dst, slab.View[float64](src))
	case element{kind: 'u', size: 1}:
		convert(dst, src)
	case element{kind: 'u', size: 2}:
		convert(dst, slab.View[uint16](src))
	case element{kind: 'u', size: 4}:
		convert(dst, slab.View[uint32](src))
	case element{kind: 'u', size: 8}:
		convert(dst, slab.View[uint64](src))
	case element{kind: 'i', size: 1}:
		for i := range dst {
			dst[i] = T(int8(src[i]))
		}
	case element{kind: 'i', size: 2}:
		for i, v := range slab.View[uint16](src)[:len(dst)] {
			dst[i] = T(int16(v))
		}
	case element{kind: 'i', size: 4}:
		convert(dst, slab.View[int32](src))
	case element{kind: 'i', size: 8}:
		convert(dst, slab.View[int64](src))
	}
}

// reverseEach changes the byte order of numbers of the given size.
func reverseEach(bytes []byte, size int) {
	switch size {
	case 2:
		words := slab.View[uint16](bytes)
		for i, v := range words {
			words[i] = bits.ReverseBytes16(v)
		}
	case 4:
		words := slab.View[uint32](bytes)
		for i, v := range words {
			words[i] = bits.ReverseBytes32(v)
		}
	case 8:
		words := slab.View[uint64](bytes)
		for i, v := range words {
			words[i] = bits.ReverseBytes64(v)
		}
	}
}

func convert[To, From slab.Number](dst []To, src []From) {
	for i, v := range src[:len(dst)] {
		dst[i] = To(v)
	}
}

// npyHeader describes the array of a NumPy .npy file.
type npyHeader struct {
	element element
	fortran bool // the first index runs fastest
	dims    []int
	offset  int64 // of the first number
}

var (
	errNotNpy = errors.New("not an npy file")

	npyType  = regexp.MustCompile(`['"]descr['"]\s*:\s*['"]([<>|=]?)(f[48]|[iu][1248]|b1)['"]`)
	npyOrder = regexp.MustCompile(`['"]fortran_order['"]\s*:\s*(True|False)`)
	npyShape = regexp.MustCompile(`['"]shape['"]\s*:\s*\(([\d\sL,]*)\)`)
)

// readNpyHeader reads the header of an npy file of the given size, and leaves r
// at the first number. It refuses a shape that the file is too short for.
func readNpyHeader(r io.Reader, size int64) (npyHeader, error) {
	var h npyHeader
	var lead [12]byte // magic, version, then a length of 2 or 4 bytes
	if _, err := io.ReadFull(r, lead[:8]); err != nil || !bytes.HasPrefix(lead[:], []byte("\x93NUMPY")) {
		return h, errNotNpy
	}
	h.offset = 12
	if lead[6] == 1 {
		h.offset = 10
	}
	_, err := io.ReadFull(r, lead[8:h.offset])
	length := int64(binary.LittleEndian.Uint32(lead[8:]))
	h.offset += length
	if err != nil || h.offset > size || length > 1<<16 {
		return h, errors.New("its npy header is truncated or damaged")
	}
	text := make([]byte, length)
	if _, err := io.ReadFull(r, text); err != nil {
		return h, err
	}
	if err := h.parse(string(text)); err != nil {
		return h, err
	}
	need := float64(h.element.size)
	for _, n := range h.dims {
		need *= float64(n)
	}
	if need > float64(size-h.offset) {
		return h, fmt.Errorf("is truncated: the shape %v needs %.0f bytes, and it holds %d", h.dims, need, size-h.offset)
	}
	return h, nil
}

func (h *npyHeader) parse(text string) error {
	kind, order, shape := npyType.FindStringSubmatch(text), npyOrder.FindStringSubmatch(text), npyShape.FindStringSubmatch(text)
	if order == nil || shape == nil {
		return errors.New("its npy header is damaged")
	}
	if kind == nil {
		return errors.New("does not hold float32, float64, integer or boolean numbers")
	}
	code := strings.Replace(kind[2], "b", "u", 1)
	h.element = element{kind: code[0], size: int(code[1] - '0'), bigEndian: kind[1] == ">"}
	h.fortran = order[1] == "True"
	for _, digits := range digitRun.FindAllString(shape[1], -1) {
		n, err := strconv.Atoi(digits)
		if err != nil {
			return fmt.Errorf("has the impossible shape (%s)", shape[1])
		}
		h.dims = append(h.dims, n)
	}
	return nil
}
