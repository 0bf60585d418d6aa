package agent

import (
	"context"
	"time"

	"github.com/aep-pipeline/aep-pipeline/pkg/agentpair"
	"github.com/aep-pipeline/aep-pipeline/pkg/agentpair/approval"
	"github.com/aep-pipeline/aep-pipeline/pkg/agentpair/pairing"
)

// Why a pairing cannot go on.
const (
	ErrJoinInFlight     agentpair.WireError = "pair_join_in_flight"
	ErrPairingLost      agentpair.WireError = "pair_session_lost"
	ErrCompletionFailed agentpair.WireError = "pair_completion_failed"
)

// pairingRecord is a code that this agent has made or looked up. It is kept so that the code serves once.
type pairingRecord struct {
	Manifest pairing.Manifest `json:"manifest"`
	// Ticket is a joiner's request, and Handshake is nil until that has been answered.
	Ticket    string             `json:"ticket,omitzero"`
	Handshake *pairing.Handshake `json:"handshake,omitzero"`
	// Replaced is the bond to put back if the pairing fails late.
	Replaced *bond `json:"replaced,omitzero"`
}

// Invite makes a pairing code, which is in the manifest, and waits in the
// background for someone to join. nil profiles are the contract's default.
func (a *Agent) Invite(ctx context.Context, scope []string, mode pairing.Mode, profiles []string) (pairing.Manifest, error) {
	h, err := pairing.Initiate(pairing.Proposal{Scope: scope, Mode: mode, Initiator: a.ID()}, profiles, a.config.Now())
	if err != nil {
		return pairing.Manifest{}, err
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	if err := a.connect(ctx); err != nil {
		return pairing.Manifest{}, err
	}
	if err := h.Announce(ctx, a.relay); err != nil {
		return pairing.Manifest{}, err
	}
	manifest := h.Manifest
	return manifest, a.change(ctx, func(c *change) error {
		c.startHandshake(h)
		return nil
	})
}

// Join looks up a code, and asks the person whether to pair. Approve does the rest.
func (a *Agent) Join(ctx context.Context, code string) (request approval.Request, err error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if request, err = read(a, func(c *change) (approval.Request, error) { return c.earlierJoin(code) }); err != nil || request.ID != "" {
		return request, err
	}
	if err := a.connect(ctx); err != nil {
		return request, err
	}
	m, err := pairing.Find(ctx, a.relay, code, a.config.Now())
	if err != nil {
		return request, err
	}
	if m.Proposal.Initiator == a.ID() {
		return request, errOwnCode
	}
	err = a.change(ctx, func(c *change) error {
		t, err := c.openTicket(ticket{Code: code}, approval.Request{
			Kind: approval.PairJoin, Peer: m.Proposal.Initiator, Proposal: &m.Proposal, ExpiresAt: time.UnixMilli(m.ExpiresAt).UTC(),
		})
		request = t.Request
		pairings.Put(c.Tx, code, pairingRecord{Manifest: m, Ticket: request.ID})
		return err
	})
	return request, err
}

var errOwnCode = pairing.ErrNotFound.Because("the code is this agent's own")

// earlierJoin returns the request that waits for a code, or nothing if the code is new here.
func (c *change) earlierJoin(code string) (approval.Request, error) {
	p, known := pairings.Get(c.Tx, code)
	t, waiting := tickets.Get(c.Tx, p.Ticket)
	switch {
	case !known:
		return approval.Request{}, nil
	case waiting && !p.Manifest.Expired(c.now):
		return t.Request, nil
	case p.Ticket == "":
		return approval.Request{}, errOwnCode
	case p.Handshake != nil && !p.Handshake.Done():
		return approval.Request{}, ErrJoinInFlight
	}
	return approval.Request{}, pairing.ErrNotFound.Because("the code has expired or been used")
}

// AwaitPairing waits until the pairing for a code has ended, and says how. On
// the joiner's side that includes the wait for its person.
func (a *Agent) AwaitPairing(ctx context.Context, code string) (pairing.Outcome, error) {
	for {
		a.mu.Lock()
		outcome, err := read(a, func(c *change) (pairing.Outcome, error) { return c.pairingOutcome(code) })
		a.mu.Unlock()
		if err != nil || outcome.Status != "" {
			return outcome, err
		}
		if err := pause(ctx, 50*time.Millisecond); err != nil {
			return outcome, err
		}
	}
}

// pairingOutcome has no Status while the pairing goes on.
func (c *change) pairingOutcome(code string) (outcome pairing.Outcome, err error) {
	p, known := pairings.Get(c.Tx, code)
	_, asked := tickets.Get(c.Tx, p.Ticket)
	switch {
	case !known:
		err = ErrPairingLost.Because("this agent has no pairing for the code")
	case p.Handshake == nil && p.Manifest.Expired(c.now):
		outcome.Status = pairing.Expired
	case p.Handshake == nil && !asked:
		outcome.Status = pairing.NotFound
	case p.Handshake == nil, c.agent.pairing[code]:
	case p.Handshake.Done():
		outcome = *p.Handshake.Outcome
	default:
		err = ErrCompletionFailed.Because("the agent has stopped, or cannot write its state")
	}
	return outcome, err
}

func (c *change) startHandshake(h *pairing.Handshake) {
	p, _ := pairings.Get(c.Tx, h.Manifest.Code)
	p.Manifest, p.Handshake = h.Manifest, h
	pairings.Put(c.Tx, h.Manifest.Code, p)
	c.afterwards(func() { c.agent.runHandshake(h) })
}

func (a *Agent) runHandshake(h *pairing.Handshake) {
	if a.alive.Err() != nil {
		return
	}
	a.pairing[h.Manifest.Code] = true
	a.background.Go(func() {
		_ = h.Run(a.alive, a.relay, handshakeHost{a, h.Manifest}) // AwaitPairing sees that it is not done
		a.mu.Lock()
		defer a.mu.Unlock()
		delete(a.pairing, h.Manifest.Code)
	})
}

// handshakeHost is the pairing.Host of one handshake.
type handshakeHost struct {
	*Agent
	manifest pairing.Manifest
}

func (h handshakeHost) Now() time.Time { return h.config.Now() }

// Trust stores the bond before the relay hears of it, so that no envelope can arrive too early.
func (h handshakeHost) Trust(ctx context.Context, made pairing.Bond) error {
	h.mu.Lock()
	defer h.mu.Unlock()
	if err := h.change(ctx, func(c *change) error {
		if old, had := bonds.Get(c.Tx, made.Peer); had && old.Pairing != h.manifest.SessionID {
			p, _ := pairings.Get(c.Tx, h.manifest.Code)
			p.Replaced = &old
			pairings.Put(c.Tx, h.manifest.Code, p)
		}
		c.putBond(bond{Bond: made, Pairing: h.manifest.SessionID, MadeAt: c.now})
		return nil
	}); err != nil {
		return err
	}
	return h.pushAllowlist(ctx)
}

func (h handshakeHost) Save(ctx context.Context, state *pairing.Handshake) error {
	h.mu.Lock()
	defer h.mu.Unlock()
	failed := state.Outcome != nil && state.Outcome.Status != pairing.Bonded
	err := h.change(ctx, func(c *change) error {
		p, _ := pairings.Get(c.Tx, h.manifest.Code)
		p.Handshake = state
		pairings.Put(c.Tx, h.manifest.Code, p)
		current, _ := bonds.Get(c.Tx, state.Peer)
		switch {
		case state.Outcome == nil || !state.Proved || current.Pairing != h.manifest.SessionID:
		case !failed:
			c.observe(Event{Kind: Bonded, Peer: state.Peer})
		case p.Replaced != nil:
			c.putBond(*p.Replaced)
		default:
			return c.dropBond(state.Peer)
		}
		return nil
	})
	// The peer watches for an objection for only a second, so that goes first.
	if err == nil && failed && state.Done() {
		_ = h.pushAllowlist(ctx) // tried again in the background
	}
	return err
}

// answerJoin starts the joiner's handshake, which either pairs or says no.
func (c *change) answerJoin(t ticket, approve bool, reason string, profiles []string) (err error) {
	p, known := pairings.Get(c.Tx, t.Code)
	if !known || p.Handshake != nil {
		return approval.ErrExpired
	}
	h := pairing.Decline(p.Manifest, c.agent.ID(), reason, c.now)
	if approve {
		if h, err = pairing.Join(p.Manifest, c.agent.ID(), profiles, c.now); err != nil {
			return err
		}
	}
	c.startHandshake(h)
	return nil
}

// reachSlot fails while the relay is away, so that an answer does not spend the code for nothing.
func (a *Agent) reachSlot(ctx context.Context, code string) error {
	p, err := read(a, func(c *change) (pairingRecord, error) {
		p, _ := pairings.Get(c.Tx, code)
		return p, nil
	})
	if err != nil {
		return err
	}
	if _, err := a.relay.ReadSlot(ctx, p.Manifest.SessionID); agentpair.Temporary(err) {
		return ErrRelayUnavailable.Because("%w", err)
	}
	return nil
}
