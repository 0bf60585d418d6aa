package steps_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/aep-pipeline/aep-pipeline/pkg/aep"
	"github.com/aep-pipeline/aep-pipeline/pkg/run"
	"github.com/aep-pipeline/aep-pipeline/pkg/run/facts"
	"github.com/aep-pipeline/aep-pipeline/pkg/run/steps"
	"github.com/aep-pipeline/aep-pipeline/pkg/run/usage"
)

func at(ms int) time.Time { return time.UnixMilli(1_780_000_000_000 + int64(ms)) }

// tangle makes events of every sort, whose times tie and whose causes and parents may be missing or form cycles.
func tangle(random *rand.Rand, n int) (events []*facts.Event) {
	kinds := []string{facts.KindAgent, facts.KindModel, facts.KindTool, facts.KindChain}
	for i := range n {
		e := &facts.Event{
			ID: fmt.Sprint("e", i), Cause: fmt.Sprint("e", random.IntN(n+3)), Seq: int64(i + 1), Time: at(random.IntN(9)),
			Session: fmt.Sprint("s", random.IntN(3)), ParentSession: fmt.Sprint("s", random.IntN(4)),
			Type: aep.Types[random.IntN(len(aep.Types))], Failed: random.IntN(5) == 0,
		}
		switch random.IntN(6) {
		case 0:
			e.Log, e.Failed = true, false
		case 1, 2:
			e.Span, e.Kind, e.Duration = true, kinds[random.IntN(len(kinds))], time.Millisecond
		case 3:
			e.Span, e.Kind, e.Unfinished, e.SpanID = true, kinds[random.IntN(len(kinds))], true, fmt.Sprint("done", i)
		}
		if random.IntN(3) == 0 {
			e.Usage = &usage.Line{Calls: 1, Tokens: usage.Tokens{Input: 100}}
		}
		if i > 0 && events[i-1].Unfinished && random.IntN(2) == 0 {
			e.ID, e.Log, e.Span, e.Unfinished, e.Kind = events[i-1].SpanID, false, true, false, events[i-1].Kind
		}
		events = append(events, e)
	}
	return events
}

func TestEveryEventIsInOneStepAndTheFiguresAddUp(t *testing.T) {
	prices := usage.BuiltInPrices()
	for seed := range uint64(300) {
		events := tangle(rand.New(rand.NewPCG(seed, 1)), 20)
		read := run.Read(events)
		agents, counted, failures := map[string]bool{"": true}, 0, 0
		var agentCalls, stepCalls, runCalls int64
		for _, a := range steps.Agents(read, prices, 0) {
			require.True(t, agents[a.Parent], "seed %d: %s comes before its parent", seed, a.ID)
			agents[a.ID], counted = true, counted+a.EventCount
			if a.Parent == "" {
				failures += a.FailureCount
			}
			if a.Usage != nil {
				agentCalls += a.Usage.Calls
			}
		}
		var listed []string
		list := byID(steps.Of(read, prices))
		for _, step := range list {
			listed = append(append(listed, step.ID), step.Others...)
			if step.End != "" {
				listed = append(listed, step.End)
			}
			require.True(t, agents[step.Agent], "seed %d", seed)
			for depth, above := 0, step.Parent; above != ""; depth, above = depth+1, list[above].Parent {
				require.Contains(t, list, above, "seed %d", seed)
				require.Less(t, depth, len(list), "seed %d: a cycle", seed)
			}
			if step.Usage != nil {
				stepCalls += step.Usage.Calls
			}
		}
		for _, line := range read.Totals().Usage {
			runCalls += line.Calls
		}
		slices.Sort(listed)
		require.Len(t, listed, len(events), "seed %d", seed)
		require.Len(t, slices.Compact(listed), len(events), "seed %d", seed)
		require.Equal(t, []int64{int64(len(events)), read.Totals().Failures, runCalls, runCalls},
			[]int64{int64(counted), int64(failures), stepCalls, agentCalls}, "seed %d", seed)
	}
}

func byID(list []steps.Step) map[string]steps.Step {
	all := map[string]steps.Step{}
	for _, step := range list {
		all[step.ID] = step
	}
	return all
}

func TestChangesKeepAReaderUpToDate(t *testing.T) {
	prices := usage.BuiltInPrices()
	for seed := range uint64(100) {
		events := tangle(rand.New(rand.NewPCG(seed, 2)), 20)
		var version steps.Version
		held := map[string]steps.Step{}
		for n := 1; n <= len(events); n += 2 {
			read := run.Read(events[:n])
			changes := steps.Since(version, read, prices)
			require.Equal(t, n == 1, changes.Whole)
			for _, id := range changes.Removed {
				delete(held, id)
			}
			maps.Copy(held, byID(changes.Steps))
			require.Equal(t, byID(steps.Of(read, prices)), held, "seed %d", seed)

			var err error
			version, err = steps.ParseVersion(steps.VersionOf(read).String())
			require.NoError(t, err)
			require.Zero(t, steps.Since(version, read, prices))
		}
		assert.True(t, steps.Since(version, run.Read(events[1:]), prices).Whole, "an event was erased")
	}
}

func TestAStepChangesByWhatALaterEventSaysOfIt(t *testing.T) {
	for name, events := range map[string][]*facts.Event{
		"a part of a tool fails": {{Kind: facts.KindTool}, {Kind: facts.KindOther, Part: true, Failed: true}},
		"a node shows a graph":   {{Kind: facts.KindChain}, {Kind: facts.KindChain, Node: true}},
	} {
		for i, e := range events {
			e.Span, e.ID, e.Seq, e.Time = true, fmt.Sprint(i), int64(i), at(i)
		}
		events[1].Cause = "0"
		read := run.Read(events)
		changes := steps.Since(steps.VersionOf(run.Read(events[:1])), read, usage.BuiltInPrices())
		assert.Equal(t, steps.Of(read, usage.BuiltInPrices()), changes.Steps, name)
	}
}

func TestAnAgentThatACrashLeftOKHasFailed(t *testing.T) {
	span := func(id, parent, kind string, end int) *facts.Event {
		return &facts.Event{Span: true, Session: "trace", ID: id, Cause: parent, Kind: kind, Agent: id, Time: at(end), Duration: time.Millisecond}
	}
	crash := span("crash", "lead", facts.KindModel, 5)
	crash.Failed = true
	read := run.Read([]*facts.Event{span("helper", "lead", facts.KindAgent, 2), crash, span("lead", "", facts.KindAgent, 9)})
	statuses := map[string]run.Status{}
	for _, a := range steps.Agents(read, usage.BuiltInPrices(), 0) {
		statuses[a.ID] = a.Status
	}
	assert.Equal(t, map[string]run.Status{"trace": run.Failed, "lead": run.Failed, "helper": run.Completed}, statuses)
}

// BenchmarkSince has 50,000 events, of which the last 100 are new.
func BenchmarkSince(b *testing.B) {
	events := make([]*facts.Event, 50_000)
	for i := range events {
		events[i] = &facts.Event{
			ID: fmt.Sprint(i), Cause: fmt.Sprint(i - 1), Seq: int64(i), Time: at(i), Session: "s",
			Type: []aep.Type{aep.ToolCalled, aep.ToolResult}[i%2], Tool: "search",
		}
	}
	read, prices := run.Read(events), usage.BuiltInPrices()
	for name, version := range map[string]steps.Version{"whole": {}, "changes": steps.VersionOf(run.Read(events[:len(events)-100]))} {
		b.Run(name, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				steps.Since(version, read, prices)
			}
		})
	}
}
