package messages_test

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/aep-pipeline/aep-pipeline/pkg/run/messages"
)

func quote(text string) string {
	quoted, _ := json.Marshal(text)
	return string(quoted)
}

// span takes attributes in pairs, and stores each value as a string.
func span(pairs ...string) []byte {
	var members []string
	for i := 0; i < len(pairs); i += 2 {
		members = append(members, quote(pairs[i])+":"+quote(pairs[i+1]))
	}
	return []byte(`{"payload":{"span":{"attributes":{` + strings.Join(members, ",") + `}}}}`)
}

func record(name, body string) []byte {
	return []byte(`{"payload":{"log":{"name":"` + name + `","body":` + body + `}}}`)
}

func TestEveryProviderTellsTheSameStory(t *testing.T) {
	want := []messages.Message{
		{Role: "system", Text: "Be brief"},
		{Role: "user", Text: "Bolts?"},
		{Role: "assistant", Text: "Looking", Thinking: "Hm", ToolCalls: []messages.ToolCall{{ID: "c", Name: "stock", Arguments: `{"n":1}`}}},
		{Role: "tool", Text: "42", ToolCallID: "c", ToolName: "stock"},
	}
	for name, request := range map[string]string{
		"GenAI": `[{"role":"system","parts":[{"type":"text","content":"Be brief"}]},{"role":"user","parts":[{"type":"text","content":"Bolts?"}]},
			{"role":"assistant","parts":[{"type":"reasoning","content":"Hm"},{"type":"text","content":"Looking"},{"type":"tool_call","id":"c","name":"stock","arguments":{"n":1}}]},
			{"role":"user","parts":[{"type":"tool_call_response","id":"c","result":42}]}]`,
		"OpenAI chat": `{"model":"m","messages":[{"role":"developer","content":"Be brief"},{"role":"user","content":"Bolts?"},
			{"role":"assistant","content":"Looking","reasoning_content":"Hm","function_call":null,"tool_calls":[{"id":"c","function":{"name":"stock","arguments":"{\"n\":1}"}}]},
			{"role":"tool","tool_call_id":"c","content":"42"}]}`,
		"OpenAI responses": `{"instructions":"Be brief","input":[{"role":"user","content":[{"type":"input_text","text":"Bolts?"}]},
			{"type":"reasoning","summary":[{"type":"summary_text","text":"Hm"}]},{"type":"message","role":"assistant","content":[{"type":"output_text","text":"Looking"}]},
			{"type":"function_call","id":"fc","call_id":"c","name":"stock","arguments":"{\"n\":1}"},{"type":"function_call_output","call_id":"c","output":"42"}]}`,
		"Anthropic": `{"system":[{"type":"text","text":"Be brief"}],"messages":[{"role":"user","content":"Bolts?"},
			{"role":"assistant","content":[{"type":"thinking","thinking":"Hm"},{"type":"text","text":"Looking"},{"type":"tool_use","id":"c","name":"stock","input":{"n":1}}]},
			{"role":"user","content":[{"type":"tool_result","tool_use_id":"c","content":[{"type":"text","text":"42"}]}]}]}`,
		"Bedrock": `{"system":[{"text":"Be brief"}],"messages":[{"role":"user","content":[{"text":"Bolts?"}]},
			{"role":"assistant","content":[{"reasoningContent":{"reasoningText":{"text":"Hm"}}},{"text":"Looking"},{"toolUse":{"toolUseId":"c","name":"stock","input":{"n":1}}}]},
			{"role":"user","content":[{"toolResult":{"toolUseId":"c","status":"success","content":[{"json":42}]}}]}]}`,
		"Gemini": `{"config":{"system_instruction":"Be brief"},"contents":[{"role":"user","parts":[{"text":"Bolts?"}]},
			{"role":"model","parts":[{"text":"Hm","thought":true},{"text":"Looking"},{"function_call":{"id":"c","name":"stock","args":{"n":1}}}]},
			{"role":"user","parts":[{"function_response":{"id":"c","name":"stock","response":42}}]}]}`,
		"AI SDK": `{"system":"Be brief","messages":[{"role":"user","content":"Bolts?"},
			{"role":"assistant","content":[{"type":"reasoning","text":"Hm"},{"type":"text","text":"Looking"},{"type":"tool-call","toolCallId":"c","toolName":"stock","input":{"n":1}}]},
			{"role":"tool","content":[{"type":"tool-result","toolCallId":"c","output":{"type":"text","value":"42"}}]}]}`,
		"LangChain": `{"inputs":{"messages":[["system","Be brief"],{"lc":1,"type":"constructor","id":["HumanMessage"],"kwargs":{"content":"Bolts?","type":"human"}},
			{"type":"ai","data":{"content":[{"type":"reasoning","reasoning":"Hm"},"Looking"],"tool_calls":[{"name":"stock","args":{"n":1},"id":"c"}]}},
			{"type":"tool","content":"42","id":"lc_1","tool_call_id":"c"}]},"tags":[]}`,
	} {
		event := span("input.value", request)
		assert.Equal(t, want, messages.Of(event).Input, name)
		assert.Equal(t, "Bolts?", messages.Find(event).Asked(), name)
	}
}

func TestReplies(t *testing.T) {
	for _, reply := range []string{
		`Done`,
		`[{"role":"assistant","parts":[{"type":"thinking","content":"Hm"},{"type":"text","content":"Done"}]}]`,
		`{"id":"r","choices":[{"index":0,"finish_reason":"stop","message":{"role":"assistant","content":"Done","tool_calls":null}}]}`,
		`{"instructions":"No","parallel_tool_calls":true,"output":[{"type":"reasoning","summary":[]},{"type":"message","role":"assistant","content":[{"type":"output_text","text":"Done"}]}]}`,
		`{"model_version":"m","content":{"parts":[{"text":"Done"}],"role":"model"},"usage_metadata":{}}`,
		`{"generations":[[{"text":"Done","generation_info":{},"message":{"lc":1,"kwargs":{"content":"Done","type":"ai","tool_calls":[]}}}]]}`,
		`[{"graph":null,"update":{"messages":[{"type":"ai","data":{"content":"Done"}}]}}]`,
		`{"question":"Well?","answer":"Done"}`,
	} {
		assert.Equal(t, "Done", messages.Find(span("output.value", reply)).Answered(), reply)
	}
	assert.Equal(t, `{"score":1,"fair":true}`, messages.Find(span("output.value", `{"score":1,"fair":true}`)).Answered())
	assert.Empty(t, messages.Find(span("openinference.span.kind", "CHAIN", "output.value", `{"step":1,"done":true}`)).Answered())
	assert.Empty(t, messages.Find(span("output.value", `{"messages":[["ai","Earlier"],["user","And now?"]]}`)).Answered())
}

func TestQuestions(t *testing.T) {
	for _, input := range []string{
		`Why?`, `{"prompt":"Why?","system":"Be brief"}`, `{"args":["Why?"],"kwargs":{}}`, `{"args":[],"kwargs":{"question":"Why?","k":3}}`,
		`{"subject":"Why?"}`, `[["user","First"],["ai","So"],["user","Why?"]]`, `{"user_id":"u","new_message":{"role":"user","parts":[{"text":"Why?"}]}}`,
	} {
		assert.Equal(t, "Why?", messages.Find(span("input.value", input)).Asked(), input)
	}
	assert.Equal(t, "Why?", messages.Find([]byte(`{"payload":{"task":"answer","question":"Why?"}}`)).Asked())
	for _, nothing := range []string{`<REDACTED>`, `{"a":1,"b":2}`, `[{"role":"system","content":"Be brief"}]`} {
		assert.Empty(t, messages.Find(span("input.value", nothing)).Asked(), nothing)
	}
}

func TestBlocksInTheTextOfSpanEvents(t *testing.T) {
	event := `{"payload":{"span":{"attributes":{"gen_ai.operation.name":"chat"},"events":[
		{"name":"gen_ai.user.message","attributes":{"content":` + quote(`[{"text": "Bolts?"}]`) + `}},
		{"name":"gen_ai.choice","attributes":{"finish_reason":"tool_use","message":` +
		quote(`[{"reasoningContent": {"reasoningText": {"text": "Hm"}}}, {"toolUse": {"toolUseId": "c", "name": "stock", "input": {}}}]`) + `}}]}}}`
	assert.Equal(t, messages.Messages{
		Input:  []messages.Message{{Role: "user", Text: "Bolts?"}},
		Output: []messages.Message{{Role: "assistant", Thinking: "Hm", ToolCalls: []messages.ToolCall{{ID: "c", Name: "stock", Arguments: "{}"}}}},
	}, messages.Of([]byte(event)))
}

func TestLogRecordsGiveWhatTheirSpanLacks(t *testing.T) {
	logs := [][]byte{
		record("gen_ai.user.message", `{"content":"Hi"}`),
		record("gen_ai.user.message", `{"content":{"role":"model","parts":[{"text":"Yes?"}]}}`),
		record("cache.miss", `"not a message"`),
		record("gen_ai.choice", `{"index":0,"finish_reason":"stop","message":{"role":"assistant","content":"Hello"}}`),
	}
	assert.Equal(t, messages.Messages{
		Input:  []messages.Message{{Role: "system", Text: "Be brief"}, {Role: "user", Text: "Hi"}, {Role: "assistant", Text: "Yes?"}},
		Output: []messages.Message{{Role: "assistant", Text: "Hello"}},
	}, messages.Of(span("gen_ai.system_instructions", "Be brief"), logs...))
	assert.Equal(t, []messages.Message{{Role: "user", Text: "Own"}}, messages.Of(span("gen_ai.prompt", "Own"), logs...).Input)
}

func TestOnlyWholeRasterImagesAreShown(t *testing.T) {
	const data = "iVBORw0KGgoAAAANSUhEUg+/"
	const url = "data:image/png;base64," + data
	message := func(part string) messages.Message {
		return messages.Of(span("gen_ai.input.messages", `[{"role":"user","parts":[`+part+`]}]`)).Input[0]
	}
	for _, part := range []string{
		`{"type":"blob","modality":"image","mime_type":"image/png","content":"` + data + `"}`,
		`{"type":"image_url","image_url":{"url":"` + url + `"}}`,
		`{"type":"input_image","image_url":"` + url + `"}`,
		`{"type":"image","source":{"type":"base64","media_type":"image/png","data":"` + data + `"}}`,
		`{"type":"file","mediaType":"image/png","data":"` + data + `"}`,
		`{"image":{"format":"png","source":{"bytes":"` + data + `"}}}`,
		`{"inline_data":{"mime_type":"image/png","data":"iVBORw0KGgoAAAANSUhEUg-_"}}`,
		`{"message_content":{"type":"image","image":{"image":{"url":"` + url + `"}}}}`,
	} {
		assert.Equal(t, []string{url}, message(part).Images, part)
	}
	for _, other := range []string{"https://example.com/a.png", "data:image/svg+xml;base64," + data, url + "…[truncated]", url + `\" onload=\"x`} {
		assert.Equal(t, messages.Message{Role: "user", Text: "[image_url]"}, message(`{"type":"image_url","image_url":{"url":"`+other+`"}}`))
	}
}

func TestAToolShowsItsArgumentsAndResultAsTheyAre(t *testing.T) {
	got := messages.Of(span("traceloop.span.kind", "tool",
		"traceloop.entity.input", `{"input_str":"{'text': 'a'}","tags":["seq:1"],"metadata":{},"inputs":{"text":"a"},"kwargs":{}}`,
		"traceloop.entity.output", `{"output":{"lc":1,"kwargs":{"content":"sent","tool_call_id":"c"}},"kwargs":{}}`))
	assert.Equal(t, []string{`{"text":"a"}`, "sent"}, []string{got.Input[0].Text, got.Output[0].Text})

	nothingFound := messages.Of(span("gen_ai.operation.name", "execute_tool", "gen_ai.tool.call.result", "[]"))
	assert.Equal(t, []messages.Message{{Role: messages.Assistant, Text: "[]"}}, nothingFound.Output)
}

func TestTheMessagesOfACallsEndReplaceTheArgumentsOfItsStart(t *testing.T) {
	called := []byte(`{"payload":{"tool_name":"llm.chat","arguments":{"model":"gpt-4o"}}}`)
	result := []byte(`{"payload":{"tool_name":"llm.chat","model":"gpt-4o","input_messages":[{"role":"user","content":"Bolts?"}]}}`)
	assert.Equal(t, []messages.Message{{Role: "user", Text: "Bolts?"}}, messages.Of(called, result).Input)
}
