package readwait

import (
	"context"
	"maps"
	"time"

	"github.com/aep-pipeline/aep-pipeline/pkg/eventlog"
	"github.com/aep-pipeline/aep-pipeline/pkg/eventlog/record"
	"github.com/aep-pipeline/aep-pipeline/pkg/redis"
	"github.com/aep-pipeline/aep-pipeline/pkg/store"
)

const (
	// MaxWait is the longest that a read is held back.
	MaxWait = 2 * time.Second
	// A wait of checkLogAfter outlasts the consumer's longest round, so it may be for records that
	// Kafka has lost. Kafka is then asked twice, within kafkaTimeout.
	checkLogAfter, kafkaTimeout = 500 * time.Millisecond, 250 * time.Millisecond

	// The store's position is polled, at first often, since an idle consumer stores within milliseconds.
	firstPause, longestPause = time.Millisecond, 25 * time.Millisecond
)

// Waiter holds reads back until the store has reached a watermark.
type Waiter struct {
	Redis    *redis.Conn
	Store    *store.Store
	EventLog *eventlog.Log
}

// Await returns once everything that was acknowledged to the tenant before the
// call is stored, or after MaxWait with the number of log records still to go.
// Without Redis it does not wait. Its errors are the store's.
func (w Waiter) Await(ctx context.Context, tenant string) (lag int64, err error) {
	start := time.Now()
	acknowledged, _ := Load(w.Redis, tenant)
	if len(acknowledged) == 0 {
		return 0, nil
	}
	checked := false
	for pause := firstPause; ; pause = min(pause*3/2, longestPause) {
		stored, err := w.Store.Positions(ctx)
		if err != nil {
			return 0, err
		}
		lag, waited := Distance(acknowledged, stored), time.Since(start)
		switch {
		case lag == 0 || waited >= MaxWait:
			return lag, nil
		case waited >= checkLogAfter && !checked:
			checked = true
			maps.Copy(acknowledged, w.lowerUnreachable(ctx, tenant, acknowledged, stored))
		default:
			time.Sleep(min(pause, MaxWait-waited))
		}
	}
}

// lowerUnreachable finds the watermark's positions that the store would never get to, since the log
// has no such records, and moves them to its end. It returns them, and none if Kafka is down.
func (w Waiter) lowerUnreachable(ctx context.Context, tenant string, acknowledged, stored record.Positions) record.Positions {
	ctx, cancel := context.WithTimeout(ctx, kafkaTimeout)
	defer cancel()
	backlogs, _ := w.EventLog.Backlogs(ctx, stored)
	lowered := record.Positions{}
	for p, backlog := range backlogs {
		target, allStored := acknowledged[p], backlog.From.Offset == backlog.End
		// Until a consumer has moved the position off lost records, only the watermark's epoch holds reads back.
		if backlog.Lost == 0 && (target.Offset > backlog.End || allStored && backlog.From.Predates(target)) {
			lowered[p] = record.Position{Offset: backlog.End, Epoch: backlog.From.Epoch}
		}
	}
	if len(lowered) == 0 {
		return nil
	}
	_ = w.Redis.Exchange(func(ctx context.Context, pipe redis.Pipeline) { lower(ctx, pipe, tenant, lowered) })

	// A write that came meanwhile has had its watermark lowered too, so the end is read again.
	backlogs, _ = w.EventLog.Backlogs(ctx, stored)
	ends := record.Positions{}
	for p, target := range lowered {
		ends[p] = record.Position{Offset: max(target.Offset, backlogs[p].End), Epoch: target.Epoch}
	}
	_ = w.Redis.Exchange(func(ctx context.Context, pipe redis.Pipeline) { Raise(ctx, pipe, tenant, ends) })
	return lowered
}
