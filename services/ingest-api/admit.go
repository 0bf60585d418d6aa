package ingestapi

import (
	"errors"
	"fmt"
	"time"

	"github.com/aep-pipeline/aep-pipeline/pkg/aep"
	"github.com/aep-pipeline/aep-pipeline/pkg/auth"
	"github.com/aep-pipeline/aep-pipeline/pkg/eventjson/payloadschema"
	"github.com/aep-pipeline/aep-pipeline/pkg/eventlog/record"
	"github.com/aep-pipeline/aep-pipeline/pkg/httpapi"
	"github.com/aep-pipeline/aep-pipeline/pkg/redis/dedupe"
	"github.com/aep-pipeline/aep-pipeline/pkg/redis/ingeststats"
)

// eventOverhead is about what an event takes in memory beyond its own bytes.
const eventOverhead = 1 << 10

// outcome is what became of one event.
type outcome struct {
	record record.Record
	// reason is "" for an event that was admitted. Otherwise problems or detail says more.
	reason   string
	problems []string
	detail   string
	// signature is the counter that checking the signature adds to, if it was checked.
	signature ingeststats.Counter

	// overLimit is set for a valid event that its project has no room for.
	overLimit *overLimit
	// storedAs is the id of the event's first copy, if Postgres was asked and has one.
	storedAs string

	verdict dedupe.Verdict
}

// ingest checks each event and publishes the good ones. After an error nothing
// is promised about any of them.
func (s *Service) ingest(key *auth.Key, events [][]byte, held *httpapi.Share, imported bool) ([]outcome, error) {
	now := time.Now()
	outcomes := make([]outcome, len(events))
	for i, event := range events {
		o := &outcomes[i]
		// Arrival times a microsecond apart keep a request's events in order across partitions.
		o.record = record.Record{Tenant: key.Tenant, Project: key.Project, Received: now.Add(time.Duration(i) * time.Microsecond), Imported: imported}
		s.admit(o, key, event)
		if err := o.redact(key); err != nil {
			return nil, err
		}
		// Redaction can make an event longer.
		if grown := len(o.record.JSON) - len(event); grown > 0 {
			if err := held.Take(grown); err != nil {
				return nil, err
			}
		}
	}
	return outcomes, s.deliver(key, outcomes, s.eventLimiter.Take)
}

// deliver publishes the events that were admitted and have room, and logs those that were not.
func (s *Service) deliver(key *auth.Key, outcomes []outcome, charge chargeRate) error {
	var admitted, refused []*outcome
	for i := range outcomes {
		if o := &outcomes[i]; o.reason == "" {
			admitted = append(admitted, o)
		} else {
			refused = append(refused, o)
		}
	}
	admitted, grant := s.applyLimits(key.Limits, admitted, charge)
	if len(admitted) > 0 {
		if err := s.publish(admitted, grant); err != nil {
			return err
		}
		if admitted[0].record.Imported {
			s.pacer.Wrote(len(admitted))
		}
	}
	if len(refused) > 0 {
		s.logRejections(key, refused)
	}
	s.metrics.count(outcomes)
	return nil
}

// admit validates an event. It refuses all that the store could not take, so that nothing later has to.
func (s *Service) admit(o *outcome, key *auth.Key, event []byte) {
	if len(event) > aep.MaxEventBytes {
		o.reason, o.detail = ingeststats.TooLarge, fmt.Sprintf("The event has %d bytes, and the limit is %d.", len(event), aep.MaxEventBytes)
		return
	}
	parsed, err := aep.Parse(event)
	o.record.Header, o.record.JSON = parsed.Header, parsed.JSON
	invalid, _ := errors.AsType[*aep.ValidationError](err)
	if invalid != nil {
		o.problems = invalid.Problems
	}

	if key.Signs() && (invalid == nil || !invalid.Syntax) {
		o.signature = ingeststats.SignaturesVerified
		if err := aep.Verify(parsed.JSON, key.Secret); err != nil {
			o.reason, o.problems, o.detail, o.signature = ingeststats.SignatureInvalid, nil, err.Error(), ingeststats.SignaturesRefusedUnmarked
			if refusal, ok := errors.AsType[*aep.SignatureError](err); ok {
				o.detail = refusal.Detail
				if refusal.Marked {
					o.signature = ingeststats.SignaturesRefusedMarked
				}
			}
			return
		}
	}

	if parsed.PayloadSchema != "" {
		problems, known := s.schemas.Check(parsed.PayloadSchema, parsed.Payload)
		o.problems = append(o.problems, problems...)
		if !known && len(o.problems) > 0 {
			o.problems = append(o.problems, payloadschema.Unknown(parsed.PayloadSchema))
		}
	}
	if len(o.problems) > 0 {
		o.reason = ingeststats.SchemaInvalid
	}
}
