//go:build overload && linux

package overload

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"
	"golang.org/x/sync/errgroup"

	"github.com/aep-pipeline/aep-pipeline/pkg/aep"
	"github.com/aep-pipeline/aep-pipeline/test/apitest"
	"github.com/aep-pipeline/aep-pipeline/test/rig"
)

// longPatience is for filling a store, and for reads that take turns.
const longPatience = 5 * time.Minute

// startReader gives `aep dev` too the soft limit that it would take from a container.
func startReader(t *testing.T) pipeline {
	// The cap also counts addresses whose pages Go has given back, so here it only stops a runaway.
	return startCapped(t, 2, softLimit(rig.RoleDev))
}

// insist repeats a request while it is told to, and returns the body of its success.
// It leaves out apitest's check against the schema, which is slow for replies this large.
func (p pipeline) insist(ctx context.Context, key apitest.Key, method, url string, body []byte) ([]byte, error) {
	ctx, cancel := context.WithTimeout(ctx, longPatience)
	defer cancel()
	for ; ; time.Sleep(time.Second) {
		request, err := http.NewRequestWithContext(ctx, method, url, bytes.NewReader(body))
		if err != nil {
			return nil, err
		}
		request.Header.Set("Authorization", "Bearer "+key.Raw)
		response, err := http.DefaultClient.Do(request)
		if err != nil {
			return nil, err
		}
		reply, err := io.ReadAll(response.Body)
		_ = response.Body.Close()
		switch {
		case err != nil || response.StatusCode == http.StatusOK || response.StatusCode == http.StatusAccepted:
			return reply, err
		case response.StatusCode != http.StatusServiceUnavailable || response.Header.Get("Retry-After") == "":
			return nil, fmt.Errorf("%s: %s: %.300s", url, response.Status, reply)
		}
	}
}

// fill sends events, each with the members that fields gives it besides its id and time.
func (p pipeline) fill(events int, fields func(i int) string) {
	const batchEvents = 5000
	for first := 0; first < events; first += batchEvents {
		var batch []byte
		for i := first; i < min(first+batchEvents, events); i++ {
			at := time.Date(2026, 6, 5, 12, 0, 0, 0, time.UTC).Add(time.Duration(i) * time.Millisecond)
			batch = fmt.Appendf(batch, `{"specversion":"0.2.0","id":"event-%d","time":%q,%s}`+"\n", i, at.Format(time.RFC3339Nano), fields(i))
		}
		_, err := p.insist(p.Context(), p.key, http.MethodPost, p.ingest.URL+"/v1/events/batch", batch)
		require.NoError(p, err)
	}
	p.awaitRead("/metrics?until=2030", "accepted", strconv.Itoa(events))
}

func (p pipeline) awaitRead(path, member, want string) {
	for deadline := time.Now().Add(longPatience); ; time.Sleep(time.Second) {
		reply, err := p.insist(p.Context(), p.key, http.MethodGet, p.query.URL+path, nil)
		require.NoError(p, err)
		if gjson.GetBytes(reply, member).Raw == want {
			return
		}
		require.True(p, time.Now().Before(deadline), "%s of %s never became %s", member, path, want)
	}
}

// read is a path, and what its reply must have.
type read struct{ path, member, want string }

// atOnce has each client make its reads in turn. Meanwhile another tenant's reads are never refused.
func (p pipeline) atOnce(clients [][]read) {
	other := p.server.NewTenant(p.T)
	other.Send(largeEvent("large"))
	group, ctx := errgroup.WithContext(p.Context())
	for _, reads := range clients {
		group.Go(func() error {
			for _, r := range reads {
				reply, err := p.insist(ctx, p.key, http.MethodGet, p.query.URL+r.path, nil)
				if err != nil {
					return err
				}
				assert.Equal(p, r.want, gjson.GetBytes(reply, r.member).Raw, r.path)
			}
			return nil
		})
	}
	done := make(chan error, 1)
	go func() { done <- group.Wait() }()
	for {
		other.Once().Read("/sessions/large/export?consistency=eventual")
		select {
		case err := <-done:
			require.NoError(p, err)
			return
		case <-time.After(200 * time.Millisecond):
		}
	}
}

// toolCall makes each even event a call, and the next one its result, which used one token.
func toolCall(i int) string {
	if i%2 == 0 {
		return `"type":"tool.called","payload":{"tool_name":"search"}`
	}
	return fmt.Sprintf(`"type":"tool.result","causation_id":"event-%d","payload":{"model":"m","usage":{"input_tokens":1}}`, i-1)
}

func TestTenClientsPollALongTraceThatIsRunning(t *testing.T) {
	const events = 100_000
	p := startReader(t)
	p.fill(events, func(i int) string {
		return `"source":"agent://worker","session_id":"ses","trace_id":"trc",` + toolCall(i)
	})
	poll := []read{
		{"/workflows/trc", "usage.input_tokens", "50000"},
		{"/workflows/trc/explain", "event_count", "100000"},
		{"/workflows/trc/lanes", "trace_id", `"trc"`},
		{"/sessions/ses", "usage.input_tokens", "50000"},
	}
	var clients [][]read
	for i := range 10 {
		first := i % len(poll)
		clients = append(clients, append(poll[first:len(poll):len(poll)], poll[:first]...))
	}
	p.atOnce(clients)
}

func TestEightReportsOverManySources(t *testing.T) {
	const sources = 300_000
	p := startReader(t)
	p.fill(2*sources, func(i int) string {
		return fmt.Sprintf(`"source":"agent://worker-%d","session_id":"ses-%[2]d","trace_id":"trc-%[2]d",%s`, i/2, i/1000, toolCall(i))
	})
	p.awaitRead("/workflows?tool=search&limit=1", "up_to_date", "true")
	var clients [][]read
	for day := 1; day <= 4; day++ { // no two are the same, so none is shared
		since := fmt.Sprintf("?since=2026-06-%02d", day)
		clients = append(clients,
			[]read{{"/analytics/performance" + since, "total_operations", "300000"}},
			[]read{{"/analytics/usage" + since, "total.input_tokens", "300000"}})
	}
	p.atOnce(clients)
}

func TestAWorkflowOfManySessions(t *testing.T) {
	const sessions = 300_000
	p := startReader(t)
	p.fill(sessions, func(i int) string {
		return fmt.Sprintf(`"source":"agent://worker","session_id":"ses-%d","parent_session_id":"ses-%d","trace_id":"trc",%s`, i, i/100, toolCall(i))
	})
	summary := []read{{"/workflows/trc", "[session_count,usage.input_tokens]", "[300000,150000]"}}
	graph := []read{{"/workflows/trc/graph", "session_count", "300000"}}
	p.atOnce([][]read{summary, summary, summary, summary, graph, graph, {{"/sessions/ses-0/tree", "children.#", "99"}}})

	first, err := p.insist(t.Context(), p.key, http.MethodGet, p.query.URL+"/workflows/trc", nil)
	require.NoError(t, err)
	assert.Less(t, len(first), 8<<20)

	client, err := aep.NewClient(aep.WithURL(p.query.URL), aep.WithAPIKey(p.key.Raw), aep.WithIdleTimeout(longPatience))
	require.NoError(t, err)
	workflow, err := client.Workflow(t.Context(), "trc")
	require.NoError(t, err)
	require.Len(t, workflow.Tree, 1)
	found := 0
	for level := workflow.Tree; len(level) > 0; level = level[1:] {
		found, level = found+1, append(level, level[0].Children...)
	}
	assert.Equal(t, sessions, found)
}
