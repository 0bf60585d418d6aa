package blackbox

import (
	"bytes"
	"compress/gzip"
	"context"
	"encoding/binary"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	collector "go.opentelemetry.io/proto/otlp/collector/trace/v1"
	common "go.opentelemetry.io/proto/otlp/common/v1"
	resource "go.opentelemetry.io/proto/otlp/resource/v1"
	trace "go.opentelemetry.io/proto/otlp/trace/v1"
	"google.golang.org/genproto/googleapis/rpc/errdetails"
	rpcstatus "google.golang.org/genproto/googleapis/rpc/status"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"

	"github.com/aep-pipeline/aep-pipeline/test/apitest"
)

const spanTrace = "abababababababababababababababab"

type spanRequest = collector.ExportTraceServiceRequest

func textAttribute(key, text string) []*common.KeyValue {
	return []*common.KeyValue{{Key: key, Value: &common.AnyValue{Value: &common.AnyValue_StringValue{StringValue: text}}}}
}

// spans returns a request of n spans of one trace, each with a text of that many bytes.
func spans(n, textBytes int) *spanRequest {
	scope, text := &trace.ScopeSpans{}, textAttribute("text", strings.Repeat("x", textBytes))
	for i := range n {
		scope.Spans = append(scope.Spans, &trace.Span{
			TraceId: bytes.Repeat([]byte{0xab}, 16), SpanId: binary.BigEndian.AppendUint64(nil, uint64(i+1)),
			Name: "step", StartTimeUnixNano: 1e18, EndTimeUnixNano: 1e18 + 1e9, Attributes: text,
		})
	}
	return &spanRequest{ResourceSpans: []*trace.ResourceSpans{{ScopeSpans: []*trace.ScopeSpans{scope}}}}
}

func storedSpans(key apitest.Key) int { return key.Read("/sessions/" + spanTrace).Int("event_count") }

// exportFunc sends a request, gzipped, as an exporter would.
type exportFunc func(key string, request *spanRequest) (*collector.ExportTraceServiceResponse, *status.Status)

func onBothTransports(t *testing.T, test func(t *testing.T, export exportFunc)) {
	t.Parallel()
	t.Run("HTTP", func(t *testing.T) {
		test(t, func(key string, request *spanRequest) (*collector.ExportTraceServiceResponse, *status.Status) {
			return exportByHTTP(t, key, request)
		})
	})
	t.Run("gRPC", func(t *testing.T) {
		conn, err := grpc.NewClient(server.GRPC[0], grpc.WithTransportCredentials(insecure.NewCredentials()), grpc.WithNoProxy())
		require.NoError(t, err)
		defer conn.Close()
		test(t, func(key string, request *spanRequest) (*collector.ExportTraceServiceResponse, *status.Status) {
			ctx, cancel := context.WithTimeout(metadata.AppendToOutgoingContext(t.Context(), "x-codon-api-key", key), apitest.Patience)
			defer cancel()
			for {
				response, err := collector.NewTraceServiceClient(conn).Export(ctx, request, grpc.UseCompressor("gzip"))
				refusal := status.Convert(err)
				if refusal.Code() != codes.Unavailable || retryDelay(refusal) == 0 {
					return response, refusal
				}
				time.Sleep(retryDelay(refusal))
			}
		})
	})
}

func exportByHTTP(t *testing.T, key string, request *spanRequest) (*collector.ExportTraceServiceResponse, *status.Status) {
	encoded, err := proto.Marshal(request)
	require.NoError(t, err)
	var body bytes.Buffer
	compressor, _ := gzip.NewWriterLevel(&body, gzip.BestSpeed)
	_, _ = compressor.Write(encoded)
	require.NoError(t, compressor.Close())

	reply := server.Client(t, key).With("Content-Type", "application/x-protobuf").With("Content-Encoding", "gzip").Post("/v1/traces", body.Bytes())
	require.Equal(t, "application/x-protobuf", reply.Header.Get("Content-Type"))
	if reply.Status == http.StatusOK {
		response := &collector.ExportTraceServiceResponse{}
		require.NoError(t, proto.Unmarshal(reply.Body, response))
		return response, nil
	}
	refusal := &rpcstatus.Status{}
	require.NoError(t, proto.Unmarshal(reply.Body, refusal))
	retryable := len(refusal.Details) > 0
	assert.Equal(t, retryable, reply.Status == http.StatusTooManyRequests, "%s", reply)
	assert.Equal(t, retryable, reply.Header.Get("Retry-After") != "")
	return nil, status.FromProto(refusal)
}

func retryDelay(refusal *status.Status) time.Duration {
	for _, detail := range refusal.Details() {
		if info, ok := detail.(*errdetails.RetryInfo); ok {
			return info.RetryDelay.AsDuration()
		}
	}
	return 0
}

func TestSpansAreStoredOnce(t *testing.T) {
	onBothTransports(t, func(t *testing.T, export exportFunc) {
		key := server.NewTenant(t)
		for _, n := range []int{0, 2, 3} {
			response, refusal := export(key.Raw, spans(n, 10))
			require.NoError(t, refusal.Err())
			assert.Nil(t, response.PartialSuccess)
		}
		assert.Equal(t, 3, storedSpans(key))
	})
}

func TestASpanWithoutAnIDIsRefusedAlone(t *testing.T) {
	onBothTransports(t, func(t *testing.T, export exportFunc) {
		key, request := server.NewTenant(t), spans(3, 10)
		request.ResourceSpans[0].ScopeSpans[0].Spans[1].SpanId = []byte{1, 2, 3}
		response, refusal := export(key.Raw, request)
		require.NoError(t, refusal.Err())
		assert.EqualValues(t, 1, response.PartialSuccess.RejectedSpans)
		assert.Contains(t, response.PartialSuccess.ErrorMessage, "the span id has 3 bytes")
		assert.Equal(t, 2, storedSpans(key))
		assert.Contains(t, string(awaitCount(t, key.Client, "/rejections", "rejections.#", 1).Body), "the span id has 3 bytes")
	})
}

func TestLargeSpanRequests(t *testing.T) {
	onBothTransports(t, func(t *testing.T, export exportFunc) {
		for n, textBytes := range map[int]int{200: 200 << 10, 10_001: 0, 7: 5 << 20} {
			key := server.NewTenant(t)
			response, refusal := export(key.Raw, spans(n, textBytes))
			require.NoError(t, refusal.Err())
			assert.Zero(t, response.PartialSuccess.GetRejectedSpans())
			assert.Equal(t, n == 7, strings.Contains(response.PartialSuccess.GetErrorMessage(), "cut to fit the limits of an event (1 MiB in all): 7 of the spans"))
			assert.Equal(t, n, storedSpans(key))
			assert.Equal(t, n == 7, key.Read("/sessions/"+spanTrace+"/events?limit=1").Has("events.0.payload.span.truncated"))
		}

		key, multiplying := server.NewTenant(t), spans(6000, 0)
		multiplying.ResourceSpans[0].Resource = &resource.Resource{Attributes: textAttribute("big", strings.Repeat("r", 50<<10))}
		_, refusal := export(key.Raw, multiplying)
		assert.Equal(t, codes.ResourceExhausted, refusal.Code())
		assert.Contains(t, refusal.Message(), "256 MiB")
		assert.Zero(t, retryDelay(refusal), "a retry cannot help")
		assert.Equal(t, "too_large", awaitCount(t, key.Client, "/rejections", "total", 1).Text("rejections.0.reason"))
		key.Get("/sessions/" + spanTrace).Expect(http.StatusNotFound)
	})
}

func TestSpansNeedAKeyThatWritesWithoutSigning(t *testing.T) {
	onBothTransports(t, func(t *testing.T, export exportFunc) {
		for key, want := range map[string]*status.Status{
			"":          status.New(codes.Unauthenticated, "API key required"),
			"aep_wrong": status.New(codes.Unauthenticated, "Invalid API key"),
			server.NewKey(t, object{"scopes": []string{"read"}}).Raw:            status.New(codes.PermissionDenied, "— key requires 'write'"),
			server.NewKey(t, object{"hmacSecret": strings.Repeat("s", 32)}).Raw: status.New(codes.PermissionDenied, "spans cannot be signed"),
		} {
			_, refusal := export(key, spans(1, 10))
			assert.Equal(t, want.Code(), refusal.Code())
			assert.Contains(t, refusal.Message(), want.Message())
		}
	})
}

func TestSpansOverALimitMayBeSentAgain(t *testing.T) {
	onBothTransports(t, func(t *testing.T, export exportFunc) {
		limited := server.NewKey(t, object{"rateLimitRpm": 1})
		_, refusal := export(limited.Raw, spans(1, 10))
		require.NoError(t, refusal.Err())
		_, refusal = export(limited.Raw, spans(1, 10))
		assert.Equal(t, codes.ResourceExhausted, refusal.Code())
		assert.Positive(t, retryDelay(refusal))

		key, _ := server.NewProject(t, object{"eventQuota": 2})
		_, refusal = export(key.Raw, spans(3, 10))
		assert.Equal(t, codes.ResourceExhausted, refusal.Code())
		assert.Contains(t, refusal.Message(), "quota of 2 events")
		assert.Positive(t, retryDelay(refusal))
		assert.Equal(t, 2, storedSpans(key))
		logged := awaitCount(t, key.Client, "/rejections", "total", 1)
		assert.Equal(t, []string{"over_limit", refusal.Message()}, logged.Texts("rejections.0.[reason,detail]"))
	})
}

func TestAnExportIsTakenWholeAndChargedToTheTimeAfterIt(t *testing.T) {
	onBothTransports(t, func(t *testing.T, export exportFunc) {
		key, _ := server.NewProject(t, object{"eventsPerSecond": 1})
		_, refusal := export(key.Raw, spans(512, 20<<10)) // which is published in several parts
		require.NoError(t, refusal.Err())
		_, refusal = export(key.Raw, spans(512, 10))
		require.NoError(t, refusal.Err(), "a resend costs nothing")

		_, refusal = export(key.Raw, spans(513, 10))
		assert.Contains(t, refusal.Message(), "limit of 1 events a second")
		assert.InDelta(t, 512-60-30, retryDelay(refusal).Seconds(), 30)
		key.Post("/events", event("e")).Expect(http.StatusTooManyRequests)
		assert.Equal(t, 512, storedSpans(key))
	})
}

func TestAnExportWaitsForItsKeysNextRequest(t *testing.T) {
	onBothTransports(t, func(t *testing.T, export exportFunc) {
		key := server.NewKey(t, object{"rateLimitRpm": 60})
		apitest.Await(t, func() apitest.Reply {
			for range 10 {
				key.Post("/v1/events/batch", "")
			}
			return key.Post("/v1/events/batch", "")
		}, func(r apitest.Reply) bool { return r.Status == http.StatusTooManyRequests })
		for range 2 {
			_, refusal := export(key.Raw, spans(1, 10))
			require.NoError(t, refusal.Err())
		}
	})
}

func TestBodiesThatAreRefusedWholeAreListed(t *testing.T) {
	t.Parallel()
	key := server.NewTenant(t)
	protobuf, gzipped := key.With("Content-Type", "application/x-protobuf"), key.With("Content-Encoding", "gzip")
	for i, c := range []struct {
		client            apitest.Client
		path, body, cause string
		status            int
	}{
		{key.Client, "/v1/events/batch", "[{},", "array", 400},
		{key.Client, "/v1/events/batch", strings.Repeat("{}\n", 10_001), "10000", 413},
		{gzipped, "/v1/events/batch", "not gzip at all", "invalid header", 400},
		{gzipped, "/events", "not gzip at all", "invalid header", 400},
		{key.With("Content-Encoding", "lzma"), "/v1/traces", "{}", "Content-Encoding", 415},
		{key.Client, "/v1/traces", `{"resourceSpans":[`, "invalid JSON", 400},
		{key.Client, "/v1/traces", `{"batches":[{}]}`, `the member \"batches\" is unknown`, 400},
		{protobuf, "/v1/traces", "\x0a\x7fshort", "protobuf", 400},
	} {
		c.client.Post(c.path, c.body).Expect(c.status)
		logged := awaitCount(t, key.Client, "/rejections", "total", i+1)
		assert.Equal(t, c.status == 413, logged.Text("rejections.0.reason") == "too_large")
		assert.Contains(t, logged.Raw("rejections.0"), c.cause)
	}
}

func TestSpansAsJSON(t *testing.T) {
	t.Parallel()
	key := server.NewTenant(t)
	reply := key.With("Content-Type", "application/json; charset=utf-8").Post("/v1/traces", `{"resourceSpans":[{"scopeSpans":[{"spans":[
		{"traceId":"`+strings.ToUpper(spanTrace)+`","spanId":"0000000000000001","parentSpanId":"","name":"half \ud83d","unknown":1,
		 "attributes":[{"key":"n","value":{"intValue":"9007199254740993"}}]},
		{"traceId":"abab","spanId":"0000000000000002"}]}]}]}`).Expect(http.StatusOK)
	assert.Equal(t, "1", reply.Text("partialSuccess.rejectedSpans"))
	stored := key.Read("/sessions/" + spanTrace + "/events")
	assert.Equal(t, []string{"half \uFFFD"}, stored.Texts("events.#.subject"))
	assert.Equal(t, "9007199254740993", stored.Raw("events.0.payload.span.attributes.n"))

	assert.Equal(t, "{}", string(key.Post("/v1/traces", "{}").Expect(http.StatusOK).Body))
	assert.Contains(t, key.Post("/v1/traces", `{"resourceSpans":{}}`).Expect(http.StatusBadRequest).Text("message"), "/resourceSpans must be an array")
	assert.Equal(t, int(codes.Unauthenticated), server.Client(t, "").Post("/v1/traces", "{}").Expect(http.StatusUnauthorized).Int("code"))
}

func TestBrokenProtobufIsRefusedInProtobuf(t *testing.T) {
	t.Parallel()
	reply := server.NewTenant(t).With("Content-Type", "application/x-protobuf").Post("/v1/traces", "\x0a\x7fshort").Expect(http.StatusBadRequest)
	refusal := &rpcstatus.Status{}
	require.NoError(t, proto.Unmarshal(reply.Body, refusal))
	assert.EqualValues(t, codes.InvalidArgument, refusal.Code)
}

func TestCodonLooksUpItsOrganisation(t *testing.T) {
	t.Parallel()
	key := server.NewTenant(t)
	lookUp := func(credential string) apitest.Reply {
		return server.Client(t, "").At(server.Ingest[0]).With("X-Codon-Api-Key", credential).Get("/api/v1/auth/validate")
	}
	reply := lookUp(key.Raw).Expect(http.StatusOK)
	assert.Equal(t, "ORG_"+key.Tenant, reply.Text("metadata.organization_id"))
	assert.Equal(t, key.Tenant, reply.Text("metadata.namespace"))
	lookUp("aep_wrong").Expect(http.StatusUnauthorized)
}
