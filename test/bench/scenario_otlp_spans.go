package main

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"io"
	"iter"
	"net/http"
	"slices"
	"sync/atomic"
	"time"

	common "go.opentelemetry.io/proto/otlp/common/v1"
	resource "go.opentelemetry.io/proto/otlp/resource/v1"
	trace "go.opentelemetry.io/proto/otlp/trace/v1"
	"golang.org/x/sync/errgroup"
	"google.golang.org/protobuf/proto"

	"github.com/aep-pipeline/aep-pipeline/pkg/aep"
	"github.com/aep-pipeline/aep-pipeline/test/workload"
)

const (
	tracesPath = "/v1/traces"
	exportPath = "/opentelemetry.proto.collector.trace.v1.TraceService/Export"
	// grpcPrefix is a message's flag for compression, and its length.
	grpcPrefix = 5
)

// spanRequest is encoded beforehand, so that every server gets the same bytes.
type spanRequest struct {
	// frame is the request after gRPC's prefix.
	frame           []byte
	spans, distinct int
}

func distinctSpans(requests []spanRequest) (n int) {
	for _, r := range requests {
		n += r.distinct
	}
	return n
}

// makeSpanRequests turns the workload into spans: a session is a trace, and an event a span.
func makeSpanRequests(events *workload.Stream, spans, perRequest int) (requests []spanRequest, err error) {
	process := &resource.Resource{Attributes: []*common.KeyValue{
		textPair("service.name", "bench"), textPair("telemetry.sdk.name", "opentelemetry"), textPair("telemetry.sdk.language", "go"),
	}}
	var event []byte
	for ; spans > 0; spans -= perRequest {
		r, scope := spanRequest{spans: min(spans, perRequest)}, &trace.ScopeSpans{Scope: &common.InstrumentationScope{Name: "bench"}}
		for range r.spans {
			var info workload.Info
			if event, info = events.Append(event[:0]); !info.Duplicate {
				r.distinct++
			}
			span, err := spanOf(event)
			if err != nil {
				return nil, err
			}
			scope.Spans = append(scope.Spans, span)
		}
		r.frame, err = encodeRequest(process, scope)
		if err != nil {
			return nil, err
		}
		requests = append(requests, r)
	}
	return requests, nil
}

// encodeSpans makes requests of spans that are all distinct.
func encodeSpans(spans iter.Seq[*trace.Span], perRequest int) (requests []spanRequest, err error) {
	process := &resource.Resource{Attributes: []*common.KeyValue{textPair("service.name", "bench")}}
	scope := &trace.ScopeSpans{Scope: &common.InstrumentationScope{Name: "bench"}}
	flush := func() error {
		frame, err := encodeRequest(process, scope)
		requests, scope.Spans = append(requests, spanRequest{frame, len(scope.Spans), len(scope.Spans)}), nil
		return err
	}
	for span := range spans {
		if len(scope.Spans) == perRequest {
			if err := flush(); err != nil {
				return nil, err
			}
		}
		scope.Spans = append(scope.Spans, span)
	}
	err = flush()
	return requests, err
}

func encodeRequest(process *resource.Resource, scope *trace.ScopeSpans) ([]byte, error) {
	// TracesData is encoded as a request is.
	data := &trace.TracesData{ResourceSpans: []*trace.ResourceSpans{{Resource: process, ScopeSpans: []*trace.ScopeSpans{scope}}}}
	frame, err := proto.MarshalOptions{}.MarshalAppend(make([]byte, grpcPrefix), data)
	if err != nil {
		return nil, err
	}
	binary.BigEndian.PutUint32(frame[1:], uint32(len(frame)-grpcPrefix))
	return frame, nil
}

func spanOf(event []byte) (*trace.Span, error) {
	var e struct {
		ID      string
		Time    time.Time
		Type    aep.Type
		Session string `json:"session_id"`
		Cause   string `json:"causation_id"`
		Payload struct{ Name, Text string }
	}
	if err := json.Unmarshal(event, &e); err != nil {
		return nil, err
	}
	id := func(text string, size int) []byte {
		sum := sha256.Sum256([]byte(text))
		return sum[:size]
	}
	end, text := uint64(e.Time.UnixNano()), e.Payload.Text
	span := &trace.Span{
		TraceId: id(e.Session, 16), SpanId: id(e.ID, 8), Name: e.Payload.Name, Kind: trace.Span_SPAN_KIND_INTERNAL,
		StartTimeUnixNano: end - uint64(len(text))*1e6, EndTimeUnixNano: end,
	}
	if e.Cause != "" {
		span.ParentSpanId = id(e.Cause, 8)
	}
	switch e.Type {
	case aep.TaskCreated:
		span.Attributes = []*common.KeyValue{textPair(operationKey, "invoke_agent"), textPair("gen_ai.agent.name", span.Name), textPair("gen_ai.agent.description", text)}
	case aep.ToolResult:
		span.Attributes = []*common.KeyValue{textPair(operationKey, "execute_tool"), textPair("gen_ai.tool.name", span.Name), textPair("gen_ai.tool.call.result", text)}
	default:
		span.Attributes = []*common.KeyValue{
			textPair(operationKey, "chat"), textPair("gen_ai.provider.name", "openai"), textPair("gen_ai.request.model", "gpt-4o"),
			countPair("gen_ai.usage.input_tokens", 10*len(text)), countPair("gen_ai.usage.output_tokens", len(text)/4), textPair("gen_ai.completion", text),
		}
	}
	return span, nil
}

func textPair(key, text string) *common.KeyValue {
	return &common.KeyValue{Key: key, Value: &common.AnyValue{Value: &common.AnyValue_StringValue{StringValue: text}}}
}

func countPair(key string, n int) *common.KeyValue {
	return &common.KeyValue{Key: key, Value: &common.AnyValue{Value: &common.AnyValue_IntValue{IntValue: int64(n)}}}
}

// spanSink is any server that takes OTLP.
type spanSink struct {
	url         []string
	key         string
	grpc        bool
	connections int
	patience    time.Duration
}

// takesSpans asks with an empty request, which stores nothing.
func (s spanSink) takesSpans(ctx context.Context) (bool, error) {
	err := s.send(ctx, []spanRequest{{frame: make([]byte, grpcPrefix)}})
	if hasStatus(err, http.StatusNotFound) || hasStatus(err, http.StatusMethodNotAllowed) {
		return false, nil
	}
	return err == nil, err
}

// send returns once every request is acknowledged.
func (s spanSink) send(ctx context.Context, requests []spanRequest) error {
	var claimed atomic.Int64
	group, ctx := errgroup.WithContext(ctx)
	for connection := range s.connections {
		group.Go(func() error {
			transport := s.newTransport()
			defer transport.CloseIdleConnections()
			for next := int(claimed.Add(1)); next <= len(requests); next = int(claimed.Add(1)) {
				if err := s.deliver(ctx, transport, s.url[connection%len(s.url)], requests[next-1]); err != nil {
					return err
				}
			}
			return nil
		})
	}
	return group.Wait()
}

// trickle sends the requests in order on one connection, spread evenly over a time.
func (s spanSink) trickle(ctx context.Context, requests []spanRequest, over time.Duration) error {
	transport, start := s.newTransport(), time.Now()
	defer transport.CloseIdleConnections()
	for i, r := range requests {
		if err := sleep(ctx, time.Until(start.Add(over/time.Duration(len(requests))*time.Duration(i)))); err != nil {
			return err
		}
		if err := s.deliver(ctx, transport, s.url[0], r); err != nil {
			return err
		}
	}
	return nil
}

func (s spanSink) newTransport() *http.Transport {
	transport := &http.Transport{Protocols: new(http.Protocols), ResponseHeaderTimeout: s.patience}
	transport.Protocols.SetHTTP1(!s.grpc)
	transport.Protocols.SetUnencryptedHTTP2(s.grpc)
	return transport
}

// deliver sends a request again while the server says that it is busy.
func (s spanSink) deliver(ctx context.Context, transport *http.Transport, base string, r spanRequest) error {
	url, contentType, body := base+tracesPath, "application/x-protobuf", r.frame[grpcPrefix:]
	if s.grpc {
		url, contentType, body = base+exportPath, "application/grpc", r.frame
	}
	for deadline := time.Now().Add(s.patience); ; {
		request, err := http.NewRequestWithContext(ctx, http.MethodPost, url, bytes.NewReader(body))
		if err != nil {
			return err
		}
		request.Header = http.Header{"Content-Type": {contentType}, "Authorization": {"Bearer " + s.key}, "Te": {"trailers"}}
		response, err := transport.RoundTrip(request)
		if err != nil {
			return err
		}
		reply, err := io.ReadAll(response.Body)
		_ = response.Body.Close()
		code := response.Header.Get("Grpc-Status") + response.Trailer.Get("Grpc-Status")
		if err != nil || response.StatusCode == http.StatusOK && (!s.grpc || code == "0") {
			return err
		}
		const resourceExhausted, unavailable = "8", "14"
		busy := code == resourceExhausted || code == unavailable ||
			slices.Contains([]int{http.StatusTooManyRequests, http.StatusServiceUnavailable}, response.StatusCode)
		if !busy || time.Now().After(deadline) {
			reply = fmt.Append(reply, response.Header["Grpc-Message"])
			return &statusError{request: "POST " + url, status: response.StatusCode, body: reply[:min(len(reply), 500)]}
		}
		if err := sleep(ctx, 100*time.Millisecond); err != nil {
			return err
		}
	}
}
