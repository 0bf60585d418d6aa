// Package lag measures how far the store is behind the log. It asks Kafka and
// Postgres, not a consumer, so it stays true when no consumer is running.
package lag

import (
	"context"
	"fmt"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/aep-pipeline/aep-pipeline/pkg/eventlog"
	"github.com/aep-pipeline/aep-pipeline/pkg/eventlog/record"
	"github.com/aep-pipeline/aep-pipeline/pkg/store"
)

const timeout = 3 * time.Second

// Lag is what has been acknowledged and is not stored yet.
type Lag struct {
	Events int64
	// Age is how long the oldest of them has waited.
	Age time.Duration
}

// Meter measures lag. It is also a Prometheus collector.
type Meter struct {
	EventLog *eventlog.Log
	Store    *store.Store
}

// Backlogs returns what is still to be stored of each partition.
func (m Meter) Backlogs(ctx context.Context) (map[record.Partition]eventlog.Backlog, error) {
	topic, err := m.EventLog.TopicID()
	if err != nil {
		return nil, err
	}
	stored, err := m.Store.TopicPositions(ctx, topic)
	if err != nil {
		return nil, err
	}
	return m.EventLog.Backlogs(ctx, stored)
}

// Barrier tells when all that the log had at one moment is stored.
type Barrier struct {
	Meter
	then map[record.Partition]eventlog.Backlog
}

// Passed reports whether all is stored that the log had when this was first called without an error.
func (b *Barrier) Passed(ctx context.Context) (bool, error) {
	now, err := b.Backlogs(ctx)
	if err != nil {
		return false, fmt.Errorf("find the end of the log: %w", err)
	}
	if b.then == nil {
		b.then = now
	}
	return allStored(b.then, now), nil
}

// allStored reports whether all that the log had then is stored now.
func allStored(then, now map[record.Partition]eventlog.Backlog) bool {
	for p, then := range then {
		// The log may have lost its end since.
		if now[p].Lost > 0 || now[p].From.Offset < min(then.End, now[p].End) {
			return false
		}
	}
	return true
}

// Measure returns the lag over all partitions.
func (m Meter) Measure(ctx context.Context) (Lag, error) {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	backlogs, err := m.Backlogs(ctx)
	if err != nil {
		return Lag{}, err
	}
	var lag Lag
	waiting := record.Positions{}
	for p, backlog := range backlogs {
		if backlog.From.Offset < backlog.End {
			lag.Events += backlog.End - backlog.From.Offset
			waiting[p] = backlog.From
		}
	}
	if lag.Events == 0 {
		return lag, nil
	}
	oldest, err := m.EventLog.Oldest(ctx, waiting)
	lag.Age = time.Since(oldest)
	return lag, err
}

var (
	eventsDesc  = prometheus.NewDesc("aep_consumer_lag_events", "Events acknowledged and not yet stored, over all partitions.", nil, nil)
	secondsDesc = prometheus.NewDesc("aep_consumer_lag_seconds", "Age of the oldest event that is not yet stored.", nil, nil)
)

// Describe implements prometheus.Collector.
func (Meter) Describe(descs chan<- *prometheus.Desc) {
	descs <- eventsDesc
	descs <- secondsDesc
}

// Collect implements prometheus.Collector. An unknown lag is left out, never reported as 0.
func (m Meter) Collect(metrics chan<- prometheus.Metric) {
	if lag, err := m.Measure(context.Background()); err == nil {
		metrics <- prometheus.MustNewConstMetric(eventsDesc, prometheus.GaugeValue, float64(lag.Events))
		metrics <- prometheus.MustNewConstMetric(secondsDesc, prometheus.GaugeValue, lag.Age.Seconds())
	}
}
