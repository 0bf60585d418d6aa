package mcpserver

import (
	"cmp"
	"context"

	"github.com/aep-pipeline/aep-pipeline/pkg/aep"
	"github.com/aep-pipeline/aep-pipeline/pkg/run/messages"
)

const (
	// spokenBytes is for what a user or a model said, and toolBytes for instructions, arguments and results.
	spokenBytes, toolBytes = 1500, 300
	// mostInLine bounds the messages of a turn and the tool calls of a test case, so that one always fits a page.
	mostInLine = 20
)

type chosenRunsInput struct {
	period
	aep.Filter
	Skip int `json:"skip,omitempty" jsonschema:"how many to leave out, to go on from an earlier reply"`
}

func (t tools) listConversations(ctx context.Context, in chosenRunsInput, p *page) error {
	filter := aep.ListFilter{Runs: in.Filter, PageSize: 50}
	if err := in.parse(&filter.Since, &filter.Until); err != nil {
		return err
	}
	return fill(p, in.Skip, t.client.Conversations(ctx, filter), whole)
}

type conversationInput struct {
	ConversationID string `json:"conversation_id"`
	Skip           int    `json:"skip,omitempty" jsonschema:"how many lines to leave out, to go on from an earlier reply"`
}

// readConversation gives a line for each turn, and then one for each of its messages.
func (t tools) readConversation(ctx context.Context, in conversationInput, p *page) error {
	lines := func(yield func(any, error) bool) {
		for turn, err := range t.client.Turns(ctx, in.ConversationID, 0) {
			if !yield(briefRun(turn.Number, turn.Workflow), err) {
				return
			}
			for _, m := range turn.Messages {
				if !yield(briefMessage(m), nil) {
					return
				}
			}
		}
	}
	return fill(p, in.Skip, lines, whole)
}

func briefRun(turn int, w aep.Workflow) any {
	return struct {
		Turn       int            `json:"turn,omitzero"`
		TraceID    string         `json:"trace_id"`
		Status     aep.Status     `json:"status"`
		Errors     int64          `json:"error_count,omitzero"`
		Failure    string         `json:"failure,omitempty"`
		ResumedBy  string         `json:"resumed_by,omitempty"`
		Release    string         `json:"release,omitempty"`
		DurationMS float64        `json:"duration_ms"`
		CostUSD    *float64       `json:"cost_usd,omitzero"`
		Scores     []aep.ScoreSum `json:"scores,omitempty"`
	}{turn, w.TraceID, w.Status, w.ErrorCount, w.Failure, w.ResumedBy, w.Release, w.DurationMS, cmp.Or(w.Usage, &aep.Usage{}).CostUSD, w.Scores}
}

func briefMessage(m aep.Message) aep.Message {
	m.Images, m.Thinking, m.ToolCallID, m.ToolCalls = nil, "", "", m.ToolCalls[:min(len(m.ToolCalls), mostInLine)]
	limit := spokenBytes
	if m.Role == messages.Tool || m.Role == messages.System {
		limit = toolBytes
	}
	shorten(limit, &m.Text, &m.Error)
	// Only what was shortened needs a way to the whole.
	if len(m.Text) <= limit {
		m.StepID = ""
	}
	for i := range m.ToolCalls {
		m.ToolCalls[i].ID = ""
		shorten(toolBytes, &m.ToolCalls[i].Name, &m.ToolCalls[i].Arguments)
	}
	return m
}
