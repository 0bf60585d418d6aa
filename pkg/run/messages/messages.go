// Package messages owns what was said in a call, whichever dialect a sender wrote it in.
//
// sources.go finds where an event has its messages, shapes.go reads lists, requests and replies,
// parts.go reads what one message holds, and gist.go gives the question and the answer alone.
package messages

import (
	"slices"

	"github.com/aep-pipeline/aep-pipeline/pkg/aep"
)

// The roles that mean something here. A sender may have others.
const (
	System    = "system"
	User      = "user"
	Assistant = "assistant"
	Tool      = "tool"
)

// Messages are what went into a call and what came out of it. Neither is nil.
type Messages struct {
	Input  []Message `json:"input"`
	Output []Message `json:"output"`
}

// Message is one turn of a conversation.
type Message struct {
	Role string `json:"role"`
	// Text has a part that is not text as its type in brackets, such as "[image]".
	Text string `json:"text"`
	// Thinking is what a model thought before it answered.
	Thinking string `json:"thinking,omitempty"`
	// Images are data URLs of the inline images that were kept whole, in formats that cannot hold a script.
	Images    []string   `json:"images,omitempty"`
	ToolCalls []ToolCall `json:"tool_calls,omitempty"`
	// ToolCallID is the call that the message answers, and ToolName that call's tool.
	ToolCallID string `json:"tool_call_id,omitempty"`
	ToolName   string `json:"tool_name,omitempty"`
}

// ToolCall is a model's request to run a tool.
type ToolCall = aep.ToolCall

func (m *Message) isEmpty() bool {
	return m.Text == "" && m.Thinking == "" && m.Images == nil && m.ToolCalls == nil
}

// Of returns the messages of a stored event: those of a span or a log record in any dialect, or payload.input_messages
// and payload.output_messages. What it cannot read as messages, such as JSON that was cut, it gives as the text of one.
//
// beside are the other events of its step, in order: its end, its log records, or a second report of it.
// They give each side that the event itself has no messages of.
func Of(event []byte, beside ...[]byte) Messages {
	own := Find(event)
	all := Messages{Input: own.input(), Output: own.output()}
	var logged, other Messages
	for _, event := range beside {
		s := Find(event)
		// What began as a tool's call has only arguments, and its end shows that it was a model's.
		if !own.isSpan && own.payload.get(inputSide.native) == "" && s.payload.get(inputSide.native) != "" {
			all.Input = nil
		}
		if s.isLog {
			logged.Input, logged.Output = append(logged.Input, s.input()...), append(logged.Output, s.output()...)
		} else {
			other.Input, other.Output = fuller(other.Input, s.input()), fuller(other.Output, s.output())
		}
	}
	all.Input, all.Output = fuller(all.Input, fuller(other.Input, logged.Input)), fuller(all.Output, fuller(other.Output, logged.Output))
	nameResults(all.Input)
	return all
}

// fuller takes a span's own messages, unless they are only instructions.
func fuller(own, logged []Message) []Message {
	switch {
	case slices.ContainsFunc(own, func(m Message) bool { return m.Role != System }):
		return own
	case len(logged) > 0 && logged[0].Role == System:
		return logged
	}
	return append(append([]Message{}, own...), logged...)
}

func nameResults(all []Message) {
	names := map[string]string{}
	for i := range all {
		m := &all[i]
		for _, call := range m.ToolCalls {
			names[call.ID] = call.Name
		}
		if m.ToolName == "" && m.ToolCallID != "" {
			m.ToolName = names[m.ToolCallID]
		}
	}
}
