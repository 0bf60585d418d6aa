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
	ofRelease := atLeast(1.4, standard)
	if o.target == "cluster" {
		ofRelease = atLeast(1.5, standard)
	}
	t.addRates(fmt.Sprintf("Single events stored, %d connections", o.connections), sent, nil, ofRelease)
	return nil
}
