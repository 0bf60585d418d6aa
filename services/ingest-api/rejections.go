package ingestapi

import (
	"errors"
	"net/http"
	"time"

	"github.com/google/uuid"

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
			EventID: optional(o.record.ID), EventType: optional(string(o.record.Type)), SessionID: optional(o.record.SessionID),
			Detail:  optional(o.detail),
			Session: record.SessionKey(tenant, o.record.SessionID), Trace: record.TraceKey(tenant, o.record.TraceID),
		}
		if o.problems != nil {
			rejections[i].Errors = &o.problems
		}
	}

	length, err := ingeststats.Record(s.Redis, tenant, counts, rejections)
	if err != nil {
		return
	}
	before := length - len(refused)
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

// optional returns nil for a field that a refused event lacks. Such an event's
// fields may be of any length, so they are cut here.
func optional(text string) *string {
	if text == "" {
		return nil
	}
	return new(text[:min(len(text), aep.MaxIDBytes)])
}
