//go:build upgrade

package upgrade

import (
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/aep-pipeline/aep-pipeline/test/apitest"
)

// These describe what sendSpans sends.
const (
	spanTrace  = "0af7651916cd43dd8448eb211c80319c"
	spanCount  = 5
	spanTokens = 100 + 20 + 300 + 40
)

// sendSpans sends, children first, the trace of an agent that calls a model and a sub-agent, which calls a model and a tool.
func sendSpans(key apitest.Key) {
	span := func(id, parent, from, to int, name string, attributes apitest.Object) apitest.Object {
		operation, _, _ := strings.Cut(name, " ")
		list := []apitest.Object{{"key": "gen_ai.operation.name", "value": apitest.Object{"stringValue": operation}}}
		for _, name := range slices.Sorted(maps.Keys(attributes)) {
			kind := "stringValue"
			if _, number := attributes[name].(int); number {
				kind = "intValue"
			}
			list = append(list, apitest.Object{"key": "gen_ai." + name, "value": apitest.Object{kind: attributes[name]}})
		}
		const noon = 1780660800 // of 5 June 2026
		span := apitest.Object{
			"traceId": spanTrace, "spanId": fmt.Sprintf("%016x", id), "name": name, "attributes": list,
			"startTimeUnixNano": fmt.Sprint(noon+from, "000000000"), "endTimeUnixNano": fmt.Sprint(noon+to, "000000000"),
		}
		if parent != 0 {
			span["parentSpanId"] = fmt.Sprintf("%016x", parent)
		}
		return span
	}
	key.Post("/v1/traces", apitest.Object{"resourceSpans": []apitest.Object{{"scopeSpans": []apitest.Object{{"spans": []apitest.Object{
		span(2, 1, 1, 2, "chat gpt-4o", apitest.Object{"request.model": "gpt-4o", "usage.input_tokens": 100, "usage.output_tokens": 20}),
		span(4, 3, 4, 5, "chat gpt-4o-mini", apitest.Object{"request.model": "gpt-4o-mini", "usage.input_tokens": 300, "usage.output_tokens": 40}),
		span(5, 3, 6, 7, "execute_tool flights", apitest.Object{"tool.name": "flights", "tool.call.arguments": `{"to":"Oslo"}`}),
		span(3, 1, 3, 8, "invoke_agent researcher", apitest.Object{"agent.name": "researcher"}),
		span(1, 0, 0, 9, "invoke_agent planner", apitest.Object{"agent.name": "planner", "conversation.id": "chat-1"}),
	}}}}}}).Expect(http.StatusOK)
}

const nativeTokens = 1000 + 80 + 500 + 7

// nativeRun is the trace "trip": an orchestrator, a sub-agent with one of its own, and a session whose parent never came.
func nativeRun() (events []string) {
	add := func(id, cause, session, parent, eventType, payload string) {
		e := apitest.NewEvent(id).In(session).Of(eventType).At(fmt.Sprintf("2026-06-05T13:%02d:00Z", 5*len(events))).
			With("trace_id", "trip").With("source", "agent://"+session).With("labels", apitest.Object{"env": "prod"}).
			With("agent_role", "orchestrator").WithRaw("payload", payload)
		if parent != "" {
			e = e.Under(parent).With("agent_role", "subagent")
		}
		if cause != "" {
			e = e.With("causation_id", cause)
		}
		events = append(events, e.JSON())
	}
	const workload = `"workload":{"logic_id":"v1","name":"Trips","deployment_id":"prod"}`
	add("plan", "", "planner", "", "task.created", `{"task":"Plan a trip","conversation_id":"chat-2",`+workload+`}`)
	add("think", "plan", "planner", "", "task.updated", `{"model":"gpt-4o","usage":{"input_tokens":1000,"output_tokens":80,"cache_read_tokens":900}}`)
	add("search", "think", "searcher", "planner", "task.created", `{"task":"Find flights"}`)
	add("call", "search", "searcher", "planner", "tool.called", `{"tool_name":"flights","arguments":{"to":"Tromsø"}}`)
	add("result", "call", "searcher", "planner", "tool.result", `{"tool_name":"flights","result":"two found"}`)
	add("block", "search", "booker", "searcher", "policy.blocked", `{"policy":"budget","action_blocked":"book"}`)
	add("found", "search", "searcher", "planner", "task.completed", `{"model":"gpt-4o-mini","usage":{"input_tokens":500,"output_tokens":7}}`)
	add("stray", "", "orphan", "absent", "memory.write", `{"key":"seat"}`)
	add("done", "plan", "planner", "", "task.completed", `{"result":"Booked",`+workload+`}`)
	return events
}

func testRuns(t *testing.T, u *upgrade) {
	key := u.release.NewTenant(t)
	send(t, key, nativeRun()...)
	sendSpans(key)
	spans := timeline(key, spanTrace)
	require.Len(t, spans, spanCount)
	const day = "since=2026-06-05&until=2026-06-06"
	before := record(t, key.Client,
		"/sessions", "/sessions?role=subagent", "/sessions?source=agent://searcher", "/sessions/planner", "/sessions/planner/tree",
		"/sessions/searcher/events?type=tool.called", "/sessions/searcher/events?q=TROMS%C3%98",
		"/workflows", "/workflows?conversation_id=chat-1", "/workflows?conversation_id=chat-2", "/workflows?tool=flights", "/workflows?logic_id=v1",
		"/workflows/trip", "/workflows/trip/graph", "/workflows/"+spanTrace, "/workflows/"+spanTrace+"/lanes",
		"/search", "/search?q=oslo", "/search?tool=flights", "/search?label=env%3Dprod&type=task.created",
		"/metrics", "/metrics?since=2026-06-05T13:00:00Z", "/activity?"+day, "/tenants",
		"/analytics/usage?"+day, "/analytics/policy-blocked?"+day, "/workloads",
	)
	require.EqualValues(t, spanTokens, before["/workflows/"+spanTrace].Get("usage.total_tokens").Int())
	require.EqualValues(t, nativeTokens, before["/workflows/trip"].Get("usage.total_tokens").Int())

	key = u.replace(t).with(t, key)
	before.assertSame(t, key.Client)
	assertTimeline(t, key, spanTrace, spans)

	// The totals of an old run move by what a new event adds.
	key.Send(apitest.NewEvent("more").In("helper").Under("planner").With("trace_id", "trip").At("2026-06-05T13:50:00Z").
		WithRaw("payload", `{"model":"gpt-4o","usage":{"input_tokens":3,"output_tokens":2}}`))
	run := key.Read("/workflows/trip")
	assert.Equal(t, nativeTokens+5, run.Int("usage.total_tokens"))
	assert.Equal(t, len(nativeRun())+1, run.Int("event_count"))
	assert.EqualValues(t, spanTokens+nativeTokens+5, settled(t, key.Client, "/analytics/usage").Get("total.total_tokens").Int())
	for _, bucket := range []any{nil, "hour"} { // from the sums of days, and from those of hours
		byModel := key.Post("/query", apitest.Object{"of": "steps", "measures": "total_tokens", "group_by": "model", "bucket": bucket}).Expect(http.StatusOK)
		var total int64
		for _, tokens := range byModel.Value("rows.#.total_tokens").Array() {
			assert.Positive(t, tokens.Int())
			total += tokens.Int()
		}
		assert.EqualValues(t, spanTokens+nativeTokens+5, total)
	}
	assert.Equal(t, []string{"searcher", "helper"}, key.Read("/sessions/planner/tree").Texts("children.#.session.session_id"))
}

// A cursor is not stored, so today's build may refuse the release's. It must never answer with the wrong page.
func testCursors(t *testing.T, u *upgrade) {
	key := u.release.NewTenant(t)
	send(t, key, numbered("ses", 0, 5)...)
	for i := range 5 {
		key.Send(event(fmt.Sprint("only", i), fmt.Sprint("short", i)))
	}
	secondPages := answers{}
	for _, list := range []string{"/sessions", "/workflows", "/sessions/ses/events", "/search"} {
		cursor := settled(t, key.Client, list+"?limit=2").Get("next_cursor").Str
		require.NotEmpty(t, cursor, list)
		path := list + "?limit=2&cursor=" + url.QueryEscape(cursor)
		secondPages[path] = settled(t, key.Client, path)
	}

	key = u.replace(t).with(t, key)
	for path := range secondPages {
		if strings.HasPrefix(path, "/search") { // as the changelog says
			reply := key.Get(path)
			assert.Equal(t, http.StatusBadRequest, reply.Status)
			assert.Contains(t, string(reply.Body), "cursor")
			delete(secondPages, path)
		}
	}
	secondPages.assertSame(t, key.Client)
}
