package agentpair

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"net/http"
	"regexp"
	"slices"

	"github.com/aep-pipeline/aep-pipeline/pkg/agentpair/internal/seal"
)

// MaxArtifactBytes bounds an artifact's plaintext, and so any message.
const MaxArtifactBytes = 10 << 20

// What can go wrong with an artifact.
const (
	ErrArtifactTooLarge      WireError = "artifact_too_large"
	ErrArtifactNotFound      WireError = "artifact_not_found"
	ErrArtifactFetchFailed   WireError = "artifact_fetch_failed"
	ErrArtifactDecryptFailed WireError = "artifact_decrypt_failed"
	ErrArtifactUploadFailed  WireError = "artifact_upload_failed"
)

// Hash returns the name of an artifact: its SHA-256 in lower-case hex.
func Hash(content []byte) string {
	sum := sha256.Sum256(content)
	return hex.EncodeToString(sum[:])
}

var hashPattern = regexp.MustCompile(`^[0-9a-f]{64}$`)

// IsHash reports whether text could have come from Hash.
func IsHash(text string) bool { return hashPattern.MatchString(text) }

// Upload stores content on the relay as it is, for anyone who has its hash.
func (c Client) Upload(ctx context.Context, content []byte) (hash string, err error) {
	hash = Hash(content)
	header := http.Header{"X-Agent-Id": {c.ID}, "X-Artifact-Sig": {c.Sign([]byte(hash))}, "Content-Type": {"application/octet-stream"}}
	_, err = c.do(ctx, request{method: http.MethodPut, path: "/artifact/" + hash, body: content, header: header, want: http.StatusNoContent})
	code, _ := errors.AsType[WireError](err)
	switch {
	case err == nil:
		return hash, nil
	case code == "payload_too_large":
		return "", ErrArtifactTooLarge.Because("%w", err)
	case slices.Contains([]WireError{"quota_exceeded", "auth_required", "agent_not_registered", ErrInvalidSignature}, code):
		return "", code.Because("%w", err)
	}
	return "", ErrArtifactUploadFailed.Because("%w", err)
}

// Download returns an artifact. The error is ErrArtifactDecryptFailed if the
// relay sends other bytes than those that have the hash.
func (c Client) Download(ctx context.Context, hash string) ([]byte, error) {
	if !IsHash(hash) {
		return nil, ErrArtifactNotFound.Because("a hash is 64 lower-case hex digits")
	}
	content, err := c.do(ctx, request{method: http.MethodGet, path: "/artifact/" + hash, want: http.StatusOK, limit: MaxArtifactBytes + seal.Overhead})
	switch {
	case StatusOf(err) == http.StatusNotFound:
		return nil, ErrArtifactNotFound
	case errors.Is(err, ErrUnreadableReply), err == nil && Hash(content) != hash:
		return nil, ErrArtifactDecryptFailed.Because("the relay sent other bytes than the hash names")
	case err != nil:
		return nil, ErrArtifactFetchFailed.Because("%w", err)
	}
	return content, nil
}
