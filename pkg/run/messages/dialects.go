package messages

// dialect is where one family of instrumentations puts what was said.
type dialect struct {
	// input and output are attributes that hold messages, whole or flattened
	// under that prefix. Of each, the first that has any is used.
	input, output []string
	// system holds instructions, and toolCalls calls, that are sent apart from the messages.
	system, toolCalls []string
	// plainInput and plainOutput hold any text, shown where there are no messages.
	plainInput, plainOutput []string
}

var dialects = []dialect{
	{ // OpenTelemetry GenAI, with its former names and common misspellings
		system:      []string{"gen_ai.system_instructions"},
		input:       []string{"gen_ai.input.messages", "gen_ai.prompt"},
		output:      []string{"gen_ai.output.messages", "gen_ai.completion"},
		plainInput:  []string{"gen_ai.tool.call.arguments"},
		plainOutput: []string{"gen_ai.tool.call.result"},
	},
	{ // OpenInference
		input:       []string{"llm.input_messages"},
		output:      []string{"llm.output_messages"},
		plainInput:  []string{"input.value"},
		plainOutput: []string{"output.value"},
	},
	{ // OpenLLMetry
		plainInput:  []string{"traceloop.entity.input"},
		plainOutput: []string{"traceloop.entity.output"},
	},
	{ // Vercel AI SDK
		input:       []string{"ai.prompt.messages", "ai.prompt"},
		output:      []string{"ai.response.text", "ai.response.object"},
		toolCalls:   []string{"ai.response.toolCalls"},
		plainInput:  []string{"ai.toolCall.args"},
		plainOutput: []string{"ai.toolCall.result"},
	},
	{ // Codon
		plainInput:  []string{"codon.node.input"},
		plainOutput: []string{"codon.node.output"},
	},
}

// Before GenAI had attributes for content, each message was a span event.
var (
	inputEventRoles = map[string]string{
		"gen_ai.system.message": "system", "gen_ai.user.message": "user",
		"gen_ai.assistant.message": "assistant", "gen_ai.tool.message": "tool",
	}
	outputEventRoles = map[string]string{"gen_ai.choice": "assistant"}
)

// The names that the dialects give to the members of a message and its parts.
var (
	eventBodyKeys = []string{"gen_ai.event.content"}
	textPartTypes = []string{"text", "input_text", "output_text", "reasoning"}
	wrapperKeys   = []string{"message", "message_content", "tool_call", "function"}
	contentKeys   = []string{"parts", "contents", "content", "text"}
	resultKeys    = []string{"response", "result", "output", "content"}
	callIDKeys    = []string{"tool_call_id", "toolCallId", "tool_use_id", "id"}
	callNameKeys  = []string{"name", "toolName"}
	argumentKeys  = []string{"arguments", "args", "input"}
	callPartTypes = []string{"tool_call", "tool-call", "tool_use"}
	resultTypes   = []string{"tool_call_response", "tool-result", "tool_result"}
)
