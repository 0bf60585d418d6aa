package main

import (
	"net/http"
	"time"

	"github.com/tidwall/gjson"
)

var (
	chatCompletionsAPI = api{whole: chatCompletion, stream: chatChunks, failure: openAIError}
	responsesAPI       = api{whole: response, stream: responseEvents, failure: openAIError}
)

func openAIError(e entry) object {
	kind := "server_error"
	if e.status == http.StatusBadRequest {
		kind = "invalid_request_error"
	}
	return object{"error": object{"message": e.text, "type": kind, "param": nil, "code": nil}}
}

func chatCompletion(e entry) object {
	message, finish := object{"role": "assistant", "content": e.text}, "stop"
	if e.call != nil {
		message, finish = object{"role": "assistant", "content": nil, "tool_calls": []object{chatToolCall(e)}}, "tool_calls"
	}
	return with(chatHead(e, "chat.completion"), object{
		"choices": []object{{"index": 0, "message": message, "finish_reason": finish}},
		"usage":   chatUsage(e),
	})
}

func chatChunks(e entry, request gjson.Result) []any {
	head := chatHead(e, "chat.completion.chunk")
	chunk := func(delta object, finish any) object {
		return with(head, object{"choices": []object{{"index": 0, "delta": delta, "finish_reason": finish}}})
	}
	chunks := []any{chunk(object{"role": "assistant"}, nil)}
	if e.call != nil {
		toolCall := with(chatToolCall(e), object{"index": 0})
		chunks = append(chunks, chunk(object{"tool_calls": []object{toolCall}}, nil), chunk(object{}, "tool_calls"))
	} else {
		for _, piece := range pieces(e.text) {
			chunks = append(chunks, chunk(object{"content": piece}, nil))
		}
		chunks = append(chunks, chunk(object{}, "stop"))
	}
	// OpenAI bills a stream either way, but tells only a client that asks.
	if request.Get("stream_options.include_usage").Bool() {
		chunks = append(chunks, with(head, object{"choices": []object{}, "usage": chatUsage(e)}))
	}
	return append(chunks, "[DONE]")
}

func chatHead(e entry, kind string) object {
	return object{"id": "chatcmpl-" + e.id, "object": kind, "created": time.Now().Unix(), "model": e.model}
}

func chatToolCall(e entry) object {
	return object{
		"id": "call_" + e.id, "type": "function",
		"function": object{"name": e.call.name, "arguments": toJSON(e.call.arguments)},
	}
}

func chatUsage(e entry) object {
	u := e.usage
	return object{
		"prompt_tokens": u.InputTokens, "completion_tokens": u.OutputTokens, "total_tokens": u.InputTokens + u.OutputTokens,
		"prompt_tokens_details":     object{"cached_tokens": u.CacheReadTokens},
		"completion_tokens_details": object{"reasoning_tokens": u.ReasoningTokens},
	}
}

func response(e entry) object {
	u := e.usage
	return object{
		"id": "resp_" + e.id, "object": "response", "created_at": time.Now().Unix(), "model": e.model,
		"status": "completed", "error": nil, "incomplete_details": nil,
		"parallel_tool_calls": true, "tool_choice": "auto", "tools": []object{},
		"output": []object{responseItem(e)},
		"usage": object{
			"input_tokens": u.InputTokens, "output_tokens": u.OutputTokens, "total_tokens": u.InputTokens + u.OutputTokens,
			"input_tokens_details":  object{"cached_tokens": u.CacheReadTokens, "cache_write_tokens": u.CacheWriteTokens},
			"output_tokens_details": object{"reasoning_tokens": u.ReasoningTokens},
		},
	}
}

func responseItem(e entry) object {
	if e.call != nil {
		item := object{
			"type": "function_call", "id": "fc_" + e.id, "status": "completed",
			"call_id": "call_" + e.id, "name": e.call.name, "arguments": toJSON(e.call.arguments),
		}
		if e.call.namespace != "" {
			item["namespace"] = e.call.namespace
		}
		return item
	}
	return object{
		"type": "message", "id": "msg_" + e.id, "status": "completed", "role": "assistant",
		"content": []object{outputText(e.text)},
	}
}

func outputText(text string) object {
	return object{"type": "output_text", "text": text, "annotations": []object{}}
}

func responseEvents(e entry, _ gjson.Result) []any {
	var events []any
	add := func(kind string, fields object) {
		events = append(events, with(fields, object{"type": "response." + kind, "sequence_number": len(events)}))
	}
	whole, item := response(e), responseItem(e)
	inItem := object{"item_id": item["id"], "output_index": 0}
	add("created", object{"response": with(whole, object{"status": "in_progress", "output": []object{}, "usage": nil})})
	if e.call != nil {
		add("output_item.added", object{"output_index": 0, "item": with(item, object{"status": "in_progress", "arguments": ""})})
		add("function_call_arguments.delta", with(inItem, object{"delta": item["arguments"]}))
		add("function_call_arguments.done", with(inItem, object{"arguments": item["arguments"], "name": e.call.name}))
	} else {
		inPart := with(inItem, object{"content_index": 0})
		add("output_item.added", object{"output_index": 0, "item": with(item, object{"status": "in_progress", "content": []object{}})})
		add("content_part.added", with(inPart, object{"part": outputText("")}))
		for _, piece := range pieces(e.text) {
			add("output_text.delta", with(inPart, object{"delta": piece, "logprobs": []object{}}))
		}
		add("output_text.done", with(inPart, object{"text": e.text, "logprobs": []object{}}))
		add("content_part.done", with(inPart, object{"part": outputText(e.text)}))
	}
	add("output_item.done", object{"output_index": 0, "item": item})
	add("completed", object{"response": whole})
	return events
}
