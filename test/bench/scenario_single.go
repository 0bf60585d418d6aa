package main

import (
	"context"
	"fmt"
)

// runSingle measures events stored a second, sent one to a request.
func runSingle(ctx context.Context, t *trial) error {
	o := t.options
	sent, err := t.store(ctx, load{connections: o.connections, events: o.singleEvents, limit: o.sendTime})
	if err != nil {
		return err
	}
	standard := o.connections == standardConnections
	t.addRates(fmt.Sprintf("Single events stored, %d connections", o.connections), sent, atLeast(0.40, standard), atLeast(1, standard))
	return nil
}
