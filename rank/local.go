package rank

import (
	"context"
	"errors"
	"net"
	"os"
	"time"

	"golang.org/x/sys/unix"
)

// control calls do with a socket's file descriptor.
func control(conn *net.UnixConn, do func(fd int) error) error {
	raw, err := conn.SyscallConn()
	if err != nil {
		return err
	}
	var errDo error
	err = raw.Control(func(fd uintptr) { errDo = do(int(fd)) })
	return errors.Join(err, errDo)
}

// sameUser has the kernel check who is at the other end of a socket.
func sameUser(conn *net.UnixConn) error {
	return control(conn, func(fd int) error {
		peer, err := unix.GetsockoptUcred(fd, unix.SOL_SOCKET, unix.SO_PEERCRED)
		if err == nil && int(peer.Uid) != os.Geteuid() {
			err = errors.New("the socket is another user's")
		}
		return err
	})
}

// dialLocal sends a member of this host the ticket, with the memory that the two will share.
func dialLocal(ctx context.Context, socket string, t ticket) (link, error) {
	c, err := new(net.Dialer).DialContext(ctx, "unix", socket)
	if err != nil {
		return nil, err
	}
	conn := c.(*net.UnixConn)
	defer conn.Close()
	if err := sameUser(conn); err != nil {
		return nil, err
	}
	file, err := unix.MemfdCreate("weft", unix.MFD_CLOEXEC)
	if err != nil {
		return nil, err
	}
	defer func() { _ = unix.Close(file) }()
	if err := unix.Ftruncate(file, int64(pairBytes)); err != nil {
		return nil, err
	}
	if _, _, err := conn.WriteMsgUnix(t[:], unix.UnixRights(file), nil); err != nil {
		return nil, err
	}
	return newPair(conn, file, 0)
}

// answerLocal is the other end of dialLocal. A caller that is turned away finds its socket closed.
func (d *door) answerLocal(conn *net.UnixConn) {
	defer conn.Close()
	if sameUser(conn) != nil || conn.SetReadDeadline(time.Now().Add(2*d.network.Patience())) != nil {
		return
	}
	var t ticket
	rights := make([]byte, unix.CmsgLen(4))
	_, n, _, _, err := conn.ReadMsgUnix(t[:], rights)
	messages, _ := unix.ParseSocketControlMessage(rights[:max(n, 0)])
	if err != nil || len(messages) != 1 {
		return
	}
	files, _ := unix.ParseUnixRights(&messages[0])
	if len(files) != 1 {
		return
	}
	defer func() { _ = unix.Close(files[0]) }()
	if p, err := newPair(conn, files[0], 1); err == nil && !d.admit(context.Background(), t, p) {
		p.free()
	}
}

func (d *door) acceptLocal() {
	for {
		conn, err := d.socket.AcceptUnix()
		if err != nil {
			return
		}
		go d.answerLocal(conn)
	}
}
