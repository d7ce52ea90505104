package slab

import (
	"fmt"
	"unsafe"

	"golang.org/x/sys/unix"
)

// Number is what a slab can hold and a team can send.
type Number interface {
	~uint8 | ~uint16 | ~int32 | ~uint32 | ~int64 | ~uint64 | ~int | ~float32 | ~float64
}

// slack lets a vector be read at the last element.
const slack = 256

// Bytes returns the memory of s, without a copy.
func Bytes[T Number](s []T) []byte { return View[byte](s) }

// View returns the memory of s as elements of another type, without a copy.
func View[To, From Number](s []From) []To {
	n := len(s) * int(unsafe.Sizeof(From(0))) / int(unsafe.Sizeof(To(0)))
	return unsafe.Slice((*To)(unsafe.Pointer(unsafe.SliceData(s))), n)
}

// Alloc returns n zeros outside the Go heap, to be given back by Free.
// A page takes memory only once it is touched, so a member can address a
// whole cube and hold only its own planes. Like make, it panics if the
// address space is used up.
func Alloc[T Number](n int) []T {
	size := n * int(unsafe.Sizeof(T(0)))
	b, err := unix.Mmap(-1, 0, size+slack, unix.PROT_READ|unix.PROT_WRITE,
		unix.MAP_PRIVATE|unix.MAP_ANONYMOUS|unix.MAP_NORESERVE)
	if err != nil {
		panic(fmt.Sprintf("cannot reserve %d bytes of address space (see ulimit -v): %v", size, err))
	}
	_ = unix.Madvise(b, unix.MADV_HUGEPAGE) // only advice: small pages are slower, not wrong
	return View[T](b)[:n]
}

// Free gives back what Alloc returned. A nil slice is ignored.
func Free[T Number](s []T) {
	if s == nil {
		return
	}
	if err := unix.Munmap(Bytes(s[:cap(s)])); err != nil {
		panic(fmt.Sprintf("slab.Free of memory that is not from Alloc: %v", err))
	}
}
