//go:build upgrade

package upgrade

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/aep-pipeline/aep-pipeline/test/apitest"
	"github.com/aep-pipeline/aep-pipeline/test/rig"
)

// testRollingUpgrade goes as the chart does: the migration runs beside the release's pods, new pods
// join those, and only then do the old ones stop. Events arrive at every step. The release's
// consumer can store none after the migration, so those of its partitions wait in the log until it stops.
func testRollingUpgrade(t *testing.T, backends *rig.Backends) {
	env, _, err := backends.NewInstallation(t.Context(), 1)
	require.NoError(t, err)
	release := startCluster(t, releaseBinary(t), env)
	key := release.NewTenant(t)

	// Each round adds an event to sessions in every partition, and sends all the earlier ones again.
	const sessions = 60
	rounds := 0
	sendRound := func(key apitest.Key) {
		rounds++
		var events []string
		for i := range sessions {
			events = append(events, numbered(fmt.Sprint("ses", i), 0, rounds)...)
		}
		send(t, key, events...)
	}
	// What the release stored can be read at every step, from the pods of either build.
	assertFirstRound := func(key apitest.Key) {
		t.Helper()
		for i := range sessions {
			session := fmt.Sprint("ses", i)
			assert.Equal(t, numbered(session, 0, 1)[0], key.Read("/sessions/"+session+"/events?consistency=eventual").Raw("events.0"))
		}
	}

	sendRound(key)
	awaitCount(t, key, sessions)
	run(t, todaysBinary(t), release.env, "migrate")
	sendRound(key)
	assertFirstRound(key)
	today := startCluster(t, todaysBinary(t), env)
	sendRound(today.with(t, key))
	sendRound(key)
	assertFirstRound(key)
	assertFirstRound(today.with(t, key))
	require.NoError(t, release.Stop())
	key = today.with(t, key)
	sendRound(key)
	awaitCount(t, key, sessions*rounds)

	for i := range sessions {
		session := fmt.Sprint("ses", i)
		assertTimeline(t, key, session, numbered(session, 0, rounds))
	}
	assert.Zero(t, today.Admin(t).Read("/admin/dead-letters").Int("total"))
	assert.NotContains(t, release.Logs()+today.Logs(), "data loss")
}
