//go:build overload && linux

package overload

import (
	"bytes"
	"compress/gzip"
	"encoding/binary"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/klauspost/compress/zstd"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/aep-pipeline/aep-pipeline/test/apitest"
)

const (
	grpcExport = "/opentelemetry.proto.collector.trace.v1.TraceService/Export"
	// gRPC's codes stand where HTTP's statuses do.
	resourceExhausted, unavailable = 8, 14
)

type request struct {
	path, encoding string
	body           string
	want           int
}

func (p pipeline) client(path string) (*http.Client, string) {
	transport, url := &http.Transport{Protocols: new(http.Protocols)}, p.ingest.URL+path
	transport.Protocols.SetHTTP1(path != grpcExport)
	if path == grpcExport {
		transport.Protocols.SetUnencryptedHTTP2(true)
		url = "http://" + p.ingest.GRPC + path
	}
	p.Cleanup(transport.CloseIdleConnections)
	return &http.Client{Transport: transport, Timeout: apitest.Patience}, url
}

// post returns the status, or 0 if the server hung up on the body.
func (p pipeline) post(path, encoding string, body io.Reader) int {
	client, url := p.client(path)
	r, _ := http.NewRequestWithContext(p.Context(), http.MethodPost, url, body)
	r.Header = http.Header{"Authorization": {"Bearer " + p.key.Raw}, "Content-Encoding": {encoding}, "Grpc-Encoding": {encoding}}
	reply, err := client.Do(r)
	if err != nil {
		assert.False(p, os.IsTimeout(err), "%v", err)
		return 0
	}
	defer reply.Body.Close()
	_, _ = io.Copy(io.Discard, reply.Body)
	if code, err := strconv.Atoi(reply.Header.Get("Grpc-Status")); err == nil {
		return code
	}
	return reply.StatusCode
}

func grpcPrefix(compressed byte, length int) string {
	return string(binary.BigEndian.AppendUint32([]byte{compressed}, uint32(length)))
}

// bomb returns under 1 MiB that inflates to 900 MiB, or with zstd to 16 GiB.
func bomb(t *testing.T, encoding string) string {
	var part bytes.Buffer
	var w io.WriteCloser = gzip.NewWriter(&part)
	parts := 56
	if encoding == "zstd" {
		w, _ = zstd.NewWriter(&part, zstd.WithWindowSize(32<<20))
		parts = 1024
	}
	_, err := w.Write(bytes.Repeat([]byte{' '}, 16<<20))
	require.NoError(t, err)
	require.NoError(t, w.Close())
	return strings.Repeat(part.String(), parts)
}

func withPayload(payload string) string {
	return `{"payload":` + payload + "," + apitest.NewEvent("e").Without("payload").JSON()[1:]
}

func TestPayloadsThatFailTheirSchemaEverywhere(t *testing.T) {
	schemas := t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(schemas, "lists.json"), []byte(`{"additionalProperties":{"$ref":"#/$defs/list"},"properties":{"$schema":true},
		"$defs":{"list":{"type":"array","items":{"$ref":"#/$defs/list"}}}}`), 0o600))
	p := start(t, "PAYLOAD_SCHEMA_DIR="+schemas)
	for values, depth := range map[int]int{500_000: 1, 49_000: 1, 48_000: 120} {
		event := withPayload(`{"$schema":"lists","a":` + strings.Repeat("[", depth) + strings.Repeat("0,", values) + "0" + strings.Repeat("]", depth) + "}")
		var clients sync.WaitGroup
		for range 12 {
			clients.Go(func() { assert.Equal(t, 400, p.post("/events", "", strings.NewReader(event))) })
		}
		clients.Wait()
	}
}

func TestManyRequestsPastEachLimit(t *testing.T) {
	p := start(t)
	event := apitest.NewEvent("e")
	requests := map[string]request{
		"event size":   {"/events", "", withPayload(`"` + strings.Repeat("x", 1<<20) + `"`), 413},
		"batch length": {"/v1/events/batch", "", strings.Repeat("{}\n", 10<<20), 413},
		"nesting":      {"/events", "", withPayload(strings.Repeat("[", 1_000_000)), 400},
		"span nesting": {"/v1/traces", "", `{"a":` + strings.Repeat("[", 8<<20), 400},
		"id length":    {"/events", "", event.With("id", strings.Repeat("x", 1_000_000)).JSON(), 400},
		"message size": {grpcExport, "", grpcPrefix(0, 1<<31), resourceExhausted},
	}
	for _, encoding := range []string{"gzip", "zstd"} {
		body := bomb(t, encoding)
		for _, path := range []string{"/events", "/v1/events/batch", "/v1/traces", "/v1/logs"} {
			requests[encoding+path] = request{path, encoding, body, 413}
		}
		requests[encoding+"/grpc"] = request{grpcExport, encoding, grpcPrefix(1, len(body)) + body, resourceExhausted}
	}
	for name, r := range requests {
		t.Run(name, func(t *testing.T) {
			send := func() int { return p.post(r.path, r.encoding, strings.NewReader(r.body)) }
			require.Equal(t, r.want, send())
			var clients sync.WaitGroup
			for range 64 {
				clients.Go(func() { assert.Contains(t, []int{r.want, 503, unavailable, 0}, send()) })
			}
			clients.Wait()
			p.eventually(http.MethodPost, "/events", apitest.NewEvent(name)).Expect(http.StatusAccepted)
		})
	}
}

type spaces struct{}

func (spaces) Read(into []byte) (int, error) {
	return copy(into, bytes.Repeat([]byte{' '}, len(into))), nil
}

func TestABodyWithoutEndIsCutOff(t *testing.T) {
	p := start(t)
	for _, path := range []string{"/events", "/v1/events/batch", "/v1/traces", "/v1/logs"} {
		assert.Contains(t, []int{413, 0}, p.post(path, "", spaces{}), path)
	}
	p.key.Send(apitest.NewEvent("after"))
}
