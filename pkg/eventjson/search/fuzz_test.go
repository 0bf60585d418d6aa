package search_test

import (
	"encoding/json"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	"github.com/stretchr/testify/require"

	"github.com/aep-pipeline/aep-pipeline/pkg/eventjson/search"
)

func fold(text string) string {
	return strings.ReplaceAll(strings.Map(func(r rune) rune { return unicode.ToLower(unicode.ToUpper(r)) }, text), "ß", "ss")
}

func FuzzMatch(f *testing.F) {
	f.Add(`"A long WORD, \u00c9\ud83d\ude00 \"ß\"\n"`, "é😀 \"SS")
	f.Add(`"\ud83d\u0041[@Z{\\n"`, "a[@z")
	f.Fuzz(func(t *testing.T, quoted, text string) {
		var value string
		if !utf8.ValidString(quoted) || !utf8.ValidString(text) || !strings.HasPrefix(quoted, `"`) || json.Unmarshal([]byte(quoted), &value) != nil {
			return
		}
		want := false
		for _, field := range []string{"i", "k", value} {
			want = want || strings.Contains(fold(field), fold(text))
		}
		event := []byte(`{"id":"i","source":"other","payload":{"k":` + quoted + `}}`)
		got := search.New(text).Match(event)
		hit, found := search.New(text).Find(event)
		require.True(t, utf8.ValidString(hit.Before+hit.Text+hit.After))
		require.True(t, got || !found)
		// A backslash that is left is decoded once more, which can only find more.
		if want || !strings.Contains(value, `\`) {
			require.Equal(t, want, got)
		}
	})
}
