//go:build upgrade

package upgrade

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/aep-pipeline/aep-pipeline/test/apitest"
	"github.com/aep-pipeline/aep-pipeline/test/rig"
)

// misjudged are runs of which the release and today's build say different things.
var misjudged = []struct {
	trace  string
	events []apitest.Event
	// was and is hold the status and the count of errors.
	was, is string
}{
	{"one-error", []apitest.Event{
		event("begun", "one-error").Of("task.created"),
		event("raised", "one-error").Of("error.raised").With("causation_id", "begun").WithRaw("payload", `{"error":"no seats"}`),
		event("gave up", "one-error").Of("task.failed").With("causation_id", "raised").WithRaw("payload", `{"error":"no seats"}`),
	}, `["failed",2]`, `["failed",1]`},
	{"failed-tool", []apitest.Event{
		event("asked", "failed-tool").Of("task.created"),
		event("called", "failed-tool").Of("tool.called").WithRaw("payload", `{"tool_name":"book"}`),
		event("refused", "failed-tool").Of("tool.result").WithRaw("payload", `{"tool_name":"book","status":"error"}`),
		event("ended", "failed-tool").Of("task.completed").WithRaw("payload", `{}`),
	}, `["completed",0]`, `["completed",1]`},
	{"lone-call", []apitest.Event{
		event("prompted", "lone-call").Of("tool.called").WithRaw("payload", `{"model":"gpt-4o"}`),
		event("answered", "lone-call").Of("tool.result").WithRaw("payload", `{"model":"gpt-4o","usage":{"input_tokens":3,"output_tokens":2}}`),
	}, `["running",0]`, `["completed",0]`},
}

const verdict = "[status,error_count]"

// testMigration reads what the release stored before any of it has moved into blocks, while it moves, and once the old tables are gone.
func testMigration(t *testing.T, backends *rig.Backends) {
	env, database, err := backends.NewInstallation(t.Context(), 2)
	require.NoError(t, err)
	sessions := map[string][]string{"odd": oddEvents("odd"), "long": numbered("long", 0, 2500)}
	for i := range 100 {
		session := fmt.Sprint("ses", i)
		sessions[session] = numbered(session, 0, 20)
	}
	for _, run := range misjudged {
		for _, e := range run.events {
			sessions[run.trace] = append(sessions[run.trace], e.JSON())
		}
	}
	sent := slices.Concat(slices.Concat(slices.Collect(maps.Values(sessions))...), nativeRun())
	fill := func(key apitest.Key) {
		send(t, key, sent...)
		sendSpans(key)
		awaitCount(t, key, len(sent)+spanCount)
	}

	release := startCluster(t, releaseBinary(t), env)
	key := release.NewTenant(t)
	fill(key)
	sessions[spanTrace] = timeline(key, spanTrace)
	for _, run := range misjudged {
		require.Equal(t, run.was, key.Read("/sessions/"+run.trace).Raw(verdict), run.trace)
	}
	require.NoError(t, release.Stop())

	today := startAPIs(t, todaysBinary(t), env)
	key = today.with(t, key)
	all := slices.Sorted(slices.Values(slices.Concat(sent, sessions[spanTrace])))
	assertWhole := func(stage string) {
		t.Helper()
		exported := strings.Split(strings.TrimSuffix(string(key.Read("/export").Body), "\n"), "\n")
		slices.Sort(exported)
		assert.True(t, slices.Equal(all, exported), "%s, the export differs from what was sent: it has %d events of %d", stage, len(exported), len(all))
		for session, events := range sessions {
			assertTimeline(t, key, session, events)
		}
		assert.Equal(t, len(all), key.Read("/metrics").Int("accepted"), stage)
		require.False(t, t.Failed(), stage)
	}
	conn := connect(t, database)
	exists := func(sql string) (found bool) {
		require.NoError(t, conn.QueryRow(t.Context(), `SELECT EXISTS (`+sql+`)`).Scan(&found))
		return found
	}
	const unmoved = `SELECT FROM blocks WHERE id < 0`
	const oldTables = `SELECT FROM pg_tables WHERE tablename IN ('events', 'sessions', 'workflows', 'digests')`

	assertWhole("with no consumer")
	require.False(t, exists(`SELECT FROM blocks WHERE id > 0`), "nothing was to move without a consumer")

	consumer, err := today.NewPod(rig.RoleConsumer, today.env...)
	require.NoError(t, err)
	require.NoError(t, consumer.Launch())
	apitest.Eventually(t, "the release's events to move", func() bool {
		assertWhole("while they move")
		return !exists(unmoved) && !exists(`SELECT FROM summaries WHERE stale`)
	})

	require.True(t, exists(oldTables), "pods of the release may still be reading the old tables")
	_, err = conn.Exec(t.Context(), `UPDATE release_1 SET migrated_at = migrated_at - interval '1 hour'`)
	require.NoError(t, err)
	apitest.Eventually(t, "the old tables to be dropped", func() bool { return !exists(oldTables) })
	assertWhole("without the old tables")

	for _, run := range misjudged {
		assert.Equal(t, run.is, key.Read("/sessions/"+run.trace).Raw(verdict), run.trace)
		assert.Equal(t, run.is, key.Read("/workflows/"+run.trace).Raw(verdict), run.trace)
	}
	// Each run is now summed up as if today's build had stored it.
	twin := today.NewTenant(t)
	fill(twin)
	for _, list := range []string{"sessions", "workflows"} {
		assert.ElementsMatch(t, listed(t, twin, list), listed(t, key, list), list)
	}
	assert.Equal(t, settled(t, twin.Client, "/analytics/usage").Get("total").Raw, settled(t, key.Client, "/analytics/usage").Get("total").Raw)
}

// listed returns the items of a list, without their tenant.
func listed(t *testing.T, key apitest.Key, list string) (items []string) {
	for _, item := range settled(t, key.Client, "/"+list+"?limit=500").Get(list).Array() {
		items = append(items, strings.ReplaceAll(item.Raw, key.Tenant, ""))
	}
	require.NotEmpty(t, items)
	return items
}
