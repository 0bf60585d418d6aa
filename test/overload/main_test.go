//go:build overload && linux

// Package overload sends oversized requests, plays slow clients and makes large reads against an `aep dev` whose
// memory the kernel caps. A server that passes the cap dies, which fails the test.
package overload

import (
	"bufio"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"regexp"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"

	"github.com/aep-pipeline/aep-pipeline/test/apitest"
	"github.com/aep-pipeline/aep-pipeline/test/rig"
)

// memoryCap is the chart's limit for one pod, though here it holds every role, Kafka and Redis.
const memoryCap = 1 << 30

type pod struct {
	*testing.T
	*rig.Process
	server *apitest.Server
	key    apitest.Key
}

func start(t *testing.T, env ...string) pod { return startCapped(t, memoryCap, env...) }

func startCapped(t *testing.T, bytes uint64, env ...string) pod {
	dev, err := rig.StartDev(t.Context(), "", append(env, "RATE_LIMIT_RPM=0")...)
	require.NoError(t, err)
	process := dev.Processes[0]
	t.Cleanup(func() {
		status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", process.PID()))
		t.Logf("%s", regexp.MustCompile(`Vm(HWM|Data):.*`).FindAll(status, -1))
		assert.NoError(t, dev.Stop())
	})
	require.NoError(t, unix.Prlimit(process.PID(), unix.RLIMIT_DATA, &unix.Rlimit{Cur: bytes, Max: bytes}, nil))
	server, err := apitest.Connect(dev.Target)
	require.NoError(t, err)
	return pod{t, process, server, server.NewTenant(t)}
}

// connection is a client that does only what the test makes it do.
type connection struct {
	net.Conn
	replies *bufio.Reader
}

func (p pod) dial(text string) connection {
	dialer := net.Dialer{Control: func(_, _ string, raw syscall.RawConn) error {
		return raw.Control(func(fd uintptr) { _ = unix.SetsockoptInt(int(fd), unix.SOL_SOCKET, unix.SO_RCVBUF, 4096) })
	}}
	conn, err := dialer.DialContext(p.Context(), "tcp", strings.TrimPrefix(p.URL, "http://"))
	require.NoError(p, err)
	p.Cleanup(func() { _ = conn.Close() })
	require.NoError(p, conn.SetDeadline(time.Now().Add(apitest.Patience)))
	_, _ = io.WriteString(conn, text) // the server may have refused already
	return connection{conn, bufio.NewReader(conn)}
}

// head returns the headers of a request with the test's key.
func (p pod) head(methodAndPath string, length int) string {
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
func (p pod) eventually(method, path string, body any) apitest.Reply {
	return apitest.Await(p.T, func() apitest.Reply { return p.key.Once().Do(method, path, body) },
		func(r apitest.Reply) bool { return r.Status != http.StatusServiceUnavailable })
}

func largeEvent(id string) apitest.Event {
	return apitest.NewEvent(id).In("large").With("subject", strings.Repeat("x", 1_000_000))
}
