package rank

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"google.golang.org/grpc/status"
)

// A link carries bytes in order between two members, one send and one recv at
// a time. Both fail promptly once it is closed.
type link interface {
	send(data []byte) error
	recv(data []byte) error
	close()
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
	var transfers sync.WaitGroup
	for p, l := range t.links {
		if l == nil {
			continue
		}
		if len(send[p]) > 0 {
			t.meter.sent.Add(int64(len(send[p])))
			transfers.Go(func() { t.check(p, l.send(send[p])) })
		}
		if len(recv[p]) > 0 {
			transfers.Go(func() { t.check(p, l.recv(recv[p])) })
		}
	}
	transfers.Wait()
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

func (t *team) close() { t.dissolve(nil) }
