//go:build docker

package faults

import (
	"os"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/aep-pipeline/aep-pipeline/test/rig"
)

const standIns = `SELECT FROM blocks WHERE id < 0`

// The release stores half of the events, and leaves sessions open that today's build goes on with.
func TestMigration(t *testing.T) {
	release := os.Getenv("AEP_TEST_RELEASE")
	require.FileExists(t, release, "AEP_TEST_RELEASE must name the release's binary, which `make test-faults-moves` builds")
	c := startCluster(t, rig.ClusterOptions{Binary: release})
	c.traffic.burst(*eventCount / 2)
	c.settle()
	for _, pod := range c.Processes {
		c.must(pod.Kill())
		pod.Binary = ""
	}
	// It is then the store that must know a resend.
	c.tellRedis("FLUSHALL")

	c.killIndexing()
	c.startPods(rig.RoleIngest)
	c.startPods(rig.RoleQuery)
	c.watch()
	c.assertReadable()

	// Nothing is sent yet, so the blocks that are being replaced are the release's.
	c.closeGate(replacingBlocks)
	c.startPods(rig.RoleConsumer)
	c.killPostgresAtGate()
	c.killConsumersAtGate()
	c.assertReadable()

	for round := range max(*faultCount, 2) {
		left := c.exists(standIns)
		require.True(t, left || round > 0, "the migration went on with every consumer down")
		if !left {
			break
		}
		c.closeGate(committingReplacement)
		c.traffic.burst(*eventCount / 4 / max(*faultCount, 2))
		c.startPods(rig.RoleConsumer)
		c.killConsumersAtGate()
	}

	c.startPods(rig.RoleConsumer)
	c.traffic.burst(*eventCount / 4)
	c.settle()
	c.await("the release's events to move", func() bool { return !c.exists(standIns) })
	c.execute("aep", `UPDATE release_1 SET migrated_at = migrated_at - interval '1 hour'`)
	c.await("the release's tables to be dropped", func() bool { return !c.exists(`SELECT FROM pg_tables WHERE tablename = 'events'`) })
	require.Zero(t, c.awaitStreams(patience), "events that a stream missed without a gap")
	c.check()
}

// killIndexing kills a pod, and then Postgres, near the end of the transaction that indexes the release's rows.
func (c *cluster) killIndexing() {
	conn := c.connect("aep")
	defer conn.Close(c.ctx)
	_, err := conn.Exec(c.ctx, `BEGIN; LOCK readable_events IN ACCESS SHARE MODE`)
	c.must(err)
	pod := c.pick(rig.RoleConsumer)
	c.must(pod.Launch())
	c.await("the migration to come to the view", func() bool {
		return c.exists(`SELECT FROM pg_locks WHERE NOT granted AND relation = 'readable_events'::regclass`)
	})
	c.must(pod.Kill())
	c.kill(func() {}, &c.Backends.Postgres)
	require.False(c.t, c.exists(`SELECT FROM pg_tables WHERE tablename = 'blocks'`), "the migration was to be undone")
}
