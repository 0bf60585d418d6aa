package server

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/require"

	"github.com/aep-pipeline/aep-pipeline/pkg/retention"
	"github.com/aep-pipeline/aep-pipeline/pkg/store"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/block"
)

// storeAndAge runs a consumer until so many events are stored, and then makes every one arrive earlier.
// No other consumer may be running, since it could rewrite the blocks meanwhile.
func (r *rig) storeAndAge(events int, age time.Duration) {
	consumer := r.start(Consumer)
	r.awaitStored(events)
	require.NoError(r.t, consumer.stop())

	var id int64
	var data []byte
	updates := &pgx.Batch{}
	rows, _ := r.db.Query(r.t.Context(), `SELECT id, data FROM blocks`)
	_, err := pgx.ForEachRow(rows, []any{&id, &data}, func() error {
		return block.Decode(data, func(stored []block.Event) error {
			encoder := block.NewEncoder()
			defer encoder.Close()
			for _, e := range stored {
				e.Received = e.Received.Add(-age)
				encoder.Add(&e)
			}
			updates.Queue(`UPDATE blocks SET data = $2, first_received = first_received - $3::interval, last_received = last_received - $3::interval WHERE id = $1`,
				id, encoder.Finish(), age)
			return nil
		})
	})
	require.NoError(r.t, err)
	require.NoError(r.t, r.db.SendBatch(r.t.Context(), updates).Close())
}

const day = 24 * time.Hour

// prune runs the command with the pod's parts, and returns what it prints.
func (p *pod) prune(o PruneOptions) string {
	var out strings.Builder
	require.NoError(p.t, Prune(p.t.Context(), p.process.cfg, p.process.log, o, &out))
	return out.String()
}

func TestPruneTakesOnlyWhatIsPastItsOwnProjectsRetention(t *testing.T) {
	r := newRig(t, "KAFKA_PARTITIONS=3")
	p := r.start(Ingest | Query)
	brief, path := p.newProject(`,"retentionDays":1,"eventQuota":40`)
	lasting, _ := p.newProject(`,"retentionDays":2`)
	forever, _ := p.newProject(`,"retentionDays":0`)
	p.deliver(brief, events(0, 30)...)
	for i, key := range []string{lasting, forever, p.newKey("")} {
		p.deliver(key, events(100+i, 101+i)...)
	}
	r.storeAndAge(33, 2*time.Minute)
	p.deliver(brief, events(30, 40)...)
	r.storeAndAge(43, day-time.Minute)
	r.start(Consumer)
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

func TestEachTenantHasItsOwnRetentionInTheBuiltInProject(t *testing.T) {
	r := newRig(t)
	p := r.start(Ingest | Query)
	keys := map[string]string{}
	for _, tenant := range []string{"acme", "globex", "initech", "default"} {
		keys[tenant] = fmt.Sprint(p.post("/admin/keys", "admin-token", `{"tenantId":"`+tenant+`"}`).body["key"])
		p.deliver(keys[tenant], events(0, 2)...)
	}
	inProject, _ := p.newProject("")
	p.deliver(inProject, events(2, 3)...)
	r.storeAndAge(9, 2*day)
	p.deliver(keys["acme"], events(3, 4)...)
	r.storeAndAge(10, time.Minute)
	require.Contains(t, p.prune(PruneOptions{}), "nothing to prune")

	change := func(body string) reply { return p.call("PATCH", "/admin/projects/default", "admin-token", body) }
	for _, body := range []string{`{"retentionDays":1}`, `{"tenantId":"globex"}`, `{"tenantId":"globex","retentionDays":1,"eventQuota":5}`} {
		require.Equal(t, 409, change(body).status, body)
	}
	for _, tenant := range []string{"acme", "globex", "initech"} {
		require.Equal(t, 200, change(`{"tenantId":"`+tenant+`","retentionDays":1}`).status)
	}
	require.Equal(t, 400, change(`{"tenantId":"","retentionDays":1}`).status)
	change(`{"tenantId":"initech","retentionDays":3}`)
	require.Contains(t, change(`{"tenantId":"globex","retentionDays":null}`).text, `"initech":3`)

	var summary retention.Summary
	require.NoError(t, json.Unmarshal([]byte(p.prune(PruneOptions{JSON: true})), &summary))
	require.Equal(t, []string{"globex"}, summary.OrphanTenants)
	for tenant, key := range keys {
		require.Equal(t, tenant != "acme", strings.Contains(p.get("/export", key).text, `"e0"`), tenant)
	}
	r.awaitStored(8)

	asDev := PruneOptions{PruneOptions: retention.PruneOptions{BuiltInDays: 1, DryRun: true}}
	require.Contains(t, p.prune(asDev), "would be deleted: 2.")
	change(`{"tenantId":"default","retentionDays":3}`)
	require.Contains(t, p.prune(asDev), "would be deleted: 0.", "the tenant's own retention wins")
}

func TestOnlyADryRunPrunesWithoutRedis(t *testing.T) {
	r := newRig(t)
	p := r.start(Ingest | Query)
	key, _ := p.newProject(`,"retentionDays":1`)
	p.deliver(key, events(0, 5)...)
	r.storeAndAge(5, 2*day)
	cfg := p.process.cfg
	cfg.Redis.URL = ""
	var out strings.Builder
	require.ErrorContains(t, Prune(t.Context(), cfg, p.process.log, PruneOptions{}, &out), "REDIS_URL")
	require.NoError(t, Prune(t.Context(), cfg, p.process.log, PruneOptions{PruneOptions: retention.PruneOptions{DryRun: true}}, &out))
	require.Contains(t, out.String(), "would be deleted: 5.")
}

func TestDedupeEntriesThatAPruneCouldNotDeleteAreDeletedLater(t *testing.T) {
	r := newRig(t)
	front, back := r.start(Ingest), r.start(Query)
	key, _ := back.newProject(`,"retentionDays":1`)
	front.deliver(key, events(0, 5)...)
	r.storeAndAge(5, 2*day)

	back.redis.freeze()
	require.Contains(t, back.prune(PruneOptions{}), "Events deleted: 5.")
	require.Equal(t, 1, r.count(`SELECT count(*) FROM stale_marks`))
	back.redis.restore()
	eventually(t, "the dedupe entries are deleted", func() bool { return r.count(`SELECT count(*) FROM stale_marks`) == 0 })
	require.Equal(t, []int{202}, front.statuses(key, events(0, 1)...))
}

func TestPruneLeavesTheSpaceReusable(t *testing.T) {
	r := newRig(t)
	p := r.start(Ingest | Query)
	key, _ := p.newProject(`,"retentionDays":1`)
	p.deliver(key, events(0, 3000)...)
	r.storeAndAge(3000, 2*day)
	p.prune(PruneOptions{})
	size := r.count(`SELECT pg_relation_size(oid) + pg_relation_size(reltoastrelid) FROM pg_class WHERE relname = 'blocks'`)
	p.deliver(key, events(0, 3000)...)
	r.start(Consumer)
	r.awaitStored(3000)
	require.Equal(t, size, r.count(`SELECT pg_relation_size(oid) + pg_relation_size(reltoastrelid) FROM pg_class WHERE relname = 'blocks'`))
}
