package writer_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/aep-pipeline/aep-pipeline/pkg/aep"
	"github.com/aep-pipeline/aep-pipeline/pkg/run"
	"github.com/aep-pipeline/aep-pipeline/pkg/store"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/filter"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/outbox"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/settings"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/storetest"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/summaries"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/writer"
)

// addInPieces stores events in batches of any size, by writers that remember more or less of them.
func addInPieces(db *storetest.DB, random *rand.Rand, sent []event, largest int) {
	writers := []*writer.Writer{db.Writer, db.Writer, writer.New(db.Store)}
	for len(sent) > 0 {
		n := min(1+random.IntN(largest), len(sent))
		db.Writer = writers[random.IntN(len(writers))]
		db.Add(sent[:n]...)
		sent = sent[n:]
	}
}

func TestRunsReadTheSameInAnyOrderAndBatchingAndFailOnce(t *testing.T) {
	for seed := range uint64(4) {
		db, random := storetest.New(t), rand.New(rand.NewPCG(seed, 15))
		hook, err := db.Settings.CreateWebhook(t.Context(), settings.Webhook{
			ID: "wh", Tenant: storetest.Tenant, EventTypes: []string{outbox.SessionFailed, outbox.SessionStalled}, Enabled: true, SealedSecret: []byte{1},
		})
		require.NoError(t, err)
		var sent []event
		for n := range 40 {
			sent = append(sent, storetest.RandomRun(random, fmt.Sprint("t", n), random.IntN(6))...)
		}
		sent = append(sent, sent[:len(sent)/3]...)
		random.Shuffle(len(sent), func(a, b int) { sent[a], sent[b] = sent[b], sent[a] })
		addInPieces(db, random, sent, 1+30*int(seed+1))
		db.RequireRecount()
		db.Tidy()
		db.SettleBy(time.Now().Add(time.Hour))
		db.RequireRecount()

		var want []string
		for _, status := range []run.Status{run.Failed, run.Stalled} {
			listed, err := summaries.New(db.Store).List(t.Context(), summaries.Listing{Kind: summaries.Session, Choice: summaries.Choice{Tenant: storetest.Tenant, Filter: filter.Filter{Status: status}}, Limit: 100})
			require.NoError(t, err)
			require.NotEmpty(t, listed, status)
			want = append(want, store.Column(listed, func(s summaries.Summary) string { return "session." + string(status) + s.SessionID })...)
		}
		attempts, err := db.Outbox.ClaimDeliveries(t.Context(), hook, 100, time.Hour)
		require.NoError(t, err)
		require.ElementsMatch(t, want, store.Column(attempts, func(a outbox.Attempt) string { return a.EventType + a.SessionID }), "seed %d", seed)
	}
}

func TestLongRunsAreRightAsTheyGrow(t *testing.T) {
	db, random := storetest.New(t), rand.New(rand.NewPCG(1, 16))
	for n := range 6 {
		sent := storetest.RandomRun(random, fmt.Sprint("t", n), 600)
		for n := 0; n < len(sent); {
			more := sent[n:min(n+301, len(sent))]
			addInPieces(db, random, more, 150)
			n += len(more)
			want := db.Reading(sent[:n]).Summary()
			want.Silence = 0
			require.Equal(t, want, db.Summary(summaries.Run, sent[0].Trace).Reading)
		}
		require.True(t, db.Summary(summaries.Run, sent[0].Trace).Long())
		if sent[0].Schema != "" { // the agent's span comes last, and only reading them again puts the earlier calls down to it
			db.Tidy()
		}
		db.RequireRecount()
	}
}

func TestALongRunThatCameInNoOrderIsRightOnceItIsQuiet(t *testing.T) {
	db, random := storetest.New(t), rand.New(rand.NewPCG(2, 16))
	sent := slices.Concat(storetest.RandomRun(random, "a", 500), storetest.RandomRun(random, "b", 500), storetest.RandomRun(random, "c", 500))
	random.Shuffle(len(sent), func(a, b int) { sent[a], sent[b] = sent[b], sent[a] })
	addInPieces(db, random, sent, 100)
	require.True(t, db.Summary(summaries.Run, "a").Spilled)
	db.Tidy()
	db.RequireRecount()
	require.False(t, db.Summary(summaries.Run, "a").Spilled, "its events have been brought together")
}

func TestReadingALongRunAgainTakesInWhatArrivesMeanwhile(t *testing.T) {
	db, random := storetest.New(t), rand.New(rand.NewPCG(3, 16))
	sent := storetest.RandomRun(random, "t", 1500)
	db.Add(sent[:1000]...)
	var work errgroup.Group
	var done atomic.Bool
	w, due := db.Writer, []summaries.Summary{*db.Summary(summaries.Run, "t")}
	work.Go(func() (err error) {
		for err == nil && !done.Load() {
			_, err = w.Reread(t.Context(), due)
		}
		return err
	})
	addInPieces(db, random, sent[1000:], 100)
	done.Store(true)
	require.NoError(t, work.Wait())
	db.Tidy()
	db.RequireRecount()
}

func TestLogRecordsAloneAreInNoListAndChangeNoTimes(t *testing.T) {
	db := storetest.New(t)
	log := func(at time.Duration) event {
		return event{Cause: "span", Schema: "aep.log/1", Time: storetest.Noon.Add(at), Payload: `{"log":{"body":"hello"}}`}
	}
	listed := func() []summaries.Summary {
		found, err := summaries.New(db.Store).List(t.Context(), summaries.Listing{Kind: summaries.Run, Choice: summaries.Choice{Tenant: storetest.Tenant}, Limit: 9})
		require.NoError(t, err)
		return found
	}
	db.Add(log(-time.Hour))
	require.Empty(t, listed())
	db.Add(event{ID: "span", Type: aep.ToolResult, Schema: "aep.span/1", Payload: `{"duration_ms":500,"span":{"name":"chat"}}`}, log(time.Hour))
	s := listed()[0]
	require.Equal(t, []any{int64(3), "2026-06-05T11:59:59.5Z", "2026-06-05T12:00:00Z", run.Completed}, []any{s.EventCount, s.StartedText, s.UpdatedText, s.Reading.Status})
}
