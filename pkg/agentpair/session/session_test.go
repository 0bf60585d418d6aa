package session

import (
	"testing"
	"time"

	"github.com/google/uuid"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/aep-pipeline/aep-pipeline/pkg/agentpair"
	"github.com/aep-pipeline/aep-pipeline/pkg/agentpair/message"
)

var (
	start    = time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)
	deadline = start.Add(24 * time.Hour)
	terms    = message.Terms{Goal: "g", Budget: message.Budget{MaxTurns: 2, Deadline: deadline.Format(time.RFC3339)}}
)

// in returns a session in a state. One that is Signed has the hash "h".
func in(status Status, role Role) *Session {
	s := begin("t", "peer", role, terms, true, start)
	s.Status = status
	if status == Signed {
		s.Own.Hash, s.Theirs.Hash = "h", "h"
	}
	return s
}

func receive(t *testing.T, s *Session, m message.Message) Effect {
	t.Helper()
	effect, err := s.Receive("peer", m)
	require.NoError(t, err)
	return effect
}

func errorOf[T any](_ T, err error) error { return err }

func TestEachInputInEachState(t *testing.T) {
	got := func(m message.Message) func(*Session) error {
		return func(s *Session) error { return errorOf(s.Receive("peer", m)) }
	}
	const closed, notLive, notSigned, notPending = "thread_closed", "session_not_live", "session_not_signed", "session_not_pending"
	// Each row has the next state, or the error, from pending, live, signed and closed.
	for name, c := range map[string]struct {
		role  Role
		input func(*Session) error
		want  [4]string
	}{
		"approve":      {Recipient, func(s *Session) error { return errorOf(s.Answer(AskOpen, true, "", start)) }, [4]string{"live", notPending, notPending, closed}},
		"reject":       {Recipient, func(s *Session) error { return errorOf(s.Answer(AskOpen, false, "", start)) }, [4]string{"open_rejected", notPending, notPending, closed}},
		"approve own":  {Initiator, func(s *Session) error { return errorOf(s.Answer(AskOpen, true, "", start)) }, [4]string{"wrong_role", notPending, notPending, closed}},
		"turn":         {Initiator, func(s *Session) error { return errorOf(s.Turn("propose", "b", start)) }, [4]string{notLive, "live", notLive, closed}},
		"challenge":    {Initiator, func(s *Session) error { return errorOf(s.Challenge(start)) }, [4]string{notLive, "live", "signed", closed}},
		"sign":         {Initiator, func(s *Session) error { return errorOf(s.Sign("h", start)) }, [4]string{notLive, "live", "signed", closed}},
		"sign another": {Initiator, func(s *Session) error { return errorOf(s.Sign("x", start)) }, [4]string{notLive, "live", "artifact_hash_mismatch", closed}},
		"ratify":       {Initiator, func(s *Session) error { return errorOf(s.Answer(AskRatify, true, "", start)) }, [4]string{notSigned, notSigned, "signed", closed}},
		"extend":       {Initiator, func(s *Session) error { return s.Extend("id", 3, start) }, [4]string{notLive, "live", notLive, closed}},
		"close":        {Initiator, func(s *Session) error { return errorOf(s.Close("")) }, [4]string{"closed", "closed", "closed", closed}},

		"got open":           {Recipient, got(message.Open{}), [4]string{"pending", "live", "signed", "closed"}},
		"got own open":       {Initiator, got(message.Open{}), [4]string{"initiator_mismatch", "live", "signed", "closed"}},
		"got approved":       {Initiator, got(message.OpenApproved{}), [4]string{"live", notPending, notPending, closed}},
		"got reject":         {Initiator, got(message.OpenReject{}), [4]string{"open_rejected", notPending, notPending, closed}},
		"got expired":        {Initiator, got(message.OpenExpired{}), [4]string{"open_expired", notPending, notPending, closed}},
		"got self-approval":  {Recipient, got(message.OpenApproved{}), [4]string{"wrong_role", "wrong_role", "wrong_role", "wrong_role"}},
		"got turn":           {Initiator, got(message.Turn{}), [4]string{notLive, "live", notLive, closed}},
		"got report":         {Initiator, got(message.Report{}), [4]string{"pending", "live", "signed", closed}},
		"got signed":         {Recipient, got(message.Signed{Hash: "h"}), [4]string{notLive, "live", "signed", closed}},
		"got other signed":   {Recipient, got(message.Signed{Hash: "x"}), [4]string{notLive, "live", "artifact_hash_mismatch", closed}},
		"got ratified":       {Recipient, got(message.Ratified{Hash: "h"}), [4]string{notSigned, notSigned, "signed", closed}},
		"got other ratified": {Recipient, got(message.Ratified{Hash: "x"}), [4]string{notSigned, notSigned, "artifact_hash_mismatch", closed}},
		"got close":          {Recipient, got(message.Close{}), [4]string{"closed", "closed", "closed", "closed"}},
	} {
		var results [4]string
		for i, status := range []Status{Pending, Live, Signed, Closed} {
			s := in(status, c.role)
			err := c.input(s)
			results[i] = string(s.Status)
			if err != nil {
				results[i] = string(agentpair.CodeOf(err))
				assert.Equal(t, in(status, c.role), s, "%s has changed a session that refused it", name)
			}
			assert.Equal(t, terms, s.Terms)
		}
		assert.Equal(t, c.want, results, name)
	}
}

func TestAnOutsiderChangesNothing(t *testing.T) {
	s := in(Pending, Recipient)
	assert.ErrorIs(t, errorOf(s.Receive("other", message.Open{})), ErrInitiatorMismatch)
	assert.ErrorIs(t, errorOf(s.Receive("other", message.Close{})), ErrNotParticipant)
	assert.Equal(t, in(Pending, Recipient), s)
}

func TestClocks(t *testing.T) {
	limit := start.Add(time.Hour)
	for role, want := range map[Role]Outgoing{Initiator: nil, Recipient: {message.OpenExpired{}}} {
		s := in(Pending, role)
		assert.Empty(t, s.Expire(limit.Add(-time.Millisecond)))
		assert.ErrorIs(t, errorOf(s.Answer(AskOpen, true, "", limit)), ErrOpenExpired)
		assert.Equal(t, Pending, s.Status)
		assert.Equal(t, want, s.Expire(limit))
		assert.Equal(t, OpenExpired, s.Status)
	}

	live := in(Live, Initiator)
	live.Expire(deadline.Add(-time.Millisecond))
	assert.ErrorIs(t, errorOf(live.Turn("propose", "b", deadline)), ErrThreadClosed)
	assert.Equal(t, Live, live.Status)
	assert.Empty(t, live.Expire(deadline))
	assert.Equal(t, []string{"closed", "deadline_expired"}, []string{string(live.Status), live.Cause()})

	signed := in(Signed, Initiator)
	signed.Expire(deadline.AddDate(1, 0, 0))
	assert.NoError(t, errorOf(signed.Answer(AskRatify, true, "", deadline.AddDate(1, 0, 0))))

	late, out := Opened("t", "peer", terms, false, deadline)
	assert.Equal(t, []any{OpenExpired, Outgoing{message.OpenExpired{}}}, []any{late.Status, out})
	_, _, err := Open("t", "peer", terms, false, deadline)
	assert.ErrorIs(t, err, agentpair.ErrInvalidPayload)
}

func TestOneCountCoversBothSides(t *testing.T) {
	s := in(Live, Initiator)
	assert.ErrorIs(t, errorOf(s.Turn("accept", "price", start)), agentpair.ErrInvalidJSON)
	assert.ErrorIs(t, errorOf(s.Turn("accept", `{"section_id":""}`, start)), agentpair.ErrInvalidPayload)
	require.NoError(t, errorOf(s.Turn("accept", `{"section_id":"price"}`, start)))
	receive(t, s, message.Turn{Kind: "accept", Body: `{"section_id":"date"}`, Count: -5})
	assert.Equal(t, []string{"price", "date"}, s.LockedSections)

	assert.ErrorIs(t, errorOf(s.Turn("propose", "b", start)), ErrBudgetExhausted)
	assert.ErrorIs(t, errorOf(s.Receive("peer", message.Turn{Count: 1})), ErrBudgetExhausted)
	assert.Equal(t, AskExtend, s.Question())
	assert.ErrorIs(t, errorOf(s.Answer(AskExtend, true, "", start)), ErrProposalRequired)
	assert.NoError(t, errorOf(s.Sign("h", start)), "signing needs no turn")
}

func TestAHashCannotPassForAnEnvelope(t *testing.T) {
	assert.ErrorIs(t, errorOf(in(Live, Initiator).Sign(`{"v":1,"type":"nego.ratified"}`, start)), agentpair.ErrInvalidPayload)
}

func TestDifferentHashesStayLive(t *testing.T) {
	s := in(Live, Initiator)
	require.NoError(t, errorOf(s.Sign("mine", start)))
	receive(t, s, message.Signed{Hash: "theirs"})
	assert.Equal(t, Live, s.Status)
	assert.Len(t, s.Warnings(), 1)
	assert.ErrorIs(t, errorOf(s.Sign("theirs", start)), ErrHashMismatch)
	assert.ErrorIs(t, errorOf(s.Receive("peer", message.Signed{Hash: "mine"})), ErrHashMismatch)
}

func TestADeclinedRatificationCanBeAskedAgainAndAWithdrawnOneCannot(t *testing.T) {
	s := in(Signed, Initiator)
	out, err := s.Answer(AskRatify, false, "no", start)
	require.NoError(t, err)
	assert.Equal(t, []any{Signed, Question(""), Outgoing(nil)}, []any{s.Status, s.Question(), out})
	require.NoError(t, errorOf(s.Sign("h", start)))
	assert.Equal(t, AskRatify, s.Question())
	s.Withdraw()
	require.NoError(t, errorOf(s.Sign("h", start)))
	assert.Empty(t, s.Question())
}

func propose(t *testing.T, s *Session, maxTurns int) message.BudgetPropose {
	require.NoError(t, s.Extend(uuid.NewString(), maxTurns, start))
	out, err := s.Answer(AskExtend, true, "", start)
	require.NoError(t, err)
	return out[0].(message.BudgetPropose)
}

func TestAProposerTakesNoMoreThanItAskedFor(t *testing.T) {
	s := in(Live, Recipient)
	assert.ErrorIs(t, s.Extend("id", 2, start), agentpair.ErrInvalidPayload)
	proposal := propose(t, s, 5)
	assert.ErrorIs(t, s.Extend("id", 6, start), ErrExtensionOutstanding)
	assert.True(t, receive(t, s, message.BudgetApproved{Extension: message.Extension{ID: "other", MaxTurns: 5}}).Ignored)
	assert.Equal(t, 2, s.MaxTurns)
	generous := message.BudgetApproved{Extension: message.Extension{ID: proposal.ID, MaxTurns: 500}}
	receive(t, s, generous)
	assert.True(t, receive(t, s, generous).Ignored)
	assert.Equal(t, 5, s.MaxTurns)
}

func TestOfCrossedProposalsTheInitiatorsWins(t *testing.T) {
	initiator, recipient := in(Live, Initiator), in(Live, Recipient)
	first, second := propose(t, initiator, 5), propose(t, recipient, 9)
	rejection := receive(t, initiator, second).Send
	require.Equal(t, Outgoing{message.BudgetReject{Extension: second.Extension, Reason: "superseded"}}, rejection)
	assert.True(t, receive(t, recipient, first).Superseded)
	assert.True(t, receive(t, recipient, rejection[0]).Ignored)
	out, err := recipient.Answer(AskExtend, true, "", start)
	require.NoError(t, err)
	receive(t, initiator, out[0])
	assert.Equal(t, []int{5, 5}, []int{initiator.MaxTurns, recipient.MaxTurns})
	assert.True(t, receive(t, initiator, second).Ignored, "it has been decided")

	require.NoError(t, initiator.Extend("draft", 6, start))
	assert.True(t, receive(t, initiator, propose(t, recipient, 7)).Superseded, "a draft gives way even on the initiator's side")
	require.NoError(t, errorOf(initiator.Close("")))
	assert.Nil(t, initiator.Extension)
}

func TestTheTestGate(t *testing.T) {
	s := in(Live, Initiator)
	s.Terms.Acceptance = []message.Criterion{{Test: "executable", Runner: "size"}, {Test: "judgment", Runner: "taste"}}
	untested := *s
	untested.Tested = false
	assert.NoError(t, untested.TestGate("h"))
	assert.Len(t, untested.Warnings(), 1)

	pass := message.Report{Hash: "h", Runner: "size", Passed: true}
	for i, c := range []struct {
		step func() error
		want error
	}{
		{func() error { return errorOf(s.Challenge(start)) }, ErrChallengesIncomplete},
		{func() error { return errorOf(s.Receive("peer", message.Challenge{})) }, ErrTestsNotGreen},
		{func() error { return errorOf(s.Receive("peer", pass)) }, ErrTestsNotGreen},
		{func() error {
			return errorOf(s.Report(message.Report{Hash: "other", Runner: "size", Passed: true}, true, start))
		}, ErrTestsNotGreen},
		{func() error { return errorOf(s.Report(pass, true, start)) }, nil},
		{func() error { return errorOf(s.Receive("peer", message.Report{Hash: "h", Runner: "size"})) }, ErrTestsNotGreen},
	} {
		require.NoError(t, c.step())
		assert.ErrorIs(t, errorOf(new(*s).Sign("h", start)), c.want, "after step %d", i)
	}
}
