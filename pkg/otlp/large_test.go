package otlp_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	common "go.opentelemetry.io/proto/slim/otlp/common/v1"
	resource "go.opentelemetry.io/proto/slim/otlp/resource/v1"
	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/proto"

	"github.com/aep-pipeline/aep-pipeline/pkg/aep"
	"github.com/aep-pipeline/aep-pipeline/pkg/otlp"
)

func wrap(number protowire.Number, parts ...[]byte) []byte {
	return protowire.AppendBytes(protowire.AppendTag(nil, number, protowire.BytesType), slices.Concat(parts...))
}

func TestTheResourceAndTheScopeMayFollowTheirSpans(t *testing.T) {
	marshal := func(m proto.Message) []byte {
		data, err := proto.Marshal(m)
		require.NoError(t, err)
		return data
	}
	service := attributes("service.name", "planner")
	spans := wrap(2, wrap(2, marshal(child())), wrap(1, marshal(&common.InstrumentationScope{Name: "scope"})))
	backwards := wrap(1, spans, wrap(1, marshal(&resource.Resource{Attributes: service})))
	assert.Equal(t, string(only(t, encode(t, service, "scope", child())).JSON), string(only(t, backwards).JSON))
}

// Each is larger than what may be viewed at once.
func TestSpansTooLargeToReadWhole(t *testing.T) {
	var numbers, many, large []any
	for i := range 600_000 {
		numbers = append(numbers, 0.5)
		if i < 6000 {
			many = append(many, fmt.Sprint("k", i), strings.Repeat("m", 1000))
		}
		if i < 10 {
			large = append(large, fmt.Sprint("k", i), strings.Repeat("é", 500_000))
		}
	}
	for name, c := range map[string]struct {
		pairs      []any
		start, end string
	}{
		"one string":    {[]any{"k0", strings.Repeat("é", 3<<20)}, `"éé`, `é…[truncated]"`},
		"bytes":         {[]any{"k0", make([]byte, 6<<20)}, `"AAAA`, `A…[truncated]"`},
		"large strings": {large, `"éé`, `é…[truncated]"`},
		"a long array":  {[]any{"k0", numbers}, `[0.5,`, `,0.5]`},
		"many entries":  {many, `"mm`, `m…[truncated]"`},
	} {
		t.Run(name, func(t *testing.T) {
			span := child(append(c.pairs, "gen_ai.usage.input_tokens", 7)...)
			span.Status = failed
			event := only(t, encode(t, attributes(append(c.pairs, "service.name", "last")...), "", span))
			assert.True(t, event.Truncated)
			assert.Equal(t, "true", at(t, event, "payload", "span", "truncated"))
			assert.Equal(t, []string{"agent://last", string(aep.ErrorRaised), "7"},
				[]string{event.Source, string(event.Type), at(t, event, "payload", "usage", "input_tokens")})
			value := at(t, event, "payload", "span", "attributes", "k0")
			assert.True(t, strings.HasPrefix(value, c.start) && strings.HasSuffix(value, c.end), value[max(0, len(value)-30):])
			assert.Greater(t, len(event.JSON), aep.MaxEventBytes/3, "it keeps a good part")
		})
	}
}

func TestLongJSONTokensAreNotHeldWhole(t *testing.T) {
	span := func(text string) string {
		return `{"traceId":"5b8efff798038103d269b633813fc60c","spanId":"eee19b7ec3c1b174","attributes":[{"key":"k","value":{"stringValue":"` +
			text + `"}}],` + strings.Repeat(" ", 5<<20) + `"name":"after"}`
	}
	for _, piece := range []string{`a\"\\`, `\u00e9\n`, `\ud83d\ude00`, "東"} {
		short := strings.Repeat(piece, 50_000)
		assert.False(t, only(t, fromJSON(t, span(short))).Truncated)
		request := fromJSON(t, span(strings.Repeat(short, 30)))
		assert.Less(t, len(request), 3<<20)
		event := only(t, request)
		assert.Equal(t, `"after"`, at(t, event, "subject"))
		assert.True(t, strings.HasSuffix(at(t, event, "payload", "span", "attributes", "k"), `…[truncated]"`))
	}

	long := `{"a":"` + strings.Repeat("x", 5<<20) + `",`
	for body, want := range map[string]string{
		long + "!": fmt.Sprint("invalid JSON at byte offset ", len(long), ":"),
		long + `"b":` + strings.Repeat("1", 2<<20):      "is a number of over a million digits",
		`{"a":{"` + strings.Repeat("x", 2000) + `":1}}`: "has a name of over 1024 bytes",
	} {
		_, err := transcode([]byte(body))
		require.ErrorIs(t, err, otlp.ErrMalformed)
		assert.ErrorContains(t, err, want)
	}
}

func TestARequestOfNothingKnownIsRefused(t *testing.T) {
	for body, member := range map[string]string{
		`{"batches":[{"scopeSpans":[{"spans":[{}]}]}]}`:                            "batches",
		`{"resourceLogs":[]}`:                                                      "resourceLogs",
		`{"resourceSpans":[{"instrumentationLibrarySpans":[{"spans":[{}]}]}]}`:     "instrumentationLibrarySpans",
		`{"resourceSpans":[{"scopeSpans":[{"scope":{"new":1},"logRecords":[]}]}]}`: "logRecords",
	} {
		_, err := transcode([]byte(body))
		require.ErrorIs(t, err, otlp.ErrMalformed)
		assert.ErrorContains(t, err, `no spans under resourceSpans, and the member "`+member+`" is unknown`)
	}
	for _, body := range []string{"\ufeff{}", `{"resourceSpans":[{"scopeSpans":[]}]}`, `{"new":1,"resourceSpans":[{"scopeSpans":[{"spans":[{}]}]}]}`} {
		_, err := transcode([]byte(body))
		require.NoError(t, err)
	}

	_, err := translate(t, wrap(1, wrap(1000, wrap(2))))
	assert.ErrorContains(t, err, "the protobuf field 1000 is unknown")
	only(t, append(wrap(9), encode(t, nil, "", child())...))
}
