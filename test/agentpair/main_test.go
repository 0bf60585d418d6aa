// Package agentpair_test tests whole agents through two relay pods: as processes
// that the official MCP client drives, and through the library where a test needs a clock or a key.
package agentpair_test

import (
	"bytes"
	"context"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/aep-pipeline/aep-pipeline/test/rig"
)

var pods *rig.Deployment

func TestMain(m *testing.M) {
	code, err := run(m)
	if err != nil {
		log.Fatal(err)
	}
	os.Exit(code)
}

func run(m *testing.M) (code int, err error) {
	ctx := context.Background()
	databaseURL, redisURL, stop, err := rig.StartRelayParts(ctx)
	if err != nil {
		return 0, err
	}
	defer stop()
	pods, err = rig.StartRelays(ctx, "DATABASE_URL="+databaseURL, "REDIS_URL="+redisURL, "RELAY_RATE_LIMIT_RPM=0")
	if err != nil {
		return 0, err
	}
	return m.Run(), pods.Stop()
}

// exchange is a request on its way through a balancer.
type exchange struct {
	*http.Request
	body []byte
	// forward passes it to a pod, and returns the reply.
	forward func() (status int, reply []byte)
}

// fault stands between one agent and the pods.
type fault func(exchange) (status int, reply []byte)

// balancer sends one agent's requests to each pod in turn.
type balancer struct {
	url   string
	turn  atomic.Uint32
	fault atomic.Pointer[fault]
}

func newBalancer(t *testing.T) *balancer {
	b := &balancer{}
	b.mend()
	server := httptest.NewServer(b)
	t.Cleanup(server.Close)
	b.url = server.URL
	return b
}

func (b *balancer) inject(f fault) { b.fault.Store(&f) }

func (b *balancer) mend() { b.inject(func(e exchange) (int, []byte) { return e.forward() }) }

// refuse answers the requests that begin with a method and path, such as "POST /inbox", without passing them on.
func (b *balancer) refuse(start string, status int, reply string) {
	b.inject(func(e exchange) (int, []byte) {
		if e.is(start) {
			return status, []byte(reply)
		}
		return e.forward()
	})
}

func (e exchange) is(start string) bool { return strings.HasPrefix(e.Method+" "+e.URL.Path, start) }

func (b *balancer) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	status, reply := (*b.fault.Load())(exchange{r, body, func() (int, []byte) {
		request, _ := http.NewRequest(r.Method, pods.Processes[b.turn.Add(1)%2].URL+r.RequestURI, bytes.NewReader(body))
		request.Header = r.Header
		response, err := http.DefaultClient.Do(request)
		if err != nil {
			return http.StatusBadGateway, nil
		}
		defer response.Body.Close()
		reply, _ := io.ReadAll(response.Body)
		return response.StatusCode, reply
	}})
	if status == http.StatusTooManyRequests {
		w.Header().Set("Retry-After", "1")
	}
	w.WriteHeader(status)
	_, _ = w.Write(reply)
}

// dataDir is shorter than t.TempDir, since a socket's path is limited.
func dataDir(t *testing.T) string {
	dir, err := os.MkdirTemp("", "agent")
	require.NoError(t, err)
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	return dir
}

var allProfiles = []string{"core/1", "nego/1", "atest/1"}

const smallSchema = `{"type":"object","properties":{"celsius":{"type":"number"}}}`
