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
	t.addRate(fmt.Sprintf("Events stored in batches of %d, %d connections", o.batchSize, o.batchConnections),
		sent, atLeast(1.3, o.batchSize == standardBatchSize))
	return t.addDisk(ctx)
}
