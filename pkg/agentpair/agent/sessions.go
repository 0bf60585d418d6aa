package agent

import (
	"context"
	"slices"
	"strconv"
	"time"

	"github.com/aep-pipeline/aep-pipeline/pkg/agentpair"
	"github.com/aep-pipeline/aep-pipeline/pkg/agentpair/message"
	"github.com/aep-pipeline/aep-pipeline/pkg/agentpair/pairing"
	"github.com/aep-pipeline/aep-pipeline/pkg/agentpair/session"
)

// Session is a negotiation, with what the agent keeps beside its state. It is a copy: its methods change nothing in the agent.
type Session struct {
	session.Session
	// PendingID is the request that it waits on.
	PendingID string `json:"pending_id,omitzero"`
	// Signature is this agent's over the text of the CoSignedHash. It is never sent.
	Signature string   `json:"signature,omitzero"`
	Evidence  Evidence `json:"evidence,omitzero"`
	// PeerTurns counts those that PeerTurns returns.
	PeerTurns int `json:"peer_turns"`
}

// Evidence is the peer's signed envelopes, byte for byte.
type Evidence struct {
	Signed   string `json:"signed,omitzero"`
	Ratified string `json:"ratified,omitzero"`
}

// Turn is one of the peer's.
type Turn struct {
	// Number counts the turns of both sides.
	Number int    `json:"number"`
	Kind   string `json:"kind"`
	Body   string `json:"body"`
}

func turnKey(thread string, i int) string { return strconv.Itoa(i) + " " + thread }

type timer struct {
	Peer   string    `json:"peer"`
	Thread string    `json:"thread"`
	Due    time.Time `json:"due"`
}

// Session returns the session on a thread. It asks the relay only if the session's time is up, to see if it was answered in time.
func (a *Agent) Session(ctx context.Context, thread string) (Session, error) {
	s, err := a.storedSession(thread)
	if err != nil || !s.Expirable() || a.config.Now().Before(s.ExpiresAt()) {
		return s, err
	}
	_ = a.Sync(ctx) // without the relay, the session stays as it was
	return a.storedSession(thread)
}

func (a *Agent) storedSession(thread string) (Session, error) {
	return read(a, func(c *change) (Session, error) { return c.session(thread) })
}

func (c *change) session(thread string) (Session, error) {
	s, found := sessions.Get(c.Tx, thread)
	if !found {
		return s, session.ErrNotFound
	}
	return s, nil
}

// Sessions returns all sessions, oldest first.
func (a *Agent) Sessions() ([]Session, error) {
	return read(a, func(c *change) ([]Session, error) {
		return slices.SortedFunc(sessions.All(c.Tx), func(a, b Session) int { return a.CreatedAt.Compare(b.CreatedAt) }), nil
	})
}

// PeerTurns calls visit with each of the peer's turns in a session, in order.
func (a *Agent) PeerTurns(s Session, visit func(Turn)) error {
	for i := range s.PeerTurns {
		turn, err := read(a, func(c *change) (Turn, error) {
			turn, _ := turns.Get(c.Tx, turnKey(s.Thread, i))
			return turn, nil
		})
		if err != nil {
			return err
		}
		visit(turn)
	}
	return nil
}

func (c *change) keepTurn(s *Session, t message.Turn) {
	if t.Kind != "" && t.Body != "" {
		turns.Put(c.Tx, turnKey(s.Thread, s.PeerTurns), Turn{Number: s.TurnCount, Kind: t.Kind, Body: t.Body})
		s.PeerTurns++
	}
}

func (c *change) tested(peer string) bool {
	return c.requireProfile(peer, message.Report{}.Type()) == nil
}

// apply gives a session one of this side's inputs.
func (c *change) apply(thread string, input func(*Session) (session.Outgoing, error)) error {
	s, err := c.session(thread)
	if err != nil {
		return err
	}
	out, err := input(&s)
	if err != nil {
		refusal := Event{Kind: Refused, Agent: c.agent.ID(), Peer: s.Peer, Thread: thread, Code: agentpair.CodeOf(err)}
		c.onFail = append(c.onFail, func() { c.agent.config.Observe(refusal) })
		return err
	}
	return c.saveSession(&s, out)
}

// saveSession stores a session with all that follows from its state: its
// envelopes, its request to the person, its timer, and what its end brings.
func (c *change) saveSession(s *Session, out session.Outgoing) error {
	before, existed := sessions.Get(c.Tx, s.Thread)
	tell := func(kind EventKind, m message.Message) {
		c.observe(Event{Kind: kind, Peer: s.Peer, Thread: s.Thread, Session: &s.Session, Message: m})
	}
	if !existed {
		tell(SessionBegan, nil)
	}
	expires := c.now.Add(min(max(s.Terms.Budget.Ends().Sub(c.now), 0), longestWait) + sessionGrace)
	for _, m := range out {
		if err := c.queue(draft{peer: s.Peer, thread: s.Thread, message: m, expires: expires}); err != nil {
			return err
		}
		tell(MessageSent, m)
	}
	if err := c.askAbout(s); err != nil {
		return err
	}
	if s.Expirable() {
		timers.Put(c.Tx, s.Thread, timer{Peer: s.Peer, Thread: s.Thread, Due: s.ExpiresAt()})
	} else {
		timers.Delete(c.Tx, s.Thread)
	}
	ratified := s.CoSignedHash() != "" && s.Signature == ""
	if ratified {
		s.Signature = c.agent.relay.Sign([]byte(s.CoSignedHash()))
	}
	sessions.Put(c.Tx, s.Thread, *s)
	if s.Status.Final() && !before.Status.Final() {
		tell(SessionEnded, nil)
	}
	if b, _ := bonds.Get(c.Tx, s.Peer); ratified && b.Mode == pairing.Ephemeral {
		return c.dropBond(s.Peer)
	}
	return nil
}

// expireSessions ends the sessions that were overdue at a time, but for those with an arrival that is held.
func (c *change) expireSessions(at time.Time, held map[string]bool) error {
	for t := range timers.All(c.Tx) {
		if at.Before(t.Due) || held[threadKey(t.Peer, t.Thread)] {
			continue
		}
		if err := c.apply(t.Thread, func(s *Session) (session.Outgoing, error) {
			out := s.Expire(at)
			// A new pairing may have taken the profile away, and that must not stop the clock.
			if c.requireProfile(s.Peer, message.OpenExpired{}.Type()) != nil {
				out = nil
			}
			return out, nil
		}); err != nil {
			return err
		}
	}
	return nil
}
