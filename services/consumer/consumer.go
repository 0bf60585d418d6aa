// Package consumer moves events from the log to the store, and then tells
// those who are watching.
//
// Postgres holds the position, in the transaction that holds the events. So a
// consumer trusts nothing it remembers: whenever Postgres disagrees with it, it
// leaves the group, joins again, and starts from what Postgres says.
package consumer

import (
	"context"
	"log/slog"
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"golang.org/x/sync/errgroup"

	"github.com/aep-pipeline/aep-pipeline/pkg/auth/secrets"
	"github.com/aep-pipeline/aep-pipeline/pkg/config"
	"github.com/aep-pipeline/aep-pipeline/pkg/eventlog"
	"github.com/aep-pipeline/aep-pipeline/pkg/redis"
	"github.com/aep-pipeline/aep-pipeline/pkg/store"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/writer"
)

const (
	rejoinPause = 250 * time.Millisecond
	// drainGrace lets a batch in progress reach its streams on shutdown.
	drainGrace = 5 * time.Second
)

// Options are what a consumer is made of.
type Options struct {
	EventLog *eventlog.Log
	Store    *store.Store
	Redis    *redis.Conn
	Log      *slog.Logger
	Metrics  prometheus.Registerer
	Webhooks config.Webhooks
	// Secrets may be nil if webhooks are not enabled.
	Secrets *secrets.Box
}

// Consumer is one member of the consumer group.
type Consumer struct {
	Options
	metrics *metrics
	writer  *writer.Writer
	// shard is nil until the group has been joined.
	shard atomic.Pointer[store.Shard]
	lull  lull
}

// New returns a consumer that is not running yet.
func New(o Options) *Consumer {
	return &Consumer{Options: o, metrics: newMetrics(o.Metrics), writer: writer.New(o.Store)}
}

// Run consumes until ctx ends. The event log must be prepared.
func (c *Consumer) Run(ctx context.Context) error {
	for {
		err := c.join(ctx)
		select {
		case <-ctx.Done():
			return nil
		case <-time.After(rejoinPause):
			c.Log.Warn("joining the consumer group again", "cause", err)
		}
	}
}

// membership is a consumer's state from joining the group until it leaves.
type membership struct {
	*Consumer
	reader   *eventlog.Reader
	progress progress
}

func (c *Consumer) join(ctx context.Context) (err error) {
	m := &membership{Consumer: c}
	m.reader, err = c.EventLog.Join(m.resume)
	if err != nil {
		return err
	}
	defer m.reader.Close()

	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error { return m.watch(ctx) })
	group.Go(func() error { return m.consume(ctx) })
	return group.Wait()
}

// consume gathers the next records while the last are being written.
func (m *membership) consume(ctx context.Context) error {
	writing, stopWriting := context.WithCancel(context.WithoutCancel(ctx))
	defer stopWriting()
	defer context.AfterFunc(ctx, func() { time.AfterFunc(drainGrace, stopWriting) })()

	ctx, stopPolling := context.WithCancel(ctx)
	defer stopPolling()
	var round errgroup.Group
	due, setDue := context.WithCancel(ctx)
	setDue()
	load := &loadMeter{since: time.Now()}
	var current pace
	for {
		runs, err := m.reader.Poll(ctx, due, current.fetchPause)
		chunks, events := make([]chunk, 0, len(runs)), 0
		for partition, run := range runs {
			chunks, events = append(chunks, decode(partition, run)), events+len(run)
		}
		if err := round.Wait(); err != nil {
			return err
		}
		if err != nil {
			return err
		}

		if events == 0 {
			m.lull.begin()
			current = pace{}
			continue
		}
		m.lull.end()
		start := time.Now()
		current = load.count(events, start)
		next, setDue := context.WithCancel(ctx)
		due = next
		restAfter := current.restAfter
		round.Go(func() error {
			err := m.writeTogether(writing, chunks)
			time.AfterFunc(restAfter(time.Since(start)), setDue)
			if err != nil {
				stopPolling()
			}
			return err
		})
	}
}
