package aep

import "bytes"

// Status is the state of a session or workflow.
type Status string

// The states. Stalled is Running with no event for 15 minutes, and Waiting has ended by handing over to a person.
const (
	Running   Status = "running"
	Completed Status = "completed"
	Failed    Status = "failed"
	Stalled   Status = "stalled"
	Waiting   Status = "waiting"
)

// StoredEvent is an event that was read back. It encodes as its JSON.
type StoredEvent struct {
	Event
	// JSON is the event exactly as the server sent it.
	JSON []byte
}

// UnmarshalJSON decodes the event and keeps a copy of data.
func (e *StoredEvent) UnmarshalJSON(data []byte) error {
	e.JSON = bytes.Clone(data)
	return e.Event.UnmarshalJSON(data)
}

// MarshalJSON returns e.JSON.
func (e StoredEvent) MarshalJSON() ([]byte, error) { return e.JSON, nil }

// Session summarises one agent's events.
type Session struct {
	ID              string `json:"session_id"`
	TraceID         string `json:"trace_id"`
	TenantID        string `json:"tenant_id"`
	Source          string `json:"source"`
	ParentSessionID string `json:"parent_session_id,omitzero"`
	Role            Role   `json:"agent_role,omitzero"`
	Status          Status `json:"status"`
	EventCount      int64  `json:"event_count"`
	ErrorCount      int64  `json:"error_count"`
	// The times are in the sender's spelling; ParseTime gives the instants.
	StartedAt string `json:"started_at"`
	UpdatedAt string `json:"updated_at"`
}

// Node is a session and those it started.
type Node struct {
	Session Session `json:"session"`
	// Orphan marks a session whose parent is not there, and Cycle one that is its own ancestor.
	Orphan   bool   `json:"orphan,omitzero"`
	Cycle    bool   `json:"cycle,omitzero"`
	Children []Node `json:"children"`
	// Usage leaves out the children. Only the nodes of a workflow have it.
	Usage *Usage `json:"usage,omitzero"`
}

// Workflow summarises the sessions of one trace.
type Workflow struct {
	TraceID      string `json:"trace_id"`
	TenantID     string `json:"tenant_id"`
	Source       string `json:"source"`
	Status       Status `json:"status"`
	SessionCount int64  `json:"session_count"`
	EventCount   int64  `json:"event_count"`
	ErrorCount   int64  `json:"error_count"`
	StartedAt    string `json:"started_at"`
	UpdatedAt    string `json:"updated_at"`
	// Tree is filled in by Client.Workflow, and not in lists.
	Tree []Node `json:"tree,omitzero"`
	// ResumedBy is the run that followed a Waiting one in its conversation. Lists leave it out too.
	ResumedBy string `json:"resumed_by,omitzero"`

	// Name is the outermost agent's. Input and Output are the start of what was asked and of the answer.
	Name   string `json:"name,omitzero"`
	Input  string `json:"input,omitzero"`
	Output string `json:"output,omitzero"`
	// Failure is why the run failed, in one line.
	Failure        string   `json:"failure,omitzero"`
	DurationMS     float64  `json:"duration_ms,omitzero"`
	Usage          *Usage   `json:"usage,omitzero"`
	ConversationID string   `json:"conversation_id,omitzero"`
	UserID         string   `json:"user_id,omitzero"`
	Environment    string   `json:"environment,omitzero"`
	Release        string   `json:"release,omitzero"`
	Tags           []string `json:"tags,omitempty"`
	// Scores are those of the run and its steps.
	Scores []ScoreSum `json:"scores,omitempty"`
}

// Graph is a workflow's events, joined from cause to effect.
type Graph struct {
	TraceID  string        `json:"trace_id"`
	TenantID string        `json:"tenant_id"`
	Nodes    []StoredEvent `json:"nodes"`
	Edges    []Edge        `json:"edges"`
	RootIDs  []string      `json:"root_ids"`
	Sessions []Session     `json:"sessions"`
}

// Edge says that the event From caused the event To.
type Edge struct {
	From         string `json:"from"`
	To           string `json:"to"`
	CrossSession bool   `json:"cross_session"`
	Cycle        bool   `json:"cycle,omitzero"`
}

// Metrics are a tenant's counts.
type Metrics struct {
	Received             int64          `json:"received"`
	Accepted             int64          `json:"accepted"`
	Rejected             int64          `json:"rejected"`
	Duplicates           int64          `json:"duplicates"`
	ByType               map[Type]int64 `json:"byType"`
	SessionCount         int64          `json:"session_count"`
	WorkflowCount        int64          `json:"workflow_count"`
	SubagentSessionCount int64          `json:"subagent_session_count"`
	FailureCount         int64          `json:"failure_count"`
	MaxTreeDepth         int            `json:"max_tree_depth"`
	// Partial is set while Received, Rejected and Duplicates cannot be had.
	Partial bool `json:"partial,omitzero"`
}

// Rejection is an event that the server refused.
type Rejection struct {
	ID        string   `json:"id"`
	Time      string   `json:"ts"`
	TenantID  string   `json:"tenant_id"`
	EventID   string   `json:"event_id"`
	EventType string   `json:"event_type"`
	SessionID string   `json:"session_id"`
	Reason    string   `json:"reason"`
	Detail    string   `json:"detail"`
	Errors    []string `json:"errors"`
}

// Health is the state of a server and of what it depends on.
type Health struct {
	OK      bool   `json:"ok"`
	Service string `json:"service"`
	Version string `json:"version"`
	// Checks holds "ok" or "error" for each dependency.
	Checks map[string]string `json:"checks"`
}
