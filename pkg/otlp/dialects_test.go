package otlp_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	trace "go.opentelemetry.io/proto/slim/otlp/trace/v1"

	"github.com/aep-pipeline/aep-pipeline/pkg/aep"
	"github.com/aep-pipeline/aep-pipeline/pkg/otlp"
	"github.com/aep-pipeline/aep-pipeline/pkg/run/messages"
)

// summary is a payload's members, less the duration and the span.
func summary(t *testing.T, event otlp.Event) string {
	head, _, _ := strings.Cut(at(t, event, "payload"), `,"span":`)
	return strings.Replace(head[1:], `,"duration_ms":1000`, "", 1)
}

func TestDialects(t *testing.T) {
	const operation, inference, traceloop, vercel = "gen_ai.operation.name", "openinference.span.kind", "traceloop.span.kind", "ai.operationId"
	for _, c := range []struct {
		span    *trace.Span
		typ     aep.Type
		summary string
	}{
		{child(operation, "invoke_agent", "gen_ai.agent.name", "writer", "gen_ai.request.model", "m", "gen_ai.conversation.id", 42),
			aep.TaskCompleted, `"kind":"agent","agent_name":"writer","model":"m","conversation_id":"42"`},
		{child(operation, "chat", "gen_ai.response.model", "m-1", "gen_ai.request.model", "m", "gen_ai.usage.cost", 0.25),
			aep.ToolResult, `"kind":"model","model":"m-1","cost_usd":0.25`},
		{child("gen_ai.system", "openai", "gen_ai.request.model", "m", "gen_ai.usage.prompt_tokens", "12", "gen_ai.usage.completion_tokens", 3.0),
			aep.ToolResult, `"kind":"model","model":"m","provider":"openai","usage":{"input_tokens":12,"output_tokens":3}`},
		{child(operation, "execute_tool"), aep.ToolResult, `"kind":"tool","tool_name":"step"`},
		{child(operation, "search_memory"), aep.MemoryRead, `"kind":"memory"`},
		{child(operation, "upsert_memory"), aep.MemoryWrite, `"kind":"memory"`},
		{child(operation, "create_agent", "gen_ai.request.model", "m"), aep.TaskUpdated, `"kind":"other","model":"m"`},
		{child(operation, "custom", inference, "RETRIEVER"), aep.MemoryRead, `"kind":"retrieval"`},
		{child(inference, "AGENT", "session.id", "s"), aep.TaskCompleted, `"kind":"agent","agent_name":"step","conversation_id":"s"`},
		{child(inference, "CHAIN", "graph.node.name", "n"), aep.TaskUpdated, `"kind":"chain"`},
		{child(inference, "EMBEDDING", "embedding.model_name", "e", "llm.token_count.total", 9, "llm.cost.prompt", 1, "llm.cost.completion", 0.5),
			aep.ToolResult, `"kind":"model","model":"e","usage":{"input_tokens":9,"output_tokens":0},"cost_usd":1.5`},
		{child(inference, "GUARDRAIL", "guardrail.triggered", false), aep.TaskUpdated, `"kind":"guardrail"`},
		{child(inference, "GUARDRAIL", "guardrail.triggered", true), aep.PolicyBlocked, `"kind":"guardrail","policy":"step"`},
		{child(traceloop, "tool", "traceloop.workflow.name", "w", "traceloop.entity.name", "search"), aep.ToolResult, `"kind":"tool","tool_name":"search"`},
		{child(traceloop, "task", "llm.request.type", "chat"), aep.ToolResult, `"kind":"model"`},
		{child(vercel, "ai.streamText", "ai.telemetry.functionId", "f", "ai.model.id", "m"), aep.TaskCompleted, `"kind":"agent","agent_name":"f","model":"m"`},
		{child(vercel, "ai.streamText.doStream", "ai.usage.promptTokens", 5, "gen_ai.usage.input_tokens", 5),
			aep.ToolResult, `"kind":"model","usage":{"input_tokens":5,"output_tokens":0}`},
		{child("http.route", "/", "gen_ai.usage.input_tokens", -4, "gen_ai.usage.cost", "NaN"), aep.TaskUpdated, `"kind":"other"`},
	} {
		event := eventOf(t, c.span)
		assert.Equal(t, c.summary, summary(t, event))
		assert.Equal(t, c.typ, event.Type, c.summary)
	}
}

func TestCacheAndReasoningAreWithinTheirWholes(t *testing.T) {
	usage := func(input, output int) string {
		return at(t, eventOf(t, child("gen_ai.usage.input_tokens", input, "gen_ai.usage.output_tokens", output,
			"gen_ai.usage.cache_read.input_tokens", 900, "gen_ai.usage.cache_creation.input_tokens", 50,
			"gen_ai.usage.reasoning.output_tokens", 30)), "payload", "usage")
	}
	const want = `{"input_tokens":1000,"output_tokens":40,"cache_read_tokens":900,"cache_write_tokens":50,"reasoning_tokens":30}`
	assert.Equal(t, want, usage(1000, 40))
	assert.Equal(t, want, usage(50, 10))
}

func TestFailures(t *testing.T) {
	for kind, want := range map[string]aep.Type{
		"AGENT": aep.TaskFailed, "LLM": aep.ToolResult, "TOOL": aep.ToolResult, "GUARDRAIL": aep.PolicyBlocked, "CHAIN": aep.ErrorRaised,
	} {
		span := child("openinference.span.kind", kind)
		span.Status, span.Events = failed, []*trace.Span_Event{{Name: "exception", Attributes: attributes("exception.message", "boom")}}
		event := eventOf(t, span)
		assert.Equal(t, want, event.Type, kind)
		assert.Equal(t, `"boom"`, at(t, event, "payload", "error"))
	}
	root := child()
	root.ParentSpanId, root.Status = nil, failed
	assert.Equal(t, aep.TaskFailed, eventOf(t, root).Type)
	assert.NotEmpty(t, at(t, eventOf(t, root), "payload", "error"))
}

func TestFieldsOfFrameworksOwnSigns(t *testing.T) {
	interrupted := child("traceloop.span.kind", "task", "error.type", "GraphInterrupt")
	interrupted.Status = failed
	for _, c := range []struct {
		scope   string
		span    *trace.Span
		typ     aep.Type
		summary string
	}{
		{"", interrupted, aep.TaskUpdated, `"kind":"chain"`},
		{"", child("error.type", "timeout"), aep.ErrorRaised, `"kind":"other","error":"timeout"`},
		{"", child("gen_ai.operation.name", "agent_handoff", "gen_ai.handoff.to_agent", "b"), aep.HandoffCompleted, `"kind":"handoff","to_agent":"b"`},
		{"", child("gen_ai.operation.name", "execute_tool", "gen_ai.tool.call.result", attributes("status", "error", "message", "secret")),
			aep.ToolResult, `"kind":"tool","tool_name":"step","error":"The tool's result has the reason."`},
		{"", child("langfuse.observation.type", "generation", "langfuse.observation.usage_details", `{"input":1,"input_cached_tokens":2,"output":3}`),
			aep.ToolResult, `"kind":"model","usage":{"input_tokens":3,"output_tokens":3,"cache_read_tokens":2}`},
		{"com.anthropic.claude_code.tracing", child("gen_ai.operation.name", "chat", "input_tokens", 9, "cache_read_tokens", 1),
			aep.ToolResult, `"kind":"model","usage":{"input_tokens":10,"output_tokens":0,"cache_read_tokens":1}`},
	} {
		event := only(t, encode(t, nil, c.scope, c.span))
		assert.Equal(t, c.summary, summary(t, event))
		assert.Equal(t, c.typ, event.Type, c.summary)
	}
}

func TestCodon(t *testing.T) {
	node := child("codon.workload.run_id", "run-1", "codon.workload.logic_id", "L", "codon.nodespec.id", "N", "codon.nodespec.name", "ingest",
		"codon.node.error_message", "ValueError('boom')")
	node.Status = &trace.Status{Code: failed.Code, Message: "Node 'ingest' execution failed"}
	event := eventOf(t, node)
	assert.Equal(t, []any{"run-1", "run-1", aep.TaskFailed}, []any{event.SessionID, event.TraceID, event.Type})
	assert.Equal(t, `"kind":"chain","error":"ValueError('boom')","workload":{"logic_id":"L","run_id":"run-1","node":{"id":"N","name":"ingest"}}`, summary(t, event))

	event = eventOf(t, child("codon.workload.run_id", "run-1", "codon.graph.definition_json",
		`{"nodes": [{"name": "a", "role": null, "nodespec_id": "N"}], "edges": [{"source": "a", "target": "a"}]}`))
	assert.Equal(t, aep.TaskCreated, event.Type)
	assert.Equal(t, `{"nodes":[{"name":"a","nodespec_id":"N"}],"edges":[{"source":"a","target":"a"}]}`, at(t, event, "payload", "workload", "graph"))

	assert.Equal(t, `"`+otlp.SchemaModelCall+`"`, at(t, only(t, encode(t, nil, "codon.llm", child())), "schema"))
}

func TestConversation(t *testing.T) {
	calls := []messages.ToolCall{{ID: "c1", Name: "look", Arguments: `{"id":9007199254740993}`}}
	want := messages.Messages{
		Input:  []messages.Message{{Role: "system", Text: "Be brief"}, {Role: "user", Text: "Hi"}, {Role: "tool", Text: "42", ToolCallID: "c0"}},
		Output: []messages.Message{{Role: "assistant", Text: "Looking", ToolCalls: calls}},
	}
	arguments := calls[0].Arguments
	asEvents := child()
	asEvents.Events = []*trace.Span_Event{
		{Name: "gen_ai.system.message", Attributes: attributes("content", "Be brief")},
		{Name: "gen_ai.user.message", Attributes: attributes("gen_ai.event.content", `{"content":"Hi"}`)},
		{Name: "gen_ai.tool.message", Attributes: attributes("content", "42", "id", "c0")},
		{Name: "gen_ai.choice", Attributes: attributes("index", 0, "message",
			`{"content":"Looking","tool_calls":[{"id":"c1","function":{"name":"look","arguments":`+arguments+`}}]}`)},
	}
	for name, span := range map[string]*trace.Span{
		"GenAI events": asEvents,
		"GenAI": child("gen_ai.system_instructions", `[{"type":"text","content":"Be brief"}]`,
			"gen_ai.input.messages", `[{"role":"user","parts":[{"type":"text","content":"Hi"}]},{"role":"tool","parts":[{"type":"tool_call_response","id":"c0","response":42}]}]`,
			"gen_ai.output.messages", []any{attributes("role", "assistant", "parts", []any{
				attributes("type", "text", "content", "Looking"),
				attributes("type", "tool_call", "id", "c1", "name", "look", "arguments", attributes("id", 9007199254740993)),
			})}),
		"OpenInference": child("input.value", "ignored",
			"llm.input_messages.10.message.role", "tool", "llm.input_messages.10.message.content", "42", "llm.input_messages.10.message.tool_call_id", "c0",
			"llm.input_messages.0.message.role", "system", "llm.input_messages.0.message.content", "Be brief",
			"llm.input_messages.2.message.role", "user", "llm.input_messages.2.message.contents.0.message_content.type", "text",
			"llm.input_messages.2.message.contents.0.message_content.text", "Hi",
			"llm.output_messages.0.message.role", "assistant", "llm.output_messages.0.message.content", "Looking",
			"llm.output_messages.0.message.tool_calls.0.tool_call.id", "c1", "llm.output_messages.0.message.tool_calls.0.tool_call.function.name", "look",
			"llm.output_messages.0.message.tool_calls.0.tool_call.function.arguments", arguments),
		"OpenLLMetry": child("gen_ai.prompt.0.role", "system", "gen_ai.prompt.0.content", "Be brief", "gen_ai.prompt.1.content", "Hi",
			"gen_ai.prompt.2.role", "tool", "gen_ai.prompt.2.content", "42", "gen_ai.prompt.2.tool_call_id", "c0", "gen_ai.prompt.name", "greeting",
			"gen_ai.completion.0.content", "Looking", "gen_ai.completion.0.tool_calls.0.id", "c1",
			"gen_ai.completion.0.tool_calls.0.name", "look", "gen_ai.completion.0.tool_calls.0.arguments", arguments),
		"Vercel": child("ai.prompt", `{"system":"Be brief","messages":[{"role":"user","content":[{"type":"text","text":"Hi"}]},
			{"role":"tool","content":[{"type":"tool-result","toolCallId":"c0","result":42}]}]}`,
			"ai.response.text", "Looking", "ai.response.toolCalls", `[{"toolCallId":"c1","toolName":"look","input":`+arguments+`}]`),
	} {
		assert.Equal(t, want, messages.Of(eventOf(t, span).JSON), name)
	}

	turn := func(input, output string) messages.Messages {
		return messages.Messages{Input: []messages.Message{{Role: "user", Text: input}}, Output: []messages.Message{{Role: "assistant", Text: output}}}
	}
	assert.Equal(t, turn("See\n[image_url]", "A cat"), messages.Of([]byte(`{"payload":{
		"input_messages":[{"role":"user","content":["See",{"type":"image_url"}]}],"output_messages":[{"role":"assistant","content":"A cat"}]}}`)))
	assert.Equal(t, turn(`[{"role":"us…`, `{"score":1}`),
		messages.Of(eventOf(t, child("gen_ai.input.messages", `[{"role":"us…`, "ai.response.text", `{"score":1}`)).JSON))
	assert.Equal(t, turn("{'a': 1}", "'ok'"), messages.Of(eventOf(t, child("codon.node.input", "{'a': 1}", "codon.node.output", "'ok'")).JSON))
	assert.Equal(t, messages.Messages{Input: []messages.Message{}, Output: []messages.Message{}}, messages.Of([]byte(`{"payload":{}}`)))
}
