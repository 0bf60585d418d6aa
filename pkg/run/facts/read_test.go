package facts_test

import (
	"fmt"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"

	"github.com/aep-pipeline/aep-pipeline/pkg/aep"
	"github.com/aep-pipeline/aep-pipeline/pkg/run/facts"
	"github.com/aep-pipeline/aep-pipeline/pkg/run/usage"
)

func read(payload string) facts.Event {
	e := new(facts.Reader).Read([]byte(`{"type":"tool.result","payload":`+payload+`,"schema":"aep.llm.call/1"}`), time.Time{}, 0)
	e.Detach()
	return e
}

func TestFactsOutliveTheEvent(t *testing.T) {
	body := []byte(`{"id":"e\u00e9","causation_id":"c","session_id":"s","source":"agent://a","type":"policy.blocked","agent_role":"subagent",
		"payload":{"tool":"sh","policy":"p","action_blocked":"rm","reason":"no","to_agent":"b","duration_ms":1.5,"error":{"message":"boom"}}}`)
	e := new(facts.Reader).Read(body, time.Unix(5, 0), 7)
	e.Detach()
	clear(body)
	assert.Equal(t, facts.Event{
		ID: "eé", Cause: "c", Session: "s", Source: "agent://a", Type: aep.PolicyBlocked, Role: aep.Subagent, Time: time.Unix(5, 0), Seq: 7,
		Tool: "sh", Policy: "p", Action: "rm", Reason: "no", ToAgent: "b", Error: "boom", Blocked: true, HasDuration: true, Duration: 1500 * time.Microsecond,
	}, e)
}

func TestTextsOutliveAnEventOfAnySize(t *testing.T) {
	for _, padding := range []int{0, 9000} {
		for _, payload := range []string{
			`"task":" plan\n a  trip","result":"done"`,
			`"span":{"attributes":{"input.value":"plan a trip","output.value":"done"}}`,
			`"span":{"attributes":{"input.value":"other","output.value":"done"}},"input_messages":[["user","plan a trip"]]`,
		} {
			body := fmt.Appendf(nil, `{"type":"task.completed","schema":"aep.span/1","payload":{%s,"notes":"%s"}}`, payload, strings.Repeat("x", padding))
			var reader facts.Reader
			e := reader.Read(body, time.Time{}, 0)
			reader.Read(longModelSpan(), time.Time{}, 1)
			assert.Equal(t, []string{"plan a trip", "done"}, []string{e.Asked(), e.Answered()}, payload)
			e.Detach()
			clear(body)
			assert.Equal(t, []string{"plan a trip", "done"}, []string{e.Asked(), e.Answered()}, payload)
		}
	}
}

func TestMembersOfTheWrongKindAreAbsent(t *testing.T) {
	for _, v := range []string{`null`, `false`, `-1`, `1e999`, `[{"input_tokens":1}]`, `{}`, `""`} {
		e := read(fmt.Sprintf(`{"tool":%[1]s,"duration_ms":%[1]s,"usage":%[1]s,"cost_usd":%[1]s,"workload":%[1]s}`, v))
		assert.Equal(t, facts.Event{Type: aep.ToolResult}, e, v)
	}
}

func TestTextsFitInPostgres(t *testing.T) {
	assert.Equal(t, "a\uFFFDb\uFFFD", read(`{"tool_name":"a\u0000b\ud83d","tool":"other"}`).Tool)
	long := read(`{"tool":"` + strings.Repeat("語", 9999) + `"}`).Tool
	assert.True(t, utf8.ValidString(long))
	assert.Less(t, len(long), 300)
}

func TestCacheAndReasoningAreParts(t *testing.T) {
	assert.Equal(t, usage.Tokens{Input: 1000, CacheRead: 900, CacheWrite: 50, Output: 9, Reasoning: 4},
		read(`{"usage":{"input_tokens":1000,"cache_read_tokens":900,"cache_write_tokens":50,"output_tokens":9,"reasoning_tokens":4}}`).Usage.Tokens)
	assert.Equal(t, usage.Tokens{Input: 1000, CacheRead: 900, CacheWrite: 50, Output: 9, Reasoning: 5},
		read(`{"usage":{"prompt_tokens":50,"cache_read_tokens":900,"cache_write_tokens":50,"completion_tokens":4,"reasoning_tokens":5}}`).Usage.Tokens)
	assert.Equal(t, &usage.Line{Model: "m", Calls: 1, HasCost: true, NanoUSD: 250_000_000}, read(`{"model":"m","cost_usd":0.25}`).Usage)
}

func TestSpans(t *testing.T) {
	assert.False(t, read(`{}`).Span, "a native event may have the schema of a model call")
	assert.True(t, read(`{"duration_ms":0,"span":{}}`).HasDuration)
	assert.False(t, read(`{"duration_ms":0,"span":{"bad_time":"ends before it starts"}}`).HasDuration)
}

func TestArgumentsAreHashedByMeaning(t *testing.T) {
	hash := func(arguments string) uint64 { return read(`{"arguments":` + arguments + `}`).Arguments }
	want := hash(`{"a":1,"b":["é",2]}`)
	assert.Equal(t, want, hash(`{"b":["\u00e9",2.0],"a":1}`))
	assert.Equal(t, want, read(`{"kind":"tool","span":{"attributes":{"input.value":"{\"b\": [\"é\", 2], \"a\": 1}"}}}`).Arguments)
	seen := map[uint64]bool{want: true, 0: true}
	for _, other := range []string{`{"a":1,"b":[2,"é"]}`, `{"b":1,"a":["é",2]}`, `{"a":"1","b":["é",2]}`, `{}`, `[]`, `9007199254740992`, `9007199254740993`} {
		assert.False(t, seen[hash(other)], other)
		seen[hash(other)] = true
	}
}
