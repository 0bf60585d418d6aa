package cli

import (
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/aep-pipeline/aep-pipeline/pkg/aep"
)

func TestExamplesFindSomethingInTheDemo(t *testing.T) {
	s := start(t)
	s.ok("demo", "--speed", "0")
	example := func(text, start string) []string {
		found := regexp.MustCompile(`aep (` + start + ` .*)`).FindStringSubmatch(text)
		require.NotNil(t, found, start)
		return strings.Fields(strings.ReplaceAll(found[1], "'", ""))
	}
	assert.NotEmpty(t, s.ok(example(s.ok("conversations", "--help"), "conversations --score")...))
	assert.NotEmpty(t, s.ok(example(s.ok("failures", "--help"), "failures --began-in")...))

	manual, err := os.ReadFile("../../docs/alerts.md")
	require.NoError(t, err)
	for _, text := range []string{string(manual), s.ok("alerts", "create", "--help")} {
		rule := example(text, "alerts create --measure failure_rate")
		rule[1] = "preview"
		assert.Positive(t, decoded[aep.AlertPreview](s, rule...).Fired, rule)
		assert.Zero(t, decoded[aep.AlertPreview](s, append(rule, "--release", "1.4")...).Fired, "before the release that breaks refunds")
	}
}
