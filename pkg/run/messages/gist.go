package messages

import (
	"cmp"
	"slices"
	"strings"

	"github.com/aep-pipeline/aep-pipeline/pkg/eventjson/scan"
	"github.com/aep-pipeline/aep-pipeline/pkg/otlp/dialect"
)

// The members that hold a question or an answer in a native payload, a function's arguments or a graph's state.
var (
	questionKeys = []string{"question", "query", "prompt", "user_input", "user_message", "input", "message", "text", "task", "request", "topic"}
	answerKeys   = []string{"answer", "final_answer", "final_output", "response", "reply", "output", "result", "raw", "summary", "text", "content"}
)

// HoldsQuestion reports whether Asked reads a member of a native payload.
func HoldsQuestion(name string) bool {
	return name == inputSide.native || slices.Contains(questionKeys, name)
}

// HoldsAnswer is HoldsQuestion for Answered.
func HoldsAnswer(name string) bool {
	return name == outputSide.native || slices.Contains(answerKeys, name)
}

// Asked returns what the user last asked in the event, or "". It reads only the messages that it needs.
func (s *Sources) Asked() string {
	// A model call's history is long, and the question is near its end.
	for item := range s.facts[dialect.InputMessages].LastObjects {
		if some, isMessage := message(parse(item), "", User); isMessage {
			if question := questionIn(some); question != "" && item.Get("role") != "" {
				return question
			}
		}
	}
	c := s.of(inputSide)
	for i := range slices.Backward(c.entries) {
		some, isMessage := c.at(i)
		if !isMessage {
			return words(c.other, questionKeys, 0)
		}
		if question := questionIn(some); question != "" {
			return question
		}
	}
	if c.entries != nil {
		return ""
	}
	if c.other == "" && !s.isSpan {
		return words(s.payload.get(questionKeys...), questionKeys, 0)
	}
	return words(c.other, questionKeys, 0)
}

func questionIn(some []Message) string {
	if last := some[len(some)-1]; last.Role == User {
		return plainText(last.Text)
	}
	return ""
}

// Answered returns the answer that the event ends with, or "".
func (s *Sources) Answered() string {
	c := s.of(outputSide)
	if last, isMessage := c.last(); isMessage {
		if last.Role != Assistant || last.ToolCalls != nil {
			return ""
		}
		return plainText(last.Text)
	}
	if c.other == "" && !s.isSpan {
		c.other = s.payload.get(answerKeys...)
	}
	// A structured answer is an answer, but a chain's state is not.
	if answer := words(c.other, answerKeys, 0); answer != "" || s.kind == dialect.KindChain || c.wrapped || c.other.Structured().IsEmpty() {
		return answer
	}
	return said(c.other)
}

// AsksForTools reports whether output in any shape ends with a request to run a tool.
func AsksForTools(output scan.Value) bool {
	// Every member and every type of part that holds such a request has one of these in its name.
	if output.IsProse() || !strings.Contains(string(output), "tool") && !strings.Contains(string(output), "function") {
		return false
	}
	last, _ := read(output, Assistant).last()
	return last.Role == Assistant && last.ToolCalls != nil
}

func (c conversation) endsEmpty() bool {
	last, isMessage := c.last()
	return isMessage && last.isEmpty()
}

func (c conversation) last() (last Message, isMessage bool) {
	if len(c.entries) == 0 {
		return Message{}, false
	}
	some, isMessage := c.at(len(c.entries) - 1)
	if !isMessage {
		return Message{}, false
	}
	return some[len(some)-1], true
}

// words returns the text that a value is, or has under one of some keys, or as its only member.
func words(v scan.Value, keys []string, depth int) string {
	v = dialect.Arguments(v)
	if v.IsString() {
		return plainText(v.Str())
	}
	o := parse(v)
	inner := o.get(keys...)
	if len(o) == 1 {
		inner = o[0].value
	}
	if inner = cmp.Or(inner, o.get("inputs", "outputs")); inner == "" || depth > maxDepth {
		return ""
	}
	return words(inner, keys, depth+1)
}

// plainText drops what only stands for a text that was kept back.
func plainText(text string) string {
	text = strings.TrimSpace(dialect.Unquoted(text))
	if dialect.IsWithheld(text) {
		return ""
	}
	return text
}
