// Package report tells an AEP server about an agent's own side of its
// negotiations, in the workflow under which a relay reports the same thread.
package report

import (
	"cmp"
	"fmt"

	"github.com/aep-pipeline/aep-pipeline/pkg/aep"
	"github.com/aep-pipeline/aep-pipeline/pkg/agentpair"
	"github.com/aep-pipeline/aep-pipeline/pkg/agentpair/agent"
	"github.com/aep-pipeline/aep-pipeline/pkg/agentpair/message"
	"github.com/aep-pipeline/aep-pipeline/pkg/agentpair/session"
)

const (
	task = "Negotiation"
	// maxContentRunes keeps an event far below the server's limit.
	maxContentRunes = 16 << 10
)

// Reporter turns an agent's events into AEP's. Give its Observe to agent.Config.
type Reporter struct {
	Emitter *aep.Emitter
	// Content adds what the two sides have said: goals, turns, reasons and hashes.
	Content bool
}

type payload map[string]any

// Observe never waits. Pairing belongs to no thread, and is not reported.
func (r Reporter) Observe(e agent.Event) {
	if e.Thread == "" {
		return
	}
	trace := agentpair.WorkflowID(e.Thread)
	// The relay has a session for each party too, with a task of its own.
	sessionID := trace + ":" + e.Agent + ":agent"
	kind, fields, content := describe(e)
	for name, text := range content {
		if r.Content && text != "" {
			fields[name] = fmt.Sprintf("%.*s", maxContentRunes, text)
		}
	}
	fields["peer"] = e.Peer
	event, _ := aep.NewEvent(kind, "agentpair://"+e.Agent, sessionID, trace, fields) // only strings and counts
	// These ids let an end name its start, even from a later process.
	began := "agent_" + agentpair.Hash([]byte(sessionID))[:32]
	event.CausationID = began
	switch e.Kind {
	case agent.SessionBegan:
		event.ID, event.CausationID = began, ""
	case agent.GateOpened:
		event.ID = "gate_" + e.Request.ID
	case agent.GateClosed:
		event.CausationID = "gate_" + e.Request.ID
	}
	r.Emitter.Emit(event)
}

// describe keeps all that either side has worded apart from the fields.
func describe(e agent.Event) (kind aep.Type, fields payload, content map[string]string) {
	switch e.Kind {
	case agent.SessionBegan:
		return aep.TaskCreated, payload{"task": task, "role": e.Session.Role, "max_turns": e.Session.MaxTurns}, map[string]string{"goal": e.Session.Terms.Goal}
	case agent.SessionEnded:
		return describeEnd(e.Session)
	case agent.GateOpened:
		return aep.ToolCalled, payload{"tool_name": "approve_" + e.Request.Kind, "call_id": e.Request.ID}, nil
	case agent.GateClosed:
		return aep.ToolResult, payload{"tool_name": "approve_" + e.Request.Kind, "call_id": e.Request.ID, "result": e.Result}, nil
	case agent.Refused:
		if e.Request != nil {
			return aep.PolicyBlocked, payload{"policy": "agentpair.human_gate", "action_blocked": e.Request.Kind, "reason": e.Code}, nil
		}
		return aep.PolicyBlocked, payload{"policy": "agentpair.session", "reason": e.Code}, nil
	}
	return describeMessage(e)
}

func describeMessage(e agent.Event) (aep.Type, payload, map[string]string) {
	fields := payload{
		"task": task, "status": e.Session.Status, "envelope_type": e.Message.Type(), "direction": "sent",
		"turn_count": e.Session.TurnCount, "max_turns": e.Session.MaxTurns,
	}
	if e.Kind == agent.MessageReceived {
		fields["direction"] = "received"
	}
	var content map[string]string
	switch m := e.Message.(type) {
	case message.Turn:
		content = map[string]string{"msg_type": m.Kind, "body": m.Body}
	case message.Signed:
		content = map[string]string{"artifact_hash": m.Hash}
	case message.Report:
		fields["passed"] = m.Passed
		content = map[string]string{"artifact_hash": m.Hash, "runner": m.Runner}
	}
	return aep.TaskUpdated, fields, content
}

func describeEnd(s *session.Session) (aep.Type, payload, map[string]string) {
	fields := payload{"task": task, "turn_count": s.TurnCount}
	content := map[string]string{"reason": s.Reason, "artifact_hash": s.CoSignedHash()}
	outcome := cmp.Or(s.Cause(), string(s.Status))
	if s.CoSignedHash() != "" {
		outcome = "ratified"
	}
	fields["status"] = outcome
	// A close that either side chose is an end like any other, as the relay also reports it.
	if outcome == "ratified" || outcome == string(session.Closed) {
		return aep.TaskCompleted, fields, content
	}
	fields["error"] = "The negotiation ended as " + outcome
	return aep.TaskFailed, fields, content
}
