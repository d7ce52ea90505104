package rank

import (
	"context"
	"errors"
	"net"
	"os"
	"slices"
	"sync"
	"time"

	"golang.org/x/sys/unix"
)

// A ring is a few slots of memory, small enough to stay in the cache.
const (
	ringSlots = 4
	slotSize  = 512 << 10
)

// A ring carries bytes one way between two processes of a host, through memory
// that only they have mapped. A byte on their socket says that a slot has been
// filled or, on the way back, emptied; so neither spins, and each learns at
// once if the other dies.
type ring struct {
	bell *net.UnixConn

	mu     sync.Mutex // held while the memory is in use
	memory []byte
	slots  int // used so far
	ready  int // slots that the other side has rung for
}

// transfer calls move on each piece of data and the next slot, once that is ready.
func (r *ring) transfer(data []byte, move func(piece, slot []byte)) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.memory == nil {
		return net.ErrClosed
	}
	var rings [ringSlots]byte
	for piece := range slices.Chunk(data, slotSize) {
		if r.ready == 0 {
			var err error
			if r.ready, err = r.bell.Read(rings[:]); err != nil {
				return err
			}
		}
		move(piece, r.memory[r.slots%ringSlots*slotSize:][:slotSize])
		r.slots, r.ready = r.slots+1, r.ready-1
		if _, err := r.bell.Write(rings[:1]); err != nil {
			return err
		}
	}
	return nil
}

func (r *ring) close() {
	_ = r.bell.Close() // wakes a transfer
	r.mu.Lock()
	defer r.mu.Unlock()
	_ = unix.Munmap(r.memory) // refuses only a ring that was never mapped
	r.memory = nil
}

// A localLink is a ring each way.
type localLink struct{ out, in *ring }

func (l localLink) send(data []byte) error {
	return l.out.transfer(data, func(piece, slot []byte) { copy(slot, piece) })
}

func (l localLink) recv(data []byte) error {
	return l.in.transfer(data, func(piece, slot []byte) { copy(piece, slot) })
}

func (l localLink) close() {
	l.out.close()
	l.in.close()
}

// newLocalLink maps the two rings of a file. The member that dialled sends on
// the first, and rings the socket that it dialled; the other ring has a socket of its own.
func newLocalLink(conn *net.UnixConn, memory, socket *os.File, dialled bool) (link, error) {
	second, err := net.FileConn(socket)
	if err != nil {
		return nil, err
	}
	rings := []*ring{{bell: conn}, {bell: second.(*net.UnixConn)}}
	l := localLink{rings[0], rings[1]}
	if !dialled {
		l.out, l.in = l.in, l.out
	}
	l.out.ready = ringSlots
	const size = ringSlots * slotSize
	for i, r := range rings {
		if r.memory, err = unix.Mmap(int(memory.Fd()), int64(i*size), size, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_SHARED); err != nil {
			l.close()
			return nil, err
		}
	}
	return l, nil
}

// sameUser has the kernel check who is at the other end of a socket.
func sameUser(conn *net.UnixConn) error {
	raw, err := conn.SyscallConn()
	if err != nil {
		return err
	}
	var peer *unix.Ucred
	var errPeer error
	err = raw.Control(func(fd uintptr) { peer, errPeer = unix.GetsockoptUcred(int(fd), unix.SOL_SOCKET, unix.SO_PEERCRED) })
	if err := errors.Join(err, errPeer); err != nil {
		return err
	}
	if int(peer.Uid) != os.Geteuid() {
		return errors.New("the socket is another user's")
	}
	return nil
}

func dialLocal(ctx context.Context, socket string, t ticket) (link, error) {
	conn, err := new(net.Dialer).DialContext(ctx, "unix", socket)
	if err != nil {
		return nil, err
	}
	l, err := offerRings(conn.(*net.UnixConn), t)
	if err != nil {
		return nil, errors.Join(err, conn.Close())
	}
	return l, nil
}

// offerRings sends the ticket, with the rings' memory and their second socket.
func offerRings(conn *net.UnixConn, t ticket) (link, error) {
	if err := sameUser(conn); err != nil {
		return nil, err
	}
	fd, err := unix.MemfdCreate("weft", unix.MFD_CLOEXEC)
	if err != nil {
		return nil, err
	}
	memory := os.NewFile(uintptr(fd), "rings")
	defer memory.Close()
	if err := memory.Truncate(2 * ringSlots * slotSize); err != nil {
		return nil, err
	}
	pair, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return nil, err
	}
	own, other := os.NewFile(uintptr(pair[0]), "bell"), os.NewFile(uintptr(pair[1]), "bell")
	defer own.Close()
	defer other.Close()
	if _, _, err := conn.WriteMsgUnix(t[:], unix.UnixRights(fd, pair[1]), nil); err != nil {
		return nil, err
	}
	return newLocalLink(conn, memory, own, true)
}

// takeRings is the other end of offerRings.
func takeRings(conn *net.UnixConn, patience time.Duration) (t ticket, l link, err error) {
	if err := errors.Join(sameUser(conn), conn.SetReadDeadline(time.Now().Add(patience))); err != nil {
		return t, nil, err
	}
	control := make([]byte, unix.CmsgSpace(2*4))
	_, n, _, _, err := conn.ReadMsgUnix(t[:], control)
	if err := errors.Join(err, conn.SetReadDeadline(time.Time{})); err != nil {
		return t, nil, err
	}
	var files []*os.File
	messages, _ := unix.ParseSocketControlMessage(control[:n]) // a bad one has no files
	for _, m := range messages {
		fds, _ := unix.ParseUnixRights(&m)
		for _, fd := range fds {
			files = append(files, os.NewFile(uintptr(fd), "ring"))
			defer files[len(files)-1].Close()
		}
	}
	if len(files) != 2 {
		return t, nil, errors.New("no rings came with the ticket")
	}
	l, err = newLocalLink(conn, files[0], files[1], false)
	return t, l, err
}

func (d *door) acceptLocal() {
	for {
		conn, err := d.socket.AcceptUnix()
		if err != nil {
			return
		}
		go func() {
			if t, l, err := takeRings(conn, 2*d.network.Patience()); err != nil {
				_ = conn.Close() // which the caller notices
			} else if !d.admit(context.Background(), t, l) {
				l.close()
			}
		}()
	}
}
