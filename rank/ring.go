package rank

import (
	"errors"
	"io"
	"net"
	"sync"
	"sync/atomic"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"
)

// A ring is a few slots of memory, small enough to stay in the cache.
const (
	ringSlots = 8
	slotSize  = 128 << 10
)

// A side is what one member of a pair on the same host writes, in memory that only the two have mapped.
type side struct {
	filled  atomic.Uint64 // slots of its own ring, so far
	emptied atomic.Uint64 // slots of the other's
	asleep  atomic.Bool   // it wants the bell rung when either count of the other grows
	_       [4096 - 20]byte
	ring    [ringSlots][slotSize]byte
}

const pairBytes = int(2 * unsafe.Sizeof(side{}))

// A pair links two members of one host. Their socket is only a bell, which
// also tells each at once if the other dies.
type pair struct {
	own, other *side
	memory     []byte

	mu   sync.Mutex
	bell int // a file descriptor; -1 once closed
}

// newPair maps a file of pairBytes, and takes one of its two sides. The caller closes the socket and the file.
func newPair(conn *net.UnixConn, file, which int) (*pair, error) {
	memory, err := unix.Mmap(file, 0, pairBytes, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_SHARED)
	if err != nil {
		return nil, err
	}
	sides := (*[2]side)(unsafe.Pointer(&memory[0]))
	p := &pair{own: &sides[which], other: &sides[1-which], memory: memory}
	// A copy of the socket is out of reach of Go's poller, which would wake a second thread at each ring.
	err = control(conn, func(fd int) (err error) {
		p.bell, err = unix.FcntlInt(uintptr(fd), unix.F_DUPFD_CLOEXEC, 0)
		return err
	})
	if err != nil {
		return nil, errors.Join(err, unix.Munmap(memory))
	}
	return p, nil
}

// interrupt makes a transfer fail, from any goroutine.
func (p *pair) interrupt() {
	p.mu.Lock()
	defer p.mu.Unlock()
	_ = unix.Shutdown(p.bell, unix.SHUT_RDWR) // refuses only a closed one
}

// free must not overlap with a transfer.
func (p *pair) free() {
	p.mu.Lock()
	defer p.mu.Unlock()
	_, _ = unix.Close(p.bell), unix.Munmap(p.memory) // neither fails on what newPair made
	p.bell = -1
}

// A transfer is what is left to send and to receive on a pair.
type transfer struct {
	*pair
	member     int
	send, recv []byte
}

func (t *transfer) canSend() bool {
	return len(t.send) > 0 && t.own.filled.Load()-t.other.emptied.Load() < ringSlots
}

func (t *transfer) canRecv() bool {
	return len(t.recv) > 0 && t.other.filled.Load() > t.own.emptied.Load()
}

// step moves a slot each way if it can, and reports whether anything moved.
func (t *transfer) step() (moved bool) {
	if t.canSend() {
		t.send = t.send[copy(t.own.ring[t.own.filled.Load()%ringSlots][:], t.send):]
		t.own.filled.Add(1)
		moved = true
	}
	if t.canRecv() {
		t.recv = t.recv[copy(t.recv, t.other.ring[t.own.emptied.Load()%ringSlots][:]):]
		t.own.emptied.Add(1)
		moved = true
	}
	if moved && t.other.asleep.Load() && t.other.asleep.Swap(false) {
		_ = unix.Send(t.bell, []byte{0}, unix.MSG_NOSIGNAL) // a broken socket shows in the next sleep
	}
	return moved
}

// spinTime is about what it costs to sleep and be woken.
const spinTime = 50 * time.Microsecond

// carry completes transfers side by side, on the caller's thread. If it fails, it says with which member.
func carry(transfers []transfer) (member int, err error) {
	var stalled time.Time
	for len(transfers) > 0 {
		moved, left := false, transfers[:0]
		for _, t := range transfers {
			moved = t.step() || moved
			if len(t.send)+len(t.recv) > 0 {
				left = append(left, t)
			}
		}
		switch transfers = left; {
		case moved:
			stalled = time.Time{}
		case stalled.IsZero():
			stalled = time.Now()
		case time.Since(stalled) > spinTime:
			if member, err := sleep(transfers); err != nil {
				return member, err
			}
		}
	}
	return 0, nil
}

// sleep returns when one of the transfers may be able to go on.
func sleep(transfers []transfer) (member int, err error) {
	bells := make([]unix.PollFd, len(transfers))
	for i, t := range transfers {
		// Looking again after raising the flag leaves no gap in which to miss a slot.
		t.own.asleep.Store(true)
		defer t.own.asleep.Store(false)
		if t.canSend() || t.canRecv() {
			return 0, nil
		}
		bells[i] = unix.PollFd{Fd: int32(t.bell), Events: unix.POLLIN}
	}
	if _, err := unix.Poll(bells, -1); err != nil && !errors.Is(err, unix.EINTR) {
		return transfers[0].member, err
	}
	var rings [64]byte
	for i, t := range transfers {
		if bells[i].Revents == 0 {
			continue
		}
		if n, err := unix.Read(t.bell, rings[:]); n <= 0 && !errors.Is(err, unix.EAGAIN) && !t.canSend() && !t.canRecv() {
			return t.member, io.ErrUnexpectedEOF
		}
	}
	return 0, nil
}
