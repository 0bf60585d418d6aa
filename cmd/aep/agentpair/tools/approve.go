package tools

import (
	"context"
	"errors"

	"github.com/aep-pipeline/aep-pipeline/pkg/agentpair/agent"
	"github.com/aep-pipeline/aep-pipeline/pkg/agentpair/approval"
	"github.com/aep-pipeline/aep-pipeline/pkg/agentpair/session"
)

type approveInput struct {
	PendingID string   `json:"pending_id"`
	Decision  string   `json:"decision" jsonschema:"approve, or reject:<reason>"`
	Code      string   `json:"approval_code,omitzero" jsonschema:"the six digits that your person has told you for this request"`
	Profiles  []string `json:"profiles,omitzero" jsonschema:"for a pairing, as in pair_init"`
}

func (r Runner) humanApprove(ctx context.Context, in approveInput) (object, error) {
	answered, err := r.Agent.Approve(ctx, approval.Answer{ID: in.PendingID, Decision: approval.Decision(in.Decision), Code: in.Code, Profiles: in.Profiles})
	s := answered.Session
	result := object{"thread": label(s.Thread), "status": s.Status}
	_, unposted := errors.AsType[*agent.PostError](err)
	switch kind := answered.Request.Kind; {
	case kind == approval.BudgetExtend && (err == nil || unposted):
		result["max_turns"] = s.MaxTurns
		optional(result, "emit_pending", unposted)
	case err != nil:
		return nil, err
	case kind == approval.PairJoin:
		return r.outcome(answered.Pairing)
	case kind == approval.Ratify && !answered.Approved:
		result["status"] = "ratify_rejected"
	case kind == approval.Ratify && s.Status == session.Signed:
		result["status"] = "awaiting_peer_ratify"
	}
	r.addResult(result, s)
	return result, nil
}
