package apitest

import (
	"fmt"
	"time"
)

// Turn is a run of a support agent, as native events: a question, a model that asks for a tool, that tool, and an answer.
type Turn struct {
	Trace, Conversation, User string
	// Minute is when it began, after the time of a plain event.
	Minute int
	// History is sent to the model before the Question.
	History                 []Object
	Question, Order, Answer string
	// Error fails the tool and the run. Waits ends the run before the tool.
	Error string
	Waits bool
}

// Said is a message for a History.
func Said(role, text string) Object { return Object{"role": role, "content": text} }

// Events returns those of the turn.
func (t Turn) Events() (events []Event) {
	add := func(eventType string, payload Object) {
		at := time.Date(2026, 6, 5, 12, t.Minute, len(events), 0, time.UTC).Format(time.RFC3339)
		events = append(events, NewEvent(fmt.Sprint(t.Trace, "-", len(events))).In(t.Trace).With("trace_id", t.Trace).Of(eventType).At(at).With("payload", payload))
	}
	arguments := Object{"order": t.Order}
	add("task.created", Object{"question": t.Question, "conversation_id": t.Conversation, "user_id": t.User})
	add("tool.result", Object{
		"model": "gpt-4o", "duration_ms": 500, "usage": Object{"input_tokens": 1000, "output_tokens": 100},
		"input_messages":  append(append([]Object{Said("system", "Be brief.")}, t.History...), Said("user", t.Question)),
		"output_messages": []Object{{"role": "assistant", "tool_calls": []Object{{"id": "call", "name": "refund", "arguments": arguments}}}},
	})
	if t.Waits {
		add("task.completed", Object{"status": "interrupted"})
		return events
	}
	add("tool.called", Object{"tool_name": "refund", "arguments": arguments})
	if t.Error != "" {
		add("tool.result", Object{"tool_name": "refund", "error": t.Error})
		add("task.failed", Object{"error": t.Error})
		return events
	}
	add("tool.result", Object{"tool_name": "refund", "output": "refunded"})
	add("task.completed", Object{"answer": t.Answer})
	return events
}
