package server

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/aep-pipeline/aep-pipeline/pkg/retention"
	"github.com/aep-pipeline/aep-pipeline/pkg/store"
)

// age makes every stored event arrive earlier.
func (r *rig) age(interval string) {
	r.exec(`UPDATE events SET received_at = received_at - interval '` + interval + `'`)
}

// prune runs the command with the pod's parts, and returns what it prints.
func (p *pod) prune(o PruneOptions) string {
	var out strings.Builder
	require.NoError(p.t, Prune(p.t.Context(), p.process.cfg, p.process.log, o, &out))
	return out.String()
}

func TestPruneTakesOnlyWhatIsPastItsOwnProjectsRetention(t *testing.T) {
	r := newRig(t, "KAFKA_PARTITIONS=3")
	p := r.start(all)
	brief, path := p.newProject(`,"retentionDays":1,"eventQuota":40`)
	lasting, _ := p.newProject(`,"retentionDays":2`)
	forever, _ := p.newProject(`,"retentionDays":0`)
	p.deliver(brief, events(0, 30)...)
	for i, key := range []string{lasting, forever, p.newKey("")} {
		p.deliver(key, events(100+i, 101+i)...)
	}
	r.awaitStored(33)
	r.age("2 minutes")
	p.deliver(brief, events(30, 40)...)
	r.awaitStored(43)
	r.age("23 hours 59 minutes")
	require.Equal(t, 429, p.send(brief, "more").status)

	require.Contains(t, p.prune(PruneOptions{PruneOptions: retention.PruneOptions{DryRun: true}}), "would be deleted: 30.")
	ran, err := p.process.store.Exclusively(t.Context(), store.PruneLock, func(context.Context) error {
		require.Contains(t, p.prune(PruneOptions{JSON: true}), `"skipped": true`)
		require.Zero(t, r.count(`SELECT count(backend_xmin) FROM pg_stat_activity WHERE datname = current_database() AND query LIKE '%try_advisory%' AND pid <> pg_backend_pid()`),
			"the lock holds back vacuum")
		return nil
	})
	require.NoError(t, err)
	require.True(t, ran)
	r.awaitStored(43)

	summary := p.prune(PruneOptions{JSON: true})
	for _, part := range []string{`"events_deleted": 30`, `"sessions_deleted": 7`, `"projects_scanned": 4`, `"projects_pruned": 1`, `"acme"`} {
		require.Contains(t, summary, part)
	}
	r.awaitStored(13)
	require.Equal(t, []int{202, 200}, p.statuses(brief, events(29, 31)...), "the quota is freed, and only pruned events are new")
	r.awaitStored(14)
	require.EqualValues(t, 11, p.usage(path))
}

func TestDedupeEntriesThatAPruneCouldNotDeleteAreDeletedLater(t *testing.T) {
	r := newRig(t)
	front, consumer := r.start(Ingest), r.start(Consumer|Query)
	key, _ := consumer.newProject(`,"retentionDays":1`)
	front.deliver(key, events(0, 5)...)
	r.awaitStored(5)
	r.age("2 days")

	consumer.redis.freeze()
	require.Contains(t, consumer.prune(PruneOptions{}), "Events deleted: 5.")
	require.Equal(t, 1, r.count(`SELECT count(*) FROM stale_marks`))
	consumer.redis.restore()
	eventually(t, "the dedupe entries are deleted", func() bool { return r.count(`SELECT count(*) FROM stale_marks`) == 0 })
	require.Equal(t, []int{202}, front.statuses(key, events(0, 1)...))
}

func TestPruneLeavesTheSpaceReusable(t *testing.T) {
	r := newRig(t)
	p := r.start(all)
	key, _ := p.newProject(`,"retentionDays":1`)
	p.deliver(key, events(0, 3000)...)
	r.awaitStored(3000)
	r.age("2 days")
	p.prune(PruneOptions{})
	size := r.count(`SELECT pg_relation_size('events')`)
	p.deliver(key, events(0, 3000)...)
	r.awaitStored(3000)
	require.Equal(t, size, r.count(`SELECT pg_relation_size('events')`))
}

// erase returns the path of an erasure that need not have finished.
func (p *pod) erase(subject string) string {
	r := p.post("/admin/erasures", "admin-token", `{"tenantId":"acme",`+subject+`}`)
	require.Contains(p.t, []int{200, 202}, r.status, r.text)
	return fmt.Sprint("/admin/erasures/", r.body["erasure"].(map[string]any)["id"])
}

func (p *pod) awaitErased(path string) {
	eventually(p.t, "the erasure is done", func() bool { return strings.Contains(p.get(path, "admin-token").text, `"done"`) })
}

func TestErasureHoldsAgainstBacklogAndOutlivesItsPod(t *testing.T) {
	r := newRig(t, "KAFKA_PARTITIONS=3")
	front, consumer := r.start(Ingest|Query), r.start(Consumer)
	key := front.newKey("")
	front.deliver(key, events(0, 30)...)
	r.awaitStored(30)
	require.NoError(t, consumer.stop())
	front.deliver(key, events(30, 60)...)

	path := front.erase(`"traceId":"trace"`)
	r.awaitStored(0)
	require.Contains(t, front.get(path, "admin-token").text, `"running"`)
	require.NoError(t, front.stop())

	p := r.start(all)
	p.awaitErased(path)
	require.Zero(t, p.metric("aep_consumer_stored_total"))
	require.Equal(t, []int{202, 202}, p.statuses(key, events(29, 31)...))
	r.awaitStored(2)
	require.Zero(t, r.count(`SELECT count(tenant) + count(subject) FROM erasures`))
}

func TestErasureHoldsAgainstReplaysAndARestore(t *testing.T) {
	r := newRig(t, "KAFKA_PARTITIONS=3")
	p := r.start(all)
	key := p.newKey("")
	r.exec(`ALTER TABLE sessions ADD CONSTRAINT picky CHECK (id <> 'refused')`)
	p.deliver(key, append(events(0, 40), event("dead", "refused", ""))...)
	r.awaitStored(40)
	caughtUp := func() {
		eventually(t, "the log is stored and erased", func() bool {
			return p.metric("aep_consumer_lag_events") == 0 && r.count(`SELECT count(*) FROM erasures WHERE finished_at IS NULL`) == 0
		})
	}
	caughtUp()
	var backUp, restore string
	for table := range strings.FieldsSeq("positions events sessions workflow_sessions workflows hourly_counts totals batch_numbers erasures") {
		backUp += fmt.Sprintf("CREATE TABLE old_%[1]s AS TABLE %[1]s;", table)
		restore += fmt.Sprintf("DELETE FROM %[1]s; INSERT INTO %[1]s TABLE old_%[1]s;", table)
	}
	r.exec(backUp + `ALTER TABLE sessions DROP CONSTRAINT picky`)
	p.deliver(key, events(40, 50)...)

	p.awaitErased(p.erase(`"wholeTenant":true`))
	require.Equal(t, []int{202, 202}, p.statuses(key, event("e0", "s0", "anew"), event("e1", "elsewhere", "anew")))
	requireOnlyTheNew := func() {
		caughtUp()
		r.awaitStored(2)
		require.Equal(t, 2, r.count(`SELECT count(*) FROM readable_events WHERE json_text LIKE '%anew%'`))
	}
	requireOnlyTheNew()

	require.JSONEq(t, `{"replayed":1}`, p.post("/admin/dead-letters/replay", "admin-token", "").text)
	requireOnlyTheNew()
	r.exec(`UPDATE positions SET next_offset = 0`)
	requireOnlyTheNew()
	r.exec(restore)
	requireOnlyTheNew()
}
