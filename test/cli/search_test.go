package cli

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/tidwall/gjson"
)

func TestSearch(t *testing.T) {
	s := start(t)
	s.ok("import", s.write("first.ndjson", event("a", "one", `{"error":"Connection refused"}`), event("b", "two", `{"tool_name":"grep"}`)))
	// One import keeps no order between sessions.
	s.ok("import", s.write("later.ndjson", event("c", "three", `{"error":"connection REFUSED"}`)))
	found := s.ok("search", "connection", "refused")
	assert.Regexp(t, `(?s)three.*one`, found)
	assert.NotContains(t, found, "two")
	assert.Contains(t, s.ok("search", "--tool", "grep", "--json"), `"id":"b"`)
	assert.Contains(t, s.exits(0, "search", "absent").stderr, "No events match")
}

func TestSearchPrintsItsMatchAndNotTheWholeEvent(t *testing.T) {
	s := start(t)
	padding := strings.Repeat("é ", 10_000)
	s.ok("import", s.write("long.ndjson", event("a", "one", `{"prompt":"`+padding+`the \u4e2d Needle\n`+padding+`"}`)))
	found := s.ok("search", "needle")
	assert.Contains(t, found, "é the 中 Needle é")
	assert.Less(t, len(found), 400)
	assert.Less(t, len(s.ok("search")), 400)

	result := gjson.Get(s.ok("search", "needle", "--json"), "results.0")
	assert.Equal(t, "payload.prompt", result.Get("match_at.field").Str)
	assert.Equal(t, "Needle", string([]rune(result.Get("match").Str)[result.Get("match_at.start").Int():result.Get("match_at.end").Int()]))
}
