package otlp

import (
	"slices"
	"strings"

	"github.com/aep-pipeline/aep-pipeline/pkg/eventjson/redact"
	"github.com/aep-pipeline/aep-pipeline/pkg/otlp/dialect"
)

// A log record carries what a span has in its attributes, under other names.
// Its aliases make the redaction rules that were written for spans cover it too.

// The attributes in which spans carry what was said and done. The dialects' table
// has one fact for a question and for a tool's arguments, so those are parted here.
var (
	promptAttributes = append(dialect.Names(dialect.InputMessages, dialect.Instructions),
		"input.value", "traceloop.entity.input", "langfuse.observation.input", "user_prompt")
	replyAttributes = append(dialect.Names(dialect.OutputMessages, dialect.ToolCalls),
		"output.value", "traceloop.entity.output", "langfuse.observation.output", "ai.response.text", "final_result", "response.model_output")
	argumentAttributes = []string{"gen_ai.tool.call.arguments", "tool_arguments", "input.value", "ai.toolCall.args", "gcp.vertex.agent.tool_call_args"}
	resultAttributes   = []string{"gen_ai.tool.call.result", "tool_response", "output.value", "ai.toolCall.result", "gcp.vertex.agent.tool_response"}
)

// Where spans and native events have a message. Some dialects give each its own attributes, by number.
var (
	promptPaths    = slices.Concat(spanPaths(promptAttributes...), spanPaths("gen_ai.prompt.0", "llm.input_messages.0.message"), []string{"payload.input_messages"})
	replyPaths     = slices.Concat(spanPaths(replyAttributes...), spanPaths("gen_ai.completion.0", "llm.output_messages.0.message"), []string{"payload.output_messages"})
	attributePaths = []string{"payload.span.attributes", "payload.span.events.attributes"}
)

var (
	otherAliases  = slices.Concat(attributeAliases(), []redact.Alias{inLog(attributePaths, "body")})
	promptAliases = slices.Concat(otherAliases, []redact.Alias{inLog(promptPaths, "body")})
	replyAliases  = slices.Concat(otherAliases, []redact.Alias{inLog(replyPaths, "body"), inLog(replyPaths, "body", "message")})
)

func spanPaths(attributes ...string) (paths []string) {
	for _, name := range attributes {
		paths = append(paths, "payload.span.attributes."+name)
	}
	return paths
}

// textOf returns the paths of some messages' text.
func textOf(messages []string) (paths []string) {
	for _, path := range messages {
		paths = append(paths, path+".content")
	}
	return paths
}

func inLog(like []string, names ...string) redact.Alias {
	return redact.Alias{Path: append([]string{"payload", "log"}, names...), Like: like}
}

func attributeAliases() []redact.Alias {
	aliases := []redact.Alias{
		inLog([]string{"payload.span.scope"}, "scope"), inLog([]string{"payload.span.resource"}, "resource"), inLog(attributePaths, "attributes"),
	}
	add := func(like []string, attributes ...string) {
		for _, name := range attributes {
			aliases = append(aliases, inLog(like, "attributes", name))
		}
	}
	// The names with no dot are Claude Code's and Codex's. body is a whole request to a model, or a whole reply.
	add(textOf(promptPaths), "gen_ai.input.messages", "gen_ai.system_instructions", "prompt", "prompt_text", "system_prompt", "content", "body")
	add(textOf(replyPaths), "gen_ai.output.messages", "response", "body")
	add(spanPaths(argumentAttributes...), "arguments", "tool_input", "tool_parameters")
	add(spanPaths(resultAttributes...), "output")
	return aliases
}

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
