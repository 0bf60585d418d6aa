package usage_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/tidwall/gjson"

	"github.com/aep-pipeline/aep-pipeline/pkg/run/usage"
)

func TestEachProvidersObjectGivesTheSameTokens(t *testing.T) {
	thought := usage.Tokens{Input: 1000, CacheRead: 300, Output: 90, Reasoning: 40}
	wrote := usage.Tokens{Input: 1000, CacheRead: 300, CacheWrite: 50, CacheWrite1h: 20, Output: 90}
	for name, c := range map[string]struct {
		object string
		want   usage.Tokens
	}{
		"ours": {`{"input_tokens":1000,"cache_read_tokens":300,"cache_write_tokens":50,"cache_write_1h_tokens":20,"output_tokens":90}`, wrote},
		"Anthropic": {`{"input_tokens":650,"cache_read_input_tokens":300,"cache_creation_input_tokens":50,"output_tokens":90,
			"cache_creation":{"ephemeral_5m_input_tokens":30,"ephemeral_1h_input_tokens":20},"server_tool_use":null}`, wrote},
		"Bedrock": {`{"inputTokens":650,"outputTokens":90,"totalTokens":1090,"cacheReadInputTokens":300,"cacheWriteInputTokens":50,
			"cacheDetails":[{"ttl":"1h","inputTokens":20},{"ttl":"5m","inputTokens":30}]}`, wrote},
		"LiteLLM": {`{"prompt_tokens":1000,"completion_tokens":90,"cache_read_input_tokens":300,"cache_creation_input_tokens":50,
			"prompt_tokens_details":{"cached_tokens":300,"cache_creation_token_details":{"ephemeral_1h_input_tokens":20}}}`, wrote},
		"OpenAI chat": {`{"prompt_tokens":1000,"completion_tokens":90,"total_tokens":1090,
			"prompt_tokens_details":{"cached_tokens":300,"audio_tokens":0},"completion_tokens_details":{"reasoning_tokens":40}}`, thought},
		"OpenAI responses": {`{"input_tokens":1000,"input_tokens_details":{"cached_tokens":300},
			"output_tokens":90,"output_tokens_details":{"reasoning_tokens":40},"total_tokens":1090}`, thought},
		"xAI": {`{"prompt_tokens":1000,"completion_tokens":50,"total_tokens":1090,
			"prompt_tokens_details":{"cached_tokens":300},"completion_tokens_details":{"reasoning_tokens":40}}`, thought},
		"DeepSeek": {`{"prompt_tokens":1000,"completion_tokens":90,"prompt_cache_hit_tokens":300,"prompt_cache_miss_tokens":700,
			"completion_tokens_details":{"reasoning_tokens":40}}`, thought},
		"Gemini": {`{"promptTokenCount":900,"toolUsePromptTokenCount":100,"cachedContentTokenCount":300,
			"candidatesTokenCount":50,"thoughtsTokenCount":40,"totalTokenCount":1090}`, thought},
		"Gemini in Python": {`{"prompt_token_count":1000,"cached_content_token_count":300,"candidates_token_count":50,
			"thoughts_token_count":40,"tool_use_prompt_token_count":null,"prompt_tokens_details":[{"modality":"TEXT","token_count":1000}]}`, thought},
		"LangChain": {`{"input_tokens":1000,"output_tokens":90,"input_token_details":{"cache_read":300},"output_token_details":{"reasoning":40}}`, thought},
		"AI SDK":    {`{"inputTokens":1000,"outputTokens":90,"inputTokenDetails":{"cacheReadTokens":300},"outputTokenDetails":{"reasoningTokens":40}}`, thought},
	} {
		assert.Equal(t, c.want, usage.Read(gjson.Parse(c.object)).Whole(""), name)
	}
}

func TestWhatIsNoCountIsIgnored(t *testing.T) {
	for _, object := range []string{``, `7`, `[{"input_tokens":1}]`, `{"input_tokens":"1","output_tokens":-1,"total_tokens":1e13,"cache_creation":5}`} {
		assert.Zero(t, usage.Read(gjson.Parse(object)), object)
	}
}

func TestATotalShowsWhatThePartsLeftOut(t *testing.T) {
	type tokens = usage.Tokens
	for name, c := range map[string]struct {
		model string
		parts tokens
		total int64
		want  tokens
	}{
		"unnamed thinking":      {"gemini-2.5-flash", tokens{Input: 1000, Output: 200}, 1700, tokens{Input: 1000, Output: 700, Reasoning: 500}},
		"thinking beside cache": {"gemini-2.5-flash", tokens{Input: 1000, CacheRead: 300, Output: 200}, 1700, tokens{Input: 1000, CacheRead: 300, Output: 700, Reasoning: 500}},
		"unnamed cache":         {"us.anthropic.claude-haiku-4-5", tokens{Input: 1000, Output: 200}, 1700, tokens{Input: 1500, CacheRead: 500, Output: 200}},
		"named thinking":        {"m", tokens{Input: 1000, Output: 200, Reasoning: 50}, 1250, tokens{Input: 1000, Output: 250, Reasoning: 50}},
		"named cache":           {"m", tokens{Input: 1000, CacheRead: 500, Output: 200}, 1700, tokens{Input: 1500, CacheRead: 500, Output: 200}},
		"both named":            {"m", tokens{Input: 9, CacheWrite: 5, Output: 4, Reasoning: 2}, 20, tokens{Input: 14, CacheWrite: 5, Output: 6, Reasoning: 2}},
		"an embedding":          {"m", tokens{}, 8, tokens{Input: 8}},
		"no output":             {"m", tokens{Input: 5}, 8, tokens{Input: 5, Output: 3}},
		"a total too small":     {"m", tokens{Input: 5, Output: 5}, 8, tokens{Input: 5, Output: 5}},
		"a total without cache": {"m", tokens{Input: 5, CacheRead: 90, Output: 5}, 10, tokens{Input: 95, CacheRead: 90, Output: 5}},
	} {
		assert.Equal(t, c.want, usage.Reported{Tokens: c.parts, Total: c.total}.Whole(c.model), name)
	}
}
