package release1

// words are stored by their place here.
var words = []string{
	// The envelope, and how clients begin its values.
	`{"specversion":"0.2.0`, `","specversion":"0.2.0`, `","id":"`, `","id":"evt_`, `","time":"`,
	`","source":"`, `","source":"agent://`, `","type":"`, `","session_id":"`, `","session_id":"ses_`,
	`","trace_id":"`, `","trace_id":"trc_`, `","parent_session_id":"`, `","parent_session_id":"ses_`,
	`","causation_id":"`, `","causation_id":"evt_`, `","agent_role":"`, `","subject":"`, `","idempotency_key":"`,
	`","schema":"`, `","content_type":"application/json`, `","tenant":"`, `","payload":{"`,
	`"payload":{`, `"labels":{"`, `"extensions":{`, `"session_id":"`, `"trace_id":"`, `"agent_role":"`, `"causation_id":"`,
	`"signature":{"alg":"hmac-sha256`,
	`task.created`, `task.updated`, `task.completed`, `task.failed`, `tool.called`, `tool.result`,
	`memory.read`, `memory.write`, `handoff.started`, `handoff.completed`, `policy.blocked`, `error.raised`,
	`orchestrator`, `subagent`, `standalone`,

	// Members of payloads.
	`"tool_name":"`, `"agent_name":"`, `"arguments":`, `"duration_ms":`, `"conversation_id":"`, `"cost_usd":`,
	`"model":"`, `","provider":"`, `"usage":{"input_tokens":`, `"output_tokens":`, `"cache_read_tokens":`,

	// Spans.
	`aep.llm.call/1`, `aep.span/1`, `","payload":{"kind":"`, `"span":{"name":"`, `","kind":"internal`, `","kind":"client`,
	`","span_id":"`, `","parent_span_id":"`, `","start":"`, `"status":{"code":"`, `"scope":{"name":"`, `","version":"`,
	`"resource":{"`, `"attributes":{`, `service.name":"`, `"service.`, `"telemetry.sdk.`, `"deployment.environment`,
	`"gen_ai.`, `","gen_ai.`, `operation.name":"`, `provider.name":"`, `request.model":"`, `response.model":"`,
	`usage.input_tokens":`, `usage.output_tokens":`, `"openinference.span.kind":"`, `"llm.token_count.`,
}
