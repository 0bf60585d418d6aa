package main

import (
	"context"
	"fmt"
	"io"
	"math"
	"net/http"
	"time"

	"github.com/tidwall/gjson"

	"github.com/aep-pipeline/aep-pipeline/test/workload"
)

const (
	standardLongEvents = 1_000_000
	// standardSlowEvents is one every ten seconds for a day.
	standardSlowEvents = 8640
	// growthRate is how many events a second a long session gains while it is read.
	growthRate = 100
)

// runLong times the reads of two sessions that are still growing: one that was fed slowly among others, and one that is very long.
func runLong(ctx context.Context, t *trial) error {
	o := t.options
	// The day goes by as fast as the events are stored, each in a batch of other sessions' events.
	clock, step := time.Now().Add(-24*time.Hour), 24*time.Hour/time.Duration(o.slowEvents)
	now := func() time.Time { return clock }
	if err := t.reshape(func(w *workload.Config) { w.Now = now }); err != nil {
		return err
	}
	slow, session, err := t.startEndless(ctx, now)
	if err != nil {
		return err
	}
	c, owner := t.client, t.client.tenants[0]
	var body []byte
	for range o.slowEvents - 1 {
		clock = clock.Add(step)
		body, _ = c.appendBatch(body[:0], owner, o.batchSize)
		body[len(body)-1] = ','
		body, _ = slow.Append(body)
		owner.expected.Add(1)
		if err := c.do(ctx, http.MethodPost, c.Ingest[0]+batchPath, owner.key, append(body, ']'), io.Discard); err != nil {
			return err
		}
	}
	owner.events = slow
	name := fmt.Sprintf("A session of %s events over a day, among others", count(o.slowEvents))
	if err := t.timeGrowing(ctx, name, session, under(20, o.slowEvents >= standardSlowEvents)); err != nil {
		return err
	}

	owner.events, session, err = t.startEndless(ctx, time.Now)
	if err != nil {
		return err
	}
	if _, err := t.alone().send(ctx, o.batches(o.longEvents-1)); err != nil {
		return err
	}
	t.note("Each session gained %d events a second while it was read, one request at a time.", growthRate)
	return t.timeGrowing(ctx, fmt.Sprintf("A session of %s events", count(o.longEvents)), session, under(20, o.longEvents >= standardLongEvents))
}

// startEndless sends the first event of a session that never ends, as the first tenant.
func (t *trial) startEndless(ctx context.Context, now func() time.Time) (events *workload.Stream, session string, err error) {
	streams, err := t.newStreams(func(w *workload.Config) { w.Sessions, w.SessionLength, w.Duplicates, w.Now = 1, math.MaxInt32, 0, now })
	if err != nil {
		return nil, "", err
	}
	owner := t.client.tenants[0]
	first, _ := streams[0].Append(nil)
	owner.expected.Add(1)
	err = t.client.do(ctx, http.MethodPost, t.client.Ingest[0]+singlePath, owner.key, first, io.Discard)
	return streams[0], gjson.GetBytes(first, "session_id").Str, err
}

// alone is a client that sends only as the first tenant.
func (t *trial) alone() *client {
	c := t.client
	return &client{Target: c.Target, http: c.http, patience: c.patience, tenants: c.tenants[:1]}
}

// timeGrowing does not wait for upkeep, which a growing session never lets end.
func (t *trial) timeGrowing(ctx context.Context, name, session string, goal *target) error {
	if err := t.client.awaitCounts(ctx); err != nil {
		return err
	}
	_, err := timePosts(ctx, t.alone(), growthRate, func(ctx context.Context) error {
		if err := timeAnswer(ctx, t, name+": summary", "/sessions/"+session, `"event_count"`, goal); err != nil {
			return err
		}
		return timeAnswer(ctx, t, name+": first page", "/sessions/"+session+"/events", `"specversion"`, goal)
	})
	if err != nil {
		return err
	}
	return t.client.awaitCounts(ctx)
}
