package agentpair

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/aep-pipeline/aep-pipeline/cmd/aep/agentpair/host"
	"github.com/aep-pipeline/aep-pipeline/cmd/aep/terminal"
	"github.com/aep-pipeline/aep-pipeline/pkg/agentpair/agent"
	"github.com/aep-pipeline/aep-pipeline/pkg/agentpair/keyfile"
)

// Init makes an agent.
func (c *Commands) Init(ctx context.Context, withPassphrase bool) (err error) {
	if err := keyfile.CheckUnused(c.Agent.Dir); err != nil {
		return err
	}
	config := c.Agent
	if withPassphrase {
		if config.Passphrase, err = c.choosePassphrase(ctx); err != nil {
			return err
		}
	}
	if _, err := keyfile.Create(config.Dir, config.Passphrase); err != nil {
		return err
	}
	a, err := agent.Open(config) // so that it remembers the relay
	if err != nil {
		return err
	}
	c.note("Made an agent in %s, on the relay %s. Its id is", config.Dir, a.RelayURL())
	c.out.Printf("%s\n", a.ID())
	if withPassphrase {
		c.note("Start it with `aep agentpair unlock`.")
	} else {
		c.note("It has no passphrase, so a model that can read your files or run commands can approve in your name.")
	}
	return a.Close()
}

func (c *Commands) choosePassphrase(ctx context.Context) (string, error) {
	c.note("Choose a passphrase of %d characters or more. Never tell it to a model. It cannot be recovered.", keyfile.MinPassphrase)
	passphrase, err := c.askSecret(ctx, "Passphrase:")
	switch {
	case err != nil:
		return "", err
	case passphrase == "":
		return "", errors.New("the passphrase is empty; --no-passphrase makes an agent without one")
	case !stdinIsTerminal():
		return passphrase, nil
	}
	again, err := c.askSecret(ctx, "Once more:")
	if err == nil && again != passphrase {
		err = errors.New("the two passphrases differ")
	}
	return passphrase, err
}

func (c *Commands) readKey() (*keyfile.File, error) {
	key, err := keyfile.Read(c.Agent.Dir)
	if errors.Is(err, keyfile.ErrMissing) {
		return nil, fmt.Errorf("%w; make one with `aep agentpair init`", err)
	}
	return key, err
}

// askPassphrase returns "" for a key that has none.
func (c *Commands) askPassphrase(ctx context.Context, key *keyfile.File) (string, error) {
	if !key.Protected() {
		return "", nil
	}
	return c.askSecret(ctx, "Passphrase:")
}

// Unlock runs the agent in this process until ctx ends. The key is decrypted
// here and goes nowhere, so no program that a model starts ever has it.
func (c *Commands) Unlock(ctx context.Context) error {
	key, err := c.readKey()
	if err != nil {
		return err
	}
	options := c.Options
	if options.Agent.Passphrase, err = c.askPassphrase(ctx, key); err != nil {
		return err
	}
	// A terminal that has been paused loses news, and does not hold the agent up.
	news := make(chan agent.Event, 64)
	options.Agent.Observe = func(e agent.Event) {
		if c.Agent.Observe != nil {
			c.Agent.Observe(e)
		}
		select {
		case news <- e:
		default:
		}
	}
	server, err := host.Serve(ctx, options)
	if err != nil {
		return err
	}
	c.note("The agent %s is running.", server.Agent.ID())
	c.note("Its relay is %s. Leave this open; Ctrl-C stops it.", server.Agent.RelayURL())
	for {
		select {
		case e := <-news:
			c.announce(e)
		case <-ctx.Done():
			return server.Close()
		}
	}
}

func (c *Commands) announce(e agent.Event) {
	at := terminal.Dim.Of(time.Now().Format(time.TimeOnly))
	switch {
	case e.Kind == agent.Bonded:
		c.note("%s Paired with %s.\n         Check that id with its person.", at, e.Peer)
	case e.Kind == agent.GateOpened && !e.Request.Notice():
		c.note("%s %s\n         Answer with `aep agentpair approve`.", at, terminal.Bold.Of(title(*e.Request)))
	case e.Kind == agent.Refused && e.Request != nil:
		c.note("%s %s", at, terminal.Yellow.Of("An answer was refused: "+string(e.Code)))
	case e.Kind == agent.SessionEnded:
		c.note("%s A session with %s has ended: %s.", at, e.Peer, standing(e.Session))
	}
}
