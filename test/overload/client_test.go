//go:build overload && linux

package overload

import (
	"bufio"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"

	"github.com/aep-pipeline/aep-pipeline/test/apitest"
	"github.com/aep-pipeline/aep-pipeline/test/rig"
)

// connection is a client that does only what the test makes it do.
type connection struct {
	net.Conn
	replies *bufio.Reader
}

func (p pipeline) dial(to *rig.Process, text string) connection {
	dialer := net.Dialer{Control: func(_, _ string, raw syscall.RawConn) error {
		return raw.Control(func(fd uintptr) { _ = unix.SetsockoptInt(int(fd), unix.SOL_SOCKET, unix.SO_RCVBUF, 4096) })
	}}
	conn, err := dialer.DialContext(p.Context(), "tcp", strings.TrimPrefix(to.URL, "http://"))
	require.NoError(p, err)
	p.Cleanup(func() { _ = conn.Close() })
	require.NoError(p, conn.SetDeadline(time.Now().Add(apitest.Patience)))
	_, _ = io.WriteString(conn, text) // the server may have refused already
	return connection{conn, bufio.NewReader(conn)}
}

// head returns the headers of a request with the test's key.
func (p pipeline) head(methodAndPath string, length int) string {
	return fmt.Sprintf("%s HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer %s\r\nContent-Length: %d\r\n\r\n", methodAndPath, p.key.Raw, length)
}

// status reads the headers of a reply, and leaves its body.
func (c connection) status(t *testing.T) int {
	reply, err := http.ReadResponse(c.replies, nil) //nolint:bodyclose // closing would read it
	require.NoError(t, err)
	return reply.StatusCode
}

func (c connection) requireClosed(t *testing.T) {
	_, err := io.Copy(io.Discard, c.replies)
	require.NotErrorIs(t, err, os.ErrDeadlineExceeded)
}

// eventually repeats a request while it gets 503.
func (p pipeline) eventually(method, path string, body any) apitest.Reply {
	return apitest.Await(p.T, func() apitest.Reply { return p.key.Once().Do(method, path, body) },
		func(r apitest.Reply) bool { return r.Status != http.StatusServiceUnavailable })
}

func largeEvent(id string) apitest.Event {
	return apitest.NewEvent(id).In("large").With("subject", strings.Repeat("x", 1_000_000))
}
