package blackbox

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/aep-pipeline/aep-pipeline/test/apitest"
)

func TestTenantsWithTheSameIDsStayApart(t *testing.T) {
	t.Parallel()
	a, b := server.NewTenant(t), server.NewTenant(t)
	root := opening("root", 0).With("idempotency_key", "op")
	// Each names the other in "tenant", which decides nothing.
	a.Send(root.With("subject", "a").With("tenant", b.Tenant), opening("only-a", 1).Under("root"))
	b.Send(
		root.With("subject", "b").With("tenant", a.Tenant),
		opening("only-b", 1).Under("root"),
		opening("stray", 2).Under("only-a").With("causation_id", "only-a"),
	)

	for _, path := range []string{"/sessions/root/events", "/sessions/root/export"} {
		assert.Equal(t, []string{"a"}, a.Read(path).Texts("events.#.subject"))
		assert.Equal(t, []string{"b"}, b.Read(path).Texts("events.#.subject"))
	}
	assert.Equal(t, []string{"only-a", "root"}, sessionIDs(a.Client, ""))
	assert.Equal(t, "root(only-a)", sessionTree(a.Client, "root"))
	assert.Equal(t, "root(only-a)", workflowTree(a.Client, "trc"))
	assert.Equal(t, "root(only-b) stray!orphan", workflowTree(b.Client, "trc"))
	assert.Equal(t, "[[2,2]]", a.Read("/workflows").Raw("workflows.#.[session_count,event_count]"))
	assert.Equal(t, "[3,0]", b.Read("/workflows/trc/graph").Raw("[event_count,edge_count]"))
	assert.Equal(t, "[2,2,1,2]", a.Read("/metrics").Raw("[accepted,session_count,workflow_count,max_tree_depth]"))
}

func TestAnotherTenantsDataLooksAbsent(t *testing.T) {
	t.Parallel()
	owner, other := server.NewTenant(t), server.NewTenant(t)
	owner.Send(event("a"), event("b"))
	owner.Post("/events", event("a")).Expect(http.StatusOK)
	owner.Post("/events", "{}").Expect(http.StatusBadRequest)
	awaitCount(t, owner.Client, "/metrics", "received", 4)
	cursor := owner.Read("/sessions/ses/events?limit=1").Text("next_cursor")

	// A key cannot choose its tenant.
	choice := "?tenant=" + owner.Tenant
	for _, path := range []string{"/sessions/ses", "/sessions/ses/tree", "/workflows/trc", "/workflows/trc/graph"} {
		other.Get(path + choice).Expect(http.StatusNotFound)
	}
	for path, list := range map[string]string{
		"/sessions": "sessions", "/workflows": "workflows", "/rejections": "rejections",
		"/sessions/ses/events": "events", "/sessions/ses/export": "events",
	} {
		assert.Equal(t, "[]", other.Read(path+choice).Raw(list), path)
	}
	assert.Empty(t, timeline(other.Client, "?cursor="+cursor))
	assert.Equal(t, "[0,0,0,0,{},0,0,0]",
		other.Read("/metrics"+choice).Raw("[received,accepted,rejected,duplicates,byType,session_count,workflow_count,max_tree_depth]"))
}

func TestStreamsAreSealed(t *testing.T) {
	t.Parallel()
	owner, other := server.NewTenant(t), server.NewTenant(t)
	own, others := owner.Pod(0).Stream("/stream"), other.Pod(0).Stream("/stream?tenant="+owner.Tenant)

	owner.Send(event("secret"))
	own.Expect("event.received")
	owner.Post("/events", "{}").Expect(http.StatusBadRequest)
	own.Expect("rejection.received")

	other.Send(event("marker"))
	assert.Equal(t, []string{"marker"}, others.EventIDs(1))
}

func TestDashboardTokenSeesAllTenants(t *testing.T) {
	t.Parallel()
	a, b, dashboard := server.NewTenant(t), server.NewTenant(t), server.Dashboard(t)
	shared, onlyA := apitest.Unique("shared"), apitest.Unique("a")
	in := func(id string) apitest.Event { return event(id).In(id).With("trace_id", id).With("source", shared) }
	a.Send(in(shared), in(onlyA))
	b.Send(in(shared))

	all := awaitCount(t, dashboard, "/sessions?source="+shared, "sessions.#", 3)
	assert.ElementsMatch(t, []string{a.Tenant, a.Tenant, b.Tenant}, all.Texts("sessions.#.tenant_id"))
	assert.ElementsMatch(t, all.Texts("sessions.#.tenant_id"),
		slices.Concat(pages(dashboard, "/sessions?limit=1&source="+shared, "sessions.#.tenant_id")...))
	assert.Equal(t, []string{shared}, sessionIDs(dashboard, "?tenant="+b.Tenant))
	assert.Equal(t, 2, dashboard.Read("/metrics?tenant="+a.Tenant).Int("accepted"))
	assert.GreaterOrEqual(t, dashboard.Read("/metrics").Int("accepted"), 3)
	assert.NotEmpty(t, dashboard.Read("/workflows").Texts("workflows.#.tenant_id"))

	for _, route := range []string{
		"/sessions/%s", "/sessions/%s/events", "/sessions/%s/tree", "/sessions/%s/export", "/workflows/%s", "/workflows/%s/graph",
	} {
		assert.Contains(t, string(dashboard.Read(fmt.Sprintf(route, onlyA)).Body), shared, route)
		path := fmt.Sprintf(route, shared)
		assert.ElementsMatch(t, []string{a.Tenant, b.Tenant}, dashboard.Get(path).Expect(http.StatusConflict).Texts("tenants"))
		dashboard.Read(path + "?tenant=" + b.Tenant)
	}
	assert.Equal(t, b.Tenant, dashboard.Read("/sessions/"+shared+"?tenant="+b.Tenant).Text("tenant_id"))
}

// Not parallel: an all-tenant stream would also get the rejections and floods of other tests.
func TestDashboardFramesSayWhoseTheyAre(t *testing.T) {
	a, b, dashboard := server.NewTenant(t), server.NewTenant(t), server.Dashboard(t)
	session := apitest.Unique("ses")
	all, ofB := dashboard.Stream("/stream?session_id="+session), dashboard.Stream("/stream?tenant="+b.Tenant)
	sent := event("e").In(session).With("tenant_id", "forged")
	owned := func(key apitest.Key) string {
		return strings.TrimSuffix(sent.JSON(), "}") + `,"tenant_id":"` + key.Tenant + `"}`
	}

	for _, key := range []apitest.Key{a, b} {
		key.Send(sent)
		assert.Equal(t, owned(key), all.Expect("event.received").Data)
	}
	assert.Equal(t, owned(b), ofB.Expect("event.received").Data)
}
