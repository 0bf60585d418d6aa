package store_test

import (
	"encoding/hex"
	"fmt"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/aep-pipeline/aep-pipeline/pkg/aep"
	"github.com/aep-pipeline/aep-pipeline/pkg/embedded/embeddedtest"
	"github.com/aep-pipeline/aep-pipeline/pkg/eventlog/record"
	"github.com/aep-pipeline/aep-pipeline/pkg/store"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/settings"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/storetest"
)

type appendRig struct {
	*testing.T
	store *store.Store
	db    *pgx.Conn
	topic uuid.UUID
}

func newAppendRig(t *testing.T) appendRig {
	url := embeddedtest.Postgres(t)
	db, err := pgx.Connect(t.Context(), url)
	require.NoError(t, err)
	t.Cleanup(func() { _ = db.Close(t.Context()) })
	st := storetest.Open(t, url)
	require.NoError(t, st.Migrate(t.Context()))
	return appendRig{t, st, db, uuid.New()}
}

func (r appendRig) batch(partition int32, records ...*record.Record) store.Batch {
	p := record.Partition{Topic: r.topic, Number: partition}
	next, err := r.store.OpenPosition(r.Context(), p)
	assert.NoError(r, err)
	return store.Batch{Partition: p, From: next.Offset, To: next.Offset + int64(len(records)), Records: records}
}

func (r appendRig) append(partition int32, records ...*record.Record) ([]store.Appended, error) {
	return r.store.Append(r.Context(), r.batch(partition, records...))
}

func (r appendRig) count(query string) (n int) {
	require.NoError(r, r.db.QueryRow(r.Context(), query).Scan(&n))
	return n
}

func plainRecord(id, session string) *record.Record {
	return &record.Record{
		Header: aep.Header{ID: id, SessionID: session, TraceID: "trace", Source: "agent", Type: aep.ToolCalled, Time: time.Unix(1e9, 0)},
		Tenant: "t", Project: settings.DefaultProject, Received: time.Now(), JSON: []byte(`{}`),
	}
}

func TestAppendMovesThePositionOnlyFromWhereItIs(t *testing.T) {
	r := newAppendRig(t)
	_, err := r.append(0, plainRecord("a", "s"))
	require.NoError(t, err)

	stale := store.Batch{Partition: record.Partition{Topic: r.topic}, From: 0, To: 1, Records: []*record.Record{plainRecord("b", "s")}}
	_, err = r.store.Append(t.Context(), stale)
	require.Equal(t, &store.MovedError{Position: record.Position{Offset: 1}}, err)
	require.Equal(t, 1, r.count(`SELECT count(*) FROM events`))
}

func TestSeveralPartitionsMoveTogetherOrNotAtAll(t *testing.T) {
	r := newAppendRig(t)
	first, second := r.batch(5, plainRecord("a", "s"), plainRecord("b", "s")), r.batch(2, plainRecord("c", "z"))
	_, err := r.append(2, plainRecord("ahead", "z"))
	require.NoError(t, err)
	_, err = r.store.Append(t.Context(), first, second)
	require.Equal(t, &store.MovedError{Position: record.Position{Offset: 1}}, err)
	require.Equal(t, 1, r.count(`SELECT count(*) FROM events`))

	appended, err := r.store.Append(t.Context(), first, r.batch(2, second.Records...))
	require.NoError(t, err)
	require.ElementsMatch(t, []store.Appended{
		{Series: store.Series{Tenant: "t", Partition: 5}, Number: 1, Records: first.Records},
		{Series: store.Series{Tenant: "t", Partition: 2}, Number: 2, Records: second.Records},
	}, appended)
	require.Equal(t, 2, r.count(`
		SELECT count(*) FROM positions p WHERE next_offset = 2 AND seq = (SELECT max(seq) FROM events WHERE seq % 1024 = partition)
		AND (SELECT sum(n) FROM totals WHERE partition = p.partition AND project <> '') = 2`))
}

func TestAppendKeepsFirstCopiesAndNumbersOnlyBatchesThatAdd(t *testing.T) {
	r := newAppendRig(t)
	keyed := func(id string) *record.Record {
		rec := plainRecord(id, "s")
		rec.IdempotencyKey = "once"
		return rec
	}
	stored := func(records ...*record.Record) (ids []string, number int64) {
		appended, err := r.append(0, records...)
		require.NoError(t, err)
		for _, batch := range appended {
			for _, rec := range batch.Records {
				ids, number = append(ids, rec.ID), batch.Number
			}
		}
		return ids, number
	}
	ids, number := stored(plainRecord("a", "s"), plainRecord("a", "other"), keyed("b"), keyed("c"))
	require.Equal(t, []any{[]string{"a", "b"}, int64(1)}, []any{ids, number})
	ids, _ = stored(plainRecord("a", "other"), keyed("d"))
	require.Empty(t, ids)
	ids, number = stored(keyed("e"), plainRecord("c", "s"))
	require.Equal(t, []any{[]string{"c"}, int64(2)}, []any{ids, number})
	require.Equal(t, 1, r.count(`SELECT count(*) FROM sessions`))
}

func TestAppendTellsUnstorableRecordsAndChangesNothing(t *testing.T) {
	r := newAppendRig(t)
	noise := make([]byte, 6000)
	_, _ = rand.NewChaCha8([32]byte{}).Read(noise)
	tooLong := hex.EncodeToString(noise)
	for _, session := range []string{"a\x00b", "\xff", tooLong[:4000], tooLong} {
		_, err := r.append(0, plainRecord("good", "s"), plainRecord("bad", session))
		var unstorable *store.UnstorableError
		require.ErrorAs(t, err, &unstorable)
	}
	require.Zero(t, r.count(`SELECT (SELECT count(*) FROM events) + (SELECT sum(next_offset) FROM positions)`))
}

// Writers on several partitions share sessions, traces and ids, in any order.
// None may fail, and every summary must equal a recount of the events.
func TestConcurrentAppendsEqualARecount(t *testing.T) {
	r := newAppendRig(t)
	var writers errgroup.Group
	for partition := range int32(4) {
		writers.Go(func() error {
			random := rand.New(rand.NewPCG(7, uint64(partition)))
			for range 25 {
				records := make([]*record.Record, 1+random.IntN(40))
				for i := range records {
					rec := plainRecord(fmt.Sprint(random.IntN(1500)), fmt.Sprint(random.IntN(30)))
					rec.Tenant, rec.TraceID = fmt.Sprint(random.IntN(2)), fmt.Sprint(random.IntN(8))
					rec.Type, rec.Time = aep.Types[random.IntN(len(aep.Types))], time.Unix(1e9+1800*random.Int64N(6), 0)
					if random.IntN(40) == 0 {
						rec.ParentSessionID = "parent"
					}
					records[i] = rec
				}
				half := len(records) / 2
				if _, err := r.store.Append(t.Context(), r.batch(7-partition, records[:half]...), r.batch(partition, records[half:]...)); err != nil {
					return err
				}
			}
			return nil
		})
	}
	require.NoError(t, writers.Wait())
	require.Greater(t, r.count(`SELECT count(*) FROM events`), 1000)

	recount := func(key string) string {
		return `SELECT ` + key + `, count(*), count(*) FILTER (WHERE type IN (3, 11)), count(*) FILTER (WHERE type = 0),
			count(*) FILTER (WHERE type IN (2, 3)), min(time), max(time), (array_agg(seq ORDER BY time, seq))[1],
			(array_agg(type = 3 ORDER BY time DESC, seq DESC) FILTER (WHERE type IN (2, 3)))[1] FROM events GROUP BY 1`
	}
	const summary = `SELECT key, event_count, error_count, tasks_created, tasks_ended, started_at, updated_at, started_seq,
		CASE WHEN tasks_ended > 0 THEN ended_failed END FROM `
	for kept, counted := range map[string]string{
		summary + "sessions":                                                    recount("session_key"),
		summary + "workflows":                                                   recount("trace_key"),
		`SELECT count(*) FROM workflow_sessions`:                                `SELECT count(DISTINCT (session_key, trace_key)) FROM events`,
		`SELECT tenant, hour, sum(n) FROM hourly_counts GROUP BY 1, 2`:          `SELECT tenant, date_trunc('hour', time, 'UTC'), count(*) FROM events GROUP BY 1, 2`,
		`SELECT tenant, sum(n) FROM totals WHERE project <> '' GROUP BY 1`:      `SELECT tenant, count(*) FROM events GROUP BY 1`,
		`SELECT tenant, sum(n) FROM totals WHERE name = 'sessions' GROUP BY 1`:  `SELECT tenant, count(*) FROM sessions GROUP BY 1`,
		`SELECT tenant, sum(n) FROM totals WHERE name = 'workflows' GROUP BY 1`: `SELECT tenant, count(*) FROM workflows GROUP BY 1`,
		`SELECT sum(n) FROM totals WHERE name = 'subagent_sessions'`:            `SELECT count(parent_id) FROM sessions`,
		`SELECT count(DISTINCT seq) FROM events`:                                `SELECT count(*) FROM events`,
	} {
		require.Zero(t, r.count(fmt.Sprintf(`SELECT count(*) FROM ((%[1]s EXCEPT %[2]s) UNION ALL (%[2]s EXCEPT %[1]s)) d`, kept, counted)), kept)
	}
}

func TestManyProcessesMayMigrateAtOnce(t *testing.T) {
	url := embeddedtest.Postgres(t)
	var pods errgroup.Group
	for range 6 {
		pods.Go(func() error {
			st, err := store.Open(url)
			if err != nil {
				return err
			}
			defer st.Close()
			return st.Migrate(t.Context())
		})
	}
	require.NoError(t, pods.Wait())
}

func TestMigrateRefusesALaterSchema(t *testing.T) {
	r := newAppendRig(t)
	_, err := r.db.Exec(t.Context(), `INSERT INTO aep_schema_versions (version_id, is_applied) VALUES (9999, true)`)
	require.NoError(t, err)
	require.ErrorIs(t, r.store.Migrate(t.Context()), store.ErrSchemaTooNew)
}
