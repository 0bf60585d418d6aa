package main

import (
	"context"
	"fmt"
	"slices"

	"github.com/aep-pipeline/aep-pipeline/pkg/aep"
)

// shapes are loads unlike the standard one. The first is what the others are compared with.
var shapes = []struct {
	key, name string
	change    func(*options)
	goal      float64 // in percent, or 0
}{
	{"plain", "The plain workload", func(*options) {}, 0},
	{"duplicates", "30% duplicates", func(o *options) { o.workload.Duplicates = 0.3 }, 70},
	{"hot", "One hot session", func(o *options) { o.workload.Sessions, o.workload.SessionLength = 1, 4*o.batchEvents }, 70},
	{"one-event", "One-event sessions", func(o *options) { o.workload.SessionLength = 1 }, 50},
	{"tenants", "Many tenants", func(o *options) { o.workload.Tenants = max(o.batchEvents/500, 1) }, 0},
	{"signed", "Signed events", func(o *options) { o.workload.Secret = "a secret of the benchmark" }, 0},
	{"one-connection", "One connection", func(o *options) { o.batchConnections = 1 }, 0},
	{"large-batches", "Batches of 10,000", func(o *options) { o.batchSize, o.batchConnections = aep.MaxBatchEvents, 2 }, 0},
	{"small", "100-byte payloads", func(o *options) { o.workload.PayloadBytes = 100 }, 0},
	{"5kb", "5 KB payloads", func(o *options) { o.workload.PayloadBytes, o.batchEvents = 5000, max(o.batchEvents/5, 1) }, 0},
	{"500kb", "500 KB payloads", func(o *options) {
		o.workload.PayloadBytes, o.batchEvents, o.batchSize = 500_000, max(o.batchEvents/250, 1), 4
	}, 0},
}

func shapeKeys() (keys []string) {
	for _, shape := range shapes {
		keys = append(keys, shape.key)
	}
	return keys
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
		if i > 0 && len(o.shapes) > 0 && !slices.Contains(o.shapes, shape.key) {
			continue
		}
		shape.change(&o)
		one := &trial{result: &result{}, options: &o, yardstick: t.yardstick}
		var rate, megabytes float64
		if err := one.play(ctx, scenario{name: "shape-" + shape.key, run: func(ctx context.Context, t *trial) error {
			warmUpBytes := t.client.jsonBytes.Load()
			sent, err := t.store(ctx, o.batches(o.batchEvents))
			rate, megabytes = sent.rate(), float64(t.client.jsonBytes.Load()-warmUpBytes)/1e6/sent.sustained.Seconds()
			return err
		}}, t.seed+uint64(len(shapes)+i)*1000); err != nil {
			return fmt.Errorf("%s: %w", shape.name, err)
		}
		if i == 0 {
			plain = rate
		}
		t.add(figure{Measure: shape.name + ", of the plain rate, sustained", Value: 100 * rate / plain, Unit: "%", Target: atLeast(shape.goal, shape.goal > 0)})
		t.note("%s: %s events and %.0f MB a second.", shape.name, count(int(rate)), megabytes)
		for _, u := range one.Usage {
			u.Process = shape.name + ": " + u.Process
			t.Usage = append(t.Usage, u)
		}
	}
	return nil
}
