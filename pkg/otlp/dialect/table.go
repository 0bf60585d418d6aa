package dialect

var table = []dialect{
	{ // OpenTelemetry GenAI, with its former names, common misspellings, and the values that senders add
		classifiers: []classifier{
			// This comes first, since LangSmith's operation is a guess from it.
			{"langsmith.span.kind", map[string]*class{
				"chain": chain, "llm": modelCall, "embedding": modelCall, "tool": toolCall, "retriever": retrieval, "prompt": other, "parser": other,
			}},
			{"gen_ai.operation.name", map[string]*class{
				"invoke_agent": agent, "invoke_workflow": agent, "invoke_swarm": group, "invoke_graph": group,
				"create_agent": preparation, "plan": preparation,
				"agent_step": chain, "execute_event_loop_cycle": chain, "execute_task": chain, "invoke_node": chain,
				"chat": modelCall, "text_completion": modelCall, "generate_content": modelCall, "embeddings": modelCall,
				"execute_tool": toolCall, "agent_handoff": handoff, "guardrail_check": guardrail,
				"retrieval": retrieval, "vector_db_retrieve": retrieval, "search_memory": memoryRead, "memory.search": memoryRead,
				"create_memory": memoryWrite, "update_memory": memoryWrite, "upsert_memory": memoryWrite, "delete_memory": memoryWrite,
				"create_memory_store": memoryWrite, "delete_memory_store": memoryWrite, "memory.add": memoryWrite,
			}},
			{"asgi.event.type", map[string]*class{whatever: waiting}},
		},
		facts: map[Fact][]string{
			InputMessages:  {"gen_ai.input.messages", "gen_ai.prompt"},
			OutputMessages: {"gen_ai.output.messages", "gen_ai.completion"},
			Instructions:   {"gen_ai.system_instructions"},
			Input:          {"gen_ai.tool.call.arguments"},
			Output:         {"gen_ai.tool.call.result"},

			agentName:    {"gen_ai.agent.name"},
			entityName:   {"gen_ai.workflow.name", "gen_ai.guardrail.name"},
			toolName:     {"gen_ai.tool.name"},
			toAgent:      {"gen_ai.handoff.to_agent"},
			callID:       {"gen_ai.tool.call.id"},
			model:        {"gen_ai.response.model", "gen_ai.request.model"},
			provider:     {"gen_ai.provider.name", "gen_ai.system"},
			responseID:   {"gen_ai.response.id"},
			finishReason: {"gen_ai.response.finish_reasons", "gen_ai.response.finish_reason", "gen_ai.response.stop_reason"},
			firstTokenSeconds: {
				"gen_ai.response.time_to_first_chunk", "gen_ai.client.operation.time_to_first_chunk",
				"gen_ai.response.time_to_first_token", "gen_ai.server.time_to_first_token",
			},

			inputTokens:  {"gen_ai.usage.input_tokens", "gen_ai.usage.prompt_tokens", "gen_ai.aggregated_usage.input_tokens"},
			outputTokens: {"gen_ai.usage.output_tokens", "gen_ai.usage.completion_tokens", "gen_ai.aggregated_usage.output_tokens"},
			totalTokens:  {"gen_ai.usage.total_tokens"},
			cacheRead: {
				"gen_ai.usage.cache_read.input_tokens", "gen_ai.usage.cache_read_input_tokens", "gen_ai.usage.cache_read_tokens",
				"gen_ai.usage.input_tokens.cached", "gen_ai.usage.cached_tokens", "gen_ai.usage.cached_input_tokens",
				"gen_ai.usage.details.cache_read_tokens", "gen_ai.usage.details.cache_read_input_tokens", "gen_ai.usage.details.cached_tokens",
				"gen_ai.usage.details.cached_content_tokens", "gen_ai.usage.details.prompt_cache_hit_tokens",
				"gen_ai.aggregated_usage.cache_read.input_tokens",
			},
			cacheWrite: {
				"gen_ai.usage.cache_write.input_tokens", "gen_ai.usage.cache_creation.input_tokens", "gen_ai.usage.cache_creation_input_tokens",
				"gen_ai.usage.cache_write_input_tokens", "gen_ai.usage.cache_write_tokens", "gen_ai.usage.input_tokens.cache_write",
				"gen_ai.usage.details.cache_write_tokens", "gen_ai.usage.details.cache_creation_input_tokens",
				"gen_ai.aggregated_usage.cache_creation.input_tokens",
			},
			cacheWrite1h: {"gen_ai.usage.details.ephemeral_1h_input_tokens", "gen_ai.usage.cache_creation.ephemeral_1h_input_tokens"},
			reasoning: {
				"gen_ai.usage.reasoning.output_tokens", "gen_ai.usage.reasoning_tokens", "gen_ai.usage.output_tokens.reasoning",
				"gen_ai.usage.details.reasoning_tokens", "gen_ai.usage.details.thoughts_tokens", "gen_ai.usage.details.thinking_tokens",
				"gen_ai.usage.experimental.reasoning_tokens", "gen_ai.aggregated_usage.reasoning.output_tokens",
			},
			inputDetails:  {"gen_ai.usage.input_token_details"},
			outputDetails: {"gen_ai.usage.output_token_details"},
			cost:          {"gen_ai.usage.cost", "gen_ai.cost.total_cost", "litellm.cost.total", "operation.cost"},

			outcome:      {"gen_ai.tool.status", "gen_ai.task.status"},
			blocked:      {"gen_ai.guardrail.triggered"},
			errorMessage: {"error.message"},
			errorType:    {"error.type"},

			conversation: {"gen_ai.conversation.id"},
			session:      {"session.id"},
			user:         {"user.id", "enduser.id", "gen_ai.user.id", "gen_ai.user"},
			environment:  {"langfuse.environment", "deployment.environment.name", "deployment.environment"},
			release:      {"langfuse.release", "service.version"},
		},
	},
	{ // OpenInference
		classifiers: []classifier{{"openinference.span.kind", map[string]*class{
			"AGENT": agent, "CHAIN": chain, "LLM": modelCall, "EMBEDDING": modelCall, "TOOL": toolCall,
			"RETRIEVER": retrieval, "RERANKER": retrieval, "GUARDRAIL": guardrail, "EVALUATOR": other, "PROMPT": other,
		}}},
		facts: map[Fact][]string{
			InputMessages:  {"llm.input_messages"},
			OutputMessages: {"llm.output_messages"},
			Input:          {"input.value"},
			Output:         {"output.value"},
			agentName:      {"agent.name"},
			entityName:     {"graph.node.name", "graph.node.id"},
			toolName:       {"tool.name"},
			callID:         {"tool.id", "tool_call.id"},
			model:          {"llm.response.model_name", "llm.model_name", "llm.request.model_name", "embedding.model_name"},
			provider:       {"llm.provider", "llm.system"},
			finishReason:   {"llm.finish_reason"},
			inputTokens:    {"llm.token_count.prompt"},
			outputTokens:   {"llm.token_count.completion"},
			totalTokens:    {"llm.token_count.total"},
			cacheRead:      {"llm.token_count.prompt_details.cache_read", "llm.token_count.prompt_details.cache_input"},
			cacheWrite:     {"llm.token_count.prompt_details.cache_write"},
			reasoning:      {"llm.token_count.completion_details.reasoning"},
			cost:           {"llm.cost.total"},
			inputCost:      {"llm.cost.prompt"},
			outputCost:     {"llm.cost.completion"},
			blocked:        {"guardrail.triggered"},
			tags:           {"tag.tags"},
			metadata:       {"metadata"},
		},
		metadataUnder: []string{"metadata."}, // as Phoenix exports it
	},
	{ // OpenLLMetry
		classifiers: []classifier{
			{"llm.request.type", map[string]*class{"chat": modelCall, "completion": modelCall, "embedding": modelCall, "rerank": modelCall}},
			{"traceloop.span.kind", map[string]*class{
				"agent": agent, "workflow": agent, "task": chain, "tool": toolCall, "handoff": handoff, "guardrail": guardrail,
			}},
		},
		facts: map[Fact][]string{
			Input:        {"traceloop.entity.input"},
			Output:       {"traceloop.entity.output"},
			entityName:   {"traceloop.entity.name", "traceloop.workflow.name"},
			finishReason: {"llm.response.finish_reason", "llm.response.stop_reason"},
			totalTokens:  {"llm.usage.total_tokens"},
			reasoning:    {"llm.usage.reasoning_tokens"},
			user:         {"llm.user"},
		},
		metadataUnder: []string{"traceloop.association.properties."},
	},
	{ // Vercel AI SDK, before it took up GenAI
		classifiers: []classifier{{"ai.operationId", map[string]*class{
			"ai.generateText": agent, "ai.streamText": agent, "ai.generateObject": agent, "ai.streamObject": agent,
			"ai.generateText.doGenerate": modelCall, "ai.streamText.doStream": modelCall,
			"ai.generateObject.doGenerate": modelCall, "ai.streamObject.doStream": modelCall,
			"ai.embed": chain, "ai.embedMany": chain, "ai.embed.doEmbed": modelCall, "ai.embedMany.doEmbed": modelCall,
			"ai.rerank": chain, "ai.rerank.doRerank": modelCall, "ai.toolCall": toolCall,
		}}},
		facts: map[Fact][]string{
			InputMessages:          {"ai.prompt.messages", "ai.prompt"},
			Thinking:               {"ai.response.reasoning"},
			ToolCalls:              {"ai.response.toolCalls"},
			Input:                  {"ai.toolCall.args", "ai.toolCall.input"},
			Output:                 {"ai.response.text", "ai.response.object", "ai.toolCall.result", "ai.toolCall.output"},
			entityName:             {"ai.telemetry.functionId"},
			toolName:               {"ai.toolCall.name"},
			callID:                 {"ai.toolCall.id"},
			model:                  {"ai.response.model", "ai.model.id"},
			provider:               {"ai.model.provider"},
			responseID:             {"ai.response.id"},
			finishReason:           {"ai.response.finishReason"},
			firstTokenMilliseconds: {"ai.response.msToFirstChunk", "ai.stream.msToFirstChunk"},
			inputTokens:            {"ai.usage.inputTokens", "ai.usage.promptTokens", "ai.usage.tokens"},
			outputTokens:           {"ai.usage.outputTokens", "ai.usage.completionTokens"},
			totalTokens:            {"ai.usage.totalTokens"},
			cacheRead:              {"ai.usage.inputTokenDetails.cacheReadTokens", "ai.usage.cachedInputTokens"},
			cacheWrite:             {"ai.usage.inputTokenDetails.cacheWriteTokens"},
			reasoning:              {"ai.usage.outputTokenDetails.reasoningTokens", "ai.usage.reasoningTokens"},
		},
		metadataUnder: []string{"ai.telemetry.metadata.", "ai.settings.context.", "ai.settings.runtimeContext."},
	},
	{ // Langfuse
		classifiers: []classifier{{"langfuse.observation.type", map[string]*class{
			"agent": agent, "chain": chain, "generation": modelCall, "embedding": modelCall, "tool": toolCall,
			"retriever": retrieval, "guardrail": guardrail, "evaluator": other, "span": other, "event": other,
		}}},
		facts: map[Fact][]string{
			Input:          {"langfuse.observation.input", "langfuse.trace.input"},
			Output:         {"langfuse.observation.output", "langfuse.trace.output"},
			model:          {"langfuse.observation.model.name"},
			firstTokenTime: {"langfuse.observation.completion_start_time"},
			usageObject:    {"langfuse.observation.usage_details"},
			costObject:     {"langfuse.observation.cost_details"},
			outcome:        {"langfuse.observation.level"},
			errorMessage:   {"langfuse.observation.status_message"},
			session:        {"langfuse.session.id"},
			user:           {"langfuse.user.id"},
			release:        {"langfuse.version"},
			tags:           {"langfuse.trace.tags", "langfuse.tags"},
			appRoot:        {"langfuse.internal.is_app_root", "langfuse.internal.as_root"},
		},
		metadataUnder: []string{"langfuse.trace.metadata.", "langfuse.observation.metadata."},
	},
	{ // LangSmith
		facts:         map[Fact][]string{tags: {"langsmith.span.tags"}, usageDetails: {"langsmith.metadata.usage_metadata"}},
		metadataUnder: []string{"langsmith.metadata."},
	},
	{ // Google ADK
		facts: map[Fact][]string{
			InputMessages:  {"gcp.vertex.agent.llm_request"},
			OutputMessages: {"gcp.vertex.agent.llm_response"},
			Input:          {"gcp.vertex.agent.tool_call_args"},
			Output:         {"gcp.vertex.agent.tool_response"},
			session:        {"gcp.vertex.agent.session_id"},
		},
	},
	{ // Codon
		classifiers: []classifier{
			{"codon.nodespec.name", map[string]*class{whatever: workloadNode}},
			{"codon.graph.definition_json", map[string]*class{whatever: workloadGraph}},
		},
		facts: map[Fact][]string{
			Input:           {"codon.node.input"},
			Output:          {"codon.node.output"},
			model:           {"codon.model.id", "codon.model.name"},
			provider:        {"codon.model.vendor"},
			inputTokens:     {"codon.tokens.input"},
			outputTokens:    {"codon.tokens.output"},
			totalTokens:     {"codon.tokens.total"},
			errorMessage:    {"codon.node.error_message"},
			WorkloadID:      {"codon.workload.id"},
			WorkloadName:    {"codon.workload.name"},
			WorkloadVersion: {"codon.workload.version"},
			LogicID:         {"codon.workload.logic_id"},
			RunID:           {"codon.workload.run_id"},
			DeploymentID:    {"codon.workload.deployment_id"},
			NodeID:          {"codon.nodespec.id"},
			NodeName:        {"codon.nodespec.name"},
			NodeRole:        {"codon.nodespec.role"},
			Graph:           {"codon.graph.definition_json"},
		},
	},
	{senders: []string{"codon.llm"}, fallback: modelCall},
	{ // Pydantic AI. Before version 3 of its telemetry, an agent and a tool named no operation.
		senders: []string{"pydantic-ai"},
		names:   map[string]*class{"agent run": agent, "running tool": toolCall, "running tools": chain},
		facts: map[Fact][]string{
			InputMessages: {"gen_ai.input.messages", "pydantic_ai.all_messages", "all_messages_events"},
			MessageEvents: {"events"},
			Input:         {"tool_arguments"},
			Output:        {"final_result", "tool_response"},
			entityName:    {"agent_name"},
			deferral:      {"pydantic_ai.tool.deferral.name"},
		},
		metadataUnder: []string{"pydantic_ai.run.metadata."},
		mend:          mendPydanticAI,
	},
	{ // Strands
		senders: []string{"strands"},
		facts:   map[Fact][]string{firstTokenMilliseconds: {"gen_ai.server.time_to_first_token"}, details: {"strands.cancellation.type"}},
		mend:    mendStrands,
	},
	{ // Google ADK
		senders: []string{"gcp.vertex.agent"},
		names:   map[string]*class{"call_llm": modelCall, "invocation": chain},
		mend:    mendADK,
	},
	{ // OpenAI Agents, through OpenInference
		senders: []string{"openinference.instrumentation.openai_agents"},
		mend:    mendOpenAIAgents,
	},
	{ // CrewAI, through OpenInference
		senders: []string{"openinference.instrumentation.crewai"},
		facts:   map[Fact][]string{details: {"crew_tasks"}},
		mend:    mendCrewAI,
	},
	{ // LiteLLM
		senders:     []string{"litellm"},
		classifiers: []classifier{{"litellm.guardrail.name", map[string]*class{whatever: guardrail}}},
		names:       map[string]*class{"litellm_request": modelCall},
		facts: map[Fact][]string{
			entityName:   {"litellm.guardrail.name", "guardrail_name"},
			outcome:      {"litellm.guardrail.status", "guardrail_status"},
			user:         {"litellm.end_user.id"},
			usageDetails: {"metadata.usage_object"},
		},
		metadataUnder: []string{"metadata.", "litellm.metadata."},
	},
	{ // Claude Code
		senders:  []string{"com.anthropic.claude_code", "claude_code."},
		services: []string{"claude-code"},
		names: map[string]*class{
			"claude_code.interaction": agent, "claude_code.llm_request": modelCall, "claude_code.tool": toolCall,
			"claude_code.tool.execution": execution, "claude_code.tool.blocked_on_user": permission,
			"api_request": modelCall, "api_error": modelCall, "tool_result": toolCall, "subagent_completed": agent,
		},
		facts: map[Fact][]string{
			Input:                  {"user_prompt", "prompt", "tool_input", "full_command", "file_path"},
			details:                {"tool_parameters"},
			agentID:                {"agent_id"},
			entityName:             {"agent_type"},
			toAgent:                {"subagent_type"},
			Output:                 {"response.model_output", "response", "output"},
			toolName:               {"gen_ai.tool.name", "tool_name"},
			callID:                 {"tool_use_id"},
			model:                  {"model"},
			responseID:             {"request_id"},
			finishReason:           {"stop_reason"},
			firstTokenMilliseconds: {"ttft_ms"},
			milliseconds:           {"duration_ms"},
			inputTokens:            {"input_tokens"},
			outputTokens:           {"output_tokens"},
			cacheRead:              {"cache_read_tokens"},
			cacheWrite:             {"cache_creation_tokens"},
			cacheWrite1h:           {"cache_creation_1h_tokens"},
			cost:                   {"cost_usd"},
			outcome:                {"decision"},
			success:                {"success"},
			errorMessage:           {"error"},
			errorType:              {"error_type"},
			conversation:           {"session.id"},
			user:                   {"enduser.id", "user.email"},
		},
		fallback: other, agent: "claude-code", cacheApart: true, mend: mendClaudeCode,
	},
	{ // Codex
		senders:  []string{"codex"},
		services: []string{"codex", "codex_cli_rs", "codex_exec", "codex-cli", "codex-tui", "codex_vscode", "codex-app-server"},
		names:    map[string]*class{"session_task.turn": agent, "codex.tool_result": toolCall},
		facts: map[Fact][]string{
			Input:                  {"prompt", "arguments"},
			Output:                 {"output"},
			toolName:               {"tool_name"},
			callID:                 {"call_id"},
			model:                  {"model"},
			firstTokenMilliseconds: {"ttft_ms"},
			milliseconds:           {"duration_ms"},
			inputTokens:            {"input_token_count", "codex.turn.token_usage.input_tokens"},
			outputTokens:           {"output_token_count", "codex.turn.token_usage.output_tokens"},
			cacheRead:              {"cached_token_count", "codex.turn.token_usage.cached_input_tokens"},
			cacheWrite:             {"cache_write_token_count", "codex.turn.token_usage.cache_write_input_tokens"},
			reasoning:              {"reasoning_token_count", "codex.turn.token_usage.reasoning_output_tokens"},
			outcome:                {"decision"},
			success:                {"success"},
			conversation:           {"conversation.id"},
			user:                   {"enduser.id", "user.email", "user.account_id"},
			environment:            {"deployment.environment.name", "env"},
			httpStatus:             {"http.response.status_code"},
		},
		agent: "codex", logsAttempts: true, mend: mendCodex,
	},
	{ // Codex's own counts, which others have taken up
		facts: map[Fact][]string{
			inputTokens:  {"codex.usage.input_tokens"},
			outputTokens: {"codex.usage.output_tokens"},
			totalTokens:  {"codex.usage.total_tokens"},
			cacheRead:    {"codex.usage.cached_input_tokens"},
			reasoning:    {"codex.usage.reasoning_output_tokens"},
		},
	},
}

type named struct {
	name string
	fact Fact
}

// flattened are the prefixes of lists that are sent as an attribute for each leaf.
var flattened = [...]named{
	{"llm.input_messages.", InputMessages},
	{"llm.output_messages.", OutputMessages},
	{"gen_ai.prompt.", InputMessages},
	{"gen_ai.completion.", OutputMessages},
}

// metadataKeys are the names that users and frameworks give in free-form metadata.
var metadataKeys = []named{
	{"conversation_id", session}, {"conversationId", session}, {"session_id", session}, {"sessionId", session},
	{"thread_id", session}, {"threadId", session}, {"chat_id", session}, {"chatId", session}, {"langfuse_session_id", session},
	{"user_id", user}, {"userId", user}, {"langfuse_user_id", user}, {"user", user},
	{"environment", environment}, {"release", release},
	{"tags", tags}, {"langfuse_tags", tags},
	{"langgraph_node", graphNode}, {"lc_agent_name", graphAgent},
}

// ownTags are the starts of the tags that LangChain gives its steps.
var ownTags = []string{"graph:step:", "seq:step:", "map:key:", "branch:", "condition:", "retry:attempt:", "langsmith:"}

// messageEvents are the span events and log records that each hold a message, by its role.
var messageEvents = map[string]string{
	"gen_ai.system.message": "system", "gen_ai.user.message": "user", "gen_ai.assistant.message": "assistant", "gen_ai.tool.message": "tool",
}

const (
	// choiceEvent holds a model's reply, as messageEvents hold its prompt.
	choiceEvent    = "gen_ai.choice"
	exceptionEvent = "exception"
)

// firstTokenEvents are the span events that mark the start of a streamed reply.
var firstTokenEvents = []string{
	"ai.stream.firstChunk", "First Token Stream Event", "gen_ai.content.completion.chunk", "llm.content.completion.chunk", "new_token",
}

// outcomes has the words of statuses, levels, decisions and finish reasons, in lower case.
var outcomes = map[string]Outcome{
	"error": Failed, "failed": Failed, "failure": Failed, "guardrail_failed_to_respond": Failed,
	"limit_turns": Failed, "limit_total_tokens": Failed, "limit_output_tokens": Failed, "limit_structured_output_attempts": Failed,
	"model_context_window_exceeded": Failed, "malformed_function_call": Failed,

	"content_filter": Blocked, "content-filter": Blocked, "content_filtered": Blocked, "guardrail_intervened": Blocked,
	"safety": Blocked, "prohibited_content": Blocked, "blocklist": Blocked, "spii": Blocked, "reject": Blocked, "denied": Blocked, "abort": Blocked,

	"interrupt": Interrupted, "interrupted": Interrupted, "input_required": Interrupted, "input-required": Interrupted,
}

// toolReasons are the finish reasons of a model that asked for tools.
var toolReasons = []string{"tool_calls", "tool-calls", "tool_call", "tool_use", "function_call"}

// withheld are what senders, and this server, put in place of a value that they keep back.
var withheld = []string{"[REDACTED]", "<REDACTED>", "__REDACTED__", "<elided>", "*"}
