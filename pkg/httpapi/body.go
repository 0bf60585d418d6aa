package httpapi

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"time"

	"github.com/gin-gonic/gin"
)

const (
	// bodyTimeout is how long a body may make no progress.
	bodyTimeout = 2 * time.Minute
	// minProgress is the least that counts as progress, which within patience is 3 KB/s.
	minProgress = 16 << 10
	// trustedLength is the most that is set aside on a client's word alone.
	trustedLength = 32 << 10
	// waitingBytes is about what a request takes in memory before any of its body.
	waitingBytes = 16 << 10
)

// ReadBody returns a request's body, which the share then holds. Its errors are
// a 413 past limit, a 503 past the budget, and otherwise a 400.
func (s *Share) ReadBody(c *gin.Context, limit int) (data []byte, err error) {
	if c.Request.ContentLength > int64(limit) {
		return nil, TooLarge(limit)
	}
	defer s.Give(waitingBytes)
	if err := s.Take(waitingBytes); err != nil {
		return nil, err
	}
	if err := receive(c, []*Share{s}, func(body io.Reader) (err error) {
		data, err = readAll(body, int(c.Request.ContentLength), limit, func(from, to int) error { return s.Take(to - from) })
		return err
	}); err != nil {
		return nil, err
	}
	s.Give(cap(data) - len(data))
	return data, nil
}

// receive runs read on the request's body. If the client stalls while others
// need the bytes of one of the shares, the error is a 503.
func receive(c *gin.Context, shares []*Share, read func(body io.Reader) error) (err error) {
	body := &upload{body: c.Request.Body, connection: http.NewResponseController(c.Writer), shares: shares}
	body.renew()
	defer func() {
		kept := true
		for _, s := range shares {
			kept = s.resume() && kept
		}
		if !kept {
			if c.Request.ProtoMajor == 1 { // the deadline may have cut more than the body
				c.Header("Connection", "close")
			}
			err = Unavailable("The body stalled while the server was short of room. Send the request again.", nil)
		} else if err != nil {
			_ = body.connection.SetReadDeadline(time.Now().Add(headerTimeout)) // net/http reads on before it sends the refusal
		}
	}()
	return Unreadable(read(body))
}

// upload is a body that gets more time whenever it makes progress.
type upload struct {
	body       io.Reader
	connection *http.ResponseController
	shares     []*Share
	// renewed is what had been received when progress was last noted.
	received, renewed int
}

func (u *upload) Read(into []byte) (int, error) {
	n, err := u.body.Read(into)
	u.received += n
	// The step grows with the body, so that a trickle cannot hold on to what was
	// sent in a rush. At any steady pace a step takes under patience for bodyTimeout.
	if u.received-u.renewed < max(minProgress, u.renewed/int(bodyTimeout/patience)) || err != nil {
		return n, err
	}
	u.renewed = u.received
	_ = u.connection.SetWriteDeadline(time.Now().Add(bodyTimeout + replyTimeout))
	if !u.renew() {
		return n, os.ErrDeadlineExceeded
	}
	return n, nil
}

// renew reports false if the client has been dropped. It moves the deadline
// before it asks, or that could undo a cut.
func (u *upload) renew() bool {
	_ = u.connection.SetReadDeadline(time.Now().Add(bodyTimeout)) // every real connection can
	kept := true
	for _, s := range u.shares {
		kept = s.await(u.connection.SetReadDeadline) && kept
	}
	return kept
}

// readAll reads at most limit bytes, of which expected are likely, or -1. It pays
// for its buffer as that grows, so that a slow client holds little more than it
// has sent. With an error it returns what it has read.
func readAll(r io.Reader, expected, limit int, pay func(from, to int) error) ([]byte, error) {
	var data []byte
	for {
		if len(data) == cap(data) {
			size := nextSize(len(data), expected, limit)
			if err := pay(len(data), size); err != nil {
				return data, err
			}
			data = append(make([]byte, 0, size), data...)
		}
		n, err := r.Read(data[len(data):cap(data)])
		data = data[:len(data)+n]
		switch {
		case len(data) > limit:
			return data, TooLarge(limit)
		case errors.Is(err, io.EOF):
			return data, nil
		case err != nil:
			return data, err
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
