package session

import (
	"time"

	"github.com/aep-pipeline/aep-pipeline/pkg/agentpair/message"
)

// Question is what a session needs its person to decide.
type Question string

// The questions, named as the contract names the kinds of approval.
const (
	AskOpen   Question = "session_open"
	AskRatify Question = "ratify"
	// AskExtend has no Extension when it only tells the person that the turns are used up.
	AskExtend Question = "budget_extend"
)

// Silence is why a question is not being asked.
type Silence string

// The causes of Silence.
const (
	// Declined is a question that the person has answered with no.
	Declined Silence = "declined"
	// Withdrawn is a question whose code was guessed at too often. It is never asked again.
	Withdrawn Silence = "withdrawn"
)

// WithdrawnReason is what a peer is told when a request is withdrawn.
const WithdrawnReason = "approval_declined"

// Question returns what the person must decide now, or "".
func (s *Session) Question() Question {
	switch {
	case s.Extension != nil && s.Extension.Stage == Sent:
	case s.Extension != nil:
		return AskExtend
	case s.Unasked != "":
	case s.Status == Pending && s.Role == Recipient:
		return AskOpen
	case s.Status == Signed && !s.Own.Ratified:
		return AskRatify
	case s.Status == Live && s.requireTurn() != nil:
		return AskExtend
	}
	return ""
}

// Answer applies the person's decision on a question. The reason goes with a no.
func (s *Session) Answer(q Question, approve bool, reason string, now time.Time) (Outgoing, error) {
	state := map[Question]Status{AskOpen: Pending, AskRatify: Signed, AskExtend: Live}[q]
	switch err := s.requireInTime(now, state); {
	case err != nil:
		return nil, err
	case q != s.Question():
		return nil, ErrWrongRole.Because("the session is not asking that")
	}
	switch {
	case q == AskOpen && approve:
		s.enter(Live)
		return Outgoing{message.OpenApproved{}}, nil
	case q == AskOpen:
		s.end(OpenRejected, reason)
		return Outgoing{message.OpenReject{Reason: reason}}, nil
	case q == AskRatify && approve:
		s.Own.Ratified = true
		s.advance()
		return Outgoing{message.Ratified{Hash: s.Own.Hash}}, nil
	case s.Extension != nil:
		return s.answerExtension(approve, reason), nil
	case approve:
		return nil, ErrProposalRequired
	}
	s.Unasked = Declined
	return nil, nil
}

// Withdraw drops the question without the person's answer.
func (s *Session) Withdraw() Outgoing {
	if s.Extension != nil {
		return s.answerExtension(false, WithdrawnReason)
	}
	s.Unasked = Withdrawn
	return nil
}
