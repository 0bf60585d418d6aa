package facts_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/aep-pipeline/aep-pipeline/pkg/run/facts"
	"github.com/aep-pipeline/aep-pipeline/pkg/run/usage"
)

func outcome(e facts.Event) string {
	switch {
	case e.Failed:
		return "failed: " + e.Error
	case e.Blocked:
		return "blocked: " + e.Reason
	case e.Interrupted:
		return "interrupted"
	}
	return "ok"
}

func native(eventType, payload string) facts.Event {
	return new(facts.Reader).Read(fmt.Appendf(nil, `{"type":%q,"payload":%s}`, eventType, payload), time.Time{}, 0)
}

// span has what the release wrote beside a span that it knew nothing of.
func span(members string) facts.Event { return read(`{"kind":"other","span":{` + members + `}}`) }

func TestWhatFailsInANativeEvent(t *testing.T) {
	for _, c := range [][3]string{
		{"tool.result", `{"error":null}`, "ok"},
		{"tool.result", `{"error":false}`, "ok"},
		{"tool.result", `{"error":""}`, "ok"},
		{"tool.result", `{"error":{ }}`, "ok"},
		{"tool.result", `{"error":[]}`, "ok"},
		{"tool.result", `{"error":0}`, "ok"},
		{"tool.result", `{"error":503}`, "failed: 503"},
		{"tool.result", `{"error":["no rows"]}`, `failed: ["no rows"]`},
		{"tool.result", `{"error":{"message":"no rows","code":1}}`, "failed: no rows"},
		{"tool.result", `{"status":"error","output":"no rows"}`, "failed: no rows"},
		{"task.completed", `{"status":"FAILED","message":"no rows"}`, "failed: no rows"},
		{"tool.result", `{"result":{"status":"failed","reason":"no rows"}}`, "failed: no rows"},
		{"tool.result", `{"result":{"status":"failed","order":7}}`, "ok"},
		{"tool.result", `{"output":"{\"isError\":true,\"content\":[{\"type\":\"text\",\"text\":\"no rows\"}]}"}`, "failed: no rows"},
		{"task.updated", `{"status":"failed"}`, "ok"},
		{"error.raised", `{"message":"Traceback (most recent call last):\n  File \"a.py\", line 1\n    f()\nKeyError: 'id'"}`, "failed: KeyError: 'id'"},
		{"task.failed", `{"error":"(Interrupt(value='Sure?'),)","error_type":"GraphInterrupt"}`, "interrupted"},
		{"task.failed", `{"error":"Command(goto='b')","error_type":"ParentCommand"}`, "ok"},
		{"task.failed", `{"error":"Command: not found"}`, "failed: Command: not found"},
		{"task.failed", `{"error":"Guardrail tripwire triggered"}`, "blocked: Guardrail tripwire triggered"},
		{"policy.blocked", `{"reason":"too dear"}`, "blocked: too dear"},
	} {
		assert.Equal(t, c[2], outcome(native(c[0], c[1])), c[1])
	}
}

func TestWhatFailsInASpan(t *testing.T) {
	failed := func(message string) string { return `"status":{"code":"error","message":` + quoted(message) + `}` }
	raised := func(class, message string) string {
		return fmt.Sprintf(`"events":[{"name":"exception","attributes":{"exception.type":%q,"exception.message":%q}}]`, class, message)
	}
	const tool = `"attributes":{"gen_ai.operation.name":"execute_tool",`
	for members, want := range map[string]string{
		raised("KeyError", "was handled"):                                                           "ok",
		`"attributes":{"error.type":"timeout"}`:                                                     "failed: timeout",
		failed("ERROR") + "," + raised("a.B", "no shelf"):                                           "failed: no shelf",
		failed("TypeError: no\n    at f (a.js:1:1)"):                                                "failed: TypeError: no",
		failed("KeyError('id')Traceback (most recent call last):\n  File"):                          "failed: KeyError('id')",
		failed(`Error running tool: {'tool_name': 't', 'error': "it's down"}`):                      "failed: it's down",
		failed(`Error code: 400 - {'error': {'message': 'too long', 'param': None}}`):               "failed: Error code: 400 - too long",
		failed("yes?") + "," + raised("langgraph.errors.GraphInterrupt", "yes?"):                    "interrupted",
		`"status":{"code":"ok"},` + raised("langgraph.errors.GraphInterrupt", "yes?"):               "interrupted",
		failed("ParentCommand(Command(goto='b'))"):                                                  "ok",
		`"attributes":{"gen_ai.response.finish_reasons":["content_filter"]}`:                        "blocked: content_filter",
		`"attributes":{"langfuse.observation.level":"ERROR","error.message":"no"}`:                  "failed: no",
		tool + `"output.value":"{\"content\":\"no\",\"tool_call_id\":\"c\",\"status\":\"error\"}"}`: "failed: no",
		tool + `"gen_ai.tool.call.result":"{\"error\":\"no\"}"}`:                                    "failed: no",
		tool + `"gen_ai.tool.call.result":"{\"rows\":[1],\"error\":null}"}`:                         "ok",
		tool + `"gen_ai.tool.call.result":"Errors in the log: 3"}`:                                  "ok",
	} {
		assert.Equal(t, want, outcome(span(members)), members)
	}
}

func TestASpanIsReadFromItself(t *testing.T) {
	e := read(`{"kind":"model","error":"old","model":"m","span":{"name":"claude_code.llm_request","attributes":{"model":"claude-haiku-4-5",
		"input_tokens":1000,"output_tokens":100,"cache_read_tokens":900,"ttft_ms":250,"session.id":"s","stop_reason":"tool_use","request_id":"r"}}}`)
	assert.Equal(t, []any{"model", "claude-haiku-4-5", "r", "ok", true, 250 * time.Millisecond, "s"},
		[]any{e.Kind, e.Model, e.ResponseID, outcome(e), e.WantsTools, e.FirstToken, e.About.Conversation})
	assert.Equal(t, usage.Tokens{Input: 1900, Output: 100, CacheRead: 900}, e.Usage.Tokens)
	assert.Nil(t, span(`"name":"job","attributes":{"input_tokens":5,"success":false}`).Usage, "only Claude Code's bare names count")
}

func TestFieldsStandInForWhatWasMasked(t *testing.T) {
	e := read(`{"kind":"model","model":"m","usage":{"input_tokens":5},"error":"no","span":{"status":"[REDACTED]","attributes":"[REDACTED]"}}`)
	assert.Equal(t, []any{"model", "m", int64(5), "failed: no"}, []any{e.Kind, e.Model, e.Usage.Input, outcome(e)})

	e = span(`"attributes":{"gen_ai.operation.name":"execute_tool","user.id":"[REDACTED]","gen_ai.tool.call.arguments":"[REDACTED]"}`)
	assert.Nil(t, e.About)
	assert.Zero(t, e.Arguments)
}

func TestAbout(t *testing.T) {
	want := &facts.About{Conversation: "c", User: "7", Environment: "prod", Release: "1.2", Tags: []string{"a", "b"}}
	const resource = `"resource":{"deployment.environment.name":"prod","service.version":"1.2"},`
	for _, attributes := range []string{
		`"gen_ai.conversation.id":"c","session.id":"other","user.id":7,"tag.tags":["a","b"]`,
		`"gen_ai.conversation.id":"019b7f2c-1111-7abc-8def-0123456789ab","metadata":"{\"user_id\":7,\"thread_id\":\"c\",\"tags\":[\"a\",\"b\"]}"`,
		`"ai.settings.context.sessionId":"c","ai.telemetry.metadata.userId":"7","ai.telemetry.metadata.tags":"[\"a\",\"b\"]"`,
		`"langfuse.session.id":"c","langfuse.trace.metadata.user_id":"\"7\"","langsmith.span.tags":"a, b"`,
	} {
		assert.Equal(t, want, span(resource+`"attributes":{`+attributes+`}`).About, attributes)
	}
	e := new(facts.Reader).Read([]byte(`{"payload":{"conversation_id":"c","user_id":7},
		"labels":{"conversation_id":"other","environment":"prod","release":"1.2","tags":"a,b"}}`), time.Time{}, 0)
	assert.Equal(t, want, e.About)
}

func TestTokensCostAndFirstToken(t *testing.T) {
	want := usage.Tokens{Input: 1000, Output: 50, CacheRead: 800, Reasoning: 20}
	for _, attributes := range []string{
		`"gen_ai.usage.input_tokens":1000,"gen_ai.usage.output_tokens":50,"gen_ai.usage.details.cached_tokens":800,"gen_ai.usage.reasoning_tokens":20,
			"operation.cost":0.5,"gen_ai.response.time_to_first_chunk":0.25`,
		`"langfuse.observation.usage_details":"{\"input\":200,\"input_cache_read\":800,\"output\":30,\"output_reasoning\":20}",
			"langfuse.observation.cost_details":"{\"input\":0.25,\"output\":0.25}","langfuse.observation.completion_start_time":"\"2027-01-02T09:00:00.25Z\""`,
		`"gen_ai.usage.input_tokens":1000,"gen_ai.usage.output_tokens":50,"gen_ai.usage.input_token_details":"{'cache_read': 800}",
			"gen_ai.usage.output_token_details":"{'reasoning': 20}","gen_ai.cost.total_cost":"0.5","ai.response.msToFirstChunk":250`,
	} {
		e := span(`"start":"2027-01-02T09:00:00Z","attributes":{` + attributes + `}`)
		assert.Equal(t, []any{want, int64(5e8), 250 * time.Millisecond}, []any{e.Usage.Tokens, e.Usage.NanoUSD, e.FirstToken}, attributes)
	}
}

func TestLogRecords(t *testing.T) {
	record := func(members string) facts.Event {
		return new(facts.Reader).Read([]byte(`{"schema":"aep.log/1","payload":{"log":{`+members+`}}}`), time.Time{}, 0)
	}
	const result = `"name":"codex.tool_result","attributes":{"tool_name":"shell","duration_ms":"40","success":"false","output":"exit 1"}`
	e := record(result)
	assert.Equal(t, []any{true, "tool", "shell", 40 * time.Millisecond, "failed: exit 1"}, []any{e.Span, e.Kind, e.Tool, e.Duration, outcome(e)})

	e = record(`"name":"gen_ai.user.message","trace_id":"t","attributes":{"error.type":"x","gen_ai.usage.input_tokens":5},"body":{"content":"Hi"}`)
	assert.Equal(t, []any{true, false, "ok", "Hi"}, []any{e.Log, e.Span, outcome(e), e.Asked()})
	assert.Nil(t, e.Usage)
}

func TestTheGistIsShortAndOutlivesTheEvent(t *testing.T) {
	body := []byte(`{"type":"task.completed","payload":{"question":"Why\n\nnot?","result":"` + strings.Repeat("語", 500) + `"}}`)
	e := new(facts.Reader).Read(body, time.Time{}, 0)
	e.Detach()
	clear(body)
	assert.Equal(t, "Why not?", e.Asked())
	assert.Equal(t, strings.Repeat("語", 66)+"…", e.Answered())
}

func TestCodexSpeaksInTheEventsOfItsSpans(t *testing.T) {
	const codex = `"name":"dispatch","resource":{"service.name":"codex_exec"},`
	e := span(codex + `"events":[{"name":"event a.rs:54","attributes":{"event.name":"codex.tool_result","tool_name":"shell","call_id":"c","success":"false"}}]`)
	assert.Equal(t, []any{"tool", "shell", "c", true}, []any{e.Kind, e.Tool, e.CallID, e.Failed})
	e = span(codex + `"events":[{"name":"event a.rs:863","attributes":{"event.name":"codex.api_request","error.message":"http 400"}}]`)
	assert.Equal(t, []any{"model", "failed: http 400"}, []any{e.Kind, outcome(e)})
	e = span(codex + `"attributes":{"model":"gpt-5"}`)
	assert.Equal(t, []any{"other", "gpt-5"}, []any{e.Kind, e.Model})
}

func TestADKHasItsTokensInTheReply(t *testing.T) {
	e := span(`"attributes":{"gcp.vertex.agent.llm_request":` + quoted(`{"model":"gemini-2.5-flash","contents":[]}`) + `,"gcp.vertex.agent.llm_response":` +
		quoted(`{"usage_metadata":{"prompt_token_count":100,"candidates_token_count":10,"thoughts_token_count":5,"cached_content_token_count":80}}`) + `}`)
	assert.Equal(t, []any{"model", "gemini-2.5-flash", usage.Tokens{Input: 100, Output: 15, CacheRead: 80, Reasoning: 5}}, []any{e.Kind, e.Model, e.Usage.Tokens})
}
