package consumer

import (
	"context"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	dto "github.com/prometheus/client_model/go"

	"github.com/aep-pipeline/aep-pipeline/pkg/work/retry"
)

const (
	digestPoll = 500 * time.Millisecond
	// Storing comes first: the digester rests for up to maxRest times as long as it
	// worked, reached when this consumer stores busyRate events a second.
	maxRest  = 19
	busyRate = 10_000
	// Load that lasts this long is no burst, so digesting gets half of the time.
	longOverdue = 2 * time.Minute
)

// Digest keeps the digests of workflows up to date until ctx ends. It needs only the store.
func (c *Consumer) Digest(ctx context.Context) error {
	factory := promauto.With(c.Metrics)
	digested := factory.NewCounter(prometheus.CounterOpts{Name: "aep_digests_total", Help: "Workflows digested in the background."})
	failures := factory.NewCounter(prometheus.CounterOpts{Name: "aep_digest_failures_total", Help: "Rounds of digesting that failed."})
	delay := factory.NewGauge(prometheus.GaugeOpts{Name: "aep_digest_delay_seconds", Help: "How overdue the most overdue digest is."})

	load := storeRate{stored: c.metrics.stored, at: time.Now()}
	for ctx.Err() == nil {
		start := time.Now()
		taken, err := c.Store.DigestDue(ctx)
		worked := time.Since(start)
		if err == nil {
			digested.Add(float64(taken))
		} else if ctx.Err() == nil {
			failures.Inc()
			c.Log.Warn("cannot digest workflows; trying again", "error", err)
		}
		overdue, err := c.Store.DigestDelay(ctx)
		if err == nil {
			delay.Set(overdue.Seconds())
		}
		if taken == 0 {
			_ = retry.Sleep(ctx, digestPoll)
			load.perSecond() // so that the next sample is of the recent past
			continue
		}
		// The rest is worked out anew as it goes, so that it ends when the load does.
		for resting := time.Now(); ctx.Err() == nil; {
			rested := time.Since(resting)
			left := restAfter(worked, overdue+rested, load.perSecond()) - rested
			if left <= 0 {
				break
			}
			_ = retry.Sleep(ctx, min(left, digestPoll))
		}
	}
	return nil
}

// restAfter grows with the square of the load, so that a moderate one costs no freshness.
func restAfter(worked, overdue time.Duration, eventsPerSecond float64) time.Duration {
	load := min(eventsPerSecond/busyRate, 1)
	rest := time.Duration(float64(worked) * maxRest * load * load)
	if overdue >= longOverdue {
		return min(rest, worked)
	}
	return rest
}

// storeRate follows the counter of stored events.
type storeRate struct {
	stored      prometheus.Counter
	at          time.Time
	count, rate float64
}

func (r *storeRate) perSecond() float64 {
	var sample dto.Metric
	if elapsed := time.Since(r.at); elapsed >= digestPoll && r.stored.Write(&sample) == nil {
		count := sample.GetCounter().GetValue()
		r.at, r.count, r.rate = time.Now(), count, (count-r.count)/elapsed.Seconds()
	}
	return r.rate
}
