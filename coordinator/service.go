package coordinator

import (
	"context"
	"errors"
	"sync"

	"weft/internal/job"
	"weft/proto"
)

// service is the coordinator's side of gRPC.
type service struct {
	proto.UnimplementedCoordinatorServer
	description *proto.Description
	roster      *roster
	sink        *sink
}

func (s *service) Describe(context.Context, *proto.DescribeRequest) (*proto.Description, error) {
	return s.description, nil
}

func (s *service) Attend(stream proto.Coordinator_AttendServer) error {
	first, err := stream.Recv()
	if err != nil {
		return err
	}
	if first.GetHello() == nil {
		return errors.New("a rank must say hello first")
	}
	m := s.roster.join(first.GetHello())
	defer s.roster.leave(m)
	go func() {
		defer m.drop(errLeft)
		for {
			report, err := stream.Recv()
			if err != nil {
				return
			}
			m.hear(report)
		}
	}()
	go func() {
		for over := s.roster.over; ; {
			order := &proto.Order{Kind: &proto.Order_End{End: &proto.End{}}}
			select {
			case order = <-m.orders:
			case <-over:
				over = nil
			case <-m.ctx.Done():
				return
			}
			_ = stream.Send(order) // Recv fails too
		}
	}()
	<-m.ctx.Done()
	return m.lost()
}

// A sink takes the blocks of the result from the ranks. It has only a few
// buffers, and flow control makes the other ranks wait their turn, so its
// memory depends on neither the grid nor the number of ranks.
type sink struct {
	buffers chan []byte

	mu     sync.Mutex
	result job.Result // nil outside the reduction
	err    error      // its first failure to write
}

const sinkBuffers = 3

func newSink() *sink {
	s := &sink{buffers: make(chan []byte, sinkBuffers)}
	for range sinkBuffers {
		s.buffers <- nil
	}
	return s
}

// replace sets where blocks go, and returns the failure of the last result, if any.
func (s *sink) replace(result job.Result) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	err := s.err
	s.result, s.err = result, nil
	return err
}

func (s *sink) write(b job.Block) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.result == nil {
		return errors.New("the result is closed")
	}
	if s.err == nil {
		s.err = s.result.Write(b)
	}
	return s.err
}

func (s *service) Deliver(stream proto.Coordinator_DeliverServer) error {
	var header proto.BlockHeader
	if err := stream.RecvMsg(&header); err != nil {
		return err
	}
	if header.Size < 0 || header.Size > job.MaxBlock {
		return errors.New("the block is too large")
	}
	var buffer []byte
	select {
	case buffer = <-s.sink.buffers:
	case <-stream.Context().Done():
		return stream.Context().Err()
	}
	if int64(len(buffer)) < header.Size {
		buffer = make([]byte, header.Size)
	}
	defer func() { s.sink.buffers <- buffer }()
	if err := proto.RecvBytes(stream, buffer[:header.Size]); err != nil {
		return err
	}
	if err := s.sink.write(job.Block{Name: header.Name, Part: int(header.Part), Data: buffer[:header.Size]}); err != nil {
		return err
	}
	return stream.SendAndClose(&proto.Delivered{})
}
