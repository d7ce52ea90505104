package rank

import (
	"context"
	"errors"

	"weft/proto"
)

// A remoteLink is a gRPC stream to a member on another host.
type remoteLink struct {
	stream proto.Stream
	end    func()
}

func (l remoteLink) interrupt() { l.end() }
func (remoteLink) free()        {}

func (d *door) dialRemote(ctx context.Context, address string, t ticket) (link, error) {
	conn, err := d.network.Dial(address, proto.SlabWindow)
	if err != nil {
		return nil, err
	}
	stream, err := proto.NewPeerClient(conn).Link(ctx)
	if err == nil {
		err = proto.SendBytes(stream, t[:])
	}
	if err != nil {
		return nil, errors.Join(err, conn.Close())
	}
	return remoteLink{stream, func() { _ = conn.Close() }}, nil
}

// Link serves a link until it is closed.
func (d *door) Link(stream proto.Peer_LinkServer) error {
	var t ticket
	if err := proto.RecvBytes(stream, t[:]); err != nil {
		return err
	}
	ctx, end := context.WithCancel(stream.Context())
	defer end()
	if !d.admit(ctx, t, remoteLink{stream, end}) {
		return errors.New("no such team")
	}
	<-ctx.Done()
	return nil
}
