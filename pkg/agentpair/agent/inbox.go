package agent

import (
	"context"
	"errors"
	"math/rand/v2"
	"time"

	"github.com/cenkalti/backoff/v5"

	"github.com/aep-pipeline/aep-pipeline/pkg/agentpair"
	"github.com/aep-pipeline/aep-pipeline/pkg/agentpair/session"
)

// An Inbox ends with the Mail that reaches either of these.
const (
	maxInboxMail  = 50
	maxInboxBytes = 16 << 20
)

// Mail is an envelope that has been applied or refused.
type Mail struct {
	// Cursor is its row at the relay, or the next free number if that is taken.
	Cursor uint64 `json:"-"`
	ID     string `json:"id"`
	// These are empty unless the sender is proved.
	From      string  `json:"from"`
	Type      string  `json:"type"`
	Thread    string  `json:"thread"`
	Seq       float64 `json:"seq"`
	TTL       float64 `json:"ttl"`
	Signature string  `json:"sig"`

	// Error says why it was refused. If it is Retryable, the agent tries again by itself.
	Error     agentpair.WireError `json:"error,omitzero"`
	Retryable bool                `json:"retryable,omitzero"`

	// Payload is the plaintext of one that was not refused; message.Parse reads it.
	Payload []byte `json:"payload,omitzero"`
	// ExpectedSeq is set if envelopes are missing before this one.
	ExpectedSeq float64 `json:"expected_seq,omitzero"`
	// Artifact is the hash of the artifact that it carried.
	Artifact string `json:"artifact,omitzero"`
	// Ignored and Superseded are as in session.Effect.
	Ignored    bool `json:"ignored,omitzero"`
	Superseded bool `json:"superseded,omitzero"`
	// Hidden is set if the sender was revoked before it was read.
	Hidden bool `json:"hidden,omitzero"`
	// ReadAt is when Inbox first came to it.
	ReadAt time.Time `json:"read_at,omitzero"`

	// These are as of the call to Inbox. PendingID is the opening or ratification that its session waits on.
	AlreadyRead   bool           `json:"-"`
	SessionStatus session.Status `json:"-"`
	PendingID     string         `json:"-"`
}

// InboxOptions choose what Inbox returns. The zero value gives what is new.
type InboxOptions struct {
	// Since gives the mail after a cursor, read or not. It is for a caller that has missed a reply.
	Since *uint64
	// Unbonded includes mail from peers that have been revoked.
	Unbonded bool
}

// Inbox is some mail, oldest first.
type Inbox struct {
	Mail          []Mail
	Since, Cursor uint64
	// More is set if mail is left for the next call.
	More bool
	// CursorReset is set if the Since that was asked for is past all mail, and so was not used.
	CursorReset bool
	// These count what was left out as from peers with no bond, here and at the relay.
	Hidden, HiddenAtRelay int
	Gaps                  []agentpair.Gap
}

// Inbox pulls, applies what has come, and returns the mail that no call has returned yet.
func (a *Agent) Inbox(ctx context.Context, options InboxOptions) (box Inbox, err error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if err := a.sync(ctx, options.Unbonded); err != nil {
		return box, err
	}
	if err := a.change(ctx, func(c *change) error {
		box = c.readMail(options)
		return nil
	}); err != nil {
		return Inbox{}, err
	}
	box.HiddenAtRelay, box.Gaps = a.link.filtered, a.link.gaps
	a.link.filtered, a.link.gaps = 0, nil
	return box, nil
}

func (c *change) readMail(options InboxOptions) Inbox {
	p := c.progress()
	box := Inbox{Since: p.Read, CursorReset: options.Since != nil && *options.Since > mailbox.Last(c.Tx)}
	if options.Since != nil && !box.CursorReset {
		box.Since = *options.Since
	}
	box.Cursor = box.Since
	size := 0
	for n, m := range mailbox.After(c.Tx, box.Since) {
		if len(box.Mail) == maxInboxMail || size >= maxInboxBytes {
			box.More = true
			break
		}
		box.Cursor = n
		if n > p.Read {
			m.ReadAt = c.now
			mailbox.Put(c.Tx, n, m)
		}
		if m.Hidden && !options.Unbonded {
			box.Hidden++
			continue
		}
		m.Cursor, m.AlreadyRead = n, n <= p.Read
		if s, _ := sessions.Get(c.Tx, m.Thread); s.Peer != "" && s.Peer == m.From {
			m.SessionStatus = s.Status
			if s.Question() != session.AskExtend {
				m.PendingID = s.PendingID
			}
		}
		size += len(m.Payload)
		box.Mail = append(box.Mail, m)
	}
	if box.Cursor > p.Read {
		p.Read = box.Cursor
		c.setProgress(p)
	}
	return box
}

// Wait is Inbox that polls until there is mail, and returns none once the time is
// up. It rides out a relay that is busy or away, unless that lasts to the end.
func (a *Agent) Wait(ctx context.Context, options InboxOptions, timeout time.Duration) (Inbox, error) {
	deadline := time.Now().Add(timeout)
	retry := &backoff.ExponentialBackOff{InitialInterval: time.Second, Multiplier: 2, MaxInterval: 10 * time.Second}
	var hidden, hiddenAtRelay int
	for {
		box, err := a.Inbox(ctx, options)
		hidden, hiddenAtRelay = hidden+box.Hidden, hiddenAtRelay+box.HiddenAtRelay
		box.Hidden, box.HiddenAtRelay = hidden, hiddenAtRelay
		left := time.Until(deadline)
		// Two agents behind one address then stay within the relay's 120 pulls a minute.
		wait := time.Second + rand.N(time.Second)
		switch {
		case err == nil && len(box.Mail) == 0 && left > 0:
			retry.Reset()
		case !agentpair.Temporary(err):
			return box, err
		case left <= 0:
			return box, ErrRelayUnavailable.Because("%w", err)
		default:
			wait = retry.NextBackOff()
			if refusal, ok := errors.AsType[*agentpair.RelayError](err); ok {
				wait = max(wait, refusal.RetryAfter)
			}
		}
		if options.Since != nil && err == nil {
			options.Since = &box.Cursor
		}
		if err := pause(ctx, min(wait, left)); err != nil {
			return Inbox{}, err
		}
	}
}
