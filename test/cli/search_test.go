package cli

import (
	"strconv"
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
	assert.Less(t, len(s.terminal(1000, "search")), 600)
	assert.Equal(t, 20_000, strings.Count(s.ok("search"), "é"))

	result := gjson.Get(s.ok("search", "needle", "--json"), "results.0")
	assert.Equal(t, "payload.prompt", result.Get("match_at.field").Str)
	assert.Equal(t, "Needle", string([]rune(result.Get("match").Str)[result.Get("match_at.start").Int():result.Get("match_at.end").Int()]))
}

func TestAPipeGetsEveryMatchAndEveryGroupOfFailures(t *testing.T) {
	s := start(t)
	var events []string
	for i := range 60 {
		id := strconv.Itoa(i)
		failed := event(id, id, `{"error":"no `+strings.Repeat("x", i+1)+`"}`)
		events = append(events, strings.NewReplacer("task.updated", "task.failed", "trc", id).Replace(failed))
	}
	s.ok("import", s.write("events.ndjson", events...))
	for _, command := range []string{"search", "failures"} {
		assert.Len(t, lines(s.ok(command)), 60, command)
		assert.Len(t, lines(s.ok(command, "--limit", "3")), 3, command)
		assert.Contains(t, s.terminal(100, command), "--limit 0 lists them all", command)
	}
	assert.Contains(t, s.exits(0, "failures", "--since", "2026-06-05T12:30:00Z").stderr, "covers the time from 2026-06-05T12:00:00Z.")
}
