package proto

import (
	"fmt"
	"io"
	"net/netip"

	"github.com/hashicorp/memberlist"
)

// Gossip is a process's part in failure detection.
type Gossip struct{ list *memberlist.Memberlist }

// Gossip starts a member of the given name on a free port of ip. It calls
// changed, which must not block, as others come alive or are found dead.
func (n *Network) Gossip(name string, ip netip.Addr, changed func(name string, alive bool)) (*Gossip, error) {
	c := memberlist.DefaultLANConfig()
	c.Name = name
	c.BindAddr, c.BindPort = ip.String(), 0
	c.AdvertiseAddr, c.AdvertisePort = ip.String(), 0
	c.SecretKey = n.Key("gossip")
	c.Events = events(changed)
	c.LogOutput = io.Discard
	c.EnableCompression = false

	// A process that is busy on every core answers late, but it answers. One
	// that misses a probe has six more periods (times log10 of the number of
	// members, beyond ten) to deny that it is dead.
	c.ProbeInterval = n.patience / 10
	c.ProbeTimeout = n.patience / 20
	c.SuspicionMult = 6
	c.SuspicionMaxTimeoutMult = 2
	c.AwarenessMaxMultiplier = 3
	c.GossipInterval = n.patience / 60
	c.GossipToTheDeadTime = n.patience
	c.PushPullInterval = 2 * n.patience

	list, err := memberlist.Create(c)
	if err != nil {
		return nil, fmt.Errorf("listening on %s: %w", ip, err)
	}
	return &Gossip{list}, nil
}

// Address is where others join this member.
func (g *Gossip) Address() string { return g.list.LocalNode().Address() }

// Join enters the gossip of the member at an address.
func (g *Gossip) Join(address string) error {
	_, err := g.list.Join([]string{address})
	return err
}

// Close stops the member with no farewell: the end of its gRPC stream says enough.
func (g *Gossip) Close() { _ = g.list.Shutdown() }

type events func(name string, alive bool)

func (e events) NotifyJoin(n *memberlist.Node)  { e(n.Name, true) }
func (e events) NotifyLeave(n *memberlist.Node) { e(n.Name, false) }
func (e events) NotifyUpdate(*memberlist.Node)  {}
