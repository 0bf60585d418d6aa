package blackbox

import (
	"encoding/csv"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/aep-pipeline/aep-pipeline/test/apitest"
)

// happening is an event of a trace, some milliseconds after noon, in a session named after the trace.
func happening(trace, id, eventType, cause string, ms int, payload object) apitest.Event {
	e := event(trace+"-"+id).In("ses-"+trace).Of(eventType).With("trace_id", trace).With("source", "agent://a").With("payload", payload).
		At(time.Date(2026, 6, 5, 12, 0, 0, ms*1e6, time.UTC).Format(time.RFC3339Nano))
	if cause != "" {
		e = e.With("causation_id", trace+"-"+cause)
	}
	return e
}

func toolCall(trace, id string, from, to int, called, result object) []apitest.Event {
	return []apitest.Event{happening(trace, id, "tool.called", "", from, called), happening(trace, id+"-end", "tool.result", id, to, result)}
}

func reportCSV(t *testing.T, c apitest.Client, path string) [][]string {
	t.Helper()
	rows, err := csv.NewReader(strings.NewReader(string(c.Read(path).Body))).ReadAll()
	require.NoError(t, err)
	return rows
}

func runsBehind(c apitest.Client, href string) []string {
	return c.Read(href).Texts("workflows.#.trace_id")
}

func TestPerformancePairsEndsWithTheirCauses(t *testing.T) {
	t.Parallel()
	c := server.NewTenant(t)
	c.SendBatch(toolCall("t1", "a", 0, 100, object{"tool": "search"}, object{}))
	c.SendBatch(toolCall("t2", "a", 0, 300, object{"tool_name": "search"}, object{"error": "no", "model": "m"}))
	c.SendBatch(toolCall("t2", "b", 0, 3_700_000, object{"tool_name": "=cmd()"}, object{}))
	c.SendBatch(toolCall("t3", "backwards", 50, 0, object{"tool_name": "search"}, object{}))
	c.Send(happening("t3", "alone", "task.completed", "", 0, object{}))

	all := upToDate(t, c.Client, "/analytics/performance")
	assert.Equal(t, `[3,1,1,["search","=cmd()"],[3700000,300,100]]`, all.Raw("[total_operations,unmatched_ends,untimed_operations,by_tool.#.key,slowest.#.duration_ms]"))
	assert.Equal(t, `[2,200,1]`, all.Raw("by_tool.0.[count,mean,failures]"))
	assert.Equal(t, `["m",1,300]`, all.Raw("by_model.0.[key,failures,p50]"), "a failed call has no tokens")
	assert.InEpsilon(t, 100, all.Value("by_tool.0.p50").Float(), 0.01)
	assert.ElementsMatch(t, []string{"t1", "t2"}, runsBehind(c.Client, all.Text("by_tool.0.href")))
	assert.Equal(t, []string{"t2"}, runsBehind(c.Client, all.Text("by_tool.1.href")))
	assert.Len(t, runsBehind(c.Client, all.Text("by_operation.0.href")), 2)
	assert.Equal(t, "ses-t2", c.Read(all.Text("by_session.0.href")).Text("session_id"))

	hour := c.Read("/v1/analytics/performance?since=2026-06-05T12:30:00Z&until=2026-06-05T12:31:00Z&limit=1")
	assert.Equal(t, `[2,[300],"2026-06-05T12:00:00Z","2026-06-05T13:00:00Z","2026-06-05T12:30:00Z"]`,
		hour.Raw("[total_operations,slowest.#.duration_ms,covered.since,covered.until,window.since]"))
	late := c.Read("/analytics/performance?since=2026-06-05T13:00:00Z")
	assert.Equal(t, []string{"t2"}, runsBehind(c.Client, late.Text("by_operation.0.href")), "t2 began before the window and t1 also ended before it")
	assert.Equal(t, [][]string{
		{"kind", "op_type", "name", "source", "session_id", "trace_id", "status", "duration_ms", "started_at", "ended_at"},
		{"tool", "tool.called→tool.result", "'=cmd()", "agent://a", "ses-t2", "t2", "completed", "3700000", "2026-06-05T12:00:00.000Z", "2026-06-05T13:01:40.000Z"},
	}, reportCSV(t, c.Client, "/analytics/performance?format=csv&limit=1"))

	assert.Equal(t, `[0,null,[]]`, server.NewTenant(t).Read("/analytics/performance").Raw("[total_operations,overall,slowest]"))
	dashboard := server.Dashboard(t)
	assert.Len(t, runsBehind(dashboard, dashboard.Read("/analytics/performance?tenant="+c.Tenant).Text("by_agent.0.href")), 2)
}

func TestPolicyBlocksAreGroupedAndForgottenWhenErased(t *testing.T) {
	t.Parallel()
	c := server.NewTenant(t)
	c.Send(
		happening("t1", "a", "policy.blocked", "", 0, object{"policy": "pii", "action_blocked": "send", "reason": "@risk,\n\"high\""}),
		happening("t2", "a", "policy.blocked", "", 1, object{"policy": "pii"}),
		happening("t3", "a", "policy.blocked", "", 86_400_000, object{}),
	)
	all := upToDate(t, c.Client, "/analytics/policy-blocked")
	assert.Equal(t, `[3,["pii","(unspecified)"],[2,1],["2026-06-05","2026-06-06"],["t3-a","t2-a","t1-a"]]`,
		all.Raw("[total,by_policy.#.key,by_policy.#.count,by_day.#.date,recent.#.id]"))
	assert.Equal(t, []string{"t3"}, runsBehind(c.Client, all.Text("by_policy.1.href")))
	assert.Equal(t, []string{"t1"}, runsBehind(c.Client, all.Text("by_action.1.href")))
	assert.Len(t, runsBehind(c.Client, all.Text("by_source.0.href")), 3)
	assert.Equal(t, []string{"t2", "t1"}, runsBehind(c.Client, all.Text("by_day.0.href")))
	assert.Equal(t, []string{"t1-a", "2026-06-05T12:00:00.000Z", "agent://a", "ses-t1", "t1", "", "pii", "'@risk,\n\"high\"", "send"},
		reportCSV(t, c.Client, "/analytics/policy-blocked?format=csv")[3])

	server.Erase(t, object{"tenantId": c.Tenant, "traceId": "t1"})
	left := upToDate(t, c.Client, "/analytics/policy-blocked")
	assert.Equal(t, 2, left.Int("total"))
	assert.NotContains(t, string(left.Body), "send")
}

func TestAnomaliesStandOutFromTheMedian(t *testing.T) {
	t.Parallel()
	c := server.NewTenant(t)
	var events []apitest.Event
	for i, ms := range []int{90, 100, 110, 120, 1000} {
		events = append(events, toolCall(fmt.Sprint("t", i), "a", 0, ms, object{}, object{})...)
	}
	c.SendBatch(events)
	found := upToDate(t, c.Client, "/analytics/anomalies")
	assert.Equal(t, `[5,1,"t4","critical",["latency_max_ms"],110,false]`, found.Raw(
		"[trace_count,anomaly_count,anomalies.0.trace_id,anomalies.0.severity,anomalies.0.flags.#.metric,baselines.latency_max_ms.median,baselines.error_rate.stable]"))
	assert.InDelta(t, 890/14.826, found.Value("anomalies.0.max_score").Float(), 1e-9)
	assert.Equal(t, `[2,["t4"]]`, c.Read("/analytics/anomalies?threshold=0.5&limit=1").Raw("[anomaly_count,anomalies.#.trace_id]"))
	assert.Equal(t, 0, c.Read("/analytics/anomalies?since=2026-06-05T12:00:01Z").Int("trace_count"))
	assert.Equal(t, []string{"critical", "latency_max_ms", "0", "0", "1000"}, reportCSV(t, c.Client, "/analytics/anomalies?format=csv")[1][2:])
}

func TestUsageIsSummedByModelAgentAndDay(t *testing.T) {
	t.Parallel()
	c := server.NewTenant(t)
	c.Send(
		happening("t1", "a", "tool.result", "", 0, object{"model": "own", "usage": object{"input_tokens": 100, "output_tokens": 5}, "cost_usd": 0.25}),
		happening("t2", "a", "tool.result", "", 86_400_000, object{"model": "unknown", "agent_name": "critic", "usage": object{"input_tokens": 7}}),
	)
	used := upToDate(t, c.Client, "/analytics/usage")
	assert.Equal(t, `[112,0.25,1,["own","unknown"],[0.25,null],["agent://a","critic"],[105,7]]`,
		used.Raw("[total.total_tokens,total.cost_usd,total.unpriced_calls,by_model.#.key,by_model.#.cost_usd,by_agent.#.key,by_day.#.total_tokens]"))
	assert.Equal(t, []string{"t1"}, runsBehind(c.Client, used.Text("by_model.0.href")))
	assert.Equal(t, []string{"t2"}, runsBehind(c.Client, used.Text("by_agent.1.href")))
	assert.Equal(t, []string{"model", "own", "1", "100", "5", "0", "0", "0", "0", "0.25"}, reportCSV(t, c.Client, "/analytics/usage?format=csv")[1])
	assert.Equal(t, `[0,[]]`, c.Read("/analytics/usage?until=2026").Raw("[total.calls,by_day]"))
}

func TestAnalyticsRefusesBadParameters(t *testing.T) {
	t.Parallel()
	c := server.NewTenant(t)
	for path, cause := range map[string]string{
		"/analytics/performance?format=xml": "format", "/analytics/policy-blocked?limit=0": "limit", "/analytics/usage?since=soon": "since",
		"/analytics/usage?since=2027&until=2026": "later", "/analytics/anomalies?threshold=NaN": "threshold", "/analytics/anomalies?threshold=0": "threshold",
		"/workflows?tool=a&tool=b": "once", "/workflows?blocked=false": "blocked",
	} {
		assert.Contains(t, c.Get(path).Expect(http.StatusBadRequest).Text("message"), cause)
	}
	server.Client(t, "wrong").Get("/analytics/usage").Expect(http.StatusUnauthorized)
}
