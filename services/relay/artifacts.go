package relay

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"net/http"
	"regexp"
	"strconv"

	"github.com/gin-gonic/gin"

	"github.com/aep-pipeline/aep-pipeline/pkg/agentpair"
	"github.com/aep-pipeline/aep-pipeline/pkg/httpapi"
	"github.com/aep-pipeline/aep-pipeline/pkg/store"
	"github.com/aep-pipeline/aep-pipeline/services/relay/internal/mailstore"
)

const (
	// maxArtifactBytes is the client's limit on plaintext, and what encryption adds.
	maxArtifactBytes     = 10<<20 + 40
	defaultArtifactQuota = 50 << 20
	// pieceBytes sends the largest artifact in about 40 queries, and lets bodyBudget hold over 300 downloads.
	pieceBytes = 256 << 10
)

var sha256Hex = regexp.MustCompile(`^[0-9a-f]{64}$`)

func (s *Service) putArtifact(c *gin.Context) error {
	if err := s.limit(c, "artifact"); err != nil {
		return err
	}
	if c.Request.ContentLength > maxArtifactBytes {
		return httpapi.NewError(http.StatusRequestEntityTooLarge, "payload_too_large")
	}
	hash := httpapi.Param(c, "hash")
	owner, err := s.uploader(c, hash)
	if err != nil {
		return err
	}

	content, release, err := s.readBody(c, maxArtifactBytes, "payload_too_large")
	if err != nil {
		return err
	}
	defer release()
	if sum := sha256.Sum256(content); hex.EncodeToString(sum[:]) != hash {
		return httpapi.NewError(http.StatusBadRequest, "hash_mismatch")
	}

	ctx, cancel := storeContext(c)
	defer cancel()
	err = s.mail.PutArtifact(ctx, hash, owner, content, int64(cmp.Or(s.Config.ArtifactQuotaBytes, defaultArtifactQuota)))
	if errors.Is(err, mailstore.ErrArtifactQuota) {
		return httpapi.NewError(http.StatusRequestEntityTooLarge, "quota_exceeded")
	}
	return stored(c, err)
}

// uploader returns the registered agent that signed the hash, or "" if uploads need no signature.
func (s *Service) uploader(c *gin.Context, hash string) (string, error) {
	if !s.Config.ArtifactAuth {
		return "", nil
	}
	agent, signature := c.GetHeader("X-Agent-Id"), c.GetHeader("X-Artifact-Sig")
	if agent == "" || signature == "" {
		return "", httpapi.NewError(http.StatusUnauthorized, "auth_required")
	}
	unknown := httpapi.NewError(http.StatusForbidden, "agent_not_registered")
	if !agentpair.IsAgent(agent) {
		return "", unknown
	}
	ctx, cancel := storeContext(c)
	defer cancel()
	switch registered, err := s.mail.IsRegistered(ctx, agent); {
	case err != nil:
		return "", err
	case !registered:
		return "", unknown
	case !agentpair.Verify(agent, []byte(hash), signature):
		return "", agentpair.ErrInvalidSignature
	}
	return agent, nil
}

// getArtifact sends a piece at a time, so that a slow client holds little memory and no connection to Postgres.
func (s *Service) getArtifact(c *gin.Context) error {
	notFound := httpapi.NewError(http.StatusNotFound, "artifact_not_found")
	hash := httpapi.Param(c, "hash")
	if !sha256Hex.MatchString(hash) {
		return notFound
	}
	held := s.budget.Open()
	defer held.Release()
	if err := held.Take(pieceBytes); err != nil {
		return unavailable(nil)
	}
	for sent := 0; ; {
		piece, size, err := s.mail.ReadArtifact(c.Request.Context(), hash, sent, pieceBytes)
		if errors.Is(err, store.ErrNotFound) {
			return notFound
		} else if err != nil {
			return err
		}
		if sent == 0 {
			c.Header("Content-Type", "application/octet-stream")
			c.Header("Content-Length", strconv.Itoa(size))
		}
		kept := held.Send(c.Writer, func() { _, err = c.Writer.Write(piece) })
		sent += len(piece)
		if sent == size || !kept || err != nil {
			return nil //nolint:nilerr // a client that has left is no fault of ours
		}
	}
}
