package run_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/aep-pipeline/aep-pipeline/pkg/aep"
	"github.com/aep-pipeline/aep-pipeline/pkg/run"
	"github.com/aep-pipeline/aep-pipeline/pkg/run/facts"
)

func cancelled(e *event)    { e.Failed, e.Cancelled, e.Error = true, true, "CancelledError" }
func interrupts(e *event)   { e.Interrupted = true }
func wantsTools(e *event)   { e.WantsTools = true }
func logged(e *event)       { e.Logged = true }
func node(e *event)         { e.Node = true }
func part(e *event)         { e.Part = true }
func mayRetry(e *event)     { e.MayRetry = true }
func allowed(ms int) *event { return &event{Log: true, ID: "allowed", CallID: "c", Time: at(ms)} }

func TestOutcomesThatOnlyTheWholeRunShows(t *testing.T) {
	for name, c := range map[string]struct {
		events []*event
		want   string
	}{
		"a tool that a crash beside it cancelled": {[]*event{
			span("a", "", agent, 0, 99, fails("down")), span("t1", "a", tool, 1, 9, fails("down")), span("t2", "a", tool, 1, 10, cancelled),
		}, "failed failed 1 down"},
		"a run that was cancelled": {[]*event{span("a", "", agent, 0, 99, cancelled), span("t", "a", tool, 1, 98, cancelled)}, "failed failed 1 CancelledError"},
		"a tool that crashed within a stream": {[]*event{
			span("a", "", agent, 0, 99), span("m", "a", model, 1, 50), span("t", "m", tool, 10, 20, fails("down")),
		}, "failed failed 1 down"},
		"the app's own span under a web handler": {[]*event{
			span("web", "", other, 0, 99), span("turn", "web", other, 1, 50, fails("bug")), span("m", "turn", model, 2, 9),
		}, "failed failed 1 bug"},
		"a function that reports the error": {[]*event{
			span("web", "", other, 0, 99), span("m", "web", model, 1, 9, fails("400")), span("report", "web", other, 10, 20, answers),
		}, "failed failed 1 400"},
		"two reports of a failed call": {[]*event{
			span("a", "", agent, 0, 99), span("m1", "a", model, 1, 9, fails("400")), span("m2", "a", model, 2, 8, fails("")),
		}, "failed failed 1 400"},
		"a tool whose execution failed": {[]*event{
			span("a", "", agent, 0, 99), span("t", "a", tool, 1, 9), span("x", "t", other, 2, 8, part, fails("down")),
		}, "failed failed 1 down"},
		"a tool that ran beside an interrupt": {[]*event{
			span("a", "", agent, 0, 99), span("t1", "a", tool, 1, 2, interrupts), span("t2", "a", tool, 3, 9),
		}, "waiting waiting 0 "},
		"a run that was resumed": {[]*event{
			span("a", "", agent, 0, 99), span("t", "a", tool, 1, 2, interrupts), span("m", "a", model, 50, 60),
		}, "completed completed 0 "},
		"tools that are left to the caller": {[]*event{span("a", "", agent, 0, 99, wantsTools), span("m", "a", model, 1, 9, wantsTools)}, "waiting waiting 0 "},
		"a loop that stops after a tool": {[]*event{
			span("a", "", agent, 0, 99, wantsTools), span("m", "a", model, 1, 9, wantsTools), span("t", "a", tool, 10, 20),
		}, "completed completed 0 "},

		"logs that end on a reply":          {[]*event{span("t", "", tool, 0, 9, logged, fails("x")), span("m", "", model, 10, 20, logged)}, "completed completed 1 "},
		"logs that end on a failed tool":    {[]*event{span("m", "", model, 0, 9, logged), span("t", "", tool, 10, 20, logged, fails("x"))}, "running failed 1 x"},
		"logs with a tool still at work":    {[]*event{allowed(8), span("m", "", model, 0, 9, logged)}, "running completed 0 "},
		"logs of an attempt that may recur": {[]*event{span("m", "", model, 0, 9, logged, fails("503"), mayRetry)}, "running failed 1 503"},

		"a workflow that always completes": {native(
			event{Type: aep.TaskCreated, Groups: true}, event{Type: aep.TaskCreated, Cause: "0"},
			event{Type: aep.TaskFailed, Cause: "1", Error: "400"}, event{Type: aep.TaskCompleted, Cause: "0"},
		), "failed failed 1 400"},
		"a tripwire under a task that completes": {native(
			event{Type: aep.TaskCreated}, event{Type: aep.PolicyBlocked, Cause: "0", Blocked: true, Part: true, Policy: "pii"},
			event{Type: aep.TaskCompleted, Cause: "0"},
		), "failed failed 0 Blocked by pii"},
	} {
		s := run.Read(c.events).Summary()
		assert.Equal(t, c.want, fmt.Sprintf("%s %s %d %s", s.Status, s.After(time.Hour), s.Failures, s.Failure), name)
	}
}

func TestUsageTakesItsModelFromTheSpansAroundOrWithin(t *testing.T) {
	names := func(e *event) { e.Model = "m" }
	for name, events := range map[string][]*event{
		"around": {span("turn", "", other, 0, 99, names), span("stream", "turn", other, 1, 50), span("call", "stream", model, 2, 9, tokens)},
		"within": {span("call", "a", model, 2, 9, names), span("a", "", agent, 0, 99, tokens)},
	} {
		assert.Equal(t, "m", run.Read(events).Totals().Usage[0].Model, name)
		assert.Empty(t, events[len(events)-1].Usage.Model, "the caller's events stay as they are")
	}
	events := []*event{span("a", "", agent, 0, 99, names), span("t", "a", tool, 1, 50), span("call", "t", model, 2, 9, tokens)}
	assert.Empty(t, run.Read(events).Totals().Usage[0].Model, "a tool may call another model")
}

func TestTheFullerReportOfACallCounts(t *testing.T) {
	cached := func(e *event) { e.Usage.CacheRead = 80 }
	total := run.Read([]*event{span("outer", "", model, 0, 9, tokens, cached), span("inner", "outer", model, 1, 8, tokens)}).Totals().Usage
	assert.Equal(t, []int64{1, 80}, []int64{total[0].Calls, total[0].CacheRead})
}

func TestAGraphIsAnAgentIfItCallsAModelItself(t *testing.T) {
	events := []*event{
		span("team", "", chain, 0, 99), span("research", "team", chain, 1, 50, node),
		span("LangGraph", "research", chain, 2, 49), span("think", "LangGraph", chain, 3, 48, node), span("m", "think", model, 4, 9),
	}
	assert.Equal(t, []string{"research"}, run.Read(events).AgentNames())
	assert.Equal(t, []string{"team", "research"}, run.Read(append(events, span("own", "research", model, 49, 50))).AgentNames())
}

func TestATransferIsAHandoffOnlyToAnAgentOfTheRun(t *testing.T) {
	to := func(name string) func(*event) { return func(e *event) { e.ToAgent = name } }
	r := run.Read([]*event{
		span("Triage", "", agent, 0, 20), span("t1", "Triage", tool, 1, 2, to("savings")), span("t2", "Triage", tool, 3, 4, to("help_desk")),
		span("Help Desk", "", agent, 21, 30),
	})
	assert.Equal(t, []string{tool, facts.KindHandoff}, []string{r.Entries[0].Kind, r.Entries[1].Kind})
	assert.Equal(t, []run.Handoff{{From: "Triage", To: "Help Desk", Step: 1}}, r.Handoffs())
}
