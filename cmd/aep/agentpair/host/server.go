// Package host lets several commands share one agent. The process that has the
// agent open serves HTTP on a socket in its data directory, and all others,
// MCP servers included, are its clients.
//
// Any program of the user's can use that socket, or stand in for it. So nothing
// secret crosses it, and it gives no more power than the MCP tools do.
package host

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/aep-pipeline/aep-pipeline/cmd/aep/agentpair/tools"
	"github.com/aep-pipeline/aep-pipeline/pkg/agentpair"
	"github.com/aep-pipeline/aep-pipeline/pkg/agentpair/agent"
	"github.com/aep-pipeline/aep-pipeline/pkg/agentpair/approval"
	"github.com/aep-pipeline/aep-pipeline/pkg/agentpair/pairing"
)

const (
	// maxSocketPath is the limit on macOS. Linux allows 4 bytes more.
	maxSocketPath = 103
	// maxRequestBytes leaves room for the largest artifact with every byte escaped.
	maxRequestBytes = 7 * agentpair.MaxArtifactBytes
)

func socketPath(dir string) string { return filepath.Join(dir, "agent.sock") }

// CheckDir returns an error if a directory cannot hold the socket.
func CheckDir(dir string) error {
	if over := len(socketPath(dir)) - maxSocketPath; over > 0 {
		return fmt.Errorf("the path %s is too long for a socket; choose one that is %d bytes shorter", dir, over)
	}
	return nil
}

// Options are what Serve needs.
type Options struct {
	Agent          agent.Config
	PeerContentCap int
}

// Server is an open agent, and its socket.
type Server struct {
	Agent *agent.Agent
	http  *http.Server
}

// Serve opens the agent, and serves it until Close.
func Serve(ctx context.Context, o Options) (*Server, error) {
	a, err := agent.Open(o.Agent)
	if err != nil {
		return nil, err
	}
	// Only one process can have the agent open, so a socket that is there is a dead one's.
	path := socketPath(o.Agent.Dir)
	_ = os.Remove(path) // if it stays, Listen says so
	listener, err := new(net.ListenConfig).Listen(ctx, "unix", path)
	if err != nil {
		return nil, errors.Join(err, a.Close())
	}
	if err := os.Chmod(path, 0o600); err != nil {
		return nil, errors.Join(err, listener.Close(), a.Close())
	}
	s := &Server{Agent: a}
	runner := tools.Runner{Agent: a, PeerContentCap: o.PeerContentCap}
	mux := http.NewServeMux()
	handle(mux, "/tool", func(ctx context.Context, c toolCall) (jsontext.Value, error) {
		return runner.Run(ctx, c.Name, c.Arguments)
	})
	handle(mux, "/status", s.status)
	handle(mux, "/answer", a.Approve)
	handle(mux, "/artifact", a.Artifact)
	handle(mux, "/stored-artifact", func(_ context.Context, hash string) ([]byte, error) { return a.StoredArtifact(hash) })
	handle(mux, "/revoke", s.revoke)
	s.http = &http.Server{Handler: http.MaxBytesHandler(mux, maxRequestBytes), ReadHeaderTimeout: time.Minute}
	go func() { _ = s.http.Serve(listener) }() // it ends with Close
	return s, nil
}

// Close gives the calls that are under way a moment to finish.
func (s *Server) Close() error {
	ctx, cancel := context.WithTimeout(context.Background(), 2*time.Second)
	defer cancel()
	if s.http.Shutdown(ctx) != nil {
		_ = s.http.Close() // cuts the calls off; the listener is closed already
	}
	return s.Agent.Close()
}

type toolCall struct {
	Name      string         `json:"name"`
	Arguments jsontext.Value `json:"arguments"`
}

type reply[Out any] struct {
	Value Out    `json:"value,omitzero"`
	Error string `json:"error,omitzero"`
}

func handle[In, Out any](mux *http.ServeMux, path string, do func(context.Context, In) (Out, error)) {
	mux.HandleFunc("POST "+path, func(w http.ResponseWriter, r *http.Request) {
		var in In
		var out reply[Out]
		err := json.UnmarshalRead(r.Body, &in)
		if err == nil {
			out.Value, err = do(r.Context(), in)
		}
		if err != nil {
			out = reply[Out]{Error: err.Error()}
		}
		_ = json.MarshalWrite(w, out, jsontext.AllowInvalidUTF8(true)) // the client sees a reply that is cut short
	})
}

// Status is all that a person may want to know of an agent.
type Status struct {
	AgentID  string `json:"agent_id"`
	RelayURL string `json:"relay_url"`
	// RelayError is set if the rest may be behind what the relay holds.
	RelayError string             `json:"relay_error,omitzero"`
	Bonds      []pairing.Bond     `json:"bonds"`
	Sessions   []agent.Session    `json:"sessions"`
	Waiting    []approval.Request `json:"waiting"`
	// Unsent counts the envelopes in the outbox, by thread.
	Unsent map[string]int `json:"unsent"`
}

func (s *Server) status(ctx context.Context, _ struct{}) (Status, error) {
	status := Status{AgentID: s.Agent.ID(), RelayURL: s.Agent.RelayURL()}
	if err := s.Agent.Sync(ctx); err != nil {
		status.RelayError = err.Error()
	}
	var errs [4]error
	status.Bonds, errs[0] = s.Agent.Bonds()
	status.Sessions, errs[1] = s.Agent.Sessions()
	status.Waiting, errs[2] = s.Agent.Waiting()
	status.Unsent, errs[3] = s.Agent.Unsent()
	return status, cmp.Or(errs[:]...)
}

// Revoked is what revoking a bond has done.
type Revoked struct {
	HadBond    bool `json:"had_bond"`
	RelayKnows bool `json:"relay_knows"`
}

func (s *Server) revoke(ctx context.Context, peer string) (Revoked, error) {
	r, err := s.Agent.Revoke(ctx, peer)
	return Revoked{HadBond: r.HadBond, RelayKnows: r.PushErr == nil}, err
}
