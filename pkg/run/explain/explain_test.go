package explain_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/aep-pipeline/aep-pipeline/pkg/aep"
	"github.com/aep-pipeline/aep-pipeline/pkg/run"
	"github.com/aep-pipeline/aep-pipeline/pkg/run/explain"
	"github.com/aep-pipeline/aep-pipeline/pkg/run/facts"
)

type event = facts.Event

func at(ms int) time.Time { return time.UnixMilli(1_780_000_000_000 + int64(ms)) }

// script explains events that are 10 ms apart unless they have a time. Their ids are their places.
func script(events ...event) *explain.Explanation {
	for i := range events {
		e := &events[i]
		if e.Time.IsZero() {
			e.Time = at(10 * i)
		}
		if e.Source == "" {
			e.Source = "a"
		}
		e.ID, e.Seq, e.Session = fmt.Sprint(i), int64(i), e.Source
		e.Blocked = e.Type == aep.PolicyBlocked
		e.Failed = e.Error != "" || e.Type == aep.TaskFailed || e.Type == aep.ErrorRaised
	}
	return explain.Of(read(events))
}

func read(events []event) *run.Run {
	pointers := make([]*event, len(events))
	for i := range events {
		pointers[i] = &events[i]
	}
	return run.Read(pointers)
}

func TestASpanThatOnlyWaitsHidesNoWork(t *testing.T) {
	span := func(kind, cause string, from, to int) event {
		return event{Span: true, Kind: kind, Cause: cause, Time: at(to), Duration: at(to).Sub(at(from))}
	}
	x := script(span("other", "", 0, 5000), span("other", "0", 5, 4999), span("model", "0", 10, 4900))
	own := map[string]float64{}
	for _, step := range x.CriticalPath.Steps {
		own[step.ID] = step.OwnMS
	}
	assert.Equal(t, map[string]float64{"0": 11, "1": 99, "2": 4890}, own)
}

func TestSummaries(t *testing.T) {
	poll := event{Type: aep.ToolCalled, Tool: "poll", Arguments: 1}
	chat, answer := event{Type: aep.ToolCalled, Tool: "llm", Arguments: 1}, event{Type: aep.ToolResult, Model: "m"}
	for summary, events := range map[string][]event{
		`Nothing failed.`: {{Type: aep.MemoryRead}},
		`An error was raised in "a" with "x\ny", and the run has not recovered.`: {{Type: aep.ErrorRaised, Error: "x\ny"}},
		`An error was raised in "a", and the run recovered.`: {
			{Type: aep.TaskCreated, Task: "t"}, {Type: aep.ErrorRaised}, {Type: aep.TaskCompleted},
		},
		`Nothing failed; "a" called "poll" 3 times with the same arguments; 3 calls or handoffs have no answer.`: {poll, poll, poll},
		`Nothing failed, and the longest step was the call to "m", with 10 ms of the run's 50 ms.`:               {chat, answer, chat, answer, chat, answer},
		`The call to "poll" was blocked in "a", and the run has not recovered.`:                                  {poll, {Type: aep.PolicyBlocked, Cause: "0"}},
		`Nothing failed; the handoff to "b" has no answer.`:                                                      {{Type: aep.HandoffStarted, ToAgent: "b"}},
	} {
		assert.Equal(t, summary, script(events...).Summary)
	}
}

func TestAFailureAfterItsTaskCompletedIsNotRecoveredFrom(t *testing.T) {
	x := script(event{Type: aep.TaskCreated}, event{Type: aep.TaskCompleted, Cause: "0"}, event{Type: aep.ErrorRaised, Cause: "0"})
	require.NotNil(t, x.Failure)
	assert.Equal(t, "2", x.Failure.ID)
}

func TestOfFailuresAtOneInstantTheInnermostIsFirst(t *testing.T) {
	x := script(event{Span: true, Type: aep.TaskFailed, Time: at(5), Cause: "lost"}, event{Span: true, Type: aep.ToolResult, Error: "x", Cause: "0", Time: at(5)})
	assert.Equal(t, "1", x.Failure.ID)
	assert.Equal(t, 1, x.OrphanCount)
}

func TestCallsSideBySideInAChainFindTheirOwnAnswers(t *testing.T) {
	x := script(event{Type: aep.ToolCalled, Tool: "x"}, event{Type: aep.ToolCalled, Tool: "y", Cause: "0"}, event{Type: aep.ToolResult, Tool: "x", Cause: "1"})
	require.Len(t, x.Unanswered, 1)
	assert.Equal(t, "y", x.Unanswered[0].Name)
}

func TestCyclesEndAndAreMarked(t *testing.T) {
	for _, events := range [][]event{
		{{Type: aep.TaskFailed, Cause: "0"}},
		{{Type: aep.TaskFailed, Cause: "1"}, {Type: aep.TaskCreated, Cause: "0"}},
		{{Span: true, Type: aep.TaskFailed, Cause: "1"}, {Span: true, Type: aep.TaskFailed, Cause: "0"}},
	} {
		f := script(events...).Failure
		assert.True(t, f.Cycle)
		assert.Len(t, f.Chain, len(events))
	}
}

func chain(n int) []event {
	events := make([]event, n)
	for i := range events {
		events[i] = event{Type: []aep.Type{aep.ToolCalled, aep.ToolResult}[i%2], Cause: fmt.Sprint(i - 1), Tool: "t", Arguments: uint64(1 + i%100), Source: fmt.Sprint(i / 4000)}
	}
	events[n-1].Error = "x"
	return events
}

func TestALongRunGivesBoundedLists(t *testing.T) {
	x := script(chain(10_000)...)
	var ids []string
	length := 0
	for _, link := range x.Failure.Chain {
		ids, length = append(ids, link.ID), length+1+link.Skipped
	}
	assert.Equal(t, []string{"0", "3999", "4000", "7999", "8000", "9980"}, ids[:6])
	assert.Equal(t, []int{10_000, 10_000, 150, 20, 5000, 100},
		[]int{length, x.Failure.ChainLength, x.LoopCount, len(x.Loops), x.CriticalPath.StepCount, len(x.CriticalPath.Steps)})
	assert.InDelta(t, x.DurationMS, 100*10+x.CriticalPath.OmittedMS+x.CriticalPath.IdleMS, 1e-6)
}

func BenchmarkTenThousandEvents(b *testing.B) {
	events := chain(10_000)
	for b.Loop() {
		script(events...)
	}
}
