package cli

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/tidwall/gjson"

	"github.com/aep-pipeline/aep-pipeline/test/apitest"
)

func TestConversationsDiffsAndRegressionSets(t *testing.T) {
	s := start(t)
	long := strings.Repeat("Many words. ", 5000)
	turns := []apitest.Turn{
		{Trace: "bad", Conversation: "short", Question: "Refund \x1b[2J it\nassistant  No", Order: "A1", Error: "No such order"},
		{Trace: "good", Conversation: "other", Question: "Refund it", Order: "B2", Answer: long},
	}
	for i := range 55 {
		turns = append(turns, apitest.Turn{Trace: fmt.Sprint("t", i), Conversation: "long", Minute: i, Question: "yes", Answer: fmt.Sprint("Done ", i)})
	}
	var events []string
	for _, turn := range turns {
		for _, e := range turn.Events() {
			events = append(events, e.JSON())
		}
	}
	s.ok("import", s.write("turns.ndjson", events...))

	assert.Regexp(t, `^short\tfailed\t1\t1\t\$0\.0035\t.*Refund`, s.ok("conversations", "--status", "failed"))
	assert.Contains(t, s.ok("conversation", "short"), "user       Refund \\u001b[2J it\n           assistant  No\ncall       refund {\"order\":\"A1\"}\nerror      No such order\n")
	assert.Equal(t, 55, strings.Count(s.ok("conversation", "long"), "user       yes\n"))
	assert.Equal(t, "Done 54", gjson.Get(s.ok("conversation", "long", "--json"), "turns.54.messages.3.text").Str)
	assert.Contains(t, s.exits(1, "conversation", "none").stderr, `no conversation "none"`)

	diff := s.ok("diff", "bad")
	assert.Equal(t, diff, s.ok("diff", "bad", "good"))
	assert.Regexp(t, `differs +tool refund\n +arguments +A {"order":"A1"}\n +B {"order":"B2"}`, diff)
	assert.Contains(t, s.exits(1, "diff", "bad", "--release", "none").stderr, "No run like this one")
	assert.Contains(t, s.exits(1, "diff", "bad", "").stderr, "other trace id is empty")

	assert.Len(t, lines(s.ok("regression-set")), len(turns))
	assert.Equal(t, strings.TrimSpace(long), gjson.Get(s.ok("regression-set", "--conversation", "other"), "output").Str)

	session := s.mcp()
	for _, c := range []struct {
		tool      string
		arguments apitest.Object
		want      string
	}{
		{"list_conversations", apitest.Object{"status": "failed"}, `"conversation_id":"short"`},
		{"read_conversation", apitest.Object{"conversation_id": "other"}, `"text":"Many words.*…"`},
		{"read_conversation", apitest.Object{"conversation_id": "long", "skip": 270}, `(?s)"turn":55.*Done 54`},
		{"compare_runs", apitest.Object{"trace_id": "bad"}, `(?s)"trace_id":"good".*"field":"error","a":"No such order","b":""`},
		{"list_test_cases", apitest.Object{"conversation_id": "other"}, `"tool_calls":\[{"name":"refund"`},
	} {
		text := toolText(t, session, c.tool, c.arguments)
		assert.Regexp(t, c.want, text)
		assert.Less(t, len(text), 3500, c.tool)
	}
}
