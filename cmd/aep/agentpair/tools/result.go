package tools

import (
	"errors"
	"maps"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/aep-pipeline/aep-pipeline/pkg/agentpair"
	"github.com/aep-pipeline/aep-pipeline/pkg/agentpair/agent"
	"github.com/aep-pipeline/aep-pipeline/pkg/agentpair/approval"
)

// object is a result, or a part of one.
type object map[string]any

// optional sets a member unless its value is zero.
func optional[T comparable](o object, name string, value T) {
	var zero T
	if value != zero {
		o[name] = value
	}
}

func optionalList[T any](o object, name string, list []T) {
	if len(list) > 0 {
		o[name] = list
	}
}

// Refusal returns the result for an error that has a code. Any other error is returned.
func Refusal(err error) (jsontext.Value, error) { return encode(nil, err) }

// encode keeps the members of a result that comes with an error.
func encode(members object, err error) (jsontext.Value, error) {
	result := object{"ok": err == nil}
	maps.Copy(result, members)
	if err != nil {
		code := agentpair.CodeOf(err)
		if code == "" {
			return nil, err
		}
		result["error"] = code
		if text := strings.TrimPrefix(err.Error(), string(code)+": "); text != string(code) {
			result["message"] = text
		}
		addDetails(result, err)
	}
	return json.Marshal(result, json.Deterministic(true), jsontext.AllowInvalidUTF8(true))
}

func addDetails(result object, err error) {
	if wrong, ok := errors.AsType[*approval.CodeError](err); ok && wrong.Malformed {
		result["malformed"] = true
	} else if ok {
		result["attempts_remaining"] = wrong.Remaining
		optional(result, "attempts_exhausted", wrong.Remaining == 0)
	}
	if post, ok := errors.AsType[*agent.PostError](err); ok {
		result["queued"], result["id"], result["thread"], result["seq"] = post.Queued, post.ID, label(post.Thread), post.Seq
	}
	if refusal, ok := errors.AsType[*agentpair.RelayError](err); ok {
		optional(result, "relay_error", refusal.Code)
		optional(result, "retry_after_ms", refusal.RetryAfter.Milliseconds())
	}
}

// addPending tells the model that a request waits, and nothing that would let it answer.
func (r Runner) addPending(result object, id string) {
	if id != "" {
		result["pending_id"], result["approval_path"] = id, r.Agent.ApprovalPath(id)
		result["suggested_next"] = `Ask your person to run "aep agentpair approve" in their own terminal, and wait for them. The file is for them alone.`
	}
}
