package pairing

import (
	"bytes"
	"context"
	"net/http"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/aep-pipeline/aep-pipeline/pkg/agentpair"
)

// pollInterval leaves the joiner most of the second in which it may still object.
const pollInterval = 100 * time.Millisecond

// Host is the agent that a handshake runs in.
type Host interface {
	Now() time.Time
	// Save stores the handshake. If it has failed after Trust, Save also takes the bond back.
	Save(ctx context.Context, h *Handshake) error
	// Trust puts a bond in force, and pushes the allowlist. It may be called twice for one handshake.
	Trust(ctx context.Context, bond Bond) error
}

// Announce posts the initiator's first message, and then the manifest that leads to it.
func (h *Handshake) Announce(ctx context.Context, relay agentpair.Client) error {
	manifest, err := json.Marshal(h.Manifest)
	if err != nil {
		return agentpair.ErrInvalidPayload.Because("%w", err)
	}
	if err := relay.WriteSlot(ctx, h.Manifest.SessionID, h.Reply); err != nil {
		return err
	}
	h.Posted = true
	return relay.WriteSlot(ctx, manifestSlot(h.Manifest.Code), manifest)
}

// Run carries the handshake on until it is Done. It saves each step before the
// peer can see it. After an error, the handshake that was last saved can be run again.
func (h *Handshake) Run(ctx context.Context, relay agentpair.Client, host Host) error {
	for !h.Done() {
		moved := h.step(ctx, relay, host)
		if ctx.Err() != nil {
			return ctx.Err()
		}
		if moved {
			if err := host.Save(ctx, h); err != nil {
				return err
			}
			continue
		}
		select {
		case <-ctx.Done():
		case <-time.After(pollInterval):
		}
	}
	return nil
}

// step does the one thing that is due, and reports whether the handshake has changed.
func (h *Handshake) step(ctx context.Context, relay agentpair.Client, host Host) bool {
	if h.Proved && !h.Trusted && h.Outcome == nil {
		h.trust(ctx, host)
		return true
	}
	// The time is taken first, so that a slow reply does not pass for the peer's silence.
	now := host.Now()
	slot, err := relay.ReadSlot(ctx, h.Manifest.SessionID)
	late := now.After(h.Deadline) || agentpair.StatusOf(err) == http.StatusGone
	unposted := len(h.Reply) > 0 && !h.Posted
	// An initiator that was away must not finish with a joiner that has given up.
	stale := late && (h.Awaits == joinerOK || h.Awaits == objection && unposted)
	switch {
	case err != nil:
	case unposted && bytes.Equal(slot, h.Reply):
		h.markPosted(host.Now())
		return true
	case stale && h.Outcome == nil:
	case unposted && bytes.Equal(slot, h.Heard):
		if relay.WriteSlot(ctx, h.Manifest.SessionID, h.Reply) == nil {
			h.markPosted(host.Now())
			return true
		}
	case h.Outcome != nil:
		late = true // the slot has moved on, so the last reply has no reader
	case !bytes.Equal(slot, h.Heard) && !bytes.Equal(slot, h.Reply):
		h.hear(slot, now)
		return true
	}
	if late {
		h.timeOut(slot, now)
	}
	return late
}

func (h *Handshake) trust(ctx context.Context, host Host) {
	if host.Trust(ctx, h.bond()) != nil {
		h.object(RolledBack, AllowlistPushFailed)
		return
	}
	h.Trusted = true
	if !h.Initiates() {
		h.succeed()
	}
}

func (h *Handshake) markPosted(now time.Time) {
	h.Posted = true
	if h.Awaits == objection {
		h.Deadline = now.Add(objectionWait)
	}
}

func (h *Handshake) timeOut(slot []byte, now time.Time) {
	switch {
	case h.Outcome != nil:
		h.Reply = nil
	case h.Awaits == objection && h.Posted:
		h.succeed()
	default:
		h.Heard, h.Deadline = slot, now.Add(firstWait)
		h.abort()
	}
}
