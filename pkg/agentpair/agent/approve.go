package agent

import (
	"cmp"
	"context"
	"errors"

	"github.com/aep-pipeline/aep-pipeline/pkg/agentpair"
	"github.com/aep-pipeline/aep-pipeline/pkg/agentpair/approval"
	"github.com/aep-pipeline/aep-pipeline/pkg/agentpair/pairing"
	"github.com/aep-pipeline/aep-pipeline/pkg/agentpair/session"
)

// maxMisses bounds the wrong codes over all requests, between two proofs from
// the person. A caller can make requests at will, so five guesses at each would
// find a code in the end. This leaves it one chance in 50,000.
const maxMisses = 20

// Answered is what an answer has brought about.
type Answered struct {
	Request  approval.Request `json:"request"`
	Approved bool             `json:"approved"`
	// Pairing is for a PairJoin, and Session for the other kinds.
	Pairing pairing.Outcome `json:"pairing,omitzero"`
	Session Session         `json:"session,omitzero"`
}

// Approve acts on the person's answer to a request, be it yes or no. For a
// pairing it returns when the handshake has ended. After an ErrRelayUnavailable,
// the same answer can be given again.
func (a *Agent) Approve(ctx context.Context, answer approval.Answer) (Answered, error) {
	t, result, err := a.decide(ctx, answer)
	answered := Answered{Request: t.Request, Approved: result == Approved}
	switch {
	case result == "":
		return Answered{}, err
	case t.Request.Kind == approval.PairJoin:
		answered.Pairing, err = a.AwaitPairing(ctx, t.Code)
		return answered, err
	}
	step, err := a.step(t.Request.Thread, Sent{}, err)
	answered.Session = step.Session
	return answered, err
}

// decide returns a result once the decision stands, which may be with an error from posting it.
func (a *Agent) decide(ctx context.Context, answer approval.Answer) (t ticket, result GateResult, err error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if t, err = a.authenticate(ctx, answer); err != nil {
		return t, "", err
	}
	approve, reason, err := answer.Decision.Parse()
	if err != nil {
		return t, "", err
	}
	result = Rejected
	if approve {
		result = Approved
	}
	switch {
	case t.Decided != "" && t.Decided != result:
		return t, "", approval.ErrInvalidDecision.Because("the request has been %s already", t.Decided)
	case t.Decided != "":
	case t.Request.Kind == approval.PairJoin:
		err = a.decideJoin(ctx, t, result, reason, answer.Profiles)
	default:
		t, err = a.decideInSession(ctx, t, result, reason)
	}
	if err != nil {
		return t, "", err
	}
	if t.Envelope.ID == "" {
		return t, result, nil
	}
	if err := a.deliver(ctx, t.Envelope); err != nil {
		return t, result, err
	}
	return t, result, a.change(context.WithoutCancel(ctx), func(c *change) error {
		c.closeTicket(t, result)
		return nil
	})
}

// authenticate makes the contract's checks in its order. A miss is on disk before the caller hears of it.
func (a *Agent) authenticate(ctx context.Context, answer approval.Answer) (t ticket, err error) {
	var refusal error
	err = a.change(ctx, func(c *change) error {
		var found bool
		t, found = tickets.Get(c.Tx, answer.ID)
		switch {
		case !found, t.Decided == "" && t.Request.Kind == approval.SessionOpen && c.now.Sub(t.IssuedAt) >= session.OpenWindow:
			return approval.ErrNotFound
		case t.Request.Kind == approval.PairJoin && !c.now.Before(t.Request.ExpiresAt):
			return approval.ErrExpired.Because("the pairing code has run out")
		case t.Request.Notice() && answer.Decision == approval.Approve:
			return session.ErrProposalRequired.Because("the agent must first propose a number of turns")
		}
		misses := t.Misses
		refusal = a.gate.Check(&t.Ticket, answer, a.misses >= maxMisses)
		if refusal == nil {
			c.forgiveMisses(answer)
			return nil
		}
		c.observe(Event{Kind: Refused, Peer: t.Request.Peer, Thread: t.Request.Thread, Request: &t.Request, Code: agentpair.CodeOf(refusal)})
		if t.Misses == misses {
			return nil
		}
		c.setMisses(a.misses + 1)
		return c.recordMiss(t)
	})
	if t.Misses >= approval.MaxMisses {
		_ = a.deliver(ctx) // the refusal matters more, and this is tried again in the background
	}
	return t, cmp.Or(err, refusal)
}

// forgiveMisses starts the count again, once for each request that the person has
// answered with a proof. A code would not do, since a caller can be given one and show it again and again.
func (c *change) forgiveMisses(answer approval.Answer) {
	if len(answer.Proof) > 0 && !c.agent.proved[answer.ID] {
		c.agent.proved[answer.ID] = true
		c.setMisses(0)
	}
}

// setMisses counts in memory even if the step fails, or a full disk would give guesses for free.
func (c *change) setMisses(n int) {
	c.agent.misses = n
	if p := c.progress(); p.Misses != n {
		p.Misses = n
		c.setProgress(p)
	}
}

func (c *change) recordMiss(t ticket) error {
	if t.Misses < approval.MaxMisses {
		tickets.Put(c.Tx, t.Request.ID, t)
		return nil
	}
	c.closeTicket(t, Withdrawn)
	switch {
	case t.Decided != "":
		return nil
	case t.Request.Kind == approval.PairJoin:
		return c.answerJoin(t, false, session.WithdrawnReason, nil)
	}
	return c.apply(t.Request.Thread, func(s *Session) (session.Outgoing, error) { return s.Withdraw(), nil })
}

func (a *Agent) decideJoin(ctx context.Context, t ticket, result GateResult, reason string, profiles []string) error {
	if err := a.reachSlot(ctx, t.Code); err != nil {
		return err
	}
	return a.change(ctx, func(c *change) error {
		c.closeTicket(t, result)
		return c.answerJoin(t, result == Approved, reason, profiles)
	})
}

func (a *Agent) decideInSession(ctx context.Context, t ticket, result GateResult, reason string) (ticket, error) {
	if err := a.catchUp(ctx, false); errors.Is(err, agentpair.ErrNotConformant) {
		return t, err
	}
	err := a.change(ctx, func(c *change) error {
		c.observeResult(t, result)
		t.Decided, t.DecidedAt = result, c.now
		tickets.Put(c.Tx, t.Request.ID, t)
		if err := c.apply(t.Request.Thread, func(s *Session) (session.Outgoing, error) {
			// What has just been pulled may have changed the question, or ended the session.
			if asked, _ := approval.About(&s.Session); !s.Status.Final() && (s.PendingID != t.Request.ID || !asked.AsksTheSame(t.Request)) {
				return nil, approval.ErrNotFound.Because("the session has moved on since this was asked")
			}
			return s.Answer(session.Question(t.Request.Kind), result == Approved, reason, c.now)
		}); err != nil {
			return err
		}
		if len(c.queued) == 0 {
			c.closeTicket(t, result)
			return nil
		}
		t.Envelope = c.queued[0]
		tickets.Put(c.Tx, t.Request.ID, t)
		return nil
	})
	return t, err
}
