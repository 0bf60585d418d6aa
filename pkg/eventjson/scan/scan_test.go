package scan_test

import (
	"encoding/json"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/aep-pipeline/aep-pipeline/pkg/eventjson/scan"
)

// decode reads the next value as encoding/json does.
func decode(s *scan.Scanner) any {
	switch s.Peek() {
	case '{':
		members := map[string]any{}
		for name := range s.Members {
			members[name] = decode(s)
		}
		return members
	case '[':
		items := []any{}
		for range s.Items {
			items = append(items, decode(s))
		}
		return items
	}
	v := s.Value()
	if n, ok := v.Number(); ok {
		return n
	}
	if v.IsString() {
		return v.Str()
	}
	return map[scan.Value]any{"true": true, "false": false}[v]
}

func FuzzScan(f *testing.F) {
	f.Add(` {"a\"b" : [1, -2e3, true, null, {"": "\ud83d\ude00\ud83d\u0041\\"}], "c":"[{\"d\":\"{\\\"e\\\":\\\"\\\\\\\"\\\"}\"}]\\"} `)
	f.Add(`{"cut":[{"role":"us`)
	f.Add(`"\u12`)
	f.Fuzz(func(t *testing.T, text string) {
		s := scan.New(scan.Value(text))
		got := decode(&s)
		scan.Value(text).Structured().Get("a", "b").Str()
		scan.Held(text)
		for range scan.Value(`"[{` + text + `}]"`).LastObjects { //nolint:revive // it only has to end
		}
		var want any
		if !utf8.ValidString(text) || json.Unmarshal([]byte(text), &want) != nil {
			return
		}
		require.Equal(t, want, got)
		s = scan.New(scan.Value(text))
		require.Equal(t, strings.TrimSpace(text), string(s.Value()))
	})
}

func TestStringsEndWhereTheyShouldAmongAnyEscapes(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	pieces := []string{`"`, `"`, `\`, `\`, "a", "{", "]", "é", "\n", "\x01", strings.Repeat("prose ", 10)}
	for range 20_000 {
		var want strings.Builder
		for range random.IntN(40) {
			want.WriteString(pieces[random.IntN(len(pieces))])
		}
		quoted, err := json.Marshal(want.String())
		require.NoError(t, err)
		s := scan.New(scan.Of(append(quoted, `,"and more","after it"`...)))
		v := s.Value()
		require.Equal(t, want.String(), v.Str())
		n := random.IntN(want.Len() + 1)
		require.Equal(t, want.String()[:n], v.Head(n)[:n])

		item := `{"text":` + string(quoted) + `,"more":[{}]}`
		held, err := json.Marshal(`[{"first":1}, ` + item + `]`)
		require.NoError(t, err)
		require.Equal(t, []scan.Value{scan.Value(item), `{"first":1}`}, slices.Collect(scan.Of(held).LastObjects))
	}
}

func TestABackslashThatBeginsNoEscapeIsKept(t *testing.T) {
	for _, text := range []string{`C:\data\users\Ann`, `it\'s \d+`, `\u12`} {
		assert.Equal(t, text, scan.Value(`"`+text+`"`).Str())
	}
}

func TestOnlyJSONIsTakenOutOfAString(t *testing.T) {
	for _, held := range []string{`{}`, `[]`, `{ "a": 1}`, `[{"a":1}]`, `[[{"a":1}]]`, `[1, 2]`} {
		assert.Equal(t, scan.Value(held), scan.Held(" "+held+"\n"))
	}
	for _, other := range []string{``, `{`, `[REDACTED]`, `{'a': 1}`, `[{'a': 1}]`, `[{"role":"us…[truncated]`[:12], `see [1]`} {
		assert.Empty(t, scan.Held(other), other)
	}
}
