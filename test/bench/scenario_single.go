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
	t.addRate(fmt.Sprintf("Single events stored, %d connections", o.connections),
		sent, atLeast(0.40, o.connections == standardConnections))
	return nil
}
