package main

import (
	"fmt"
	"iter"
	"math/rand/v2"
	"slices"
	"strings"
	"time"

	common "go.opentelemetry.io/proto/otlp/common/v1"
	trace "go.opentelemetry.io/proto/otlp/trace/v1"

	"github.com/aep-pipeline/aep-pipeline/test/workload"
)

// conversationsAtOnce take turns, so the runs of one do not arrive side by side.
const conversationsAtOnce = 20

// replay yields conversations as an instrumented agent sends them: a trace for each turn of the user, with the whole history on each model call.
func replay(seed uint64, conversations []workload.Conversation, d dialect) iter.Seq[*trace.Span] {
	return func(yield func(*trace.Span) bool) {
		random := rand.New(rand.NewPCG(seed, 3))
		type talk struct {
			workload.Conversation
			id   string
			next int
		}
		var live []*talk
		for waiting := conversations; len(waiting)+len(live) > 0; {
			for ; len(waiting) > 0 && len(live) < conversationsAtOnce; waiting = waiting[1:] {
				live = append(live, &talk{Conversation: waiting[0], id: fmt.Sprintf("%x", newSpanID(random, 16))})
			}
			i := random.IntN(len(live))
			c := live[i]
			from := c.next
			c.next = endOfTurn(c.Messages, from)
			for _, span := range turnSpans(random, d, c.id, c.Info.Task.User, c.Messages[:c.next], from) {
				if !yield(span) {
					return
				}
			}
			if c.next == len(c.Messages) {
				live = slices.Delete(live, i, i+1)
			}
		}
	}
}

// endOfTurn is the place of the user's next message but one.
func endOfTurn(messages []workload.Message, from int) int {
	asked := false
	for i := from; i < len(messages); i++ {
		if messages[i].Role == "user" && asked {
			return i
		}
		asked = asked || messages[i].Role == "user"
	}
	return len(messages)
}

// turnSpans returns those of the messages from a place on, with the root last. A turn that got no answer has none.
func turnSpans(random *rand.Rand, d dialect, conversation, user string, messages []workload.Message, from int) (spans []*trace.Span) {
	traceID, rootID := newSpanID(random, 16), newSpanID(random, 8)
	began := uint64(time.Now().Add(-time.Minute).UnixNano())
	clock := began
	add := func(name string, attributes []*common.KeyValue) *trace.Span {
		start := clock
		clock += random.Uint64N(uint64(2 * time.Second))
		spans = append(spans, &trace.Span{
			TraceId: traceID, SpanId: newSpanID(random, 8), ParentSpanId: rootID, Name: name, Kind: trace.Span_SPAN_KIND_INTERNAL,
			StartTimeUnixNano: start, EndTimeUnixNano: clock, Attributes: attributes,
		})
		return spans[len(spans)-1]
	}

	var asked, answer string
	calls := map[string]workload.ToolCall{}
	for i := from; i < len(messages); i++ {
		switch m := messages[i]; m.Role {
		case "user":
			asked = m.Content
		case "assistant":
			add("chat gpt-4o", d.model(messages[:i], m))
			answer = m.Content
			for _, call := range m.Calls {
				calls[call.ID] = call
			}
		case "tool":
			span := add("execute_tool "+calls[m.CallID].Function.Name, d.tool(calls[m.CallID], m.Content))
			if strings.HasPrefix(m.Content, "Error") {
				span.Status = &trace.Status{Code: trace.Status_STATUS_CODE_ERROR, Message: m.Content}
			}
		}
	}
	if len(spans) > 0 {
		root := add("invoke_agent support", d.agent(conversation, user, asked, answer))
		root.SpanId, root.ParentSpanId, root.StartTimeUnixNano = rootID, nil, began
	}
	return spans
}
