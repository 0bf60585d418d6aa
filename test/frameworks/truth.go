package frameworks

// Truth is what really happened in a recorded run. It comes from the script, from the model
// server's ledger and from what the app saw, and never from the telemetry.
type Truth struct {
	// Settings are the variables by which the run departed from the manual's recipe, if any.
	Settings string `json:"settings,omitempty"`

	// Status is completed, failed or waiting.
	Status string `json:"status"`
	// Cause is a part of the message that ended a failed run, or the name of the guardrail that did.
	Cause string `json:"cause,omitempty"`
	// Failures counts each error once, recovered or not. A policy block is not one of them.
	Failures int `json:"failures"`
	Blocks   int `json:"blocks"`

	// Input is what the user asked, and Output the answer that the user got, if any.
	Input  string `json:"input"`
	Output string `json:"output,omitempty"`

	User         string `json:"user"`
	Conversation string `json:"conversation"`
	Environment  string `json:"environment"`
	Release      string `json:"release"`

	// Agents has the outermost agent first. It is empty for a lone model call.
	Agents     []string    `json:"agents,omitempty"`
	Handoffs   []Handoff   `json:"handoffs,omitempty"`
	ModelCalls []ModelCall `json:"model_calls"`
	ToolCalls  []ToolCall  `json:"tool_calls,omitempty"`
	Usage      Usage       `json:"usage"`

	// Missing has the facts above that this recording's telemetry does not carry, each with the reason.
	Missing map[Fact]string `json:"missing,omitempty"`
}

// Carries reports whether the telemetry holds a fact, so that a server can be expected to find it.
func (t Truth) Carries(fact Fact) bool {
	_, missing := t.Missing[fact]
	return !missing
}

// Handoff is one agent giving work to another.
type Handoff struct {
	From string `json:"from"`
	To   string `json:"to"`
	// Returns is true for a sub-agent that reports back, and false for an agent that takes over.
	Returns bool `json:"returns"`
}

// ModelCall is one request that the model server got, and its answer.
type ModelCall struct {
	Agent string `json:"agent,omitempty"`
	// Model is the name in the answer, or for a call that failed, the name in the request.
	Model string `json:"model"`
	// The model answered with Text, asked for Tool, or failed with Error.
	Text  string `json:"text,omitempty"`
	Tool  string `json:"tool,omitempty"`
	Error string `json:"error,omitempty"`
	Usage Usage  `json:"usage,omitzero"`
}

// ToolCall is one run of a tool. A call that the model asked for and that never ran is not one.
type ToolCall struct {
	Agent string `json:"agent"`
	// Name is the tool's own, without the prefix that a client gives the tools of an MCP server.
	Name      string         `json:"name"`
	Arguments map[string]any `json:"arguments"`
	// Result and Error are the tool's own words, which a framework may wrap in others.
	Result string `json:"result,omitempty"`
	Error  string `json:"error,omitempty"`
	// HandsTo names the agent that the call gave work to. Some frameworks report such a call only as a handoff.
	HandsTo string `json:"hands_to,omitempty"`
}

// Usage is what the model server billed. Cached tokens are part of the input, and reasoning is part
// of the output, however the provider's API counts them.
type Usage struct {
	InputTokens      int64   `json:"input_tokens"`
	OutputTokens     int64   `json:"output_tokens"`
	CacheReadTokens  int64   `json:"cache_read_tokens"`
	CacheWriteTokens int64   `json:"cache_write_tokens"`
	ReasoningTokens  int64   `json:"reasoning_tokens"`
	CostUSD          float64 `json:"cost_usd"`
}

// Fact names a part of the truth that telemetry may leave out.
type Fact string

// The facts. ModelErrors and ToolErrors are the errors' texts, and Failures is their number.
// Replies is the text or the tool that each model call answered with.
const (
	// OneTrace is missing where the run is spread over several traces, or several conversations
	// of logs, so that no one of them has all the other facts.
	OneTrace Fact = "one_trace"

	Status          Fact = "status"
	Cause           Fact = "cause"
	Failures        Fact = "failures"
	Blocks          Fact = "blocks"
	Input           Fact = "input"
	Output          Fact = "output"
	User            Fact = "user"
	Conversation    Fact = "conversation"
	Environment     Fact = "environment"
	Release         Fact = "release"
	Agents          Fact = "agents"
	Handoffs        Fact = "handoffs"
	ModelCalls      Fact = "model_calls"
	Replies         Fact = "replies"
	ModelErrors     Fact = "model_errors"
	ToolCalls       Fact = "tool_calls"
	ToolArguments   Fact = "tool_arguments"
	ToolResults     Fact = "tool_results"
	ToolErrors      Fact = "tool_errors"
	Tokens          Fact = "tokens"
	CachedTokens    Fact = "cached_tokens"
	ReasoningTokens Fact = "reasoning_tokens"
	Cost            Fact = "cost"
)
