package agentpair_test

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/google/uuid"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/aep-pipeline/aep-pipeline/pkg/agentpair"
	"github.com/aep-pipeline/aep-pipeline/pkg/agentpair/agent"
	"github.com/aep-pipeline/aep-pipeline/pkg/agentpair/approval"
	"github.com/aep-pipeline/aep-pipeline/pkg/agentpair/keyfile"
	"github.com/aep-pipeline/aep-pipeline/pkg/agentpair/message"
	"github.com/aep-pipeline/aep-pipeline/pkg/agentpair/pairing"
	"github.com/aep-pipeline/aep-pipeline/pkg/agentpair/session"
	"github.com/aep-pipeline/aep-pipeline/test/apitest"
)

// impersonate returns a bare client with the key of an agent that has no passphrase, to play a peer that breaks the rules.
func impersonate(t *testing.T, dir string) agentpair.Client {
	key, err := keyfile.Read(dir)
	require.NoError(t, err)
	return agentpair.Client{Identity: agentpair.NewIdentity(key.Seed), RelayURL: pods.Processes[0].URL}
}

func envelopeTo(peer, kind, thread string, seq float64) agentpair.Envelope {
	return agentpair.Envelope{ID: uuid.NewString(), To: peer, Type: kind, Thread: thread, Seq: seq, TTL: float64(time.Now().Add(time.Hour).Unix())}
}

// party is an agent in this process, with its person and its clock.
type party struct {
	*agent.Agent
	t      *testing.T
	dir    string
	relay  *balancer
	person approval.Person
	ahead  atomic.Int64
}

func newParty(t *testing.T) *party {
	p := &party{t: t, dir: dataDir(t), relay: newBalancer(t)}
	key, err := keyfile.Create(p.dir, "")
	require.NoError(t, err)
	p.person = approval.NewPerson(p.dir, key.PersonKey(""))
	p.open()
	t.Cleanup(func() { assert.NoError(t, p.Close()) })
	return p
}

func (p *party) open() {
	var err error
	p.Agent, err = agent.Open(agent.Config{Dir: p.dir, RelayURL: p.relay.url, Now: p.now})
	require.NoError(p.t, err)
}

func (p *party) now() time.Time { return time.Now().Add(time.Duration(p.ahead.Load())) }

func (p *party) later(d time.Duration) { p.ahead.Add(int64(d)) }

func (p *party) waiting() approval.Request {
	p.t.Helper()
	require.NoError(p.t, p.Sync(p.t.Context()))
	requests, err := p.Waiting()
	require.NoError(p.t, err)
	require.Len(p.t, requests, 1)
	return requests[0]
}

func (p *party) yes(r approval.Request) (agent.Answered, error) {
	return p.Approve(p.t.Context(), p.person.Answer(r, approval.Approve, nil))
}

func (p *party) invite(joiner *party, scope string) (code string, request approval.Request) {
	m, err := p.Invite(p.t.Context(), []string{scope}, pairing.Contact, nil)
	require.NoError(p.t, err)
	request, err = joiner.Join(p.t.Context(), m.Code)
	require.NoError(p.t, err)
	return m.Code, request
}

// pairWith returns how it has ended for each.
func (p *party) pairWith(joiner *party, scope string) (own, theirs string) {
	code, request := p.invite(joiner, scope)
	answered, err := joiner.yes(request)
	require.NoError(p.t, err)
	outcome, err := p.AwaitPairing(p.t.Context(), code)
	require.NoError(p.t, err)
	describe := func(o pairing.Outcome) string { return strings.TrimSpace(string(o.Status) + " " + o.Reason) }
	return describe(outcome), describe(answered.Pairing)
}

// pairParties gives two agents whose bond is no longer new.
func pairParties(t *testing.T) (alice, bob *party) {
	t.Parallel()
	alice, bob = newParty(t), newParty(t)
	own, theirs := alice.pairWith(bob, "first")
	require.Equal(t, []string{"bonded", "bonded"}, []string{own, theirs})
	alice.later(time.Minute)
	bob.later(time.Minute)
	return alice, bob
}

func (p *party) ask(peer *party, within time.Duration) (thread string) {
	deadline := p.now().Add(within).UTC().Format(time.RFC3339)
	s, err := p.Open(p.t.Context(), peer.ID(), message.Terms{Goal: uuid.NewString(), Budget: message.Budget{MaxTurns: 4, Deadline: deadline}})
	require.NoError(p.t, err)
	return s.Thread
}

func (p *party) standing(thread string) string {
	s, err := p.Session(p.t.Context(), thread)
	require.NoError(p.t, err)
	return strings.TrimSpace(string(s.Status) + " " + s.Reason)
}

// mail returns each new one's error, or else the start of its plaintext.
func (p *party) mail() (all []string) {
	p.t.Helper()
	box, err := p.Inbox(p.t.Context(), agent.InboxOptions{})
	require.NoError(p.t, err)
	for _, m := range box.Mail {
		all = append(all, fmt.Sprintf("%s%.20s", m.Error, m.Payload))
	}
	return all
}

func (p *party) say(to *party, thread, body string) error {
	_, err := p.Send(p.t.Context(), agent.Note{To: to.ID(), Thread: thread, Body: body})
	return err
}

func TestBadEnvelopesAreShownAndCostNoOthers(t *testing.T) {
	alice, bob := pairParties(t)
	rogue := impersonate(t, alice.dir)
	expired := envelopeTo(bob.ID(), "core.msg", "t", 1)
	expired.TTL = float64(bob.now().Unix())
	for _, c := range []struct {
		e         agentpair.Envelope
		plaintext string
	}{
		{expired, `{"body":"late"}`},
		{envelopeTo(bob.ID(), "core.msg", "t", 1), `{"spill":1}`},
		{envelopeTo(bob.ID(), "other.kind", "t", 1), `{}`},
		{envelopeTo(bob.ID(), "atest.report", "t", 1), `{}`},
		{envelopeTo(bob.ID(), "core.msg", "t", 1), `{"body":null}`},
		{envelopeTo(bob.ID(), "nego.turn", "t", 1), `{}`},
		{envelopeTo(bob.ID(), "core.msg", "t", 1), `{"body":"spent"}`},
		{envelopeTo(bob.ID(), "core.ack", strings.Repeat("long", 10_000), 1e300), `{"ack_seq":1}`},
	} {
		require.NoError(t, rogue.Send(t.Context(), c.e, []byte(c.plaintext)))
	}
	require.NoError(t, alice.say(bob, "", "good"))
	assert.Equal(t, []string{
		"envelope_expired", "invalid_payload", "unsupported_envelope_type", "profile_not_supported", "invalid_payload",
		"session_not_found", "stale_seq", `{"ack_seq":1}`, `{"body":"good"}`,
	}, bob.mail())
}

func TestASpillThatCannotBeFetchedHoldsUpOnlyItsOwnThread(t *testing.T) {
	alice, bob := pairParties(t)
	largest := strings.Repeat("x", agentpair.MaxArtifactBytes-len(`{"body":""}`))
	assert.ErrorIs(t, alice.say(bob, "big", largest+"x"), agentpair.ErrArtifactTooLarge)
	alice.relay.refuse("PUT /artifact", 413, `{"error":"quota_exceeded"}`)
	assert.EqualValues(t, "quota_exceeded", agentpair.CodeOf(alice.say(bob, "big", largest[:40_000])))
	alice.relay.mend()
	require.NoError(t, errors.Join(alice.say(bob, "big", largest), alice.say(bob, "big", "behind"), alice.say(bob, "other", "beside")))

	bob.relay.refuse("GET /artifact", 503, "")
	assert.Equal(t, []string{"artifact_fetch_failed", `{"body":"beside"}`}, bob.mail())
	assert.Empty(t, bob.mail())
	bob.relay.mend()
	box, err := bob.Inbox(t.Context(), agent.InboxOptions{})
	require.NoError(t, err)
	require.Len(t, box.Mail, 2)
	assert.True(t, string(box.Mail[0].Payload) == `{"body":"`+largest+`"}`)
	assert.Equal(t, []float64{1, 2}, []float64{box.Mail[0].Seq, box.Mail[1].Seq})
}

func TestALongInboxComesInOrderAndInParts(t *testing.T) {
	alice, bob := pairParties(t)
	rogue := impersonate(t, alice.dir)
	var want, got []string
	for i := range 60 {
		want = append(want, fmt.Sprintf(`{"body":"%011d`, i))
		// So large that the relay needs two pages.
		require.NoError(t, rogue.Send(t.Context(), envelopeTo(bob.ID(), "core.msg", "t", float64(i+1)), []byte(want[i]+strings.Repeat(" ", 35_000)+`"}`)))
	}
	got = bob.mail()
	assert.Len(t, got, 50)
	assert.Equal(t, want, append(got, bob.mail()...))
}

func TestWhatTheRelayDoesNotTakeIsKeptAndSentOnce(t *testing.T) {
	alice, bob := pairParties(t)
	thread := alice.ask(bob, 24*time.Hour)
	request := bob.waiting()
	bob.relay.refuse("POST /inbox", 503, "")
	for range 2 {
		_, err := bob.yes(request)
		require.ErrorIs(t, err, agent.ErrRelayUnavailable)
		assert.FileExists(t, bob.ApprovalPath(request.ID))
	}
	_, err := bob.Approve(t.Context(), bob.person.Answer(request, approval.Reject(""), nil))
	assert.ErrorIs(t, err, approval.ErrInvalidDecision)
	_, err = bob.Turn(t.Context(), thread, message.Propose, "once")
	post, _ := errors.AsType[*agent.PostError](err)
	require.True(t, post != nil && post.Queued, err)

	require.NoError(t, bob.Close())
	bob.relay.mend()
	bob.open()
	apitest.Eventually(t, "the queue to empty", func() bool {
		unsent, err := bob.Unsent()
		return err == nil && len(unsent) == 0
	})
	step, err := bob.Turn(t.Context(), thread, message.Propose, "once")
	require.NoError(t, err)
	assert.Equal(t, []any{true, 1}, []any{step.Repeated, step.TurnCount})
	_, err = bob.yes(request)
	require.NoError(t, err)
	assert.NoFileExists(t, bob.ApprovalPath(request.ID))
	assert.Len(t, alice.mail(), 2)

	// After an orderly stop it is known that the answer was given, so the same words are a new turn.
	require.NoError(t, bob.Close())
	bob.open()
	step, err = bob.Turn(t.Context(), thread, message.Propose, "once")
	require.NoError(t, err)
	assert.Equal(t, 2, step.TurnCount)

	bob.mail()
	bob.relay.refuse("POST /inbox", 503, "")
	require.ErrorIs(t, bob.say(alice, "", "short-lived"), agent.ErrRelayUnavailable)
	bob.later(time.Hour)
	assert.Equal(t, []string{"undelivered"}, bob.mail())
}

func TestClocksRunOnlyAfterAPull(t *testing.T) {
	alice, bob := pairParties(t)
	answered := alice.ask(bob, 24*time.Hour)
	first := bob.waiting()
	ignored := alice.ask(bob, 24*time.Hour)
	_, err := bob.yes(first)
	require.NoError(t, err)
	request := bob.waiting()

	alice.relay.refuse("GET /inbox", 503, "")
	alice.later(2 * time.Hour)
	assert.Equal(t, "pending", alice.standing(answered))
	alice.relay.mend()
	assert.Equal(t, []string{"live", "open_expired"}, []string{alice.standing(answered), alice.standing(ignored)})
	bob.later(2 * time.Hour)
	_, err = bob.yes(request)
	assert.ErrorIs(t, err, approval.ErrNotFound)

	alice.ask(bob, time.Minute)
	request = bob.waiting()
	bob.later(time.Minute)
	_, err = bob.yes(request)
	assert.ErrorIs(t, err, session.ErrOpenExpired)

	alice.later(24 * time.Hour)
	_, err = alice.Turn(t.Context(), answered, message.Propose, "late")
	assert.ErrorIs(t, err, session.ErrThreadClosed)
	assert.Equal(t, "closed deadline_expired", alice.standing(answered))
}

func TestOnePeerCannotCloseAnothersThread(t *testing.T) {
	alice, bob := pairParties(t)
	carol := newParty(t)
	bob.ahead.Store(0)
	bob.pairWith(carol, "third")
	thread := alice.ask(bob, time.Hour)
	require.NoError(t, alice.say(bob, "chat", "hello"))
	for _, name := range []string{thread, "chat"} {
		_, err := carol.CloseThread(t.Context(), name, bob.ID(), "")
		require.NoError(t, err)
	}
	assert.Equal(t, []string{"not_a_participant", "{}"}, bob.mail()[2:])
	assert.Equal(t, "pending", bob.standing(thread))
	assert.NoError(t, bob.say(alice, "chat", "still open"))
	assert.ErrorIs(t, bob.say(carol, "chat", "closed"), session.ErrThreadClosed)
}

func TestAFailedPushPutsTheOldBondBack(t *testing.T) {
	alice, bob := pairParties(t)
	alice.relay.refuse("PUT /allowlist", 503, "")
	own, theirs := alice.pairWith(bob, "second")
	assert.Equal(t, []string{"rolled_back allowlist_push_failed", "rolled_back bond_aborted"}, []string{own, theirs})
	alice.relay.mend()

	// The initiator watches for only a second, so its reads wait here until the joiner has objected.
	bob.relay.refuse("PUT /allowlist", 503, "")
	var said atomic.Bool
	alice.relay.inject(func(e exchange) (int, []byte) {
		said.CompareAndSwap(false, strings.Contains(string(e.body), "bond_ok"))
		status, reply := e.forward()
		for said.Load() && e.is("GET /pair") && !strings.Contains(string(reply), "bond_fail") && e.Context().Err() == nil {
			status, reply = e.forward()
		}
		return status, reply
	})
	own, theirs = alice.pairWith(bob, "third")
	assert.Equal(t, []string{"rolled_back bond_aborted", "rolled_back allowlist_push_failed"}, []string{own, theirs})
	for _, p := range []*party{alice, bob} {
		bonds, err := p.Bonds()
		require.NoError(t, err)
		assert.Equal(t, []string{"first"}, bonds[0].Scope)
	}
}

func TestACodeServesOnce(t *testing.T) {
	t.Parallel()
	alice, bob := newParty(t), newParty(t)
	code, request := alice.invite(bob, "scope")
	bob.relay.inject(func(e exchange) (int, []byte) {
		if e.is("POST /pair") {
			_, err := bob.Join(t.Context(), code)
			assert.ErrorIs(t, err, agent.ErrJoinInFlight)
		}
		return e.forward()
	})
	answered, err := bob.yes(request)
	require.NoError(t, err)
	require.Equal(t, pairing.Bonded, answered.Pairing.Status)
	_, err = bob.Join(t.Context(), code)
	assert.ErrorIs(t, err, pairing.ErrNotFound)
}

func TestAPairingCodeRunsOut(t *testing.T) {
	t.Parallel()
	alice, bob := newParty(t), newParty(t)
	code, request := alice.invite(bob, "scope")
	bob.relay.refuse("GET /pair", 503, "")
	_, err := bob.yes(request)
	assert.ErrorIs(t, err, agent.ErrRelayUnavailable)

	bob.later(pairing.CodeLife)
	_, err = bob.yes(request)
	assert.ErrorIs(t, err, approval.ErrExpired)
	alice.later(pairing.CodeLife)
	outcome, err := alice.AwaitPairing(t.Context(), code)
	require.NoError(t, err)
	assert.Equal(t, pairing.PakeFailed, outcome.Status)
	outcome, err = bob.AwaitPairing(t.Context(), code)
	require.NoError(t, err)
	assert.Equal(t, pairing.Expired, outcome.Status)
}

func TestWithoutItsFileNothingIsQueuedAndNothingIsLost(t *testing.T) {
	alice, bob := pairParties(t)
	approvals := filepath.Join(bob.dir, "approvals")
	require.NoError(t, errors.Join(os.Remove(approvals), os.WriteFile(approvals, nil, 0o600)))
	thread := alice.ask(bob, time.Hour)
	assert.Equal(t, []string{"approval_channel_unavailable"}, bob.mail())
	_, err := bob.Session(t.Context(), thread)
	assert.ErrorIs(t, err, session.ErrNotFound)

	require.NoError(t, os.Remove(approvals))
	assert.Equal(t, thread, bob.waiting().Thread)
}

func TestAnAnswerDoesNotCarryOverToAChangedQuestion(t *testing.T) {
	alice, bob := pairParties(t)
	thread := alice.ask(bob, time.Hour)
	_, err := bob.yes(bob.waiting())
	require.NoError(t, err)
	_, errAlice := alice.Extend(t.Context(), thread, 1000)
	_, errBob := bob.Extend(t.Context(), thread, 5)
	require.NoError(t, errors.Join(errAlice, errBob))
	modest := bob.waiting()
	_, err = alice.yes(alice.waiting())
	require.NoError(t, err)

	_, err = bob.yes(modest)
	assert.ErrorIs(t, err, approval.ErrNotFound)
	assert.Equal(t, []int{4, 1000}, []int{bob.waiting().MaxTurns, bob.waiting().Extension.MaxTurns})
}

func TestAKnownCodeBuysNoMoreGuesses(t *testing.T) {
	alice, bob := pairParties(t)
	thread := alice.ask(bob, time.Hour)
	_, err := bob.yes(bob.waiting())
	require.NoError(t, err)
	alice.ask(bob, time.Hour)
	given := bob.waiting()
	givenCode, err := bob.person.Code(given)
	require.NoError(t, err)

	guesses := 0
	for range 5 {
		step, err := bob.Extend(t.Context(), thread, 1000)
		require.NoError(t, err)
		wrong := "000000"
		if code, _ := bob.person.Code(approval.Request{ID: step.PendingID}); code == wrong {
			wrong = "000001"
		}
		for range approval.MaxMisses {
			_, _ = bob.Approve(t.Context(), approval.Answer{ID: given.ID, Code: givenCode, Decision: "not yet"})
			if _, err := bob.Approve(t.Context(), approval.Answer{ID: step.PendingID, Code: wrong, Decision: approval.Approve}); errors.Is(err, approval.ErrInvalidCode) {
				guesses++
			}
		}
	}
	assert.Equal(t, 20, guesses)
}

func TestAPeerThatHasDroppedTheBondIsNotPostedToAtEveryPull(t *testing.T) {
	alice, bob := pairParties(t)
	thread := alice.ask(bob, time.Hour)
	_, err := bob.Revoke(t.Context(), alice.ID())
	require.NoError(t, err)
	post, _ := errors.AsType[*agent.PostError](alice.say(bob, "", "hello"))
	assert.True(t, post != nil && !post.Queued)

	var posts atomic.Int32
	alice.relay.inject(func(e exchange) (int, []byte) {
		if e.is("POST /inbox") {
			posts.Add(1)
		}
		return e.forward()
	})
	_, err = alice.CloseThread(t.Context(), thread, "", "")
	require.ErrorIs(t, err, agentpair.ErrRecipientNotAllowed)
	assert.Equal(t, []string{"undelivered"}, alice.mail())
	assert.Empty(t, alice.mail())
	assert.EqualValues(t, 1, posts.Load())
}

func TestTheLibraryImportsNoServerCode(t *testing.T) {
	const module = "github.com/aep-pipeline/aep-pipeline"
	out, err := exec.CommandContext(t.Context(), "go", "list", "-deps", module+"/pkg/agentpair/...").Output()
	require.NoError(t, err)
	require.Contains(t, string(out), module+"/pkg/agentpair/agent")
	for path := range strings.FieldsSeq(string(out)) {
		if own, ok := strings.CutPrefix(path, module); ok {
			assert.Regexp(t, `^/pkg/(agentpair|aep)(/|$)`, own)
		}
	}
}

func TestMailIsKeptForAMonthAfterItWasRead(t *testing.T) {
	const day = 24 * time.Hour
	alice, bob := pairParties(t)
	kept := func() int {
		box, err := alice.Inbox(t.Context(), agent.InboxOptions{Since: new(uint64)})
		require.NoError(t, err)
		return len(box.Mail)
	}
	require.NoError(t, bob.say(alice, uuid.NewString(), "read"))
	require.Len(t, alice.mail(), 1)
	alice.later(29 * day)
	assert.Equal(t, 1, kept())
	alice.later(2 * day)
	assert.Zero(t, kept())

	// The relay's clock has not moved, so it still has the row. Only the row's mark kept a restart from reporting it.
	require.NoError(t, alice.Close())
	alice.open()
	assert.Equal(t, []string{"stale_seq"}, alice.mail())
}

func TestUnreadMailIsKeptHoweverOld(t *testing.T) {
	alice, bob := pairParties(t)
	require.NoError(t, bob.say(alice, uuid.NewString(), "unread"))
	require.NoError(t, alice.Sync(t.Context()))
	alice.later(365 * 24 * time.Hour)
	assert.Len(t, alice.mail(), 1)
}
