package facts_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/aep-pipeline/aep-pipeline/pkg/run/facts"
)

const traceID = "5b8efff798038103d269b633813fc60c"

func quoted(v any) string {
	text, _ := json.Marshal(v) // of strings, lists and maps
	return string(text)
}

func storedSpan(fields, attributes string) []byte {
	return fmt.Appendf(nil, `{"specversion":"0.2.0","id":"%[1]s-eee19b7ec3c1b174","time":"2026-06-05T12:00:01.25Z","source":"agent://planner",`+
		`"type":"tool.result","session_id":"%[1]s","trace_id":"%[1]s","causation_id":"%[1]s-eee19b7ec3c1b173","subject":"step","schema":"aep.span/1",`+
		`"payload":{%[2]s,"duration_ms":1250.5,"span":{"name":"step","kind":"client","trace_id":"%[1]s","span_id":"eee19b7ec3c1b174",`+
		`"parent_span_id":"eee19b7ec3c1b173","start":"2026-06-05T12:00:00Z","status":{"code":"ok"},"scope":{"name":"planner.llm","version":"1.0"},`+
		`"resource":{"service.name":"planner"},"attributes":{%[3]s}}}}`, traceID, fields, attributes)
}

// longModelSpan has a history of prose, calls and results in JSON, like those of real agents.
func longModelSpan() []byte {
	type object = map[string]any
	say := func(role, text string) object {
		return object{"role": role, "parts": []object{{"type": "text", "content": text}}}
	}
	history := []object{say("system", strings.Repeat("Confirm each change with the customer before you make it.\n", 50))}
	flight := quoted(object{"flight": "HAT170", "origin": "JFK", "destination": "SEA", "date": "2024-05-20", "price": 122})
	for range 3 {
		history = append(history, say("user", "I would like to move my flight to Seattle to the day after."),
			object{"role": "assistant", "parts": []object{{"type": "tool_call", "id": "call_1", "name": "search", "arguments": flight}}},
			object{"role": "tool", "parts": []object{{"type": "tool_call_response", "id": "call_1", "response": "[" + strings.Repeat(flight+",", 3) + flight + "]"}}},
			say("assistant", "There are four flights on that day, and the first leaves at noon. Shall I book it?"))
	}
	history = append(history, say("user", "Yes, please."))
	return storedSpan(`"kind":"model","model":"gpt-4o","usage":{"input_tokens":2000,"output_tokens":20}`,
		`"gen_ai.operation.name":"chat","gen_ai.request.model":"gpt-4o","gen_ai.usage.input_tokens":2000,"gen_ai.usage.output_tokens":20,`+
			`"gen_ai.input.messages":`+quoted(quoted(history))+`,"gen_ai.output.messages":`+quoted(quoted([]object{say("assistant", "It is booked.")})))
}

func BenchmarkRead(b *testing.B) {
	text := strings.Repeat("The depot has forty vans, of which six are electric. ", 7)
	for _, c := range []struct {
		name string
		body []byte
	}{
		{"native", fmt.Appendf(nil, `{"specversion":"0.2.0","id":"evt_%[1]s","time":"2026-06-05T12:00:01.25Z","source":"agent://planner","type":"tool.result",`+
			`"session_id":"ses_%[1]s","trace_id":"trc_%[1]s","causation_id":"evt_%[1]s","agent_role":"orchestrator","labels":{"env":"prod"},`+
			`"payload":{"tool_name":"search","duration_ms":120,"output":%[2]q}}`, traceID, text)},
		{"short span", storedSpan(`"kind":"tool","tool_name":"search"`, `"gen_ai.operation.name":"execute_tool","gen_ai.tool.name":"search",`+
			`"gen_ai.tool.call.id":"call_1","gen_ai.tool.call.arguments":"{\"city\":\"Lisbon\"}","gen_ai.tool.call.result":`+quoted(text))},
		{"long span", longModelSpan()},
	} {
		b.Run(c.name, func(b *testing.B) {
			var r facts.Reader
			b.SetBytes(int64(len(c.body)))
			b.ReportAllocs()
			for b.Loop() {
				r.Read(c.body, time.Time{}, 0)
			}
		})
	}
}

func BenchmarkGist(b *testing.B) {
	e := new(facts.Reader).Read(longModelSpan(), time.Time{}, 0)
	for name, read := range map[string]func() string{"asked": e.Asked, "answered": e.Answered} {
		b.Run(name, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				read()
			}
		})
	}
}
