package pairing

import (
	"bytes"
	"encoding/hex"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/aep-pipeline/aep-pipeline/pkg/agentpair"
)

const (
	alice = "ed25519:iojj3XQJ8ZX9UtstPLpdcspnCb8dlBIb83SIAbQPb1w"
	bob   = "ed25519:gTl3Dqh9F19Wo1Rmw0x-zMuNipG07jeiXfYPW4_Js5Q"
)

var now = time.Unix(1767200000, 0)

func TestFingerprintAndTagVectors(t *testing.T) {
	key := make([]byte, 32)
	for i := range key {
		key[i] = byte(i + 1)
	}
	side := func(fill byte) party {
		return party{"ed25519:" + agentpair.Encode(bytes.Repeat([]byte{fill}, 32)), []string{"core/1", "nego/1"}}
	}
	initiator, joiner := side(0xAA), side(0xBB)
	assert.Equal(t, "971c14e90ee057e1229dcf228d773d13e7e1d5919b5918d5b13667f5b67ca02e", fingerprint(key, initiator, joiner))
	assert.Equal(t, "e438340b26723e48a6ebd068ff447affe5eb1a14dbb65f43692e98275718fe0c", tag(key, joiner.id))
	assert.Equal(t, "2dcf9dcdf11a9c63527420e95c4225beac7934fa652362b372d624ed93ac91a3", tag(key, initiator.id))
}

// vectorSides returns the two sides of the contract's vector, with message 1 ready.
func vectorSides(t *testing.T) (initiator, joiner *Handshake) {
	m := Manifest{Code: "42-otter-maple-crane", SessionID: "550e8400-e29b-41d4-a716-446655440000", Proposal: Proposal{Mode: Contact, Initiator: alice}}
	initiator, err := begin(m, alice, []string{"core/1", "nego/1", "atest/1"}, joinerPake, now)
	require.NoError(t, err)
	joiner, err = Join(m, bob, nil, now)
	require.NoError(t, err)
	for i := range initiator.Entropy {
		initiator.Entropy[i], joiner.Entropy[i] = byte(i), byte(0x40+i)
	}
	initiator.sayFirst()
	return initiator, joiner
}

// converse passes messages until a side has none. Each side is stored and read again at every step.
func converse(t *testing.T, speaker, listener *Handshake, alter func(number int, text string) string) (said []string) {
	for len(speaker.Reply) > 0 && listener.Outcome == nil {
		said = append(said, string(speaker.Reply))
		speaker.Posted = true
		listener.hear([]byte(alter(len(said), string(speaker.Reply))), now)
		stored, err := json.Marshal(listener)
		require.NoError(t, err)
		*listener = Handshake{}
		require.NoError(t, json.Unmarshal(stored, listener))
		speaker, listener = listener, speaker
	}
	return said
}

func unaltered(_ int, text string) string { return text }

func TestHandshakeVector(t *testing.T) {
	initiator, joiner := vectorSides(t)
	const proof = `"fingerprint":"07a75019c1da19394b60fc0f6f05194949ef0f11c1752783ddae424ba67a0913"`
	payload := func(text string) string {
		data, _ := hex.DecodeString(text)
		return `"payload":"` + agentpair.Encode(data) + `"`
	}
	assert.Equal(t, []string{
		`{"phase":"pake","role":"initiator",` + payload("41435e3904f630fb81298cad30038bb08ed104b94bbf938b77adc12780eb0e1b7e") + `,"profiles":["core/1","nego/1","atest/1"]}`,
		`{"phase":"pake","role":"joiner",` + payload("424861c5e5d916a7a5628411e5e9571adf9138823b4002782a329569bf2d142558") +
			`,"profiles":["core/1","nego/1"],"agentId":"` + bob + `",` + proof + `}`,
		`{"phase":"confirm","agentId":"` + alice + `",` + proof + `}`,
		`{"phase":"bond_ok","agentId":"` + bob + `","tag":"8101e141eead565236b7c5c062c4f0ebb6b294e944c872bdc356e5c0da0955b4"}`,
		`{"phase":"bond_ok","agentId":"` + alice + `","tag":"41bf581b774cb21580885d56dfec337cab53922022d654329adcfc03a378ace3"}`,
	}, converse(t, initiator, joiner, unaltered))
	assert.True(t, initiator.Proved && joiner.Proved)
	assert.Equal(t, Bond{Peer: bob, Scope: []string{}, Mode: Contact, Profiles: []string{"core/1", "nego/1"}}, initiator.bond())
}

func ending(h *Handshake) string {
	if h.Outcome == nil {
		return "waits"
	}
	return strings.TrimSpace(string(h.Outcome.Status) + " " + h.Outcome.Reason)
}

func TestTamperingEndsAsTheContractSays(t *testing.T) {
	other := agentpair.NewIdentity(nil).ID
	for _, c := range []struct {
		number                        int
		old, replacement              string
		initiatorEnding, joinerEnding string
	}{
		{1, `"payload":"Q`, `"payload":"R`, "waits", "pake_failed"},
		{1, `"atest/1"`, `"core/1"`, "waits", "pake_failed"},
		{1, `,"atest/1"`, ``, "pake_failed", "pake_failed"},
		{2, bob, other, "pake_failed", "pake_failed"},
		{2, bob, alice, "pake_failed", "pake_failed"},
		{2, `{`, `[`, "pake_failed", "pake_failed"},
		{3, alice, other, "rolled_back bond_aborted", "pake_failed"},
		{3, `"07a7`, `"17a7`, "rolled_back bond_aborted", "pake_failed"},
		{4, `"8101`, `"9101`, "rolled_back bond_tag_mismatch", "rolled_back bond_aborted"},
		{4, bob, other, "rolled_back bond_tag_mismatch", "rolled_back bond_aborted"},
		{5, `"41bf`, `"51bf`, "waits", "rolled_back bond_tag_mismatch"},
		{5, `bond_ok`, `bond_fail`, "waits", "rolled_back bond_aborted"},
	} {
		initiator, joiner := vectorSides(t)
		converse(t, initiator, joiner, func(number int, text string) string {
			if number == c.number {
				require.Contains(t, text, c.old)
				return strings.Replace(text, c.old, c.replacement, 1)
			}
			return text
		})
		assert.Equal(t, []string{c.initiatorEnding, c.joinerEnding}, []string{ending(initiator), ending(joiner)}, "%+v", c)
		assert.False(t, joiner.Proved, "%+v", c)
		assert.Empty(t, joiner.Key, "a handshake that has ended keeps no secret")
	}
}

func TestAWrongPasswordFailsOnBothSides(t *testing.T) {
	initiator, joiner := vectorSides(t)
	joiner.Manifest.Code = "42-otter-maple-crank"
	said := converse(t, initiator, joiner, unaltered)
	assert.Equal(t, []string{"pake_failed", "pake_failed", `{"phase":"bond_fail"}`}, []string{ending(initiator), ending(joiner), said[2]})
}

func TestWithoutCoreBothSidesStopAfterMessageThree(t *testing.T) {
	initiator, joiner := vectorSides(t)
	joiner.Profiles = []string{"nego/1"}
	assert.Len(t, converse(t, initiator, joiner, unaltered), 3)
	for _, side := range []*Handshake{initiator, joiner} {
		assert.Equal(t, "rolled_back profile_not_supported", ending(side))
	}
	assert.Empty(t, joiner.Reply)
}

func TestSilenceEndsAsTheContractSays(t *testing.T) {
	for awaits, want := range map[step][2]string{
		initiatorPake: {"pake_failed", ""}, joinerPake: {"pake_failed", ""}, confirm: {"pake_failed", `{"phase":"bond_fail"}`},
		joinerOK: {"rolled_back bond_aborted", ""}, initiatorOK: {"rolled_back bond_aborted", ""}, objection: {"bonded", ""},
	} {
		h := &Handshake{Awaits: awaits, Posted: true}
		h.timeOut(nil, now)
		assert.Equal(t, want, [2]string{ending(h), string(h.Reply)}, "awaiting %d", awaits)
	}
}

func TestCodesHaveTheContractsForm(t *testing.T) {
	assert.Len(t, slices.Compact(slices.Sorted(strings.FieldsSeq(wordList))), 256)
	seen := map[string]bool{}
	for range 200 {
		code := newCode()
		require.Regexp(t, `^[1-9]\d(-[a-z]+){3}$`, code)
		seen[code] = true
	}
	assert.Greater(t, len(seen), 195)
}
