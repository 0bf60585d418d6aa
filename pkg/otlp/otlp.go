// Package otlp owns the meaning of an OpenTelemetry span: the event that it
// becomes, and the conventions by which agents, tools and model calls are recognised.
//
// A request is read by json.go (if it is JSON), request.go and shrink.go, which know
// nothing of spans. Its spans go through otlp.go, span.go, facts.go and event.go. Every
// attribute name is in dialects.go. docs/opentelemetry.md has the event's shape.
package otlp

import (
	"cmp"
	"errors"
	"fmt"
	"time"

	collector "go.opentelemetry.io/proto/slim/otlp/collector/trace/v1"

	"github.com/aep-pipeline/aep-pipeline/pkg/aep"
)

const (
	// MaxRequestBytes bounds a request, decompressed.
	MaxRequestBytes = 256 << 20
	// maxAddedBytes bounds what its events add to it. Each repeats its
	// resource, so a small request could otherwise fill the log.
	maxAddedBytes = 256 << 20
	// maxGroupBytes bounds a resource or a scope within an event.
	maxGroupBytes = 64 << 10
	// envelopeBytes is about what an event weighs before any attribute.
	envelopeBytes = 512
)

// Traces is the signal of spans.
var Traces = newSignal((*collector.ExportTraceServiceRequest)(nil).ProtoReflect().Descriptor())

// Errors that refuse a whole request. They may be wrapped in one that says more.
var (
	ErrMalformed = errors.New("the body is not an OTLP export request")
	ErrTooLarge  = fmt.Errorf("repeating the resource for each span adds more than %d MiB to the request; send fewer spans at a time", maxAddedBytes>>20)

	errBrokenProtobuf = fmt.Errorf("%w in protobuf", ErrMalformed)
)

// Event is what one span becomes. It shares no memory with the request.
type Event struct {
	aep.Header
	JSON []byte
	// Truncated says that something was cut to fit.
	Truncated bool
	// Problem, if set, says why the span cannot be stored. The rest is then empty.
	Problem string
}

// Translate calls each with the event for every span of a protobuf request, and
// stops at its first error. It holds one span at a time. now stands in for the
// time of a span that has none.
func Translate(request Body, now time.Time, each func(Event) error) error {
	t := &translator{request: reader{body: request}, now: now}
	if err := t.weigh(); err != nil {
		return err
	}
	for g := range t.groups {
		for at := range t.request.each(g.spans, tagItems) {
			span, cut := t.request.load(at, Traces.items.Message())
			event := t.event(g, span, cut)
			if err := t.fault(); err != nil {
				return err
			}
			if err := each(event); err != nil {
				return err
			}
		}
	}
	return t.fault()
}

// translator is the state of one request.
type translator struct {
	writer
	request reader
	now     time.Time
	facts   facts
}

func (t *translator) fault() error {
	if t.malformed {
		t.request.fail(errBrokenProtobuf)
	}
	return t.request.err
}

// group is spans that share a resource and a scope, which are rendered once.
type group struct {
	spans           section
	source          string
	scopeName       []byte
	resource, scope []byte
	truncated       bool
}

// weigh refuses a request before any of it is stored.
func (t *translator) weigh() error {
	added := 0
	for g := range t.groups {
		for range t.request.each(g.spans, tagItems) {
			added += envelopeBytes + len(g.source) + len(g.resource) + len(g.scope)
			if added > maxAddedBytes {
				return ErrTooLarge
			}
		}
	}
	if t.fault() == nil && added == 0 && t.request.unknown != 0 {
		return Traces.nothingKnown(fmt.Sprint("the protobuf field ", t.request.unknown))
	}
	return t.fault()
}

// groups iterates over the groups that have spans. Each is valid until the next.
func (t *translator) groups(yield func(*group) bool) {
	var g group
	r := &t.request
	for scopes := range r.each(section{0, r.body.Len()}, tagResourceLists) {
		resource, resourceCut := r.load(r.last(scopes, tagResource), Traces.resource)
		g.source = id("agent://" + cmp.Or(string(t.attribute(resource, tagResourceAttributes, serviceName).data), "unknown_service"))
		t.fit(maxGroupBytes, func() { t.attributes("resource", resource, tagResourceAttributes, spanDepth) })
		g.resource = append(g.resource[:0], t.out...)
		resourceCut = resourceCut || t.truncated

		for spans := range r.each(scopes, tagScopeLists) {
			if !r.hasEntry(spans, tagItems) {
				continue
			}
			scope, scopeCut := r.load(r.last(spans, tagScope), Traces.scope)
			t.fit(maxGroupBytes, func() { t.scope(scope) })
			g.spans, g.scopeName = spans, append(g.scopeName[:0], t.field(scope, tagScopeName)...)
			g.scope, g.truncated = append(g.scope[:0], t.out...), resourceCut || scopeCut || t.truncated
			if !yield(&g) {
				return
			}
		}
	}
}
