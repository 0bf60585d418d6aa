package otlp_test

import (
	"bytes"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	trace "go.opentelemetry.io/proto/slim/otlp/trace/v1"

	"github.com/aep-pipeline/aep-pipeline/pkg/aep"
)

const (
	traceID  = "abababababababababababababababab"
	childID  = traceID + "-0202020202020202"
	parentID = traceID + "-0101010101010101"
)

func ending(end uint64, span *trace.Span) *trace.Span {
	span.EndTimeUnixNano = end
	return span
}

func asRoot(span *trace.Span) *trace.Span {
	span.ParentSpanId = nil
	return span
}

func TestASpanSentAsItBeganHasAnIDOfItsOwn(t *testing.T) {
	const operation = "gen_ai.operation.name"
	for name, c := range map[string]struct {
		span *trace.Span
		want aep.Type
	}{
		"a model call of no length": {ending(noon, child(operation, "chat", "gen_ai.input.messages", "[]")), aep.ToolCalled},
		"a tool of no length":       {ending(noon, child(operation, "execute_tool")), aep.ToolCalled},
		"an agent of no length":     {ending(noon, child(operation, "invoke_agent")), aep.TaskCreated},
		"any span with no end":      {ending(0, child()), aep.TaskUpdated},
		"a root with no end":        {ending(0, asRoot(child())), aep.TaskCreated},
	} {
		early := eventOf(t, c.span)
		assert.Equal(t, childID+"-start", early.ID, name)
		assert.Equal(t, c.want, early.Type, name)
		assert.Equal(t, "true", at(t, early, "payload", "span", "unfinished"), name)

		finished := eventOf(t, ending(noon+5e9, c.span))
		assert.Equal(t, childID, finished.ID, name)
		assert.Empty(t, at(t, finished, "payload", "span", "unfinished"), name)
	}
}

func TestASpanThatTookNoTimeKeepsItsID(t *testing.T) {
	const operation = "gen_ai.operation.name"
	refused, noEnd := child(operation, "chat"), child()
	refused.Status, noEnd.Status = failed, failed
	for name, span := range map[string]*trace.Span{
		"a marker":           ending(noon, child()),
		"a Logfire log":      ending(noon, asRoot(child("logfire.span_type", "log"))),
		"a status":           ending(noon, refused),
		"a status, no end":   ending(0, noEnd),
		"usage":              ending(noon, child(operation, "chat", "gen_ai.usage.input_tokens", 7)),
		"a result":           ending(noon, child(operation, "execute_tool", "gen_ai.tool.call.result", "4")),
		"a numbered message": ending(noon, child("openinference.span.kind", "LLM", "llm.output_messages.0.message.content", "Hello")),
	} {
		event := eventOf(t, span)
		assert.Equal(t, childID, event.ID, name)
		assert.Empty(t, at(t, event, "payload", "span", "unfinished"), name)
	}
}

func TestLogfiresPendingSpanStandsForItsParent(t *testing.T) {
	for realParent, cause := range map[string]string{"0303030303030303": `"` + traceID + `-0303030303030303"`, "0000000000000000": ""} {
		event := eventOf(t, ending(noon, child("logfire.span_type", "pending_span", "logfire.pending_parent_id", realParent)))
		assert.Equal(t, parentID+"-start", event.ID)
		assert.Equal(t, cause, at(t, event, "causation_id"))
		assert.Equal(t, `"0101010101010101"`, at(t, event, "payload", "span", "span_id"))
		assert.Equal(t, "true", at(t, event, "payload", "span", "unfinished"))
	}
}

func TestASpanWithAnUnusableParentIsAMarkedRoot(t *testing.T) {
	for mark, parent := range map[string][]byte{
		traceID: child().TraceId, "0202020202020202": child().SpanId, "07070707": {7, 7, 7, 7}, strings.Repeat("07", 16): bytes.Repeat([]byte{7}, 16),
	} {
		span := child()
		span.ParentSpanId = parent
		event := eventOf(t, span)
		assert.Equal(t, aep.TaskCompleted, event.Type)
		assert.Empty(t, at(t, event, "causation_id")+at(t, event, "payload", "span", "parent_span_id"))
		assert.Equal(t, `"`+mark+`"`, at(t, event, "payload", "span", "bad_parent_span_id"))
	}

	padded := child()
	padded.ParentSpanId = slices.Concat(make([]byte, 8), padded.ParentSpanId)
	assert.Equal(t, `"`+parentID+`"`, at(t, eventOf(t, padded), "causation_id"))
	padded.TraceId = padded.ParentSpanId
	assert.Empty(t, at(t, eventOf(t, padded), "causation_id"), "a trace id that starts with zeros is no padded id")
}

func TestIDsAsHandWrittenSendersSpellThem(t *testing.T) {
	event := only(t, fromJSON(t, `{"traceId":"5b8efff7-9803-8103-d269-b633813fc60c","spanId":"0xeee19b7ec3c1b174","parentSpanId":"ee19b7ec3c1b173"}`))
	assert.Equal(t, "5b8efff798038103d269b633813fc60c-eee19b7ec3c1b174", event.ID)
	assert.Equal(t, `"5b8efff798038103d269b633813fc60c-0ee19b7ec3c1b173"`, at(t, event, "causation_id"))

	for _, word := range []string{"None", "undefined", "no-value"} {
		event := only(t, fromJSON(t, `{"traceId":"`+traceID+`","spanId":"0202020202020202","parentSpanId":"`+word+`"}`))
		assert.Empty(t, at(t, event, "causation_id"))
		assert.NotEmpty(t, at(t, event, "payload", "span", "bad_parent_span_id"))
	}
}

func TestFlagsAreKeptWhereTheParentIsRemote(t *testing.T) {
	for members, want := range map[string]string{
		`"parentSpanId":"0101010101010101","flags":769`: "769", `"parentSpanId":"0101010101010101","flags":257`: "", `"flags":769`: "",
	} {
		event := only(t, fromJSON(t, `{"traceId":"`+traceID+`","spanId":"0202020202020202",`+members+`}`))
		assert.Equal(t, want, at(t, event, "payload", "span", "flags"), members)
	}
	span := child()
	span.Flags = 0x300
	assert.Equal(t, "768", at(t, eventOf(t, span), "payload", "span", "flags"))
}

func TestTheSendersCountsOfWhatItDroppedAreKept(t *testing.T) {
	request, err := transcode([]byte(`{"resourceSpans":[{"resource":{"droppedAttributesCount":1},"scopeSpans":[{"scope":{"droppedAttributesCount":2},
		"spans":[{"traceId":"` + traceID + `","spanId":"0202020202020202","droppedAttributesCount":3,"droppedEventsCount":4,"droppedLinksCount":5,
		"events":[{"droppedAttributesCount":6}],"links":[{"droppedAttributesCount":7}]}]}]}]}`))
	require.NoError(t, err)
	event := only(t, request)
	assert.JSONEq(t, `{"trace_id":"`+traceID+`","span_id":"0202020202020202","bad_time":"missing",
		"resource_dropped_attributes_count":1,"scope":{"dropped_attributes_count":2},
		"dropped_attributes_count":3,"dropped_events_count":4,"dropped_links_count":5,
		"events":[{"dropped_attributes_count":6}],"links":[{"dropped_attributes_count":7}]}`, at(t, event, "payload", "span"))
	assert.False(t, event.Truncated, "the server cut nothing")
}
