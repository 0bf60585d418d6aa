package agentpair

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/aep-pipeline/aep-pipeline/cmd/aep/agentpair/host"
	"github.com/aep-pipeline/aep-pipeline/cmd/aep/terminal"
	"github.com/aep-pipeline/aep-pipeline/pkg/agentpair/session"
)

func (c *Commands) status(ctx context.Context) (host.Status, error) {
	if _, err := c.readKey(); err != nil {
		return host.Status{}, err
	}
	status, err := c.client.Status(ctx)
	if status.RelayError != "" {
		c.note("This may be out of date: %s", status.RelayError)
	}
	return status, forPerson(err)
}

// forPerson rewords an error that is written for a model to pass on.
func forPerson(err error) error {
	if errors.Is(err, host.ErrLocked) {
		return errors.New("the agent is not running; start it with `aep agentpair unlock` in another terminal")
	}
	return err
}

// Status lists the agent's bonds, its sessions, and what waits for the person.
func (c *Commands) Status(ctx context.Context, asJSON bool) error {
	status, err := c.status(ctx)
	switch {
	case err != nil:
		return err
	case asJSON:
		return c.out.JSON(status)
	}
	c.out.Printf("%s %s\n%s %s\n", terminal.Dim.Of("Agent"), status.AgentID, terminal.Dim.Of("Relay"), status.RelayURL)

	c.heading("Bonds", len(status.Bonds))
	for _, b := range status.Bonds {
		c.out.Printf("%s\n  %s; %s\n", b.Peer, lasts(b.Mode), strings.Join(b.Profiles, ", "))
		c.glimpse(strings.Join(b.Scope, ", "))
	}
	c.heading("Sessions", len(status.Sessions))
	for _, s := range status.Sessions {
		c.out.Printf("%s  %s, %d of %s\n  with %s\n", shortName(s.Thread), standing(&s.Session), s.TurnCount, terminal.Count(s.MaxTurns, "turn"), s.Peer)
		if s.CoSignedHash() != "" {
			c.out.Printf("  hash %s\n", s.CoSignedHash())
		}
		c.glimpse(s.Terms.Goal)
	}
	c.heading("Waiting for you", len(status.Waiting))
	for _, r := range status.Waiting {
		c.out.Printf("%.8s  %s\n  with %s\n", r.ID, title(r), r.Peer)
	}
	if len(status.Unsent) > 0 {
		c.heading("Waiting for the relay", len(status.Unsent))
	}
	for _, thread := range slices.Sorted(maps.Keys(status.Unsent)) {
		c.out.Printf("%s  %s\n", shortName(thread), terminal.Count(status.Unsent[thread], "message"))
	}
	return nil
}

func (c *Commands) heading(name string, count int) {
	if count == 0 {
		c.out.Printf("\n%s: none\n", terminal.Bold.Of(name))
	} else {
		c.out.Printf("\n%s\n", terminal.Bold.Of(name))
	}
}

// glimpse quotes the start of an agent's text.
func (c *Commands) glimpse(text string) {
	const most = 140 // two lines
	if start := fmt.Sprintf("%.*s", most, text); start != text {
		text = start + "…"
	}
	if text != "" {
		c.out.Quote(strings.ReplaceAll(text, "\n", " "))
	}
}

// standing holds nothing that a peer or a model has worded.
func standing(s *session.Session) string {
	switch {
	case s.CoSignedHash() != "":
		return "ratified"
	case s.Status == session.Signed && s.Own.Ratified:
		return "signed, and ratified by you"
	case s.Cause() != "":
		return fmt.Sprintf("%s (%s)", s.Status, s.Cause())
	}
	return string(s.Status)
}

// Artifact prints a deliverable: byte for byte to a pipe, and escaped to a terminal.
func (c *Commands) Artifact(ctx context.Context, hash string) error {
	content, err := c.client.Artifact(ctx, hash)
	if err != nil {
		return forPerson(err)
	}
	if c.out.IsTerminal() {
		c.out.Quote(string(content))
		return nil
	}
	return c.out.Copy(bytes.NewReader(content))
}

// Revoke ends a bond.
func (c *Commands) Revoke(ctx context.Context, peer string) error {
	revoked, err := c.client.Revoke(ctx, peer)
	switch {
	case err != nil:
		return forPerson(err)
	case !revoked.HadBond:
		return fmt.Errorf("there is no bond with %s; `aep agentpair status` lists those that there are", peer)
	case !revoked.RelayKnows:
		c.note("The relay could not be told yet. Your agent refuses the peer all the same.")
	}
	c.out.Printf("Revoked %s.\n", peer)
	return nil
}
