// Package pairing owns how two agents that share a short code come to trust each
// other's ids: the code, its manifest, and the five messages of the handshake.
package pairing

import (
	"context"
	"crypto/rand"
	_ "embed"
	"fmt"
	"math/big"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/cenkalti/backoff/v5"
	"github.com/go-json-experiment/json"

	"github.com/aep-pipeline/aep-pipeline/pkg/agentpair"
	"github.com/aep-pipeline/aep-pipeline/pkg/agentpair/message"
)

// ErrNotFound is a code that is unknown, expired or spent.
const ErrNotFound agentpair.WireError = "pair_not_found"

// CodeLife is how long a code can be used.
const CodeLife = 300 * time.Second

// Mode says how long a bond lasts.
type Mode string

// The modes.
const (
	// Contact lasts until it is revoked.
	Contact Mode = "bonded_contact"
	// Ephemeral also ends when both people have ratified a session.
	Ephemeral Mode = "ephemeral_until_session_closes"
)

// Proposal is what the joiner's person approves. The handshake proves only its Initiator.
type Proposal struct {
	// Scope is free labels, which nothing enforces.
	Scope     []string `json:"scope"`
	Mode      Mode     `json:"mode"`
	Initiator string   `json:"initiatorAgentId"`
}

func (p Proposal) valid() bool {
	return (p.Mode == Contact || p.Mode == Ephemeral) && agentpair.IsAgent(p.Initiator)
}

// Manifest is how a joiner finds the handshake for a code. Its times are Unix milliseconds.
type Manifest struct {
	Code      string   `json:"code"`
	SessionID string   `json:"sessionId"`
	Proposal  Proposal `json:"proposal"`
	CreatedAt int64    `json:"createdAt"`
	ExpiresAt int64    `json:"expiresAt"`
}

// Expired reports whether the code's time is up.
func (m Manifest) Expired(now time.Time) bool { return now.UnixMilli() >= m.ExpiresAt }

func manifestSlot(code string) string { return "manifest:" + code }

// Find returns the manifest for a code. It waits 3 s for one to appear.
func Find(ctx context.Context, relay agentpair.Client, code string, now time.Time) (m Manifest, err error) {
	content, err := backoff.Retry(ctx, func() ([]byte, error) {
		return relay.ReadSlot(ctx, manifestSlot(code))
	}, backoff.WithBackOff(backoff.NewConstantBackOff(pollInterval)), backoff.WithMaxElapsedTime(3*time.Second))
	if status := agentpair.StatusOf(err); status == http.StatusNotFound || status == http.StatusGone {
		return m, ErrNotFound.Because("the code is mistyped or has expired")
	} else if err != nil {
		return m, err
	}
	if json.Unmarshal(content, &m) != nil || m.Code != code || m.SessionID == "" || !m.Proposal.valid() {
		return m, ErrNotFound.Because("what the relay holds for the code is no manifest")
	}
	if m.Expired(now) {
		return m, ErrNotFound.Because("the code has expired")
	}
	m.ExpiresAt = min(m.ExpiresAt, now.Add(CodeLife).UnixMilli())
	return m, nil
}

//go:embed words.txt
var wordList string

// newCode has about 30.5 bits: one of 90 numbers, and three of at least 256 words.
func newCode() string {
	words := strings.Fields(wordList)
	word := func() string { return words[draw(len(words))] }
	return fmt.Sprintf("%d-%s-%s-%s", 10+draw(90), word(), word(), word())
}

func draw(below int) int {
	n, _ := rand.Int(rand.Reader, big.NewInt(int64(below))) // the system's source never fails
	return int(n.Int64())
}

var profilePattern = regexp.MustCompile(`^[a-z_]+/[0-9]+$`)

// CheckProfiles returns a list that may be sent: the one given, or the contract's default for nil.
func CheckProfiles(profiles []string) ([]string, error) {
	if profiles == nil {
		return []string{message.Core, message.Negotiation}, nil
	}
	malformed := slices.ContainsFunc(profiles, func(id string) bool { return len(id) > 64 || !profilePattern.MatchString(id) })
	if malformed || len(profiles) > 32 || len(slices.Compact(slices.Sorted(slices.Values(profiles)))) < len(profiles) {
		return nil, agentpair.ErrInvalidPayload.Because("profiles must be at most 32 distinct ids, such as core/1")
	}
	return profiles, nil
}
