package agentpair

import (
	"slices"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/aep-pipeline/aep-pipeline/pkg/agentpair/internal/jsonobject"
)

// MaxAllowed is the most senders that an allowlist may have.
const MaxAllowed = 1024

// ParseAllowlist checks that a request is an allowlist signed by agent, and
// returns the senders on it. Its errors are WireErrors, in the contract's order.
func ParseAllowlist(request []byte, agent string) ([]string, error) {
	if !isJSON(request) {
		return nil, ErrInvalidJSON
	}
	outer := jsonobject.Read(request)
	blobText, signature := outer.Text("blob"), outer.Text("sig")
	if outer.Err() != nil || outer.Has("agent_id") || outer.Has("allowed") || !IsAgent(agent) {
		return nil, ErrInvalidAllowlist
	}
	blob, ok := Decode(blobText)
	if !ok || !Verify(agent, blob, signature) {
		return nil, ErrInvalidSignature
	}
	if !isJSON(blob) {
		return nil, ErrInvalidAllowlist
	}
	list := jsonobject.Read(blob)
	if list.Text("agent_id") != agent {
		return nil, ErrAgentIDMismatch
	}
	allowed := list.Texts("allowed")
	distinct := slices.Compact(slices.Sorted(slices.Values(allowed)))
	if list.Err() != nil || len(allowed) > MaxAllowed || len(distinct) < len(allowed) || slices.ContainsFunc(allowed, func(id string) bool { return !IsAgent(id) }) {
		return nil, ErrInvalidAllowlist
	}
	return allowed, nil
}

func isJSON(data []byte) bool {
	return jsontext.Value(data).IsValid(jsontext.AllowDuplicateNames(true))
}
