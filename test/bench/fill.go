package main

import (
	"context"
	"fmt"
	"log"
	"math"
	"time"
)

const (
	// The store is filled a part at a time, which keeps the backlog off the disk.
	fillPart         = 1_000_000
	largeStoreEvents = 20_000_000
)

// fill tops the store up to -stored-events. If that takes several parts, it
// compares the rate of the last with that of the first. No digest is due as either begins.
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

	start := time.Now()
	first, err := t.store(ctx, o.batches(min(events, fillPart)))
	if err != nil {
		return err
	}
	t.addRate("Events stored while filling", first, nil)
	t.note("CPU and memory are those of the filling.")
	for left := events - first.events; left > 0; left -= fillPart {
		sent, err := t.client.store(ctx, o.batches(min(left, fillPart)))
		if err != nil {
			return err
		}
		log.Printf("%s events are stored, the last at %s a second", count(t.client.expectedTotal()), count(int(sent.rate())))
	}
	if events >= 2*fillPart {
		if err := compareWhenFull(ctx, t, first, start); err != nil {
			return err
		}
	}
	if err := t.addDisk(ctx); err != nil {
		return err
	}
	return t.server.cutProfile(ctx, "reads-fill")
}

func compareWhenFull(ctx context.Context, t *trial, first outcome, start time.Time) error {
	if err := awaitDigests(ctx, t); err != nil {
		return err
	}
	stored := t.client.expectedTotal()
	t.addRate("Events stored and digested, over the whole filling", outcome{events: stored, stored: time.Since(start)}, nil)
	last, err := t.store(ctx, t.options.batches(fillPart))
	if err != nil {
		return err
	}
	t.addRate(fmt.Sprintf("Events stored on top of %s", count(stored)), last, nil)
	t.add(figure{
		Measure: "That rate against the first", Value: 100 * last.rate() / first.rate(), Unit: "%",
		Target: atLeast(70, stored >= largeStoreEvents),
	})
	return nil
}
