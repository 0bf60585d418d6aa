package blackbox

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/exporters/otlp/otlptrace"
	"go.opentelemetry.io/otel/exporters/otlp/otlptrace/otlptracegrpc"
	"go.opentelemetry.io/otel/exporters/otlp/otlptrace/otlptracehttp"
	"go.opentelemetry.io/otel/sdk/resource"
	sdktrace "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/trace"
)

func TestGoExporters(t *testing.T) {
	t.Parallel()
	for name, newClient := range map[string]func(headers map[string]string) otlptrace.Client{
		"HTTP": func(headers map[string]string) otlptrace.Client {
			return otlptracehttp.NewClient(otlptracehttp.WithEndpointURL(server.Ingest[0]+"/v1/traces"), otlptracehttp.WithHeaders(headers))
		},
		"gRPC": func(headers map[string]string) otlptrace.Client {
			return otlptracegrpc.NewClient(otlptracegrpc.WithEndpointURL("http://"+server.GRPC[0]), otlptracegrpc.WithHeaders(headers))
		},
	} {
		t.Run(name, func(t *testing.T) {
			key := server.NewTenant(t)
			exporter, err := otlptrace.New(t.Context(), newClient(map[string]string{"authorization": "Bearer " + key.Raw}))
			require.NoError(t, err)
			provider := sdktrace.NewTracerProvider(sdktrace.WithBatcher(exporter), sdktrace.WithSampler(sdktrace.AlwaysSample()),
				sdktrace.WithResource(resource.NewSchemaless(attribute.String("service.name", "newsroom"))))
			tracer := provider.Tracer("test")
			operation := func(name string, more ...attribute.KeyValue) trace.SpanStartOption {
				return trace.WithAttributes(append(more, attribute.String("gen_ai.operation.name", name))...)
			}
			tokens := func(input, output int) trace.SpanStartOption {
				return trace.WithAttributes(attribute.Int("gen_ai.usage.input_tokens", input), attribute.Int("gen_ai.usage.output_tokens", output))
			}

			// The editor repeats the tokens of the calls below it.
			inEditor, editor := tracer.Start(t.Context(), "editor", operation("invoke_agent"), tokens(300, 30))
			_, plan := tracer.Start(inEditor, "plan", operation("chat"), tokens(100, 10))
			plan.End()
			inWriter, writer := tracer.Start(inEditor, "writer", operation("invoke_agent"))
			_, draft := tracer.Start(inWriter, "draft", operation("chat"), tokens(200, 20))
			draft.End()
			writer.End()
			editor.End()
			require.NoError(t, provider.ForceFlush(t.Context()))
			require.NoError(t, provider.Shutdown(t.Context()))

			traceID := editor.SpanContext().TraceID().String()
			stored := key.Read("/sessions/" + traceID + "/events")
			assert.Equal(t, []string{"plan", "draft", "writer", "editor"}, stored.Texts("events.#.subject"))
			assert.Equal(t, []string{"tool.result", "tool.result", "task.completed", "task.completed"}, stored.Texts("events.#.type"))
			ids := stored.Texts("events.#.id")
			assert.Equal(t, []string{ids[3], ids[2], ids[3]}, stored.Texts("events.#.causation_id"))
			assert.Equal(t, []string{"100", "200", "300"}, stored.Texts("events.#.payload.usage.input_tokens"))
			assert.Equal(t, "agent://newsroom", stored.Text("events.0.source"))

			workflow := key.Read("/workflows/" + traceID)
			assert.Equal(t, "-(editor:110(writer:220))", drawAgents(workflow.Value("tree")))
			assert.Equal(t, 330, workflow.Int("usage.total_tokens"))
		})
	}
}
