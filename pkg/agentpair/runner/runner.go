// Package runner owns the programs that test an artifact against an executable
// criterion. An artifact may be a peer's, so none of them lets it reach a file or the network.
package runner

import (
	"context"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/aep-pipeline/aep-pipeline/pkg/agentpair"
)

// Why there is no verdict.
const (
	ErrUnavailable agentpair.WireError = "runner_unavailable"
	ErrUnusable    agentpair.WireError = "artifact_unusable"
)

// Result is a verdict. Details must marshal as JSON, and may quote the artifact.
type Result struct {
	Passed  bool
	Details map[string]any
}

// Runner tests an artifact, which is a JSON object.
type Runner func(ctx context.Context, artifact []byte) (Result, error)

// Set is runners by name. A nil one is known to exist, and cannot be run here.
type Set map[string]Runner

// Builtin returns the runners that the contract names.
func Builtin() Set {
	return Set{"payload-size": PayloadSize, "spectral": Spectral, "codegen-compile": nil}
}

// Run tests an artifact with the runner of that name. It calls fetch only if there is one.
func (s Set) Run(ctx context.Context, name string, fetch func() ([]byte, error)) (Result, error) {
	if s[name] == nil {
		return Result{}, ErrUnavailable.Because("this agent has no such runner")
	}
	artifact, err := fetch()
	if err != nil {
		return Result{}, err
	}
	// A repeated name is refused too, since two parsers could then see two documents.
	if value := jsontext.Value(artifact); value.Kind() != '{' || !value.IsValid() {
		return Result{}, ErrUnusable.Because("a runner needs a JSON object")
	}
	return s[name](ctx, artifact)
}

func failure(problem string) Result {
	return Result{Details: map[string]any{"error": problem}}
}
