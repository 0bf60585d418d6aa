package queryapi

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

const jsonContentType = "application/json; charset=utf-8"

// body is a reply that is written bit by bit. Nothing is sent until a chunk is
// full, so an early failure still gets its proper status. The first error sticks.
type body struct {
	buffer *bufio.Writer
	err    error
}

var chunkBuffers = sync.Pool{New: func() any { return bufio.NewWriterSize(nil, chunkBytes) }}

// send answers 200 with what write produces. Errors of write are the store's.
func (s *Service) send(c *gin.Context, contentType string, write func(*body) error) error {
	buffer, _ := chunkBuffers.Get().(*bufio.Writer)
	buffer.Reset(c.Writer)
	defer func() {
		buffer.Reset(nil)
		chunkBuffers.Put(buffer)
	}()
	c.Header("Content-Type", contentType)
	b := &body{buffer: buffer}
	err := write(b)
	switch {
	case b.err != nil:
		return b.err
	case err != nil:
		return storeFailure(err)
	}
	return buffer.Flush()
}

// encode is send for a reply that several requests will send. It charges the bytes to the context's meter.
func encode(ctx context.Context, write func(*body) error) ([]byte, error) {
	out := &meteredBuffer{meter: memory.MeterOf(ctx)}
	b := &body{buffer: bufio.NewWriter(out)}
	err := write(b)
	if err = cmp.Or(b.err, err, b.buffer.Flush()); err != nil {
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

// sendCoalesced answers 200 with the JSON that write produces. The rules of coalesce apply to it.
func (s *Service) sendCoalesced(c *gin.Context, p *params, write func(context.Context, *body) error) error {
	data, err := coalesce(s, c, p, func(ctx context.Context) ([]byte, error) {
		return encode(ctx, func(b *body) error { return write(ctx, b) })
	})
	if err == nil {
		err = p.meter.Charge(len(data))
	}
	if err != nil {
		return err
	}
	return s.send(c, jsonContentType, func(b *body) error {
		for chunk := range slices.Chunk(data, chunkBytes) {
			b.bytes(chunk)
		}
		return nil
	})
}

func (b *body) text(text string) {
	if b.err == nil {
		_, b.err = b.buffer.WriteString(text)
	}
}

func (b *body) bytes(data []byte) {
	if b.err == nil {
		_, b.err = b.buffer.Write(data)
	}
}

// comma goes before item n of a list, counting from 0.
func (b *body) comma(n int) {
	if n > 0 {
		b.text(",")
	}
}

func (b *body) value(v any) { b.bytes(b.marshal(v)) }

// members writes an object without its braces, so that more can be put beside them.
func (b *body) members(object any) {
	if data := b.marshal(object); b.err == nil {
		b.bytes(data[1 : len(data)-1])
	}
}

func (b *body) marshal(v any) (data []byte) {
	if b.err == nil {
		data, b.err = json.Marshal(v, httpapi.Lenient)
	}
	return data
}

// orNull makes the empty string a JSON null.
func orNull[T ~string](text T) *T {
	if text == "" {
		return nil
	}
	return &text
}
