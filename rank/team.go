package rank

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"google.golang.org/grpc/status"

	"weft/proto"
)

// A link joins two members: a *pair on one host, else a remoteLink.
type link interface {
	// interrupt makes transfers fail promptly, at both ends.
	interrupt()
	// free follows the last transfer.
	free()
}

// team implements slab.Team, with a link to each other member.
type team struct {
	member int
	links  []link // nil for the member itself
	meter  *meter

	ctx      context.Context // ends when the team is dissolved or a link fails
	dissolve context.CancelCauseFunc
}

var errLink = errors.New("lost the link to member")

func (t *team) Rank() int { return t.member }
func (t *team) Size() int { return len(t.links) }

// Exchange returns only when nothing touches the buffers any more, even if it fails.
func (t *team) Exchange(send, recv [][]byte) error {
	defer t.meter.charge(&t.meter.exchange, time.Now())
	if t.ctx.Err() != nil {
		return context.Cause(t.ctx)
	}
	var remote sync.WaitGroup
	var local []transfer
	for p, l := range t.links {
		if p == t.member {
			continue
		}
		t.meter.sent.Add(int64(len(send[p])))
		switch l := l.(type) {
		case *pair:
			if len(send[p])+len(recv[p]) > 0 {
				local = append(local, transfer{l, p, send[p], recv[p]})
			}
		case remoteLink:
			remote.Go(func() { t.check(p, proto.SendBytes(l.stream, send[p])) })
			remote.Go(func() { t.check(p, proto.RecvBytes(l.stream, recv[p])) })
		}
	}
	t.check(carry(local))
	remote.Wait()
	return context.Cause(t.ctx)
}

// check dissolves the team if its link to a member has failed.
func (t *team) check(member int, err error) {
	if err != nil {
		t.dissolve(fmt.Errorf("%w %d of the team: %s", errLink, member, status.Convert(err).Message()))
	}
}

// broken returns the failure of a link, if there has been one.
func (t *team) broken() error {
	if err := context.Cause(t.ctx); errors.Is(err, errLink) {
		return err
	}
	return nil
}

// close must not overlap with an Exchange.
func (t *team) close() {
	t.dissolve(nil)
	for _, l := range t.links {
		if l != nil {
			l.free()
		}
	}
}
