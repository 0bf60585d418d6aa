package agentpair

import (
	"context"
	"math"
	"unicode/utf8"

	"github.com/go-json-experiment/json"

	"github.com/aep-pipeline/aep-pipeline/pkg/agentpair/internal/jsonobject"
	"github.com/aep-pipeline/aep-pipeline/pkg/agentpair/internal/seal"
)

const (
	artifactContext = "agentpair-artifact-v1"
	maxSummaryRunes = 240
)

// spill is sent in place of a plaintext that is too large for an envelope.
type spill struct {
	Spill       int    `json:"spill"`
	Hash        string `json:"artifact_hash"`
	Size        int    `json:"size"`
	ContentType string `json:"content_type"`
	Summary     string `json:"summary"`
	Key         string `json:"artifact_key"`
}

// Prepare encrypts plaintext as the payload of e, and returns the request for
// Post. A plaintext that does not fit is uploaded first, under a key of its own.
func (c Client) Prepare(ctx context.Context, e Envelope, plaintext []byte) ([]byte, error) {
	if len(plaintext) > MaxArtifactBytes {
		return nil, ErrArtifactTooLarge.Because("the message is %d bytes, and the limit is %d", len(plaintext), MaxArtifactBytes)
	}
	if len(plaintext) < MaxEnvelopeBytes {
		if request, err := c.enclose(e, plaintext); err != nil || len(request) <= MaxEnvelopeBytes {
			return request, err
		}
	}
	key := seal.NewKey()
	upload := key.Seal(plaintext, []byte(artifactContext))
	reference, err := json.Marshal(newSpill(plaintext, upload, key))
	if err != nil {
		return nil, err
	}
	request, err := c.enclose(e, reference)
	switch {
	case err != nil:
		return nil, err
	case len(request) > MaxEnvelopeBytes:
		return nil, ErrEnvelopeTooLarge.Because("the thread's name leaves no room for a payload")
	}
	_, err = c.Upload(ctx, upload)
	return request, err
}

func (a Identity) enclose(e Envelope, plaintext []byte) (request []byte, err error) {
	if e.Payload, err = a.Encrypt(e.To, plaintext); err != nil {
		return nil, err
	}
	return a.Wrap(e)
}

func newSpill(plaintext, upload []byte, key seal.Key) spill {
	start := []rune(string(plaintext[:min(len(plaintext), maxSummaryRunes*utf8.UTFMax)]))
	s := spill{
		Spill: 1, Hash: Hash(upload), Size: len(plaintext), ContentType: "application/octet-stream",
		Summary: string(start[:min(len(start), maxSummaryRunes)]), Key: Encode(key[:]),
	}
	if isJSON(plaintext) {
		s.ContentType = "application/json"
	}
	return s
}

// Resolve returns the content that a decrypted payload stands for: the payload
// itself, or the artifact that it spilled into. Of its errors, only
// ErrArtifactFetchFailed may pass.
func (c Client) Resolve(ctx context.Context, plaintext []byte) ([]byte, error) {
	o := jsonobject.ReadLeniently(plaintext)
	if !o.Has("spill") {
		return plaintext, nil
	}
	hash, size := o.Text("artifact_hash"), o.Number("size")
	key, decoded := Decode(o.Text("artifact_key"))
	o.Text("content_type")
	o.Require(o.Number("spill") == 1 && o.Len() == 6, "spill", "1, beside exactly five other members")
	o.Require(IsHash(hash), "artifact_hash", "a SHA-256 in lower-case hex")
	o.Require(size >= 0 && size == math.Trunc(size), "size", "a count")
	o.Require(utf8.RuneCountInString(o.Text("summary")) <= maxSummaryRunes, "summary", "at most 240 characters")
	o.Require(decoded && len(key) == len(seal.Key{}), "artifact_key", "32 bytes in base64url")
	switch {
	case o.Err() != nil:
		return nil, ErrInvalidPayload.Because("%w", o.Err())
	case size > MaxArtifactBytes:
		return nil, ErrArtifactTooLarge
	}
	upload, err := c.Download(ctx, hash)
	if err != nil {
		return nil, err
	}
	content, err := seal.Key(key).Open(upload, []byte(artifactContext))
	if err != nil || len(content) != int(size) {
		return nil, ErrArtifactDecryptFailed
	}
	return content, nil
}
