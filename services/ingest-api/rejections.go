package ingestapi

import (
	"context"
	"errors"
	"net/http"
	"time"

	"github.com/google/uuid"
	"github.com/redis/go-redis/v9"

	"github.com/aep-pipeline/aep-pipeline/pkg/aep"
	"github.com/aep-pipeline/aep-pipeline/pkg/auth"
	"github.com/aep-pipeline/aep-pipeline/pkg/door"
	"github.com/aep-pipeline/aep-pipeline/pkg/httpapi"
	"github.com/aep-pipeline/aep-pipeline/pkg/live"
	"github.com/aep-pipeline/aep-pipeline/pkg/record"
)

// logRejections counts, logs and announces refused events. It is best effort:
// the sender has the reasons in its reply.
func (s *Service) logRejections(tenant string, refused []*outcome) {
	counts := tally(refused)[tenant]
	refused = refused[max(0, len(refused)-door.MaxRejections):]
	rejections := make([]door.Rejection, len(refused))
	for i, o := range refused {
		rejections[i] = door.Rejection{
			ID: uuid.NewString(), Time: httpapi.Timestamp(o.record.Received), Tenant: tenant, Reason: o.reason,
			EventID: known(o.record.ID), EventType: known(string(o.record.Type)), SessionID: known(o.record.SessionID),
			Detail:  known(o.detail),
			Session: record.SessionKey(tenant, o.record.SessionID), Trace: record.TraceKey(tenant, o.record.TraceID),
		}
		if o.problems != nil {
			rejections[i].Errors = &o.problems
		}
	}

	var length *redis.IntCmd
	if s.Redis.Exchange(func(ctx context.Context, pipe redis.Pipeliner) {
		door.Count(ctx, pipe, tenant, counts)
		length = door.Reject(ctx, pipe, tenant, rejections)
	}) != nil {
		return
	}
	before := int(length.Val()) - len(refused)
	news := make([]live.Rejection, len(refused))
	for i, o := range refused {
		news[i] = live.Rejection{Reason: o.reason, Total: min(before+i+1, door.MaxRejections)}
	}
	_ = live.PublishRejections(s.Redis, tenant, news)
}

// logIfTooLarge lists an event that was refused for its size before any of it was parsed.
func (s *Service) logIfTooLarge(key *auth.Key, err error) {
	if refusal, ok := errors.AsType[*httpapi.Error](err); ok && refusal.Status == http.StatusRequestEntityTooLarge {
		outcomes := []outcome{{record: record.Record{Tenant: key.Tenant, Received: time.Now()}, reason: door.TooLarge, detail: refusal.Error()}}
		s.logRejections(key.Tenant, []*outcome{&outcomes[0]})
		s.metrics.count(outcomes)
	}
}

// known is nil for what a refused event did not say. Its texts have passed no
// limit, so they are cut here.
func known(text string) *string {
	if text == "" {
		return nil
	}
	return new(text[:min(len(text), aep.MaxIDBytes)])
}
