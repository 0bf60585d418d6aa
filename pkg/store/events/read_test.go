package events_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/aep-pipeline/aep-pipeline/pkg/store"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/events"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/filter"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/storetest"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/summaries"
)

func TestATenantsEventsComeSessionBySessionInTimelineOrder(t *testing.T) {
	db, random := storetest.New(t), rand.New(rand.NewPCG(1, 2))
	sent := make([]storetest.Event, 5000)
	for i := range sent {
		// One session is longer than a step, and the rest are more than a page.
		sent[i] = storetest.Event{Session: "s5", Time: storetest.Noon.Add(time.Duration(random.IntN(4)) * time.Minute)}
		if i%3 > 0 {
			sent[i].Session = fmt.Sprint("s", random.IntN(1500))
		}
	}
	for i, text := range db.Add(sent...) {
		sent[i].Payload = text
	}
	db.Add(storetest.Event{Tenant: "other", Session: "s5"}, storetest.Event{Tenant: "other", Session: "s7"})
	arrival := map[string]int{}
	for i, e := range slices.Backward(sent) {
		arrival[e.Session] = i
	}
	slices.SortStableFunc(sent, func(a, b storetest.Event) int { return a.Time.Compare(b.Time) })
	slices.SortStableFunc(sent, func(a, b storetest.Event) int { return arrival[a.Session] - arrival[b.Session] })

	for _, w := range []store.Window{store.AllTime, {Since: storetest.Noon.Add(time.Minute), Until: storetest.Noon.Add(3 * time.Minute)}} {
		var want, got []string
		for _, e := range sent {
			if !e.Time.Before(w.Since) && e.Time.Before(w.Until) {
				want = append(want, e.Payload)
			}
		}
		require.NoError(t, events.New(db.Store).OfTenant(t.Context(), storetest.Tenant, filter.Filter{}, w, func(event []byte) error {
			got = append(got, string(event))
			return nil
		}))
		require.Equal(t, want, got)
	}
}

func TestATimelineStaysWholeWhileItsBlocksAreReplaced(t *testing.T) {
	db := storetest.New(t)
	var want, got []string
	for range 30 {
		want = append(want, db.Add(slices.Repeat([]storetest.Event{{Payload: `{"text":"` + strings.Repeat("x", 9000) + `"}`}}, 5)...)...)
	}
	for e, err := range events.New(db.Store).Timeline(t.Context(), db.Summary(summaries.Session, "s"), nil) {
		require.NoError(t, err)
		got = append(got, string(e.JSON))
		if len(got) == 2 {
			db.Tidy()
		}
	}
	require.Equal(t, 1, db.Count(`SELECT count(*) FROM blocks`))
	require.Equal(t, want, got)
}

func TestAnyEventIsFoundByItsIDAlone(t *testing.T) {
	db := storetest.New(t)
	want := db.Add(storetest.Event{ID: "old", Payload: `{"n":9007199254740993,"s":"\u0000 \ud83d"}`})
	db.Add(make([]storetest.Event, 600)...)
	db.Add(storetest.Event{ID: "theirs", Tenant: "other"})
	got, err := events.New(db.Store).WithID(t.Context(), storetest.Tenant, "old")
	require.NoError(t, err)
	require.Equal(t, want[0], string(got))
	_, err = events.New(db.Store).WithID(t.Context(), storetest.Tenant, "theirs")
	require.ErrorIs(t, err, store.ErrNotFound)
}
