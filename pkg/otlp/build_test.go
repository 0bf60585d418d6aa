package otlp_test

import (
	"bytes"
	"io"
	"testing"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/stretchr/testify/require"
	collector "go.opentelemetry.io/proto/slim/otlp/collector/trace/v1"
	common "go.opentelemetry.io/proto/slim/otlp/common/v1"
	resource "go.opentelemetry.io/proto/slim/otlp/resource/v1"
	trace "go.opentelemetry.io/proto/slim/otlp/trace/v1"
	"google.golang.org/protobuf/proto"

	"github.com/aep-pipeline/aep-pipeline/pkg/aep"
	"github.com/aep-pipeline/aep-pipeline/pkg/otlp"
)

var (
	arrival = time.Date(2026, 6, 5, 13, 0, 0, 0, time.UTC)
	noon    = uint64(time.Date(2026, 6, 5, 12, 0, 0, 0, time.UTC).UnixNano())
	failed  = &trace.Status{Code: trace.Status_STATUS_CODE_ERROR}
)

// badBytes stands for invalid UTF-8, which the protobuf library will not write.
const badBytes = "<BAD>"

func anyValue(v any) *common.AnyValue {
	out := &common.AnyValue{}
	switch v := v.(type) {
	case string:
		out.Value = &common.AnyValue_StringValue{StringValue: v}
	case int:
		out.Value = &common.AnyValue_IntValue{IntValue: int64(v)}
	case float64:
		out.Value = &common.AnyValue_DoubleValue{DoubleValue: v}
	case bool:
		out.Value = &common.AnyValue_BoolValue{BoolValue: v}
	case []byte:
		out.Value = &common.AnyValue_BytesValue{BytesValue: v}
	case []*common.KeyValue:
		out.Value = &common.AnyValue_KvlistValue{KvlistValue: &common.KeyValueList{Values: v}}
	case []any:
		array := &common.ArrayValue{}
		for _, entry := range v {
			array.Values = append(array.Values, anyValue(entry))
		}
		out.Value = &common.AnyValue_ArrayValue{ArrayValue: array}
	}
	return out
}

func attributes(pairs ...any) (all []*common.KeyValue) {
	for i := 0; i < len(pairs); i += 2 {
		all = append(all, &common.KeyValue{Key: pairs[i].(string), Value: anyValue(pairs[i+1])})
	}
	return all
}

// child returns a span that has a parent and lasts a second.
func child(pairs ...any) *trace.Span {
	return &trace.Span{
		TraceId: bytes.Repeat([]byte{0xab}, 16), SpanId: bytes.Repeat([]byte{2}, 8), ParentSpanId: bytes.Repeat([]byte{1}, 8),
		Name: "step", StartTimeUnixNano: noon, EndTimeUnixNano: noon + 1e9, Attributes: attributes(pairs...),
	}
}

func encode(t testing.TB, resourceAttributes []*common.KeyValue, scope string, spans ...*trace.Span) []byte {
	request, err := proto.Marshal(&collector.ExportTraceServiceRequest{ResourceSpans: []*trace.ResourceSpans{{
		Resource:   &resource.Resource{Attributes: resourceAttributes},
		ScopeSpans: []*trace.ScopeSpans{{Scope: &common.InstrumentationScope{Name: scope}, Spans: spans}},
	}}})
	require.NoError(t, err)
	return bytes.ReplaceAll(request, []byte(badBytes), []byte("\xff\xed\xa0\xbd\xc3"))
}

// body is as strict as a file: a view spoils the one before it, and none may be large.
type body struct{ data, view []byte }

func (b *body) Len() int { return len(b.data) }

func (b *body) View(offset, length int) ([]byte, error) {
	if length > 4<<20 {
		return nil, io.ErrShortBuffer
	}
	clear(b.view)
	b.view = append(b.view[:0], b.data[offset:offset+length]...)
	return b.view, nil
}

func (b *body) WriteAt(data []byte, offset int64) (int, error) {
	b.data = append(b.data, data[copy(b.data[offset:], data):]...)
	return len(data), nil
}

func transcode(text []byte) ([]byte, error) {
	var request body
	err := otlp.Traces.FromJSON(&request, &body{data: text})
	return request.data, err
}

func translate(t testing.TB, request []byte) (events []otlp.Event, err error) {
	err = otlp.Translate(&body{data: request}, arrival, collect(t, &events))
	return events, err
}

// collect also holds each event to the protocol, and its header to its JSON.
func collect(t testing.TB, events *[]otlp.Event) func(otlp.Event) error {
	return func(event otlp.Event) error {
		if event.Problem == "" {
			parsed, err := aep.Parse(event.JSON)
			require.NoError(t, err)
			require.Equal(t, parsed.Header, event.Header)
			require.True(t, bytes.Equal(parsed.JSON, event.JSON), "an event is compact")
		}
		*events = append(*events, event)
		return nil
	}
}

func only(t testing.TB, request []byte) otlp.Event {
	events, err := translate(t, request)
	require.NoError(t, err)
	require.Len(t, events, 1)
	return events[0]
}

func eventOf(t testing.TB, span *trace.Span) otlp.Event { return only(t, encode(t, nil, "", span)) }

// at returns the JSON at a path in an event, or "".
func at(t testing.TB, event otlp.Event, path ...string) string {
	v := jsontext.Value(event.JSON)
	for _, name := range path {
		var members map[string]jsontext.Value
		require.NoError(t, json.Unmarshal(v, &members))
		if v = members[name]; v == nil {
			break
		}
	}
	return string(v)
}
