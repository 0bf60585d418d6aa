//go:build deploy

package deploy_test

import (
	"fmt"
	"net/http"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/aep-pipeline/aep-pipeline/test/apitest"
	"github.com/aep-pipeline/aep-pipeline/test/rig"
)

func TestCompose(t *testing.T) {
	require.NoError(t, buildImage())
	// A copy, to leave the developer's own stack and secrets alone.
	dir := t.TempDir()
	const source = root + "/deploy/compose/"
	tool("cp", source+"up", source+"compose.yaml", source+"haproxy.cfg", dir).run(t)
	env := []string{"COMPOSE_PROJECT_NAME=" + uniqueName(), "COMPOSE_PROGRESS=quiet", "AEP_IMAGE=" + image, "AEP_PORT=0", "AEP_GRPC_PORT=0"}
	for _, name := range []string{"KAFKA", "REDIS", "POSTGRES", "HAPROXY"} {
		env = append(env, name+"_IMAGE="+standIn(name, ""))
	}
	up := program{args: []string{dir + "/up", "--no-build"}, env: env}
	compose := program{args: []string{"docker", "compose", "--project-directory", dir}, env: env}
	t.Cleanup(func() {
		if t.Failed() {
			t.Log(compose.try("logs", "--tail", "5"))
		}
		compose.run(t, "down", "--volumes", "--timeout", "0")
	})

	greeting := up.run(t)
	origin := "http://" + compose.run(t, "port", "balancer", "8787")
	assert.Contains(t, greeting, origin)
	secrets, err := os.ReadFile(dir + "/.env")
	require.NoError(t, err)
	target := rig.Target{Ingest: []string{origin}, Query: []string{origin}}
	_, err = fmt.Sscanf(string(secrets), "ADMIN_TOKEN=%s", &target.AdminToken)
	require.NoError(t, err)
	server, err := apitest.Connect(target)
	require.NoError(t, err)

	// A balancer that buffered would hold back the stream's few bytes.
	key := carryEvent(t, server)
	assert.Equal(t, "aep-query", key.Read("/health").Text("service"))
	key.SendBatch([]apitest.Event{apitest.NewEvent("batched")})
	key.With("X-Codon-Api-Key", key.Raw).Read("/api/v1/auth/validate")
	key.Read("/api/public/projects")
	for _, path := range []string{"/v1/traces", "/v1/logs", "/v1/metrics"} {
		key.Post(path, "{}").Expect(http.StatusOK)
	}
	assert.Positive(t, key.Read("/v1/metrics").Int("accepted"))
	key.Post("/v1/traces", "{"+strings.Repeat(" ", 100<<20)+"}").Expect(http.StatusOK) // too large for memory
	exportNothing(t, "http://"+compose.run(t, "port", "balancer", "4317"), key)

	t.Run("writes go on when an ingest pod has stopped", func(t *testing.T) {
		pods := strings.Fields(compose.run(t, "ps", "--quiet", "ingest-api"))
		require.Len(t, pods, 2)
		docker.run(t, "stop", pods[0])
		for i := range 6 {
			send(t, key, apitest.NewEvent(fmt.Sprint("after", i)))
		}
	})

	t.Run("a second start keeps secrets and data", func(t *testing.T) {
		up.run(t)
		again, err := os.ReadFile(dir + "/.env")
		require.NoError(t, err)
		assert.Equal(t, secrets, again)
		assert.Equal(t, 1, key.In(t).Read("/sessions/deployed/events").Int("events.#"))
	})

	t.Run("the number of pods is a setting", func(t *testing.T) {
		writeFile(t, dir, ".env", string(secrets)+"AEP_INGEST_REPLICAS=3\n")
		up.run(t)
		assert.Len(t, strings.Fields(compose.run(t, "ps", "--quiet", "ingest-api")), 3)
	})
}
