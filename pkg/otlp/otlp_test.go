package otlp_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	trace "go.opentelemetry.io/proto/slim/otlp/trace/v1"

	"github.com/aep-pipeline/aep-pipeline/pkg/aep"
	"github.com/aep-pipeline/aep-pipeline/pkg/otlp"
	"github.com/aep-pipeline/aep-pipeline/pkg/run/messages"
)

func fromJSON(t testing.TB, spans string) []byte {
	request, err := transcode([]byte(`{"resourceSpans":[{
		"resource":{"attributes":[{"key":"service.name","value":{"stringValue":"planner"}}]},
		"scopeSpans":[{"scope":{"name":"planner.llm","version":"1.0"},"spans":[` + spans + `]}]}]}`))
	require.NoError(t, err)
	return request
}

const documentedSpan = `{"traceId":"5B8EFFF798038103D269B633813FC60C","spanId":"eee19b7ec3c1b174","parentSpanId":"eee19b7ec3c1b173",
	"name":"chat gpt-4o","kind":3,"startTimeUnixNano":"1780660800000000000","endTimeUnixNano":1780660801250000000,"status":{"code":1},
	"newField":{"a":[1]},"links":null,"attributes":[
	{"key":"gen_ai.operation.name","value":{"stringValue":"chat"}},
	{"key":"gen_ai.request.model","value":{"stringValue":"gpt-4o"}},
	{"key":"gen_ai.usage.input_tokens","value":{"intValue":"1000"}},
	{"key":"gen_ai.usage.output_tokens","value":{"intValue":20}},
	{"key":"gen_ai.usage.cache_read.input_tokens","value":{"intValue":9e2}}]}`

func TestTheManualShowsARealEvent(t *testing.T) {
	manual, err := os.ReadFile("../../docs/opentelemetry.md")
	require.NoError(t, err)
	_, example, _ := strings.Cut(string(manual), "```json")
	example, _, _ = strings.Cut(example, "```")
	shown, err := aep.Parse([]byte(example))
	require.NoError(t, err)
	assert.Equal(t, string(shown.JSON), string(only(t, fromJSON(t, documentedSpan)).JSON))
}

func TestValuesEventsAndLinksAreKept(t *testing.T) {
	span := child("big", 9007199254740993, "odd", []any{math.NaN(), math.Inf(1), math.Inf(-1), 0.5, nil, true, []any{}},
		"bytes", []byte{0xff, 0}, "map", attributes("a\x00", "東京 "+badBytes), "empty", "")
	span.Events = []*trace.Span_Event{{Name: "retry", TimeUnixNano: noon + 1, Attributes: attributes("n", -1)}}
	span.Links = []*trace.Span_Link{{TraceId: span.TraceId, SpanId: span.ParentSpanId}}
	event := eventOf(t, span)
	assert.Equal(t, `{"big":9007199254740993,"odd":["NaN","Infinity","-Infinity",0.5,null,true,[]],"bytes":"/wA=","map":{"a\u0000":"東京 �����"},"empty":""}`,
		at(t, event, "payload", "span", "attributes"))
	assert.Equal(t, `[{"name":"retry","time":"2026-06-05T12:00:00.000000001Z","attributes":{"n":-1}}]`, at(t, event, "payload", "span", "events"))
	assert.Equal(t, `[{"trace_id":"abababababababababababababababab","span_id":"0101010101010101"}]`, at(t, event, "payload", "span", "links"))
	assert.Equal(t, "agent://unknown_service", event.Source)
	assert.Empty(t, at(t, event, "payload", "span", "truncated"))
}

func TestBadTimesAreMarked(t *testing.T) {
	for mark, c := range map[string]struct {
		start, end uint64
		time       string
	}{
		"end_before_start": {noon + 1e9, noon, "2026-06-05T12:00:00Z"},
		"no_end":           {noon, 0, "2026-06-05T12:00:00Z"},
		"no_start":         {0, math.MaxUint64, "2554-07-21T23:34:33.709551615Z"},
		"missing":          {0, 0, "2026-06-05T13:00:00Z"},
	} {
		span := child()
		span.StartTimeUnixNano, span.EndTimeUnixNano = c.start, c.end
		event := eventOf(t, span)
		assert.Equal(t, c.time, event.TimeText)
		assert.Equal(t, "0", at(t, event, "payload", "duration_ms"))
		assert.Equal(t, `"`+mark+`"`, at(t, event, "payload", "span", "bad_time"))
	}
}

func TestABadIDCostsOnlyItsSpan(t *testing.T) {
	short, zero, parent, root := child(), child(), child(), child()
	short.TraceId, zero.SpanId, parent.ParentSpanId, root.ParentSpanId = short.TraceId[:8], make([]byte, 8), []byte{1}, make([]byte, 8)
	events, err := translate(t, encode(t, nil, "", short, zero, parent, root))
	require.NoError(t, err)
	assert.Equal(t, "the trace id has 8 bytes, and must have 16 (32 hex digits in JSON)", events[0].Problem)
	assert.Equal(t, "the span id is all zeros", events[1].Problem)
	assert.Equal(t, `"01"`, at(t, events[2], "payload", "span", "bad_parent_span_id"))
	assert.Equal(t, aep.TaskCompleted, events[3].Type)
	assert.Empty(t, at(t, events[3], "causation_id"))
}

func TestTheLargestValuesAreCut(t *testing.T) {
	medium := strings.Repeat("m", 100<<10)
	event := eventOf(t, child("huge", strings.Repeat("東", 1<<20), "medium", medium, "vector", slices.Repeat([]any{0.25}, 300_000),
		"gen_ai.usage.input_tokens", 7))
	assert.Greater(t, len(event.JSON), aep.MaxEventBytes*8/10, "no more is cut than needed")
	assert.True(t, strings.HasSuffix(at(t, event, "payload", "span", "attributes", "huge"), `東…[truncated]"`))
	assert.True(t, at(t, event, "payload", "span", "attributes", "medium") == `"`+medium+`"`)
	assert.Equal(t, "7", at(t, event, "payload", "span", "attributes", "gen_ai.usage.input_tokens"))
	assert.Equal(t, "true", at(t, event, "payload", "span", "truncated"))

	assert.Empty(t, at(t, eventOf(t, child("fits", strings.Repeat("x", 1000<<10))), "payload", "span", "truncated"))
}

func TestTheLastEntriesGoWhenCuttingIsNotEnough(t *testing.T) {
	span := child()
	for i := range 400 {
		span.Attributes = append(span.Attributes, attributes(fmt.Sprint(i, strings.Repeat("\x01", 2000)), strings.Repeat("\x02", 300))...)
	}
	span.Attributes = append(span.Attributes, attributes("gen_ai.usage.input_tokens", 7)...)
	event := only(t, encode(t, append(span.Attributes, attributes("service.name", "last")...), "", span))
	assert.Equal(t, "true", at(t, event, "payload", "span", "truncated"))
	assert.Equal(t, "7", at(t, event, "payload", "usage", "input_tokens"))
	assert.Equal(t, "agent://last", event.Source)
	assert.LessOrEqual(t, len(at(t, event, "payload", "span", "resource")), 64<<10)
}

func TestDeepValuesAreCutAtTheLimit(t *testing.T) {
	for levels, truncated := range map[int]string{aep.MaxDepth - 6: "", aep.MaxDepth - 5: "true", 2000: "true"} {
		var v any = "leaf"
		for range levels {
			v = []any{v}
		}
		span := child()
		span.Events = []*trace.Span_Event{{Attributes: attributes("deep", v)}}
		assert.Equal(t, truncated, at(t, eventOf(t, span), "payload", "span", "truncated"), levels)
	}
}

func TestARequestThatMultipliesIsRefusedWhole(t *testing.T) {
	events, err := translate(t, encode(t, attributes("big", strings.Repeat("r", 50<<10)), "", slices.Repeat([]*trace.Span{child()}, 6000)...))
	assert.ErrorIs(t, err, otlp.ErrTooLarge)
	assert.Empty(t, events)
}

func randomText(r *rand.Rand) string {
	pieces := []string{"a", "\x00", `"`, `\`, "東", "😀", badBytes, "\n", "1", "{", "chat", strings.Repeat("é", 511)}
	var text strings.Builder
	for range r.IntN(5) {
		text.WriteString(pieces[r.IntN(len(pieces))])
	}
	return text.String()
}

func randomPairs(r *rand.Rand, depth int) (pairs []any) {
	known := []string{
		"service.name", "codon.workload.run_id", "codon.graph.definition_json", "gen_ai.operation.name", "gen_ai.usage.cost",
		"gen_ai.usage.input_tokens", "gen_ai.agent.name", "session.id", "gen_ai.input.messages", "llm.output_messages.0.message", randomText(r),
	}
	for range r.IntN(6 - 2*depth) {
		values := []any{randomText(r), randomText(r), int(r.Uint64()), math.Float64frombits(r.Uint64()), true, nil, []byte(randomText(r))}
		if depth < 2 {
			values = append(values, randomPairs(r, depth+1), attributes(randomPairs(r, depth+1)...))
		}
		pairs = append(pairs, known[r.IntN(len(known))], values[r.IntN(len(values))])
	}
	return pairs
}

func TestEverySpanBecomesAValidEvent(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	malformed := 0
	for range 1500 {
		span := child(randomPairs(r, 0)...)
		span.Name, span.Kind, span.StartTimeUnixNano, span.EndTimeUnixNano = randomText(r), trace.Span_SpanKind(r.IntN(9)-1), r.Uint64(), r.Uint64()
		span.Status = &trace.Status{Code: trace.Status_StatusCode(r.IntN(4)), Message: randomText(r)}
		span.Events = []*trace.Span_Event{{Name: randomText(r), Attributes: attributes(randomPairs(r, 1)...)}}
		request := encode(t, attributes(randomPairs(r, 0)...), randomText(r), span)
		event := only(t, request)
		require.Empty(t, event.Problem)
		require.NotNil(t, messages.Of(event.JSON).Input)

		// A damaged request is refused, or still gives valid events.
		request[r.IntN(len(request))] = byte(r.Uint32())
		if _, err := translate(t, request); err != nil {
			require.ErrorIs(t, err, otlp.ErrMalformed)
			malformed++
		}
	}
	assert.Positive(t, malformed)
}

func TestJSONValues(t *testing.T) {
	event := only(t, fromJSON(t, `{"trace_id":"5b8efff798038103d269b633813fc60c","spanId":"eee19b7ec3c1b174","parentSpanId":"",
		"kind":"SPAN_KIND_SERVER","flags":256,"name":"half \ud83d","attributes":[
		{"key":"n","value":{"intValue":-9007199254740993}},{"key":"d","value":{"doubleValue":"NaN"}},
		{"key":"b","value":{"bytesValue":"\/wA="}},{"key":"f","value":{"boolValue":false}},
		{"key":"m","value":{"kvlistValue":{"values":[{"key":"a","value":{"arrayValue":{"values":[{"doubleValue":1.5},{}]}}}]}}}]}`))
	assert.Equal(t, `{"n":-9007199254740993,"d":"NaN","b":"/wA=","f":false,"m":{"a":[1.5,null]}}`, at(t, event, "payload", "span", "attributes"))
	assert.Equal(t, `"half �"`, at(t, event, "subject"))
	assert.Equal(t, `"server"`, at(t, event, "payload", "span", "kind"))
}

func TestJSONErrorsSayWhere(t *testing.T) {
	span := func(members string) string {
		return `{"resourceSpans":[{"scopeSpans":[{"spans":[{` + members + `}]}]}]}`
	}
	for body, want := range map[string]string{
		span(`"traceId":"W47/95gDgQPSabYzgT/GDA=="`): "the value at /resourceSpans/0/scopeSpans/0/spans/0/traceId must be pairs of hex digits",
		span(`"name":5`):                  "/name must be a string",
		span(`"endTimeUnixNano":-1`):      "/endTimeUnixNano must be a whole number",
		span(`"kind":{}`):                 "/kind must be an integer",
		span(`"attributes":{"a":1}`):      "/attributes must be an array",
		`[]`:                              "the value at / must be an object",
		`{} {}`:                           "is followed by more text",
		`{"resourceSpans":[{"scopeSpans"`: "invalid JSON at byte offset 31",
		span(`"attributes":[{"value":` + strings.Repeat(`{"arrayValue":{"values":[`, 5000)): "exceeded max depth",
	} {
		_, err := transcode([]byte(body))
		assert.ErrorContains(t, err, want)
	}
	for _, empty := range []string{"", " \n", "{}"} {
		request, err := transcode([]byte(empty))
		assert.NoError(t, err)
		assert.Empty(t, request)
	}
}
