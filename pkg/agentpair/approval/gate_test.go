package approval

import (
	"crypto/hkdf"
	"crypto/hmac"
	"crypto/sha256"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/aep-pipeline/aep-pipeline/pkg/agentpair/keyfile"
	"github.com/aep-pipeline/aep-pipeline/pkg/agentpair/message"
)

type fixture struct {
	gate   Gate
	person Person
	ticket Ticket
	code   string
	seed   []byte
}

func issue(t *testing.T, protected bool) *fixture {
	dir := t.TempDir()
	key, err := keyfile.Create(dir, "")
	require.NoError(t, err)
	secrets, err := key.Unlock("")
	require.NoError(t, err)
	f := &fixture{gate: NewGate(dir, secrets, protected), person: NewPerson(dir, secrets.Person), seed: key.Seed}
	f.ticket, err = f.gate.Issue(Request{Kind: Ratify, Peer: "peer", Thread: "thread", Hash: "hash", Terms: &message.Terms{Goal: "a\x1b[2J\u009b\u202e\U000e0041é"}})
	require.NoError(t, err)
	f.code, err = f.person.Code(f.ticket.Request)
	require.NoError(t, err)
	return f
}

func TestTheFileAndTheVerifierAreTheContracts(t *testing.T) {
	f := issue(t, false)
	path := f.gate.Path(f.ticket.Request.ID)
	content, err := os.ReadFile(path)
	require.NoError(t, err)
	for _, want := range []string{`"approval_code": "` + f.code, `"ratify"`, `"peer"`, `"thread"`, `"hash"`, `"a\u001b[2J\u009b\u202e\udb40\udc41é"`} {
		assert.Contains(t, string(content), want)
	}
	for path, want := range map[string]os.FileMode{path: 0o600, filepath.Dir(path): 0o700} {
		info, err := os.Stat(path)
		require.NoError(t, err)
		assert.Equal(t, want, info.Mode().Perm())
	}

	key, err := hkdf.Key(sha256.New, f.seed, nil, "agentpair-approval-v1", 32)
	require.NoError(t, err)
	mac := hmac.New(sha256.New, key)
	mac.Write([]byte(f.code))
	assert.Equal(t, mac.Sum(nil), f.ticket.Verifier)
}

func TestWithAPassphraseOnlyThePersonCanReadTheCode(t *testing.T) {
	f := issue(t, true)
	content, err := os.ReadFile(f.gate.Path(f.ticket.Request.ID))
	require.NoError(t, err)
	assert.NotContains(t, string(content), `"`+f.code)

	_, err = NewPerson(filepath.Dir(f.person.dir), keyfile.PersonKey{}).Code(f.ticket.Request)
	assert.ErrorIs(t, err, ErrInvalidProof)
	shown := f.ticket.Request
	shown.Hash = "a harmless one"
	_, err = f.person.Code(shown)
	assert.ErrorIs(t, err, ErrInvalidProof, "a code is given only for the request that was shown")
}

func TestCodes(t *testing.T) {
	f := issue(t, true)
	check := func(code string, suspended bool) error { return f.gate.Check(&f.ticket, Answer{Code: code}, suspended) }
	assert.ErrorIs(t, check(" \n", false), ErrSelfApproval)
	for _, malformed := range []string{"12345", "1234567", "12345x", "١٢٣٤٥٦"} {
		assert.Equal(t, &CodeError{Malformed: true}, check(malformed, false))
	}
	assert.Equal(t, &CodeError{Remaining: 4}, check(string(rune(f.code[0]^1))+f.code[1:], false), "and no malformed one has cost an attempt")
	assert.NoError(t, check(" "+f.code[:3]+" "+f.code[3:]+"\n", false))
	assert.ErrorIs(t, check(f.code, true), ErrCodesSuspended)
}

func TestAProofServesOnlyForWhatThePersonSawAndSaid(t *testing.T) {
	f := issue(t, true)
	request := f.ticket.Request
	require.NoError(t, f.gate.Check(&f.ticket, f.person.Answer(request, Approve, nil), true))

	flipped := f.person.Answer(request, Reject(""), nil)
	flipped.Decision = Approve
	narrowed := f.person.Answer(request, Approve, []string{"core/1", "atest/1"})
	narrowed.Profiles = []string{"core/1"}
	otherTerms, otherID := request, request
	otherTerms.Terms, otherID.ID = &message.Terms{Goal: "something harmless"}, "earlier"
	replayed := f.person.Answer(otherID, Approve, nil)
	replayed.ID = request.ID
	for name, answer := range map[string]Answer{
		"flipped": flipped, "narrowed": narrowed, "replayed": replayed, "other terms": f.person.Answer(otherTerms, Approve, nil),
		"other key": NewPerson("", keyfile.PersonKey{}).Answer(request, Approve, nil),
	} {
		assert.ErrorIs(t, f.gate.Check(&f.ticket, answer, false), ErrInvalidProof, name)
	}
}
