package proto

import (
	"fmt"
	"slices"
	"sync"

	"google.golang.org/grpc/encoding"
	grpcproto "google.golang.org/grpc/encoding/proto"
	"google.golang.org/grpc/mem"
)

const (
	// chunkSize is small enough for a chunk to stay in the cache between its copies.
	chunkSize = 256 << 10
	// frameSize is that of the HTTP/2 frames into which gRPC reads.
	frameSize = 16 << 10
)

// A Stream is either end of a gRPC stream of chunks.
type Stream interface {
	SendMsg(m any) error
	RecvMsg(m any) error
}

// SendBytes sends data as chunks. The caller may reuse it at once.
func SendBytes(s Stream, data []byte) error {
	for piece := range slices.Chunk(data, chunkSize) {
		if err := s.SendMsg(&Chunk{Data: piece}); err != nil {
			return err
		}
	}
	return nil
}

// RecvBytes fills data from a SendBytes of the same length.
func RecvBytes(s Stream, data []byte) error {
	for piece := range slices.Chunk(data, chunkSize) {
		chunk := Chunk{Data: piece}
		if err := s.RecvMsg(&chunk); err != nil {
			return err
		}
		if len(chunk.Data) != len(piece) {
			return fmt.Errorf("received %d bytes where %d were expected", len(chunk.Data), len(piece))
		}
	}
	return nil
}

// codec is protobuf, except that a Chunk is its bare data, and is received
// straight into its Data if that is large enough.
type codec struct{ encoding.CodecV2 }

func newCodec() codec { return codec{encoding.GetCodecV2(grpcproto.Name)} }

// Marshal copies a chunk, since gRPC may read it after a cancelled call has
// returned and the slab that it came from is unmapped.
func (c codec) Marshal(v any) (mem.BufferSlice, error) {
	if chunk, ok := v.(*Chunk); ok {
		return mem.BufferSlice{mem.Copy(chunk.Data, buffers)}, nil
	}
	return c.CodecV2.Marshal(v)
}

func (c codec) Unmarshal(data mem.BufferSlice, v any) error {
	chunk, ok := v.(*Chunk)
	if !ok {
		return c.CodecV2.Unmarshal(data, v)
	}
	chunk.Data = slices.Grow(chunk.Data[:0], data.Len())[:data.Len()]
	data.CopyTo(chunk.Data)
	return nil
}

// pool recycles frames and chunks. Unlike gRPC's own, it does not clear them.
type pool struct{ frames, chunks sync.Pool }

var buffers = new(pool)

func (p *pool) Get(length int) *[]byte {
	class, size := &p.chunks, max(length, chunkSize)
	if length <= frameSize {
		class, size = &p.frames, frameSize
	}
	b, ok := class.Get().(*[]byte)
	if !ok || cap(*b) < length {
		b = new(make([]byte, size))
	}
	*b = (*b)[:length]
	return b
}

func (p *pool) Put(b *[]byte) {
	switch cap(*b) {
	case frameSize:
		p.frames.Put(b)
	case chunkSize:
		p.chunks.Put(b)
	}
}
