package writer_test

import (
	"encoding/hex"
	"fmt"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/google/uuid"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/aep-pipeline/aep-pipeline/pkg/aep"
	"github.com/aep-pipeline/aep-pipeline/pkg/eventlog/record"
	"github.com/aep-pipeline/aep-pipeline/pkg/store"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/removal"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/storetest"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/summaries"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/writer"
)

type event = storetest.Event

func TestAppendMovesThePositionOnlyFromWhereItIs(t *testing.T) {
	db := storetest.New(t)
	stale := db.Batch(0, db.Record(event{ID: "b"}))
	db.Add(event{ID: "a"})
	_, err := db.Writer.Append(t.Context(), stale)
	require.Equal(t, &writer.MovedError{Position: record.Position{Offset: 1}}, err)
	require.Equal(t, []string{"a"}, db.IDs())
}

func TestSeveralPartitionsMoveTogetherOrNotAtAll(t *testing.T) {
	db := storetest.New(t)
	first := db.Batch(5, db.Record(event{ID: "a"}), db.Record(event{ID: "b"}))
	second := db.Batch(0, db.Record(event{ID: "c", Session: "z"}))
	db.Add(event{ID: "ahead", Session: "z"})
	_, err := db.Writer.Append(t.Context(), first, second)
	require.Equal(t, &writer.MovedError{Position: record.Position{Offset: 1}}, err)
	require.Equal(t, []string{"ahead"}, db.IDs())

	appended, err := db.Writer.Append(t.Context(), first, db.Batch(0, second.Records...))
	require.NoError(t, err)
	require.ElementsMatch(t, []store.Appended{
		{Series: store.Series{Tenant: storetest.Tenant, Partition: 5}, Number: 1, Records: first.Records},
		{Series: store.Series{Tenant: storetest.Tenant, Partition: 0}, Number: 2, Records: second.Records},
	}, appended)
	require.Equal(t, 2, db.Count(`SELECT count(*) FROM positions WHERE next_offset = 2`))
	db.RequireRecount()
}

func TestAppendKeepsEachSessionsFirstCopiesAndNumbersOnlyBatchesThatAdd(t *testing.T) {
	db := storetest.New(t)
	keyed := func(id string) event { return event{ID: id, IdempotencyKey: "once"} }
	stored := func(w *writer.Writer, sent ...event) (ids []string, number int64) {
		appended, err := w.Append(t.Context(), db.Batch(0, store.Column(sent, db.Record)...))
		require.NoError(t, err)
		for _, batch := range appended {
			ids, number = store.Column(batch.Records, func(r *record.Record) string { return r.ID }), batch.Number
		}
		return ids, number
	}
	ids, number := stored(db.Writer, event{ID: "a"}, event{ID: "a", Trace: "other"}, keyed("b"), keyed("c"), event{ID: "a", Session: "other"})
	require.Equal(t, []any{[]string{"a", "b", "a"}, int64(1)}, []any{ids, number})
	for _, w := range []*writer.Writer{db.Writer, writer.New(db.Store)} {
		ids, _ = stored(w, event{ID: "a", Time: storetest.Noon.Add(time.Hour), Type: aep.ErrorRaised}, keyed("d"))
		require.Empty(t, ids)
	}
	ids, number = stored(db.Writer, keyed("e"), event{ID: "c"})
	require.Equal(t, []any{[]string{"c"}, int64(2)}, []any{ids, number})
	db.RequireRecount()
}

func TestAWriterKnowsWhatAnotherHasStoredSince(t *testing.T) {
	db := storetest.New(t)
	first := db.Writer
	db.Add(make([]event, 3000)...)
	db.Writer = writer.New(db.Store)
	db.Add(event{ID: "theirs"}, event{ID: "e7"})
	db.Writer = first
	db.Add(event{ID: "theirs"}, event{ID: "e2999"}, event{ID: "ours"})
	db.Add(event{ID: "ours"})
	require.EqualValues(t, 3002, db.Summary(summaries.Session, "s").EventCount)
}

func TestAppendTellsUnstorableRecordsAndChangesNothing(t *testing.T) {
	db := storetest.New(t)
	noise := make([]byte, 6000)
	_, _ = rand.NewChaCha8([32]byte{}).Read(noise)
	for _, session := range []string{"a\x00b", "\xff", hex.EncodeToString(noise)} {
		bad := db.Record(event{ID: "bad"})
		bad.SessionID = session
		_, err := db.Writer.Append(t.Context(), db.Batch(0, db.Record(event{ID: "good"}), bad))
		var unstorable *writer.UnstorableError
		require.ErrorAs(t, err, &unstorable)
	}
	require.Zero(t, db.Count(`SELECT (SELECT count(*) FROM blocks) + (SELECT sum(next_offset) FROM positions)`))
}

func TestAppendDropsWhatIsErasedAndKeepsWhatIsSentAnewMeanwhile(t *testing.T) {
	db := storetest.New(t)
	moment := func(ms int) time.Time { return storetest.Noon.Add(time.Duration(ms) * time.Millisecond) }
	db.Add(event{ID: "again", Received: moment(1)}, event{ID: "stored", Received: moment(1)})
	erasure := record.Erasure{ID: uuid.New(), Scope: record.ScopeSession, Tenant: storetest.Tenant, Subject: "s", Cutoff: moment(10)}
	require.NoError(t, db.AddErasure(t.Context(), erasure))
	db.Add(
		event{ID: "backlog", Received: moment(10).Add(-time.Microsecond)},
		event{ID: "again", Received: moment(10)},
		event{ID: "other session", Session: "z", Received: moment(2)},
		event{ID: "other tenant", Tenant: "z", Received: moment(2)},
	)
	db.Finish(removal.Erased(db.Writer, erasure).Step)
	require.NoError(t, db.FinishErasure(t.Context(), erasure.ID))
	db.Add(event{ID: "stored", Received: moment(1)}) // replayed
	require.Equal(t, []string{"again", "other session", "other tenant"}, db.IDs())
	db.RequireRecount()
	finished, err := db.Erasure(t.Context(), erasure.ID)
	require.NoError(t, err)
	require.Equal(t, []any{int64(2), ""}, []any{finished.Events, finished.Tenant + finished.Subject})
}

// Writers on several partitions share traces, and meet in any order. None may fail.
func TestConcurrentAppendsEqualARecount(t *testing.T) {
	db := storetest.New(t)
	var writers errgroup.Group
	for partition := range int32(4) {
		writers.Go(func() error {
			random := rand.New(rand.NewPCG(7, uint64(partition)))
			for round := range 25 {
				records := make([]*record.Record, 1+random.IntN(40))
				for i := range records {
					records[i] = db.Record(event{
						ID: fmt.Sprint(random.IntN(60)), Tenant: fmt.Sprint(random.IntN(2)), Session: fmt.Sprint(partition, "-", round/2+random.IntN(4)),
						Trace: fmt.Sprint(round + random.IntN(8)), Type: aep.Types[random.IntN(len(aep.Types))], Time: time.Unix(1e9+1800*random.Int64N(6), 0),
						Parent: []string{"parent", ""}[min(random.IntN(40), 1)],
					})
				}
				if _, err := db.Writer.Append(t.Context(), db.Batch(partition, records...)); err != nil {
					return err
				}
			}
			return nil
		})
	}
	require.NoError(t, writers.Wait())
	require.Greater(t, len(db.All()), 1000)
	db.RequireRecount()
}

// Random text makes many blocks, so that each batch is saved in several parts.
func TestBatchesThatAreSavedInPartsEqualARecount(t *testing.T) {
	db := storetest.New(t)
	random := rand.New(rand.NewPCG(3, 4))
	var all []event
	for i := range 1000 {
		trace := fmt.Sprint("run-", i)
		all = append(all, storetest.RandomRun(random, trace, 3)...)
		noise := make([]byte, 2000)
		_, _ = rand.NewChaCha8([32]byte{byte(i), byte(i >> 8)}).Read(noise)
		all = append(all, event{Session: trace, Trace: trace, Schema: "aep.span/1", Payload: fmt.Sprintf(`{"span":{"name":"chat"},"text":"%x"}`, noise)})
	}
	random.Shuffle(len(all), func(a, b int) { all[a], all[b] = all[b], all[a] })
	require.Greater(t, len(all), 5000)
	db.Add(all[:len(all)/2]...)
	db.Add(all[len(all)/2:]...)
	require.Greater(t, db.Count(`SELECT count(*) FROM blocks`), 8)
	db.RequireRecount()
}

func TestWritersThatTakeTurnsAtARunForgetWhatItHasLost(t *testing.T) {
	db := storetest.New(t)
	writers := []*writer.Writer{db.Writer, writer.New(db.Store)}
	turn := func(n int, session string) {
		db.Writer = writers[n%2]
		db.Add(event{Session: session, Type: aep.ErrorRaised, Payload: `{"message":"no"}`}, event{Session: session})
		db.RequireRecount()
	}
	for n := range 5 {
		turn(n, fmt.Sprint("s", n%2))
	}
	erasure := record.Erasure{ID: uuid.New(), Scope: record.ScopeSession, Tenant: storetest.Tenant, Subject: "s1", Cutoff: time.Now().Add(time.Hour)}
	require.NoError(t, db.AddErasure(t.Context(), erasure))
	db.Finish(removal.Erased(writer.New(db.Store), erasure).Step)
	for n := range 4 {
		turn(n, "s0")
	}
}
