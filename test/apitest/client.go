package apitest

import (
	"bytes"
	"context"
	"encoding/json"
	"io"
	"net/http"
	"regexp"
	"strconv"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/aep-pipeline/aep-pipeline/pkg/aep"
)

const anyPod = -1

var (
	ingestPath = regexp.MustCompile(`^(/v1)?/(events|traces|logs|scores/batch|api/public)([/?]|$)`)
	transport  = &http.Transport{MaxIdleConnsPerHost: 64}
)

// Client plays a caller and the load balancer in front of the server: it sends writes to ingest
// pods and the rest to query pods, each in turn. Like a careful caller, it repeats a request that
// got a 503 with Retry-After, or a read that lagged.
//
// A reply that departs from the OpenAPI document fails the test.
type Client struct {
	t      testing.TB
	server *Server
	header http.Header
	turns  *turns
	pod    int
	base   string
	once   bool
}

type turns struct{ ingest, query atomic.Int64 }

// In returns the client for use in a subtest.
func (c Client) In(t testing.TB) Client {
	c.t = t
	return c
}

// With returns a client that also sends a header.
func (c Client) With(name, value string) Client {
	c.header = c.header.Clone()
	c.header.Set(name, value)
	return c
}

// Pod returns a client that uses only the nth pod of each role, counting round if there are fewer.
func (c Client) Pod(n int) Client {
	c.pod = n
	return c
}

// At returns a client that sends everything to one base URL.
func (c Client) At(base string) Client {
	c.base = base
	return c
}

// Once returns a client that never repeats a request.
func (c Client) Once() Client {
	c.once = true
	return c
}

// Get is Do with no body.
func (c Client) Get(path string) Reply {
	c.t.Helper()
	return c.Do(http.MethodGet, path, nil)
}

// Read is Get for a reply that must be a 200.
func (c Client) Read(path string) Reply {
	c.t.Helper()
	return c.Get(path).Expect(http.StatusOK)
}

// Post is Do.
func (c Client) Post(path string, body any) Reply {
	c.t.Helper()
	return c.Do(http.MethodPost, path, body)
}

// Delete is Do with no body.
func (c Client) Delete(path string) Reply {
	c.t.Helper()
	return c.Do(http.MethodDelete, path, nil)
}

// Send posts each event by itself, in order. All must be new.
func (c Client) Send(events ...any) {
	c.t.Helper()
	for _, event := range events {
		c.Post("/events", event).Expect(http.StatusAccepted)
	}
}

// SendBatch posts events in one request. None may be refused.
func (c Client) SendBatch(events []Event) {
	c.t.Helper()
	c.Post("/v1/events/batch", events).Expect(http.StatusAccepted)
}

// Do makes a request. A string or []byte body is sent as it is, and any other as JSON.
func (c Client) Do(method, path string, body any) Reply {
	c.t.Helper()
	reply, err := c.Try(method, path, body)
	require.NoError(c.t, err)
	return reply
}

// Try is Do for any goroutine: it never ends the test.
func (c Client) Try(method, path string, body any) (Reply, error) {
	c.t.Helper()
	ctx, cancel := context.WithTimeout(context.Background(), Patience)
	defer cancel()
	response, err := c.exchange(ctx, method, path, body)
	if err != nil {
		return Reply{}, err
	}
	return c.finish(response)
}

// exchange returns the first response that calls for no repeat, with its body unread.
func (c Client) exchange(ctx context.Context, method, path string, body any) (*http.Response, error) {
	data, err := encode(body)
	if err != nil {
		return nil, err
	}
	for {
		request, err := http.NewRequestWithContext(ctx, method, c.baseFor(path)+path, bytes.NewReader(data))
		if err != nil {
			return nil, err
		}
		request.Header = c.header.Clone()
		if body != nil && request.Header.Get("Content-Type") == "" {
			request.Header.Set("Content-Type", "application/json")
		}
		response, err := transport.RoundTrip(request)
		if err != nil {
			return nil, err
		}
		seconds, _ := strconv.Atoi(response.Header.Get("Retry-After"))
		busy := response.StatusCode == http.StatusServiceUnavailable && seconds > 0
		if c.once || !busy && response.Header.Get(aep.LagHeader) == "" {
			return response, nil
		}
		reply, err := c.finish(response)
		if err != nil {
			return nil, err
		}
		c.t.Logf("repeating %s", reply)
		time.Sleep(time.Duration(seconds) * time.Second)
	}
}

func (c Client) finish(response *http.Response) (Reply, error) {
	c.t.Helper()
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if err != nil {
		return Reply{}, err
	}
	reply := Reply{Status: response.StatusCode, Header: response.Header, Body: body, t: c.t, request: response.Request}
	assert.NoError(c.t, c.server.contract.check(reply), "the OpenAPI document does not allow %s", reply)
	return reply, nil
}

func (c Client) baseFor(path string) string {
	if c.base != "" {
		return c.base
	}
	pods, turn := c.server.Query, &c.turns.query
	if ingestPath.MatchString(path) {
		pods, turn = c.server.Ingest, &c.turns.ingest
	}
	if c.pod != anyPod {
		return pods[c.pod%len(pods)]
	}
	return pods[int(turn.Add(1))%len(pods)]
}

func encode(body any) ([]byte, error) {
	switch body := body.(type) {
	case nil:
		return nil, nil
	case string:
		return []byte(body), nil
	case []byte:
		return body, nil
	default:
		return json.Marshal(body)
	}
}
