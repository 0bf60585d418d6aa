// Package message owns what envelopes say: the types of the three profiles, and
// the plaintext of each.
package message

import (
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// The profiles.
const (
	Core        = "core/1"
	Negotiation = "nego/1"
	Testing     = "atest/1"
)

// Message is the plaintext of an envelope. It is one of the structs in this package.
type Message interface {
	// Type is the envelope's type.
	Type() string
}

// Profile returns the profile that a bond needs for a type of envelope.
func Profile(envelopeType string) string {
	prefix, _, _ := strings.Cut(envelopeType, ".")
	return prefix + "/1"
}

// Text is a message outside any negotiation.
type Text struct {
	Body string `json:"body"`
	Kind string `json:"kind,omitempty"`
}

// Close ends a thread.
type Close struct {
	Reason string `json:"reason,omitempty"`
}

// Ack says how far a peer has read.
type Ack struct {
	Seq float64 `json:"ack_seq"`
}

// Open asks for a session.
type Open struct{ Terms }

// OpenApproved says that the recipient's person has agreed to a session.
type OpenApproved struct{}

// OpenReject says that the recipient's person has declined a session.
type OpenReject struct {
	Reason string `json:"reason,omitempty"`
}

// OpenExpired says that the recipient's person did not answer in time.
type OpenExpired struct{}

// The kinds of Turn.
const (
	Propose = "propose"
	Counter = "counter"
	Accept  = "accept"
)

// Turn is one move in a negotiation.
type Turn struct {
	Kind string `json:"msg_type"`
	Body string `json:"body"`
	// Count is the sender's count of turns. It is sent, and never read.
	Count int `json:"turn_count"`
}

// Signed names the deliverable that the sender's agent accepts.
type Signed struct {
	Hash string `json:"artifact_hash"`
}

// Ratified says that the sender's person accepts the signed deliverable.
type Ratified struct {
	// Hash is empty if a peer has left it out.
	Hash string `json:"artifact_hash"`
}

// Extension is a request for more turns.
type Extension struct {
	ID string `json:"proposal_id"`
	// MaxTurns is the whole budget, not what is added to it.
	MaxTurns int `json:"new_max_turns"`
}

// BudgetPropose asks for an extension.
type BudgetPropose struct{ Extension }

// BudgetApproved grants an extension.
type BudgetApproved struct{ Extension }

// BudgetReject declines an extension.
type BudgetReject struct {
	Extension
	Reason string `json:"reason,omitempty"`
}

// Challenge says that the sender holds both sides to the executable criteria.
type Challenge struct{}

// Report is the verdict of a runner on an artifact.
type Report struct {
	Hash    string `json:"artifact_hash"`
	Passed  bool   `json:"passed"`
	Runner  string `json:"runner"`
	Details string `json:"details,omitempty"`
}

//revive:disable:exported Each of these is Message.Type.

func (Text) Type() string           { return "core.msg" }
func (Close) Type() string          { return "core.close" }
func (Ack) Type() string            { return "core.ack" }
func (Open) Type() string           { return "nego.open" }
func (OpenApproved) Type() string   { return "nego.open_approved" }
func (OpenReject) Type() string     { return "nego.open_reject" }
func (OpenExpired) Type() string    { return "nego.open_expired" }
func (Turn) Type() string           { return "nego.turn" }
func (Signed) Type() string         { return "nego.signed" }
func (Ratified) Type() string       { return "nego.ratified" }
func (BudgetPropose) Type() string  { return "nego.budget_propose" }
func (BudgetApproved) Type() string { return "nego.budget_approved" }
func (BudgetReject) Type() string   { return "nego.budget_reject" }
func (Challenge) Type() string      { return "atest.challenge" }
func (Report) Type() string         { return "atest.report" }

//revive:enable:exported

// Encode returns the plaintext of a message from sender. It refuses one that Parse would.
func Encode(m Message, sender, thread string) ([]byte, error) {
	members, err := json.Marshal(m)
	if err != nil {
		return nil, invalid(err)
	}
	// The stock client adds these members, so its readers may look for them.
	whole := struct {
		Thread     *string        `json:"thread,omitzero"`
		From       string         `json:"from,omitzero"`
		ApprovedBy string         `json:"approved_by,omitzero"`
		Members    jsontext.Value `json:",embed"`
	}{Members: members}
	switch m.(type) {
	case Text, Close, Ack:
	case Open:
		whole.From = sender
	case OpenApproved:
		whole.Thread, whole.ApprovedBy = &thread, "human"
	default:
		whole.Thread = &thread
	}
	plaintext, err := json.Marshal(whole)
	if err != nil {
		return nil, invalid(err)
	}
	_, err = Parse(m.Type(), thread, plaintext)
	return plaintext, err
}
