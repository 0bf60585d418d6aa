package main

import fact "github.com/aep-pipeline/aep-pipeline/test/frameworks"

var transferTool = call{name: "transfer_to_researcher", arguments: object{}}

// hiddenRetry is the gap of every framework that leaves retries to the provider's client.
var hiddenRetry = gap{
	facts{fact.Failures, fact.ModelCalls}, []string{"model-retry"},
	"A request that the provider's client repeats by itself shows only as one slow call.",
}

var allFrameworks = []framework{
	{name: "pydantic-ai", limit: "request_limit of 2", also: []string{"interrupt"}, gaps: []gap{hiddenRetry}},
	{
		name: "openai-agents", limit: "Max turns", also: []string{"handoff", "guardrail", "interrupt"},
		delegate: call{name: researcher, arguments: object{"input": task}}, transfer: transferTool,
		gaps: []gap{
			hiddenRetry,
			{facts{fact.ToolErrors}, []string{"tool-retry"}, "The SDK hides the message of a tool's error that does not end the run."},
			{facts{fact.Status, fact.ToolCalls}, []string{"interrupt"}, "A tool that waits for approval looks like one that ran and returned nothing."},
		},
	},
	{name: "langgraph", limit: "Recursion limit of 4 reached", also: []string{"handoff", "guardrail", "interrupt"}, transfer: transferTool, gaps: []gap{hiddenRetry}},
}
