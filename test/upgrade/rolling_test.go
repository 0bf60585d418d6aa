//go:build upgrade

package upgrade

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/aep-pipeline/aep-pipeline/test/apitest"
	"github.com/aep-pipeline/aep-pipeline/test/rig"
)

// testRollingUpgrade goes as the chart does: the migration runs beside the release's pods, new pods
// join those, and only then do the old ones stop. Events arrive at every step.
func testRollingUpgrade(t *testing.T, backends *rig.Backends) {
	_, err := connect(t, backends.Postgres.Address).Exec(t.Context(), `CREATE DATABASE rolling`)
	require.NoError(t, err)
	env := append(backends.Env(), "KAFKA_TOPIC=rolling", "KAFKA_GROUP=rolling", "REDIS_URL="+backends.Redis.Address+"/1",
		"DATABASE_URL="+strings.Replace(backends.Postgres.Address, "/aep?", "/rolling?", 1))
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
		awaitCount(t, key, sessions*rounds)
	}

	sendRound(key)
	run(t, todaysBinary(t), release.env, "migrate")
	sendRound(key)
	today := startCluster(t, todaysBinary(t), env)
	sendRound(today.with(t, key))
	sendRound(key)
	require.NoError(t, release.Stop())
	key = today.with(t, key)
	sendRound(key)

	for i := range sessions {
		session := fmt.Sprint("ses", i)
		assertTimeline(t, key, session, numbered(session, 0, rounds))
	}
	assert.Zero(t, today.Admin(t).Read("/admin/dead-letters").Int("total"))
	assert.NotContains(t, release.Logs()+today.Logs(), "data loss")
}
