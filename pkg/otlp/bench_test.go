package otlp_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	logs "go.opentelemetry.io/proto/slim/otlp/logs/v1"
	trace "go.opentelemetry.io/proto/slim/otlp/trace/v1"

	"github.com/aep-pipeline/aep-pipeline/pkg/otlp"
)

// history is about 8 KB of messages in JSON: instructions, talk, and tools' results that are JSON themselves.
func history(b *testing.B) string {
	message := func(role, kind, content string) object {
		return object{"role": role, "parts": []object{{"type": kind, "content": content}}}
	}
	messages := []object{message("system", "text", strings.Repeat("- The agent must first obtain the user id, and then ask for the trip type and its dates.\n", 45))}
	for range 4 {
		messages = append(messages, message("user", "text", "I’d like to move my flight to the day after, if that costs less than $100."),
			message("assistant", "text", prose(200)),
			message("tool", "tool_call_response", toJSON(b, slices.Repeat([]object{{"flight": "HAT136", "date": "2024-05-20", "seats": 14, "status": "open"}}, 6))))
	}
	return toJSON(b, messages)
}

func BenchmarkTranslate(b *testing.B) {
	const items = 500
	run := func(name string, request []byte, translate func(otlp.Body, func(otlp.Event) error) error) {
		b.Run(name, func(b *testing.B) {
			b.ReportAllocs()
			b.SetBytes(int64(len(request)))
			for b.Loop() {
				require.NoError(b, translate(otlp.InMemory(request), func(otlp.Event) error { return nil }))
			}
			b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(items*b.N), "ns/item")
		})
	}
	for _, shape := range []struct{ name, messages string }{{"short", prose(380)}, {"history", history(b)}} {
		span := child("gen_ai.operation.name", "chat", "gen_ai.request.model", "gpt-4o",
			"gen_ai.usage.input_tokens", 1000, "gen_ai.usage.output_tokens", 20, "gen_ai.input.messages", shape.messages)
		run(shape.name, encode(b, attributes("service.name", "planner"), "bench", slices.Repeat([]*trace.Span{span}, items)...),
			func(request otlp.Body, each func(otlp.Event) error) error {
				return otlp.Translate(request, arrival, each)
			})
	}
	record := traced(attributes("content", prose(380)), "event.name", "gen_ai.user.message", "gen_ai.system", "openai")
	run("log", encodeLogs(b, "bench", slices.Repeat([]*logs.LogRecord{record}, items)...),
		func(request otlp.Body, each func(otlp.Event) error) error {
			return otlp.TranslateLogs(request, arrival, "", each)
		})
}
