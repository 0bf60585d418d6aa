package blackbox

import (
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/aep-pipeline/aep-pipeline/test/apitest"
)

func sessionIDs(c apitest.Client, query string) []string {
	return c.Read("/sessions" + query).Texts("sessions.#.session_id")
}

func TestSummaryIgnoresArrivalOrder(t *testing.T) {
	t.Parallel()
	events := []apitest.Event{
		event("a").Of("task.created").At("2026-06-05T14:00:00+02:00").With("source", "agent://first"),
		event("b").Of("error.raised").At("2026-06-05T12:01:00Z").Under("parent"),
		event("c").Of("task.completed").At("2026-06-05T07:02:00-05:00").With("agent_role", "subagent"),
	}
	for _, order := range [][]int{{0, 1, 2}, {0, 2, 1}, {1, 0, 2}, {1, 2, 0}, {2, 0, 1}, {2, 1, 0}} {
		key := server.NewTenant(t)
		for _, i := range order {
			key.Send(events[i])
		}
		want := `{"session_id":"ses","trace_id":"trc","source":"agent://first","parent_session_id":"parent",
			"agent_role":"subagent","event_count":3,"started_at":"2026-06-05T14:00:00+02:00",
			"updated_at":"2026-06-05T07:02:00-05:00","tenant_id":"` + key.Tenant + `","status":"completed","error_count":1}`
		assert.JSONEq(t, want, string(key.Read("/sessions/ses").Body), "order %v", order)
		assert.JSONEq(t, "["+want+"]", key.Read("/sessions").Raw("sessions"), "order %v", order)
	}
}

func TestSessionStatus(t *testing.T) {
	t.Parallel()
	key := server.NewTenant(t)
	for i, c := range []struct {
		types, status string
		errors        int
	}{
		{"tool.called", "running", 0},
		{"task.created error.raised", "running", 1},
		{"task.created task.created task.failed", "running", 1},
		{"task.completed", "completed", 0},
		{"task.created task.created task.failed task.completed", "completed", 1},
		{"task.created task.created task.completed task.failed error.raised", "failed", 2},
	} {
		id := strconv.Itoa(i)
		var events []apitest.Event
		for name := range strings.FieldsSeq(c.types) {
			events = append(events, event(apitest.Unique("e")).In(id).Of(name))
		}
		key.SendBatch(events)

		session := key.Read("/sessions/" + id)
		assert.Equal(t, c.status, session.Text("status"), c.types)
		assert.Equal(t, c.errors, session.Int("error_count"), c.types)
	}
}

func TestSessionListOrderAndFilters(t *testing.T) {
	t.Parallel()
	key := server.NewTenant(t)
	key.SendBatch([]apitest.Event{
		event("b").In("b").At(minute(2)).Of("task.failed").With("agent_role", "subagent"),
		event("c").In("c").At(minute(3)).With("agent_role", "subagent").With("source", "agent://a&b"),
		event("a").In("a").At(minute(1)).Of("task.completed").With("agent_role", "orchestrator"),
	})
	for query, want := range map[string][]string{
		"":                                     {"c", "b", "a"},
		"?role=subagent":                       {"c", "b"},
		"?role=":                               {"c", "b", "a"},
		"?role=standalone&role=orchestrator":   {"a"},
		"?source=agent://a%26b":                {"c"},
		"?source=agent":                        nil,
		"?status=running":                      {"c"},
		"?status=completed":                    {"a"},
		"?status=failed":                       {"b"},
		"?status=stalled":                      nil,
		"?since=" + minute(2):                  {"c", "b"},
		"?until=" + minute(2):                  {"a"},
		"?since=2026-06-05&until=2026-06-06":   {"c", "b", "a"},
		"?since=2026-06-05T14:03:00%2B02:00":   {"c"},
		"?role=subagent&status=failed&limit=1": {"b"},
	} {
		assert.Equal(t, want, sessionIDs(key.Client, query), query)
	}
}

func TestFarFutureTimePinsNothingToTheTop(t *testing.T) {
	t.Parallel()
	key := server.NewTenant(t)
	key.Send(event("future").In("future").With("trace_id", "future").At("9999-01-01T00:00:00Z"))
	key.Read("/sessions/future")
	key.Send(event("now").In("now").With("trace_id", "now").At(time.Now().Add(time.Second).Format(time.RFC3339Nano)))

	assert.Equal(t, []string{"now", "future"}, sessionIDs(key.Client, ""))
	assert.Equal(t, []string{"now", "future"}, key.Read("/workflows").Texts("workflows.#.trace_id"))
}

func TestListsPageWithoutGapsOrRepeats(t *testing.T) {
	t.Parallel()
	key := server.NewTenant(t)
	events, ids := numbered(600)
	for i, id := range ids {
		events[i] = events[i].In(id).With("trace_id", id)
	}
	key.SendBatch(events)

	for path, field := range map[string]string{"/sessions": "sessions.#.session_id", "/workflows": "workflows.#.trace_id"} {
		assert.Len(t, key.Read(path).Texts(field), 50)
		assert.Len(t, key.Read(path+"?limit=1000").Texts(field), 500)

		all := pages(key.Client, path+"?limit=200", field)
		assert.Len(t, all, 3, "a full last page has no cursor")
		assert.ElementsMatch(t, ids, slices.Concat(all...))
	}
}

func TestUnknownSessionAndWorkflow(t *testing.T) {
	t.Parallel()
	key := server.NewTenant(t)
	assert.Equal(t, "Session not found", key.Get("/sessions/x").Expect(http.StatusNotFound).Text("error"))
	assert.Equal(t, "x", key.Get("/sessions/x/tree").Expect(http.StatusNotFound).Text("session_id"))
	assert.Equal(t, "x", key.Get("/workflows/x").Expect(http.StatusNotFound).Text("trace_id"))
	assert.Equal(t, "x", key.Get("/workflows/x/graph").Expect(http.StatusNotFound).Text("trace_id"))

	assert.JSONEq(t, `{"sessions":[],"next_cursor":null}`, string(key.Read("/sessions").Body))
	assert.JSONEq(t, `{"workflows":[],"next_cursor":null,"up_to_date":true}`, string(key.Read("/workflows").Body))
	assert.JSONEq(t, `{"session_id":"x","events":[]}`, string(key.Read("/sessions/x/export").Body))
	assert.Equal(t, `["x",[],null,0]`, key.Read("/sessions/x/events").Raw("[session_id,events,next_cursor,total]"))
}

func TestBadParametersAreNamed(t *testing.T) {
	t.Parallel()
	key := server.NewTenant(t)
	for path, queries := range map[string][]string{
		"/sessions":            {"limit=0", "limit=1001", "limit=many", "role=boss", "status=done", "since=soon", "until=2026-13-01", "cursor=", "cursor=!"},
		"/workflows":           {"limit=-1", "cursor=AAAA"},
		"/sessions/ses/events": {"limit=0", "role=boss", "q=" + strings.Repeat("q", 201), "type=" + strings.Repeat("t", 101), "cursor=AAAA"},
		"/sessions/ses/export": {"role=boss"},
		"/metrics":             {"since=soon", "until=later"},
	} {
		for _, query := range queries {
			reply := key.Get(path + "?" + query).Expect(http.StatusBadRequest)
			name, _, _ := strings.Cut(query, "=")
			assert.Equal(t, "Bad Request", reply.Text("error"))
			assert.Contains(t, reply.Text("message"), name)
		}
	}
	key.Read("/sessions?limit=10abc")
	key.Read("/sessions/ses/events?q=" + url.QueryEscape(strings.Repeat("é", 200)))
}

func TestDamagedCursorIsRefused(t *testing.T) {
	t.Parallel()
	key := server.NewTenant(t)
	key.SendBatch([]apitest.Event{event("a"), event("b"), event("c").In("other").With("trace_id", "other")})
	for _, path := range []string{"/sessions", "/workflows", "/sessions/ses/events"} {
		cursor := key.Read(path + "?limit=1").Text("next_cursor")
		key.Read(path + "?cursor=" + cursor)

		changed := []byte(cursor)
		changed[len(changed)/2] = 'A'
		if string(changed) == cursor {
			changed[len(changed)/2] = 'B'
		}
		for _, damaged := range []string{cursor[:len(cursor)-4], cursor[4:], cursor + "AAAA", string(changed)} {
			key.Get(path + "?cursor=" + damaged).Expect(http.StatusBadRequest)
		}
	}
}
