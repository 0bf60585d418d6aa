package main

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/aep-pipeline/aep-pipeline/pkg/aep"
)

const standardStoredRuns = 5_000_000

// runMonth fills the store with a month of runs, and times the lists, the failures, the users and some queries.
func runMonth(ctx context.Context, t *trial) error {
	to, err := t.spanSink(ctx)
	if to == nil {
		return err
	}
	m, began := newMonth(t.seed, t.options.storedRuns), time.Now()
	if err := t.storeMonth(ctx, to, m); err != nil {
		return err
	}
	t.note("Read among %s runs of 30 days by up to %s users, which took %.0f s to make and store, one request at a time.",
		count(m.runs), count(m.runs/runsPerUser), time.Since(began).Seconds())
	if err := t.timeLists(ctx, m); err != nil {
		return err
	}
	return t.timeQueries(ctx, m)
}

func (t *trial) storeMonth(ctx context.Context, to *spanSink, m *month) error {
	const runsAtOnce, scoresAtOnce = 50_000, 1000
	c := t.client
	for m.made < m.runs {
		requests, err := encodeSpans(m.next(runsAtOnce), t.options.otlp.perRequest)
		if err != nil {
			return err
		}
		// Those before are stored by now, so the log holds no great backlog.
		if err := c.awaitCounts(ctx); err != nil {
			return err
		}
		c.tenants[0].expected.Add(int64(distinctSpans(requests)))
		if err := to.send(ctx, requests); err != nil {
			return err
		}
		for scores := range slices.Chunk(m.scores, scoresAtOnce) {
			body, _ := json.Marshal(scores) // they hold only texts, booleans and times
			if err := c.do(ctx, http.MethodPost, c.Ingest[0]+"/scores/batch", to.key, body, io.Discard); err != nil {
				return err
			}
		}
		m.scores = nil
	}
	if err := c.awaitCounts(ctx); err != nil {
		return err
	}
	_, err := t.awaitUpkeep(ctx)
	return err
}

// monthLists are read by their paths, with what is in braces filled in.
var monthLists = []struct {
	path string
	goal float64
}{
	{"/workflows?", 30},
	{"/workflows?sort=duration", 30},
	{"/workflows?sort=cost", 30},
	{"/workflows?sort=errors", 30},
	{"/workflows?user_id={user}", 30},
	{"/workflows?conversation_id={conversation}", 30},
	{"/workflows?failure={group}", 30},
	{"/workflows?status=failed", 30},
	{"/workflows?tool=tool-3", 30},
	{"/workflows?tag=absent", 30},
	{"/workflows?release=1.0", 30},
	{"/workflows?score=thumbs<0.5", 30},
	{"/workflows?environment=staging&model=gpt-4o&agent=agent-3", 30},
	{"/workflows?environment=staging&sort=tokens", 30},
	{"/workflows?status=failed&sort=cost", 30},
	{"/workflows?failure={group}&sort=duration", 30},
	{"/workflows?{one day}", 30},
	{"/workflows?{one day}&sort=cost", 30},
	{"/conversations?", 30},
	{"/conversations?status=failed", 30},
	{"/failures?{30 days}", 200},
	{"/users?{30 days}", 200},
	{"/users?{30 days}&sort=cost", 200},
}

func (t *trial) timeLists(ctx context.Context, m *month) error {
	var reply struct {
		Groups []aep.FailureGroup `json:"failures"`
	}
	c := t.client
	at := func(day int) string { return m.began.UTC().AddDate(0, 0, day).Format(time.RFC3339) }
	if err := c.call(ctx, http.MethodGet, c.Query[0]+"/failures?since="+at(0), c.tenants[0].key, nil, &reply); err != nil {
		return err
	}
	if len(reply.Groups) == 0 {
		return fmt.Errorf("%s runs have no group of failures", count(m.runs))
	}
	fill := strings.NewReplacer("{user}", m.user, "{conversation}", m.conversation, "{group}", reply.Groups[0].ID,
		"{30 days}", "since="+at(0), "{one day}", "since="+at(10)+"&until="+at(11), "<", "%3C")
	for _, list := range monthLists {
		route, _, _ := strings.Cut(list.path[1:], "?")
		proof := `"` + route + `":[`
		if m.runs >= standardStoredRuns && !strings.Contains(list.path, "absent") {
			proof += "{"
		}
		if err := timeAnswer(ctx, t, list.path, fill.Replace(list.path), proof, under(list.goal, m.runs >= standardStoredRuns)); err != nil {
			return err
		}
	}
	return nil
}

func (t *trial) timeQueries(ctx context.Context, m *month) error {
	for _, by := range []struct {
		of, field, bucket string
		goal              float64
	}{
		{"steps", "model", "", 100}, {"steps", "agent", "", 100}, {"workflows", "model", "", 100}, {"workflows", "agent", "", 100}, {"workflows", "environment", "", 100},
		{"workflows", "release", "", 100}, {"workflows", "", "day", 100}, {"workflows", "user_id", "", 1000},
	} {
		query := aep.Query{Of: by.of, Measures: aep.Texts{"count", "cost_usd", "failure_rate"}, Since: m.began, Bucket: by.bucket, TimeZone: "Europe/Paris"}
		if by.field != "" {
			query.GroupBy = aep.Texts{by.field}
		}
		body, _ := json.Marshal(query) // it holds only texts and a time
		if err := timeRequest(ctx, t, "Query of "+by.of+" by "+by.field+by.bucket, http.MethodPost, "/query", body, `"rows":[{`, under(by.goal, m.runs >= standardStoredRuns)); err != nil {
			return err
		}
	}
	return nil
}
