package blackbox

import (
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/aep-pipeline/aep-pipeline/test/apitest"
)

func TestMetricsAreTheSameFromEveryPod(t *testing.T) {
	t.Parallel()
	key := server.NewTenant(t)
	key.Send(opening("root", 0).Of("task.created"), opening("child", 1).Under("root"))
	key.Post("/events", opening("root", 0)).Expect(http.StatusOK)
	key.Post("/events", "{}").Expect(http.StatusBadRequest)
	key.Post("/v1/events/batch", []any{
		opening("leaf", 2).Under("child"), opening("alone", 3).With("trace_id", "other"), opening("child", 1), object{},
	}).Expect(http.StatusMultiStatus)

	for pod := range 2 {
		awaitCount(t, key.Pod(pod), "/metrics", "duplicates", 2)
		assert.JSONEq(t, `{"received":8,"accepted":4,"rejected":2,"duplicates":2,"byType":{"task.created":1,"task.updated":3},
			"session_count":4,"workflow_count":2,"subagent_session_count":2,"max_tree_depth":3,
			"signatures":{"verifications":[],"rejections":[]}}`, string(awaitCount(t, key.Pod(pod), "/metrics", "received", 8).Body))
	}
}

func TestMetricsWindow(t *testing.T) {
	t.Parallel()
	key := server.NewTenant(t)
	key.SendBatch([]apitest.Event{
		opening("a", 10), opening("b", 30).Under("a"), opening("c", 90).With("trace_id", "other"), opening("d", 150),
		event("late in a").In("a").At(minute(149)).Of("tool.called"),
	})
	awaitCount(t, key.Client, "/metrics", "received", 5)

	// A workflow counts where it started, and not with each later session.
	const counts = "[received,accepted,session_count,workflow_count,subagent_session_count,max_tree_depth]"
	for query, want := range map[string]string{
		"since=" + minute(30) + "&until=" + minute(150): "[5,3,2,1,1,0]",
		"since=" + minute(10) + "&until=" + minute(11):  "[5,1,1,1,0,0]",
		"since=" + minute(60) + "&until=" + minute(120): "[5,1,1,1,0,0]",
		"since=" + minute(31):                           "[5,3,2,1,0,0]",
		"until=2026-06-06":                              "[5,5,4,2,1,0]",
		"since=2026-06-06":                              "[5,0,0,0,0,0]",
	} {
		assert.Equal(t, want, key.Read("/metrics?"+query).Raw(counts), query)
	}

	windowed := key.Read("/metrics?since=" + minute(149))
	assert.JSONEq(t, `{"tool.called":1,"task.updated":1}`, windowed.Raw("byType"))
	assert.Contains(t, windowed.Text("windowed.since"), "2026-06-05T14:29:00")
	assert.Equal(t, "null", windowed.Raw("windowed.until"))
}

func TestRejectionLog(t *testing.T) {
	t.Parallel()
	key := server.NewTenant(t)
	key.Pod(0).Post("/events", event("first").Without("source")).Expect(http.StatusBadRequest)
	awaitCount(t, key.Client, "/rejections", "total", 1)
	key.Pod(1).Post("/events", "{").Expect(http.StatusBadRequest)

	const fields = "[event_id,event_type,session_id,tenant_id,reason,detail]"
	for pod := range 2 {
		log := awaitCount(t, key.Pod(pod), "/rejections", "total", 2)
		assert.Equal(t, `[null,null,null,"`+key.Tenant+`","schema_invalid",null]`, log.Raw("rejections.0."+fields))
		assert.Equal(t, `["first","task.updated","ses","`+key.Tenant+`","schema_invalid",null]`, log.Raw("rejections.1."+fields))
		assert.Equal(t, []string{"/ must have required property 'source'"}, log.Texts("rejections.1.errors"))
	}
	assert.Equal(t, "[1,2]", key.Read("/rejections?limit=1").Raw("[rejections.#,total]"))
	assert.Equal(t, 2, server.Dashboard(t).Read("/rejections?tenant="+key.Tenant).Int("total"))
	assert.GreaterOrEqual(t, server.Dashboard(t).Read("/rejections").Int("total"), 2)
}

func TestRejectionLogKeepsTheLastThousand(t *testing.T) {
	t.Parallel()
	key := server.NewTenant(t)
	events, ids := numbered(1010)
	for _, e := range events {
		delete(e, "source")
	}
	key.Post("/v1/events/batch", events).Expect(http.StatusMultiStatus)

	awaitCount(t, key.Client, "/metrics", "rejected", 1010)
	log := awaitCount(t, key.Client, "/rejections?limit=5000", "total", 1000)
	slices.Reverse(ids)
	assert.Equal(t, ids[:1000], log.Texts("rejections.#.event_id"))
	assert.Equal(t, 100, key.Read("/rejections").Int("rejections.#"))
}

func TestPrometheusSeries(t *testing.T) {
	t.Parallel()
	key := server.NewKey(t, object{"hmacSecret": secret}).Pod(0)
	key.Send(signedAsWritten(event("e").JSON()))
	key.Post("/events", event("unsigned")).Expect(http.StatusUnauthorized)
	key.Read("/sessions/ses/events")
	key.Get("/no/such/route").Expect(http.StatusNotFound)

	scrape := func(base string) string {
		return string(server.Client(t, server.MetricsToken).At(base).Read("/metrics/prometheus").Body)
	}
	for base, series := range map[*string][]string{
		&server.Ingest[0]: {
			"aep_events_received_total ", "aep_events_accepted_total ", "aep_events_rejected_total ", "aep_events_duplicates_total ",
			`aep_events_by_type_total{type="task.updated"} `,
			`aep_signature_verifications_total{form="v2",marked="true"} `,
			`aep_signature_verifications_rejected_total{marked="false"} `,
			`aep_http_requests_total{method="POST",route="/events",status="202"} `,
			`aep_http_request_duration_seconds_bucket{method="POST",route="/events",le="0.005"} `,
		},
		&server.Query[0]: {
			"aep_stored_sessions ", "aep_stored_workflows ",
			`aep_http_requests_total{method="GET",route="/sessions/:sessionId/events",status="200"} `,
			`aep_http_requests_total{method="GET",route="<unmatched>",status="404"} `,
		},
	} {
		text := scrape(*base)
		for _, name := range series {
			assert.True(t, strings.Contains(text, "\n"+name), "%s has no %s", *base, name)
		}
	}
}
