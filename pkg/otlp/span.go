package otlp

import (
	"bytes"
	"fmt"
	"time"
)

const (
	traceIDBytes = 16
	spanIDBytes  = 8

	statusOK    = 1
	statusError = 2

	flagRemoteParent = 0x200
)

var spanKinds = [...]string{1: "internal", "server", "client", "producer", "consumer"}

// span is the single fields of a Span. Its lists are read from raw as they are written.
type span struct {
	raw                       []byte
	traceID, spanID, parentID []byte
	name, traceState          []byte
	kind, start, end          uint64
	statusCode                uint64
	statusMessage             []byte
	hasEvents, hasLinks       bool

	// badParentID is what was sent in place of a parent's id.
	badParentID []byte
	flags       uint64
	// pending says that Logfire sent it to announce a span. unfinished is true of that and of any other early copy.
	pending, unfinished bool

	droppedAttributes, droppedEvents, droppedLinks uint64
}

func (t *translator) read(raw []byte) (s span) {
	s.raw = raw
	for m := t.open(raw); m.next(); {
		switch m.tag {
		case tagTraceID:
			s.traceID = m.data
		case tagSpanID:
			s.spanID = m.data
		case tagParentID:
			s.parentID = m.data
		case tagTraceState:
			s.traceState = m.data
		case tagName:
			s.name = m.data
		case tagKind:
			s.kind = m.number
		case tagStart:
			s.start = m.number
		case tagEnd:
			s.end = m.number
		case tagStatus:
			s.statusCode, s.statusMessage = t.last(m.data, tagStatusCode).number, t.field(m.data, tagStatusMessage)
		case tagEvents:
			s.hasEvents = true
		case tagLinks:
			s.hasLinks = true
		case tagFlags:
			s.flags = m.number
		case tagDroppedAttributes:
			s.droppedAttributes = m.number
		case tagDroppedEvents:
			s.droppedEvents = m.number
		case tagDroppedLinks:
			s.droppedLinks = m.number
		}
	}
	t.readPending(&s)
	s.checkParent()
	return s
}

// checkParent makes a root of a span whose parent id can name no other span.
func (s *span) checkParent() {
	id := s.parentID
	switch {
	case zero(id):
		s.parentID = nil
	case bytes.Equal(id, s.traceID), bytes.Equal(id, s.spanID):
		s.parentID, s.badParentID = nil, id
	case len(id) == traceIDBytes && zero(id[:spanIDBytes]): // padded to the length of a trace id
		s.parentID = id[spanIDBytes:]
	case len(id) != spanIDBytes:
		s.parentID, s.badParentID = nil, id
	}
}

// problem is "" unless the span has nothing to be known by.
func (s *span) problem() string {
	switch {
	case !validID(s.traceID, traceIDBytes):
		return badID("trace id", s.traceID, traceIDBytes)
	case !validID(s.spanID, spanIDBytes):
		return badID("span id", s.spanID, spanIDBytes)
	}
	return ""
}

func badID(name string, id []byte, want int) string {
	if len(id) == want {
		return "the " + name + " is all zeros"
	}
	return fmt.Sprintf("the %s has %d bytes, and must have %d (%d hex digits in JSON)", name, len(id), want, 2*want)
}

func validID(id []byte, size int) bool { return len(id) == size && !zero(id) }

func zero(id []byte) bool { return len(bytes.TrimLeft(id, "\x00")) == 0 }

// timing returns when the span ended and how long it took. fault names what is
// wrong with its times, if anything.
func (s *span) timing(now time.Time) (end time.Time, nanoseconds uint64, fault string) {
	switch {
	case s.start == 0 && s.end == 0:
		return now.UTC(), 0, "missing"
	case s.end == 0:
		return instant(s.start), 0, "no_end"
	case s.start == 0:
		return instant(s.end), 0, "no_start"
	case s.end < s.start:
		return instant(s.end), 0, "end_before_start"
	}
	return instant(s.end), s.end - s.start, ""
}

func instant(unixNano uint64) time.Time {
	return time.Unix(int64(unixNano/1e9), int64(unixNano%1e9)).UTC()
}
