// Package facts owns what the server understands of an event's payload. It
// turns a stored event, native or made from a span, into a few small fields.
//
// A payload is free-form, so a member of the wrong type is taken as absent.
// Every text is valid UTF-8 without NUL, and of bounded length.
package facts

import (
	"time"

	"github.com/aep-pipeline/aep-pipeline/pkg/aep"
	"github.com/aep-pipeline/aep-pipeline/pkg/run/usage"
)

// The values of Event.Kind that mean something to the server.
const (
	KindAgent = "agent"
	KindModel = "model"
	KindTool  = "tool"
)

// Event is what is known of one event. A text that it does not have is "".
type Event struct {
	ID, Cause       string
	Session, Source string
	Type            aep.Type
	Role            aep.Role
	// Time is, for a span, its end. Seq is the order of arrival.
	Time time.Time
	Seq  int64

	// Span says that the event was made from a span. Then Cause is the span that contains it.
	Span bool
	// Failed says that the type is task.failed or error.raised, or that payload.error is set.
	Failed bool
	// HasDuration is false if there is no payload.duration_ms, or the span's times were impossible.
	HasDuration bool
	Duration    time.Duration

	Kind, Subject string
	Agent         string // payload.agent_name
	Tool          string // payload.tool_name, or else payload.tool
	Model         string
	Task, ToAgent string
	Conversation  string
	// Error is payload.error, or its message. For a failure it may also be payload.message.
	Error                  string
	Policy, Action, Reason string // Action is payload.action_blocked
	// Arguments is a hash of a tool's arguments, whatever their spacing and order of keys, or 0.
	Arguments uint64
	// Labels are hashes of name=value.
	Labels []uint64

	// Usage is nil unless the event reports tokens or a cost.
	Usage    *usage.Line
	Workload *Workload
}

// Start is Time less Duration.
func (e *Event) Start() time.Time { return e.Time.Add(-e.Duration) }

// EndsTask reports whether the type is task.completed or task.failed.
func (e *Event) EndsTask() bool { return e.Type == aep.TaskCompleted || e.Type == aep.TaskFailed }

// Workload is payload.workload: the run that an event is part of.
type Workload struct {
	ID, Name, Version            string
	LogicID, RunID, DeploymentID string
	Node                         Node
	// Nodes and Edges are the declared graph, on the event that carries it.
	Nodes []Node
	Edges []Edge
}

// Node is a node of a workload.
type Node struct{ ID, Name, Role string }

// Edge joins two nodes, by name.
type Edge struct{ Source, Target string }
