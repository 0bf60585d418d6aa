package main

import (
	"fmt"
	"iter"
	"math/rand/v2"
	"time"

	common "go.opentelemetry.io/proto/otlp/common/v1"
	trace "go.opentelemetry.io/proto/otlp/trace/v1"

	"github.com/aep-pipeline/aep-pipeline/pkg/aep"
	"github.com/aep-pipeline/aep-pipeline/test/workload"
)

// The shape of a month of runs.
const (
	runsPerUser, runsPerConversation = 10, 3
	monthAgents, monthTools          = 12, 20
	monthReleases                    = 10
	// One run in each of these many calls a tool, fails by its tool, and is scored.
	toolEvery, failEvery, scoreEvery = 5, 50, 20
)

var (
	monthModels       = []string{"gpt-4o", "gpt-4o-mini", "gpt-4.1", "claude-sonnet-4-5", "claude-haiku-4-5", "gemini-2.5-flash"}
	monthEnvironments = []string{"production", "production", "production", "production", "staging", "development"}
	monthErrors       = []string{"upstream answered 503 after %d ms", "order %d was not found", "timed out after %d ms", "no seat is left on flight %d"}
)

// month makes the runs of a busy product, evenly over answerHistory, in order of time.
type month struct {
	runs, made int
	began      time.Time
	random     *rand.Rand
	prose      *workload.Prose
	// user and conversation are those of the last run.
	user, conversation string
	// scores are those of the runs made since it was last emptied.
	scores []aep.Score
}

func newMonth(seed uint64, runs int) *month {
	return &month{runs: runs, began: time.Now().Add(-answerHistory), random: rand.New(rand.NewPCG(seed, 3)), prose: workload.NewProse(seed)}
}

// next yields the spans of the next runs, of which there are at most some.
func (m *month) next(some int) iter.Seq[*trace.Span] {
	return func(yield func(*trace.Span) bool) {
		for end := min(m.made+some, m.runs); m.made < end; m.made++ {
			for _, span := range m.run() {
				if !yield(span) {
					return
				}
			}
		}
	}
}

// run makes a model call, maybe a tool call, and the agent's span.
func (m *month) run() (spans []*trace.Span) {
	if m.made%runsPerConversation == 0 {
		m.user, m.conversation = fmt.Sprint("user-", m.random.IntN(m.runs/runsPerUser+1)), fmt.Sprint("chat-", m.random.Uint64())
	}
	start := m.began.Add((answerHistory - time.Hour) / time.Duration(m.runs) * time.Duration(m.made))
	agent := fmt.Sprint("agent-", m.random.IntN(monthAgents))
	root := &trace.Span{
		TraceId: newSpanID(m.random, 16), SpanId: newSpanID(m.random, 8), Name: "invoke_agent " + agent,
		StartTimeUnixNano: uint64(start.UnixNano()), EndTimeUnixNano: uint64(start.UnixNano()),
		Attributes: []*common.KeyValue{
			textPair(operationKey, "invoke_agent"), textPair("gen_ai.agent.name", agent), textPair("gen_ai.prompt", m.prose.About(60)),
			textPair("user.id", m.user), textPair("gen_ai.conversation.id", m.conversation),
			textPair("deployment.environment.name", monthEnvironments[m.random.IntN(len(monthEnvironments))]),
			textPair("service.version", fmt.Sprint("1.", m.made*monthReleases/m.runs)),
		},
	}
	step := func(name string, attributes ...*common.KeyValue) *trace.Span {
		span := &trace.Span{TraceId: root.TraceId, SpanId: newSpanID(m.random, 8), ParentSpanId: root.SpanId, Name: name, Attributes: attributes}
		span.StartTimeUnixNano = root.EndTimeUnixNano
		root.EndTimeUnixNano += uint64(time.Millisecond) + uint64(m.random.ExpFloat64()*float64(time.Second))
		span.EndTimeUnixNano, spans = root.EndTimeUnixNano, append(spans, span)
		return span
	}
	model := monthModels[m.random.IntN(len(monthModels))]
	step("chat "+model, textPair(operationKey, "chat"), textPair("gen_ai.request.model", model), textPair("gen_ai.completion", m.prose.About(80)),
		countPair("gen_ai.usage.input_tokens", 100+m.random.IntN(8000)), countPair("gen_ai.usage.output_tokens", 10+m.random.IntN(500)))
	if m.made%toolEvery == 0 {
		tool := fmt.Sprint("tool-", m.random.IntN(monthTools))
		call := step("execute_tool "+tool, textPair(operationKey, "execute_tool"), textPair("gen_ai.tool.name", tool))
		if m.made%failEvery == 0 {
			call.Status = &trace.Status{Code: trace.Status_STATUS_CODE_ERROR, Message: fmt.Sprintf(monthErrors[m.random.IntN(len(monthErrors))], m.random.IntN(9000))}
			root.Status = call.Status
		}
	}
	if m.made%scoreEvery == 1 {
		m.scores = append(m.scores, aep.Score{TraceID: fmt.Sprintf("%x", root.TraceId), Name: "thumbs", Value: m.made/scoreEvery%10 != 0, Time: start})
	}
	return append(spans, root)
}
