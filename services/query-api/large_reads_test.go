package queryapi_test

import (
	"fmt"
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/aep-pipeline/aep-pipeline/pkg/aep"
)

func TestEveryReadThatGrowsWithTheDataIsUnderTheBudget(t *testing.T) {
	r := newReads(t, func(r *reads) { r.options.Config.MaxReadBytes = 2 << 20 })
	events := make([]event, 5000)
	for i := range events {
		events[i] = event{
			Session: fmt.Sprint("s", i), Parent: "s0", Source: fmt.Sprint("agent://", i), Type: aep.PolicyBlocked,
			Payload: fmt.Sprintf(`{"usage":{"input_tokens":1},"workload":{"logic_id":"logic-%d"}}`, i),
		}
	}
	r.Add(events...)
	requireTooLarge := func(paths ...string) {
		for _, path := range paths {
			assert.Contains(t, decoded[object](t, r.get(path), http.StatusBadRequest)["message"], "MAX_READ_BYTES", path)
		}
	}
	requireTooLarge("/workflows/t", "/workflows/t/graph", "/workflows/t/explain", "/workflows/t/lanes", "/sessions/s0/tree")
	requireTooLarge("/workflows/t/steps")
	r.Tidy()
	requireTooLarge("/analytics/policy-blocked", "/analytics/usage")
	assert.Equal(t, http.StatusOK, r.get("/sessions/s0").status)
	assert.Len(t, fetch[page](r, "/sessions?limit=500").Sessions, 500)
}

func TestSharedReadsSeeTheirOwnWritesAndTenant(t *testing.T) {
	r := newReads(t)
	r.Add(make([]event, 2000)...)
	r.Add(event{Tenant: "zeta"})
	count := func(credential, path string) any {
		return decoded[object](t, r.do(credential, http.MethodGet, path, ""), http.StatusOK)["event_count"]
	}
	stop := make(chan struct{})
	var pollers sync.WaitGroup
	for range 3 {
		pollers.Go(func() {
			for {
				select {
				case <-stop:
					return
				default:
					r.get("/workflows/t/explain")
				}
			}
		})
	}
	for want := 2001; want <= 2010; want++ {
		r.Add(event{})
		assert.EqualValues(t, want, count(r.key, "/workflows/t/explain"))
		assert.EqualValues(t, 1, count(dashboardToken, "/workflows/t/explain?tenant=zeta"))
		assert.Equal(t, http.StatusConflict, r.do(dashboardToken, http.MethodGet, "/workflows/t/explain", "").status)
	}
	close(stop)
	pollers.Wait()
}

// shape draws a tree as node.String does, without the sessions that are only filling.
func shape(nodes []aep.Node) (drawn []string) {
	for _, n := range nodes {
		if !strings.HasPrefix(n.Session.ID, "filling") {
			own := node{Orphan: n.Orphan, Cycle: n.Cycle}
			own.Session.ID = n.Session.ID
			drawn = append(drawn, own.String()+strings.TrimSuffix(fmt.Sprint(shape(n.Children)), "[]"))
		}
	}
	return drawn
}

func TestALargeWorkflowComesInPagesThatTheSDKJoins(t *testing.T) {
	const pageSize = 10_000
	r := newReads(t)
	agent := func(id, session string) event {
		return event{ID: id, Session: session, Type: aep.TaskCompleted, Schema: "aep.span/1", Payload: `{"kind":"agent","span":{},"usage":{"input_tokens":1}}`}
	}
	// By id, the sessions that start with a are on the first page and those with z on the second.
	events := []event{
		{Session: "z-root"}, {Session: "z-child", Parent: "z-root"}, {Session: "a-child", Parent: "z-root"}, {Session: "z-leaf", Parent: "a-child"},
		{Session: "a-lost", Parent: "z-missing"}, {Session: "z-lost", Parent: "a-missing"},
		{Session: "z-ring", Parent: "a-ring"}, {Session: "a-ring", Parent: "z-ring"}, {Session: "a-self", Parent: "a-self"},
		agent("first-agent", "a-lost"), agent("second-agent", "z-lost"),
	}
	const named = 9
	for i := range pageSize - named {
		events = append(events, event{Session: fmt.Sprint("filling", i), Parent: "z-root"})
	}
	for i := range events {
		events[i].Time = noon.Add(time.Duration(i) * time.Second)
	}
	r.Add(events...)
	client, err := aep.NewClient(aep.WithURL(r.server.URL), aep.WithAPIKey(r.key))
	require.NoError(t, err)
	const want = "[z-root[z-child a-child[z-leaf]] a-lost?[first-agent] z-lost?[second-agent] z-ring*[a-ring*] a-self*]"
	requireWhole := func(sessions int) {
		t.Helper()
		whole, err := client.Workflow(t.Context(), "t")
		require.NoError(t, err)
		assert.Equal(t, want, fmt.Sprint(shape(whole.Tree)))
		assert.EqualValues(t, sessions, whole.SessionCount)
		assert.Len(t, whole.Tree[0].Children, 2+sessions-named)
	}
	require.Nil(t, fetch[object](r, "/workflows/t")["next_cursor"])
	requireWhole(pageSize)

	for i := range 100 {
		r.Add(event{Session: fmt.Sprint("filling-more", i), Parent: "z-root", Time: noon.Add(time.Hour)})
	}
	requireWhole(pageSize + 100)
	first := fetch[object](r, "/workflows/t")
	assert.EqualValues(t, 2, first["agent_count"])
	last := r.get(fmt.Sprint("/workflows/t?cursor=", first["next_cursor"]))
	assert.Nil(t, decoded[object](t, last, http.StatusOK)["next_cursor"])
	assert.Contains(t, last.body, `"input_tokens":1`)
	assert.Equal(t, http.StatusBadRequest, r.get(fmt.Sprint("/workflows/t?cursor=A", first["next_cursor"])).status)
}
