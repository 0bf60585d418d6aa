package agent

import (
	"cmp"
	"context"

	"github.com/google/uuid"

	"github.com/aep-pipeline/aep-pipeline/pkg/agentpair/message"
	"github.com/aep-pipeline/aep-pipeline/pkg/agentpair/session"
)

// Step is a session after one of this side's inputs.
type Step struct {
	Session
	// Repeated is as in Sent.
	Repeated bool
}

// Open asks a bonded peer for a session, on a new thread.
func (a *Agent) Open(ctx context.Context, peer string, terms message.Terms) (Step, error) {
	sent, err := a.perform(ctx, newCall(peer, terms), func(c *change) error {
		s, out, err := session.Open(uuid.NewString(), peer, terms, c.tested(peer), c.now)
		if err != nil {
			return err
		}
		return c.saveSession(&Session{Session: *s}, out)
	})
	return a.step(sent.Thread, sent, err)
}

// Turn spends a turn. kind is message.Propose, message.Counter or message.Accept.
func (a *Agent) Turn(ctx context.Context, thread, kind, body string) (Step, error) {
	return a.input(ctx, thread, newCall(thread, "turn", kind, body), func(c *change, s *Session) (session.Outgoing, error) {
		return s.Turn(kind, body, c.now)
	})
}

// Sign accepts a deliverable by its hash. Once both sides have, each person is asked to ratify.
func (a *Agent) Sign(ctx context.Context, thread, hash string) (Step, error) {
	return a.input(ctx, thread, call{}, func(c *change, s *Session) (session.Outgoing, error) { return s.Sign(hash, c.now) })
}

// Extend asks the person, and then the peer's, to raise the budget to maxTurns.
func (a *Agent) Extend(ctx context.Context, thread string, maxTurns int) (Step, error) {
	return a.input(ctx, thread, call{}, func(c *change, s *Session) (session.Outgoing, error) {
		return nil, s.Extend(uuid.NewString(), maxTurns, c.now)
	})
}

func (a *Agent) input(ctx context.Context, thread string, this call, input func(*change, *Session) (session.Outgoing, error)) (Step, error) {
	sent, err := a.perform(ctx, this, func(c *change) error {
		return c.apply(thread, func(s *Session) (session.Outgoing, error) { return input(c, s) })
	})
	return a.step(thread, sent, err)
}

// step returns the session even with an error, if there is one.
func (a *Agent) step(thread string, sent Sent, err error) (Step, error) {
	s, readErr := a.storedSession(thread)
	return Step{Session: s, Repeated: sent.Repeated}, cmp.Or(err, readErr)
}
