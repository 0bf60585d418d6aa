// Package session is the state machine of one side of a negotiation. It has no
// clock, storage or network: each input changes a Session and returns the
// messages to send. An input that returns an error has changed nothing.
package session

import (
	"slices"
	"time"

	"github.com/aep-pipeline/aep-pipeline/pkg/agentpair"
	"github.com/aep-pipeline/aep-pipeline/pkg/agentpair/message"
)

// Status is the state of a session.
type Status string

// The states. The last three are final.
const (
	Pending      Status = "pending"
	Live         Status = "live"
	Signed       Status = "signed"
	Closed       Status = "closed"
	OpenRejected Status = "open_rejected"
	OpenExpired  Status = "open_expired"
)

// Final reports whether nothing can follow.
func (s Status) Final() bool { return s == Closed || s == OpenRejected || s == OpenExpired }

// Role says who opened a session, whoever began the pairing.
type Role string

// The roles.
const (
	Initiator Role = "initiator"
	Recipient Role = "recipient"
)

// Other returns the peer's role.
func (r Role) Other() Role {
	if r == Initiator {
		return Recipient
	}
	return Initiator
}

// Why an input is refused.
const (
	ErrNotFound             agentpair.WireError = "session_not_found"
	ErrNotParticipant       agentpair.WireError = "not_a_participant"
	ErrNotLive              agentpair.WireError = "session_not_live"
	ErrNotSigned            agentpair.WireError = "session_not_signed"
	ErrThreadClosed         agentpair.WireError = "thread_closed"
	ErrInitiatorMismatch    agentpair.WireError = "initiator_mismatch"
	ErrOpenExpired          agentpair.WireError = "session_open_expired"
	ErrWrongRole            agentpair.WireError = "wrong_role"
	ErrBudgetExhausted      agentpair.WireError = "budget_exhausted"
	ErrExtensionOutstanding agentpair.WireError = "extension_outstanding"
	ErrProposalRequired     agentpair.WireError = "proposal_required"
	ErrChallengesIncomplete agentpair.WireError = "challenges_incomplete"
	ErrTestsNotGreen        agentpair.WireError = "tests_not_green"
	// The contract has the guards for these two, and no names.
	ErrHashMismatch agentpair.WireError = "artifact_hash_mismatch"
	ErrNotPending   agentpair.WireError = "session_not_pending"
)

// Reasons for a close that nobody has worded.
const (
	DeadlineExpired = "deadline_expired"
	BondRevoked     = "bond_revoked"
	ThreadClosed    = "thread_closed"
)

// OpenWindow is how long the recipient's person has to answer, if the deadline allows.
const OpenWindow = time.Hour

// Session is one side's view of a negotiation.
type Session struct {
	Thread    string        `json:"thread"`
	Peer      string        `json:"peer"`
	Role      Role          `json:"role"`
	Status    Status        `json:"status"`
	Terms     message.Terms `json:"terms"`
	CreatedAt time.Time     `json:"created_at"`
	// Tested is set if the bond had the testing profile when the session began.
	Tested bool `json:"tested"`

	// MaxTurns is the budget, with any extensions.
	MaxTurns       int      `json:"max_turns"`
	TurnCount      int      `json:"turn_count"`
	LockedSections []string `json:"locked_sections"`
	// Extension is the one that is outstanding.
	Extension         *Extension `json:"extension,omitzero"`
	DecidedExtensions []string   `json:"decided_extensions,omitempty"`

	Own    Side `json:"own"`
	Theirs Side `json:"theirs"`

	// Unasked is set while the question that the state calls for is not to be put to the person.
	Unasked Silence `json:"unasked,omitzero"`
	// Reason says why it was closed or rejected. It is empty after ratification.
	Reason         string `json:"reason,omitzero"`
	ReasonFromPeer bool   `json:"reason_from_peer,omitzero"`
}

// Side is what one party has done.
type Side struct {
	Challenged bool `json:"challenged,omitzero"`
	// Verdicts has the latest for each hash and runner.
	Verdicts []Verdict `json:"verdicts,omitempty"`
	// Hash is what it has signed. It is never replaced.
	Hash     string `json:"hash,omitzero"`
	Ratified bool   `json:"ratified,omitzero"`
}

// Outgoing is the messages that an input sends, in order.
type Outgoing []message.Message

// Open begins a session as its initiator.
func Open(thread, peer string, terms message.Terms, tested bool, now time.Time) (*Session, Outgoing, error) {
	switch {
	case terms.Budget.MaxTurns < 1 || terms.Budget.MaxTurns > message.MaxTurns:
		return nil, nil, agentpair.ErrInvalidPayload.Because("max_turns must be from 1 to %d", message.MaxTurns)
	case !now.Before(terms.Budget.Ends()):
		return nil, nil, agentpair.ErrInvalidPayload.Because("the deadline must be a time in UTC after %s", now.UTC().Format(time.RFC3339))
	}
	return begin(thread, peer, Initiator, terms, tested, now), Outgoing{message.Open{Terms: terms}}, nil
}

// Opened begins a session that a peer has asked for.
func Opened(thread, peer string, terms message.Terms, tested bool, now time.Time) (*Session, Outgoing) {
	s := begin(thread, peer, Recipient, terms, tested, now)
	return s, s.Expire(now)
}

func begin(thread, peer string, role Role, terms message.Terms, tested bool, now time.Time) *Session {
	return &Session{
		Thread: thread, Peer: peer, Role: role, Status: Pending, Terms: terms, CreatedAt: now, Tested: tested, MaxTurns: terms.Budget.MaxTurns,
	}
}

// ExpiresAt is the open limit of a session that has not been approved, and otherwise its deadline.
func (s *Session) ExpiresAt() time.Time {
	deadline, limit := s.Terms.Budget.Ends(), s.CreatedAt.Add(OpenWindow)
	if (s.Status == Pending || s.Status == OpenExpired) && limit.Before(deadline) {
		return limit
	}
	return deadline
}

// Expirable reports whether time alone can end the session.
func (s *Session) Expirable() bool { return s.Status == Pending || s.Status == Live }

func (s *Session) overdue(now time.Time) bool { return s.Expirable() && !now.Before(s.ExpiresAt()) }

// Expire ends a session whose time is up. Receive what is waiting first.
func (s *Session) Expire(now time.Time) Outgoing {
	switch {
	case !s.overdue(now):
	case s.Status == Live:
		s.end(Closed, DeadlineExpired)
	default:
		s.end(OpenExpired, "")
		if s.Role == Recipient {
			return Outgoing{message.OpenExpired{}}
		}
	}
	return nil
}

// Revoke ends an unfinished session without a word to the peer.
func (s *Session) Revoke() {
	if !s.Status.Final() {
		s.end(Closed, BondRevoked)
	}
}

// CoSignedHash is the hash that both people have ratified, or "".
func (s *Session) CoSignedHash() string {
	if s.Own.Ratified && s.Theirs.Ratified {
		return s.Own.Hash
	}
	return ""
}

// Cause returns the Reason if it is DeadlineExpired or BondRevoked, and not someone's own words.
func (s *Session) Cause() string {
	if !s.ReasonFromPeer && (s.Reason == DeadlineExpired || s.Reason == BondRevoked) {
		return s.Reason
	}
	return ""
}

func (s *Session) enter(status Status) {
	s.Status, s.Extension, s.Unasked = status, nil, ""
}

func (s *Session) end(status Status, reason string) {
	s.enter(status)
	s.Reason = reason
}

// advance makes the move that follows once both sides have signed, or have ratified.
func (s *Session) advance() {
	switch {
	case s.Status == Live && s.Own.Hash != "" && s.Own.Hash == s.Theirs.Hash:
		s.enter(Signed)
	case s.Status == Signed && s.CoSignedHash() != "":
		s.enter(Closed)
	}
}

// require returns the error for an input that needs one of the states.
func (s *Session) require(states ...Status) error {
	switch {
	case s.Status.Final():
		return ErrThreadClosed.Because("the session is %s", s.Status)
	case slices.Contains(states, s.Status):
		return nil
	case states[0] == Pending:
		return ErrNotPending.Because("it is %s", s.Status)
	case states[0] == Signed:
		return ErrNotSigned.Because("it is %s", s.Status)
	}
	return ErrNotLive.Because("it is %s", s.Status)
}

// requireInTime is require for the side's own inputs, which the clock bars even before Expire has run.
func (s *Session) requireInTime(now time.Time, states ...Status) error {
	switch err := s.require(states...); {
	case s.Status == OpenExpired && states[0] == Pending, err == nil && s.Status == Pending && s.overdue(now):
		return ErrOpenExpired
	case err == nil && s.overdue(now):
		return ErrThreadClosed.Because("the deadline has passed")
	default:
		return err
	}
}
