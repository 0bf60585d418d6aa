package otlp_test

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	collector "go.opentelemetry.io/proto/slim/otlp/collector/logs/v1"
	common "go.opentelemetry.io/proto/slim/otlp/common/v1"
	logs "go.opentelemetry.io/proto/slim/otlp/logs/v1"
	resource "go.opentelemetry.io/proto/slim/otlp/resource/v1"
	"google.golang.org/protobuf/proto"

	"github.com/aep-pipeline/aep-pipeline/pkg/aep"
	"github.com/aep-pipeline/aep-pipeline/pkg/otlp"
)

func untraced(body any, pairs ...any) *logs.LogRecord {
	return &logs.LogRecord{ObservedTimeUnixNano: noon, Body: anyValue(body), Attributes: attributes(pairs...)}
}

// traced returns a record of the span that child returns.
func traced(body any, pairs ...any) *logs.LogRecord {
	record := untraced(body, pairs...)
	record.TraceId, record.SpanId = child().TraceId, child().SpanId
	return record
}

func encodeLogs(t testing.TB, scope string, records ...*logs.LogRecord) []byte {
	request, err := proto.Marshal(&collector.ExportLogsServiceRequest{ResourceLogs: []*logs.ResourceLogs{{
		Resource:  &resource.Resource{Attributes: attributes("service.name", "planner")},
		ScopeLogs: []*logs.ScopeLogs{{Scope: &common.InstrumentationScope{Name: scope}, LogRecords: records}},
	}}})
	require.NoError(t, err)
	return bytes.ReplaceAll(request, []byte(badBytes), []byte("\xff\xed\xa0\xbd\xc3"))
}

func translateLogs(t testing.TB, salt string, request []byte) (events []otlp.Event) {
	require.NoError(t, otlp.TranslateLogs(&body{data: request}, arrival, salt, collect(t, &events)))
	return events
}

func eventOfLog(t testing.TB, record *logs.LogRecord) otlp.Event {
	events := translateLogs(t, "", encodeLogs(t, "", record))
	require.Len(t, events, 1)
	return events[0]
}

func TestARecordIsTheSameEventInEitherEncoding(t *testing.T) {
	var request body
	require.NoError(t, otlp.Logs.FromJSON(&request, &body{data: []byte(`{"resourceLogs":[{
		"resource":{"attributes":[{"key":"service.name","value":{"stringValue":"planner"}}]},"scopeLogs":[{"logRecords":[{
		"eventName":"gen_ai.choice","traceId":"` + traceID + `","spanId":"0202020202020202","flags":1,"droppedAttributesCount":2,
		"timeUnixNano":"1780660801000000000","observedTimeUnixNano":"1780660800000000000","severityNumber":17,"severityText":"ERROR",
		"body":{"kvlistValue":{"values":[{"key":"index","value":{"intValue":"0"}}]}},"attributes":[{"key":"a","value":{"boolValue":true}}]}]}]}]}`)}))
	record := traced(attributes("index", 0), "a", true)
	record.EventName, record.TimeUnixNano, record.SeverityNumber, record.SeverityText, record.DroppedAttributesCount = "gen_ai.choice", noon+1e9, 17, "ERROR", 2

	event := eventOfLog(t, record)
	assert.Equal(t, string(event.JSON), string(translateLogs(t, "", request.data)[0].JSON))
	assert.Regexp(t, `^log-[0-9a-f]{32}$`, event.ID)
	assert.JSONEq(t, `{"specversion":"0.2.0","id":"`+event.ID+`","time":"2026-06-05T12:00:01Z","source":"agent://planner","type":"task.updated",
		"session_id":"`+traceID+`","trace_id":"`+traceID+`","causation_id":"`+eventOf(t, child()).ID+`","subject":"gen_ai.choice","schema":"aep.log/1",
		"payload":{"log":{"name":"gen_ai.choice","trace_id":"`+traceID+`","span_id":"0202020202020202",
		"time":"2026-06-05T12:00:01Z","observed_time":"2026-06-05T12:00:00Z","severity_number":17,"severity_text":"ERROR","dropped_attributes_count":2,
		"resource":{"service.name":"planner"},"attributes":{"a":true},"body":{"index":0}}}}`, string(event.JSON))
}

func TestAResendHasTheSameIDsAndLikeRecordsDoNot(t *testing.T) {
	ids := func(salt string, records ...*logs.LogRecord) (all []string) {
		for _, event := range translateLogs(t, salt, encodeLogs(t, "", records...)) {
			all = append(all, event.ID)
		}
		return all
	}
	yes, no, later := traced("yes"), traced("no"), traced("yes")
	later.ObservedTimeUnixNano++
	sent := ids("", yes, no, yes, later, yes)
	for i, id := range sent {
		assert.NotContains(t, sent[:i], id)
	}
	assert.Equal(t, sent, ids("", yes, no, yes, later, yes))
	assert.Equal(t, []string{sent[3], sent[1]}, ids("", later, no), "a collector may batch them anew")
	assert.NotEqual(t, sent[0], ids("secret", yes)[0])
}

func TestWhereARecordGoes(t *testing.T) {
	const day, claudeCode = "logs:planner:2026-06-05", "com.anthropic.claude_code.events"
	noSpan, shortTrace := traced("x"), traced("x")
	noSpan.SpanId, shortTrace.TraceId = make([]byte, 8), []byte{1}
	codex := untraced(nil, "event.name", "codex.user_prompt", "conversation.id", "thread")
	codex.EventName = "event otel/src/events.rs:12"
	for name, c := range map[string]struct {
		scope                   string
		record                  *logs.LogRecord
		session, cause, subject string
	}{
		"in a span":                {"", traced("x"), traceID, `"` + childID + `"`, "log"},
		"in a trace, with no span": {"", noSpan, traceID, "", "log"},
		"an invalid trace id":      {"", shortTrace, day, "", "log"},
		"an application's":         {"", untraced("started", "prompt.id", "greeting", "conversation.id", "c"), day, "", "log"},
		"with no time":             {"", &logs.LogRecord{}, day, "", "log"},
		"Claude Code's":            {claudeCode, untraced(nil, "event.name", "api_request", "prompt.id", "p1"), "p1", "", "api_request"},
		"Claude Code's, by body":   {"", untraced("claude_code.api_request", "prompt.id", "p1"), "p1", "", "log"},
		"Claude Code's start":      {claudeCode, untraced("claude_code.plugin_loaded", "session.id", "s"), day, "", "log"},
		"Claude Code's, traced":    {claudeCode, traced("claude_code.api_request", "prompt.id", "p1"), traceID, `"` + childID + `"`, "log"},
		"Codex's, of a thread":     {"", untraced(nil, "event.name", "codex.agent_communication", "sender_thread_id", "thread"), "thread", "", "codex.agent_communication"},
		"Codex's":                  {"", codex, "thread", "", "codex.user_prompt"},
	} {
		event := translateLogs(t, "", encodeLogs(t, c.scope, c.record))[0]
		assert.Equal(t, []string{c.session, c.session, c.cause, `"` + c.subject + `"`},
			[]string{event.SessionID, event.TraceID, at(t, event, "causation_id"), at(t, event, "subject")}, name)
	}
}

func TestAHugeRecordStaysInItsRun(t *testing.T) {
	var pairs []any
	for i := range 8000 {
		pairs = append(pairs, fmt.Sprint("k", i), strings.Repeat("m", 1000))
	}
	event := eventOfLog(t, untraced("x", append(pairs, "event.name", "codex.tool_result", "conversation.id", "thread")...))
	assert.True(t, event.Truncated)
	assert.Equal(t, "thread", event.SessionID)
}

func TestEveryRecordBecomesAValidEvent(t *testing.T) {
	r := rand.New(rand.NewPCG(3, 4))
	for range 1000 {
		record := untraced(randomPairs(r, 0), append(randomPairs(r, 0), "conversation.id", randomText(r))...)
		record.EventName, record.SeverityText, record.TimeUnixNano = "codex."+randomText(r), randomText(r), r.Uint64()
		record.SeverityNumber, record.TraceId = logs.SeverityNumber(r.Uint32()), bytes.Repeat([]byte{1}, 15+r.IntN(3))
		request := encodeLogs(t, randomText(r), record)
		require.Equal(t, aep.TaskUpdated, translateLogs(t, "", request)[0].Type)

		request[r.IntN(len(request))] = byte(r.Uint32())
		if err := otlp.TranslateLogs(&body{data: request}, arrival, "", collect(t, new([]otlp.Event))); err != nil {
			require.ErrorIs(t, err, otlp.ErrMalformed)
		}
	}
}
