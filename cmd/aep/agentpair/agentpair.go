// Package agentpair owns `aep agentpair`: the MCP server that a model drives,
// and the commands with which its person starts it, watches it and answers it.
package agentpair

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/aep-pipeline/aep-pipeline/cmd/aep/agentpair/host"
	"github.com/aep-pipeline/aep-pipeline/cmd/aep/agentpair/tools"
	"github.com/aep-pipeline/aep-pipeline/cmd/aep/terminal"
	"github.com/aep-pipeline/aep-pipeline/pkg/aep"
	"github.com/aep-pipeline/aep-pipeline/pkg/agentpair/report"
)

// Commands is one run of one of the commands. It must be closed.
type Commands struct {
	settings
	client  *host.Client
	emitter *aep.Emitter
	// out is for the result, and log for prompts and notes.
	out, log *terminal.Output
}

// New reads the settings. reportTo is nil unless the agent is to report to an AEP server.
func New(flags Flags, reportTo *aep.Client, out, log *terminal.Output) (*Commands, error) {
	if err := shieldProcess(); err != nil {
		return nil, fmt.Errorf("keep other programs out of this one's memory: %w", err)
	}
	s, err := loadSettings(flags)
	if err != nil {
		return nil, err
	}
	c := &Commands{settings: s, out: out, log: log}
	if reportTo != nil {
		// MCP hosts kill a server that takes more than a few seconds to stop.
		c.emitter = aep.NewEmitter(reportTo, aep.WithCloseTimeout(2*time.Second))
		c.Agent.Observe = report.Reporter{Emitter: c.emitter, Content: s.reportContent}.Observe
	}
	c.client = host.NewClient(c.Options)
	return c, nil
}

// Close stops the agent if it runs in this process.
func (c *Commands) Close() error {
	err := c.client.Close()
	if c.emitter != nil {
		_ = c.emitter.Close() // it has logged what it dropped
	}
	return err
}

// ServeMCP speaks MCP on standard input and output until either ends.
func (c *Commands) ServeMCP(ctx context.Context) error {
	if stdinIsTerminal() {
		return errors.New("this is an MCP server, for an MCP host to start; `aep agentpair --help` lists the commands for people")
	}
	// An agent that is locked or missing may be there by the first call, and each call says so until then.
	if err := c.client.Connect(ctx); errors.Is(err, host.ErrLocked) || errors.Is(err, host.ErrNotInitialized) {
		c.note("%s", err)
	} else if err != nil {
		return err
	}
	if err := tools.NewServer(c.client.Tool).Run(ctx, &mcp.StdioTransport{}); ctx.Err() == nil {
		return err
	}
	return nil // a signal is one way for a host to end it
}

// note tells the person something on standard error, after what has been printed so far.
func (c *Commands) note(format string, args ...any) { c.prompt(format+"\n", args...) }

func (c *Commands) prompt(format string, args ...any) {
	_ = c.out.Flush()
	c.log.Printf(format, args...)
	_ = c.log.Flush()
}
