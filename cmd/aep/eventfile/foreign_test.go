package eventfile_test

import (
	"fmt"
	"io"
	"runtime"
	"strings"
	"testing"
	"testing/iotest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"
	"golang.org/x/text/encoding/unicode"

	"github.com/aep-pipeline/aep-pipeline/cmd/aep/eventfile"
	"github.com/aep-pipeline/aep-pipeline/pkg/otlp"
)

// readSpans returns some fields of the event that a server makes of each span or log record, and "line: causes" for what is bad.
func readSpans(t testing.TB, file io.Reader, fields string) (events, problems []string) {
	keep := func(e otlp.Event) error {
		require.Empty(t, e.Problem)
		events = append(events, gjson.GetBytes(e.JSON, fields).String())
		return nil
	}
	for item, err := range eventfile.Read(file) {
		require.NoError(t, err)
		before := len(events)
		switch export := item.Export; {
		case len(item.Problems) > 0:
			problems = append(problems, fmt.Sprint(item.Line, ": ", strings.Join(item.Problems, "; ")))
		case export == nil:
		case export.Signal == otlp.Logs:
			require.NoError(t, otlp.TranslateLogs(otlp.InMemory(export.Request), time.Unix(0, 0), "", keep))
			require.Len(t, events, before+export.Items)
		default:
			require.NoError(t, otlp.Translate(otlp.InMemory(export.Request), time.Unix(0, 0), keep))
			require.Len(t, events, before+export.Items)
		}
	}
	return events, problems
}

const (
	traceID  = "5b8efff798038103d269b633813fc60c"
	resource = `{"attributes":[{"key":"service.name","value":{"stringValue":"shop"}}]}`

	jaegerTrace = `{"traceID":"` + traceID + `","spans":[{"traceID":"` + traceID + `","spanID":"00000000000000a1","operationName":"a",
		"references":[{"refType":"CHILD_OF","traceID":"` + traceID + `","spanID":"b2"}],"startTime":1780660800000000,"duration":1500000,"processID":"p1",
		"tags":[{"key":"otel.scope.name","type":"string","value":"lib"},{"key":"error","type":"bool","value":true}]}],"processes":{"p1":{"serviceName":"shop"}}}`
	phoenixSpan = `{"name":"a","context":{"trace_id":"` + traceID + `","span_id":"00000000000000a1"},"span_kind":"TOOL","parent_id":"00000000000000b2",
		"start_time":"2026-06-05T12:00:00+00:00","end_time":"2026-06-05T12:00:01.500000+00:00","status_code":"ERROR","attributes":{},"events":[]}`
	langfuseRow = `{"id":"00000000000000a1","trace_id":"` + traceID + `","type":"TOOL","name":"a","parent_observation_id":"00000000000000b2",
		"start_time":"2026-06-05 12:00:00.000000","end_time":"2026-06-05 12:00:01.500000","level":"ERROR"}`
)

func span(name string) string {
	return `{"traceId":"` + traceID + `","spanId":"00000000000000a1","parentSpanId":"00000000000000b2","name":"` + name +
		`","startTimeUnixNano":"1780660800000000000","endTimeUnixNano":"1780660801500000000","status":{"code":2}}`
}

func request(spans ...string) string {
	return `{"resourceSpans":[{"resource":` + resource + `,"scopeSpans":[{"scope":{"name":"lib"},"spans":[` + strings.Join(spans, ",") + `]}]}]}`
}

func oneLine(text string) string { return strings.NewReplacer("\n", "", "\t", "").Replace(text) }

func TestEveryToolsFileGivesTheSameSpan(t *testing.T) {
	const same = `"` + traceID + `-00000000000000a1","` + traceID + `-00000000000000b2","a","2026-06-05T12:00:01.5Z",1500,"error"`
	const whole, bare = `[` + same + `,"agent://shop","lib"]`, `[` + same + `,"agent://unknown_service"]`
	tempo := strings.NewReplacer("resourceSpans", "batches", traceID, "W47/95gDgQPSabYzgT/GDA==", "00000000000000a1", "AAAAAAAAAKE=",
		"00000000000000b2", "AAAAAAAAALI=", `"code":2`, `"code":"STATUS_CODE_ERROR"`).Replace(request(span("a")))
	snake := strings.NewReplacer("traceId", "trace_id", "spanId", "span_id", "startTimeUnixNano", "start_time_unix_nano").Replace(span("a"))
	for form, test := range map[string]struct{ text, want string }{
		"Collector":          {`{"resourceMetrics":[{"scopeMetrics":[]}]}` + request(span("a")), whole},
		"resource last":      {`{"resourceSpans":[{"scopeSpans":[{"spans":[` + span("a") + `],"scope":{"name":"lib"}}],"resource":` + resource + `}]}`, whole},
		"Tempo":              {tempo, whole},
		"Tempo's v2":         {`{"trace":` + strings.Replace(tempo, "batches", "resourceSpans", 1) + `,"metrics":{}}`, whole},
		"Grafana":            {strings.NewReplacer("resourceSpans", "batches", "scopeSpans", "instrumentationLibrarySpans", `"scope"`, `"instrumentationLibrary"`).Replace(request(span("a"))), whole},
		"Jaeger's v3":        {`{"result":` + request(span("a")) + `}`, whole},
		"Jaeger":             {`{"data":[` + jaegerTrace + `],"total":0,"errors":null}`, whole},
		"a Jaeger trace":     {jaegerTrace, whole},
		"Phoenix":            {phoenixSpan, bare},
		"Phoenix's page":     {`{"data":[` + phoenixSpan + `],"next_cursor":null}`, bare},
		"Phoenix's OTLP":     {`{"resource_spans":[{"scope_spans":[{"spans":[` + snake + `]}]}]}`, bare},
		"Phoenix's OTLP API": {`{"next_cursor":null,"data":[` + snake + `]}`, bare},
		"Langfuse":           {langfuseRow, bare},
		"Langfuse's page":    {`{"data":[` + strings.NewReplacer("trace_id", "traceId", "start_time", "startTime").Replace(langfuseRow) + `],"meta":{}}`, bare},
	} {
		text := oneLine(test.text)
		pretty := indent("["+strings.Replace(text, `}{"resourceSpans`, `},{"resourceSpans`, 1)+"]", " ")
		// What one document says of its resource must not reach the next.
		for _, file := range []string{text, pretty, zipped(utf16(pretty, unicode.LittleEndian)), a + "\n" + request() + "\n" + text + "\n" + a} {
			for _, source := range []io.Reader{strings.NewReader(file), iotest.OneByteReader(strings.NewReader(file))} {
				events, problems := readSpans(t, source, "[id,causation_id,subject,time,payload.duration_ms,payload.span.status.code,source,payload.span.scope.name]")
				assert.Empty(t, problems, form)
				assert.Equal(t, []string{test.want}, events, form)
			}
		}
	}
}

func TestTheCollectorsLogsComeAmongItsTraces(t *testing.T) {
	logs := `{"resourceLogs":[{"resource":` + resource + `,"scopeLogs":[{"logRecords":[{"eventName":"b"},{"eventName":"b"}]}]}]}`
	events, problems := readSpans(t, strings.NewReader(request(span("a"))+"\n"+logs+"\n"+request(span("c"))), "subject")
	assert.Empty(t, problems)
	assert.Equal(t, []string{"a", "b", "b", "c"}, events)
}

func TestABadRecordOfAnotherToolCostsOnlyItself(t *testing.T) {
	among := func(bad string) string { return request(span("a"), "\n"+bad, span("c")) }
	between := func(bad string) string { return request(span("a")) + "\n" + oneLine(bad) + "\n" + request(span("c")) }
	for name, test := range map[string]struct{ file, problem string }{
		"short id":         {among(strings.Replace(span("b"), traceID, "5b8e", 1)), "^2: the trace id has 2 bytes"},
		"wrong type":       {among(`{"name":1}`), "^2: the value at /name must be a string"},
		"typo":             {among(`{"name":nope}`), "^2: invalid JSON"},
		"no object":        {among(`7`), "^2: .*must be an object"},
		"not UTF-8":        {among(span("\xe9")), "^2: .*save the file as UTF-8"},
		"too large":        {among(span(strings.Repeat(`\"`, 17<<20))), "^2: .*larger than 32 MiB"},
		"bad resource":     {between(strings.Replace(request(span("b")), resource, `{"attributes":1}`, 1)), "^2: all of one resource was skipped.*/attributes must be an array"},
		"bad structure":    {between(`{"resourceSpans":[{"scopeSpans":7}]}`), "^2: expected '\\[', found '7'; skipped to the end of line 2"},
		"unknown entry":    {between(`{"data":[{"colour":"red"}]}`), "^2: this is not a trace"},
		"Jaeger's error":   {between(`{"data":null,"errors":[{"code":404,"msg":"trace not found"}]}`), "^2: .*trace not found"},
		"Jaeger's id":      {between(strings.Replace(jaegerTrace, "00000000000000a1", "xyz", 1)), `^2: the spanID must be 16 hex digits.*"xyz"`},
		"Jaeger's time":    {between(strings.Replace(jaegerTrace, "1780660800000000", "1780660800000000000", 1)), "^2: .*microseconds"},
		"Phoenix's time":   {between(strings.Replace(phoenixSpan, "2026-06-05T12:00:00+00:00", "05/06/2026", 1)), "^2: the value at /start_time must be a time"},
		"Langfuse's level": {between(strings.Replace(langfuseRow, `"ERROR"`, "3", 1)), "^2: the value at /level is of the wrong type"},
	} {
		events, problems := readSpans(t, strings.NewReader(test.file), "subject")
		assert.Equal(t, []string{"a", "c"}, events, name)
		if assert.Len(t, problems, 1, name) {
			assert.Regexp(t, test.problem, problems[0], name)
		}
	}
}

// A Collector that is killed leaves half a line, and writes on.
func TestAnotherToolsLineCutAnywhereCostsOnlyItself(t *testing.T) {
	for _, line := range []string{request(span("a")), oneLine(`{"data":[` + jaegerTrace + `]}`), oneLine(phoenixSpan), oneLine(langfuseRow)} {
		for n := 1; n < len(line); n++ {
			whole := strings.Replace(line, `:"a"`, `:"whole"`, 1)
			events, problems := readSpans(t, strings.NewReader(line[:n]+"\n"+whole+"\n"+whole+"\n"), "subject")
			require.Equal(t, 2, strings.Count(fmt.Sprint(events), "whole"), line[:n])
			require.Len(t, problems, 1, line[:n])
		}
	}
}

type repeating struct {
	text string
	at   int
}

func (r *repeating) Read(into []byte) (int, error) {
	n := copy(into, r.text[r.at:])
	r.at = (r.at + n) % len(r.text)
	return n, nil
}

func TestOneLargeDocumentIsStreamed(t *testing.T) {
	const spans = 2000
	entry := span(strings.Repeat("x", 30_000)) + ","
	start, end, _ := strings.Cut(request("*"), "*")
	file := io.MultiReader(strings.NewReader(start), io.LimitReader(&repeating{text: entry}, int64(spans*len(entry)-1)), strings.NewReader(end))
	count := 0
	for item, err := range eventfile.Read(file) {
		require.NoError(t, err)
		require.Empty(t, item.Problems)
		require.Equal(t, count+1, item.Number)
		count += item.Export.Items
		if count == spans {
			var memory runtime.MemStats
			runtime.GC()
			runtime.ReadMemStats(&memory)
			assert.Less(t, memory.HeapAlloc, uint64(16<<20))
		}
	}
	assert.Equal(t, spans, count)
}

// All that is passed on is a request that a server takes whole, however the file's bytes arrive.
func FuzzOtherTools(f *testing.F) {
	f.Add(request(span("a"), span("b")) + "\n" + `{"resourceLogs":[{"scopeLogs":[{"logRecords":[{"body":{"stringValue":"x"}}]}],"resource":{}}]}`)
	f.Add(`{"data":[` + jaegerTrace + "," + phoenixSpan + `]}`)
	f.Add(`{"trace":{"id":"t","timestamp":1780660800,"metadata":"{\"scope\":{\"name\":\"x\"}}","scores":[{"id":"s","name":"n","dataType":"BOOLEAN","value":1}]},"observations":[` + langfuseRow + `]}`)
	f.Add(`{"context.span_id":"a1","context.trace_id":"1","start_time":1780660800000,"attributes.a":[{"b":[1,2.5]}],"events":[{"attributes":{"c":null}}]}`)
	f.Fuzz(func(t *testing.T, text string) {
		if strings.HasPrefix(text, "\x1f\x8b") {
			t.Skip("a damaged gzip is an error")
		}
		events, problems := readSpans(t, strings.NewReader(text), "@this")
		slowEvents, slowProblems := readSpans(t, iotest.OneByteReader(strings.NewReader(text)), "@this")
		require.Equal(t, events, slowEvents)
		require.Equal(t, problems, slowProblems)
	})
}
