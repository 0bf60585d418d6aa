package dialect

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/aep-pipeline/aep-pipeline/pkg/aep"
)

// Meaning is what a span comes to. Its texts may share memory with the span.
type Meaning struct {
	Kind string
	Type aep.Type
	// Waits says that it does no work of its own. Groups says that it is a workflow rather than one agent.
	Waits, Groups bool
	// Node says that it is a node of a LangGraph. Part says that it is a piece of a tool call, and tells how the whole went.
	Node, Part bool
	// Outermost says that its sender exports no span above it.
	Outermost bool
	// MayWait says that it is a tool which waits for approval, unless its sender keeps all content back.
	MayWait bool
	// Chain is the name of a chain, where that is not the span's.
	Chain string

	Agent, Tool, ToAgent string
	Model, Provider      string
	CallID, ResponseID   string

	Ending
	// HasInput and HasOutput say that it may give some. WantsTools says that it is known to have asked for tools.
	HasInput, HasOutput, WantsTools bool
}

// Meaning is asked once, after all of the span was noted.
func (s *Span) Meaning() Meaning {
	c := s.classify()
	m := Meaning{
		Kind: c.kind, Waits: c.waits, Groups: c.groups, Node: s.isNode(), Part: c.part, MayWait: s.mayWait, Outermost: s.text(appRoot) == "true",
		Agent: s.text(agentName), Tool: s.text(toolName), ToAgent: s.text(toAgent),
		Model: s.text(model), Provider: s.text(provider), CallID: s.text(callID), ResponseID: s.text(responseID),
	}
	switch c.kind {
	case KindAgent:
		m.Agent = cmp.Or(s.text(agentName, entityName), s.words.agent, withoutOperation(s.name))
		if m.Agent == m.Model { // the AI SDK names the span of an agent with no name after its model
			m.Agent = s.name
		}
	case KindTool:
		m.Tool = cmp.Or(s.text(toolName, entityName), withoutOperation(s.name))
		m.ToAgent = TransferTo(m.Tool, s.Get(Input))
	case KindChain:
		m.Chain = s.text(entityName)
	}
	reason := s.finishReason()
	m.Ending = s.ending(c, reason)
	if m.Outcome == Blocked && c == guardrail {
		m.Policy = cmp.Or(s.text(entityName), s.name)
	}
	_, isReply, isMessage := MessageIn(s.name)
	m.HasInput = s.has(Input) || s.has(InputMessages) || s.has(MessageEvents) || s.inputApart || s.isLog && isMessage && !isReply
	m.HasOutput = s.has(Output) || s.has(OutputMessages) || s.has(MessageEvents) || s.flatText || s.isLog && isReply
	m.WantsTools = s.flatCalls || slices.Contains(toolReasons, reason) || s.has(ToolCalls) && reason == ""
	m.Type = c.eventType(m.Outcome, s.Root)
	return m
}

// Kind is that of Meaning.
func (s *Span) Kind() string { return s.classify().kind }

// HasClass reports whether the span says what it is. It is asked after Meaning.
func (s *Span) HasClass() bool { return s.class != unknown }

// PlainOutput reports whether Output is the text of a reply, even where that looks like JSON.
func (s *Span) PlainOutput() bool { return s.comesFrom(Output, "ai.response.text") }

func (s *Span) comesFrom(fact Fact, attribute string) bool {
	return s.has(fact) && s.ranks[fact] == s.words.attributes[attribute].factRank
}

func (s *Span) classify() *class {
	s.readMetadata()
	s.readADKBodies()
	if s.class == nil {
		s.class = s.words.names[s.name]
	}
	if s.words.mend != nil {
		s.words.mend(s)
	}
	switch {
	case s.class != nil:
	case s.words.fallback != nil:
		s.class = s.words.fallback
	case s.has(model): // Early GenAI spans name no operation.
		s.class = modelCall
	case onlyWaits(s.name):
		s.class = waiting
	default:
		s.class = unknown
	}
	s.mendLangGraph()
	return s.class
}

// onlyWaits knows the spans that ASGI's instrumentation makes while a request is held open.
func onlyWaits(name string) bool {
	name, receives := strings.CutSuffix(name, " receive")
	name, sends := strings.CutSuffix(name, " send")
	return (receives || sends) && (strings.HasSuffix(name, " http") || strings.HasSuffix(name, " websocket"))
}

// withoutOperation returns what a span is named after, where GenAI puts the operation first.
func withoutOperation(name string) string {
	if operation, rest, _ := strings.Cut(name, " "); rest != "" && (strings.HasPrefix(operation, "invoke_") || operation == "execute_tool") {
		return rest
	}
	return name
}

func (c *class) eventType(outcome Outcome, root bool) aep.Type {
	ok, failed := c.ok, c.failed
	switch {
	case c == guardrail && outcome == Blocked:
		return aep.PolicyBlocked
	case ok != "":
	case root:
		ok, failed = aep.TaskCompleted, aep.TaskFailed
	default:
		ok, failed = aep.TaskUpdated, aep.ErrorRaised
	}
	if outcome == Failed || outcome == Blocked {
		return failed
	}
	return ok
}

// finishReason is that of the last choice, in lower case.
func (s *Span) finishReason() string {
	v := s.Get(finishReason)
	for item := range v.Structured().Items {
		v = JSON(item)
	}
	return strings.ToLower(v.String())
}

// ending reads the exception before the status: senders differ on whether one that only steers is an error.
func (s *Span) ending(c *class, finishReason string) Ending {
	said := max(OutcomeOf(s.text(outcome)), outcomes[finishReason])
	failed := s.StatusError || s.has(errorType) || said == Failed || s.text(success) == "false" ||
		(s.isLog || s.words.logsAttempts) && s.has(errorMessage)
	var e Ending
	if failed || s.has(errorMessage) || s.has(deferral) || s.Raised() {
		e = ReadError(cmp.Or(told(s.exceptionType), s.text(errorType, deferral)),
			cmp.Or(told(s.Get(errorMessage)), told(s.exceptionMessage), told(s.StatusMessage)))
	}
	switch {
	case e.Outcome == Interrupted || e.Outcome == Steered:
		return Ending{Outcome: e.Outcome}
	case said == Blocked || s.text(blocked) == "true" || c == guardrail && failed && !s.guardrailBroke(e):
		e.Outcome = Blocked
		if c.part {
			e.Policy = "permissions"
		} else if outcomes[finishReason] == Blocked {
			e.Policy, e.Message = finishReason, cmp.Or(e.Message, finishReason)
		}
		return e
	case failed && c == toolCall && e.Message == e.Type:
		result, _ := ResultError(s.Get(Output))
		if result = cmp.Or(result, ResultText(s.Get(Output))); result != "" {
			e.Message, e.InResult = result, true
		}
		return e
	case failed:
		if outcomes[finishReason] == Failed {
			e.Message = cmp.Or(e.Message, "Stopped for the reason "+finishReason)
		}
		return e
	case said == Interrupted || s.outputInterrupts(c) || s.asksApproval(c, finishReason):
		return Ending{Outcome: Interrupted}
	case c == toolCall:
		if message, reports := ResultError(s.Get(Output)); reports {
			return Ending{Outcome: Failed, Message: message, InResult: true}
		}
	}
	return Ending{}
}

// guardrailBroke tells one that could not do its check from one that raised an error to stop the run.
func (s *Span) guardrailBroke(e Ending) bool {
	return s.text(outcome) == "guardrail_failed_to_respond" || strings.HasPrefix(e.Message, "Guardrail execution failed")
}

// Raised reports whether the span recorded an exception, which it may have got over.
func (s *Span) Raised() bool { return s.exceptionType.data != "" || s.exceptionMessage.data != "" }

// told returns as much of a text as could hold the message of an error, or "" if it was kept back.
func told(v Value) string {
	const maxErrorBytes = 64 << 10
	if v.saysNothing() {
		return ""
	}
	return v.head(maxErrorBytes)
}

// outputInterrupts knows the state of a LangGraph that stopped for a person.
func (s *Span) outputInterrupts(c *class) bool {
	output := s.Get(Output)
	return (c.kind == KindChain || c.kind == KindAgent) && strings.Contains(output.data, "__interrupt__") &&
		!cmp.Or(output.Structured().Get("__interrupt__"), output.Structured().Get("outputs", "__interrupt__")).IsEmpty()
}

// asksApproval knows the last output of the AI SDK's agent that stopped for a person.
func (s *Span) asksApproval(c *class, finishReason string) bool {
	return c == agent && slices.Contains(toolReasons, finishReason) && strings.Contains(s.Get(OutputMessages).data, "tool_approval_request")
}

// Record is what only a log record of a coding agent says.
type Record struct {
	// Step says that it is all that its sender says of a step. MayRetry says that a call which failed may be tried again.
	Step, MayRetry bool
	// Took is how long the step took, or the request whose reply a later record has.
	Took  time.Duration
	Timed bool
	// Sender is the name of the main agent. AgentID is set in a sub-agent's records.
	Sender, AgentID string
}

// Record is asked after Meaning.
func (s *Span) Record() Record {
	r := Record{Step: !s.Traced && s.words.agent != "" && s.class.kind != KindOther, Sender: s.words.agent}
	if !s.Traced {
		r.AgentID = s.text(agentID)
	}
	if r.Step || s.class == request && !s.Traced {
		r.Took, r.Timed = s.duration(milliseconds, time.Millisecond), s.has(milliseconds)
	}
	status := s.text(httpStatus)
	r.MayRetry = s.words.logsAttempts && (!strings.HasPrefix(status, "4") || slices.Contains([]string{"401", "408", "429"}, status))
	return r
}

// FirstToken is how long a model took to begin its reply, or 0.
func (s *Span) FirstToken() time.Duration {
	if took := cmp.Or(s.duration(firstTokenSeconds, time.Second), s.duration(firstTokenMilliseconds, time.Millisecond)); took > 0 || !s.has(firstTokenTime) {
		return took
	}
	start, startErr := time.Parse(time.RFC3339Nano, s.Start.String())
	first, err := time.Parse(time.RFC3339Nano, s.text(firstTokenTime))
	if startErr != nil || err != nil {
		return 0
	}
	return max(0, first.Sub(start).Round(time.Microsecond))
}
