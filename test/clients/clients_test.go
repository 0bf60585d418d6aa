//go:build clients

// Package clients runs the clients of AEP, OpenTelemetry, Codon and Langfuse, unmodified, against `aep dev`.
// The checks are the pytest files beside this one; `make test-clients` installs what they need.
package clients

import (
	"os"
	"os/exec"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/aep-pipeline/aep-pipeline/test/rig"
)

func TestPythonClient(t *testing.T) {
	python := os.Getenv("AEP_TEST_PYTHON")
	require.NotEmpty(t, python, "AEP_TEST_PYTHON must name a Python that has requirements.txt; run `make test-clients`")
	node, err := exec.LookPath("node")
	require.NoError(t, err, "Langfuse's SDK for JavaScript needs Node.js")

	server, err := rig.StartDev(t.Context(), "")
	require.NoError(t, err)
	t.Cleanup(func() {
		if assert.NoError(t, server.Stop()) && t.Failed() {
			t.Log(server.Logs())
		}
	})

	pytest := exec.CommandContext(t.Context(), python, "-B", "-m", "pytest", "--quiet")
	// Nothing is inherited, so no proxy or OTEL_ setting of the developer's takes part.
	pytest.Env = []string{
		"AEP_INGEST_URL=" + server.Ingest[0],
		"AEP_GRPC_URL=http://" + server.GRPC[0],
		"AEP_ADMIN_TOKEN=" + server.AdminToken,
		"AEP_TEST_NODE=" + node,
		"PYTHONUTF8=1",
	}
	output, err := pytest.CombinedOutput()
	t.Logf("%s", output)
	require.NoError(t, err)
}
