package search_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/aep-pipeline/aep-pipeline/pkg/eventjson/search"
)

func event(payload string) []byte {
	return []byte(`{"id":"evt_First","source":"agent://planner","type":"tool.called","causation_id":"evt_\u0043ause","payload":` + payload + `}`)
}

func TestMatch(t *testing.T) {
	for _, c := range []struct {
		text, payload string
		want          bool
	}{
		{"", `{}`, true},
		{"EVT_first", `{}`, true},
		{"Tool.Called", `{}`, true},
		{"evt_cause", `{}`, true},
		{"planner", `{}`, false},
		{"payload", `{}`, false},

		{"deep", `{"a":[1,{"Deep":null}]}`, true},
		{"9007199254740993", `{"n":9007199254740993}`, true},
		{`a":"b`, `{"a":"b"}`, false},
		{"{", `{"a":{}}`, false},

		{"100%", `{"a":"100% sure"}`, true},
		{"1%e", `{"a":"100% sure"}`, false},
		{"s.re", `{"a":"sure"}`, false},
		{`say "hi"`, `{"a":"Say \"hi\""}`, true},
		{`C:\new`, `{"a":"c:\\new\\u"}`, true},
		{"nline", `{"a":"one\nline"}`, false},
		{"u4e2d", `{"a":"\u4e2d"}`, false},
		{"a\x00b", `{"a":"a\u0000b"}`, true},

		{"中文", `{"a":"说中文"}`, true},
		{"中文", `{"a":"\u4e2d\u6587"}`, true},
		{"中文", `{"\u4E2D\u6587":1}`, true},
		{"中文", `{"a":"{\"b\":\"\\u4e2d\\u6587\"}"}`, true},
		{"😀", `{"a":"\ud83d\ude00"}`, true},
		{"😀", `{"a":"\"\\ud83d\\ude00\""}`, true},
		{"after", `{"a":"\ud83d","b":"\ud83d\u0041fter"}`, true},

		{"привет", `{"a":"ПРИВЕТ"}`, true},
		{"ΟΔΟΣ", `{"a":"οδος"}`, true},
		{"STRASSE", `{"a":"Straße"}`, true},
		{"istanbul", `{"a":"İSTANBUL"}`, true},
		{"é", `{"a":"\u00c9"}`, true},
		{"é", `{"a":"e"}`, false},
	} {
		assert.Equal(t, c.want, search.New(c.text).Match(event(c.payload)), "%q in %s", c.text, c.payload)
		hit, found := search.New(c.text).Find(event(c.payload))
		if assert.Equal(t, c.want && c.text != "", found, "%q in %s", c.text, c.payload) && found {
			assert.Equal(t, fold(c.text), fold(hit.Text))
		}
	}
}

func TestAHitIsDecodedAndShort(t *testing.T) {
	long := strings.Repeat("語", 1000)
	for _, c := range []struct {
		text, payload string
		want          search.Hit
	}{
		{"first", `{}`, search.Hit{Field: "id", Before: "evt_", Text: "First"}},
		{"deep", `{"a":[1,{"Deeper":null}]}`, search.Hit{Field: "payload.a.1.Deeper", Text: "Deep", After: "er"}},
		{"23", `{"n":1234}`, search.Hit{Field: "payload.n", Before: "1", Text: "23", After: "4"}},
		{"SE 5", `{"a":"İİ Straße 5,\n\n Köln"}`, search.Hit{Field: "payload.a", Before: "İİ Stra", Text: "ße 5", After: ", Köln"}},
		{"b", `{"a":"{\"x\":\"\\u4e2d\\nb\"}"}`, search.Hit{Field: "payload.a", Before: `{"x":"中 `, Text: "b", After: `"}`}},
		{"old", `{"a":"c:\\new\\old"}`, search.Hit{Field: "payload.a", Before: `c:\new\`, Text: "old"}},
		{"pin", `{"a":"` + long + "PIN" + long + `"}`, search.Hit{Field: "payload.a", Before: "…" + long[:78], Text: "PIN", After: long[:78] + "…"}},
	} {
		hit, _ := search.New(c.text).Find(event(c.payload))
		assert.Equal(t, c.want, hit)
	}
}

func TestTheEnvelopeIsSearchedOnlyOnRequest(t *testing.T) {
	event := []byte(`{"id":"a","source":"agent://planner","subject":"Order \u00c9","labels":{"env":"prod"},"session_id":"chat","payload":{}}`)
	for text, want := range map[string]bool{"Planner": true, "order é": true, "prod": true, "env=prod": true, "env=test": false, "chat": false} {
		assert.Equal(t, want, search.New(text).WithEnvelope(true).Match(event), text)
		assert.False(t, search.New(text).WithEnvelope(false).Match(event), text)
	}
}

func TestOnlyLettersHaveCase(t *testing.T) {
	for a := range rune(128) {
		matcher := search.New("«" + strings.Repeat(string(a), 9))
		for b := range rune(128) {
			payload := `{"a":"«` + strings.Repeat(fmt.Sprintf(`\u%04x`, b), 9) + `"}`
			assert.Equal(t, strings.EqualFold(string(a), string(b)), matcher.Match(event(payload)), "%q and %q", a, b)
		}
	}
}

func TestTheLastOfARepeatedKeyCounts(t *testing.T) {
	matcher := search.New("old")
	assert.True(t, matcher.Match([]byte(`{"id":5,"id":"a","causation_id":"old","payload":{}}`)))
	assert.False(t, matcher.Match([]byte(`{"id":"old","id":"a","payload":{}}`)))
}

func BenchmarkMatch(b *testing.B) {
	for name, text := range map[string]string{
		"plain": "Some ordinary words. ", "escapes": `Some \"quoted\" words.\n`, "cyrillic": "Обычные слова ", "found": "A needle in a stack. ",
	} {
		b.Run(name, func(b *testing.B) {
			matcher, event := search.New("needle"), event(`{"text":"`+strings.Repeat(text, 30)+`"}`)
			b.SetBytes(int64(len(event)))
			for b.Loop() {
				matcher.Match(event)
			}
		})
	}
}
