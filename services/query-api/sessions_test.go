package queryapi_test

import (
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/aep-pipeline/aep-pipeline/pkg/aep"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/storetest"
)

var noon = storetest.Noon

const interruptedSpan = `{"kind":"agent","error":"GraphInterrupt","span":{"status":{"code":2},"attributes":{"error.type":"GraphInterrupt"}}}`

func TestStatusFollowsTasksAndSilence(t *testing.T) {
	r := newReads(t)
	add := func(id string, silence time.Duration, types ...aep.Type) {
		for _, eventType := range types {
			r.Add(event{Session: id, Trace: id, Type: eventType, Received: time.Now().Add(-silence)})
		}
	}
	add("no tasks", 0, aep.ErrorRaised)
	add("nearly silent", 14*time.Minute, aep.TaskCreated)
	add("silent", 15*time.Minute, aep.TaskCreated, aep.TaskCreated, aep.TaskCompleted)
	add("woken", time.Hour, aep.TaskCreated)
	add("woken", 0, aep.ToolCalled)
	add("recovered", time.Hour, aep.TaskCreated, aep.TaskFailed, aep.TaskCreated, aep.TaskCompleted)
	add("broken", time.Hour, aep.TaskCompleted, aep.TaskFailed)

	r.Add(event{Session: "asking", Trace: "asking", Type: aep.TaskCompleted, Schema: "aep.span/1", Payload: interruptedSpan})
	r.SettleBy(time.Now())

	for status, ids := range map[string][]string{
		"running": {"no tasks", "nearly silent", "woken"}, "stalled": {"silent"}, "completed": {"recovered"}, "failed": {"broken"}, "waiting": {"asking"},
	} {
		for _, route := range []string{"/sessions", "/workflows"} {
			assert.ElementsMatch(t, ids, r.all(route+"?limit=2&status="+status), route, status)
			assert.Equal(t, status, fetch[object](r, route+"/"+url.PathEscape(ids[0]))["status"])
		}
	}
}

func TestListsPageThroughTiesWithoutGapsOrRepeats(t *testing.T) {
	r := newReads(t)
	var want []string
	for i := range 30 {
		id := fmt.Sprint("id", i)
		r.Add(event{Session: id, Trace: id, Time: noon.Add(time.Duration(i/7) * time.Second)},
			event{Tenant: "aaa", Session: id}, event{Tenant: "acmf", Session: id})
		want = slices.Insert(want, 0, id)
	}
	for _, limit := range []string{"1", "4", "30", "1000"} {
		assert.Equal(t, want, r.all("/sessions?limit="+limit))
		assert.Equal(t, want, r.all("/v1/workflows?limit="+limit))
	}
	r.key = dashboardToken
	assert.Len(t, r.all("/sessions?limit=7"), 90)
	assert.Equal(t, want, r.all("/sessions?limit=7&tenant=acme"))
}

func TestListFilters(t *testing.T) {
	r := newReads(t)
	r.Add(
		event{Session: "early", Source: "a", Role: aep.Subagent, Time: noon.Add(-time.Microsecond)},
		event{Session: "noon", Source: "b", Role: aep.Subagent},
		event{Session: "late", Source: "a", Time: noon.Add(24 * time.Hour)},
	)
	for query, want := range map[string][]string{
		"source=a":                            {"late", "early"},
		"source=a&role=subagent":              {"early"},
		"role=&status=&source=&since=":        {"late", "noon", "early"},
		"since=2026-06-05T12:00:00Z":          {"late", "noon"},
		"until=2026-06-05T12:00:00Z":          {"early"},
		"until=2026-06-05T14:00:00%2B02:00":   {"early"},
		"until=2026-06-05T14:00:00+02:00":     {"early"},
		"until=2026-06-05+12:00":              {"early"},
		"since=2026-06-06":                    {"late"},
		"since=2026-06-06&until=2026-06-01":   nil,
		"since=0000-01-01&until=9999-12-31":   {"late", "noon", "early"},
		"until=Fri,+05+Jun+2026+12:00:00+GMT": {"early"},
	} {
		assert.Equal(t, want, r.all("/sessions?limit=1&"+query), query)
	}
}

func TestBadParametersAreNamed(t *testing.T) {
	r := newReads(t)
	r.Add(event{Session: "a"}, event{Session: "b"})
	cursor := fetch[page](r, "/sessions?limit=1").Next
	r.key = dashboardToken
	cases := map[string]string{
		"/sessions?limit=0":                                "limit",
		"/sessions?limit=1001":                             "limit",
		"/sessions?limit=99999999999999999999":             "limit",
		"/sessions?status=done":                            "status must be one of running, stalled, waiting, completed, failed.",
		"/sessions?source=%00":                             "source",
		"/sessions?tenant=%00":                             "tenant",
		"/sessions?tenant=%FF":                             "tenant",
		"/sessions?cursor=":                                "cursor",
		"/workflows?cursor=" + cursor:                      "cursor",
		"/metrics?since=yesterday":                         "since",
		"/metrics?consistency=evental":                     "consistency",
		"/sessions/%FF/tree":                               "sessionId",
		"/workflows/x/graph?id=%00":                        "traceId",
		"/sessions/a/events?q=100%":                        "URL-encoded",
		"/sessions/a/export?role=boss":                     "role",
		"/sessions/" + strings.Repeat("x", 1025):           "sessionId",
		"/sessions/a/events?q=" + strings.Repeat("x", 201): "q must",
	}
	for i, c := range cursor {
		cases["/sessions?cursor="+cursor[:i]+map[bool]string{true: "B", false: "A"}[c == 'A']+cursor[i+1:]] = "cursor"
	}
	for path, want := range cases {
		assert.Contains(t, decoded[object](t, r.get(path), http.StatusBadRequest)["message"], want, path)
	}
}

func TestAnIDOfSeveralTenantsNeedsOneChosen(t *testing.T) {
	r := newReads(t)
	r.Add(event{Session: "..", Trace: ".."}, event{Tenant: "zeta", Session: "..", Trace: ".."}, event{Tenant: "zeta", Session: "only"})
	assert.Equal(t, http.StatusNotFound, r.get("/sessions/only?tenant=zeta").status, "a key cannot choose")

	r.key = dashboardToken
	for _, route := range []string{"/sessions/-", "/sessions/-/events", "/sessions/-/tree", "/sessions/-/export", "/workflows/-", "/workflows/-/graph"} {
		assert.Equal(t, []any{"acme", "zeta"}, decoded[object](t, r.get(route+"?id=.."), http.StatusConflict)["tenants"], route)
		assert.Equal(t, http.StatusOK, r.get(route+"?id=..&tenant=zeta").status, route)
	}
	assert.Equal(t, "zeta", fetch[object](r, "/sessions/only/events")["tenant_id"])
	assert.JSONEq(t, `{"session_id":"none","events":[],"next_cursor":null,"tenant_id":null,"total":0}`, r.get("/sessions/none/events").body)
}

func TestAListRowSaysWhatItsWorkflowDoes(t *testing.T) {
	r := newReads(t)
	r.Add(
		event{ID: "task", Type: aep.TaskCreated, Payload: `{"task":"Book a room","user_id":"ann"}`},
		event{ID: "sub", Session: "sub", Parent: "s", Type: aep.ToolResult, Payload: `{"error":"No rooms","model":"gpt-4o","usage":{"input_tokens":7}}`},
		event{Type: aep.TaskFailed, Cause: "task", Time: noon.Add(time.Second), Payload: `{"error":"No rooms"}`},
	)
	row := fetch[struct {
		Workflows []object `json:"workflows"`
	}](r, "/workflows").Workflows[0]
	assert.Subset(t, row, object{"status": "failed", "failure": "No rooms", "user_id": "ann", "session_count": 2.0, "duration_ms": 1000.0})
	header := fetch[object](r, "/workflows/t")
	delete(header, "tree")
	delete(header, "next_cursor")
	assert.Equal(t, header, row)
	hours := fetch[object](r, "/activity?since=2026-06-05&until=2026-06-06")["hours"].([]any)
	assert.Equal(t, row["error_count"], hours[0].(object)["failures"])
}
