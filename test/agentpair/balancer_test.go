package agentpair_test

import (
	"bytes"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
)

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
