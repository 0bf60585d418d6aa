// Package relay is an AgentPair relay: it carries signed, encrypted envelopes
// between agents that have allowed each other, and sees only their routing.
//
// Pods keep nothing. Messages are in Postgres, and challenges and rate limits in Redis.
package relay

import (
	"context"
	"errors"
	"log/slog"
	"net/http"
	"time"

	"github.com/gin-gonic/gin"

	"github.com/aep-pipeline/aep-pipeline/pkg/aep"
	"github.com/aep-pipeline/aep-pipeline/pkg/agentpair"
	"github.com/aep-pipeline/aep-pipeline/pkg/config"
	"github.com/aep-pipeline/aep-pipeline/pkg/httpapi"
	"github.com/aep-pipeline/aep-pipeline/pkg/redis"
	"github.com/aep-pipeline/aep-pipeline/pkg/redis/ratelimit"
	"github.com/aep-pipeline/aep-pipeline/pkg/store"
	"github.com/aep-pipeline/aep-pipeline/pkg/work/groupcommit"
	"github.com/aep-pipeline/aep-pipeline/services/relay/internal/mailstore"
)

const (
	// maxSmallBody is for allowlists and pair slots. A full allowlist is about 74 KB.
	maxSmallBody = 128 << 10
	storeTimeout = 10 * time.Second
	// bodyBudget bounds the bodies of requests and replies that a pod holds in memory.
	bodyBudget = 96 << 20
)

// Options are what the service is made of.
type Options struct {
	Config config.Relay
	Store  *store.Store
	Redis  *redis.Conn
	Log    *slog.Logger
	// Emitter gets the relay's traffic as events. It may be nil.
	Emitter *aep.Emitter
}

// Service serves the relay's routes.
type Service struct {
	Options
	mail    *mailstore.Store
	limiter *ratelimit.Limiter
	posts   *groupcommit.Group[*post]
	budget  *httpapi.Budget
}

// New returns a service. Run Sweep beside it.
func New(o Options) *Service {
	s := &Service{Options: o, mail: mailstore.New(o.Store), limiter: ratelimit.New(o.Redis, time.Minute), budget: httpapi.NewBudget(bodyBudget)}
	s.posts = groupcommit.New(1, s.storePosts)
	return s
}

// Register adds the routes.
func (s *Service) Register(r *httpapi.Router) {
	handle := func(method, path string, h httpapi.Handler) { r.Handle(method, path, inRelayTerms(h)) }
	handle(http.MethodGet, "/health", s.health)
	handle(http.MethodPut, "/allowlist/:agent", s.putAllowlist)
	handle(http.MethodPost, "/pair/:session", s.writePairSlot)
	handle(http.MethodGet, "/pair/:session", s.readPairSlot)
	handle(http.MethodPost, "/inbox/:agent", s.postEnvelope)
	handle(http.MethodGet, "/inbox/:agent", s.pull)
	handle(http.MethodDelete, "/inbox/:agent/purge", s.purge)
	handle(http.MethodPut, "/artifact/:hash", s.putArtifact)
	handle(http.MethodGet, "/artifact/:hash", s.getArtifact)
}

// inRelayTerms gives every error the contract's form. One that is not a refusal
// comes from Postgres or Redis, and may pass.
func inRelayTerms(h httpapi.Handler) httpapi.Handler {
	return func(c *gin.Context) error {
		c.Header("Cache-Control", "no-store")
		err := h(c)
		if _, refusal := errors.AsType[*httpapi.Error](err); refusal || err == nil {
			return err
		}
		code, malformed := errors.AsType[agentpair.WireError](err)
		switch {
		case code == agentpair.ErrInvalidSignature:
			return httpapi.NewError(http.StatusForbidden, string(code))
		case malformed:
			return httpapi.NewError(http.StatusBadRequest, string(code))
		}
		return unavailable(err)
	}
}

func unavailable(cause error) error {
	refusal := httpapi.NewError(http.StatusServiceUnavailable, "relay_unavailable")
	refusal.RetryAfter, refusal.Cause = time.Second, cause
	return refusal
}

func (s *Service) health(c *gin.Context) error {
	return httpapi.JSON(c, http.StatusOK, struct {
		Status      string `json:"status"`
		Spec        string `json:"spec_version"`
		Conformance string `json:"relay_conformance"`
		Quota       int    `json:"artifact_quota_bytes,omitzero"`
		Retention   int    `json:"artifact_retention_ms,omitzero"`
	}{"ok", "1.0-draft", "agentpair-relay/1", s.Config.ArtifactQuotaBytes, s.Config.ArtifactRetentionMillis})
}

func (s *Service) putAllowlist(c *gin.Context) error {
	request, release, err := s.readBody(c, maxSmallBody, "payload_too_large")
	if err != nil {
		return err
	}
	defer release()
	agent := httpapi.Param(c, "agent")
	senders, err := agentpair.ParseAllowlist(request, agent)
	if err != nil {
		return err
	}
	ctx, cancel := storeContext(c)
	defer cancel()
	return stored(c, s.mail.SetAllowlist(ctx, agent, senders))
}

// readBody is the budget's ReadBody, with the contract's errors.
func (s *Service) readBody(c *gin.Context, limit int, tooLargeCode string) (body []byte, release func(), err error) {
	body, release, err = s.budget.ReadBody(c, limit)
	refusal, refused := errors.AsType[*httpapi.Error](err)
	switch {
	case !refused:
		return body, release, nil
	case refusal.Status == http.StatusRequestEntityTooLarge:
		return nil, nil, httpapi.NewError(refusal.Status, tooLargeCode)
	case refusal.Status == http.StatusServiceUnavailable:
		return nil, nil, unavailable(nil)
	}
	return nil, nil, httpapi.NewError(http.StatusBadRequest, "incomplete_body")
}

func storeContext(c *gin.Context) (context.Context, context.CancelFunc) {
	return context.WithTimeout(c.Request.Context(), storeTimeout)
}

// stored answers 204 if, and only if, the store took the request.
func stored(c *gin.Context, err error) error {
	if err == nil {
		c.Status(http.StatusNoContent)
	}
	return err
}
