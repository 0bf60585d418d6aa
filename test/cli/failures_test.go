package cli

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/aep-pipeline/aep-pipeline/pkg/aep"
	"github.com/aep-pipeline/aep-pipeline/test/apitest"
)

func TestTheDemoHasAReleaseThatBreaksRefunds(t *testing.T) {
	s := start(t)
	played := decoded[struct {
		Conversation string `json:"conversation_id"`
	}](s, "demo", "--speed", "0")
	list := func(args ...string) (steps []string, groups []aep.FailureGroup) {
		groups = decoded[struct{ Failures []aep.FailureGroup }](s, append([]string{"failures"}, args...)...).Failures
		for _, g := range groups {
			steps = append(steps, g.Step)
		}
		return steps, groups
	}
	runs := func(args ...string) []aep.Workflow {
		return decoded[struct{ Workflows []aep.Workflow }](s, append([]string{"workflows", "--limit", "100"}, args...)...).Workflows
	}
	for flag, want := range map[string][]string{
		"--state=open": {"payments.refund", "gpt-4o-mini", "warehouse.query"}, "--state=resolved": {"kb.search"},
		"--kind=loop": {"carrier.track"}, "--kind=block": {"postgres.drop_replication_slot"},
	} {
		steps, _ := list(flag)
		assert.Equal(t, want, steps, flag)
	}

	_, began := list("--began-in", "1.5")
	require.Len(t, began, 1)
	refunds := began[0]
	assert.Equal(t, refunds.Count, refunds.FailedRuns)
	assert.Len(t, runs("--failure", refunds.ID), int(refunds.Runs))
	assert.Len(t, runs("--score", "thumbs<0.5"), int(refunds.Runs))
	assert.Contains(t, s.ok("failures", refunds.ID), "got 42.5")
	assert.Contains(t, s.terminal(100, "failures"), "in 1.5")

	var statuses []string
	for _, turn := range runs("--conversation", played.Conversation) {
		statuses = append(statuses, string(turn.Status))
	}
	assert.Equal(t, "completed completed waiting completed", strings.Join(statuses, " "))

	session := s.mcp()
	answer := toolText(t, session, "list_failures", apitest.Object{"began_in": "1.5"})
	assert.Contains(t, answer, "amount must be an integer")
	assert.Equal(t, 1, strings.Count(answer, `"example_trace_id"`))
	assert.Contains(t, toolText(t, session, "get_failure", apitest.Object{"id": refunds.ID}), "got 27.95")

	s.ok("failures", "ignore", refunds.ID)
	assert.NotContains(t, s.ok("failures"), refunds.ID)
	s.ok("failures", "reopen", refunds.ID)
	assert.Contains(t, s.ok("failures"), refunds.ID)
}
