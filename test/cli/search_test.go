package cli

import (
	"testing"

	"github.com/stretchr/testify/assert"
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
