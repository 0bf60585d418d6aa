package ingestapi

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"time"

	"github.com/aep-pipeline/aep-pipeline/pkg/eventlog/record"
	"github.com/aep-pipeline/aep-pipeline/pkg/httpapi"
	"github.com/aep-pipeline/aep-pipeline/pkg/redis/quota"
	"github.com/aep-pipeline/aep-pipeline/pkg/redis/ratelimit"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/events"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/settings"
)

// The limits of a project. An event that is over one may be valid, so it is not a
// rejection, and it is not counted as received.
const (
	overQuota = "quota"
	overRate  = "events_per_second"
)

// quotaRetryAfter is long, since only a prune or an operator makes room in a quota.
const quotaRetryAfter = time.Hour

// overLimit is the limit of its project that an event is refused for.
type overLimit struct {
	limit, project string
	allowed, usage int
	retryAfter     time.Duration
}

func (over *overLimit) refusal() *httpapi.Error {
	message := fmt.Sprintf("The project %q is over its limit of %d events a second.", over.project, over.allowed)
	if over.limit == overQuota {
		message = fmt.Sprintf("The project %q has used up its quota of %d events.", over.project, over.allowed)
	}
	refusal := httpapi.Refusal(http.StatusTooManyRequests, message)
	refusal.RetryAfter = over.retryAfter
	return refusal
}

// chargeRate asks a project's rate limit for room for new events.
type chargeRate func(bucket ratelimit.Bucket, events int) ratelimit.Grant

// roomFor returns how many of some new events or scores a project's rate has room for, and what the rest are over.
func (charge chargeRate) roomFor(p *settings.Project, wanted int) (room int, over *overLimit) {
	if p.EventsPerSecond == nil || wanted == 0 {
		return wanted, nil
	}
	rate := charge(ratelimit.Bucket{Tenant: p.Tenant, ID: p.ID, Limit: *p.EventsPerSecond}, wanted)
	return rate.Tokens, &overLimit{limit: overRate, project: p.ID, allowed: *p.EventsPerSecond, retryAfter: max(rate.RetryAfter, time.Second)}
}

// applyLimits returns the events that their project has room for. It comes
// before any dedupe entry is made, so a refused event leaves none.
func (s *Service) applyLimits(p *settings.Project, admitted []*outcome, charge chargeRate) ([]*outcome, quota.Grant) {
	var grant quota.Grant
	hasQuota := p.EventQuota != nil && s.Config.EnforceQuotas
	if !hasQuota && p.EventsPerSecond == nil || len(admitted) == 0 {
		return admitted, grant
	}
	fresh, repeats := s.withoutDuplicates(admitted)

	room, over := charge.roomFor(p, len(fresh))
	refuse(fresh[room:], over)
	fresh = fresh[:room]
	if hasQuota && len(fresh) > 0 {
		grant = s.quotas.Take(p, len(fresh))
		if grant.Events < len(fresh) {
			refuse(s.storedLast(fresh)[grant.Events:], &overLimit{
				limit: overQuota, project: p.ID, allowed: *p.EventQuota, usage: grant.Usage, retryAfter: quotaRetryAfter,
			})
		}
	}

	for repeat, first := range repeats {
		repeat.overLimit = first.overLimit
	}
	return slices.DeleteFunc(admitted, func(o *outcome) bool { return o.overLimit != nil }), grant
}

func refuse(outcomes []*outcome, why *overLimit) {
	for _, o := range outcomes {
		if o.storedAs == "" {
			o.overLimit = why
		}
	}
}

// withoutDuplicates leaves out the events that have a dedupe entry, and those that repeat
// an earlier event of the request. repeats maps each of the latter to that earlier event.
func (s *Service) withoutDuplicates(outcomes []*outcome) (fresh []*outcome, repeats map[*outcome]*outcome) {
	repeats = map[*outcome]*outcome{}
	firsts := make(map[record.Key]*outcome, len(outcomes))
	for i, seen := range s.filter.Seen(recordsOf(outcomes)) {
		o := outcomes[i]
		if seen {
			continue
		}
		keys := o.record.Keys()
		if at := slices.IndexFunc(keys, func(key record.Key) bool { return firsts[key] != nil }); at >= 0 {
			repeats[o] = firsts[keys[at]]
			continue
		}
		for _, key := range keys {
			firsts[key] = o
		}
		fresh = append(fresh, o)
	}
	return fresh, repeats
}

// storedLast finds the duplicates whose dedupe entries have expired, and moves them
// to the end. Without Postgres it finds none.
func (s *Service) storedLast(outcomes []*outcome) []*outcome {
	ctx, cancel := context.WithTimeout(context.Background(), quota.StoreTimeout)
	defer cancel()
	ids, _ := events.New(s.Store).FirstCopies(ctx, recordsOf(outcomes))
	var unknown, stored []*outcome
	for i, o := range outcomes {
		o.storedAs = ids[i]
		if o.storedAs == "" {
			unknown = append(unknown, o)
		} else {
			stored = append(stored, o)
		}
	}
	return append(unknown, stored...)
}

func recordsOf(outcomes []*outcome) []*record.Record {
	records := make([]*record.Record, len(outcomes))
	for i, o := range outcomes {
		records[i] = &o.record
	}
	return records
}
