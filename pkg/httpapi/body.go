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
	// minProgress is the least that counts as progress. Within stallTimeout, that is 3 KB/s.
	minProgress = 16 << 10
	// requestOverhead is about what a request takes in memory before any of its body.
	requestOverhead = 16 << 10
)

// ReadBody returns a request's body as it was sent, which the caller must close.
// Its errors are a 413 past limit, a 503 past the budgets, and otherwise a 400.
func (s Spooler) ReadBody(c *gin.Context, tenant string, limit int) (*Spool, error) {
	if c.Request.ContentLength > int64(limit) {
		return nil, TooLarge(limit)
	}
	return s.Create(tenant, func(body *Spool) error {
		return body.Receive(c, func(r io.Reader) error { return body.Fill(r, int(c.Request.ContentLength), limit) })
	})
}

// ReadBody is Spooler.ReadBody for a route that has no tenant and needs the body in memory.
// Unless there is an error, the body counts against the budget until the caller calls release.
func (b *Budget) ReadBody(c *gin.Context, limit int) (data []byte, release func(), err error) {
	body, err := Spooler{Memory: b}.ReadBody(c, "", limit)
	if err != nil {
		return nil, nil, err
	}
	body.memory.Give(requestOverhead + cap(body.data) - len(body.data))
	return body.data, body.Close, nil
}

// Receive runs read, which fills the spool from the request's body. Its errors are those
// of ReadBody. If the client stalls while others need the spool's bytes, the error is a 503.
func (s *Spool) Receive(c *gin.Context, read func(body io.Reader) error) (err error) {
	if err := s.memory.Take(requestOverhead); err != nil {
		return err
	}
	body := &upload{body: c.Request.Body, connection: http.NewResponseController(c.Writer), shares: []*Share{&s.memory, &s.disk}}
	if !s.hasDisk() {
		body.shares = body.shares[:1]
	}
	body.renew()
	defer func() {
		kept := true
		for _, share := range body.shares {
			kept = share.resume() && kept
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
	// The progress asked for grows with the body, so that a client cannot send much at once and then
	// keep it in memory with a trickle. A client at any steady pace meets it for the first bodyTimeout.
	if u.received-u.renewed < max(minProgress, u.renewed/int(bodyTimeout/stallTimeout)) || err != nil {
		return n, err
	}
	u.renewed = u.received
	_ = u.connection.SetWriteDeadline(time.Now().Add(bodyTimeout + replyTimeout))
	if kept := u.renew(); !kept {
		return n, os.ErrDeadlineExceeded
	}
	return n, nil
}

// renew gives the client more time, and reports false if it has been dropped. The deadline
// is moved first, or it could overwrite the past deadline by which the client is dropped.
func (u *upload) renew() bool {
	_ = u.connection.SetReadDeadline(time.Now().Add(bodyTimeout)) // every real connection can
	kept := true
	for _, s := range u.shares {
		kept = s.await(u.connection.SetReadDeadline) && kept
	}
	return kept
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
