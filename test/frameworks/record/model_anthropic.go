package main

import (
	"net/http"

	"github.com/tidwall/gjson"
)

var anthropicAPI = api{whole: anthropicMessage, stream: anthropicEvents, failure: anthropicError}

func anthropicError(e entry) object {
	kind := "api_error"
	if e.status == http.StatusBadRequest {
		kind = "invalid_request_error"
	}
	return object{"type": "error", "error": object{"type": kind, "message": e.text}}
}

func anthropicMessage(e entry) object {
	stop := "end_turn"
	if e.call != nil {
		stop = "tool_use"
	}
	return object{
		"id": "msg_" + e.id, "type": "message", "role": "assistant", "model": e.model,
		"content": []object{anthropicBlock(e)}, "stop_reason": stop, "stop_sequence": nil, "usage": anthropicUsage(e),
	}
}

func anthropicBlock(e entry) object {
	if e.call != nil {
		return object{"type": "tool_use", "id": "toolu_" + e.id, "name": e.call.name, "input": e.call.arguments}
	}
	return object{"type": "text", "text": e.text}
}

// anthropicUsage leaves cached tokens out of the input, as Anthropic does.
func anthropicUsage(e entry) object {
	return object{
		"input_tokens": uncached(e.usage), "output_tokens": e.usage.OutputTokens,
		"cache_read_input_tokens": e.usage.CacheReadTokens, "cache_creation_input_tokens": e.usage.CacheWriteTokens,
	}
}

func anthropicEvents(e entry, _ gjson.Result) []any {
	whole, usage := anthropicMessage(e), anthropicUsage(e)
	start := with(whole, object{"content": []object{}, "stop_reason": nil, "usage": with(usage, object{"output_tokens": 1})})
	events := []any{object{"type": "message_start", "message": start}}
	add := func(kind string, fields object) {
		events = append(events, with(fields, object{"type": "content_block_" + kind, "index": 0}))
	}
	if e.call != nil {
		add("start", object{"content_block": with(anthropicBlock(e), object{"input": object{}})})
		add("delta", object{"delta": object{"type": "input_json_delta", "partial_json": toJSON(e.call.arguments)}})
	} else {
		add("start", object{"content_block": object{"type": "text", "text": ""}})
		for _, piece := range pieces(e.text) {
			add("delta", object{"delta": object{"type": "text_delta", "text": piece}})
		}
	}
	add("stop", object{})
	return append(events,
		object{"type": "message_delta", "delta": object{"stop_reason": whole["stop_reason"], "stop_sequence": nil}, "usage": usage},
		object{"type": "message_stop"})
}
