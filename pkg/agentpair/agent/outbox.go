package agent

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/cenkalti/backoff/v5"
	"github.com/google/uuid"

	"github.com/aep-pipeline/aep-pipeline/pkg/agentpair"
	"github.com/aep-pipeline/aep-pipeline/pkg/agentpair/message"
	"github.com/aep-pipeline/aep-pipeline/pkg/agentpair/session"
)

// What becomes of an envelope that the relay has not taken.
const (
	ErrRelayUnavailable agentpair.WireError = "relay_unavailable"
	// ErrUndelivered is the Error of the Mail that says an envelope was given up.
	ErrUndelivered agentpair.WireError = "undelivered"
)

const (
	defaultTTL = time.Hour
	// sessionGrace is how long past the deadline a session's envelopes wait to be pulled.
	sessionGrace = 7 * 24 * time.Hour
	// longestWait keeps a deadline in a far year from filling an inbox for good.
	longestWait = 365 * 24 * time.Hour
	// bondSettle is the wait before a bond's first envelope, which a stock peer may not be ready for.
	bondSettle = 2 * time.Second
	// bondYouth covers the time in which a peer may still be pushing its allowlist.
	bondYouth = 30 * time.Second
	// refusalRest keeps the envelopes for a peer that has dropped the bond from using up the relay's rate limit.
	refusalRest = time.Minute
)

// Sent names an envelope of this agent's.
type Sent struct {
	ID     string `json:"id"`
	Peer   string `json:"peer"`
	Thread string `json:"thread"`
	Seq    int    `json:"seq"`
	// Repeated is set if the call was taken for a retry of one that got no answer, and has sent nothing new.
	Repeated bool `json:"-"`
}

// PostError is an envelope that the relay has not taken. It is an ErrRelayUnavailable.
type PostError struct {
	Sent
	// Queued is set if the step stands, and the envelope will be posted when it can be.
	Queued bool
	Cause  error
}

func (e *PostError) Error() string {
	if e.Queued {
		return fmt.Sprintf("%s: %v; the message is kept, and will be sent without another call", ErrRelayUnavailable, e.Cause)
	}
	return fmt.Sprintf("%s: %v; the message was not sent", ErrRelayUnavailable, e.Cause)
}

func (e *PostError) Unwrap() []error { return []error{ErrRelayUnavailable, e.Cause} }

// outgoing is an envelope in the outbox. Every attempt posts the same bytes, which a relay stores once.
type outgoing struct {
	Sent
	Type       string    `json:"type"`
	Request    []byte    `json:"request"`
	Expires    time.Time `json:"expires"`
	BondMadeAt time.Time `json:"bond_made_at"`
}

// draft is a message to queue. A zero seq is the next one.
type draft struct {
	peer, thread string
	message      message.Message
	expires      time.Time
	seq          int
}

// queue puts a message in the outbox. One that spills is uploaded now, so that a refused upload undoes the step.
func (c *change) queue(d draft) error {
	t, _ := threads.Get(c.Tx, threadKey(d.peer, d.thread))
	if err := c.requireProfile(d.peer, d.message.Type()); err != nil {
		return err
	}
	if t.Closed {
		return session.ErrThreadClosed
	}
	plaintext, err := message.Encode(d.message, c.agent.ID(), d.thread)
	if err != nil {
		return err
	}
	sent := Sent{ID: uuid.NewString(), Peer: d.peer, Thread: d.thread, Seq: cmp.Or(d.seq, t.Sent+1)}
	request, err := c.agent.relay.Prepare(c.ctx, agentpair.Envelope{
		ID: sent.ID, To: d.peer, Type: d.message.Type(), Thread: d.thread, Seq: float64(sent.Seq), TTL: float64(d.expires.Unix()),
	}, plaintext)
	if err != nil {
		return err
	}
	_, t.Closed = d.message.(message.Close)
	t.Sent = max(t.Sent, sent.Seq)
	threads.Put(c.Tx, threadKey(d.peer, d.thread), t)
	b, _ := bonds.Get(c.Tx, d.peer)
	outbox.Append(c.Tx, 0, outgoing{Sent: sent, Type: d.message.Type(), Request: request, Expires: d.expires, BondMadeAt: b.MadeAt})
	c.queued = append(c.queued, sent)
	return nil
}

// flush posts the outbox, each thread in its order, and returns the envelopes that did not go, by id.
func (a *Agent) flush(ctx context.Context) (failed map[string]*PostError, err error) {
	failed = map[string]*PostError{}
	held := map[string]error{}
	var away error
	for n := uint64(0); ; {
		var o outgoing
		if n, o, err = first(a, outbox, n); err != nil || n == 0 {
			return failed, err
		}
		key := threadKey(o.Peer, o.Thread)
		cause := cmp.Or(away, held[key])
		if !a.config.Now().Before(o.Expires) {
			cause = agentpair.ErrEnvelopeExpired
		} else if cause == nil {
			cause = a.post(ctx, o)
		}
		if cause != nil {
			failed[o.ID] = &PostError{Sent: o.Sent, Queued: a.worthKeeping(o, cause), Cause: cause}
		}
		if cause != nil && failed[o.ID].Queued {
			held[key] = cause
			if errors.Is(cause, agentpair.ErrUnreachable) {
				away = cause
			}
		} else if err := a.settle(ctx, n, o, cause == nil); err != nil {
			return failed, err
		}
	}
}

func (a *Agent) post(ctx context.Context, o outgoing) error {
	if err := a.connect(ctx); err != nil {
		return err
	}
	if wait := bondSettle - a.config.Now().Sub(o.BondMadeAt); wait > 0 {
		if err := pause(ctx, min(wait, bondSettle)); err != nil {
			return err
		}
	}
	now := a.config.Now()
	if last := a.link.refusals[o.Peer]; now.Sub(last.at) < refusalRest {
		return last.cause
	}
	err := a.relay.Post(ctx, o.Peer, o.Request)
	if o.refused(err, now) {
		a.link.refusals[o.Peer] = refusal{now, err}
	}
	return err
}

// refused reports whether an error means that the peer has dropped the bond.
func (o outgoing) refused(err error, now time.Time) bool {
	return errors.Is(err, agentpair.ErrRecipientNotAllowed) && now.Sub(o.BondMadeAt) > bondYouth
}

// worthKeeping gives up only on a plain message that the peer does not allow.
// The two sides of a session would part ways for want of any of its envelopes.
func (a *Agent) worthKeeping(o outgoing, cause error) bool {
	now := a.config.Now()
	return now.Before(o.Expires) && (!o.refused(cause, now) || o.Type != message.Text{}.Type())
}

// settle takes an envelope out of the outbox, and leaves word in the mailbox if it was given up.
func (a *Agent) settle(ctx context.Context, n uint64, o outgoing, delivered bool) error {
	return a.change(context.WithoutCancel(ctx), func(c *change) error {
		outbox.Delete(c.Tx, n)
		if !delivered {
			mailbox.Append(c.Tx, 0, Mail{ID: o.ID, Type: o.Type, Thread: o.Thread, Seq: float64(o.Seq), Error: ErrUndelivered})
			c.forgetCall(o.Sent)
		}
		return nil
	})
}

// deliver flushes, and returns a *PostError if an envelope has not gone.
func (a *Agent) deliver(ctx context.Context, sent ...Sent) error {
	for _, s := range sent {
		delete(a.link.refusals, s.Peer)
	}
	failed, err := a.flush(ctx)
	_ = a.pushAllowlist(ctx) // a bond may have ended; this is tried again in the background
	for _, s := range sent {
		if failure := failed[s.ID]; failure != nil {
			return failure
		}
	}
	return err
}

// keepFlushing posts what could not be posted at once. It never pulls, so a
// caller sees the agent's state change only with its own calls.
func (a *Agent) keepFlushing() {
	// The relay allows an address 120 posts a minute, which retries must not use up.
	wait := &backoff.ExponentialBackOff{InitialInterval: time.Second, Multiplier: 2, MaxInterval: 30 * time.Second}
	for {
		a.mu.Lock()
		failed, err := a.flush(a.alive)
		err = cmp.Or(err, a.connect(a.alive))
		a.mu.Unlock()
		if len(failed) == 0 && err == nil {
			wait.Reset()
		}
		if pause(a.alive, wait.NextBackOff()) != nil {
			return
		}
	}
}

// Unsent counts the envelopes that wait in the outbox for each thread.
func (a *Agent) Unsent() (map[string]int, error) {
	return read(a, func(c *change) (map[string]int, error) {
		counts := map[string]int{}
		for _, o := range outbox.After(c.Tx, 0) {
			counts[o.Thread]++
		}
		return counts, nil
	})
}
