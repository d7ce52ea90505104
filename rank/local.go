package rank

import (
	"context"
	"errors"
	"io"
	"net"
	"os"
	"time"

	"golang.org/x/sys/unix"
)

// A localLink is a Unix socket to a member on the same host.
type localLink struct{ conn *net.UnixConn }

func (l localLink) send(data []byte) error { _, err := l.conn.Write(data); return err }
func (l localLink) recv(data []byte) error { _, err := io.ReadFull(l.conn, data); return err }
func (l localLink) close()                 { _ = l.conn.Close() }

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

func dialLocal(ctx context.Context, socket string, t ticket, _ int) (link, error) {
	c, err := new(net.Dialer).DialContext(ctx, "unix", socket)
	if err != nil {
		return nil, err
	}
	conn := c.(*net.UnixConn)
	if err = sameUser(conn); err == nil {
		_, err = conn.Write(t[:])
	}
	if err != nil {
		return nil, errors.Join(err, conn.Close())
	}
	conn.SetWriteBuffer(1 << 20)
	return localLink{conn}, nil
}

func (d *door) acceptLocal() {
	for {
		conn, err := d.socket.AcceptUnix()
		if err != nil {
			return
		}
		go func() {
			var t ticket
			if sameUser(conn) != nil {
				conn.Close()
				return
			}
			conn.SetReadDeadline(time.Now().Add(2 * d.network.Patience()))
			_, err := io.ReadFull(conn, t[:])
			conn.SetReadDeadline(time.Time{})
			conn.SetWriteBuffer(1 << 20)
			if err != nil || !d.admit(context.Background(), t, localLink{conn}) {
				conn.Close()
			}
		}()
	}
}
