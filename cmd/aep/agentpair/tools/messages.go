package tools

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/aep-pipeline/aep-pipeline/pkg/agentpair"
	"github.com/aep-pipeline/aep-pipeline/pkg/agentpair/agent"
	"github.com/aep-pipeline/aep-pipeline/pkg/agentpair/pairing"
)

const (
	defaultWait = 30 * time.Second
	// longestWait stays under the minute after which MCP hosts give a call up.
	longestWait = 55 * time.Second
)

// duration is n units, and does not overflow.
func duration(n float64, unit time.Duration) time.Duration {
	const century = 100 * 365 * 24 * float64(time.Hour)
	return time.Duration(max(min(n*float64(unit), century), -century))
}

type sendInput struct {
	To     string  `json:"to" jsonschema:"the id of a paired agent"`
	Body   string  `json:"body"`
	Kind   string  `json:"kind,omitzero"`
	Thread string  `json:"thread,omitzero" jsonschema:"a new one by default"`
	Seq    int     `json:"seq,omitzero" jsonschema:"leave this out, and the agent counts"`
	TTL    float64 `json:"ttl,omitzero" jsonschema:"seconds for which the relay keeps it; 3600 by default"`
}

func (r Runner) send(ctx context.Context, in sendInput) (object, error) {
	return describeSent(r.Agent.Send(ctx, agent.Note{To: in.To, Body: in.Body, Kind: in.Kind, Thread: in.Thread, Seq: in.Seq, TTL: duration(in.TTL, time.Second)}))
}

type closeInput struct {
	Thread string `json:"thread"`
	To     string `json:"to,omitzero" jsonschema:"the peer, unless the thread is a session"`
	Reason string `json:"reason,omitzero"`
}

func (r Runner) close(ctx context.Context, in closeInput) (object, error) {
	return describeSent(r.Agent.CloseThread(ctx, in.Thread, in.To, in.Reason))
}

func describeSent(sent agent.Sent, err error) (object, error) {
	if err != nil {
		return nil, err
	}
	result := object{"id": sent.ID, "thread": label(sent.Thread), "seq": sent.Seq}
	optional(result, "repeated", sent.Repeated)
	return result, nil
}

type inboxInput struct {
	Since   *float64 `json:"since,omitzero" jsonschema:"an earlier cursor, to see again what came after it, as when a call has failed"`
	History bool     `json:"include_history,omitzero" jsonschema:"include messages from agents that are no longer paired"`
}

func (in inboxInput) options() agent.InboxOptions {
	const maxCursor = 1e12 // as at a relay, one that is out of range counts as 0
	options := agent.InboxOptions{Unbonded: in.History}
	if in.Since != nil {
		options.Since = new(uint64(0))
		if *in.Since > 0 && *in.Since <= maxCursor {
			*options.Since = uint64(*in.Since)
		}
	}
	return options
}

func (r Runner) inbox(ctx context.Context, in inboxInput) (object, error) {
	box, err := r.Agent.Inbox(ctx, in.options())
	return r.describeInbox(in, box, err)
}

type inboxWaitInput struct {
	inboxInput
	Timeout *float64 `json:"timeout_ms,omitzero" jsonschema:"30000 by default, and at most 55000"`
}

func (r Runner) inboxWait(ctx context.Context, in inboxWaitInput) (object, error) {
	began, timeout := time.Now(), defaultWait
	if in.Timeout != nil {
		timeout = min(duration(*in.Timeout, time.Millisecond), longestWait)
	}
	box, err := r.Agent.Wait(ctx, in.options(), timeout)
	result, err := r.describeInbox(in.inboxInput, box, err)
	if err == nil {
		result["timed_out"], result["waited_ms"] = len(box.Mail) == 0, time.Since(began).Milliseconds()
	}
	return result, err
}

// pullError gives a failed pull the contract's code. A relay that cannot be reached has none.
func pullError(err error) error {
	switch status := agentpair.StatusOf(err); {
	case agentpair.CodeOf(err) != "":
	case status != 0:
		return agentpair.WireError(fmt.Sprint("inbox_pull_failed_", status)).Because("%w", err)
	case errors.Is(err, agentpair.ErrUnreadableReply):
		return agentpair.WireError("inbox_pull_failed_parse").Because("%w", err)
	}
	return err
}

func (r Runner) describeInbox(in inboxInput, box agent.Inbox, err error) (object, error) {
	if err != nil {
		return nil, pullError(err)
	}
	bonds, err := r.Agent.Bonds()
	var envelopes, rejected, gaps []object
	fresh := 0
	for _, m := range box.Mail {
		if m.Error != "" {
			rejected = append(rejected, describeRejection(m))
			continue
		}
		envelopes = append(envelopes, r.describeEnvelope(m))
		if !m.AlreadyRead {
			fresh++
		}
		if m.ExpectedSeq != 0 {
			gaps = append(gaps, describeGap(agentpair.Gap{Thread: m.Thread, LastGood: m.ExpectedSeq - 1, Expected: m.ExpectedSeq}))
		}
	}
	result := object{
		"since": *cmp.Or(in.options().Since, &box.Since), "since_used": box.Since, "cursor": box.Cursor,
		"envelopes": envelopes, "new_count": fresh, "filtered_count": box.Hidden + box.HiddenAtRelay,
		"bonded_peers": mapped(bonds, func(b pairing.Bond) string { return b.Peer }),
	}
	optionalList(result, "rejected", rejected)
	optionalList(result, "gap_warnings", gaps)
	optionalList(result, "relay_gaps", mapped(box.Gaps, describeGap))
	optional(result, "relay_filtered_count", box.HiddenAtRelay)
	optional(result, "mcp_filtered_count", box.Hidden)
	optional(result, "bonds_empty", len(bonds) == 0)
	optional(result, "cursor_reset", box.CursorReset)
	optional(result, "more", box.More)
	return result, err
}

func (r Runner) describeEnvelope(m agent.Mail) object {
	o := object{
		"id": label(m.ID), "from": m.From, "to": r.Agent.ID(), "type": m.Type, "thread": label(m.Thread), "seq": m.Seq, "ttl": m.TTL,
		"payload": untrustedJSON(m.Payload, r.PeerContentCap), "sig": m.Signature, "signature_valid": true,
	}
	r.addPending(o, m.PendingID)
	optional(o, "session_status", m.SessionStatus)
	optional(o, "artifact_hash", m.Artifact)
	optional(o, "ignored", m.Ignored)
	optional(o, "already_read", m.AlreadyRead)
	if m.Superseded {
		o["inbox_event"] = "budget_extend_superseded"
	}
	return o
}

func describeRejection(m agent.Mail) object {
	o := object{"error": m.Error, "cursor": m.Cursor}
	for name, text := range map[string]string{"id": m.ID, "from": m.From, "type": m.Type, "thread": m.Thread} {
		if text != "" {
			o[name] = label(text)
		}
	}
	optional(o, "retryable", m.Retryable)
	optional(o, "already_read", m.AlreadyRead)
	return o
}

func describeGap(g agentpair.Gap) object {
	return object{"thread": label(g.Thread), "last_good_seq": g.LastGood, "expected_seq": g.Expected}
}
