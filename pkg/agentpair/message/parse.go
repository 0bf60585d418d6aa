package message

import (
	"math"

	"github.com/google/uuid"

	"github.com/aep-pipeline/aep-pipeline/pkg/agentpair"
	"github.com/aep-pipeline/aep-pipeline/pkg/agentpair/internal/jsonobject"
)

// Why an envelope's type is refused.
const (
	ErrUnsupportedType     agentpair.WireError = "unsupported_envelope_type"
	ErrProfileNotSupported agentpair.WireError = "profile_not_supported"
)

// These bound what a session keeps, and what a person is asked to read.
const (
	maxTermsBytes = 256 << 10
	maxNameBytes  = 1024
)

// Parse reads the plaintext of an envelope. Members that it does not know are ignored.
func Parse(envelopeType, thread string, plaintext []byte) (Message, error) {
	o := jsonobject.ReadLeniently(plaintext)
	var m Message
	switch envelopeType {
	case Text{}.Type():
		m = Text{Body: o.Text("body"), Kind: o.OptionalText("kind")}
	case Close{}.Type():
		m = Close{Reason: o.OptionalText("reason")}
	case Ack{}.Type():
		m = Ack{Seq: o.Number("ack_seq")}
	case Open{}.Type():
		if len(plaintext) > maxTermsBytes {
			return nil, agentpair.ErrInvalidPayload.Because("the terms are over %d bytes", maxTermsBytes)
		}
		m = Open{readTerms(o)}
	case OpenApproved{}.Type():
		m = OpenApproved{}
	case OpenReject{}.Type():
		m = OpenReject{Reason: o.OptionalText("reason")}
	case OpenExpired{}.Type():
		m = OpenExpired{}
	case Turn{}.Type():
		if o.Has("turn_count") {
			o.Number("turn_count")
		}
		m = Turn{Kind: o.OptionalText("msg_type"), Body: o.OptionalText("body")}
	case Signed{}.Type():
		m = Signed{Hash: readName(o, "artifact_hash")}
	case Ratified{}.Type():
		m = Ratified{Hash: o.OptionalText("artifact_hash")}
	case BudgetPropose{}.Type():
		m = BudgetPropose{readExtension(o, thread)}
	case BudgetApproved{}.Type():
		m = BudgetApproved{readExtension(o, thread)}
	case BudgetReject{}.Type():
		m = BudgetReject{Extension: readExtension(o, thread), Reason: o.OptionalText("reason")}
	case Challenge{}.Type():
		m = Challenge{}
	case Report{}.Type():
		m = Report{Hash: readName(o, "artifact_hash"), Passed: o.Bool("passed"), Runner: readName(o, "runner"), Details: o.OptionalText("details")}
	default:
		return nil, ErrUnsupportedType
	}
	if o.Err() != nil {
		return nil, invalid(o.Err())
	}
	return m, nil
}

func invalid(cause error) error { return agentpair.ErrInvalidPayload.Because("%w", cause) }

func readName(o *jsonobject.Object, member string) string {
	name := o.Text(member)
	o.Require(name != "" && len(name) <= maxNameBytes, member, "1 to 1,024 bytes")
	return name
}

func readExtension(o *jsonobject.Object, thread string) Extension {
	id, turns := o.Text("proposal_id"), o.Number("new_max_turns")
	o.Require(o.Text("thread") == thread, "thread", "that of the envelope")
	// The library also takes other spellings, all of other lengths.
	o.Require(uuid.Validate(id) == nil && len(id) == len(uuid.Nil.String()), "proposal_id", "a UUID")
	o.Require(turns == math.Trunc(turns), "new_max_turns", "a whole number")
	return Extension{ID: id, MaxTurns: clampTurns(turns)}
}

// Section returns the id of the section that an accepting turn locks.
func (t Turn) Section() (string, error) {
	o := jsonobject.ReadLeniently([]byte(t.Body))
	if o.Err() != nil {
		return "", agentpair.ErrInvalidJSON.Because(`the body of an accept is a JSON object, such as {"section_id":"price"}`)
	}
	if id := readName(o, "section_id"); o.Err() == nil {
		return id, nil
	}
	return "", invalid(o.Err())
}
