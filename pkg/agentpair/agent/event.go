package agent

import (
	"github.com/aep-pipeline/aep-pipeline/pkg/agentpair"
	"github.com/aep-pipeline/aep-pipeline/pkg/agentpair/approval"
	"github.com/aep-pipeline/aep-pipeline/pkg/agentpair/message"
	"github.com/aep-pipeline/aep-pipeline/pkg/agentpair/session"
)

// EventKind says what has happened, and which fields of an Event are set.
type EventKind int

// The kinds of Event.
const (
	// Bonded has only the Peer.
	Bonded EventKind = iota + 1
	// SessionBegan and SessionEnded have the Session.
	SessionBegan
	SessionEnded
	// MessageSent and MessageReceived have the Message, and the Session that it has moved.
	MessageSent
	MessageReceived
	// GateOpened and GateClosed have the Request, and the second its Result.
	GateOpened
	GateClosed
	// Refused has the Code of a guard that has stopped an answer or an input to a session.
	Refused
)

// GateResult is how a request has ended.
type GateResult string

// The results.
const (
	Approved GateResult = "approved"
	Rejected GateResult = "rejected"
	// Withdrawn follows the fifth wrong code.
	Withdrawn GateResult = "withdrawn"
	// Lapsed is a request that no longer needs an answer.
	Lapsed GateResult = "lapsed"
)

// Event is one thing that an agent has done. It holds no secret, but does hold content.
type Event struct {
	Kind EventKind
	// Agent is this agent's id. Thread is empty for what is about a pairing.
	Agent, Peer, Thread string

	Session *session.Session
	Message message.Message
	Request *approval.Request
	Result  GateResult
	Code    agentpair.WireError
}
