package main

import (
	"context"
	"io"
	"net/http"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/aep-pipeline/aep-pipeline/pkg/aep"
)

const (
	singlePath = "/events"
	batchPath  = "/v1/events/batch"
)

// load is a closed loop: each connection sends its next request when the last is answered.
type load struct {
	connections int
	// batchSize is 0 for single events.
	batchSize int
	// Sending ends after this many events, or after limit if that is set and comes first.
	events int
	limit  time.Duration
}

func (o *options) batches(events int) load {
	return load{connections: o.batchConnections, batchSize: o.batchSize, events: events}
}

// outcome is what came of a load.
type outcome struct {
	// events counts duplicates too.
	events int
	// acknowledged and stored are times since the first request.
	acknowledged, stored time.Duration
}

func (o outcome) rate() float64 { return float64(o.events) / o.stored.Seconds() }

// send returns once every event of the load is acknowledged.
func (c *client) send(ctx context.Context, l load) (outcome, error) {
	path, perRequest := singlePath, 1
	if l.batchSize > 0 {
		path, perRequest = batchPath, l.batchSize
	}
	var claimed, sent atomic.Int64
	start := time.Now()
	// claim returns how many events a connection is to send next.
	claim := func() int {
		if l.limit > 0 && time.Since(start) >= l.limit {
			return 0
		}
		before := int(claimed.Add(int64(perRequest))) - perRequest
		return min(perRequest, l.events-before)
	}

	group, ctx := errgroup.WithContext(ctx)
	for connection := range l.connections {
		url := c.Ingest[connection%len(c.Ingest)] + path
		group.Go(func() error {
			// Requests that shared one context would all contend for its lock.
			ctx, cancel := context.WithCancel(ctx)
			defer cancel()
			var body []byte
			for owed := claim(); owed > 0; {
				t, n := c.nextTenant(), 1
				if l.batchSize > 0 {
					body, n = c.appendBatch(body[:0], t, owed)
				} else {
					body, _ = c.appendEvent(body[:0], t)
				}
				if err := c.do(ctx, http.MethodPost, url, t.key, body, io.Discard); err != nil {
					return err
				}
				sent.Add(int64(n))
				if owed -= n; owed == 0 {
					owed = claim()
				}
			}
			return nil
		})
	}
	err := group.Wait()
	return outcome{events: int(sent.Load()), acknowledged: time.Since(start)}, err
}

// appendBatch adds a JSON array of size events, or of fewer if no more are sure to fit in a request.
func (c *client) appendBatch(body []byte, t *tenant, size int) (_ []byte, n int) {
	body = append(body, '[')
	for ; n < size && len(body) < aep.MaxBatchBytes-aep.MaxEventBytes; n++ {
		body, _ = c.appendEvent(body, t)
		body = append(body, ',')
	}
	body[len(body)-1] = ']'
	return body, n
}

// store returns once every event of the load can be read back.
func (c *client) store(ctx context.Context, l load) (outcome, error) {
	start := time.Now()
	o, err := c.send(ctx, l)
	if err == nil {
		err = c.awaitCounts(ctx)
	}
	o.stored = time.Since(start)
	return o, err
}

// takesBatches asks with an empty batch, which stores nothing.
func (c *client) takesBatches(ctx context.Context) (bool, error) {
	err := c.do(ctx, http.MethodPost, c.Ingest[0]+batchPath, c.tenants[0].key, []byte("[]"), io.Discard)
	switch {
	case hasStatus(err, http.StatusNotFound), hasStatus(err, http.StatusMethodNotAllowed):
		return false, nil
	case hasStatus(err, http.StatusBadRequest):
		return true, nil
	}
	return err == nil, err
}

// store runs a load to its end, and reports what it cost each process.
func (t *trial) store(ctx context.Context, l load) (o outcome, err error) {
	err = t.watch(ctx, func() (int, error) {
		o, err = t.client.store(ctx, l)
		return o.events, err
	})
	if err == nil {
		t.note("Sent %s events: all were acknowledged after %.1f s and stored after %.1f s, checked by count.",
			count(o.events), o.acknowledged.Seconds(), o.stored.Seconds())
	}
	return o, err
}

// addRate reports a load's end-to-end rate, to be judged against goal as a share of H.
func (t *trial) addRate(measure string, o outcome, goal *target) {
	t.add(figure{Measure: measure, Value: o.rate(), Unit: perSecond, OfH: o.rate() / t.yardstick, Target: goal})
}
