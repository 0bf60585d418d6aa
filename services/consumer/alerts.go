package consumer

import (
	"context"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"github.com/aep-pipeline/aep-pipeline/pkg/eventlog/lag"
	"github.com/aep-pipeline/aep-pipeline/pkg/store"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/alerts"
)

const (
	// checkBudget is how long a step goes on starting queries.
	checkBudget = 250 * time.Millisecond
	// Rules come due again without end, so unlike other upkeep they never catch up, and half the time would be too much to
	// take from a busy store. After a step they rest as long again for each restRate events a second, up to maxRestParts:
	// at 7,500 a second that leaves them a thirtieth of one core. maxRest keeps a slow query from stopping them.
	restRate, maxRestParts, maxRest = 250, 30, 2 * time.Minute
)

func (c *Consumer) alerts() *alerts.Store { return alerts.New(c.Store, c.Store, c.Store.Prices) }

// alerter checks rules up to a time only once all that had arrived by then is stored, so a backlog fires and clears nothing.
type alerter struct {
	*Consumer
	rules *alerts.Store
	delay prometheus.Gauge

	// barrier is nil unless some rule was due by a time, and is still to be checked.
	barrier *lag.Barrier
	by      time.Time
	// healthySince is when the log and the store last began to answer.
	healthySince time.Time

	restUntil time.Time
	// stored is the count of records at countedAt, when the last checks ended.
	stored    int64
	countedAt time.Time
}

func (c *Consumer) newAlerter() *alerter {
	return &alerter{Consumer: c, rules: c.alerts(), healthySince: time.Now(), delay: promauto.With(c.Metrics).NewGauge(prometheus.GaugeOpts{
		Name: "aep_alerts_delay_seconds", Help: "How long the alert rule that has waited longest is past its time to be checked.",
	})}
}

func (a *alerter) step(ctx context.Context, shard store.Shard) (more bool, err error) {
	ready, err := a.ready(ctx, shard)
	if err != nil {
		a.barrier, a.healthySince = nil, time.Now()
	}
	if !ready {
		return false, err
	}
	a.barrier = nil
	began := time.Now()
	more, err = a.rules.Check(ctx, alerts.Round{Shard: shard, By: a.by, Interval: a.Webhooks.AlertInterval, TakingEventsSince: a.healthySince, Budget: checkBudget})
	rest := a.restAfter(ctx, time.Since(began))
	if rest <= time.Since(began) { // Store.Step sees to that much
		return more, err
	}
	a.restUntil = time.Now().Add(rest)
	return false, err
}

func (a *alerter) ready(ctx context.Context, shard store.Shard) (bool, error) {
	ctx, cancel := context.WithTimeout(ctx, attemptTimeout)
	defer cancel()
	now := time.Now()
	due, err := a.rules.FirstDue(ctx, shard, now)
	if err != nil || due.IsZero() {
		a.barrier = nil
		a.delay.Set(0)
		return false, err
	}
	a.delay.Set(now.Sub(due).Seconds())
	if a.barrier == nil {
		if now.Before(a.restUntil) {
			return false, nil
		}
		a.barrier, a.by = &lag.Barrier{Meter: lag.Meter{EventLog: a.EventLog, Store: a.Store}}, now
	}
	return a.barrier.Passed(ctx)
}

func (a *alerter) restAfter(ctx context.Context, worked time.Duration) time.Duration {
	stored, now := a.Store.StoredRecords(ctx), time.Now()
	rate := float64(stored-a.stored) / now.Sub(a.countedAt).Seconds()
	a.stored, a.countedAt = stored, now
	return min(time.Duration(float64(worked)*min(rate/restRate, maxRestParts)), maxRest)
}
