package cli

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestExplainAndWorkflowShowErrorsAndCost(t *testing.T) {
	s := start(t)
	of := func(id, eventType, payload string) string {
		return strings.NewReplacer("task.updated", eventType, "00Z", "0"+id+"Z").Replace(event(id, "ses", payload))
	}
	s.ok("import", s.write("run.ndjson",
		of("1", "task.created", `{"task":"Find a room"}`),
		of("2", "tool.result", `{"tool_name":"rooms","error":"no such city"}`),
		of("3", "tool.result", `{"model":"own","usage":{"input_tokens":1200,"output_tokens":34},"cost_usd":1.5}`),
	))
	assert.Regexp(t, "\trecovered\trooms: no such city\n", s.ok("explain", "trc"))

	s.ok("import", s.write("end.ndjson", of("4", "task.failed", `{"error":"disk full","stack":"at write\n\tat \u001b[2Jmain"}`)))
	explained := s.ok("explain", "trc")
	assert.Contains(t, explained, "Error\ndisk full\n\nTraceback\nat write\n    at \\u001b[2Jmain\n")
	assert.Regexp(t, "Other failures\n.*\trecovered\trooms: no such city\n\n", explained)
	assert.Regexp(t, `(?s)1,234 tokens \(1,200 in, 34 out\), \$1.50\nAsked +Find a room\nFailed +disk full\n.*\t1,234\t\$1.50\tses\n`, s.ok("workflow", "trc"))
}

func TestExplainAndAnalytics(t *testing.T) {
	s := start(t)
	assert.Contains(t, s.ok("analytics", "performance"), "No timed operations.")
	assert.Contains(t, s.ok("analytics", "usage"), "No tokens were reported.")

	of := func(id, eventType, second, cause, payload string) string {
		return strings.NewReplacer("task.updated", eventType, "00Z", second+"Z", `"trace_id":"trc"`, `"trace_id":"a/b","causation_id":"`+cause+`"`).
			Replace(event(id, "ses", payload))
	}
	s.ok("import", s.write("run.ndjson",
		of("1", "task.created", "00", "0", `{"task":"report"}`),
		of("2", "tool.called", "01", "1", `{"tool_name":"sql\u001b[2J"}`),
		of("3", "tool.result", "04", "2", `{"error":"timeout","model":"own","usage":{"input_tokens":1200},"cost_usd":1.5}`),
		of("4", "policy.blocked", "05", "1", `{"policy":"pii"}`),
		of("5", "task.failed", "06", "1", `{}`),
	))
	for command, shown := range map[string][]string{
		"explain a/b": {"has not recovered", "How it came to fail", "Critical path", "50%"},
		"analytics performance --limit 1 --since 2026-06-05T12:30": {"2 operations, 2 failed", "Slowest", "from 2026-06-05T12:00:00Z"},
		"analytics policy-blocked":                                 {"1 block", "pii"},
		"analytics anomalies --threshold 2":                        {"0 of 1 run scored 2 or more"},
		"analytics usage":                                          {"1 call, 1,200 tokens, $1.50"},
	} {
		screen := s.terminal(120, strings.Fields(command)...)
		assert.NotContains(t, screen, "\x1b[2J")
		for _, text := range shown {
			assert.Contains(t, screen, text)
		}
	}
	assert.Len(t, decoded[struct{ Slowest []any }](s, "analytics", "performance", "--limit", "1").Slowest, 1)
	assert.Equal(t, "3", decoded[struct{ Failure struct{ ID string } }](s, "explain", "a/b").Failure.ID)
	assert.Contains(t, s.exits(1, "explain", "none").stderr, `there is no trace "none"`)
	assert.Contains(t, s.exits(1, "analytics", "anomalies", "--threshold", "-1").stderr, "threshold must be")
}
