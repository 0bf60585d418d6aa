package agent

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/aep-pipeline/aep-pipeline/pkg/agentpair"
	"github.com/aep-pipeline/aep-pipeline/pkg/agentpair/approval"
	"github.com/aep-pipeline/aep-pipeline/pkg/agentpair/message"
	"github.com/aep-pipeline/aep-pipeline/pkg/agentpair/session"
)

const (
	// fullPage is the fewest rows at which a relay cuts a reply: 2 MiB of the largest envelopes.
	// Asking again after a shorter one would only use up the rate limit.
	fullPage = 32
	// maxPages ends a catch-up with a relay that never runs dry.
	maxPages = 100
	// maxRow is the contract's bound on a row number.
	maxRow = 1e12
)

// arrival is a row that has been taken from the relay, and not yet applied.
type arrival struct {
	Row     int64  `json:"row"`
	Request []byte `json:"request"`
	// Reported is set once the mailbox says that it is held up.
	Reported bool `json:"reported"`
}

// Sync takes in what waits at the relay, ends what has run out of time, and posts what is owed.
// Other calls do this for themselves, but for those that only read.
func (a *Agent) Sync(ctx context.Context) error {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.sync(ctx, false)
}

func (a *Agent) sync(ctx context.Context, unbonded bool) error {
	if err := a.catchUp(ctx, unbonded); err != nil {
		return err
	}
	return a.deliver(ctx)
}

// catchUp lets clocks run only after a pull, so that no session expires with its answer waiting.
func (a *Agent) catchUp(ctx context.Context, unbonded bool) error {
	began := a.config.Now()
	pullErr := a.pull(ctx, unbonded)
	held, err := a.applyArrivals(ctx)
	if err := cmp.Or(err, pullErr); err != nil {
		return err
	}
	return a.change(ctx, func(c *change) error {
		c.dropOldTickets()
		c.trim()
		return c.expireSessions(began, held)
	})
}

func (a *Agent) pull(ctx context.Context, unbonded bool) error {
	if err := a.connect(ctx); err != nil {
		return err
	}
	for range maxPages {
		page, err := a.relay.PullPage(ctx, a.link.cursor, unbonded)
		a.link.notePull(err)
		if err != nil {
			return err
		}
		if err := a.change(ctx, func(c *change) error { return c.keepPage(page) }); err != nil {
			return err
		}
		if len(page.Rows)+page.Filtered < fullPage {
			break
		}
	}
	return nil
}

func (c *change) keepPage(page agentpair.Page) error {
	fresh := false
	for _, row := range page.Rows {
		mark := fmt.Sprint(row.ID, " ", agentpair.Hash(row.Request))
		if _, seen := pulled.Get(c.Tx, mark); !seen {
			fresh = true
			c.markPulled(mark, row.Request)
			arrivals.Append(c.Tx, 0, arrival{Row: min(max(row.ID, 0), maxRow), Request: row.Request})
		}
	}
	c.afterwards(func() {
		l := &c.agent.link
		l.cursor, l.filtered = page.Cursor, l.filtered+page.Filtered
		if fresh {
			l.gaps = append(l.gaps, page.Gaps...)
		}
	})
	return nil
}

// applyArrivals takes each arrival in a step of its own, so that a bad one costs
// no other. One that may yet succeed is held, with those behind it in its
// thread. It returns the threadKeys of those.
func (a *Agent) applyArrivals(ctx context.Context) (held map[string]bool, err error) {
	held = map[string]bool{}
	for n := uint64(0); ; {
		var next arrival
		if n, next, err = first(a, arrivals, n); err != nil || n == 0 {
			return held, err
		}
		if err := a.applyArrival(ctx, n, next, held); err != nil {
			return held, err
		}
	}
}

func (a *Agent) applyArrival(ctx context.Context, n uint64, in arrival, held map[string]bool) error {
	r, err := read(a, func(c *change) (agentpair.Received, error) { return a.relay.Receive(in.Request, c, c.now) })
	key := threadKey(r.From, r.Thread)
	if held[key] {
		return nil
	}
	mail := Mail{ID: r.ID, From: r.From, Type: r.Type, Thread: r.Thread, Seq: r.Seq, TTL: r.TTL, Signature: r.Signature}
	if err == nil {
		r.Plaintext, err = a.relay.Resolve(ctx, r.Plaintext)
	}
	if err == nil {
		err = a.change(ctx, func(c *change) error {
			accepted, err := c.accept(mail, r.Plaintext, in.Request)
			arrivals.Delete(c.Tx, n)
			mailbox.Append(c.Tx, uint64(in.Row), accepted)
			return err
		})
	}
	mail.Error = agentpair.CodeOf(err)
	if mail.Error == "" {
		return err
	}
	mail.Retryable = mail.Error == agentpair.ErrArtifactFetchFailed || mail.Error == approval.ErrChannelUnavailable
	held[key] = mail.Retryable
	return a.change(ctx, func(c *change) error {
		switch {
		case !mail.Retryable:
			arrivals.Delete(c.Tx, n)
		case in.Reported:
			return nil
		default:
			in.Reported = true
			arrivals.Put(c.Tx, n, in)
		}
		mailbox.Append(c.Tx, uint64(in.Row), mail)
		return nil
	})
}

// accept applies a decrypted envelope. An error undoes the step. A refusal by
// the session is in the Mail instead, since the envelope's seq is spent even so.
func (c *change) accept(mail Mail, plaintext, request []byte) (Mail, error) {
	m, err := message.Parse(mail.Type, mail.Thread, plaintext)
	if errors.Is(err, message.ErrUnsupportedType) {
		return mail, err
	}
	if err := cmp.Or(c.requireProfile(mail.From, mail.Type), err); err != nil {
		return mail, err
	}
	s, isSession := sessions.Get(c.Tx, mail.Thread)
	_, closes := m.(message.Close)
	if closes && isSession && s.Peer != mail.From {
		return mail, session.ErrNotParticipant
	}
	t, _ := threads.Get(c.Tx, threadKey(mail.From, mail.Thread))
	if mail.Seq > t.Received+1 {
		mail.ExpectedSeq = t.Received + 1
	}
	t.Received, t.Closed = mail.Seq, t.Closed || closes
	threads.Put(c.Tx, threadKey(mail.From, mail.Thread), t)

	text, isText := m.(message.Text)
	open, opens := m.(message.Open)
	switch {
	case isText && text.Kind == ArtifactKind:
		mail.Artifact = c.keepArtifact([]byte(text.Body))
	case message.Profile(mail.Type) == message.Core && (!closes || !isSession):
	case isSession:
		err = c.receiveInSession(&s, m, &mail, request)
	case opens && t.Closed:
		mail.Error = session.ErrThreadClosed
	case opens:
		err = c.receiveOpen(open, mail)
	default:
		mail.Error = session.ErrNotFound
	}
	if mail.Error == "" {
		mail.Payload = plaintext
	}
	return mail, err
}

func (c *change) receiveOpen(open message.Open, mail Mail) error {
	s, out := session.Opened(mail.Thread, mail.From, open.Terms, c.tested(mail.From), c.now)
	return c.saveSession(&Session{Session: *s}, out)
}

func (c *change) receiveInSession(s *Session, m message.Message, mail *Mail, request []byte) error {
	effect, err := s.Receive(mail.From, m)
	if err != nil {
		mail.Error = agentpair.CodeOf(err)
		if mail.From == s.Peer {
			c.observe(Event{Kind: Refused, Peer: s.Peer, Thread: s.Thread, Code: mail.Error})
		}
		return nil
	}
	mail.Ignored, mail.Superseded = effect.Ignored, effect.Superseded
	switch m := m.(type) {
	case message.Turn:
		c.keepTurn(s, m)
	case message.Signed:
		s.Evidence.Signed = string(request)
	case message.Ratified:
		s.Evidence.Ratified = string(request)
	}
	if !effect.Ignored {
		c.observe(Event{Kind: MessageReceived, Peer: s.Peer, Thread: s.Thread, Session: &s.Session, Message: m})
	}
	return c.saveSession(s, effect.Send)
}
