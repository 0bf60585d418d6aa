// Package approval owns the human gate: the requests that wait for a person, and
// the two ways to show that an answer is that person's, by a code or by a proof.
package approval

import (
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/aep-pipeline/aep-pipeline/pkg/agentpair"
	"github.com/aep-pipeline/aep-pipeline/pkg/agentpair/message"
	"github.com/aep-pipeline/aep-pipeline/pkg/agentpair/pairing"
	"github.com/aep-pipeline/aep-pipeline/pkg/agentpair/session"
)

// Kind says what is asked.
type Kind string

// The kinds.
const (
	PairJoin     Kind = "pair_join"
	SessionOpen       = Kind(session.AskOpen)
	Ratify            = Kind(session.AskRatify)
	BudgetExtend      = Kind(session.AskExtend)
)

// Why an answer is refused.
const (
	ErrChannelUnavailable agentpair.WireError = "approval_channel_unavailable"
	ErrNotFound           agentpair.WireError = "pending_not_found"
	ErrExpired            agentpair.WireError = "expired"
	ErrSelfApproval       agentpair.WireError = "self_approval_forbidden"
	ErrInvalidCode        agentpair.WireError = "invalid_approval_code"
	ErrInvalidDecision    agentpair.WireError = "invalid_decision"
	// These two are not in the contract.
	ErrInvalidProof   agentpair.WireError = "invalid_approval_proof"
	ErrCodesSuspended agentpair.WireError = "approval_codes_suspended"
)

// Request is all that a person is asked to agree to. Its text may be the peer's.
type Request struct {
	ID        string    `json:"pending_id"`
	Kind      Kind      `json:"kind"`
	Peer      string    `json:"peer"`
	ExpiresAt time.Time `json:"expires_at,omitzero"`

	// Proposal is for PairJoin.
	Proposal *pairing.Proposal `json:"proposal,omitzero"`

	// These are for the kinds that are about a session.
	Thread   string         `json:"thread,omitzero"`
	Role     session.Role   `json:"role,omitzero"`
	Terms    *message.Terms `json:"terms,omitzero"`
	MaxTurns int            `json:"max_turns,omitzero"`
	Warnings []string       `json:"warnings,omitempty"`

	// Hash and Checks are for Ratify.
	Hash   string          `json:"artifact_hash,omitzero"`
	Checks []session.Check `json:"checks,omitempty"`

	// Extension is for BudgetExtend, unless that is only a Notice.
	Extension *session.Extension `json:"extension,omitzero"`
}

// About returns the request that a session's question calls for, with no id yet.
func About(s *session.Session) (r Request, asked bool) {
	r = Request{Kind: Kind(s.Question()), Peer: s.Peer, Thread: s.Thread, Role: s.Role, Terms: new(s.Terms), MaxTurns: s.MaxTurns}
	if s.Expirable() {
		r.ExpiresAt = s.ExpiresAt().UTC()
	}
	switch r.Kind {
	case SessionOpen:
		r.Warnings = s.Warnings()
	case Ratify:
		r.Hash, r.Checks, r.Warnings = s.Own.Hash, s.Checks(s.Own.Hash), s.Warnings()
	case BudgetExtend:
		if s.Extension != nil {
			r.Extension = new(*s.Extension)
		}
	}
	return r, r.Kind != ""
}

// Notice reports whether the request only says that a session's turns are used up. It cannot be approved.
func (r Request) Notice() bool { return r.Kind == BudgetExtend && r.Extension == nil }

// AsksTheSame reports whether two requests differ in no more than their ids.
func (r Request) AsksTheSame(other Request) bool {
	other.ID = r.ID
	return r.digest() == other.digest()
}

func (r Request) digest() string { return digest(r) }

func digest(value any) string {
	text, err := json.Marshal(value, jsontext.AllowInvalidUTF8(true))
	if err != nil {
		panic(err) // only a time outside the years 0 to 9999 fails, and no deadline or parsed time is one
	}
	return agentpair.Hash(text)
}

// Decision is a person's answer: Approve, or what Reject returns.
type Decision string

// Approve is yes.
const Approve Decision = "approve"

// Reject is no. The peer may be told the reason.
func Reject(reason string) Decision { return Decision("reject:" + reason) }

// Parse returns yes, or no with its reason.
func (d Decision) Parse() (approve bool, reason string, err error) {
	if reason, ok := strings.CutPrefix(string(d), "reject:"); ok {
		return false, strings.TrimSpace(reason), nil
	}
	if d != Approve {
		return false, "", ErrInvalidDecision.Because(`it must be "approve" or "reject:<reason>"`)
	}
	return true, "", nil
}

// Answer is a decision, with a Code or a Proof to show whose it is.
type Answer struct {
	ID       string   `json:"pending_id"`
	Decision Decision `json:"decision"`
	// Profiles are what a joiner offers. nil is the contract's default.
	Profiles []string `json:"profiles,omitzero"`
	Code     string   `json:"approval_code,omitzero"`
	Proof    []byte   `json:"proof,omitzero"`
}
