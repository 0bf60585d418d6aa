package aep

import (
	"context"
	"net/url"
)

// Usage is tokens and their cost. Cached tokens are part of the input, and reasoning is part of the output.
type Usage struct {
	Calls            int64 `json:"calls"`
	InputTokens      int64 `json:"input_tokens"`
	OutputTokens     int64 `json:"output_tokens"`
	TotalTokens      int64 `json:"total_tokens"`
	CacheReadTokens  int64 `json:"cache_read_tokens"`
	CacheWriteTokens int64 `json:"cache_write_tokens"`
	ReasoningTokens  int64 `json:"reasoning_tokens"`
	// CostUSD leaves out the UnpricedCalls, and is nil if that is all of them.
	CostUSD       *float64 `json:"cost_usd"`
	UnpricedCalls int64    `json:"unpriced_calls"`
}

// Run is what the server reads in a workflow's events.
type Run struct {
	// Agents has each before those below it. Every event is in exactly one of Steps.
	Agents []RunAgent `json:"agents"`
	Steps  []RunStep  `json:"steps"`
	// Truncated says that only the first 100,000 events were read.
	Truncated bool `json:"truncated"`
}

// RunAgent is a session, or one run of an agent among a session's spans.
type RunAgent struct {
	ID         string  `json:"id"`
	SessionID  string  `json:"session_id"`
	Name       string  `json:"name"`
	Parent     string  `json:"parent,omitzero"`
	Status     Status  `json:"status"`
	StartedAt  string  `json:"started_at"`
	DurationMS float64 `json:"duration_ms"`
	// EventCount and Usage leave out the agents below it, and FailureCount takes them in.
	EventCount   int64  `json:"event_count"`
	Usage        *Usage `json:"usage,omitzero"`
	FailureCount int64  `json:"failure_count"`
}

// RunStep is a span, a start event with its end, or an event that is part of no step.
type RunStep struct {
	// ID is that of its span or first event, and End that of the event that ends it, if that is another.
	ID  string `json:"id"`
	End string `json:"end,omitzero"`
	// Others are the ids of the rest of its events, such as log records.
	Others []string `json:"others,omitzero"`
	// Parent is the ID of a RunStep, and Agent that of a RunAgent.
	Parent     string  `json:"parent,omitzero"`
	Agent      string  `json:"agent"`
	Kind       string  `json:"kind"`
	Name       string  `json:"name,omitzero"`
	StartedAt  string  `json:"started_at"`
	DurationMS float64 `json:"duration_ms"`
	// Status is open, completed, failed, blocked or waiting.
	Status string `json:"status"`
	// Repeat says that it only reports a model call a second time.
	Repeat  bool     `json:"repeat,omitzero"`
	Failure *Failure `json:"failure,omitzero"`
	Usage   *Usage   `json:"usage,omitzero"`
}

// Failure is one error, however many steps it travelled up through, or one policy block.
type Failure struct {
	// Origin is the ID of the RunStep where it began.
	Origin    string `json:"origin"`
	Message   string `json:"message"`
	Blocked   bool   `json:"blocked,omitzero"`
	Recovered bool   `json:"recovered"`
}

// Run returns a trace's agents and steps.
func (c *Client) Run(ctx context.Context, traceID string) (Run, error) {
	return getJSON[Run](ctx, c, getByID("/workflows/", traceID, "/steps", url.Values{}))
}
