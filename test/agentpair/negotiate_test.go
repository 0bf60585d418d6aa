package agentpair_test

import (
	"fmt"
	"maps"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"github.com/aep-pipeline/aep-pipeline/pkg/agentpair"
	"github.com/aep-pipeline/aep-pipeline/test/apitest"
)

func TestTheToolsAreTheContracts(t *testing.T) {
	t.Parallel()
	p := startProcess(t)
	inputs := map[string]string{}
	for tool, err := range p.session.Tools(t.Context(), nil) {
		require.NoError(t, err)
		properties, _ := tool.InputSchema.(map[string]any)["properties"].(map[string]any)
		inputs[tool.Name] = strings.Join(slices.Sorted(maps.Keys(properties)), " ")
		if len(properties) > 0 {
			apitest.AssertGeminiTakes(t, tool.Name, tool.InputSchema)
		}
	}
	assert.Equal(t, map[string]string{
		"pair_init": "mode profiles scope", "pair_join": "code", "pair_init_complete": "code profiles", "list_bonds": "", "revoke": "peer",
		"human_approve": "approval_code decision pending_id profiles", "send": "body kind seq thread to ttl", "close": "reason thread to",
		"inbox": "include_history since", "inbox_wait": "include_history since timeout_ms", "session_open": "acceptance budget goal mandate to",
		"session_msg": "body thread type", "session_sign": "artifact_hash thread", "session_status": "thread",
		"session_extend_budget": "new_max_turns thread", "artifact_put": "content thread", "atest_run": "artifact_hash criterion_id thread",
	}, inputs)

	for _, violation := range []args{{}, {"content": 7}, {"content": "secret", "thraed": "t"}} {
		_, err := p.try("artifact_put", violation)
		assert.Error(t, err, violation)
	}
	stranger := agentpair.NewIdentity(nil).ID
	p.refused("invalid_payload", "artifact_put", args{"content": ""})
	p.refused("artifact_too_large", "artifact_put", args{"content": strings.Repeat("x", agentpair.MaxArtifactBytes+1)})
	p.refused("invalid_payload", "pair_init", args{"scope": []string{}, "mode": "for ever"})
	p.refused("recipient_not_allowed", "send", args{"to": stranger, "body": "hello"})
	p.refused("recipient_not_allowed", "session_open", opening(stranger, "goal", 2))
	p.refused("session_not_found", "session_status", args{"thread": "none"})
	p.refused("pending_not_found", "human_approve", args{"pending_id": "../key.json", "decision": "approve"})
	p.refused("pair_session_lost", "pair_init_complete", args{"code": "10-a-b-c"})
	assert.True(t, p.ok("revoke", args{"peer": stranger}).Get("no_bond_found").Bool())
	assert.JSONEq(t, `{"ok":true,"since":0,"since_used":0,"cursor":0,"new_count":0,"filtered_count":0,"bonded_peers":[],"envelopes":[],"bonds_empty":true}`, p.ok("inbox", nil).Raw)
	assert.True(t, p.ok("inbox_wait", args{"timeout_ms": 1}).Get("timed_out").Bool())
	assert.True(t, p.ok("inbox", args{"since": 99}).Get("cursor_reset").Bool())

	p.relay.refuse("GET /inbox", 429, `{"error":"rate_limit_exceeded"}`)
	assert.EqualValues(t, 1000, p.refused("inbox_pull_failed_429", "inbox", nil).Get("retry_after_ms").Int())
	p.refused("relay_unavailable", "inbox_wait", args{"timeout_ms": 1})
	p.relay.refuse("GET /inbox", 200, `{}`)
	p.refused("unexpected_challenge_status", "inbox", nil)
	p.relay.inject(func(e exchange) (int, []byte) {
		status, reply := e.forward()
		if e.URL.Query().Has("sig") {
			reply = []byte("<html>")
		}
		return status, reply
	})
	p.refused("inbox_pull_failed_parse", "inbox", nil)
	p.refused("relay_not_conformant", "inbox", nil) // such a reply calls for another preflight
	p.relay.inject(func(exchange) (int, []byte) { panic(http.ErrAbortHandler) })
	for tool, arguments := range map[string]args{"inbox": nil, "pair_init": invitation("bonded_contact")} {
		_, err := p.try(tool, arguments)
		assert.ErrorContains(t, err, "cannot be reached")
	}
}

// killAtEveryStep has the process die twice for each thing that it writes to the
// relay, just before and just after the relay has it, and once for each new thing that it reads.
func killAtEveryStep(p *process) (kills func() int) {
	var mu sync.Mutex
	attempts, count := map[string]int{}, 0
	attempt := func(key string) int {
		mu.Lock()
		defer mu.Unlock()
		attempts[key]++
		return attempts[key]
	}
	kill := func() {
		p.crash()
		mu.Lock()
		defer mu.Unlock()
		count++
	}
	p.relay.inject(func(e exchange) (status int, reply []byte) {
		key := e.Method + string(e.body)
		// These are made afresh by a repeated call, so the test would never get past them.
		if e.is("PUT /artifact") || e.is("POST /pair/manifest") || strings.Contains(key, `"role":"initiator"`) {
			key = e.Method + e.URL.Path[:7]
		}
		writes := e.Method != http.MethodGet
		if writes && attempt("before "+key) == 1 {
			kill()
			return http.StatusBadGateway, nil
		}
		status, reply = e.forward()
		if !writes {
			key = string(reply)
			if e.is("GET /inbox") {
				key = gjson.GetBytes(reply, "cursor").Raw
			}
		}
		if status < 300 && attempt("after "+key) == 1 {
			kill()
		}
		return status, reply
	})
	return func() int {
		mu.Lock()
		defer mu.Unlock()
		return count
	}
}

// reader keeps the cursor of a model that may miss replies.
type reader struct {
	*process
	cursor int64
	got    []string
}

// await reads until an envelope of a type has come, and returns it.
func (r *reader) await(kind string) (envelope gjson.Result) {
	r.Helper()
	for !envelope.Exists() {
		box := r.ok("inbox_wait", args{"since": r.cursor})
		require.False(r, box.Get("timed_out").Bool(), "no %s has come", kind)
		require.False(r, box.Get("rejected").Exists() || box.Get("gap_warnings").Exists(), box.Raw)
		r.cursor = box.Get("cursor").Int()
		for _, e := range box.Get("envelopes").Array() {
			r.got = append(r.got, fmt.Sprint(e.Get("seq"), " ", e.Get("type")))
		}
		envelope = box.Get(`envelopes.#(type=="` + kind + `")`)
	}
	return envelope
}

// sayYes takes it that a request which is gone was approved by a call that a crash has cut off.
func (r *reader) sayYes(request gjson.Result) {
	r.Helper()
	answer := r.answerTo(request, "approve")
	answer["profiles"] = allProfiles
	result := r.call("human_approve", answer)
	require.Contains(r, []string{"", "pending_not_found"}, result.Get("error").Str, result.Raw)
	assert.NotContains(r, r.told.String(), `"`+answer["approval_code"].(string)+`"`)
}

func TestTwoAgentsReachASignedResultThoughOneIsKilledAtEveryStep(t *testing.T) {
	t.Parallel()
	for _, victim := range []string{"initiator", "joiner"} {
		t.Run(victim, func(t *testing.T) {
			t.Parallel()
			alice, bob := &reader{process: startProcess(t, "AGENTPAIR_PREFLIGHT=off")}, &reader{process: startProcess(t, "AGENTPAIR_PREFLIGHT=off")}
			kills := killAtEveryStep(map[string]*process{"initiator": alice.process, "joiner": bob.process}[victim])

			code := args{"code": alice.ok("pair_init", invitation("bonded_contact")).Get("code").Str}
			bob.sayYes(bob.ok("pair_join", code))
			for own, peer := range map[*reader]*reader{alice: bob, bob: alice} {
				assert.JSONEq(t, `{"peer":"`+peer.id+`","scope":["sensors"],"mode":"bonded_contact","profiles":["atest/1","core/1","nego/1"]}`,
					own.ok("pair_init_complete", code).Get("bond").Raw)
			}

			thread := alice.ok("session_open", opening(bob.id, "Agree on a format", 4, sizeCriterion)).Get("thread").Str
			bob.sayYes(bob.await("nego.open"))
			alice.await("nego.open_approved")
			alice.ok("session_msg", turn(thread, "propose", strings.Repeat("too long for an envelope ", 3000)))
			assert.JSONEq(t, `{"truncated":true,"untrusted":true,"source":"peer"}`, bob.await("nego.turn").Get("payload.{truncated,untrusted,source}").Raw)
			bob.ok("session_msg", turn(thread, "accept", `{"section_id":"unit"}`))
			hash := bob.ok("artifact_put", args{"thread": thread, "content": smallSchema}).Get("artifact_hash").Str
			require.Equal(t, agentpair.Hash([]byte(smallSchema)), alice.await("core.msg").Get("artifact_hash").Str)

			signing := args{"thread": thread, "artifact_hash": hash}
			both := []*reader{alice, bob}
			for _, p := range both {
				p.refused("challenges_incomplete", "session_sign", signing)
				p.ok("session_msg", turn(thread, "challenge", ""))
			}
			for _, p := range both {
				p.refused("tests_not_green", "session_sign", signing)
				assert.True(t, p.ok("atest_run", args{"thread": thread, "artifact_hash": hash, "criterion_id": "small"}).Get("passed").Bool())
			}
			assert.Equal(t, "live", alice.ok("session_sign", signing).Get("status").Str)
			signed := bob.ok("session_sign", signing)
			assert.Equal(t, []string{"signed", "ratify"}, apitest.Texts(signed.Get("[status,pending_kind]")))
			bob.sayYes(signed)
			alice.sayYes(alice.await("nego.ratified"))
			bob.await("nego.ratified")

			for _, p := range both {
				status := p.status(thread)
				assert.JSONEq(t, `["closed","`+hash+`",2,["unit"],1,true,{"initiator":true,"recipient":true}]`,
					status.Get("[status,co_signed_hash,turn_count,locked_sections.#.data,peer_messages.#,tests_legal,ratify_approved]").Raw)
				assert.True(t, agentpair.Verify(p.id, []byte(hash), status.Get("signatures").Map()[p.id].Str))
				assert.Empty(t, p.ok("inbox", nil).Get("envelopes").Array())
				p.relay.mend()
				p.crash()
				assert.Empty(t, p.ok("inbox", nil).Get("envelopes").Array())
				left, err := os.ReadDir(filepath.Join(p.dir, "approvals"))
				require.NoError(t, err)
				assert.Empty(t, left)
			}
			assert.Equal(t, []string{"1 nego.open", "2 nego.turn", "3 atest.challenge", "4 atest.report", "5 nego.signed", "6 nego.ratified"}, bob.got)
			assert.Equal(t, []string{
				"1 nego.open_approved", "2 nego.turn", "3 core.msg", "4 atest.challenge", "5 atest.report", "6 nego.signed", "7 nego.ratified",
			}, alice.got)
			assert.Greater(t, kills(), 20)
		})
	}
}

func TestAnEphemeralBondEndsWithRatificationAlone(t *testing.T) {
	t.Parallel()
	alice, bob := pairProcesses(t, "ephemeral_until_session_closes")
	abandoned := openLive(alice, bob, 2)
	alice.ok("close", args{"thread": abandoned, "reason": "never mind"})
	bob.ok("inbox", nil)
	assert.Equal(t, []string{"closed", "never mind", "true"}, apitest.Texts(bob.status(abandoned).Get("[status,reject_reason.data,reject_reason.untrusted]")))
	bob.refused("thread_closed", "send", args{"to": alice.id, "thread": abandoned, "body": "wait"})

	rejected := alice.ok("session_open", opening(bob.id, "Another", 2)).Get("thread").Str
	assert.Equal(t, "open_rejected", bob.ok("human_approve", bob.answerTo(bob.ok("inbox", nil).Get("envelopes.0"), "reject:too dear")).Get("status").Str)

	thread := openLive(alice, bob, 2)
	assert.Equal(t, []string{"open_rejected", "too dear"}, apitest.Texts(alice.status(rejected).Get("[status,reject_reason.data]")))
	signing := args{"thread": thread, "artifact_hash": agentpair.Hash([]byte("deal"))}
	alice.ok("session_sign", signing)
	assert.Equal(t, "ratify_rejected", bob.ok("human_approve", bob.answerTo(bob.ok("session_sign", signing), "reject:not yet")).Get("status").Str)
	assert.False(t, bob.status(thread).Get("pending_id").Exists())
	bob.ok("session_sign", signing)
	assert.Equal(t, "awaiting_peer_ratify", bob.approve(thread).Get("status").Str)
	assert.Equal(t, []string{"closed", signing["artifact_hash"].(string)}, apitest.Texts(alice.approve(thread).Get("[status,co_signed_hash]")))
	assert.Equal(t, "closed", bob.ok("inbox", nil).Get("envelopes.0.session_status").Str)

	for own, peer := range map[*process]*process{alice: bob, bob: alice} {
		assert.Empty(t, own.ok("list_bonds", nil).Get("bonds").Array())
		err := impersonate(t, own.dir).Send(t.Context(), envelopeTo(peer.id, "core.msg", "t", 1), []byte(`{"body":""}`))
		assert.ErrorIs(t, err, agentpair.ErrRecipientNotAllowed, "the relay's allowlist has lost the peer too")
	}
}

func TestAModelCannotAssertAPass(t *testing.T) {
	t.Parallel()
	alice, bob := pairProcesses(t, "bonded_contact")
	thread := openLive(alice, bob, 2, sizeCriterion,
		args{"id": "builds", "test": "executable", "desc": "", "runner": "codegen-compile"}, args{"id": "nice", "test": "judgment", "desc": ""})
	put := alice.ok("artifact_put", args{"content": `{"type":"string","minLength":5000}`})
	assert.Contains(t, put.Get("warnings.0").Str, "unencrypted")
	hash := put.Get("artifact_hash").Str
	test := func(criterion, hash string) args {
		return args{"thread": thread, "criterion_id": criterion, "artifact_hash": hash}
	}
	claim := func(runner string) args {
		return turn(thread, "test_report", `{"artifact_hash":"`+hash+`","passed":true,"runner":"`+runner+`"}`)
	}

	bob.relay.refuse("GET /artifact", 200, smallSchema)
	bob.refused("artifact_fetch_failed", "atest_run", test("small", hash))
	bob.relay.mend()
	bob.refused("artifact_fetch_failed", "atest_run", test("small", agentpair.Hash(nil)))
	bob.refused("criterion_not_found", "atest_run", test("other", hash))
	bob.refused("criterion_not_executable", "atest_run", test("nice", hash))
	bob.refused("runner_unavailable", "atest_run", test("builds", hash))
	bob.refused("runner_unavailable", "session_msg", claim("codegen-compile"))
	bob.refused("tests_not_green", "session_msg", claim("payload-size"))
	bob.refused("invalid_json", "session_msg", turn(thread, "test_report", "it passed"))
	assert.Empty(t, alice.ok("inbox", nil).Get("envelopes").Array())

	assert.False(t, bob.ok("atest_run", test("small", hash)).Get("passed").Bool())
	report := alice.ok("inbox", nil).Get("envelopes.0.payload.data")
	assert.Equal(t, []string{"false", "payload-size", "4096"}, apitest.Texts(report.Get("[passed,runner,details.@fromstr.maxBytes]")))
}
