package main

import (
	"encoding/json"
	"fmt"
	"slices"

	common "go.opentelemetry.io/proto/otlp/common/v1"

	"github.com/aep-pipeline/aep-pipeline/test/workload"
)

// dialect gives the attributes of the three kinds of span in a run.
type dialect struct {
	name  string
	agent func(conversation, user, asked, answer string) []*common.KeyValue
	model func(history []workload.Message, reply workload.Message) []*common.KeyValue
	tool  func(call workload.ToolCall, result string) []*common.KeyValue
}

func tokens(messages ...workload.Message) (n int) {
	for _, m := range messages {
		n += 4 + len(m.Content)/4
	}
	return n
}

var genAI = dialect{
	name: "OpenTelemetry's attributes",
	agent: func(conversation, user, _, _ string) []*common.KeyValue {
		return []*common.KeyValue{
			textPair(operationKey, "invoke_agent"), textPair("gen_ai.agent.name", "support"), textPair("gen_ai.conversation.id", conversation), textPair("user.id", user),
		}
	},
	model: func(history []workload.Message, reply workload.Message) []*common.KeyValue {
		return []*common.KeyValue{
			textPair(operationKey, "chat"), textPair("gen_ai.provider.name", "openai"), textPair("gen_ai.request.model", "gpt-4o"),
			countPair("gen_ai.usage.input_tokens", tokens(history...)), countPair("gen_ai.usage.output_tokens", tokens(reply)),
			textPair("gen_ai.input.messages", genAIMessages(history...)), textPair("gen_ai.output.messages", genAIMessages(reply)),
		}
	},
	tool: func(call workload.ToolCall, result string) []*common.KeyValue {
		return []*common.KeyValue{
			textPair(operationKey, "execute_tool"), textPair("gen_ai.tool.name", call.Function.Name), textPair("gen_ai.tool.call.id", call.ID),
			textPair("gen_ai.tool.call.arguments", call.Function.Arguments), textPair("gen_ai.tool.call.result", result),
		}
	},
}

func genAIMessages(messages ...workload.Message) string {
	type part struct {
		Type      string `json:"type"`
		Content   string `json:"content,omitempty"`
		ID        string `json:"id,omitempty"`
		Name      string `json:"name,omitempty"`
		Arguments string `json:"arguments,omitempty"`
		Response  string `json:"response,omitempty"`
	}
	type message struct {
		Role  string `json:"role"`
		Parts []part `json:"parts"`
	}
	list := make([]message, len(messages))
	for i, m := range messages {
		list[i].Role = m.Role
		if m.Role == "tool" {
			list[i].Parts = []part{{Type: "tool_call_response", ID: m.CallID, Response: m.Content}}
		} else if m.Content != "" {
			list[i].Parts = []part{{Type: "text", Content: m.Content}}
		}
		for _, call := range m.Calls {
			list[i].Parts = append(list[i].Parts, part{Type: "tool_call", ID: call.ID, Name: call.Function.Name, Arguments: call.Function.Arguments})
		}
	}
	text, _ := json.Marshal(list) // it holds only texts
	return string(text)
}

// openInference has each message twice, as its instrumentations do: in the whole request, and in attributes of its own.
var openInference = dialect{
	name: "OpenInference's attributes",
	agent: func(conversation, user, asked, answer string) []*common.KeyValue {
		return []*common.KeyValue{
			textPair(spanKindKey, "AGENT"), textPair("session.id", conversation), textPair("user.id", user), textPair("input.value", asked), textPair("output.value", answer),
		}
	},
	model: func(history []workload.Message, reply workload.Message) []*common.KeyValue {
		return slices.Concat([]*common.KeyValue{
			textPair(spanKindKey, "LLM"), textPair("llm.provider", "openai"), textPair("llm.model_name", "gpt-4o"),
			countPair("llm.token_count.prompt", tokens(history...)), countPair("llm.token_count.completion", tokens(reply)),
		}, flatMessages("input", history...), flatMessages("output", reply))
	},
	tool: func(call workload.ToolCall, result string) []*common.KeyValue {
		return []*common.KeyValue{
			textPair(spanKindKey, "TOOL"), textPair("tool.name", call.Function.Name), textPair("input.value", call.Function.Arguments), textPair("output.value", result),
		}
	},
}

const spanKindKey = "openinference.span.kind"

func flatMessages(side string, messages ...workload.Message) []*common.KeyValue {
	whole, _ := json.Marshal(map[string]any{"model": "gpt-4o", "messages": messages}) // it holds only texts
	attributes := []*common.KeyValue{textPair(side+".mime_type", "application/json"), textPair(side+".value", string(whole))}
	for i, m := range messages {
		add := func(name, text string) {
			if text != "" {
				attributes = append(attributes, textPair(fmt.Sprintf("llm.%s_messages.%d.message.%s", side, i, name), text))
			}
		}
		add("role", m.Role)
		add("content", m.Content)
		add("tool_call_id", m.CallID)
		for j, call := range m.Calls {
			prefix := fmt.Sprintf("tool_calls.%d.tool_call.", j)
			add(prefix+"id", call.ID)
			add(prefix+"function.name", call.Function.Name)
			add(prefix+"function.arguments", call.Function.Arguments)
		}
	}
	return attributes
}
