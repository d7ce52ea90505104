package coordinator

import (
	"context"
	"crypto/ed25519"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/credentials/insecure"

	"weft/internal/host"
	"weft/internal/lease"
	"weft/proto"
)

// served returns the services of the coordinator that answer on a connection.
func served(ctx context.Context, conn *grpc.ClientConn) (names []string) {
	defer conn.Close()
	client := proto.NewCoordinatorClient(conn)
	if _, err := client.Describe(ctx, &proto.DescribeRequest{}); err == nil {
		names = append(names, "Describe")
	}
	if stream, err := client.Attend(ctx); err == nil {
		_ = stream.Send(&proto.Report{}) // Recv gives the verdict
		if _, err := stream.Recv(); err != nil && strings.Contains(err.Error(), "hello") {
			names = append(names, "Attend")
		}
	}
	return names
}

func TestOnlyTheSecretOpensARun(t *testing.T) {
	t.Parallel()
	plain := newToy(t, 1)
	toy, _ := track(plain, func(ctx context.Context, _, _ int) error {
		holder := must(lease.Find(plain.Dir))
		owner, stranger := must(proto.NewNetwork(holder.Secret, time.Second)), must(proto.NewNetwork(lease.NewSecret(), time.Second))
		if got := served(ctx, must(owner.Dial(holder.Address, proto.ControlWindow))); len(got) != 2 {
			t.Errorf("with the secret, only %v answer", got)
		}
		dial := func(c credentials.TransportCredentials) *grpc.ClientConn {
			return must(grpc.NewClient("passthrough:///"+holder.Address, grpc.WithNoProxy(), grpc.WithTransportCredentials(c)))
		}
		for name, conn := range map[string]*grpc.ClientConn{
			"another secret":      must(stranger.Dial(holder.Address, proto.ControlWindow)),
			"no TLS":              dial(insecure.NewCredentials()),
			"no certificate":      dial(credentials.NewTLS(&tls.Config{InsecureSkipVerify: true})),
			"its own certificate": dial(credentials.NewTLS(&tls.Config{InsecureSkipVerify: true, GetClientCertificate: selfSigned})),
		} {
			if got := served(ctx, conn); got != nil {
				t.Errorf("with %s, %v answer", name, got)
			}
		}

		for network, admitted := range map[*proto.Network]bool{owner: true, stranger: false} {
			var learnt atomic.Bool
			gossip := must(network.Gossip("guest", host.Loopback, func(name string, _ bool) {
				if name != "guest" {
					learnt.Store(true)
				}
			}))
			if err := gossip.Join(holder.Gossip); (err == nil) != admitted || learnt.Load() != admitted {
				t.Errorf("gossip with the secret %v: error %v, learnt of members %v", admitted, err, learnt.Load())
			}
			gossip.Close()
		}
		return nil
	})
	newHarness(t, toy, 1, 1).finish()
}

func selfSigned(*tls.CertificateRequestInfo) (*tls.Certificate, error) {
	public, key, _ := ed25519.GenerateKey(nil)
	template := &x509.Certificate{DNSNames: []string{"weft"}, NotAfter: time.Now().Add(time.Hour)}
	der, err := x509.CreateCertificate(rand.Reader, template, template, public, key)
	return &tls.Certificate{Certificate: [][]byte{der}, PrivateKey: key}, err
}

// boundAddresses returns the local IP of each TCP and UDP socket of a process, in the kernel's hexadecimal.
func boundAddresses(pid int) (addresses []string) {
	own := map[string]bool{}
	for _, path := range must(filepath.Glob(fmt.Sprintf("/proc/%d/fd/*", pid))) {
		target, _ := os.Readlink(path) // it may have been closed
		own[target] = true
	}
	for _, table := range []string{"tcp", "udp", "tcp6", "udp6"} {
		text, _ := os.ReadFile(fmt.Sprintf("/proc/%d/net/%s", pid, table)) // there may be no IPv6
		for line := range strings.Lines(string(text)) {
			if fields := strings.Fields(line); own["socket:["+fields[9]+"]"] {
				ip, _, _ := strings.Cut(fields[1], ":")
				addresses = append(addresses, ip)
			}
		}
	}
	return addresses
}

func TestLocalRunListensOnLoopbackAlone(t *testing.T) {
	t.Parallel()
	h := newHarness(t, newToy(t, 100000), 2, 2).useProcesses()
	stop, cancel := context.WithCancel(t.Context())
	var addresses []string
	h.Progress = func(s *Status) {
		if s.Done > 0 && stop.Err() == nil {
			addresses = slices.Concat(boundAddresses(os.Getpid()), boundAddresses(s.Ranks[0].PID), boundAddresses(s.Ranks[1].PID))
			cancel()
		}
	}
	if err := h.run(stop); !errors.Is(err, ErrStopped) {
		t.Fatal(err)
	}
	const loopback = "0100007F"
	if len(addresses) < 9 || slices.ContainsFunc(addresses, func(a string) bool { return a != loopback }) {
		t.Errorf("the sockets are bound to %v", addresses)
	}
}
