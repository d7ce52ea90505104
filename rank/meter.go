package rank

import (
	"math"
	"sync"
	"sync/atomic"
	"time"

	"weft/internal/host"
	"weft/proto"
)

// A meter records that work advances, and where its time goes.
type meter struct {
	beats    atomic.Uint64
	fraction atomic.Uint64 // the bits of a float64

	// In nanoseconds. Busy is the whole of each order, and includes the other two.
	busy, exchange, io atomic.Int64
	sent               atomic.Int64
}

func (m *meter) progress(fraction float64) {
	if fraction >= 0 && fraction <= 1 {
		m.fraction.Store(math.Float64bits(fraction))
	}
	m.beats.Add(1)
}

// charge adds the time since start to an account.
func (m *meter) charge(account *atomic.Int64, start time.Time) {
	account.Add(int64(time.Since(start)))
	m.beats.Add(1)
}

func (m *meter) pulse() *proto.Pulse {
	return &proto.Pulse{Beats: m.beats.Load(), Fraction: math.Float64frombits(m.fraction.Load())}
}

// usage is exact between orders. During one, the compute time lags.
func (m *meter) usage() *proto.Usage {
	exchange, io := time.Duration(m.exchange.Load()), time.Duration(m.io.Load())
	return &proto.Usage{
		ComputeSeconds:  max(0, time.Duration(m.busy.Load())-exchange-io).Seconds(),
		ExchangeSeconds: exchange.Seconds(),
		IoSeconds:       io.Seconds(),
		BytesSent:       m.sent.Load(),
		PeakMemory:      host.PeakMemory(),
	}
}

// An overlap charges to I/O the time during which any of several goroutines does it.
type overlap struct {
	mu     sync.Mutex
	inside int
	since  time.Time
}

func (o *overlap) enter() {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.inside++; o.inside == 1 {
		o.since = time.Now()
	}
}

func (o *overlap) leave(m *meter) {
	o.mu.Lock()
	defer o.mu.Unlock()
	m.charge(&m.io, o.since)
	o.inside--
	o.since = time.Now()
}
