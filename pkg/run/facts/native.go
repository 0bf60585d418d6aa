package facts

import (
	"cmp"

	"github.com/tidwall/gjson"

	"github.com/aep-pipeline/aep-pipeline/pkg/aep"
	"github.com/aep-pipeline/aep-pipeline/pkg/eventjson/scan"
	"github.com/aep-pipeline/aep-pipeline/pkg/otlp/dialect"
	"github.com/aep-pipeline/aep-pipeline/pkg/run/messages"
	"github.com/aep-pipeline/aep-pipeline/pkg/run/usage"
)

// payload has the members of a payload that mean something.
type payload struct {
	// holds is "span" or "log" if Reader.span has one.
	holds string
	// asks and answers say that it has a member that may hold a question, or an answer.
	asks, answers bool
	// outranksSpan says that it has a member which may hold messages in place of its span.
	outranksSpan bool

	kind, duration, agent, toolName, tool, task, node, toAgent, callID scan.Value
	err, errorType, message, status                                    scan.Value
	policy, action, reason                                             scan.Value
	arguments, result, outputMessages                                  scan.Value
	model, usage, cost, firstToken, responseID                         scan.Value
	framework, fromAgent, workload                                     scan.Value
	about                                                              aboutMembers
	// exported are the attributes of a span that the AEP SDK's exporter made into an event.
	exported [2]scan.Value
}

type aboutMembers struct{ conversation, user, environment, release, tags scan.Value }

func (a *aboutMembers) place(name string) *scan.Value {
	switch name {
	case "conversation_id":
		return &a.conversation
	case "user_id":
		return &a.user
	case "environment":
		return &a.environment
	case "release":
		return &a.release
	case "tags":
		return &a.tags
	}
	return nil
}

func (p *payload) place(name string) *scan.Value {
	switch name {
	case "kind":
		return &p.kind
	case "duration_ms":
		return &p.duration
	case "agent_name":
		return &p.agent
	case "tool_name":
		return &p.toolName
	case "tool":
		return &p.tool
	case "task":
		return &p.task
	case "framework":
		return &p.framework
	case "from_agent":
		return &p.fromAgent
	case "node":
		return &p.node
	case "to_agent":
		return &p.toAgent
	case "call_id", "tool_call_id":
		return &p.callID
	case "error", "error_description":
		return &p.err
	case "error_type":
		return &p.errorType
	case "message":
		return &p.message
	case "status":
		return &p.status
	case "policy":
		return &p.policy
	case "action_blocked":
		return &p.action
	case "reason":
		return &p.reason
	case "arguments", "args":
		return &p.arguments
	case "result", "output", "answer":
		return &p.result
	case "output_messages":
		return &p.outputMessages
	case "model":
		return &p.model
	case "usage":
		return &p.usage
	case "cost_usd":
		return &p.cost
	case "first_token_ms":
		return &p.firstToken
	case "response_id":
		return &p.responseID
	case "workload":
		return &p.workload
	case "gen_ai":
		return &p.exported[0]
	case "attributes":
		return &p.exported[1]
	}
	return p.about.place(name)
}

func (r *Reader) readPayload(json *scan.Scanner) {
	p := &r.payload
	*p = payload{}
	for name := range json.Members {
		switch {
		case name == "span" && json.Peek() == '{':
			p.holds = "span"
			r.span.ReadSpan(json)
		case name == "log" && json.Peek() == '{':
			p.holds = "log"
			r.span.ReadLog(json)
		default:
			p.note(name, json.Value())
		}
	}
}

func (p *payload) note(name string, v scan.Value) {
	if place := p.place(name); place != nil {
		*place = v
	}
	p.outranksSpan = p.outranksSpan || messages.OutranksSpan(name)
	if !v.IsEmpty() {
		p.asks, p.answers = p.asks || messages.HoldsQuestion(name), p.answers || messages.HoldsAnswer(name)
	}
}

func (r *Reader) fromNative(e *Event, labels scan.Value) {
	p := &r.payload
	e.Kind, e.Agent, e.ToAgent, e.Model = r.text(p.kind), r.text(p.agent), r.text(p.toAgent), r.text(p.model)
	e.Tool, e.Task = cmp.Or(r.text(p.toolName), r.text(p.tool)), cmp.Or(r.text(p.task), r.text(p.node))
	e.Policy, e.Action, e.Reason = r.text(p.policy), r.text(p.action), r.text(p.reason)
	e.CallID, e.ResponseID = own(idText(p.callID), MaxTextBytes), own(p.responseID.Str(), MaxTextBytes)
	e.Duration, e.HasDuration = duration(p.duration)
	e.FirstToken, _ = duration(p.firstToken)
	e.Arguments = hashArguments(p.arguments)
	e.Workload = r.workload(p.workload)
	e.Usage = p.line(e)
	e.About = r.about(p.about.with(labels))

	if e.Type == aep.ToolCalled {
		e.ToAgent = cmp.Or(e.ToAgent, r.name(dialect.TransferTo(e.Tool, dialect.JSON(p.arguments))))
	}
	// The AEP SDK makes a task of each node of a graph, and of a trace of OpenAI Agents, which always completes.
	e.Node = p.kind == `"node"` && dialect.IsPlumbing(e.Task) || p.fromAgent != "" && dialect.IsPlumbing(e.ToAgent)
	e.Part = p.framework == `"openai-agents"` && e.Type == aep.PolicyBlocked
	e.Groups = p.framework == `"openai-agents"` && p.kind == `"workflow"` || p.kind == `"graph"` && e.Task == dialect.UnnamedGraph

	e.Asks = p.asks
	r.end(e, p.ending(e.Type))
	e.WantsTools = p.outputMessages != "" && messages.AsksForTools(p.outputMessages)
	e.Answer = e.succeeded() && !e.WantsTools && p.answers
	if p.exported[0].IsObject() {
		r.fromExported(e)
	}
}

// idText takes a whole number too.
func idText(v scan.Value) string {
	if n, ok := v.Number(); ok && n >= 0 {
		return string(v)
	}
	if text := v.Str(); !dialect.IsWithheld(text) {
		return text
	}
	return ""
}

// with lets labels say what the payload does not.
func (a aboutMembers) with(labels scan.Value) dialect.About {
	for name, v := range labels.Members {
		if place := a.place(name); place != nil && place.IsEmpty() {
			*place = v
		}
	}
	about := dialect.About{Conversation: idText(a.conversation), User: idText(a.user), Environment: idText(a.environment), Release: idText(a.release)}
	if !a.tags.IsEmpty() {
		about.Tags = dialect.JSON(a.tags)
	}
	return about
}

func (p *payload) line(e *Event) *usage.Line {
	if p.usage == "" && p.cost == "" {
		return nil
	}
	usd, hasCost := amount(p.cost, maxUSD)
	return line(e, usage.Read(gjson.Parse(string(p.usage))), usd, hasCost)
}

// ending follows the rules of docs/runs.md.
func (p *payload) ending(eventType aep.Type) dialect.Ending {
	isEnd := eventType == aep.ToolResult || eventType == aep.TaskCompleted || eventType == aep.HandoffCompleted
	status := dialect.OutcomeOf(p.status.Head(MaxTextBytes))
	hasError := !p.err.IsEmpty() && p.err != "0"
	var words string
	if hasError {
		words = dialect.ErrorText(p.err)
	}
	switch {
	case eventType == aep.PolicyBlocked:
		return dialect.Ending{Outcome: dialect.Blocked, Message: words}
	case hasError || eventType == aep.TaskFailed || eventType == aep.ErrorRaised || isEnd && status == dialect.Failed:
		if !hasError {
			words = cmp.Or(p.message.Str(), p.reason.Str(), dialect.ResultText(dialect.JSON(p.result)))
		}
		return dialect.ReadError(cmp.Or(p.errorType.Str(), p.err.Get("type").Str()), words)
	case status == dialect.Interrupted && eventType != aep.TaskCreated:
		return dialect.Ending{Outcome: dialect.Interrupted}
	case eventType == aep.ToolResult:
		if message, failed := dialect.ResultError(dialect.JSON(p.result)); failed {
			return dialect.Ending{Outcome: dialect.Failed, Message: message}
		}
	}
	return dialect.Ending{}
}

// fromExported adds the model and the tokens of a span that was sent as a native event.
// Such events lose their nesting, so only a model call's tokens are taken, and not sums of them.
func (r *Reader) fromExported(e *Event) {
	s := &r.span
	s.Begin("", e.Subject)
	for _, attributes := range r.payload.exported {
		for name, v := range attributes.Members {
			s.Note(name, dialect.JSON(v))
		}
	}
	m := s.Meaning()
	e.Tool, e.About = cmp.Or(e.Tool, r.name(m.Tool)), cmp.Or(e.About, r.about(s.About()))
	if m.Kind == KindModel && e.Usage == nil {
		e.Model = cmp.Or(e.Model, r.name(m.Model))
		e.Usage = r.spanLine(e)
	}
}
