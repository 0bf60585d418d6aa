// Package langfuse reads Langfuse's ids and scores, the same way from its SDKs as from its exports.
package langfuse

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"strings"
)

// TraceID returns OpenTelemetry's id for a trace of Langfuse's, or nil for "".
func TraceID(id string) []byte { return fit(id, 16) }

// SpanID returns OpenTelemetry's id for an observation, or nil for "".
func SpanID(id string) []byte { return fit(id, 8) }

// fit keeps an id of OpenTelemetry's, and the digits of a trace's UUID. The older
// SDKs take any text, which is hashed as the newer ones hash a seed.
func fit(id string, size int) []byte {
	if id == "" {
		return nil
	}
	const uuidChars = 36
	digits := id
	if len(id) == uuidChars {
		digits = strings.ReplaceAll(id, "-", "")
	}
	if kept, err := hex.DecodeString(digits); err == nil && len(kept) == size && len(bytes.Trim(kept, "\x00")) > 0 {
		return kept
	}
	sum := sha256.Sum256([]byte(id))
	return sum[:size]
}
