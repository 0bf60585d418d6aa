package agent

import (
	"cmp"
	"context"
	"math"
	"time"

	"github.com/google/uuid"

	"github.com/aep-pipeline/aep-pipeline/pkg/agentpair"
	"github.com/aep-pipeline/aep-pipeline/pkg/agentpair/message"
	"github.com/aep-pipeline/aep-pipeline/pkg/agentpair/session"
)

// Note is a plain message. Only To and Body are required.
type Note struct {
	To, Body, Kind string
	// Thread defaults to a new one.
	Thread string
	// Seq defaults to the next. The peer refuses one that is not above the last.
	Seq int
	// TTL is how long the relay keeps it, an hour by default.
	TTL time.Duration
}

// Send sends a plain message to a bonded peer.
func (a *Agent) Send(ctx context.Context, n Note) (Sent, error) {
	if n.Seq < 0 || n.Seq > math.MaxInt32 || n.TTL < 0 {
		return Sent{}, agentpair.ErrInvalidPayload.Because("seq must be from 1 to %d, and ttl above 0", math.MaxInt32)
	}
	return a.perform(ctx, newCall(cmp.Or(n.Thread, n.To), n), func(c *change) error {
		return c.queue(draft{
			peer: n.To, thread: cmp.Or(n.Thread, uuid.NewString()), message: message.Text{Body: n.Body, Kind: n.Kind},
			expires: c.now.Add(cmp.Or(n.TTL, defaultTTL)), seq: n.Seq,
		})
	})
}

// CloseThread ends a thread, and the session on it if there is one. Only then may peer be empty.
func (a *Agent) CloseThread(ctx context.Context, name, peer, reason string) (Sent, error) {
	return a.perform(ctx, newCall(name, "close", peer, reason), func(c *change) error {
		s, isSession := sessions.Get(c.Tx, name)
		switch {
		case isSession && peer != "" && peer != s.Peer:
			return session.ErrNotParticipant
		case isSession:
			return c.apply(name, func(s *Session) (session.Outgoing, error) { return s.Close(reason) })
		case peer == "":
			return agentpair.ErrRecipientNotAllowed.Because("the thread is no session, so its peer must be named")
		}
		return c.queue(draft{peer: peer, thread: name, message: message.Close{Reason: reason}, expires: c.now.Add(defaultTTL)})
	})
}
