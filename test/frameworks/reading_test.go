package frameworks_test

import (
	"bytes"
	"cmp"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/aep-pipeline/aep-pipeline/pkg/otlp"
	"github.com/aep-pipeline/aep-pipeline/pkg/run"
	"github.com/aep-pipeline/aep-pipeline/pkg/run/facts"
	"github.com/aep-pipeline/aep-pipeline/pkg/run/messages"
	"github.com/aep-pipeline/aep-pipeline/pkg/run/usage"
	"github.com/aep-pipeline/aep-pipeline/test/frameworks"
)

type event struct {
	ID      string    `json:"id"`
	TraceID string    `json:"trace_id"`
	Time    time.Time `json:"time"`
	body    []byte
}

// events are as the store would hold them, in order of arrival.
type events []event

func replay(t *testing.T, requests ...frameworks.Request) (stored events) {
	store := func(body []byte) error {
		e := event{body: body}
		require.NoError(t, json.Unmarshal(body, &e))
		if !slices.ContainsFunc(stored, func(other event) bool { return other.ID == e.ID }) {
			stored = append(stored, e)
		}
		return nil
	}
	storeTranslated := func(e otlp.Event) error {
		require.Empty(t, e.Problem)
		return store(e.JSON)
	}
	for _, request := range requests {
		switch request.Path {
		case "/v1/traces":
			require.NoError(t, otlp.Translate(protobuf(t, otlp.Traces, request), time.Now(), storeTranslated))
		case "/v1/logs":
			require.NoError(t, otlp.TranslateLogs(protobuf(t, otlp.Logs, request), time.Now(), "", storeTranslated))
		default:
			for line := range bytes.Lines(request.Body) {
				require.NoError(t, store(line))
			}
		}
	}
	return stored
}

func protobuf(t *testing.T, signal *otlp.Signal, request frameworks.Request) otlp.Body {
	if !strings.Contains(request.ContentType, "json") {
		return otlp.InMemory(request.Body)
	}
	file, err := os.Create(filepath.Join(t.TempDir(), "request"))
	require.NoError(t, err)
	defer file.Close()
	require.NoError(t, signal.FromJSON(file, otlp.InMemory(request.Body)))
	converted, err := os.ReadFile(file.Name())
	require.NoError(t, err)
	return otlp.InMemory(converted)
}

// runs groups events by trace, the longest first. Log records alone are no run.
func (all events) runs() (runs []events) {
	traces := map[string]events{}
	for _, e := range all {
		traces[e.TraceID] = append(traces[e.TraceID], e)
	}
	for _, trace := range traces {
		if trace.read().Totals().To != 0 {
			runs = append(runs, trace)
		}
	}
	slices.SortFunc(runs, func(a, b events) int { return cmp.Or(len(b)-len(a), a[0].Time.Compare(b[0].Time)) })
	return runs
}

func (all events) read() *run.Run {
	var reader facts.Reader
	read := make([]*facts.Event, len(all))
	for i, e := range all {
		read[i] = new(reader.Read(e.body, e.Time.Truncate(time.Microsecond), int64(i)))
	}
	return run.Read(read)
}

func (all events) messages(r *run.Run, step int) messages.Messages {
	body := func(i int) []byte { return all[r.Entries[i].Event.Seq].body }
	var others [][]byte
	for _, i := range r.Beside(step) {
		others = append(others, body(i))
	}
	return messages.Of(body(step), others...)
}

func (all events) reading() frameworks.Reading {
	r := all.read()
	s := r.Summary()
	got := frameworks.Reading{
		Status: string(s.After(time.Hour)), Name: s.Name, Cause: s.Failure, Failures: int(s.Failures), Blocks: int(s.Blocks),
		Input: s.Input, Output: s.Output, User: s.User, Conversation: s.Conversation, Environment: s.Environment, Release: s.Release,
		Agents: r.AgentNames(), Usage: priced(s.Usage...),
	}
	for _, h := range r.Handoffs() {
		got.Handoffs = append(got.Handoffs, frameworks.Handoff{From: h.From, To: h.To, Returns: h.Returns})
	}
	steps := slices.Clone(r.Downward)
	slices.SortStableFunc(steps, func(a, b int) int { return cmp.Compare(r.Entries[a].From, r.Entries[b].From) })
	for _, i := range steps {
		switch entry := &r.Entries[i]; {
		case !entry.IsStep() || entry.Open():
		case entry.Kind == facts.KindModel:
			got.ModelCalls = append(got.ModelCalls, modelCall(r, i, all.messages(r, i)))
		case entry.Kind == facts.KindTool && !r.Ending(i).Interrupted && !r.Ending(i).Blocked:
			got.ToolCalls = append(got.ToolCalls, toolCall(r, i, all.messages(r, i)))
		}
	}
	return got
}

func agentOf(r *run.Run, i int) string { return strings.TrimPrefix(r.AgentName(i), "agent://") }

func errorOf(r *run.Run, i int) string {
	if !r.StepFailed(i) {
		return ""
	}
	return r.Describe(&r.Failures[r.Entries[i].Failure])
}

func last(said []messages.Message) messages.Message {
	if len(said) == 0 {
		return messages.Message{}
	}
	return said[len(said)-1]
}

func modelCall(r *run.Run, i int, said messages.Messages) frameworks.ModelCall {
	reply := last(said.Output)
	call := frameworks.ModelCall{Agent: agentOf(r, i), Model: r.Entries[i].Name, Text: reply.Text, Error: errorOf(r, i)}
	if len(reply.ToolCalls) > 0 {
		call.Tool = reply.ToolCalls[0].Name
	}
	if r.Entries[i].Counted {
		call.Usage = priced(*r.Entries[i].Event.Usage)
	}
	return call
}

func toolCall(r *run.Run, i int, said messages.Messages) frameworks.ReadToolCall {
	return frameworks.ReadToolCall{
		Agent: agentOf(r, i), Name: r.Entries[i].Name, Arguments: last(said.Input).Text, Result: last(said.Output).Text,
		Failed: r.StepFailed(i), Error: errorOf(r, i),
	}
}

func priced(lines ...usage.Line) frameworks.Usage {
	report := usage.BuiltInPrices().Report(lines)
	if report == nil {
		return frameworks.Usage{}
	}
	u := frameworks.Usage{
		InputTokens: report.Input, OutputTokens: report.Output,
		CacheReadTokens: report.CacheRead, CacheWriteTokens: report.CacheWrite, ReasoningTokens: report.Reasoning,
	}
	if report.USD != nil {
		u.CostUSD = *report.USD
	}
	return u
}
