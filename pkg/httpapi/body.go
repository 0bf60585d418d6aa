package httpapi

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"time"

	"github.com/gin-gonic/gin"
)

const (
	bodyTimeout = 2 * time.Minute
	// trustedLength is the most that is set aside on a client's word alone.
	trustedLength = 32 << 10
	// waitingBytes is about what a request takes in memory before any of its body.
	waitingBytes = 16 << 10
)

// ReadBody returns a request's body, which the share then holds. Its errors are
// a 413 past limit, a 503 past the budget, and otherwise a 400.
func (s *Share) ReadBody(c *gin.Context, limit int) ([]byte, error) {
	if c.Request.ContentLength > int64(limit) {
		return nil, TooLarge(limit)
	}
	return s.Receive(c, func() ([]byte, error) { return s.ReadAll(c.Request.Body, int(c.Request.ContentLength), limit) })
}

// Receive runs read, which reads from the request's body. If the client is slow
// to send it while others need the share's bytes, the error is a 503.
func (s *Share) Receive(c *gin.Context, read func() ([]byte, error)) (data []byte, err error) {
	defer s.Give(waitingBytes)
	if err := s.Take(waitingBytes); err != nil {
		return nil, err
	}
	setDeadline := http.NewResponseController(c.Writer).SetReadDeadline
	_ = setDeadline(time.Now().Add(bodyTimeout)) // every real connection can
	if !s.await(setDeadline, func() { data, err = read() }) {
		if c.Request.ProtoMajor == 1 { // the deadline may have cut more than the body
			c.Header("Connection", "close")
		}
		return nil, Unavailable("The body came too slowly while the server was short of memory. Send the request again.", nil)
	}
	if err != nil {
		_ = setDeadline(time.Now().Add(headerTimeout)) // net/http reads on before it sends the refusal
	}
	return data, Unreadable(err)
}

// ReadAll reads at most limit bytes, of which expected are likely, or -1. It pays
// for its buffer as that grows, so that a slow client holds little more than it has sent.
func (s *Share) ReadAll(r io.Reader, expected, limit int) ([]byte, error) {
	var data []byte
	for {
		if len(data) == cap(data) {
			size := nextSize(len(data), expected, limit)
			if err := s.Take(size - len(data)); err != nil {
				return nil, err
			}
			data = append(make([]byte, 0, size), data...)
		}
		n, err := r.Read(data[len(data):cap(data)])
		switch data = data[:len(data)+n]; {
		case len(data) > limit:
			return nil, TooLarge(limit)
		case errors.Is(err, io.EOF):
			s.Give(cap(data) - len(data))
			return data, nil
		case err != nil:
			return nil, err
		}
	}
}

// nextSize leaves one byte spare at expected and at limit, in which to see whether more follows.
func nextSize(size, expected, limit int) int {
	next := max(2*size, 512)
	if size <= expected {
		if next = max(4*size, trustedLength); next >= expected {
			return min(expected, limit) + 1
		}
	}
	if next >= limit {
		return limit + 1
	}
	return next
}

// Unreadable makes a 400 of an error in reading a body, unless it is a refusal already.
func Unreadable(err error) error {
	if _, explained := errors.AsType[*Error](err); err != nil && !explained {
		return BadRequest("The body cannot be read: " + err.Error())
	}
	return err
}

// TooLarge returns the 413 for a body.
func TooLarge(limit int) error {
	size := fmt.Sprintf("%d KiB", limit>>10)
	if limit >= 1<<20 {
		size = fmt.Sprintf("%d MiB", limit>>20)
	}
	return Refusal(http.StatusRequestEntityTooLarge, fmt.Sprintf("The body is over this route's limit of %d bytes (%s).", limit, size))
}
