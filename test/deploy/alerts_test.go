//go:build deploy

package deploy_test

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/aep-pipeline/aep-pipeline/test/apitest"
)

func TestAlertsFireWhenTheyShould(t *testing.T) {
	rules := render(t, trial).find(t, "PrometheusRule", "aep-alerts").Get("spec")
	cases, err := os.ReadFile("testdata/alerts.yaml")
	require.NoError(t, err)
	manual, err := os.ReadFile(root + "/docs/operations.md")
	require.NoError(t, err)

	dir := t.TempDir()
	tool("promtool").run(t, "check", "rules", writeFile(t, dir, "rules.yaml", rules.Raw))
	tool("promtool").run(t, "test", "rules", writeFile(t, dir, "cases.yaml", string(cases)))
	for _, alert := range apitest.Texts(rules.Get("groups.0.rules.#.alert")) {
		assert.True(t, strings.Contains(string(cases), alert), "%s has no case", alert)
		assert.True(t, strings.Contains(string(manual), alert), "%s is not in the manual", alert)
	}
}

func TestDashboardQueriesParse(t *testing.T) {
	var rules strings.Builder
	rules.WriteString("groups:\n- name: queries\n  rules:\n")
	for i, query := range queries(t, render(t, trial)) {
		fmt.Fprintf(&rules, "  - {record: query%d, expr: %q}\n", i, strings.ReplaceAll(query, "$__rate_interval", "5m"))
	}
	tool("promtool").run(t, "check", "rules", writeFile(t, t.TempDir(), "rules.yaml", rules.String()))
}
