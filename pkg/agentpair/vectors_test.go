package agentpair

import (
	"bytes"
	"encoding/hex"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/aep-pipeline/aep-pipeline/pkg/agentpair/internal/seal"
)

const (
	aliceID = "ed25519:iojj3XQJ8ZX9UtstPLpdcspnCb8dlBIb83SIAbQPb1w"
	bobID   = "ed25519:gTl3Dqh9F19Wo1Rmw0x-zMuNipG07jeiXfYPW4_Js5Q"
	hello   = `{"body":"hello"}`

	vectorPayload = "AAECAwQFBgcICQoLDA0ODxAREhMUFRYX5JbC7CPDsqN-Khz8W7iQV0tdwJs3mjEVDWgTOesmnho"
	vectorBody    = `{"v":1,"id":"00000000-0000-4000-8000-000000000000","from":"` + aliceID + `","to":"` + bobID +
		`","type":"core.msg","thread":"550e8400-e29b-41d4-a716-446655440000","seq":1,"ttl":1767203600,"payload":"` + vectorPayload + `"}`
	vectorSignature = "0stx0n810Ozdx8-EQXTtlUz0nY-o9zRT9bYdf36ehFKi-XViZm8wus4_SVQ0a345wslW_JvVxgqGDJUZMP4aDg"
	vectorUpload    = "000102030405060708090a0b0c0d0e0f101112131415161728742d8af7ee8c32e3f22e81b454b2975dd876c4ac479f7ad6bd6d09d1633a09"
	vectorHash      = "1c72b2b054cb9973b86f0e5f0a93ba84023e2dd4ccb15941dc47eed9bcd66d3a"
)

var (
	alice, bob  = NewIdentity(bytes.Repeat([]byte{1}, 32)), NewIdentity(bytes.Repeat([]byte{2}, 32))
	artifactKey = seal.Key(bytes.Repeat([]byte{3}, 32))
)

func outerOf(body string) string {
	return fmt.Sprintf(`{"v":1,"from":%q,"to":%q,"blob":%q,"sig":%q}`, aliceID, bobID, Encode([]byte(body)), alice.Sign([]byte(body)))
}

func TestKeyAndSignatureVectors(t *testing.T) {
	require.Equal(t, []string{aliceID, bobID}, []string{alice.ID, bob.ID})
	for own, peer := range map[*Identity]string{&alice: bobID, &bob: aliceID} {
		key, err := own.keyWith(peer)
		require.NoError(t, err)
		assert.Equal(t, "a6a924285201a4c704d5dbccbed0311e4f0150aa47785b33e7a90b3c5f5a107a", hex.EncodeToString(key[:]))
	}

	var e Envelope
	require.NoError(t, json.Unmarshal([]byte(vectorBody), &e))
	request, err := alice.Wrap(e)
	require.NoError(t, err)
	assert.JSONEq(t, outerOf(vectorBody), string(request))
	assert.Contains(t, string(request), vectorSignature)

	assert.JSONEq(t, fmt.Sprintf(`{"blob":%q,"sig":"LqkYZwHRzyJu44P57FZaJtAO20DPZbxSLXDDTi31gYr1-mUx2y0kF9YKChXus5X6FF7awPV226U0N8eosAK8AA"}`,
		Encode([]byte(`{"agent_id":"`+bobID+`","allowed":["`+aliceID+`"]}`))), string(bob.Allowlist(aliceID)))
	assert.Equal(t, "zwPgTVQ07-HvNijsl3YLtK6rTy_qpRe39fKyhrZWuHXL1WiPwegfomTdJQOPEYBg7QV0GR_RfZxp5eQUhiQaCA",
		bob.Sign([]byte("AAECAwQFBgcICQoLDA0ODxAREhMUFRYXGBkaGxwdHh8")))
	assert.Equal(t, "2cf24dba5fb0a30e26e83b2ac5b9e29e1b161e5c1fa7425e73043362938b9824", Hash([]byte("hello")))
	assert.Equal(t, "pZNq9TVzMdNdfmE1wTZ2bD3SPnO2nphVhPYMX4SvT4JkcPsJsMlKC4RLrM3_3OKKv-b-9AwOxP4FQ4wy8rzLCw", alice.Sign([]byte(Hash([]byte("hello")))))
}

func TestArtifactVector(t *testing.T) {
	upload, err := hex.DecodeString(vectorUpload)
	require.NoError(t, err)
	described := newSpill([]byte(hello), upload, artifactKey)
	assert.Equal(t, spill{1, vectorHash, 16, "application/json", hello, Encode(artifactKey[:])}, described)

	reference, err := json.Marshal(described)
	require.NoError(t, err)
	content, err := relayThatAnswers(t, 200, string(upload)).Resolve(t.Context(), reference)
	require.NoError(t, err)
	assert.Equal(t, hello, string(content))
}

func TestBase64URLVectors(t *testing.T) {
	for text, want := range map[string]string{"AAEC__4gQIA": "000102fffe204080", "YQ": "61"} {
		data, ok := Decode(text)
		require.True(t, ok, text)
		assert.Equal(t, []string{want, text}, []string{hex.EncodeToString(data), Encode(data)})
	}
	for _, text := range []string{"YQ==", "Y+B/", "ab!cd", "_8", "", "Y\nQ"} {
		_, ok := Decode(text)
		assert.False(t, ok, "%q", text)
	}
}

type knownSender struct {
	id   string
	last float64
}

func (s knownSender) Bonded(agent string) bool    { return agent == s.id }
func (s knownSender) LastSeq(_, _ string) float64 { return s.last }

// The last of the contract's refusals, an unknown type, is tested with the package message.
func TestRefusalVectors(t *testing.T) {
	now, bonded, good := time.Unix(1767200000, 0), knownSender{id: aliceID}, outerOf(vectorBody)
	padded := func(size int) string { return good + strings.Repeat(" ", size-len(good)) }
	withBody := func(old, replacement string) string { return outerOf(strings.Replace(vectorBody, old, replacement, 1)) }
	for _, request := range []string{good, padded(65_536)} {
		r, err := bob.Receive([]byte(request), bonded, now)
		require.NoError(t, err)
		assert.Equal(t, []string{hello, vectorSignature}, []string{string(r.Plaintext), r.Signature})
	}

	forged := strings.Replace(good, vectorSignature, vectorSignature[:len(vectorSignature)-2]+"XX", 1)
	misrouted := func(request string) string { return strings.Replace(request, `"to":"`+bobID, `"to":"`+aliceID, 1) }
	for i, c := range []struct {
		request string
		senders knownSender
		want    WireError
	}{
		{strings.Replace(good, `"v":1`, `"v":2`, 1), bonded, "unsupported_version"},
		{padded(65_537), bonded, "envelope_too_large"},
		{good[:len(good)/2], bonded, "invalid_json"},
		{withBody(`"v":1`, `"v":2`), bonded, "version_mismatch"},
		{good, knownSender{}, "recipient_not_allowed"},
		{forged, bonded, "invalid_signature"},
		{misrouted(good), bonded, "routing_mismatch"},
		{good, knownSender{aliceID, 1}, "stale_seq"},
		{withBody("1767203600", "1767200000"), bonded, "envelope_expired"},
		{withBody(vectorPayload, "YQ"), bonded, "invalid_payload"},
		// These have two faults, of which the first in the contract's order counts.
		{strings.Replace(padded(65_537), `"v":1`, `"v":2`, 1), bonded, "unsupported_version"},
		{forged, knownSender{}, "recipient_not_allowed"},
		{misrouted(forged), bonded, "invalid_signature"},
		{withBody("1767203600", "1767200000"), knownSender{aliceID, 1}, "stale_seq"},
		// No later seq could follow this one, and it could not be stored.
		{withBody(`"seq":1`, `"seq":1e999`), bonded, "invalid_json"},
	} {
		r, err := bob.Receive([]byte(c.request), c.senders, now)
		assert.Equal(t, c.want, CodeOf(err), "case %d", i)
		assert.Nil(t, r.Plaintext, "case %d", i)
	}
}

func TestPrintingAnIdentityDoesNotPrintItsKey(t *testing.T) {
	assert.Equal(t, strings.Repeat(aliceID, 4), fmt.Sprintf("%v%+v%#v%v", alice, alice, alice, Client{Identity: alice}))
}

func TestAKeyOfSmallOrderIsNoPeer(t *testing.T) {
	neutral := append([]byte{1}, make([]byte, 31)...)
	_, err := alice.Encrypt(idPrefix+Encode(neutral), []byte(hello))
	assert.Error(t, err)
}
