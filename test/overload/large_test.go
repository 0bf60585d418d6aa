//go:build overload && linux

package overload

import (
	"bytes"
	"compress/gzip"
	"encoding/binary"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/protobuf/encoding/protowire"

	"github.com/aep-pipeline/aep-pipeline/test/apitest"
)

const largestExport = 256 << 20

func field(number protowire.Number, parts ...[]byte) []byte {
	return protowire.AppendBytes(protowire.AppendTag(nil, number, protowire.BytesType), slices.Concat(parts...))
}

func attribute(number protowire.Number, key string, text []byte) []byte {
	return field(number, field(1, []byte(key)), field(2, field(1, text)))
}

// largeExport is one trace whose spans share nearly all that a request may have.
type largeExport struct {
	trace uint64
	spans int
}

func (e largeExport) traceID() string { return fmt.Sprintf("%032x", e.trace) }
func (e largeExport) text() []byte    { return bytes.Repeat([]byte{'x'}, (largestExport-1<<20)/e.spans) }

// protobuf puts the resource last, where it is of no use until all has arrived.
func (e largeExport) protobuf() []byte {
	text, spans := attribute(9, "text", e.text()), make([][]byte, e.spans)
	for i := range spans {
		spans[i] = field(2, text, field(1, binary.BigEndian.AppendUint64(make([]byte, 8), e.trace)), field(2, binary.BigEndian.AppendUint64(nil, uint64(i+1))))
	}
	return field(1, field(2, spans...), field(1, attribute(1, "service.name", []byte("large"))))
}

func (e largeExport) json() []byte {
	body, text := append(make([]byte, 0, largestExport), `{"resourceSpans":[{"scopeSpans":[{"spans":[`...), e.text()
	for i := range e.spans {
		body = append(append(body, `{"attributes":[{"key":"text","value":{"stringValue":"`...), text...)
		body = fmt.Appendf(body, `"}}],"traceId":%q,"spanId":"%016x"},`, e.traceID(), i+1)
	}
	return append(body[:len(body)-1], `]}],"resource":{"attributes":[{"key":"service.name","value":{"stringValue":"large"}}]}}]}`...)
}

func gzipped(body []byte) []byte {
	var compressed bytes.Buffer
	w, _ := gzip.NewWriterLevel(&compressed, gzip.BestSpeed)
	_, _ = w.Write(body)
	_ = w.Close()
	return compressed.Bytes()
}

func framed(compressed byte, message []byte) []byte {
	return append([]byte(grpcPrefix(compressed, len(message))), message...)
}

// The spans are few here, so that what is stored stays small and the peak is that of reading.
func TestTheLargestExportsTakeLessMemoryThanTheirSize(t *testing.T) {
	p := start(t)
	p.limitGrowth(largestExport * 3 / 4)
	for i, send := range []func(largeExport){
		func(e largeExport) { p.export("application/x-protobuf", "", e.protobuf()) },
		func(e largeExport) { p.export("application/x-protobuf", "gzip", gzipped(e.protobuf())) },
		func(e largeExport) { p.export("application/json", "", e.json()) },
		func(e largeExport) { p.export("application/json", "gzip", gzipped(e.json())) },
		func(e largeExport) {
			assert.Equal(t, http.StatusOK, p.post(grpcExport, "", bytes.NewReader(framed(0, e.protobuf()))))
		},
		func(e largeExport) {
			assert.Equal(t, http.StatusOK, p.post(grpcExport, "gzip", bytes.NewReader(framed(1, gzipped(e.protobuf())))))
		},
	} {
		e := largeExport{trace: uint64(i + 1), spans: 1 + i%2}
		send(e)
		stored := p.key.Read("/sessions/" + e.traceID() + "/events")
		assert.Equal(t, slices.Repeat([]string{"agent://large"}, e.spans), stored.Texts("events.#.source"))
	}
}

func TestTheQuestionSurvivesTheLargestImage(t *testing.T) {
	p := start(t)
	p.limitGrowth(largestExport * 3 / 4)
	messages := func(image string) string { return `[{"image":"` + image + `"},{"text":"What is this?"}]` }
	const imageBytes = (largestExport - 1<<20) / 4 * 3
	sent := messages("data:image/png;base64," + strings.Repeat("A", imageBytes/3*4))
	e := largeExport{trace: 1}

	span := field(2, attribute(9, "messages", []byte(sent)), field(1, binary.BigEndian.AppendUint64(make([]byte, 8), e.trace)), field(2, []byte("12345678")))
	p.export("application/x-protobuf", "", field(1, field(2, span)))
	p.key.With("Content-Type", "application/json").Post("/v1/logs", `{"resourceLogs":[{"scopeLogs":[{"logRecords":[{"traceId":"`+e.traceID()+
		`","body":{"stringValue":"`+strings.ReplaceAll(sent, `"`, `\"`)+`"}}]}]}]}`).Expect(http.StatusOK)

	stored, want := p.key.Read("/sessions/"+e.traceID()+"/events"), messages(fmt.Sprintf("[image/png, %d bytes]…[truncated]", imageBytes))
	assert.Equal(t, want, stored.Text("events.0.payload.span.attributes.messages"))
	assert.Equal(t, want, stored.Text("events.1.payload.log.body"))
}

func (p pipeline) export(contentType, encoding string, body []byte) {
	p.key.With("Content-Type", contentType).With("Content-Encoding", encoding).Post("/v1/traces", body).Expect(http.StatusOK)
}

func TestSeveralOfTheLargestExportsAtOnce(t *testing.T) {
	p := start(t)
	exports := []largeExport{{1, 1280}, {2, 1280}, {3, 50}}
	inProtobuf, inJSON, inGRPC := exports[0].protobuf(), gzipped(exports[1].json()), framed(0, exports[2].protobuf())
	var clients sync.WaitGroup
	clients.Go(func() { p.export("application/x-protobuf", "", inProtobuf) })
	clients.Go(func() { p.export("application/json", "gzip", inJSON) })
	clients.Go(func() {
		status := unavailable
		for try := 0; try < 6 && status == unavailable; try++ {
			status = p.post(grpcExport, "", bytes.NewReader(inGRPC))
		}
		assert.Equal(t, http.StatusOK, status)
	})
	p.server.NewTenant(t).Send(apitest.NewEvent("meanwhile"))
	clients.Wait()
	for _, e := range exports {
		apitest.Await(t, func() apitest.Reply { return p.key.Get("/sessions/" + e.traceID()) },
			func(r apitest.Reply) bool { return r.Int("event_count") == e.spans })
	}
}

// Together they are more than the budget, and each is nearly whole before any ends.
func TestLargeBatchesThatArriveTogetherAllFinish(t *testing.T) {
	p := start(t)
	body := strings.Repeat(" ", 32<<20-1)
	var uploads []connection
	for range 3 {
		uploads = append(uploads, p.dial(p.ingest, p.head("POST /v1/events/batch", len(body)+1)+body))
	}
	for _, c := range uploads {
		_, err := io.WriteString(c, " ")
		require.NoError(t, err)
	}
	for _, c := range uploads {
		assert.Equal(t, http.StatusAccepted, c.status(t))
	}
}

func TestOneTenantsUploadsCostAnotherNothing(t *testing.T) {
	p := start(t)
	for range 40 {
		p.dial(p.ingest, p.head("POST /v1/events/batch", 32<<20)+strings.Repeat(" ", 1<<20))
	}
	for range 3000 {
		p.dial(p.ingest, p.head("POST /events", 1<<20))
	}
	other := p.server.NewTenant(t).Once()
	for i := range 20 {
		other.Post("/v1/events/batch", apitest.NewEvent(strconv.Itoa(i)).With("subject", strings.Repeat("x", 500_000))).Expect(http.StatusAccepted)
	}
}
