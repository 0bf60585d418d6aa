package agent

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/aep-pipeline/aep-pipeline/pkg/agentpair"
	"github.com/aep-pipeline/aep-pipeline/pkg/agentpair/message"
	"github.com/aep-pipeline/aep-pipeline/pkg/agentpair/pairing"
)

type bond struct {
	pairing.Bond
	// Pairing is the session id of the handshake that made it.
	Pairing string    `json:"pairing"`
	MadeAt  time.Time `json:"made_at"`
}

// Bonds returns the agent's bonds, in the order of their peers' ids.
func (a *Agent) Bonds() ([]pairing.Bond, error) {
	return read(a, func(c *change) (all []pairing.Bond, _ error) {
		for b := range bonds.All(c.Tx) {
			all = append(all, b.Bond)
		}
		slices.SortFunc(all, func(a, b pairing.Bond) int { return strings.Compare(a.Peer, b.Peer) })
		return all, nil
	})
}

func (a *Agent) peers() (peers []string, err error) {
	all, err := a.Bonds()
	for _, b := range all {
		peers = append(peers, b.Peer)
	}
	return peers, err
}

// requireProfile returns nil if a type of envelope may pass between the agent and peer.
func (c *change) requireProfile(peer, envelopeType string) error {
	b, bonded := bonds.Get(c.Tx, peer)
	switch profile := message.Profile(envelopeType); {
	case !bonded:
		return agentpair.ErrRecipientNotAllowed.Because("there is no bond with that agent")
	case !slices.Contains(b.Profiles, profile):
		return message.ErrProfileNotSupported.Because("the bond lacks %s", profile)
	}
	return nil
}

func (c *change) putBond(b bond) {
	bonds.Put(c.Tx, b.Peer, b)
	c.agent.link.allowlistPushed = false
}

// dropBond also closes the peer's unfinished sessions, which could go no further.
func (c *change) dropBond(peer string) error {
	bonds.Delete(c.Tx, peer)
	c.agent.link.allowlistPushed = false
	for s := range sessions.All(c.Tx) {
		if s.Peer == peer && !s.Status.Final() {
			s.Revoke()
			if err := c.saveSession(&s, nil); err != nil {
				return err
			}
		}
	}
	return nil
}

// Revocation is what Revoke has done. The bond is gone whatever the relay said.
type Revocation struct {
	HadBond bool
	// Allowed is who may still write to the agent.
	Allowed []string
	Purged  agentpair.Purged
	// A purge that failed needs another Revoke. A push that failed is tried again in the background.
	PurgeErr, PushErr error
}

// Revoke ends a bond. The peer is not told.
func (a *Agent) Revoke(ctx context.Context, peer string) (r Revocation, err error) {
	if !agentpair.IsAgent(peer) {
		return r, agentpair.ErrInvalidPayload.Because("the peer must be an agent id, which begins with ed25519:")
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	if err := a.change(ctx, func(c *change) error {
		r.HadBond = c.Bonded(peer)
		c.discardTraffic(peer)
		return c.dropBond(peer)
	}); err != nil {
		return r, err
	}
	r.PurgeErr = twice(func() (err error) {
		r.Purged, err = a.relay.Purge(ctx, peer)
		return err
	})
	r.PushErr = twice(func() error { return a.pushAllowlist(ctx) })
	r.Allowed, err = a.peers()
	return r, err
}

// discardTraffic drops what is on its way to or from a peer, and hides what is unread.
func (c *change) discardTraffic(peer string) {
	for n, o := range outbox.After(c.Tx, 0) {
		if o.Peer == peer {
			outbox.Delete(c.Tx, n)
		}
	}
	for n, m := range mailbox.After(c.Tx, c.progress().Read) {
		if m.From == peer {
			m.Hidden = true
			mailbox.Put(c.Tx, n, m)
		}
	}
	for t := range tickets.All(c.Tx) {
		if t.Request.Peer == peer {
			c.closeTicket(t, Lapsed)
		}
	}
}

func twice(try func() error) error {
	if try() == nil {
		return nil
	}
	return try()
}
