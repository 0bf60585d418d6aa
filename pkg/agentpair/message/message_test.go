package message

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/aep-pipeline/aep-pipeline/pkg/agentpair"
)

const (
	proposalID = "550e8400-e29b-41d4-a716-446655440000"
	extension  = `"thread":"t","proposal_id":"` + proposalID + `","new_max_turns":9`
	open       = `{"from":"me","goal":"g","acceptance":[{"id":"a","test":"judgment","desc":"d"}],` +
		`"budget":{"max_turns":4,"deadline":"2030-01-31T17:00:00Z"},"mandate":{"agent_may":[],"human_required":[]}}`
)

func TestEveryTypeHasTheContractsForm(t *testing.T) {
	terms := Terms{Goal: "g", Acceptance: []Criterion{{ID: "a", Test: Judgment, Desc: "d"}}, Budget: Budget{4, "2030-01-31T17:00:00Z"}}
	e := Extension{proposalID, 9}
	for _, c := range []struct {
		m          Message
		kind, want string
	}{
		{Text{Body: ""}, "core.msg", `{"body":""}`},
		{Close{}, "core.close", `{}`},
		{Ack{3}, "core.ack", `{"ack_seq":3}`},
		{Open{terms}, "nego.open", open},
		{OpenApproved{}, "nego.open_approved", `{"thread":"t","approved_by":"human"}`},
		{OpenReject{"no"}, "nego.open_reject", `{"thread":"t","reason":"no"}`},
		{OpenExpired{}, "nego.open_expired", `{"thread":"t"}`},
		{Turn{Propose, "b", 2}, "nego.turn", `{"thread":"t","msg_type":"propose","body":"b","turn_count":2}`},
		{Signed{"h"}, "nego.signed", `{"thread":"t","artifact_hash":"h"}`},
		{Ratified{"h"}, "nego.ratified", `{"thread":"t","artifact_hash":"h"}`},
		{BudgetPropose{e}, "nego.budget_propose", `{` + extension + `}`},
		{BudgetApproved{e}, "nego.budget_approved", `{` + extension + `}`},
		{BudgetReject{e, "no"}, "nego.budget_reject", `{` + extension + `,"reason":"no"}`},
		{Challenge{}, "atest.challenge", `{"thread":"t"}`},
		{Report{Hash: "h", Runner: "r"}, "atest.report", `{"thread":"t","artifact_hash":"h","passed":false,"runner":"r"}`},
	} {
		plaintext, err := Encode(c.m, "me", "t")
		require.NoError(t, err, c.kind)
		assert.Equal(t, c.kind, c.m.Type())
		assert.JSONEq(t, c.want, string(plaintext))
		parsed, err := Parse(c.kind, "t", []byte(strings.Replace(`{"unknown":null,`+c.want[1:], ",}", "}", 1)))
		require.NoError(t, err, c.kind)
		assert.IsType(t, c.m, parsed)
	}
}

func TestMalformedPayloadsAreRefused(t *testing.T) {
	openWith := func(old, replacement string) string { return strings.Replace(open, old, replacement, 1) }
	for kind, payloads := range map[string][]string{
		"core.msg":     {`{}`, `{"body":1}`, `{"body":"b","kind":null}`, `[]`, `hello`},
		"core.close":   {`{"reason":null}`, `null`},
		"core.ack":     {`{"ack_seq":"1"}`},
		"nego.turn":    {`{"body":{}}`, `{"turn_count":null}`},
		"nego.signed":  {`{}`, `{"artifact_hash":""}`},
		"atest.report": {`{"artifact_hash":"h","passed":"true","runner":"r"}`, `{"artifact_hash":"h","passed":true}`},
		"nego.open": {
			openWith(":00Z", ":00+00:00"), openWith("01-31", "02-31"), openWith(`"judgment"`, `"other"`), openWith(`"agent_may":[]`, `"agent_may":null`),
			openWith(`"agent_may":[]`, `"agent_may":[null]`), openWith(`"max_turns":4`, `"max_turns":"4"`), openWith(`"desc":"d"`, `"desc":"d","runner":null`),
			openWith(`"g"`, `"`+strings.Repeat("g", maxTermsBytes)+`"`),
		},
		"nego.budget_propose": {
			`{` + extension + `.5}`, `{` + strings.Replace(extension, `"t"`, `"other"`, 1) + `}`, `{` + strings.ReplaceAll(extension, "-", "") + `}`,
		},
	} {
		for _, payload := range payloads {
			_, err := Parse(kind, "t", []byte(payload))
			assert.ErrorIs(t, err, agentpair.ErrInvalidPayload, "%s %.200s", kind, payload)
		}
	}
	_, err := Parse("core.unknown", "t", []byte("not even JSON"))
	assert.Equal(t, agentpair.WireError("unsupported_envelope_type"), agentpair.CodeOf(err))
}

func TestPayloadsAreReadAsJavaScriptReadsThem(t *testing.T) {
	m, err := Parse("core.msg", "t", []byte(`{"body":1,"body":"half \ud83d"}`))
	require.NoError(t, err)
	assert.Equal(t, Text{Body: "half \ufffd"}, m)

	m, err = Parse("nego.open", "t", []byte(strings.NewReplacer(`:4,`, `:2.5,`, ":00Z", ":00.250Z").Replace(open)))
	require.NoError(t, err)
	assert.Equal(t, []int{3, 250e6}, []int{m.(Open).Budget.MaxTurns, m.(Open).Budget.Ends().Nanosecond()})
}
