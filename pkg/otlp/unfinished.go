package otlp

import (
	"bytes"
	"encoding/hex"
	"slices"

	"github.com/aep-pipeline/aep-pipeline/pkg/aep"
	"github.com/aep-pipeline/aep-pipeline/pkg/otlp/dialect"
)

// Some senders export a span as it begins, and again when it has ended. The early
// copy gets an id of its own, or the store would take the finished one for a duplicate.
const unfinishedSuffix = "-start"

// Logfire announces a span with a child of no length, which names the span's parent.
const (
	logfireType   = "logfire.span_type"
	logfireParent = "logfire.pending_parent_id"
)

// readPending gives Logfire's announcement the ids of the span that it stands for.
func (t *translator) readPending(s *span) {
	if s.start != s.end || !validID(s.parentID, spanIDBytes) || string(t.attribute(s.raw, tagAttributes, logfireType).text()) != "pending_span" {
		return
	}
	parentID, _ := hex.AppendDecode(nil, t.attribute(s.raw, tagAttributes, logfireParent).text()) // checkParent judges what there is
	s.spanID, s.parentID, s.pending = s.parentID, parentID, true
}

// sentAsItBegan tells an early copy from a span that only took no time, such as a
// marker, or quick work on a coarse clock.
func (t *translator) sentAsItBegan(s *span, m *dialect.Meaning) bool {
	switch {
	case s.pending:
		return true
	case s.statusCode != 0 || s.start == 0:
		return false
	case s.end != s.start:
		return s.end == 0
	}
	_, hasUsage := t.said.Tokens()
	takesTime := slices.Contains([]string{dialect.KindAgent, dialect.KindChain, dialect.KindModel, dialect.KindTool, dialect.KindRetrieval}, m.Kind)
	return takesTime && !hasUsage && !m.HasOutput && m.Outcome == dialect.Done && !t.said.Raised() && !t.hasOutcome(s)
}

func (t *translator) hasOutcome(s *span) bool {
	for m := t.open(s.raw); m.next(); {
		if m.tag == tagAttributes {
			key, _ := t.pair(m.data)
			if slices.ContainsFunc(outcomes, func(name string) bool { return bytes.HasPrefix(key, []byte(name)) }) {
				return true
			}
		}
	}
	return false
}

// outcomes are how the names of attributes start that only a finished span has.
var outcomes = slices.Concat(replyAttributes, resultAttributes, []string{"error.type", "gen_ai.response.", "retrieval.documents", "gen_ai.retrieval.documents"})

func (s *span) typeOfStart(kind string) aep.Type {
	switch {
	case kind == dialect.KindModel || kind == dialect.KindTool:
		return aep.ToolCalled
	case kind == dialect.KindAgent || s.parentID == nil:
		return aep.TaskCreated
	}
	return aep.TaskUpdated
}
