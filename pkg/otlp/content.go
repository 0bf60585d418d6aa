package otlp

import (
	"slices"
	"strings"

	"github.com/aep-pipeline/aep-pipeline/pkg/eventjson/redact"
)

// The attributes in which spans carry what was said and done.
var (
	promptAttributes = []string{
		"gen_ai.input.messages", "gen_ai.system_instructions", "gen_ai.prompt", "llm.input_messages", "input.value",
		"ai.prompt.messages", "traceloop.entity.input", "gcp.vertex.agent.llm_request", "langfuse.observation.input", "user_prompt",
	}
	replyAttributes = []string{
		"gen_ai.output.messages", "gen_ai.completion", "llm.output_messages", "output.value", "ai.response.text", "ai.response.toolCalls",
		"traceloop.entity.output", "gcp.vertex.agent.llm_response", "langfuse.observation.output", "final_result",
	}
	argumentAttributes = []string{"gen_ai.tool.call.arguments", "tool_arguments", "input.value", "ai.toolCall.args", "gcp.vertex.agent.tool_call_args"}
	resultAttributes   = []string{"gen_ai.tool.call.result", "tool_response", "output.value", "ai.toolCall.result", "gcp.vertex.agent.tool_response"}
)

// Where spans and native events have the same. Some dialects spread a message over numbered attributes.
var (
	promptPaths = append(spanPaths(promptAttributes...), "payload.input_messages.content",
		spanAttributes+".gen_ai.prompt.0.content", spanAttributes+".llm.input_messages.0.message.content")
	replyPaths = append(spanPaths(replyAttributes...), "payload.output_messages.content",
		spanAttributes+".gen_ai.completion.0.content", spanAttributes+".llm.output_messages.0.message.content")
	attributePaths = []string{spanAttributes, "payload.span.events.attributes"}
)

const spanAttributes = "payload.span.attributes"

func spanPaths(attributes ...string) (paths []string) {
	for _, name := range attributes {
		paths = append(paths, spanAttributes+"."+name)
	}
	return paths
}

// logAliases let the rules that were written for spans cover a record whose body is like some paths of theirs.
func logAliases(body ...string) []redact.Alias {
	aliases := []redact.Alias{
		{Path: []string{"payload", "log", "scope"}, Like: []string{"payload.span.scope"}},
		{Path: []string{"payload", "log", "resource"}, Like: []string{"payload.span.resource"}},
		{Path: []string{"payload", "log", "attributes"}, Like: attributePaths},
		{Path: []string{"payload", "log", "body"}, Like: slices.Concat(attributePaths, body)},
	}
	add := func(like []string, attributes ...string) {
		for _, name := range attributes {
			aliases = append(aliases, redact.Alias{Path: []string{"payload", "log", "attributes", name}, Like: like})
		}
	}
	// Those with no dot are Claude Code's and Codex's. body is a whole request to a model, or a whole reply.
	add(promptPaths, "gen_ai.input.messages", "gen_ai.system_instructions", "prompt", "prompt_text", "system_prompt")
	add(replyPaths, "gen_ai.output.messages", "response")
	add(slices.Concat(promptPaths, replyPaths), "body")
	add(spanPaths(argumentAttributes...), "arguments", "tool_input", "tool_parameters")
	add(spanPaths(resultAttributes...), "output")
	return aliases
}

var promptAliases, replyAliases, otherAliases = logAliases(promptPaths...), logAliases(replyPaths...), logAliases()

// aliasesOf returns those of a log record with a name.
func aliasesOf(name []byte) []redact.Alias {
	switch name := string(name); {
	case name == "gen_ai.choice":
		return replyAliases
	case strings.HasPrefix(name, "gen_ai.") && strings.HasSuffix(name, ".message"):
		return promptAliases
	}
	return otherAliases
}
