package main

import (
	"context"
	"fmt"

	"github.com/aep-pipeline/aep-pipeline/pkg/aep"
)

// shapes are loads unlike the standard one. The first is what the others are compared with.
var shapes = []struct {
	name   string
	change func(*options)
	goal   float64 // in percent, or 0
}{
	{"The plain workload", func(*options) {}, 0},
	{"30% duplicates", func(o *options) { o.workload.Duplicates = 0.3 }, 70},
	{"One hot session", func(o *options) { o.workload.Sessions, o.workload.SessionLength = 1, 4*o.batchEvents }, 70},
	{"One-event sessions", func(o *options) { o.workload.SessionLength, o.batchEvents = 1, 2*o.batchEvents }, 0},
	{"Many tenants", func(o *options) { o.workload.Tenants = max(o.batchEvents/500, 1) }, 0},
	{"Signed events", func(o *options) { o.workload.Secret = "a secret of the benchmark" }, 0},
	{"One connection", func(o *options) { o.batchConnections = 1 }, 0},
	{"Batches of 10,000", func(o *options) { o.batchSize, o.batchConnections = aep.MaxBatchEvents, 2 }, 0},
	{"100-byte payloads", func(o *options) { o.workload.PayloadBytes = 100 }, 0},
	{"5 KB payloads", func(o *options) { o.workload.PayloadBytes, o.batchEvents = 5000, max(o.batchEvents/5, 1) }, 0},
	{"500 KB payloads", func(o *options) {
		o.workload.PayloadBytes, o.batchEvents, o.batchSize = 500_000, max(o.batchEvents/250, 1), 4
	}, 0},
}

// runShapes sends batches of each shape to a server of its own.
func runShapes(ctx context.Context, t *trial) error {
	if t.options.key != "" {
		t.note("Skipped: the shapes need tenants of their own, and so -admin-token.")
		return nil
	}
	var plain float64
	for i, shape := range shapes {
		o := *t.options
		shape.change(&o)
		one := &trial{result: &result{}, options: &o, yardstick: t.yardstick}
		var rate, megabytes float64
		if err := one.play(ctx, scenario{fmt.Sprint("shape-", i), func(ctx context.Context, t *trial) error {
			sent, err := t.store(ctx, o.batches(o.batchEvents))
			rate, megabytes = sent.rate(), float64(t.client.jsonBytes.Load())/1e6/sent.stored.Seconds()
			return err
		}}, o.workload.Seed+uint64(len(shapes)+i)*1000); err != nil {
			return fmt.Errorf("%s: %w", shape.name, err)
		}
		if i == 0 {
			plain = rate
		}
		t.add(figure{
			Measure: fmt.Sprintf("%s: %s a second, %.0f MB", shape.name, count(int(rate)), megabytes),
			Value:   100 * rate / plain, Unit: "%", Target: atLeast(shape.goal, shape.goal > 0),
		})
		for _, u := range one.Usage {
			u.Process = shape.name + ": " + u.Process
			t.Usage = append(t.Usage, u)
		}
	}
	return nil
}
