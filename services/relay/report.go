package relay

import (
	"context"
	"math"
	"regexp"
	"slices"

	"github.com/aep-pipeline/aep-pipeline/pkg/aep"
	"github.com/aep-pipeline/aep-pipeline/pkg/agentpair"
	"github.com/aep-pipeline/aep-pipeline/services/relay/internal/mailstore"
)

// stage is what a type of envelope says about a negotiation, and whose task it moves.
type stage struct {
	name              string
	event             aep.Type
	sender, recipient bool
}

var stages = map[string]stage{
	"nego.open":          {"opened", aep.TaskCreated, true, false},
	"nego.open_approved": {"approved", aep.TaskCreated, true, false},
	"nego.open_reject":   {"rejected", aep.TaskFailed, false, true},
	"nego.open_expired":  {"expired", aep.TaskFailed, false, true},
	"nego.turn":          {"turn", aep.TaskUpdated, true, false},
	"nego.signed":        {"signed", aep.TaskUpdated, true, false},
	"nego.ratified":      {"ratified", aep.TaskCompleted, true, false},
	"core.close":         {"closed", aep.TaskCompleted, true, true},
}

// A sender may put anything in an envelope's type, so only what looks like a name
// is shown. The pattern fits no pairing manifest's id, hash or signature.
var plainType = regexp.MustCompile(`^[a-z]{1,16}\.[a-z_]{1,32}$`)

// envelopeInfo is all that events may say of an envelope.
type envelopeInfo struct {
	id, trace, from, to, kind string
	seq                       float64
	bytes                     int
}

func newEnvelopeInfo(request []byte, from, to, thread, kind string, seq float64) envelopeInfo {
	if !plainType.MatchString(kind) {
		kind = "other"
	}
	// The id follows from the bytes, so that a repeat on any pod is a duplicate.
	return envelopeInfo{
		id: "relay_" + agentpair.Hash(request)[:32], trace: agentpair.WorkflowID(thread), from: from, to: to, kind: kind,
		seq: max(min(seq, math.MaxFloat64), -math.MaxFloat64), bytes: len(request),
	}
}

func (s *Service) reportPosted(post *mailstore.Post) {
	if s.Emitter == nil {
		return
	}
	p := newEnvelopeInfo(post.Request, post.From, post.To, post.Thread, post.Type, post.Seq)
	s.emit(p, "sent", "", p.from, aep.HandoffStarted, map[string]any{"to_agent": p.to, "reason": p.kind, "bytes": p.bytes})
	stage := stages[p.kind]
	progress := func(step, party string) {
		payload := map[string]any{"task": "Negotiation", "status": stage.name}
		if stage.event == aep.TaskFailed {
			payload["error"] = "The negotiation was " + stage.name
		}
		cause := "sent"
		if stage.event == aep.TaskCreated { // or it would be a sub-agent's, whose end does not end the run
			cause = ""
		}
		s.emit(p, step, cause, party, stage.event, payload)
	}
	if stage.sender {
		progress("sender", p.from)
	}
	if stage.recipient {
		progress("recipient", p.to)
	}
}

func (s *Service) reportBlocked(post *mailstore.Post) {
	if s.Emitter == nil {
		return
	}
	p := newEnvelopeInfo(post.Request, post.From, post.To, post.Thread, post.Type, post.Seq)
	s.emit(p, "blocked", "", p.from, aep.PolicyBlocked, map[string]any{
		"policy": "agentpair.allowlist", "action_blocked": p.kind, "reason": "The recipient does not allow this sender", "to_agent": p.to,
	})
}

// reportPulled reports the rows that were delivered for the first time.
func (s *Service) reportPulled(ctx context.Context, recipient string, rows []mailstore.InboxRow, delivered []int64) {
	if s.Emitter == nil || len(delivered) == 0 {
		return
	}
	first, _ := s.mail.MarkPulled(ctx, recipient, delivered) // failing that, a later pull counts as the first
	for _, row := range rows {
		if slices.Contains(first, row.RowID) {
			p := newEnvelopeInfo(row.Request, row.Sender, recipient, string(row.Thread), string(row.Type), row.Seq)
			s.emit(p, "pulled", "sent", recipient, aep.HandoffCompleted, map[string]any{"from_agent": p.from})
		}
	}
}

// emit never waits: while the pipeline is away, the emitter buffers and then drops.
func (s *Service) emit(p envelopeInfo, step, cause, party string, kind aep.Type, payload map[string]any) {
	payload["envelope_type"], payload["seq"] = p.kind, p.seq
	event, _ := aep.NewEvent(kind, "agentpair://"+party, p.trace+":"+party, p.trace, payload) // only strings and finite numbers
	event.ID, event.Subject = p.id+"_"+step, p.kind
	if cause != "" {
		event.CausationID = p.id + "_" + cause
	}
	s.Emitter.Emit(event)
}
