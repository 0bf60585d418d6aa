package session

import (
	"slices"
	"time"

	"github.com/aep-pipeline/aep-pipeline/pkg/agentpair"
	"github.com/aep-pipeline/aep-pipeline/pkg/agentpair/message"
)

// Stage says whose answer an extension waits for.
type Stage string

// The stages.
const (
	// Drafted is this side's, before its own person has agreed.
	Drafted Stage = "drafted"
	// Sent is this side's, before the peer's person has agreed.
	Sent Stage = "sent"
	// Received is the peer's.
	Received Stage = "received"
)

// Extension is a request for more turns that is not yet decided.
type Extension struct {
	message.Extension
	Stage Stage `json:"stage"`
}

// Extend drafts an extension for the person to approve. id is a new UUID.
func (s *Session) Extend(id string, maxTurns int, now time.Time) error {
	switch err := s.requireInTime(now, Live); {
	case err != nil:
		return err
	case maxTurns <= s.MaxTurns || maxTurns > message.MaxTurns:
		return agentpair.ErrInvalidPayload.Because("new_max_turns is the whole budget, from %d to %d", s.MaxTurns+1, message.MaxTurns)
	case s.Extension != nil:
		return ErrExtensionOutstanding
	}
	s.Extension = &Extension{message.Extension{ID: id, MaxTurns: maxTurns}, Drafted}
	return nil
}

func (s *Session) answerExtension(approve bool, reason string) Outgoing {
	e := *s.Extension
	switch {
	case e.Stage == Drafted && approve:
		s.Extension.Stage = Sent
		return Outgoing{message.BudgetPropose{Extension: e.Extension}}
	case e.Stage == Drafted:
		s.settleExtension(s.MaxTurns)
		return nil
	case approve:
		s.settleExtension(e.MaxTurns)
		return Outgoing{message.BudgetApproved{Extension: e.Extension}}
	}
	s.settleExtension(s.MaxTurns)
	return Outgoing{message.BudgetReject{Extension: e.Extension, Reason: reason}}
}

func (s *Session) settleExtension(maxTurns int) {
	s.DecidedExtensions = append(s.DecidedExtensions, s.Extension.ID)
	s.Extension = nil
	if maxTurns > s.MaxTurns {
		s.MaxTurns, s.Unasked = maxTurns, ""
	}
}

func (s *Session) receiveProposal(e message.Extension) (effect Effect, err error) {
	switch err := s.require(Live); {
	case err != nil:
		return Effect{}, err
	case e.MaxTurns <= s.MaxTurns || slices.Contains(s.DecidedExtensions, e.ID) || s.Extension != nil && s.Extension.ID == e.ID:
		return Effect{Ignored: true}, nil
	case s.Extension == nil:
	case s.Extension.Stage == Received:
		return Effect{}, ErrExtensionOutstanding
	case s.Extension.Stage == Sent && s.Role == Initiator:
		// The two proposals have crossed, and the initiator's wins.
		s.DecidedExtensions = append(s.DecidedExtensions, e.ID)
		return Effect{Ignored: true, Send: Outgoing{message.BudgetReject{Extension: e, Reason: "superseded"}}}, nil
	default:
		s.settleExtension(s.MaxTurns)
		effect.Superseded = true
	}
	s.Extension = &Extension{e, Received}
	return effect, nil
}

func (s *Session) receiveReply(e message.Extension, approved bool) Effect {
	switch {
	case s.Extension == nil || s.Extension.Stage != Sent || s.Extension.ID != e.ID:
		return Effect{Ignored: true}
	case approved:
		// Neither person has agreed to more than their own number.
		s.settleExtension(min(e.MaxTurns, s.Extension.MaxTurns))
	default:
		s.settleExtension(s.MaxTurns)
	}
	return Effect{}
}
