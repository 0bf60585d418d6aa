//go:build docker

package managed

import (
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/require"

	"github.com/aep-pipeline/aep-pipeline/test/apitest"
	"github.com/aep-pipeline/aep-pipeline/test/rig"
)

// testFrozenWriter uses a table lock to catch a consumer inside its transaction.
func testFrozenWriter(t *testing.T, cluster *rig.Deployment, key apitest.Key) {
	frozen, other := cluster.Pods(rig.RoleConsumer)[0], cluster.Pods(rig.RoleConsumer)[1]
	require.NoError(t, other.Stop())
	conn, err := pgx.Connect(t.Context(), cluster.Backends.Postgres.Address)
	require.NoError(t, err)
	defer conn.Close(t.Context())
	_, err = conn.Exec(t.Context(), `BEGIN; LOCK TABLE blocks`)
	require.NoError(t, err)

	key.SendBatch(batch(100))
	apitest.Eventually(t, "the consumer to wait for the lock", func() (waiting bool) {
		require.NoError(t, conn.QueryRow(t.Context(),
			`SELECT count(*) > 0 FROM pg_locks WHERE NOT granted AND relation = 'blocks'::regclass AND mode = 'RowExclusiveLock'`).Scan(&waiting))
		return waiting
	})
	require.NoError(t, frozen.Freeze())
	defer func() { require.NoError(t, frozen.Thaw()) }()
	_, err = conn.Exec(t.Context(), `COMMIT`)
	require.NoError(t, err)

	require.NoError(t, other.Start(t.Context()))
	apitest.Eventually(t, "the other consumer to store the events", func() bool { return stored(key) == 100 })
	require.Contains(t, other.Log(), "ended transactions")
}

// testCrowdedStart uses a table lock to hold the first pod in its migration until all have started.
func testCrowdedStart(t *testing.T, cluster *rig.Deployment) {
	conn, err := pgx.Connect(t.Context(), cluster.Backends.Postgres.Address)
	require.NoError(t, err)
	defer conn.Close(t.Context())
	_, err = conn.Exec(t.Context(), `BEGIN; LOCK TABLE aep_schema_versions`)
	require.NoError(t, err)

	var pods []*rig.Process
	for range rig.PgBouncerPoolSize + 2 {
		pod, err := cluster.NewPod(rig.RoleQuery)
		require.NoError(t, err)
		require.NoError(t, pod.Launch())
		pods = append(pods, pod)
	}
	for _, pod := range pods {
		apitest.Eventually(t, "a pod to start", func() bool { return strings.Contains(pod.Log(), "listening") })
	}
	_, err = conn.Exec(t.Context(), `COMMIT`)
	require.NoError(t, err)
	for _, pod := range pods {
		apitest.Eventually(t, "a pod to be ready", func() bool { return pod.Ready(t.Context()) })
	}
}
