//go:build docker

package faults

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/aep-pipeline/aep-pipeline/test/apitest"
	"github.com/aep-pipeline/aep-pipeline/test/rig"
)

var objectFaults = []fault{
	{"kill-consumer-after-upload", killConsumersAt(recordingUpload)},
	{"kill-postgres-after-upload", killPostgresAt(recordingUpload)},
	{"kill-consumer-in-erasure", (*cluster).killErasure},
	{"kill-s3", func(c *cluster) { c.breakObjects(c.objects.Kill, func() error { return c.objects.Start(c.ctx) }) }},
	{"freeze-s3", func(c *cluster) { c.breakObjects(c.objects.Freeze, c.objects.Thaw) }},
}

// Blocks move after two seconds here, so that live sessions have some on each side, and compaction meets the move.
func TestMoveToS3(t *testing.T) {
	objects, err := rig.StartObjectStore(t.Context(), t.TempDir())
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, objects.Kill()) })
	c := startCluster(t, rig.ClusterOptions{Env: append(objects.Env(), "BLOCKS_S3_AFTER=2s", "BLOCKS_S3_PREFIX=moved")})
	c.objects, c.objectDir = objects, filepath.Join(objects.Directory(), "moved")
	c.watch()

	c.playAll(objectFaults)
	c.awaitMoved()
	c.await("the objects of replaced blocks to be deleted", func() bool { return !c.exists(`SELECT FROM stale_objects`) })
	found := c.check()
	assert.Len(t, c.listObjects(), found.blocks)

	// The audit can find an orphan.
	require.NoError(t, os.WriteFile(c.objectPath(1), nil, 0o600))
	assert.Equal(t, []string{filepath.Base(c.objectPath(1))}, c.audit().orphans)
}

func (c *cluster) awaitMoved() {
	c.t.Helper()
	c.await("all blocks to move", func() bool { return !c.exists(`SELECT FROM blocks WHERE data IS NOT NULL`) })
}

// breakObjects mends the object store only when reads and upkeep have both met the outage.
func (c *cluster) breakObjects(harm, mend func() error) {
	const outage = "S3 is out"
	var owner, session string
	c.await("a session's first block to move", func() bool {
		c.must(query(c.ctx, c.Backends.Postgres.Address, `
			SELECT s.tenant, session_id FROM summaries s JOIN blocks b ON int8send(b.id) = substr(pointers, 1, 8)
			WHERE data IS NULL AND kind & 1 > 0 LIMIT 1`, nil, []any{&owner, &session}, func() {}))
		return session != ""
	})
	key := c.tenants[slices.IndexFunc(c.tenants, func(t *tenant) bool { return t.name == owner })].key
	failures := c.upkeepFailures()

	c.must(harm())
	defer func() { c.must(mend()) }()
	c.traffic.release()
	c.seeWrites(outage, http.StatusAccepted)
	c.seeReads(outage, http.StatusOK)
	c.see(outage, "a read of moved events", http.StatusServiceUnavailable, c.Query, c.get("/sessions/"+session+"/events", key))
	c.see(outage, "/ready", http.StatusOK, slices.Concat(c.Ingest, c.Query), c.get("/ready", ""))
	c.await("upkeep to fail", func() bool { return !slices.Equal(failures, c.upkeepFailures()) })
}

var failureCounts = regexp.MustCompile(`(?m)^aep_upkeep_failures_total.*`)

func (c *cluster) upkeepFailures() (counts []string) {
	for _, pod := range c.Pods(rig.RoleConsumer) {
		metrics := c.get("/metrics/prometheus", c.MetricsToken)(pod.URL)
		require.Equal(c.t, http.StatusOK, metrics.status, metrics.body)
		counts = append(counts, failureCounts.FindAllString(metrics.body, -1)...)
	}
	return counts
}

// killErasure erases a session whose blocks have moved, and which it shares with others. The ledger
// does not have its events, so the audit takes any that remains for one that no client sent.
func (c *cluster) killErasure() {
	owner, session := c.tenants[0], apitest.Unique("erased")
	const events = 5
	for i := range events {
		event := apitest.NewEvent(fmt.Sprint(session, "-", i)).In(session).With("trace_id", session)
		c.traffic.deliver(request{tenant: owner, body: []byte(event.JSON())})
	}
	c.settle()
	c.awaitMoved()
	c.await("the objects of replaced blocks to be deleted", func() bool { return !c.exists(`SELECT FROM stale_objects`) })

	c.closeGate(recordingDeletion)
	admin := c.api.Admin(c.t)
	erasure := c.api.BeginErasure(c.t, apitest.Object{"tenantId": owner.name, "sessionId": session})
	c.killConsumersAtGate()
	c.traffic.startTrickle()
	c.startPods(rig.RoleConsumer)
	c.await("the erasure to finish", func() bool { return admin.Read(erasure).Text("erasure.status") == "done" })
	assert.Equal(c.t, events, admin.Read(erasure).Int("erasure.eventsDeleted"))
}
