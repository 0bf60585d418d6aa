//go:build upgrade

package upgrade

import (
	"net/http"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/aep-pipeline/aep-pipeline/test/apitest"
	"github.com/aep-pipeline/aep-pipeline/test/rig"
)

// Each event keeps its project and its time of arrival, which together decide when it is pruned.
func testRetention(t *testing.T, u *upgrade) {
	key, _ := u.release.NewProject(t, apitest.Object{"retentionDays": 30})
	forEver := u.release.NewKey(t, apitest.Object{"tenantId": key.Tenant})
	kept, recent := event("kept", "mixed").JSON(), event("recent", "mixed").JSON()
	send(t, key, event("old", "mixed").JSON(), event("old too", "old").JSON())
	send(t, forEver, kept)
	awaitCount(t, key, 3)
	u.backdate(t, key.Tenant, "2 days")
	send(t, key, recent)
	awaitCount(t, key, 4)
	u.holdBack(t)
	u.backdate(t, key.Tenant, "29 days")

	today := u.replace(t)
	key = today.with(t, key)
	// `aep dev` prunes as it starts.
	if len(today.Pods(rig.RoleDev)) == 0 {
		run(t, today.binary, today.env, "prune")
	}
	awaitCount(t, key, 2)
	assertTimeline(t, key, "mixed", []string{kept, recent})
	key.Get("/sessions/old").Expect(http.StatusNotFound)
}

func testFinishedErasure(t *testing.T, u *upgrade) {
	key := u.release.NewTenant(t)
	erased, kept := numbered("erased", 0, 3), numbered("kept", 0, 2)
	send(t, key, slices.Concat(erased, kept)...)
	awaitCount(t, key, 5)
	erasure := u.release.BeginErasure(t, apitest.Object{"tenantId": key.Tenant, "sessionId": "erased"})
	require.Equal(t, 3, u.release.AwaitErasure(t, erasure).Int("erasure.eventsDeleted"))
	before := record(t, u.release.Admin(t), erasure)

	today := u.replace(t)
	key = today.with(t, key)
	today.AwaitErasure(t, erasure)
	before.assertSame(t, today.Admin(t))
	assertTimeline(t, key, "erased", nil)
	assertTimeline(t, key, "kept", kept)

	// An erased event that is sent again is new, and what the release stored can be erased.
	send(t, key, erased[0])
	today.Erase(t, apitest.Object{"tenantId": key.Tenant, "sessionId": "kept"})
	assertTimeline(t, key, "erased", erased[:1])
	assertTimeline(t, key, "kept", nil)
	assert.Equal(t, 1, key.Read("/metrics").Int("accepted"))
}

func testUnfinishedErasure(t *testing.T, u *upgrade) {
	key := u.release.NewTenant(t)
	const private = "a private matter"
	block := func(id string) string {
		return event(id, "erased").Of("policy.blocked").With("payload", apitest.Object{"policy": private}).JSON()
	}
	kept := event("kept", "kept").JSON()
	send(t, key, block("stored"), kept)
	require.Contains(t, settled(t, key.Client, "/analytics/policy-blocked").Raw, private)

	u.holdBack(t)
	send(t, key, block("in the backlog"))
	erasure := u.release.BeginErasure(t, apitest.Object{"tenantId": key.Tenant, "traceId": "erased"})
	later := event("later", "erased").JSON()
	send(t, key, later)
	require.Equal(t, "running", u.release.Admin(t).Read(erasure).Text("erasure.status"))
	require.Equal(t, 2, key.Read("/metrics?consistency=eventual").Int("accepted"), "the release was to remove nothing")

	today := u.replace(t)
	key = today.with(t, key)
	today.AwaitErasure(t, erasure)
	awaitCount(t, key, 2)
	assertTimeline(t, key, "erased", []string{later})
	assertTimeline(t, key, "kept", []string{kept})
	for _, path := range []string{"/search", "/analytics/policy-blocked"} {
		assert.NotContains(t, settled(t, key.Client, path).Raw, private, path)
	}
}
