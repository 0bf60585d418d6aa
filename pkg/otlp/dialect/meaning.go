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
	// Node says that it is a node of a LangGraph.
	Node bool

	Agent, Tool, ToAgent string
	Model, Provider      string
	CallID, ResponseID   string

	Ending
	// Policy is the name of what blocked it.
	Policy string
	// HasOutput says that it gives some. WantsTools says that it is known to have asked for tools.
	HasOutput, WantsTools bool
}

// Meaning is asked once, after all of the span was noted.
func (s *Span) Meaning() Meaning {
	c := s.classify()
	m := Meaning{
		Kind: c.kind, Waits: c.waits, Groups: c.groups, Node: s.isNode(),
		Agent: s.text(agentName), Tool: s.text(toolName), ToAgent: s.text(toAgent),
		Model: s.text(model), Provider: s.text(provider), CallID: s.text(callID), ResponseID: s.text(responseID),
	}
	switch c.kind {
	case KindAgent:
		m.Agent = cmp.Or(s.text(agentName, entityName), s.words.agent, withoutOperation(s.name))
	case KindTool:
		m.Tool = cmp.Or(s.text(toolName, entityName), withoutOperation(s.name))
	}
	reason := s.finishReason()
	m.Ending = s.ending(c, reason)
	if m.Outcome == Blocked && c == guardrail {
		m.Policy = cmp.Or(s.text(entityName), s.name)
	}
	m.HasOutput = s.has(Output) || s.has(OutputMessages) || s.flatText
	m.WantsTools = s.flatCalls || slices.Contains(toolReasons, reason) || s.has(ToolCalls) && c == modelCall
	m.Type = c.eventType(m.Outcome, s.Root)
	return m
}

// Kind is that of Meaning.
func (s *Span) Kind() string { return s.classify().kind }

// HasClass reports whether the span says what it is. It is asked after Meaning.
func (s *Span) HasClass() bool { return s.class != unknown }

// PlainOutput reports whether Output is the text of a reply, even where that looks like JSON.
func (s *Span) PlainOutput() bool {
	return s.has(Output) && s.ranks[Output] == s.words.attributes["ai.response.text"].factRank
}

func (s *Span) classify() *class {
	s.readMetadata()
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

// runName is what LangChain calls the span.
func (s *Span) runName() string { return cmp.Or(s.text(entityName), s.name) }

func (s *Span) isNode() bool { return s.has(graphNode) && s.text(graphNode) == s.runName() }

// mendLangGraph finds agents by LangChain's metadata. Instrumentations only guess at them, by the word "agent" in a name.
func (s *Span) mendLangGraph() {
	switch {
	case s.class != chain && s.class != agent && s.class != workflow:
	case s.has(graphAgent) && s.text(graphAgent) == s.runName():
		s.class = agent
	case s.runName() == "agent" && s.isNode(): // the node of a ready-made agent that calls its model
		s.class = chain
	}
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
		s.isLog && s.has(errorMessage)
	var e Ending
	if failed || s.has(errorMessage) || s.has(deferral) || s.Raised() {
		e = ReadError(cmp.Or(told(s.exceptionType), s.text(errorType, deferral)),
			cmp.Or(told(s.Get(errorMessage)), told(s.exceptionMessage), told(s.StatusMessage)))
	}
	switch {
	case e.Outcome == Interrupted || e.Outcome == Steered:
		return Ending{Outcome: e.Outcome}
	case said == Blocked || s.text(blocked) == "true" || c == guardrail && failed && said != Failed:
		e.Outcome, e.Message = Blocked, cmp.Or(e.Message, finishReason)
		return e
	case failed && c == toolCall && e.Message == e.Type:
		result, _ := ResultError(s.Get(Output))
		if result = cmp.Or(result, ResultText(s.Get(Output))); result != "" {
			e.Message, e.InResult = result, true
		}
		return e
	case failed:
		return e
	case said == Interrupted || s.outputInterrupts(c):
		return Ending{Outcome: Interrupted}
	case c == toolCall:
		if message, reports := ResultError(s.Get(Output)); reports {
			return Ending{Outcome: Failed, Message: message, InResult: true}
		}
	}
	return Ending{}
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
	return (c.kind == KindChain || c.kind == KindAgent) && strings.Contains(s.Get(Output).data, "__interrupt__")
}

// Took is how long the step that a log record stands for took.
func (s *Span) Took() (time.Duration, bool) {
	return s.duration(milliseconds, time.Millisecond), s.has(milliseconds)
}

// StandsForStep reports whether a log record is all that its sender says of a step. It is asked after Meaning.
func (s *Span) StandsForStep() bool {
	return !s.Traced && s.words.agent != "" && s.class.kind != KindOther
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
