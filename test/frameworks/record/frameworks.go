package main

import (
	"slices"

	fact "github.com/aep-pipeline/aep-pipeline/test/frameworks"
)

// The messages of the limits that the apps share.
const (
	ownLimit       = "ran out of steps"
	recursionLimit = "Recursion limit of 4 reached"
)

var (
	langGraphScenarios = []string{"handoff", "guardrail", "interrupt"}
	loneScenarios      = []string{"lone-call", "lone-400"}
	transferTool       = call{name: "transfer_to_researcher", arguments: object{}}
)

// The gaps that several frameworks share. The manual quotes each gap's reason.
var (
	hiddenRetry = gap{facts{fact.Failures, fact.ModelCalls, fact.ModelErrors}, []string{"model-retry"},
		"A request that is repeated after an error shows as one slow call."}
	silentLimit = gap{facts{fact.Status, fact.Cause, fact.Failures}, []string{"step-limit"},
		"A run that reaches its step limit ends with no error."}
	uncountedReasoning = gap{facts{fact.ReasoningTokens}, nil, "Reasoning tokens are not counted apart."}
	onlyModelCalls     = gap{facts{fact.Agents, fact.Handoffs, fact.ToolCalls, fact.ToolArguments, fact.ToolResults, fact.ToolErrors}, nil,
		"Only model calls have spans, so tools show only in the messages, and agents not at all."}
	unseenToolError = gap{facts{fact.Failures}, []string{"tool-retry"},
		"An error that a tool hands back to the model is only text in a message."}
	unnamedMainAgent = gap{facts{fact.Agents}, nil, "The main agent has no name."}
)

var allFrameworks = []framework{
	{name: "pydantic-ai", limit: "request_limit of 2", also: []string{"interrupt"}, gaps: []gap{hiddenRetry}},
	{
		name: "openai-agents", limit: "Max turns", also: []string{"handoff", "guardrail", "interrupt"},
		delegate: call{name: researcher, arguments: object{"input": task}}, transfer: transferTool,
		gaps: []gap{
			hiddenRetry,
			{facts{fact.ToolErrors}, []string{"tool-retry"}, "The SDK hides the message of a tool's error that does not end the run."},
		},
	},
	{name: "langgraph", limit: recursionLimit, also: langGraphScenarios, transfer: transferTool, gaps: []gap{hiddenRetry}},
	{name: "vercel-ai-6", limit: ownLimit, also: []string{"interrupt"}, gaps: []gap{silentLimit}},
	{name: "vercel-ai-7", limit: ownLimit, also: []string{"interrupt"}, gaps: []gap{hiddenRetry, silentLimit}},
	{
		name: "google-adk", limit: "limit of `2` exceeded", also: []string{"handoff", "interrupt"},
		delegate: call{name: researcher, arguments: object{"request": task}},
		transfer: call{name: "transfer_to_agent", arguments: object{"agent_name": researcher}},
		variants: []variant{
			{"logs-only", "OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT=true"},
			{"legacy-schema", "OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT=true ADK_TELEMETRY_SCHEMA_VERSION_OPT_IN=1"},
		},
		gaps: []gap{
			hiddenRetry,
			{facts{fact.ToolArguments, fact.ToolResults}, []string{"logs-only"}, "With content in logs alone, a tool's span has no arguments or result."},
		},
	},
	{
		name: "strands", limit: "limit_turns", also: []string{"handoff", "interrupt"},
		transfer: call{name: "handoff_to_agent", arguments: object{"agent_name": researcher, "message": task}},
		adapt: only("handoff", func(s *scenario) {
			// In a swarm, an agent finishes its turn before the next one takes over.
			s.turns = slices.Insert(s.turns, 1, say(planner, "The researcher takes it from here."))
		}),
		variants: []variant{{"latest-conventions", "OTEL_SEMCONV_STABILITY_OPT_IN=gen_ai_latest_experimental"}},
		gaps:     []gap{hiddenRetry, uncountedReasoning},
	},
	{name: "langfuse", limit: ownLimit, also: append([]string{"guardrail"}, loneScenarios...), gaps: []gap{hiddenRetry}},
	{
		name: "otel-openai", limit: ownLimit, also: loneScenarios,
		variants: []variant{{
			"latest-conventions",
			"OTEL_SEMCONV_STABILITY_OPT_IN=gen_ai_latest_experimental OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT=event_only",
		}},
		gaps: []gap{
			hiddenRetry, onlyModelCalls, unseenToolError,
			{facts{fact.CachedTokens, fact.ReasoningTokens, fact.Cost}, nil, "Cached and reasoning tokens are not counted apart, so a call that used the cache is priced too high."},
			{facts{fact.User, fact.Conversation}, loneScenarios, "A call outside a turn has no user or conversation."},
		},
	},
	{
		name: "aep-sdk", limit: recursionLimit, also: langGraphScenarios, transfer: transferTool,
		gaps: []gap{
			hiddenRetry,
			{
				facts{fact.ModelCalls, fact.Replies, fact.Input, fact.Output, fact.Tokens, fact.CachedTokens, fact.ReasoningTokens, fact.Cost}, nil,
				"Only a graph's nodes and tools are reported, with no model calls, messages or tokens.",
			},
			{facts{fact.User, fact.Conversation, fact.Environment, fact.Release}, nil, "It has no way to name a user, conversation, environment or release."},
		},
	},
	{
		name: "openllmetry-langgraph", limit: recursionLimit, also: langGraphScenarios, transfer: transferTool,
		gaps: []gap{hiddenRetry, uncountedReasoning},
	},
	{
		name: "openllmetry-anthropic", limit: ownLimit, also: loneScenarios,
		gaps: []gap{
			hiddenRetry,
			{facts{fact.OneTrace}, loneScenarios, "Anthropic's client reports each call too, so a call with no span around it makes two runs."},
		},
	},
	{
		name: "litellm", limit: ownLimit, also: loneScenarios,
		gaps: []gap{
			hiddenRetry, onlyModelCalls, unseenToolError,
			{facts{fact.Conversation}, loneScenarios, "A call outside a turn has no conversation."},
			{facts{fact.OneTrace}, []string{"stream"}, "A streamed call leaves its turn and makes a run of its own."},
		},
	},
	{
		name: "crewai", also: []string{"guardrail"},
		delegate: call{name: "delegate_work_to_coworker", arguments: object{"task": task, "context": question, "coworker": researcher}},
		adapt: only("step-limit", func(s *scenario) {
			// At its limit CrewAI takes the tools away and has the model answer.
			*s = scenario{name: s.name, outcome: answered, turns: append(s.turns[:2], say(planner, answer))}
		}),
		gaps: []gap{hiddenRetry},
	},
	{
		// A coding agent is a program of its own, with no web handler, and no error in a tool ends its run.
		name: "claude-code", limit: "max_turns", also: []string{"tool-refused"}, except: []string{"tool-crash", "web-crash"},
		delegate: call{name: "Agent", arguments: object{"subagent_type": researcher, "description": "Weather", "prompt": task, "run_in_background": false}},
		adapt: func(s *scenario) {
			editTools(s, func(c *call) { c.name = "mcp__trips__" + c.name })
			if s.name == "model-400" {
				// After most other 400s it changes the request and tries again.
				s.cause, s.turns[1].text = "balance is too low", "Your credit balance is too low"
			}
		},
		variants: []variant{{"traced", "CLAUDE_CODE_ENHANCED_TELEMETRY_BETA=1 OTEL_TRACES_EXPORTER=otlp OTEL_LOG_TOOL_CONTENT=1"}},
		gaps: []gap{
			hiddenRetry, silentLimit, unnamedMainAgent,
			{facts{fact.Replies}, nil, "A model call does not say which tools it asked for."},
			{facts{fact.ToolResults}, commonScenarios, "The logs have the size of a tool's result, not its text."},
		},
	},
	{
		name: "codex", also: []string{"tool-refused"}, except: []string{"tool-crash", "web-crash", "step-limit"},
		delegate: call{
			namespace: "collaboration", name: "spawn_agent",
			arguments: object{"task_name": researcher, "agent_type": researcher, "message": task, "fork_turns": "none"},
		},
		adapt: func(s *scenario) {
			editTools(s, func(c *call) { c.namespace = "mcp__trips" })
			if s.name == "sub-agent" {
				// A sub-agent works in the background, and what it finds comes as a message.
				s.turns[0].call.result = ""
				wait := call{namespace: "collaboration", name: "wait_agent", arguments: object{}, builtIn: true}
				s.turns = slices.Insert(s.turns, 1, turn{agent: planner, call: &wait})
			}
		},
		gaps: []gap{
			unnamedMainAgent,
			{facts{fact.OneTrace}, []string{"sub-agent"}, "A sub-agent logs under a conversation of its own, and so makes a second run."},
			{facts{fact.Output, fact.Replies}, nil, "The model's replies are not logged."},
			{facts{fact.Release}, nil, "The release is Codex's own version."},
			{facts{fact.Cause, fact.ModelErrors}, []string{"model-400", "model-retry"}, "A failed request has its HTTP status, not the provider's message."},
		},
	},
}
