//go:build schemathesis

// Package schemathesis sends `aep dev` the requests that Schemathesis makes from the served OpenAPI
// document, valid and not, and holds each reply to it. `make test-api` installs what that needs.
package schemathesis

import (
	"cmp"
	"encoding/json"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/aep-pipeline/aep-pipeline/test/apitest"
	"github.com/aep-pipeline/aep-pipeline/test/rig"
)

func TestTheServerKeepsToItsDocument(t *testing.T) {
	program := os.Getenv("AEP_TEST_SCHEMATHESIS")
	require.NotEmpty(t, program, "AEP_TEST_SCHEMATHESIS must name the schemathesis command; run `make test-api`")

	// No webhook is ever called, whatever its target.
	dev, err := rig.StartDev(t.Context(), "", "WEBHOOKS_ENABLED=false", "WEBHOOK_TARGET_ALLOWLIST=127.0.0.1", "AUDIT_SIGNING_SECRET="+apitest.Unique("secret"))
	require.NoError(t, err)
	t.Cleanup(func() {
		if assert.NoError(t, dev.Stop()) && t.Failed() {
			t.Log(dev.Logs())
		}
	})
	server, err := apitest.Connect(dev.Target)
	require.NoError(t, err)

	key := server.NewTenant(t)
	kept := storeRuns(t, key)
	maps.Copy(kept, storeSettings(t, server, key))
	ids, err := json.Marshal(map[string]stored{"kept": kept, "spare": storeSettings(t, server, key)})
	require.NoError(t, err)

	here, err := os.Getwd()
	require.NoError(t, err)
	run := exec.CommandContext(t.Context(), program, append([]string{
		"--config-file", filepath.Join(here, "schemathesis.toml"), "--no-color",
		"run", dev.Query[0] + "/openapi.json", "--url", dev.Query[0],
	}, strings.Fields(cmp.Or(os.Getenv("AEP_TEST_SCHEMATHESIS_ARGS"), "--seed 1 --max-examples 10"))...)...)
	run.Dir = t.TempDir() // for its caches
	outcomes := filepath.Join(run.Dir, "outcomes")
	// Nothing is inherited, so no proxy of the developer's takes part.
	run.Env = []string{
		"AEP_URL=" + dev.Query[0], "AEP_API_KEY=" + key.Raw, "AEP_KEY_ID=" + key.ID, "AEP_TENANT=" + key.Tenant,
		"AEP_ADMIN_TOKEN=" + dev.AdminToken, "AEP_METRICS_TOKEN=" + dev.MetricsToken,
		"AEP_STORED=" + string(ids), "AEP_OUTCOMES=" + outcomes,
		"SCHEMATHESIS_HOOKS=" + filepath.Join(here, "hooks.py"), "PYTHONUTF8=1", "PYTHONDONTWRITEBYTECODE=1",
	}
	output, err := run.CombinedOutput()
	t.Logf("%s", output)
	require.NoError(t, err)
	assert.Empty(t, neverFound(t, outcomes), "operations that never found what their path names")
}

func neverFound(t *testing.T, outcomesFile string) []string {
	outcomes, err := os.ReadFile(outcomesFile)
	require.NoError(t, err)
	found := map[string]bool{}
	for line := range strings.Lines(string(outcomes)) {
		operation, outcome, _ := strings.Cut(line, "\t")
		found[operation] = found[operation] || outcome == "True\n"
	}
	maps.DeleteFunc(found, func(_ string, ok bool) bool { return ok })
	return slices.Sorted(maps.Keys(found))
}
