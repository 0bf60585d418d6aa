package aep

import (
	"context"
	"io"
	"strconv"
)

// TestCase is a line of a regression set: a run, with its texts whole.
type TestCase struct {
	TraceID        string `json:"trace_id"`
	TenantID       string `json:"tenant_id"`
	ConversationID string `json:"conversation_id,omitempty"`
	Name           string `json:"name,omitempty"`
	Release        string `json:"release,omitempty"`
	StartedAt      string `json:"started_at"`
	Status         Status `json:"status"`
	// History is what the model was given before Input: its instructions and the earlier turns.
	History   []Message `json:"history"`
	Input     string    `json:"input"`
	Output    string    `json:"output"`
	ToolCalls []ToolUse `json:"tool_calls"`
	// Failure is why the run failed, or nil.
	Failure *string `json:"failure"`
	// Scores are its own together with those given to its conversation as a whole.
	Scores    []ScoreSum `json:"scores"`
	Truncated bool       `json:"truncated,omitzero"`
}

// ToolUse is a call of a tool, and what came of it.
type ToolUse struct {
	Name      string `json:"name"`
	Arguments string `json:"arguments"`
	Result    string `json:"result"`
	Error     string `json:"error,omitempty"`
}

// RegressionSet streams a TestCase a line for the workflows of a list: the first limit of them, or all if that is 0. The caller closes it.
func (c *Client) RegressionSet(ctx context.Context, filter ListFilter, limit int) (io.ReadCloser, error) {
	query := filter.query()
	query.Del("limit")
	if limit > 0 {
		query.Set("limit", strconv.Itoa(limit))
	}
	return c.download(ctx, get("/regression-set", query))
}
