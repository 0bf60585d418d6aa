package history

import (
	"encoding/hex"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	trace "go.opentelemetry.io/proto/slim/otlp/trace/v1"
	"google.golang.org/protobuf/proto"
)

func spansOf(t *testing.T, format Format, record string) (spans []*trace.Span) {
	for entry := range format([]byte(record)) {
		require.NoError(t, entry.Err)
		var data trace.TracesData
		require.NoError(t, proto.Unmarshal(entry.Span, &data))
		spans = append(spans, data.GetResourceSpans()[0].GetScopeSpans()[0].GetSpans()...)
	}
	return spans
}

func TestEverySpellingOfATimeIsOneInstant(t *testing.T) {
	want := time.Date(2026, 6, 5, 12, 0, 0, 250e6, time.UTC)
	for _, text := range []string{
		`"2026-06-05T12:00:00.25Z"`, `"2026-06-05T14:00:00.250+02:00"`, `"2026-06-05 12:00:00.250000"`, `"2026-06-05T12:00:00.250"`,
		`1780660800.25`, `1780660800250`, `1780660800250000`,
	} {
		var got instant
		require.NoError(t, got.UnmarshalJSON([]byte(text)), text)
		assert.Equal(t, want, got.time(), text)
	}
	for _, text := range []string{`"05/06/2026"`, `"9999-01-01T00:00:00Z"`, `12`, `-1780660800`, `true`} {
		assert.Error(t, new(instant).UnmarshalJSON([]byte(text)), text)
	}
}

func TestJaegersParentIsTheFirstChildOfInItsOwnTrace(t *testing.T) {
	span := spansOf(t, jaegerTrace, `{"spans":[{"traceID":"a","spanID":"1","startTime":1,"references":[
		{"refType":"FOLLOWS_FROM","traceID":"a","spanID":"2"},{"refType":"CHILD_OF","traceID":"b","spanID":"3"},{"refType":"CHILD_OF","traceID":"a","spanID":"4"}],
		"tags":[{"key":"n","type":"int64","value":"9007199254740993"},{"key":"error","type":"string","value":"disk full"}]}]}`)[0]
	assert.Equal(t, "0000000000000004", hex.EncodeToString(span.GetParentSpanId()))
	assert.Len(t, span.GetLinks(), 2)
	assert.Equal(t, int64(9007199254740993), span.GetAttributes()[0].GetValue().GetIntValue())
	assert.Equal(t, "disk full", span.GetAttributes()[1].GetValue().GetStringValue())
}

func TestAnObservationWithNoEndIsUnfinishedUnlessItIsAMark(t *testing.T) {
	for row, ended := range map[string]bool{`"id":"o","type":"GENERATION"`: false, `"id":"o","type":"EVENT"`: true, `"id":"t-t","type":"SPAN"`: true} {
		span := spansOf(t, langfuseObservation, `{"trace_id":"t","start_time":"2026-06-05 12:00:00","end_time":null,`+row+`}`)[0]
		assert.Equal(t, ended, span.GetEndTimeUnixNano() != 0, row)
		assert.Equal(t, ended, span.GetStatus().GetCode() == trace.Status_STATUS_CODE_OK, row)
	}
}
