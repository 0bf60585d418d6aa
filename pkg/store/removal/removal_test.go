package removal_test

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/google/uuid"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/aep-pipeline/aep-pipeline/pkg/aep"
	"github.com/aep-pipeline/aep-pipeline/pkg/eventlog/record"
	"github.com/aep-pipeline/aep-pipeline/pkg/store"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/events"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/removal"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/reports"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/scores"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/settings"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/storetest"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/summaries"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/upkeep"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/writer"
)

const partitions = 3

var project = events.Project{Tenant: storetest.Tenant, ID: settings.DefaultProject}

func moment(ms int) time.Time { return storetest.Noon.Add(time.Duration(ms) * time.Millisecond) }

// randomEvent keeps each session on one partition, as the log does.
func randomEvent(random *rand.Rand, partition, id int, received time.Time) storetest.Event {
	e := storetest.Event{
		ID: fmt.Sprint(id), Source: fmt.Sprint("agent://", id), Received: received,
		Time: storetest.Noon.Add(time.Duration(random.IntN(6)-4) * 40 * time.Minute).In(time.FixedZone("", 3600*random.IntN(3))),
		Type: aep.Types[random.IntN(len(aep.Types))], Trace: fmt.Sprint("t", random.IntN(6)), Session: fmt.Sprint("s", partitions*random.IntN(4)+partition),
		Tenant: fmt.Sprint("tenant", random.IntN(2)), Project: fmt.Sprint("project", random.IntN(2)),
		Payload: fmt.Sprintf(`{"model":"m%d","usage":{"input_tokens":%d}}`, id%7, id),
	}
	if random.IntN(6) == 0 {
		e.Parent = fmt.Sprint("parent", id)
	}
	if random.IntN(6) == 0 {
		e.Role, e.IdempotencyKey = aep.Roles[random.IntN(len(aep.Roles))], e.ID
	}
	if random.IntN(6) == 0 {
		e.Session, e.Trace = e.ID, e.ID
	}
	return e
}

// randomRemoval also returns which records it must delete.
func randomRemoval(w *writer.Writer, random *rand.Rand, cutoff time.Time) (*removal.Removal, func(*record.Record) bool) {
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
	r := removal.Erased(w, e)
	if project := fmt.Sprint("project", random.IntN(2)); e.Scope == record.ScopeTenant && random.IntN(4) > 0 {
		r = removal.Expired(w, events.Project{Tenant: e.Tenant, ID: project}, cutoff)
		within = func(rec *record.Record) bool { return rec.Project == project }
	}
	r.StepEvents = 3 + random.IntN(30)
	return r, func(rec *record.Record) bool {
		return rec.Tenant == e.Tenant && rec.Received.Before(cutoff) && within(rec)
	}
}

func finish(ctx context.Context, step func(context.Context) (bool, error)) (err error) {
	for more := true; more && err == nil; {
		more, err = step(ctx)
	}
	return err
}

// Appends run beside prunes, erasures and compaction on the same sessions. Nothing may fail, and just the right events must go.
func TestRandomAppendsAndRemovalsEqualARecount(t *testing.T) {
	db, random := storetest.New(t), rand.New(rand.NewPCG(11, 0))
	var model []*record.Record
	forgotten, wanted := map[record.Key]bool{}, map[record.Key]bool{}
	for round, id := 1, 0; round <= 25; round++ {
		now := 100 * round
		var work errgroup.Group
		for range 2 {
			r, covers := randomRemoval(db.Writer, random, moment(now-random.IntN(400)))
			for _, rec := range model {
				for _, key := range rec.Keys() {
					wanted[key] = wanted[key] || covers(rec)
				}
			}
			model = slices.DeleteFunc(model, covers)
			work.Go(func() error { return finish(t.Context(), r.Step) })
		}
		work.Go(func() error {
			_, err := upkeep.New(db.Writer).Compact(t.Context(), store.Everything, true)
			return err
		})
		for partition := range partitions {
			var records []*record.Record
			for range 1 + random.IntN(30) {
				id++
				records = append(records, db.Record(randomEvent(random, partition, id, moment(now+10*random.IntN(10)))))
			}
			model = append(model, records...)
			work.Go(func() error {
				for batch := range slices.Chunk(records, 8) {
					if _, err := db.Writer.Append(t.Context(), db.Batch(int32(partition), batch...)); err != nil {
						return err
					}
				}
				return nil
			})
		}
		require.NoError(t, work.Wait())
		require.ElementsMatch(t, store.Column(model, func(r *record.Record) string { return r.ID }), db.IDs())
		db.RequireRecount()
	}
	require.NoError(t, db.DrainStaleKeys(t.Context(), func(_ string, keys []record.Key) error {
		for _, key := range keys {
			forgotten[key] = true
		}
		return nil
	}))
	maps.DeleteFunc(wanted, func(_ record.Key, gone bool) bool { return !gone })
	require.Greater(t, len(wanted), 500)
	require.Equal(t, wanted, forgotten)
}

func TestALongRunIsReadAgainOnlyAtTheEndAndLeavesNothingBehind(t *testing.T) {
	db := storetest.New(t)
	sent := storetest.RandomRun(rand.New(rand.NewPCG(1, 1)), "t", 1000)
	for i := range sent {
		sent[i].Received = moment(i)
	}
	for some := range slices.Chunk(sent, 50) {
		db.Add(some...)
	}
	r, starts := removal.Expired(db.Writer, project, moment(1010)), map[int64]bool{}
	r.StepEvents = 100
	db.Finish(func(ctx context.Context) (bool, error) {
		starts[db.Summary(summaries.Run, "t").Started.Seq] = true
		return r.Step(ctx)
	})
	require.LessOrEqual(t, len(starts), 2)
	require.Equal(t, store.Removed{Events: 1010}, r.Removed)
	db.RequireRecount()

	db.Finish(removal.Expired(db.Writer, project, moment(1900)).Step)
	require.False(t, db.Summary(summaries.Run, "t").Long())
	db.RequireRecount()

	db.Add(storetest.RandomRun(rand.New(rand.NewPCG(2, 1)), "u", 1000)...)
	db.Finish(removal.Expired(db.Writer, project, store.AllTime.Until).Step)
	db.Tidy()
	for _, table := range []string{"blocks", "summaries", "members", "older_pointers", "long_hours", "rollups", "rollup_changes", "totals", "hourly_counts"} {
		assert.Zero(t, db.Count(`SELECT count(*) FROM `+table), table)
	}
}

func TestAnEventForARunThatIsBeingPrunedHasItSummedUpAnew(t *testing.T) {
	db := storetest.New(t)
	db.Add(storetest.Event{Type: aep.TaskFailed, Source: "gone", Received: moment(1)}, storetest.Event{Received: moment(3)})
	_, err := removal.Expired(db.Writer, project, moment(2)).Step(t.Context())
	require.NoError(t, err)
	require.True(t, db.Summary(summaries.Run, "t").Stale)
	db.Add(storetest.Event{Trace: "other"})
	db.RequireRecount()
}

func TestAnErasureLeavesNoTextInAnyTable(t *testing.T) {
	for _, others := range []int{1, 2 * summaries.MaxWhole} {
		db := storetest.New(t)
		db.Add(storetest.Event{Session: "erased", Type: aep.TaskFailed, Source: "zebra", Time: storetest.Noon.Add(-time.Hour), Payload: `{
			"error":"zebra","conversation_id":"zebra","duration_ms":9,"model":"zebra","usage":{"input_tokens":1},"workload":{"logic_id":"l","node":{"name":"zebra"}}}`})
		db.Add(make([]storetest.Event, others)...)
		db.Tidy()
		require.Contains(t, storetest.Holding(t, db.Connect(), "zebra"), "blocks.data")
		db.Finish(removal.Erased(db.Writer, record.Erasure{
			ID: uuid.New(), Scope: record.ScopeSession, Tenant: storetest.Tenant, Subject: "erased", Cutoff: time.Now().Add(time.Second),
		}).Step)
		require.NoError(t, reports.New(db.Store).FoldTenant(t.Context(), storetest.Tenant))
		require.Empty(t, storetest.Holding(t, db.Connect(), "zebra"))
		db.RequireRecount()
	}
}

func TestARemovalDeletesOnlyWhatWasSaved(t *testing.T) {
	db := storetest.New(t)
	var expired []string
	for batch := range 10 {
		// The blocks of two partitions overlap in time.
		for partition := range 2 {
			records := make([]*record.Record, 3)
			for i := range records {
				n := 6*batch + 2*i + partition
				records[i] = db.Record(storetest.Event{ID: fmt.Sprint(n), Session: fmt.Sprint(partition), Received: moment(n)})
			}
			_, err := db.Writer.Append(t.Context(), db.Batch(int32(1+partition), records...))
			require.NoError(t, err)
		}
	}
	stored := func() []string { return store.Column(db.All(), func(e *events.Event) string { return string(e.JSON) }) }
	expired = stored()
	kept := db.Add(storetest.Event{Session: "0"})

	r := removal.Expired(db.Writer, project, storetest.Noon.Add(time.Hour))
	var saved []string
	calls, errFull := 0, errors.New("disk full")
	r.SaveFirst(func(_ context.Context, each func(func([]byte) error) error) error {
		calls++
		if calls%2 == 1 {
			return errFull
		}
		return each(func(event []byte) error {
			saved = append(saved, string(event))
			return nil
		})
	})
	r.StepEvents = 7
	for more := true; more; {
		var err error
		more, err = r.Step(t.Context())
		if err != nil {
			require.ErrorIs(t, err, errFull)
		}
		require.Subset(t, append(stored(), saved...), expired)
	}
	require.Equal(t, expired, saved, "each once, in order of arrival")
	require.Equal(t, kept, stored())
}

// The runs are more than one step lists, and all equally recent. The removal is begun anew when they have lost the events that name the user.
func TestAUsersRunsAreAllErasedThoughTheyNoLongerNameTheUser(t *testing.T) {
	db := storetest.New(t)
	const runs = 2200
	for part, kind := range []aep.Type{aep.TaskCreated, aep.TaskUpdated} {
		var records []*record.Record
		for i := range runs {
			e := storetest.Event{ID: fmt.Sprint(part, "-", i), Type: kind, Session: fmt.Sprint(i), Trace: fmt.Sprint(i), Time: storetest.Noon, Received: moment(part)}
			if part == 0 {
				e.Payload = fmt.Sprintf(`{"user_id":"user%d"}`, min(i%20, 1))
			}
			records = append(records, db.Record(e))
		}
		_, err := db.Writer.Append(t.Context(), db.Batch(0, records...))
		require.NoError(t, err)
	}
	erasure := record.Erasure{ID: uuid.New(), Scope: record.ScopeUser, Tenant: storetest.Tenant, Subject: "user1", Cutoff: moment(10)}
	first := removal.Erased(db.Writer, erasure)
	for first.StepEvents = 1; first.Events == 0; {
		more, err := first.Step(t.Context())
		require.NoError(t, err)
		require.True(t, more)
	}
	require.NoError(t, finish(t.Context(), removal.Erased(db.Writer, erasure).Step))
	assert.Len(t, db.IDs(), 2*runs/20)
	db.RequireRecount()
}

func TestAScoreThatArrivesWhileItsRunIsSavedIsNotDeleted(t *testing.T) {
	db := storetest.New(t)
	score := func(name string) {
		batch := db.Batch(1)
		batch.Scores = []*record.Score{{Received: time.Now(), Score: aep.Score{TenantID: storetest.Tenant, ID: name, Name: name, TraceID: "t", Value: 1.0}}}
		_, err := db.Writer.Append(t.Context(), batch)
		require.NoError(t, err)
	}
	db.Add(storetest.Event{Received: moment(1)})
	score("saved")
	r := removal.Expired(db.Writer, project, moment(2))
	r.SaveScoresFirst(func(ctx context.Context, runs []record.Key) ([]record.Key, error) {
		defer score("late")
		return scores.New(db.Store).KeysOfRuns(ctx, runs)
	})
	db.Finish(r.Step)
	require.Empty(t, db.IDs())
	require.Equal(t, 1, db.Count(`SELECT count(*) FROM scores`))
	require.Equal(t, 1, db.Count(`SELECT count(*) FROM scores WHERE name = 'late'`))
}
