package ingestapi

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/aep-pipeline/aep-pipeline/pkg/eventlog"
	"github.com/aep-pipeline/aep-pipeline/pkg/eventlog/record"
	"github.com/aep-pipeline/aep-pipeline/pkg/httpapi"
	"github.com/aep-pipeline/aep-pipeline/pkg/redis"
	"github.com/aep-pipeline/aep-pipeline/pkg/redis/dedupe"
	"github.com/aep-pipeline/aep-pipeline/pkg/redis/ingeststats"
	"github.com/aep-pipeline/aep-pipeline/pkg/redis/quota"
	"github.com/aep-pipeline/aep-pipeline/pkg/redis/readwait"
)

const (
	// maxBatchesInProgress lets one publish batch talk to Redis while another waits
	// for Kafka. More would only make each batch smaller.
	maxBatchesInProgress = 2
	// publishTimeout leaves a second for the rate limiter, of the five within
	// which a client hears that Kafka is down.
	publishTimeout = 3800 * time.Millisecond
)

// submission is one request's admitted events.
type submission struct {
	outcomes []*outcome
	grant    quota.Grant
	// claim is set if the request has made its own.
	claim    *dedupe.Claim
	deadline time.Time
	err      error
}

// publish returns nil once Kafka has every event, and fills in their verdicts.
// It takes no context: a client that hangs up must not fail the other requests in its batch.
func (s *Service) publish(outcomes []*outcome, grant quota.Grant) error {
	sub := &submission{outcomes: outcomes, grant: grant}
	// A claim on an idempotency key may wait for another request, so it is made outside the shared batch.
	if slices.ContainsFunc(outcomes, func(o *outcome) bool { return o.record.IdempotencyKey != "" }) {
		sub.claim = s.claim(outcomes)
	}
	sub.deadline = time.Now().Add(publishTimeout)
	s.batches.Do(sub)
	if sub.err == nil {
		return nil
	}
	refusal := httpapi.Unavailable(publishFault(sub.err)+" Send the request again; no event is stored twice.", sub.err)
	// Requests that queue for memory would otherwise get this same answer only after a timeout of their own.
	s.budget.RefuseWaiting(refusal)
	return refusal
}

func publishFault(err error) string {
	if errors.Is(err, eventlog.ErrStorage) {
		return "The event log's disk is full or has failed."
	}
	return "Kafka did not acknowledge in time."
}

// claim makes the events' dedupe entries in Redis, and fills in their verdicts.
func (s *Service) claim(outcomes []*outcome) *dedupe.Claim {
	claim := s.filter.Claim(recordsOf(outcomes))
	for i, o := range outcomes {
		o.verdict = claim.Verdicts[i]
		if o.storedAs != "" {
			o.verdict.Duplicate, o.verdict.SurvivorID = true, o.storedAs
		}
		o.record.Resent = o.verdict.Duplicate
	}
	return claim
}

// publishBatch publishes the submissions that have gathered, in three shared round
// trips: claim in Redis, write to Kafka, confirm in Redis.
func (s *Service) publishBatch(submissions []*submission) {
	var outcomes, unclaimed []*outcome
	var claims []*dedupe.Claim
	for _, sub := range submissions {
		outcomes = append(outcomes, sub.outcomes...)
		if sub.claim != nil {
			claims = append(claims, sub.claim)
		} else {
			unclaimed = append(unclaimed, sub.outcomes...)
		}
	}
	if len(unclaimed) > 0 {
		claims = append(claims, s.claim(unclaimed))
	}
	unpublished := make([]*record.Record, 0, len(outcomes))
	for _, o := range outcomes {
		if o.verdict.Publish {
			unpublished = append(unpublished, &o.record)
		}
	}

	ctx, cancel := context.WithDeadline(context.Background(), submissions[0].deadline)
	defer cancel()
	ends, err := s.EventLog.Append(ctx, unpublished)
	if err != nil {
		for _, sub := range submissions {
			sub.err = err
		}
		return
	}

	// The events are safe even if this fails.
	_ = s.Redis.Exchange(func(ctx context.Context, pipe redis.Pipeline) {
		for tenant, positions := range ends {
			readwait.Raise(ctx, pipe, tenant, positions)
		}
		for _, claim := range claims {
			claim.Confirm(ctx, pipe)
		}
		for _, sub := range submissions {
			sub.grant.Confirm(ctx, pipe, ends[sub.outcomes[0].record.Tenant])
		}
		for tenant, counts := range tally(outcomes) {
			ingeststats.Count(ctx, pipe, tenant, counts)
		}
	})
}

// tally counts outcomes by tenant.
func tally(outcomes []*outcome) map[string]ingeststats.Counts {
	byTenant := map[string]ingeststats.Counts{}
	for _, o := range outcomes {
		counts := byTenant[o.record.Tenant]
		if counts == nil {
			counts = ingeststats.Counts{}
			byTenant[o.record.Tenant] = counts
		}
		counts[ingeststats.Received]++
		if o.signature != "" {
			counts[o.signature]++
		}
		if o.reason != "" {
			counts[ingeststats.Rejected]++
		} else if o.verdict.Duplicate {
			counts[ingeststats.Duplicates]++
		}
	}
	return byTenant
}
