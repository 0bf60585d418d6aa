package api

import (
	"bufio"
	"cmp"
	"context"
	"slices"
	"sync"

	"github.com/gin-gonic/gin"
	"github.com/go-json-experiment/json"

	"github.com/aep-pipeline/aep-pipeline/pkg/httpapi"
	"github.com/aep-pipeline/aep-pipeline/pkg/work/memory"
)

// JSONContentType is that of a JSON reply.
const JSONContentType = "application/json; charset=utf-8"

// Body is a reply that is written bit by bit. Nothing is sent until a chunk is
// full, so an early failure still gets its proper status. The first error sticks.
type Body struct {
	buffer *bufio.Writer
	Err    error
}

var chunkBuffers = sync.Pool{New: func() any { return bufio.NewWriterSize(nil, chunkBytes) }}

// Send answers 200 with what write produces. Errors of write are the store's.
func (s *Server) Send(c *gin.Context, contentType string, write func(*Body) error) error {
	buffer, _ := chunkBuffers.Get().(*bufio.Writer)
	buffer.Reset(c.Writer)
	defer func() {
		buffer.Reset(nil)
		chunkBuffers.Put(buffer)
	}()
	c.Header("Content-Type", contentType)
	b := &Body{buffer: buffer}
	err := write(b)
	switch {
	case b.Err != nil:
		return b.Err
	case err != nil:
		return StoreFailure(err)
	}
	return buffer.Flush()
}

// encode is Send for a reply that several requests will send. It charges the bytes to the context's meter.
func encode(ctx context.Context, write func(*Body) error) ([]byte, error) {
	out := &meteredBuffer{meter: memory.MeterOf(ctx)}
	b := &Body{buffer: bufio.NewWriter(out)}
	err := write(b)
	err = cmp.Or(b.Err, err, b.buffer.Flush())
	if err != nil {
		return nil, err
	}
	return out.data, nil
}

type meteredBuffer struct {
	meter *memory.Meter
	data  []byte
}

func (m *meteredBuffer) Write(data []byte) (int, error) {
	m.data = append(m.data, data...)
	return len(data), m.meter.Charge(2 * len(data)) // growing takes a copy
}

// SendCoalesced answers 200 with the JSON that write produces. The rules of Coalesce apply to it.
func (s *Server) SendCoalesced(c *gin.Context, p *Params, write func(context.Context, *Body) error) error {
	data, err := Coalesce(s, c, p, func(ctx context.Context) ([]byte, error) {
		return encode(ctx, func(b *Body) error { return write(ctx, b) })
	})
	if err == nil {
		err = p.Meter.Charge(len(data))
	}
	if err != nil {
		return err
	}
	return s.Send(c, JSONContentType, func(b *Body) error {
		for chunk := range slices.Chunk(data, chunkBytes) {
			b.Bytes(chunk)
		}
		return nil
	})
}

// Text writes text as it is.
func (b *Body) Text(text string) {
	if b.Err == nil {
		_, b.Err = b.buffer.WriteString(text)
	}
}

// Bytes writes data as it is.
func (b *Body) Bytes(data []byte) {
	if b.Err == nil {
		_, b.Err = b.buffer.Write(data)
	}
}

// Comma goes before item n of a list, counting from 0.
func (b *Body) Comma(n int) {
	if n > 0 {
		b.Text(",")
	}
}

// Value writes v as JSON.
func (b *Body) Value(v any) { b.Bytes(b.marshal(v)) }

// Members writes an object without its braces, so that more can be put beside them.
func (b *Body) Members(object any) {
	if data := b.marshal(object); b.Err == nil {
		b.Bytes(data[1 : len(data)-1])
	}
}

func (b *Body) marshal(v any) (data []byte) {
	if b.Err == nil {
		data, b.Err = json.Marshal(v, httpapi.Lenient)
	}
	return data
}

// OrNull makes the empty string a JSON null.
func OrNull[T comparable](value T) *T {
	if value == *new(T) {
		return nil
	}
	return &value
}

// Write lets a file's own writer fill a body.
func (b *Body) Write(data []byte) (int, error) {
	b.Bytes(data)
	if b.Err != nil {
		return 0, b.Err
	}
	return len(data), nil
}
