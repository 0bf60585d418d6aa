package httpapi

import (
	"bytes"
	"errors"
	"fmt"
	"net"
	"net/http"
	"sync/atomic"
	"time"
)

const (
	maxHeaderBytes = 16 << 10
	// net/http has no such limit, and a short field takes twenty times its size in memory.
	maxHeaderFields = 200
)

var errTooManyFields = errors.New("too many header fields")

// refuseHeaders answers at once, without waiting for the request's body.
func refuseHeaders(w http.ResponseWriter) {
	_ = http.NewResponseController(w).SetReadDeadline(time.Now()) // every real connection can
	w.Header()["Content-Type"] = jsonContentType
	w.Header().Set("Connection", "close")
	w.WriteHeader(http.StatusRequestHeaderFieldsTooLarge)
	_, _ = fmt.Fprintf(w, `{"error":"Request Header Fields Too Large","message":"A request may have %d header fields."}`, maxHeaderFields)
}

// headerListener's connections do not wait for the rest of headers that have too many fields already.
type headerListener struct{ net.Listener }

func (l headerListener) Accept() (net.Conn, error) {
	conn, err := l.Listener.Accept()
	if tcp, ok := conn.(*net.TCPConn); ok {
		return &headerConn{TCPConn: tcp}, nil
	}
	return conn, err
}

type headerConn struct {
	*net.TCPConn
	// idle is set until a request's headers have all come.
	idle  atomic.Bool
	lines atomic.Int64
	// http2 has frames, not lines.
	http2 atomic.Bool
}

func (c *headerConn) Read(into []byte) (int, error) {
	if !c.idle.Load() || c.http2.Load() {
		return c.TCPConn.Read(into)
	}
	// Lines of a body count too, but then the headers have ended, and nobody asks for more of them.
	if c.lines.Load() > maxHeaderFields {
		return 0, errTooManyFields
	}
	n, err := c.TCPConn.Read(into)
	if c.lines.Load() == 0 && bytes.HasPrefix(into[:n], []byte("PRI * HTTP/2")) {
		c.http2.Store(true)
	}
	c.lines.Add(int64(bytes.Count(into[:n], []byte{'\n'})))
	return n, err
}

func (c *headerConn) enter(state http.ConnState) {
	c.lines.Store(0)
	c.idle.Store(state != http.StateActive)
}
