package otlp

import "github.com/aep-pipeline/aep-pipeline/pkg/aep"

// Kind is an event's payload.kind.
type Kind string

// The kinds.
const (
	KindAgent     Kind = "agent"
	KindChain     Kind = "chain"
	KindModel     Kind = "model"
	KindTool      Kind = "tool"
	KindRetrieval Kind = "retrieval"
	KindMemory    Kind = "memory"
	KindGuardrail Kind = "guardrail"
	KindOther     Kind = "other"
)

// The values of an event's schema.
const (
	SchemaModelCall = "aep.llm.call/1"
	SchemaSpan      = "aep.span/1"
)

// class is what a span is. One without types takes them from its place in the trace.
type class struct {
	kind       Kind
	ok, failed aep.Type
}

var (
	agent       = class{KindAgent, aep.TaskCompleted, aep.TaskFailed}
	modelCall   = class{KindModel, aep.ToolResult, aep.ToolResult}
	toolCall    = class{KindTool, aep.ToolResult, aep.ToolResult}
	retrieval   = class{KindRetrieval, aep.MemoryRead, aep.MemoryRead}
	memoryRead  = class{KindMemory, aep.MemoryRead, aep.MemoryRead}
	memoryWrite = class{KindMemory, aep.MemoryWrite, aep.MemoryWrite}
	preparation = class{KindOther, aep.TaskUpdated, aep.ErrorRaised}
	chain       = class{kind: KindChain}
	guardrail   = class{kind: KindGuardrail}
	other       = class{kind: KindOther}
	// A Codon run has no span of its own, so its nodes say how it went.
	workloadNode  = class{KindChain, aep.TaskCompleted, aep.TaskFailed}
	workloadGraph = class{KindOther, aep.TaskCreated, aep.ErrorRaised}
)

const (
	serviceName      = "service.name"
	exceptionMessage = "exception.message"
	// whatever stands for every value of an attribute.
	whatever = "*"
)

// classifier reads a span's class from the value of an attribute.
type classifier struct {
	attribute string
	classes   map[string]class
}

// dialect is one family of attribute names. Where a span has several for one
// thing, the first counts, across dialects too: they are never added up.
type dialect struct {
	classifiers []classifier
	// scopes classifies the spans of an instrumentation scope that no attribute does.
	scopes map[string]class
	facts  map[fact][]string
}

var dialects = []dialect{
	{ // OpenTelemetry GenAI, with its former names and common misspellings
		classifiers: []classifier{{"gen_ai.operation.name", map[string]class{
			"invoke_agent": agent, "invoke_workflow": agent, "create_agent": preparation, "plan": preparation,
			"chat": modelCall, "text_completion": modelCall, "generate_content": modelCall, "embeddings": modelCall,
			"execute_tool": toolCall, "retrieval": retrieval, "search_memory": memoryRead,
			"create_memory": memoryWrite, "update_memory": memoryWrite, "upsert_memory": memoryWrite, "delete_memory": memoryWrite,
			"create_memory_store": memoryWrite, "delete_memory_store": memoryWrite,
		}}},
		facts: map[fact][]string{
			agentName:    {"gen_ai.agent.name"},
			entityName:   {"gen_ai.workflow.name"},
			toolName:     {"gen_ai.tool.name"},
			model:        {"gen_ai.response.model", "gen_ai.request.model"},
			provider:     {"gen_ai.provider.name", "gen_ai.system"},
			conversation: {"gen_ai.conversation.id"},
			inputTokens:  {"gen_ai.usage.input_tokens", "gen_ai.usage.prompt_tokens"},
			outputTokens: {"gen_ai.usage.output_tokens", "gen_ai.usage.completion_tokens"},
			cacheRead:    {"gen_ai.usage.cache_read.input_tokens", "gen_ai.usage.cache_read_tokens", "gen_ai.usage.input_tokens.cached"},
			cacheWrite: {
				"gen_ai.usage.cache_write.input_tokens", "gen_ai.usage.cache_creation.input_tokens",
				"gen_ai.usage.cache_write_tokens", "gen_ai.usage.input_tokens.cache_write",
			},
			reasoning: {"gen_ai.usage.reasoning.output_tokens"},
			cost:      {"gen_ai.usage.cost"},
			errorType: {"error.type"},
		},
	},
	{ // OpenInference
		classifiers: []classifier{{"openinference.span.kind", map[string]class{
			"AGENT": agent, "CHAIN": chain, "LLM": modelCall, "EMBEDDING": modelCall, "TOOL": toolCall,
			"RETRIEVER": retrieval, "RERANKER": retrieval, "GUARDRAIL": guardrail, "EVALUATOR": other, "PROMPT": other,
		}}},
		facts: map[fact][]string{
			agentName:    {"agent.name"},
			entityName:   {"graph.node.name"},
			toolName:     {"tool.name"},
			model:        {"llm.response.model_name", "llm.model_name", "llm.request.model_name", "embedding.model_name"},
			provider:     {"llm.provider", "llm.system"},
			conversation: {"session.id"},
			inputTokens:  {"llm.token_count.prompt"},
			outputTokens: {"llm.token_count.completion"},
			totalTokens:  {"llm.token_count.total"},
			cacheRead:    {"llm.token_count.prompt_details.cache_read"},
			cacheWrite:   {"llm.token_count.prompt_details.cache_write"},
			reasoning:    {"llm.token_count.completion_details.reasoning"},
			cost:         {"llm.cost.total"},
			inputCost:    {"llm.cost.prompt"},
			outputCost:   {"llm.cost.completion"},
			blocked:      {"guardrail.triggered"},
		},
	},
	{ // OpenLLMetry
		classifiers: []classifier{
			{"llm.request.type", map[string]class{"chat": modelCall, "completion": modelCall, "embedding": modelCall, "rerank": modelCall}},
			{"traceloop.span.kind", map[string]class{"agent": agent, "workflow": agent, "task": chain, "tool": toolCall}},
		},
		facts: map[fact][]string{
			entityName:   {"traceloop.entity.name", "traceloop.workflow.name"},
			conversation: {"traceloop.association.properties.session_id"},
			totalTokens:  {"llm.usage.total_tokens"},
			cacheRead:    {"gen_ai.usage.cache_read_input_tokens"},
			cacheWrite:   {"gen_ai.usage.cache_creation_input_tokens"},
		},
	},
	{ // Vercel AI SDK
		classifiers: []classifier{{"ai.operationId", map[string]class{
			"ai.generateText": agent, "ai.streamText": agent, "ai.generateObject": agent, "ai.streamObject": agent,
			"ai.generateText.doGenerate": modelCall, "ai.streamText.doStream": modelCall,
			"ai.generateObject.doGenerate": modelCall, "ai.streamObject.doStream": modelCall,
			"ai.embed": chain, "ai.embedMany": chain, "ai.embed.doEmbed": modelCall, "ai.embedMany.doEmbed": modelCall,
			"ai.toolCall": toolCall,
		}}},
		facts: map[fact][]string{
			entityName:   {"ai.telemetry.functionId"},
			toolName:     {"ai.toolCall.name"},
			model:        {"ai.response.model", "ai.model.id"},
			provider:     {"ai.model.provider"},
			conversation: {"ai.telemetry.metadata.sessionId"},
			inputTokens:  {"ai.usage.inputTokens", "ai.usage.promptTokens", "ai.usage.tokens"},
			outputTokens: {"ai.usage.outputTokens", "ai.usage.completionTokens"},
			totalTokens:  {"ai.usage.totalTokens"},
			cacheRead:    {"ai.usage.inputTokenDetails.cacheReadTokens", "ai.usage.cachedInputTokens"},
			cacheWrite:   {"ai.usage.inputTokenDetails.cacheWriteTokens"},
			reasoning:    {"ai.usage.outputTokenDetails.reasoningTokens", "ai.usage.reasoningTokens"},
		},
	},
	{ // Codon
		classifiers: []classifier{
			{"codon.nodespec.name", map[string]class{whatever: workloadNode}},
			{"codon.graph.definition_json", map[string]class{whatever: workloadGraph}},
		},
		scopes: map[string]class{"codon.llm": modelCall},
		facts: map[fact][]string{
			model:           {"codon.model.id", "codon.model.name"},
			provider:        {"codon.model.vendor"},
			inputTokens:     {"codon.tokens.input"},
			outputTokens:    {"codon.tokens.output"},
			totalTokens:     {"codon.tokens.total"},
			errorMessage:    {"codon.node.error_message"},
			workloadID:      {"codon.workload.id"},
			workloadName:    {"codon.workload.name"},
			workloadVersion: {"codon.workload.version"},
			logicID:         {"codon.workload.logic_id"},
			runID:           {"codon.workload.run_id"},
			deploymentID:    {"codon.workload.deployment_id"},
			nodeID:          {"codon.nodespec.id"},
			nodeName:        {"codon.nodespec.name"},
			nodeRole:        {"codon.nodespec.role"},
			graphJSON:       {"codon.graph.definition_json"},
		},
	},
}
