package otlp

import (
	"bytes"
	"encoding/hex"
	"strconv"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/aep-pipeline/aep-pipeline/pkg/aep"
	"github.com/aep-pipeline/aep-pipeline/pkg/otlp/dialect"
)

const (
	// itemDepth is how deep payload.span or payload.log is: the event, its payload, and itself.
	itemDepth = 3
	// maxGraphBytes leaves most of an event to the span, which has the graph too.
	maxGraphBytes = 256 << 10
)

// event translates a span. cut says that raw is not all of it.
func (t *translator) event(g *group, raw []byte, cut bool) Event {
	s := t.read(raw)
	if problem := s.problem(); problem != "" {
		return Event{Problem: problem}
	}
	meaning := t.understand(g, &s)
	kind, eventType := meaning.Kind, meaning.Type
	if t.sentAsItBegan(&s, &meaning) {
		s.unfinished, eventType = true, s.typeOfStart(kind)
	}
	end, nanoseconds, timeFault := s.timing(t.now)

	// One allocation holds the id, the trace id and the time.
	texts := appendEventID(make([]byte, 0, 96), s.traceID, s.spanID)
	if s.unfinished {
		texts = append(texts, unfinishedSuffix...)
	}
	idBytes := len(texts)
	all := string(end.AppendFormat(texts, time.RFC3339Nano))
	h := aep.Header{ID: all[:idBytes], TraceID: all[:2*traceIDBytes], Source: g.source, Type: eventType, Time: end, TimeText: all[idBytes:]}
	if run := t.fact(dialect.RunID); len(run) > 0 {
		h.TraceID = id(string(run))
	}
	h.SessionID = h.TraceID

	graph := readGraph(t.fact(dialect.Graph))
	t.fit(aep.MaxEventBytes, func() {
		t.truncated = cut || g.truncated
		t.envelope(&h, s.traceID, s.parentID, s.name, schemaOf(kind))
		t.raw(`"payload":{`)
		t.word("kind", kind)
		t.duration(nanoseconds)
		t.fields(&s, &meaning)
		t.workload(graph)
		t.span(g, &s, timeFault)
		t.out = append(t.out[:len(t.out)-1], "}}"...)
	})
	return Event{Header: h, JSON: bytes.Clone(t.out), Truncated: t.truncated, mayEvaluate: s.mayEvaluate()}
}

func appendEventID(dst, traceID, spanID []byte) []byte {
	return hex.AppendEncode(append(hex.AppendEncode(dst, traceID), '-'), spanID)
}

func schemaOf(kind string) string {
	if kind == dialect.KindModel {
		return SchemaModelCall
	}
	return SchemaSpan
}

// envelope gives the event a cause if causeID, the id of a span in a trace, is not nil.
func (t *translator) envelope(h *aep.Header, traceID, causeID, subject []byte, schema string) {
	t.raw(`{"specversion":"` + aep.SpecVersion + `",`)
	t.word("id", h.ID)
	t.word("time", h.TimeText)
	t.text("source", []byte(h.Source))
	t.word("type", string(h.Type))
	t.text("session_id", []byte(h.SessionID))
	t.text("trace_id", []byte(h.TraceID))
	if causeID != nil {
		t.out = append(appendEventID(append(t.out, `"causation_id":"`...), traceID, causeID), '"', ',')
	}
	t.text("subject", subject)
	t.word("schema", schema)
}

// duration is to the microsecond, as stored times are.
func (t *translator) duration(nanoseconds uint64) {
	t.key("duration_ms")
	t.out = append(strconv.AppendFloat(t.out, float64(nanoseconds/1e3)/1e3, 'f', -1, 64), ',')
}

func or(choices ...[]byte) []byte {
	for _, choice := range choices {
		if len(choice) > 0 {
			return choice
		}
	}
	return nil
}

func (t *translator) workload(graph []byte) {
	if or(t.fact(dialect.RunID), t.fact(dialect.LogicID)) == nil {
		return
	}
	t.raw(`"workload":{`)
	t.text("id", t.fact(dialect.WorkloadID))
	t.text("name", t.fact(dialect.WorkloadName))
	t.text("version", t.fact(dialect.WorkloadVersion))
	t.text("logic_id", t.fact(dialect.LogicID))
	t.text("run_id", t.fact(dialect.RunID))
	t.text("deployment_id", t.fact(dialect.DeploymentID))
	node := t.begin("node", '{')
	t.text("id", t.fact(dialect.NodeID))
	t.text("name", t.fact(dialect.NodeName))
	t.text("role", t.fact(dialect.NodeRole))
	t.end(node, '}')
	if graph != nil {
		t.key("graph")
		t.out = append(append(t.out, graph...), ',')
	}
	t.close('}')
}

// readGraph returns a Codon graph's known members, or nil if it is not one.
func readGraph(definition []byte) []byte {
	if len(definition) == 0 || len(definition) > maxGraphBytes {
		return nil
	}
	var graph struct {
		Nodes []struct {
			Name string `json:"name,omitempty"`
			Role string `json:"role,omitempty"`
			ID   string `json:"nodespec_id,omitempty"`
		} `json:"nodes"`
		Edges []struct {
			Source string `json:"source,omitempty"`
			Target string `json:"target,omitempty"`
		} `json:"edges"`
	}
	if json.Unmarshal(definition, &graph, jsontext.AllowInvalidUTF8(true)) != nil {
		return nil
	}
	if known, err := json.Marshal(&graph); err == nil && len(known) <= maxGraphBytes {
		return known
	}
	return nil
}

// span writes the span itself. Its lists come last, where running out of room
// costs only their own last entries.
func (t *translator) span(g *group, s *span, timeFault string) {
	t.raw(`"span":{`)
	t.text("name", s.name)
	if s.kind < uint64(len(spanKinds)) {
		t.word("kind", spanKinds[s.kind])
	}
	t.hex("trace_id", s.traceID)
	t.hex("span_id", s.spanID)
	t.hex("parent_span_id", s.parentID)
	t.hex("bad_parent_span_id", s.badParentID)
	t.text("trace_state", s.traceState)
	if s.parentID != nil && s.flags&flagRemoteParent != 0 {
		t.count("flags", int64(s.flags))
	}
	t.time("start", s.start)
	t.mark("unfinished", s.unfinished)
	t.status(s)
	t.dropped(droppedAttributes, s.droppedAttributes)
	t.dropped("dropped_events_count", s.droppedEvents)
	t.dropped("dropped_links_count", s.droppedLinks)
	t.out = append(append(t.out, g.scope...), g.resource...)
	t.attributes("attributes", s.raw, tagAttributes, itemDepth)
	if s.hasEvents {
		t.list("events", s.raw, tagEvents, func(event []byte) {
			t.text("name", t.field(event, tagEventName))
			t.time("time", t.last(event, tagEventTime).number)
			t.dropped(droppedAttributes, t.last(event, tagEventDropped).number)
			t.attributes("attributes", event, tagEventAttributes, itemDepth+2)
		})
	}
	if s.hasLinks {
		t.list("links", s.raw, tagLinks, func(link []byte) {
			t.hex("trace_id", t.field(link, tagTraceID))
			t.hex("span_id", t.field(link, tagSpanID))
			t.dropped(droppedAttributes, t.last(link, tagLinkDropped).number)
			t.attributes("attributes", link, tagLinkAttributes, itemDepth+2)
		})
	}
	t.word("bad_time", timeFault)
	t.mark("truncated", t.truncated)
	t.close('}')
}

func (t *translator) status(s *span) {
	start := t.begin("status", '{')
	switch s.statusCode {
	case statusOK:
		t.word("code", "ok")
	case statusError:
		t.word("code", "error")
	}
	if len(s.statusMessage) > 0 {
		t.key("message")
		t.quote(s.statusMessage, t.limits.text)
		t.raw(",")
	}
	t.end(start, '}')
}

func (t *translator) list(name string, data []byte, entries tag, writeMembers func(entry []byte)) {
	start := t.begin(name, '[')
	for m := t.open(data); !t.overflow && m.next(); {
		if m.tag == entries && t.hasRoom() {
			t.raw("{")
			writeMembers(m.data)
			t.close('}')
		}
	}
	t.end(start, ']')
}
