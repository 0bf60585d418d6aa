package agentpair_test

import (
	"bytes"
	"fmt"
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"github.com/aep-pipeline/aep-pipeline/pkg/agentpair"
	"github.com/aep-pipeline/aep-pipeline/test/apitest"
)

func TestAWrongPairingCode(t *testing.T) {
	t.Parallel()
	alice, bob := startProcess(t), startProcess(t)
	code := alice.ok("pair_init", invitation("bonded_contact")).Get("code").Str
	alice.refused("pair_not_found", "pair_join", args{"code": code})
	wrong := args{"code": code + "s"}
	bob.refused("pair_not_found", "pair_join", wrong)

	// Even with a manifest that leads to the handshake, another code gives another key.
	relay := agentpair.Client{RelayURL: bob.relay.url}
	manifest, err := relay.ReadSlot(t.Context(), "manifest:"+code)
	require.NoError(t, err)
	require.NoError(t, relay.WriteSlot(t.Context(), "manifest:"+code+"s", bytes.Replace(manifest, []byte(code), []byte(code+"s"), 1)))
	request := bob.ok("pair_join", wrong)
	assert.Equal(t, request.Get("pending_id").Str, bob.ok("pair_join", wrong).Get("pending_id").Str)
	assert.Equal(t, "pake_failed", bob.refused("pake_failed", "human_approve", bob.answerTo(request, "approve")).Get("status").Str)
	alice.refused("pake_failed", "pair_init_complete", args{"code": code})

	bob.refused("pair_not_found", "pair_join", wrong)
	bob.refused("pake_failed", "human_approve", bob.answerTo(bob.ok("pair_join", args{"code": code}), "approve"))
	for _, p := range []*process{alice, bob} {
		assert.Empty(t, p.ok("list_bonds", nil).Get("bonds").Array())
	}
}

// guess makes a wrong guess at a request's code.
func (p *process) guess(request gjson.Result) gjson.Result {
	answer := p.answerTo(request, "approve")
	right, _ := strconv.Atoi(answer["approval_code"].(string))
	answer["approval_code"] = fmt.Sprintf("%06d", (right+1)%1e6)
	return p.call("human_approve", answer)
}

func (p *process) exhaust(request gjson.Result) {
	p.Helper()
	for left := 4; left >= 0; left-- {
		result := p.guess(request)
		require.Equal(p, []any{"invalid_approval_code", int64(left), left == 0},
			[]any{result.Get("error").Str, result.Get("attempts_remaining").Int(), result.Get("attempts_exhausted").Bool()}, result.Raw)
		if left == 2 {
			p.crash()
		}
	}
	assert.NoFileExists(p, request.Get("approval_path").Str)
}

func TestSelfApprovalAndGuessing(t *testing.T) {
	t.Parallel()
	alice, bob := pairProcesses(t, "bonded_contact")
	thread := alice.ok("session_open", opening(bob.id, "Agree", 2)).Get("thread").Str
	request := bob.ok("inbox", nil).Get("envelopes.0")
	id, right := request.Get("pending_id").Str, bob.answerTo(request, "approve")
	for _, decision := range []string{"approve", "reject:no", "maybe"} {
		bob.refused("self_approval_forbidden", "human_approve", args{"pending_id": id, "decision": decision})
	}
	assert.True(t, bob.refused("invalid_approval_code", "human_approve", args{"pending_id": id, "decision": "approve", "approval_code": "yes"}).Get("malformed").Bool())
	bob.refused("invalid_decision", "human_approve", bob.answerTo(request, "reject"))
	alice.refused("pending_not_found", "human_approve", right)
	bob.refused("session_not_live", "session_msg", turn(thread, "propose", "early"))

	bob.exhaust(request)
	bob.refused("pending_not_found", "human_approve", right)
	status := bob.status(thread)
	assert.Equal(t, "pending", status.Get("status").Str)
	assert.False(t, status.Get("pending_id").Exists(), "it is not issued again")

	// A model can make requests of its own at will, so the guesses at all of them are counted too.
	for range 3 {
		code := args{"code": alice.ok("pair_init", invitation("bonded_contact")).Get("code").Str}
		bob.exhaust(bob.ok("pair_join", code))
		assert.Equal(t, "approval_declined", alice.refused("rejected", "pair_init_complete", code).Get("reason").Str)
	}
	thread = alice.ok("session_open", opening(bob.id, "Agree", 2)).Get("thread").Str
	bob.refused("approval_codes_suspended", "human_approve", bob.answerTo(bob.ok("inbox", nil).Get("envelopes.0"), "approve"))
	bob.atTerminal("approve").types("Approve?", "yes").exits(0)
	extension := bob.ok("session_extend_budget", args{"thread": thread, "new_max_turns": 3})
	bob.ok("human_approve", bob.answerTo(extension, "approve"))
}

func TestAReplayIsStale(t *testing.T) {
	t.Parallel()
	alice, bob := pairProcesses(t, "bonded_contact")
	thread := openLive(alice, bob, 4)
	posted := make(chan []byte, 1)
	alice.relay.inject(func(e exchange) (int, []byte) {
		if e.is("POST /inbox") {
			posted <- e.body
		}
		return e.forward()
	})
	alice.ok("session_msg", turn(thread, "propose", "900"))
	alice.relay.mend()
	first := bob.ok("inbox", nil).Get("envelopes.0")

	// The relay stores the same bytes once, so they must leave it before they can come again.
	relay := impersonate(t, bob.dir)
	_, err := relay.Purge(t.Context(), alice.id)
	require.NoError(t, err)
	require.NoError(t, relay.Post(t.Context(), bob.id, <-posted))
	bob.crash()
	alice.ok("send", args{"to": bob.id, "thread": thread, "body": "an old number", "seq": 1})
	alice.ok("send", args{"to": bob.id, "thread": thread, "body": "a gap", "seq": 5})

	box := bob.ok("inbox", nil)
	assert.Equal(t, []string{"stale_seq", "stale_seq"}, apitest.Texts(box.Get("rejected.#.error")))
	assert.Equal(t, first.Get("id").Str, box.Get("rejected.0.id").Str)
	assert.Equal(t, []string{"a gap"}, apitest.Texts(box.Get("envelopes.#.payload.data.body")))
	assert.JSONEq(t, `[{"thread":"`+thread+`","last_good_seq":2,"expected_seq":3}]`, box.Get("gap_warnings").Raw)
	assert.EqualValues(t, 1, bob.status(thread).Get("turn_count").Int())
}

func TestAnOverrunBudget(t *testing.T) {
	t.Parallel()
	alice, bob := pairProcesses(t, "bonded_contact")
	thread := openLive(alice, bob, 2)
	for range 2 {
		assert.False(t, alice.ok("session_msg", turn(thread, "propose", "the same again")).Get("repeated").Exists())
	}
	notice := bob.refused("budget_exhausted", "session_msg", turn(thread, "counter", "one too many"))
	assert.Equal(t, "budget_extend", notice.Get("pending_kind").Str)
	bob.refused("proposal_required", "human_approve", bob.answerTo(notice, "approve"))

	bob.refused("invalid_payload", "session_extend_budget", args{"thread": thread, "new_max_turns": 2})
	draft := bob.ok("session_extend_budget", args{"thread": thread, "new_max_turns": 3})
	bob.refused("extension_outstanding", "session_extend_budget", args{"thread": thread, "new_max_turns": 4})
	assert.EqualValues(t, 2, bob.approve(thread).Get("max_turns").Int())
	bob.refused("budget_exhausted", "session_msg", turn(thread, "counter", "one person is not enough"))
	alice.ok("inbox", nil)
	assert.Equal(t, apitest.Texts(draft.Get("[proposal_id,new_max_turns]")), apitest.Texts(alice.status(thread).Get("[proposal_id,new_max_turns]")))
	assert.EqualValues(t, 3, alice.approve(thread).Get("max_turns").Int())
	bob.ok("session_msg", turn(thread, "counter", "the last"))

	// A peer that does not count is refused all the same.
	require.NoError(t, impersonate(t, bob.dir).Send(t.Context(), envelopeTo(alice.id, "nego.turn", thread, 9), []byte(`{"msg_type":"counter","body":"more","turn_count":1}`)))
	assert.Equal(t, []string{"budget_exhausted"}, apitest.Texts(alice.ok("inbox", nil).Get("rejected.#.error")))
	assert.JSONEq(t, `[3,[{"from":"recipient","type":"counter","turn":3,"body":{"untrusted":true,"source":"peer","data":"the last"}}]]`,
		alice.status(thread).Get("[turn_count,peer_messages]").Raw)
}

func TestARevokedBond(t *testing.T) {
	t.Parallel()
	alice, bob := pairProcesses(t, "bonded_contact")
	thread := openLive(alice, bob, 2)
	signing := args{"thread": thread, "artifact_hash": agentpair.Hash([]byte("deal"))}
	bob.ok("session_sign", signing)
	bob.ok("send", args{"to": alice.id, "body": "pulled, and not yet read"})
	request := alice.ok("session_sign", signing)
	answer := alice.answerTo(request, "approve")
	bob.ok("send", args{"to": alice.id, "body": "still at the relay"})

	assert.JSONEq(t, `{"ok":true,"revoked":"`+bob.id+`","allowed":[],"purged":4}`, alice.ok("revoke", args{"peer": bob.id}).Raw)
	assert.Equal(t, []string{"closed", "bond_revoked", signing["artifact_hash"].(string)}, apitest.Texts(alice.status(thread).Get("[status,reject_reason,artifact_hash]")))
	alice.refused("pending_not_found", "human_approve", answer)
	assert.NoFileExists(t, request.Get("approval_path").Str)
	alice.refused("recipient_not_allowed", "send", args{"to": bob.id, "body": "hello"})
	assert.JSONEq(t, `[[],2,true]`, alice.ok("inbox", nil).Get("[envelopes,mcp_filtered_count,bonds_empty]").Raw)
	assert.Contains(t, alice.ok("inbox", args{"since": 0, "include_history": true}).Raw, "pulled, and not yet read")

	assert.Equal(t, "recipient_not_allowed", bob.refused("relay_unavailable", "send", args{"to": alice.id, "body": "hello"}).Get("relay_error").Str)
	assert.Equal(t, "signed", bob.status(thread).Get("status").Str, "the peer is not told")

	// The agent denies by default too, whatever the relay lets through.
	bob.stop()
	require.NoError(t, impersonate(t, alice.dir).Allow(t.Context(), bob.id))
	require.NoError(t, impersonate(t, bob.dir).Send(t.Context(), envelopeTo(alice.id, "core.msg", "t", 1), []byte(`{"body":"let me in"}`)))
	assert.JSONEq(t, `[[],"recipient_not_allowed"]`, alice.ok("inbox", nil).Get("[envelopes,rejected.0.error]").Raw)
}
