package tools

import (
	"context"

	"github.com/aep-pipeline/aep-pipeline/pkg/agentpair"
	"github.com/aep-pipeline/aep-pipeline/pkg/agentpair/pairing"
	"github.com/aep-pipeline/aep-pipeline/pkg/agentpair/session"
)

// maxScope bounds the labels that a result shows of a peer's proposal.
const maxScope = 32

type pairInitInput struct {
	Scope    []string `json:"scope" jsonschema:"labels that say what the bond is for"`
	Mode     string   `json:"mode" jsonschema:"bonded_contact, which lasts until it is revoked, or ephemeral_until_session_closes"`
	Profiles []string `json:"profiles,omitzero" jsonschema:"core/1 and nego/1 by default; list those and atest/1 to have executable criteria tested"`
}

func (r Runner) pairInit(ctx context.Context, in pairInitInput) (object, error) {
	m, err := r.Agent.Invite(ctx, in.Scope, pairing.Mode(in.Mode), in.Profiles)
	if err != nil {
		return nil, err
	}
	return object{
		"code": m.Code, "session_id": m.SessionID, "proposal": m.Proposal, "expires_at": m.ExpiresAt,
		"agent_id": r.Agent.ID(), "completion": "initiator_auto_scheduled",
	}, nil
}

type codeInput struct {
	Code string `json:"code" jsonschema:"such as 42-otter-maple-crane"`
}

func (r Runner) pairJoin(ctx context.Context, in codeInput) (object, error) {
	request, err := r.Agent.Join(ctx, in.Code)
	if err != nil {
		return nil, err
	}
	result := object{
		"proposal": object{"scope": scope(request.Proposal.Scope), "mode": request.Proposal.Mode, "initiatorAgentId": request.Peer},
		"message":  "Nothing is paired until your person approves.",
	}
	r.addPending(result, request.ID)
	return result, nil
}

func scope(names []string) []any { return labels(names[:min(len(names), maxScope)]) }

type pairCompleteInput struct {
	codeInput
	Profiles []string `json:"profiles,omitzero" jsonschema:"has no effect, since pair_init has already sent its own"`
}

func (r Runner) pairComplete(ctx context.Context, in pairCompleteInput) (object, error) {
	outcome, err := r.Agent.AwaitPairing(ctx, in.Code)
	if err != nil {
		return nil, err
	}
	return r.outcome(outcome)
}

func (r Runner) outcome(o pairing.Outcome) (object, error) {
	result := object{"status": o.Status}
	switch {
	case o.Status == pairing.Bonded:
		result["bond"] = describeBond(*o.Bond)
		result["suggested_next"] = "Have the two people compare their agents' ids by some other channel. The relay could stand between them."
		return result, nil
	case o.Status == pairing.Rejected && o.Reason != session.WithdrawnReason:
		result["reason"] = untrusted(o.Reason, r.PeerContentCap)
	default:
		optional(result, "reason", o.Reason)
	}
	return result, agentpair.WireError(o.Status)
}

func describeBond(b pairing.Bond) object {
	return object{"peer": b.Peer, "scope": scope(b.Scope), "mode": b.Mode, "profiles": b.Profiles}
}

func (r Runner) listBonds(context.Context, struct{}) (object, error) {
	bonds, err := r.Agent.Bonds()
	return object{"agent_id": r.Agent.ID(), "bonds": mapped(bonds, describeBond)}, err
}

type revokeInput struct {
	Peer string `json:"peer" jsonschema:"an agent id"`
}

func (r Runner) revoke(ctx context.Context, in revokeInput) (object, error) {
	done, err := r.Agent.Revoke(ctx, in.Peer)
	if err != nil {
		return nil, err
	}
	result := object{"revoked": in.Peer, "allowed": done.Allowed}
	if done.PurgeErr != nil {
		result["inbox_purge_incomplete"], result["purge_warning"] = true, done.PurgeErr.Error()
	} else {
		result["purged"] = done.Purged.Deleted
	}
	optional(result, "no_bond_found", !done.HadBond)
	optional(result, "peer_purged", done.Purged.Peer)
	optional(result, "allowlist_push_incomplete", done.PushErr != nil)
	return result, nil
}
