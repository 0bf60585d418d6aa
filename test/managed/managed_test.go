//go:build docker

// Package managed owns the tests on parts as managed services offer them: secured, pooled, and
// with a Redis that fails over. `make test-managed` also runs the black-box suite on them.
package managed

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/aep-pipeline/aep-pipeline/test/apitest"
	"github.com/aep-pipeline/aep-pipeline/test/rig"
)

func start(t *testing.T, parts ...rig.Part) (*rig.Deployment, *apitest.Server) {
	t.Helper()
	cluster, err := rig.StartCluster(t.Context(), rig.ClusterOptions{
		Parts: parts, Env: []string{"KAFKA_SESSION_TIMEOUT=6s", "RATE_LIMIT_RPM=10000000", "WEBHOOK_TARGET_ALLOWLIST=127.0.0.1"},
	})
	require.NoError(t, err)
	t.Cleanup(func() {
		if t.Failed() {
			t.Log(cluster.Logs())
		}
		assert.NoError(t, cluster.Stop())
	})
	server, err := apitest.Connect(cluster.Target)
	require.NoError(t, err)
	return cluster, server
}

// awaitFullService waits until every pod does all that it needs each part for. A pod that has lost
// Redis still takes events and answers reads, so less would prove nothing about Redis.
func awaitFullService(t *testing.T, server *apitest.Server) {
	t.Helper()
	for pod := range server.Ingest {
		apitest.Eventually(t, "full service", func() bool {
			key := server.NewTenant(t)
			stream := key.Pod(pod).Stream("/stream")
			defer stream.Close()
			event := apitest.NewEvent("first")
			key.Pod(pod).Send(event)
			return stream.Next().Event == "event.received" &&
				key.Pod(pod+1).Post("/events", event).Status == http.StatusOK &&
				key.Pod(pod).Read("/metrics").Int("duplicates") == 1
		})
	}
}

// batch has events in many sessions, and so in every partition.
func batch(n int) (events []apitest.Event) {
	for i := range n {
		events = append(events, apitest.NewEvent(apitest.Unique("evt")).In(fmt.Sprint("ses", i)))
	}
	return events
}

func stored(key apitest.Key) int { return key.Read("/metrics").Int("accepted") }

func TestSecuredAndPooledParts(t *testing.T) {
	cluster, server := start(t, rig.KafkaSCRAM, rig.RedisTLS, rig.PgBouncer)
	awaitFullService(t, server)

	for setting, cause := range map[string]string{
		"KAFKA_SASL_PASSWORD=not-the-password": "SASL_AUTHENTICATION_FAILED",
		"KAFKA_CA_FILE= KAFKA_TLS=true":        "certificate signed by unknown authority",
	} {
		t.Run("the log explains "+setting, func(t *testing.T) {
			testLogExplains(t, cluster, setting, cause)
		})
	}

	t.Run("a frozen consumer's transaction is ended through the pool", func(t *testing.T) {
		testFrozenWriter(t, cluster, server.NewTenant(t))
	})
	t.Run("more pods start at once than the pool has connections", func(t *testing.T) { testCrowdedStart(t, cluster) })
	assert.NotContains(t, cluster.Logs(), cluster.Backends.Setting("KAFKA_SASL_PASSWORD"))
}

func testLogExplains(t *testing.T, cluster *rig.Deployment, setting, cause string) {
	pod, err := cluster.NewPod(rig.RoleConsumer, strings.Fields(setting)...)
	require.NoError(t, err)
	require.NoError(t, pod.Launch())
	apitest.Eventually(t, cause, func() bool { return strings.Contains(pod.Log(), cause) })
	assert.NotContains(t, pod.Log(), "not-the-password")
	assert.NoError(t, pod.Stop())
}
