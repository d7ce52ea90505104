package proto

import (
	"crypto/ed25519"
	"crypto/hmac"
	"crypto/sha256"
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"math"
	"math/big"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/experimental"
	"google.golang.org/grpc/keepalive"
)

// Flow-control windows: the bytes that a connection may hold unread.
const (
	// SlabWindow keeps a link of 100 Gbit/s busy over a round trip of 0.3 ms.
	SlabWindow = 4 << 20
	// ControlWindow is small, because the coordinator has a connection to every rank.
	ControlWindow = 256 << 10
)

// PulsesPerPatience sets how often a rank reports.
const PulsesPerPatience = 30

// serverName is the name in a run's certificate. It is never looked up.
const serverName = "weft"

// A Network makes the servers, connections and gossip of one run. Each proves
// to the other end that it has the run's secret, and is encrypted.
type Network struct {
	secret   []byte
	patience time.Duration
	tls      credentials.TransportCredentials
}

// NewNetwork derives a run's credentials from its secret. Patience is about
// how long a silent process is waited for.
//
// Every process derives the same key and self-signed certificate, presents it
// and trusts no other. So there is nothing to distribute but the secret.
func NewNetwork(secret []byte, patience time.Duration) (*Network, error) {
	n := &Network{secret: secret, patience: patience}
	key := ed25519.NewKeyFromSeed(n.Key("tls"))
	template := &x509.Certificate{
		SerialNumber: big.NewInt(1),
		DNSNames:     []string{serverName},
		NotBefore:    time.Unix(0, 0),
		NotAfter:     time.Date(9999, 1, 1, 0, 0, 0, 0, time.UTC),
	}
	der, err := x509.CreateCertificate(nil, template, template, key.Public(), key)
	if err != nil {
		return nil, fmt.Errorf("making the run's certificate: %w", err)
	}
	leaf, err := x509.ParseCertificate(der)
	if err != nil {
		return nil, fmt.Errorf("reading the run's certificate: %w", err)
	}
	trusted := x509.NewCertPool()
	trusted.AddCert(leaf)
	n.tls = credentials.NewTLS(&tls.Config{
		MinVersion:                  tls.VersionTLS13,
		Certificates:                []tls.Certificate{{Certificate: [][]byte{der}, PrivateKey: key}},
		ServerName:                  serverName,
		RootCAs:                     trusted,
		ClientCAs:                   trusted,
		ClientAuth:                  tls.RequireAndVerifyClientCert,
		DynamicRecordSizingDisabled: true,
	})
	return n, nil
}

// Key derives 32 bytes for one purpose from the secret.
func (n *Network) Key(purpose string) []byte {
	mac := hmac.New(sha256.New, n.secret)
	mac.Write([]byte(purpose))
	return mac.Sum(nil)
}

// Server returns a gRPC server for holders of the secret.
func (n *Network) Server(window int32) *grpc.Server {
	return grpc.NewServer(
		grpc.Creds(batched{n.tls, buffer(window)}),
		grpc.WriteBufferSize(buffer(window)),
		grpc.ReadBufferSize(0),
		grpc.ForceServerCodecV2(newCodec()),
		experimental.BufferPool(buffers),
		grpc.StaticStreamWindowSize(window),
		grpc.StaticConnWindowSize(window),
		grpc.ConnectionTimeout(max(n.patience, 10*time.Second)),
		grpc.KeepaliveParams(keepalive.ServerParameters{Time: n.patience, Timeout: 2 * n.patience}),
		grpc.KeepaliveEnforcementPolicy(keepalive.EnforcementPolicy{MinTime: time.Second}),
	)
}

// Dial returns a connection to a server of the same run.
func (n *Network) Dial(address string, window int32) (*grpc.ClientConn, error) {
	return grpc.NewClient("passthrough:///"+address,
		grpc.WithTransportCredentials(batched{n.tls, buffer(window)}),
		grpc.WithWriteBufferSize(buffer(window)),
		grpc.WithReadBufferSize(0),
		grpc.WithNoProxy(), // clusters often set https_proxy
		grpc.WithDefaultCallOptions(grpc.ForceCodecV2(newCodec()), grpc.MaxCallRecvMsgSize(math.MaxInt32)),
		experimental.WithBufferPool(buffers),
		grpc.WithStaticStreamWindowSize(window),
		grpc.WithStaticConnWindowSize(window),
		grpc.WithDisableRetry(),
		grpc.WithKeepaliveParams(keepalive.ClientParameters{Time: n.patience, Timeout: 2 * n.patience}),
	)
}

// Patience is about how long a silent process is waited for.
func (n *Network) Patience() time.Duration { return n.patience }

// buffer is the size of the reads and writes of a connection with the given window.
func buffer(window int32) int { return int(window) / 16 }
