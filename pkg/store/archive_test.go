package store_test

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/aep-pipeline/aep-pipeline/pkg/store"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/settings"
	"github.com/aep-pipeline/aep-pipeline/pkg/store/storetest"
)

func TestATenantsEventsComeSessionBySessionInTimelineOrder(t *testing.T) {
	db, random := storetest.New(t), rand.New(rand.NewPCG(1, 2))
	events := make([]storetest.Event, 5000)
	for i := range events {
		// One session is longer than a step, and the rest are more than a page.
		events[i] = storetest.Event{Session: "s5", Time: storetest.Noon.Add(time.Duration(random.IntN(4)) * time.Minute)}
		if i%3 > 0 {
			events[i].Session = fmt.Sprint("s", random.IntN(1500))
		}
	}
	for i, text := range db.Add(events...) {
		events[i].Payload = text
	}
	db.Add(storetest.Event{Tenant: "other", Session: "s5"}, storetest.Event{Tenant: "other", Session: "s7"})
	slices.SortStableFunc(events, func(a, b storetest.Event) int { return a.Time.Compare(b.Time) })
	slices.SortStableFunc(events, func(a, b storetest.Event) int { return strings.Compare(a.Session, b.Session) })

	for _, w := range []store.Window{store.AllTime, {Since: storetest.Noon.Add(time.Minute), Until: storetest.Noon.Add(3 * time.Minute)}} {
		var want, got []string
		for _, e := range events {
			if !e.Time.Before(w.Since) && e.Time.Before(w.Until) {
				want = append(want, e.Payload)
			}
		}
		require.NoError(t, db.EachTenantEvent(t.Context(), storetest.Tenant, w, func(event []byte) error {
			got = append(got, string(event))
			return nil
		}))
		require.Equal(t, want, got)
	}
}

func TestARemovalDeletesOnlyWhatWasSaved(t *testing.T) {
	db := storetest.New(t)
	events := make([]storetest.Event, 50)
	for i := range events {
		events[i] = storetest.Event{Session: fmt.Sprint("s", i%3), Received: storetest.Noon}
	}
	expired := db.Add(events...)
	kept := db.Add(storetest.Event{Session: "s0"})
	stored := func() (all []string) {
		require.NoError(t, db.EachTenantEvent(t.Context(), storetest.Tenant, store.AllTime, func(event []byte) error {
			all = append(all, string(event))
			return nil
		}))
		return all
	}

	removal := db.Expired(storetest.Tenant, settings.DefaultProject, storetest.Noon.Add(time.Hour))
	var saved []string
	calls, errFull := 0, errors.New("disk full")
	removal.SaveFirst(func(_ context.Context, each func(func([]byte) error) error) error {
		if calls++; calls%2 == 1 {
			return errFull
		}
		return each(func(event []byte) error {
			saved = append(saved, string(event))
			return nil
		})
	})
	removal.StepEvents = 7
	for done := false; !done; {
		var err error
		if done, err = removal.Step(t.Context()); err != nil {
			require.ErrorIs(t, err, errFull)
		}
		require.Subset(t, append(stored(), saved...), expired)
	}
	require.Equal(t, expired, saved, "each once, in order of arrival")
	require.Equal(t, kept, stored())
}
