package queryapi

import (
	"bufio"
	"sync"

	"github.com/gin-gonic/gin"
	"github.com/go-json-experiment/json"

	"github.com/aep-pipeline/aep-pipeline/pkg/httpapi"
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
