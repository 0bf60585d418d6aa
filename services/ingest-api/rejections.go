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
	"github.com/aep-pipeline/aep-pipeline/pkg/eventjson"
	"github.com/aep-pipeline/aep-pipeline/pkg/eventlog/record"
	"github.com/aep-pipeline/aep-pipeline/pkg/httpapi"
	"github.com/aep-pipeline/aep-pipeline/pkg/redis/ingeststats"
	"github.com/aep-pipeline/aep-pipeline/pkg/redis/live"
)

// logRejections counts, logs and announces refused events. It is best effort:
// the sender has the reasons in its reply.
func (s *Service) logRejections(key *auth.Key, refused []*outcome) {
	if key.Redaction != nil {
		refused = withoutQuotes(refused, key.Redaction)
	}
	s.log(key.Tenant, refused, tally(refused)[key.Tenant])
}

func (s *Service) log(tenant string, refused []*outcome, counts ingeststats.Counts) {
	refused = refused[max(0, len(refused)-ingeststats.MaxRejections):]
	rejections := make([]ingeststats.Rejection, len(refused))
	for i, o := range refused {
		rejections[i] = ingeststats.Rejection{
			ID: uuid.NewString(), Time: eventjson.Timestamp(o.record.Received), Tenant: tenant, Reason: o.reason,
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
		ingeststats.Count(ctx, pipe, tenant, counts)
		length = ingeststats.Reject(ctx, pipe, tenant, rejections)
	}) != nil {
		return
	}
	before := int(length.Val()) - len(refused)
	news := make([]live.Rejection, len(refused))
	for i, o := range refused {
		news[i] = live.Rejection{Reason: o.reason, Total: min(before+i+1, ingeststats.MaxRejections)}
	}
	_ = live.PublishRejections(s.Redis, tenant, news)
}

// logUnreadable returns err. If that refuses a body as broken or too large, it
// logs the body as one event, since nobody knows how many it has.
func (s *Service) logUnreadable(key *auth.Key, err error) error {
	refusal, ok := errors.AsType[*httpapi.Error](err)
	if !ok {
		return err
	}
	outcomes := []outcome{{record: record.Record{Tenant: key.Tenant, Received: time.Now()}}}
	o := &outcomes[0]
	switch refusal.Status {
	case http.StatusRequestEntityTooLarge:
		o.reason, o.detail = ingeststats.TooLarge, refusal.Error()
	case http.StatusBadRequest, http.StatusUnsupportedMediaType:
		o.reason, o.problems = ingeststats.SchemaInvalid, []string{refusal.Error()}
	default:
		return err
	}
	s.logRejections(key, []*outcome{o})
	s.metrics.count(outcomes)
	return err
}

// logOverLimit logs an export that its project had no room for. The exporter is
// likely to drop it, and Python's does not say why.
func (s *Service) logOverLimit(tenant string, refusal *httpapi.Error) {
	s.log(tenant, []*outcome{{record: record.Record{Received: time.Now()}, reason: ingeststats.OverLimit, detail: refusal.Error()}}, nil)
}

// known is nil for what a refused event did not say. Its texts have passed no
// limit, so they are cut here.
func known(text string) *string {
	if text == "" {
		return nil
	}
	return new(text[:min(len(text), aep.MaxIDBytes)])
}
