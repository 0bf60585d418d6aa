package redact_test

import (
	"encoding/json"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/aep-pipeline/aep-pipeline/pkg/aep"
	"github.com/aep-pipeline/aep-pipeline/pkg/eventjson/redact"
)

var pin = regexp.MustCompile(`pin\d+|é/+`)

// masked is the oracle: the same rules, applied to decoded values.
func masked(value any) any {
	switch v := value.(type) {
	case string:
		return pin.ReplaceAllString(v, redact.Mask)
	case []any:
		for i := range v {
			v[i] = masked(v[i])
		}
	case map[string]any:
		for name, member := range v {
			v[name] = masked(member)
			if member != nil && strings.Contains("."+strings.ToLower(name)+".", ".pw.") {
				v[name] = redact.Mask
			}
		}
	}
	return value
}

func FuzzEvent(f *testing.F) {
	f.Add(`"payload":{"a":["x p\u0069n12 \ud83d\ude00pin3\\",{"p\u0077":{"b":"]"}},"\u00e9\/"],"x.PW":1,"pw":null}}`)
	f.Add(`"extensions":{"aep.redacted":[],"pw":1},"payload":{"pin1":"\ud83dpin2"},"extensions":null}`)
	rules, err := redact.Compile(redact.Rules{Fields: []string{"pw"}, Patterns: []redact.Pattern{{Name: "a", Regex: `pin\d+`}, {Name: "b", Regex: `é/+`}}})
	require.NoError(f, err)
	f.Fuzz(func(t *testing.T, rest string) {
		sent, err := aep.Parse([]byte(head + rest))
		if err != nil {
			return
		}
		out, err := rules.Event(sent.JSON)
		require.NoError(t, err)
		if out == nil {
			out = sent.JSON
		}
		kept, err := aep.Parse(out)
		require.NoError(t, err, "%s", out)
		require.Equal(t, sent.Header, kept.Header)

		var want, got any
		if json.Unmarshal(sent.Payload, &want) != nil {
			return
		}
		require.NoError(t, json.Unmarshal(kept.Payload, &got))
		// Masked names can collide, and then only the absence of a match can be compared.
		if names, _ := json.Marshal(masked(want)); !pin.Match(names) {
			require.Equal(t, want, got)
		}
		left, _ := json.Marshal(got)
		require.NotRegexp(t, pin, string(left))
	})
}
