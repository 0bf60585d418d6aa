package main

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"time"

	"github.com/aep-pipeline/aep-pipeline/pkg/aep"
	"github.com/aep-pipeline/aep-pipeline/test/workload"
)

const absentText = "q=text+that+no+event+has"

// searchFilters let every event of sendTraces through, so they spare a search nothing.
var searchFilters = []string{"type=tool.called", "source=agent://coder", "tool=web_search", "label=env%3Dprod"}

// runSearch times a search for text with and without filters: in one session of many traces, and then in the plain workload.
func runSearch(ctx context.Context, t *trial) error {
	o := t.options
	if err := t.sendTraces(ctx, o.searchTraces); err != nil {
		return err
	}
	// There the release takes minutes for a search with a filter.
	if !t.isRelease() {
		if err := t.compareFilters(ctx, fmt.Sprintf("a session of %s traces", count(o.searchTraces))); err != nil {
			return err
		}
	}
	if _, err := t.store(ctx, o.batches(o.searchEvents)); err != nil {
		return err
	}
	if err := t.addSearchRate(ctx, nil); err != nil || t.isRelease() {
		return err
	}
	return t.compareFilters(ctx, "the plain workload")
}

// sendTraces sends a session in which each event has a trace of its own.
func (t *trial) sendTraces(ctx context.Context, traces int) error {
	owner, session, prose := t.client.tenants[0], "ses_"+rand.Text(), workload.NewProse(t.seed)
	var batch []byte
	for i := range traces {
		e := aep.Event{
			SpecVersion: aep.SpecVersion, ID: fmt.Sprint(session, "-", i), Type: aep.ToolCalled, TraceID: fmt.Sprint(session, "-", i), SessionID: session,
			Source: "agent://coder", Time: time.Now().UTC().Format(time.RFC3339Nano), Labels: map[string]string{"env": "prod"},
		}
		e.Payload, _ = json.Marshal(map[string]string{"tool_name": "web_search", "text": prose.About(t.options.workload.PayloadBytes)}) // it holds only texts
		line, err := signedJSON(e, t.options.workload.Secret)
		if err != nil {
			return err
		}
		batch = append(append(batch, line...), '\n')
		if len(batch) > aep.MaxEventBytes || i == traces-1 {
			if err := t.client.do(ctx, http.MethodPost, t.client.Ingest[0]+batchPath, owner.key, batch, io.Discard); err != nil {
				return err
			}
			batch = batch[:0]
		}
	}
	owner.expected.Add(int64(traces))
	if err := t.client.awaitCounts(ctx); err != nil {
		return err
	}
	_, err := t.awaitUpkeep(ctx)
	return err
}

// compareFilters allows a tenth for noise, since a filter that spares nothing can at best be level.
func (t *trial) compareFilters(ctx context.Context, in string) error {
	plain, err := t.timeSearch(ctx, absentText)
	if err != nil {
		return err
	}
	slowest := time.Duration(0)
	for _, filter := range searchFilters {
		took, err := t.timeSearch(ctx, absentText+"&"+filter)
		if err != nil {
			return err
		}
		slowest = max(slowest, took)
	}
	t.add(figure{Measure: "Search for a text in " + in, Value: plain.Seconds() * 1000, Unit: milliseconds})
	t.add(figure{Measure: "The same with the slowest of four filters, in " + in, Value: slowest.Seconds() / plain.Seconds(), Unit: "times as long", Target: under(1.1, true)})
	return nil
}

// addSearchRate reports how fast a search for text goes through all of the first tenant's events.
func (t *trial) addSearchRate(ctx context.Context, goal *target) error {
	took, err := t.timeSearch(ctx, absentText)
	if err != nil {
		return err
	}
	rate := float64(t.client.tenants[0].expected.Load()) / took.Seconds()
	t.add(figure{Measure: "Events searched for a text", Value: rate, Unit: perSecond, Target: goal, ofRelease: atLeast(3, true)})
	return nil
}

// timeSearch returns the median time of a search that finds nothing, followed to its end, over a quarter of -read-time.
func (t *trial) timeSearch(ctx context.Context, query string) (time.Duration, error) {
	var times []float64
	for begun := time.Now(); len(times) == 0 || time.Since(begun) < t.options.readTime/4; {
		start := time.Now()
		for cursor, more := "", true; more; {
			var page struct {
				Results    []json.RawMessage `json:"results"`
				NextCursor string            `json:"next_cursor"`
			}
			if err := t.client.call(ctx, http.MethodGet, t.server.Query[0]+"/search?"+query+cursor, t.client.tenants[0].key, nil, &page); err != nil {
				return 0, err
			}
			if len(page.Results) > 0 {
				return 0, fmt.Errorf("the search %s found %.200s", query, page.Results[0])
			}
			cursor, more = "&cursor="+page.NextCursor, page.NextCursor != ""
		}
		times = append(times, float64(time.Since(start)))
	}
	return time.Duration(median(times)), nil
}

// timeSearches measures GET /search on a server that is full.
func (t *trial) timeSearches(ctx context.Context, standard bool) error {
	for _, search := range [][2]string{
		{"a common type", "type=tool.called"}, {"a rare type", "type=task.failed"},
		{"a tool that no event has", "tool=absent"}, {"a label that no event has", "label=env%3Dabsent"},
	} {
		if err := timeAnswer(ctx, t, "Search by "+search[0], "/search?"+search[1], `"results"`, under(200, standard)); err != nil {
			return err
		}
	}
	return t.addSearchRate(ctx, atLeast(500_000, standard))
}
