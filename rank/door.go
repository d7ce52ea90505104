package rank

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"os"
	"sync"

	"google.golang.org/grpc"

	"weft/internal/host"
	"weft/proto"
)

// A door is where a rank accepts links from the later members of its team:
// by gRPC from other hosts, and by a Unix socket from its own.
type door struct {
	proto.UnimplementedPeerServer
	network *proto.Network
	contact *proto.Contact
	server  *grpc.Server
	socket  *net.UnixListener

	mu       sync.Mutex
	expected map[ticket]chan link
	changed  chan struct{} // closed and replaced when more tickets are expected
}

// A ticket names one link of one team. Only a holder of the run's secret can compute it.
type ticket [32]byte

func (d *door) ticket(team int64, from, to int) ticket {
	return ticket(d.network.Key(fmt.Sprintln("link", team, from, to)))
}

func openDoor(network *proto.Network, ip netip.Addr) (*door, error) {
	port, err := host.Listen(ip)
	if err != nil {
		return nil, err
	}
	// An abstract socket leaves no file behind when its process is killed.
	socket, err := net.ListenUnix("unix", &net.UnixAddr{Name: "@weft-" + rand.Text()})
	if err != nil {
		return nil, errors.Join(err, port.Close())
	}
	d := &door{
		network:  network,
		contact:  &proto.Contact{Address: port.Addr().String(), Network: host.Namespace("net"), Socket: socket.Addr().String()},
		server:   network.Server(proto.SlabWindow),
		socket:   socket,
		expected: map[ticket]chan link{},
		changed:  make(chan struct{}),
	}
	if os.Getenv("WEFT_SHARED_MEMORY") == "0" { // to time the network path on one host
		d.contact.Network = ""
	}
	proto.RegisterPeerServer(d.server, d)
	go func() { _ = d.server.Serve(port) }() // callers find out if it fails
	go d.acceptLocal()
	return d, nil
}

func (d *door) close() {
	d.server.Stop()
	_ = d.socket.Close()
}

// admit hands a link to the team that expects its ticket. The caller may have
// had its order first, so this waits a while for the team to form here too.
func (d *door) admit(ctx context.Context, t ticket, l link) bool {
	ctx, cancel := context.WithTimeout(ctx, 2*d.network.Patience())
	defer cancel()
	for {
		d.mu.Lock()
		arrival, changed := d.expected[t], d.changed
		d.mu.Unlock()
		select {
		case arrival <- l:
			return true
		case <-changed:
		case <-ctx.Done():
			return false
		}
	}
}

// await returns the link that comes with a ticket.
func (d *door) await(ctx context.Context, t ticket) (link, error) {
	arrival := make(chan link)
	d.mu.Lock()
	d.expected[t] = arrival
	close(d.changed)
	d.changed = make(chan struct{})
	d.mu.Unlock()
	defer func() {
		d.mu.Lock()
		defer d.mu.Unlock()
		delete(d.expected, t)
	}()
	select {
	case l := <-arrival:
		return l, nil
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

// connect links this member to all the others. The team lasts until ctx ends;
// it is returned even with an error, to be closed.
func (d *door) connect(ctx context.Context, form *proto.Form, m *meter) (*team, error) {
	t := &team{member: int(form.Member), links: make([]link, len(form.Members)), meter: m}
	t.ctx, t.dissolve = context.WithCancelCause(ctx)
	var linking sync.WaitGroup
	for p, other := range form.Members {
		if p == t.member {
			continue
		}
		linking.Go(func() {
			var l link
			var err error
			switch {
			case p > t.member:
				l, err = d.await(t.ctx, d.ticket(form.Team, p, t.member))
			case other.Network != "" && other.Network == d.contact.Network:
				l, err = dialLocal(t.ctx, other.Socket, d.ticket(form.Team, t.member, p))
			default:
				l, err = d.dialRemote(t.ctx, other.Address, d.ticket(form.Team, t.member, p))
			}
			if t.check(p, err); err == nil {
				t.links[p] = l
				context.AfterFunc(t.ctx, l.interrupt)
			}
		})
	}
	linking.Wait()
	return t, context.Cause(t.ctx)
}
