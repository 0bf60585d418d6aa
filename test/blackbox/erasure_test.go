package blackbox

import (
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/aep-pipeline/aep-pipeline/test/apitest"
)

func TestErasureTakesASessionThenAWorkflowThenATenant(t *testing.T) {
	t.Parallel()
	c, other := server.NewTenant(t), server.NewTenant(t)
	in := func(id, session, trace string) apitest.Event { return event(id).In(session).With("trace_id", trace) }
	events := []apitest.Event{in("a", "s/1", "t1"), in("b", "s2", "t1"), in("c", "s2", "t2"), in("d", "s3", "t3")}
	for _, client := range []apitest.Key{c, other} {
		client.SendBatch(events)
		for _, e := range events {
			client.Post("/events", e.Without("time")).Expect(http.StatusBadRequest)
		}
	}
	awaitCount(t, c.Client, "/rejections", "total", 4)
	requireLeft := func(sessions []string, rejections string) {
		t.Helper()
		assert.ElementsMatch(t, sessions, c.Read("/sessions").Texts("sessions.#.session_id"))
		assert.Equal(t, rejections, c.Read("/rejections").Raw("rejections.#.event_id"))
	}

	done := server.Erase(t, object{"tenantId": c.Tenant, "sessionId": "s/1"})
	assert.Equal(t, `["session",1,1]`, done.Raw("erasure.[scope,eventsDeleted,sessionsDeleted]"))
	requireLeft([]string{"s2", "s3"}, `["d","c","b"]`)

	server.Erase(t, object{"tenantId": c.Tenant, "traceId": "t1"})
	requireLeft([]string{"s2", "s3"}, `["d","c"]`)
	c.Get("/workflows/t1").Expect(http.StatusNotFound)
	assert.Equal(t, `[1,"t2"]`, c.Read("/sessions/s2").Raw("[event_count,trace_id]"))

	server.Erase(t, object{"tenantId": c.Tenant, "wholeTenant": true})
	requireLeft(nil, `[]`)
	assert.Equal(t, `[0,0]`, c.Read("/metrics").Raw("[accepted,received]"))
	assert.NotContains(t, string(server.Dashboard(t).Read("/rejections?limit=1000").Body), c.Tenant)
	assert.Equal(t, 4, other.Read("/metrics").Int("accepted"))
	assert.Equal(t, 4, other.Read("/rejections").Int("total"))

	stream := c.Stream("/stream")
	c.Send(events[0], events[3])
	require.ElementsMatch(t, []string{"a", "d"}, stream.EventIDs(2))
}

func TestErasureOfAUserTakesWholeRunsAndTheirScores(t *testing.T) {
	t.Parallel()
	c, other := server.NewTenant(t), server.NewTenant(t)
	ann := strings.Repeat("änn", 100) // longer than a summary keeps
	for _, client := range []apitest.Key{c, other} {
		client.Send(scoredRun("a", object{"user_id": ann, "conversation_id": "c"}), event("unnamed").In("sub").With("trace_id", "a"),
			scoredRun("b", object{"user_id": ann}), scoredRun("d", object{"user_id": "dan"}))
		giveScores(client, object{"id": "a", "trace_id": "a", "name": "n", "value": 1}, object{"id": "c", "conversation_id": "c", "name": "n", "value": 1},
			object{"id": "d", "trace_id": "d", "name": "n", "value": 1})
	}
	assert.Equal(t, `["user",3,3]`, server.Erase(t, object{"tenantId": c.Tenant, "userId": ann}).Raw("erasure.[scope,eventsDeleted,sessionsDeleted]"))
	assert.Equal(t, []string{"s-d"}, c.Read("/sessions").Texts("sessions.#.session_id"))
	assert.Equal(t, []string{"d"}, scoreIDs(c, ""))
	assert.Equal(t, 4, other.Read("/metrics").Int("accepted"))
	assert.Len(t, scoreIDs(other, ""), 3)
}

func TestAnErasureMustNameExactlyOneSubject(t *testing.T) {
	t.Parallel()
	c, admin := server.NewTenant(t), server.Admin(t)
	for _, fields := range []object{
		{}, {"sessionId": nil}, {"sessionId": ""}, {"traceId": "a\x00"}, {"session_id": "ses"}, {"wholeTenant": false},
		{"sessionId": "ses", "traceId": "t"}, {"sessionId": "ses", "wholeTenant": true}, {"userId": ""}, {"userId": "ann", "traceId": "t"},
	} {
		fields["tenantId"] = c.Tenant
		admin.Post("/admin/erasures", fields).Expect(http.StatusBadRequest)
	}
	admin.Post("/admin/erasures", object{"wholeTenant": true}).Expect(http.StatusBadRequest)
	c.Post("/admin/erasures", object{"tenantId": c.Tenant, "wholeTenant": true}).Expect(http.StatusUnauthorized)
	admin.Get("/admin/erasures/none").Expect(http.StatusNotFound)
}

func TestErasureFreesAQuota(t *testing.T) {
	t.Parallel()
	c, _ := server.NewProject(t, object{"eventQuota": 2})
	batch := c.Post("/v1/events/batch", []apitest.Event{event("a"), event("b"), event("c")}).Expect(http.StatusMultiStatus)
	assert.Equal(t, `[202,202,429]`, batch.Raw("results.#.status"))
	assert.Equal(t, 2, c.Once().Post("/events", event("c")).Expect(http.StatusTooManyRequests).Int("usage"))

	server.Erase(t, object{"tenantId": c.Tenant, "sessionId": "ses"})
	c.Send(event("c"), event("a"))
}
