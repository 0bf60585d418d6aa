package main

import (
	"encoding/binary"
	"iter"
	"math/rand/v2"
	"time"

	common "go.opentelemetry.io/proto/otlp/common/v1"
	trace "go.opentelemetry.io/proto/otlp/trace/v1"

	"github.com/aep-pipeline/aep-pipeline/test/workload"
)

const operationKey = "gen_ai.operation.name"

// newSpanID returns a random id of 8 or 16 bytes.
func newSpanID(random *rand.Rand, size int) (id []byte) {
	for len(id) < size {
		id = binary.LittleEndian.AppendUint64(id, random.Uint64())
	}
	return id
}

// shortTraces yields traces of four spans with the root last. A span has five attributes, one of them a text.
func shortTraces(seed uint64, spans, textBytes int) iter.Seq[*trace.Span] {
	return func(yield func(*trace.Span) bool) {
		random, prose := rand.New(rand.NewPCG(seed, 2)), workload.NewProse(seed)
		var traceID, rootID []byte
		var began uint64
		for i := range spans {
			const length, step = 4, uint64(time.Millisecond)
			place := uint64(i % length)
			if place == 0 {
				traceID, rootID, began = newSpanID(random, 16), newSpanID(random, 8), uint64(time.Now().UnixNano())-length*step
			}
			span := &trace.Span{
				TraceId: traceID, SpanId: newSpanID(random, 8), ParentSpanId: rootID, Kind: trace.Span_SPAN_KIND_INTERNAL,
				StartTimeUnixNano: began + place*step, EndTimeUnixNano: began + (place+1)*step,
			}
			text := prose.About(textBytes)
			switch place {
			case 0, 2:
				span.Name, span.Attributes = "chat gpt-4o", []*common.KeyValue{
					textPair(operationKey, "chat"), textPair("gen_ai.request.model", "gpt-4o"), textPair("gen_ai.completion", text),
					countPair("gen_ai.usage.input_tokens", 10*len(text)), countPair("gen_ai.usage.output_tokens", len(text)/4),
				}
			case 1:
				span.Name, span.Attributes = "execute_tool search", []*common.KeyValue{
					textPair(operationKey, "execute_tool"), textPair("gen_ai.tool.name", "search"), textPair("gen_ai.tool.type", "function"),
					textPair("gen_ai.tool.call.arguments", `{"page":1}`), textPair("gen_ai.tool.call.result", text),
				}
			default:
				span.SpanId, span.ParentSpanId, span.StartTimeUnixNano = rootID, nil, began
				span.Name, span.Attributes = "invoke_agent support", []*common.KeyValue{
					textPair(operationKey, "invoke_agent"), textPair("gen_ai.agent.name", "support"), textPair("gen_ai.provider.name", "openai"),
					textPair("gen_ai.request.model", "gpt-4o"), textPair("gen_ai.prompt", text),
				}
			}
			if !yield(span) {
				return
			}
		}
	}
}
