package mcpserver

import (
	"cmp"
	"context"
	"errors"
	"io"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/aep-pipeline/aep-pipeline/pkg/aep"
	"github.com/aep-pipeline/aep-pipeline/pkg/eventjson"
	"github.com/aep-pipeline/aep-pipeline/pkg/run/messages"
)

const (
	// spokenBytes is for what a user or a model said, and toolBytes for instructions, arguments and results.
	spokenBytes, toolBytes = 1500, 300
	// mostInLine bounds the messages of a turn and the tool calls of a test case, so that one always fits a page.
	mostInLine = 20
)

func (t tools) addConversations(server *mcp.Server) {
	add(server, "list_conversations", "List conversations, most recently active first, with their first question, failures, cost and scores.", t.listConversations)
	add(server, "read_conversation", "Read a conversation turn by turn, each message once, with tool calls. Long texts are shortened.", t.readConversation)
	add(server, "compare_runs", "Say how a run differs from another or, if none is named, from the most similar run that went well: where they first part, and each step that differs.", t.compareRuns)
	add(server, "list_test_cases", "Give runs as test cases: input, output, tool calls, failure and scores, shortened. The command `aep regression-set` saves them whole.", t.listTestCases)
}

// shorten cuts texts to a number of bytes each.
func shorten(bytes int, texts ...*string) {
	for _, text := range texts {
		if len(*text) > bytes {
			*text = eventjson.Clip(*text, bytes) + "…"
		}
	}
}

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
	return fill(p, in.Skip, t.client.Conversations(ctx, filter), func(c aep.Conversation) any { return c })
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
	return fill(p, in.Skip, lines, func(line any) any { return line })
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

type compareInput struct {
	TraceID string   `json:"trace_id"`
	With    string   `json:"with,omitempty" jsonschema:"the trace id of the other run; leave it out for the most similar one that went well"`
	Release string   `json:"release,omitempty" jsonschema:"look for that good run only in this release"`
	Scores  []string `json:"score,omitempty" jsonschema:"what makes a run good, such as toxicity<0.2; by default a higher score is better, and one under 0.5 is bad"`
	Skip    int      `json:"skip,omitempty" jsonschema:"how many to leave out, to go on from an earlier reply"`
}

func (t tools) compareRuns(ctx context.Context, in compareInput, p *page) (err error) {
	var diff aep.Diff
	if in.With != "" {
		diff, err = t.client.Diff(ctx, in.TraceID, in.With)
	} else {
		diff, err = t.client.DiffWithGood(ctx, in.TraceID, aep.Filter{Release: in.Release, Scores: in.Scores})
	}
	if err != nil {
		return err
	}
	p.add(struct {
		Summary string `json:"summary"`
		A       any    `json:"a"`
		B       any    `json:"b"`
	}{diff.Summary, briefRun(0, diff.A), briefRun(0, diff.B)})
	if diff.Truncated {
		p.notef("A run was too long to be compared whole.")
	}
	differing := func(yield func(int, error) bool) {
		for n, row := range diff.Rows {
			if !row.Same() && !yield(n, nil) {
				return
			}
		}
	}
	p.notef("Steps that are the same in both are left out.")
	return fill(p, in.Skip, differing, func(n int) any { return briefRow(n, diff.Rows[n]) })
}

func briefRow(n int, row aep.DiffRow) any {
	type change struct {
		Field string `json:"field"`
		A     string `json:"a"`
		B     string `json:"b"`
	}
	line := struct {
		Step    int           `json:"step"`
		Kind    string        `json:"kind,omitempty"`
		Name    string        `json:"name,omitempty"`
		Events  []string      `json:"event_ids,omitempty"`
		Changes []change      `json:"changes,omitempty"`
		OnlyA   *aep.DiffStep `json:"only_in_a,omitzero"`
		OnlyB   *aep.DiffStep `json:"only_in_b,omitzero"`
	}{Step: n}
	if row.A == nil || row.B == nil {
		line.OnlyA, line.OnlyB = row.A, row.B
		return line
	}
	line.Kind = row.A.Kind
	if row.A.ID != "" {
		line.Name, line.Events = row.A.Name, []string{row.A.ID, row.B.ID}
	}
	for _, c := range row.Changes {
		one := change{c.Field, c.Side("a"), c.Side("b")}
		shorten(2*toolBytes, &one.A, &one.B)
		line.Changes = append(line.Changes, one)
	}
	return line
}

func (t tools) listTestCases(ctx context.Context, in chosenRunsInput, p *page) error {
	filter := aep.ListFilter{Runs: in.Filter}
	if err := in.parse(&filter.Since, &filter.Until); err != nil {
		return err
	}
	// No page has room for more.
	const mostInPage = 100
	download, err := t.client.RegressionSet(ctx, filter, max(in.Skip, 0)+mostInPage+1)
	if err != nil {
		return err
	}
	defer download.Close()
	cases := func(yield func(aep.TestCase, error) bool) {
		for decoder := jsontext.NewDecoder(download); ; {
			var one aep.TestCase
			if err := json.UnmarshalDecode(decoder, &one); errors.Is(err, io.EOF) || !yield(one, err) {
				return
			}
		}
	}
	return fill(p, in.Skip, cases, func(c aep.TestCase) any {
		c.Truncated = c.Truncated || len(c.ToolCalls) > mostInLine
		c.ToolCalls = slices.Clone(c.ToolCalls[:min(len(c.ToolCalls), mostInLine)])
		shorten(spokenBytes, &c.Input, &c.Output)
		for i := range c.ToolCalls {
			use := &c.ToolCalls[i]
			shorten(toolBytes/2, &use.Name, &use.Arguments, &use.Result, &use.Error)
		}
		return struct {
			aep.TestCase
			// It hides the messages behind their number.
			History int `json:"history"`
		}{c, len(c.History)}
	})
}
