package facts

import (
	"cmp"
	"strings"

	"github.com/aep-pipeline/aep-pipeline/pkg/eventjson/scan"
	"github.com/aep-pipeline/aep-pipeline/pkg/otlp/dialect"
	"github.com/aep-pipeline/aep-pipeline/pkg/run/messages"
	"github.com/aep-pipeline/aep-pipeline/pkg/run/usage"
)

const logSchema = `"aep.log/1"`

func isSpanSchema(schema scan.Value) bool {
	return schema == `"aep.span/1"` || schema == `"aep.llm.call/1"`
}

// fromSpan reads the span itself. The fields beside it are those that the release which stored it knew of.
func (r *Reader) fromSpan(e *Event) {
	s, p := &r.span, &r.payload
	e.Span = true
	e.Duration, e.HasDuration = duration(p.duration)
	e.HasDuration = e.HasDuration && (e.Duration > 0 || s.BadTime == "")
	if e.Unfinished = s.Unfinished; e.Unfinished {
		e.SpanID = strings.TrimSuffix(e.ID, "-start")
	}
	m := s.Meaning()
	r.fromMeaning(e, &m)
	e.FirstToken = s.FirstToken()
	e.Workload = r.workload(p.workload)
	e.Outermost = s.Remote || m.Outermost || e.Workload != nil && e.Workload.RunID != ""
	if s.Partial || !s.HasClass() {
		r.fillFromFields(e)
	}
	if e.speaks() && !p.outranksSpan {
		e.sources = messages.InSpan(s, m.Kind)
	}
}

// fillFromFields takes from the fields beside a span what it lost to truncation or redaction.
func (r *Reader) fillFromFields(e *Event) {
	p := &r.payload
	if kind := r.text(p.kind); !r.span.HasClass() && kind != "" && !dialect.IsWithheld(kind) {
		e.Kind = kind
		if e.Kind == KindTool {
			e.Arguments = hashArguments(dialect.Arguments(r.span.Get(dialect.Input).Stored()))
		}
	}
	e.Agent, e.Tool, e.Model = cmp.Or(e.Agent, r.text(p.agent)), cmp.Or(e.Tool, r.text(p.toolName)), cmp.Or(e.Model, r.text(p.model))
	if e.Usage == nil {
		e.Usage = p.line(e)
	}
	if e.About == nil {
		e.About = r.about(p.about.with(""))
	}
	if e.succeeded() && !r.span.StatusError && !p.err.IsEmpty() {
		r.end(e, dialect.ReadError("", p.err.Str()))
		e.Answer = false
	}
}

// fromLog reads a record that adds to its span, or that is all that its sender says of a step.
func (r *Reader) fromLog(e *Event) {
	s := &r.span
	m := s.Meaning()
	record := s.Record()
	e.Duration, e.HasDuration = record.Took, record.Timed
	switch {
	case record.AgentID == "":
	case m.Kind == KindAgent:
		e.SpanID = r.id("agent:" + record.AgentID)
	default:
		e.Cause = r.id("agent:" + record.AgentID)
	}
	if record.Step {
		e.Span, e.Logged, e.MayRetry, e.FirstToken = true, true, record.MayRetry, s.FirstToken()
		r.fromMeaning(e, &m)
		e.Agent = cmp.Or(e.Agent, record.Sender)
		return
	}
	e.Log, e.About, e.CallID = true, r.about(s.About()), own(m.CallID, MaxTextBytes)
	if m.Kind == KindTool {
		e.Arguments = hashArguments(s.Get(dialect.Input).Stored())
	} else {
		e.Asks, e.Answer = m.HasInput, m.HasOutput
	}
}

func (r *Reader) fromMeaning(e *Event, m *dialect.Meaning) {
	s := &r.span
	e.Kind, e.Waits, e.Groups, e.Node = m.Kind, m.Waits, m.Groups, m.Node
	e.Agent, e.Tool, e.ToAgent, e.Model = r.name(m.Agent), r.name(m.Tool), r.name(m.ToAgent), r.name(m.Model)
	e.CallID, e.ResponseID = own(m.CallID, MaxTextBytes), own(m.ResponseID, MaxTextBytes)
	e.Task, e.Part, e.MayWait, e.Asks = r.name(m.Chain), m.Part, m.MayWait, m.HasInput
	r.end(e, m.Ending)
	e.Usage, e.About = r.spanLine(e), r.about(s.About())

	e.WantsTools = m.WantsTools
	if m.Kind == KindModel && !m.WantsTools {
		e.WantsTools = messages.AsksForTools(cmp.Or(s.Get(dialect.OutputMessages), s.Get(dialect.Output)).Stored())
	}
	e.Answer = m.HasOutput && !e.WantsTools && m.Outcome == dialect.Done
	if m.Kind == KindTool {
		e.Arguments = hashArguments(dialect.Arguments(s.Get(dialect.Input).Stored()))
	}
}

func (r *Reader) spanLine(e *Event) *usage.Line {
	tokens, _ := r.span.Tokens()
	usd, hasCost := r.span.Cost()
	l := line(e, tokens, usd, hasCost && usd <= maxUSD)
	if l != nil && e.Span && e.Kind != KindModel {
		l.Band = 0 // a sum of calls is no long prompt
	}
	return l
}
