package host

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"sync"
	"time"

	"github.com/cenkalti/backoff/v5"
	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/aep-pipeline/aep-pipeline/cmd/aep/agentpair/tools"
	"github.com/aep-pipeline/aep-pipeline/pkg/agentpair"
	"github.com/aep-pipeline/aep-pipeline/pkg/agentpair/agent"
	"github.com/aep-pipeline/aep-pipeline/pkg/agentpair/approval"
	"github.com/aep-pipeline/aep-pipeline/pkg/agentpair/keyfile"
)

// Why there is no agent to call.
const (
	ErrNotInitialized agentpair.WireError = "agent_not_initialized"
	ErrLocked         agentpair.WireError = "agent_locked"
)

// Client calls the agent. If no process has it open and its key has no
// passphrase, the client opens it here, and serves it until Close.
type Client struct {
	options Options

	mu     sync.Mutex
	server *Server
}

// NewClient makes no connection yet.
func NewClient(o Options) *Client { return &Client{options: o} }

// Close stops the agent if it runs here.
func (c *Client) Close() error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.server == nil {
		return nil
	}
	return c.server.Close()
}

// Connect makes sure that the agent is running, here or elsewhere.
func (c *Client) Connect(ctx context.Context) error {
	conn, err := c.dial(ctx)
	if err != nil {
		return err
	}
	return conn.Close()
}

// dial waits out the moments in which another process has the agent but no socket, as it starts or stops.
func (c *Client) dial(ctx context.Context) (net.Conn, error) {
	connect := func() (net.Conn, error) {
		return new(net.Dialer).DialContext(ctx, "unix", socketPath(c.options.Agent.Dir))
	}
	return backoff.Retry(ctx, func() (net.Conn, error) {
		if conn, err := connect(); err == nil {
			return conn, nil
		}
		if err := c.serve(ctx); errors.Is(err, agent.ErrInUse) {
			return nil, err
		} else if err != nil {
			return nil, backoff.Permanent(err)
		}
		return connect()
	}, backoff.WithBackOff(backoff.NewConstantBackOff(100*time.Millisecond)), backoff.WithMaxElapsedTime(15*time.Second))
}

func (c *Client) serve(ctx context.Context) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	key, err := keyfile.Read(c.options.Agent.Dir)
	switch {
	case errors.Is(err, keyfile.ErrMissing):
		return ErrNotInitialized.Because("%w; its person must run `aep agentpair init` in their own terminal", err)
	case err != nil:
		return err
	case key.Protected():
		return ErrLocked.Because("its person must run `aep agentpair unlock` in their own terminal, and leave that running")
	}
	server, err := Serve(ctx, c.options)
	if err == nil {
		c.server = server
	}
	return err
}

func call[Out any](ctx context.Context, c *Client, path string, in any) (value Out, err error) {
	body, err := json.Marshal(in)
	if err != nil {
		return value, err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, "http://agent"+path, bytes.NewReader(body))
	if err != nil {
		return value, err
	}
	conn, err := c.dial(ctx)
	if err != nil {
		return value, err
	}
	defer conn.Close()
	// A connection of its own means that the call is never sent twice.
	transport := &http.Transport{DisableKeepAlives: true, DialContext: func(context.Context, string, string) (net.Conn, error) { return conn, nil }}
	var out reply[Out]
	response, err := transport.RoundTrip(request)
	if err == nil {
		defer response.Body.Close()
		err = json.UnmarshalRead(response.Body, &out)
	}
	switch {
	case err != nil:
		return value, fmt.Errorf("the agent stopped before it answered (%w); it is safe to repeat the call, and for inbox give the last cursor as since", err)
	case out.Error != "":
		return value, errors.New(out.Error)
	}
	return out.Value, nil
}

// Tool is a tools.Call.
func (c *Client) Tool(ctx context.Context, name string, arguments jsontext.Value) (jsontext.Value, error) {
	result, err := call[jsontext.Value](ctx, c, "/tool", toolCall{name, arguments})
	if err != nil {
		return tools.Refusal(err)
	}
	return result, nil
}

// Status has the agent pull, and returns how things then stand.
func (c *Client) Status(ctx context.Context) (Status, error) {
	return call[Status](ctx, c, "/status", struct{}{})
}

// Answer is agent.Agent.Approve.
func (c *Client) Answer(ctx context.Context, answer approval.Answer) (agent.Answered, error) {
	return call[agent.Answered](ctx, c, "/answer", answer)
}

// Artifact is agent.Agent.Artifact.
func (c *Client) Artifact(ctx context.Context, hash string) ([]byte, error) {
	return c.content(ctx, "/artifact", hash)
}

// StoredArtifact fails if the agent does not have the content. The relay hears nothing of it.
func (c *Client) StoredArtifact(ctx context.Context, hash string) ([]byte, error) {
	return c.content(ctx, "/stored-artifact", hash)
}

// content checks the hash itself, since a person may ratify on the strength of it.
func (c *Client) content(ctx context.Context, path, hash string) ([]byte, error) {
	content, err := call[[]byte](ctx, c, path, hash)
	if err == nil && agentpair.Hash(content) != hash {
		return nil, errors.New("the agent has no content with that hash")
	}
	return content, err
}

// Revoke ends a bond.
func (c *Client) Revoke(ctx context.Context, peer string) (Revoked, error) {
	return call[Revoked](ctx, c, "/revoke", peer)
}
