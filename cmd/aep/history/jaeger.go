package history

import (
	"bytes"
	"cmp"
	"encoding/base64"
	"errors"
	"iter"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	common "go.opentelemetry.io/proto/slim/otlp/common/v1"
	trace "go.opentelemetry.io/proto/slim/otlp/trace/v1"
)

// jaegerSpan is as /api/traces and the UI's download have it. Its times are microseconds.
type jaegerSpan struct {
	TraceID, SpanID, ParentSpanID string
	OperationName                 string
	References                    []jaegerReference
	StartTime, Duration           uint64
	Tags                          []jaegerTag
	Logs                          []struct {
		Timestamp uint64
		Fields    []jaegerTag
	}
	ProcessID string
	Process   *jaegerProcess
}

type jaegerReference struct{ RefType, TraceID, SpanID string }

type jaegerProcess struct {
	ServiceName string
	Tags        []jaegerTag
}

type jaegerTag struct {
	Key, Type string
	Value     jsontext.Value
}

func jaegerTrace(record []byte) iter.Seq[Entry] {
	var whole struct {
		TraceID   string
		Spans     []jsontext.Value
		Processes map[string]*jaegerProcess
	}
	if err := decode(record, &whole); err != nil {
		return only(Entry{ID: whole.TraceID, Err: err})
	}
	return func(yield func(Entry) bool) {
		for _, raw := range whole.Spans {
			var s jaegerSpan
			entry := Entry{Err: decode(raw, &s)}
			if entry.Err == nil {
				entry = s.convert(cmp.Or(s.Process, whole.Processes[s.ProcessID], &jaegerProcess{}))
			}
			entry.ID = s.SpanID
			if !yield(entry) {
				return
			}
		}
	}
}

// convert undoes what Jaeger does to an OTLP span, whose other fields it keeps as tags.
func (s *jaegerSpan) convert(process *jaegerProcess) Entry {
	traceID, traceErr := hexID("traceID", s.TraceID, traceIDBytes)
	spanID, spanErr := hexID("spanID", s.SpanID, spanIDBytes)
	if err := cmp.Or(traceErr, spanErr); err != nil {
		return Entry{Err: err}
	}
	if s.StartTime == 0 || max(s.StartTime, s.Duration) > math.MaxInt64/1000 {
		return Entry{Err: errors.New("startTime and duration must be in microseconds")}
	}
	span := &trace.Span{
		TraceId: traceID, SpanId: spanID, Name: s.OperationName, Status: &trace.Status{},
		StartTimeUnixNano: s.StartTime * 1000, EndTimeUnixNano: (s.StartTime + s.Duration) * 1000,
	}
	s.link(span)

	scope := &common.InstrumentationScope{}
	for _, tag := range s.Tags {
		text := parse(tag.Value).String()
		switch {
		case tag.Key == "otel.scope.name", tag.Key == "otel.library.name":
			scope.Name = text
		case tag.Key == "otel.scope.version", tag.Key == "otel.library.version":
			scope.Version = text
		case tag.Key == "span.kind":
			span.Kind = trace.Span_SpanKind(trace.Span_SpanKind_value["SPAN_KIND_"+strings.ToUpper(text)])
		case tag.Key == "otel.status_code" && text == "ERROR", tag.Key == "error" && text == "true":
			span.Status.Code = trace.Status_STATUS_CODE_ERROR
		case tag.Key == "otel.status_code" && text == "OK":
			span.Status.Code = max(span.Status.Code, trace.Status_STATUS_CODE_OK)
		case tag.Key == "otel.status_description":
			span.Status.Message = text
		case tag.Key == "w3c.tracestate":
			span.TraceState = text
		default:
			span.Attributes = append(span.Attributes, tag.attribute())
		}
	}
	for _, log := range s.Logs {
		event := &trace.Span_Event{TimeUnixNano: log.Timestamp * 1000}
		for _, field := range log.Fields {
			if field.Key == "event" {
				event.Name = parse(field.Value).String()
			} else {
				event.Attributes = append(event.Attributes, field.attribute())
			}
		}
		span.Events = append(span.Events, event)
	}

	var service attributes
	service.text("service.name", process.ServiceName)
	for _, tag := range process.Tags {
		service = append(service, tag.attribute())
	}
	return export(s.SpanID, service, scope, span)
}

// link takes the parent that Jaeger shows: the first span of the trace that this one is a child of, or else follows.
func (s *jaegerSpan) link(span *trace.Span) {
	references := append(slices.Clip(s.References), jaegerReference{"CHILD_OF", s.TraceID, s.ParentSpanID})
	slices.SortStableFunc(references, func(a, b jaegerReference) int { return strings.Compare(a.RefType, b.RefType) })
	for _, r := range references {
		traceID, traceErr := hexID("", r.TraceID, traceIDBytes)
		spanID, spanErr := hexID("", r.SpanID, spanIDBytes)
		switch {
		case traceErr != nil, spanErr != nil, bytes.Equal(spanID, span.ParentSpanId):
		case span.ParentSpanId == nil && bytes.Equal(traceID, span.TraceId):
			span.ParentSpanId = spanID
		default:
			span.Links = append(span.Links, &trace.Span_Link{TraceId: traceID, SpanId: spanID})
		}
	}
}

func (t jaegerTag) attribute() *common.KeyValue {
	v := parse(t.Value)
	value := anyValue(v)
	switch t.Type {
	case "int64": // which is in a string where JavaScript would round it
		if whole, err := strconv.ParseInt(v.Str, 10, 64); err == nil {
			value.Value = &common.AnyValue_IntValue{IntValue: whole}
		}
	case "binary":
		if data, err := base64.StdEncoding.DecodeString(v.Str); err == nil {
			value.Value = &common.AnyValue_BytesValue{BytesValue: data}
		}
	}
	return &common.KeyValue{Key: t.Key, Value: value}
}
