package aep

import (
	"context"
	"iter"
	"net/url"
	"strconv"
)

// Conversation sums up all the runs that have one conversation id.
type Conversation struct {
	ID       string `json:"conversation_id"`
	TenantID string `json:"tenant_id"`
	// Input is the start of the first question. UserID, Name, Status and Output are the latest.
	Input      string `json:"input"`
	UserID     string `json:"user_id"`
	Name       string `json:"name"`
	Status     Status `json:"status"`
	Output     string `json:"output"`
	Runs       int64  `json:"runs"`
	FailedRuns int64  `json:"failed_runs"`
	ErrorCount int64  `json:"error_count"`
	Usage      *Usage `json:"usage,omitzero"`
	// Scores are its own together with those of its runs.
	Scores    []ScoreSum `json:"scores"`
	StartedAt string     `json:"started_at"`
	UpdatedAt string     `json:"updated_at"`
	// Truncated says that only its latest runs count: 1,000 in a list, and 100,000 in a transcript.
	Truncated bool `json:"truncated,omitzero"`
}

// Turn is one run of a conversation, with the messages that no earlier one had.
type Turn struct {
	Workflow
	// Number counts from 1.
	Number   int       `json:"number"`
	Messages []Message `json:"messages"`
	// Truncated says that the run was too long to be read whole.
	Truncated bool `json:"truncated"`
}

// TranscriptPage is a conversation with some of its turns.
type TranscriptPage struct {
	Conversation
	Turns      []Turn `json:"turns"`
	NextCursor string `json:"next_cursor"`
}

// Message is one message of a conversation.
type Message struct {
	// Role is system, user, assistant or tool. A sender may have others.
	Role string `json:"role"`
	// Text has a part that is not text as its type in brackets, such as "[image]".
	Text     string `json:"text"`
	Thinking string `json:"thinking,omitempty"`
	// Images are data URLs.
	Images    []string   `json:"images,omitempty"`
	ToolCalls []ToolCall `json:"tool_calls,omitempty"`
	// ToolCallID is the call that the message answers, ToolName that call's tool, and Error why it failed.
	ToolCallID string `json:"tool_call_id,omitempty"`
	ToolName   string `json:"tool_name,omitempty"`
	Error      string `json:"error,omitempty"`
	// StepID is the RunStep that it was read from, and Agent the name of that step's agent.
	StepID string `json:"step_id,omitempty"`
	Agent  string `json:"agent,omitempty"`
}

// ToolCall is a model's request to run a tool.
type ToolCall struct {
	ID   string `json:"id,omitempty"`
	Name string `json:"name"`
	// Arguments is text, usually JSON.
	Arguments string `json:"arguments"`
}

// Conversations lists those that have a chosen run, most recently active first.
func (c *Client) Conversations(ctx context.Context, filter ListFilter) iter.Seq2[Conversation, error] {
	return pages[Conversation](ctx, c, "conversations", get("/conversations", filter.query()))
}

// Conversation returns one with its first turns.
func (c *Client) Conversation(ctx context.Context, id string) (TranscriptPage, error) {
	return getJSON[TranscriptPage](ctx, c, getByID("/conversations/", id, "", url.Values{}))
}

// Turns yields the transcript of a conversation, but for as many of its first turns as skip says.
func (c *Client) Turns(ctx context.Context, id string, skip int) iter.Seq2[Turn, error] {
	return pages[Turn](ctx, c, "turns", getByID("/conversations/", id, "", queryOf("skip", strconv.Itoa(skip))))
}
