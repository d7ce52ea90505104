package rank

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"weft/internal/host"
	"weft/proto"
)

func openTestDoor(t testing.TB, secret string) *door {
	t.Helper()
	network, err := proto.NewNetwork([]byte(secret), 5*time.Second)
	if err != nil {
		t.Fatal(err)
	}
	d, err := openDoor(network, host.Loopback)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(d.close)
	return d
}

// formTeam links members on loopback, each as if on the host that is named for it.
func formTeam(t testing.TB, hosts string) []*team {
	t.Helper()
	var doors []*door
	var contacts []*proto.Contact
	for _, name := range hosts {
		d := openTestDoor(t, "secret")
		d.contact.Network = string(name)
		doors, contacts = append(doors, d), append(contacts, d.contact)
	}
	members := make([]*team, len(doors))
	each(t, len(doors), func(i int) (err error) {
		members[i], err = doors[i].connect(t.Context(), &proto.Form{Team: 1, Member: int64(i), Members: contacts}, new(meter))
		return err
	})
	for _, member := range members {
		t.Cleanup(member.close)
	}
	return members
}

func each(t testing.TB, n int, do func(i int) error) {
	t.Helper()
	var group errgroup.Group
	for i := range n {
		group.Go(func() error { return do(i) })
	}
	if err := group.Wait(); err != nil {
		t.Fatal(err)
	}
}

// message is what one member sends another in a round: empty, small, or several buffers long.
func message(round, from, to int) []byte {
	source := rand.NewChaCha8([32]byte{byte(round), byte(from), byte(to)})
	data := make([]byte, rand.New(source).IntN([]int{1, 100, 300_000, 5_000_000}[source.Uint64()%4]))
	_, _ = source.Read(data)
	return data
}

func TestExchange(t *testing.T) {
	for _, hosts := range []string{"a", "aa", "ab", "aabc"} {
		members := formTeam(t, hosts)
		each(t, len(members), func(me int) error {
			for round := range 12 {
				var send, recv [][]byte
				for p := range members {
					send, recv = append(send, message(round, me, p)), append(recv, make([]byte, len(message(round, p, me))))
				}
				if err := members[me].Exchange(send, recv); err != nil {
					return err
				}
				for p := range members {
					clear(send[p]) // the caller may reuse it at once
					if p != me && !bytes.Equal(recv[p], message(round, p, me)) {
						return fmt.Errorf("hosts %s, round %d: member %d got wrong bytes from %d", hosts, round, me, p)
					}
				}
			}
			return nil
		})
	}
}

func TestExchangeFailsOnceDissolved(t *testing.T) {
	solo := formTeam(t, "a")[0]
	solo.dissolve(nil)
	if err := solo.Exchange([][]byte{nil}, [][]byte{nil}); !errors.Is(err, context.Canceled) {
		t.Errorf("a team of one: got %v", err)
	}
	for _, hosts := range []string{"aa", "ab"} {
		for waiter := range 2 {
			for closer := range 2 {
				members := formTeam(t, hosts)
				time.AfterFunc(20*time.Millisecond, func() { members[closer].dissolve(nil) })
				big := make([]byte, 32<<20)
				err := members[waiter].Exchange([][]byte{big, big}, [][]byte{{0}, {0}})
				if err == nil || errors.Is(err, errLink) != (closer != waiter) {
					t.Errorf("hosts %s: member %d got %v when %d left", hosts, waiter, err, closer)
				}
			}
		}
	}
}

func TestStrangerCannotLink(t *testing.T) {
	for _, network := range []string{"same", "other"} {
		owner, stranger := openTestDoor(t, "secret"), openTestDoor(t, "guess")
		owner.contact.Network, stranger.contact.Network = "same", network
		contacts := []*proto.Contact{owner.contact, stranger.contact}
		ctx, cancel := context.WithTimeout(t.Context(), 300*time.Millisecond)
		each(t, 2, func(i int) error {
			member, err := []*door{owner, stranger}[i].connect(ctx, &proto.Form{Team: 1, Member: int64(i), Members: contacts}, new(meter))
			if err == nil && i == 1 {
				err = member.Exchange([][]byte{nil, nil}, [][]byte{{0}, nil})
			}
			if err == nil {
				return fmt.Errorf("on the %s host, member %d has a link", network, i)
			}
			return nil
		})
		cancel()
	}
}

// BenchmarkExchange reports the bytes that go each way between two members, who
// take them from slabs that are far larger than the cache.
func BenchmarkExchange(b *testing.B) {
	const slab, piece = 128 << 20, 4 << 20
	for name, hosts := range map[string]string{"one host": "aa", "two hosts": "ab"} {
		b.Run(name, func(b *testing.B) {
			members := formTeam(b, hosts)
			memory := bytes.Repeat([]byte{1}, 4*slab)
			b.SetBytes(slab)
			for b.Loop() {
				each(b, 2, func(me int) error {
					for at := 2 * me * slab; at < (2*me+1)*slab; at += piece {
						send, recv := memory[at:][:piece], memory[at+slab:][:piece]
						if err := members[me].Exchange([][]byte{send, send}, [][]byte{recv, recv}); err != nil {
							return err
						}
					}
					return nil
				})
			}
		})
	}
}
