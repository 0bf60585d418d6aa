package main

import (
	"context"
	"fmt"
	"log"
	"math"
	"time"
)

const largeStoreEvents = 50_000_000

// fill tops the store up to -stored-events, a part at a time, which keeps the backlog off the disk. If
// that takes several parts, it compares the rate of one more with that of the first.
func fill(ctx context.Context, t *trial) error {
	o := t.options
	missing := o.storedEvents - t.client.expectedTotal()
	if missing <= 0 {
		return nil
	}
	takesBatches, err := t.client.takesBatches(ctx)
	if err != nil {
		return err
	}
	events := int(math.Ceil(float64(missing) / (1 - o.workload.Duplicates)))
	if !takesBatches {
		t.note("The server has no POST %s, so single events filled it, for no longer than -send-time.", batchPath)
		_, err := t.store(ctx, load{connections: o.connections, events: events, limit: o.sendTime})
		return err
	}

	first, err := t.store(ctx, o.batches(min(events, o.fillPart)))
	if err != nil {
		return err
	}
	t.addRate("Events stored in an empty store, sustained", first, nil)
	t.note("CPU and memory are those of the filling.")
	if events > first.events {
		if err := fillRest(ctx, t, first, events); err != nil {
			return err
		}
	}
	if err := t.addDisk(ctx); err != nil {
		return err
	}
	return t.server.cutProfile(ctx, "reads-fill")
}

func fillRest(ctx context.Context, t *trial, first outcome, events int) error {
	o, start := t.options, time.Now()
	for left := events - first.events; left > 0; left -= o.fillPart {
		sent, err := t.client.store(ctx, o.batches(min(left, o.fillPart)))
		if err != nil {
			return err
		}
		log.Printf("%s events are stored, the last at %s a second", count(t.client.expectedTotal()), count(int(sent.rate())))
	}
	ended, err := t.awaitUpkeep(ctx)
	if err != nil || events < 2*o.fillPart-1 {
		return err
	}

	stored := t.client.expectedTotal()
	t.addRate("Events stored over the whole filling, sustained", outcome{events: events, sustained: first.sustained + ended.Sub(start)}, nil)
	last, err := t.store(ctx, o.batches(o.fillPart))
	if err != nil {
		return err
	}
	t.addRate(fmt.Sprintf("Events stored on top of %s, sustained", count(stored)), last, nil)
	t.add(figure{
		Measure: "That rate against the first", Value: 100 * last.rate() / first.rate(), Unit: "%",
		Target: atLeast(85, stored >= largeStoreEvents),
	})
	return nil
}
