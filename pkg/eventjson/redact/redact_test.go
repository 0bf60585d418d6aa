package redact_test

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"
	"unicode/utf16"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/aep-pipeline/aep-pipeline/pkg/aep"
	"github.com/aep-pipeline/aep-pipeline/pkg/eventjson/redact"
)

const head = `{"specversion":"0.2.0","id":"e1","time":"2026-06-05T12:00:00Z","source":"agent://a","type":"tool.called","session_id":"s","trace_id":"t",`

var credentials = redact.Rules{Presets: []string{"credentials"}}

// apply returns what follows head in the result, which must be a valid event, or "" if nothing changed.
func apply(t *testing.T, rules redact.Rules, rest string) string {
	t.Helper()
	r, err := redact.Compile(rules)
	require.NoError(t, err)
	out, err := r.Event([]byte(head + rest))
	require.NoError(t, err)
	if out != nil {
		_, err = aep.Parse(out)
		require.NoError(t, err)
	}
	return strings.TrimPrefix(string(out), head)
}

func TestFieldPaths(t *testing.T) {
	for _, c := range []struct{ path, sent, want string }{
		{"payload.a.b", `{"a":[{"b":{"c":["}"]}},{"B":2,"bb":3}],"b":1.0}`, `{"a":[{"b":"[REDACTED]"},{"B":"[REDACTED]","bb":3}],"b":1.0}`},
		{"pin", `{"p\u0069n":1,"pin":2,"spin":"\ud83d","x":{"pin":null}}`, `{"p\u0069n":"[REDACTED]","pin":"[REDACTED]","spin":"\ud83d","x":{"pin":null}}`},
		{"ai.request.headers.*", `{"s":{"ai.request.headers.x-key":"k","ai.request.id":"i"}}`, `{"s":{"ai.request.headers.x-key":"[REDACTED]","ai.request.id":"i"}}`},
		{"user", `{"user.email":"e","username":"n"}`, `{"user.email":"[REDACTED]","username":"n"}`},
		{"a.*_key", `{"a":{"b":{"my_key":1},"key":2}}`, `{"a":{"b":{"my_key":"[REDACTED]"},"key":2}}`},
		{"payload", `{"a":[],"b":true}`, `{"a":"[REDACTED]","b":"[REDACTED]"}`},
		{"*", `{"a":1}`, `{"a":"[REDACTED]"}`},
	} {
		// The padding takes the path across a word of the matcher's state.
		got := apply(t, redact.Rules{Fields: []string{strings.Repeat("z", 59), c.path}}, `"payload":`+c.sent+`}`)
		payload, _, _ := strings.Cut(got, `,"extensions":`)
		assert.Equal(t, `"payload":`+c.want, payload, c.path)
	}
}

func TestTheEventSaysWhatWasRedacted(t *testing.T) {
	rules := redact.Rules{Patterns: []redact.Pattern{{Name: "pin", Regex: `\d{4}`}}}
	const note = `{"rule":"pin","field":"payload.[REDACTED]"}`
	for sent, want := range map[string]string{
		`"extensions":null,`:                 `"extensions":{"aep.redacted":[` + note + `]},`,
		`"extensions":{},`:                   `"extensions":{"aep.redacted":[` + note + `]},`,
		`"extensions":{"a":"{"},`:            `"extensions":{"a":"{","aep.redacted":[` + note + `]},`,
		`"extensions":{"aep.redacted":[1]},`: `"extensions":{"aep.redacted":[1,` + note + `]},`,
	} {
		got := apply(t, rules, sent+`"payload":{"1234":"5678"}}`)
		assert.Equal(t, want+`"payload":{"[REDACTED]":"[REDACTED]"}}`, got)
		assert.Empty(t, apply(t, rules, got), "a second pass")
	}
}

func TestPresets(t *testing.T) {
	x := func(n int) string { return strings.Repeat("A", n) }
	for sent, want := range map[string]string{
		"aep_" + strings.Repeat("a", 48): "#", "AKIA" + x(16): "#", "ghs_" + x(36): "#", "glpat-" + x(20): "#", "AIza" + x(35): "#",
		"eyJ" + x(9) + ".eyJ" + x(9) + "." + x(9): "#", "xoxb-" + x(12): "#", "sk_live_" + x(24): "#", `a\\nsk-ant-` + x(20): `a\\n#`,
		"Bearer " + x(16): "Bearer #", "Authorization: Basic " + x(8): "Authorization: Basic #", `postgres:\/\/u:p@ss@db/x`: `postgres:\/\/u:#@db/x`,
		`-----BEGIN RSA PRIVATE KEY-----\nAB\n-----END RSA PRIVATE KEY-----!`: "#!", `-----BEGIN PRIVATE KEY-----\nAB`: "#",
	} {
		got := apply(t, credentials, `"payload":{"t":"`+sent+`"}}`)
		assert.Contains(t, got, `{"t":"`+strings.ReplaceAll(want, "#", redact.Mask)+`"}`, sent)
	}
	assert.Contains(t, apply(t, credentials, `"payload":{"OPENAI_API_KEY":"k"}}`), `"OPENAI_API_KEY":"[REDACTED]"`)
	assert.Empty(t, apply(t, credentials, `"payload":{"input_tokens":5,"t":"task-`+x(30)+` the bearer of http://h:80/a@b, basic understanding"}}`))
}

func TestPatternsMatchTheDecodedTextHoweverItIsEscaped(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	pieces := []string{"k/é😀", "k", "/", "é", "😀", "\n", `"`, `\`, "u", " "}
	for _, expression := range []string{`k/é😀+`, `ké+`, `[é\n]\\`} {
		rules := redact.Rules{Patterns: []redact.Pattern{{Name: "p", Regex: expression}}}
		for range 300 {
			var text, sent string
			for range random.IntN(20) {
				text += pieces[random.IntN(len(pieces))]
			}
			odds := 1 + random.IntN(30)
			for _, r := range text {
				quoted, err := json.Marshal(string(r))
				require.NoError(t, err)
				switch {
				case random.IntN(odds) == 0:
					for _, unit := range utf16.Encode([]rune{r}) {
						sent += fmt.Sprintf(`\u%04X`, unit)
					}
				case r == '/' && random.IntN(2) == 0:
					sent += `\/`
				default:
					sent += string(quoted[1 : len(quoted)-1])
				}
			}
			got := apply(t, rules, `"payload":{"t":"`+sent+`"}}`)
			want := regexp.MustCompile(expression).ReplaceAllString(text, redact.Mask)
			if want == text {
				require.Empty(t, got)
				continue
			}
			var event struct{ Payload struct{ T string } }
			require.NoError(t, json.Unmarshal([]byte(head+got), &event), sent)
			require.Equal(t, want, event.Payload.T, sent)
		}
	}
}

func TestTheResultKeepsToTheSizeLimit(t *testing.T) {
	rules := redact.Rules{Patterns: []redact.Pattern{{Name: "p", Regex: `!`}}}
	assert.Contains(t, apply(t, rules, `"payload":{"t":"`+strings.Repeat("!a", 100_000)+`"}}`), `"*a*a`)

	r, err := redact.Compile(rules)
	require.NoError(t, err)
	start := head + `"payload":{"t":"!`
	_, err = r.Event([]byte(start + strings.Repeat("a", aep.MaxEventBytes-len(start)-3) + `"}}`))
	require.ErrorIs(t, err, redact.ErrTooLarge)
}

func BenchmarkCredentials(b *testing.B) {
	r, err := redact.Compile(credentials)
	require.NoError(b, err)
	event := []byte(head + `"payload":{"tool_name":"search","arguments":{"limit":10,"query":"` + strings.Repeat("the agent looks up a thing ", 15) + `"}}}`)
	b.SetBytes(int64(len(event)))
	b.ReportAllocs()
	for b.Loop() {
		_, _ = r.Event(event)
	}
}
