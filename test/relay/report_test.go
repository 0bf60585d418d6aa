package relay

import (
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/google/uuid"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/aep-pipeline/aep-pipeline/test/apitest"
	"github.com/aep-pipeline/aep-pipeline/test/rig"
)

func TestTrafficIsReportedWithoutItsSecretsAndOutlivesThePipeline(t *testing.T) {
	pipeline, err := rig.StartDev(t.Context(), "")
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, pipeline.Stop()) })
	api, err := apitest.Connect(pipeline.Target)
	require.NoError(t, err)
	key := api.NewTenant(t)
	w := setUp(t, "AEP_SERVER="+pipeline.Ingest[0], "AEP_API_KEY="+key.Raw)

	require.NoError(t, pipeline.Processes[0].Kill())
	alice, bob := w.bond()
	e := envelope(bob.ID, 1)
	e.Type, e.Thread, e.Payload = "nego.open", uuid.NewString(), "CIPHERTEXT"
	request := w.wrap(alice, e)
	for range 2 {
		w.do("POST", "/inbox/"+bob.ID, request).is(204)
		w.pull(bob, "")
	}
	w.post(newAgent(), e).refuses(403, "recipient_not_allowed")
	w.do("POST", "/pair/manifest:12-secret-words", []byte("pairing body")).is(204)
	artifact := []byte(uuid.NewString())
	w.upload(alice, hashOf(artifact), artifact).is(204)
	proof := w.proof(bob)
	outer := w.do("GET", "/inbox/"+bob.ID+"?"+proof, nil).is(200).Get("envelopes.0")
	require.NoError(t, pipeline.Processes[0].Start(t.Context()))

	graph := apitest.Await(t, func() apitest.Reply { return key.Get("/workflows/agentpair:" + e.Thread + "/graph") },
		func(r apitest.Reply) bool { return r.Status == 200 && r.Int("event_count") >= 4 })
	require.ElementsMatch(t, []string{"handoff.started", "task.created", "handoff.completed", "policy.blocked"}, graph.Texts("nodes.#.type"))
	require.Equal(t, []int{3, 1}, []int{graph.Int("session_count"), graph.Int("cross_session_edge_count")})

	scrapeNextPod := func() string {
		return string(w.do("GET", "/metrics/prometheus", nil, "Authorization", "Bearer metrics").is(200).body)
	}
	told := string(graph.Body) + w.Logs() + scrapeNextPod() + scrapeNextPod()
	for _, secret := range []string{
		"CIPHERTEXT", outer.Get("blob").Str[:40], outer.Get("sig").Str, "secret-words", "pairing body", hashOf(artifact), proof[len(proof)-40:], key.Raw,
	} {
		assert.NotContains(t, told, secret)
	}
}

func TestExampleNegotiationShowsAsACompletedWorkflow(t *testing.T) {
	t.Parallel()
	port, err := rig.FreePort()
	require.NoError(t, err)
	var server rig.Deployment
	dev, err := server.NewPod(rig.RoleDev, "AEP_DATA_DIR="+t.TempDir(), "RELAY_PORT="+port)
	require.NoError(t, err)
	dev.Flags = []string{"--relay"}
	require.NoError(t, dev.Start(t.Context()))
	t.Cleanup(func() { assert.NoError(t, server.Stop()) })
	apitest.Eventually(t, "the relay", func() bool { return strings.Contains(dev.Log(), "relay is at") })

	example := exec.CommandContext(t.Context(), "go", "run", "../../examples/agentpair")
	example.Env = append(os.Environ(), "AGENTPAIR_RELAY_URL=http://127.0.0.1:"+port)
	output, err := example.CombinedOutput()
	require.NoError(t, err, "%s", output)
	require.Contains(t, string(output), `buyer  got nego.turn          {Kind:counter Body:Celsius, as a number`)
	require.Regexp(t, `Both have ratified [0-9a-f]{64}\n`, string(output))

	// Stopping at once shows that the relay hands over its last reports first.
	require.NoError(t, dev.Stop())
	require.NoError(t, dev.Start(t.Context()))
	api, err := apitest.Connect(rig.Target{Ingest: []string{dev.URL}, Query: []string{dev.URL}})
	require.NoError(t, err)
	workflows := apitest.Await(t, func() apitest.Reply { return api.Client(t, "").Get("/workflows") },
		func(r apitest.Reply) bool { return r.Value("workflows.0.event_count").Int() == 14*2+9 }) // two for each envelope, and one more for each that moves the task
	require.Len(t, workflows.Texts("workflows.#.trace_id"), 1, "the agents' preflight checks are no workflow")
	require.Contains(t, string(output), workflows.Text("workflows.0.trace_id"))
	require.Equal(t, []any{"completed", 2}, []any{workflows.Text("workflows.0.status"), workflows.Int("workflows.0.session_count")})
}
