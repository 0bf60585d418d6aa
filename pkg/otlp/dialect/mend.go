package dialect

import (
	"cmp"
	"strings"
)

// mendPydanticAI knows the result of a run that stopped for approval, or for tools that the caller runs.
func mendPydanticAI(s *Span) {
	if s.class == agent && strings.HasPrefix(s.Get(Output).head(16), `{"calls":[`) && s.Get(Output).Structured().Get("approvals").IsArray() {
		s.set(outcome, Text("interrupt"))
	}
}

// mendADK knows a tool that asks for approval, and the span that only sums up tools that ran side by side.
func mendADK(s *Span) {
	switch result := s.Get(Output).data; {
	case strings.HasPrefix(s.text(toolName), "(merged"):
		s.class = other
		s.forget(toolName)
	case s.class == toolCall && strings.Contains(result, "This tool call requires confirmation"):
		s.set(outcome, Text("interrupt"))
	case s.class == toolCall && strings.Contains(result, "This tool call is rejected"):
		s.set(outcome, Text("reject"))
	}
}

// readADKBodies takes the model and the tokens from a whole request and reply. Early releases have
// them nowhere else, and later ones leave thinking and the cache out of their attributes.
func (s *Span) readADKBodies() {
	if !s.comesFrom(OutputMessages, "gcp.vertex.agent.llm_response") || !strings.Contains(s.Get(OutputMessages).data, "usage_metadata") {
		return
	}
	reply := s.Get(OutputMessages).Structured()
	if counts := reply.Get("usage_metadata"); !counts.IsEmpty() {
		s.set(usageObject, JSON(counts))
		s.forget(inputTokens)
		s.forget(outputTokens)
	}
	if !s.has(model) {
		s.offer(model, JSON(cmp.Or(reply.Get("model_version"), s.Get(InputMessages).Structured().Get("model"))))
	}
}

// mendOpenAIAgents knows a handoff, which is sent as a tool, and the trace, which is sent as an agent.
func mendOpenAIAgents(s *Span) {
	to, handsOff := strings.CutPrefix(s.name, "handoff to ")
	switch {
	case s.class == toolCall && !s.has(toolName) && (handsOff || s.name == "handoff"):
		s.class = handoff
		if handsOff {
			s.set(toAgent, Text(to))
		}
	case s.class == agent && !s.has(agentName) && !s.has(entityName):
		s.class = group
	case s.class == toolCall:
		s.mayWait = !s.StatusError && !s.has(Output)
	}
}

// mendStrands knows a tool that was interrupted, by its having neither a status nor a result.
// An agent that ends on a tool has given a structured answer.
func mendStrands(s *Span) {
	if s.class == agent && s.finishReason() == "tool_use" {
		s.forget(finishReason)
	}
	if s.class == toolCall && !s.StatusError && !s.has(outcome) && !s.has(Output) && !s.has(OutputMessages) && !s.has(details) {
		s.set(outcome, Text("interrupt"))
	}
}

// mendCrewAI finds the question in a crew's first task, and a coworker in the tool that runs it.
func mendCrewAI(s *Span) {
	for task := range s.Get(details).Structured().Items {
		s.offer(Input, JSON(task.Get("description")))
		break
	}
	if s.class == toolCall && strings.HasSuffix(s.text(toolName), " to coworker") {
		s.becomeAgent(s.Get(Input).Structured().Get("coworker").Str())
	}
}

func (s *Span) becomeAgent(name string) {
	if name != "" {
		s.class = agent
		s.set(agentName, Text(name))
		s.forget(toolName)
	}
}

func mendClaudeCode(s *Span) {
	if s.text(toolName) == "mcp_tool" {
		s.set(toolName, cmp.Or(JSON(s.Get(details).Structured().Get("mcp_tool_name")), s.Get(toolName)))
	}
	switch s.name {
	case "claude_code.tool":
		s.becomeAgent(s.text(toAgent))
		s.forget(toAgent)
	case "claude_code.tool.execution", "claude_code.tool.blocked_on_user":
		s.class = s.words.names[s.name] // whatever the attributes say that they share with their tool
	case "tool_decision":
		s.mendDecision()
	case "tool_result":
		s.offer(Input, s.Get(details))
	}
}

// mendDecision makes a step of a tool that was refused, since it may have no other record.
func (s *Span) mendDecision() {
	if s.class = other; OutcomeOf(s.text(outcome)) == Blocked {
		s.class = refusal
	}
}

// mendCodex finds the model calls among the many spans and records of a stream.
func mendCodex(s *Span) {
	isRequest := s.name == "codex.api_request" || s.name == "codex.websocket_request"
	switch {
	case s.class == toolCall:
		if s.text(success) == "false" { // its result comes after a line of timing
			_, output, _ := strings.Cut(told(s.Get(Output)), "\nOutput:\n")
			s.offer(errorMessage, Text(output))
		}
	case s.class != nil:
	case s.name == "codex.tool_decision":
		s.mendDecision()
	case s.has(inputTokens), s.has(errorMessage) && (isRequest || s.name == "codex.sse_event"):
		s.class = modelCall
	case isRequest:
		s.class = request
	default:
		s.class = other
	}
}

// runName is what LangChain calls the span.
func (s *Span) runName() string { return cmp.Or(s.text(entityName, agentName), s.name) }

func (s *Span) isNode() bool { return s.has(graphNode) && s.text(graphNode) == s.runName() }

// UnnamedGraph is what LangGraph calls a graph that was given no name.
const UnnamedGraph = "LangGraph"

// mendLangGraph finds agents by LangChain's metadata. Instrumentations only guess at them, by the word "agent" in a name.
func (s *Span) mendLangGraph() {
	switch {
	case s.class != chain && s.class != agent:
	case s.has(graphAgent) && s.text(graphAgent) == s.runName():
		s.class = agent
	case s.class == agent && s.runName() == UnnamedGraph:
		s.class = group
	case s.class == agent && s.isNode() && IsPlumbing(s.runName()):
		s.class = chain
	}
}

// IsPlumbing reports whether a node is one of those that LangChain's ready-made agents are built of.
func IsPlumbing(node string) bool {
	switch node {
	case "agent", "model", "model_request", "tools", "pre_model_hook", "post_model_hook", "generate_structured_response":
		return true
	}
	return strings.Contains(node, ".before_") || strings.Contains(node, ".after_")
}

// TransferTo returns the agent that a tool hands over to, if it is named as frameworks name such tools.
func TransferTo(tool string, arguments Value) string {
	if !strings.Contains(tool, "_to_") {
		return ""
	}
	if tool == "transfer_to_agent" || tool == "handoff_to_agent" {
		return arguments.Structured().Get("agent_name").Str()
	}
	for _, prefix := range [...]string{"transfer_to_", "transfer_back_to_", "handoff_to_"} {
		if to, found := strings.CutPrefix(tool, prefix); found {
			return to
		}
	}
	return ""
}
