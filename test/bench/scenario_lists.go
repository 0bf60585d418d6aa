package main

import (
	"context"
	"net/url"
	"time"

	"github.com/aep-pipeline/aep-pipeline/test/workload"
)

const standardStoredSessions = 5_000_000

// runLists fills the store with one-event sessions, and times the reads that must not go through them all.
func runLists(ctx context.Context, t *trial) error {
	o, c := t.options, t.client
	if err := t.reshape(func(w *workload.Config) { w.SessionLength = 1 }); err != nil {
		return err
	}
	began := time.Now()
	for left := o.storedSessions; left > 0; left -= o.fillPart {
		if _, err := c.store(ctx, o.batches(min(left, o.fillPart))); err != nil {
			return err
		}
	}
	filling := time.Since(began)
	if _, err := t.awaitUpkeep(ctx); err != nil {
		return err
	}
	t.note("Read among %s one-event sessions, which took %.0f s to store, one request at a time.", count(c.expectedTotal()), filling.Seconds())

	// Both ends of a window fall where the events are densest.
	window := func(layout string) string {
		return "/metrics?" + url.Values{
			"since": {began.Add(filling / 4).UTC().Format(layout)}, "until": {began.Add(filling*3/4 + time.Second).UTC().Format(layout)},
		}.Encode()
	}
	goal := under(20, o.storedSessions >= standardStoredSessions)
	for _, read := range [][3]string{
		{"Sessions by a status that none has", "/sessions?status=waiting", `"sessions":[]`},
		{"Sessions by a source that none has", "/sessions?source=agent://absent", `"sessions":[]`},
		{"Workflows by a status that none has", "/workflows?status=waiting", `"workflows":[]`},
		{"/metrics with a window of whole seconds", window(time.RFC3339), `"accepted"`},
		{"/metrics with a window that cuts seconds", window(time.RFC3339Nano), `"accepted"`},
	} {
		if err := timeAnswer(ctx, t, read[0], read[1], read[2], goal); err != nil {
			return err
		}
	}
	return nil
}

// reshape gives the tenants a changed workload, with ids that they have not had.
func (t *trial) reshape(change func(*workload.Config)) error {
	streams, err := t.newStreams(change)
	for i, stream := range streams {
		t.client.tenants[i].events = stream
	}
	return err
}

func (t *trial) newStreams(change func(*workload.Config)) ([]*workload.Stream, error) {
	t.reshaped++
	config := t.options.workload
	config.Seed = t.seed + t.reshaped<<56
	change(&config)
	return workload.New(config)
}
