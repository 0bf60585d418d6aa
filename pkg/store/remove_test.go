package store_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/aep-pipeline/aep-pipeline/pkg/aep"
	"github.com/aep-pipeline/aep-pipeline/pkg/eventlog/record"
	"github.com/aep-pipeline/aep-pipeline/pkg/store"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/settings"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/storetest"
)

const partitions = 3

func moment(ms int) time.Time { return storetest.Noon.Add(time.Duration(ms) * time.Millisecond) }

// randomRecord keeps each session on one partition, as the log does.
func randomRecord(t *testing.T, random *rand.Rand, partition, id int, received time.Time) *record.Record {
	e := aep.Event{
		SpecVersion: aep.SpecVersion, ID: fmt.Sprint(id), Source: fmt.Sprint("agent://", id), Payload: []byte(`{}`),
		Time: storetest.Noon.Add(time.Duration(random.IntN(6)-4) * 40 * time.Minute).In(time.FixedZone("", 3600*random.IntN(3))).Format(time.RFC3339),
		Type: aep.Types[random.IntN(len(aep.Types))], TraceID: fmt.Sprint("t", random.IntN(6)),
		SessionID: fmt.Sprint("s", partitions*random.IntN(4)+partition),
	}
	if random.IntN(6) == 0 {
		e.ParentSessionID = fmt.Sprint("parent", id)
	}
	if random.IntN(6) == 0 {
		e.Role, e.IdempotencyKey = aep.Roles[random.IntN(len(aep.Roles))], e.ID
	}
	raw, err := e.MarshalJSON()
	require.NoError(t, err)
	parsed, err := aep.Parse(raw)
	require.NoError(t, err)
	return &record.Record{
		Header: parsed.Header, JSON: parsed.JSON, Received: received,
		Tenant: fmt.Sprint("tenant", random.IntN(2)), Project: fmt.Sprint("project", random.IntN(2)),
	}
}

// randomRemoval also returns which records it must delete.
func (r appendRig) randomRemoval(random *rand.Rand, cutoff time.Time) (*store.Removal, func(*record.Record) bool) {
	e := record.Erasure{ID: uuid.New(), Scope: record.ScopeTenant, Tenant: fmt.Sprint("tenant", random.IntN(2)), Cutoff: cutoff}
	within := func(*record.Record) bool { return true }
	switch n := random.IntN(10); {
	case n < 3:
		e.Scope, e.Subject = record.ScopeSession, fmt.Sprint("s", random.IntN(4*partitions))
		within = func(rec *record.Record) bool { return rec.SessionID == e.Subject }
	case n < 6:
		e.Scope, e.Subject = record.ScopeWorkflow, fmt.Sprint("t", random.IntN(6))
		within = func(rec *record.Record) bool { return rec.TraceID == e.Subject }
	}
	removal := r.store.Erased(e)
	if project := fmt.Sprint("project", random.IntN(2)); e.Scope == record.ScopeTenant && random.IntN(4) > 0 {
		removal = r.store.Expired(e.Tenant, project, cutoff)
		within = func(rec *record.Record) bool { return rec.Project == project }
	}
	removal.StepEvents = 3 + random.IntN(30)
	return removal, func(rec *record.Record) bool {
		return rec.Tenant == e.Tenant && rec.Received.Before(cutoff) && within(rec)
	}
}

// requireRecount compares every summary and counter with what the events' own JSON says.
func (r appendRig) requireRecount() {
	r.Helper()
	const parsed = `WITH e AS MATERIALIZED (SELECT *, unpack_event(body)::json AS j FROM events) `
	first := func(value, order, filter string) string {
		return fmt.Sprintf(`(array_agg(%s ORDER BY %s) FILTER (WHERE %s))[1]`, value, order, filter)
	}
	const early, late = "time, seq", "time DESC, seq DESC"
	kept := `SELECT tenant, id, event_count, error_count, tasks_created, tasks_ended, started_at, updated_at, active_at, heard_at, seq,
		source, started_text, updated_text, CASE WHEN tasks_ended > 0 THEN ended_failed END`
	counted := `count(*), count(*) FILTER (WHERE type IN (3, 11)), count(*) FILTER (WHERE type = 0), count(*) FILTER (WHERE type IN (2, 3)),
		min(time), max(time), max(least(time, received_at)), max(received_at), max(seq), ` + first("j->>'source'", early, "true") + `, ` +
		first("j->>'time'", early, "true") + `, ` + first("j->>'time'", late, "true") + `, ` + first("type = 3", late, "type IN (2, 3)")
	for _, pair := range [][2]string{
		{kept + ` FROM workflows`, `SELECT tenant, j->>'trace_id', ` + counted + ` FROM e GROUP BY 1, 2`},
		{kept + `, trace_id, role, parent_id FROM sessions`, `SELECT tenant, j->>'session_id', ` + counted + `, ` + first("j->>'trace_id'", early, "true") + `, ` +
			first("j->>'agent_role'", "seq", "j->>'agent_role' <> ''") + `, ` + first("j->>'parent_session_id'", "seq", "j->>'parent_session_id' <> ''") + ` FROM e GROUP BY 1, 2`},
		{`TABLE workflow_sessions`, `SELECT tenant, j->>'trace_id', j->>'session_id' FROM e`},
		{`SELECT tenant, project, hour, type, sum(n) FROM hourly_counts GROUP BY 1, 2, 3, 4`, `SELECT tenant, project, date_trunc('hour', time, 'UTC'), j->>'type', count(*) FROM e GROUP BY 1, 2, 3, 4`},
		{`SELECT tenant, project, name, sum(n) FROM totals GROUP BY 1, 2, 3 HAVING sum(n) <> 0`, `(
			SELECT tenant, project, j->>'type', count(*) FROM e GROUP BY 1, 2, 3
			UNION ALL SELECT tenant, '', 'sessions', count(*) FROM sessions GROUP BY 1
			UNION ALL SELECT tenant, '', 'subagent_sessions', count(*) FROM sessions WHERE parent_id IS NOT NULL GROUP BY 1
			UNION ALL SELECT tenant, '', 'workflows', count(*) FROM workflows GROUP BY 1)`},
	} {
		require.Zero(r, r.count(parsed+fmt.Sprintf(`SELECT count(*) FROM ((%[1]s EXCEPT %[2]s) UNION ALL (%[2]s EXCEPT %[1]s)) d`, pair[0], pair[1])), pair[0])
	}
}

func (r appendRig) storedIDs() []string {
	rows, _ := r.db.Query(r.Context(), `SELECT unpack_event(body)::json->>'id' FROM events`)
	ids, err := pgx.CollectRows(rows, pgx.RowTo[string])
	require.NoError(r, err)
	slices.Sort(ids)
	return ids
}

// Appends run beside prunes and erasures on the same sessions. Nothing may fail,
// each step must leave a state that equals a recount, and just the right events must go.
func TestRandomAppendsAndRemovalsEqualARecount(t *testing.T) {
	r := newAppendRig(t)
	random := rand.New(rand.NewPCG(11, 0))
	var model []*record.Record
	forgotten, wanted := map[record.Key]bool{}, map[record.Key]bool{}
	for round, id := 1, 0; round <= 25; round++ {
		now := 100 * round
		var work errgroup.Group
		var recounting sync.Mutex
		for range 2 {
			removal, covers := r.randomRemoval(random, moment(now-random.IntN(400)))
			model = slices.DeleteFunc(model, func(rec *record.Record) bool {
				if covers(rec) {
					for _, key := range rec.Keys() {
						wanted[key] = true
					}
				}
				return covers(rec)
			})
			work.Go(func() (err error) {
				for done := false; !done && err == nil; {
					done, err = removal.Step(t.Context())
					if round%5 == 0 {
						recounting.Lock()
						r.requireRecount()
						recounting.Unlock()
					}
				}
				return err
			})
		}
		for partition := range partitions {
			var records []*record.Record
			for range 1 + random.IntN(30) {
				id++
				records = append(records, randomRecord(t, random, partition, id, moment(now+10*random.IntN(10))))
			}
			model = append(model, records...)
			work.Go(func() error {
				for batch := range slices.Chunk(records, 8) {
					if _, err := r.append(int32(partition), batch...); err != nil {
						return err
					}
				}
				return nil
			})
		}
		require.NoError(t, work.Wait())
		r.requireRecount()
		var ids []string
		for _, rec := range model {
			ids = append(ids, rec.ID)
		}
		slices.Sort(ids)
		require.Equal(t, ids, r.storedIDs())
	}

	require.NoError(t, r.store.DrainStaleMarks(t.Context(), func(_ string, keys []record.Key) error {
		for _, key := range keys {
			forgotten[key] = true
		}
		return nil
	}))
	require.Greater(t, len(wanted), 500)
	require.Equal(t, wanted, forgotten)
}

func TestALargeSessionIsRecountedOnlyAtTheEnd(t *testing.T) {
	db := storetest.New(t)
	events := make([]storetest.Event, 600)
	for i := range events {
		events[i] = storetest.Event{Received: moment(i), Role: aep.Roles[0], Parent: "p"}
	}
	db.Add(events...)
	removal := db.Expired(storetest.Tenant, settings.DefaultProject, moment(500))
	removal.StepEvents = 20

	r, starts := appendRig{T: t, db: db.Connect()}, map[int]bool{}
	for done := false; !done; {
		var err error
		done, err = removal.Step(t.Context())
		require.NoError(t, err)
		starts[r.count(`SELECT started_seq FROM sessions`)] = true
	}
	require.Len(t, starts, 2)
	require.Equal(t, store.Removed{Events: 500}, removal.Removed)
	r.requireRecount()
}

func TestATraceStartsWhenItsEarliestSpanDid(t *testing.T) {
	r := newAppendRig(t)
	span := func(id string, end, milliseconds int) *record.Record {
		rec := plainRecord(id, "s")
		rec.Time, rec.Received = time.Unix(int64(1e9+end), 0), moment(end)
		rec.JSON = fmt.Appendf(nil, `{"schema":"aep.span/1","id":%q,"source":"a","session_id":"s","trace_id":"trace","payload":{"duration_ms":%d,"span":{}}}`, id, milliseconds)
		return rec
	}
	started := func() string {
		workflow, err := r.store.Workflow(t.Context(), "t", "trace")
		require.NoError(t, err)
		return workflow.StartedText
	}
	_, err := r.append(0, span("first to end", 10, 1000), span("longest", 20, 19_500), span("last", 30, 5000))
	require.NoError(t, err)
	require.Equal(t, "2001-09-09T01:46:40.5Z", started())

	for removal, done := r.store.Expired("t", settings.DefaultProject, moment(25)), false; !done; {
		done, err = removal.Step(t.Context())
		require.NoError(t, err)
	}
	require.Equal(t, "2001-09-09T01:47:05Z", started())
}

func TestWorkflowsThatHaveExpiredGoWhole(t *testing.T) {
	db := storetest.New(t)
	var events []storetest.Event
	for i := range 400 {
		events = append(events, storetest.Event{Received: moment(i), Trace: fmt.Sprint("t", i%20), Session: fmt.Sprint("s", i%40)})
	}
	db.Add(append(events, storetest.Event{Received: moment(600), Trace: "t0", Session: "s0"})...)
	removal := db.Expired(storetest.Tenant, settings.DefaultProject, moment(500))
	removal.StepEvents = 80

	r := appendRig{T: t, db: db.Connect()}
	for done := false; !done; {
		var err error
		done, err = removal.Step(t.Context())
		require.NoError(t, err)
		require.Zero(t, r.count(`SELECT count(*) FROM workflows WHERE event_count <> 20 AND id <> 't0'`))
	}
	require.Equal(t, store.Removed{Events: 400, Sessions: 39}, removal.Removed)
	r.requireRecount()
}

func TestAppendDropsWhatIsErasedAndKeepsWhatIsSentAnewMeanwhile(t *testing.T) {
	db := storetest.New(t)
	r := appendRig{T: t, db: db.Connect()}
	db.Add(storetest.Event{ID: "again", Received: moment(1)}, storetest.Event{ID: "stored", Received: moment(1)})
	erasure := record.Erasure{ID: uuid.New(), Scope: record.ScopeSession, Tenant: storetest.Tenant, Subject: "s", Cutoff: moment(10)}
	require.NoError(t, db.AddErasure(t.Context(), erasure))

	db.Add(
		storetest.Event{ID: "backlog", Received: moment(10).Add(-time.Microsecond)},
		storetest.Event{ID: "again", Received: moment(10)},
		storetest.Event{ID: "other session", Session: "z", Received: moment(2)},
		storetest.Event{ID: "other tenant", Tenant: "z", Received: moment(2)},
	)
	for removal, done := db.Erased(erasure), false; !done; {
		var err error
		done, err = removal.Step(t.Context())
		require.NoError(t, err)
	}
	require.NoError(t, db.FinishErasure(t.Context(), erasure.ID))
	db.Add(storetest.Event{ID: "stored", Received: moment(1)}) // replayed

	require.Equal(t, []string{"again", "other session", "other tenant"}, r.storedIDs())
	r.requireRecount()
	finished, err := db.Erasure(t.Context(), erasure.ID)
	require.NoError(t, err)
	require.Equal(t, []any{int64(2), ""}, []any{finished.Events, finished.Tenant + finished.Subject})
}
