package run_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/aep-pipeline/aep-pipeline/pkg/aep"
	"github.com/aep-pipeline/aep-pipeline/pkg/run"
	"github.com/aep-pipeline/aep-pipeline/pkg/run/facts"
	"github.com/aep-pipeline/aep-pipeline/pkg/run/usage"
)

type event = facts.Event

func at(ms int) time.Time { return time.UnixMilli(1_780_000_000_000 + int64(ms)) }

func span(id, parent, kind string, from, to int, changes ...func(*event)) *event {
	e := &event{Span: true, ID: id, Cause: parent, Kind: kind, Subject: id, Time: at(to), Duration: at(to).Sub(at(from)), HasDuration: true}
	for _, change := range changes {
		change(e)
	}
	return e
}

func fails(message string) func(*event) { return func(e *event) { e.Failed, e.Error = true, message } }
func answers(e *event)                  { e.Answer = true }
func remote(e *event)                   { e.Outermost = true }
func tokens(e *event)                   { e.Usage = &usage.Line{Calls: 1, Tokens: usage.Tokens{Input: 100}} }

// native numbers its events, a second apart unless they have a time.
func native(events ...event) (list []*event) {
	for i, e := range events {
		if e.Time.IsZero() {
			e.Time = at(1000 * i)
		}
		e.ID, e.Seq, e.Failed = fmt.Sprint(i), int64(i), e.Error != ""
		list = append(list, &e)
	}
	return list
}

const agent, model, tool, chain, other = facts.KindAgent, facts.KindModel, facts.KindTool, facts.KindChain, facts.KindOther

func TestOutcomes(t *testing.T) {
	type want struct {
		now, later run.Status
		failures   int64
		cause      string
	}
	ended := func(status run.Status, failures int64, cause string) want {
		return want{status, status, failures, cause}
	}
	blocked := func(e *event) { e.Blocked, e.Policy = true, "pii" }
	for name, c := range map[string]struct {
		events []*event
		want
	}{
		"a lone call that failed": {[]*event{span("m", "", model, 0, 9, fails("400"))}, ended(run.Failed, 1, "400")},
		"a crash under a root that says OK": {[]*event{
			span("a", "", agent, 0, 99), span("m1", "a", model, 1, 9), span("m2", "a", model, 10, 20, fails("too long")),
		}, ended(run.Failed, 1, "too long")},
		"a root that answers all the same": {[]*event{span("a", "", agent, 0, 99, answers), span("t", "a", tool, 1, 9, fails("down"))}, ended(run.Completed, 1, "")},
		"a retry": {[]*event{
			span("a", "", agent, 0, 99), span("m1", "a", model, 1, 9, fails("429")), span("m2", "a", model, 10, 20),
		}, ended(run.Completed, 1, "")},
		"a call beside the failure is no recovery": {[]*event{
			span("a", "", agent, 0, 99), span("t1", "a", tool, 1, 9, fails("down")), span("t2", "a", tool, 2, 50),
		}, ended(run.Failed, 1, "down")},
		"an error that travels up past skewed clocks": {[]*event{
			span("a", "", agent, 0, 50, fails("HTTP 500")), span("c", "a", other, 1, 40, fails("HTTP 500")), span("t", "c", tool, 30, 90, fails("no database")),
		}, ended(run.Failed, 1, "no database")},
		"a recovered failure is not the cause": {[]*event{
			span("a", "", agent, 0, 99, fails("step limit")), span("t", "a", tool, 1, 9, fails("down")), span("m", "a", model, 10, 20),
		}, ended(run.Failed, 2, "step limit")},
		"a side call":                           {[]*event{span("a", "", agent, 0, 99), span("m", "a", model, 1, 9), span("cache", "a", other, 10, 20, fails("miss"))}, ended(run.Completed, 1, "")},
		"a guardrail":                           {[]*event{span("a", "", agent, 0, 99, fails("tripped")), span("g", "a", facts.KindGuardrail, 1, 9, blocked)}, ended(run.Failed, 0, "Blocked by pii: tripped")},
		"an interrupt":                          {[]*event{span("a", "", agent, 0, 99), span("n", "a", chain, 1, 9, func(e *event) { e.Interrupted = true })}, ended(run.Waiting, 0, "")},
		"a sub-agent that failed in a live run": {[]*event{span("sub", "a", agent, 1, 9, fails("x")), span("t", "a", tool, 0, 10, fails("x"))}, want{run.Running, run.Stalled, 2, ""}},
		"a remote parent":                       {[]*event{span("a", "web", agent, 0, 99, remote)}, ended(run.Completed, 0, "")},
		"a service that a live run has called":  {[]*event{span("s", "c", agent, 5, 9, remote), span("t", "a", tool, 0, 4)}, want{run.Running, run.Stalled, 0, ""}},
		"a sender of model spans alone":         {[]*event{span("m", "web", model, 0, 9)}, want{run.Running, run.Completed, 0, ""}},
		"a span sent as it began":               {[]*event{span("m-", "", model, 0, 0, func(e *event) { e.Unfinished, e.SpanID = true, "m" })}, want{run.Running, run.Stalled, 0, ""}},
		"and again at its end": {[]*event{
			span("m-", "", model, 0, 0, func(e *event) { e.Unfinished, e.SpanID = true, "m" }), span("m", "", model, 0, 9, fails("cut")),
		}, ended(run.Failed, 1, "cut")},
		"a lead that gives up before its helper ends": {native(
			event{Type: aep.TaskCreated, Session: "lead"}, event{Type: aep.TaskCreated, Session: "helper", ParentSession: "lead"},
			event{Type: aep.TaskFailed, Session: "lead", Error: "timed out"}, event{Type: aep.TaskCompleted, Session: "helper"},
		), ended(run.Failed, 1, "timed out")},
		"a helper that fails while its lead works": {native(
			event{Type: aep.TaskCreated, Session: "lead"}, event{Type: aep.TaskCreated, Session: "helper", ParentSession: "lead"},
			event{Type: aep.TaskFailed, Session: "helper", Error: "x"},
		), want{run.Running, run.Stalled, 1, ""}},
		"one error reported three times": {native(
			event{Type: aep.TaskCreated}, event{Type: aep.ToolCalled, Cause: "0"}, event{Type: aep.ToolResult, Cause: "1", Error: "down"},
			event{Type: aep.ErrorRaised, Cause: "2", Error: "down"}, event{Type: aep.TaskFailed, Cause: "3", Error: "gave up"},
		), ended(run.Failed, 1, "down")},
		"a tool's error that its task raises again": {native(
			event{Type: aep.TaskCreated}, event{Type: aep.ToolCalled, Cause: "0"}, event{Type: aep.ToolResult, Cause: "1", Error: "down"},
			event{Type: aep.ErrorRaised, Cause: "0", Error: "down"}, event{Type: aep.TaskFailed, Cause: "0", Error: "down"},
		), ended(run.Failed, 1, "down")},
		"another error raised after a tool's": {native(
			event{Type: aep.TaskCreated}, event{Type: aep.ToolCalled, Cause: "0"}, event{Type: aep.ToolResult, Cause: "1", Error: "down"},
			event{Type: aep.ErrorRaised, Cause: "0", Error: "no fallback"}, event{Type: aep.TaskFailed, Cause: "0", Error: "no fallback"},
		), ended(run.Failed, 2, "no fallback")},
		"a second task that succeeds": {native(
			event{Type: aep.TaskCreated}, event{Type: aep.TaskFailed, Error: "x"}, event{Type: aep.TaskCreated}, event{Type: aep.TaskCompleted},
		), ended(run.Completed, 1, "")},
		"an end that arrives before its start, in one second": {native(
			event{Type: aep.TaskCompleted, Time: at(0)}, event{Type: aep.TaskCreated, Time: at(0)},
		), ended(run.Completed, 0, "")},
		"a native model call alone": {native(event{Type: aep.ToolResult, Model: "m"}), ended(run.Completed, 0, "")},
	} {
		s := run.Read(c.events).Summary()
		assert.Equal(t, c.want, want{s.Status, s.After(time.Hour), s.Failures, s.Failure}, name)
	}
}

func TestEndsFindTheirStartsWithoutCauses(t *testing.T) {
	r := run.Read(native(
		event{Type: aep.TaskCreated, Task: "outer"}, event{Type: aep.TaskCreated, Task: "inner"}, event{Type: aep.TaskFailed, Task: "inner", Error: "x"},
		event{Type: aep.ToolCalled, Tool: "t", CallID: "a"}, event{Type: aep.ToolCalled, Tool: "t", CallID: "b"},
		event{Type: aep.ToolResult, Tool: "t", CallID: "a"}, event{Type: aep.ErrorRaised, CallID: "b", Error: "y"}, event{Type: aep.TaskCompleted},
	))
	var ends []int
	for _, entry := range r.Entries {
		if entry.IsStep() {
			ends = append(ends, entry.End)
		}
	}
	assert.Equal(t, []int{7, 2, 5, 6}, ends)
}

func TestACallThatIsReportedTwiceIsOneStep(t *testing.T) {
	reply := func(e *event) { e.ResponseID = "r" }
	for name, second := range map[string]*event{
		"nested": span("m2", "m1", model, 2, 8, tokens), "side by side": span("m2", "a", model, 2, 8, tokens, reply),
	} {
		r := run.Read([]*event{span("a", "", agent, 0, 99), span("m1", "a", model, 1, 9, tokens, reply), second, span("m3", "a", model, 10, 20, tokens, reply)})
		steps := slices.DeleteFunc(slices.Clone(r.Entries), func(e run.Entry) bool { return !e.IsStep() || e.Kind != model })
		assert.Len(t, steps, 2, name)
		assert.EqualValues(t, 200, r.Totals().Usage[0].Input, name)
	}
}

// program is an invented agent that knows what happened to it, and reports it as spans.
type program struct {
	*rand.Rand
	clock           int
	events          []*event
	failures, calls int64
}

// agent returns the error that it ended with, if any.
func (p *program) agent(parent string, turns, depth int) (crash string) {
	p.clock++
	id, from := fmt.Sprint("agent", p.clock), p.clock
	step := func(kind string, changes ...func(*event)) {
		p.clock += 2
		p.events = append(p.events, span(fmt.Sprint(kind, p.clock), id, kind, p.clock-1, p.clock, changes...))
	}
	for turn := 0; turn < turns && crash == ""; turn++ {
		switch roll := p.IntN(4 * turns); {
		case roll == 0:
			crash = fmt.Sprintf("crash <%d>", p.clock)
			p.failures++
			step(tool, fails(crash))
			continue
		case roll%4 == 1:
			p.failures++
			step(tool, fails(fmt.Sprintf("caught <%d>", p.clock)))
		case roll%4 == 2 && depth > 0:
			p.agent(id, 3, depth-1)
		}
		p.calls++
		step(model, tokens)
	}
	p.clock++
	own := span(id, parent, agent, from, p.clock, tokens)
	if crash != "" && p.IntN(2) == 0 {
		fails(crash)(own)
	}
	if p.calls == 0 || crash != "" {
		own.Usage = nil
	}
	p.events = append(p.events, own)
	return crash
}

func TestInventedRunsAreReadAsTheyHappenedInAnyOrder(t *testing.T) {
	for seed := range uint64(500) {
		p := &program{Rand: rand.New(rand.NewPCG(seed, 1))}
		crash := p.agent("", 4, 3)
		read := run.Read(p.events).Summary()
		require.Equal(t, crash, read.Failure, seed)
		require.Equal(t, crash != "", read.Status == run.Failed, seed)
		require.Equal(t, p.failures, read.Failures, seed)

		p.Shuffle(len(p.events), func(i, j int) { p.events[i], p.events[j] = p.events[j], p.events[i] })
		for i, e := range p.events {
			e.Seq = int64(i)
		}
		require.Equal(t, read, run.Read(p.events).Summary(), seed)
	}
}

func TestATrimmedRunAddsUpToTheWhole(t *testing.T) {
	calls := func(t run.Totals) (n int64) {
		for _, line := range t.Usage {
			n += line.Calls
		}
		return n
	}
	for seed := range uint64(20) {
		p := &program{Rand: rand.New(rand.NewPCG(seed, 2))}
		p.agent("", 400, 2)
		var window []*event
		var failures, counted int64
		for events := range slices.Chunk(p.events, 50) {
			if len(window) > 100 {
				before := run.Read(window)
				window = before.Trim(100)
				require.LessOrEqual(t, len(window), 105)
				after := run.Read(window).Totals()
				failures, counted = failures+before.Totals().Failures-after.Failures, counted+calls(before.Totals())-calls(after)
			}
			window = append(window, events...)
		}
		last, whole := run.Read(window).Summary(), run.Read(p.events).Summary()
		require.Equal(t, []any{whole.Status, whole.Failure, p.failures, p.calls}, []any{last.Status, last.Failure, failures + last.Failures, counted + calls(last.Totals)}, seed)
	}
}

func BenchmarkShortTrace(b *testing.B) {
	events := []*event{span("m1", "a", model, 1, 9, tokens), span("t", "a", tool, 10, 19), span("m2", "a", model, 20, 29, tokens), span("a", "", agent, 0, 30)}
	for b.Loop() {
		run.Read(events).Summary()
	}
}
