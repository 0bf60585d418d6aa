package cli

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/aep-pipeline/aep-pipeline/pkg/aep"
	"github.com/aep-pipeline/aep-pipeline/test/apitest"
)

// paidCalls are three runs of one model call each, at 23:00 UTC.
func paidCalls() (events []string) {
	for i, cost := range []float64{2.5, 0.25, 0.125} {
		id := fmt.Sprint("paid", i)
		events = append(events, apitest.NewEvent(id).In(id).With("trace_id", id).Of("tool.result").At("2026-06-05T23:00:00Z").With("payload", apitest.Object{
			"model": []string{"=large", "small", "tiny"}[i], "cost_usd": cost, "duration_ms": 1500, "release": fmt.Sprint("1.", i%2),
			"usage": apitest.Object{"input_tokens": 1000},
		}).JSON())
	}
	return events
}

func TestQuery(t *testing.T) {
	s := start(t)
	s.ok("import", s.write("calls.ndjson", paidCalls()...))
	costs := []string{"query", "--of", "steps", "--measures", "cost_usd,duration_ms_p95,total_tokens", "--by", "model"}

	assert.Equal(t, "=large\t2.5\t1500\t1000\ntiny\t0.125\t1500\t1000\n", s.ok(append(costs, "--release", "1.0")...))
	assert.Regexp(t, `(?s)COST_USD.*=large +\$2\.50 +1\.5s +1,000`, s.terminal(100, costs...))
	assert.Equal(t, "model,cost_usd,duration_ms_p95,total_tokens\r\n'=large,2.5,1500,1000\r\n", s.ok(append(costs, "--csv", "--limit", "1")...))
	assert.Contains(t, s.exits(0, append(costs, "--csv", "--limit", "2")...).stderr, "more rows")
	assert.Empty(t, s.exits(0, append(costs, "--csv", "--limit", "4")...).stderr)
	assert.True(t, decoded[aep.QueryResult](s, append(costs, "--limit", "2")...).Truncated)
	assert.Equal(t, "2026-06-06T00:00:00+02:00\t3\n", s.ok("query", "--bucket", "day", "--time-zone", "Europe/Berlin", "--since", "2026-06-06"))
	assert.Contains(t, s.exits(1, "query", "--by", "colour").stderr, "no field of workflows")
	assert.Contains(t, s.ok("analytics", "usage", "--release", "1.1"), "1 call, 1,000 tokens, $0.2500")
}
