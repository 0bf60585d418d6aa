// Package facts owns what the server understands of an event's payload. It
// turns a stored event, native or made from a span, into a few small fields.
//
// A payload is free-form, so a member of the wrong type is taken as absent.
// Every text is valid UTF-8 without NUL, and of bounded length.
package facts

import (
	"time"

	"github.com/aep-pipeline/aep-pipeline/pkg/aep"
	"github.com/aep-pipeline/aep-pipeline/pkg/otlp/dialect"
	"github.com/aep-pipeline/aep-pipeline/pkg/run/messages"
	"github.com/aep-pipeline/aep-pipeline/pkg/run/usage"
)

// The kinds of step that mean something to the server. A span may have others.
const (
	KindAgent     = dialect.KindAgent
	KindChain     = dialect.KindChain
	KindModel     = dialect.KindModel
	KindTool      = dialect.KindTool
	KindGuardrail = dialect.KindGuardrail
	KindTask      = "task"
	KindHandoff   = dialect.KindHandoff
	KindOther     = dialect.KindOther
)

// MaxTextBytes is where a name or a message is cut. Ids keep the length that ingest allows.
const MaxTextBytes = 256

// Event is what is known of one event by itself. A text that it does not have is "".
type Event struct {
	ID, Cause                      string
	Session, ParentSession, Source string
	Type                           aep.Type
	Role                           aep.Role
	// Time is, for a span, its end. Seq is the order of arrival.
	Time time.Time
	Seq  int64

	// Span says that the event is a whole step: a span, or a log record that stands in
	// for one. Then Cause is the span that contains it.
	Span bool
	// Log says that it is a log record that only adds to what its span, Cause, says.
	Log bool
	// Logged says that it is a Span that a log record stands in for. Its run has no span that ends it.
	// MayRetry says that its sender may try it again, if it failed.
	Logged, MayRetry bool
	// Part says that it is a piece of a tool call, such as the wait for permission, and tells how the whole went.
	// On a native event it says that a block stopped its task, unless more work follows.
	Part bool
	// MayWait says that it is a tool which waits for approval, unless its sender keeps all content back.
	MayWait bool
	// Outermost says that no span above this one is to be expected: its parent is in
	// another process, or its sender has no span for a whole run.
	Outermost bool
	// Unfinished says that the span was sent as it began. SpanID is then the ID that it will have once it has ended.
	// The record of a sub-agent has one too: the Cause of the records that are its work.
	Unfinished bool
	SpanID     string
	// Waits says that the span does no work of its own, as a web framework's receive does.
	Waits bool
	// Groups says that an agent's span or a task may only hold agents, as an unnamed graph does, and that its end proves nothing.
	// Node says that a span is a node of a graph, which shows its parent to be that graph. On a
	// native event it says that the task, or the handoff to it, is one of the nodes that an agent is built of.
	Groups, Node bool

	// An event is at most one of these three. Interrupted means that it hands over to a
	// person. Other exceptions that only steer a framework are none of them.
	Failed, Blocked, Interrupted bool
	// Cancelled says that it was stopped from outside, which is a failure unless one around it was the reason.
	Cancelled bool
	// Answer says that it ends with a result for whoever asked. WantsTools says that a model asked for tools instead.
	Answer, WantsTools bool
	// Asks is false if Asked is sure to be "".
	Asks bool

	// HasDuration is false if there is no payload.duration_ms, or the span's times were impossible.
	HasDuration bool
	Duration    time.Duration
	// FirstToken is how long a model took to begin its reply, or 0.
	FirstToken time.Duration

	Kind, Subject string
	Agent         string
	Tool          string
	Model         string
	Task, ToAgent string
	// CallID ties a call to its result. ResponseID is the provider's id of a model's reply.
	CallID, ResponseID string
	// Error is the most telling message of a failure, with no traceback. ErrorType is the exception's class.
	Error, ErrorType       string
	Policy, Action, Reason string // Action is payload.action_blocked

	// Arguments is a hash of a tool's arguments, whatever their spacing and order of keys, or 0.
	Arguments uint64
	// Labels are hashes of name=value.
	Labels []uint64

	// Usage is nil unless the event reports tokens or a cost.
	Usage *usage.Line
	// About is nil unless the event says some of it.
	About    *About
	Workload *Workload

	// body is the event's JSON, or nil once asked and answer have been read from it.
	body []byte
	// sources, if not nil, spare a second reading of body.
	sources       *messages.Sources
	asked, answer string
	ownsBody      bool
}

// About is what an event says of the run that it is part of.
type About struct {
	Conversation, User, Environment, Release string
	Tags                                     []string
}

func (e *Event) succeeded() bool { return !e.Failed && !e.Blocked && !e.Interrupted }

// Start is Time less Duration.
func (e *Event) Start() time.Time { return e.Time.Add(-e.Duration) }

// EndsTask reports whether the type is task.completed or task.failed.
func (e *Event) EndsTask() bool { return e.Type == aep.TaskCompleted || e.Type == aep.TaskFailed }

// TextBytes counts the texts that events seldom have in common, for those who bound their memory.
func (e *Event) TextBytes() int {
	bytes := len(e.body) + len(e.asked) + len(e.answer) + 8*len(e.Labels)
	for _, text := range [...]string{e.ID, e.Cause, e.Session, e.Subject, e.Task, e.CallID, e.Error, e.Reason} {
		bytes += len(text)
	}
	if w := e.Workload; w != nil {
		bytes += 128 * (2 + len(w.Nodes) + len(w.Edges))
	}
	return bytes
}
