package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/url"
	"time"
)

// storedSession is a session that the server lists.
type storedSession struct {
	ID      string `json:"session_id"`
	TraceID string `json:"trace_id"`
	owner   *tenant
}

var readRoutes = []struct {
	name string
	path func(storedSession) string
	// proof is text that only a reply with something in it holds.
	proof string
}{
	{"Session list", func(storedSession) string { return "/sessions" }, `"event_count"`},
	{"Timeline page", func(s storedSession) string { return "/sessions/" + url.PathEscape(s.ID) + "/events" }, `"specversion"`},
	{"Tree", func(s storedSession) string { return "/sessions/" + url.PathEscape(s.ID) + "/tree" }, `"event_count"`},
	{"Workflow", func(s storedSession) string { return "/workflows/" + url.PathEscape(s.TraceID) }, `"event_count"`},
	{"/metrics", func(storedSession) string { return "/metrics" }, `"accepted"`},
	{"Workflow list", func(storedSession) string { return "/workflows" }, `"event_count"`},

	// The rest have no target.
	{"Session outline", func(s storedSession) string { return "/sessions/" + url.PathEscape(s.ID) + "/outline" }, `"session_id"`},
	{"Session export", func(s storedSession) string { return "/sessions/" + url.PathEscape(s.ID) + "/export" }, `"specversion"`},
	{"Workflow graph", func(s storedSession) string { return "/workflows/" + url.PathEscape(s.TraceID) + "/graph" }, `"edges"`},
	{"Explanation", func(s storedSession) string { return "/workflows/" + url.PathEscape(s.TraceID) + "/explain" }, `"event_count"`},
	{"/activity", func(storedSession) string { return "/activity" }, `task.created`},
	{"/metrics of the last minute", func(storedSession) string {
		return "/metrics?since=" + time.Now().UTC().Add(-time.Minute).Format(time.RFC3339)
	}, `"accepted"`},
}

const (
	// coreRoutes is how many of readRoutes every AEP server has.
	coreRoutes = 5
	// judgedRoutes is how many of them have a target.
	judgedRoutes = 6
)

// runReads fills the store, and then times each read route, one request at a time, with ids drawn
// from all the sessions and the default consistency.
func runReads(ctx context.Context, t *trial) error {
	if err := fill(ctx, t); err != nil {
		return err
	}
	c := t.client
	sessions, err := listSessions(ctx, c)
	if err != nil {
		return err
	}
	stored := c.expectedTotal()
	t.note("Read among %s events in %s sessions, one request at a time.", count(stored), count(len(sessions)))

	random := rand.New(rand.NewPCG(t.options.workload.Seed, 0))
	var reply bytes.Buffer
	for i, route := range readRoutes {
		if i == coreRoutes && t.server.deployment == nil {
			return nil
		}
		var times []time.Duration
		for begun := time.Now(); len(times) == 0 || time.Since(begun) < t.options.readTime; {
			session := sessions[random.IntN(len(sessions))]
			address := c.Query[len(times)%len(c.Query)] + route.path(session)
			reply.Reset()
			start := time.Now()
			if err := c.do(ctx, http.MethodGet, address, session.owner.key, nil, &reply); err != nil {
				return err
			}
			times = append(times, time.Since(start))
			if !bytes.Contains(reply.Bytes(), []byte(route.proof)) {
				return fmt.Errorf("the reply to GET %s has no %s: %.200q", address, route.proof, reply.Bytes())
			}
		}
		t.addLatency(route.name, times, under(3, i < judgedRoutes && stored >= standardStoredEvents), nil)
	}
	if err := timeExport(ctx, t); err != nil {
		return err
	}
	return timeStart(ctx, t)
}

// timeExport reads back every event of every tenant, or as many as -send-time allows.
func timeExport(ctx context.Context, t *trial) (err error) {
	limited, cancel := context.WithTimeout(ctx, t.options.sendTime)
	defer cancel()
	start := time.Now()
	var exported exportCount
	for _, owner := range t.client.tenants {
		if err == nil {
			err = t.client.do(limited, http.MethodGet, t.client.Query[0]+"/export", owner.key, nil, &exported)
		}
	}
	switch stored := t.client.expectedTotal(); {
	case errors.Is(err, context.DeadlineExceeded) && exported.lines > 0:
		t.note("The export was ended after -send-time, at %s events.", count(exported.lines))
	case err != nil:
		return err
	case exported.lines < stored:
		return fmt.Errorf("the export has %d lines for %d events", exported.lines, stored)
	}
	t.add(figure{Measure: "Events exported as JSONL", Value: float64(exported.lines) / time.Since(start).Seconds(), Unit: perSecond})
	return nil
}

type exportCount struct{ lines, bytes int }

func (n *exportCount) Write(text []byte) (int, error) {
	n.lines += bytes.Count(text, []byte("\n"))
	n.bytes += len(text)
	return len(text), nil
}

// timeStart stops aep dev and starts it on the same data.
func timeStart(ctx context.Context, t *trial) error {
	if t.server.dataDir == "" || t.server.profile != "" { // a restart would overwrite the profile
		return nil
	}
	dev := t.server.deployment.Processes[0]
	if err := dev.Stop(); err != nil {
		return err
	}
	start := time.Now()
	if err := dev.Start(ctx); err != nil {
		return err
	}
	t.add(figure{Measure: "aep dev from start to ready", Value: time.Since(start).Seconds() * 1000, Unit: milliseconds, Target: under(2000, true)})
	return nil
}

func listSessions(ctx context.Context, c *client) (sessions []storedSession, err error) {
	for _, owner := range c.tenants {
		for query := (url.Values{"limit": {"500"}}); ; {
			var page struct {
				Sessions   []storedSession `json:"sessions"`
				NextCursor string          `json:"next_cursor"`
			}
			if err := c.call(ctx, http.MethodGet, c.Query[0]+"/sessions?"+query.Encode(), owner.key, nil, &page); err != nil {
				return nil, err
			}
			for _, session := range page.Sessions {
				session.owner = owner
				sessions = append(sessions, session)
			}
			if page.NextCursor == "" {
				break
			}
			query.Set("cursor", page.NextCursor)
		}
	}
	if len(sessions) == 0 {
		return nil, errors.New("the server lists no sessions")
	}
	return sessions, nil
}
