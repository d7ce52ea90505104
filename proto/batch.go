package proto

import (
	"bufio"
	"context"
	"net"
	"sync"

	"google.golang.org/grpc/credentials"
)

// batched is TLS that makes one system call for each write, where crypto/tls
// makes one for each record of 16 KiB, and reads as many records as have come.
type batched struct {
	credentials.TransportCredentials
	size int // of the buffers
}

func (b batched) Clone() credentials.TransportCredentials {
	return batched{b.TransportCredentials.Clone(), b.size}
}

func (b batched) ClientHandshake(ctx context.Context, authority string, raw net.Conn) (net.Conn, credentials.AuthInfo, error) {
	wire := b.wire(raw)
	secure, info, err := b.TransportCredentials.ClientHandshake(ctx, authority, wire)
	return batchedConn{secure, wire}, info, err
}

func (b batched) ServerHandshake(raw net.Conn) (net.Conn, credentials.AuthInfo, error) {
	wire := b.wire(raw)
	secure, info, err := b.TransportCredentials.ServerHandshake(wire)
	return batchedConn{secure, wire}, info, err
}

func (b batched) wire(raw net.Conn) *wire {
	return &wire{Conn: raw, in: bufio.NewReaderSize(raw, b.size), out: bufio.NewWriterSize(raw, b.size+b.size/8)}
}

// A wire is the connection under TLS.
type wire struct {
	net.Conn
	in *bufio.Reader

	mu      sync.Mutex
	out     *bufio.Writer
	holding bool
}

func (w *wire) Read(p []byte) (int, error) { return w.in.Read(p) }

func (w *wire) Write(p []byte) (int, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.holding {
		return w.out.Write(p)
	}
	return w.Conn.Write(p)
}

func (w *wire) hold(on bool) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.holding = on
	return w.out.Flush()
}

// A batchedConn is the connection over TLS.
type batchedConn struct {
	net.Conn
	wire *wire
}

func (c batchedConn) Write(p []byte) (int, error) {
	if err := c.wire.hold(true); err != nil {
		return 0, err
	}
	n, err := c.Conn.Write(p)
	if err != nil {
		return n, err
	}
	return n, c.wire.hold(false)
}
