package session

import (
	"cmp"
	"regexp"
	"slices"
	"time"

	"github.com/aep-pipeline/aep-pipeline/pkg/agentpair"
	"github.com/aep-pipeline/aep-pipeline/pkg/agentpair/message"
)

// Turn spends a turn of the budget.
func (s *Session) Turn(kind, body string, now time.Time) (Outgoing, error) {
	if err := cmp.Or(s.requireInTime(now, Live), s.requireTurn()); err != nil {
		return nil, err
	}
	turn := message.Turn{Kind: kind, Body: body, Count: s.TurnCount + 1}
	if body == "" || !slices.Contains([]string{message.Propose, message.Counter, message.Accept}, kind) {
		return nil, agentpair.ErrInvalidPayload.Because("a turn is a propose, counter or accept, with a body")
	}
	if kind == message.Accept {
		if _, err := turn.Section(); err != nil {
			return nil, err
		}
	}
	s.count(turn)
	return Outgoing{turn}, nil
}

func (s *Session) requireTurn() error {
	if s.TurnCount >= s.MaxTurns {
		return ErrBudgetExhausted.Because("all %d turns are used", s.MaxTurns)
	}
	return nil
}

func (s *Session) count(turn message.Turn) {
	s.TurnCount++
	if turn.Kind != message.Accept {
		return
	}
	if section, err := turn.Section(); err == nil && !slices.Contains(s.LockedSections, section) {
		s.LockedSections = append(s.LockedSections, section)
	}
}

// signable leaves out all JSON. The hash is later signed as it stands, with the
// key that signs envelopes and allowlists, so it must not pass for one.
var signable = regexp.MustCompile(`^[\w:.+/=-]{1,256}$`)

// Sign accepts a deliverable, once and for all. Signing the same hash again
// sends nothing, and asks a person who has declined to ratify once more.
func (s *Session) Sign(hash string, now time.Time) (Outgoing, error) {
	switch err := s.requireInTime(now, Live, Signed); {
	case err != nil:
		return nil, err
	case !signable.MatchString(hash):
		return nil, agentpair.ErrInvalidPayload.Because("artifact_hash must be a hash, such as a SHA-256 in hex")
	case s.Own.Hash == hash:
		if s.Status == Signed && s.Unasked == Declined {
			s.Unasked = ""
		}
		return nil, nil
	case s.Own.Hash != "":
		return nil, ErrHashMismatch.Because("this side has signed another hash, and a signature is final")
	}
	if err := s.TestGate(hash); err != nil {
		return nil, err
	}
	s.Own.Hash = hash
	s.advance()
	return Outgoing{message.Signed{Hash: hash}}, nil
}

// Close ends the session without a result.
func (s *Session) Close(reason string) (Outgoing, error) {
	if err := s.require(Pending, Live, Signed); err != nil {
		return nil, err
	}
	s.end(Closed, cmp.Or(reason, ThreadClosed))
	return Outgoing{message.Close{Reason: reason}}, nil
}
