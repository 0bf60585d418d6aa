package ingestapi

import (
	"errors"
	"net/http"
	"strconv"
	"time"

	"github.com/gin-gonic/gin"

	"github.com/aep-pipeline/aep-pipeline/pkg/aep"
	"github.com/aep-pipeline/aep-pipeline/pkg/auth"
	"github.com/aep-pipeline/aep-pipeline/pkg/httpapi"
	"github.com/aep-pipeline/aep-pipeline/pkg/ratelimit"
)

func (s *Service) postEvent(c *gin.Context) error {
	key, err := s.enter(c)
	if err != nil {
		return err
	}
	held := s.budget.Open()
	defer held.Release()
	body, err := readBody(c, aep.MaxEventBytes, held)
	if err != nil {
		s.logIfTooLarge(key, err)
		return err
	}
	outcomes, err := s.ingest(key, [][]byte{body}, held)
	if err != nil {
		return err
	}
	setRetryAfter(c.Writer.Header(), outcomes)
	httpapi.RawJSON(c, outcomes[0].status(), singleReply(&outcomes[0]))
	return nil
}

func (s *Service) postBatch(c *gin.Context) error {
	key, err := s.enter(c)
	if err != nil {
		return err
	}
	held := s.budget.Open()
	defer held.Release()
	body, err := readBody(c, aep.MaxBatchBytes, held)
	if err != nil {
		return err
	}
	events, err := aep.SplitBatch(body)
	if errors.Is(err, aep.ErrTooManyEvents) {
		return httpapi.Refusal(http.StatusRequestEntityTooLarge, err.Error())
	} else if err != nil {
		return httpapi.BadRequest(err.Error())
	}
	outcomes, err := s.ingest(key, events, held)
	if err != nil {
		return err
	}
	setRetryAfter(c.Writer.Header(), outcomes)
	status, reply := batchReply(outcomes)
	held.Send(c.Writer, func() { httpapi.RawJSON(c, status, reply) })
	return nil
}

// enter authenticates a request and counts it against its key's rate limit,
// before any of its body is read.
func (s *Service) enter(c *gin.Context) (*auth.Key, error) {
	key, err := s.Guards.Writer(auth.Credential(c.Request.Header))
	if err != nil {
		return nil, err
	}
	if key.Signs() && key.Secret == "" {
		return nil, httpapi.Unavailable("This server cannot decrypt the key's HMAC secret. Its SECRETS_KEY has changed.", nil)
	}
	limit := s.Config.RateLimitRPM
	if key.RateLimitRPM != nil {
		limit = *key.RateLimitRPM
	}
	if limit == 0 {
		return key, nil
	}

	usage := s.limiter.Use(ratelimit.Subject{Tenant: key.Tenant, ID: key.ID.String()}, 1)
	// Set would respell these as X-Ratelimit-*.
	header := c.Writer.Header()
	header["X-RateLimit-Limit"] = []string{strconv.Itoa(limit)}
	header["X-RateLimit-Remaining"] = []string{strconv.Itoa(max(0, limit-usage.Count))}
	header["X-RateLimit-Reset"] = []string{strconv.FormatInt(usage.Ends.Add(time.Second-1).Unix(), 10)}
	if usage.Count <= limit {
		return key, nil
	}
	refusal := httpapi.NewError(http.StatusTooManyRequests, "Rate limit exceeded")
	refusal.RetryAfter = max(time.Until(usage.Ends), time.Second)
	return nil, refusal.With("limit", limit).With("retryAfter", httpapi.Seconds(refusal.RetryAfter))
}
