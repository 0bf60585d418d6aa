// Package apitest owns the tests' view of a running server: an HTTP and SSE client that knows only
// endpoints, and holds every exchange to the server's own OpenAPI document.
package apitest

import (
	"crypto/rand"
	"net/http"
	"testing"

	"github.com/aep-pipeline/aep-pipeline/test/rig"
)

// Object is a JSON object to send.
type Object = map[string]any

// Server is a server under test. It is safe for parallel tests.
type Server struct {
	rig.Target
	contract *contract
}

// Connect fetches the target's OpenAPI document.
func Connect(target rig.Target) (*Server, error) {
	contract, err := fetchContract(target.Query[0] + "/openapi.json")
	if err != nil {
		return nil, err
	}
	return &Server{Target: target, contract: contract}, nil
}

// Unexercised lists the documented operations that no request has yet succeeded on.
func (s *Server) Unexercised() []string { return s.contract.unexercised() }

// Client returns a client that sends credential as its bearer token, or none if it is empty.
func (s *Server) Client(t testing.TB, credential string) Client {
	c := Client{t: t, server: s, header: http.Header{}, turns: new(turns), pod: anyPod}
	if credential == "" {
		return c
	}
	return c.With("Authorization", "Bearer "+credential)
}

// Admin returns a client with the admin token.
func (s *Server) Admin(t testing.TB) Client { return s.Client(t, s.AdminToken) }

// Dashboard returns a client with the dashboard token.
func (s *Server) Dashboard(t testing.TB) Client { return s.Client(t, s.DashboardToken) }

// Unique returns an id that starts with prefix and that no other call returns.
func Unique(prefix string) string { return prefix + "_" + rand.Text() }
