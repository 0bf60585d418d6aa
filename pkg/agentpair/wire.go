// Package agentpair owns the AgentPair wire format: agent ids, signed
// allowlists and envelopes, artifacts, and the requests that a relay takes.
//
// The package agent builds a whole agent on it, which pairs, negotiates and
// keeps its state. Most programs should start there.
package agentpair

import (
	"crypto/ed25519"
	"encoding/base64"
	"fmt"
	"regexp"
	"strings"
)

// WireError is an error as the wire contract names it.
type WireError string

func (c WireError) Error() string { return string(c) }

// Because adds an explanation, which must hold no text from a peer.
func (c WireError) Because(format string, args ...any) error {
	return fmt.Errorf("%w: %w", c, fmt.Errorf(format, args...))
}

// CodeOf returns the outermost WireError in err, or "". It does not look into a
// RelayError, whose code is the relay's word and could pass for any of the agent's.
func CodeOf(err error) WireError {
	switch err := err.(type) { //nolint:errorlint // this is the walk through the chain
	case WireError:
		return err
	case *RelayError:
	case interface{ Unwrap() error }:
		return CodeOf(err.Unwrap())
	case interface{ Unwrap() []error }:
		for _, inner := range err.Unwrap() {
			if code := CodeOf(inner); code != "" {
				return code
			}
		}
	}
	return ""
}

// What can be wrong with a message itself.
const (
	ErrInvalidJSON         WireError = "invalid_json"
	ErrInvalidSignature    WireError = "invalid_signature"
	ErrInvalidAllowlist    WireError = "invalid_allowlist"
	ErrAgentIDMismatch     WireError = "agent_id_mismatch"
	ErrUnsupportedVersion  WireError = "unsupported_version"
	ErrVersionMismatch     WireError = "version_mismatch"
	ErrRoutingMismatch     WireError = "routing_mismatch"
	ErrEnvelopeExpired     WireError = "envelope_expired"
	ErrEnvelopeTooLarge    WireError = "envelope_too_large"
	ErrRecipientNotAllowed WireError = "recipient_not_allowed"
	ErrStaleSeq            WireError = "stale_seq"
	ErrInvalidPayload      WireError = "invalid_payload"
)

const idPrefix = "ed25519:"

// Encode writes unpadded base64url, the form of all binary data on the wire.
func Encode(data []byte) string { return base64.RawURLEncoding.EncodeToString(data) }

// Decode takes only the one spelling that Encode gives, and not the empty
// string. Go's strict decoder alone would skip line breaks.
func Decode(text string) (data []byte, ok bool) {
	data, err := base64.RawURLEncoding.Strict().DecodeString(text)
	return data, err == nil && text != "" && !strings.ContainsAny(text, "\r\n")
}

func publicKey(agent string) (ed25519.PublicKey, bool) {
	text, prefixed := strings.CutPrefix(agent, idPrefix)
	key, ok := Decode(text)
	return key, prefixed && ok && len(key) == ed25519.PublicKeySize
}

// IsAgent reports whether text is an agent id.
func IsAgent(text string) bool {
	_, ok := publicKey(text)
	return ok
}

// Verify reports whether signature is the agent's over message.
func Verify(agent string, message []byte, signature string) bool {
	key, keyOK := publicKey(agent)
	decoded, ok := Decode(signature)
	return keyOK && ok && ed25519.Verify(key, message, decoded)
}

// WorkflowID is the AEP trace id under which a relay and its agents report a
// thread. A sender may put anything in a thread's name, so one that is not
// short and plain is hashed. No pairing id, hash or signature is that plain.
func WorkflowID(thread string) string {
	if !plainThread.MatchString(thread) {
		thread = Hash([]byte(thread))[:32]
	}
	return "agentpair:" + thread
}

var plainThread = regexp.MustCompile(`^[\w.-]{1,48}$`)
