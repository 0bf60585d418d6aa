// Package otlp owns the events that OpenTelemetry's spans and log records become.
// What those mean in each framework is in the package dialect below it.
//
// A request is read by json.go (if it is JSON), request.go and shrink.go, which know
// nothing of its items. Spans go through otlp.go, span.go, fields.go and event.go, and
// log records through otlp.go and log.go. limits.go and shorten.go say what is kept of
// an item that is too large. docs/opentelemetry.md has the events' shapes.
package otlp

import (
	"cmp"
	"errors"
	"fmt"
	"time"

	logs "go.opentelemetry.io/proto/slim/otlp/collector/logs/v1"
	traces "go.opentelemetry.io/proto/slim/otlp/collector/trace/v1"

	"github.com/aep-pipeline/aep-pipeline/pkg/aep"
	"github.com/aep-pipeline/aep-pipeline/pkg/eventjson/redact"
	"github.com/aep-pipeline/aep-pipeline/pkg/otlp/dialect"
)

const (
	serviceName = "service.name"

	// MaxRequestBytes bounds a request, decompressed.
	MaxRequestBytes = 256 << 20
	// maxAddedBytes bounds what its events add to it. Each repeats its
	// resource, so a small request could otherwise fill the log.
	maxAddedBytes = 256 << 20
	// maxGroupBytes bounds a resource or a scope within an event.
	maxGroupBytes = 64 << 10
	// envelopeBytes is about what an event weighs before any attribute.
	envelopeBytes = 512

	sourcePrefix = "agent://"
)

// The signals that become events.
var (
	Traces = newSignal((*traces.ExportTraceServiceRequest)(nil).ProtoReflect().Descriptor())
	Logs   = newSignal((*logs.ExportLogsServiceRequest)(nil).ProtoReflect().Descriptor())
)

// Errors that refuse a whole request. They may be wrapped in one that says more.
var (
	ErrMalformed = errors.New("the body is not an OTLP export request")
	ErrTooLarge  = fmt.Errorf("repeating the resource for each span or log record adds more than %d MiB to the request; send fewer at a time", maxAddedBytes>>20)

	errBrokenProtobuf = fmt.Errorf("%w in protobuf", ErrMalformed)
)

// Event is what one span or log record becomes. It shares no memory with the request.
type Event struct {
	aep.Header
	JSON []byte
	// Truncated says that something was cut to fit.
	Truncated bool
	// Problem, if set, says why the span cannot be stored. The rest is then empty.
	Problem string
	// Aliases, on a log record, say where a span would have the same content.
	Aliases []redact.Alias

	// mayEvaluate spares all other events the search for scores.
	mayEvaluate bool
}

// Translate calls each with the event for every span of a protobuf request, and
// stops at its first error. It holds one span at a time. now stands in for the
// time of a span that has none.
func Translate(request Body, now time.Time, each func(Event) error) error {
	t := &translator{signal: Traces, request: reader{body: request}, now: now}
	return t.items(t.event, each)
}

// translator is the state of one request.
type translator struct {
	writer
	signal  *Signal
	request reader
	now     time.Time
	said    dialect.Span
	notes   notes
}

// items calls each with what translate makes of every item. cut says that raw is not all of the item.
func (t *translator) items(translate func(g *group, raw []byte, cut bool) Event, each func(Event) error) error {
	if err := t.weigh(); err != nil {
		return err
	}
	schema := t.signal.items.Message()
	for g := range t.groups {
		for at := range t.request.each(g.items, tagItems) {
			raw, cut := t.request.load(at, schema)
			event := translate(g, raw, cut)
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

func (t *translator) fault() error {
	if t.malformed {
		t.request.fail(errBrokenProtobuf)
	}
	return t.request.err
}

// group is items that share a resource and a scope, which are rendered once.
type group struct {
	items           section
	source          string
	scopeName       []byte
	resource, scope []byte
	truncated       bool
}

// weigh refuses a request before any of it is stored.
func (t *translator) weigh() error {
	added := 0
	for g := range t.groups {
		for range t.request.each(g.items, tagItems) {
			added += envelopeBytes + len(g.source) + len(g.resource) + len(g.scope)
			if added > maxAddedBytes {
				return ErrTooLarge
			}
		}
	}
	if t.fault() == nil && added == 0 && t.request.unknown != 0 {
		return t.signal.nothingKnown(fmt.Sprint("the protobuf field ", t.request.unknown))
	}
	return t.fault()
}

// groups iterates over the groups that have items. Each is valid until the next.
func (t *translator) groups(yield func(*group) bool) {
	var g group
	r := &t.request
	for scopes := range r.each(section{0, r.body.Len()}, tagResourceLists) {
		resource, resourceCut := r.load(r.last(scopes, tagResource), t.signal.resource)
		g.source = id(sourcePrefix + cmp.Or(string(t.attribute(resource, tagResourceAttributes, serviceName).data), "unknown_service"))
		t.fit(maxGroupBytes, func() { t.resource(resource) })
		g.resource = append(g.resource[:0], t.out...)
		resourceCut = resourceCut || t.truncated

		for items := range r.each(scopes, tagScopeLists) {
			if !r.hasEntry(items, tagItems) {
				continue
			}
			scope, scopeCut := r.load(r.last(items, tagScope), t.signal.scope)
			t.fit(maxGroupBytes, func() { t.scope(scope) })
			g.items, g.scopeName = items, append(g.scopeName[:0], t.field(scope, tagScopeName)...)
			g.scope, g.truncated = append(g.scope[:0], t.out...), resourceCut || scopeCut || t.truncated
			if !yield(&g) {
				return
			}
		}
	}
}

func (t *translator) resource(resource []byte) {
	t.dropped("resource_dropped_attributes_count", t.last(resource, tagResourceDropped).number)
	t.attributes("resource", resource, tagResourceAttributes, itemDepth)
}

func (t *translator) scope(scope []byte) {
	start := t.begin("scope", '{')
	t.text("name", t.field(scope, tagScopeName))
	t.text("version", t.field(scope, tagScopeVersion))
	t.dropped(droppedAttributes, t.last(scope, tagScopeDropped).number)
	t.attributes("attributes", scope, tagScopeAttributes, itemDepth+1)
	t.end(start, '}')
}
