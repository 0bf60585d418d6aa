package usage

import "github.com/tidwall/gjson"

// maxTokens is past any real count, and leaves room for sums.
const maxTokens = 1e12

// Read reads a usage object: our own, or that of Anthropic, OpenAI (chat or responses),
// Gemini, Bedrock, LangChain or the AI SDK. A count that is not a number from 0 to 10¹² is ignored.
func Read(object gjson.Result) Reported {
	var r reader
	if object.IsObject() {
		object.ForEach(r.member)
	}
	r.Input += r.toolPrompt
	r.CacheWrite = max(r.CacheWrite, r.cacheWrite5m+r.CacheWrite1h)
	// Gateways add Anthropic's cache counts to OpenAI's form, whose prompt includes them.
	r.CacheApart = r.CacheApart && !r.openAIChat
	return r.Reported
}

type reader struct {
	Reported
	toolPrompt, cacheWrite5m int64
	openAIChat               bool
}

func (r *reader) member(name, v gjson.Result) bool {
	switch name.Str {
	case "input_tokens", "inputTokens", "promptTokenCount", "prompt_token_count":
		raise(&r.Input, v)
	case "prompt_tokens", "promptTokens":
		raise(&r.Input, v)
		r.openAIChat = r.openAIChat || count(v) > 0
	case "toolUsePromptTokenCount", "tool_use_prompt_token_count":
		raise(&r.toolPrompt, v)
	case "output_tokens", "outputTokens", "completion_tokens", "completionTokens", "candidatesTokenCount", "candidates_token_count":
		raise(&r.Output, v)
	case "total_tokens", "totalTokens", "totalTokenCount", "total_token_count":
		raise(&r.Total, v)
	case "cache_read_tokens", "cached_input_tokens", "cachedInputTokens", "prompt_cache_hit_tokens", "cachedContentTokenCount", "cached_content_token_count":
		raise(&r.CacheRead, v)
	case "cache_write_tokens":
		raise(&r.CacheWrite, v)
	case "cache_write_1h_tokens":
		raise(&r.CacheWrite1h, v)
	case "cache_read_input_tokens", "cacheReadInputTokens":
		raise(&r.CacheRead, v)
		r.CacheApart = r.CacheApart || count(v) > 0
	case "cache_creation_input_tokens", "cacheCreationInputTokens", "cacheWriteInputTokens":
		raise(&r.CacheWrite, v)
		r.CacheApart = r.CacheApart || count(v) > 0
	case "reasoning_tokens", "reasoningTokens", "reasoning_output_tokens":
		raise(&r.Reasoning, v)
	case "thoughtsTokenCount", "thoughts_token_count":
		raise(&r.Reasoning, v)
		r.ReasoningApart = r.ReasoningApart || count(v) > 0
	case "cache_creation", "prompt_tokens_details", "input_tokens_details", "input_token_details", "inputTokenDetails",
		"completion_tokens_details", "output_tokens_details", "output_token_details", "outputTokenDetails":
		v.ForEach(r.detail)
	case "cacheDetails":
		raise(&r.CacheWrite1h, v.Get(`#(ttl=="1h").inputTokens`))
	}
	return true
}

func (r *reader) detail(name, v gjson.Result) bool {
	switch name.Str {
	case "cached_tokens", "cache_read", "cacheReadTokens":
		raise(&r.CacheRead, v)
	case "cache_write_tokens", "cache_creation_tokens", "cache_creation", "cacheWriteTokens":
		raise(&r.CacheWrite, v)
	case "ephemeral_5m_input_tokens":
		raise(&r.cacheWrite5m, v)
	case "ephemeral_1h_input_tokens":
		raise(&r.CacheWrite1h, v)
	case "cache_creation_token_details":
		raise(&r.CacheWrite1h, v.Get("ephemeral_1h_input_tokens"))
	case "reasoning_tokens", "thinking_tokens", "reasoning", "reasoningTokens":
		raise(&r.Reasoning, v)
	}
	return true
}

// raise keeps the larger count, as an object may give one under two names, and leave either at 0.
func raise(n *int64, v gjson.Result) { *n = max(*n, count(v)) }

func count(v gjson.Result) int64 {
	if v.Type != gjson.Number || v.Num < 0 || v.Num > maxTokens {
		return 0
	}
	return int64(v.Num)
}
