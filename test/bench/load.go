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
	// These are times since the first request: until the last answer, until every event
	// could be read back, and until the work in the background had ended too.
	acknowledged, stored, sustained time.Duration
	// peakMB is the memory of the server with all its parts, or 0 if that is not known.
	peakMB float64
}

// rate is sustained, unless the work in the background was not waited for.
func (o outcome) rate() float64 { return float64(o.events) / max(o.stored, o.sustained).Seconds() }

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

// store runs a load to its end.
func (t *trial) store(ctx context.Context, l load) (outcome, error) {
	return t.sustain(ctx, func() (outcome, error) { return t.client.store(ctx, l) })
}

// sustain calls store, waits for the work that the server has put off, and reports what all that cost each process.
func (t *trial) sustain(ctx context.Context, store func() (outcome, error)) (o outcome, err error) {
	parts, err := t.server.parts(ctx)
	if err != nil {
		return o, err
	}
	var pids []int
	for _, p := range parts[1:] { // the first is the generator
		pids = append(pids, p.pid)
	}
	peakMB := watchPeak(pids)
	err = t.watch(ctx, func() (int, error) {
		start := time.Now()
		o, err = store()
		if err != nil {
			return 0, err
		}
		ended, err := t.awaitUpkeep(ctx)
		o.sustained = ended.Sub(start)
		return o.events, err
	})
	o.peakMB = peakMB()
	if err == nil {
		t.note("Sent %s events: all were acknowledged after %.1f s and stored after %.1f s, checked by count. Work in the background ended after %.1f s.",
			count(o.events), o.acknowledged.Seconds(), o.stored.Seconds(), o.sustained.Seconds())
	}
	return o, err
}

// addRate reports a load's rate, to be judged against goal as a share of H.
func (t *trial) addRate(measure string, o outcome, goal *target) {
	t.add(figure{Measure: measure, Value: o.rate(), Unit: perSecond, OfH: o.rate() / t.yardstick, Target: goal})
}

// addRates reports a load's rate until it could be read, with a goal as a share of H, and its sustained rate, with one as a multiple of the release's.
func (t *trial) addRates(measure string, o outcome, ofH, ofRelease *target) {
	t.addRate(measure+", until readable", outcome{events: o.events, stored: o.stored}, ofH)
	t.add(figure{Measure: measure + ", sustained", Value: o.rate(), Unit: perSecond, OfH: o.rate() / t.yardstick, ofRelease: ofRelease})
	t.addFootprint(o)
}

// addFootprint reports the memory and the CPU time of the last load, for the server with all its parts.
func (t *trial) addFootprint(o outcome) {
	if o.peakMB == 0 {
		return
	}
	t.addMemory("Peak memory of the server with all its parts", o.peakMB, under(500, t.server.dataDir != ""))
	micros := 0.0
	for _, u := range t.Usage {
		if u.Process != generatorPart {
			micros += u.CPUMicros
		}
	}
	t.add(figure{Measure: "CPU for an event, in all parts of the server", Value: micros, Unit: "µs"})
}
