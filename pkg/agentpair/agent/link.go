package agent

import (
	"context"
	"errors"
	"net/http"
	"time"

	"github.com/aep-pipeline/aep-pipeline/pkg/agentpair"
)

// link is what this process knows of its relay. None of it is stored: each
// process pushes the allowlist and reads the inbox from its start, which also
// mends matters after a relay has lost its data or been changed.
type link struct {
	// allowlistPushed is cleared whenever the bonds change.
	allowlistPushed bool
	cursor          int64
	// faults counts the pulls in a row that a relay has answered with 5xx or nonsense.
	faults int
	// refusals has the last time that the relay said that a peer does not allow this agent.
	refusals map[string]refusal
	// filtered and gaps are the relay's remarks since Inbox last returned.
	filtered int
	gaps     []agentpair.Gap
}

type refusal struct {
	at    time.Time
	cause error
}

// suspectAfter is how many faults call for another preflight.
const suspectAfter = 2

func (l *link) notePull(err error) {
	switch {
	case err == nil:
		l.faults = 0
	case errors.Is(err, agentpair.ErrUnreadableReply):
		l.faults = suspectAfter
	case agentpair.StatusOf(err) >= http.StatusInternalServerError:
		l.faults++
	}
}

// connect makes sure that the relay has passed its preflight and has the allowlist.
func (a *Agent) connect(ctx context.Context) error {
	if err := a.preflight(ctx); err != nil {
		return err
	}
	return a.pushAllowlist(ctx)
}

func (a *Agent) preflight(ctx context.Context) error {
	p, err := read(a, func(c *change) (progress, error) { return c.progress(), nil })
	if err != nil || a.config.Preflight == PreflightOff || p.Preflight == a.config.Preflight && a.link.faults < suspectAfter {
		return err
	}
	if err := a.relay.Preflight(ctx, a.config.Preflight == PreflightStrict); err != nil {
		return err
	}
	a.link.faults = 0
	return a.change(ctx, func(c *change) error {
		p.Preflight = a.config.Preflight
		c.setProgress(p)
		return nil
	})
}

func (a *Agent) pushAllowlist(ctx context.Context) error {
	if a.link.allowlistPushed {
		return nil
	}
	peers, err := a.peers()
	if err == nil {
		err = a.relay.Allow(ctx, peers...)
	}
	a.link.allowlistPushed = err == nil
	return err
}
