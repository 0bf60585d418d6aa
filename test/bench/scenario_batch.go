package main

import (
	"context"
	"fmt"
)

// runBatch measures events stored a second, sent in batches, and the disk they take.
func runBatch(ctx context.Context, t *trial) error {
	if takes, err := t.client.takesBatches(ctx); err != nil {
		return err
	} else if !takes {
		return t.skip("POST " + batchPath)
	}
	o := t.options
	sent, err := t.store(ctx, load{connections: o.batchConnections, batchSize: o.batchSize, events: o.batchEvents, limit: o.sendTime})
	if err != nil {
		return err
	}
	standard := o.batchSize == standardBatchSize
	t.addRates(fmt.Sprintf("Events stored in batches of %d, %d connections", o.batchSize, o.batchConnections), sent, atLeast(1.3, standard), atLeast(2, standard))
	for _, u := range t.Usage {
		if u.Process == postgresPart {
			t.add(figure{Measure: "Postgres CPU for an event, background work included", Value: u.CPUMicros, Unit: "µs", Target: under(3, standard)})
		}
	}
	return t.addDisk(ctx)
}
