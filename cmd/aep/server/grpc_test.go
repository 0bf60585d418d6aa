package server

import (
	"bytes"
	"encoding/binary"
	"io"
	"log/slog"
	"net"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	trace "go.opentelemetry.io/proto/slim/otlp/trace/v1"
	"google.golang.org/protobuf/proto"

	"github.com/aep-pipeline/aep-pipeline/pkg/config"
)

const (
	grpcOK              = "0"
	grpcUnavailable     = "14"
	grpcUnauthenticated = "16"
)

func spanJSON(name string) string {
	return `{"resourceSpans":[{"scopeSpans":[{"spans":[{"traceId":"abababababababababababababababab","spanId":"0101010101010101","name":"` + name + `"}]}]}]}`
}

func spanFrame(t *testing.T, name string) []byte {
	span := &trace.Span{TraceId: bytes.Repeat([]byte{0xab}, 16), SpanId: bytes.Repeat([]byte{1}, 8), Name: name}
	message, err := proto.Marshal(&trace.TracesData{ResourceSpans: []*trace.ResourceSpans{{ScopeSpans: []*trace.ScopeSpans{{Spans: []*trace.Span{span}}}}}})
	require.NoError(t, err)
	return append(binary.BigEndian.AppendUint32([]byte{0}, uint32(len(message))), message...)
}

// export makes a gRPC call from a body that a test can hold back, and returns its status.
func (p *pod) export(key string, body io.Reader) string {
	transport := &http.Transport{Protocols: new(http.Protocols)}
	transport.Protocols.SetUnencryptedHTTP2(true)
	defer transport.CloseIdleConnections()
	url := "http://" + p.process.grpcListener.Addr().String() + "/opentelemetry.proto.collector.trace.v1.TraceService/Export"
	request, _ := http.NewRequestWithContext(p.t.Context(), http.MethodPost, url, body)
	request.Header.Set("X-Api-Key", key)
	response, err := transport.RoundTrip(request)
	if err != nil {
		return err.Error()
	}
	defer response.Body.Close()
	_, _ = io.Copy(io.Discard, response.Body)
	return response.Header.Get("Grpc-Status") + response.Trailer.Get("Grpc-Status")
}

func TestSpansAreRetryableWithoutKafka(t *testing.T) {
	r := newRig(t)
	p := r.start(all)
	key := p.newKey("")
	p.kafka.cut()
	refused := p.post("/v1/traces", key, spanJSON("a"))
	requireRetryable(t, refused)
	require.Equal(t, "2", refused.header.Get("Retry-After"), "six tries then last an exporter's 10 s")
	require.Equal(t, grpcUnavailable, p.export(key, bytes.NewReader(spanFrame(t, "a"))))

	p.kafka.restore()
	eventually(t, "the span is taken", func() bool { return p.export(key, bytes.NewReader(spanFrame(t, "a"))) == grpcOK })
	r.awaitStored(1)
}

func TestGRPCSharesTheDrain(t *testing.T) {
	r := newRig(t)
	p := r.start(Ingest | Query)
	key := p.newKey("")

	neverSent, _ := io.Pipe()
	require.Equal(t, grpcUnauthenticated, p.export("aep_wrong", neverSent))

	frame := spanFrame(t, strings.Repeat("x", 1_000_000))
	reader, writer := io.Pipe()
	status := make(chan string, 1)
	go func() { status <- p.export(key, reader) }()
	_, _ = writer.Write(frame[:len(frame)-1])
	eventually(t, "the call is in flight", func() bool { return p.metric("aep_ingest_body_bytes") > 990_000 })

	stopped := make(chan error, 1)
	go func() { stopped <- p.stop() }()
	eventually(t, "the port is closed", func() bool {
		conn, err := net.Dial("tcp", p.process.grpcListener.Addr().String())
		return err != nil || conn.Close() != nil
	})
	_, _ = writer.Write(frame[len(frame)-1:])
	require.NoError(t, writer.Close())
	require.Equal(t, grpcOK, <-status)
	require.NoError(t, <-stopped)

	r.start(Consumer)
	r.awaitStored(1)
}

func TestOnlyDevGivesUpABusyDefaultGRPCPort(t *testing.T) {
	busy, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	defer busy.Close()
	listen := func(dev, chosen bool) (net.Listener, error) {
		cfg := config.Config{Dev: dev, Host: "127.0.0.1", GRPCPort: busy.Addr().(*net.TCPAddr).Port, GRPCPortChosen: chosen}
		return (&process{cfg: cfg, log: slog.New(slog.DiscardHandler)}).listenGRPC(t.Context())
	}

	free, err := listen(true, false)
	require.NoError(t, err)
	require.NoError(t, free.Close())
	_, err = listen(true, true)
	require.ErrorContains(t, err, "OTLP_GRPC_PORT")
	_, err = listen(false, false)
	require.ErrorContains(t, err, "OTLP_GRPC_PORT")
}
