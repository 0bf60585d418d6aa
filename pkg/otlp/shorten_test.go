package otlp_test

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"github.com/aep-pipeline/aep-pipeline/pkg/aep"
	"github.com/aep-pipeline/aep-pipeline/pkg/otlp"
)

type object = map[string]any

const question = "What is the \"thing\" in this picture? 東京"

func noise(size int) []byte {
	data := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{}).Read(data)
	return data
}

func png(size int) []byte { return append([]byte("\x89PNG\r\n\x1a\n"), noise(size-8)...) }

func inBase64(data []byte) string { return base64.StdEncoding.EncodeToString(data) }

func prose(size int) string { return strings.Repeat("some word ", size/10) }

func toJSON(t testing.TB, v any) string {
	text, err := json.Marshal(v)
	require.NoError(t, err)
	return string(text)
}

// storedText checks what is kept of a string attribute, sent in protobuf and in JSON.
func storedText(t *testing.T, text string, check func(stored string)) {
	t.Helper()
	asJSON := fromJSON(t, `{"traceId":"`+traceID+`","spanId":"0202020202020202","attributes":[{"key":"k","value":{"stringValue":`+toJSON(t, text)+`}},
		{"key":"after","value":{"intValue":1}}]}`)
	for _, request := range [][]byte{encode(t, nil, "", child("k", text, "after", 1)), asJSON} {
		event := only(t, request)
		require.True(t, event.Truncated)
		require.Equal(t, "1", at(t, event, "payload", "span", "attributes", "after"))
		check(gjson.GetBytes(event.JSON, "payload.span.attributes.k").Str)
	}
}

// The sizes are on both sides of what is read whole.
var oversizes = []int{900 << 10, 5 << 20}

func TestAFileGivesWayToTheQuestionAfterIt(t *testing.T) {
	for _, size := range oversizes {
		for part, mediaType := range map[string]string{
			`{"type":"blob","content":"` + inBase64(png(size)) + `"}`:                                     "image/png",
			`{"type":"blob","mime_type":"audio/pcm","content":"` + inBase64(make([]byte, size)) + `"}`:    "audio/pcm",
			`{"type":"uri","content":"data:image/jpeg;base64,` + inBase64(make([]byte, size)) + `"}`:      "image/jpeg",
			`{"type":"blob", "content": "` + base64.URLEncoding.EncodeToString(noise(size)) + `"}` + "\n": "file",
		} {
			storedText(t, `[{"role":"user","parts":[`+part+`,{"type":"text","content":`+toJSON(t, question)+`}]}]`, func(stored string) {
				require.True(t, json.Valid([]byte(stored)))
				assert.Equal(t, fmt.Sprintf(`[%s, %d bytes]…[truncated]`, mediaType, size), gjson.Get(stored, "0.parts.0.content").Str)
				assert.Equal(t, question, gjson.Get(stored, "0.parts.1.content").Str)
			})
		}
		storedText(t, "data:image/png;base64,"+inBase64(png(size+1)), func(stored string) {
			assert.Equal(t, fmt.Sprintf(`[image/png, %d bytes]…[truncated]`, size+1), stored)
		})
	}
}

func TestFilesGoBeforeTextAndSmallOnesStay(t *testing.T) {
	icon, text := inBase64(png(20<<10)), prose(800<<10)
	storedText(t, toJSON(t, []string{text, inBase64(png(400 << 10)), icon}), func(stored string) {
		assert.True(t, stored == toJSON(t, []string{text, "[image/png, 409600 bytes]…[truncated]", icon}))
	})
	storedText(t, toJSON(t, append([]string{text}, slices.Repeat([]string{inBase64(png(400 << 10))}, 12)...)), func(stored string) {
		assert.True(t, gjson.Get(stored, "0").Str == text)
	})
	assert.False(t, eventOf(t, child("k", toJSON(t, []string{inBase64(png(700 << 10))}))).Truncated)
}

func TestALongConversationKeepsItsFirstAndNewestMessages(t *testing.T) {
	newest := prose(6000) + question
	for _, c := range []struct{ messages, bytes int }{{3, 600_000}, {200, 10_000}, {6000, 300}, {1500, 5000}, {150_000, 20}} {
		var messages []object
		for i := range c.messages {
			messages = append(messages, object{"n": i, "content": prose(c.bytes)})
		}
		storedText(t, toJSON(t, object{"messages": append(messages, object{"content": newest}), "model": "m"}), func(stored string) {
			require.True(t, json.Valid([]byte(stored)), c)
			kept := gjson.Get(stored, "messages").Array()
			assert.True(t, kept[len(kept)-1].Get("content").Str == newest, c)
			assert.Equal(t, []int64{0, int64(c.messages - 1)}, []int64{kept[0].Get("n").Int(), kept[len(kept)-2].Get("n").Int()}, c)
			assert.Equal(t, "m", gjson.Get(stored, "model").Str, c)
			assert.Greater(t, len(stored), aep.MaxEventBytes/4, c)
		})
	}
}

func TestAStringInJSONIsCutBetweenCharacters(t *testing.T) {
	for _, piece := range []string{`\"`, `\\`, `\u00e9`, `\ud83d\ude00`, "東", "😀"} {
		for shift, size := range []int{1100 << 10, 4200 << 10} {
			storedText(t, `{"a":" `+strings.Repeat(" ", shift)+strings.Repeat(piece, size/len(piece))+`","b":-1.5e3}`, func(stored string) {
				require.True(t, json.Valid([]byte(stored)), piece)
				assert.True(t, strings.HasSuffix(stored, piece+`…[truncated]","b":-1.5e3}`), stored[len(stored)-50:])
			})
		}
	}
}

func TestTextThatOnlyStartsLikeJSONIsCutAsText(t *testing.T) {
	for _, size := range []int{1200 << 10, 5 << 20} {
		for _, text := range []string{"[INFO] " + prose(size), `{'a': '` + prose(size) + `'}`, `["` + prose(size), strings.Repeat("[", size)} {
			storedText(t, text, func(stored string) {
				kept, marked := strings.CutSuffix(stored, "…[truncated]")
				assert.True(t, marked && strings.HasPrefix(text, kept) && len(kept) > aep.MaxEventBytes/2, text[:10])
			})
		}
	}
}

func TestShortenedJSONKeepsItsSpacing(t *testing.T) {
	const before, after = "{\n  \"pin\": 1234,\n  \"files\": [ {\"type\": \"audio/pcm\", \"data\": \"", "\"} ]\n}\n"
	storedText(t, before+inBase64(make([]byte, 900<<10))+after, func(stored string) {
		assert.Equal(t, before+"[audio/pcm, 921600 bytes]…[truncated]"+after, stored)
	})
}

func TestAWideObjectStaysJSON(t *testing.T) {
	for _, members := range []int{100_000, 300_000} {
		storedText(t, `{"first":1,`+strings.Repeat(`"name":"va\\\"",`, members)+`"last":2}`, func(stored string) {
			assert.True(t, json.Valid([]byte(stored)) && strings.HasPrefix(stored, `{"first":1,`) && strings.HasSuffix(stored, `"last":2}`))
		})
	}
}

func TestJSONTooBranchedToShortenIsCutAsText(t *testing.T) {
	text := `"` + prose(200) + `"`
	for level := range 15 {
		text = "[" + text + "," + text + "]"
		if level == 12 || level == 14 {
			storedText(t, text, func(stored string) {
				assert.True(t, strings.HasPrefix(stored, text[:256]) && strings.HasSuffix(stored, "…[truncated]"))
			})
		}
	}
}

func TestStructuredValuesAreShortenedAlike(t *testing.T) {
	for _, size := range oversizes {
		messages := append(slices.Repeat([]any{attributes("content", prose(300))}, size/200),
			attributes("parts", []any{attributes("content", png(size)), attributes("content", prose(50_000)+question)}))
		event := eventOfLog(t, traced(messages))
		assert.True(t, event.Truncated)
		assert.Equal(t, []any{fmt.Sprintf("[image/png, %d bytes]…[truncated]", size), prose(50_000) + question},
			gjson.GetBytes(event.JSON, "payload.log.body.@reverse.0.parts.#.content").Value())

		event = only(t, fromJSON(t, `{"traceId":"`+traceID+`","spanId":"0202020202020202","attributes":[{"key":"k","value":{"bytesValue":"`+inBase64(png(size))+`"}}]}`))
		assert.Equal(t, fmt.Sprintf(`"[image/png, %d bytes]…[truncated]"`, size), at(t, event, "payload", "span", "attributes", "k"))
	}
}

// discarded counts what is written.
type discarded struct{ size int64 }

func (d *discarded) WriteAt(data []byte, offset int64) (int, error) {
	d.size = max(d.size, offset+int64(len(data)))
	return len(data), nil
}

func TestShorteningTakesLittleMemory(t *testing.T) {
	const size = 64 << 20
	allocated := func(work func() error) int {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		require.NoError(t, work())
		runtime.ReadMemStats(&after)
		return int(after.TotalAlloc - before.TotalAlloc)
	}
	text := `["data:image/png;base64,` + strings.Repeat("A", size) + `","why?"]`
	request := &body{data: encode(t, nil, "", child("k", text))}
	assert.Less(t, allocated(func() error { return otlp.Translate(request, arrival, func(otlp.Event) error { return nil }) }), size/8)

	var out discarded
	request = &body{data: []byte(`{"resourceSpans":[{"resource":{"attributes":[{"value":{"stringValue":` + toJSON(t, text) + `}}]}}]}`)}
	assert.Less(t, allocated(func() error { return otlp.Traces.FromJSON(&out, request) }), size/4)
	assert.Greater(t, out.size, int64(size))
}
