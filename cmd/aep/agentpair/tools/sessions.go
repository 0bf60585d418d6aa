package tools

import (
	"cmp"
	"context"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/aep-pipeline/aep-pipeline/pkg/agentpair"
	"github.com/aep-pipeline/aep-pipeline/pkg/agentpair/agent"
	"github.com/aep-pipeline/aep-pipeline/pkg/agentpair/message"
	"github.com/aep-pipeline/aep-pipeline/pkg/agentpair/session"
)

type sessionOpenInput struct {
	To         string              `json:"to" jsonschema:"the id of a paired agent"`
	Goal       string              `json:"goal"`
	Acceptance []message.Criterion `json:"acceptance" jsonschema:"what the deliverable must satisfy; test is judgment, or executable with the runner payload-size or spectral"`
	Budget     message.Budget      `json:"budget" jsonschema:"max_turns counts both sides; deadline is in UTC, as in 2030-01-31T17:00:00Z"`
	Mandate    message.Mandate     `json:"mandate" jsonschema:"advice on what the agents may settle alone"`
}

func (r Runner) sessionOpen(ctx context.Context, in sessionOpenInput) (object, error) {
	step, err := r.Agent.Open(ctx, in.To, message.Terms{Goal: in.Goal, Acceptance: in.Acceptance, Budget: in.Budget, Mandate: in.Mandate})
	if err != nil {
		return nil, err
	}
	result := object{"thread": step.Thread, "status": step.Status, "expires_at": step.ExpiresAt().UnixMilli()}
	optional(result, "repeated", step.Repeated)
	optionalList(result, "warnings", step.Warnings())
	return result, nil
}

type threadInput struct {
	Thread string `json:"thread"`
}

type sessionMsgInput struct {
	threadInput
	Type string `json:"type" jsonschema:"propose, counter, accept, challenge or test_report"`
	Body string `json:"body" jsonschema:"any text; for accept, JSON with a section_id; for test_report, JSON with artifact_hash, passed and runner"`
}

func (r Runner) sessionMsg(ctx context.Context, in sessionMsgInput) (object, error) {
	result := object{"thread": label(in.Thread), "type": in.Type}
	switch in.Type {
	case "challenge":
		_, err := r.Agent.Challenge(ctx, in.Thread)
		return result, err
	case "test_report":
		if !jsontext.Value(in.Body).IsValid() {
			return nil, agentpair.ErrInvalidJSON.Because("the body of a test_report is JSON")
		}
		report, err := message.Parse(message.Report{}.Type(), in.Thread, []byte(in.Body))
		if err != nil {
			return nil, err
		}
		return result, r.Agent.Report(ctx, in.Thread, report.(message.Report))
	}
	step, err := r.Agent.Turn(ctx, in.Thread, in.Type, in.Body)
	if step.Thread != "" {
		result["turn_count"], result["max_turns"] = step.TurnCount, step.MaxTurns
		optionalList(result, "locked_sections", lockedSections(step.Session))
		optional(result, "repeated", step.Repeated)
	}
	if step.Extension == nil {
		r.addQuestion(result, step.Session)
	}
	return result, err
}

func lockedSections(s agent.Session) []object {
	return mapped(s.LockedSections, func(id string) object { return untrusted(id, nameCap) })
}

type sessionSignInput struct {
	threadInput
	Hash string `json:"artifact_hash" jsonschema:"the deliverable's SHA-256 in hex, as from artifact_put"`
}

func (r Runner) sessionSign(ctx context.Context, in sessionSignInput) (object, error) {
	step, err := r.Agent.Sign(ctx, in.Thread, in.Hash)
	if err != nil {
		return nil, err
	}
	result := object{"thread": label(in.Thread), "artifact_hash": in.Hash, "status": step.Status}
	optionalList(result, "warnings", step.Warnings())
	if step.Status == session.Signed {
		r.addQuestion(result, step.Session)
	}
	return result, nil
}

type extendInput struct {
	threadInput
	MaxTurns int `json:"new_max_turns" jsonschema:"the whole budget, not what is added to it"`
}

func (r Runner) sessionExtendBudget(ctx context.Context, in extendInput) (object, error) {
	step, err := r.Agent.Extend(ctx, in.Thread, in.MaxTurns)
	if err != nil {
		return nil, err
	}
	result := object{"thread": label(in.Thread)}
	r.addQuestion(result, step.Session)
	return result, nil
}

func (r Runner) sessionStatus(ctx context.Context, in threadInput) (object, error) {
	s, err := r.Agent.Session(ctx, in.Thread)
	if err != nil {
		return nil, err
	}
	var turns []object
	turnsErr := r.Agent.PeerTurns(s, func(t agent.Turn) {
		turns = append(turns, object{"from": s.Role.Other(), "type": label(t.Kind), "body": untrusted(t.Body, r.PeerContentCap), "turn": t.Number})
	})
	unsent, unsentErr := r.Agent.Unsent()
	result := object{
		"thread": label(s.Thread), "status": s.Status, "peer": s.Peer, "role": s.Role, "goal": s.Terms.Goal, "acceptance": s.Terms.Acceptance,
		"turn_count": s.TurnCount, "max_turns": s.MaxTurns, "locked_sections": lockedSections(s), "peer_messages": turns,
		"tests_legal": s.TestGate(s.Candidate()) == nil, "expires_at": s.ExpiresAt().UnixMilli(),
		"ratify_approved": object{string(s.Role): s.Own.Ratified, string(s.Role.Other()): s.Theirs.Ratified},
	}
	if s.Role == session.Recipient {
		criteria, _ := json.Marshal(s.Terms.Acceptance) // they were read from JSON
		result["goal"], result["acceptance"] = untrusted(s.Terms.Goal, r.PeerContentCap), untrustedJSON(criteria, r.PeerContentCap)
	}
	optional(result, "reject_reason", s.Reason)
	if s.ReasonFromPeer {
		result["reject_reason"] = untrusted(s.Reason, r.PeerContentCap)
	}
	if hash := cmp.Or(s.Own.Hash, s.Theirs.Hash); hash != "" {
		result["artifact_hash"] = label(hash)
		result["signed"] = object{string(s.Role): label(s.Own.Hash), string(s.Role.Other()): label(s.Theirs.Hash)}
	}
	optional(result, "extension", s.Extension)
	optional(result, "unsent", unsent[s.Thread])
	optionalList(result, "warnings", s.Warnings())
	r.addQuestion(result, s)
	r.addResult(result, s)
	return result, cmp.Or(turnsErr, unsentErr)
}

// addQuestion adds the request that a session waits on.
func (r Runner) addQuestion(result object, s agent.Session) {
	if s.PendingID == "" {
		return
	}
	r.addPending(result, s.PendingID)
	result["pending_kind"] = s.Question()
	if s.Extension != nil {
		result["proposal_id"], result["new_max_turns"] = s.Extension.ID, s.Extension.MaxTurns
	} else if s.Question() == session.AskExtend {
		result["suggested_next"] = "No turns are left. Sign, close, or call session_extend_budget."
	}
}

func (r Runner) addResult(result object, s agent.Session) {
	if s.CoSignedHash() != "" {
		result["co_signed_hash"], result["signatures"] = s.CoSignedHash(), object{r.Agent.ID(): s.Signature}
	}
}

type artifactPutInput struct {
	Content string `json:"content" jsonschema:"the deliverable; a runner needs a JSON object"`
	Thread  string `json:"thread,omitzero" jsonschema:"the session whose peer gets it, encrypted; leave it out only if the peer's runners cannot find it, as with the stock client"`
}

func (r Runner) artifactPut(ctx context.Context, in artifactPutInput) (object, error) {
	result := object{"size": len(in.Content)}
	if in.Thread != "" {
		hash, err := r.Agent.ShareArtifact(ctx, in.Thread, in.Content)
		optional(result, "artifact_hash", hash)
		return result, err
	}
	hash, err := r.Agent.PublishArtifact(ctx, []byte(in.Content))
	if err != nil {
		return nil, err
	}
	result["artifact_hash"], result["warnings"] = hash, []string{"No thread was given, so the relay holds this unencrypted."}
	return result, nil
}

type atestRunInput struct {
	sessionSignInput
	Criterion string `json:"criterion_id"`
}

func (r Runner) atestRun(ctx context.Context, in atestRunInput) (object, error) {
	report, err := r.Agent.Test(ctx, in.Thread, in.Criterion, in.Hash)
	if err != nil {
		return nil, err
	}
	// The details may quote the artifact.
	return object{"thread": label(in.Thread), "runner": report.Runner, "passed": report.Passed, "details": untrustedJSON([]byte(report.Details), r.PeerContentCap)}, nil
}
