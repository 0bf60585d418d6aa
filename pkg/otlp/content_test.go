package otlp_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	logs "go.opentelemetry.io/proto/slim/otlp/logs/v1"

	"github.com/aep-pipeline/aep-pipeline/pkg/aep"
	"github.com/aep-pipeline/aep-pipeline/pkg/eventjson/redact"
)

// leaks returns the names of the records that still have the word "hush" under some rules.
func leaks(t *testing.T, rules redact.Rules, records map[string]*logs.LogRecord) (names []string) {
	redactor, err := redact.Compile(rules)
	require.NoError(t, err)
	for name, record := range records {
		event := eventOfLog(t, record)
		redacted, err := redactor.Event(event.JSON, event.Aliases...)
		require.NoError(t, err)
		if redacted != nil {
			_, err = aep.Parse(redacted)
			require.NoError(t, err)
		}
		if redacted == nil || strings.Contains(string(redacted), "hush") {
			names = append(names, name)
		}
	}
	return names
}

func TestRulesForASpansMessagesCoverThoseOfLogs(t *testing.T) {
	parts := []any{attributes("role", "user", "parts", []any{attributes("content", "hush")})}
	prompts := map[string]*logs.LogRecord{
		"a message":     traced(attributes("content", "hush"), "event.name", "gen_ai.user.message"),
		"instructions":  traced(attributes("content", "hush"), "event.name", "gen_ai.system.message"),
		"input details": traced(nil, "gen_ai.input.messages", parts),
		"a prompt":      untraced("claude_code.user_prompt", "prompt", "hush"),
	}
	replies := map[string]*logs.LogRecord{
		"a choice":       traced(attributes("message", attributes("content", "hush")), "event.name", "gen_ai.choice"),
		"ADK's choice":   traced(attributes("content", attributes("text", "hush")), "event.name", "gen_ai.choice"),
		"output details": traced(nil, "gen_ai.output.messages", parts),
		"a response":     untraced(nil, "event.name", "codex.agent_response", "response", "hush"),
	}
	for _, path := range []string{
		"gen_ai.input.messages", "payload.span.attributes.gen_ai.input.*", "gen_ai.prompt.*", "gen_ai.prompt.*.content",
		"llm.input_messages.*.message.content", "input.value", "ai.prompt", "payload.input_messages",
	} {
		rules := redact.Rules{Fields: []string{path}}
		assert.Empty(t, leaks(t, rules, prompts), path)
		assert.Len(t, leaks(t, rules, replies), len(replies), path)
	}
	for _, path := range []string{"gen_ai.output.messages", "gen_ai.completion.*.content", "llm.output_messages", "output.value", "output_messages"} {
		rules := redact.Rules{Fields: []string{path}}
		assert.Empty(t, leaks(t, rules, replies), path)
		assert.Len(t, leaks(t, rules, prompts), len(prompts), path)
	}
}

func TestRulesForASpansAttributesCoverThoseOfLogs(t *testing.T) {
	records := map[string]*logs.LogRecord{"an attribute": traced(nil, "card.number", "hush"), "a body": traced(attributes("card", attributes("number", "hush")))}
	for _, path := range []string{"card.number", "attributes.card", "payload.span.attributes.card.*", "span.events.attributes.card.number", "span.attributes"} {
		assert.Empty(t, leaks(t, redact.Rules{Fields: []string{path}}, records), path)
	}
	assert.Len(t, leaks(t, redact.Rules{Fields: []string{"span.attributes.card.type", "span.resource.card"}}, records), 2)

	tool := map[string]*logs.LogRecord{"Codex's": untraced(nil, "arguments", "hush", "output", "hush"), "Claude Code's": untraced(nil, "tool_input", "hush")}
	assert.Empty(t, leaks(t, redact.Rules{Fields: []string{"gen_ai.tool.call.*"}}, tool))
}

func TestAPatternForJSONInAStringCoversAStructuredValue(t *testing.T) {
	records := map[string]*logs.LogRecord{"structured": traced(attributes("arguments", attributes("pin", "hush"))), "text": traced(`{"pin":"hush","pin": "x"}`)}
	rule := func(regex string) redact.Rules {
		return redact.Rules{Patterns: []redact.Pattern{{Name: "pin", Regex: regex}}}
	}
	assert.Empty(t, leaks(t, rule(`"pin":"(?P<secret>[^"]+)"`), records))
	assert.Equal(t, []string{"text"}, leaks(t, rule(`"pin": "[^"]+"`), records))
	assert.Len(t, leaks(t, rule(`"pin":"\d+"`), records), 2)
}
