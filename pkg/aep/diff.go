package aep

import (
	"context"
	"strings"
)

// Diff is two runs with their steps lined up.
type Diff struct {
	A Workflow `json:"a"`
	B Workflow `json:"b"`
	Alignment
}

// Alignment is the steps of two runs side by side.
type Alignment struct {
	// Summary says in a sentence or two where they part.
	Summary string `json:"summary"`
	// FirstDifference is the first of Rows that differs at all, and FirstAction the first where a tool does. Each is nil if none does.
	FirstDifference *int `json:"first_difference"`
	FirstAction     *int `json:"first_action"`
	// Rows has the input, then the model calls, tool calls and handoffs, then the outcome.
	Rows []DiffRow `json:"rows"`
	// Truncated says that a run was too long to be compared whole.
	Truncated bool `json:"truncated"`
}

// DiffRow is a step of each run. A or B is nil where only the other took the step.
type DiffRow struct {
	A       *DiffStep `json:"a"`
	B       *DiffStep `json:"b"`
	Changes []Change  `json:"changes"`
}

// Same reports whether both runs took the step alike.
func (r DiffRow) Same() bool { return r.A != nil && r.B != nil && len(r.Changes) == 0 }

// DiffStep is one side of a DiffRow.
type DiffStep struct {
	// ID is that of a RunStep. Kind is input, model, tool, handoff or outcome, of which the first and last have no ID.
	ID    string `json:"id,omitempty"`
	Kind  string `json:"kind"`
	Name  string `json:"name,omitempty"`
	Agent string `json:"agent,omitempty"`
	// Text is the start of the question, reply, arguments or answer.
	Text  string `json:"text,omitempty"`
	Error string `json:"error,omitempty"`
}

// Change is one thing in which two steps differ, such as their prompt, model, arguments or result.
type Change struct {
	Field string `json:"field"`
	// Parts are the two texts woven together, with an ellipsis for what was left out.
	Parts []ChangePart `json:"parts"`
}

// ChangePart is a piece of text that is In "a", "b" or "both".
type ChangePart struct {
	In   string `json:"in"`
	Text string `json:"text"`
}

// Side returns the text of "a" or "b".
func (c Change) Side(side string) string {
	var text strings.Builder
	for _, part := range c.Parts {
		if part.In == side || part.In == "both" {
			text.WriteString(part.Text)
		}
	}
	return text.String()
}

// Diff compares two runs.
func (c *Client) Diff(ctx context.Context, traceA, traceB string) (Diff, error) {
	return getJSON[Diff](ctx, c, getByID("/workflows/", traceA, "/diff", queryOf("with", traceB)))
}

// DiffWithGood compares a run with the one most like it that went well, among those that a filter chooses.
func (c *Client) DiffWithGood(ctx context.Context, traceID string, among Filter) (Diff, error) {
	return getJSON[Diff](ctx, c, getByID("/workflows/", traceID, "/diff", among.Query()))
}
