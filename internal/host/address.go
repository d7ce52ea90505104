package host

import (
	"errors"
	"fmt"
	"net"
	"net/netip"
	"slices"
	"strings"
)

// Loopback is the address that only this machine can reach.
var Loopback = netip.AddrFrom4([4]byte{127, 0, 0, 1})

// addresses lists those of an interface that is up, IPv4 first. Link-local
// ones are left out, as they mean nothing without the name of an interface.
func addresses(card net.Interface) []netip.Addr {
	all, err := card.Addrs()
	if err != nil || card.Flags&net.FlagUp == 0 {
		return nil
	}
	var usable []netip.Addr
	for _, a := range all {
		if p, err := netip.ParsePrefix(a.String()); err == nil && !p.Addr().IsLinkLocalUnicast() {
			usable = append(usable, p.Addr())
		}
	}
	slices.SortStableFunc(usable, func(a, b netip.Addr) int { return a.BitLen() - b.BitLen() })
	return usable
}

// InterfaceAddress is the address of a network interface, such as "ib0".
func InterfaceAddress(name string) (netip.Addr, error) {
	cards, err := net.Interfaces()
	if err != nil {
		return netip.Addr{}, err
	}
	var names []string
	for _, card := range cards {
		if usable := addresses(card); len(usable) > 0 {
			if card.Name == name {
				return usable[0], nil
			}
			names = append(names, card.Name)
		}
	}
	return netip.Addr{}, fmt.Errorf("%s has no network interface %q with an address; it has %s", Name(), name, strings.Join(names, ", "))
}

// ClusterAddress is where other hosts are most likely to reach this one: the
// address that its name stands for, else that of its first interface.
func ClusterAddress() (netip.Addr, error) {
	cards, err := net.Interfaces()
	if err != nil {
		return netip.Addr{}, err
	}
	var own []netip.Addr
	for _, card := range cards {
		if card.Flags&net.FlagLoopback == 0 {
			own = append(own, addresses(card)...)
		}
	}
	if len(own) > 1 {
		named, _ := net.LookupHost(Name()) // a name need not resolve
		if i := slices.IndexFunc(own, func(a netip.Addr) bool { return slices.Contains(named, a.String()) }); i >= 0 {
			return own[i], nil
		}
	}
	return append(own, Loopback)[0], nil
}

// AddressTowards is this machine's address on the route to a remote IP and port.
func AddressTowards(remote string) (netip.Addr, error) {
	conn, err := net.Dial("udp", remote) // picks a route and sends nothing
	if err != nil {
		return netip.Addr{}, err
	}
	local, err := netip.ParseAddrPort(conn.LocalAddr().String())
	return local.Addr(), errors.Join(err, conn.Close())
}

// Listen opens a free TCP port on one address.
func Listen(ip netip.Addr) (net.Listener, error) {
	return net.Listen("tcp", netip.AddrPortFrom(ip, 0).String())
}
