// Package history turns the records that other tracing tools export into OTLP, which
// the server then reads as it reads live spans. It knows Jaeger's, Langfuse's and
// Phoenix's, and tells them apart by the names of their members.
package history

import (
	"cmp"
	"errors"
	"fmt"
	"iter"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	common "go.opentelemetry.io/proto/slim/otlp/common/v1"
	resource "go.opentelemetry.io/proto/slim/otlp/resource/v1"
	trace "go.opentelemetry.io/proto/slim/otlp/trace/v1"
	"google.golang.org/protobuf/proto"

	"github.com/aep-pipeline/aep-pipeline/pkg/aep"
)

// Entry is a span or a score, or why a part of a record is neither.
type Entry struct {
	// ID is as the other tool has it.
	ID string
	// Span is an OTLP export request in protobuf, with the one span.
	Span  []byte
	Score *aep.Score
	Err   error
}

// Format converts a record, which is a JSON object.
type Format func(record []byte) iter.Seq[Entry]

// Names has the names of an object's members, as Fold spells them.
type Names map[string]bool

// Fold spells a name so that traceId, traceID and trace_id are one.
func Fold(name string) string { return strings.ToLower(strings.ReplaceAll(name, "_", "")) }

// Detect returns the format of a record, or nil.
func Detect(has Names) Format {
	switch {
	case has["traceid"] && has["spans"], has["processes"] && has["spans"]:
		return jaegerTrace
	case has["context"] && has["spankind"], has["context.spanid"]:
		return phoenixSpan
	case has["trace"] && has["observations"]:
		return langfuseDownload
	case has["starttime"] && has["traceid"] && has["id"]:
		return langfuseObservation
	case has["datatype"] && has["name"]:
		return langfuseScore
	case has["timestamp"] && has["id"] && has["tags"] && !has["type"]:
		return langfuseTrace
	}
	return nil
}

// Half an emoji, which a tool leaves where it cuts a text, counts as invalid UTF-8 and becomes U+FFFD.
var lenient = json.JoinOptions(json.MatchCaseInsensitiveNames(true), jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))

// decode words its errors for one who has the file before them.
func decode(record []byte, into any) error {
	err := json.Unmarshal(record, into, lenient)
	if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		return fmt.Errorf("invalid JSON at %s: %w", aep.Echo(cmp.Or(string(syntax.JSONPointer), "/")), syntax.Err)
	}
	wrong, ok := errors.AsType[*json.SemanticError](err)
	if !ok {
		return err
	}
	if cause, ok := errors.AsType[valueError](err); ok {
		return fmt.Errorf("the value at %s %w", aep.Echo(string(wrong.JSONPointer)), cause)
	}
	return fmt.Errorf("the value at /%s is of the wrong type", aep.Echo(strings.TrimPrefix(string(wrong.JSONPointer), "/")))
}

// valueError says what a value must be.
type valueError string

func (e valueError) Error() string { return string(e) }

func only(e Entry) iter.Seq[Entry] { return func(yield func(Entry) bool) { yield(e) } }

// export wraps a span in a request, which has the same form as TracesData.
func export(id string, service attributes, scope *common.InstrumentationScope, span *trace.Span) Entry {
	request, err := proto.Marshal(&trace.TracesData{ResourceSpans: []*trace.ResourceSpans{{
		Resource:   &resource.Resource{Attributes: service},
		ScopeSpans: []*trace.ScopeSpans{{Scope: scope, Spans: []*trace.Span{span}}},
	}}})
	return Entry{ID: id, Span: request, Err: err}
}
