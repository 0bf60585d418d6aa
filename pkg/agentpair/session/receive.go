package session

import (
	"cmp"

	"github.com/aep-pipeline/aep-pipeline/pkg/agentpair/message"
)

// Effect is what a received message has done, beyond changing the session.
type Effect struct {
	Send Outgoing
	// Ignored is set for a message that the contract has change nothing, such as a second open.
	Ignored bool
	// Superseded is set if the peer's extension has displaced this side's.
	Superseded bool
}

// Receive applies a message from sender. It does not look at the clock, since a
// message may have waited at the relay while there was still time.
func (s *Session) Receive(sender string, m message.Message) (Effect, error) {
	_, reopens := m.(message.Open)
	switch {
	case reopens && s.Status == Pending && (sender != s.Peer || s.Role == Initiator):
		return Effect{}, ErrInitiatorMismatch
	case sender != s.Peer:
		return Effect{}, ErrNotParticipant
	}
	switch m := m.(type) {
	case message.OpenApproved:
		return Effect{}, s.receiveAnswer(Live, "")
	case message.OpenReject:
		return Effect{}, s.receiveAnswer(OpenRejected, m.Reason)
	case message.OpenExpired:
		if s.Status != OpenExpired { // both clocks run out at about the same time
			return Effect{}, s.receiveAnswer(OpenExpired, "")
		}
	case message.Turn:
		return Effect{}, s.receiveTurn(m)
	case message.Challenge, message.Report:
		return Effect{}, s.receiveTest(m)
	case message.Signed:
		return Effect{}, s.receiveSigned(m.Hash)
	case message.Ratified:
		return Effect{}, s.receiveRatified(m.Hash)
	case message.BudgetPropose:
		return s.receiveProposal(m.Extension)
	case message.BudgetApproved:
		return s.receiveReply(m.Extension, true), nil
	case message.BudgetReject:
		return s.receiveReply(m.Extension, false), nil
	case message.Close:
		if !s.Status.Final() {
			s.end(Closed, cmp.Or(m.Reason, ThreadClosed))
			s.ReasonFromPeer = m.Reason != ""
			return Effect{}, nil
		}
	}
	return Effect{Ignored: true}, nil
}

func (s *Session) receiveAnswer(next Status, reason string) error {
	if s.Role != Initiator {
		return ErrWrongRole
	}
	if err := s.require(Pending); err != nil {
		return err
	}
	s.enter(next)
	s.Reason, s.ReasonFromPeer = reason, reason != ""
	return nil
}

func (s *Session) receiveTurn(turn message.Turn) error {
	if err := cmp.Or(s.require(Live), s.requireTurn()); err != nil {
		return err
	}
	s.count(turn)
	return nil
}

func (s *Session) receiveSigned(hash string) error {
	switch err := s.require(Live, Signed); {
	case err != nil:
		return err
	case s.Theirs.Hash != "" && s.Theirs.Hash != hash:
		return ErrHashMismatch.Because("the peer has signed another hash, and a signature is final")
	}
	s.Theirs.Hash = hash
	s.advance()
	return nil
}

func (s *Session) receiveRatified(hash string) error {
	switch err := s.require(Signed); {
	case err != nil:
		return err
	case hash != "" && hash != s.Own.Hash:
		return ErrHashMismatch.Because("the peer has ratified another hash than was signed")
	}
	s.Theirs.Ratified = true
	s.advance()
	return nil
}
