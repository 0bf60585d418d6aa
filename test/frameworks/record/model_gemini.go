package main

import (
	"net/http"

	"github.com/tidwall/gjson"
)

var geminiAPI = api{whole: geminiResponse, stream: geminiChunks, failure: geminiError}

func geminiError(e entry) object {
	status := "UNAVAILABLE"
	if e.status == http.StatusBadRequest {
		status = "INVALID_ARGUMENT"
	}
	return object{"error": object{"code": e.status, "message": e.text, "status": status}}
}

func geminiResponse(e entry) object {
	if e.call != nil {
		return geminiChunk(e, object{"functionCall": object{"name": e.call.name, "args": e.call.arguments}}, true)
	}
	return geminiChunk(e, object{"text": e.text}, true)
}

func geminiChunks(e entry, _ gjson.Result) []any {
	if e.call != nil {
		return []any{geminiResponse(e)}
	}
	var chunks []any
	texts := pieces(e.text)
	for i, text := range texts {
		chunks = append(chunks, geminiChunk(e, object{"text": text}, i == len(texts)-1))
	}
	return chunks
}

// geminiChunk leaves thoughts out of the output's count, as Gemini does.
func geminiChunk(e entry, part object, last bool) object {
	candidate := object{"index": 0, "content": object{"role": "model", "parts": []object{part}}}
	chunk := object{"responseId": e.id, "modelVersion": e.model, "candidates": []object{candidate}}
	if last {
		u := e.usage
		candidate["finishReason"] = "STOP"
		chunk["usageMetadata"] = object{
			"promptTokenCount": u.InputTokens, "cachedContentTokenCount": u.CacheReadTokens,
			"candidatesTokenCount": u.OutputTokens - u.ReasoningTokens, "thoughtsTokenCount": u.ReasoningTokens,
			"totalTokenCount": u.InputTokens + u.OutputTokens,
		}
	}
	return chunk
}
