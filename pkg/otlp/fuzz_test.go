package otlp_test

import (
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"regexp"
	"strings"
	"testing"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/stretchr/testify/require"
	collector "go.opentelemetry.io/proto/slim/otlp/collector/trace/v1"
	trace "go.opentelemetry.io/proto/slim/otlp/trace/v1"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/aep-pipeline/aep-pipeline/pkg/otlp"
)

func addRequests(f *testing.F) {
	span := child("gen_ai.operation.name", "chat", "gen_ai.usage.input_tokens", 7, "llm.cost.total", 0.5,
		"list", []any{true, []byte{1}, attributes("a", "é")})
	span.Status, span.EndTimeUnixNano = failed, 1<<63
	span.Events = []*trace.Span_Event{{Name: "exception", TimeUnixNano: noon, Attributes: attributes("exception.message", "no")}}
	span.Links = []*trace.Span_Link{{TraceId: span.TraceId, SpanId: span.ParentSpanId}}
	f.Add(encode(f, attributes("service.name", "planner"), "scope", span, child("openinference.span.kind", "TOOL")))
	f.Add(fromJSON(f, documentedSpan))
}

// Whatever the generated decoder reads must give the events that its own encoding of it gives.
func FuzzTranslate(f *testing.F) {
	addRequests(f)
	f.Fuzz(func(t *testing.T, request []byte) {
		got, err := translate(t, request)
		var decoded collector.ExportTraceServiceRequest
		if (proto.UnmarshalOptions{DiscardUnknown: true}).Unmarshal(request, &decoded) != nil || needsMerging(request, decoded.ProtoReflect().Descriptor()) {
			return
		}
		if len(got) == 0 && err != nil && strings.HasSuffix(err.Error(), "is unknown") {
			return
		}
		require.NoError(t, err)
		plain, err := proto.Marshal(&decoded)
		require.NoError(t, err)
		want, err := translate(t, plain)
		require.NoError(t, err)
		require.Len(t, got, len(want))
		for i := range want {
			require.Equal(t, want[i].Problem+string(want[i].JSON), got[i].Problem+string(got[i].JSON))
		}
	})
}

// Whatever is read gives valid events, and the same ones when it is sent again.
func FuzzTranslateLogs(f *testing.F) {
	f.Add(encodeLogs(f, "scope", traced(attributes("content", "é"), "event.name", "gen_ai.choice"), untraced("text", "list", []any{1, true})))
	f.Add(encodeLogs(f, "com.anthropic.claude_code.events", untraced("claude_code.api_request", "session.id", "s", "prompt.id", "p")))
	f.Add(encodeLogs(f, "codex", untraced("", "event.name", "codex.tool_result", "conversation.id", "c")))
	f.Fuzz(func(t *testing.T, request []byte) {
		var events []otlp.Event
		if err := otlp.TranslateLogs(&body{data: request}, arrival, "", collect(t, &events)); err != nil {
			require.ErrorIs(t, err, otlp.ErrMalformed)
			return
		}
		require.Equal(t, events, translateLogs(t, "", request))
	})
}

// needsMerging reports whether a valid message has several copies of a message where one belongs.
func needsMerging(data []byte, message protoreflect.MessageDescriptor) bool {
	seen := map[protowire.Number]bool{}
	for len(data) > 0 {
		number, kind, size := protowire.ConsumeField(data)
		if field := message.Fields().ByNumber(number); field != nil && field.Message() != nil && kind == protowire.BytesType {
			_, _, tagSize := protowire.ConsumeTag(data)
			inner, _ := protowire.ConsumeBytes(data[tagSize:])
			if seen[number] && !field.IsList() || needsMerging(inner, field.Message()) {
				return true
			}
			seen[number] = true
		}
		data = data[size:]
	}
	return false
}

var base64ID = regexp.MustCompile(`"(traceId|spanId|parentSpanId)": ?"([^"]*)"`)

func FuzzJSONRoundTrip(f *testing.F) {
	addRequests(f)
	f.Fuzz(func(t *testing.T, request []byte) {
		var want collector.ExportTraceServiceRequest
		if (proto.UnmarshalOptions{DiscardUnknown: true}).Unmarshal(request, &want) != nil {
			return
		}
		text, err := protojson.Marshal(&want)
		require.NoError(t, err)
		body := base64ID.ReplaceAllStringFunc(string(text), func(member string) string {
			part := base64ID.FindStringSubmatch(member)
			id, _ := base64.StdEncoding.DecodeString(part[2])
			return `"` + part[1] + `":"` + hex.EncodeToString(id) + `"`
		})
		requireReadAs(t, &want, []byte(body))
	})
}

func requireReadAs(t *testing.T, want proto.Message, body []byte) {
	request, err := transcode(body)
	require.NoError(t, err, "%s", body)
	var got collector.ExportTraceServiceRequest
	require.NoError(t, proto.Unmarshal(request, &got))
	require.True(t, proto.Equal(want, &got), "want %v\ngot %v", want, &got)
}

// The fuzzer writes one attribute's value, since ids are where OTLP departs from protobuf's JSON.
func FuzzJSONValue(f *testing.F) {
	for _, value := range []string{
		`{"intValue":"-9007199254740993"}`, `{"int_value":1.5e3}`, `{"doubleValue":"-Infinity"}`, `{"bytesValue":"\/wA="}`,
		`{"intValue":9007199254740993.0}`, `{"bytesValue":"_-8"}`,
		`{"arrayValue":{"values":[{"boolValue":true},{"kvlistValue":{"values":[{"key":"\u00e9","value":{"stringValue":null}}]}}]},"new":[]}`,
	} {
		f.Add(value)
	}
	f.Fuzz(func(t *testing.T, value string) {
		body := []byte(`{"resourceSpans":[{"resource":{"attributes":[{"value":` + value + `}]}}]}`)
		request, err := transcode(body)
		if err == nil {
			require.True(t, json.Valid(body))
			require.LessOrEqual(t, len(request), 2*len(body))
			_, err = translate(t, request)
			require.NoError(t, err)
		}
		var want collector.ExportTraceServiceRequest
		if json.Valid([]byte(value)) && (protojson.UnmarshalOptions{DiscardUnknown: true}).Unmarshal(body, &want) == nil {
			requireReadAs(t, &want, body)
		}
	})
}

// Every byte and every broken character is tried at every place in a word, and across the parts of a long text.
func FuzzQuoting(f *testing.F) {
	for _, piece := range []string{"é", "東京", "😀", "\u2028", "\xed\xa0\xbd", "é\xc3", `\"`, `""""""""""`, "\n\t"} {
		f.Add([]byte(strings.Repeat(piece+"a", 3000)))
	}
	var everyByte []byte
	for c := range 256 {
		for gap := range 18 {
			everyByte = append(append(everyByte, strings.Repeat("#", gap)...), byte(c))
		}
		f.Add([]byte{'a', byte(c)})
	}
	f.Add(everyByte)
	f.Fuzz(func(t *testing.T, text []byte) {
		attribute := wrap(9, wrap(1, []byte("k")), wrap(2, wrap(1, text)))
		event := only(t, wrap(1, wrap(2, wrap(2, wrap(1, child().TraceId), wrap(2, child().SpanId), attribute))))
		if want, _ := jsontext.AppendQuote(nil, text); !event.Truncated {
			require.Equal(t, string(want), at(t, event, "payload", "span", "attributes", "k"))
		}
	})
}
