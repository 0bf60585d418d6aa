package agent

import (
	"slices"
	"time"

	"github.com/aep-pipeline/aep-pipeline/pkg/agentpair/approval"
)

// ticketAfterlife is how long an expired pairing, or a decision that the relay did not take, can still be asked about.
const ticketAfterlife = time.Hour

type ticket struct {
	approval.Ticket
	IssuedAt time.Time `json:"issued_at"`
	// Code is the pairing code of a PairJoin.
	Code string `json:"code,omitzero"`
	// Decided is set between a decision and the relay's taking Envelope, so that the answer can be repeated.
	Decided   GateResult `json:"decided,omitzero"`
	DecidedAt time.Time  `json:"decided_at,omitzero"`
	Envelope  Sent       `json:"envelope,omitzero"`
}

// Waiting returns the requests that need the person, oldest first.
func (a *Agent) Waiting() ([]approval.Request, error) {
	return read(a, func(c *change) (requests []approval.Request, _ error) {
		for _, t := range slices.SortedFunc(tickets.All(c.Tx), func(a, b ticket) int { return a.IssuedAt.Compare(b.IssuedAt) }) {
			if t.Decided == "" && (t.Request.ExpiresAt.IsZero() || c.now.Before(t.Request.ExpiresAt)) {
				requests = append(requests, t.Request)
			}
		}
		return requests, nil
	})
}

// ApprovalPath returns the file that holds a request.
func (a *Agent) ApprovalPath(id string) string { return a.gate.Path(id) }

// openTicket issues a request. It keeps the Code and Misses of t.
func (c *change) openTicket(t ticket, r approval.Request) (ticket, error) {
	issued, err := c.agent.gate.Issue(r)
	if err != nil {
		return t, err
	}
	c.onFail = append(c.onFail, func() { c.agent.gate.Discard(issued.Request.ID) })
	t.Request, t.Verifier, t.IssuedAt = issued.Request, issued.Verifier, c.now
	tickets.Put(c.Tx, t.Request.ID, t)
	c.observe(Event{Kind: GateOpened, Peer: r.Peer, Thread: r.Thread, Request: &t.Request})
	return t, nil
}

func (c *change) closeTicket(t ticket, result GateResult) {
	tickets.Delete(c.Tx, t.Request.ID)
	c.afterwards(func() { c.agent.gate.Discard(t.Request.ID) })
	if t.Decided == "" {
		c.observeResult(t, result)
	}
}

func (c *change) observeResult(t ticket, result GateResult) {
	c.observe(Event{Kind: GateClosed, Peer: t.Request.Peer, Thread: t.Request.Thread, Request: &t.Request, Result: result})
}

// askAbout makes a session's request match its state. A request is never edited: if
// anything that the person would see has changed, it is replaced, and its code is void.
func (c *change) askAbout(s *Session) error {
	wanted, asked := approval.About(&s.Session)
	old, had := tickets.Get(c.Tx, s.PendingID)
	var next ticket
	if had && old.Decided == "" {
		if asked && wanted.AsksTheSame(old.Request) {
			return nil
		}
		c.closeTicket(old, Lapsed)
		if wanted.Kind == old.Request.Kind {
			next.Misses = old.Misses
		}
	}
	s.PendingID = ""
	if !asked {
		return nil
	}
	next, err := c.openTicket(next, wanted)
	s.PendingID = next.Request.ID
	return err
}

func (c *change) dropOldTickets() {
	for t := range tickets.All(c.Tx) {
		if t.Decided != "" && c.now.Sub(t.DecidedAt) > ticketAfterlife || t.Code != "" && c.now.Sub(t.IssuedAt) > ticketAfterlife {
			c.closeTicket(t, Lapsed)
		}
	}
}
