package main

import (
	"bytes"
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync/atomic"
	"time"

	"github.com/aep-pipeline/aep-pipeline/pkg/aep"
	"github.com/aep-pipeline/aep-pipeline/test/workload"
)

// The conditions that the targets of answers are set for.
const (
	standardAnswerEvents = 5_000_000
	explainedEvents      = 10_000
	// answerHistory is how long the stored events took to happen. Rollups grow with it.
	answerHistory = 30 * 24 * time.Hour
)

var analyticsRoutes = []struct{ path, proof string }{
	{"/analytics/performance", `"p99"`},
	{"/analytics/policy-blocked", `"action_blocked"`},
	{"/analytics/anomalies", `"stable":true`},
	{"/analytics/usage", `"models"`},
}

// runAnswers fills the store with a month of events and one long workflow, waits for upkeep,
// and then times each analytics route over all time, some searches, and the explanation of that workflow.
func runAnswers(ctx context.Context, t *trial) error {
	c, owner := t.client, t.client.tenants[0]
	if err := c.do(ctx, http.MethodGet, c.Query[0]+analyticsRoutes[0].path, owner.key, nil, io.Discard); hasStatus(err, http.StatusNotFound) {
		return t.skip("GET " + analyticsRoutes[0].path)
	}
	began := time.Now().Add(-answerHistory)
	if err := backdate(t, began); err != nil {
		return err
	}
	length, trace := min(explainedEvents, t.options.storedEvents/2), "trc_"+rand.Text()
	if err := sendLongWorkflow(ctx, t, trace, length, began); err != nil {
		return err
	}
	if err := fill(ctx, t); err != nil {
		return err
	}
	if err := c.awaitCounts(ctx); err != nil {
		return err
	}
	if _, err := t.awaitUpkeep(ctx); err != nil {
		return err
	}
	t.note("Read among %s events of 30 days, one request at a time. Only the long workflow names tools and models.", count(c.expectedTotal()))

	for _, route := range analyticsRoutes {
		goal := under(100, c.expectedTotal() >= standardAnswerEvents)
		if err := timeAnswer(ctx, t, route.path, route.path, route.proof, goal); err != nil {
			return err
		}
	}
	if err := t.timeSearches(ctx, c.expectedTotal() >= standardAnswerEvents); err != nil {
		return err
	}
	return timeAnswer(ctx, t, fmt.Sprintf("Explain %s events", count(length)), "/workflows/"+trace+"/explain",
		fmt.Sprintf(`"event_count":%d,`, length), under(200, length == explainedEvents))
}

// backdate gives the tenants events whose times run from began until now.
func backdate(t *trial, began time.Time) error {
	var made atomic.Int64
	pace := answerHistory / time.Duration(t.options.storedEvents)
	return t.reshape(func(w *workload.Config) {
		w.Now = func() time.Time { return began.Add(time.Duration(made.Add(1)) * pace) }
	})
}

// sendLongWorkflow sends calls, blocks and errors, each event caused by the one before and of the workload's mean size.
func sendLongWorkflow(ctx context.Context, t *trial, trace string, length int, began time.Time) error {
	types := []aep.Type{aep.ToolCalled, aep.ToolResult, aep.ToolCalled, aep.ToolResult, aep.ToolCalled, aep.ToolResult, aep.PolicyBlocked, aep.ErrorRaised}
	owner, text := t.client.tenants[0], strings.Repeat("x", t.options.workload.PayloadBytes)
	var batch []byte
	for i := range length {
		payload := map[string]any{"text": text, "tool_name": fmt.Sprint("tool", i/2%7), "arguments": map[string]int{"page": i % 500}}
		if i%len(types) == 1 {
			payload["model"], payload["usage"] = fmt.Sprint("model", i%3), map[string]int{"input_tokens": i, "output_tokens": 50}
		}
		e := aep.Event{
			SpecVersion: aep.SpecVersion, ID: fmt.Sprint(trace, "-", i), CausationID: fmt.Sprint(trace, "-", i-1), Type: types[i%len(types)],
			TraceID: trace, SessionID: fmt.Sprint(trace, "-", i/200), Source: fmt.Sprint("agent://worker", i/200%5),
			Time: began.Add(answerHistory / time.Duration(length) * time.Duration(i)).UTC().Format(time.RFC3339Nano),
		}
		e.Payload, _ = json.Marshal(payload) // it holds only texts and numbers
		line, err := signedJSON(e, t.options.workload.Secret)
		if err != nil {
			return err
		}
		if batch = append(append(batch, line...), '\n'); len(batch) > aep.MaxEventBytes || i == length-1 {
			if err := t.client.do(ctx, http.MethodPost, t.client.Ingest[0]+batchPath, owner.key, batch, io.Discard); err != nil {
				return err
			}
			t.client.jsonBytes.Add(int64(len(batch)))
			batch = batch[:0]
		}
	}
	owner.expected.Add(int64(length))
	return nil
}

func signedJSON(e aep.Event, secret string) ([]byte, error) {
	line, err := e.MarshalJSON()
	if err != nil || secret == "" {
		return line, err
	}
	return aep.Sign(line, secret)
}

func timeAnswer(ctx context.Context, t *trial, measure, path, proof string, goal *target) error {
	return timeRequest(ctx, t, measure, http.MethodGet, path, nil, proof, goal)
}

// timeRequest repeats a request for -read-time. Each reply must hold the proof.
func timeRequest(ctx context.Context, t *trial, measure, method, path string, body []byte, proof string, goal *target) error {
	c := t.client
	var times []time.Duration
	var reply bytes.Buffer
	for begun := time.Now(); len(times) == 0 || time.Since(begun) < t.options.readTime; {
		reply.Reset()
		start := time.Now()
		if err := c.do(ctx, method, c.Query[len(times)%len(c.Query)]+path, c.tenants[0].key, body, &reply); err != nil {
			return err
		}
		times = append(times, time.Since(start))
		if !bytes.Contains(reply.Bytes(), []byte(proof)) {
			return fmt.Errorf("the reply to %s %s has no %s: %.200q", method, path, proof, reply.Bytes())
		}
	}
	t.addLatency(measure, times, goal, nil)
	return nil
}
