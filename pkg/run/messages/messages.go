// Package messages owns what was said in a call, whichever dialect a sender wrote it in.
package messages

import (
	"bytes"
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"strconv"
	"strings"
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
	Text      string     `json:"text"`
	ToolCalls []ToolCall `json:"tool_calls,omitempty"`
	// ToolCallID is the call that the message answers.
	ToolCallID string `json:"tool_call_id,omitempty"`
}

// ToolCall is a model's request to run a tool.
type ToolCall struct {
	ID   string `json:"id,omitempty"`
	Name string `json:"name"`
	// Arguments is text, usually JSON.
	Arguments string `json:"arguments"`
}

type object = map[string]any

// Of returns the messages of a stored event: those of a span in any
// dialect, or payload.input_messages and payload.output_messages. What it cannot
// read as messages, such as JSON that was cut, it gives as the text of one.
func Of(event []byte) Messages {
	payload := member(decode(event), "payload")
	span := member(payload, "span")
	// Content may be on the span or on one of its events.
	attributes := object{}
	var inputEvents, outputEvents []Message
	for _, e := range list(member(span, "events")) {
		own, _ := member(e, "attributes").(object)
		maps.Copy(attributes, own)
		name := text(member(e, "name"))
		if role, ok := inputEventRoles[name]; ok {
			inputEvents = append(inputEvents, messages(eventBody(own), role)...)
		} else if role, ok := outputEventRoles[name]; ok {
			outputEvents = append(outputEvents, messages(eventBody(own), role)...)
		}
	}
	own, _ := member(span, "attributes").(object)
	maps.Copy(attributes, own)

	first := func(names func(dialect) []string) any {
		for _, d := range dialects {
			for _, name := range names(d) {
				if v := lookUp(attributes, name); v != nil {
					return v
				}
			}
		}
		return nil
	}
	input := firstOf(
		messages(member(payload, "input_messages"), "user"),
		messages(first(func(d dialect) []string { return d.input }), "user"),
		inputEvents,
		plain(first(func(d dialect) []string { return d.plainInput }), "user"))
	output := firstOf(
		messages(member(payload, "output_messages"), "assistant"),
		messages(first(func(d dialect) []string { return d.output }), "assistant"),
		outputEvents,
		plain(first(func(d dialect) []string { return d.plainOutput }), "assistant"))

	if system := first(func(d dialect) []string { return d.system }); system != nil {
		input = append(messages(object{"content": structured(system)}, "system"), input...)
	}
	if calls := toolCalls(first(func(d dialect) []string { return d.toolCalls })); len(calls) > 0 {
		if len(output) == 0 {
			output = append(output, Message{Role: "assistant"})
		}
		output[0].ToolCalls = calls
	}
	return Messages{Input: input, Output: output}
}

func firstOf(choices ...[]Message) []Message {
	for _, choice := range choices {
		if len(choice) > 0 {
			return choice
		}
	}
	return []Message{}
}

// eventBody returns the message in a span event, which is its attributes or
// the one that stands for a log record's body.
func eventBody(attributes object) any {
	if body := member(attributes, eventBodyKeys...); body != nil {
		return body
	}
	return attributes
}

// lookUp returns an attribute, or the tree of those flattened under its name.
func lookUp(attributes object, name string) any {
	if v := attributes[name]; v != nil && v != "" {
		return v
	}
	tree := object{}
	for _, key := range slices.Sorted(maps.Keys(attributes)) {
		path, ok := strings.CutPrefix(key, name+".")
		if !ok {
			continue
		}
		steps, node := strings.Split(path, "."), tree
		for _, step := range steps[:len(steps)-1] {
			child, ok := node[step].(object)
			if !ok {
				child = object{}
				node[step] = child
			}
			node = child
		}
		node[steps[len(steps)-1]] = attributes[key]
	}
	if entries := list(tree); len(entries) > 0 {
		return entries
	}
	return nil
}

// messages reads a list of messages, one message, a request that holds some, or text.
func messages(v any, role string) (all []Message) {
	entries := list(structured(v))
	if request, ok := structured(v).(object); ok {
		entries = []any{request}
		if prompt := member(request, "messages", "prompt"); prompt != nil {
			return append(plain(member(request, "system"), "system"), messages(prompt, role)...)
		}
	}
	for _, entry := range entries {
		entry = unwrap(entry)
		if member(entry, "role", "tool_calls") == nil && member(entry, contentKeys...) == nil {
			return plain(v, role)
		}
		m := Message{Role: cmp.Or(text(member(entry, "role")), role), ToolCalls: toolCalls(member(entry, "tool_calls"))}
		if m.Role == "tool" {
			m.ToolCallID = text(member(entry, callIDKeys...))
		}
		all = append(all, m.withContent(member(entry, contentKeys...))...)
	}
	if entries == nil {
		return plain(v, role)
	}
	return all
}

// withContent returns a message of its own for each tool result in content,
// and then m with the rest.
func (m Message) withContent(content any) (all []Message) {
	parts := list(content)
	if parts == nil {
		m.Text = text(content)
		return []Message{m}
	}
	var texts []string
	for _, part := range parts {
		part = unwrap(part)
		switch partType := text(member(part, "type")); {
		case slices.Contains(callPartTypes, partType):
			m.ToolCalls = append(m.ToolCalls, toolCalls([]any{part})...)
		case slices.Contains(resultTypes, partType):
			all = append(all, Message{Role: "tool", Text: text(member(part, resultKeys...)), ToolCallID: text(member(part, callIDKeys...))})
		case partType == "":
			texts = append(texts, cmp.Or(text(member(part, contentKeys...)), text(part)))
		case slices.Contains(textPartTypes, partType):
			texts = append(texts, text(member(part, contentKeys...)))
		default:
			texts = append(texts, "["+partType+"]")
		}
	}
	if m.Text = strings.Join(texts, "\n"); len(all) == 0 || m.Text != "" || m.ToolCalls != nil {
		all = append(all, m)
	}
	return all
}

func toolCalls(v any) (calls []ToolCall) {
	for _, call := range list(structured(v)) {
		call = unwrap(call)
		calls = append(calls, ToolCall{
			ID: text(member(call, callIDKeys...)), Name: text(member(call, callNameKeys...)), Arguments: text(member(call, argumentKeys...)),
		})
	}
	return calls
}

func plain(v any, role string) []Message {
	if v == nil {
		return nil
	}
	return []Message{{Role: role, Text: text(v)}}
}

// unwrap lifts the members of a wrapper, such as a tool call's "function", into v.
func unwrap(v any) any {
	for _, key := range wrapperKeys {
		if inner, ok := structured(member(v, key)).(object); ok {
			merged := maps.Clone(v.(object))
			maps.Copy(merged, inner)
			v = merged
		}
	}
	return v
}

// member returns the first of an object's members that is there and not null.
func member(v any, keys ...string) any {
	members, _ := v.(object)
	for _, key := range keys {
		if members[key] != nil {
			return members[key]
		}
	}
	return nil
}

// list returns an array's entries, or an object's members that have numbers for names.
func list(v any) []any {
	entries, _ := v.([]any)
	members, _ := v.(object)
	byIndex := map[int]any{}
	for key, entry := range members {
		if index, err := strconv.Atoi(key); err == nil {
			byIndex[index] = entry
		}
	}
	for _, index := range slices.Sorted(maps.Keys(byIndex)) {
		entries = append(entries, byIndex[index])
	}
	return entries
}

// structured decodes a string that holds a JSON array or object.
func structured(v any) any {
	if s, ok := v.(string); ok && json.Valid([]byte(s)) {
		switch decoded := decode([]byte(s)); decoded.(type) {
		case object, []any:
			return decoded
		}
	}
	return v
}

// decode keeps every digit of a number, which JSON v2 does not do for an any.
func decode(data []byte) (v any) {
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	_ = decoder.Decode(&v) // what is not JSON has no messages
	return v
}

// text is a string itself, and anything else as JSON.
func text(v any) string {
	if s, ok := v.(string); ok || v == nil {
		return s
	}
	var out strings.Builder
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(v) // it came from JSON
	return strings.TrimSuffix(out.String(), "\n")
}
