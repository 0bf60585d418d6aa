package ingestapi

import (
	"bytes"
	"errors"
	"net/http"
	"strconv"
	"time"

	"github.com/gin-gonic/gin"

	"github.com/aep-pipeline/aep-pipeline/pkg/aep"
	"github.com/aep-pipeline/aep-pipeline/pkg/auth"
	"github.com/aep-pipeline/aep-pipeline/pkg/auth/guard"
	"github.com/aep-pipeline/aep-pipeline/pkg/httpapi"
	"github.com/aep-pipeline/aep-pipeline/pkg/redis/ratelimit"
)

func (s *Service) postEvent(c *gin.Context) error {
	key, err := s.authorize(c, 0)
	if err != nil {
		return err
	}
	event, held, err := s.readEvents(c, key.Tenant, aep.MaxEventBytes, 1)
	if err != nil {
		return s.logUnreadable(key, err)
	}
	defer held.Release()
	outcomes, err := s.ingest(key, [][]byte{event}, held, isImport(c))
	if err != nil {
		return err
	}
	setRetryAfter(c.Writer.Header(), outcomes)
	httpapi.RawJSON(c, outcomes[0].status(), singleReply(&outcomes[0]))
	return nil
}

func (s *Service) postBatch(c *gin.Context) error {
	key, err := s.authorize(c, 0)
	if err != nil {
		return err
	}
	body, held, err := s.readEvents(c, key.Tenant, aep.MaxBatchBytes, aep.MaxBatchEvents)
	if err != nil {
		return s.logUnreadable(key, err)
	}
	defer held.Release()
	events, err := splitBatch(body)
	if err != nil {
		return s.logUnreadable(key, err)
	}
	held.Give((mostEvents(len(body), aep.MaxBatchEvents) - len(events)) * eventOverhead)
	outcomes, err := s.ingest(key, events, held, isImport(c))
	if err != nil {
		return err
	}
	setRetryAfter(c.Writer.Header(), outcomes)
	status, reply := batchReply(outcomes)
	held.Send(c.Writer, func() { httpapi.RawJSON(c, status, reply) })
	return nil
}

func splitBatch(body []byte) ([][]byte, error) {
	items, err := aep.SplitBatch(body)
	if errors.Is(err, aep.ErrTooManyEvents) {
		return nil, httpapi.Refusal(http.StatusRequestEntityTooLarge, err.Error())
	} else if err != nil {
		return nil, httpapi.BadRequest(err.Error())
	}
	return items, nil
}

// readEvents returns a body without its byte order mark, once the budget has
// room for it and for as many events as it can hold. The caller must release the share.
func (s *Service) readEvents(c *gin.Context, tenant string, maxBytes, maxEvents int) ([]byte, *httpapi.Share, error) {
	body, err := s.readBody(c, tenant, maxBytes)
	if err != nil {
		return nil, nil, err
	}
	defer body.Close()
	held, err := s.budget.Admit(tenant, body.Len()+mostEvents(body.Len(), maxEvents)*eventOverhead, roomWait)
	if err != nil {
		return nil, nil, err
	}
	data, err := body.View(0, body.Len())
	if err != nil {
		held.Release()
		return nil, nil, err
	}
	return bytes.TrimPrefix(data, []byte("\ufeff")), held, nil
}

// mostEvents is how many a body can have, each of a byte and a separator.
func mostEvents(bodyBytes, maxEvents int) int { return min(bodyBytes/2+1, maxEvents) }

// authorizeUnsigned is authorize for a request of items that cannot be signed.
func (s *Service) authorizeUnsigned(c *gin.Context, maxWait time.Duration, item string) (*auth.Key, error) {
	key, err := s.authorize(c, maxWait)
	if err == nil && key.Signs() {
		return nil, httpapi.Refusal(http.StatusForbidden,
			"This key requires signed events, and "+item+"s cannot be signed. Use a key without an HMAC secret.")
	}
	return key, err
}

// authorize checks a request's key and counts it against that key's rate limit,
// before any of its body is read. One whose turn comes within maxWait waits for it.
func (s *Service) authorize(c *gin.Context, maxWait time.Duration) (*auth.Key, error) {
	key, err := s.Guards.Writer(guard.Credential(c.Request.Header))
	if err != nil {
		return nil, err
	}
	if key.Signs() && key.Secret == "" {
		return nil, httpapi.Unavailable("This server cannot decrypt the key's HMAC secret. Its SECRETS_KEY has changed.", nil)
	}
	if err := s.paceImport(c); err != nil {
		return nil, err
	}
	limit := s.Config.RateLimitRPM
	if key.RateLimitRPM != nil {
		limit = *key.RateLimitRPM
	}
	if limit == 0 {
		return key, nil
	}

	grant := s.limiter.Borrow(ratelimit.Bucket{Tenant: key.Tenant, ID: key.ID.String(), Limit: limit}, 1, maxWait)
	// Set would respell these as X-Ratelimit-*.
	header := c.Writer.Header()
	header["X-RateLimit-Limit"] = []string{strconv.Itoa(limit)}
	header["X-RateLimit-Remaining"] = []string{strconv.Itoa(grant.Remaining)}
	header["X-RateLimit-Reset"] = []string{strconv.FormatInt(time.Now().Add(grant.FullAfter+time.Second-1).Unix(), 10)}
	if grant.Tokens > 0 {
		time.Sleep(grant.Early)
		return key, nil
	}
	refusal := httpapi.NewError(http.StatusTooManyRequests, "Rate limit exceeded")
	refusal.RetryAfter = max(grant.RetryAfter, time.Second)
	return nil, refusal.With("limit", limit).With("retryAfter", httpapi.Seconds(refusal.RetryAfter))
}
