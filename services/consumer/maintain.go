package consumer

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"github.com/aep-pipeline/aep-pipeline/pkg/store"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/events"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/release1"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/reports"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/summaries"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/upkeep"
)

const (
	upkeepPause = time.Second
	// settlePause is the most that an idle consumer adds to the delay of an alert.
	settlePause = 250 * time.Millisecond
	// indexPause lets enough entries gather that many share a page of the index.
	indexPause = 5 * time.Second
	// upkeepTimeout is enough to read a run of some ten million events.
	upkeepTimeout = 10 * time.Minute
)

// job is one kind of upkeep. Its step reports whether there is more to do at once.
type job struct {
	name  string
	pause time.Duration
	// inLull ends the pause when a lull begins.
	inLull bool
	step   func(context.Context, store.Shard) (more bool, err error)
	// busySince is in Unix nanoseconds, and 0 while the job has caught up.
	busySince atomic.Int64
}

func (c *Consumer) jobs() []*job {
	u, blocks, sums := upkeep.New(c.writer), events.New(c.Store), reports.New(c.Store)
	return []*job{
		{name: "compact", pause: upkeepPause, inLull: true, step: func(ctx context.Context, s store.Shard) (bool, error) {
			return u.Compact(ctx, s, c.lull.isOn())
		}},
		{name: "reread", pause: upkeepPause, step: func(ctx context.Context, s store.Shard) (bool, error) { return u.Reread(ctx, s, time.Now()) }},
		{name: "fold", pause: upkeepPause, inLull: true, step: func(ctx context.Context, _ store.Shard) (bool, error) { return sums.Fold(ctx) }},
		{name: "reprice", pause: upkeepPause, step: func(ctx context.Context, _ store.Shard) (bool, error) { return summaries.Reprice(ctx, c.Store) }},
		{name: "index", pause: indexPause, step: func(ctx context.Context, _ store.Shard) (bool, error) {
			return false, summaries.IndexTerms(ctx, c.Store)
		}},
		{name: "settle", pause: settlePause, step: (&settler{Consumer: c}).step},
		{name: "alerts", pause: upkeepPause, step: c.newAlerter().step},
		{name: "move_objects", pause: upkeepPause, step: blocks.MoveToObjects},
		{name: "delete_objects", pause: upkeepPause, step: func(ctx context.Context, s store.Shard) (bool, error) {
			return blocks.DeleteObjects(ctx, s, events.ObjectGrace)
		}},
		{name: "finish_migration", pause: upkeepPause, step: c.finishMigration},
	}
}

// Maintain does the upkeep of the store until ctx ends, for the tenants that fall to this consumer.
func (c *Consumer) Maintain(ctx context.Context) error {
	jobs, factory := c.jobs(), promauto.With(c.Metrics)
	steps := factory.NewCounterVec(prometheus.CounterOpts{Name: "aep_upkeep_steps_total", Help: "Steps of background work, with those that found nothing to do."}, []string{"work"})
	failures := factory.NewCounterVec(prometheus.CounterOpts{Name: "aep_upkeep_failures_total", Help: "Steps of background work that failed."}, []string{"work"})
	factory.NewGaugeFunc(prometheus.GaugeOpts{Name: "aep_upkeep_delay_seconds", Help: "How long background work has gone on without catching up."},
		func() float64 { return slices.Max(store.Column(jobs, (*job).busyFor)).Seconds() })
	var running sync.WaitGroup
	for _, j := range jobs {
		running.Go(func() { c.runJob(ctx, j, steps.WithLabelValues(j.name), failures.WithLabelValues(j.name)) })
	}
	running.Wait()
	return nil
}

func (j *job) busyFor() time.Duration {
	if since := j.busySince.Load(); since != 0 {
		return time.Since(time.Unix(0, since))
	}
	return 0
}

func (c *Consumer) runJob(ctx context.Context, j *job, steps, failures prometheus.Counter) {
	for failing := false; ctx.Err() == nil; {
		var lullBegan <-chan struct{}
		if j.inLull && !failing {
			lullBegan = c.lull.next()
		}
		start := time.Now()
		more, err := c.step(ctx, j)
		steps.Inc()
		if err != nil && ctx.Err() == nil {
			failures.Inc()
			if !failing {
				c.Log.Warn("background work is held up; trying again", "job", j.name, "error", err)
			}
		}
		failing = err != nil
		if more || failing {
			j.busySince.CompareAndSwap(0, start.UnixNano())
		} else {
			j.busySince.Store(0)
		}
		if more && !failing {
			continue
		}
		select {
		case <-ctx.Done():
		case <-lullBegan:
		case <-time.After(j.pause):
		}
	}
}

func (c *Consumer) step(ctx context.Context, j *job) (more bool, err error) {
	shard := c.shard.Load()
	if shard == nil {
		return false, nil
	}
	ctx, cancel := context.WithTimeout(ctx, upkeepTimeout)
	defer cancel()
	return c.Store.Step(ctx, func() (bool, error) { return j.step(ctx, *shard) })
}

func (c *Consumer) finishMigration(ctx context.Context, _ store.Shard) (more bool, err error) {
	dropped, err := release1.Finish(ctx, c.Store, release1.RolloutTime)
	if dropped {
		c.Log.Info("all events of the first release are in blocks, and its tables are gone")
	}
	return false, err
}
